package dev.sluice.sql.function;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.PushedError;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.DialectCapability;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlTemplates;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigDecimal;

/** Rewrite rules for casts, except those of {@link TextCastRules}. */
public final class CastRules {
  /** Above this scale, Spark formats a small decimal with an exponent if ANSI mode is off. */
  private static final int MAX_PLAIN_SCALE = 6;

  /** Every algorithm for formatting a DOUBLE agrees on this many digits. */
  static final int DOUBLE_DIGITS = 15;

  public static final String DOUBLE_DIGITS_REASON =
      "Java prints the shortest digits of a DOUBLE only from version 19 on";

  private CastRules() {}

  /** Returns whether {@link Double#toString} returns the shortest digits, as the sources do. */
  public static boolean printsShortestDoubles() {
    return Runtime.version().feature() >= 19;
  }

  static SqlExpression writeCast(FunctionCallContext call) {
    ScalarType sourceType = call.storedArgs().get(0).type();
    ScalarType targetType = call.getType();
    if (sourceType.isExactNumber() && targetType.isExactNumber()) {
      return writeExactNumericCast(call);
    }
    if (targetType.hasKind(ScalarType.Kind.DOUBLE)
        && (sourceType.isExactNumber() || sourceType.isFloatingPoint())) {
      SqlExpression value = call.getArg(0);
      return writeDirectCast(call)
          .withBound(
              sourceType.isFloatingPoint()
                  ? value.bound()
                  : Math.max(value.bound(), sourceType.scale()) + 1);
    }
    if (sourceType.hasKind(ScalarType.Kind.DOUBLE) && targetType.isExactNumber()) {
      return writeCastFromDouble(call);
    }
    if (sourceType.hasKind(ScalarType.Kind.BOOLEAN)
        && (targetType.isIntegral() || targetType.hasKind(ScalarType.Kind.STRING))) {
      return targetType.isIntegral()
          ? call.fillTemplate("CASE {0} WHEN TRUE THEN 1 WHEN FALSE THEN 0 END").withBound(1)
          : call.fillTemplate("CASE {0} WHEN TRUE THEN 'true' WHEN FALSE THEN 'false' END");
    }
    if (sourceType.isExactNumber() && targetType.hasKind(ScalarType.Kind.BOOLEAN)) {
      return call.fillTemplate("({0} <> 0)");
    }
    if (sourceType.isExactNumber()
        && targetType.hasKind(ScalarType.Kind.STRING)
        && sourceType.scale() <= MAX_PLAIN_SCALE) {
      // The inner cast restores the scale, and removes MySQL's ZEROFILL padding.
      return call.createResult(
          call.dialect()
              .formatCast(call.dialect().formatCast(call.getArg(0).sql(), sourceType), targetType));
    }
    if (sourceType.isTemporal() && targetType.isTemporal()) {
      return call.createResult(call.dialect().formatTemporalCast(call.getArg(0), targetType));
    }
    throw new UnsupportedPushdownException(
        "the source's cast from " + sourceType + " to " + targetType + " is not Spark's");
  }

  private static SqlExpression writeDirectCast(FunctionCallContext call) {
    return call.createResult(call.dialect().formatCast(call.getArg(0).sql(), call.getType()));
  }

  private static SqlExpression writeExactNumericCast(FunctionCallContext call) {
    SqlExpression stored = call.storedArgs().get(0);
    ScalarType sourceType = stored.type();
    ScalarType targetType = call.getType();
    boolean widens =
        targetType.isIntegral()
            ? sourceType.isIntegral()
                && sourceType.getIntegerDigits() <= targetType.getIntegerDigits()
            : sourceType.scale() <= targetType.scale() && canRepresent(targetType, stored.bound());
    if (widens) {
      // Sources compare exact numbers by value, and a cast would prevent the use of an index.
      return stored.withType(targetType);
    }
    ArithmeticRules.requireNonConstant(call);
    SqlExpression value = stored.toSparkValue();
    if (roundsThroughDouble(call, sourceType)) {
      String doubleSql = call.dialect().formatCast(value.sql(), ScalarType.DOUBLE);
      value =
          value
              .withSql(call.dialect().formatTruncate(doubleSql))
              .withType(ScalarType.DOUBLE)
              .withBound(value.bound() + 1);
    } else if (targetType.isIntegral() && sourceType.scale() > 0) {
      value =
          value
              .withSql(call.dialect().formatTruncate(call.dialect().formatAsDecimal(value)))
              .withType(ScalarType.createDecimal(Math.max(1, sourceType.getIntegerDigits()), 0));
    }
    return fitToResultType(call, value);
  }

