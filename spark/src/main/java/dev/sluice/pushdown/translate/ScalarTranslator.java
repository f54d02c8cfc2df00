package dev.sluice.pushdown.translate;

import static java.util.Map.entry;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.ir.SortKey;
import dev.sluice.sql.DialectCapability;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Abs;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.AddMonths;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Ceil;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.DateAdd;
import org.apache.spark.sql.catalyst.expressions.DateDiff;
import org.apache.spark.sql.catalyst.expressions.DayOfMonth;
import org.apache.spark.sql.catalyst.expressions.DayOfWeek;
import org.apache.spark.sql.catalyst.expressions.DayOfYear;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Floor;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Greatest;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IntegralDivide;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LastDay;
import org.apache.spark.sql.catalyst.expressions.Least;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MakeDecimal;
import org.apache.spark.sql.catalyst.expressions.Month;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.OctetLength;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Pmod;
import org.apache.spark.sql.catalyst.expressions.Quarter;
import org.apache.spark.sql.catalyst.expressions.Remainder;
import org.apache.spark.sql.catalyst.expressions.Round;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.TaggingExpression;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.catalyst.expressions.UnaryPositive;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.expressions.WeekDay;
import org.apache.spark.sql.catalyst.expressions.WeekOfYear;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.types.DataTypes;

/**
 * Translates Catalyst expressions. An expression that the IR cannot represent becomes {@link
 * Scalar.Unsupported}, with the reason.
 */
public final class ScalarTranslator {
  /**
   * A source's stack overflows at a few hundred nesting levels, and exact rewrites add further
   * levels.
   */
  private static final int MAX_DEPTH = 48;

  /** The expressions that map to one operator applied to their children. */
  private static final Map<Class<?>, Operator> OPERATORS_BY_CLASS =
      Map.ofEntries(
          entry(EqualTo.class, Operator.EQUAL),
          entry(EqualNullSafe.class, Operator.NULL_SAFE_EQUAL),
          entry(LessThan.class, Operator.LESS),
          entry(LessThanOrEqual.class, Operator.LESS_OR_EQUAL),
          entry(GreaterThan.class, Operator.GREATER),
          entry(GreaterThanOrEqual.class, Operator.GREATER_OR_EQUAL),
          entry(IsNull.class, Operator.IS_NULL),
          entry(IsNotNull.class, Operator.IS_NOT_NULL),
          entry(Not.class, Operator.NOT),
          entry(If.class, Operator.CASE),
          entry(CaseWhen.class, Operator.CASE),
          entry(Coalesce.class, Operator.COALESCE),
          entry(Greatest.class, Operator.GREATEST),
          entry(Least.class, Operator.LEAST),
          entry(Add.class, Operator.ADD),
          entry(Subtract.class, Operator.SUBTRACT),
          entry(Multiply.class, Operator.MULTIPLY),
          entry(Divide.class, Operator.DIVIDE),
          entry(IntegralDivide.class, Operator.INTEGER_DIVIDE),
          entry(Remainder.class, Operator.REMAINDER),
          entry(Pmod.class, Operator.POSITIVE_REMAINDER),
          entry(UnaryMinus.class, Operator.NEGATE),
          entry(Abs.class, Operator.ABS),
          entry(Round.class, Operator.ROUND),
          entry(Ceil.class, Operator.CEIL),
          entry(Floor.class, Operator.FLOOR),
          entry(Cast.class, Operator.CAST),
          entry(OctetLength.class, Operator.OCTET_LENGTH),
          entry(Year.class, Operator.YEAR),
          entry(Quarter.class, Operator.QUARTER),
          entry(Month.class, Operator.MONTH),
          entry(DayOfMonth.class, Operator.DAY),
          entry(DayOfWeek.class, Operator.DAY_OF_WEEK),
          entry(WeekDay.class, Operator.WEEKDAY),
          entry(DayOfYear.class, Operator.DAY_OF_YEAR),
          entry(WeekOfYear.class, Operator.WEEK_OF_YEAR),
          entry(DateAdd.class, Operator.ADD_DAYS),
          entry(AddMonths.class, Operator.ADD_MONTHS),
          entry(DateDiff.class, Operator.DAYS_BETWEEN),
          entry(LastDay.class, Operator.LAST_DAY));

  private final SqlDialect dialect;
  private final Set<String> allowlistedFunctions;
  private final SubqueryTranslator subqueryTranslator;
  private final Function<Expression, Optional<Scalar>> substitution;
  private final StringFunctionTranslator stringTranslator = new StringFunctionTranslator(this);
  private final ScalarSizes sizes = new ScalarSizes();
  private final IdentityHashMap<Expression, Translation> translations = new IdentityHashMap<>();
  private int depth;

  private record Translation(Scalar scalar, int depth) {}

