package dev.sluice.connector.duckdb;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Field;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Determines the calls of a statement that can raise an error in Spark. An overflow is excluded by
 * the magnitude of the operands: the maximum absolute value that their types and definitions allow.
 */
final class FailureAnalysis {
  /** The magnitude of an arbitrary floating-point value, which exceeds every exact type. */
  private static final BigDecimal UNBOUNDED = BigDecimal.ONE.scaleByPowerOfTen(500);

  /** {@link #UNBOUNDED} divided by any DOUBLE value is greater than this. */
  private static final BigDecimal MAX_DOUBLE_MAGNITUDE = BigDecimal.ONE.scaleByPowerOfTen(100);

  private static final BigDecimal MAX_ROW_COUNT =
      BigDecimal.ONE.scaleByPowerOfTen(DuckDbFunctions.ROW_COUNT_DIGITS);

  /** A sum of 38 digits is assumed to be less than this multiple of its operand's magnitude. */
  private static final BigDecimal MAX_DECIMAL_SUM_FACTOR = BigDecimal.valueOf(1_000_000);

  /** Spark's ranks are INT values, so a window partition is assumed to have fewer rows. */
  private static final BigDecimal MAX_RANK = BigDecimal.valueOf(2_000_000_000);

  /** An operation on DOUBLE values increases a magnitude by less than this factor. */
  private static final BigDecimal DOUBLE_ROUNDING = new BigDecimal("1.000000000000001");

  private static final MathContext ROUND_UP = new MathContext(80, RoundingMode.UP);

  /** Copies of a subplan can share field ids, so an entry is the maximum over all definitions. */
  private final Map<Long, BigDecimal> magnitudesById = new HashMap<>();

  FailureAnalysis(Relation statement) {
    List<Relation> nodes = statement.collectNodes();
    for (int i = nodes.size() - 1; i >= 0; i--) {
      defineFields(nodes.get(i));
    }
  }

  /**
   * Returns whether {@code scalar} has a call that can fail, outside the relation of a subquery.
   */
  boolean containsFailure(Scalar scalar) {
    return scalar.collectNodes().stream()
        .anyMatch(node -> node instanceof Scalar.Call call && canFail(call));
  }

  /** Returns whether {@code call} can fail after its arguments have been evaluated. */
  boolean canFail(Scalar.Call call) {
    boolean isAnsi = call.arithmeticMode() == ArithmeticMode.ANSI;
    return switch (call.op()) {
      case ADD, SUBTRACT, MULTIPLY, NEGATE, ABS -> isAnsi && canArithmeticOverflow(call);
      case DIVIDE, INTEGER_DIVIDE ->
          isAnsi && (canDivideByZero(call) || canArithmeticOverflow(call));
      case REMAINDER, POSITIVE_REMAINDER -> isAnsi && canDivideByZero(call);
      case ROUND, CEIL, FLOOR -> canOverflow(call);
      case CAST -> isAnsi && canCastFail(call);
      // A constant offset overflows only for a date near the limit of its type.
      case ADD_DAYS, ADD_MONTHS, ADD_TIME_UNITS, REPEAT ->
          !(call.getArg(1) instanceof Scalar.Literal);
      case MAKE_DATE, RAISE_UNLESS_NULL, CORR -> true;
      default -> false;
    };
  }

  private boolean canCastFail(Scalar.Call cast) {
    Scalar value = cast.getArg(0);
    if (value.type().hasKind(ScalarType.Kind.STRING)) {
      return !cast.type().hasKind(ScalarType.Kind.BINARY);
    }
    if (value instanceof Scalar.Call sum
        && sum.op() == Operator.SUM
        && cast.type().precision() == ScalarType.MAX_PRECISION) {
      BigDecimal total = getMagnitude(sum.getArg(0)).multiply(MAX_DECIMAL_SUM_FACTOR);
      return total.compareTo(cast.type().getMaxValue()) > 0;
    }
    return canOverflow(cast);
  }

  private static boolean canDivideByZero(Scalar.Call division) {
    return !isAverage(division) && findDivisorMagnitude(division).isEmpty();
  }

  /** The divisor of an average is zero only if the dividend is NULL. */
  private static boolean isAverage(Scalar.Call division) {
    return division.getArg(1) instanceof Scalar.Call divisor
        && (divisor.op() == Operator.COUNT || divisor.op() == Operator.COUNT_DISTINCT);
  }

  /** Returns the absolute value of a constant divisor other than zero. */
  private static Optional<BigDecimal> findDivisorMagnitude(Scalar.Call division) {
    return division.getArg(1) instanceof Scalar.Literal literal
        ? Optional.of(getLiteralMagnitude(literal)).filter(value -> value.signum() > 0)
        : Optional.empty();
  }

  /** Spark's type of a decimal result is wide enough, unless the maximum precision limits it. */
  private boolean canArithmeticOverflow(Scalar.Call call) {
    return (call.type().isIntegral() || call.type().precision() == ScalarType.MAX_PRECISION)
        && canOverflow(call);
  }

  private boolean canOverflow(Scalar.Call call) {
    return call.type().isExactNumber()
        && computeMagnitude(call).compareTo(call.type().getMaxValue()) > 0;
  }

  private void defineFields(Relation node) {
    if (node instanceof Relation.Union union) {
      for (Relation branch : union.inputs()) {
        List<Field> branchFields = branch.fields();
        for (int i = 0; i < branchFields.size(); i++) {
          defineField(union.fields().get(i), getMagnitude(branchFields.get(i).toRef()));
        }
      }
    } else if (node.inputs().isEmpty()) {
      node.fields().forEach(field -> defineField(field, getTypeMagnitude(field.type())));
    } else {
      ErrorChecks.getColumns(node)
          .forEach(column -> defineField(column.field(), getMagnitude(column.value())));
    }
  }