  /**
   * Spark's checked cast of a decimal that is wider than a long to INT or narrower converts it to
   * DOUBLE first, so 0.99999999999999999999 becomes 1.
   */
  private static boolean roundsThroughDouble(FunctionCallContext call, ScalarType sourceType) {
    return call.call().arithmeticMode() != ArithmeticMode.LEGACY
        && call.getType().isIntegral()
        && !call.getType().hasKind(ScalarType.Kind.LONG)
        && sourceType.precision() > ArithmeticRules.LONG_DIGITS
        && sourceType.scale() + ScalarType.INT.getIntegerDigits() > DOUBLE_DIGITS;
  }

  private static SqlExpression writeCastFromDouble(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    ScalarType targetType = call.getType();
    ArithmeticRules.requireNonConstant(call);
    if (targetType.isIntegral()) {
      // With ANSI mode off, Spark clamps an out-of-range value. It also casts 2^63 to the maximum
      // BIGINT.
      UnsupportedPushdownException.throwUnless(
          canRepresent(targetType, value.bound())
              || (call.call().arithmeticMode() != ArithmeticMode.LEGACY
                  && !targetType.hasKind(ScalarType.Kind.LONG)),
          "Spark clamps a floating-point value that is out of range, and the source does not");
      return fitToResultType(call, value.withSql(call.dialect().formatTruncate(value.sql())));
    }
    UnsupportedPushdownException.throwUnless(
        value.bound() < SqlExpression.ANY_EXPONENT && targetType.precision() <= DOUBLE_DIGITS,
        "the source's cast from DOUBLE to " + targetType + " is not Spark's");
    String clampedSql =
        "CASE WHEN ABS("
            + value
            + ") >= 1e16 THEN 10000000000000000 ELSE "
            + call.dialect().formatShortestDecimal(value.sql())
            + " END";
    return fitToResultType(
        call, value.withSql(clampedSql).withType(ScalarType.createDecimal(47, 30)).withBound(17));
  }

  /**
   * Returns a CASE of {@code branches}. If none applies to a non-NULL {@code input}, it raises
   * {@code error} in ANSI mode, and is otherwise NULL.
   */
  static SqlExpression createCheckedResult(
      FunctionCallContext call, String branches, SqlExpression input, PushedError error) {
    boolean isAnsi = call.call().arithmeticMode() == ArithmeticMode.ANSI;
    SqlExpression result =
        call.createResult(
                "CASE" + branches + (isAnsi ? call.formatErrorBranch(input, error) : "") + " END")
            .withNullable(true);
    return isAnsi ? result.withCanFail() : result;
  }

  /** Returns whether {@code type} can represent every number with {@code digits} integer digits. */
  static boolean canRepresent(ScalarType type, int digits) {
    return type.isIntegral() ? digits < type.getIntegerDigits() : digits <= type.getIntegerDigits();
  }

  /**
   * Rounds {@code exactValue} half up to the call's type, and handles overflow by the call's mode.
   */
  static SqlExpression fitToResultType(FunctionCallContext call, SqlExpression exactValue) {
    ScalarType type = call.getType();
    SqlDialect dialect = call.dialect();
    UnsupportedPushdownException.throwUnless(
        type.scale() <= dialect.getLimits().maxScale(),
        "the result's scale exceeds the source's maximum decimal scale");
    SqlExpression value = exactValue;
    if (exactValue.type().scale() > type.scale()) {
      value =
          exactValue
              .withSql("ROUND(" + exactValue + ", " + type.scale() + ")")
              .withBound(exactValue.bound() + 1);
    }
    SqlExpression result = value.withType(type);
    if (canRepresent(type, value.bound())) {
      return type.isIntegral() ? result.withSql(dialect.formatCast(value.sql(), type)) : result;
    }
    result = result.withBound(type.getIntegerDigits());

    ArithmeticMode mode = call.call().arithmeticMode();
    if (mode == ArithmeticMode.ANSI) {
      return writeCheckedCast(dialect, value, type);
    }
    if (mode == ArithmeticMode.LEGACY && type.isIntegral()) {
      return result.withSql(
          dialect.formatCast(formatWrapAround(dialect.formatAsDecimal(value), type), type));
    }
    return result
        .withSql(
            "CASE WHEN "
                + value
                + formatRange(type)
                + " THEN "
                + dialect.formatCast(value.sql(), type)
                + " END")
        .withNullable(true);
  }

