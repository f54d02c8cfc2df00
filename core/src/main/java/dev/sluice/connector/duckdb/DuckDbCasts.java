package dev.sluice.connector.duckdb;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.CastRules;

/** Spark's casts. */
final class DuckDbCasts {
  /** Above this scale, Spark formats a small decimal with an exponent if ANSI mode is off. */
  private static final int MAX_PLAIN_SCALE = 6;

  /** Every algorithm for formatting a DOUBLE agrees on this many digits. */
  private static final int DOUBLE_DIGITS = 15;

  private DuckDbCasts() {}

  static SqlExpression writeCast(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    ScalarType source = value.type();
    ScalarType target = call.getType();
    if (source.equals(target) || (source.isTimestamp() && target.isTimestamp())) {
      return value.withType(target);
    } else if (source.hasKind(ScalarType.Kind.STRING)) {
      return DuckDbStringCasts.writeCast(call);
    } else if (target.hasKind(ScalarType.Kind.STRING)) {
      return writeCastToString(call);
    } else if (source.isExactNumber() || source.isFloatingPoint()) {
      return writeCastFromNumber(call);
    } else if (source.hasKind(ScalarType.Kind.BOOLEAN)
        && (target.isIntegral() || target.isFloatingPoint())) {
      return call.createResult(DuckDbNumbers.formatCast(value, target)).withBound(1);
    } else if (source.isTemporal() && target.isTemporal()) {
      return call.createResult(
          DuckDbNumbers.formatCast(DuckDbDateTimes.formatFinite(value), target));
    }
    throw createUnsupportedException(call);
  }

  private static SqlExpression writeCastFromNumber(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    ScalarType source = value.type();
    ScalarType target = call.getType();
    if (target.isIntegral()) {
      return source.isExactNumber() ? writeExactToInteger(call) : writeFloatingPointToInteger(call);
    } else if (target.hasKind(ScalarType.Kind.DECIMAL)) {
      return source.isExactNumber() ? writeExactToDecimal(call) : writeFloatingPointToDecimal(call);
    } else if (target.isFloatingPoint()) {
      // Parsing a decimal's text rounds once, as Spark does, and not first to DOUBLE.
      boolean usesText =
          source.hasKind(ScalarType.Kind.DECIMAL) && target.hasKind(ScalarType.Kind.FLOAT);
      return call.createResult(
          DuckDbNumbers.formatCast(usesText ? formatText(value) : value, target));
    } else if (target.hasKind(ScalarType.Kind.BOOLEAN)) {
      return call.fillTemplate("({0} <> 0)");
    } else if (source.isIntegral() && target.hasKind(ScalarType.Kind.TIMESTAMP)) {
      String micros = DuckDbNumbers.preserveOverflow("(CAST({0} AS BIGINT) * 1000000)");
      return call.fillTemplate("make_timestamp(" + micros + ")");
    }
    throw createUnsupportedException(call);
  }

  static UnsupportedPushdownException createUnsupportedException(FunctionCallContext call) {
    return new UnsupportedPushdownException(
        "the native engine's cast from "
            + call.getArg(0).type()
            + " to "
            + call.getType()
            + " is not Spark's");
  }

  private static String formatText(Object value) {
    return DuckDbNumbers.formatCast(value, ScalarType.STRING);
  }

  private static SqlExpression writeExactToInteger(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    if (value.type().isIntegral()
        && value.type().getIntegerDigits() <= call.getType().getIntegerDigits()) {
      return call.createResult(DuckDbNumbers.formatCast(value, call.getType()))
          .withBound(value.bound());
    }
    // DuckDB's cast rounds, and Spark's truncates.
    String integer = value.type().scale() > 0 ? "trunc(" + value + ")" : value.sql();
    if (value.type().scale() > 0
        && value.type().precision() > DOUBLE_DIGITS
        && call.call().arithmeticMode() != ArithmeticMode.LEGACY
        && !call.getType().hasKind(ScalarType.Kind.LONG)) {
      // Spark's checked cast converts some decimals through DOUBLE, which can round them up.
      String rounded = "trunc(" + DuckDbNumbers.formatCast(value, ScalarType.DOUBLE) + ")";
      integer =
          DuckDbDialect.formatErrorIf(
              "abs(" + rounded + ") < 1e10 AND " + rounded + " <> " + integer,
              "decimal too close to an integer",
              integer);
    }
    boolean wrapsAround =
        call.call().arithmeticMode() == ArithmeticMode.LEGACY
            && !DuckDbNumbers.canRepresent(call.getType(), value.bound());
    return DuckDbNumbers.narrowInteger(
        call, wrapsAround ? "CAST(" + integer + " AS HUGEINT)" : integer, value.bound());
  }

