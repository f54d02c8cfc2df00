package dev.sluice.pushdown.translate;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.CalendarUnit;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.ZoneTransitions;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Converts between instants and the local times of one zone. Consecutive conversions are combined,
 * because each repeats its operand in the SQL. In UTC they are plain casts, which any dialect may
 * support.
 */
record LocalTimeConverter(ZoneId zone) {
  /** Returns the local time of a TIMESTAMP, and any other value unchanged. */
  Scalar toLocal(Scalar value) {
    if (!value.type().hasKind(ScalarType.Kind.TIMESTAMP) || isUtc()) {
      return value;
    }
    if (value instanceof Scalar.Literal literal && literal.value() instanceof LocalDateTime time) {
      return new Scalar.Literal(
          LocalDateTime.ofInstant(time.toInstant(ZoneOffset.UTC), zone), ScalarType.TIMESTAMP_NTZ);
    }
    Scalar operand = unwrapConversion(value);
    if (isZonedCall(value, Operator.TRUNCATE_IN_ZONE)) {
      Scalar.Call truncation = (Scalar.Call) value;
      CalendarUnit unit = getUnit(truncation);
      Scalar input = truncation.getArg(0);
      Scalar local =
          input.type().hasKind(ScalarType.Kind.TIMESTAMP)
              ? toLocal(input)
              : createCall(Operator.TO_LOCAL_TIMESTAMP, ScalarType.TIMESTAMP_NTZ, input);
      Scalar start = Scalar.createCall(unit.getTruncation(), ScalarType.TIMESTAMP_NTZ, local);
      // Fewer dates than timestamps are skipped, so a date needs a shorter table or none.
      boolean isDate =
          unit.isLongerThanDay() || (unit == CalendarUnit.DAY && !hasGapAcrossMidnight());
      operand = isDate ? castTemporal(start, ScalarType.DATE) : start;
    }
    return createCall(Operator.TO_LOCAL_TIMESTAMP, ScalarType.TIMESTAMP_NTZ, operand);
  }

  /** As {@link #toLocal}, with the type TIMESTAMP_NTZ. */
  Scalar toLocalTimestamp(Scalar value) {
    return castTemporal(toLocal(value), ScalarType.TIMESTAMP_NTZ);
  }

  /** Returns the instant of a local timestamp, or the first instant of a date. */
  Scalar toInstant(Scalar local) {
    if (isUtc()) {
      return castTemporal(local, ScalarType.TIMESTAMP);
    }
    Scalar instant =
        isZonedCall(local, Operator.TO_LOCAL_TIMESTAMP) ? ((Scalar.Call) local).getArg(0) : local;
    return createCall(
        Operator.FROM_LOCAL_TIMESTAMP,
        ScalarType.TIMESTAMP,
        instant.type().equals(ScalarType.TIMESTAMP) ? instant : local);
  }

  Scalar truncateInstant(Scalar instant, CalendarUnit unit) {
    if (isUtc() || unit == CalendarUnit.SECOND) {
      return Scalar.createCall(unit.getTruncation(), instant.type(), instant);
    }
    return Scalar.createCall(
        Operator.TRUNCATE_IN_ZONE,
        instant.type(),
        unwrapConversion(instant),
        Scalar.Literal.of(zone.getId()),
        Scalar.Literal.of(unit.name()),
        Scalar.Literal.of(keepsOffsetInTruncation()));
  }

  /** Adds days to the local time of {@code timestamp}. */
  Scalar addDays(Scalar timestamp, Scalar days) {
    UnaryOperator<Scalar> addition =
        value -> DateTimeFunctionTranslator.addUnits(value, days, ChronoUnit.DAYS);
    return timestamp.type().hasKind(ScalarType.Kind.TIMESTAMP)
        ? correctOffset(timestamp, addition.apply(timestamp), addition.apply(toLocal(timestamp)))
        : addition.apply(timestamp);
  }

