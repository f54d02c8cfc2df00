package dev.sluice.sql.function;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlExpression;

/**
 * Sums of floating-point values of any magnitude. A source raises an error where Spark's sum
 * becomes infinite, so large values are scaled down and summed separately: the total is {@code
 * small + large * SCALE}.
 */
public final class FloatingPointSumRules {
  /** A sum of values with no larger exponent cannot overflow. */
  public static final int MAX_SAFE_EXPONENT = 280;

  /** A power of two, so that scaling is lossless. */
  public static final double SCALE = 0x1p64;

  private static final String THRESHOLD = "1e" + MAX_SAFE_EXPONENT;

  private FloatingPointSumRules() {}

  /** Returns the sum of the small values, which is NULL only if the complete sum is. */
  public static SqlExpression writeSmallSum(FunctionCallContext call) {
    return call.fillTemplate("(" + formatSmallSum(THRESHOLD, "0") + " + 0)").withNullable(true);
  }

  /** Returns the sum of the large values, each divided by {@link #SCALE}. */
  public static SqlExpression writeLargeSum(FunctionCallContext call) {
    return call.fillTemplate(formatLargeSum(THRESHOLD, Double.toString(SCALE))).withNullable(true);
  }

  /** Returns either partial sum, with the dialect's DOUBLE literals as its constants. */
  static SqlExpression writeTypedPartialSum(FunctionCallContext call) {
    String threshold = FloatingPointRules.formatDouble(call, Math.pow(10, MAX_SAFE_EXPONENT));
    return call.fillTemplate(
            call.call().op() == Operator.SUM_OF_SMALL
                ? formatSmallSum(threshold, FloatingPointRules.formatDouble(call, 0))
                : formatLargeSum(threshold, FloatingPointRules.formatDouble(call, SCALE)))
        .withNullable(true);
  }

  private static String formatSmallSum(String threshold, String zero) {
    return "SUM(CASE WHEN ABS({0}) < "
        + threshold
        + " THEN {0} WHEN {0} IS NOT NULL THEN "
        + zero
        + " END){over}";
  }

  /** NaN is not below {@code threshold}, whether it sorts highest or is unordered. */
  private static String formatLargeSum(String threshold, String scale) {
    return "SUM(CASE WHEN NOT (ABS({0}) < " + threshold + ") THEN {0} / " + scale + " END){over}";
  }

  /** Divides a sum by a count, and avoids the error that a source raises on underflow. */
  static SqlExpression writeMean(FunctionCallContext call) {
    SqlExpression sum = call.getArg(0);
    String quotient =
        "({0} / " + call.dialect().formatCast("NULLIF({1}, 0)", ScalarType.DOUBLE) + ")";
    if (sum.bound() <= MAX_SAFE_EXPONENT) {
      return call.fillTemplate(quotient).withBound(sum.bound() + call.getArg(1).bound());
    }
    String underflowLimit =
        "FLOOR({1} / 2) * "
            + call.dialect().formatCast(Double.toString(Double.MIN_VALUE), ScalarType.DOUBLE);
    return call.fillTemplate(
        "CASE WHEN ABS({0}) <= " + underflowLimit + " THEN {0} * 0 ELSE " + quotient + " END");
  }
}
