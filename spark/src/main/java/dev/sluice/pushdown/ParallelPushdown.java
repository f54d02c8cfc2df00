package dev.sluice.pushdown;

import dev.sluice.conf.SluiceConf;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.partition.PartitionPlanner;
import dev.sluice.pushdown.translate.AttributeConverter;
import dev.sluice.pushdown.translate.PlanTranslator;
import dev.sluice.pushdown.translate.PushdownCandidate;
import dev.sluice.pushdown.translate.RemoteTarget;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.BiFunction;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;

/**
 * Pushes down only the part of a subplan that several statements can compute in parallel, by ranges
 * of a key. Spark merges their small results, and computes the operators above.
 */
final class ParallelPushdown {
  private static final String REASON = "Spark merges the results of parallel statements";

  /** Fetching and merging a row costs about as much as this many rows of a source's scan. */
  private static final double MERGED_ROW_COST = 8;

  /** Spark aggregates the partial result of a DISTINCT twice, and it has a row for each value. */
  private static final double MERGED_DISTINCT_ROW_COST = 4 * MERGED_ROW_COST;

  /** Up to this size, a single task merges the rows, which saves the shuffles that would follow. */
  private static final double MAX_SINGLE_TASK_ROW_COUNT = 1e6;

  /** A join stays in Spark only if its other side has this fraction of the rows, or less. */
  private static final double MAX_OTHER_SIDE_FRACTION = 0.02;

  /** The plan of a subquery before it was pushed down, on the leaf that replaced it. */
  private static final TreeNodeTag<LogicalPlan> SUBQUERY_TAG =
      new TreeNodeTag<>("sluice.subqueryPlan");

  private final PlanTranslator planTranslator;
  private final PushdownCostModel costModel;
  private final BiFunction<LogicalPlan, List<String>, LogicalPlan> serialPlanner;
  private final boolean isForced = SluiceConf.REMOTE_PLANNING_FORCED.get();

  /** {@code serialPlanner} pushes down a subplan, given the notes of its ancestors. */
  ParallelPushdown(
      PlanTranslator planTranslator,
      PushdownCostModel costModel,
      BiFunction<LogicalPlan, List<String>, LogicalPlan> serialPlanner) {
    this.planTranslator = planTranslator;
    this.costModel = costModel;
    this.serialPlanner = serialPlanner;
  }

  /**
   * Records the original plan of a subquery. It is pushed down whole at first, so that its outer
   * query can include it in one statement.
   */
  static void recordSubquery(LogicalPlan original, LogicalPlan pushedPlan) {
    if (pushedPlan.collectLeaves().size() == 1
        && original.containsPattern(TreePattern.AGGREGATE())) {
      pushedPlan.collectLeaves().head().setTagValue(SUBQUERY_TAG, original);
    }
  }

  /**
   * Returns the cost of the only scan in {@code pushedPlan}, if that is partitioned for its cost.
   */
  static OptionalDouble findDividedCost(LogicalPlan pushedPlan) {
    return RemoteScanEstimates.findScan(pushedPlan.collectLeaves().head())
        .orElseThrow()
        .findDividedCost();
  }

  /** Returns empty unless a part of {@code plan} is estimated to be faster in parallel. */
  Optional<LogicalPlan> tryPushInParallel(LogicalPlan plan, List<String> ancestorNotes) {
    boolean isEligible =
        (plan.containsPattern(TreePattern.AGGREGATE()) || plan.containsPattern(TreePattern.SORT()))
            && planTranslator
                .findCandidate(plan)
                .or(() ->
                    plan instanceof Aggregate aggregate
                        ? planTranslator.findCandidate(aggregate.child())
                        : Optional.empty())
                .filter(candidate ->
                    PartitionPlanner.supportsSource(RemoteTarget.of(candidate).firstScan().source())
                        && !candidate.isPartitioned()
                        && (isForced
                            || costModel
                                .getRemoteCostModel(candidate)
                                .readsManyRows(candidate.relation())))
                .isPresent();
    // Without an operator above, the scan of the whole plan is partitioned by itself.
    return isEligible && tryPushWhole(plan, ancestorNotes).isEmpty()
        ? splitPlan(plan, false, ancestorNotes)
        : Optional.empty();
  }

