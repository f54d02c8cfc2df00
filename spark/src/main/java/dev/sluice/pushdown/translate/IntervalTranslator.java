package dev.sluice.pushdown.translate;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExtractANSIIntervalDays;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SubtractDates;
import org.apache.spark.sql.catalyst.expressions.SubtractTimestamps;
import org.apache.spark.sql.types.DayTimeIntervalType;

/**
 * Translates the expressions that consume a difference of timestamps or dates. The IR has no
 * interval type, so the difference is a count of time units.
 */
final class IntervalTranslator {
  /** The units of an interval's fields, by Spark's field number. */
  private static final List<ChronoUnit> FIELD_UNITS =
      List.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES, ChronoUnit.SECONDS);

  private IntervalTranslator() {}

  static Optional<Scalar> translateFunction(
      Expression expression, ScalarType type, ScalarTranslator scalarTranslator) {
    if (expression.children().isEmpty()
        || !(expression.children().head().dataType() instanceof DayTimeIntervalType intervalType)) {
      return Optional.empty();
    }
    Expression interval = expression.children().head();
    if (expression instanceof BinaryComparison comparison) {
      return Optional.of(
          Scalar.createPredicate(
              ScalarTranslator.getOperator(comparison),
              countUnits(interval, ChronoUnit.MICROS, scalarTranslator),
              countUnits(comparison.right(), ChronoUnit.MICROS, scalarTranslator)));
    }
    if (expression instanceof ExtractANSIIntervalDays
        || (expression instanceof Cast && type.isIntegral())) {
      ChronoUnit unit =
          expression instanceof Cast ? FIELD_UNITS.get(intervalType.endField()) : ChronoUnit.DAYS;
      // Spark's cast fails on overflow in any mode, unless it is a try_cast.
      boolean isTry =
          expression instanceof Cast cast
              && LiteralTranslator.toArithmeticMode(cast.evalMode()) == ArithmeticMode.TRY;
      return Optional.of(
          Scalar.createCast(
              countUnits(interval, unit, scalarTranslator),
              type,
              isTry ? ArithmeticMode.TRY : ArithmeticMode.ANSI));
    }
    return Optional.empty();
  }

  private static Scalar countUnits(
      Expression interval, ChronoUnit unit, ScalarTranslator scalarTranslator) {
    if (interval instanceof Literal literal && unit == ChronoUnit.MICROS) {
      return LiteralTranslator.toLiteral(literal.value(), ScalarType.LONG);
    }
    // A cast that keeps the last field, or adds shorter ones, does not change the value.
    if (interval instanceof Cast cast
        && cast.child().dataType() instanceof DayTimeIntervalType sourceType
        && sourceType.endField() <= ((DayTimeIntervalType) cast.dataType()).endField()) {
      return countUnits(cast.child(), unit, scalarTranslator);
    }
    UnsupportedPushdownException.throwUnless(
        interval instanceof SubtractTimestamps || interval instanceof SubtractDates,
        "only a constant or a difference is supported as an interval");
    LocalTimeConverter converter =
        ZonedFunctionTranslator.createConverter(interval, scalarTranslator);
    List<Scalar> operands = scalarTranslator.translateChildren(interval);
    return DateTimeFunctionTranslator.countUnits(
        converter.toLocalTimestamp(operands.get(1)),
        converter.toLocalTimestamp(operands.get(0)),
        unit.getDuration());
  }
}
