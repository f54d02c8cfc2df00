package dev.sluice.connector.mysql;

import static dev.sluice.sql.function.DateTimeRules.MICROS_PER_SECOND;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlTemplates;
import dev.sluice.sql.function.DateTimePattern;
import dev.sluice.sql.function.DateTimeRules;
import dev.sluice.sql.function.OffsetTable;
import dev.sluice.sql.function.TimeZoneRules;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The rules of the date and timestamp functions. A timestamp is a DATETIME in UTC, or an {@link
 * EpochCount} if it could be out of that type's range.
 */
final class MySqlDateTimes implements TimeZoneRules.OffsetWriter {

  /** The names of months and days are computed, because the server's depend on lc_time_names. */
  private static final DateTimePattern PATTERN =
      new DateTimePattern(
          Map.ofEntries(
              Map.entry("yyyy", "%Y"),
              Map.entry("yy", "%y"),
              Map.entry("MM", "%m"),
              Map.entry("M", "%c"),
              Map.entry("DDD", "%j"),
              Map.entry("dd", "%d"),
              Map.entry("d", "%e"),
              Map.entry("HH", "%H"),
              Map.entry("H", "%k"),
              Map.entry("hh", "%h"),
              Map.entry("h", "%l"),
              Map.entry("a", "%p"),
              Map.entry("mm", "%i"),
              Map.entry("ss", "%s"),
              Map.entry("SSSSSS", "%f")),
          text -> text.replace("%", "%%"));

  private static final String MONTH_NAME =
      "ELT(MONTH({0}), 'January', 'February', 'March', 'April', 'May', 'June', 'July', 'August', 'September', 'October', 'November', 'December')";
  private static final String DAY_NAME =
      "ELT(DAYOFWEEK({0}), 'Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday')";
  private static final Map<String, String> COMPUTED_FIELDS =
      Map.of(
          "MMMM",
          MONTH_NAME,
          "MMM",
          "LEFT(" + MONTH_NAME + ", 3)",
          "EEEE",
          DAY_NAME,
          "EEE",
          "LEFT(" + DAY_NAME + ", 3)",
          "E",
          "LEFT(" + DAY_NAME + ", 3)",
          "Q",
          "QUARTER({0})",
          "SSS",
          "LEFT(DATE_FORMAT({0}, '%f'), 3)");

  private static final String LOOKUP_PREFIX = "CAST(ELT(INTERVAL(";

  private MySqlDateTimes() {}

  /** Returns whether the statement {@code sql} looks up a time zone's offset. */
  static boolean hasOffsetLookup(String sql) {
    return sql.contains(LOOKUP_PREFIX);
  }

