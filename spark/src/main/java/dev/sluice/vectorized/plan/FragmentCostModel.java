package dev.sluice.vectorized.plan;

import dev.sluice.delta.DeltaSupport;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.vectorized.FileInput;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Decides whether a fragment is faster than Spark's operators. Spark streams rows, whereas a
 * fragment starts a job and stores its whole result.
 */
final class FragmentCostModel {
  /** Below this size, Spark's own operators take no longer than starting the engine. */
  static final long MIN_ROW_COUNT = 10_000;

  static final String TINY_INPUT_REASON =
      "the Delta inputs have fewer than " + MIN_ROW_COUNT + " rows";

  static final int MIN_REMOTE_SCAN_COUNT = 2;

  private static final double MIN_REMOTE_ROW_COUNT = 200_000;
  private static final double MAX_UNAGGREGATED_RESULT_BYTES = 256 << 20;

  private final NativeInputs inputs;
  private final PlanEstimator estimator;
  private final boolean isForced;

  FragmentCostModel(NativeInputs inputs, PlanEstimator estimator, boolean isForced) {
    this.inputs = inputs;
    this.estimator = estimator;
    this.isForced = isForced;
  }

  /** Returns false if {@code relation} only scans, filters and projects rows. */
  boolean hasWork(Relation relation) {
    return isForced
        || relation instanceof Relation.Aggregate
        || relation instanceof Relation.Window
        || relation instanceof Relation.Sort
        || (relation instanceof Relation.Join join && !(join.right() instanceof Relation.Sequence))
        || relation.getScalars().stream()
            .flatMap(scalar -> scalar.collectNodes().stream())
            .anyMatch(Scalar.Exists.class::isInstance)
        || relation.inputs().stream().anyMatch(this::hasWork);
  }

  /**
   * Throws {@link UnsupportedPushdownException} if Spark is at least as fast.
   *
   * @param relation the translation of {@code plan}
   * @param stopsEarly whether a limit above lets Spark stop before it has read all rows
   */
  void requireFaster(Relation relation, LogicalPlan plan, boolean stopsEarly) {
    List<FileInput> fileInputs = inputs.findFileInputs(relation);
    UnsupportedPushdownException.throwUnless(
        !fileInputs.isEmpty(), "the engine would read no Delta table");
    if (isForced) {
      return;
    }
    UnsupportedPushdownException.throwUnless(
        fileInputs.stream().mapToLong(FileInput::getRowCount).sum() >= MIN_ROW_COUNT
            || joinsLargeRemoteScans(relation),
        TINY_INPUT_REASON);
    UnsupportedPushdownException.throwUnless(
        !stopsEarly || !isPipelined(relation), "the limit above lets Spark stop early");
    UnsupportedPushdownException.throwUnless(
        isReduced(relation)
            || estimator.estimate(plan).rowCount() * PlanEstimator.estimateRowWidth(plan)
                <= MAX_UNAGGREGATED_RESULT_BYTES,
        "the result would be too large to store");
    UnsupportedPushdownException.throwUnless(
        !hasLargestTableInSpark(relation),
        "Spark reads the largest Delta table, and only a join in Spark can prune its files");
  }

  private boolean hasLargestTableInSpark(Relation relation) {
    return inputs.findSparkInputs(relation).stream()
        .flatMap(table ->
            ScalaConverters.<LogicalPlan>toJavaList(inputs.getSparkPlan(table).collectLeaves())
                .stream())
        .filter(DeltaSupport::isDeltaTable)
        .anyMatch(leaf ->
            inputs.findFileInputs(relation).stream()
                .allMatch(
                    input -> (double) input.getRowCount() < estimator.estimate(leaf).rowCount()));
  }

  /** Spark streams a single remote scan through its joins as fast as it would copy the rows. */
  private boolean joinsLargeRemoteScans(Relation relation) {
    List<LogicalPlan> scans =
        inputs.findSparkInputs(relation).stream()
            .map(inputs::getSparkPlan)
            .filter(plan -> estimator.findRemoteScan(plan).isPresent())
            .toList();
    return scans.size() >= MIN_REMOTE_SCAN_COUNT
        && scans.stream().mapToDouble(scan -> estimator.estimate(scan).rowCount()).sum()
            >= MIN_REMOTE_ROW_COUNT;
  }

  private static boolean isPipelined(Relation relation) {
    if (relation instanceof Relation.Project || relation instanceof Relation.Filter) {
      return isPipelined(relation.inputs().get(0));
    }
    return relation instanceof Relation.Join || relation instanceof Relation.Table;
  }

  /** Returns whether every row passes an aggregate, whose number of groups is not known. */
  private static boolean isReduced(Relation relation) {
    return relation instanceof Relation.Aggregate
        || (!relation.inputs().isEmpty()
            && relation.inputs().stream().allMatch(FragmentCostModel::isReduced));
  }
}
