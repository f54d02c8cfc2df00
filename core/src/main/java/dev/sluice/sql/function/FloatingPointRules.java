package dev.sluice.sql.function;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.PushedError;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlTemplates;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.function.DoublePredicate;

/**
 * Floating-point operations on values of any magnitude. A source raises an error where Spark's
 * result becomes infinite or zero, so a guard detects these cases with operations that cannot fail.
 * Scaling by a power of two is lossless, so each guard is exact.
 */
public final class FloatingPointRules {
  /** The maximum magnitude of a constant that a saturated result compares with as Spark's does. */
  public static final double MAX_SATURATION_CONSTANT = 1e300;

  /** The magnitudes from which a DOUBLE rounds to an infinite FLOAT, and up to which to zero. */
  private static final double FLOAT_OVERFLOW = 0x1.ffffffp127;

  private static final double FLOAT_UNDERFLOW = 0x1p-150;

  private final FunctionCallContext call;
  private final SqlExpression left;
  private final SqlExpression right;

  private FloatingPointRules(FunctionCallContext call) {
    ArithmeticRules.requireNonConstant(call);
    boolean swapsOperands = isMultiplication(call) && call.getArg(0).isLiteral();
    this.call = call;
    this.left = call.getArg(swapsOperands ? 1 : 0);
    this.right = call.getArg(swapsOperands ? 0 : 1);
  }

  /**
   * Adds the rules for a source that has NaN and infinities, and fails on overflow and underflow.
   *
   * @param significandTemplate the 53 bits of a positive normal DOUBLE, as a decimal
   */
  public static FunctionRewriter addGuardedRules(
      FunctionRewriter rules, String significandTemplate) {
    FunctionRewriter guardedRules = addCommonRules(rules);
    for (Operator op :
        List.of(Operator.ADD, Operator.SUBTRACT, Operator.MULTIPLY, Operator.DIVIDE)) {
      guardedRules =
          guardedRules
              .withFallback(
                  op,
                  FloatingPointRules::isDouble,
                  call -> new FloatingPointRules(call).writeGuarded(significandTemplate))
              .withSpecialCase(
                  op, FloatingPointRules::isFloat, FloatingPointRules::writeFloatOperation);
    }
    return guardedRules.withSpecialCase(
        Operator.CAST,
        call ->
            isFloat(call)
                && (call.storedArgs().get(0).type().isIntegral() || hasFloatingPointArg(call)),
        call -> writeFloat(call, call.getArg(0)));
  }

  /** Adds the rules for a source that has only finite values, and fails only on overflow. */
  public static FunctionRewriter addFiniteRules(FunctionRewriter rules) {
    return addCommonRules(rules)
        .with(Operator.SATURATING_ADD, call -> new FloatingPointRules(call).writeSaturated())
        .with(Operator.SATURATING_MULTIPLY, call -> new FloatingPointRules(call).writeSaturated())
        .withFallback(
            Operator.MULTIPLY,
            FloatingPointRules::isDouble,
            call -> new FloatingPointRules(call).writeWithoutOverflow())
        .withFallback(
            Operator.DIVIDE,
            FloatingPointRules::isDouble,
            call -> new FloatingPointRules(call).writeWithoutOverflow());
  }

  private static FunctionRewriter addCommonRules(FunctionRewriter rules) {
    return rules
        .with(Operator.POWER, FloatingPointRules::writePower)
        .withFallback(
            Operator.CEIL,
            FloatingPointRules::hasFloatingPointArg,
            FloatingPointRules::writeToInteger)
        .withFallback(
            Operator.FLOOR,
            FloatingPointRules::hasFloatingPointArg,
            FloatingPointRules::writeToInteger)
        .withFallback(
            Operator.CAST,
            call -> hasFloatingPointArg(call) && call.getType().isIntegral(),
            FloatingPointRules::writeToInteger);
  }

