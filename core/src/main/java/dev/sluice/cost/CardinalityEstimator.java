package dev.sluice.cost;

import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Estimates the row counts of relations, assuming uniformly distributed values and independent
 * predicates.
 */
public final class CardinalityEstimator {
  private static final double DEFAULT_EQUALITY_SELECTIVITY = 0.05;
  private static final double DEFAULT_SELECTIVITY = 1.0 / 3;
  private static final double SEMI_JOIN_SELECTIVITY = 0.5;
  private static final int DEFAULT_WIDTH_BYTES = 32;

  private final StatisticsProvider statisticsProvider;
  private final IdentityHashMap<Relation, Double> rowCountCache = new IdentityHashMap<>();
  private final IdentityHashMap<Relation, Map<Long, ColumnOrigin>> originCache =
      new IdentityHashMap<>();

  public CardinalityEstimator(StatisticsProvider statisticsProvider) {
    this.statisticsProvider = statisticsProvider;
  }

  public double estimateRowCount(Relation relation) {
    Double rowCount = rowCountCache.get(relation);
    if (rowCount == null) {
      rowCount = Math.max(1, computeRowCount(relation));
      rowCountCache.put(relation, rowCount);
    }
    return rowCount;
  }

  /** Returns the fraction of its input that {@code relation} retains, without any statistics. */
  public static double estimateFilterSelectivity(Relation relation) {
    if (relation instanceof Relation.Filter filter) {
      return new CardinalityEstimator(StatisticsProvider.NONE)
              .estimateSelectivity(filter.input(), filter.condition())
          * estimateFilterSelectivity(filter.input());
    }
    return relation instanceof Relation.Project project
        ? estimateFilterSelectivity(project.input())
        : 1;
  }

  /** Returns the estimated size of one row of {@code relation}, in bytes. */
  public int estimateRowWidth(Relation relation) {
    int widthBytes = 0;
    for (Field field : relation.fields()) {
      ColumnOrigin origin = getColumnOrigins(relation).get(field.id());
      boolean isVariableLength =
          field.type().hasKind(ScalarType.Kind.STRING)
              || field.type().hasKind(ScalarType.Kind.BINARY)
              || field.type().hasKind(ScalarType.Kind.ARRAY);
      widthBytes +=
          !isVariableLength
              ? Long.BYTES
              : origin == null
                  ? DEFAULT_WIDTH_BYTES
                  : statisticsProvider
                      .getStatistics(origin.table())
                      .getMeanWidth(origin.column(), DEFAULT_WIDTH_BYTES);
    }
    return Math.max(Long.BYTES, widthBytes);
  }

  public Map<Long, ColumnOrigin> getColumnOrigins(Relation relation) {
    Map<Long, ColumnOrigin> origins = originCache.get(relation);
    if (origins == null) {
      origins = ColumnOrigin.of(relation, this::getColumnOrigins);
      originCache.put(relation, origins);
    }
    return origins;
  }

  /**
   * Returns whether {@code scalar} is a column of {@code relation} that is the leading column of an
   * index.
   */
  public boolean isIndexed(Relation relation, Scalar scalar) {
    return scalar
        .findColumnRef()
        .map(ref -> getColumnOrigins(relation).get(ref.id()))
        .filter(origin ->
            statisticsProvider
                .getStatistics(origin.table())
                .isLeadingIndexColumn(origin.column().name()))
        .isPresent();
  }

  private double computeRowCount(Relation relation) {
    if (relation instanceof Relation.Table table) {
      return statisticsProvider.getStatistics(table.table()).rowCount();
    } else if (relation instanceof Relation.Sequence sequence) {
      return sequence.count();
    } else if (relation instanceof Relation.Filter filter) {
      return estimateRowCount(filter.input())
          * estimateSelectivity(filter.input(), filter.condition());
    } else if (relation instanceof Relation.Aggregate aggregate) {
      List<Scalar> keys = aggregate.keys().stream().map(NamedScalar::value).toList();
      return keys.isEmpty()
          ? 1
          : Math.min(
              estimateRowCount(aggregate.input()), estimateDistinctCount(aggregate.input(), keys));
    } else if (relation instanceof Relation.Limit limit) {
      return Math.min((double) limit.count(), estimateRowCount(limit.input()));
    } else if (relation instanceof Relation.Sample sample) {
      return sample.fraction() * estimateRowCount(sample.input());
    } else if (relation instanceof Relation.Join join) {
      return estimateJoinRowCount(join);
    }
    return relation.inputs().stream().mapToDouble(this::estimateRowCount).sum();
  }

