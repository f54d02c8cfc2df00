package dev.sluice.differential;

import dev.sluice.testing.ExecutedQuery;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.QueryExecution;

/**
 * A query's rows or its failure. Exactly one of {@code executedQuery} and {@code failure} is null.
 */
record ExecutionResult(ExecutedQuery executedQuery, Exception failure) {
  static ExecutionResult of(SparkSession session, String sql) {
    return of(session, sql, () -> session.sql(sql));
  }

  /** Executes {@code query}, whose text is {@code sql}. */
  static ExecutionResult of(SparkSession session, String sql, Supplier<Dataset<Row>> query) {
    return executeQuery(session, sql, query, ExecutedQuery::collectRows);
  }

  /** Executes {@code sql} on in-memory tables, if possible without a Spark job. */
  static ExecutionResult executeInline(SparkSession session, String sql) {
    return executeQuery(session, sql, () -> session.sql(sql), InlineExecutor::collectRows);
  }

  private static ExecutionResult executeQuery(
      SparkSession session,
      String sql,
      Supplier<Dataset<Row>> query,
      Function<QueryExecution, List<InternalRow>> rowCollector) {
    SparkSession.setActiveSession(session);
    try {
      QueryExecution execution = query.get().queryExecution();
      // In the session's zone, two instants have the same text when daylight saving time ends.
      return new ExecutionResult(
          ExecutedQuery.of(execution, rowCollector.apply(execution), "UTC"), null);
    } catch (Exception e) {
      return new ExecutionResult(null, e);
    } catch (VirtualMachineError e) {
      throw new IllegalStateException("The JVM failed on the query " + sql, e);
    }
  }

  boolean hasFailed() {
    return failure != null;
  }

  boolean isDataError() {
    return ExecutedQuery.findSparkError(failure)
        .filter(error -> String.valueOf(error.getSqlState()).startsWith("22"))
        .isPresent();
  }

  /** Returns the failure's error condition, or its class if it has none. */
  String getErrorCondition() {
    return ExecutedQuery.findSparkError(failure)
        .map(SparkThrowable::getCondition)
        .orElseGet(() -> failure.getClass().getName());
  }

  @Override
  public String toString() {
    return executedQuery != null
        ? executedQuery.formatRows().toString()
        : Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(4)
            .map(cause -> cause.toString().lines().findFirst().orElse(""))
            .collect(Collectors.joining("\n    caused by "));
  }
}
