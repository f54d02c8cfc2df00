package dev.sluice.pushdown.translate;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.ConvertTimezone;
import org.apache.spark.sql.catalyst.expressions.DateFormatClass;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.FromUTCTimestamp;
import org.apache.spark.sql.catalyst.expressions.FromUnixTime;
import org.apache.spark.sql.catalyst.expressions.Hour;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Minute;
import org.apache.spark.sql.catalyst.expressions.Second;
import org.apache.spark.sql.catalyst.expressions.TimeZoneAwareExpression;
import org.apache.spark.sql.catalyst.expressions.TimestampAdd;
import org.apache.spark.sql.catalyst.expressions.TimestampAddInterval;
import org.apache.spark.sql.catalyst.expressions.TimestampAddYMInterval;
import org.apache.spark.sql.catalyst.expressions.TimestampDiff;
import org.apache.spark.sql.catalyst.expressions.ToUTCTimestamp;
import org.apache.spark.sql.catalyst.expressions.ToUnixTimestamp;
import org.apache.spark.sql.catalyst.expressions.TruncTimestamp;
import org.apache.spark.sql.catalyst.expressions.UnixTimestamp;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.jspecify.annotations.Nullable;

/** Translates the expressions that have a time zone. Each is computed on the local timestamp. */
final class ZonedFunctionTranslator {
  private static final long MICROS_PER_DAY = TimeUnit.DAYS.toMicros(1);
  private static final Map<Class<?>, Operator> FIELD_OPERATORS =
      Map.of(
          Hour.class, Operator.HOUR, Minute.class, Operator.MINUTE, Second.class, Operator.SECOND);

  /** The units of timestampadd and timestampdiff, apart from those that count months. */
  private static final Map<String, ChronoUnit> FIXED_UNITS =
      Map.of(
          "MICROSECOND",
          ChronoUnit.MICROS,
          "MILLISECOND",
          ChronoUnit.MILLIS,
          "SECOND",
          ChronoUnit.SECONDS,
          "MINUTE",
          ChronoUnit.MINUTES,
          "HOUR",
          ChronoUnit.HOURS,
          "DAY",
          ChronoUnit.DAYS,
          "WEEK",
          ChronoUnit.WEEKS);

  private static final Map<String, Integer> MONTHS_BY_UNIT =
      Map.of("MONTH", 1, "QUARTER", 3, "YEAR", 12);

  private final ScalarTranslator scalarTranslator;
  private final LocalTimeConverter converter;

  private ZonedFunctionTranslator(ScalarTranslator scalarTranslator, LocalTimeConverter converter) {
    this.scalarTranslator = scalarTranslator;
    this.converter = converter;
  }

  static Optional<Scalar> translateFunction(
      Expression expression, ScalarType type, ScalarTranslator scalarTranslator) {
    if (expression instanceof FromUTCTimestamp || expression instanceof ToUTCTimestamp) {
      Scalar instant = scalarTranslator.translateExpression(expression.children().head());
      LocalTimeConverter converter = parseZone(expression.children().last(), scalarTranslator);
      return Optional.of(
          expression instanceof FromUTCTimestamp
              ? LocalTimeConverter.castTemporal(converter.toLocal(instant), type)
              : converter.toInstant(
                  LocalTimeConverter.castTemporal(instant, ScalarType.TIMESTAMP_NTZ)));
    }
    if (expression instanceof ConvertTimezone conversion) {
      Scalar instant =
          parseZone(conversion.sourceTz(), scalarTranslator)
              .toInstant(scalarTranslator.translateExpression(conversion.sourceTs()));
      return Optional.of(
          parseZone(conversion.targetTz(), scalarTranslator).toLocalTimestamp(instant));
    }
    if (!(expression instanceof TimeZoneAwareExpression zoneAware)
        || zoneAware.timeZoneId().isEmpty()) {
      return Optional.empty();
    }
    return Optional.ofNullable(
        new ZonedFunctionTranslator(scalarTranslator, createConverter(expression, scalarTranslator))
            .translateZoned(expression, type));
  }

  /** Returns the converter for the operands of {@code expression}, which has a time zone. */
  static LocalTimeConverter createConverter(
      Expression expression, ScalarTranslator scalarTranslator) {
    boolean usesZone =
        expression instanceof FromUnixTime
            || expression instanceof UnixTimestamp
            || expression instanceof ToUnixTimestamp
            || expression.dataType().equals(DataTypes.TimestampType)
            || expression
                .children()
                .exists(child -> child.dataType().equals(DataTypes.TimestampType));
    return createConverter(
        usesZone ? ((TimeZoneAwareExpression) expression).timeZoneId().get() : "UTC",
        scalarTranslator);
  }

