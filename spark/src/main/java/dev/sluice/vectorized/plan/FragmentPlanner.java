package dev.sluice.vectorized.plan;

import dev.sluice.connector.duckdb.DuckDbDialect;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Relation;
import dev.sluice.pushdown.NotPushedNotes;
import dev.sluice.pushdown.PushdownRule;
import dev.sluice.pushdown.SplitOperator;
import dev.sluice.pushdown.translate.PlanTranslator;
import dev.sluice.pushdown.translate.PushdownCandidate;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.vectorized.FileInputExtractor;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.UnionLoop;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/** Replaces, top-down, each maximal subplan that the engine computes exactly and faster. */
final class FragmentPlanner {
  /** One task's result is one partition, which Spark would process on one core. */
  private static final double MAX_SINGLE_TASK_RESULT_ROWS = 1_000_000;

  private static final String DIVIDED_REASON = "Spark merges the results of the tasks";

  private final SqlDialect dialect = DuckDbDialect.INSTANCE;
  private final NativeInputs inputs = new NativeInputs(dialect);
  private final PlanEstimator estimator;
  private final DynamicFilterAnalysis dynamicFilters;
  private final PlanTranslator translator;
  private final FragmentDistribution distribution;
  private final NativeRelationBuilder builder;
  private final FragmentCostModel costModel;

  /**
   * The operators above a subplan that stay in Spark.
   *
   * @param stopsEarly whether a limit among them lets Spark stop before it has read all rows
   */
  private record Ancestors(List<String> notes, boolean stopsEarly) {
    static final Ancestors NONE = new Ancestors(List.of(), false);

    Ancestors add(LogicalPlan operator, String reason) {
      // The translator and the SQL writer call every target a source.
      String engineReason =
          reason
              .replace("at the source", "in the engine")
              .replace("the source", "the engine")
              .replace("this source", "the engine");
      return new Ancestors(
          reason.isEmpty()
              ? NotPushedNotes.prependNote(operator, reason, notes)
              : NotPushedNotes.prependOperatorNote(operator, engineReason, notes),
          operator instanceof LocalLimit
              || (stopsEarly
                  && (operator instanceof Project
                      || operator instanceof Filter
                      || operator instanceof Join)));
    }
  }

  /** The part of an aggregate or a top N that the engine computes, and that Spark finishes. */
  private record PartialFragment(
      SplitOperator split, Relation relation, Optional<String> dividedInputName) {
    boolean isDivided() {
      return dividedInputName.isPresent();
    }
  }

  /** {@code isForced} makes every exact subplan native, whatever its cost. */
  FragmentPlanner(
      FileInputExtractor extractor, TaskLayout layout, boolean isCluster, boolean isForced) {
    this.estimator = new PlanEstimator(extractor);
    this.dynamicFilters = new DynamicFilterAnalysis(extractor, estimator);
    this.translator =
        new PlanTranslator(
            new NativeInputTranslator(dialect, extractor, inputs, estimator, dynamicFilters));
    this.builder =
        new NativeRelationBuilder(inputs, estimator, child -> rewritePlan(child, Ancestors.NONE));
    this.distribution = new FragmentDistribution(inputs, layout, isCluster, isForced);
    this.costModel = new FragmentCostModel(inputs, estimator, isForced);
  }

  /** Returns the nodes of {@code plan} and of its subqueries. */
  static List<LogicalPlan> collectNodes(LogicalPlan plan) {
    return ScalaConverters.toJavaList(
        plan.collectWithSubqueries(ScalaConverters.toPartialFunction(node -> node)));
  }

  LogicalPlan planQuery(LogicalPlan plan) {
    boolean hasRemoteScan = collectNodes(plan).stream().anyMatch(PushdownRule::isRemoteTable);
    LogicalPlan reducedPlan = hasRemoteScan ? dynamicFilters.addSemiJoinReducers(plan) : plan;
    collectNodes(reducedPlan)
        .forEach(node -> dynamicFilters.analyzeAnyOperator(node, hasRemoteScan));
    LogicalPlan nativePlan = rewritePlan(reducedPlan, Ancestors.NONE);
    // Without a fragment, the original joins supply the dynamic filters.
    return collectNodes(nativePlan).stream().anyMatch(NativeRelation.class::isInstance)
        ? nativePlan
        : plan;
  }