  /**
   * Creates a translator.
   *
   * @param allowlistedFunctions the functions that the user declares equivalent at the source
   * @param substitution returns the scalar for a subexpression that is already computed, such as a
   *     group key
   */
  ScalarTranslator(
      SqlDialect dialect,
      Set<String> allowlistedFunctions,
      SubqueryTranslator subqueryTranslator,
      Function<Expression, Optional<Scalar>> substitution) {
    this.dialect = dialect;
    this.allowlistedFunctions = allowlistedFunctions;
    this.subqueryTranslator = subqueryTranslator;
    this.substitution = substitution;
  }

  ScalarTranslator withSubstitution(Function<Expression, Optional<Scalar>> newSubstitution) {
    return new ScalarTranslator(dialect, allowlistedFunctions, subqueryTranslator, newSubstitution);
  }

  boolean hasExtendedFunctions() {
    return dialect.supports(DialectCapability.EXTENDED_FUNCTIONS);
  }

  /**
   * Returns whether the dialect has a rule for {@code op}, which may still reject some arguments.
   */
  boolean supports(Operator op) {
    return dialect.getFunctions().supports(op);
  }

  /** Results are cached, because LIKE ANY translates its operand once for each pattern. */
  public Scalar translateExpression(Expression expression) {
    Translation translation = translations.get(expression);
    if (translation == null || translation.depth() != depth) {
      translation = new Translation(translateUncached(expression), depth);
      translations.put(expression, translation);
    }
    return translation.scalar();
  }

  private Scalar translateUncached(Expression expression) {
    depth++;
    try {
      UnsupportedPushdownException.throwUnless(
          depth <= MAX_DEPTH, "the expression is nested more than " + MAX_DEPTH + " levels deep");
      Scalar scalar =
          substitution
              .apply(expression)
              .orElseGet(
                  () -> ComparisonRewriter.rewritePredicate(convertExpression(expression), this));
      sizes.checkSize(scalar);
      return scalar;
    } catch (UnsupportedPushdownException e) {
      return new Scalar.Unsupported(
          e.getReason(), SparkTypes.fromSpark(expression.dataType()).orElse(ScalarType.BOOLEAN));
    } finally {
      depth--;
    }
  }

  List<Scalar> translateExpressions(List<Expression> expressions) {
    return expressions.stream().map(this::translateExpression).toList();
  }

  public List<SortKey> translateSortKeys(List<SortOrder> sortOrders) {
    return sortOrders.stream()
        .map(key ->
            new SortKey(
                translateExpression(key.child()),
                key.isAscending(),
                key.nullOrdering().sql().endsWith("FIRST")))
        .toList();
  }

  private Scalar convertExpression(Expression expression) {
    if (expression instanceof Alias
        || expression instanceof TaggingExpression
        || expression instanceof UnaryPositive
        || expression.getClass().getSimpleName().equals("NormalizeNaNAndZero")) {
      return translateExpression(expression.children().head());
    }
    ScalarType type = AttributeConverter.toScalarType(expression.dataType());
    if (expression instanceof AttributeReference attribute) {
      return AttributeConverter.toField(attribute).toRef();
    }
    if (expression instanceof Literal literal) {
      return LiteralTranslator.toLiteral(literal.value(), type);
    }
    String name = expression instanceof ScalaUDF udf ? udf.name() : expression.prettyName();
    if (allowlistedFunctions.contains(name.toLowerCase(Locale.ROOT))
        && expression.deterministic()) {
      return new Scalar.PassthroughCall(name, translateChildren(expression), type);
    }
    Optional<Scalar> extendedCall =
        JsonFunctionTranslator.translateFunction(expression, type, this)
            .or(() -> ArrayFunctionTranslator.translateFunction(expression, type, this))
            .or(() -> ExtendedFunctionTranslator.translateFunction(expression, type, this))
            .or(() -> IntervalTranslator.translateFunction(expression, type, this))
            .or(() -> ZonedFunctionTranslator.translateFunction(expression, type, this));
    if (extendedCall.isPresent()) {
      return extendedCall.get();
    }

    return subqueryTranslator
        .translateSubquery(expression, this)
        .or(() -> stringTranslator.translateFunction(expression, type))
        .or(() -> translateLogical(expression))
        .or(() -> DateTimeFunctionTranslator.translateFunction(expression, type, this))
        .or(() -> translateUnscaledDecimal(expression, type))
        .orElseGet(() -> translateDirectCall(expression, type, name));
  }

  private Scalar translateDirectCall(Expression expression, ScalarType type, String name) {
    Operator op = OPERATORS_BY_CLASS.get(expression.getClass());
    if (op == null) {
      String displayName = expression instanceof StaticInvoke invoke ? invoke.functionName() : name;
      throw new UnsupportedPushdownException(
          expression.deterministic()
              ? "the function " + displayName + " has no exact equivalent at the source"
              : "the function " + displayName + " is not deterministic");
    }
    return new Scalar.Call(op, translateChildren(expression), type, getArithmeticMode(expression));
  }

