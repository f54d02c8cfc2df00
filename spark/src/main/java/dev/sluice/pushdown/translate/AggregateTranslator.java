package dev.sluice.pushdown.translate;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitAndAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitOrAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitXorAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.CentralMomentAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.Corr;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.CovPopulation;
import org.apache.spark.sql.catalyst.expressions.aggregate.CovSample;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.MinBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.StddevPop;
import org.apache.spark.sql.catalyst.expressions.aggregate.StddevSamp;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.expressions.aggregate.VariancePop;
import org.apache.spark.sql.catalyst.expressions.aggregate.VarianceSamp;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;

/**
 * Translates aggregate functions. Spark's averages and overflow checks are composed from SUM and
 * COUNT.
 */
public final class AggregateTranslator {
  /** Spark's sum of decimals has this much more precision than its argument. */
  private static final int SUM_EXTRA_PRECISION = 10;

  /** Spark computes the average of a decimal of up to this precision as a double. */
  private static final int MAX_DOUBLE_AVERAGE_PRECISION = 11;

  private static final Map<Class<?>, Operator> OPERATORS_BY_CLASS =
      Map.of(
          Min.class,
          Operator.MIN,
          Max.class,
          Operator.MAX,
          VarianceSamp.class,
          Operator.VAR_SAMP,
          VariancePop.class,
          Operator.VAR_POP,
          StddevSamp.class,
          Operator.STDDEV_SAMP,
          StddevPop.class,
          Operator.STDDEV_POP);

  private static final Map<Class<?>, Operator> EXTENDED_OPERATORS_BY_CLASS =
      Map.of(
          CovSample.class,
          Operator.COVAR_SAMP,
          CovPopulation.class,
          Operator.COVAR_POP,
          Corr.class,
          Operator.CORR,
          BitAndAgg.class,
          Operator.BIT_AND,
          BitOrAgg.class,
          Operator.BIT_OR,
          BitXorAgg.class,
          Operator.BIT_XOR,
          MinBy.class,
          Operator.MIN_BY,
          MaxBy.class,
          Operator.MAX_BY);

  private AggregateTranslator() {}

  /**
   * Translates {@code aggregate} into an aggregate over {@code input} and a projection of the
   * result expressions.
   */
  static Relation translateAggregate(
      Aggregate aggregate, PushdownCandidate input, ScalarTranslator scalarTranslator) {
    Map<Expression, NamedScalar> keys = new LinkedHashMap<>();
    for (Expression key : ScalaConverters.toJavaList(aggregate.groupingExpressions())) {
      keys.put(
          key.canonicalized(),
          AttributeConverter.createColumn(
              key instanceof NamedExpression namedKey ? namedKey.name() : "key",
              scalarTranslator.translateExpression(key)));
    }
    RowSelectionTranslator rowSelections =
        new RowSelectionTranslator(aggregate, input, scalarTranslator);
    Map<Expression, NamedScalar> measures = new LinkedHashMap<>();
    ScalarTranslator resultTranslator =
        scalarTranslator.withSubstitution(expression -> {
          if (expression instanceof AggregateExpression call) {
            return Optional.of(
                measures
                    .computeIfAbsent(
                        call.canonicalized(),
                        key ->
                            AttributeConverter.createColumn(
                                call.aggregateFunction().prettyName(),
                                rowSelections
                                    .translateCall(call)
                                    .or(() ->
                                        OrderedAggregateTranslator.translateCall(
                                            call,
                                            rowSelections::requireUnorderedInput,
                                            scalarTranslator))
                                    .orElseGet(() -> translateCall(call, scalarTranslator))))
                    .field()
                    .toRef());
          }
          return expression instanceof Literal
              ? Optional.empty()
              : Optional.ofNullable(keys.get(expression.canonicalized()))
                  .map(key -> key.field().toRef());
        });
    List<NamedScalar> results =
        ScalaConverters.<NamedExpression>toJavaList(aggregate.aggregateExpressions()).stream()
            .map(result ->
                new NamedScalar(
                    AttributeConverter.toField(result.toAttribute()),
                    resultTranslator.translateExpression((Expression) result)))
            .toList();
    return new Relation.Project(
        new Relation.Aggregate(
            rowSelections.addRowNumbers(keys.values().stream().map(NamedScalar::value).toList()),
            List.copyOf(keys.values()),
            List.copyOf(measures.values())),
        results);
  }

  public static Scalar translateCall(AggregateExpression call, ScalarTranslator scalarTranslator) {
    AggregateFunction function = call.aggregateFunction();
    ScalarType type = AttributeConverter.toScalarType(function.dataType());
    boolean isDistinct = call.isDistinct();
    List<Scalar> args = translateArguments(call, scalarTranslator);
    if (function instanceof Count) {
      return createCount(args, isDistinct);
    }
    if (function instanceof Sum sum) {
      return Scalar.createCast(createSum(args.get(0), isDistinct), type, getSumMode(sum));
    }
    if (function instanceof Average average) {
      return createAverage(
          args.get(0), isDistinct, type, LiteralTranslator.toArithmeticMode(average.evalMode()));
    }
    Optional<Scalar> regression =
        scalarTranslator.hasExtendedFunctions() && !isDistinct
            ? RegressionTranslator.translateFunction(function, args)
            : Optional.empty();
    if (regression.isPresent()) {
      return regression.get();
    }
    Operator extendedOp = EXTENDED_OPERATORS_BY_CLASS.get(function.getClass());
    if (extendedOp != null
        && scalarTranslator.hasExtendedFunctions()
        && !isDistinct
        && !SQLConf.get().legacyStatisticalAggregate()) {
      return new Scalar.Call(extendedOp, args, type, ArithmeticMode.ANSI);
    }
    Operator op = OPERATORS_BY_CLASS.get(function.getClass());
    boolean isLegacy =
        function instanceof CentralMomentAgg && SQLConf.get().legacyStatisticalAggregate();
    if (op == null || isDistinct || isLegacy) {
      throw new UnsupportedPushdownException(
          "the aggregate " + function.prettyName() + " has no exact equivalent at the source");
    }
    return Scalar.createCall(op, type, args.get(0));
  }