  static FunctionRewriter addRules(FunctionRewriter rules) {
    return TimeZoneRules.addRules(rules, new MySqlDateTimes())
        .with(Operator.YEAR, MySqlDateTimes::writeYear)
        .with(Operator.QUARTER, createFieldRule("QUARTER({0})", 1))
        .with(Operator.MONTH, createFieldRule("MONTH({0})", 2))
        .with(Operator.DAY, createFieldRule("DAYOFMONTH({0})", 2))
        .with(Operator.DAY_OF_WEEK, createFieldRule("DAYOFWEEK({0})", 1))
        .with(Operator.WEEKDAY, createFieldRule("WEEKDAY({0})", 1))
        .with(Operator.DAY_OF_YEAR, createFieldRule("DAYOFYEAR({0})", 3))
        .with(Operator.WEEK_OF_YEAR, createFieldRule("WEEK({0}, 3)", 2))
        .with(Operator.HOUR, createFieldRule("HOUR({0})", 2))
        .with(Operator.MINUTE, createFieldRule("MINUTE({0})", 2))
        .with(Operator.SECOND, createFieldRule("SECOND({0})", 2))
        .with(
            Operator.ADD_DAYS, call -> writeAddition(DateTimeRules.requireSmallOffset(call, 7), ""))
        .with(
            Operator.ADD_TIME_UNITS,
            call -> writeAddition(DateTimeRules.requireSmallDuration(call), " * " + call.getArg(2)))
        .with(Operator.ADD_MONTHS, MySqlDateTimes::writeAddMonths)
        .with(
            Operator.DAYS_BETWEEN,
            call ->
                call.createResult("(" + getCountArg(call, 0) + " - " + getCountArg(call, 1) + ")")
                    .withBound(8))
        .with(
            Operator.TIME_UNITS_BETWEEN,
            call ->
                DateTimeRules.createUnitCount(
                    call,
                    "((%s - %s) DIV %s)"
                        .formatted(getCountArg(call, 1), getCountArg(call, 0), call.getArg(2))))
        // Java counts the months between two dates that are the complete days apart.
        .with(
            Operator.MONTHS_BETWEEN,
            "TIMESTAMPDIFF(MONTH, DATE({0}), DATE({0}) + INTERVAL TIMESTAMPDIFF(DAY, {0}, {1}) DAY)",
            7)
        .with(
            Operator.EPOCH_DAYS, call -> call.createResult(getCountArg(call, 0).sql()).withBound(8))
        .with(
            Operator.EPOCH_SECONDS,
            call ->
                call.createResult(formatFloorDivision(getCountArg(call, 0), MICROS_PER_SECOND))
                    .withBound(13))
        .with(Operator.FORMAT_TIMESTAMP, MySqlDateTimes::writeFormat)
        .withSpecialCase(
            Operator.CAST,
            call -> EpochCount.isMappingOf(call.storedArgs().get(0)) && call.getType().isTemporal(),
            MySqlDateTimes::writeCountCast)
        .with(Operator.LAST_DAY, call -> writeCalendarFunction(call, "LAST_DAY({0})"))
        .with(Operator.START_OF_YEAR, createCastRule("DATE_FORMAT({0}, '%Y-01-01')"))
        .with(
            Operator.START_OF_QUARTER,
            createCastRule(
                "CAST(DATE_FORMAT({0}, '%Y-01-01') AS DATE) + INTERVAL (QUARTER({0}) - 1) QUARTER"))
        .with(Operator.START_OF_MONTH, createCastRule("DATE_FORMAT({0}, '%Y-%m-01')"))
        .with(Operator.START_OF_WEEK, createCastRule("DATE({0}) - INTERVAL WEEKDAY({0}) DAY"))
        .with(Operator.START_OF_DAY, createCastRule("DATE({0})"))
        .with(Operator.START_OF_HOUR, createCastRule("DATE_FORMAT({0}, '%Y-%m-%d %H:00:00')"))
        .with(Operator.START_OF_MINUTE, createCastRule("DATE_FORMAT({0}, '%Y-%m-%d %H:%i:00')"))
        .with(Operator.START_OF_SECOND, createCastRule("DATE_FORMAT({0}, '%Y-%m-%d %H:%i:%s')"));
  }

  /** The function INTERVAL is a binary search. */
  @Override
  public String formatLookup(SqlExpression key, OffsetTable table) {
    String seconds =
        key.mapping() instanceof TimestampMapping timestamp
            ? "FLOOR(" + timestamp.toFetchedValue(key) + ")"
            : formatFloorDivision(EpochCount.convert(key), MICROS_PER_SECOND);
    String reducedSeconds =
        table
            .findEnd()
            .map(end ->
                "IF(%1$s < %2$s, %1$s, %3$s)"
                    .formatted(
                        seconds, OffsetTable.toSecond(end), table.formatReducedKey(seconds, "DIV")))
            .orElse(seconds);
    return "%s%s, %s) + 1, %s) AS SIGNED)"
        .formatted(
            LOOKUP_PREFIX,
            reducedSeconds,
            table.startSeconds().stream().map(String::valueOf).collect(Collectors.joining(",")),
            table.formatOffsets());
  }

  /**
   * A TIMESTAMP column is far from the limits of DATETIME, and no zone has a transition near them.
   */
  @Override
  public SqlExpression applyOffset(
      SqlExpression value, SqlExpression key, OffsetTable table, ScalarType type) {
    String offset = formatOffset(key, table);
    String sign = type.hasKind(ScalarType.Kind.TIMESTAMP) ? "-" : "+";
    if (key.mapping() instanceof TimestampMapping
        || (value.type().equals(type) && !EpochCount.isMappingOf(value))) {
      SqlExpression timestamp = value.toSparkValue();
      return SqlExpression.createDerived(
          "(%s %s INTERVAL %s SECOND)".formatted(timestamp, sign, offset),
          type,
          List.of(timestamp));
    }
    SqlExpression count = EpochCount.convert(value);
    return SqlExpression.createDerived(
            "(%s %s %s * %s)".formatted(count, sign, offset, MICROS_PER_SECOND),
            type,
            List.of(count))
        .withMapping(EpochCount.MICROSECONDS);
  }

  private static SqlExpression getCountArg(FunctionCallContext call, int index) {
    return EpochCount.convert(call.storedArgs().get(index));
  }

