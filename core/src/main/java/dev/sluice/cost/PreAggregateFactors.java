package dev.sluice.cost;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Computes {@code sum(price * (1 - discount))} by grouping by {@code discount} first, if that
 * column has few values. The source then multiplies once for each group, not for each row.
 */
public final class PreAggregateFactors {
  private static final double MIN_ROW_COUNT = 1e6;
  private static final double MAX_GROUP_COUNT = 5_000;

  /** Hashing and comparing a decimal group key costs about as much as this many operations. */
  private static final int KEY_COST = 2;

  /** A sum or a count has at most this many more digits than its argument. */
  private static final int SUM_DIGITS = 10;

  private static final Scalar ROW_COUNT = Scalar.createCall(Operator.COUNT, ScalarType.LONG);

  private final CardinalityEstimator estimator;
  private final BiPredicate<Relation, Scalar> canFail;
  private final BiPredicate<Relation, Scalar> canBeNull;
  private final boolean isForced;

  /** The argument of a sum, as the factor that is summed and those that are constant in a group. */
  private record Product(Scalar summedFactor, List<Scalar> groupFactors) {}

  /** {@code isForced} applies the rewrite whatever its cost. */
  public PreAggregateFactors(
      CardinalityEstimator estimator,
      BiPredicate<Relation, Scalar> canFail,
      BiPredicate<Relation, Scalar> canBeNull,
      boolean isForced) {
    this.estimator = estimator;
    this.canFail = canFail;
    this.canBeNull = canBeNull;
    this.isForced = isForced;
  }

  /** Returns an equivalent relation, or empty if the topmost aggregate does not qualify. */
  public Optional<Relation> rewriteRelation(Relation relation) {
    return RelationRewrites.rewriteTopAggregate(relation, this::rewriteAggregate);
  }

  private Optional<Relation> rewriteAggregate(Relation.Aggregate aggregate) {
    Relation input = aggregate.input();
    if (!aggregate.measures().stream()
        .allMatch(measure ->
            PartialMeasures.isMergeable(
                measure.value(),
                call -> call.getSubqueries().isEmpty() && !call.type().isFloatingPoint()))) {
      return Optional.empty();
    }
    Map<Scalar, Product> products = new LinkedHashMap<>();
    aggregate.measures().stream()
        .flatMap(measure -> measure.value().collectNodes().stream())
        .filter(node -> node instanceof Scalar.Call call && call.op() == Operator.SUM)
        .forEach(sum ->
            findProduct(input, sum.getChildren().get(0))
                .ifPresent(product -> products.put(sum, product)));
    Set<Long> factorIds =
        products.values().stream()
            .flatMap(product -> product.groupFactors().stream())
            .flatMap(factor -> factor.getReferencedIds().stream())
            .collect(Collectors.toSet());
    List<NamedScalar> partialKeys =
        Stream.concat(
                aggregate.keys().stream(),
                input.fields().stream()
                    .filter(field -> factorIds.contains(field.id()))
                    .map(NamedScalar::of))
            .distinct()
            .toList();
    if (factorIds.isEmpty()
        || !(isForced || isCheaper(input, partialKeys, products.keySet(), factorIds.size()))) {
      return Optional.empty();
    }
    PartialMeasures partials = new PartialMeasures();
    List<NamedScalar> measures =
        RelationRewrites.mapColumns(
            aggregate.measures(),
            measure ->
                PartialMeasures.mapCalls(
                    measure,
                    call -> {
                      Product product = products.get(call);
                      return product == null
                          ? splitCall(input, call, factorIds, partials)
                          : splitSumOfProduct(call, product, partials);
                    }));
    return Optional.of(
        new Relation.Aggregate(
            new Relation.Aggregate(input, partialKeys, partials.getPartials()),
            aggregate.keys().stream().map(key -> NamedScalar.of(key.field())).toList(),
            measures));
  }

  /** Spark skips an operand after a NULL one, so no factor may fail. */
  private Optional<Product> findProduct(Relation input, Scalar value) {
    List<Scalar> factors = collectFactors(value);
    if (factors.size() < 2
        || Set.copyOf(factors).size() < factors.size()
        || !factors.stream().allMatch(factor -> isExactArithmetic(input, factor))) {
      return Optional.empty();
    }
    Scalar summedFactor =
        Collections.max(
            factors,
            Comparator.comparingDouble(
                factor -> estimator.estimateDistinctCount(input, List.of(factor))));
    List<Scalar> groupFactors =
        factors.stream().filter(factor -> !factor.equals(summedFactor)).toList();
    return isForced || estimator.estimateDistinctCount(input, groupFactors) <= MAX_GROUP_COUNT
        ? Optional.of(new Product(summedFactor, groupFactors))
        : Optional.empty();
  }

  /** Equal exact numbers are indistinguishable, unlike 0.0 and -0.0. */
  private boolean isExactArithmetic(Relation input, Scalar value) {
    return value.type().hasKind(ScalarType.Kind.DECIMAL)
        && value.collectNodes().stream()
            .allMatch(
                node -> node.type().isExactNumber() && !(node instanceof Scalar.PassthroughCall))
        && !canFail.test(input, value);
  }

