package dev.sluice.pushdown.translate;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Converts Spark's literals to IR literals. */
public final class LiteralTranslator {
  private LiteralTranslator() {}

  public static Scalar.Literal toLiteral(@Nullable Object value, ScalarType type) {
    if (value == null) {
      return new Scalar.Literal(null, type);
    }
    return new Scalar.Literal(
        switch (type.kind()) {
          case BOOLEAN -> value;
          case BYTE, SHORT, INT, LONG -> BigDecimal.valueOf(((Number) value).longValue());
          case DECIMAL -> ((Decimal) value).toJavaBigDecimal();
          case FLOAT, DOUBLE -> Double.valueOf(((Number) value).doubleValue());
          case STRING -> toValidString((UTF8String) value);
          case BINARY -> ByteBuffer.wrap((byte[]) value);
          case DATE -> LocalDate.ofEpochDay((Integer) value);
          case TIMESTAMP, TIMESTAMP_NTZ ->
              LocalDate.EPOCH.atStartOfDay().plus((Long) value, ChronoUnit.MICROS);
          case ARRAY ->
              throw new UnsupportedPushdownException(
                  "the source's arrays differ from Spark's in bounds and ordering");
        },
        type);
  }

  static String toValidString(UTF8String value) {
    UnsupportedPushdownException.throwUnless(value.isValid(), "the string is not valid UTF-8");
    return value.toString();
  }

  /** Returns the value of {@code expression} if it is a non-NULL string literal. */
  static Optional<String> findString(Expression expression) {
    return expression instanceof Literal literal && literal.value() instanceof UTF8String value
        ? Optional.of(toValidString(value))
        : Optional.empty();
  }

  /** Returns the value of a non-NULL INT literal, and rejects any other expression. */
  public static int getIntValue(Expression expression) {
    if (expression instanceof Literal literal && literal.value() instanceof Integer value) {
      return value;
    }
    throw new UnsupportedPushdownException(
        "the translation is exact only with a constant argument");
  }

  /**
   * Rejects a cast from a string to {@code type} if Spark parses it differently from its latest
   * version.
   */
  static void requireCurrentParser(ScalarType type) {
    UnsupportedPushdownException.throwUnless(
        !type.hasKind(ScalarType.Kind.DECIMAL)
            || Decimal.fromString(UTF8String.fromString("0e99")) != null,
        "this version of Spark rejects a decimal zero with a large exponent, and the source does not");
  }

  /** Converts Spark's EvalMode. */
  static ArithmeticMode toArithmeticMode(Object evalMode) {
    return switch (evalMode.toString()) {
      case "ANSI" -> ArithmeticMode.ANSI;
      case "TRY" -> ArithmeticMode.TRY;
      default -> ArithmeticMode.LEGACY;
    };
  }

  static ArithmeticMode getArithmeticMode(boolean ansiEnabled) {
    return ansiEnabled ? ArithmeticMode.ANSI : ArithmeticMode.LEGACY;
  }
}
