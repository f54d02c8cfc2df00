package dev.sluice.connector.duckdb;

import static dev.sluice.sql.function.DateTimeRules.MICROS_PER_SECOND;

import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.function.OffsetTable;
import dev.sluice.sql.function.TimeZoneRules;
import java.util.List;

/** Looks up and applies the offsets of a time zone. */
final class DuckDbTimeZones implements TimeZoneRules.OffsetWriter {

  @Override
  public String formatLookup(SqlExpression key, OffsetTable table) {
    return formatLambda("micros", formatOffsetOfMicros(table), formatMicros(key));
  }

  @Override
  public SqlExpression applyOffset(
      SqlExpression value, SqlExpression key, OffsetTable table, ScalarType type) {
    String sign = type.hasKind(ScalarType.Kind.TIMESTAMP) ? " - " : " + ";
    String factor = " * CAST(" + MICROS_PER_SECOND + " AS BIGINT)";
    String micros =
        value.equals(key) && !table.isConstant()
            ? formatLambda(
                "micros", "micros" + sign + formatOffsetOfMicros(table) + factor, formatMicros(key))
            : formatMicros(value) + sign + formatOffset(key, table) + factor;
    return SqlExpression.createDerived("make_timestamp(" + micros + ")", type, List.of(value));
  }

  private static String formatOffsetOfMicros(OffsetTable table) {
    String reducedMicros =
        table
            .findEnd()
            .map(end ->
                "if(micros < %s, micros, (%s) * %s)"
                    .formatted(
                        OffsetTable.toSecond(end) * MICROS_PER_SECOND,
                        table.formatReducedKey("micros // " + MICROS_PER_SECOND, "//"),
                        MICROS_PER_SECOND))
            .orElse("micros");
    return formatLambda("k", formatSearch(table, 0, table.offsets().size()), reducedMicros);
  }

  private static String formatMicros(SqlExpression timestamp) {
    return "epoch_us(" + DuckDbDateTimes.formatFinite(timestamp) + ")";
  }

  private static String formatLambda(String parameter, String body, String argument) {
    return "invoke(lambda " + parameter + ": " + body + ", " + argument + ")";
  }

  /** Returns a binary search for the offset of the microseconds {@code k}. */
  private static String formatSearch(OffsetTable table, int fromIndex, int toIndex) {
    if (toIndex - fromIndex == 1) {
      return table.offsets().get(fromIndex).toString();
    }
    int middle = (fromIndex + toIndex) / 2;
    return "if(k < %s, %s, %s)"
        .formatted(
            table.startSeconds().get(middle - 1) * MICROS_PER_SECOND,
            formatSearch(table, fromIndex, middle),
            formatSearch(table, middle, toIndex));
  }
}