  private double estimateJoinRowCount(Relation.Join join) {
    EquiJoinCondition equiJoin = EquiJoinCondition.of(join.condition(), join.right());
    double leftRowCount = estimateRowCount(join.left());
    double rightRowCount = estimateRowCount(join.right());
    double matchCount = leftRowCount * rightRowCount;
    if (!equiJoin.innerKeys().isEmpty()) {
      matchCount /=
          Math.max(
              estimateDistinctCount(join.left(), equiJoin.outerKeys()),
              estimateDistinctCount(join.right(), equiJoin.innerKeys()));
    }
    matchCount *= estimateSelectivity(join, Scalar.createConjunction(equiJoin.residualConjuncts()));
    return switch (join.kind()) {
      case INNER -> matchCount;
      case LEFT -> Math.max(matchCount, leftRowCount);
      case RIGHT -> Math.max(matchCount, rightRowCount);
      case FULL -> Math.max(matchCount, Math.max(leftRowCount, rightRowCount));
    };
  }

  /**
   * Returns the estimated number of distinct combinations of {@code keys}, ignoring filters. A key
   * without statistics is assumed to be unique.
   */
  public double estimateDistinctCount(Relation relation, List<Scalar> keys) {
    Map<RemoteTableHandle, Set<RemoteColumnHandle>> columnsByTable = new HashMap<>();
    for (long id : keys.stream().flatMap(key -> key.getReferencedIds().stream()).toList()) {
      ColumnOrigin origin = getColumnOrigins(relation).get(id);
      if (origin == null) {
        return estimateRowCount(relation);
      }
      columnsByTable.computeIfAbsent(origin.table(), table -> new HashSet<>()).add(origin.column());
    }
    double distinctCount = 1;
    for (Map.Entry<RemoteTableHandle, Set<RemoteColumnHandle>> entry : columnsByTable.entrySet()) {
      distinctCount *= estimateDistinctCount(entry.getKey(), entry.getValue());
    }
    return distinctCount;
  }

  private double estimateDistinctCount(RemoteTableHandle table, Set<RemoteColumnHandle> columns) {
    TableStatistics statistics = statisticsProvider.getStatistics(table);
    double rowCount = Math.max(1, statistics.rowCount());
    if (statistics.isUnique(columns.stream().map(RemoteColumnHandle::name).toList())) {
      return rowCount;
    }
    return Math.min(
        rowCount,
        columns.stream()
            .mapToDouble(column ->
                Math.max(1, statisticsProvider.getDistinctCount(table, column).orElse(rowCount)))
            .reduce(1, (a, b) -> a * b));
  }

  /** Returns the estimated fraction of the rows of {@code input} that satisfy {@code condition}. */
  private double estimateSelectivity(Relation input, Scalar condition) {
    if (condition instanceof Scalar.Exists exists) {
      EquiJoinCondition equiJoin = EquiJoinCondition.of(exists.condition(), exists.relation());
      return equiJoin.innerKeys().isEmpty()
          ? SEMI_JOIN_SELECTIVITY
          : Math.min(
              1,
              estimateRowCount(exists.relation())
                  / estimateDistinctCount(input, equiJoin.outerKeys()));
    }
    if (!(condition instanceof Scalar.Call call)) {
      return condition instanceof Scalar.Literal ? 1 : SEMI_JOIN_SELECTIVITY;
    }
    return switch (call.op()) {
      case AND ->
          call.args().stream()
              .mapToDouble(arg -> estimateSelectivity(input, arg))
              .reduce(1, (a, b) -> a * b);
      case OR ->
          Math.min(
              1, call.args().stream().mapToDouble(arg -> estimateSelectivity(input, arg)).sum());
      case NOT ->
          call.getArg(0) instanceof Scalar.Exists
              ? SEMI_JOIN_SELECTIVITY
              : Math.max(DEFAULT_SELECTIVITY, 1 - estimateSelectivity(input, call.getArg(0)));
      case EQUAL, NULL_SAFE_EQUAL, IN ->
          Math.min(1, (call.args().size() - 1) * estimateEqualitySelectivity(input, call));
      case NOT_EQUAL, IS_NOT_NULL -> 1;
      default -> DEFAULT_SELECTIVITY;
    };
  }

  private double estimateEqualitySelectivity(Relation input, Scalar.Call equality) {
    Optional<ColumnOrigin> origin =
        equality.args().stream()
            .limit(2)
            .flatMap(arg -> arg.findColumnRef().stream())
            .map(ref -> getColumnOrigins(input).get(ref.id()))
            .filter(Objects::nonNull)
            .findFirst();
    boolean hasStatistics =
        origin.isPresent() && statisticsProvider.getStatistics(origin.get().table()).isBaseTable();
    return hasStatistics
        ? 1 / estimateDistinctCount(origin.get().table(), Set.of(origin.get().column()))
        : DEFAULT_EQUALITY_SELECTIVITY;
  }
}
