package dev.sluice.cli.command;

import dev.sluice.cli.session.EmbeddedSpark;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Mixin;

/** A command that runs in one Spark session. The demo provides a session of its own. */
abstract class SessionCommand implements Callable<Integer> {
  @Mixin private final SparkOptions sparkOptions = new SparkOptions();

  @Override
  public final Integer call() throws IOException {
    try (EmbeddedSpark spark = new EmbeddedSpark(sparkOptions.loadSettings())) {
      return run(spark.getSession());
    }
  }

  /** Returns the settings of the session, for redacting error messages. */
  final Map<String, String> getLoadedSettings() {
    return sparkOptions.getLoadedSettings();
  }

  /** Runs the command in {@code spark}, and returns the exit status. */
  abstract int run(SparkSession spark) throws IOException;
}