  /** Other powers are rounded differently by each implementation. */
  public static SqlExpression writePower(FunctionCallContext call) {
    UnsupportedPushdownException.throwUnless(
        call.getArg(1).constant() instanceof Double exponent && exponent == 2,
        "pow is exact only with the exponent 2");
    return call.writeOperator(Operator.MULTIPLY, ScalarType.DOUBLE, call.getArg(0), call.getArg(0));
  }

  /** Multiplying the left operand by infinity or zero produces Spark's result with its sign. */
  private SqlExpression writeGuarded(String significandTemplate) {
    String infinity = format(Double.POSITIVE_INFINITY);
    if (!isMultiplication(call) && !isDivision()) {
      return call.createResult(
          "CASE WHEN %s THEN %s * %s ELSE %s END"
              .formatted(
                  formatSumOverflows(), formatHalfSum(), infinity, formatOperation(left.sql())));
    }
    String branches;
    if (findConstant().isPresent()) {
      branches =
          canConstantOverflow()
              ? " WHEN ABS(%s) >= %s THEN %s"
                  .formatted(left, format(findThreshold(Double::isInfinite)), infinity)
              : " WHEN ABS(%s) < %s THEN 0"
                  .formatted(left, format(findThreshold(result -> result != 0)));
    } else {
      branches =
          isDivision()
              ? formatQuotientBranches(infinity)
              : formatProductBranches(infinity, significandTemplate);
    }
    String sql = formatOperation(left + " * CASE" + branches + " ELSE 1 END");
    if (call.storedArgs().stream().allMatch(arg -> arg.origin() == SqlExpression.Origin.COLUMN)) {
      // This fast path repeats the operands, which costs little only for columns.
      sql =
          "CASE WHEN ABS(%1$s) BETWEEN %3$s AND ABS(%2$s) BETWEEN %3$s THEN %4$s ELSE %5$s END"
              .formatted(
                  left,
                  right,
                  format(1e-150) + " AND " + format(1e150),
                  formatOperation(left.sql()),
                  sql);
    }
    return isDivision() ? ArithmeticRules.createQuotient(call, sql) : call.createResult(sql);
  }

  /**
   * A product underflows up to 2^-1075. The limit for the left operand is a rounded quotient, so a
   * tie is decided by the exact product of the significands.
   */
  private String formatProductBranches(String infinity, String significandTemplate) {
    return " WHEN %s THEN %s WHEN CASE SIGN(%s - %s / GREATEST(LEAST(ABS(%s), 1), %s)) WHEN -1 THEN TRUE WHEN 0 THEN %s * %s <= %s END THEN 0"
        .formatted(
            formatProductOverflows(),
            infinity,
            formatScaledUp(left),
            format(0x1p-538),
            right,
            format(Double.MIN_VALUE),
            SqlTemplates.fill(significandTemplate, formatScaledUp(left)),
            SqlTemplates.fill(significandTemplate, formatScaledUp(right)),
            BigInteger.TWO.pow(105));
  }

  /** A source may divide NaN by zero without an error, so the first branch divides 1 by it. */
  private String formatQuotientBranches(String infinity) {
    String zeroBranch =
        call.call().arithmeticMode() == ArithmeticMode.ANSI
            ? " WHEN %1$s = 0 THEN CASE WHEN %2$s IS NOT NULL THEN 1 END / %1$s"
                .formatted(right, left)
            : "";
    return zeroBranch
        + " WHEN GREATEST(ABS(%s), %s) * %s >= LEAST(ABS(%s), 1) * %s THEN %s"
            .formatted(left, format(0x1p-100), format(0x1p-512), right, format(0x1p512), infinity)
        + " WHEN %s <= GREATEST(ABS(%s), 1) * %s THEN 0"
            .formatted(formatScaledUp(left), right, format(0x1p-538));
  }

  private SqlExpression writeWithoutOverflow() {
    UnsupportedPushdownException.throwUnless(
        findConstant().isPresent() && !canConstantOverflow(),
        "the result may be infinite, which the source cannot represent");
    return call.createResult(formatOperation(left.sql()));
  }