  /**
   * Splits {@code plan} at its highest operator that can run in parallel.
   *
   * @param isPartlyRead whether a limit or a join above needs only some rows, which the source may
   *     find through an index
   */
  private Optional<LogicalPlan> splitPlan(
      LogicalPlan plan, boolean isPartlyRead, List<String> ancestorNotes) {
    if (plan instanceof Aggregate aggregate && isPartlyRead && hasIndexedKey(aggregate)) {
      return Optional.empty();
    }
    List<String> notes = NotPushedNotes.prependNote(plan, REASON, ancestorNotes);
    boolean readsAllRows = !isPartlyRead || plan instanceof Aggregate;
    return (readsAllRows ? tryPushWhole(plan, ancestorNotes) : Optional.<LogicalPlan>empty())
        .or(() -> trySplitOperator(plan, notes))
        .or(() -> trySplitInput(plan, !readsAllRows, notes));
  }

  /** Pushes down aggregates whose every group is in one range. */
  private Optional<LogicalPlan> tryPushWhole(LogicalPlan plan, List<String> notes) {
    return planTranslator
        .findCandidate(plan)
        .filter(candidate ->
            plan.containsPattern(TreePattern.AGGREGATE())
                && !plan.containsPattern(TreePattern.SCALAR_SUBQUERY()))
        .filter(
            candidate -> candidate.residualFilters().isEmpty() && !candidate.relation().isSorted())
        .flatMap(candidate -> tryBuildScan(candidate, plan, false, MERGED_ROW_COST, notes));
  }

  private Optional<LogicalPlan> trySplitOperator(LogicalPlan plan, List<String> notes) {
    try {
      SplitOperator split;
      if (plan instanceof Aggregate aggregate) {
        split = splitAggregate(aggregate);
      } else if (plan instanceof LocalLimit limit
          && SplitOperator.findSort(limit).filter(this::readsAllRows).isPresent()) {
        split = SplitOperator.splitTopN(limit, planTranslator);
      } else {
        return Optional.empty();
      }
      boolean hasDistinct =
          plan.expressions()
              .exists(result ->
                  result.exists(
                      node -> node instanceof AggregateExpression call && call.isDistinct()));
      double rowCost = hasDistinct ? MERGED_DISTINCT_ROW_COST : MERGED_ROW_COST;
      return hasOnlyScalarSubqueries(plan)
          ? tryBuildScan(split.candidate(), split.partialPlan(), true, rowCost, notes)
              .map(split.finalOperator())
          : Optional.empty();
    } catch (UnsupportedPushdownException e) {
      return Optional.empty();
    }
  }

  /**
   * The exact partial sum of a wide decimal has no Spark type, so it is then checked as Spark's own
   * partial sums are. That is no option beside a sum of BIGINT, which overflows far more easily.
   */
  private SplitOperator splitAggregate(Aggregate aggregate) {
    try {
      return SplitOperator.splitAggregate(aggregate, planTranslator, false);
    } catch (UnsupportedPushdownException e) {
      UnsupportedPushdownException.throwUnless(
          !aggregate
              .expressions()
              .exists(result ->
                  result.exists(node ->
                      (node instanceof Sum || node instanceof Average)
                          && node.children().head().dataType().equals(DataTypes.LongType))),
          e.getReason());
      return SplitOperator.splitAggregate(aggregate, planTranslator, true);
    }
  }

  /** Keeps {@code plan} in Spark, if one of its inputs can be split and the other is small. */
  private Optional<LogicalPlan> trySplitInput(
      LogicalPlan plan, boolean isPartlyRead, List<String> notes) {
    List<LogicalPlan> children = ScalaConverters.toJavaList(plan.children());
    if (!hasOnlyScalarSubqueries(plan)
        || children.isEmpty()
        || (children.size() > 1 && !(plan instanceof Join))
        || !children.stream().allMatch(child -> planTranslator.findCandidate(child).isPresent())) {
      return Optional.empty();
    }
    boolean isInputPartlyRead =
        plan instanceof Sort sort
            ? isPartlyRead && !readsAllRows(sort)
            : isPartlyRead
                || plan instanceof Join
                || plan instanceof GlobalLimit
                || plan instanceof LocalLimit;
    for (int i = 0; i < children.size(); i++) {
      boolean isOtherSideSmall =
          children.size() == 1
              || isForced
              || sumRowCounts(children.get(1 - i))
                  <= MAX_OTHER_SIDE_FRACTION * sumRowCounts(children.get(i));
      Optional<LogicalPlan> input =
          isOtherSideSmall
              ? splitPlan(children.get(i), isInputPartlyRead, notes)
              : Optional.empty();
      if (input.isPresent()) {
        List<LogicalPlan> newChildren = new ArrayList<>(List.of(input.get()));
        if (children.size() > 1) {
          newChildren.add(1 - i, serialPlanner.apply(children.get(1 - i), notes));
        }
        return Optional.of(
            splitSubqueries(plan.withNewChildren(ScalaConverters.toScalaSeq(newChildren))));
      }
    }
    return Optional.empty();
  }