  private void defineField(Field field, BigDecimal magnitude) {
    magnitudesById.merge(field.id(), magnitude, BigDecimal::max);
  }

  private BigDecimal getMagnitude(Scalar scalar) {
    BigDecimal typeMagnitude = getTypeMagnitude(scalar.type());
    if (scalar instanceof Scalar.ColumnRef ref) {
      return magnitudesById.getOrDefault(ref.id(), typeMagnitude);
    } else if (scalar instanceof Scalar.Literal literal) {
      return getLiteralMagnitude(literal);
    } else if (scalar instanceof Scalar.Subquery subquery) {
      return getMagnitude(subquery.relation().fields().get(0).toRef());
    } else if (!(scalar instanceof Scalar.Call call)) {
      return typeMagnitude;
    } else if (call.type().isExactNumber()) {
      // A cast to a lower scale rounds.
      return computeMagnitude(call)
          .setScale(call.type().scale(), RoundingMode.UP)
          .min(typeMagnitude);
    } else {
      return call.type().hasKind(ScalarType.Kind.DOUBLE) ? getDoubleMagnitude(call) : typeMagnitude;
    }
  }

  /** These operators compute Spark's average of small decimals. */
  private BigDecimal getDoubleMagnitude(Scalar.Call call) {
    BigDecimal magnitude =
        switch (call.op()) {
          case CAST, SUM, SUM_DISTINCT, MEAN, DIVIDE -> computeMagnitude(call);
          default -> UNBOUNDED;
        };
    return magnitude.compareTo(MAX_DOUBLE_MAGNITUDE) > 0
        ? UNBOUNDED
        : magnitude.multiply(DOUBLE_ROUNDING, ROUND_UP);
  }

  /** Returns the magnitude of the result before it is converted to the type of {@code call}. */
  private BigDecimal computeMagnitude(Scalar.Call call) {
    return switch (call.op()) {
      case ADD, SUBTRACT -> getMagnitude(call.getArg(0)).add(getMagnitude(call.getArg(1)));
      case MULTIPLY -> getMagnitude(call.getArg(0)).multiply(getMagnitude(call.getArg(1)));
      case DIVIDE, INTEGER_DIVIDE, MEAN -> computeQuotientMagnitude(call);
      case REMAINDER, POSITIVE_REMAINDER -> getMagnitude(call.getArg(1));
      case CAST, NEGATE, ABS, MIN, MAX -> getMagnitude(call.getArg(0));
      case CEIL, FLOOR -> getMagnitude(call.getArg(0)).setScale(0, RoundingMode.UP);
      case ROUND ->
          findConstantOperand(call)
              .map(
                  scale -> getMagnitude(call.getArg(0)).setScale(scale.intValue(), RoundingMode.UP))
              .orElse(UNBOUNDED);
      case SUM, SUM_DISTINCT -> getMagnitude(call.getArg(0)).multiply(MAX_ROW_COUNT);
      // Spark computes grouping() with such a mask.
      case BITWISE_AND ->
          findConstantOperand(call)
              .filter(mask -> mask.signum() >= 0)
              .orElseGet(() -> getTypeMagnitude(call.type()));
      case COUNT, COUNT_DISTINCT -> MAX_ROW_COUNT;
      case ROW_NUMBER, RANK, DENSE_RANK -> MAX_RANK;
      case YEAR,
          QUARTER,
          MONTH,
          DAY,
          DAY_OF_WEEK,
          WEEKDAY,
          DAY_OF_YEAR,
          WEEK_OF_YEAR,
          HOUR,
          MINUTE ->
          BigDecimal.valueOf(LocalDate.ofEpochDay(Integer.MAX_VALUE).getYear());
      case CASE, COALESCE, GREATEST, LEAST ->
          call.args().stream().map(this::getMagnitude).reduce(BigDecimal.ZERO, BigDecimal::max);
      default -> getTypeMagnitude(call.type());
    };
  }

  /** Returns the second argument of {@code call} if it is an exact numeric literal. */
  private static Optional<BigDecimal> findConstantOperand(Scalar.Call call) {
    return call.getArg(1) instanceof Scalar.Literal literal
            && literal.value() instanceof BigDecimal number
        ? Optional.of(number)
        : Optional.empty();
  }

  private BigDecimal computeQuotientMagnitude(Scalar.Call division) {
    ScalarType divisorType = division.getArg(1).type();
    Optional<BigDecimal> minDivisor =
        isAverage(division)
            ? Optional.of(MAX_ROW_COUNT)
            : findDivisorMagnitude(division)
                .or(() ->
                    divisorType.isExactNumber()
                        ? Optional.of(BigDecimal.ONE.movePointLeft(divisorType.scale()))
                        : Optional.empty());
    return minDivisor
        .map(divisor -> getMagnitude(division.getArg(0)).divide(divisor, ROUND_UP))
        .orElse(UNBOUNDED);
  }

  private static BigDecimal getLiteralMagnitude(Scalar.Literal literal) {
    if (literal.value() instanceof BigDecimal number) {
      return number.abs();
    } else if (literal.value() instanceof Double number && Double.isFinite(number)) {
      return BigDecimal.valueOf(Math.abs(number));
    }
    return literal.value() == null ? BigDecimal.ZERO : getTypeMagnitude(literal.type());
  }

  private static BigDecimal getTypeMagnitude(ScalarType type) {
    if (type.isExactNumber()) {
      return type.getMinValue().negate();
    }
    return type.hasKind(ScalarType.Kind.BOOLEAN) ? BigDecimal.ONE : UNBOUNDED;
  }
}
