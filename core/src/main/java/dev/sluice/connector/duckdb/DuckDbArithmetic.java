package dev.sluice.connector.duckdb;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigInteger;

/** Spark's arithmetic operators. */
final class DuckDbArithmetic {
  /**
   * Up to this scale, a product of 64-bit decimals is computed in 64 bits. DuckDB then fails beyond
   * 12 integer digits, which is rare for one row's value.
   */
  private static final int MAX_NARROW_PRODUCT_SCALE = 6;

  /** Spark negates a decimal with this precision. */
  private static final int NEGATION_PRECISION = 34;

  /** The sum of two smaller integers fits a BIGINT. */
  private static final long MAX_NARROW_OPERAND = 1L << 62;

  private DuckDbArithmetic() {}

  /** Writes an addition, a subtraction or a multiplication. */
  static SqlExpression writeBinaryOperation(FunctionCallContext call) {
    SqlExpression left = call.getArg(0);
    SqlExpression right = call.getArg(1);
    ScalarType type = call.getType();
    String operator = " " + call.call().op().getSqlSymbol() + " ";
    if (type.isFloatingPoint()) {
      return call.createResult("(" + left + operator + right + ")");
    }
    boolean isProduct = call.call().op() == Operator.MULTIPLY;
    int digits =
        isProduct ? left.bound() + right.bound() : Math.max(left.bound(), right.bound()) + 1;
    if (type.isIntegral()) {
      String result = "(" + left + operator + right + ")";
      if (DuckDbNumbers.canRepresent(type, digits)) {
        return call.createResult(result).withBound(digits);
      }
      return DuckDbNumbers.isAnsi(call)
          ? call.createResult(DuckDbNumbers.preserveOverflow(result))
          : DuckDbNumbers.narrowInteger(
              call, "(" + widenInteger(left) + operator + right + ")", digits);
    }
    int scale =
        isProduct
            ? left.type().scale() + right.type().scale()
            : Math.max(left.type().scale(), right.type().scale());
    if (scale > type.scale()) {
      DuckDbNumbers.requireIntegerDigits(digits, scale);
    }
    boolean needsWideOperand =
        isProduct
            && digits + scale > DuckDbNumbers.LONG_PRECISION
            && scale > MAX_NARROW_PRODUCT_SCALE;
    String leftSql =
        needsWideOperand
            ? DuckDbNumbers.formatCast(left, DuckDbNumbers.createWideDecimal(left.type().scale()))
            : formatDecimal(left);
    String result = "(" + leftSql + operator + formatDecimal(right) + ")";
    return DuckDbNumbers.fitDecimal(
        call,
        digits + scale > ScalarType.MAX_PRECISION ? DuckDbNumbers.preserveOverflow(result) : result,
        digits,
        scale);
  }

  /** Returns {@code number} as a decimal, because the IR's decimal operators accept integers. */
  private static String formatDecimal(SqlExpression number) {
    return number.type().isIntegral()
        ? DuckDbNumbers.formatCast(number, ScalarType.createDecimal(Math.max(1, number.bound()), 0))
        : number.sql();
  }

  /** Returns {@code integer} in a type that can represent its product with any such integer. */
  static String widenInteger(SqlExpression integer) {
    return "CAST("
        + integer
        + (integer.type().hasKind(ScalarType.Kind.LONG) ? " AS HUGEINT)" : " AS BIGINT)");
  }

  static SqlExpression writeDivision(FunctionCallContext call) {
    if (call.getType().isFloatingPoint()) {
      return writeFloatingPointDivision(call, " / ");
    }
    int scale = call.getType().scale();
    int exponent = getQuotientExponent(call, scale);
    int digits = call.getArg(0).bound() + call.getArg(1).type().scale() + (exponent < 0 ? 1 : 0);
    String quotient =
        "invoke(lambda n, d: "
            + formatRoundedQuotient()
            + ", "
            + formatScaledOperands(call, exponent, ", ")
            + ")";
    String decimal = DuckDbNumbers.formatCast(quotient, DuckDbNumbers.createWideDecimal(0));
    return markDivision(
        call,
        DuckDbNumbers.fitDecimal(
            call,
            "(" + decimal + " * " + DuckDbNumbers.formatPowerOfTen(-scale) + ")",
            digits,
            scale));
  }

  /**
   * Returns the half-up quotient of the HUGEINT parameters n and d. DuckDB divides 64-bit integers
   * many times faster.
   */
  private static String formatRoundedQuotient() {
    String dividend = "n + sign(n) * (abs(d) >> 1)";
    return "if(abs(n) < "
        + MAX_NARROW_OPERAND
        + " AND abs(d) < "
        + MAX_NARROW_OPERAND
        + ", CAST("
        + dividend
        + " AS BIGINT) // CAST(d AS BIGINT), ("
        + dividend
        + ") // d)";
  }