  /** Spark would fetch all rows of any other subquery, for a join. */
  private static boolean hasOnlyScalarSubqueries(LogicalPlan operator) {
    return !operator
        .expressions()
        .exists(expression ->
            expression.exists(node ->
                node instanceof SubqueryExpression subquery
                    && (subquery.isCorrelated() || !(subquery instanceof ScalarSubquery))));
  }

  /** Equal scans in a subquery and in its outer query then share one exchange. */
  private LogicalPlan splitSubqueries(LogicalPlan operator) {
    return operator.transformExpressions(
        ScalaConverters.toPartialFunction(expression ->
            expression instanceof ScalarSubquery subquery ? splitSubquery(subquery) : expression));
  }

  private Expression splitSubquery(SubqueryExpression subquery) {
    if (!(subquery.plan().collectLeaves().head() instanceof DataSourceV2ScanRelation scan)) {
      return subquery;
    }
    return ScalaConverters.toOptional(scan.relation().getTagValue(SUBQUERY_TAG))
        .filter(
            original -> original.output().head().semanticEquals(subquery.plan().output().head()))
        .filter(original ->
            planTranslator.findCandidate(original).isPresent()
                && costModel.findSkipReason(original).isEmpty())
        .flatMap(original -> tryPushInParallel(original, List.of()))
        .map(split -> Subquery.fromExpression(subquery.withNewPlan(split)))
        .map(split -> SparkSession.active().sessionState().optimizer().execute(split))
        .<Expression>map(optimized -> subquery.withNewPlan(optimized.children().head()))
        .orElse(subquery);
  }

  /** Returns the scan of {@code candidate}, if it is partitioned and returns few enough rows. */
  private Optional<LogicalPlan> tryBuildScan(
      PushdownCandidate candidate,
      LogicalPlan plan,
      boolean isPartial,
      double rowCost,
      List<String> notes) {
    LogicalPlan scan =
        RemoteScanPlanBuilder.buildPlan(
            candidate, ScalaConverters.toJavaList(plan.output()), isPartial, notes);
    OptionalDouble cost = findDividedCost(scan);
    if (cost.isEmpty()
        || costModel.hasExpensiveNestedLoop(candidate)
        || costModel.findTemporaryTableReason(candidate).isPresent()) {
      return Optional.empty();
    }
    double rowCount =
        costModel.getRemoteCostModel(candidate).estimateRowCount(candidate.relation());
    if (rowCount * rowCost > cost.getAsDouble()) {
      return Optional.empty();
    }
    // A top N collects its partitions itself. A sort would sample its input by running it twice.
    int taskCount =
        rowCount <= MAX_SINGLE_TASK_ROW_COUNT ? 1 : SQLConf.get().defaultNumShufflePartitions();
    return Optional.of(
        plan instanceof GlobalLimit
            ? scan
            : scan.transformUp(
                ScalaConverters.toPartialFunction(node ->
                    node.children().isEmpty() ? new Repartition(taskCount, true, node) : node)));
  }

  /** Returns whether a limit above {@code sort} cannot stop the source after reading an index. */
  private boolean readsAllRows(Sort sort) {
    return !isIndexed(sort.child(), sort.order().head().child());
  }

  private boolean hasIndexedKey(Aggregate aggregate) {
    return aggregate.groupingExpressions().exists(key -> isIndexed(aggregate.child(), key));
  }

  private boolean isIndexed(LogicalPlan input, Expression key) {
    return !isForced
        && key instanceof Attribute column
        && planTranslator
            .findCandidate(input)
            .filter(candidate ->
                costModel
                    .getRemoteCostModel(candidate)
                    .isIndexed(candidate.relation(), AttributeConverter.toField(column).toRef()))
            .isPresent();
  }

  private double sumRowCounts(LogicalPlan plan) {
    PushdownCandidate candidate = planTranslator.findCandidate(plan).orElseThrow();
    return costModel.getRemoteCostModel(candidate).sumRowCounts(candidate.relation());
  }
}
