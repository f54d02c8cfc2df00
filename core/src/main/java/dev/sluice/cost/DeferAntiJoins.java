package dev.sluice.cost;

import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Moves a correlated NOT EXISTS above the selective joins of an aggregate's input. MariaDB runs
 * such a subquery as soon as it has read the correlated table, also for rows that a join then
 * removes.
 */
public final class DeferAntiJoins {
  private static final double MIN_ROW_COUNT = 1e5;
  private static final double MAX_JOIN_SELECTIVITY = 0.2;

  private final CardinalityEstimator estimator;
  private final BiPredicate<Relation, Scalar> canFail;
  private final boolean isForced;

  /**
   * A relation without its anti joins, and with the columns that they reference.
   *
   * @param filteredRows the rows on which the source would evaluate {@code antiJoins}
   */
  private record Extraction(Relation relation, Scalar antiJoins, Relation filteredRows) {
    Extraction withRelation(Relation newRelation) {
      return new Extraction(newRelation, antiJoins, filteredRows);
    }
  }

  /** {@code isForced} applies the rewrite whatever its cost. */
  public DeferAntiJoins(
      CardinalityEstimator estimator, BiPredicate<Relation, Scalar> canFail, boolean isForced) {
    this.estimator = estimator;
    this.canFail = canFail;
    this.isForced = isForced;
  }

  /** Returns whether {@code node} is a limit that only keeps the source from merging its input. */
  public static boolean isOptimizationFence(Relation node) {
    return node instanceof Relation.Limit limit
        && limit.offset() == 0
        && limit.count() == Relation.Limit.UNLIMITED;
  }

  /** Returns an equivalent relation, or empty if the topmost aggregate does not qualify. */
  public Optional<Relation> rewriteRelation(Relation relation) {
    return RelationRewrites.rewriteTopAggregate(
        relation,
        aggregate ->
            extractAntiJoins(aggregate.input(), false)
                .filter(extraction -> isForced || isSelective(extraction))
                .map(extraction ->
                    aggregate.withInput(
                        new Relation.Filter(
                            new Relation.Limit(extraction.relation(), 0, Relation.Limit.UNLIMITED),
                            extraction.antiJoins()))));
  }

  private boolean isSelective(Extraction extraction) {
    double rowCount = estimator.estimateRowCount(extraction.filteredRows());
    return rowCount >= MIN_ROW_COUNT
        && estimator.estimateRowCount(extraction.relation()) <= MAX_JOIN_SELECTIVITY * rowCount;
  }

  /** The anti joins pass only operators that cannot fail on the rows that they would remove. */
  private Optional<Extraction> extractAntiJoins(Relation relation, boolean isJoined) {
    if (relation instanceof Relation.Filter filter && isJoined) {
      return extractFromFilter(filter);
    }
    if (relation instanceof Relation.Project project
        && RelationRewrites.onlySelectsColumns(project)) {
      return extractAntiJoins(project.input(), isJoined)
          .map(input -> addProjection(project, input));
    }
    if (relation instanceof Relation.Join join
        && join.kind() == Relation.Join.Kind.INNER
        && !join.lateral()
        && join.condition().getConjuncts().stream().allMatch(EquiJoinCondition::isColumnEquality)) {
      return extractAntiJoins(join.left(), true)
          .map(left ->
              left.withRelation(RelationRewrites.withSides(join, left.relation(), join.right())))
          .or(() ->
              extractAntiJoins(join.right(), true)
                  .map(right ->
                      right.withRelation(
                          RelationRewrites.withSides(join, join.left(), right.relation()))));
    }
    return Optional.empty();
  }

  private static Extraction addProjection(Relation.Project project, Extraction input) {
    Set<Long> referencedIds = input.antiJoins().getReferencedIds();
    Set<Long> outputIds = project.fields().stream().map(Field::id).collect(Collectors.toSet());
    Stream<NamedScalar> addedColumns =
        input.relation().fields().stream()
            .filter(field -> referencedIds.contains(field.id()) && !outputIds.contains(field.id()))
            .map(NamedScalar::of);
    return input.withRelation(
        new Relation.Project(
            input.relation(), Stream.concat(project.columns().stream(), addedColumns).toList()));
  }

  private Optional<Extraction> extractFromFilter(Relation.Filter filter) {
    List<Scalar> conjuncts = filter.condition().getConjuncts();
    List<Scalar> antiJoins =
        conjuncts.stream().filter(DeferAntiJoins::isCorrelatedAntiJoin).toList();
    if (antiJoins.isEmpty()
        || conjuncts.stream().anyMatch(conjunct -> canFail.test(filter.input(), conjunct))) {
      return Optional.empty();
    }
    List<Scalar> others =
        conjuncts.stream().filter(conjunct -> !isCorrelatedAntiJoin(conjunct)).toList();
    Relation rows =
        others.isEmpty()
            ? filter.input()
            : new Relation.Filter(filter.input(), Scalar.createConjunction(others));
    return Optional.of(new Extraction(rows, Scalar.createConjunction(antiJoins), rows));
  }

  /** The source can materialize a subquery whose only correlation is by equalities. */
  private static boolean isCorrelatedAntiJoin(Scalar conjunct) {
    return conjunct instanceof Scalar.Call call
        && call.op() == Operator.NOT
        && call.getArg(0) instanceof Scalar.Exists exists
        && !EquiJoinCondition.of(exists.condition(), exists.relation())
            .residualConjuncts()
            .isEmpty();
  }
}
