package dev.sluice.cost;

import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Aggregates by all grouping columns before the cross join that repeats each row once per grouping
 * set. The join then repeats groups instead of rows.
 */
public final class PreAggregateGroupingSets {
  private PreAggregateGroupingSets() {}

  public static Relation rewriteRelation(Relation relation) {
    return RelationRewrites.transformUp(
        relation,
        node -> node instanceof Relation.Aggregate aggregate ? rewriteAggregate(aggregate) : node);
  }

  private static Relation rewriteAggregate(Relation.Aggregate aggregate) {
    List<Relation.Project> projections = new ArrayList<>();
    Relation input = aggregate.input();
    while (input instanceof Relation.Project project) {
      projections.add(project);
      input = project.input();
    }
    if (!(input instanceof Relation.Join join)
        || !(join.right() instanceof Relation.Sequence sequence)
        || join.kind() != Relation.Join.Kind.INNER
        || !join.condition().equals(Scalar.Literal.TRUE)
        || Stream.<Relation>concat(Stream.of(aggregate), projections.stream())
            .flatMap(node -> node.getScalars().stream())
            .anyMatch(PreAggregateGroupingSets::isOpaque)) {
      return aggregate;
    }
    List<NamedScalar> keys = aggregate.keys();
    List<NamedScalar> measures = aggregate.measures();
    for (Relation.Project project : projections) {
      keys = RelationRewrites.mapColumns(keys, key -> inlineColumns(key, project));
      measures = RelationRewrites.mapColumns(measures, measure -> inlineColumns(measure, project));
    }
    Set<Long> keyIds =
        keys.stream()
            .flatMap(key -> key.value().getReferencedIds().stream())
            .collect(Collectors.toSet());
    List<NamedScalar> partialKeys =
        join.left().fields().stream()
            .filter(field -> keyIds.contains(field.id()))
            .distinct()
            .map(NamedScalar::of)
            .toList();
    // Without keys, an aggregate has a row for an empty input. Grouping would normalize a -0.0.
    if (partialKeys.isEmpty()
        || partialKeys.stream().anyMatch(key -> key.field().type().isFloatingPoint())
        || !measures.stream()
            .allMatch(measure ->
                PartialMeasures.isMergeable(
                    measure.value(),
                    call -> !call.getReferencedIds().contains(sequence.field().id())))) {
      return aggregate;
    }
    PartialMeasures partials = new PartialMeasures();
    List<NamedScalar> mergedMeasures =
        RelationRewrites.mapColumns(
            measures, measure -> PartialMeasures.mapCalls(measure, partials::splitCall));
    Relation groups = new Relation.Aggregate(join.left(), partialKeys, partials.getPartials());
    return new Relation.Aggregate(
        RelationRewrites.withSides(join, groups, sequence), keys, mergedMeasures);
  }

  private static boolean isOpaque(Scalar scalar) {
    return !scalar.collectNodes().stream()
        .allMatch(node ->
            node instanceof Scalar.Call
                || node instanceof Scalar.ColumnRef
                || node instanceof Scalar.Literal);
  }

  private static Scalar inlineColumns(Scalar scalar, Relation.Project project) {
    if (scalar instanceof Scalar.ColumnRef ref) {
      return project.columns().stream()
          .filter(column -> column.field().id() == ref.id())
          .map(NamedScalar::value)
          .findFirst()
          .orElse(ref);
    }
    return RelationRewrites.mapArguments(scalar, argument -> inlineColumns(argument, project));
  }
}
