package dev.sluice.cli.server;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import dev.sluice.cli.script.ScriptStatement;
import dev.sluice.cli.script.StatementSplitter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.plans.logical.CommandResult;
import org.jspecify.annotations.Nullable;

/** One statement that a client sent. */
record ClientStatement(ScriptStatement source, ParameterMarkers markers) {
  private static final String AFFECTED_ROWS_COLUMN = "num_affected_rows";

  /** Bounds the size of the INSERT statement into which a batch is merged. */
  private static final int MAX_MERGED_VALUE_COUNT = 10_000;

  /** Characters whose meaning in a string literal depends on the session's settings. */
  private static final CharMatcher SPECIAL_CHARACTERS = CharMatcher.anyOf("'\\$");

  static ClientStatement parse(String sql, Operation operation) {
    ScriptStatement source = StatementSplitter.requireOneStatement(sql);
    operation.setStatement(source);
    return new ClientStatement(source, new ParameterMarkers(sql));
  }

  /** Runs a command, or analyzes a query, and returns its result. */
  Dataset<Row> execute(Operation operation, List<Object> values) {
    // Spark would bind an instant as a local time, which is ambiguous when daylight saving time
    // ends.
    return execute(operation, markers, values, Instant.class::isInstance);
  }

  /**
   * Writes the values that {@code isInlined} accepts as literals, and lets Spark bind the others.
   */
  private Dataset<Row> execute(
      Operation operation,
      ParameterMarkers text,
      List<Object> values,
      Predicate<Object> isInlined) {
    operation.setStatement(source);
    operation.throwIfCanceled();
    ParameterCodec.checkValueCount(values.size(), text.getCount());
    SparkSession spark = operation.getSpark();
    String sql =
        text.replaceMarkers(
            i -> isInlined.test(values.get(i)) ? " " + formatLiteral(values.get(i)) + " " : "?");
    Object[] arguments = values.stream().filter(isInlined.negate()).toArray();
    Dataset<Row> result = arguments.length == 0 ? spark.sql(sql) : spark.sql(sql, arguments);
    if (source.assignsSetting()) {
      operation.registerCredentials(sql);
      return spark.emptyDataFrame();
    }
    return result;
  }

  private static String formatLiteral(@Nullable Object value) {
    return value instanceof Instant instant
        ? "TIMESTAMP_LTZ '" + instant.truncatedTo(ChronoUnit.MICROS) + "'"
        : Literal$.MODULE$.apply(value).sql();
  }

  private static boolean hasPlainLiteral(@Nullable Object value) {
    return value instanceof String text
        ? SPECIAL_CHARACTERS.matchesNoneOf(text)
        : !(value instanceof Column);
  }

  /**
   * Runs the statement for each row of {@code parameterRows}, and returns the number of changed
   * rows.
   */
  long executeUpdate(Operation operation, List<List<Object>> parameterRows) {
    long rowCount = 0;
    for (List<List<Object>> chunk :
        Lists.partition(
            parameterRows, Math.max(1, MAX_MERGED_VALUE_COUNT / Math.max(1, markers.getCount())))) {
      // Each INSERT is a commit, so a batch becomes one statement with many rows.
      Optional<ParameterMarkers> mergedInsert =
          chunk.size() > 1 ? markers.repeatInsertedRow(chunk.size()) : Optional.empty();
      if (mergedInsert.isPresent()) {
        // Spark's binding takes time that is quadratic in the number of parameters.
        List<Object> values = chunk.stream().flatMap(List::stream).toList();
        rowCount +=
            countChangedRows(
                operation,
                () ->
                    execute(
                        operation, mergedInsert.get(), values, ClientStatement::hasPlainLiteral));
      } else {
        rowCount +=
            chunk.stream()
                .mapToLong(values -> countChangedRows(operation, () -> execute(operation, values)))
                .sum();
      }
    }
    return rowCount;
  }

  /**
   * Never returns -1 for an unknown count: the JDBC driver would run the statement again, as a
   * query.
   */
  private static long countChangedRows(Operation operation, Supplier<Dataset<Row>> execution) {
    try (WrittenRowCounter counter = new WrittenRowCounter(operation)) {
      Dataset<Row> result = execution.get();
      if (result.schema().isEmpty()) {
        return counter.awaitRowCount();
      }
      if (!(result.queryExecution().commandExecuted() instanceof CommandResult command)) {
        result.write().format("noop").mode("overwrite").save();
        return 0;
      }
      return result.columns()[0].equals(AFFECTED_ROWS_COLUMN) && command.rows().nonEmpty()
          ? Math.max(0, command.rows().head().getLong(0))
          : 0;
    }
  }
}
