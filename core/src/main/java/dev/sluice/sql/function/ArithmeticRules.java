package dev.sluice.sql.function;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigDecimal;

/**
 * Spark's arithmetic in any dialect. A rule computes the exact result in a sufficiently wide type,
 * then rounds it and handles overflow as Spark does. The operands' bounds determine where the
 * overflow check can be omitted.
 */
final class ArithmeticRules {
  static final String FLOATING_POINT_RANGE_REASON =
      "the source raises an error where floating-point arithmetic overflows or underflows, and Spark does not";

  /** A floating-point difference can be this many orders of magnitude below its operands. */
  static final int CANCELLATION_DIGITS = 17;

  private static final int MAX_SAFE_EXPONENT = 300;
  static final int LONG_DIGITS = 18;
  static final int MAX_NEGATION_DIGITS = 34;

  private ArithmeticRules() {}

  static SqlExpression writeAddition(FunctionCallContext call) {
    String operator = " " + call.call().op().getSqlSymbol() + " ";
    int maxBound = Math.max(call.getArg(0).bound(), call.getArg(1).bound());
    if (!call.getType().isFloatingPoint()) {
      return writeExactOperation(
          call,
          operator,
          maxBound + 1,
          Math.max(call.getArg(0).type().scale(), call.getArg(1).type().scale()));
    }
    // Adding an operand below the safe exponent to the maximum DOUBLE does not change it, so one
    // bounded operand excludes overflow.
    int minBound = Math.min(call.getArg(0).bound(), call.getArg(1).bound());
    requireSafeExponent(call, minBound + CANCELLATION_DIGITS);
    return call.fillTemplate("({0}" + operator + "{1})")
        .withBound(Math.min(maxBound + CANCELLATION_DIGITS, SqlExpression.ANY_EXPONENT));
  }

  static SqlExpression writeMultiplication(FunctionCallContext call) {
    int digits = call.getArg(0).bound() + call.getArg(1).bound();
    if (call.getType().isFloatingPoint()) {
      requireSafeExponent(call, digits);
      return call.fillTemplate("({0} * {1})").withBound(digits);
    }
    return writeExactOperation(
        call, " * ", digits, call.getArg(0).type().scale() + call.getArg(1).type().scale());
  }

  private static SqlExpression writeExactOperation(
      FunctionCallContext call, String operator, int digits, int scale) {
    requireNonConstant(call);
    ScalarType type = call.getType();
    boolean mayOverflow = !CastRules.canRepresent(type, digits);
    if (type.isIntegral()
        && type.getIntegerDigits() >= ScalarType.INT.getIntegerDigits()
        && (!mayOverflow || sourceChecksOverflow(call))) {
      SqlExpression result =
          call.createResult(
              "(" + formatOperand(call, 0, type) + operator + formatOperand(call, 1, type) + ")");
      return mayOverflow ? result.withCanFail() : result.withBound(digits);
    }
    ScalarType intermediateType = getIntermediateType(call, digits, scale);
    String sql =
        "("
            + formatOperand(call, 0, intermediateType)
            + operator
            + formatOperand(call, 1, intermediateType)
            + ")";
    return CastRules.fitToResultType(
        call, call.createResult(sql).withType(intermediateType).withBound(digits));
  }

  static SqlExpression writeDivision(FunctionCallContext call) {
    requireNonConstant(call);
    SqlExpression dividend = call.getArg(0);
    SqlExpression divisor = call.getArg(1);
    if (call.getType().isFloatingPoint()) {
      int exponent = dividend.bound() + divisor.bound();
      requireSafeExponent(call, exponent);
      return createQuotient(call, "(" + dividend + " / " + formatDivisor(call, divisor.sql()) + ")")
          .withBound(exponent);
    }
    // Each source rounds a quotient at its own scale, and double rounding can change the result. So
    // the exact quotient is truncated at Spark's scale plus one, and then rounded.
    int scale = call.getType().scale() + 1;
    int digits = dividend.bound() + divisor.type().scale();
    ScalarType intermediateType =
        getIntermediateType(
            call,
            digits + scale + dividend.type().scale(),
            Math.max(dividend.type().scale(), divisor.type().scale()));
    String scaledDividend =
        "("
            + formatOperand(call, 0, intermediateType)
            + " * "
            + BigDecimal.ONE.movePointRight(scale).toPlainString()
            + ")";
    String integerQuotient =
        call.dialect()
            .formatIntegerQuotient(
                scaledDividend,
                formatDivisor(call, formatOperand(call, 1, intermediateType)),
                digits + scale);
    String truncatedQuotient =
        "(" + integerQuotient + " * " + BigDecimal.ONE.movePointLeft(scale).toPlainString() + ")";
    return CastRules.fitToResultType(
        call,
        createQuotient(call, truncatedQuotient)
            .withType(getIntermediateType(call, digits, scale))
            .withBound(digits));
  }

