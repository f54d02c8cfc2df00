package dev.sluice.pushdown;

import dev.sluice.conf.PushdownConf;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.pushdown.translate.PlanTranslator;
import dev.sluice.pushdown.translate.RemoteRelationExtractor;
import dev.sluice.scan.PushedQueryTable;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.V2ScanRelationPushDown;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Replaces each maximal subplan that one source computes exactly, and at a lower estimated cost,
 * with a remote scan.
 */
public final class PushdownRule {
  private final PlanTranslator planTranslator;
  private final PushdownCostModel costModel;

  private final ParallelPushdown parallelPushdown;
  private final ExpensiveAggregatePushdown expensiveAggregates;

  /** The nodes below no join. A dynamic filter could not pass through a merge of partitions. */
  private final Set<LogicalPlan> unjoinedNodes = Collections.newSetFromMap(new IdentityHashMap<>());

  private PushdownRule(PushdownConf conf, boolean mayReceiveKeys) {
    this.planTranslator = new PlanTranslator(new RemoteRelationExtractor(conf));
    this.costModel = new PushdownCostModel(planTranslator, mayReceiveKeys);
    this.parallelPushdown = new ParallelPushdown(planTranslator, costModel, this::rewritePlan);
    this.expensiveAggregates = new ExpensiveAggregatePushdown(conf, this::rewritePlan);
  }

  /** Returns {@code plan} with its pushed-down subplans replaced by remote scans. */
  public static LogicalPlan apply(LogicalPlan plan) {
    // Spark's handling of the COUNT bug needs the aggregate of a correlated subquery. The subquery
    // is rewritten later, with its outer query.
    if ((plan instanceof Subquery subquery && subquery.correlated()) || !readsSource(plan)) {
      return plan;
    }
    boolean mayReceiveKeys =
        plan instanceof Subquery || !plan.collectLeaves().forall(RemoteRelationExtractor::isRemote);
    PushdownRule rule = new PushdownRule(new PushdownConf(SQLConf.get()), mayReceiveKeys);
    LogicalPlan reorderedPlan =
        new ReorderJoinsBySource(rule.planTranslator, rule.costModel).reorderJoins(plan);
    if (reorderedPlan instanceof Subquery subquery) {
      LogicalPlan pushedPlan = rule.rewritePlan(subquery, List.of());
      ParallelPushdown.recordSubquery(subquery.child(), pushedPlan);
      return pushedPlan;
    }
    rule.collectUnjoinedNodes(reorderedPlan);
    return rule.rewritePlan(reorderedPlan, List.of());
  }

  private void collectUnjoinedNodes(LogicalPlan plan) {
    unjoinedNodes.add(plan);
    if ((plan.children().size() == 1 || plan instanceof Union) && plan.subqueries().isEmpty()) {
      ScalaConverters.<LogicalPlan>toJavaList(plan.children()).forEach(this::collectUnjoinedNodes);
    }
  }

  private static boolean readsSource(LogicalPlan plan) {
    return plan.exists(node ->
        RemoteRelationExtractor.isRemote(node)
            || (node.containsPattern(TreePattern.PLAN_EXPRESSION())
                && ScalaConverters.<LogicalPlan>toJavaList(node.subqueries()).stream()
                    .anyMatch(PushdownRule::readsSource)));
  }

  private LogicalPlan rewritePlan(LogicalPlan plan, List<String> ancestorNotes) {
    Optional<LogicalPlan> groupedPlan =
        unjoinedNodes.contains(plan)
            ? expensiveAggregates.tryPushGroups(plan, ancestorNotes)
            : Optional.empty();
    if (groupedPlan.isPresent()) {
      return groupedPlan.get();
    }
    PlanTranslator.TranslationResult result = planTranslator.translatePlan(plan);
    Optional<String> skipReason =
        result.candidate().flatMap(unused -> costModel.findSkipReason(plan));
    Optional<LogicalPlan> parallelPlan =
        skipReason.isEmpty() && unjoinedNodes.contains(plan)
            ? parallelPushdown.tryPushInParallel(plan, ancestorNotes)
            : Optional.empty();
    if (parallelPlan.isPresent()) {
      return parallelPlan.get();
    }
    if (result.candidate().isPresent() && skipReason.isEmpty()) {
      return rewriteAllSubqueries(
          RemoteScanPlanBuilder.buildPlan(
              result.candidate().get(),
              ScalaConverters.toJavaList(plan.output()),
              false,
              ancestorNotes));
    }
    String reason = skipReason.orElse(result.unsupportedReason());
    PartialPushdown partialPushdown =
        new PartialPushdown(
            planTranslator, costModel, NotPushedNotes.prependNote(plan, reason, ancestorNotes));
    Optional<LogicalPlan> partiallyPushedPlan =
        result.candidate().isPresent()
            ? Optional.empty()
            : partialPushdown.tryPushPartially(plan, this::rewritePlan);
    if (partiallyPushedPlan.isPresent()) {
      return partiallyPushedPlan.get();
    }
    List<LogicalPlan> children =
        ScalaConverters.<LogicalPlan>toJavaList(plan.children()).stream()
            .map(child -> rewritePlan(child, partialPushdown.getNotes()))
            .toList();
    if (plan instanceof Sort sort && sort.global() && isExpensiveSingleStatement(children.get(0))) {
      // A parallel sort would execute the statement twice, once only to sample range boundaries.
      // Without a shuffle, one task would run the partitions one after another.
      boolean isPartitioned = ParallelPushdown.findDividedCost(children.get(0)).isPresent();
      children = List.of(new Repartition(1, isPartitioned, children.get(0)));
    }
    return rewriteNodeSubqueries(plan.withNewChildren(ScalaConverters.toScalaSeq(children)));
  }

  private static boolean isExpensiveSingleStatement(LogicalPlan plan) {
    if (plan instanceof Project || plan instanceof Filter) {
      return isExpensiveSingleStatement(plan.children().head());
    }
    return plan instanceof DataSourceV2Relation relation
        && relation.table() instanceof PushedQueryTable table
        && !table.query().perPartition()
        && table.query().relation().findPartitionableTable().isEmpty();
  }

  private LogicalPlan rewriteAllSubqueries(LogicalPlan plan) {
    return plan.transformUp(ScalaConverters.toPartialFunction(this::rewriteNodeSubqueries));
  }

  /**
   * Rewrites the correlated subqueries that were not pushed down with {@code plan}. {@link #apply}
   * skipped them, and Spark's scan planning does not visit them again.
   */
  private LogicalPlan rewriteNodeSubqueries(LogicalPlan plan) {
    if (!plan.containsPattern(TreePattern.PLAN_EXPRESSION())) {
      return plan;
    }
    return plan.transformExpressions(
        ScalaConverters.toPartialFunction(expression ->
            expression instanceof SubqueryExpression subquery
                    && subquery.isCorrelated()
                    && readsSource(subquery.plan())
                ? subquery.withNewPlan(
                    V2ScanRelationPushDown.apply(rewritePlan(subquery.plan(), List.of())))
                : expression));
  }

  /** Returns whether {@code leaf}, in a plan after pushdown, reads a remote data source. */
  public static boolean isRemoteTable(LogicalPlan leaf) {
    return RemoteRelationExtractor.isRemote(leaf)
        || (leaf instanceof DataSourceV2Relation relation
            && relation.table() instanceof PushedQueryTable);
  }
}
