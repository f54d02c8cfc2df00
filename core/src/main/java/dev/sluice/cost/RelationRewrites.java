package dev.sluice.cost;

import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Copies nodes of the IR with other children. */
public final class RelationRewrites {
  private RelationRewrites() {}

  /** Applies {@code rule} to every node after its descendants, including those in subqueries. */
  static Relation transformUp(Relation relation, UnaryOperator<Relation> rule) {
    return rule.apply(mapChildren(relation, child -> transformUp(child, rule)));
  }

  /** Maps the inputs, and the subqueries in the scalars that {@link #mapScalars} maps. */
  public static Relation mapChildren(Relation relation, UnaryOperator<Relation> mapper) {
    return mapScalars(mapInputs(relation, mapper), scalar -> mapSubqueries(scalar, mapper));
  }

  static Relation mapInputs(Relation relation, UnaryOperator<Relation> mapper) {
    if (relation instanceof Relation.Unary unary) {
      return unary.withInput(mapper.apply(unary.input()));
    } else if (relation instanceof Relation.Join join) {
      return withSides(join, mapper.apply(join.left()), mapper.apply(join.right()));
    } else if (relation instanceof Relation.Union union) {
      return new Relation.Union(union.inputs().stream().map(mapper).toList(), union.fields());
    }
    return relation;
  }

  /** Applies {@code rule} to the first aggregate below the unary operators at the root. */
  static Optional<Relation> rewriteTopAggregate(
      Relation relation, Function<Relation.Aggregate, Optional<Relation>> rule) {
    if (relation instanceof Relation.Aggregate aggregate) {
      return rule.apply(aggregate);
    }
    return relation instanceof Relation.Unary unary
        ? rewriteTopAggregate(unary.input(), rule).map(unary::withInput)
        : Optional.empty();
  }

  static boolean onlySelectsColumns(Relation.Project project) {
    return project.columns().stream()
        .allMatch(column -> column.value().equals(column.field().toRef()));
  }

  static Relation withSides(Relation.Join join, Relation left, Relation right) {
    return new Relation.Join(join.kind(), left, right, join.condition(), join.lateral());
  }

  /** Maps the scalars of a filter, a join or a projection. Other nodes rarely have subqueries. */
  static Relation mapScalars(Relation relation, UnaryOperator<Scalar> mapper) {
    if (relation instanceof Relation.Filter filter) {
      return new Relation.Filter(filter.input(), mapper.apply(filter.condition()));
    } else if (relation instanceof Relation.Join join) {
      return new Relation.Join(
          join.kind(), join.left(), join.right(), mapper.apply(join.condition()), join.lateral());
    } else if (relation instanceof Relation.Project project) {
      return new Relation.Project(project.input(), mapColumns(project.columns(), mapper));
    }
    return relation;
  }

  static List<NamedScalar> mapColumns(List<NamedScalar> columns, UnaryOperator<Scalar> mapper) {
    return columns.stream()
        .map(column -> new NamedScalar(column.field(), mapper.apply(column.value())))
        .toList();
  }

  /** Maps the arguments of a call. Any other scalar is returned unchanged. */
  static Scalar mapArguments(Scalar scalar, UnaryOperator<Scalar> mapper) {
    return scalar instanceof Scalar.Call call
        ? new Scalar.Call(
            call.op(),
            call.args().stream().map(mapper).toList(),
            call.type(),
            call.arithmeticMode())
        : scalar;
  }

  private static Scalar mapSubqueries(Scalar scalar, UnaryOperator<Relation> mapper) {
    if (scalar instanceof Scalar.Exists exists) {
      return new Scalar.Exists(
          mapper.apply(exists.relation()), mapSubqueries(exists.condition(), mapper));
    }
    return scalar instanceof Scalar.Subquery subquery
        ? new Scalar.Subquery(mapper.apply(subquery.relation()), subquery.type())
        : mapArguments(scalar, argument -> mapSubqueries(argument, mapper));
  }
}
