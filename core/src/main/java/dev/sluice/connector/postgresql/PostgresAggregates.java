package dev.sluice.connector.postgresql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.AggregateRules;
import java.util.List;
import java.util.Objects;

/** The rules of PostgreSQL's ordered and statistical aggregates. */
final class PostgresAggregates {
  /** Selects the row after the middle one, for any even row count below 2^39. */
  private static final double FRACTION_ABOVE_HALF = 0.5 + 0x1p-40;

  private PostgresAggregates() {}

  /** The server computes the regr functions of the same arguments in one pass. */
  static FunctionRewriter addRules(FunctionRewriter rules) {
    FunctionRewriter extendedRules =
        rules
            .with(Operator.STRING_AGG, call -> AggregateRules.writeStringAgg(call, false))
            .with(Operator.STRING_AGG_DISTINCT, call -> AggregateRules.writeStringAgg(call, true))
            .with(Operator.PERCENTILE_DISC, call -> writePercentileDisc(call, getFraction(call)))
            .with(Operator.PERCENTILE_LOWER, call -> writeMedianOperand(call, 0.5))
            .with(
                Operator.PERCENTILE_HIGHER, call -> writeMedianOperand(call, FRACTION_ABOVE_HALF));
    for (Operator op :
        List.of(
            Operator.REGR_AVGX,
            Operator.REGR_AVGY,
            Operator.REGR_SXX,
            Operator.REGR_SYY,
            Operator.REGR_SXY)) {
      extendedRules =
          extendedRules.with(op, call -> call.fillTemplate(op + "({0}, {1})").withNullable(true));
    }
    return extendedRules;
  }

  /**
   * The server's percentile_cont is not used: its multiplication and addition are fused on some
   * processors. Only for a median are both adjacent rows at a constant fraction.
   */
  private static SqlExpression writeMedianOperand(FunctionCallContext call, double fraction) {
    UnsupportedPushdownException.throwUnless(
        getFraction(call) == 0.5, "the source's interpolation may round differently from Spark's");
    return writePercentileDisc(call, fraction);
  }

  private static SqlExpression writePercentileDisc(FunctionCallContext call, double fraction) {
    SqlExpression value = call.getArg(0);
    return call.createChoiceResult(
        "percentile_disc(%s) WITHIN GROUP (ORDER BY %s%s)"
            .formatted(
                call.dialect().formatCast("'" + fraction + "'", ScalarType.DOUBLE),
                value,
                AggregateRules.isTrue(call, 2) ? "" : " DESC"),
        List.of(value));
  }

  private static double getFraction(FunctionCallContext call) {
    return (Double) Objects.requireNonNull(call.getArg(1).constant());
  }
}
