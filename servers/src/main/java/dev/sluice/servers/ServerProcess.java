package dev.sluice.servers;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Manages a server's process and directory, and releases both on close or at JVM exit. */
final class ServerProcess implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  /**
   * Signals the server when standard input closes. The operating system closes it however the JVM
   * exits, so even a killed JVM leaves no server running. The script outlives the server even if
   * their process group is terminated, because MySQL never exits if its directory is deleted first.
   */
  private static final String SUPERVISOR_SCRIPT =
      """
      trap '' INT
      signal=$1; shift
      exec 3<&0
      "$@" & server=$!
      (read -r _ <&3; kill -s "$signal" "$server") & watcher=$!
      trap : TERM
      while kill -0 "$server" 2>/dev/null; do wait "$server"; done
      kill "$watcher" 2>/dev/null
      """;

  /** Throws until the server accepts a connection. */
  interface ReadinessProbe {
    void check() throws SQLException, IOException;
  }

  private record LaunchConfig(ProcessCommand command, String stopSignal, ReadinessProbe probe) {}

  private final ServerDirectory directory;
  private final int port;
  private @Nullable Process process;
  private @Nullable LaunchConfig lastLaunchConfig;

  ServerProcess(ServerDirectory directory) {
    this.directory = directory;
    Runtime.getRuntime().addShutdownHook(new Thread(this::close, "stop " + directory.path()));
    this.port = findFreePort();
  }

  static int findFreePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  int getPort() {
    return port;
  }

  /**
   * Runs {@code command} and waits until {@code probe} succeeds.
   *
   * @throws IOException with the server's log in its message, on early exit or timeout
   */
  synchronized void start(ProcessCommand command, String stopSignal, ReadinessProbe probe)
      throws IOException {
    lastLaunchConfig = new LaunchConfig(command, stopSignal, probe);
    Process newProcess =
        command
            .withWrapper(ProcessCommand.of("sh", "-c", SUPERVISOR_SCRIPT, "sh", stopSignal))
            .toProcessBuilder()
            .directory(directory.path().toFile())
            .redirectOutput(directory.getLogFile().toFile())
            .start();
    process = newProcess;
    Instant deadline = Instant.now().plus(TIMEOUT);
    while (true) {
      try {
        probe.check();
        return;
      } catch (SQLException | IOException e) {
        if (awaitExit(newProcess, Duration.ofMillis(50)) || Instant.now().isAfter(deadline)) {
          String log = Files.readString(directory.getLogFile());
          close();
          throw new IOException("The server did not start:\n" + log.strip(), e);
        }
      }
    }
  }

  /** Restarts the server with the same port and data directory. */
  synchronized void restart() {
    LaunchConfig config = Objects.requireNonNull(lastLaunchConfig);
    stop();
    try {
      start(config.command(), config.stopSignal(), config.probe());
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  @Override
  public synchronized void close() {
    stop();
    directory.deleteIfTemporary();
  }

  private void stop() {
    try {
      if (process != null) {
        process.getOutputStream().close();
        if (!awaitExit(process, TIMEOUT)) {
          process.descendants().forEach(ProcessHandle::destroyForcibly);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean awaitExit(Process process, Duration timeout)
      throws InterruptedIOException {
    try {
      return process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for a server");
    }
  }
}
