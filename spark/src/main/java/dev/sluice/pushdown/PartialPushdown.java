package dev.sluice.pushdown;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.pushdown.translate.PlanTranslator;
import dev.sluice.pushdown.translate.PushdownCandidate;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;

/**
 * Splits an operator that cannot be pushed down completely into a partial operator at the source
 * and a final operator in Spark.
 */
final class PartialPushdown {
  private final PlanTranslator planTranslator;
  private final PushdownCostModel costModel;
  private List<String> notPushedNotes;

  PartialPushdown(
      PlanTranslator planTranslator, PushdownCostModel costModel, List<String> notPushedNotes) {
    this.planTranslator = planTranslator;
    this.costModel = costModel;
    this.notPushedNotes = notPushedNotes;
  }

  /** Returns the notes for the inputs of a plan that {@link #tryPushPartially} left in Spark. */
  List<String> getNotes() {
    return notPushedNotes;
  }

  /** {@code inputRewriter} pushes down the other input of a join, with the notes for it. */
  Optional<LogicalPlan> tryPushPartially(
      LogicalPlan plan, BiFunction<LogicalPlan, List<String>, LogicalPlan> inputRewriter) {
    return trySplitOperator(plan)
        .or(() ->
            plan instanceof Aggregate aggregate
                ? tryGroupByArguments(aggregate, inputRewriter)
                : Optional.empty());
  }

  private Optional<LogicalPlan> tryGroupByArguments(
      Aggregate aggregate, BiFunction<LogicalPlan, List<String>, LogicalPlan> inputRewriter) {
    Optional<AggregateInput> input = AggregateInput.find(aggregate.child(), planTranslator);
    if (input.isEmpty() || costModel.hasExpensiveNestedLoop(input.get().candidate())) {
      return Optional.empty();
    }
    ArgumentGroupingPlanner planner =
        new ArgumentGroupingPlanner(aggregate, input.get(), planTranslator);
    try {
      return Optional.of(planner.chooseGrouping().buildPlan(notPushedNotes, inputRewriter));
    } catch (UnsupportedPushdownException e) {
      if (!planner.hasTinyInput()) {
        notPushedNotes =
            NotPushedNotes.prependNote("Grouping by arguments", e.getReason(), notPushedNotes);
      }
      return Optional.empty();
    }
  }

  private Optional<LogicalPlan> trySplitOperator(LogicalPlan plan) {
    try {
      if (plan instanceof Aggregate aggregate
          && planTranslator.findCandidate(aggregate.child()).isPresent()) {
        return pushAggregateCalls(aggregate).or(() -> Optional.of(pushPartialAggregate(aggregate)));
      }
      return plan instanceof LocalLimit limit ? pushTopNPerPartition(limit) : Optional.empty();
    } catch (UnsupportedPushdownException e) {
      return Optional.empty();
    }
  }

  private Optional<LogicalPlan> pushAggregateCalls(Aggregate aggregate) {
    return SplitOperator.splitResultExpressions(aggregate, planTranslator)
        .filter(split -> costModel.findSkipReason(split.partialPlan()).isEmpty())
        .map(split -> split.finalOperator().apply(buildScan(split, false)));
  }

  private LogicalPlan pushPartialAggregate(Aggregate aggregate) {
    SplitOperator split = SplitOperator.splitAggregate(aggregate, planTranslator, false);
    UnsupportedPushdownException.throwUnless(
        !costModel.hasExpensiveNestedLoop(split.candidate()), PushdownCostModel.NESTED_LOOP_REASON);
    Optional<String> temporaryTableReason = costModel.findTemporaryTableReason(split.candidate());
    if (temporaryTableReason.isPresent()) {
      throw new UnsupportedPushdownException(temporaryTableReason.get());
    }
    boolean isPartitioned = split.candidate().isPartitioned();
    LogicalPlan scan = buildScan(split, isPartitioned);
    // The groups of a single statement can be merged without a shuffle.
    return split.finalOperator().apply(isPartitioned ? scan : new Repartition(1, false, scan));
  }

  private Optional<LogicalPlan> pushTopNPerPartition(LocalLimit limit) {
    return planTranslator
        .findCandidate(SplitOperator.getTopNInput(limit))
        .filter(PushdownCandidate::isPartitioned)
        .map(input -> SplitOperator.splitTopN(limit, planTranslator))
        .map(split -> split.finalOperator().apply(buildScan(split, true)));
  }

  private LogicalPlan buildScan(SplitOperator split, boolean isPerPartition) {
    return RemoteScanPlanBuilder.buildPlan(
        split.candidate(),
        ScalaConverters.toJavaList(split.partialPlan().output()),
        isPerPartition,
        notPushedNotes);
  }
}
