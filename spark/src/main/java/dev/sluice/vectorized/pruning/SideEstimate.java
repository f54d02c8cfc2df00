package dev.sluice.vectorized.pruning;

import dev.sluice.dynamicfilter.DynamicFilter;
import dev.sluice.dynamicfilter.SizeEstimate;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;

/**
 * The counterpart of {@link SizeEstimate} for one side of a join in the IR.
 *
 * @param inputRowCount the number of rows that a query of the side reads
 * @param selectivity the fraction of those rows that its filters retain
 */
record SideEstimate(double inputRowCount, double selectivity) {
  // Whatever its filters, a side this much larger costs more to query than pruning can save.
  private static final double MAX_CREATION_SIDE_RATIO = 10;

  static SideEstimate of(Relation relation, Map<String, Long> rowCountsByName) {
    if (relation instanceof Relation.Table table) {
      return new SideEstimate((double) rowCountsByName.getOrDefault(table.table().name(), 0L), 1);
    }
    List<SideEstimate> inputs =
        relation.inputs().stream().map(input -> of(input, rowCountsByName)).toList();
    DoubleStream selectivities = inputs.stream().mapToDouble(SideEstimate::selectivity);
    double selectivity =
        relation instanceof Relation.Join join && join.kind() == Relation.Join.Kind.INNER
            ? selectivities.reduce(1, (left, right) -> left * right)
            : selectivities.max().orElse(1);
    return new SideEstimate(
        inputs.stream().mapToDouble(SideEstimate::inputRowCount).sum(),
        isSelective(relation) ? selectivity * SizeEstimate.FILTER_SELECTIVITY : selectivity);
  }

  private static boolean isSelective(Relation relation) {
    if (relation instanceof Relation.Filter filter) {
      return !filter.condition().getConjuncts().stream()
          .allMatch(conjunct ->
              conjunct instanceof Scalar.Call call && call.op() == Operator.IS_NOT_NULL);
    }
    return relation instanceof Relation.Limit
        || (relation instanceof Relation.Aggregate aggregate && aggregate.keys().isEmpty());
  }

  /** Returns whether a query of {@code creationRowCount} rows is cheap enough to prune a scan. */
  static boolean isWorthQuerying(double creationRowCount, double scanRowCount) {
    return creationRowCount
        <= Math.max(DynamicFilter.SAMPLE_ROW_COUNT, MAX_CREATION_SIDE_RATIO * scanRowCount);
  }

  /** Returns whether a query of the side costs little more than any job. */
  boolean isSmall() {
    return inputRowCount <= DynamicFilter.SAMPLE_ROW_COUNT;
  }

  boolean isBetterCreationSideThan(SideEstimate other) {
    if (inputRowCount > MAX_CREATION_SIDE_RATIO * other.inputRowCount) {
      return false;
    }
    return other.inputRowCount > MAX_CREATION_SIDE_RATIO * inputRowCount
        || getScore() < other.getScore();
  }

  private double getScore() {
    return inputRowCount * selectivity * selectivity;
  }
}
