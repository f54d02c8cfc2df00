package dev.sluice.connector;

import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.cost.DeferAntiJoins;
import dev.sluice.cost.PreAggregateCounts;
import dev.sluice.cost.PreAggregateFactors;
import dev.sluice.cost.PrependStoredPredicates;
import dev.sluice.cost.RemoveInferredSubqueries;
import dev.sluice.cost.RewriteToLateralJoin;
import dev.sluice.cost.RewriteTopNForIndex;
import dev.sluice.cost.SeparateAggregateCalls;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.sql.DialectCapability;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;

/** Chooses among equivalent relations the one that is cheapest for a source. */
public final class RemoteOptimizer {
  private final RemoteDataSource source;
  private final boolean isForced;
  private final CardinalityEstimator estimator;
  private final RemoteCostModel costModel;

  /** {@code isForced} applies the rewrites for large tables to small ones too, for tests. */
  public RemoteOptimizer(RemoteDataSource source, boolean isForced) {
    this.source = source;
    this.isForced = isForced;
    this.estimator = new CardinalityEstimator(source.getMetadata());
    this.costModel = new RemoteCostModel(source);
  }

  /** Returns {@code relation}, or an equivalent that uses indexes better or computes less. */
  public Relation optimizeRelation(Relation relation) {
    try {
      return new RewriteTopNForIndex(estimator)
          .rewriteRelation(relation)
          .map(new SqlWriter(source.getDialect())::requireExact)
          .orElseGet(() -> rewriteScansAndJoins(relation));
    } catch (UnsupportedPushdownException e) {
      return relation;
    }
  }

  private Relation rewriteScansAndJoins(Relation relation) {
    Relation joined = preAggregateCounts(rewriteToLateralJoins(removeInferredSubqueries(relation)));
    return separateAggregateCalls(
        prependStoredPredicates(preAggregateFactors(deferAntiJoins(joined))));
  }

  private Relation separateAggregateCalls(Relation relation) {
    if (!source.getDialect().supports(DialectCapability.AGGREGATES_IN_SUBSELECT)
        || relation.collectNodes().stream().noneMatch(Relation.Aggregate.class::isInstance)
        || !(isForced || costModel.readsManyRows(relation))) {
      return relation;
    }
    return new SeparateAggregateCalls(estimator)
        .rewriteRelation(relation)
        .map(new SqlWriter(source.getDialect())::requireExact)
        .orElse(relation);
  }

  /** A source without hash joins runs an anti join as a subquery for each row. */
  private Relation deferAntiJoins(Relation relation) {
    if (source.getDialect().supports(DialectCapability.HASH_JOIN)
        || !source.getDialect().supports(DialectCapability.NESTED_SUBQUERIES)) {
      return relation;
    }
    SqlWriter writer = new SqlWriter(source.getDialect());
    return new DeferAntiJoins(estimator, writer::canFail, isForced)
        .rewriteRelation(relation)
        .map(writer::requireExact)
        .orElse(relation);
  }

  /**
   * Only PostgreSQL has statistics for every column, and hashes decimals faster than it multiplies.
   */
  private Relation preAggregateFactors(Relation relation) {
    if (!source.getClient().supportsExplain()) {
      return relation;
    }
    SqlWriter writer = new SqlWriter(source.getDialect());
    return new PreAggregateFactors(estimator, writer::canFail, writer::canBeNull, isForced)
        .rewriteRelation(relation)
        .map(writer::requireExact)
        .orElse(relation);
  }

  /** MySQL evaluates conjuncts in the order of their text, whatever their cost. */
  private Relation prependStoredPredicates(Relation relation) {
    if (source.getDialect().supports(DialectCapability.PARALLEL_QUERY)) {
      return relation;
    }
    SqlWriter writer = new SqlWriter(source.getDialect());
    return new PrependStoredPredicates(writer::findStoredComparison, writer::canFail)
        .rewriteRelation(relation)
        .filter(rewritten -> isForced || costModel.readsManyRows(relation))
        .map(writer::requireExact)
        .orElse(relation);
  }

  /** A source aggregates one table in parallel, which it may not do above an outer join. */
  private Relation preAggregateCounts(Relation relation) {
    if (!source.getDialect().supports(DialectCapability.PARALLEL_QUERY)
        || !source.getClient().supportsExplain()) {
      return relation;
    }
    return new PreAggregateCounts(estimator)
        .rewriteRelation(relation)
        .map(new SqlWriter(source.getDialect())::requireExact)
        .filter(rewritten ->
            costModel.estimatePlanCost(rewritten) < costModel.estimatePlanCost(relation))
        .orElse(relation);
  }

  private Relation removeInferredSubqueries(Relation relation) {
    return source.getDialect().supports(DialectCapability.MATERIALIZED_CTE)
        ? relation
        : new RemoveInferredSubqueries(subplan ->
            SqlWriter.writeStatement(source.getDialect(), subplan, PartitionRange.FULL_TABLE))
            .rewriteRelation(relation);
  }

  private Relation rewriteToLateralJoins(Relation relation) {
    if (!source.getDialect().supports(DialectCapability.LATERAL)) {
      return relation;
    }
    Relation lateralRelation = new RewriteToLateralJoin(estimator).rewriteRelation(relation);
    boolean hasLateralJoin =
        lateralRelation.collectNodes().stream()
            .anyMatch(node -> node instanceof Relation.Join join && join.lateral());
    return hasLateralJoin
            && costModel.estimatePlanCost(
                    new SqlWriter(source.getDialect()).requireExact(lateralRelation))
                < costModel.estimatePlanCost(relation)
        ? lateralRelation
        : relation;
  }
}
