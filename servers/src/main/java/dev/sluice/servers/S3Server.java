package dev.sluice.servers;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.UUID;

/** S3Proxy, an S3-compatible server, on loopback. */
public final class S3Server implements AutoCloseable {
  private static final String VERSION = "4.4.0";
  private static final String COPY_GOAL =
      "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies";
  private static final String LOG_CONFIG =
      """
      <configuration>
        <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
          <encoder><pattern>%level %logger: %message%n</pattern></encoder>
        </appender>
        <root level="WARN"><appender-ref ref="console"/></root>
      </configuration>
      """;

  private final ServerProcess process;
  private final String accessKey = "id" + UUID.randomUUID().toString().replace("-", "");
  private final String secretKey = UUID.randomUUID().toString();

  private S3Server(ServerProcess process) {
    this.process = process;
  }

  /** Starts an in-memory server without buckets. The first call downloads its jars with Maven. */
  public static S3Server start() {
    return start("jclouds.provider=transient");
  }

  /** Starts a server whose buckets are the subdirectories of {@code baseDirectory}. */
  public static S3Server startOn(Path baseDirectory) {
    return start(
        "jclouds.provider=filesystem\njclouds.filesystem.basedir="
            + baseDirectory.toAbsolutePath());
  }

  private static S3Server start(String providerSettings) {
    try {
      Path jarDirectory = Directories.getCacheDirectory().resolve("s3proxy-" + VERSION);
      Directories.createOnce(jarDirectory, S3Server::downloadJars);
      ServerDirectory directory = ServerDirectory.createTemporary("s3");
      S3Server server = new S3Server(new ServerProcess(directory));
      Path configFile =
          Files.writeString(
              directory.path().resolve("s3proxy.conf"),
              """
              s3proxy.endpoint=%s
              s3proxy.authorization=aws-v2-or-v4
              s3proxy.identity=%s
              s3proxy.credential=%s
              %s
              """
                  .formatted(
                      server.getEndpoint(), server.accessKey, server.secretKey, providerSettings));
      // Logback's default level is DEBUG, at which half of the server's CPU time is logging.
      Path logConfigFile = Files.writeString(directory.path().resolve("logback.xml"), LOG_CONFIG);
      ProcessCommand command =
          ProcessCommand.of(Path.of(System.getProperty("java.home"), "bin", "java"))
              .with("-Xmx2g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
              .with("-Dlogback.configurationFile=" + logConfigFile)
              .with(
                  "-cp",
                  jarDirectory.resolve("*"),
                  "org.gaul.s3proxy.Main",
                  "--properties",
                  configFile);
      server.process.start(
          command,
          "KILL",
          () -> new Socket(InetAddress.getLoopbackAddress(), server.getPort()).close());
      return server;
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  private static void downloadJars(Path jarDirectory) throws IOException {
    Path pom = jarDirectory.resolveSibling("pom.xml");
    try (InputStream template = S3Server.class.getResourceAsStream("s3proxy-pom.xml")) {
      Files.copy(Objects.requireNonNull(template), pom);
    }
    ProcessCommand.of("mvn", "--batch-mode", "--quiet", "--file", pom, COPY_GOAL)
        .with(
            "-Ds3proxy.version=" + VERSION,
            "-DincludeScope=runtime",
            "-DoutputDirectory=" + jarDirectory)
        .run();
  }

  public int getPort() {
    return process.getPort();
  }

  public String getEndpoint() {
    return "http://" + DatabaseServer.HOST + ":" + getPort();
  }

  public String getAccessKey() {
    return accessKey;
  }

  public String getSecretKey() {
    return secretKey;
  }

  @Override
  public void close() {
    process.close();
  }
}
