package dev.sluice.sql.function;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlTemplates;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.mapping.SubMicrosecondTimestampMapping;
import java.math.BigDecimal;

/** Rewrite rules for date and timestamp functions. */
public final class DateTimeRules {
  public static final long MICROS_PER_SECOND = 1_000_000;

  private DateTimeRules() {}

  /** Returns {@code rules} with the standard EXTRACT of the year, month and day. */
  public static FunctionRewriter withDateExtract(FunctionRewriter rules) {
    return rules
        .with(Operator.YEAR, createFieldRule("EXTRACT(YEAR FROM {0})", 7))
        .with(Operator.MONTH, createFieldRule("EXTRACT(MONTH FROM {0})", 2))
        .with(Operator.DAY, createFieldRule("EXTRACT(DAY FROM {0})", 2));
  }

  /** As {@link #withDateExtract}, and with EXTRACT of the quarter, hour and minute. */
  public static FunctionRewriter withDateTimeExtract(FunctionRewriter rules) {
    return withDateExtract(rules)
        .with(Operator.QUARTER, createFieldRule("EXTRACT(QUARTER FROM {0})", 1))
        .with(Operator.HOUR, createFieldRule("EXTRACT(HOUR FROM {0})", 2))
        .with(Operator.MINUTE, createFieldRule("EXTRACT(MINUTE FROM {0})", 2));
  }

  /**
   * Returns a rule for a field of a date or a UTC timestamp, of at most {@code maxDigits} digits.
   */
  public static FunctionRewriter.FunctionRewriteRule createFieldRule(
      String template, int maxDigits) {
    return call ->
        call.createResult(
                call.dialect()
                    .formatCast(SqlTemplates.fill(template, formatLocalArg(call)), ScalarType.INT))
            .withBound(maxDigits);
  }

  /** Returns the first argument without a time zone, in UTC if it has one. */
  public static String formatLocalArg(FunctionCallContext call) {
    SqlExpression value =
        SubMicrosecondTimestampMapping.toUntruncatedValue(call.storedArgs().get(0));
    return call.dialect().getDateTimeTemplates().formatAsLocal(value.type(), value.sql());
  }

  /**
   * Rejects a call of ADD_TIME_UNITS that can add more than 4,400 years, by which the year 1 would
   * leave the source's range.
   */
  public static FunctionCallContext requireSmallDuration(FunctionCallContext call) {
    SqlExpression count = call.getArg(1);
    double maxCount =
        count.constant() instanceof BigDecimal number
            ? number.abs().doubleValue()
            : Math.min(Math.pow(10, count.bound()), count.type().getMaxValue().doubleValue());
    UnsupportedPushdownException.throwUnless(
        maxCount * call.getLongArg(2) <= 1.4e17
            && (count.isLiteral() || count.bound() <= ScalarType.INT.getIntegerDigits()),
        "the resulting timestamp could be out of the source's range");
    return call;
  }

  /**
   * Returns {@code sql} as the result of TIME_UNITS_BETWEEN. Timestamps span 10^19 microseconds.
   */
  public static SqlExpression createUnitCount(FunctionCallContext call, String sql) {
    return call.createResult(sql).withBound(19 - (int) Math.log10((double) call.getLongArg(2)));
  }

  /** Rejects an offset of more than {@code maxDigits} digits, which could exceed the date range. */
  public static FunctionCallContext requireSmallOffset(FunctionCallContext call, int maxDigits) {
    UnsupportedPushdownException.throwUnless(
        call.getArg(1).bound() <= maxDigits,
        "the resulting date could be out of the source's range");
    return call;
  }
}
