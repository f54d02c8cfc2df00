package dev.sluice.bench.engine;

import static java.util.stream.Collectors.joining;

import dev.sluice.bench.data.BenchmarkDatabase;
import java.io.File;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Spark, with or without Sluice, in a {@link SparkWorker}. */
final class SparkEngine implements Engine {
  private final EngineProcess process;
  private final ObjectChannel channel;

  SparkEngine(EngineKind kind, BenchmarkDatabase source, EngineOptions options)
      throws IOException, SQLException {
    process = new EngineProcess(kind);
    Path socketPath = process.getTempDirectory().resolve("socket");
    List<String> command = new ArrayList<>();
    command.add(EngineProcess.JAVA_EXECUTABLE);
    command.add("@" + Path.of(System.getProperty("sluice.root"), "config", "spark-jvm.options"));
    // Without a fetch size, a JDBC driver buffers an entire table in memory.
    command.add("-XX:MaxRAMPercentage=" + (kind == EngineKind.UNTUNED ? 60 : 25));
    command.addAll(options.jvmOptions());
    String classPath = buildClassPath(kind);
    if (options.executorCount() > 0) {
      command.add("-Dspark.executor.extraClassPath=" + classPath);
      // Spark starts an executor only from a home directory that has this subdirectory.
      Files.createDirectory(process.getTempDirectory().resolve("jars"));
      process.setVariable("SPARK_HOME", process.getTempDirectory().toString());
      process.setVariable("SPARK_SCALA_VERSION", "2.13");
    }
    command.addAll(List.of("-cp", classPath, SparkWorker.class.getName(), socketPath.toString()));
    try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      listener.bind(UnixDomainSocketAddress.of(socketPath)).configureBlocking(false);
      Path workingDirectory = Path.of("").toAbsolutePath();
      channel =
          new ObjectChannel(
              process.start(
                  command, workingDirectory, () -> Optional.ofNullable(listener.accept())));
    }
    SparkEngineConfig config = new SparkEngineConfig(kind, source, options);
    channel.send(config.createSettings(process.getTempDirectory()));
    for (String statement : config.createSetupStatements()) {
      execute(QueryRequest.collect(statement));
    }
  }

  @Override
  public ResultRows execute(QueryRequest request) throws SQLException, IOException {
    Object response;
    try {
      channel.send(request);
      response = channel.receive();
    } catch (IOException e) {
      throw process.createFailure(e);
    }
    if (response instanceof ResultRows result) {
      return result;
    }
    throw new SQLException(response.toString());
  }

  @Override
  public Optional<Duration> getCpuTime() {
    return process.getCpuTime();
  }

  @Override
  public void close() {
    process.close();
  }

  /** Omits Spark's tests jar, which contains the queries but would register mock data sources. */
  private String buildClassPath(EngineKind kind) throws IOException {
    String commonClassPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(jar -> !jar.endsWith("-tests.jar"))
            .collect(joining(File.pathSeparator));
    if (kind != EngineKind.SLUICE) {
      return commonClassPath;
    }
    // Uses a copy, so that a concurrent build cannot replace the jar.
    Path jar = process.getTempDirectory().resolve("sluice.jar");
    return Files.copy(Path.of(System.getProperty("sluice.jar")), jar)
        + File.pathSeparator
        + commonClassPath;
  }
}