  static Operator getOperator(BinaryComparison comparison) {
    return Objects.requireNonNull(OPERATORS_BY_CLASS.get(comparison.getClass()));
  }

  private static ArithmeticMode getArithmeticMode(Expression expression) {
    if (expression instanceof BinaryArithmetic arithmetic) {
      return LiteralTranslator.toArithmeticMode(arithmetic.evalMode());
    } else if (expression instanceof Cast cast) {
      return LiteralTranslator.toArithmeticMode(cast.evalMode());
    } else if (expression instanceof UnaryMinus minus) {
      return LiteralTranslator.getArithmeticMode(minus.failOnError());
    } else if (expression instanceof Abs abs) {
      return LiteralTranslator.getArithmeticMode(abs.failOnError());
    } else if ((expression instanceof Ceil || expression instanceof Floor)
        && expression.children().head().dataType().equals(DataTypes.DoubleType)) {
      // Their second field, failOnError, exists from Spark 4.3 on.
      return LiteralTranslator.getArithmeticMode(
          expression.productArity() > 1 && (Boolean) expression.productElement(1));
    }
    return LiteralTranslator.getArithmeticMode(
        !(expression instanceof Round round) || round.ansiEnabled());
  }

  private Optional<Scalar> translateLogical(Expression expression) {
    if (expression instanceof And || expression instanceof Or) {
      return Optional.of(
          new Scalar.Call(
              expression instanceof And ? Operator.AND : Operator.OR,
              translateExpressions(CatalystUtils.getOperands(expression, expression.getClass())),
              ScalarType.BOOLEAN,
              ArithmeticMode.ANSI));
    }
    if (expression instanceof Not not && not.child() instanceof EqualTo) {
      Scalar equality = translateExpression(not.child());
      return Optional.of(
          equality instanceof Scalar.Call call && call.op() == Operator.EQUAL
              ? Scalar.createPredicate(Operator.NOT_EQUAL, call.getArg(0), call.getArg(1))
              : Scalar.createPredicate(Operator.NOT, equality));
    }
    if (expression instanceof In in && in.list().nonEmpty()) {
      return Optional.of(
          createInPredicate(
              translateExpression(in.value()),
              translateExpressions(ScalaConverters.toJavaList(in.list()))));
    }
    if (expression instanceof InSet in && in.hset().nonEmpty()) {
      ScalarType type = AttributeConverter.toScalarType(in.child().dataType());
      List<Scalar> items = new ArrayList<>();
      in.hset().foreach(value -> items.add(LiteralTranslator.toLiteral(value, type)));
      // Spark's InSet distinguishes -0.0 from 0.0, but its equality does not.
      UnsupportedPushdownException.throwUnless(
          items.stream()
              .noneMatch(
                  item -> ((Scalar.Literal) item).value() instanceof Double number && number == 0),
          "the IN list contains a floating-point zero");
      return Optional.of(createInPredicate(translateExpression(in.child()), items));
    }
    return Optional.empty();
  }

  static Scalar createInPredicate(Scalar value, List<Scalar> items) {
    if (items.stream().allMatch(Scalar.Literal.class::isInstance)) {
      return new Scalar.Call(
          Operator.IN,
          Stream.concat(Stream.of(value), items.stream()).toList(),
          ScalarType.BOOLEAN,
          ArithmeticMode.ANSI);
    }
    return new Scalar.Call(
        Operator.OR,
        items.stream().map(item -> Scalar.createPredicate(Operator.EQUAL, value, item)).toList(),
        ScalarType.BOOLEAN,
        ArithmeticMode.ANSI);
  }

  /**
   * Translates Spark's rewrite of low-precision decimal aggregates, which has already been applied
   * to a correlated subquery.
   */
  private Optional<Scalar> translateUnscaledDecimal(Expression expression, ScalarType type) {
    Scalar scalar = null;
    if (expression instanceof UnscaledValue unscaledValue) {
      scalar =
          Scalar.createCast(
              AggregateTranslator.multiplyByPowerOfTen(
                  translateExpression(unscaledValue.child()),
                  AttributeConverter.toScalarType(unscaledValue.child().dataType()).scale()),
              type,
              ArithmeticMode.ANSI);
    } else if (expression instanceof MakeDecimal makeDecimal) {
      scalar =
          Scalar.createCast(
              AggregateTranslator.multiplyByPowerOfTen(
                  translateExpression(makeDecimal.child()), -makeDecimal.scale()),
              type,
              LiteralTranslator.getArithmeticMode(!makeDecimal.nullOnOverflow()));
    }
    return Optional.ofNullable(scalar);
  }

  List<Scalar> translateChildren(Expression expression) {
    return translateExpressions(ScalaConverters.toJavaList(expression.children()));
  }
}
