package dev.sluice.pushdown.translate;

import static dev.sluice.pushdown.translate.DoubleScalars.createCall;
import static dev.sluice.pushdown.translate.DoubleScalars.createDouble;
import static dev.sluice.pushdown.translate.DoubleScalars.toDouble;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.ir.SortKey;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.ListAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.Percentile;
import org.apache.spark.sql.catalyst.expressions.aggregate.PercentileBase;
import org.apache.spark.sql.catalyst.expressions.aggregate.PercentileDisc;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.collection.OpenHashMap;

/** Translates the aggregates that sort their arguments: percentiles and listagg. */
final class OrderedAggregateTranslator {
  private static final double MEDIAN_FRACTION = 0.5;

  /**
   * Whether Spark interpolates by {@code low + weight * (high - low)}, as from version 4.3 on.
   * Earlier versions add two weighted values, whose sum stays infinite.
   */
  private static final boolean INTERPOLATES_DIFFERENCE =
      Double.isNaN(computeMedian(Double.NEGATIVE_INFINITY, 0));

  private OrderedAggregateTranslator() {}

  /** {@code unorderedInputCheck} throws if a result may depend on the order of the input. */
  static Optional<Scalar> translateCall(
      AggregateExpression call, Runnable unorderedInputCheck, ScalarTranslator scalarTranslator) {
    if (call.aggregateFunction() instanceof ListAgg listAgg) {
      if (listAgg.orderExpressions().isEmpty() || !call.isDistinct()) {
        unorderedInputCheck.run();
      }
      return Optional.of(translateListAgg(call, listAgg, scalarTranslator));
    }
    return call.aggregateFunction() instanceof PercentileBase percentile && !call.isDistinct()
        ? Optional.of(
            translatePercentile(
                percentile, AggregateTranslator.translateArguments(call, scalarTranslator).get(0)))
        : Optional.empty();
  }

  private static Scalar translateListAgg(
      AggregateExpression call, ListAgg listAgg, ScalarTranslator scalarTranslator) {
    UnsupportedPushdownException.throwUnless(
        listAgg.dataType().equals(DataTypes.StringType) && listAgg.delimiter() instanceof Literal,
        "listagg is exact only for strings and a constant delimiter");
    List<SortOrder> sortOrders = ScalaConverters.toJavaList(listAgg.orderExpressions());
    UnsupportedPushdownException.throwUnless(
        !call.isDistinct()
            || sortOrders.stream().allMatch(order -> order.child().semanticEquals(listAgg.child())),
        "the source sorts DISTINCT values only by themselves");
    List<Scalar> args = new ArrayList<>();
    args.add(AggregateTranslator.translateArguments(call, scalarTranslator).get(0));
    args.add(Scalar.Literal.of(LiteralTranslator.findString(listAgg.delimiter()).orElse("")));
    for (SortKey key : scalarTranslator.translateSortKeys(sortOrders)) {
      args.addAll(
          List.of(key.value(), createBoolean(key.ascending()), createBoolean(key.nullsFirst())));
    }
    return new Scalar.Call(
        call.isDistinct() ? Operator.STRING_AGG_DISTINCT : Operator.STRING_AGG,
        args,
        ScalarType.STRING,
        ArithmeticMode.ANSI);
  }

  private static Scalar translatePercentile(PercentileBase percentile, Scalar value) {
    UnsupportedPushdownException.throwUnless(
        percentile.dataType().equals(DataTypes.DoubleType)
            && percentile.frequencyExpression().equals(Literal.create(1L, DataTypes.LongType)),
        "the source computes only one percentile of numbers, without frequencies");
    double fraction = (Double) percentile.percentageExpression().eval(null);
    Function<Operator, Scalar> valueSelector =
        op ->
            Scalar.createCall(
                op,
                value.type(),
                value,
                createDouble(fraction),
                createBoolean(!percentile.reverse()));
    if (percentile instanceof PercentileDisc discrete) {
      return toDouble(
          valueSelector.apply(
              discrete.legacyCalculation() ? Operator.PERCENTILE_LOWER : Operator.PERCENTILE_DISC));
    }
    Scalar low = valueSelector.apply(Operator.PERCENTILE_LOWER);
    Scalar high = valueSelector.apply(Operator.PERCENTILE_HIGHER);
    Scalar weight =
        fraction == MEDIAN_FRACTION ? createDouble(fraction) : createWeight(value, fraction);
    Scalar lowWeight =
        fraction == MEDIAN_FRACTION
            ? weight
            : createCall(Operator.SUBTRACT, createDouble(1), weight);
    Scalar interpolation =
        INTERPOLATES_DIFFERENCE
            ? createCall(
                Operator.ADD,
                toDouble(low),
                createCall(
                    Operator.MULTIPLY,
                    weight,
                    createCall(Operator.SUBTRACT, toDouble(high), toDouble(low))))
            : createCall(
                Operator.ADD,
                createCall(Operator.MULTIPLY, lowWeight, toDouble(low)),
                createCall(Operator.MULTIPLY, weight, toDouble(high)));
    return createCall(
        Operator.CASE,
        Scalar.createPredicate(Operator.EQUAL, low, high),
        toDouble(low),
        interpolation);
  }

  /** Returns the fractional part of the percentile's position among the sorted values. */
  private static Scalar createWeight(Scalar value, double fraction) {
    Scalar count = toDouble(Scalar.createCall(Operator.COUNT, ScalarType.LONG, value));
    Scalar position =
        createCall(
            Operator.MULTIPLY,
            createCall(Operator.SUBTRACT, count, createDouble(1)),
            createDouble(fraction));
    return createCall(
        Operator.SUBTRACT,
        position,
        toDouble(Scalar.createCall(Operator.FLOOR, ScalarType.LONG, position)));
  }

  private static double computeMedian(double low, double high) {
    Percentile median =
        new Percentile(
            new BoundReference(0, DataTypes.DoubleType, false),
            Literal.create(MEDIAN_FRACTION, DataTypes.DoubleType));
    OpenHashMap<Object, Object> buffer = median.createAggregationBuffer();
    median.update(buffer, new GenericInternalRow(new Object[] {low}));
    median.update(buffer, new GenericInternalRow(new Object[] {high}));
    return (Double) median.eval(buffer);
  }

  private static Scalar createBoolean(boolean flag) {
    return new Scalar.Literal(flag, ScalarType.BOOLEAN);
  }
}