  private LogicalPlan rewritePlan(LogicalPlan plan, Ancestors ancestors) {
    // Spark plans each iteration of a recursive CTE as a query of its own.
    if (plan instanceof UnionLoop) {
      return plan;
    }
    if (plan instanceof Sample || !plan.expressions().forall(Expression::deterministic)) {
      attachNotes(
          plan,
          ancestors.add(plan, "its result depends on the files and partitions that Spark reads"));
      return plan;
    }
    String reason;
    try {
      Optional<LogicalPlan> nativePlan = tryPlanFragment(plan, ancestors);
      if (nativePlan.isPresent()) {
        return nativePlan.get();
      }
      reason = translator.translatePlan(plan).unsupportedReason();
    } catch (UnsupportedPushdownException e) {
      reason = e.getReason();
    }
    boolean isPlainScan = reason.isEmpty() && translator.findCandidate(plan).isPresent();
    Ancestors childAncestors = isPlainScan ? ancestors : ancestors.add(plan, reason);
    if (plan.children().isEmpty()) {
      attachNotes(plan, childAncestors);
      return plan;
    }
    dynamicFilters.analyzeSparkOperator(plan);
    return rewriteSubqueries(plan.mapChildren(child -> rewritePlan(child, childAncestors)));
  }

  private static void attachNotes(LogicalPlan plan, Ancestors ancestors) {
    ScalaConverters.<LogicalPlan>toJavaList(plan.collectLeaves()).stream()
        .filter(DeltaSupport::isDeltaTable)
        .forEach(leaf -> NotPushedExec.attachNotes(leaf, ancestors.notes()));
  }

  private LogicalPlan rewriteSubqueries(LogicalPlan plan) {
    if (plan instanceof Command || !plan.containsPattern(TreePattern.PLAN_EXPRESSION())) {
      return plan;
    }
    return plan.transformExpressions(
        ScalaConverters.toPartialFunction(expression ->
            expression instanceof SubqueryExpression subquery
                ? subquery.withNewPlan(rewritePlan(subquery.plan(), Ancestors.NONE))
                : expression));
  }

  /**
   * Returns empty if {@code plan} has no candidate or has no work for the engine.
   *
   * @throws UnsupportedPushdownException with any other reason to keep the operator in Spark
   */
  private Optional<LogicalPlan> tryPlanFragment(LogicalPlan plan, Ancestors ancestors) {
    Optional<PushdownCandidate> candidate = translator.findCandidate(plan);
    if (candidate.isPresent()
        && !costModel.hasWork(candidate.get().relation())
        && !dynamicFilters.isSelectiveCreationSide(plan)) {
      return Optional.empty();
    }
    Optional<String> filterReason = dynamicFilters.findReasonToStayInSpark(plan);
    if (candidate.isEmpty()) {
      return filterReason.isPresent()
          ? Optional.empty()
          : trySplitOperator(plan, ancestors.add(plan, findReason(plan)));
    }
    UnsupportedPushdownException.throwUnless(filterReason.isEmpty(), filterReason.orElse(""));
    Relation relation = candidate.get().projectOutput(plan);
    costModel.requireFaster(relation, plan, ancestors.stopsEarly());
    boolean usesExecutors = distribution.benefitsFromExecutors(relation);
    if (usesExecutors || estimator.estimate(plan).rowCount() > MAX_SINGLE_TASK_RESULT_ROWS) {
      Optional<String> dividedInputName = distribution.findDivisibleInput(relation);
      if (dividedInputName.isPresent()) {
        return Optional.of(
            builder.buildRelation(relation, plan, dividedInputName, ancestors.notes()));
      }
    }
    Optional<PartialFragment> partial =
        usesExecutors
            ? findPartialFragment(plan).filter(PartialFragment::isDivided)
            : Optional.empty();
    if (partial.isPresent()) {
      return Optional.of(buildPartialFragment(partial.get(), ancestors.add(plan, DIVIDED_REASON)));
    }
    requireSingleTask(relation, plan);
    return Optional.of(builder.buildRelation(relation, plan, Optional.empty(), ancestors.notes()));
  }

