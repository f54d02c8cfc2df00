package dev.sluice.connector;

import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.cost.ColumnOrigin;
import dev.sluice.cost.EquiJoinCondition;
import dev.sluice.cost.TableStatistics;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.sql.DialectCapability;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Finds joins whose index lookups cost a source without hash joins more than sending the rows. */
public final class IndexLookupCosts {
  private static final double MIN_ROWS_FOR_LOOKUP_COST = 1e5;

  private final RemoteDataSource source;
  private final CardinalityEstimator estimator;
  private final RemoteCostModel costModel;

  IndexLookupCosts(
      RemoteDataSource source, CardinalityEstimator estimator, RemoteCostModel costModel) {
    this.source = source;
    this.estimator = estimator;
    this.costModel = costModel;
  }

  /**
   * Returns whether {@code relation} is a join for which a source without hash joins would scan a
   * large table, and look up each row's key in a table that has no selective filter. If the tables
   * are fetched separately, dynamic filters can reduce both without those lookups.
   */
  public boolean hasLookupForEachRow(Relation relation) {
    if (relation instanceof Relation.Project project) {
      return hasLookupForEachRow(project.input());
    }
    if (!(relation instanceof Relation.Join join)
        || join.kind() != Relation.Join.Kind.INNER
        || source.getDialect().supports(DialectCapability.HASH_JOIN)) {
      return false;
    }
    boolean isLeftLarger =
        estimator.estimateRowCount(join.left()) > estimator.estimateRowCount(join.right());
    Relation largerSide = isLeftLarger ? join.left() : join.right();
    Relation smallerSide = isLeftLarger ? join.right() : join.left();
    return estimator.estimateRowCount(largerSide) >= MIN_ROWS_FOR_LOOKUP_COST
        && largerSide
            .findPartitionableTable()
            .filter(table -> source.getMetadata().getStatistics(table.table()).isBaseTable())
            .isPresent()
        && isMostOfTable(smallerSide)
        && EquiJoinCondition.of(join.condition(), largerSide).innerKeys().stream()
            .noneMatch(key -> estimator.isIndexed(largerSide, key));
  }

  /**
   * Returns whether a source without hash joins would read most rows of a large table through a
   * secondary index, for an outer join. That takes several times as long as sending the rows.
   */
  public boolean hasRandomReadForEachRow(Relation relation) {
    if (relation instanceof Relation.Unary unary) {
      return !(relation instanceof Relation.Limit) && hasRandomReadForEachRow(unary.input());
    }
    if (!(relation instanceof Relation.Join join)
        || join.kind() != Relation.Join.Kind.LEFT
        || source.getDialect().supports(DialectCapability.HASH_JOIN)
        || join.right().findPartitionableTable().isEmpty()
        || !isMostOfTable(join.left())
        || !costModel.readsManyRows(join.right())) {
      return false;
    }
    Map<Long, ColumnOrigin> origins = estimator.getColumnOrigins(join.right());
    TableStatistics statistics =
        source.getMetadata().getStatistics(join.right().collectTables().get(0).table());
    List<Scalar> keys = EquiJoinCondition.of(join.condition(), join.right()).innerKeys();
    // A filter needs a column that the index is unlikely to have.
    return estimator.estimateRowCount(join.right()) < statistics.rowCount()
        && estimator.estimateDistinctCount(join.right(), keys)
            <= 2 * estimator.estimateRowCount(join.left())
        && keys.stream().anyMatch(key -> estimator.isIndexed(join.right(), key))
        && keys.stream()
            .flatMap(key -> key.getReferencedIds().stream())
            .map(origins::get)
            .noneMatch(
                origin -> origin != null && statistics.leadsFirstIndex(origin.column().name()));
  }

  private boolean isMostOfTable(Relation relation) {
    return relation
        .findPartitionableTable()
        .filter(
            table -> estimator.estimateRowCount(relation) >= estimator.estimateRowCount(table) / 2)
        .isPresent();
  }

  /**
   * Returns whether the source would compute a subquery's group for each row of a large table,
   * where nothing but that subquery's HAVING removes rows. Computed alone, the subquery takes one
   * scan, and its keys filter the other tables.
   */
  public boolean hasAggregateForEachRow(Relation relation) {
    if (source.getDialect().supports(DialectCapability.HASH_JOIN)) {
      return false;
    }
    List<Relation> outerNodes = new ArrayList<>(List.of(relation));
    boolean hasAggregateSubquery = false;
    for (int i = 0; i < outerNodes.size(); i++) {
      Relation node = outerNodes.get(i);
      outerNodes.addAll(node.inputs());
      if (node instanceof Relation.Limit limit && !limit.input().isSorted()) {
        return false;
      }
      for (Scalar conjunct :
          node instanceof Relation.Filter filter
              ? filter.condition().getConjuncts()
              : List.<Scalar>of()) {
        if (conjunct instanceof Scalar.Exists exists
            && isFilteredAggregate(exists.relation(), false)) {
          hasAggregateSubquery |=
              estimator.estimateRowCount(node.inputs().get(0)) >= MIN_ROWS_FOR_LOOKUP_COST;
        } else if (!(conjunct instanceof Scalar.Call call && call.op() == Operator.IS_NOT_NULL)) {
          return false;
        }
      }
    }
    return hasAggregateSubquery;
  }

  private boolean isFilteredAggregate(Relation relation, boolean isFiltered) {
    if (relation instanceof Relation.Aggregate aggregate) {
      return isFiltered
          && !aggregate.keys().isEmpty()
          && aggregate.input().findPartitionableTable().isPresent()
          && costModel.readsManyRows(aggregate);
    }
    return (relation instanceof Relation.Project || relation instanceof Relation.Filter)
        && isFilteredAggregate(
            relation.inputs().get(0), isFiltered || relation instanceof Relation.Filter);
  }
}
