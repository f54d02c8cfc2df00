package dev.sluice.connector.postgresql;

import static dev.sluice.sql.function.DateTimeRules.MICROS_PER_SECOND;

import dev.sluice.ir.CalendarUnit;
import dev.sluice.ir.Operator;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlTemplates;
import dev.sluice.sql.function.DateTimePattern;
import dev.sluice.sql.function.DateTimeRules;
import dev.sluice.sql.function.OffsetTable;
import dev.sluice.sql.function.TimeZoneRules;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** The rules of the date and timestamp functions. None depends on the session's time zone. */
final class PostgresDateTimes implements TimeZoneRules.OffsetWriter {

  /**
   * Without the prefix TM, names are English. FM removes padding, and separates a day from a
   * number.
   */
  private static final DateTimePattern PATTERN =
      new DateTimePattern(
          Map.ofEntries(
              Map.entry("yyyy", "YYYY"),
              Map.entry("yy", "YY"),
              Map.entry("Q", "Q"),
              Map.entry("MMMM", "FMMonth"),
              Map.entry("MMM", "Mon"),
              Map.entry("MM", "MM"),
              Map.entry("M", "FMMM"),
              Map.entry("DDD", "\"\"DDD"),
              Map.entry("dd", "DD"),
              Map.entry("d", "FMDD"),
              Map.entry("EEEE", "FMDay"),
              Map.entry("EEE", "FMDy"),
              Map.entry("E", "FMDy"),
              Map.entry("HH", "HH24"),
              Map.entry("H", "FMHH24"),
              Map.entry("hh", "HH12"),
              Map.entry("h", "FMHH12"),
              Map.entry("a", "AM"),
              Map.entry("mm", "MI"),
              Map.entry("ss", "SS"),
              Map.entry("SSS", "MS"),
              Map.entry("SSSSSS", "US")),
          text ->
              text.matches("[-/:., _]+")
                  ? text
                  : "\"" + text.replaceAll("[\"\\\\]", "\\\\$0") + "\"");

  private PostgresDateTimes() {}

  static FunctionRewriter addRules(FunctionRewriter baseRules) {
    FunctionRewriter rules = TimeZoneRules.addRules(baseRules, new PostgresDateTimes());
    for (CalendarUnit unit : CalendarUnit.values()) {
      rules = rules.with(unit.getTruncation(), call -> writeTruncation(call, unit));
    }
    return rules
        .with(Operator.YEAR, PostgresDateTimes::writeYear)
        .with(Operator.QUARTER, createDatePartTemplate("quarter"), 1)
        .with(Operator.MONTH, createDatePartTemplate("month"), 2)
        .with(Operator.DAY, createDatePartTemplate("day"), 2)
        .with(Operator.DAY_OF_WEEK, "(" + createDatePartTemplate("dow") + " + 1)", 1)
        .with(Operator.WEEKDAY, "(" + createDatePartTemplate("isodow") + " - 1)", 1)
        .with(Operator.DAY_OF_YEAR, createDatePartTemplate("doy"), 3)
        .with(Operator.WEEK_OF_YEAR, createDatePartTemplate("week"), 2)
        .with(Operator.HOUR, createTimeFieldRule(createDatePartTemplate("hour")))
        .with(Operator.MINUTE, createTimeFieldRule(createDatePartTemplate("minute")))
        .with(Operator.SECOND, createTimeFieldRule("CAST(floor(date_part('second', {0})) AS int4)"))
        .with(
            Operator.ADD_DAYS,
            call -> DateTimeRules.requireSmallOffset(call, 5).fillTemplate("({0} + {1})"))
        .with(
            Operator.ADD_MONTHS,
            call ->
                DateTimeRules.requireSmallOffset(call, 4)
                    .fillTemplate(
                        call.dialect()
                            .formatCast("{0} + make_interval(months => {1})", call.getType())))
        .with(Operator.ADD_TIME_UNITS, PostgresDateTimes::writeAddTimeUnits)
        .with(Operator.DAYS_BETWEEN, "({0} - {1})")
        .with(Operator.TIME_UNITS_BETWEEN, PostgresDateTimes::writeTimeUnitsBetween)
        .with(Operator.MONTHS_BETWEEN, PostgresDateTimes::writeMonthsBetween)
        .with(Operator.EPOCH_DAYS, "({0} - DATE '1970-01-01')")
        .with(Operator.EPOCH_SECONDS, formatSeconds("{0}"), 13)
        .with(Operator.FORMAT_TIMESTAMP, PostgresDateTimes::writeFormat)
        .with(
            Operator.LAST_DAY,
            "CAST(date_trunc('month', CAST({0} AS timestamp)) + INTERVAL '1 month - 1 day' AS date)");
  }