  /** Returns two's complement wrap-around, computed by modular arithmetic. */
  private static String formatWrapAround(String decimal, ScalarType type) {
    BigDecimal halfModulus = type.getMinValue().negate();
    BigDecimal modulus = halfModulus.add(halfModulus);
    return "(MOD(MOD("
        + decimal
        + ", "
        + modulus
        + ") + "
        + modulus.add(halfModulus)
        + ", "
        + modulus
        + ") - "
        + halfModulus
        + ")";
  }

  /** Writes a lossless numeric cast, or the cast of a timestamp to a date. */
  public static SqlExpression writeLosslessCast(FunctionCallContext call) {
    SqlExpression stored = call.storedArgs().get(0);
    ScalarType sourceType = stored.type();
    ScalarType targetType = call.getType();
    if (targetType.hasKind(ScalarType.Kind.DATE) && sourceType.isTimestamp()) {
      return call.createResult(
          SqlTemplates.fill(
              call.dialect().getDateTimeTemplates().toDate(), DateTimeRules.formatLocalArg(call)));
    }
    if (targetType.hasKind(ScalarType.Kind.DOUBLE)
        && (sourceType.isFloatingPoint()
            || (sourceType.isIntegral() && !sourceType.hasKind(ScalarType.Kind.LONG)))) {
      return writeDirectCast(call);
    }
    UnsupportedPushdownException.throwUnless(
        sourceType.isExactNumber() && targetType.isExactNumber(),
        "the source's cast from "
            + sourceType
            + " to "
            + targetType
            + " is not known to be Spark's");
    boolean widens =
        sourceType.scale() <= targetType.scale()
            && (sourceType.isIntegral() || !targetType.isIntegral())
            && sourceType.getIntegerDigits() <= targetType.getIntegerDigits();
    // Sources compare exact numbers by value, and a cast would prevent the use of an index.
    return widens
        ? stored.withType(targetType)
        : fitWithoutRounding(
            call, stored.toSparkValue(), getSignificantScale(call.call().getArg(0)));
  }

  /**
   * Returns the scale without trailing zeros. Spark sums a small decimal as its unscaled integer,
   * which it obtains by multiplying by a power of ten.
   */
  private static int getSignificantScale(Scalar number) {
    int scale = number.type().scale();
    return number instanceof Scalar.Call product
            && product.op() == Operator.MULTIPLY
            && product.getArg(1) instanceof Scalar.Literal factor
            && factor.value() instanceof BigDecimal value
        ? Math.min(
            scale,
            Math.max(0, product.getArg(0).type().scale() + value.stripTrailingZeros().scale()))
        : scale;
  }

  /**
   * As {@link #fitToResultType}, for a source whose rounding and wrap-around are not known to be
   * Spark's.
   */
  static SqlExpression fitWithoutRounding(
      FunctionCallContext call, SqlExpression exactValue, int scale) {
    ScalarType type = call.getType();
    SqlDialect dialect = call.dialect();
    UnsupportedPushdownException.throwUnless(
        scale <= type.scale(), "Spark rounds the result, and the source may round differently");
    SqlExpression result = exactValue.withType(type);
    if (canRepresent(type, exactValue.bound())) {
      return result.withSql(dialect.formatCast(exactValue.sql(), type));
    }
    ArithmeticRules.requireNonConstant(call);
    UnsupportedPushdownException.throwUnless(
        call.call().arithmeticMode() == ArithmeticMode.ANSI,
        "the result may overflow, and the source does not wrap around or return NULL as Spark does");
    boolean isCastOfSum =
        call.call().getArg(0) instanceof Scalar.Call inner
            && call.call().op() == Operator.CAST
            && (inner.op() == Operator.SUM || inner.op() == Operator.SUM_DISTINCT);
    UnsupportedPushdownException.throwUnless(
        isCastOfSum || dialect.supports(DialectCapability.ORDERED_EVALUATION),
        "the result may overflow, and the source may evaluate it for rows that a filter rejects");
    return writeCheckedCast(dialect, exactValue, type);
  }

  /** Returns a cast of {@code value} that raises an error if it is out of {@code type}'s range. */
  private static SqlExpression writeCheckedCast(
      SqlDialect dialect, SqlExpression value, ScalarType type) {
    String checkedSql =
        dialect.checksCast(type)
            ? value.sql()
            : dialect.formatFailIf("(" + value + " NOT" + formatRange(type) + ")", value.sql());
    return value
        .withType(type)
        .withSql(dialect.formatCast(checkedSql, type))
        .withBound(type.getIntegerDigits())
        .withCanFail();
  }

  static String formatRange(ScalarType type) {
    return " BETWEEN "
        + type.getMinValue().toPlainString()
        + " AND "
        + type.getMaxValue().toPlainString();
  }
}
