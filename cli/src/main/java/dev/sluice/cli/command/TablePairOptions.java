package dev.sluice.cli.command;

import dev.sluice.cli.output.ControlCharacters;
import dev.sluice.cli.output.OutputFormat;
import dev.sluice.cli.output.StandardStreams;
import dev.sluice.cli.script.ProgressReporter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments and the output that {@code sync} and {@code diff} share. */
final class TablePairOptions {
  @Parameters(index = "0", paramLabel = "SOURCE", description = "A schema or a table.")
  private String source = "";

  @Parameters(index = "1", paramLabel = "TARGET", description = "A schema or a table.")
  private String target = "";

  @Option(
      names = "--tables",
      paramLabel = "A,B*",
      description = "Names or * patterns; by default, every table, and no view or partition.")
  private @Nullable String tables;

  @Option(
      names = "--key-columns",
      paramLabel = "A,B",
      description = "The columns that identify a row of a table or a view that has no key.")
  private @Nullable String keyColumns;

  @Option(names = "--format", paramLabel = "FORMAT", description = OutputFormat.OPTION_DESCRIPTION)
  private OutputFormat format = OutputFormat.TABLE;

  /** Calls {@code sys.procedure}, and binds every argument as a parameter. */
  Dataset<Row> callProcedure(
      SparkSession spark,
      StandardStreams streams,
      String procedure,
      Map<String, Object> otherArguments) {
    Map<String, Object> arguments = new TreeMap<>(otherArguments);
    arguments.put("source", TargetParameters.toIdentifier(source));
    arguments.put("target", TargetParameters.toIdentifier(target));
    if (tables != null) {
      arguments.put("tables", tables);
    }
    if (keyColumns != null) {
      arguments.put("key_columns", keyColumns);
    }
    String sql =
        arguments.keySet().stream()
            .map(name -> "`" + name + "` => :" + name)
            .collect(Collectors.joining(", ", "CALL sys." + procedure + "(", ")"));
    return ProgressReporter.runWithProgress(spark, streams, () -> spark.sql(sql, arguments));
  }

  /** Prints the results and the error of each failed table, and returns the tables' statuses. */
  List<String> printResults(Dataset<Row> results, String verb, StandardStreams streams)
      throws IOException {
    format.print(format == OutputFormat.TABLE ? results.drop("error") : results, streams);
    List<Row> rows = results.collectAsList();
    for (Row row : rows) {
      if (row.getAs("error") != null) {
        streams
            .messages()
            .println(
                ControlCharacters.escape(
                    "Error: Cannot %s %s: %s"
                        .formatted(verb, row.getAs("table_name"), row.getAs("error"))));
      }
    }
    return rows.stream().map(row -> row.<String>getAs("status")).toList();
  }
}
