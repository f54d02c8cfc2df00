package dev.sluice.connector;

import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.cost.ColumnOrigin;
import dev.sluice.cost.EquiJoinCondition;
import dev.sluice.ir.Field;
import dev.sluice.ir.Operator;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.DialectCapability;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.ValueMapping;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Estimates a relation's cost at one source, and chooses its planner hint. */
public final class RemoteCostModel {
  /**
   * This many comparisons take a database a few seconds. Below it, the join algorithm is
   * irrelevant.
   */
  private static final double MAX_NESTED_LOOP_PAIRS = 5e7;

  /**
   * The cost of fetching a row and joining it in Spark, in the planner's units, with a wide margin
   * for estimation errors.
   */
  private static final double ROW_FETCH_COST = 10;

  private static final double NEGLIGIBLE_COST = 1e6;

  private static final double MIN_ROWS_FOR_ARITHMETIC_COST = 1e6;

  /**
   * Relative to the time in which MariaDB sends one value. The margin favours the source, because
   * pushdown also reduces network traffic.
   */
  private static final int ARITHMETIC_COST = 4;

  private static final int ARITHMETIC_COST_MARGIN = 8;

  /** An equality on an indexed column with this many values reads little of its table. */
  private static final double MIN_LOOKUP_DISTINCT_COUNT = 1_000;

  private static final int MIN_TABLES_TO_REORDER = 4;

  /** Seven tables have 5,040 join orders, which a planner evaluates in milliseconds. */
  private static final int MAX_TABLES_TO_REORDER = 7;

  private static final double MIN_ROWS_TO_REORDER = 1e5;
  private static final Set<Operator> ARITHMETIC_OPERATORS =
      EnumSet.of(Operator.ADD, Operator.SUBTRACT, Operator.MULTIPLY);

  private static final Set<Operator> LOOKUP_OPERATORS =
      EnumSet.of(Operator.EQUAL, Operator.NULL_SAFE_EQUAL, Operator.IN);

  private final RemoteDataSource source;
  private final CardinalityEstimator estimator;

  public RemoteCostModel(RemoteDataSource source) {
    this.source = source;
    this.estimator = new CardinalityEstimator(source.getMetadata());
  }

  public double estimateRowCount(Relation relation) {
    return estimator.estimateRowCount(relation);
  }

  public IndexLookupCosts getLookupCosts() {
    return new IndexLookupCosts(source, estimator, this);
  }

  public TemporaryTableCosts getTemporaryTableCosts() {
    return new TemporaryTableCosts(source, estimator, this);
  }

  public boolean isIndexed(Relation relation, Scalar column) {
    return estimator.isIndexed(relation, column);
  }

  /**
   * Returns whether {@code relation} may take long enough to justify more planning. For a look-up
   * in one table, this takes no round trip that its scan would not take.
   */
  public boolean readsManyRows(Relation relation) {
    List<Relation.Table> tables = relation.collectTables();
    List<ColumnOrigin> lookupColumns = findLookupColumns(relation);
    if (tables.size() == 1
        && lookupColumns.stream().anyMatch(source.getMetadata()::isDescribedAsIndexed)) {
      return false;
    }
    return sumRowCounts(relation) >= RemotePlan.MIN_LARGE_COST
        && readsOnlyBaseTables(relation)
        && lookupColumns.stream().noneMatch(this::isSelectiveIndex);
  }

  public boolean readsOnlyBaseTables(Relation relation) {
    return relation.collectTables().stream()
        .allMatch(table -> source.getMetadata().getStatistics(table.table()).isBaseTable());
  }

  /** Returns the total row count of the tables that {@code relation} scans. */
  public double sumRowCounts(Relation relation) {
    return relation.collectTables().stream().mapToDouble(estimator::estimateRowCount).sum();
  }

  /** Returns the columns that a filter compares for equality with constants. */
  private List<ColumnOrigin> findLookupColumns(Relation relation) {
    List<ColumnOrigin> columns = new ArrayList<>();
    for (Relation node : relation.collectNodes()) {
      if (node instanceof Relation.Filter filter) {
        filter.condition().getConjuncts().stream()
            .filter(conjunct ->
                conjunct instanceof Scalar.Call call
                    && LOOKUP_OPERATORS.contains(call.op())
                    && call.args().stream().anyMatch(Scalar.Literal.class::isInstance))
            .flatMap(conjunct -> conjunct.getReferencedIds().stream())
            .map(estimator.getColumnOrigins(filter.input())::get)
            .filter(Objects::nonNull)
            .forEach(columns::add);
      }
    }
    return columns;
  }

