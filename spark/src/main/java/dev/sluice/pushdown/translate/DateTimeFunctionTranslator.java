package dev.sluice.pushdown.translate;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.CalendarUnit;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.catalyst.expressions.DateAddYMInterval;
import org.apache.spark.sql.catalyst.expressions.DateSub;
import org.apache.spark.sql.catalyst.expressions.DayName;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.MonthName;
import org.apache.spark.sql.catalyst.expressions.SecondsToTimestamp;
import org.apache.spark.sql.catalyst.expressions.TruncDate;
import org.apache.spark.sql.catalyst.expressions.UnixMicros;
import org.apache.spark.sql.internal.SQLConf;

/** Translates the date and time functions that do not map directly to an IR operator. */
final class DateTimeFunctionTranslator {
  private DateTimeFunctionTranslator() {}

  static Optional<Scalar> translateFunction(
      Expression expression, ScalarType type, ScalarTranslator scalarTranslator) {
    if (expression instanceof DateSub dateSub) {
      return Optional.of(
          Scalar.createCall(
              Operator.ADD_DAYS,
              type,
              scalarTranslator.translateExpression(dateSub.startDate()),
              negateDays(scalarTranslator.translateExpression(dateSub.days()))));
    }
    if (expression instanceof DateAddYMInterval dateAdd) {
      return Optional.of(
          Scalar.createCall(
              Operator.ADD_MONTHS,
              type,
              scalarTranslator.translateExpression(dateAdd.date()),
              Scalar.Literal.of(LiteralTranslator.getIntValue(dateAdd.interval()))));
    }
    if (expression instanceof TruncDate trunc) {
      CalendarUnit unit = parseUnit(trunc.format());
      UnsupportedPushdownException.throwUnless(
          unit.isLongerThanDay(), "Spark's trunc returns NULL for a unit shorter than WEEK");
      return Optional.of(
          Scalar.createCall(
              unit.getTruncation(), type, scalarTranslator.translateExpression(trunc.date())));
    }
    if (expression instanceof DayName || expression instanceof MonthName) {
      Scalar date = scalarTranslator.translateExpression(expression.children().head());
      return Optional.of(
          createFormatCall(date, Scalar.Literal.of(expression instanceof DayName ? "EEE" : "MMM")));
    }
    if (expression instanceof UnixMicros || expression instanceof SecondsToTimestamp) {
      Scalar value = scalarTranslator.translateExpression(expression.children().head());
      return Optional.of(
          expression instanceof UnixMicros
              ? countUnitsFromEpoch(value, ChronoUnit.MICROS)
              : addSecondsToEpoch(value));
    }
    return Optional.empty();
  }

  /** Formats a date, a local timestamp, or an instant in UTC. */
  static Scalar createFormatCall(Scalar value, Scalar pattern) {
    UnsupportedPushdownException.throwUnless(
        !SQLConf.get().legacyTimeParserPolicy().toString().equals("LEGACY"),
        "the legacy formatter uses another calendar");
    return Scalar.createCall(
        Operator.FORMAT_TIMESTAMP,
        ScalarType.STRING,
        LocalTimeConverter.castTemporal(value, ScalarType.TIMESTAMP_NTZ),
        pattern);
  }

  static Scalar addUnits(Scalar timestamp, Scalar count, ChronoUnit unit) {
    return Scalar.createCall(
        Operator.ADD_TIME_UNITS, timestamp.type(), timestamp, count, toMicros(unit.getDuration()));
  }

  /**
   * Returns the number of complete units from {@code start} to {@code end}, which have one type.
   */
  static Scalar countUnits(Scalar start, Scalar end, Duration unit) {
    return Scalar.createCall(
        Operator.TIME_UNITS_BETWEEN, ScalarType.LONG, start, end, toMicros(unit));
  }

  static Scalar countUnitsFromEpoch(Scalar timestamp, ChronoUnit unit) {
    return countUnits(
        LiteralTranslator.toLiteral(0L, timestamp.type()), timestamp, unit.getDuration());
  }

  static Scalar addSecondsToEpoch(Scalar seconds) {
    UnsupportedPushdownException.throwUnless(
        seconds.type().isIntegral(), "only an integer is converted to a timestamp");
    return addUnits(
        LiteralTranslator.toLiteral(0L, ScalarType.TIMESTAMP),
        removeWideningCast(seconds),
        ChronoUnit.SECONDS);
  }

  /** Returns {@code count} in its narrowest type, whose range shows that a sum cannot overflow. */
  static Scalar removeWideningCast(Scalar count) {
    return count instanceof Scalar.Call cast
            && cast.op() == Operator.CAST
            && cast.type().equals(ScalarType.LONG)
            && cast.getArg(0).type().isIntegral()
        ? cast.getArg(0)
        : count;
  }

  private static Scalar toMicros(Duration duration) {
    return Scalar.Literal.of(TimeUnit.MICROSECONDS.convert(duration));
  }

  private static Scalar negateDays(Scalar days) {
    return days instanceof Scalar.Literal literal && literal.value() instanceof BigDecimal number
        ? new Scalar.Literal(number.negate(), ScalarType.LONG)
        : Scalar.createCall(
            Operator.NEGATE,
            ScalarType.INT,
            Scalar.createCast(days, ScalarType.INT, ArithmeticMode.ANSI));
  }

  static CalendarUnit parseUnit(Expression unit) {
    return switch (LiteralTranslator.findString(unit).orElse("").toUpperCase(Locale.ROOT)) {
      case "YEAR", "YYYY", "YY" -> CalendarUnit.YEAR;
      case "QUARTER" -> CalendarUnit.QUARTER;
      case "MONTH", "MON", "MM" -> CalendarUnit.MONTH;
      case "WEEK" -> CalendarUnit.WEEK;
      case "DAY", "DD" -> CalendarUnit.DAY;
      case "HOUR" -> CalendarUnit.HOUR;
      case "MINUTE" -> CalendarUnit.MINUTE;
      case "SECOND" -> CalendarUnit.SECOND;
      default ->
          throw new UnsupportedPushdownException(
              "the truncation unit is not one of the constants from YEAR to SECOND");
    };
  }
}
