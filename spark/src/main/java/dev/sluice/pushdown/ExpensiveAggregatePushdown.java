package dev.sluice.pushdown;

import dev.sluice.conf.PushdownConf;
import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Field;
import dev.sluice.ir.Scalar;
import dev.sluice.pushdown.translate.InputTranslator;
import dev.sluice.pushdown.translate.PlanTranslator;
import dev.sluice.pushdown.translate.PushdownCandidate;
import dev.sluice.pushdown.translate.RemoteRelationExtractor;
import dev.sluice.pushdown.translate.RemoteTarget;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.ConcatWs;
import org.apache.spark.sql.catalyst.expressions.DateFormatClass;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetJsonObject;
import org.apache.spark.sql.catalyst.expressions.InitCap;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Md5;
import org.apache.spark.sql.catalyst.expressions.MonthsBetween;
import org.apache.spark.sql.catalyst.expressions.RLike;
import org.apache.spark.sql.catalyst.expressions.RegExpExtract;
import org.apache.spark.sql.catalyst.expressions.RegExpReplace;
import org.apache.spark.sql.catalyst.expressions.StringSplit;
import org.apache.spark.sql.catalyst.expressions.StringSplitSQL;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.ListAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.PercentileBase;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.types.StringType;

/**
 * Groups by the arguments of a function that the source could compute, but only at a high cost for
 * each row, if those arguments have few values. Hashing a row is several times faster than matching
 * a regular expression on it, or than sorting it.
 */
final class ExpensiveAggregatePushdown {
  private static final String REASON =
      "the function costs less once for each group than for each row";

  private static final Set<Class<?>> EXPENSIVE_FUNCTIONS =
      Set.of(
          RLike.class,
          RegExpExtract.class,
          RegExpReplace.class,
          Lower.class,
          Upper.class,
          InitCap.class,
          ConcatWs.class,
          StringSplit.class,
          StringSplitSQL.class,
          Md5.class,
          GetJsonObject.class,
          DateFormatClass.class,
          MonthsBetween.class);

  private final PlanTranslator planTranslator;
  private final PushdownCostModel costModel;
  private final BiFunction<LogicalPlan, List<String>, LogicalPlan> inputRewriter;
  private final Set<LogicalPlan> visitedNodes = Collections.newSetFromMap(new IdentityHashMap<>());

  /** {@code inputRewriter} pushes down the other input of a join, with the notes for it. */
  ExpensiveAggregatePushdown(
      PushdownConf conf, BiFunction<LogicalPlan, List<String>, LogicalPlan> inputRewriter) {
    this.planTranslator =
        new PlanTranslator(new CheapExpressionTranslator(new RemoteRelationExtractor(conf)));
    this.costModel = new PushdownCostModel(planTranslator);
    this.inputRewriter = inputRewriter;
  }

  /**
   * Rewrites such an aggregate at or below {@code plan}, and keeps the operators above it in Spark.
   */
  Optional<LogicalPlan> tryPushGroups(LogicalPlan plan, List<String> ancestorNotes) {
    if (plan.children().size() != 1
        || !plan.containsPattern(TreePattern.AGGREGATE())
        || !visitedNodes.add(plan)
        || plan.subqueries().nonEmpty()) {
      return Optional.empty();
    }
    List<String> notes = NotPushedNotes.prependNote(plan, "", ancestorNotes);
    return tryPushGroups(plan.children().head(), notes)
        .map(child -> plan.withNewChildren(ScalaConverters.toScalaSeq(List.of(child))))
        .or(() ->
            plan instanceof Aggregate aggregate
                ? tryGroup(aggregate, ancestorNotes)
                : Optional.empty());
  }

  private Optional<LogicalPlan> tryGroup(Aggregate aggregate, List<String> ancestorNotes) {
    if (!aggregate.exists(
        node ->
            node.expressions()
                .exists(root -> root.exists(item -> isExpensive(item) || sortsValues(item))))) {
      return Optional.empty();
    }
    return AggregateInput.find(aggregate.child(), planTranslator)
        .filter(ExpensiveAggregatePushdown::keepsSelectiveFilters)
        .flatMap(input ->
            new ArgumentGroupingPlanner(aggregate, input, planTranslator)
                .findSmallGrouping()
                .filter(grouping -> !costModel.hasExpensiveNestedLoop(input.candidate())))
        .map(grouping ->
            grouping.buildPlan(
                NotPushedNotes.prependNote(aggregate, REASON, ancestorNotes), inputRewriter));
  }

  /** A filter at the source can reduce a join, or use an index on lower or upper. */
  private static boolean keepsSelectiveFilters(AggregateInput input) {
    return (input.preservesRows()
            || input.candidate().relation().findPartitionableTable().isPresent())
        && input.candidate().residualFilters().stream()
            .noneMatch(filter ->
                filter
                    .condition()
                    .children()
                    .exists(child -> child instanceof Lower || child instanceof Upper));
  }

  private static boolean isExpensive(Expression expression) {
    return EXPENSIVE_FUNCTIONS.contains(expression.getClass())
        || (expression instanceof Cast cast
            && cast.child().dataType() instanceof StringType
            && !(cast.dataType() instanceof StringType));
  }

  private static boolean sortsValues(Expression expression) {
    return expression instanceof AggregateExpression call
        && (call.aggregateFunction() instanceof PercentileBase
            || (call.isDistinct() && call.aggregateFunction() instanceof ListAgg));
  }

  /** Rejects each expensive function whose arguments have few values in a large input. */
  private record CheapExpressionTranslator(InputTranslator delegate) implements InputTranslator {
    @Override
    public Optional<PushdownCandidate> translateLeaf(LogicalPlan leaf) {
      return delegate.translateLeaf(leaf);
    }

    @Override
    public Optional<Scalar> findColumn(Expression expression, List<PushdownCandidate> inputs) {
      UnsupportedPushdownException.throwUnless(
          !isExpensive(expression)
              || inputs.stream().noneMatch(input -> hasFewValues(expression, input)),
          REASON);
      return Optional.empty();
    }

    private static boolean hasFewValues(Expression expression, PushdownCandidate input) {
      List<Scalar> columns =
          input.relation().fields().stream()
              .filter(field ->
                  expression.references().exists(column -> column.exprId().id() == field.id()))
              .<Scalar>map(Field::toRef)
              .toList();
      CardinalityEstimator estimator =
          new CardinalityEstimator(RemoteTarget.of(input).firstScan().source().getMetadata());
      double rowCount = estimator.estimateRowCount(input.relation());
      return columns.size() == expression.references().size()
          && rowCount >= ArgumentGroupingPlanner.MIN_LARGE_INPUT_ROWS
          && estimator.estimateDistinctCount(input.relation(), columns)
              <= ArgumentGroupingPlanner.MAX_SMALL_GROUP_RATIO * rowCount;
    }
  }
}