  private static LocalTimeConverter parseZone(
      Expression zoneId, ScalarTranslator scalarTranslator) {
    return createConverter(
        LiteralTranslator.findString(zoneId)
            .orElseThrow(() -> new UnsupportedPushdownException("the time zone is not a constant")),
        scalarTranslator);
  }

  private static LocalTimeConverter createConverter(
      String zoneId, ScalarTranslator scalarTranslator) {
    try {
      LocalTimeConverter converter =
          new LocalTimeConverter(DateTimeUtils.getZoneId(zoneId).normalized());
      UnsupportedPushdownException.throwUnless(
          converter.isUtc() || scalarTranslator.supports(Operator.TO_LOCAL_TIMESTAMP),
          "the expression depends on the rules of the time zone " + zoneId);
      return converter;
    } catch (DateTimeException e) {
      throw new UnsupportedPushdownException("the time zone " + zoneId + " is invalid");
    }
  }

  private @Nullable Scalar translateZoned(Expression expression, ScalarType type) {
    Operator field = FIELD_OPERATORS.get(expression.getClass());
    if (field != null) {
      return Scalar.createCall(field, type, converter.toLocal(translateChild(expression, 0)));
    } else if (expression instanceof Cast cast) {
      return translateCast(cast, type);
    } else if (expression instanceof TruncTimestamp trunc) {
      return converter.truncateInstant(
          translateChild(trunc, 1), DateTimeFunctionTranslator.parseUnit(trunc.format()));
    } else if (expression instanceof TimestampAddInterval addition
        && addition.interval() instanceof Literal interval
        && interval.dataType() instanceof DayTimeIntervalType
        && interval.value() instanceof Long micros) {
      return addInterval(translateChild(addition, 0), micros);
    } else if (expression instanceof TimestampAddYMInterval addition) {
      return converter.addMonths(
          translateChild(addition, 0),
          Scalar.Literal.of(LiteralTranslator.getIntValue(addition.interval())));
    } else if (expression instanceof TimestampAdd addition) {
      return translateAddition(addition);
    } else if (expression instanceof TimestampDiff difference) {
      return translateDifference(difference);
    } else if (expression instanceof DateFormatClass) {
      return DateTimeFunctionTranslator.createFormatCall(
          converter.toLocal(translateChild(expression, 0)), translateChild(expression, 1));
    } else if (expression instanceof FromUnixTime) {
      Scalar instant = DateTimeFunctionTranslator.addSecondsToEpoch(translateChild(expression, 0));
      return DateTimeFunctionTranslator.createFormatCall(
          converter.toLocal(instant), translateChild(expression, 1));
    } else if (expression instanceof UnixTimestamp || expression instanceof ToUnixTimestamp) {
      return translateUnixTimestamp(expression);
    }
    return null;
  }

  private Scalar translateChild(Expression expression, int index) {
    return scalarTranslator.translateExpression(expression.children().apply(index));
  }

  private Scalar translateCast(Cast cast, ScalarType type) {
    Scalar value = translateChild(cast, 0);
    ArithmeticMode mode = LiteralTranslator.toArithmeticMode(cast.evalMode());
    if (value.type().isTemporal()
        && type.equals(ScalarType.STRING)
        && scalarTranslator.supports(Operator.FORMAT_TIMESTAMP)) {
      Scalar local = converter.toLocal(value);
      return scalarTranslator.hasExtendedFunctions()
          ? Scalar.createCast(local, type, mode)
          : formatAsString(local);
    } else if (value.type().hasKind(ScalarType.Kind.TIMESTAMP) && type.isTemporal()) {
      return type.equals(value.type())
          ? value
          : Scalar.createCast(converter.toLocal(value), type, mode);
    } else if (value.type().hasKind(ScalarType.Kind.TIMESTAMP) && type.equals(ScalarType.LONG)) {
      return Scalar.createCall(Operator.EPOCH_SECONDS, type, value);
    } else if (type.hasKind(ScalarType.Kind.TIMESTAMP) && value.type().isTemporal()) {
      return converter.toInstant(value);
    } else if (type.hasKind(ScalarType.Kind.TIMESTAMP) && value.type().equals(ScalarType.STRING)) {
      return converter.toInstant(Scalar.createCast(value, ScalarType.TIMESTAMP_NTZ, mode));
    } else if (value.type().equals(ScalarType.STRING) && !scalarTranslator.hasExtendedFunctions()) {
      LiteralTranslator.requireCurrentParser(type);
    }
    return new Scalar.Call(Operator.CAST, List.of(value), type, mode);
  }