  /** Returns the power of ten that gives the quotient of the unscaled operands {@code scale}. */
  private static int getQuotientExponent(FunctionCallContext call, int scale) {
    SqlExpression dividend = call.getArg(0);
    int divisorScale = call.getArg(1).type().scale();
    DuckDbNumbers.requireIntegerDigits(dividend.bound(), scale + divisorScale);
    return scale + divisorScale - dividend.type().scale();
  }

  /** Returns the operands as HUGEINT values whose quotient is scaled by {@code exponent}. */
  private static String formatScaledOperands(
      FunctionCallContext call, int exponent, String separator) {
    return multiplyByPowerOfTen(DuckDbNumbers.formatUnscaled(call.getArg(0)), exponent)
        + separator
        + formatDivisor(
            call, multiplyByPowerOfTen(DuckDbNumbers.formatUnscaled(call.getArg(1)), -exponent));
  }

  private static String multiplyByPowerOfTen(String integer, int exponent) {
    return exponent <= 0 ? integer : "(" + integer + " * " + BigInteger.TEN.pow(exponent) + ")";
  }

  /** DuckDB follows IEEE 754 for a zero divisor, where Spark fails or returns NULL. */
  private static SqlExpression writeFloatingPointDivision(
      FunctionCallContext call, String operator) {
    SqlExpression dividend = call.getArg(0);
    SqlExpression divisor = call.getArg(1);
    String result = "(" + dividend + operator + formatDivisor(call, divisor.sql()) + ")";
    if (DuckDbNumbers.isAnsi(call) && !isNonZero(divisor)) {
      String condition =
          divisor + " = 0" + (dividend.nullable() ? " AND " + dividend + " IS NOT NULL" : "");
      result = DuckDbDialect.formatErrorIf(condition, "division by zero", result);
    }
    return markDivision(call, call.createResult(result));
  }

  static SqlExpression writeIntegerDivision(FunctionCallContext call) {
    SqlExpression dividend = call.getArg(0);
    int digits = dividend.bound() + call.getArg(1).type().scale();
    if (!dividend.type().isIntegral()) {
      // Spark truncates a decimal quotient to 64 bits without a check, even in ANSI mode.
      return markDivision(
          call,
          call.createResult(
              DuckDbNumbers.formatWrapAround(
                  "(" + formatScaledOperands(call, getQuotientExponent(call, 0), " // ") + ")",
                  ScalarType.LONG)));
    }
    // Only the minimum BIGINT divided by -1 overflows.
    String operand =
        DuckDbNumbers.isAnsi(call)
            ? DuckDbNumbers.formatCast(dividend, ScalarType.LONG)
            : widenInteger(dividend);
    return markDivision(
        call,
        DuckDbNumbers.narrowInteger(
            call,
            "(" + operand + " // " + formatDivisor(call, call.getArg(1).sql()) + ")",
            digits));
  }

  static SqlExpression writeRemainder(FunctionCallContext call) {
    if (call.getType().isFloatingPoint()) {
      return writeFloatingPointDivision(call, " % ");
    }
    SqlExpression dividend = call.getArg(0);
    SqlExpression divisor = call.getArg(1);
    int digits = Math.min(dividend.bound(), divisor.bound());
    if (call.getType().isIntegral()) {
      return markDivision(
          call,
          call.createResult("(" + dividend + " % " + formatDivisor(call, divisor.sql()) + ")")
              .withBound(digits));
    }
    // Without a common decimal type, DuckDB would compute the remainder of DOUBLE values.
    int scale = Math.max(dividend.type().scale(), divisor.type().scale());
    int operandDigits = Math.max(dividend.bound(), divisor.bound());
    DuckDbNumbers.requireIntegerDigits(operandDigits, scale);
    ScalarType operandType = ScalarType.createDecimal(Math.max(1, operandDigits + scale), scale);
    String remainder =
        "("
            + DuckDbNumbers.formatCast(dividend, operandType)
            + " % "
            + DuckDbNumbers.formatCast(formatDivisor(call, divisor.sql()), operandType)
            + ")";
    return markDivision(call, DuckDbNumbers.fitDecimal(call, remainder, digits, scale));
  }

