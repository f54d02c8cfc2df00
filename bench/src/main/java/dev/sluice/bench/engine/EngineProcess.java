package dev.sluice.bench.engine;

import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.Directories;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * An engine's JVM, with a private temporary directory, and a log file that remains after it exits.
 */
final class EngineProcess implements AutoCloseable {
  static final String JAVA_EXECUTABLE =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  private static final int START_TIMEOUT_SECONDS = 180;
  private static final int STOP_TIMEOUT_SECONDS = 20;

  /** Connects to the engine. Returns empty or throws while the engine is still starting. */
  interface Connector<T> {
    Optional<T> tryConnect() throws Exception;
  }

  private final Path tempDirectory = Files.createTempDirectory("sluice-engine-");
  private final Path logFile;
  private final Map<String, String> variables =
      new HashMap<>(Map.of("SPARK_LOCAL_IP", DatabaseServer.HOST));
  private @Nullable Process process;

  EngineProcess(EngineKind kind) throws IOException {
    logFile = Files.createDirectories(BenchmarkDatabase.getCacheDirectory()).resolve(kind + ".log");
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  Path getTempDirectory() {
    return tempDirectory;
  }

  void setVariable(String name, String value) {
    variables.put(name, value);
  }

  <T> T start(List<String> command, Path workingDirectory, Connector<T> connector)
      throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(workingDirectory.toFile());
    builder.environment().putAll(variables);
    Process newProcess = builder.redirectErrorStream(true).redirectOutput(logFile.toFile()).start();
    process = newProcess;
    Exception lastError = null;
    for (int i = 0; i < 5 * START_TIMEOUT_SECONDS && !awaitExit(newProcess, 200); i++) {
      try {
        Optional<T> connection = connector.tryConnect();
        if (connection.isPresent()) {
          return connection.get();
        }
      } catch (Exception e) {
        lastError = e;
      }
    }
    close();
    throw createFailure(lastError);
  }

  IOException createFailure(@Nullable Exception cause) {
    return new IOException("The engine has stopped, or did not start. See " + logFile, cause);
  }

  Optional<Duration> getCpuTime() {
    return Optional.ofNullable(process)
        .flatMap(runningProcess -> runningProcess.info().totalCpuDuration());
  }

  /** Sends SIGTERM before SIGKILL, so that a flight recording is written. */
  @Override
  public synchronized void close() {
    if (process != null) {
      process.destroy();
      process
          .onExit()
          .completeOnTimeout(process, STOP_TIMEOUT_SECONDS, TimeUnit.SECONDS)
          .thenCompose(stoppingProcess -> stoppingProcess.destroyForcibly().onExit())
          .join();
    }
    Directories.deleteRecursively(tempDirectory);
  }

  private static boolean awaitExit(Process process, long timeoutMillis)
      throws InterruptedIOException {
    try {
      return process.waitFor(timeoutMillis, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }
}
