package dev.sluice.cli.command;

import dev.sluice.cli.output.StandardStreams;
import dev.sluice.cli.server.ServerConfig;
import dev.sluice.cli.server.ServerPassword;
import dev.sluice.cli.server.SluiceServer;
import dev.sluice.cli.server.TlsIdentity;
import dev.sluice.cli.session.EmbeddedSpark;
import dev.sluice.cli.session.LauncherSettings;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.CredentialScrubber;
import dev.sluice.servers.DatabaseServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "serve",
    description = "Serves SQL to BI tools and notebooks, over Arrow Flight SQL.",
    sortOptions = false)
final class ServeCommand implements Callable<Integer> {
  private static final int MAX_PORT = 65_535;

  private final StandardStreams streams;
  private final CredentialScrubber scrubber;

  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  private CommandSpec command;

  @Option(
      names = "--host",
      paramLabel = "ADDRESS",
      description =
          "The address to listen on; default 127.0.0.1. Any but a loopback address requires TLS.")
  private String host = DatabaseServer.HOST;

  @Option(names = "--port", paramLabel = "N", description = "Default 32010; 0 selects a free port.")
  private int port = 32_010;

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "The certificate chain, in PEM format.")
  private @Nullable Path certificateFile;

  @Option(names = "--tls-key", paramLabel = "FILE", description = "Its private key, in PEM format.")
  private @Nullable Path keyFile;

  @Option(
      names = "--max-sessions",
      paramLabel = "N",
      description = "The maximum number of connected clients; default 64.")
  private int maxSessions = 64;

  @Option(
      names = "--idle-timeout",
      paramLabel = "DURATION",
      converter = DurationConverter.class,
      description = "Ends a session that sends no request for this long; default 30m.")
  private Duration idleTimeout = Duration.ofMinutes(30);

  @Mixin private final SparkOptions sparkOptions = new SparkOptions();

  ServeCommand(StandardStreams streams, CredentialScrubber scrubber) {
    this.streams = streams;
    this.scrubber = scrubber;
  }

  @Override
  public Integer call() throws IOException {
    ServerConfig config = createConfig();
    Map<String, String> settings = new HashMap<>(SluiceServer.DEFAULT_SETTINGS);
    settings.putAll(sparkOptions.loadSettings());
    ServerPassword password =
        ServerPassword.load(System.getenv(), LauncherSettings.resolveHome(settings));
    try (EmbeddedSpark spark = new EmbeddedSpark(settings);
        StopSignal stopSignal = new StopSignal(spark.getSession().sparkContext());
        SluiceServer server =
            new SluiceServer(
                spark.getSession(), config, password, scrubber.withSettings(settings))) {
      streams.results().append(server.getInstructions().formatText()).flush();
      while (!stopSignal.await(TimeUnit.SECONDS.toNanos(1))) {
        if (spark.getSession().sparkContext().isStopped()) {
          streams
              .messages()
              .println(
                  "Error: Spark has stopped. SLUICE_JAVA_OPTS=-Dsluice.log=warn logs the cause.");
          return ExitCode.SOFTWARE;
        }
      }
      streams.messages().println("Stopping. A second signal exits at once.");
      return ExitCode.OK;
    }
  }

  private ServerConfig createConfig() {
    checkUsage(port >= 0 && port <= MAX_PORT, "--port must be from 0 to " + MAX_PORT + ".");
    checkUsage(maxSessions > 0, "--max-sessions must be at least 1.");
    checkUsage(
        (certificateFile == null) == (keyFile == null), "Specify both --tls-cert and --tls-key.");
    Optional<TlsIdentity> tls =
        certificateFile == null || keyFile == null
            ? Optional.empty()
            : Optional.of(new TlsIdentity(certificateFile, keyFile));
    try {
      return new ServerConfig(new InetSocketAddress(host, port), tls, maxSessions, idleTimeout);
    } catch (SluiceException e) {
      throw new ParameterException(command.commandLine(), e.getRawMessage(), e);
    }
  }

  private void checkUsage(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(command.commandLine(), message);
    }
  }
}
