package dev.sluice.vectorized.plan;

import dev.sluice.dynamicfilter.JoinTypeUtils;
import dev.sluice.dynamicfilter.SizeEstimate;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.pushdown.RemoteScanEstimates;
import dev.sluice.scan.RemoteScan;
import dev.sluice.vectorized.FileInputExtractor;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleBinaryOperator;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;

/**
 * Estimates the results of logical plans. Without column statistics, Spark's own estimate ignores
 * filters and multiplies the sizes of a join's sides.
 */
final class PlanEstimator {
  private static final double INEQUALITY_SELECTIVITY = 0.4;
  private static final double GROUPS_PER_ROW = 0.25;
  private static final double GENERATED_ROWS_PER_ROW = 10;
  private static final int ROW_OVERHEAD_BYTES = 8;

  private final FileInputExtractor extractor;
  private final IdentityHashMap<LogicalPlan, Estimate> estimates = new IdentityHashMap<>();
  private final IdentityHashMap<LogicalPlan, Optional<RemoteScan>> remoteScans =
      new IdentityHashMap<>();

  /**
   * The estimate of one plan's result.
   *
   * @param retainedFraction the fraction of the rows that the plan's filters retain
   * @param size the coarser estimate by which dynamic filtering selects a join's creation side
   */
  record Estimate(double rowCount, double retainedFraction, SizeEstimate size) {
    Estimate withRowCount(double newRowCount) {
      return new Estimate(newRowCount, retainedFraction, size);
    }

    Estimate applyFilter(double selectivity) {
      return new Estimate(
          rowCount * selectivity,
          retainedFraction * selectivity,
          new SizeEstimate(size.bytes(), size.selectivity() * SizeEstimate.FILTER_SELECTIVITY));
    }
  }

  PlanEstimator(FileInputExtractor extractor) {
    this.extractor = extractor;
  }

  static double estimateRowWidth(LogicalPlan plan) {
    return ROW_OVERHEAD_BYTES
        + ScalaConverters.<Attribute>toJavaList(plan.output()).stream()
            .mapToInt(attribute -> attribute.dataType().defaultSize())
            .sum();
  }

  /** Returns the same scan for each call, which writes its SQL once. */
  Optional<RemoteScan> findRemoteScan(LogicalPlan leaf) {
    return remoteScans.computeIfAbsent(leaf, RemoteScanEstimates::findScan);
  }

  Estimate estimate(LogicalPlan plan) {
    Estimate estimate = estimates.get(plan);
    if (estimate == null) {
      estimate = plan.children().isEmpty() ? estimateLeaf(plan) : estimateOperator(plan);
      if (plan.maxRows().isDefined() && (Long) plan.maxRows().get() < estimate.rowCount()) {
        double rowCount = ((Long) plan.maxRows().get()).doubleValue();
        estimate =
            new Estimate(
                rowCount,
                SizeEstimate.FILTER_SELECTIVITY,
                new SizeEstimate(
                    rowCount * estimateRowWidth(plan), SizeEstimate.FILTER_SELECTIVITY));
      }
      estimates.put(plan, estimate);
    }
    return estimate;
  }

  private Estimate estimateLeaf(LogicalPlan leaf) {
    if (extractor.extract(leaf) instanceof FileInputExtractor.Supported supported) {
      return new Estimate(
          (double) supported.input().getRowCount(),
          1,
          new SizeEstimate((double) supported.input().getSizeInBytes(), 1));
    }
    Optional<RemoteScan> remoteScan = findRemoteScan(leaf);
    if (remoteScan.isPresent()) {
      return new Estimate(
          RemoteScanEstimates.estimateRowCount(remoteScan.get()),
          RemoteScanEstimates.estimateRetainedFraction(remoteScan.get()),
          RemoteScanEstimates.estimateSize(remoteScan.get()));
    }
    Statistics statistics = leaf.stats();
    double bytes = statistics.sizeInBytes().toDouble();
    return new Estimate(
        statistics.rowCount().isDefined()
            ? statistics.rowCount().get().toDouble()
            : bytes / estimateRowWidth(leaf),
        1,
        new SizeEstimate(bytes, 1));
  }

  private Estimate estimateOperator(LogicalPlan plan) {
    List<Estimate> inputs =
        ScalaConverters.<LogicalPlan>toJavaList(plan.children()).stream()
            .map(this::estimate)
            .toList();
    if (plan instanceof Join join) {
      return estimateJoin(join, inputs.get(0), inputs.get(1));
    }
    Estimate input =
        new Estimate(
            inputs.stream().mapToDouble(Estimate::rowCount).sum(),
            inputs.stream().mapToDouble(Estimate::retainedFraction).max().orElseThrow(),
            inputs.stream()
                .map(Estimate::size)
                .max(Comparator.comparingDouble(SizeEstimate::bytes))
                .orElseThrow());
    if (plan instanceof Filter filter && SizeEstimate.isSelective(filter.condition())) {
      // HAVING usually selects outliers.
      return input.applyFilter(
          filter.child() instanceof Aggregate
              ? SizeEstimate.FILTER_SELECTIVITY
              : estimateSelectivity(filter.condition()));
    } else if (plan instanceof Aggregate) {
      return input.withRowCount(input.rowCount() * GROUPS_PER_ROW);
    } else if (plan instanceof Expand expand) {
      return input.withRowCount(input.rowCount() * expand.projections().size());
    }
    return plan instanceof Generate
        ? input.withRowCount(input.rowCount() * GENERATED_ROWS_PER_ROW)
        : input;
  }

  private static double estimateSelectivity(Expression condition) {
    return CatalystUtils.getOperands(condition, And.class).stream()
        .filter(SizeEstimate::isSelective)
        .mapToDouble(conjunct ->
            conjunct instanceof Not
                    || (conjunct instanceof BinaryComparison && !(conjunct instanceof EqualTo))
                ? INEQUALITY_SELECTIVITY
                : SizeEstimate.FILTER_SELECTIVITY)
        .reduce(1, (left, right) -> left * right);
  }

  /** Assumes that the larger side of an equi-join references a unique key of the smaller side. */
  private static Estimate estimateJoin(Join join, Estimate left, Estimate right) {
    boolean filtersBothSides = JoinTypeUtils.requiresMatchOnBothSides(join.joinType());
    DoubleBinaryOperator combiner = filtersBothSides ? (a, b) -> a * b : Math::max;
    double leftRowCount = left.rowCount() * (filtersBothSides ? right.retainedFraction() : 1);
    double rightRowCount = right.rowCount() * (filtersBothSides ? left.retainedFraction() : 1);
    double rowCount;
    if (join.outputSet().intersect(join.right().outputSet()).isEmpty()) {
      rowCount = leftRowCount;
    } else if (EquiJoin.of(join).leftKeys().isEmpty()) {
      rowCount = left.rowCount() * Math.max(right.rowCount(), 1);
    } else {
      rowCount = Math.max(leftRowCount, rightRowCount);
    }
    return new Estimate(
        rowCount,
        combiner.applyAsDouble(left.retainedFraction(), right.retainedFraction()),
        new SizeEstimate(
            Math.max(left.size().bytes(), right.size().bytes()),
            combiner.applyAsDouble(left.size().selectivity(), right.size().selectivity())));
  }
}
