package dev.sluice.partition;

import dev.sluice.cost.ColumnOrigin;
import dev.sluice.cost.DeferAntiJoins;
import dev.sluice.cost.EquiJoinCondition;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Filters a relation by a range of one table's column, the key. For disjoint ranges that cover all
 * values, each row of the relation is in the result of exactly one range. Tables that are joined on
 * the key get the same predicate, so that no partition reads all of their rows.
 */
final class KeyRangeFilter {
  private final BiFunction<Field, RemoteColumnHandle, Scalar> predicateFactory;
  private final boolean dependsOnKey;

  /**
   * The rows of a relation in one range.
   *
   * @param keyIds the fields whose value alone determines a row's range
   * @param columns the filtered columns, starting with the key
   */
  record Result(Relation relation, Set<Long> keyIds, List<ColumnOrigin> columns) {
    Result withRelation(Relation newRelation) {
      return new Result(newRelation, keyIds, columns);
    }

    Result addColumns(Result other) {
      return new Result(
          relation, keyIds, Stream.concat(columns.stream(), other.columns.stream()).toList());
    }
  }

  /** {@code dependsOnKey} is false if rows with equal keys may be in different ranges, of pages. */
  KeyRangeFilter(
      BiFunction<Field, RemoteColumnHandle, Scalar> predicateFactory, boolean dependsOnKey) {
    this.predicateFactory = predicateFactory;
    this.dependsOnKey = dependsOnKey;
  }

  /** Filters the input of the topmost aggregate or top N, whose partial results Spark merges. */
  Optional<Result> filterPartial(Relation relation, long keyId) {
    if (!(relation instanceof Relation.Unary unary)) {
      return Optional.empty();
    }
    boolean isPartial = relation instanceof Relation.Aggregate || relation instanceof Relation.Sort;
    return (isPartial ? filterRelation(unary.input(), keyId) : filterPartial(unary.input(), keyId))
        .map(input -> input.withRelation(unary.withInput(input.relation())));
  }

  /**
   * Returns empty if a row of {@code relation} can depend on rows of several ranges.
   *
   * @param keyId a field of {@code relation}, or of one of its tables
   */
  Optional<Result> filterRelation(Relation relation, long keyId) {
    if (relation instanceof Relation.Table table) {
      return filterTable(table, keyId);
    } else if (relation instanceof Relation.Filter filter) {
      return filterRelation(filter.input(), keyId)
          .map(input -> filterSubqueries(filter.condition(), input))
          .map(result ->
              filter.input() instanceof Relation.Table && filter.getSubqueries().isEmpty()
                  ? result.withRelation(moveRangeLast(filter, result.relation()))
                  : result);
    } else if (relation instanceof Relation.Project project) {
      return filterInput(project, project.columns(), keyId);
    } else if (relation instanceof Relation.Aggregate aggregate) {
      // All rows of a group are in one range only if the key is a group key.
      return filterInput(aggregate, aggregate.keys(), keyId)
          .filter(result -> !result.keyIds().isEmpty());
    } else if (relation instanceof Relation.Limit limit
        && DeferAntiJoins.isOptimizationFence(limit)) {
      return filterRelation(limit.input(), keyId)
          .map(input -> input.withRelation(limit.withInput(input.relation())));
    } else if (relation instanceof Relation.Join join) {
      return filterJoin(join, true, keyId).or(() -> filterJoin(join, false, keyId));
    }
    return Optional.empty();
  }

  /** An index scan returns only rows in the range, so its predicate rejects none. */
  private static Relation moveRangeLast(Relation.Filter original, Relation filtered) {
    Scalar range = filtered.inputs().get(0).getScalars().get(0);
    return new Relation.Filter(
        original.input(), Scalar.createConjunction(List.of(original.condition(), range)));
  }

  private Optional<Result> filterTable(Relation.Table table, long keyId) {
    int index = table.fields().stream().map(Field::id).toList().indexOf(keyId);
    if (index < 0) {
      return Optional.empty();
    }
    RemoteColumnHandle column = table.table().columns().get(index);
    return Optional.of(
        new Result(
            new Relation.Filter(table, predicateFactory.apply(table.fields().get(index), column)),
            dependsOnKey ? Set.of(keyId) : Set.of(),
            List.of(new ColumnOrigin(table.table(), column))));
  }

