package dev.sluice.cost;

import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.ir.SortKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Rewrites a top N, a minimum or a maximum so that the source can use an index. Spark's sort order
 * differs from the index order only for NULLs and sentinel dates, so the input is replaced by a
 * union of the top N regular values, sentinel values and NULLs.
 */
public final class RewriteTopNForIndex {
  private static final long MAX_LIMIT = 100_000;

  /** Sorting a smaller table takes about as long as planning the rewritten statement. */
  private static final double MIN_TABLE_ROWS = 5_000;

  private final CardinalityEstimator estimator;

  public RewriteTopNForIndex(CardinalityEstimator estimator) {
    this.estimator = estimator;
  }

  /**
   * Returns an equivalent relation if the root of {@code relation} is a top N, MIN or MAX over one
   * table.
   */
  public Optional<Relation> rewriteRelation(Relation relation) {
    return rewriteRelation(relation, Relation.Limit.UNLIMITED);
  }

  private Optional<Relation> rewriteRelation(Relation relation, long requiredRowCount) {
    if (relation instanceof Relation.Project project) {
      return rewriteRelation(project.input(), requiredRowCount).map(project::withInput);
    }
    if (relation instanceof Relation.Limit limit) {
      long rowLimit = Math.min(requiredRowCount, limit.count());
      return rewriteRelation(
              limit.input(),
              rowLimit == Relation.Limit.UNLIMITED ? rowLimit : rowLimit + limit.offset())
          .map(limit::withInput);
    }
    if (relation instanceof Relation.Sort sort
        && requiredRowCount > 0
        && requiredRowCount <= MAX_LIMIT
        && benefitsFromIndex(sort.input(), sort.keys().get(0).value(), true)) {
      List<Relation> branches =
          new ArrayList<>(createNonNullBranches(sort.input(), sort.keys(), requiredRowCount));
      branches.add(createNullBranch(sort, requiredRowCount, branches.get(0)));
      return Optional.of(sort.withInput(new Relation.Union(branches, sort.fields())));
    }
    return relation instanceof Relation.Aggregate aggregate && aggregate.keys().isEmpty()
        ? rewriteMinMax(aggregate)
        : Optional.empty();
  }

  private Optional<Relation> rewriteMinMax(Relation.Aggregate aggregate) {
    List<Relation> branches = new ArrayList<>();
    for (Scalar measure : aggregate.getScalars()) {
      if (!(measure instanceof Scalar.Call call)
          || (call.op() != Operator.MIN && call.op() != Operator.MAX)
          || !benefitsFromIndex(aggregate.input(), call.getArg(0), false)) {
        return Optional.empty();
      }
      branches.addAll(
          createNonNullBranches(
              aggregate.input(),
              List.of(new SortKey(call.getArg(0), call.op() == Operator.MIN, false)),
              1));
    }
    return branches.isEmpty()
        ? Optional.empty()
        : Optional.of(
            aggregate.withInput(new Relation.Union(branches, aggregate.input().fields())));
  }

  /** Returns whether {@code key} has an index that the original statement could not use. */
  private boolean benefitsFromIndex(Relation input, Scalar key, boolean includesNulls) {
    if (!(key instanceof Scalar.ColumnRef ref)
        || input.findPartitionableTable().isEmpty()
        || input.fields().stream().distinct().count() < input.fields().size()) {
      return false;
    }
    ColumnOrigin origin = estimator.getColumnOrigins(input).get(ref.id());
    boolean differsFromIndexOrder =
        origin != null
            && (key.type().isTemporal()
                || (includesNulls
                    && origin.column().nullable()
                    && (key.type().isExactNumber()
                        || origin.column().storage().hasBytewiseIndexOrder())));
    return differsFromIndexOrder
        && estimator.isIndexed(input, key)
        && estimator.estimateRowCount(input.findPartitionableTable().get()) >= MIN_TABLE_ROWS;
  }

  /**
   * Returns the top N rows with a regular key, in index order, and for a temporal key the top N
   * rows with a sentinel key.
   */
  private static List<Relation> createNonNullBranches(
      Relation input, List<SortKey> keys, long rowLimit) {
    SortKey leadingKey = keys.get(0);
    List<SortKey> rawKeys = new ArrayList<>(keys);
    if (leadingKey.value().type().hasKind(ScalarType.Kind.STRING)) {
      // RAW_VALUE would lose the collation of the index.
      rawKeys.set(
          0, new SortKey(leadingKey.value(), leadingKey.ascending(), !leadingKey.ascending()));
      return List.of(
          createTopN(
              input,
              Scalar.createPredicate(Operator.IS_NOT_NULL, leadingKey.value()),
              rawKeys,
              rowLimit));
    }
    rawKeys.set(
        0,
        new SortKey(
            Scalar.createCall(Operator.RAW_VALUE, leadingKey.value().type(), leadingKey.value()),
            leadingKey.ascending(),
            leadingKey.nullsFirst()));
    Relation regularBranch =
        createTopN(
            input,
            Scalar.createPredicate(Operator.IS_REGULAR_VALUE, leadingKey.value()),
            rawKeys,
            rowLimit);
    return leadingKey.value().type().isTemporal()
        ? List.of(
            regularBranch,
            createTopN(
                input,
                Scalar.createPredicate(Operator.IS_SENTINEL_VALUE, leadingKey.value()),
                keys,
                rowLimit))
        : List.of(regularBranch);
  }

  /**
   * With NULLS LAST, the branch runs only if {@code regularBranch} has fewer than {@code rowLimit}
   * rows.
   */
  private static Relation createNullBranch(
      Relation.Sort sort, long rowLimit, Relation regularBranch) {
    SortKey leadingKey = sort.keys().get(0);
    Scalar predicate = Scalar.createPredicate(Operator.IS_NULL, leadingKey.value());
    if (!leadingKey.nullsFirst()) {
      Relation lastRegularRow = new Relation.Limit(regularBranch, rowLimit - 1, 1);
      predicate =
          Scalar.createConjunction(
              List.of(
                  Scalar.createPredicate(
                      Operator.NOT, new Scalar.Exists(lastRegularRow, Scalar.Literal.TRUE)),
                  predicate));
    }
    return createTopN(
        sort.input(), predicate, sort.keys().subList(1, sort.keys().size()), rowLimit);
  }

  private static Relation createTopN(
      Relation input, Scalar condition, List<SortKey> keys, long rowLimit) {
    return new Relation.Limit(
        new Relation.Sort(new Relation.Filter(input, condition), keys), 0, rowLimit);
  }
}
