package dev.sluice.differential;

import dev.sluice.differential.QueryComparison.Outcome;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.vectorized.exec.NativeScanExec;
import dev.sluice.vectorized.plan.NotPushedExec;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.FileSourceScanExec;

/** Compares a query's result with the native engine on and off. */
final class NativeComparison {
  private static final int MAX_REASON_LENGTH = 110;

  private NativeComparison() {}

  /** The outcome's reasons say why operators stayed in Spark, or why a fragment fell back. */
  static QueryComparison compareResults(
      QueryGenerator.Query query, ExecutionResult expected, ExecutionResult actual) {
    if (expected.hasFailed() && actual.hasFailed()) {
      return compareErrors(expected, actual);
    }
    QueryComparison comparison =
        QueryComparison.compareResults(query, expected, actual, NativeComparison::classifyPlan);
    if (actual.hasFailed()) {
      return comparison;
    }
    if (comparison.outcome() == Outcome.ERROR_AVOIDED
        && !mayAvoidError(query, expected, actual.executedQuery())) {
      comparison = comparison.withOutcome(Outcome.DIFFERENT);
    }
    if (comparison.outcome() != Outcome.DIFFERENT && differsInSignOfZero(expected, actual)) {
      comparison = createDifference(expected, actual);
    }
    List<NativeScanExec> scans = actual.executedQuery().collectNodes(NativeScanExec.class);
    Stream<String> fallbackCauses =
        scans.stream()
            .flatMap(scan -> scan.getFallbackCause().stream())
            .map(cause -> "Fallback: " + cause);
    Stream<String> notPushedReasons =
        Stream.concat(
                scans.stream().flatMap(scan -> scan.getFragment().notPushed().stream()),
                actual.executedQuery().collectNodes(NotPushedExec.class).stream()
                    .flatMap(scan -> scan.getNotes().stream()))
            .filter(note -> !note.endsWith("the input is not pushed down"))
            .map(note -> "NotPushed: " + note);
    return new QueryComparison(
        comparison.outcome(),
        comparison.detail()
            + scans.stream()
                .map(scan -> "\n  SQL: " + scan.getFragment().sql())
                .collect(Collectors.joining()),
        Stream.concat(fallbackCauses, notPushedReasons)
            .map(NativeComparison::generalizeReason)
            .distinct()
            .toList());
  }

  /** If several rows cause data errors, their order determines which one is raised. */
  private static QueryComparison compareErrors(ExecutionResult expected, ExecutionResult actual) {
    if (expected.getErrorCondition().equals(actual.getErrorCondition())) {
      return QueryComparison.of(Outcome.ERROR_ON_BOTH_SIDES);
    }
    QueryComparison difference = createDifference(expected, actual);
    return expected.isDataError() && actual.isDataError()
        ? difference.withOutcome(Outcome.ORDER_DEPENDENT)
        : difference;
  }

  private static QueryComparison createDifference(
      ExecutionResult expected, ExecutionResult actual) {
    return new QueryComparison(
        Outcome.DIFFERENT, "expected " + expected + "\n  actual " + actual, List.of());
  }

  /**
   * The engine must raise Spark's error, unless the error depends on the order of the rows, on an
   * operator that Spark ran, or on pruned files.
   */
  private static boolean mayAvoidError(
      QueryGenerator.Query query, ExecutionResult expected, ExecutedQuery actual) {
    return query.sql().contains(" LIMIT ")
        || (query.sql().contains("sum(")
            && expected.getErrorCondition().equals("ARITHMETIC_OVERFLOW"))
        || classifyPlan(actual) != Outcome.FULLY_PUSHED
        || actual.collectNodes(NativeScanExec.class).stream()
            .anyMatch(scan -> scan.metrics().apply("numPrunedFiles").value() > 0);
  }

  /** The sign of zero may differ only where an operator chooses among equal values. */
  private static boolean differsInSignOfZero(ExecutionResult expected, ExecutionResult actual) {
    return !expected.hasFailed()
        && Stream.of(TreePattern.AGGREGATE(), TreePattern.WINDOW(), TreePattern.LIMIT())
            .noneMatch(expected.executedQuery().execution().optimizedPlan()::containsPattern)
        && countNegativeZeros(expected) != countNegativeZeros(actual);
  }

  private static long countNegativeZeros(ExecutionResult result) {
    return result.executedQuery().values().stream()
        .flatMap(List::stream)
        .filter("-0.0"::equals)
        .count();
  }

  private static Outcome classifyPlan(ExecutedQuery query) {
    List<NativeScanExec> scans = query.collectNodes(NativeScanExec.class);
    if (scans.isEmpty()) {
      return Outcome.NOT_PUSHED;
    }
    if (scans.stream().anyMatch(scan -> scan.getFallbackCause().isPresent())) {
      return Outcome.FELL_BACK;
    }
    return query.collectNodes(FileSourceScanExec.class).isEmpty()
            && scans.stream().allMatch(scan -> scan.getFragment().notPushed().isEmpty())
        ? Outcome.FULLY_PUSHED
        : Outcome.PARTIALLY_PUSHED;
  }

  /** Removes the values from {@code reason}, so that reasons of one kind are counted together. */
  private static String generalizeReason(String reason) {
    String generalReason =
        reason
            .lines()
            .findFirst()
            .orElse("")
            .replaceAll("'[^']*'|\"[^\"]*\"|-?\\b\\d[\\d.e+]*", "?");
    return generalReason.substring(0, Math.min(generalReason.length(), MAX_REASON_LENGTH));
  }
}
