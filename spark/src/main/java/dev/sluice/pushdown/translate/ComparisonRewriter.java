package dev.sluice.pushdown.translate;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.CalendarUnit;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.ZoneTransitions;
import dev.sluice.sql.function.FloatingPointRules;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a comparison with constants into a form that the source computes better. A monotonic
 * function of a date or timestamp column becomes a range of the column, which can use an index.
 */
final class ComparisonRewriter {
  /** A longer IN list keeps its function. */
  private static final int MAX_RANGE_COUNT = 50;

  /** The patterns whose text identifies one unit, and the text that completes it to a date. */
  private static final Map<String, Map.Entry<CalendarUnit, String>> UNITS_BY_PATTERN =
      Map.of(
          "yyyy",
          Map.entry(CalendarUnit.YEAR, "-01-01"),
          "yyyy-MM",
          Map.entry(CalendarUnit.MONTH, "-01"),
          "yyyy-MM-dd",
          Map.entry(CalendarUnit.DAY, ""));

  /**
   * The values of {@code operand} from {@code start} to before {@code end}, which equal a constant.
   */
  private record Range(Scalar operand, LocalDateTime start, LocalDateTime end) {}

  private ComparisonRewriter() {}

  static Scalar rewritePredicate(Scalar scalar, ScalarTranslator scalarTranslator) {
    if (!(scalar instanceof Scalar.Call call)
        || !(call.op().isComparison() || call.op() == Operator.IN)) {
      return scalar;
    }
    boolean isReversed = call.op().isComparison() && call.getArg(0) instanceof Scalar.Literal;
    Operator op = isReversed ? call.op().swapOperands() : call.op();
    List<Scalar> constants =
        isReversed ? List.of(call.getArg(0)) : call.args().subList(1, call.args().size());
    if (!(call.getArg(isReversed ? 1 : 0) instanceof Scalar.Call function)
        || constants.size() > MAX_RANGE_COUNT
        || !constants.stream().allMatch(Scalar.Literal.class::isInstance)) {
      return scalar;
    }
    if (function.type().equals(ScalarType.DOUBLE)
        && op != Operator.IN
        && scalarTranslator.supports(Operator.SATURATING_ADD)) {
      return Scalar.createPredicate(
          op, saturateArithmetic(function, (Scalar.Literal) constants.get(0)), constants.get(0));
    }
    if (!scalarTranslator.supports(Operator.TO_LOCAL_TIMESTAMP)) {
      return scalar;
    }
    List<Scalar> predicates =
        constants.stream()
            .flatMap(constant ->
                findRange(function, op, ((Scalar.Literal) constant).value())
                    .flatMap(range -> compareWithRange(op, range))
                    .stream())
            .toList();
    if (predicates.size() < constants.size()) {
      return scalar;
    }
    return predicates.size() == 1
        ? predicates.get(0)
        : new Scalar.Call(Operator.OR, predicates, ScalarType.BOOLEAN, ArithmeticMode.ANSI);
  }

  /** A source without infinities can still compare a result that overflows. */
  private static Scalar saturateArithmetic(Scalar.Call function, Scalar.Literal constant) {
    if (!(constant.value() instanceof Double number)
        || !(Math.abs(number) < FloatingPointRules.MAX_SATURATION_CONSTANT)) {
      return function;
    }
    return switch (function.op()) {
      case MULTIPLY ->
          Scalar.createCall(
              Operator.SATURATING_MULTIPLY,
              ScalarType.DOUBLE,
              function.getArg(0),
              function.getArg(1));
      case ADD ->
          Scalar.createCall(
              Operator.SATURATING_ADD, ScalarType.DOUBLE, function.getArg(0), function.getArg(1));
      case SUBTRACT ->
          Scalar.createCall(
              Operator.SATURATING_ADD,
              ScalarType.DOUBLE,
              function.getArg(0),
              Scalar.createCall(Operator.NEGATE, ScalarType.DOUBLE, function.getArg(1)));
      default -> function;
    };
  }

  private static Optional<Range> findRange(
      Scalar.Call function, Operator op, @Nullable Object constant) {
    if (function.op() == Operator.YEAR
        && constant instanceof BigDecimal year
        && year.precision() <= 4) {
      return Optional.of(
          createUnitRange(function, LocalDate.of(year.intValue(), 1, 1), CalendarUnit.YEAR));
    }
    // The text of a year above 9999 sorts before the others, so only an equality is a range.
    if (function.op() == Operator.FORMAT_TIMESTAMP
        && constant instanceof String text
        && (op == Operator.EQUAL || op == Operator.IN)
        && function.getArg(1) instanceof Scalar.Literal pattern) {
      return Optional.ofNullable(UNITS_BY_PATTERN.get(String.valueOf(pattern.value())))
          .flatMap(unit ->
              parseDate(text + unit.getValue())
                  .map(date -> createUnitRange(function, date, unit.getKey())));
    }
    Object time = constant instanceof LocalDate date ? date.atStartOfDay() : constant;
    return time instanceof LocalDateTime start
        ? Optional.of(new Range(function, start, start.plus(1, ChronoUnit.MICROS)))
        : Optional.empty();
  }

