package dev.sluice.cost;

import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Moves the expressions around aggregate calls into a projection. The exact SQL of an average or a
 * checked sum repeats its calls up to 16 times, and the writer can then compute each in a
 * sub-select.
 */
public final class SeparateAggregateCalls {
  private final CardinalityEstimator estimator;
  private boolean hasRewritten;

  public SeparateAggregateCalls(CardinalityEstimator estimator) {
    this.estimator = estimator;
  }

  /** Returns an equivalent relation, or empty if no aggregate qualifies. */
  public Optional<Relation> rewriteRelation(Relation relation) {
    hasRewritten = false;
    boolean hasLimit =
        relation.collectNodes().stream()
            .anyMatch(node ->
                node instanceof Relation.Limit && !DeferAntiJoins.isOptimizationFence(node));
    Relation rewritten =
        RelationRewrites.transformUp(
            relation,
            node ->
                node instanceof Relation.Aggregate aggregate
                    ? rewriteAggregate(aggregate, hasLimit)
                    : node);
    return hasRewritten ? Optional.of(rewritten) : Optional.empty();
  }

  private Relation rewriteAggregate(Relation.Aggregate aggregate, boolean hasLimit) {
    List<Scalar> measures = aggregate.measures().stream().map(NamedScalar::value).toList();
    // A sub-select has every group, where a limit could stop after the first ones of an index.
    if (measures.stream().allMatch(SeparateAggregateCalls::isAggregateCall)
        || !measures.stream().allMatch(SeparateAggregateCalls::hasOnlyCallsAndLiterals)
        || (hasLimit
            && aggregate.keys().stream()
                .anyMatch(key -> estimator.isIndexed(aggregate.input(), key.value())))) {
      return aggregate;
    }
    PartialMeasures calls = new PartialMeasures();
    List<NamedScalar> results =
        RelationRewrites.mapColumns(aggregate.measures(), measure -> extractCalls(measure, calls));
    if (calls.getPartials().isEmpty()) {
      return aggregate;
    }
    hasRewritten = true;
    return new Relation.Project(
        new Relation.Aggregate(aggregate.input(), aggregate.keys(), calls.getPartials()),
        Stream.concat(
                aggregate.keys().stream().map(key -> NamedScalar.of(key.field())), results.stream())
            .toList());
  }

  private static Scalar extractCalls(Scalar scalar, PartialMeasures calls) {
    return isAggregateCall(scalar)
        ? calls.addPartial(scalar)
        : RelationRewrites.mapArguments(scalar, argument -> extractCalls(argument, calls));
  }

  private static boolean hasOnlyCallsAndLiterals(Scalar scalar) {
    return scalar instanceof Scalar.Call call
        ? isAggregateCall(call)
            || call.args().stream().allMatch(SeparateAggregateCalls::hasOnlyCallsAndLiterals)
        : scalar instanceof Scalar.Literal;
  }

  private static boolean isAggregateCall(Scalar scalar) {
    return scalar instanceof Scalar.Call call && call.op().isAggregate();
  }
}