  Scalar addMonths(Scalar timestamp, Scalar months) {
    Scalar local =
        Scalar.createCall(
            Operator.ADD_MONTHS, ScalarType.TIMESTAMP_NTZ, toLocalTimestamp(timestamp), months);
    if (!timestamp.type().hasKind(ScalarType.Kind.TIMESTAMP)) {
      return local;
    } else if (zone.getRules().isFixedOffset()) {
      return toInstant(local);
    }
    Scalar negatedOffset = Scalar.createCall(Operator.NEGATE, ScalarType.INT, getOffset(timestamp));
    Scalar candidate =
        castTemporal(
            DateTimeFunctionTranslator.addUnits(local, negatedOffset, ChronoUnit.SECONDS),
            ScalarType.TIMESTAMP);
    return correctOffset(timestamp, candidate, local);
  }

  /**
   * Returns the instant of {@code local}. Java keeps the offset of {@code original} if it is valid,
   * which results in {@code candidate}.
   */
  private Scalar correctOffset(Scalar original, Scalar candidate, Scalar local) {
    if (zone.getRules().isFixedOffset()) {
      return candidate;
    }
    Scalar correction =
        Scalar.createCall(
            Operator.CASE,
            ScalarType.INT,
            Scalar.createPredicate(Operator.EQUAL, getOffset(candidate), getOffset(original)),
            Scalar.Literal.of(0),
            Scalar.createCall(
                Operator.SUBTRACT, ScalarType.INT, getOffset(original), getOffset(local)));
    return DateTimeFunctionTranslator.addUnits(candidate, correction, ChronoUnit.SECONDS);
  }

  static CalendarUnit getUnit(Scalar.Call truncation) {
    return CalendarUnit.valueOf(String.valueOf(((Scalar.Literal) truncation.getArg(2)).value()));
  }

  /** Returns the IR's cast, which interprets a TIMESTAMP in UTC. */
  static Scalar castTemporal(Scalar value, ScalarType type) {
    return Scalar.createCast(value, type, ArithmeticMode.ANSI);
  }

  boolean isUtc() {
    return zone.equals(ZoneOffset.UTC);
  }

  private Scalar getOffset(Scalar timestamp) {
    return createCall(Operator.UTC_OFFSET, ScalarType.INT, timestamp);
  }

  /**
   * Returns the local value that {@code instant} is converted from, which the zone's operators
   * accept.
   */
  private Scalar unwrapConversion(Scalar instant) {
    Scalar local =
        isZonedCall(instant, Operator.FROM_LOCAL_TIMESTAMP)
            ? ((Scalar.Call) instant).getArg(0)
            : instant;
    return local.type().equals(ScalarType.TIMESTAMP) ? instant : local;
  }

  private boolean isZonedCall(Scalar value, Operator op) {
    return value instanceof Scalar.Call call
        && call.op() == op
        && call.getArg(1).equals(Scalar.Literal.of(zone.getId()));
  }

  private Scalar createCall(Operator op, ScalarType type, Scalar value) {
    return Scalar.createCall(op, type, value, Scalar.Literal.of(zone.getId()));
  }

  private boolean hasGapAcrossMidnight() {
    return ZoneTransitions.findTransitions(zone).stream()
        .anyMatch(transition ->
            CalendarUnit.DAY
                .getNextStart(transition.getDateTimeBefore())
                .isBefore(transition.getDateTimeAfter()));
  }

  /** Spark's versions differ for a month that starts twice, as November 2020 did in Cuba. */
  private static boolean keepsOffsetInTruncation() {
    long start =
        DateTimeUtils.truncTimestamp(
            DateTimeUtils.instantToMicros(Instant.parse("2020-11-15T00:00:00Z")),
            DateTimeUtils.parseTruncLevel(UTF8String.fromString("MONTH")),
            ZoneId.of("America/Havana"));
    return start == DateTimeUtils.instantToMicros(Instant.parse("2020-11-01T05:00:00Z"));
  }
}