  @Override
  public String formatLookup(SqlExpression key, OffsetTable table) {
    return formatElement(key, table, "int4");
  }

  /** An interval without a unit is in seconds. */
  @Override
  public SqlExpression applyOffset(
      SqlExpression value, SqlExpression key, OffsetTable table, ScalarType type) {
    SqlExpression timestamp = value.toSparkValue();
    String sign = type.hasKind(ScalarType.Kind.TIMESTAMP) ? "-" : "+";
    String offset =
        table.isConstant()
            ? "INTERVAL '" + table.formatOffsets() + "'"
            : formatElement(key, table, "interval");
    return SqlExpression.createDerived(
        "(%s %s %s)"
            .formatted(timestamp, timestamp.type().equals(type) ? sign : "AT TIME ZONE", offset),
        type,
        List.of(timestamp));
  }

  /**
   * The function width_bucket is a binary search. Arrays of the final types need no conversion for
   * each row.
   */
  private static String formatElement(SqlExpression key, OffsetTable table, String elementType) {
    // An infinity is beyond the same end of the table as Spark's value for it.
    SqlExpression orderedKey =
        key.mapping() instanceof PostgresValueMappings.InfiniteTemporal ? key : key.toSparkValue();
    String keyType = key.type().hasKind(ScalarType.Kind.TIMESTAMP) ? "timestamptz" : "timestamp";
    String reducedKey =
        table
            .findEnd()
            .map(end ->
                "CASE WHEN %1$s < '%2$s' THEN %1$s ELSE %3$s 'epoch' + (%4$s) * INTERVAL '1' END"
                    .formatted(
                        orderedKey,
                        formatStart(OffsetTable.toSecond(end)),
                        keyType,
                        table.formatReducedKey(formatSeconds(key.toSparkValue().sql()), "/")))
            .orElse(orderedKey.sql());
    String starts =
        table.startSeconds().stream()
            .map(PostgresDateTimes::formatStart)
            .collect(Collectors.joining(","));
    return "('[0:%s]={%s}'::%s[])[width_bucket(%s, '{%s}'::%s[])]"
        .formatted(
            table.startSeconds().size(),
            table.formatOffsets(),
            elementType,
            reducedKey,
            starts,
            keyType);
  }

  /** Returns the shortest ISO text. A timestamp without a time zone ignores its Z. */
  private static String formatStart(long epochSecond) {
    return LocalDateTime.ofEpochSecond(epochSecond, 0, ZoneOffset.UTC)
            .toString()
            .replace("-", "")
            .replace(":", "")
        + "Z";
  }

  /**
   * PostgreSQL has no year 0: the year before 1 is -1. A computed date is evaluated once, and moved
   * by 4,800 years instead.
   */
  private static SqlExpression writeYear(FunctionCallContext call) {
    return call.fillTemplate(
            call.storedArgs().get(0).origin() == SqlExpression.Origin.COLUMN
                ? "(CAST(date_part('year', {0}) AS int4) + CAST({0} < DATE '0001-01-01' AS int4))"
                : "(CAST(date_part('year', CAST({0} AS date) + 1753164) AS int4) - 4800)")
        .withBound(7);
  }

  private static String createDatePartTemplate(String field) {
    return "CAST(date_part('" + field + "', {0}) AS int4)";
  }