  /** Returns why {@code plan} has no candidate, which for a top N may be in its projection. */
  private String findReason(LogicalPlan plan) {
    String reason = translator.translatePlan(plan).unsupportedReason();
    return reason.isEmpty() && plan instanceof LocalLimit limit
        ? findReason(limit.child())
        : reason;
  }

  /** Splits an aggregate or a top N whose input is exact, but whose own expressions are not. */
  private Optional<LogicalPlan> trySplitOperator(LogicalPlan plan, Ancestors ancestors) {
    try {
      Optional<SplitOperator> split =
          plan instanceof Aggregate aggregate
                  && translator.findCandidate(aggregate.child()).isPresent()
              ? SplitOperator.splitResultExpressions(aggregate, translator)
              : Optional.empty();
      if (split.isPresent()) {
        return tryPlanFragment(split.get().partialPlan(), ancestors)
            .map(split.get().finalOperator())
            .map(this::rewriteSubqueries);
      }
      Optional<PartialFragment> partial =
          findPartialFragment(plan).filter(fragment -> costModel.hasWork(fragment.relation()));
      if (partial.isPresent()) {
        costModel.requireFaster(
            partial.get().relation(), partial.get().split().partialPlan(), false);
        if (!partial.get().isDivided()) {
          requireSingleTask(partial.get().relation(), plan);
        }
      }
      return partial.map(fragment -> buildPartialFragment(fragment, ancestors));
    } catch (UnsupportedPushdownException e) {
      return Optional.empty();
    }
  }

  private Optional<PartialFragment> findPartialFragment(LogicalPlan plan) {
    try {
      SplitOperator split;
      if (plan instanceof Aggregate aggregate
          && translator.findCandidate(aggregate.child()).isPresent()) {
        split =
            SplitOperator.splitAggregate(
                NativeInputTranslator.restoreAggregateFunctions(aggregate), translator, true);
      } else if (plan instanceof LocalLimit limit
          && translator.findCandidate(SplitOperator.getTopNInput(limit)).isPresent()) {
        split = SplitOperator.splitTopN(limit, translator);
      } else {
        return Optional.empty();
      }
      Relation relation = split.candidate().projectOutput(split.partialPlan());
      return Optional.of(
          new PartialFragment(
              split,
              relation,
              distribution.benefitsFromExecutors(relation)
                  ? distribution.findDivisibleInputOfPartial(relation)
                  : Optional.empty()));
    } catch (UnsupportedPushdownException e) {
      return Optional.empty();
    }
  }

  private LogicalPlan buildPartialFragment(PartialFragment partial, Ancestors ancestors) {
    SplitOperator split = partial.split();
    return rewriteSubqueries(
        split
            .finalOperator()
            .apply(
                builder.buildRelation(
                    partial.relation(),
                    split.partialPlan(),
                    partial.dividedInputName(),
                    ancestors.notes())));
  }

  /** Throws if {@code plan} is too large for one task, or is faster above a divided fragment. */
  private void requireSingleTask(Relation relation, LogicalPlan plan) {
    LogicalPlan descendant = plan;
    while (descendant.children().size() == 1 && distribution.benefitsFromExecutors(relation)) {
      descendant = descendant.children().head();
      UnsupportedPushdownException.throwUnless(
          findPartialFragment(descendant).filter(PartialFragment::isDivided).isEmpty(),
          DIVIDED_REASON);
    }
    UnsupportedPushdownException.throwUnless(
        distribution.suitsOneExecutor(relation),
        "the inputs are too large for one executor, and cannot be divided among tasks");
  }
}
