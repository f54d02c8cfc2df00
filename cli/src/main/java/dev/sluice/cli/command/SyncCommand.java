package dev.sluice.cli.command;

import dev.sluice.cli.output.StandardStreams;
import dev.sluice.cli.script.ErrorFormatter;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.CredentialScrubber;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "sync",
    description =
        "Makes Delta tables an exact copy of a schema or a table, and moves only changes.",
    sortOptions = false)
final class SyncCommand extends SessionCommand {
  /** The SQLSTATE classes of invalid names, invalid arguments and unsupported operations. */
  private static final Pattern ARGUMENT_ERROR_STATE = Pattern.compile("(42|22|0A)...");

  private enum DeleteMode {
    APPLY,
    MARK
  }

  private final StandardStreams streams;
  private final CredentialScrubber scrubber;

  @Mixin private final TablePairOptions options = new TablePairOptions();

  @Option(
      names = "--deletes",
      paramLabel = "MODE",
      description = "apply (default); or mark, which keeps a deleted row and sets _deleted_at.")
  private DeleteMode deleteMode = DeleteMode.APPLY;

  @Option(
      names = "--allow-mass-delete",
      description = "Also sync a table of 1,000 rows or more that loses over half of them.")
  private boolean allowMassDelete;

  @Option(names = "--full", description = "Compare every row, whatever the stored state says.")
  private boolean full;

  @Option(names = "--dry-run", description = "Report the changes, and apply none.")
  private boolean dryRun;

  @Option(
      names = "--interval",
      paramLabel = "DURATION",
      converter = DurationConverter.class,
      description = "Repeat at this interval, such as 60s, 5m or 1h, until SIGINT or SIGTERM.")
  private @Nullable Duration interval;

  SyncCommand(StandardStreams streams, CredentialScrubber scrubber) {
    this.streams = streams;
    this.scrubber = scrubber;
  }

  @Override
  int run(SparkSession spark) throws IOException {
    try (StopSignal stopSignal = new StopSignal(spark.sparkContext())) {
      if (interval != null) {
        return repeatSync(spark, stopSignal, interval);
      }
      Optional<Dataset<Row>> results = callSync(spark, stopSignal);
      return results.isPresent() ? printResults(results.get()) : StopSignal.EXIT_INTERRUPTED;
    }
  }

  /** Returns the exit status of the last run that was not cancelled. */
  private int repeatSync(SparkSession spark, StopSignal stopSignal, Duration period)
      throws IOException {
    int exitStatus = ExitCode.OK;
    boolean hasResult = false;
    long startNanos;
    do {
      startNanos = System.nanoTime();
      streams.messages().println("Sync at " + Instant.now().truncatedTo(ChronoUnit.SECONDS));
      Optional<Dataset<Row>> results = Optional.empty();
      try {
        results = callSync(spark, stopSignal);
      } catch (Exception e) { // Scala throws checked exceptions without declaring them.
        // After a first result, a missing schema is more likely being restored than misspelled.
        if (spark.sparkContext().isStopped() || (!hasResult && isArgumentError(e))) {
          throw e;
        }
        streams
            .messages()
            .println(
                "Error: " + ErrorFormatter.format(e, scrubber.withSettings(getLoadedSettings())));
        exitStatus = ExitCode.SOFTWARE;
      }
      if (results.isPresent()) {
        exitStatus = printResults(results.get());
        hasResult = true;
      }
    } while (!stopSignal.await(period.toNanos() - (System.nanoTime() - startNanos)));
    return exitStatus;
  }

  private static boolean isArgumentError(Exception failure) {
    return ExceptionUtils.stream(failure)
        .anyMatch(cause ->
            cause instanceof SluiceException error
                && ARGUMENT_ERROR_STATE.matcher(error.getSqlState()).matches());
  }

  /** Returns the procedure's result, or empty if a signal cancelled it. */
  private Optional<Dataset<Row>> callSync(SparkSession spark, StopSignal stopSignal) {
    Map<String, Object> arguments =
        Map.ofEntries(
            Map.entry("deletes", deleteMode.name().toLowerCase(Locale.ROOT)),
            Map.entry("allow_mass_delete", allowMassDelete),
            Map.entry("full", full),
            Map.entry("dry_run", dryRun));
    try {
      Dataset<Row> results =
          stopSignal.runCancellable(() -> options.callProcedure(spark, streams, "sync", arguments));
      // A table whose connection was interrupted may be reported as failed.
      if (!stopSignal.isReceived()) {
        return Optional.of(results);
      }
    } catch (Exception e) {
      if (!stopSignal.isReceived()) {
        throw e;
      }
    }
    streams.messages().println("Cancelled. Each table has its old state or its new state.");
    return Optional.empty();
  }

  private int printResults(Dataset<Row> results) throws IOException {
    return options.printResults(results, "sync", streams).contains("failed")
        ? ExitCode.SOFTWARE
        : ExitCode.OK;
  }
}