  static SqlExpression writeIntegerDivision(FunctionCallContext call) {
    requireNonConstant(call);
    int digits = call.getArg(0).bound() + call.getArg(1).type().scale();
    // Spark truncates a decimal quotient to 64 bits without a check, even in ANSI mode.
    UnsupportedPushdownException.throwUnless(
        call.getArg(0).type().isIntegral() || digits <= LONG_DIGITS,
        "the quotient of these decimals may not fit a BIGINT");
    ScalarType intermediateType =
        getDecimalType(
            call,
            Math.max(digits, call.getArg(1).bound()),
            Math.max(call.getArg(0).type().scale(), call.getArg(1).type().scale()));
    String integerQuotient =
        call.dialect()
            .formatIntegerQuotient(
                formatOperand(call, 0, intermediateType),
                formatDivisor(call, formatOperand(call, 1, intermediateType)),
                digits);
    return CastRules.fitToResultType(
        call,
        createQuotient(call, integerQuotient)
            .withType(ScalarType.createDecimal(Math.max(1, digits), 0))
            .withBound(digits));
  }

  static SqlExpression writeRemainder(FunctionCallContext call) {
    requireNonConstant(call);
    UnsupportedPushdownException.throwUnless(
        call.getType().isExactNumber(), "the source has no floating-point remainder like Spark's");
    int digits = Math.min(call.getArg(0).bound(), call.getArg(1).bound());
    int scale = Math.max(call.getArg(0).type().scale(), call.getArg(1).type().scale());
    UnsupportedPushdownException.throwUnless(
        scale <= call.getType().scale(), "Spark rounds this remainder");
    ScalarType operandType =
        call.getType().isIntegral()
            ? ScalarType.LONG
            : getDecimalType(call, Math.max(call.getArg(0).bound(), call.getArg(1).bound()), scale);
    String sql =
        "MOD("
            + formatOperand(call, 0, operandType)
            + ", "
            + formatDivisor(call, formatOperand(call, 1, operandType))
            + ")";
    return createQuotient(
            call,
            call.getType().isIntegral() ? call.dialect().formatCast(sql, call.getType()) : sql)
        .withBound(digits);
  }

  static SqlExpression writePositiveRemainder(FunctionCallContext call) {
    SqlExpression modulus = call.getArg(1);
    UnsupportedPushdownException.throwUnless(
        call.getType().isIntegral()
            && modulus.constant() instanceof BigDecimal number
            && number.signum() > 0
            && CastRules.canRepresent(call.getType(), modulus.bound()),
        "pmod is exact only for a small positive constant modulus");
    String sql =
        "MOD(MOD("
            + formatOperand(call, 0, ScalarType.LONG)
            + ", "
            + modulus
            + ") + "
            + modulus
            + ", "
            + modulus
            + ")";
    return call.createResult(call.dialect().formatCast(sql, call.getType()))
        .withBound(modulus.bound());
  }

  /** Writes negation and ABS, which overflow only for the minimum integer. */
  static SqlExpression writeNegateOrAbs(FunctionCallContext call) {
    requireNonConstant(call);
    SqlExpression value = call.getArg(0);
    String function = call.call().op() == Operator.ABS ? "ABS(" : "(- ";
    if (call.getType().isFloatingPoint()) {
      return call.createResult(function + value + ")").withBound(value.bound());
    }
    UnsupportedPushdownException.throwUnless(
        value.bound() + value.type().scale() <= MAX_NEGATION_DIGITS,
        "Spark rounds a negated decimal to " + MAX_NEGATION_DIGITS + " digits");
    ScalarType intermediateType = getIntermediateType(call, value.bound(), value.type().scale());
    return CastRules.fitToResultType(
        call,
        call.createResult(function + formatOperand(call, 0, intermediateType) + ")")
            .withType(intermediateType)
            .withBound(value.bound()));
  }

