package dev.sluice.pushdown;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.pushdown.translate.AttributeConverter;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitAndAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitOrAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.CollectSet;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.HyperLogLogPlusPlus;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.MinBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;

/** Rewrites aggregate calls for an input in which one row represents a group of equal rows. */
final class WeightedCalls {
  /** These return the same result if equal rows are removed, and may depend on the row order. */
  private static final Set<Class<?>> ORDER_DEPENDENT_FUNCTIONS =
      Set.of(First.class, Last.class, MinBy.class, MaxBy.class, CollectSet.class);

  private static final Set<Class<?>> IDEMPOTENT_FUNCTIONS =
      Set.of(Min.class, Max.class, BitAndAgg.class, BitOrAgg.class, HyperLogLogPlusPlus.class);

  /** A table is assumed to have fewer than 10^10 rows, as by Spark's result type of SUM. */
  private static final DecimalType WEIGHT_TYPE = DataTypes.createDecimalType(10, 0);

  private final ArgumentExtractor extractor;
  private final PartialColumns columns;

  WeightedCalls(ArgumentExtractor extractor, PartialColumns columns) {
    this.extractor = extractor;
    this.columns = columns;
  }

  static boolean dependsOnRowOrder(AggregateExpression call) {
    return ORDER_DEPENDENT_FUNCTIONS.contains(call.aggregateFunction().getClass())
        || (call.isDistinct() && !isNumericTotal(call.aggregateFunction()));
  }

  /** Returns the expression that computes {@code originalCall} from the groups. */
  Expression rewriteCall(AggregateExpression originalCall) {
    AggregateExpression call = extractArguments(originalCall);
    AggregateFunction function = call.aggregateFunction();
    if (call.isDistinct()
        || dependsOnRowOrder(call)
        || IDEMPOTENT_FUNCTIONS.contains(function.getClass())) {
      return call;
    }
    Attribute weight =
        columns.addRemoteMeasure("count", Scalar.createCall(Operator.COUNT, ScalarType.LONG));
    if (function instanceof Count) {
      return PartialCalls.createFinalCount(getWeightOfValues(call, weight));
    }
    if (function instanceof Sum sum) {
      return createSum(call, weight, sum.dataType(), sum.evalContext().evalMode().toString());
    }
    if (function instanceof Average average) {
      return PartialCalls.createAverage(
          average,
          createSum(call, weight, average.sumDataType(), average.evalMode().toString()),
          PartialCalls.createFinalCount(getWeightOfValues(call, weight)));
    }
    if (PartialMoments.supports(call)) {
      return PartialMoments.mergeEqualRows(call, getWeightOfValues(call, weight));
    }
    UnsupportedPushdownException.throwUnless(
        FrequencyAggregate.supports(call), function.prettyName() + " needs each row");
    return FrequencyAggregate.of(call, PartialCalls.getFilteredArgument(call, 0), weight)
        .toAggregateExpression();
  }

  private static boolean isNumericTotal(AggregateFunction function) {
    return function instanceof Count || function instanceof Sum || function instanceof Average;
  }

  private AggregateExpression extractArguments(AggregateExpression call) {
    Expression function = call.aggregateFunction();
    boolean isNormalized = call.isDistinct() && isNumericTotal(call.aggregateFunction());
    List<Expression> children = new ArrayList<>();
    children.add(
        function.mapChildren(
            isNormalized ? extractor::extractNormalized : extractor::extractArguments));
    ScalaConverters.toOptional(call.filter())
        .map(extractor::extractArguments)
        .ifPresent(children::add);
    return (AggregateExpression) call.withNewChildren(ScalaConverters.toScalaSeq(children));
  }

  /** Returns {@code weight}, or zero in a row that {@code call} ignores. */
  private static Expression getWeightOfValues(AggregateExpression call, Attribute weight) {
    List<Expression> conditions =
        IntStream.range(0, call.aggregateFunction().children().size())
            .<Expression>mapToObj(
                index -> new IsNotNull(PartialCalls.getFilteredArgument(call, index)))
            .toList();
    UnsupportedPushdownException.throwUnless(!conditions.isEmpty(), "count has no arguments");
    return new If(
        CatalystUtils.createConjunction(conditions),
        weight,
        Literal.create(0L, DataTypes.LongType));
  }

  /** The products of exact numbers are exact, so only the total can overflow. */
  private static Expression createSum(
      AggregateExpression call, Attribute weight, DataType resultType, String evalMode) {
    Expression value = PartialCalls.getFilteredArgument(call, 0);
    ScalarType type = AttributeConverter.toScalarType(value.dataType());
    DataType valueType = DataTypes.DoubleType;
    DataType weightType = DataTypes.DoubleType;
    if (type.isExactNumber()) {
      int precision = type.getIntegerDigits() + type.scale();
      UnsupportedPushdownException.throwUnless(
          !evalMode.equals("TRY") && precision + WEIGHT_TYPE.precision() < ScalarType.MAX_PRECISION,
          PartialCalls.SUM_OVERFLOW_REASON);
      valueType = DataTypes.createDecimalType(precision, type.scale());
      weightType = WEIGHT_TYPE;
    }
    Expression product =
        new Multiply(
            CatalystUtils.createCast(value, valueType, "ANSI"),
            CatalystUtils.createCast(weight, weightType, "ANSI"));
    return CatalystUtils.createCast(PartialCalls.createFinalSum(product), resultType, evalMode);
  }
}