  private static Range createUnitRange(Scalar.Call function, LocalDate start, CalendarUnit unit) {
    return new Range(
        function.getArg(0), start.atStartOfDay(), unit.getNextStart(start.atStartOfDay()));
  }

  private static Optional<LocalDate> parseDate(String text) {
    try {
      return Optional.of(LocalDate.parse(text));
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }

  private static Optional<Scalar> compareWithRange(Operator op, Range range) {
    return switch (op) {
      case LESS -> compareColumn(Operator.LESS, range.operand(), range.start());
      case LESS_OR_EQUAL -> compareColumn(Operator.LESS, range.operand(), range.end());
      case GREATER -> compareColumn(Operator.GREATER_OR_EQUAL, range.operand(), range.end());
      case GREATER_OR_EQUAL ->
          compareColumn(Operator.GREATER_OR_EQUAL, range.operand(), range.start());
      case EQUAL, IN ->
          compareWithRange(Operator.GREATER_OR_EQUAL, range)
              .flatMap(lower ->
                  compareWithRange(Operator.LESS_OR_EQUAL, range)
                      .map(upper -> Scalar.createConjunction(List.of(lower, upper))));
      default -> Optional.empty();
    };
  }

  /**
   * Returns {@code value op bound} as a comparison of the column in {@code value}. The operator is
   * >= or its negation, so each function's bound is the least argument whose result reaches {@code
   * bound}.
   */
  private static Optional<Scalar> compareColumn(Operator op, Scalar value, LocalDateTime bound) {
    if (bound.getYear() <= 1 || bound.getYear() >= 9999) {
      return Optional.empty();
    }
    boolean isDate = value.type().equals(ScalarType.DATE);
    LocalDateTime least = isDate ? CalendarUnit.DAY.roundUp(bound) : bound;
    if (value instanceof Scalar.ColumnRef) {
      return Optional.of(
          Scalar.createPredicate(
              op, value, new Scalar.Literal(isDate ? least.toLocalDate() : least, value.type())));
    }
    return value instanceof Scalar.Call call
        ? findArgumentBound(call, least)
            .flatMap(argumentBound -> compareColumn(op, call.getArg(0), argumentBound))
        : Optional.empty();
  }

  private static Optional<LocalDateTime> findArgumentBound(Scalar.Call call, LocalDateTime bound) {
    return switch (call.op()) {
      case CAST -> Optional.of(bound).filter(sameBound -> call.getArg(0).type().isTemporal());
      case TO_LOCAL_TIMESTAMP -> findZonedBound(call, bound.atZone(getZone(call)));
      case FROM_LOCAL_TIMESTAMP ->
          findZonedBound(call, bound.toInstant(ZoneOffset.UTC).atZone(getZone(call)));
      case TRUNCATE_IN_ZONE -> {
        ZonedDateTime time = bound.toInstant(ZoneOffset.UTC).atZone(getZone(call));
        ZonedDateTime start =
            LocalTimeConverter.getUnit(call).roundUp(time.toLocalDateTime()).atZone(time.getZone());
        yield findZonedBound(call, time).flatMap(unambiguous -> findZonedBound(call, start));
      }
      default -> CalendarUnit.findByTruncation(call.op()).map(unit -> unit.roundUp(bound));
    };
  }

  /**
   * Returns {@code time} in the type of the call's argument. Near a transition, no conversion is
   * monotonic.
   */
  private static Optional<LocalDateTime> findZonedBound(Scalar.Call call, ZonedDateTime time) {
    if (ZoneTransitions.isNearTransition(time.getZone(), time.toInstant())) {
      return Optional.empty();
    }
    boolean isInstant = call.getArg(0).type().hasKind(ScalarType.Kind.TIMESTAMP);
    return Optional.of(
        (isInstant ? time.withZoneSameInstant(ZoneOffset.UTC) : time).toLocalDateTime());
  }

  private static ZoneId getZone(Scalar.Call call) {
    return ZoneId.of(String.valueOf(((Scalar.Literal) call.getArg(1)).value()));
  }
}
