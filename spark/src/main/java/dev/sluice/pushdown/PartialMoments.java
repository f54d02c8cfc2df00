package dev.sluice.pushdown;

import static dev.sluice.pushdown.translate.DoubleScalars.createCall;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.pushdown.translate.AggregateTranslator;
import dev.sluice.pushdown.translate.ScalarTranslator;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.CentralMomentAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.Covariance;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.PearsonCorrelation;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrIntercept;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrSlope;
import org.apache.spark.sql.types.DataTypes;

/**
 * Computes variances, covariances, correlations and regressions from the moments of groups of rows.
 * Spark's own function merges them, and so decides the result for an overflow or a zero variance.
 */
final class PartialMoments {
  private static final Literal ZERO = Literal.create(0.0, DataTypes.DoubleType);

  /** The mean of one argument, and the sum of its squared deviations from that mean. */
  private record Moments(Expression mean, Expression sumOfSquares) {}

  private PartialMoments() {}

  static boolean supports(AggregateExpression call) {
    AggregateFunction function = call.aggregateFunction();
    return function instanceof CentralMomentAgg
        || function instanceof Covariance
        || function instanceof PearsonCorrelation
        || isRegression(function);
  }

  /** Returns {@code call} over rows that each represent {@code weight} equal rows. */
  static Expression mergeEqualRows(AggregateExpression call, Expression weight) {
    List<Moments> moments =
        IntStream.range(0, call.aggregateFunction().children().size())
            .mapToObj(index -> PartialCalls.getFilteredArgument(call, index))
            .map(value -> new Moments(value, getZeroIfFinite(value)))
            .toList();
    return mergeMoments(
        call,
        weight,
        moments,
        new Add(moments.get(0).sumOfSquares(), moments.get(moments.size() - 1).sumOfSquares()));
  }

  /**
   * The source computes the moments of each group. It raises an error where Spark's arithmetic
   * overflows, so each large value is a group of its own. A constant group gets exact moments: the
   * source's would have a rounding error, which a correlation divides by.
   */
  static Expression splitCall(
      AggregateExpression call, PartialColumns columns, ScalarTranslator scalarTranslator) {
    AggregateFunction function = call.aggregateFunction();
    UnsupportedPushdownException.throwUnless(
        !(function instanceof CentralMomentAgg moment) || moment.momentOrder() <= 2,
        "the source has no third moment");
    List<Scalar> args = AggregateTranslator.translateArguments(call, scalarTranslator);
    List<Scalar> smallArgs =
        args.stream().map(arg -> createCall(Operator.ZERO_IF_LARGE, arg)).toList();
    Expression count =
        columns.addRemoteMeasure(
            "count",
            Scalar.createCall(
                Operator.COUNT, ScalarType.LONG, getPairedArgument(function, args, 0)));
    List<Moments> moments = new ArrayList<>();
    List<Expression> minimums = new ArrayList<>();
    List<Expression> constantChecks = new ArrayList<>();
    for (int index = 0; index < args.size(); index++) {
      if (!isExactNumber(function.children().apply(index))) {
        Scalar isLarge =
            Scalar.createPredicate(Operator.NOT_EQUAL, args.get(index), smallArgs.get(index));
        columns.addRemoteKey("large", createCall(Operator.CASE, isLarge, args.get(index)), true);
      }
      Scalar value = getPairedArgument(function, args, index);
      Expression minimum =
          toDouble(
              columns.addRemoteMeasure(
                  "min", Scalar.createCall(Operator.MIN, value.type(), value)));
      Expression maximum =
          toDouble(
              columns.addRemoteMeasure(
                  "max", Scalar.createCall(Operator.MAX, value.type(), value)));
      Expression isConstant = new EqualTo(minimum, maximum);
      Moments remote = addMoments(columns, smallArgs, index, count);
      moments.add(
          new Moments(
              new If(isConstant, minimum, remote.mean()),
              new If(isConstant, getZeroIfFinite(minimum), remote.sumOfSquares())));
      minimums.add(minimum);
      constantChecks.add(isConstant);
    }
    Expression sumOfProducts =
        args.size() == 1
            ? ZERO
            : new If(
                new Or(constantChecks.get(0), constantChecks.get(1)),
                new Add(getZeroIfFinite(minimums.get(0)), getZeroIfFinite(minimums.get(1))),
                addMeasure(columns, Operator.REGR_SXY, smallArgs.get(0), smallArgs.get(1)));
    return mergeMoments(call, count, moments, sumOfProducts);
  }

