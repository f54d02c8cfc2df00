package dev.sluice.pushdown;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.pushdown.translate.AggregateTranslator;
import dev.sluice.pushdown.translate.AttributeConverter;
import dev.sluice.pushdown.translate.ScalarTranslator;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.FloatingPointSumRules;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CheckOverflowInSum;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import scala.Option;

/** Divides aggregate calls into partial results at the target, and their merge in Spark. */
final class PartialCalls {
  /** Up to this precision, Spark's sum has 10 more digits than its argument. */
  private static final int MAX_SAFE_SUM_PRECISION = 28;

  static final String SUM_OVERFLOW_REASON =
      "a partial sum may exceed Spark's maximum decimal precision";

  /** How a partial sum treats an overflow. */
  enum SumKind {
    /** The sum is supported only if it cannot overflow. */
    EXACT,
    /** As EXACT where possible. Otherwise an overflow counts only if Spark merges its group. */
    DEFERRED,
    /** The sum is Spark's own. */
    SPARK
  }

  private final PartialColumns columns;
  private final ScalarTranslator scalarTranslator;
  private final SumKind sumKind;

  PartialCalls(PartialColumns columns, ScalarTranslator scalarTranslator, SumKind sumKind) {
    this.columns = columns;
    this.scalarTranslator = scalarTranslator;
    this.sumKind = sumKind;
  }

  /** Returns the expression that computes {@code call} from the partial results. */
  Expression splitAggregateCall(AggregateExpression call) {
    AggregateFunction function = call.aggregateFunction();
    if (call.isDistinct()) {
      // The target also groups by the arguments, and Spark applies DISTINCT to those columns.
      List<Scalar> values = AggregateTranslator.translateArguments(call, scalarTranslator);
      List<Expression> arguments =
          IntStream.range(0, values.size())
              .<Expression>mapToObj(
                  i -> columns.addKey("value", values.get(i), getFilteredArgument(call, i)))
              .toList();
      UnsupportedPushdownException.throwUnless(
          function instanceof Count || function instanceof Sum || function instanceof Average,
          function.prettyName() + " has no partial aggregate");
      return withArguments(function, arguments).toAggregateExpression(true, Option.empty());
    }
    if (function instanceof Count) {
      return createFinalCount(addMeasure("count", call));
    }
    if (function instanceof Min || function instanceof Max) {
      return withArguments(function, List.of(addMeasure(function.prettyName(), call)))
          .toAggregateExpression();
    }
    if (function instanceof Sum sum) {
      return splitSum(call, sum.dataType(), sum.evalContext().evalMode().toString());
    }
    if (function instanceof Average average) {
      Expression sum = splitSum(call, average.sumDataType(), average.evalMode().toString());
      Scalar value = AggregateTranslator.translateArguments(call, scalarTranslator).get(0);
      Expression count =
          createFinalCount(
              columns.addMeasure(
                  "count",
                  Scalar.createCall(Operator.COUNT, ScalarType.LONG, value),
                  new Count(ScalaConverters.toScalaSeq(List.of(getFilteredArgument(call, 0))))
                      .toAggregateExpression()));
      return createAverage(average, sum, count);
    }
    throw new UnsupportedPushdownException(function.prettyName() + " has no partial aggregate");
  }

  /** Returns the result of {@code average} for the totals {@code sum} and {@code count}. */
  static Expression createAverage(Average average, Expression sum, Expression count) {
    return average
        .evaluateExpression()
        .transformUp(
            ScalaConverters.toPartialFunction(expression ->
                expression.equals(average.sum())
                    ? sum
                    : expression.equals(average.count()) ? count : expression));
  }

  private Expression splitSum(AggregateExpression call, DataType sparkType, String evalMode) {
    if (sumKind == SumKind.SPARK) {
      return splitSparkSum(getFilteredArgument(call, 0), sparkType, evalMode);
    }
    Scalar value = AggregateTranslator.translateArguments(call, scalarTranslator).get(0);
    ScalarType type = AttributeConverter.toScalarType(sparkType);
    if (value.type().isFloatingPoint()) {
      Scalar number = Scalar.createCast(value, ScalarType.DOUBLE, ArithmeticMode.ANSI);
      Expression largeSum =
          new Multiply(
              createFinalSum(
                  addSum(
                      "large",
                      Scalar.createCall(Operator.SUM_OF_LARGE, type, number),
                      Literal.create(null, sparkType))),
              Literal.create(FloatingPointSumRules.SCALE, DataTypes.DoubleType));
      return new Add(
          createFinalSum(
              addSum(
                  "sum",
                  Scalar.createCall(Operator.SUM_OF_SMALL, type, number),
                  getFilteredArgument(call, 0))),
          new Coalesce(
              ScalaConverters.toScalaSeq(
                  List.of(largeSum, Literal.create(0.0, DataTypes.DoubleType)))));
    }
    Scalar exactSum = AggregateTranslator.createSum(value, false);
    if (sumKind == SumKind.DEFERRED && exactSum.type().precision() > ScalarType.MAX_PRECISION) {
      return splitWideSum(value, exactSum, (DecimalType) sparkType, evalMode);
    }
    // The partial sums are exact, so only the final sum can overflow.
    UnsupportedPushdownException.throwUnless(
        !evalMode.equals("TRY") && exactSum.type().precision() <= ScalarType.MAX_PRECISION,
        SUM_OVERFLOW_REASON);
    return CatalystUtils.createCast(
        createFinalSum(addSum("sum", exactSum, getFilteredArgument(call, 0))), sparkType, evalMode);
  }

