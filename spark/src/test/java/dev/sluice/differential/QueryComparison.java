package dev.sluice.differential;

import dev.sluice.scan.RemoteScan;
import dev.sluice.testing.ExecutedQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;

/**
 * The result of comparing one query with Spark's own result.
 *
 * @param detail the query, any mismatch, and the pushed statements
 * @param reasons why operators were not pushed down, or fell back to Spark
 */
record QueryComparison(Outcome outcome, String detail, List<String> reasons) {
  private static final String PARTITION_OPTIONS = "WITH ('numPartitions' 3, 'partitionColumn' 'k')";

  /** The native engine counts as a source to which a query is pushed down. */
  enum Outcome {
    /** The query is not compared, for example because Spark rejects it. */
    SKIPPED,
    FULLY_PUSHED,
    PARTIALLY_PUSHED,
    NOT_PUSHED,
    /** The native engine failed, and Spark then computed the result. */
    FELL_BACK,
    ERROR_ON_BOTH_SIDES,
    /** Spark fails on a row that Sluice's plan does not evaluate. */
    ERROR_AVOIDED,
    /**
     * The rows or errors differ, in a query whose result depends on the order of its input rows.
     */
    ORDER_DEPENDENT,
    DIFFERENT;

    /** Returns whether the outcome is allowed, but could also hide a defect. */
    boolean isInconclusive() {
      return this == FELL_BACK || this == ERROR_AVOIDED || this == ORDER_DEPENDENT;
    }
  }

  static QueryComparison of(Outcome outcome) {
    return new QueryComparison(outcome, "", List.of());
  }

  /** Compares {@code query} on a database with its result on a local copy. */
  static QueryComparison compareQuery(
      QueryGenerator.Query query, SparkSession localSession, SparkSession remoteSession) {
    ExecutionResult expected = ExecutionResult.executeInline(localSession, query.sql());
    if (expected.hasFailed() && !expected.isDataError()) {
      return of(Outcome.SKIPPED);
    }
    String remoteSql = query.sql().replace("/*split*/", PARTITION_OPTIONS);
    QueryComparison comparison =
        compareResults(
            query,
            expected,
            ExecutionResult.of(remoteSession, remoteSql),
            actual -> actual.isFullyPushed() ? Outcome.FULLY_PUSHED : Outcome.PARTIALLY_PUSHED);
    return comparison.outcome == Outcome.DIFFERENT
        ? new QueryComparison(
            Outcome.DIFFERENT,
            comparison.detail + "\n  SQL: " + getStatements(remoteSession, remoteSql),
            List.of())
        : comparison;
  }

  /** If the rows match, the outcome is that of {@code planClassifier} for the actual query. */
  static QueryComparison compareResults(
      QueryGenerator.Query query,
      ExecutionResult expected,
      ExecutionResult actual,
      Function<ExecutedQuery, Outcome> planClassifier) {
    String difference = "expected " + expected + "\n  actual " + actual;
    if (!expected.hasFailed() && !actual.hasFailed()) {
      difference = describeRowDifference(query, expected.executedQuery(), actual.executedQuery());
      if (difference.isEmpty()) {
        return of(planClassifier.apply(actual.executedQuery()));
      }
    } else if (expected.hasFailed() && actual.isDataError()) {
      return of(Outcome.ERROR_ON_BOTH_SIDES);
    } else if (!actual.hasFailed() && !query.evaluatesAllRows()) {
      return new QueryComparison(Outcome.ERROR_AVOIDED, difference, List.of());
    }
    if (Boolean.getBoolean("sluice.plans")) {
      difference += describePlans("Expected", expected) + describePlans("Actual", actual);
    }
    return new QueryComparison(Outcome.DIFFERENT, difference, List.of());
  }

  /** Returns this comparison, with {@code context} before its detail. */
  QueryComparison withContext(String context) {
    return new QueryComparison(outcome, context + "\n  " + detail, reasons);
  }

  QueryComparison withOutcome(Outcome newOutcome) {
    return new QueryComparison(newOutcome, detail, reasons);
  }

  private static String describePlans(String label, ExecutionResult result) {
    return result.executedQuery() == null
        ? ""
        : "\n" + label + " plans:\n" + result.executedQuery().execution();
  }

  private static String getStatements(SparkSession session, String sql) {
    try {
      return ExecutedQuery.getScans(session.sql(sql).queryExecution()).stream()
          .map(RemoteScan::getSql)
          .collect(Collectors.joining("\n  SQL: "));
    } catch (Exception e) {
      return "none, because planning failed";
    }
  }

  private static String describeRowDifference(
      QueryGenerator.Query query, ExecutedQuery expected, ExecutedQuery actual) {
    List<String> expectedRows = normalizeRows(expected, query);
    List<String> actualRows = normalizeRows(actual, query);
    if (expectedRows.equals(actualRows)) {
      return "";
    }
    List<String> missingRows = new ArrayList<>(expectedRows);
    actualRows.forEach(missingRows::remove);
    List<String> extraRows = new ArrayList<>(actualRows);
    expectedRows.forEach(extraRows::remove);
    return query.sql().contains("sum(") && isRunningSumOverflow(missingRows, extraRows)
        ? ""
        : "missing " + missingRows + ", extra " + extraRows;
  }

  /**
   * Spark's sum of decimals is NULL if a running total overflows, which depends on the row order.
   */
  private static boolean isRunningSumOverflow(List<String> missingRows, List<String> extraRows) {
    return !extraRows.isEmpty()
        && extraRows.stream()
            .map(row -> row.replaceAll("'-?9{26}\\d{2}\\.\\d{10}'", "NULL"))
            .sorted()
            .toList()
            .equals(missingRows.stream().sorted().toList());
  }

  /**
   * Formats rows for comparison, ignoring only the sign of zero and rounding due to the order of
   * floating-point addition.
   */
  private static List<String> normalizeRows(
      ExecutedQuery executedQuery, QueryGenerator.Query query) {
    StructField[] fields = executedQuery.execution().analyzed().schema().fields();
    boolean allowsRounding = query.sql().contains("/*rounding*/");
    Stream<String> rows =
        executedQuery.values().stream()
            .map(row ->
                IntStream.range(0, row.size())
                    .mapToObj(i -> {
                      boolean isFloatingPoint =
                          row.get(i) != null
                              && fields[i].dataType().typeName().matches("float|double");
                      return isFloatingPoint
                          ? String.format(
                              Locale.ROOT,
                              allowsRounding ? "%.9e" : "%s",
                              Double.parseDouble(row.get(i)) + 0.0)
                          : row.get(i) == null ? "NULL" : "'" + row.get(i) + "'";
                    })
                    .collect(Collectors.joining("|")));
    return (query.isOrdered() ? rows : rows.sorted()).toList();
  }
}