  private static SqlExpression writeExactToDecimal(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    ScalarType target = call.getType();
    if (!value.type().isIntegral()) {
      return DuckDbNumbers.fitDecimal(call, value.sql(), value.bound(), value.type().scale());
    }
    if (!DuckDbNumbers.canRepresent(target, value.bound())) {
      return DuckDbNumbers.writeCastByMode(call, value);
    }
    ScalarType narrowestType =
        ScalarType.createDecimal(Math.max(1, value.bound() + target.scale()), target.scale());
    return call.createResult(DuckDbNumbers.formatCast(value, narrowestType))
        .withBound(value.bound());
  }

  private static SqlExpression writeFloatingPointToInteger(FunctionCallContext call) {
    ScalarType target = call.getType();
    String truncated = "trunc(" + DuckDbNumbers.formatCast(call.getArg(0), ScalarType.DOUBLE) + ")";
    if (call.call().arithmeticMode() == ArithmeticMode.LEGACY) {
      // Java converts to the narrower types through INT.
      return call.createResult(
          target.getIntegerDigits() >= ScalarType.INT.getIntegerDigits()
              ? formatClamp(truncated, target)
              : DuckDbNumbers.formatWrapAround(formatClamp(truncated, ScalarType.INT), target));
    }
    SqlExpression result = DuckDbNumbers.writeCastByMode(call, truncated);
    // Spark's range check accepts 2^63, because the maximum BIGINT rounds to it.
    return target.hasKind(ScalarType.Kind.LONG)
        ? result.withSql(
            "CASE WHEN "
                + truncated
                + " = "
                + 0x1p63
                + " THEN "
                + Long.MAX_VALUE
                + " ELSE "
                + result
                + " END")
        : result;
  }

  /** Returns Java's conversion of the DOUBLE {@code integer}, which has no fraction. */
  private static String formatClamp(String integer, ScalarType type) {
    return DuckDbNumbers.formatCast(
        "COALESCE(TRY_"
            + DuckDbNumbers.formatCast(integer, type)
            + ", CASE WHEN isnan("
            + integer
            + ") THEN 0 WHEN "
            + integer
            + " > 0 THEN "
            + type.getMaxValue()
            + " WHEN "
            + integer
            + " < 0 THEN "
            + type.getMinValue()
            + " END)",
        type);
  }

  /** Spark rounds the text of the DOUBLE value, and not its binary value. */
  private static SqlExpression writeFloatingPointToDecimal(FunctionCallContext call) {
    if (call.getType().precision() > DOUBLE_DIGITS && !CastRules.printsShortestDoubles()) {
      throw createUnsupportedException(call);
    }
    String text = formatText(DuckDbNumbers.formatCast(call.getArg(0), ScalarType.DOUBLE));
    ScalarType target = call.getType();
    if (target.getIntegerDigits() > 0) {
      return DuckDbNumbers.writeCastByMode(call, text);
    }
    // DuckDB rejects 5e-7 unless the type has an integer digit for the mantissa.
    DuckDbNumbers.requireIntegerDigits(1, target.scale());
    return DuckDbNumbers.writeCastByMode(
        call,
        (DuckDbNumbers.isAnsi(call) ? "" : "TRY_")
            + DuckDbNumbers.formatCast(
                text, ScalarType.createDecimal(target.precision() + 1, target.scale())));
  }

  private static SqlExpression writeCastToString(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    ScalarType source = value.type();
    if (source.hasKind(ScalarType.Kind.BOOLEAN) || source.isIntegral()) {
      return call.createResult(formatText(value));
    }
    if (source.isTemporal()) {
      return call.createResult(formatText(DuckDbDateTimes.formatWithFourDigitYear(value)));
    }
    if (source.hasKind(ScalarType.Kind.DECIMAL) && source.scale() <= MAX_PLAIN_SCALE) {
      // DuckDB omits the leading zero if the precision equals the scale.
      return call.createResult(
          formatText(
              DuckDbNumbers.formatCast(
                  value, ScalarType.createDecimal(source.precision() + 1, source.scale()))));
    }
    throw createUnsupportedException(call);
  }
}