  /**
   * A partial sum that overflows is NULL. The total then overflows, as Spark's running total does
   * if the rows of that group come first.
   */
  private Expression splitWideSum(
      Scalar value, Scalar exactSum, DecimalType type, String evalMode) {
    UnsupportedPushdownException.throwUnless(
        evalMode.equals("ANSI") == SQLConf.get().ansiEnabled(), SUM_OVERFLOW_REASON);
    Attribute sum =
        columns.addRemoteMeasure(
            "sum",
            Scalar.createCast(exactSum, AttributeConverter.toScalarType(type), ArithmeticMode.TRY));
    Attribute count =
        columns.addRemoteMeasure(
            "count", Scalar.createCall(Operator.COUNT, ScalarType.LONG, value));
    Literal zero = Literal.create(0L, DataTypes.LongType);
    Literal noSum = Literal.create(null, type);
    Expression overflowedRowCount = createFinalCount(new If(new IsNull(sum), count, zero));
    Expression total = new If(new EqualTo(overflowedRowCount, zero), createFinalSum(sum), noSum);
    return new If(
        new EqualTo(createFinalCount(count), zero),
        noSum,
        new CheckOverflowInSum(total, type, !evalMode.equals("ANSI"), null));
  }

  /** Both phases overflow as the phases of Spark's own aggregate do. */
  private Expression splitSparkSum(Expression value, DataType sparkType, String evalMode) {
    // An average of integers sums doubles.
    Sum sum =
        new Sum(
            sparkType instanceof DoubleType
                ? CatalystUtils.createCast(value, sparkType, evalMode)
                : value);
    UnsupportedPushdownException.throwUnless(
        sum.evalContext().evalMode().toString().equals(evalMode),
        "the overflow mode of the sum is not the session's");
    // Without ANSI mode an overflow is NULL, which the final sum would ignore.
    UnsupportedPushdownException.throwUnless(
        evalMode.equals("ANSI")
            || !(value.dataType() instanceof DecimalType type)
            || type.precision() <= MAX_SAFE_SUM_PRECISION,
        SUM_OVERFLOW_REASON);
    return CatalystUtils.createCast(
        createFinalSum(addMeasure("sum", sum.toAggregateExpression())), sparkType, evalMode);
  }

  /** Returns an argument of {@code call}, which is NULL in the rows that its FILTER excludes. */
  static Expression getFilteredArgument(AggregateExpression call, int index) {
    Expression argument = call.aggregateFunction().children().apply(index);
    return call.filter().isEmpty()
        ? argument
        : new If(call.filter().get(), argument, Literal.create(null, argument.dataType()));
  }

  static Expression createFinalCount(Expression partialCount) {
    return new Coalesce(
        ScalaConverters.toScalaSeq(
            List.of(createFinalSum(partialCount), Literal.create(0L, DataTypes.LongType))));
  }

  static Expression createFinalSum(Expression partialResult) {
    return new Sum(partialResult).toAggregateExpression();
  }

  static AggregateFunction withArguments(AggregateFunction function, List<Expression> arguments) {
    return (AggregateFunction) function.withNewChildren(ScalaConverters.toScalaSeq(arguments));
  }

  private Attribute addMeasure(String name, AggregateExpression call) {
    return columns.addMeasure(
        name, AggregateTranslator.translateCall(call, scalarTranslator), call);
  }

  private Attribute addSum(String name, Scalar sum, Expression sparkArgument) {
    DataType type = SparkTypes.toSpark(sum.type());
    return columns.addMeasure(
        name,
        sum,
        CatalystUtils.createCast(new Sum(sparkArgument).toAggregateExpression(), type, "ANSI"));
  }
}