  private static List<Scalar> collectFactors(Scalar value) {
    return isExactProduct(value)
        ? value.getChildren().stream().flatMap(factor -> collectFactors(factor).stream()).toList()
        : List.of(value);
  }

  /**
   * Rounding a product, or replacing one that overflows by NULL, does not distribute over a sum.
   */
  private static boolean isExactProduct(Scalar value) {
    return value instanceof Scalar.Call call
        && call.op() == Operator.MULTIPLY
        && call.type().hasKind(ScalarType.Kind.DECIMAL)
        && call.type().scale() == call.getArg(0).type().scale() + call.getArg(1).type().scale()
        && (call.arithmeticMode() == ArithmeticMode.ANSI || !canOverflow(call));
  }

  private static boolean canOverflow(Scalar node) {
    return node instanceof Scalar.Call call
        && call.op() == Operator.MULTIPLY
        && call.type().getIntegerDigits()
            < call.getArg(0).type().getIntegerDigits() + call.getArg(1).type().getIntegerDigits();
  }

  private boolean isCheaper(
      Relation input, List<NamedScalar> keys, Set<Scalar> sums, int addedKeyCount) {
    long savedOperationCount =
        sums.stream()
            .flatMap(sum -> sum.getChildren().get(0).collectNodes().stream())
            .filter(node -> node instanceof Scalar.Call call && call.op() != Operator.CAST)
            .count();
    return savedOperationCount > (long) KEY_COST * addedKeyCount
        && estimator.estimateRowCount(input) >= MIN_ROW_COUNT
        && estimator.estimateDistinctCount(input, keys.stream().map(NamedScalar::value).toList())
            <= MAX_GROUP_COUNT;
  }

  private static Scalar splitSumOfProduct(
      Scalar.Call sum, Product product, PartialMeasures partials) {
    Scalar factor = product.summedFactor();
    ScalarType sumType =
        ScalarType.createDecimal(factor.type().precision() + SUM_DIGITS, factor.type().scale());
    Scalar groupSum = partials.addPartial(Scalar.createCall(Operator.SUM, sumType, factor));
    for (Scalar groupFactor : product.groupFactors()) {
      groupSum = multiplyExactly(groupSum, groupFactor);
    }
    if (sum.getArg(0).collectNodes().stream().anyMatch(PreAggregateFactors::canOverflow)) {
      // A group's product overflows in some row if it does for the factor of the greatest
      // magnitude.
      Scalar maxFactor =
          partials.addPartial(
              Scalar.createCall(
                  Operator.MAX,
                  factor.type(),
                  Scalar.createCall(Operator.ABS, factor.type(), factor)));
      Scalar maxProduct = replaceFactor(sum.getArg(0), factor, maxFactor);
      groupSum =
          Scalar.createCall(
              Operator.CASE,
              groupSum.type(),
              Scalar.createPredicate(Operator.IS_NOT_NULL, maxProduct),
              groupSum);
    }
    return Scalar.createCall(Operator.SUM, sum.type(), groupSum);
  }

  private static Scalar replaceFactor(Scalar product, Scalar factor, Scalar replacement) {
    if (isExactProduct(product)) {
      return RelationRewrites.mapArguments(
          product, operand -> replaceFactor(operand, factor, replacement));
    }
    return product.equals(factor) ? replacement : product;
  }

  /** The row count serves counts of values that are never NULL, and sums of a group's constants. */
  private Scalar splitCall(
      Relation input, Scalar.Call call, Set<Long> factorIds, PartialMeasures partials) {
    if (call.op() == Operator.COUNT) {
      boolean countsRows =
          call.args().stream()
              .noneMatch(arg -> canBeNull.test(input, arg) || canFail.test(input, arg));
      return Scalar.createCall(
          Operator.COALESCE,
          ScalarType.LONG,
          partials.splitCall(countsRows ? (Scalar.Call) ROW_COUNT : call),
          Scalar.Literal.createPlaceholder(ScalarType.LONG));
    }
    if (call.op() == Operator.SUM
        && factorIds.containsAll(call.getReferencedIds())
        && isExactArithmetic(input, call.getArg(0))) {
      Scalar rowCount =
          Scalar.createCast(
              partials.addPartial(ROW_COUNT),
              ScalarType.createDecimal(ScalarType.LONG.getIntegerDigits(), 0),
              ArithmeticMode.ANSI);
      return Scalar.createCall(
          Operator.SUM, call.type(), multiplyExactly(rowCount, call.getArg(0)));
    }
    return partials.splitCall(call);
  }

  private static Scalar multiplyExactly(Scalar left, Scalar right) {
    ScalarType type =
        ScalarType.createDecimal(
            left.type().precision() + right.type().precision() + 1,
            left.type().scale() + right.type().scale());
    return Scalar.createCall(Operator.MULTIPLY, type, left, right);
  }
}
