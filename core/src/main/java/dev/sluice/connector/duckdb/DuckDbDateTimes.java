package dev.sluice.connector.duckdb;

import dev.sluice.ir.Operator;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.function.DateTimePattern;
import dev.sluice.sql.function.DateTimeRules;
import dev.sluice.sql.function.TimeZoneRules;
import java.util.List;
import java.util.Map;

/** The rules of the date and timestamp functions. */
final class DuckDbDateTimes {
  /** The strftime specifiers of the pattern letters whose output is the same in Spark. */
  private static final DateTimePattern PATTERN =
      new DateTimePattern(
          Map.ofEntries(
              Map.entry("yyyy", "%Y"),
              Map.entry("yy", "%y"),
              Map.entry("MMMM", "%B"),
              Map.entry("MMM", "%b"),
              Map.entry("MM", "%m"),
              Map.entry("M", "%-m"),
              Map.entry("dd", "%d"),
              Map.entry("d", "%-d"),
              Map.entry("EEEE", "%A"),
              Map.entry("EEE", "%a"),
              Map.entry("E", "%a"),
              Map.entry("HH", "%H"),
              Map.entry("mm", "%M"),
              Map.entry("ss", "%S"),
              Map.entry("SSS", "%g"),
              Map.entry("SSSSSS", "%f"),
              Map.entry("H", "%-H"),
              Map.entry("hh", "%I"),
              Map.entry("h", "%-I"),
              Map.entry("a", "%p"),
              Map.entry("DDD", "%j")),
          text -> text.replace("%", "%%"));

  private DuckDbDateTimes() {}

  static FunctionRewriter addRules(FunctionRewriter rules) {
    return TimeZoneRules.addRules(rules, new DuckDbTimeZones())
        .with(Operator.YEAR, createFieldRule("year({0})", 7))
        .with(Operator.QUARTER, createFieldRule("quarter({0})", 1))
        .with(Operator.MONTH, createFieldRule("month({0})", 2))
        .with(Operator.DAY, createFieldRule("day({0})", 2))
        .with(Operator.DAY_OF_WEEK, createFieldRule("dayofweek({0}) + 1", 1))
        .with(Operator.WEEKDAY, createFieldRule("isodow({0}) - 1", 1))
        .with(Operator.DAY_OF_YEAR, createFieldRule("dayofyear({0})", 3))
        .with(Operator.WEEK_OF_YEAR, createFieldRule("week({0})", 2))
        .with(Operator.HOUR, createFieldRule("hour({0})", 2))
        .with(Operator.MINUTE, createFieldRule("minute({0})", 2))
        .with(Operator.SECOND, createFieldRule("second({0})", 2))
        .with(Operator.ADD_DAYS, createRule("{0} + CAST({1} AS INTEGER)"))
        .with(Operator.ADD_MONTHS, createRule("{0} + to_months({1})"))
        .with(Operator.DAYS_BETWEEN, createRule("{0} - {1}"))
        .with(
            Operator.ADD_TIME_UNITS, createRule("{0} + to_microseconds(CAST({1} AS BIGINT) * {2})"))
        .with(
            Operator.TIME_UNITS_BETWEEN,
            call ->
                DateTimeRules.createUnitCount(
                    call, createRule("(epoch_us({1}) - epoch_us({0})) // {2}").write(call).sql()))
        .with(
            Operator.MONTHS_BETWEEN,
            createFieldRule(
                "invoke(lambda span: year(span) * 12 + month(span), age(CAST({0} AS DATE) + CAST((epoch_us({1}) - epoch_us({0})) // 86400000000 AS INTEGER), CAST({0} AS DATE)))",
                7))
        .with(Operator.YEAR_OF_WEEK, createFieldRule("isoyear({0})", 7))
        .with(Operator.MAKE_DATE, DuckDbDateTimes::writeMakeDate)
        .with(Operator.EPOCH_DAYS, createRule("{0} - DATE '1970-01-01'"))
        .with(Operator.EPOCH_SECONDS, DuckDbDateTimes::writeEpochSeconds)
        .with(Operator.FORMAT_TIMESTAMP, DuckDbDateTimes::writeFormat)
        .with(Operator.LAST_DAY, createRule("last_day({0})"))
        .with(Operator.START_OF_YEAR, createRule("date_trunc('year', {0})"))
        .with(Operator.START_OF_QUARTER, createRule("date_trunc('quarter', {0})"))
        .with(Operator.START_OF_MONTH, createRule("date_trunc('month', {0})"))
        .with(Operator.START_OF_WEEK, createRule("date_trunc('week', {0})"))
        .with(Operator.START_OF_DAY, createRule("date_trunc('day', {0})"))
        .with(Operator.START_OF_HOUR, createRule("date_trunc('hour', {0})"))
        .with(Operator.START_OF_MINUTE, createRule("date_trunc('minute', {0})"))
        .with(Operator.START_OF_SECOND, createRule("date_trunc('second', {0})"));
  }

  /** Fails for the two extreme values, which are ordinary in Spark and infinite in DuckDB. */
  static String formatFinite(SqlExpression value) {
    return value.constant() != null
        ? value.sql()
        : DuckDbDialect.formatErrorIf(
            "isinf(" + value + ")", "infinite date or timestamp", value.sql());
  }

  /** Fails outside the years 1 to 9999, which DuckDB formats differently from Spark. */
  static String formatWithFourDigitYear(SqlExpression value) {
    return DuckDbDialect.formatErrorIf(
        value + " < DATE '0001-01-01' OR " + value + " >= DATE '10000-01-01'",
        "year out of range",
        value.sql());
  }

  private static SqlExpression writeEpochSeconds(FunctionCallContext call) {
    return createFieldRule("epoch_us(date_trunc('second', {0})) // 1000000", 13).write(call);
  }

  /** An invalid date fails even with ANSI mode off, where Spark returns NULL. */
  private static SqlExpression writeMakeDate(FunctionCallContext call) {
    SqlExpression date = call.fillTemplate("make_date({*})");
    return date.withSql(formatFinite(date));
  }

  private static SqlExpression writeFormat(FunctionCallContext call) {
    String timestamp = formatWithFourDigitYear(call.getArg(0));
    return call.createResult(
        PATTERN.formatCall(
            call,
            Map.of("Q", "CAST(quarter(" + timestamp + ") AS VARCHAR)"),
            format -> "strftime(" + timestamp + ", " + format + ")"));
  }

  private static FunctionRewriter.FunctionRewriteRule createFieldRule(
      String template, int maxDigits) {
    return call -> createRule(template).write(call).withBound(maxDigits);
  }

  /** Returns a rule that applies {@code template} to finite arguments, and casts the result. */
  private static FunctionRewriter.FunctionRewriteRule createRule(String template) {
    return call -> {
      List<SqlExpression> args =
          call.getArgs().stream()
              .map(arg -> arg.type().isTemporal() ? arg.withSql(formatFinite(arg)) : arg)
              .toList();
      return call.withArgs(args).fillTemplate(DuckDbNumbers.formatCast(template, call.getType()));
    };
  }
}
