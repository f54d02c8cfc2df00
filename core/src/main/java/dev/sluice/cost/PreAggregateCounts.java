package dev.sluice.cost;

import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Counts the rows of an outer join's right input for each key before the join, if the aggregate
 * above needs only those counts. The join then reads groups instead of rows.
 */
public final class PreAggregateCounts {
  private static final double MIN_ROW_COUNT = 1e5;
  private static final double MIN_ROWS_PER_GROUP = 4;

  private final CardinalityEstimator estimator;

  public PreAggregateCounts(CardinalityEstimator estimator) {
    this.estimator = estimator;
  }

  /** Returns an equivalent relation, or empty if no aggregate at the top of it qualifies. */
  public Optional<Relation> rewriteRelation(Relation relation) {
    if (!(relation instanceof Relation.Unary unary)) {
      return Optional.empty();
    }
    Relation input = unary.input();
    while (input instanceof Relation.Project project
        && RelationRewrites.onlySelectsColumns(project)) {
      input = project.input();
    }
    if (relation instanceof Relation.Aggregate aggregate && input instanceof Relation.Join join) {
      return rewriteAggregate(aggregate, join);
    }
    return rewriteRelation(unary.input()).map(unary::withInput);
  }

  private Optional<Relation> rewriteAggregate(Relation.Aggregate aggregate, Relation.Join join) {
    List<Scalar> rightColumns = join.right().fields().stream().<Scalar>map(Field::toRef).toList();
    List<Scalar> rightKeys = EquiJoinCondition.of(join.condition(), join.right()).innerKeys();
    if (!isPlainLeftJoin(join, rightKeys)
        || !aggregate.measures().stream()
            .allMatch(measure -> isCount(measure.value(), rightColumns))
        || aggregate.keys().stream()
            .anyMatch(key ->
                !(key.value() instanceof Scalar.ColumnRef) || rightColumns.contains(key.value()))
        || estimator.estimateRowCount(join.right())
            < Math.max(
                MIN_ROW_COUNT,
                MIN_ROWS_PER_GROUP * estimator.estimateDistinctCount(join.right(), rightKeys))) {
      return Optional.empty();
    }
    List<NamedScalar> partialCounts = new ArrayList<>();
    List<NamedScalar> measures = new ArrayList<>();
    for (NamedScalar measure : aggregate.measures()) {
      // Spark's expression ids are not negative, and these fields are visible only to one
      // aggregate.
      Field count = new Field(-1L - partialCounts.size(), "partial", ScalarType.LONG);
      partialCounts.add(new NamedScalar(count, measure.value()));
      measures.add(
          new NamedScalar(
              measure.field(),
              Scalar.createCall(
                  Operator.COALESCE,
                  ScalarType.LONG,
                  Scalar.createCall(Operator.SUM, ScalarType.LONG, count.toRef()),
                  Scalar.Literal.createPlaceholder(ScalarType.LONG))));
    }
    List<NamedScalar> partialKeys =
        join.right().fields().stream()
            .filter(field -> rightKeys.contains(field.toRef()))
            .distinct()
            .map(NamedScalar::of)
            .toList();
    Relation groups = new Relation.Aggregate(join.right(), partialKeys, partialCounts);
    return Optional.of(
        new Relation.Aggregate(
            RelationRewrites.withSides(join, join.left(), groups), aggregate.keys(), measures));
  }

  private static boolean isPlainLeftJoin(Relation.Join join, List<Scalar> rightKeys) {
    List<Scalar> conjuncts = join.condition().getConjuncts();
    return join.kind() == Relation.Join.Kind.LEFT
        && !join.lateral()
        && !rightKeys.isEmpty()
        && rightKeys.size() == conjuncts.size()
        && conjuncts.stream().allMatch(EquiJoinCondition::isColumnEquality)
        && rightKeys.stream().allMatch(key -> key.type().isExactNumber());
  }

  private static boolean isCount(Scalar measure, List<Scalar> columns) {
    return measure instanceof Scalar.Call call
        && call.op() == Operator.COUNT
        && !call.args().isEmpty()
        && columns.containsAll(call.args());
  }
}
