package dev.sluice.sql.function;

import dev.sluice.ir.CalendarUnit;
import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlLiterals;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * The operators that have a time zone, in any dialect. Each adds offsets that it looks up by its
 * argument, so a truncation does not nest one look-up in another.
 */
public final class TimeZoneRules {
  /** A dialect's SQL for offsets. Each timestamp is a stored value. */
  public interface OffsetWriter {
    /** Returns the integer offset of {@code key} in a {@code table} that is not constant. */
    String formatLookup(SqlExpression key, OffsetTable table);

    /** As {@link #formatLookup}, for any table. */
    default String formatOffset(SqlExpression key, OffsetTable table) {
      return table.isConstant()
          ? SqlLiterals.parenthesizeNegative(table.formatOffsets())
          : formatLookup(key, table);
    }

    /**
     * Returns {@code value} minus the offset of {@code key} if {@code type} is TIMESTAMP, and
     * otherwise their sum. {@code value} is less than a year from {@code key}.
     */
    SqlExpression applyOffset(
        SqlExpression value, SqlExpression key, OffsetTable table, ScalarType type);
  }

  private final FunctionCallContext call;
  private final OffsetWriter writer;
  private final ZoneId zone;
  private final ScalarType argumentType;
  private final SqlExpression key;

  private TimeZoneRules(FunctionCallContext call, OffsetWriter writer) {
    SqlExpression argument = call.storedArgs().get(0);
    this.call = call;
    this.writer = writer;
    this.zone = ZoneId.of(call.getStringArg(1));
    this.argumentType = argument.type();
    this.key =
        argumentType.isTimestamp()
            ? argument
            : call.writeOperator(Operator.CAST, ScalarType.TIMESTAMP_NTZ, argument);
  }

  public static FunctionRewriter addRules(FunctionRewriter rules, OffsetWriter writer) {
    return rules
        .with(Operator.TO_LOCAL_TIMESTAMP, call -> new TimeZoneRules(call, writer).writeLocalTime())
        .with(Operator.FROM_LOCAL_TIMESTAMP, call -> new TimeZoneRules(call, writer).writeInstant())
        .with(Operator.UTC_OFFSET, call -> new TimeZoneRules(call, writer).writeOffset())
        .with(Operator.TRUNCATE_IN_ZONE, call -> new TimeZoneRules(call, writer).writeTruncation());
  }

  private SqlExpression writeLocalTime() {
    OffsetTable table =
        createTable(
            this::findSteps, time -> getSecondsBetween(time, toZoned(time).toLocalDateTime()));
    return table.offsets().equals(List.of(0)) && key.type().equals(ScalarType.TIMESTAMP_NTZ)
        ? key
        : writer.applyOffset(key, key, table, ScalarType.TIMESTAMP_NTZ);
  }

  private SqlExpression writeInstant() {
    OffsetTable table =
        isInstant()
            ? createTable(
                transition ->
                    findSteps(transition)
                        .flatMap(time -> Stream.of(time, time.minus(transition.getDuration()))),
                time -> getOffsetBetween(toZoned(time).withEarlierOffsetAtOverlap(), time))
            : createUtcOffsetTable();
    return writer.applyOffset(key, key, table, ScalarType.TIMESTAMP);
  }

  private SqlExpression writeOffset() {
    return call.createResult(writer.formatOffset(key, createUtcOffsetTable())).withBound(5);
  }

  private OffsetTable createUtcOffsetTable() {
    return createTable(
        this::findSteps,
        time ->
            isInstant()
                ? toZoned(time).getOffset().getTotalSeconds()
                : getOffsetBetween(toZoned(time), time));
  }

  private SqlExpression writeTruncation() {
    CalendarUnit unit = CalendarUnit.valueOf(call.getStringArg(2));
    OffsetTable table =
        createTable(
            transition -> findTruncationSteps(transition, unit),
            time -> {
              ZonedDateTime zoned = toZoned(time);
              LocalDateTime start = unit.getStart(zoned.toLocalDateTime());
              return getOffsetBetween(resolveStart(start, zoned.getOffset(), unit), start);
            });
    SqlExpression start =
        call.writeOperator(unit.getTruncation(), ScalarType.TIMESTAMP_NTZ, writeLocalTime());
    return writer.applyOffset(start, key, table, ScalarType.TIMESTAMP);
  }

  /** Spark's resolution of a unit's {@code start} that the zone repeats or skips. */
  private ZonedDateTime resolveStart(
      LocalDateTime start, ZoneOffset originalOffset, CalendarUnit unit) {
    boolean keepsOffset =
        call.getConstantArg(3, Boolean.class)
            && zone.getRules().isValidOffset(start, originalOffset);
    return unit.isLongerThanDay() && !keepsOffset
        ? start.toLocalDate().atStartOfDay(zone)
        : ZonedDateTime.ofLocal(start, zone, originalOffset);
  }

  private OffsetTable createTable(
      Function<ZoneOffsetTransition, Stream<LocalDateTime>> stepFinder,
      ToIntFunction<LocalDateTime> offsetFunction) {
    // Only the midnights matter for a date, which omits most steps.
    return OffsetTable.create(
        zone,
        argumentType.isTimestamp()
            ? stepFinder
            : stepFinder.andThen(steps ->
                steps
                    .map(CalendarUnit.DAY::roundUp)
                    .flatMap(day -> Stream.of(day, day.plusDays(1)))),
        time ->
            offsetFunction.applyAsInt(
                argumentType.isTimestamp() ? time : CalendarUnit.DAY.getStart(time)));
  }

  private Stream<LocalDateTime> findSteps(ZoneOffsetTransition transition) {
    return isInstant()
        ? Stream.of(LocalDateTime.ofInstant(transition.getInstant(), ZoneOffset.UTC))
        : Stream.of(transition.getDateTimeBefore(), transition.getDateTimeAfter());
  }

  /** The offset at a unit's start changes only at a transition, or in the units that follow it. */
  private Stream<LocalDateTime> findTruncationSteps(
      ZoneOffsetTransition transition, CalendarUnit unit) {
    Stream<LocalDateTime> starts =
        Stream.of(transition.getDateTimeBefore(), transition.getDateTimeAfter())
            .flatMap(time -> Stream.of(unit.roundUp(time), unit.getNextStart(time)))
            .distinct();
    return Stream.concat(
        findSteps(transition),
        starts.flatMap(start ->
            isInstant()
                ? Stream.of(transition.getOffsetBefore(), transition.getOffsetAfter())
                    .map(offset -> start.minusSeconds(offset.getTotalSeconds()))
                : Stream.of(start, start.minus(transition.getDuration()))));
  }

  private boolean isInstant() {
    return argumentType.hasKind(ScalarType.Kind.TIMESTAMP);
  }

  /** Returns the instant that the value {@code time} of the argument stands for. */
  private ZonedDateTime toZoned(LocalDateTime time) {
    if (isInstant()) {
      return time.toInstant(ZoneOffset.UTC).atZone(zone);
    }
    return argumentType.isTimestamp() ? time.atZone(zone) : time.toLocalDate().atStartOfDay(zone);
  }

  private static int getOffsetBetween(ZonedDateTime instant, LocalDateTime localTime) {
    return (int) (OffsetTable.toSecond(localTime) - instant.toEpochSecond());
  }

  private static int getSecondsBetween(LocalDateTime start, LocalDateTime end) {
    return (int) (OffsetTable.toSecond(end) - OffsetTable.toSecond(start));
  }
}