  /**
   * Returns the arguments of {@code call}, each NULL in the rows that its FILTER clause excludes.
   */
  public static List<Scalar> translateArguments(
      AggregateExpression call, ScalarTranslator scalarTranslator) {
    List<Scalar> args = scalarTranslator.translateChildren(call.aggregateFunction());
    if (call.filter().isEmpty()) {
      return args;
    }
    Scalar filter = scalarTranslator.translateExpression(call.filter().get());
    return args.stream()
        .map(arg -> Scalar.createCall(Operator.CASE, arg.type(), filter, arg))
        .toList();
  }

  private static ArithmeticMode getSumMode(Sum sum) {
    ArithmeticMode mode = LiteralTranslator.toArithmeticMode(sum.evalContext().evalMode());
    // Whether a running total overflows depends on the row order.
    UnsupportedPushdownException.throwUnless(
        mode != ArithmeticMode.TRY || !sum.child().dataType().equals(DataTypes.LongType),
        "try_sum of BIGINT depends on the row order");
    return mode;
  }

  private static Scalar createCount(List<Scalar> args, boolean isDistinct) {
    UnsupportedPushdownException.throwUnless(!args.isEmpty(), "count has no arguments");
    if (isDistinct) {
      return new Scalar.Call(Operator.COUNT_DISTINCT, args, ScalarType.LONG, ArithmeticMode.ANSI);
    }
    List<Scalar> nullableArgs =
        args.stream()
            .filter(arg -> !(arg instanceof Scalar.Literal literal) || literal.value() == null)
            .toList();
    if (nullableArgs.size() <= 1) {
      return new Scalar.Call(Operator.COUNT, nullableArgs, ScalarType.LONG, ArithmeticMode.ANSI);
    }
    Scalar allNotNull =
        Scalar.createConjunction(
            nullableArgs.stream()
                .map(arg -> Scalar.createPredicate(Operator.IS_NOT_NULL, arg))
                .toList());
    return Scalar.createCall(
        Operator.COUNT,
        ScalarType.LONG,
        Scalar.createCall(Operator.CASE, ScalarType.INT, allNotNull, Scalar.Literal.of(1)));
  }

  /** Returns a sum of {@code value} whose type is wide enough for the total. */
  public static Scalar createSum(Scalar value, boolean isDistinct) {
    ScalarType type = value.type();
    Operator op = isDistinct ? Operator.SUM_DISTINCT : Operator.SUM;
    if (!type.isExactNumber()) {
      return Scalar.createCall(
          op, ScalarType.DOUBLE, Scalar.createCast(value, ScalarType.DOUBLE, ArithmeticMode.ANSI));
    }
    boolean fitsInLong = type.isIntegral() && !type.hasKind(ScalarType.Kind.LONG);
    return Scalar.createCall(
        op,
        fitsInLong
            ? ScalarType.LONG
            : ScalarType.createDecimal(
                type.getIntegerDigits() + SUM_EXTRA_PRECISION + type.scale(), type.scale()),
        value);
  }

  private static Scalar createAverage(
      Scalar value, boolean isDistinct, ScalarType type, ArithmeticMode arithmeticMode) {
    Scalar sum = createSum(value, isDistinct);
    Scalar count = createCount(List.of(value), isDistinct);
    if (type.isFloatingPoint()) {
      return createMean(sum, count);
    }
    if (value.type().precision() <= MAX_DOUBLE_AVERAGE_PRECISION) {
      int scale = value.type().scale();
      Scalar mean =
          Scalar.createCall(
              Operator.DIVIDE,
              ScalarType.DOUBLE,
              createMean(multiplyByPowerOfTen(sum, scale), count),
              new Scalar.Literal(Math.pow(10, scale), ScalarType.DOUBLE));
      return Scalar.createCast(mean, type, ArithmeticMode.ANSI);
    }
    return new Scalar.Call(Operator.DIVIDE, List.of(sum, count), type, arithmeticMode);
  }

  private static Scalar createMean(Scalar sum, Scalar count) {
    return Scalar.createCall(
        Operator.MEAN,
        ScalarType.DOUBLE,
        Scalar.createCast(sum, ScalarType.DOUBLE, ArithmeticMode.ANSI),
        count);
  }

  /** Returns the exact number {@code number} times 10 to the power of {@code exponent}. */
  static Scalar multiplyByPowerOfTen(Scalar number, int exponent) {
    if (exponent == 0) {
      return number;
    }
    ScalarType type = number.type();
    BigDecimal factor = BigDecimal.ONE.movePointRight(exponent);
    int scale = type.scale() + factor.scale();
    int integerDigits = type.getIntegerDigits() + Math.max(exponent, 0) + 1;
    return Scalar.createCall(
        Operator.MULTIPLY,
        ScalarType.createDecimal(integerDigits + scale, scale),
        number,
        new Scalar.Literal(
            factor, ScalarType.createDecimal(Math.abs(exponent) + 1, factor.scale())));
  }
}
