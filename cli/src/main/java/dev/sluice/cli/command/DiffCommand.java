package dev.sluice.cli.command;

import dev.sluice.cli.output.StandardStreams;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
    name = "diff",
    description = "Compares two tables or schemas row by row, and exits with 3 if they differ.",
    sortOptions = false)
final class DiffCommand extends SessionCommand {
  private static final int EXIT_TABLES_DIFFER = 3;

  private final StandardStreams streams;

  @Mixin private final TablePairOptions options = new TablePairOptions();

  DiffCommand(StandardStreams streams) {
    this.streams = streams;
  }

  @Override
  int run(SparkSession spark) throws IOException {
    List<String> statuses =
        options.printResults(
            options.callProcedure(spark, streams, "diff", Map.of()), "compare", streams);
    if (statuses.contains("failed")) {
      return ExitCode.SOFTWARE;
    }
    return statuses.contains("different") ? EXIT_TABLES_DIFFER : ExitCode.OK;
  }
}
