package dev.sluice.pushdown.translate;

import dev.sluice.conf.SluiceConf;
import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.ir.SortKey;
import dev.sluice.sql.DialectCapability;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxMinBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.MinBy;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;

/**
 * Translates the calls of one aggregate that return the value of one row: first, any_value, min_by
 * and max_by. Calls with the same order return values of the same row, as they do in Spark.
 */
public final class RowSelectionTranslator {
  public static final String ORDERED_INPUT_REASON =
      "the aggregate depends on the order of a sort below it";

  /** Sorting fewer rows takes a source a fraction of a second. */
  private static final double MIN_LARGE_INPUT_ROWS = 100_000;

  private static final double MIN_ROWS_PER_GROUP_TO_FILTER = 100;

  private final Aggregate aggregate;
  private final PushdownCandidate input;
  private final ScalarTranslator scalarTranslator;
  private final Map<SortKey, NamedScalar> rowNumbers = new LinkedHashMap<>();

  RowSelectionTranslator(
      Aggregate aggregate, PushdownCandidate input, ScalarTranslator scalarTranslator) {
    this.aggregate = aggregate;
    this.input = input;
    this.scalarTranslator = scalarTranslator;
  }

  /** Returns the distinct aggregate calls in the result expressions of {@code aggregate}. */
  public static List<AggregateExpression> collectCalls(Aggregate aggregate) {
    Map<Expression, AggregateExpression> calls = new LinkedHashMap<>();
    for (Expression result : ScalaConverters.<Expression>toJavaList(aggregate.expressions())) {
      ScalaConverters.<Expression>toJavaList(result.map(node -> node)).stream()
          .filter(AggregateExpression.class::isInstance)
          .forEach(call -> calls.putIfAbsent(call.canonicalized(), (AggregateExpression) call));
    }
    return List.copyOf(calls.values());
  }

  /**
   * Returns whether Spark would receive the rows of {@code relation} in an order that a query
   * requests.
   */
  public static boolean mayBeOrdered(Relation relation) {
    return relation.collectNodes().stream()
        .anyMatch(node ->
            node instanceof Relation.Sort
                || node instanceof Relation.Window
                || (node instanceof Relation.Table table && table.table().isQuery()));
  }

  /** A source without parallel queries computes windows row by row, in a temporary table. */
  public static boolean ranksRowsFast(PushdownCandidate input) {
    return input.target().getDialect().supports(DialectCapability.PARALLEL_QUERY)
        || createEstimator(input).estimateRowCount(input.relation()) < MIN_LARGE_INPUT_ROWS;
  }

  Optional<Scalar> translateCall(AggregateExpression call) {
    if (call.aggregateFunction() instanceof First first) {
      requireUnorderedInput();
      return Optional.of(translateFirst(call, first));
    }
    if (!(call.aggregateFunction() instanceof MaxMinBy function)
        || call.isDistinct()
        || scalarTranslator.hasExtendedFunctions()) {
      return Optional.empty();
    }
    List<Scalar> args = AggregateTranslator.translateArguments(call, scalarTranslator);
    Scalar hasOrder = Scalar.createPredicate(Operator.IS_NOT_NULL, args.get(1));
    Scalar isFirstRow =
        createFirstRowPredicate(new SortKey(args.get(1), function instanceof MinBy, false));
    return Optional.of(
        selectValue(Scalar.createConjunction(List.of(isFirstRow, hasOrder)), args.get(0)));
  }

  /**
   * The input of the native engine can be any plan of Spark, so its relation may not show a sort.
   */
  void requireUnorderedInput() {
    UnsupportedPushdownException.throwUnless(
        scalarTranslator.hasExtendedFunctions()
            ? !aggregate.exists(node ->
                node instanceof Sort
                    || node instanceof Window
                    || node instanceof InMemoryRelation
                    || node instanceof LogicalRDD)
            : !mayBeOrdered(input.relation()),
        ORDERED_INPUT_REASON);
  }

  /** Returns the input with the row numbers that the translated calls reference. */
  Relation addRowNumbers(List<Scalar> groupKeys) {
    if (rowNumbers.isEmpty()) {
      return input.relation();
    }
    UnsupportedPushdownException.throwUnless(
        ranksRowsFast(input), "the source would take longer to rank the rows than to send them");
    Relation result =
        needsOnlyExtremeRows(groupKeys) ? filterExtremeRows(groupKeys) : input.relation();
    for (Map.Entry<SortKey, NamedScalar> entry : rowNumbers.entrySet()) {
      result =
          new Relation.Window(
              result,
              groupKeys,
              List.of(entry.getKey()),
              List.of(new Relation.Window.WindowColumn(entry.getValue(), Optional.empty())));
    }
    return result;
  }

