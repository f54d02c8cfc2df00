package dev.sluice.pushdown;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ProductFields;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Relation;
import dev.sluice.pushdown.translate.ScalarTranslator;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.optimizer.DecimalAggregates;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;

/** A two-phase aggregate: the target computes partial results, and Spark merges them. */
final class PartialAggregate {
  private final Aggregate aggregate;
  private final PartialColumns columns = new PartialColumns();
  private final Map<Expression, NamedExpression> groupKeys = new LinkedHashMap<>();
  private final List<NamedExpression> resultExpressions;

  PartialAggregate(Aggregate original, ScalarTranslator scalarTranslator, boolean usesSparkSums) {
    this.aggregate = rewriteDecimalCalls(original);
    ScalaConverters.toJavaList(aggregate.groupingExpressions())
        .forEach(key ->
            groupKeys.put(
                key.canonicalized(),
                columns.addKey("key", scalarTranslator.translateExpression(key), key)));
    PartialCalls calls =
        new PartialCalls(
            columns,
            scalarTranslator,
            usesSparkSums ? PartialCalls.SumKind.SPARK : PartialCalls.SumKind.EXACT);
    this.resultExpressions = rewriteResults(aggregate, groupKeys, calls::splitAggregateCall);
  }

  /**
   * Returns {@code aggregate}, without its input, after Spark's rewrite of low-precision decimal
   * aggregates. That rewrite determines how their averages are rounded.
   */
  static Aggregate rewriteDecimalCalls(Aggregate aggregate) {
    return (Aggregate)
        DecimalAggregates.apply(
            aggregate.withNewChildren(ScalaConverters.toScalaSeq(List.of(new OneRowRelation()))));
  }

  /**
   * Returns the result expressions of {@code aggregate}, with group keys replaced by {@code
   * keyColumns} and aggregate calls by {@code callRewriter}.
   */
  static List<NamedExpression> rewriteResults(
      Aggregate aggregate,
      Map<Expression, NamedExpression> keyColumns,
      Function<AggregateExpression, Expression> callRewriter) {
    return ScalaConverters.<NamedExpression>toJavaList(aggregate.aggregateExpressions()).stream()
        .map(result ->
            CatalystUtils.aliasAs(
                replaceKeysAndCalls(
                    result instanceof Alias alias ? alias.child() : (Expression) result,
                    keyColumns,
                    callRewriter),
                result.toAttribute()))
        .toList();
  }

  private static Expression replaceKeysAndCalls(
      Expression expression,
      Map<Expression, NamedExpression> keyColumns,
      Function<AggregateExpression, Expression> callRewriter) {
    if (expression instanceof AggregateExpression call) {
      return callRewriter.apply(call);
    }
    UnsupportedPushdownException.throwUnless(
        !(expression instanceof SubqueryExpression subquery) || !subquery.isCorrelated(),
        "a result expression has a correlated subquery");
    NamedExpression key = expression.foldable() ? null : keyColumns.get(expression.canonicalized());
    return key != null
        ? key.toAttribute()
        : expression.mapChildren(child -> replaceKeysAndCalls(child, keyColumns, callRewriter));
  }

  Relation createPartialRelation(Relation input) {
    return columns.createRelation(input);
  }

  LogicalPlan createPartialPlan(LogicalPlan input) {
    return createAggregate(aggregate, columns.getSparkKeys(), columns.getSparkColumns(), input);
  }

  LogicalPlan createFinalAggregate(LogicalPlan partialResults) {
    return createAggregate(aggregate, groupKeys.values(), resultExpressions, partialResults);
  }

  /** Returns a copy of {@code aggregate} with other expressions and another input. */
  static LogicalPlan createAggregate(
      Aggregate aggregate, Collection<?> keys, List<NamedExpression> columns, LogicalPlan input) {
    return aggregate.makeCopy(
        ProductFields.replaceFields(
            aggregate,
            Map.of(
                "groupingExpressions",
                ScalaConverters.toScalaSeq(keys),
                "aggregateExpressions",
                ScalaConverters.toScalaSeq(columns),
                "child",
                input)));
  }
}