  /** Returns a value that has the same fields as {@code stored}, except perhaps for the year. */
  private static SqlExpression toCalendarValue(SqlExpression stored) {
    return stored.mapping() instanceof EpochCount count
        ? count.reduceToCycle(stored)
        : stored.toSparkValue();
  }

  private static FunctionRewriter.FunctionRewriteRule createFieldRule(
      String template, int maxDigits) {
    return call ->
        call.createResult(
                SqlTemplates.fill(template, toCalendarValue(call.storedArgs().get(0)).sql()))
            .withBound(maxDigits);
  }

  private static SqlExpression writeYear(FunctionCallContext call) {
    SqlExpression stored = call.storedArgs().get(0);
    String year = "CAST(YEAR(" + toCalendarValue(stored) + ") AS SIGNED)";
    return stored.mapping() instanceof EpochCount count
        ? call.createResult(
                "(%s + %s * %s)"
                    .formatted(year, count.formatCycleCount(stored), EpochCount.CYCLE_YEARS))
            .withBound(7)
        : call.createResult(year).withBound(4);
  }

  private static FunctionRewriter.FunctionRewriteRule createCastRule(String template) {
    return call -> writeCalendarFunction(call, call.dialect().formatCast(template, call.getType()));
  }

  /** Applies {@code template}, whose result has the type of its argument. */
  private static SqlExpression writeCalendarFunction(FunctionCallContext call, String template) {
    SqlExpression stored = call.storedArgs().get(0);
    SqlExpression result =
        call.createResult(SqlTemplates.fill(template, toCalendarValue(stored).sql()));
    return stored.mapping() instanceof EpochCount count
        ? restoreCycles(result, stored, count)
        : result;
  }

  private static SqlExpression writeAddition(FunctionCallContext call, String factor) {
    return call.createResult(
            "(" + getCountArg(call, 0) + " + CAST(" + call.getArg(1) + " AS SIGNED)" + factor + ")")
        .withMapping(EpochCount.forType(call.getType()));
  }

  private static SqlExpression writeAddMonths(FunctionCallContext call) {
    DateTimeRules.requireSmallOffset(call, 4);
    SqlExpression count = getCountArg(call, 0);
    EpochCount unit = EpochCount.forType(call.getType());
    SqlExpression result =
        call.createResult(
            "(%s + INTERVAL %s MONTH)".formatted(unit.reduceToCycle(count), call.getArg(1)));
    return restoreCycles(result, count, unit);
  }

  private static SqlExpression restoreCycles(
      SqlExpression result, SqlExpression count, EpochCount unit) {
    return result
        .withSql(
            "(%s + %s * %s)"
                .formatted(
                    EpochCount.convert(result),
                    unit.formatCycleCount(count),
                    unit.getUnitsPerCycle()))
        .withMapping(unit);
  }

  private static SqlExpression writeCountCast(FunctionCallContext call) {
    SqlExpression count = call.storedArgs().get(0);
    EpochCount target = EpochCount.forType(call.getType());
    long microsPerDay = EpochCount.MICROSECONDS.getUnitsPerDay();
    if (count.mapping().equals(target)) {
      return count.withType(call.getType());
    }
    return call.createResult(
            target == EpochCount.DAYS
                ? formatFloorDivision(count, microsPerDay)
                : "(" + count + " * " + microsPerDay + ")")
        .withMapping(target);
  }

  /** DIV rounds toward zero, so a multiple of {@code divisor} makes the microseconds positive. */
  private static String formatFloorDivision(SqlExpression micros, long divisor) {
    long quotientBias = Long.MAX_VALUE / 2 / divisor;
    return "((%s + %s) DIV %s - %s)"
        .formatted(micros, quotientBias * divisor, divisor, quotientBias);
  }

  private static SqlExpression writeFormat(FunctionCallContext call) {
    SqlExpression stored = call.storedArgs().get(0);
    String timestamp = toCalendarValue(stored).sql();
    Map<String, String> fields = new HashMap<>();
    COMPUTED_FIELDS.forEach(
        (field, template) -> fields.put(field, SqlTemplates.fill(template, timestamp)));
    if (EpochCount.isMappingOf(stored)) {
      fields.putAll(DateTimePattern.computeYearFields(call, stored));
    }
    String sql =
        PATTERN.formatCall(
            call,
            fields,
            format ->
                call.dialect()
                    .formatCast(
                        "DATE_FORMAT(" + timestamp + ", " + format + ")", ScalarType.STRING));
    return call.createResult(sql).withBound(3L * call.getStringArg(1).length());
  }
}