  /** Returns whether the aggregate has one order and no other calls, and its groups are large. */
  private boolean needsOnlyExtremeRows(List<Scalar> groupKeys) {
    Relation rows = input.relation();
    if (rowNumbers.size() > 1
        || rows.findPartitionableTable().isEmpty()
        || !input.target().getDialect().supports(DialectCapability.NON_EQUI_EXISTS)
        || !collectCalls(aggregate).stream()
            .allMatch(call -> call.aggregateFunction() instanceof MaxMinBy)) {
      return false;
    }
    CardinalityEstimator estimator = createEstimator(input);
    double rowCount = estimator.estimateRowCount(rows);
    return SluiceConf.REMOTE_PLANNING_FORCED.get()
        || (rowCount >= MIN_LARGE_INPUT_ROWS
            && rowCount
                >= MIN_ROWS_PER_GROUP_TO_FILTER * estimator.estimateDistinctCount(rows, groupKeys));
  }

  /**
   * Keeps the rows whose order is the extreme of some group, which two scans find faster than a
   * sort. A group without an order keeps its rows, because the comparison is null-safe.
   */
  private Relation filterExtremeRows(List<Scalar> groupKeys) {
    SortKey order = rowNumbers.keySet().iterator().next();
    NamedScalar extreme =
        AttributeConverter.createColumn(
            "extreme",
            Scalar.createCall(
                order.ascending() ? Operator.MIN : Operator.MAX,
                order.value().type(),
                order.value()));
    Relation extremes =
        new Relation.Aggregate(
            input.relation(),
            groupKeys.stream().map(key -> AttributeConverter.createColumn("key", key)).toList(),
            List.of(extreme));
    return new Relation.Filter(
        input.relation(),
        new Scalar.Exists(
            extremes,
            Scalar.createPredicate(
                Operator.NULL_SAFE_EQUAL, order.value(), extreme.field().toRef())));
  }

  private static CardinalityEstimator createEstimator(PushdownCandidate input) {
    return new CardinalityEstimator(RemoteTarget.of(input).firstScan().source().getMetadata());
  }

  /** Any row can be the first of an unordered input, such as the one with the minimum value. */
  private Scalar translateFirst(AggregateExpression call, First first) {
    Scalar value = AggregateTranslator.translateArguments(call, scalarTranslator).get(0);
    if (scalarTranslator.hasExtendedFunctions()) {
      List<Scalar> conditions = new ArrayList<>();
      ScalaConverters.toOptional(call.filter())
          .map(scalarTranslator::translateExpression)
          .ifPresent(conditions::add);
      if (first.ignoreNulls()) {
        conditions.add(Scalar.createPredicate(Operator.IS_NOT_NULL, value));
      }
      // Among tied rows, the engine keeps the first that it reads.
      Scalar order =
          Scalar.createCall(
              Operator.CASE,
              ScalarType.INT,
              Scalar.createConjunction(conditions),
              Scalar.Literal.of(0));
      return Scalar.createCall(Operator.MIN_BY, value.type(), value, order);
    }
    List<AggregateExpression> firstCalls =
        collectCalls(aggregate).stream()
            .filter(other -> other.aggregateFunction() instanceof First)
            .toList();
    if (firstCalls.size() == 1) {
      return Scalar.createCall(Operator.MIN, value.type(), value);
    }
    UnsupportedPushdownException.throwUnless(
        !first.ignoreNulls() && call.filter().isEmpty(),
        "several calls of first must skip the same rows");
    Scalar order =
        scalarTranslator.translateExpression(
            firstCalls.get(0).aggregateFunction().children().head());
    return selectValue(createFirstRowPredicate(new SortKey(order, true, true)), value);
  }

  private Scalar createFirstRowPredicate(SortKey order) {
    NamedScalar rowNumber =
        rowNumbers.computeIfAbsent(
            order,
            key ->
                AttributeConverter.createColumn(
                    "row_number", Scalar.createCall(Operator.ROW_NUMBER, ScalarType.INT)));
    return Scalar.createPredicate(Operator.EQUAL, rowNumber.field().toRef(), Scalar.Literal.of(1));
  }

  private static Scalar selectValue(Scalar condition, Scalar value) {
    return Scalar.createCall(
        Operator.MAX,
        value.type(),
        Scalar.createCall(Operator.CASE, value.type(), condition, value));
  }
}
