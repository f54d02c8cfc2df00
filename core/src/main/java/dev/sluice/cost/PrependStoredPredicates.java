package dev.sluice.cost;

import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * Starts a filter with its date comparisons on the stored values, and ends it with their exact
 * forms. Converting a stored date costs more than comparing it, and a range's first bound alone
 * retains many rows.
 */
public final class PrependStoredPredicates {
  private final BiFunction<Relation, Scalar.Call, Optional<Scalar>> storedComparisonFinder;
  private final BiPredicate<Relation, Scalar> canFail;
  private boolean hasRewritten;

  /** {@code storedComparisonFinder} returns a comparison's superset predicate over an input. */
  public PrependStoredPredicates(
      BiFunction<Relation, Scalar.Call, Optional<Scalar>> storedComparisonFinder,
      BiPredicate<Relation, Scalar> canFail) {
    this.storedComparisonFinder = storedComparisonFinder;
    this.canFail = canFail;
  }

  /** Returns an equivalent relation, or empty if no filter qualifies. */
  public Optional<Relation> rewriteRelation(Relation relation) {
    hasRewritten = false;
    Relation rewritten =
        RelationRewrites.transformUp(
            relation,
            node -> node instanceof Relation.Filter filter ? rewriteFilter(filter) : node);
    return hasRewritten ? Optional.of(rewritten) : Optional.empty();
  }

  private Relation rewriteFilter(Relation.Filter filter) {
    List<Scalar> conjuncts = filter.condition().getConjuncts();
    if (conjuncts.size() < 2 || filter.input().findPartitionableTable().isEmpty()) {
      return filter;
    }
    List<Scalar> storedConjuncts = new ArrayList<>();
    List<Scalar> otherConjuncts = new ArrayList<>();
    List<Scalar> exactConjuncts = new ArrayList<>();
    List<Scalar> subqueries = new ArrayList<>();
    for (Scalar conjunct : conjuncts) {
      Optional<Scalar> stored =
          conjunct instanceof Scalar.Call call
                  && call.op().isComparison()
                  && call.getArg(0).type().isTemporal()
                  && call.getArg(0) instanceof Scalar.ColumnRef
              ? storedComparisonFinder.apply(filter.input(), call)
              : Optional.empty();
      stored.ifPresent(storedConjuncts::add);
      (stored.isPresent()
              ? exactConjuncts
              : conjunct.getSubqueries().isEmpty() ? otherConjuncts : subqueries)
          .add(conjunct);
    }
    // A conjunct that can fail must keep its position after those that guard it.
    if (storedConjuncts.isEmpty()
        || conjuncts.stream().anyMatch(conjunct -> canFail.test(filter.input(), conjunct))) {
      return filter;
    }
    hasRewritten = true;
    return new Relation.Filter(
        filter.input(),
        Scalar.createConjunction(
            Stream.of(storedConjuncts, otherConjuncts, exactConjuncts, subqueries)
                .flatMap(List::stream)
                .toList()));
  }
}
