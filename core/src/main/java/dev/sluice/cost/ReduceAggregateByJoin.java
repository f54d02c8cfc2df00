package dev.sluice.cost;

import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Restricts an aggregate of a whole table to the groups that a join can match. Spark rewrites a
 * correlated subquery as such an aggregate, even if the outer query needs few of its groups.
 */
public final class ReduceAggregateByJoin {
  private final Set<String> selectiveTableNames;

  private ReduceAggregateByJoin(Set<String> selectiveTableNames) {
    this.selectiveTableNames = selectiveTableNames;
  }

  /** A column of a table that is filtered by an equality with a literal, and so has few values. */
  private record KeySource(Relation relation, Scalar.ColumnRef key) {}

  /** The tables in {@code selectiveTableNames} contain only the results of selective filters. */
  public static Relation rewriteRelation(Relation relation, Set<String> selectiveTableNames) {
    ReduceAggregateByJoin rule = new ReduceAggregateByJoin(selectiveTableNames);
    return RelationRewrites.transformUp(
        relation, node -> node instanceof Relation.Join join ? rule.rewriteJoin(join) : node);
  }

  private Relation rewriteJoin(Relation.Join join) {
    if (join.lateral()
        || (join.kind() != Relation.Join.Kind.INNER && join.kind() != Relation.Join.Kind.LEFT)) {
      return join;
    }
    for (Scalar conjunct : join.condition().getConjuncts()) {
      EquiJoinCondition keys = EquiJoinCondition.of(conjunct, join.right());
      if (EquiJoinCondition.isColumnEquality(conjunct) && !keys.innerKeys().isEmpty()) {
        Optional<Relation> reduced =
            findKeySource(join.left(), keys.outerKeys().get(0))
                .flatMap(source -> reduceAggregate(join.right(), keys.innerKeys().get(0), source));
        if (reduced.isPresent()) {
          return RelationRewrites.withSides(join, join.left(), reduced.get());
        }
      }
    }
    return join;
  }

  /** Returns a relation that contains every non-NULL value of {@code key} in {@code relation}. */
  private Optional<KeySource> findKeySource(Relation relation, Scalar key) {
    if (relation instanceof Relation.Table table
        && selectiveTableNames.contains(table.table().name())) {
      return key instanceof Scalar.ColumnRef ref
          ? Optional.of(new KeySource(table, ref))
          : Optional.empty();
    }
    if (relation instanceof Relation.Project project) {
      return findInputColumn(project.columns(), key)
          .flatMap(column -> findKeySource(project.input(), column));
    }
    if (relation instanceof Relation.Filter filter
        && filter.input() instanceof Relation.Table table
        && !selectiveTableNames.contains(table.table().name())) {
      return key instanceof Scalar.ColumnRef ref
              && filter.findPartitionableTable().isPresent()
              && filter.condition().getConjuncts().stream()
                  .anyMatch(ReduceAggregateByJoin::isLiteralEquality)
          ? Optional.of(new KeySource(filter, ref))
          : Optional.empty();
    }
    if (relation instanceof Relation.Filter
        || (relation instanceof Relation.Join join && !join.lateral())) {
      return relation.inputs().stream()
          .filter(input -> input.fields().stream().anyMatch(field -> field.toRef().equals(key)))
          .findFirst()
          .flatMap(input -> findKeySource(input, key));
    }
    return Optional.empty();
  }

  private static boolean isLiteralEquality(Scalar conjunct) {
    return conjunct instanceof Scalar.Call call
        && call.op() == Operator.EQUAL
        && call.args().stream().anyMatch(Scalar.Literal.class::isInstance);
  }

  private static Optional<Relation> reduceAggregate(
      Relation relation, Scalar key, KeySource source) {
    // Spark would raise the error of a division in a group that the join does not match.
    if (relation instanceof Relation.Project project
        && project.getScalars().stream().noneMatch(ReduceAggregateByJoin::dividesByVariable)) {
      return findInputColumn(project.columns(), key)
          .flatMap(column -> reduceAggregate(project.input(), column, source))
          .map(project::withInput);
    }
    if (!(relation instanceof Relation.Aggregate aggregate)
        || !isWholeTable(aggregate.input())
        || aggregate.input().fields().stream()
            .anyMatch(field -> source.relation().fields().contains(field))) {
      return Optional.empty();
    }
    return findInputColumn(aggregate.keys(), key)
        .map(column ->
            aggregate.withInput(
                new Relation.Filter(
                    aggregate.input(),
                    new Scalar.Exists(
                        source.relation(),
                        Scalar.createPredicate(Operator.EQUAL, column, source.key())))));
  }

  private static boolean dividesByVariable(Scalar scalar) {
    return scalar.collectNodes().stream()
        .anyMatch(node ->
            node instanceof Scalar.Call call
                && call.op() == Operator.DIVIDE
                && !(call.getArg(1) instanceof Scalar.Literal));
  }

  private static boolean isWholeTable(Relation relation) {
    return relation instanceof Relation.Table
        || (relation instanceof Relation.Project project && isWholeTable(project.input()));
  }

  private static Optional<Scalar> findInputColumn(List<NamedScalar> columns, Scalar outputColumn) {
    return columns.stream()
        .filter(column -> column.field().toRef().equals(outputColumn))
        .map(NamedScalar::value)
        .filter(Scalar.ColumnRef.class::isInstance)
        .findFirst();
  }
}