  private SqlExpression writeSaturated() {
    String overflows = isMultiplication(call) ? formatProductOverflows() : formatSumOverflows();
    String sign =
        isMultiplication(call)
            ? "SIGN(%s) * SIGN(%s)".formatted(left, right)
            : "SIGN(" + left + ")";
    return call.createResult(
        "CASE WHEN %s THEN %s * %s ELSE %s END"
            .formatted(overflows, sign, format(Double.MAX_VALUE), formatOperation(left.sql())));
  }

  private String formatOperation(String leftSql) {
    if (isDivision()) {
      return "(" + leftSql + " / " + ArithmeticRules.formatDivisor(call, right.sql()) + ")";
    }
    return "("
        + leftSql
        + (isMultiplication(call) ? " * " : formatAdditionOperator())
        + right
        + ")";
  }

  private String formatAdditionOperator() {
    return call.call().op() == Operator.SUBTRACT ? " - " : " + ";
  }

  /** Adding 1 leaves a large operand unchanged, and keeps a small one from underflowing. */
  private String formatHalfSum() {
    return "((%s + 1) / 2%s(%s + 1) / 2)".formatted(left, formatAdditionOperator(), right);
  }

  private String formatSumOverflows() {
    return "ABS(" + formatHalfSum() + ") >= " + format(0x1p1023);
  }

  private String formatProductOverflows() {
    return "GREATEST(ABS(%1$s), 1) * %3$s * (GREATEST(ABS(%2$s), 1) * %3$s) >= 1"
        .formatted(left, right, format(0x1p-512));
  }

  private String formatScaledUp(SqlExpression operand) {
    return "LEAST(ABS(%s), 1) * %s".formatted(operand, format(0x1p537));
  }

  /** Returns the right operand if it is a finite constant other than zero. */
  private Optional<Double> findConstant() {
    return right.constant() instanceof Double number && Double.isFinite(number) && number != 0
        ? Optional.of(number)
        : Optional.empty();
  }

  private boolean canConstantOverflow() {
    return Double.isInfinite(applyConstant(Double.MAX_VALUE));
  }

  private double applyConstant(double value) {
    return isDivision()
        ? value / findConstant().orElseThrow()
        : value * findConstant().orElseThrow();
  }

  /**
   * Returns the minimum positive left operand whose result satisfies the monotonic {@code
   * condition}.
   */
  private double findThreshold(DoublePredicate condition) {
    long lowBits = 0;
    long highBits = Double.doubleToLongBits(Double.MAX_VALUE);
    while (lowBits < highBits) {
      long middleBits = (lowBits + highBits) >>> 1;
      if (condition.test(applyConstant(Double.longBitsToDouble(middleBits)))) {
        highBits = middleBits;
      } else {
        lowBits = middleBits + 1;
      }
    }
    return Double.longBitsToDouble(lowBits);
  }

  /** A DOUBLE has over twice the precision of a FLOAT, so rounding twice equals rounding once. */
  private static SqlExpression writeFloatOperation(FunctionCallContext call) {
    SqlExpression[] operands =
        call.getArgs().stream()
            .map(arg -> call.writeOperator(Operator.CAST, ScalarType.DOUBLE, arg).withBound(45))
            .toArray(SqlExpression[]::new);
    return writeFloat(call, call.writeOperator(call.call().op(), ScalarType.DOUBLE, operands));
  }

  private static SqlExpression writeFloat(FunctionCallContext call, SqlExpression value) {
    String guardedSql =
        value.type().isIntegral()
            ? value.sql()
            : "%1$s * CASE WHEN ABS(%1$s) >= %2$s THEN %3$s WHEN ABS(%1$s) <= %4$s THEN 0 ELSE 1 END"
                .formatted(
                    value,
                    formatDouble(call, FLOAT_OVERFLOW),
                    formatDouble(call, Double.POSITIVE_INFINITY),
                    formatDouble(call, FLOAT_UNDERFLOW));
    return SqlExpression.createDerived(
        call.dialect().formatCast(guardedSql, ScalarType.FLOAT), ScalarType.FLOAT, List.of(value));
  }