  private boolean isSelectiveIndex(ColumnOrigin origin) {
    CachingRemoteMetadata metadata = source.getMetadata();
    return metadata.getStatistics(origin.table()).isLeadingIndexColumn(origin.column().name())
        && metadata.getDistinctCount(origin.table(), origin.column()).orElse(Double.MAX_VALUE)
            >= MIN_LOOKUP_DISTINCT_COUNT;
  }

  /** Returns whether the source would join large inputs by a nested loop without an index. */
  public boolean hasLargeNestedLoop(Relation relation) {
    boolean mayUseNestedLoop = relation.collectNodes().stream().anyMatch(this::mayNeedNestedLoop);
    if (!mayUseNestedLoop || !source.getClient().supportsExplain()) {
      return mayUseNestedLoop;
    }
    return estimatePlanCost(new RemoteOptimizer(source, false).optimizeRelation(relation))
        > NEGLIGIBLE_COST + ROW_FETCH_COST * sumRowCounts(relation);
  }

  /**
   * Returns whether a single-threaded source would spend more time on a table's decimal arithmetic
   * than on sending its rows.
   */
  public boolean hasExpensiveArithmetic(Relation relation) {
    if (relation instanceof Relation.Unary unary && !(relation instanceof Relation.Aggregate)) {
      return hasExpensiveArithmetic(unary.input());
    }
    if (!(relation instanceof Relation.Aggregate aggregate)
        || source.getDialect().supports(DialectCapability.PARALLEL_QUERY)
        || aggregate.input().findPartitionableTable().isEmpty()) {
      return false;
    }
    long operationCount =
        aggregate.getScalars().stream()
            .flatMap(scalar -> scalar.collectNodes().stream())
            .filter(subexpression ->
                subexpression instanceof Scalar.Call call
                    && ARITHMETIC_OPERATORS.contains(call.op())
                    && call.type().hasKind(ScalarType.Kind.DECIMAL))
            .count();
    return ARITHMETIC_COST * operationCount
            > aggregate.input().fields().size() + ARITHMETIC_COST_MARGIN
        && estimator.estimateRowCount(aggregate.input()) > MIN_ROWS_FOR_ARITHMETIC_COST;
  }

  public PlannerHint choosePlannerHint(Relation relation, String sql) {
    if (PredicateColumns.anyMatch(
        relation, column -> ((ValueMapping) column.storage()).dependsOnMaterialization())) {
      return PlannerHint.NO_DERIVED_CONDITION_PUSHDOWN;
    }
    if (hasNestedLoopOverAggregate(relation, sql)) {
      return PlannerHint.DISABLE_NESTED_LOOP;
    }
    return needsExhaustiveJoinOrder(relation)
        ? PlannerHint.EXHAUSTIVE_JOIN_ORDER
        : PlannerHint.NONE;
  }

  /** As {@link #choosePlannerHint}, for a statement that is not divided into parallel ones. */
  public PlannerHint chooseHintForSingleStatement(Relation relation, String sql) {
    PlannerHint hint = choosePlannerHint(relation, sql);
    boolean hasSerialAggregate =
        hint == PlannerHint.NONE
            && source.getClient().supportsExplain()
            && relation.collectNodes().stream()
                .anyMatch(node ->
                    node instanceof Relation.Aggregate aggregate && !aggregate.keys().isEmpty())
            && readsManyRows(relation)
            && source
                .getMetadata()
                .getPlan(sql, hint)
                .flatMap(RemotePlan::findDominantScan)
                .isPresent();
    return hasSerialAggregate ? PlannerHint.PREFER_PARALLEL_WORKERS : hint;
  }

  private boolean needsExhaustiveJoinOrder(Relation relation) {
    List<Relation.Table> tables = relation.collectTables();
    return source.getClient().prunesJoinOrders()
        && tables.size() >= MIN_TABLES_TO_REORDER
        && tables.size() <= MAX_TABLES_TO_REORDER
        // A view may read any number of tables.
        && readsOnlyBaseTables(relation)
        && sumRowCounts(relation) > MIN_ROWS_TO_REORDER;
  }

