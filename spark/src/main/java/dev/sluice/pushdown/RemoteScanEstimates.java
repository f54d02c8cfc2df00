package dev.sluice.pushdown;

import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.dynamicfilter.SizeEstimate;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.scan.PushedQueryTable;
import dev.sluice.scan.RemoteScan;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/** Estimates of a remote scan that decide whether it creates or receives a dynamic filter. */
public final class RemoteScanEstimates {
  /** Fetching this many rows costs less than waiting for a filter. */
  private static final long MAX_UNFILTERED_ROWS = 1_000;

  // The cost of one row in microseconds, at the source and in Spark together.
  private static final double COST_PER_TABLE = 0.3;
  private static final double COST_PER_COLUMN = 0.15;

  private RemoteScanEstimates() {}

  /** Returns the scan of {@code leaf}, in a plan after pushdown, with the leaf's columns. */
  public static Optional<RemoteScan> findScan(LogicalPlan leaf) {
    if (leaf instanceof DataSourceV2Relation relation
        && relation.table() instanceof PushedQueryTable table) {
      return Optional.of((RemoteScan) table.newScanBuilder(relation.options()).build());
    }
    return leaf instanceof DataSourceV2ScanRelation relation
            && relation.scan() instanceof RemoteScan scan
        ? Optional.of(scan)
        : Optional.empty();
  }

  public static SizeEstimate estimateSize(RemoteScan scan) {
    double selectivity =
        scan.getQuery().relation().collectNodes().stream()
                .anyMatch(node ->
                    node instanceof Relation.Filter filter
                        && filter.condition().getConjuncts().stream()
                            .anyMatch(conjunct ->
                                !(conjunct instanceof Scalar.Call call
                                    && call.op() == Operator.IS_NOT_NULL)))
            ? SizeEstimate.FILTER_SELECTIVITY
            : 1;
    return new SizeEstimate(
        (double) scan.estimateStatistics().sizeInBytes().orElse(0) / selectivity, selectivity);
  }

  /** Returns the scan's row count as a fraction of that of its largest table. */
  public static double estimateRetainedFraction(RemoteScan scan) {
    CardinalityEstimator estimator =
        new CardinalityEstimator(scan.getQuery().source().getMetadata());
    double tableRowCount =
        scan.getQuery().relation().collectTables().stream()
            .mapToDouble(estimator::estimateRowCount)
            .reduce(1, Math::max);
    return Math.min(estimateRowCount(scan) / tableRowCount, 1);
  }

  public static double estimateRowCount(RemoteScan scan) {
    return (double) scan.estimateStatistics().numRows().orElse(Long.MAX_VALUE);
  }

  public static boolean benefitsFromFilter(RemoteScan scan) {
    return estimateRowCount(scan) > MAX_UNFILTERED_ROWS;
  }

  /** Returns the processor time of fetching all rows of {@code scan}, in microseconds. */
  public static double estimateFetchCost(RemoteScan scan) {
    Relation relation = scan.getQuery().relation();
    return estimateRowCount(scan)
        * (COST_PER_TABLE * relation.collectTables().size()
            + COST_PER_COLUMN * relation.fields().size());
  }

  /** Returns the number of distinct values of one column, ignoring the scan's filters. */
  public static double estimateDistinctCount(RemoteScan scan, int columnIndex) {
    Relation relation = scan.getQuery().relation();
    return new CardinalityEstimator(scan.getQuery().source().getMetadata())
        .estimateDistinctCount(relation, List.of(relation.fields().get(columnIndex).toRef()));
  }

  /** Returns whether {@code keyCount} keys of one column are selective enough to be sent. */
  public static boolean acceptsKeys(RemoteScan scan, int columnIndex, double keyCount) {
    return RemoteDynamicFiltering.allowsInList(
        keyCount, keyCount / estimateDistinctCount(scan, columnIndex));
  }
}