  /**
   * Writes CEIL, FLOOR, and a cast to INT or BIGINT. With ANSI mode off, each clamps a value that
   * is out of range, and returns 0 for NaN.
   */
  private static SqlExpression writeToInteger(FunctionCallContext call) {
    ArithmeticRules.requireNonConstant(call);
    ScalarType type = call.getType();
    boolean isCast = call.call().op() == Operator.CAST;
    boolean clamps = call.call().arithmeticMode() == ArithmeticMode.LEGACY;
    UnsupportedPushdownException.throwUnless(
        !clamps || type.getIntegerDigits() >= ScalarType.INT.getIntegerDigits(),
        "Spark wraps around a floating-point value that is out of range");
    SqlExpression value = call.writeOperator(Operator.CAST, ScalarType.DOUBLE, call.getArg(0));
    String integer =
        isCast ? call.dialect().formatTruncate(value.sql()) : call.call().op() + "(" + value + ")";
    double limit = -type.getMinValue().doubleValue();
    String branches =
        " WHEN ABS(%s) < %s THEN %s WHEN %s = %s THEN %s"
            .formatted(
                value,
                formatDouble(call, limit),
                call.dialect().formatCast(integer, type),
                integer,
                formatDouble(call, -limit),
                formatLimit(call, type.getMinValue()));
    if (clamps || !isCast) {
      branches +=
          " WHEN " + call.writeOperator(Operator.IS_NAN, ScalarType.BOOLEAN, value) + " THEN 0";
    }
    if (clamps) {
      branches +=
          " WHEN %1$s > 0 THEN %2$s WHEN %1$s < 0 THEN %3$s"
              .formatted(
                  value,
                  formatLimit(call, type.getMaxValue()),
                  formatLimit(call, type.getMinValue()));
    } else if (isCast && type.hasKind(ScalarType.Kind.LONG)) {
      // Spark's range check accepts 2^63, because the maximum BIGINT rounds to it.
      branches +=
          " WHEN %s = %s THEN %s"
              .formatted(value, formatDouble(call, limit), formatLimit(call, type.getMaxValue()));
    }
    return CastRules.createCheckedResult(call, branches, value, PushedError.CAST_OVERFLOW);
  }

  private static String formatLimit(FunctionCallContext call, BigDecimal limit) {
    return call.dialect().formatCast(limit.toPlainString(), call.getType());
  }

  /**
   * Returns the DOUBLE that is nearest to {@code number}, which may be out of range.
   *
   * @param decimal the same number as a decimal of unlimited precision
   */
  public static String formatNearestDouble(
      FunctionCallContext call, String number, String decimal, String sign) {
    return ("CASE WHEN ABS(%1$s) >= POWER(2.0, 1024) - POWER(2.0, 970) THEN %2$s * %3$s"
            + " WHEN ABS(%1$s) * POWER(2.0, 1075) <= 1 THEN %2$s * %4$s ELSE %5$s END")
        .formatted(
            decimal,
            sign,
            formatDouble(call, Double.POSITIVE_INFINITY),
            formatDouble(call, 0),
            call.dialect().formatCast(number, ScalarType.DOUBLE));
  }

  static String formatDouble(FunctionCallContext call, double number) {
    return call.writeLiteral(new Scalar.Literal(number, ScalarType.DOUBLE)).sql();
  }

  private String format(double number) {
    return formatDouble(call, number);
  }

  private boolean isDivision() {
    return call.call().op() == Operator.DIVIDE;
  }

  private static boolean isMultiplication(FunctionCallContext call) {
    return call.call().op() == Operator.MULTIPLY
        || call.call().op() == Operator.SATURATING_MULTIPLY;
  }

  private static boolean isDouble(FunctionCallContext call) {
    return call.getType().equals(ScalarType.DOUBLE);
  }

  private static boolean isFloat(FunctionCallContext call) {
    return call.getType().equals(ScalarType.FLOAT);
  }

  private static boolean hasFloatingPointArg(FunctionCallContext call) {
    return call.storedArgs().get(0).type().isFloatingPoint();
  }
}