  private static Moments addMoments(
      PartialColumns columns, List<Scalar> args, int index, Expression count) {
    if (args.size() == 1) {
      Expression rowCount = toDouble(count);
      return new Moments(
          new Divide(addMeasure(columns, Operator.SUM, args.get(0)), rowCount),
          new Multiply(addMeasure(columns, Operator.VAR_POP, args.get(0)), rowCount));
    }
    return new Moments(
        addMeasure(
            columns,
            index == 0 ? Operator.REGR_AVGY : Operator.REGR_AVGX,
            args.get(0),
            args.get(1)),
        addMeasure(
            columns, index == 0 ? Operator.REGR_SYY : Operator.REGR_SXX, args.get(0), args.get(1)));
  }

  /**
   * Returns the argument at {@code index}, which is NULL in the rows where the other one is. It
   * omits the cast of an exact number, which is slow and preserves the order.
   */
  private static Scalar getPairedArgument(
      AggregateFunction function, List<Scalar> args, int index) {
    Scalar value = removeExactCast(args.get(index));
    return args.size() == 1 || !function.children().apply(1 - index).nullable()
        ? value
        : Scalar.createCall(
            Operator.CASE,
            value.type(),
            Scalar.createPredicate(Operator.IS_NOT_NULL, removeExactCast(args.get(1 - index))),
            value);
  }

  private static Scalar removeExactCast(Scalar value) {
    return value instanceof Scalar.Call call
            && call.op() == Operator.CAST
            && call.getArg(0).type().isExactNumber()
        ? call.getArg(0)
        : value;
  }

  /**
   * Fills the fields of Spark's aggregation buffer, in which a regression's x is the last argument.
   */
  private static Expression mergeMoments(
      AggregateExpression call, Expression count, List<Moments> moments, Expression sumOfProducts) {
    DeclarativeAggregate function = (DeclarativeAggregate) call.aggregateFunction();
    Moments x = moments.get(isRegression(function) ? 1 : 0);
    Moments y = moments.get(isRegression(function) ? 0 : moments.size() - 1);
    Expression hasRows = new GreaterThan(count, Literal.create(0L, DataTypes.LongType));
    List<Expression> buffer = new ArrayList<>();
    for (AttributeReference field :
        ScalaConverters.<AttributeReference>toJavaList(function.aggBufferAttributes())) {
      Expression value =
          switch (field.name()) {
            case "n" -> toDouble(count);
            case "avg", "xAvg" -> x.mean();
            case "yAvg" -> y.mean();
            // Only equal rows have the higher moments here, and all their moments are the same.
            case "m2", "m3", "m4", "xMk" -> x.sumOfSquares();
            case "yMk" -> y.sumOfSquares();
            case "ck" -> sumOfProducts;
            default ->
                throw new UnsupportedPushdownException(
                    function.prettyName() + " has the unknown buffer field " + field.name());
          };
      buffer.add(
          new Coalesce(ScalaConverters.toScalaSeq(List.of(new If(hasRows, value, ZERO), ZERO))));
    }
    return BufferMergeAggregate.of(function, buffer).toAggregateExpression();
  }

  private static boolean isRegression(AggregateFunction function) {
    return function instanceof RegrSlope || function instanceof RegrIntercept;
  }

  private static boolean isExactNumber(Expression argument) {
    return argument instanceof Cast cast
        && SparkTypes.fromSpark(cast.child().dataType())
            .filter(ScalarType::isExactNumber)
            .isPresent();
  }

  /** Returns the deviation of a constant from its mean, which is NaN unless it is finite. */
  private static Expression getZeroIfFinite(Expression value) {
    return new Subtract(value, value);
  }

  private static Expression toDouble(Expression number) {
    return CatalystUtils.createCast(number, DataTypes.DoubleType, "ANSI");
  }

  private static Expression addMeasure(PartialColumns columns, Operator op, Scalar... args) {
    return columns.addRemoteMeasure(op.name().toLowerCase(Locale.ROOT), createCall(op, args));
  }
}