  /** Spark omits the trailing zeros of a fraction. */
  private static Scalar formatAsString(Scalar local) {
    if (!local.type().isTimestamp()) {
      return DateTimeFunctionTranslator.createFormatCall(local, Scalar.Literal.of("yyyy-MM-dd"));
    }
    Scalar text =
        DateTimeFunctionTranslator.createFormatCall(
            local, Scalar.Literal.of("yyyy-MM-dd HH:mm:ss.SSSSSS"));
    for (String suffix : List.of("0", ".")) {
      text =
          Scalar.createCall(
              Operator.TRIM_RIGHT, ScalarType.STRING, text, Scalar.Literal.of(suffix));
    }
    return text;
  }

  /** Spark adds the whole days in local time, and then the rest to the instant. */
  private Scalar addInterval(Scalar start, long micros) {
    long days = micros / MICROS_PER_DAY;
    long remainder = micros % MICROS_PER_DAY;
    Scalar sum = days == 0 ? start : converter.addDays(start, Scalar.Literal.of(days));
    return remainder == 0
        ? sum
        : DateTimeFunctionTranslator.addUnits(sum, Scalar.Literal.of(remainder), ChronoUnit.MICROS);
  }

  private @Nullable Scalar translateAddition(TimestampAdd addition) {
    String unitName = addition.unit().toUpperCase(Locale.ROOT);
    Scalar count = DateTimeFunctionTranslator.removeWideningCast(translateChild(addition, 0));
    Scalar start = translateChild(addition, 1);
    ChronoUnit unit = FIXED_UNITS.get(unitName);
    Integer months = MONTHS_BY_UNIT.get(unitName);
    if (unit != null) {
      return unit.isDateBased()
          ? converter.addDays(start, multiplyCount(count, (int) unit.getDuration().toDays()))
          : DateTimeFunctionTranslator.addUnits(start, count, unit);
    }
    return months == null ? null : converter.addMonths(start, multiplyCount(count, months));
  }

  /** Returns an INT. As in Spark, an overflow is an error in any mode. */
  private static Scalar multiplyCount(Scalar count, int factor) {
    if (count instanceof Scalar.Literal literal
        && literal.value() instanceof BigDecimal number
        && number.precision() < 9) {
      return Scalar.Literal.of(number.intValue() * factor);
    }
    Scalar integer = Scalar.createCast(count, ScalarType.INT, ArithmeticMode.ANSI);
    return factor == 1
        ? integer
        : Scalar.createCall(Operator.MULTIPLY, ScalarType.INT, integer, Scalar.Literal.of(factor));
  }

  private @Nullable Scalar translateDifference(TimestampDiff difference) {
    String unitName = difference.unit().toUpperCase(Locale.ROOT);
    Scalar start = converter.toLocalTimestamp(translateChild(difference, 0));
    Scalar end = converter.toLocalTimestamp(translateChild(difference, 1));
    ChronoUnit unit = FIXED_UNITS.get(unitName);
    Integer months = MONTHS_BY_UNIT.get(unitName);
    if (unit != null) {
      return DateTimeFunctionTranslator.countUnits(start, end, unit.getDuration());
    } else if (months == null) {
      return null;
    }
    Scalar monthCount = Scalar.createCall(Operator.MONTHS_BETWEEN, ScalarType.LONG, start, end);
    return months == 1
        ? monthCount
        : Scalar.createCall(
            Operator.INTEGER_DIVIDE, ScalarType.LONG, monthCount, Scalar.Literal.of((long) months));
  }

  /** Spark ignores the format for a date or a timestamp, and reads a local timestamp as UTC. */
  private @Nullable Scalar translateUnixTimestamp(Expression expression) {
    Scalar value = translateChild(expression, 0);
    if (!value.type().isTemporal()
        || LiteralTranslator.findString(expression.children().last()).isEmpty()) {
      return null;
    }
    return DateTimeFunctionTranslator.countUnitsFromEpoch(
        value.type().isTimestamp() ? value : converter.toInstant(value), ChronoUnit.SECONDS);
  }
}
