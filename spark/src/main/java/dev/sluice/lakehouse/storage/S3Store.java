package dev.sluice.lakehouse.storage;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import io.delta.storage.LogStore;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;

/** Amazon S3 and compatible stores, through Hadoop's S3A connector. */
final class S3Store implements ObjectStore {
  private static final String ENDPOINT = "endpoint";
  private static final String REGION = "region";
  private static final String ACCESS_KEY = "access_key";
  private static final String SECRET_KEY = "secret_key";
  private static final String SESSION_TOKEN = "session_token";
  private static final String S3A_PACKAGE = "org.apache.hadoop.fs.s3a.";

  @Override
  public List<String> getSchemes() {
    return List.of("s3a", "s3");
  }

  @Override
  public String getCanonicalScheme(String scheme) {
    return "s3a";
  }

  @Override
  public List<String> getOptionNames() {
    return List.of(ENDPOINT, REGION, ACCESS_KEY, SECRET_KEY, SESSION_TOKEN);
  }

  @Override
  public String getFileSystemClass(String scheme) {
    return S3A_PACKAGE + "S3AFileSystem";
  }

  @Override
  public String getConnectorArtifact() {
    return "org.apache.hadoop:hadoop-aws";
  }

  @Override
  public void configureConnector(URI location, Map<String, String> options, Configuration conf) {
    if (location.getHost() == null) {
      throw new SluiceException(
          ErrorCondition.INVALID_LOCATION,
          "'%s' is not a valid bucket name.".formatted(location.getAuthority()));
    }
    if (isDirectoryBucket(location)) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_STORAGE,
          "'%s' is a directory bucket, whose listings are not sorted. A lakehouse needs a general-purpose bucket."
              .formatted(location.getHost()));
    }
    String endpoint = options.get(ENDPOINT);
    if (endpoint != null) {
      if (!endpoint.matches(
          "(?i)(https?://)?([\\w.-]+|\\[[\\p{XDigit}:]+])(:\\d+)?(/[\\w./-]*)?")) {
        throw new SluiceException(
            ErrorCondition.INVALID_OPTION,
            "The option endpoint must be a URL, such as https://host:9000.");
      }
      setForBucket(conf, location, "endpoint", endpoint);
      setForBucket(conf, location, "path.style.access", "true");
      if (!endpoint.contains(".amazonaws.com")
          && conf.get("fs.s3a.endpoint.region", "").isEmpty()) {
        // The default of compatible stores. S3A would sign for us-east-2.
        setForBucket(conf, location, "endpoint.region", "us-east-1");
      }
    }
    if (options.containsKey(REGION)) {
      if (!options.get(REGION).matches("[\\w-]+")) {
        throw new SluiceException(
            ErrorCondition.INVALID_OPTION,
            "The option region must be a region's name, such as eu-west-1.");
      }
      setForBucket(conf, location, "endpoint.region", options.get(REGION));
    }
    if (Stream.of(ACCESS_KEY, SECRET_KEY, SESSION_TOKEN).anyMatch(options::containsKey)) {
      boolean isTemporary = options.containsKey(SESSION_TOKEN);
      setForBucket(conf, location, "access.key", requireCredential(options, ACCESS_KEY));
      setForBucket(conf, location, "secret.key", requireCredential(options, SECRET_KEY));
      if (isTemporary) {
        setForBucket(conf, location, "session.token", requireCredential(options, SESSION_TOKEN));
      }
      // With one provider, a rejected key never falls back to the machine's own identity.
      setForBucket(
          conf,
          location,
          "aws.credentials.provider",
          S3A_PACKAGE + (isTemporary ? "Temporary" : "Simple") + "AWSCredentialsProvider");
    }
  }

  static boolean isDirectoryBucket(URI location) {
    return String.valueOf(location.getHost()).endsWith("--x-s3");
  }

  private static String requireCredential(Map<String, String> options, String name) {
    String value = options.getOrDefault(name, "");
    if (value.isBlank()) {
      throw new SluiceException(
          ErrorCondition.MISSING_OPTION,
          "The option %s is missing or empty. Pass access_key and secret_key together, or neither."
              .formatted(name));
    }
    return value;
  }

  /** Sets {@code key} for the bucket, which takes precedence over the user's global setting. */
  private static void setForBucket(Configuration conf, URI location, String key, String value) {
    conf.set("fs.s3a.bucket.%s.%s".formatted(location.getHost(), key), value);
  }

  @Override
  public void limitRetries(URI location, Configuration conf) {
    setForBucket(conf, location, "attempts.maximum", "1");
    setForBucket(conf, location, "retry.limit", "0");
    setForBucket(conf, location, "connection.establish.timeout", "15s");
    setForBucket(conf, location, "connection.timeout", "15s");
    setForBucket(conf, location, "connection.request.timeout", "15s");
  }

  @Override
  public Optional<String> diagnoseFailure(Throwable failure) {
    return S3Errors.diagnoseFailure(failure);
  }

  @Override
  public LogStore createLogStore(Configuration conf) {
    return new ConditionalS3LogStore(conf);
  }

  @Override
  public boolean hasFlatListing() {
    return true;
  }

  @Override
  public boolean tryDeleteUnchanged(FileSystem fileSystem, List<FileStatus> files)
      throws IOException {
    return S3ConditionalDelete.tryDelete(fileSystem, files);
  }
}