  /**
   * Returns whether the source plans a nested loop over an aggregate, based on an unreliable
   * estimate of its row count.
   */
  private boolean hasNestedLoopOverAggregate(Relation relation, String sql) {
    List<Relation> nodes = relation.collectNodes();
    boolean joinsAggregate =
        nodes.stream()
            .anyMatch(node ->
                node instanceof Relation.Join
                    && node.collectNodes().stream().anyMatch(Relation.Aggregate.class::isInstance));
    boolean hasLateralJoin =
        nodes.stream().anyMatch(node -> node instanceof Relation.Join join && join.lateral());
    return joinsAggregate
        && !hasLateralJoin
        && source
            .getMetadata()
            .explainQuery(sql)
            .filter(JdbcClient.PlanEstimate::hasNestedLoopOverAggregate)
            .isPresent();
  }

  private boolean mayNeedNestedLoop(Relation node) {
    if (node instanceof Relation.Join join
        && exceedsPairLimit(join.left(), join.right())
        && !hasUsableKey(join.condition(), join.right(), false)) {
      return true;
    }
    for (Scalar scalar : node.getScalars()) {
      for (Scalar subexpression : scalar.collectNodes()) {
        if (subexpression instanceof Scalar.Exists exists
            && !exists.condition().getReferencedIds().isEmpty()
            && exceedsPairLimit(node.inputs().get(0), exists.relation())
            && !canHashOrLookUp(exists, node)) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean exceedsPairLimit(Relation outer, Relation inner) {
    return estimator.estimateRowCount(outer) * estimator.estimateRowCount(inner)
        > MAX_NESTED_LOOP_PAIRS;
  }

  /**
   * Returns whether the source can hash the rows of {@code exists}, or look them up in an index.
   */
  private boolean canHashOrLookUp(Scalar.Exists exists, Relation parent) {
    EquiJoinCondition keys = EquiJoinCondition.of(exists.condition(), exists.relation());
    if (keys.innerKeys().isEmpty()
        && keys.residualConjuncts().stream()
            .allMatch(residual ->
                exists.relation().fields().stream()
                    .map(Field::id)
                    .toList()
                    .containsAll(residual.getReferencedIds()))) {
      return true;
    }
    if (source.getDialect().supports(DialectCapability.HASH_JOIN)) {
      boolean isJoin =
          parent instanceof Relation.Filter filter
              && filter.condition().getConjuncts().stream()
                  .anyMatch(conjunct ->
                      conjunct.equals(exists)
                          || (conjunct instanceof Scalar.Call call
                              && call.op() == Operator.NOT
                              && call.getArg(0).equals(exists)));
      return isJoin && !keys.innerKeys().isEmpty();
    }
    return hasUsableKey(exists.condition(), exists.relation(), !keys.residualConjuncts().isEmpty());
  }

  /**
   * Without a general hash join, only an equality on a stored column can be hashed or use an index.
   */
  private boolean hasUsableKey(Scalar condition, Relation inner, boolean needsIndex) {
    if (source.getDialect().supports(DialectCapability.HASH_JOIN)) {
      return !EquiJoinCondition.of(condition, inner).innerKeys().isEmpty();
    }
    EquiJoinCondition keys =
        EquiJoinCondition.of(
            Scalar.createConjunction(
                condition.getConjuncts().stream()
                    .filter(conjunct ->
                        conjunct instanceof Scalar.Call call && call.op() == Operator.EQUAL)
                    .toList()),
            inner);
    return keys.innerKeys().stream()
            .anyMatch(key ->
                needsIndex ? estimator.isIndexed(inner, key) : key.findColumnRef().isPresent())
        || (!needsIndex
            && keys.outerKeys().stream().anyMatch(key -> key.findColumnRef().isPresent()));
  }

  double estimatePlanCost(Relation relation) {
    return source
        .getMetadata()
        .explainQuery(
            SqlWriter.writeStatement(source.getDialect(), relation, PartitionRange.FULL_TABLE))
        .map(JdbcClient.PlanEstimate::cost)
        .orElse(Double.MAX_VALUE);
  }
}
