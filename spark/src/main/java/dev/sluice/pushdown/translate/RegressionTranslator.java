package dev.sluice.pushdown.translate;

import static dev.sluice.pushdown.translate.DoubleScalars.createCall;
import static dev.sluice.pushdown.translate.DoubleScalars.toDouble;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrIntercept;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrR2;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrReplacement;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrSXY;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrSlope;

/**
 * Composes the regr functions from the native engine's variance, covariance and correlation, which
 * fail for the values on which the engine and Spark could differ.
 */
final class RegressionTranslator {
  private RegressionTranslator() {}

  /** {@code args} are y and x, or the one argument to which Spark reduces regr_sxx and regr_syy. */
  static Optional<Scalar> translateFunction(AggregateFunction function, List<Scalar> args) {
    if (function instanceof RegrReplacement) {
      return Optional.of(multiplyByCount(createCall(Operator.VAR_POP, args.get(0)), args.get(0)));
    }
    if (function instanceof RegrR2) {
      Scalar correlation = createCall(Operator.CORR, args.get(0), args.get(1));
      return Optional.of(createCall(Operator.MULTIPLY, correlation, correlation));
    }
    if (!(function instanceof RegrSXY
        || function instanceof RegrSlope
        || function instanceof RegrIntercept)) {
      return Optional.empty();
    }
    Scalar y = keepIfPaired(args.get(0), args.get(1));
    Scalar x = keepIfPaired(args.get(1), args.get(0));
    Scalar covariance = createCall(Operator.COVAR_POP, args.get(0), args.get(1));
    if (function instanceof RegrSXY) {
      return Optional.of(multiplyByCount(covariance, x));
    }
    // The variance of a constant can have a rounding error, and its slope must be NULL.
    Scalar slope =
        createCall(
            Operator.CASE,
            Scalar.createPredicate(
                Operator.LESS, createCall(Operator.MIN, x), createCall(Operator.MAX, x)),
            new Scalar.Call(
                Operator.DIVIDE,
                List.of(covariance, createCall(Operator.VAR_POP, x)),
                ScalarType.DOUBLE,
                ArithmeticMode.LEGACY));
    return Optional.of(
        function instanceof RegrSlope
            ? slope
            : createCall(
                Operator.SUBTRACT,
                createMean(y),
                createCall(Operator.MULTIPLY, slope, createMean(x))));
  }

  private static Scalar keepIfPaired(Scalar value, Scalar other) {
    return createCall(Operator.CASE, Scalar.createPredicate(Operator.IS_NOT_NULL, other), value);
  }

  private static Scalar multiplyByCount(Scalar moment, Scalar value) {
    return createCall(
        Operator.MULTIPLY,
        moment,
        toDouble(Scalar.createCall(Operator.COUNT, ScalarType.LONG, value)));
  }

  private static Scalar createMean(Scalar value) {
    return createCall(
        Operator.MEAN,
        createCall(Operator.SUM, value),
        Scalar.createCall(Operator.COUNT, ScalarType.LONG, value));
  }
}
