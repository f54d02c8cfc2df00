package dev.sluice.cli.server;

import com.google.common.base.Ticker;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.CredentialScrubber;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.auth.ServerAuthHandler;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.util.ArrowUtils;

/** A running Arrow Flight SQL server. Closing it does not stop Spark. */
public final class SluiceServer implements AutoCloseable {
  /**
   * The Spark settings that suit many short-lived, concurrent sessions. The user's override them.
   */
  public static final Map<String, String> DEFAULT_SETTINGS =
      Map.of(
          // Otherwise a short query waits for all the tasks of an earlier, long one.
          "spark.scheduler.mode", "FAIR",
          // With a class loader for each session, each session compiles the same generated code
          // again.
          "spark.sql.artifact.isolation.enabled", "false",
          // Spark retains the history for its UI even if the UI is off.
          "spark.sql.ui.retainedExecutions", "100",
          "spark.ui.retainedJobs", "100",
          "spark.ui.retainedStages", "100");

  private static final int MAX_REQUEST_BYTES = 64 << 20;
  private static final int MAX_CALLS_PER_CONNECTION = 256;
  private static final long KEEP_ALIVE_SECONDS = 60;
  private static final long COMPLETION_TIMEOUT_SECONDS = 5;
  private static final long CANCELLATION_TIMEOUT_SECONDS = 20;

  /** Spark keeps the job group and the session in inheritable thread-locals. */
  private static final ThreadFactory THREAD_FACTORY =
      Thread.ofPlatform()
          .name("sluice-server-", 0)
          .daemon()
          .inheritInheritableThreadLocals(false)
          .factory();

  private final ExecutorService executor = Executors.newCachedThreadPool(THREAD_FACTORY);
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(THREAD_FACTORY);
  private final SessionRegistry sessions;
  private final Server server;
  private final ConnectionInstructions instructions;

  /** Starts the server. Each client gets a new session of {@code spark}'s application. */
  @SuppressWarnings(
      "deprecation") // Flight requires a ServerAuthHandler, even one that does nothing.
  public SluiceServer(
      SparkSession spark,
      ServerConfig config,
      ServerPassword password,
      CredentialScrubber scrubber) {
    sessions = new SessionRegistry(spark, config, scrubber, executor);
    Authenticator authenticator =
        new Authenticator(password, sessions, new LoginThrottle(Ticker.systemTicker()));
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(config.address())
            .executor(executor)
            .maxInboundMessageSize(MAX_REQUEST_BYTES)
            .maxConcurrentCallsPerConnection(MAX_CALLS_PER_CONNECTION)
            // Pings detect a client whose host has disappeared without closing its connection.
            .keepAliveTime(KEEP_ALIVE_SECONDS, TimeUnit.SECONDS)
            .permitKeepAliveTime(1, TimeUnit.SECONDS)
            .permitKeepAliveWithoutCalls(true)
            .maxConnectionIdle(
                config.idleTimeout().multipliedBy(2).toMillis(), TimeUnit.MILLISECONDS)
            .addTransportFilter(authenticator.createTransportFilter())
            .intercept(authenticator)
            .addService(
                FlightGrpcUtils.createFlightService(
                    ArrowUtils.rootAllocator(),
                    new StatementProducer(
                        sessions, new ResultSender(executor, config.idleTimeout())),
                    ServerAuthHandler.NO_OP,
                    executor));
    try {
      if (config.tls().isPresent()) {
        builder.sslContext(config.tls().get().createSslContext());
      }
      server = builder.build().start();
    } catch (IOException e) {
      throw new SluiceException(
          ErrorCondition.SERVER_START_FAILED,
          "Cannot listen on port %s of %s: %s. Check --host and --port, and whether another server is running."
              .formatted(
                  config.address().getPort(),
                  config.address().getHostString(),
                  String.valueOf(ExceptionUtils.getRootCause(e).getMessage())
                      .replaceFirst("^bind\\(.*: ", "")),
          e);
    }
    instructions = new ConnectionInstructions(config, server.getPort(), password);
    long periodMillis = Math.clamp(config.idleTimeout().toMillis() / 10, 1, 10_000);
    var _ =
        timer.scheduleWithFixedDelay(
            sessions::closeIdleSessions, periodMillis, periodMillis, TimeUnit.MILLISECONDS);
  }

  public ConnectionInstructions getInstructions() {
    return instructions;
  }

  int getSessionCount() {
    return sessions.getSessionCount();
  }

  /** Rejects new requests, lets running ones complete for a few seconds, and cancels the rest. */
  @Override
  public void close() {
    timer.shutdownNow();
    try {
      server.shutdown().awaitTermination(COMPLETION_TIMEOUT_SECONDS, TimeUnit.SECONDS);
      sessions.closeAllSessions();
      // Lets the clients of the cancelled statements receive the reason.
      server.awaitTermination(1, TimeUnit.SECONDS);
      server.shutdownNow().awaitTermination(1, TimeUnit.SECONDS);
      executor.shutdown();
      executor.awaitTermination(CANCELLATION_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      server.shutdownNow();
      Thread.currentThread().interrupt();
    }
  }
}
