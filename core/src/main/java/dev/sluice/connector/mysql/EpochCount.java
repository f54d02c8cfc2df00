package dev.sluice.connector.mysql;

import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.ValueMapping;

/**
 * A date or a timestamp as an integer, counted from 1970. Arithmetic can leave the years 1 to 9999,
 * outside which the server's functions return NULL.
 */
enum EpochCount implements ValueMapping {
  DAYS(1, "DAY"),
  MICROSECONDS(86_400_000_000L, "MICROSECOND");

  static final int CYCLE_YEARS = 400;

  private static final long CYCLE_DAYS = 146_097;
  private static final int DAYS_BEFORE_1970 = 719_528;

  private final long unitsPerDay;
  private final String sqlUnit;

  EpochCount(long unitsPerDay, String sqlUnit) {
    this.unitsPerDay = unitsPerDay;
    this.sqlUnit = sqlUnit;
  }

  static boolean isMappingOf(SqlExpression stored) {
    return stored.mapping() instanceof EpochCount;
  }

  static EpochCount forType(ScalarType type) {
    return type.isTimestamp() ? MICROSECONDS : DAYS;
  }

  /** Returns the date or timestamp {@code stored} with this mapping. */
  static SqlExpression convert(SqlExpression stored) {
    if (isMappingOf(stored)) {
      return stored;
    }
    return stored
        .toSparkValue()
        .wrap(
            stored.type().isTimestamp()
                ? "TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', {0})"
                : "(TO_DAYS({0}) - " + DAYS_BEFORE_1970 + ")")
        .withMapping(forType(stored.type()));
  }

  long getUnitsPerDay() {
    return unitsPerDay;
  }

  long getUnitsPerCycle() {
    return CYCLE_DAYS * unitsPerDay;
  }

  /**
   * Returns a value in the server's range that differs from {@code count} by {@link
   * #formatCycleCount} times 400 years, after which the calendar repeats.
   */
  SqlExpression reduceToCycle(SqlExpression count) {
    String start = this == DAYS ? "DATE '2370-01-01'" : "TIMESTAMP '2370-01-01 00:00:00'";
    return count.withSql(
        "(%s + INTERVAL MOD(%s, %s) %s)".formatted(start, count, getUnitsPerCycle(), sqlUnit));
  }

  String formatCycleCount(SqlExpression count) {
    return "(%s DIV %s - 1)".formatted(count, getUnitsPerCycle());
  }

  @Override
  public SqlExpression toSparkValue(SqlExpression stored) {
    throw new UnsupportedPushdownException(
        "date arithmetic can exceed the year 9999, the maximum of the source's dates");
  }

  @Override
  public SqlExpression toSortKey(SqlExpression stored) {
    return stored;
  }

  /** The prefix tells the reader that the number is not the seconds of a TIMESTAMP column. */
  @Override
  public SqlExpression toFetchedValue(SqlExpression stored) {
    return this == DAYS ? stored : stored.wrap("CONCAT('u', {0})");
  }
}