  /** Spark adds the divisor to a negative remainder, and takes the remainder again. */
  static SqlExpression writePositiveRemainder(FunctionCallContext call) {
    ScalarType type = call.getType();
    UnsupportedPushdownException.throwUnless(type.isIntegral(), "pmod is exact only for integers");
    SqlExpression remainder = writeRemainder(call);
    SqlExpression divisor = call.getArg(1);
    // Java adds the narrower types as INT, and wraps the sum around.
    ScalarType sumType = type.hasKind(ScalarType.Kind.LONG) ? type : ScalarType.INT;
    String sum =
        DuckDbNumbers.formatWrapAround(
            "(" + widenInteger(remainder) + " + " + divisor + ")", sumType);
    return remainder
        .withSql(
            "CASE WHEN "
                + remainder
                + " < 0 THEN "
                + DuckDbNumbers.formatCast(sum + " % " + divisor, type)
                + " ELSE "
                + remainder
                + " END")
        .withBound(divisor.bound());
  }

  private static String formatDivisor(FunctionCallContext call, String divisor) {
    return DuckDbNumbers.isAnsi(call) || isNonZero(call.getArg(1))
        ? divisor
        : "NULLIF(" + divisor + ", 0)";
  }

  /** Queries guard a division with other predicates, so the writer must keep their order. */
  private static SqlExpression markDivision(FunctionCallContext call, SqlExpression result) {
    if (isNonZero(call.getArg(1))) {
      return result;
    }
    return DuckDbNumbers.isAnsi(call) ? result.withCanFail() : result.withNullable(true);
  }

  private static boolean isNonZero(SqlExpression expression) {
    return expression.constant() instanceof Number number && number.doubleValue() != 0;
  }

  static SqlExpression writeNegateOrAbs(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    ScalarType type = call.getType();
    String function = call.call().op() == Operator.ABS ? "abs(" : "(- ";
    if (type.isIntegral()) {
      return DuckDbNumbers.narrowInteger(call, function + widenInteger(value) + ")", value.bound());
    }
    String result = function + value + ")";
    if (type.isExactNumber() && value.bound() + type.scale() > NEGATION_PRECISION) {
      DuckDbNumbers.requireIntegerDigits(
          value.bound(), type.scale() + ScalarType.MAX_PRECISION - NEGATION_PRECISION);
      // The cast fails for a value that Spark would round.
      result =
          DuckDbNumbers.formatCast(
              result, ScalarType.createDecimal(NEGATION_PRECISION, type.scale()));
    }
    return call.createResult(result).withBound(value.bound());
  }

  static SqlExpression writeRound(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    ScalarType type = call.getType();
    int scale = call.getIntArg(1);
    UnsupportedPushdownException.throwUnless(
        scale >= -15 && scale <= 20, "round is supported only for a scale from -15 to 20");
    if (type.isFloatingPoint()) {
      UnsupportedPushdownException.throwUnless(
          type.hasKind(ScalarType.Kind.DOUBLE) && scale >= 0,
          "the native engine rounds this floating-point value differently from Spark");
      // Spark rounds the shortest decimal text. From 10^17, that text has no fraction.
      String rounded =
          DuckDbNumbers.formatCast(
              "CAST(" + value + " AS VARCHAR)", ScalarType.createDecimal(18 + scale, scale));
      return call.createResult(
          "CASE WHEN abs("
              + value
              + ") < 1e17 THEN "
              + DuckDbNumbers.formatCast(rounded, type)
              + " ELSE "
              + value
              + " END");
    }
    if (type.isIntegral()) {
      return scale >= 0
          ? value
          : DuckDbNumbers.narrowInteger(
              call, "round(CAST(" + value + " AS HUGEINT), " + scale + ")", value.bound() + 1);
    }
    // Spark fails if the rounded decimal overflows its type, even with ANSI mode off.
    String rounded =
        scale >= 0
            ? value.sql()
            : "round("
                + DuckDbNumbers.formatCast(
                    value, DuckDbNumbers.createWideDecimal(value.type().scale()))
                + ", "
                + scale
                + ")";
    return call.createResult(DuckDbNumbers.formatCast(rounded, type));
  }

  /** Java uses only the low bits of the distance, and discards the bits that it shifts out. */
  static SqlExpression writeShift(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    ScalarType type = call.getType();
    String distance =
        "("
            + call.getArg(1)
            + " & "
            + (type.hasKind(ScalarType.Kind.LONG) ? Long.SIZE - 1 : Integer.SIZE - 1)
            + ")";
    return call.createResult(
        call.call().op() == Operator.SHIFT_RIGHT
            ? "(" + value + " >> " + distance + ")"
            : DuckDbNumbers.formatWrapAround(
                "(" + value + " * (CAST(1 AS HUGEINT) << " + distance + "))", type));
  }

  /** Math libraries differ in the last bit of other powers, and of logarithms and sines. */
  static SqlExpression writeCeilOrFloor(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    String rounded = value.type().isIntegral() ? value.sql() : call.call().op() + "(" + value + ")";
    // Out of range, Spark clamps or fails, depending on its version and mode.
    return call.createResult(DuckDbNumbers.formatCast(rounded, call.getType()));
  }
}
