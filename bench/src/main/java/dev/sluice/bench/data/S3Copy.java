package dev.sluice.bench.data;

import dev.sluice.servers.S3Server;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.http.apache.ApacheHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** A copy of a workload's Delta tables in an in-memory S3 server on loopback. */
public record S3Copy(S3Server server) implements AutoCloseable {
  private static final String BUCKET = "lake";
  private static final Region REGION = Region.US_EAST_1;

  public static S3Copy upload(BenchmarkDatabase source) throws IOException {
    S3Server server = S3Server.start();
    try (S3Client client = createClient(server)) {
      client.createBucket(request -> request.bucket(BUCKET));
      for (DeltaTable table : source.deltaTables()) {
        Path directory = table.getDirectory(source);
        try (Stream<Path> files = Files.walk(directory)) {
          files
              .filter(Files::isRegularFile)
              .forEach(file -> {
                String key = table.name() + "/" + directory.relativize(file);
                client.putObject(request -> request.bucket(BUCKET).key(key), file);
              });
        }
      }
    }
    return new S3Copy(server);
  }

  public String getLocation(DeltaTable table) {
    return "s3a://" + BUCKET + "/" + table.name();
  }

  public Map<String, String> getSparkSettings() {
    return Map.of(
        "spark.hadoop.fs.s3a.endpoint", server.getEndpoint(),
        "spark.hadoop.fs.s3a.endpoint.region", REGION.id(),
        "spark.hadoop.fs.s3a.path.style.access", "true",
        "spark.hadoop.fs.s3a.access.key", server.getAccessKey(),
        "spark.hadoop.fs.s3a.secret.key", server.getSecretKey());
  }

  @Override
  public void close() {
    server.close();
  }

  @SuppressWarnings("deprecation") // The class path has only the HTTP client that S3A uses.
  private static S3Client createClient(S3Server server) {
    return S3Client.builder()
        .httpClientBuilder(ApacheHttpClient.builder().expectContinueEnabled(false))
        .endpointOverride(URI.create(server.getEndpoint()))
        .region(REGION)
        .forcePathStyle(true)
        .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
        .credentialsProvider(
            () -> AwsBasicCredentials.create(server.getAccessKey(), server.getSecretKey()))
        .build();
  }
}