  static SqlExpression writeRound(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    int targetScale = call.getIntArg(1);
    UnsupportedPushdownException.throwUnless(
        Math.abs(targetScale) <= 10, "round is pushed down only for a scale from -10 to 10");
    if (call.getType().isFloatingPoint()) {
      UnsupportedPushdownException.throwUnless(
          call.getType().hasKind(ScalarType.Kind.DOUBLE) && targetScale >= 0,
          "the source rounds this floating-point value differently from Spark");
      String roundedSql =
          call.dialect()
              .formatCast(
                  "ROUND("
                      + call.dialect().formatShortestDecimal(value.sql())
                      + ", "
                      + targetScale
                      + ")",
                  ScalarType.DOUBLE);
      return call.createResult(
              "CASE WHEN ABS(" + value + ") < 1e17 THEN " + roundedSql + " ELSE " + value + " END")
          .withBound(Math.max(value.bound() + 1, targetScale + 1));
    }
    if (targetScale >= value.type().scale()) {
      return CastRules.fitToResultType(call, value);
    }
    ScalarType intermediateType = getDecimalType(call, value.bound() + 1, value.type().scale());
    String sql = "ROUND(" + formatOperand(call, 0, intermediateType) + ", " + targetScale + ")";
    // Spark raises an error if a rounded decimal overflows its type, in ANSI and legacy mode.
    UnsupportedPushdownException.throwUnless(
        call.getType().isIntegral() || CastRules.canRepresent(call.getType(), value.bound() + 1),
        "the rounded decimal may not fit its type");
    return CastRules.fitToResultType(
        call,
        call.createResult(sql)
            .withType(getDecimalType(call, value.bound() + 1, Math.max(0, targetScale)))
            .withBound(value.bound() + 1));
  }

  /** Writes CEIL and FLOOR. */
  static SqlExpression writeCeilOrFloor(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    int digits = value.bound() + 1;
    if (value.type().isIntegral()) {
      return value.withType(call.getType());
    }
    UnsupportedPushdownException.throwUnless(
        CastRules.canRepresent(call.getType(), digits),
        "Spark clamps a "
            + call.call().op().getDisplayName()
            + " that is out of range, and the source does not");
    String operand =
        value.type().isFloatingPoint() ? value.sql() : formatOperand(call, 0, value.type());
    return call.createResult(
            call.dialect().formatCast(call.call().op() + "(" + operand + ")", call.getType()))
        .withBound(digits);
  }

  /**
   * Casts an operand, because the source may store it in a narrower or an unsigned type whose
   * arithmetic differs from Spark's.
   */
  private static String formatOperand(
      FunctionCallContext call, int index, ScalarType intermediateType) {
    SqlExpression value = call.getArg(index);
    if (intermediateType.isIntegral()) {
      return value.isLiteral()
          ? value.sql()
          : call.dialect().formatCast(value.sql(), intermediateType);
    }
    return call.dialect().formatAsDecimal(value);
  }

  private static ScalarType getIntermediateType(FunctionCallContext call, int digits, int scale) {
    return call.getType().isIntegral() && digits <= LONG_DIGITS
        ? ScalarType.LONG
        : getDecimalType(call, digits, scale);
  }

  private static ScalarType getDecimalType(FunctionCallContext call, int digits, int scale) {
    SqlDialect.Limits limits = call.dialect().getLimits();
    UnsupportedPushdownException.throwUnless(
        digits + scale <= limits.maxPrecision() && scale <= limits.maxScale(),
        "the exact result exceeds the source's maximum decimal precision or scale");
    return ScalarType.createDecimal(Math.max(1, digits + scale), scale);
  }

  private static boolean sourceChecksOverflow(FunctionCallContext call) {
    return call.call().arithmeticMode() == ArithmeticMode.ANSI
        && call.dialect().checksOverflow(call.getType());
  }

  static String formatDivisor(FunctionCallContext call, String sql) {
    if (isNonZero(call.getArg(1))) {
      return sql;
    }
    if (call.call().arithmeticMode() != ArithmeticMode.ANSI) {
      return "NULLIF(" + sql + ", 0)";
    }
    UnsupportedPushdownException.throwUnless(
        !call.getArg(1).isLiteral(),
        "the source may raise a division by a constant zero before it reads a row");
    return call.dialect().formatCheckedDivisor(call.getArg(0), sql);
  }

  static SqlExpression createQuotient(FunctionCallContext call, String sql) {
    SqlExpression result = call.createResult(sql);
    if (isNonZero(call.getArg(1))) {
      return result;
    }
    return call.call().arithmeticMode() == ArithmeticMode.ANSI
        ? result.withCanFail()
        : result.withNullable(true);
  }

  private static boolean isNonZero(SqlExpression expression) {
    return expression.constant() instanceof Number number && number.doubleValue() != 0;
  }

  private static void requireSafeExponent(FunctionCallContext call, int exponent) {
    UnsupportedPushdownException.throwUnless(
        call.getType().hasKind(ScalarType.Kind.DOUBLE),
        "the source's single-precision arithmetic is not Spark's");
    UnsupportedPushdownException.throwUnless(
        exponent <= MAX_SAFE_EXPONENT, FLOATING_POINT_RANGE_REASON);
  }

  /**
   * Rejects a call on literals only. Spark folds such a call unless it fails, and the source would
   * raise that error even if no row reaches the call.
   */
  static void requireNonConstant(FunctionCallContext call) {
    UnsupportedPushdownException.throwUnless(
        !call.storedArgs().stream().allMatch(SqlExpression::isLiteral),
        "the source would evaluate this constant before it reads a row");
  }
}