  private Optional<Result> filterInput(
      Relation.Unary unary, List<NamedScalar> columns, long keyId) {
    Map<Long, Long> inputIds = new HashMap<>();
    for (NamedScalar column : columns) {
      if (column.value() instanceof Scalar.ColumnRef ref) {
        inputIds.put(column.field().id(), ref.id());
      }
    }
    return filterRelation(unary.input(), inputIds.getOrDefault(keyId, keyId))
        .map(input ->
            new Result(
                unary.withInput(input.relation()),
                inputIds.keySet().stream()
                    .filter(id -> input.keyIds().contains(inputIds.get(id)))
                    .collect(Collectors.toSet()),
                input.columns()));
  }

  /** If the join preserved the other side, each range would return that side's unmatched rows. */
  private Optional<Result> filterJoin(Relation.Join join, boolean isKeyOnLeft, long keyId) {
    boolean isInner = join.kind() == Relation.Join.Kind.INNER;
    boolean isDivisible =
        isKeyOnLeft
            ? isInner || join.kind() == Relation.Join.Kind.LEFT
            : !join.lateral() && (isInner || join.kind() == Relation.Join.Kind.RIGHT);
    Optional<Result> keySide =
        isDivisible
            ? filterRelation(isKeyOnLeft ? join.left() : join.right(), keyId)
            : Optional.empty();
    if (keySide.isEmpty()) {
      return Optional.empty();
    }
    Result result = keySide.get();
    Relation otherSide = isKeyOnLeft ? join.right() : join.left();
    Optional<Result> matches =
        join.lateral() ? Optional.empty() : filterMatches(otherSide, join.condition(), result);
    Set<Long> keyIds = new HashSet<>(result.keyIds());
    if (matches.isPresent()) {
      otherSide = matches.get().relation();
      result = result.addColumns(matches.get());
      // An outer join replaces the other side's key by NULL in unmatched rows of any range.
      keyIds.addAll(isInner ? matches.get().keyIds() : Set.of());
    }
    Relation filteredJoin =
        new Relation.Join(
            join.kind(),
            isKeyOnLeft ? result.relation() : otherSide,
            isKeyOnLeft ? otherSide : result.relation(),
            join.condition(),
            join.lateral());
    return Optional.of(new Result(filteredJoin, keyIds, result.columns()));
  }

  /** Returns {@code input} with {@code condition}, whose semi and anti joins are filtered too. */
  private Result filterSubqueries(Scalar condition, Result input) {
    Result result = input;
    List<Scalar> conjuncts = new ArrayList<>();
    for (Scalar conjunct : condition.getConjuncts()) {
      boolean isNegated = conjunct instanceof Scalar.Call call && call.op() == Operator.NOT;
      Scalar filteredConjunct = conjunct;
      if ((isNegated ? conjunct.getChildren().get(0) : conjunct) instanceof Scalar.Exists exists) {
        Optional<Result> matches = filterMatches(exists.relation(), exists.condition(), input);
        if (matches.isPresent()) {
          Scalar filtered = new Scalar.Exists(matches.get().relation(), exists.condition());
          filteredConjunct = isNegated ? Scalar.createPredicate(Operator.NOT, filtered) : filtered;
          result = result.addColumns(matches.get());
        }
      }
      conjuncts.add(filteredConjunct);
    }
    return result.withRelation(
        new Relation.Filter(input.relation(), Scalar.createConjunction(conjuncts)));
  }

  /**
   * Filters {@code inner} by a column that {@code condition} equates with a key of {@code outer}.
   */
  private Optional<Result> filterMatches(Relation inner, Scalar condition, Result outer) {
    EquiJoinCondition equiJoin = EquiJoinCondition.of(condition, inner);
    for (int i = 0; i < equiJoin.innerKeys().size(); i++) {
      if (equiJoin.outerKeys().get(i) instanceof Scalar.ColumnRef outerKey
          && equiJoin.innerKeys().get(i) instanceof Scalar.ColumnRef innerKey
          && outer.keyIds().contains(outerKey.id())
          && outerKey.type().equals(innerKey.type())) {
        return filterRelation(inner, innerKey.id())
            .filter(result -> result.keyIds().contains(innerKey.id()));
      }
    }
    return Optional.empty();
  }
}
