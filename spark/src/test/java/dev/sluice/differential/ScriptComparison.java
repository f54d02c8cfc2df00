package dev.sluice.differential;

import dev.sluice.differential.QueryComparison.Outcome;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.testing.ExecutedQuery;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;

/** Compares the results of a script's query, which unlike a generated query can depend on ties. */
final class ScriptComparison {
  private static final Pattern ORDER_DEPENDENT_OPERATOR =
      Pattern.compile(
          "(?i)\\b(limit|offset|rows)\\b|\\b(first|last|first_value|last_value|nth_value|any_value|lag|lead"
              + "|row_number|ntile|collect_\\w+|array_agg|listagg|string_agg|min_by|max_by|mode)\\s*\\(");

  /** The order in which these functions add floating-point values is not defined. */
  private static final Pattern SUMMING_FUNCTION =
      Pattern.compile(
          "(?i)(sum|avg|mean|\\b(std|var|corr|covar|regr_)\\w*|skewness|kurtosis)\\s*\\(");

  private ScriptComparison() {}

  static QueryComparison compareResults(
      String sql, ExecutionResult expected, ExecutionResult actual) {
    String marker = SUMMING_FUNCTION.matcher(sql).find() ? "/*rounding*/" : "";
    QueryComparison comparison =
        NativeComparison.compareResults(
            new QueryGenerator.Query(marker + sql, false, true), expected, actual);
    if (expected.hasFailed() || actual.hasFailed()) {
      return comparison;
    }
    if (comparison.outcome() != Outcome.DIFFERENT) {
      return compareOrder(comparison, expected.executedQuery(), actual.executedQuery());
    }
    return ORDER_DEPENDENT_OPERATOR.matcher(sql).find()
        ? comparison.withOutcome(Outcome.ORDER_DEPENDENT)
        : comparison;
  }

  /** Rows must be in the same order of the leading sort keys that are output columns. */
  private static QueryComparison compareOrder(
      QueryComparison comparison, ExecutedQuery expected, ExecutedQuery actual) {
    LogicalPlan plan = expected.execution().analyzed();
    List<SortOrder> sortKeys = getSortKeys(plan);
    if (sortKeys.isEmpty() || expected.values().equals(actual.values())) {
      return comparison;
    }
    List<Integer> columnIndexes =
        sortKeys.stream()
            .map(key -> plan.output().indexWhere(key.child()::semanticEquals))
            .takeWhile(columnIndex -> columnIndex >= 0)
            .toList();
    QueryComparison described =
        comparison.withContext(
            "expected order " + expected.formatRows() + "\n  actual order " + actual.formatRows());
    if (!selectColumns(expected, columnIndexes).equals(selectColumns(actual, columnIndexes))) {
      return described.withOutcome(Outcome.DIFFERENT);
    }
    return columnIndexes.size() == sortKeys.size()
        ? comparison
        : described.withOutcome(Outcome.ORDER_DEPENDENT);
  }

  private static List<SortOrder> getSortKeys(LogicalPlan plan) {
    return switch (plan) {
      case Sort sort when sort.global() -> ScalaConverters.toJavaList(sort.order());
      case WithCTE _, Project _, GlobalLimit _, LocalLimit _, Offset _ ->
          getSortKeys(plan.children().last());
      default -> List.of();
    };
  }

  private static List<List<String>> selectColumns(ExecutedQuery query, List<Integer> indexes) {
    return query.values().stream().map(row -> indexes.stream().map(row::get).toList()).toList();
  }
}