  private static FunctionRewriter.FunctionRewriteRule createTimeFieldRule(String template) {
    return call ->
        call.createResult(SqlTemplates.fill(template, DateTimeRules.formatLocalArg(call)))
            .withBound(2);
  }

  private static SqlExpression writeTruncation(FunctionCallContext call, CalendarUnit unit) {
    String localTimestamp =
        call.dialect().formatTemporalCast(call.getArg(0), ScalarType.TIMESTAMP_NTZ);
    SqlExpression start =
        call.createResult(
            "date_trunc('" + unit.name().toLowerCase(Locale.ROOT) + "', " + localTimestamp + ")");
    return call.createResult(
        call.dialect()
            .formatTemporalCast(start.withType(ScalarType.TIMESTAMP_NTZ), call.getType()));
  }

  /**
   * Returns the seconds of a timestamp since the epoch, rounded down, or of an interval, toward
   * zero.
   */
  private static String formatSeconds(String value) {
    return "CAST(date_part('epoch', date_trunc('second', " + value + ")) AS int8)";
  }

  /** The interval has no days, which would depend on the session's time zone. */
  private static SqlExpression writeAddTimeUnits(FunctionCallContext call) {
    DateTimeRules.requireSmallDuration(call);
    boolean isConstant = call.getArg(1).constant() != null;
    long micros = call.getLongArg(2) * (isConstant ? call.getLongArg(1) : 1);
    Duration duration = Duration.of(Math.abs(micros), ChronoUnit.MICROS);
    String interval =
        String.format(
            Locale.ROOT,
            "INTERVAL '%d:%02d:%02d.%06d'",
            duration.toHours(),
            duration.toMinutesPart(),
            duration.toSecondsPart(),
            duration.toNanosPart() / 1000);
    return call.fillTemplate(
        "({0}" + (micros < 0 ? " - " : " + ") + (isConstant ? "" : "{1} * ") + interval + ")");
  }

  private static SqlExpression writeTimeUnitsBetween(FunctionCallContext call) {
    long unit = call.getLongArg(2);
    String interval = "(" + call.getArg(1) + " - " + call.getArg(0) + ")";
    return DateTimeRules.createUnitCount(
        call,
        unit % MICROS_PER_SECOND == 0
            ? "(%s / %s)".formatted(formatSeconds(interval), unit / MICROS_PER_SECOND)
            : "((%1$s * %2$s + CAST(date_part('microseconds', %3$s) AS int8) %% %2$s) / %4$s)"
                .formatted(formatSeconds(interval), MICROS_PER_SECOND, interval, unit));
  }

  /** Java counts the months between two dates that are the complete days apart. */
  private static SqlExpression writeMonthsBetween(FunctionCallContext call) {
    String age =
        "age(date_trunc('day', {0}) + date_trunc('day', {1} - {0}), date_trunc('day', {0}))";
    return call.fillTemplate(
            "CAST(date_part('year', %1$s) * 12 + date_part('month', %1$s) AS int8)".formatted(age))
        .withBound(7);
  }

  private static SqlExpression writeFormat(FunctionCallContext call) {
    SqlExpression timestamp = call.getArg(0).withSql(DateTimeRules.formatLocalArg(call));
    String sql =
        PATTERN.formatCall(call, Map.of(), format -> "to_char(" + timestamp + ", " + format + ")");
    if (!call.getStringArg(1).contains("y")) {
      return call.createResult(sql).withBound(RemoteColumnHandle.UNLIMITED);
    }
    String sqlForAnyYear =
        PATTERN.formatCall(
            call,
            DateTimePattern.computeYearFields(call, timestamp),
            format -> "to_char(" + timestamp + ", " + format + ")");
    return call.createResult(
            "CASE WHEN width_bucket(%s, '{0001-01-01,10000-01-01}'::timestamp[]) = 1 THEN %s ELSE %s END"
                .formatted(timestamp, sql, sqlForAnyYear))
        .withBound(RemoteColumnHandle.UNLIMITED);
  }
}
