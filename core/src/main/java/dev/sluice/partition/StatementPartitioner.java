package dev.sluice.partition;

import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.RemoteCostModel;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.connector.RemotePlan;
import dev.sluice.cost.ColumnOrigin;
import dev.sluice.cost.DeferAntiJoins;
import dev.sluice.cost.TableStatistics;
import dev.sluice.ir.Field;
import dev.sluice.ir.Operator;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Partitions a statement that the source would run on one thread, by ranges of an indexed number or
 * of one table's pages. The statement may have joins and aggregates.
 */
final class StatementPartitioner {
  /** In the unit of {@link RemotePlan}. A smaller partition gains less than its overhead. */
  private static final double MIN_PARTITION_COST = 250_000;

  /** Each partition repeats the work that does not depend on the key, such as a hash table. */
  private static final int MAX_PARTITION_COUNT = 16;

  private static final int FORCED_PARTITION_COUNT = 3;

  /** Each attempt to use a key takes up to five round trips. */
  private static final int MAX_KEY_COUNT = 2;

  // Bounds on a partition's cost, relative to the whole statement's. They have a margin, because
  // InnoDB can estimate a range at twice its size.
  private static final double MAX_PARTITION_COST_RATIO = 0.85;
  private static final double MAX_TOTAL_COST_RATIO = 2.5;

  private static final Set<Operator> ORDER_INDEPENDENT_AGGREGATES =
      EnumSet.of(
          Operator.COUNT,
          Operator.COUNT_DISTINCT,
          Operator.SUM,
          Operator.SUM_DISTINCT,
          Operator.MIN,
          Operator.MAX);

  private final RemoteDataSource source;
  private final Relation relation;
  private final boolean isPartial;
  private final RemoteCostModel costModel;

  /**
   * A field to partition by, and the columns that get its range predicate, starting with its own.
   */
  private record Key(Field field, List<ColumnOrigin> columns) {}

  /** One way to partition the statement. {@code unit} names what the ranges are ranges of. */
  private record Partitioning(String unit, List<PartitionRange> ranges) {}

  /**
   * Creates a partitioner for {@code relation}.
   *
   * @param isPartial whether Spark merges the results of the topmost aggregate or top N
   */
  StatementPartitioner(RemoteDataSource source, Relation relation, boolean isPartial) {
    this.source = source;
    this.relation = relation;
    this.isPartial = isPartial;
    this.costModel = new RemoteCostModel(source);
  }

  /**
   * Returns one partition, unless several are estimated to be faster on {@code coreCount} cores.
   */
  PartitionPlan planPartitions(int coreCount) {
    // A view has no key to divide by, and the EXPLAIN that estimates its size may evaluate it.
    boolean hasNoKey =
        source.getClient().getSnapshotScope() != JdbcClient.SnapshotScope.EXPORTED
            && relation.collectTables().stream()
                .allMatch(table -> source.getMetadata().isDescribedWithoutIndex(table.table()));
    if (coreCount < 2 || hasNoKey || !isDivisible() || !costModel.readsManyRows(relation)) {
      return PartitionPlan.SINGLE_PARTITION;
    }
    List<Key> keys = findKeys(this::isIndexed);
    List<RemoteTableHandle> pagedTables = findPagedTables();
    Optional<RemotePlan> plan =
        keys.isEmpty() && pagedTables.isEmpty()
            ? Optional.empty()
            : findPlan(PartitionRange.FULL_TABLE);
    Optional<RemoteTableHandle> table = plan.flatMap(this::findScannedTable);
    if (table.isEmpty()) {
      return PartitionPlan.SINGLE_PARTITION;
    }
    double cost = plan.orElseThrow().cost();
    int maxCount =
        Math.min(
            Math.min(coreCount, source.getLimiter().getPartitionLimit()),
            (int) Math.min(MAX_PARTITION_COUNT, cost / MIN_PARTITION_COST));
    for (int count : maxCount > 2 ? List.of(maxCount, 2) : List.of(2)) {
      double maxCost = cost * Math.min(MAX_PARTITION_COST_RATIO, MAX_TOTAL_COST_RATIO / count);
      Optional<Partitioning> cheapest =
          Stream.concat(
                  table
                      .filter(pagedTables::contains)
                      .flatMap(paged -> divideByPages(paged, count))
                      .stream(),
                  selectKeys(keys, table.get()).stream()
                      .flatMap(key -> divideByKey(key, count).stream()))
              .map(partitioning -> Map.entry(partitioning, estimatePartitionCost(partitioning)))
              .filter(entry -> entry.getValue() <= maxCost)
              .min(Map.Entry.comparingByValue())
              .map(Map.Entry::getKey);
      if (cheapest.isPresent()) {
        return createPlan(cheapest.get(), cost);
      }
    }
    return PartitionPlan.SINGLE_PARTITION;
  }

  /** For tests: partitions by the column that filters the most tables, whatever the cost. */
  PartitionPlan forcePartitions() {
    if (!isDivisible() || !costModel.readsOnlyBaseTables(relation)) {
      return PartitionPlan.SINGLE_PARTITION;
    }
    return findKeys(origin -> true).stream()
        .max(Comparator.comparingInt(key -> key.columns().size()))
        .flatMap(key -> divideByKey(key, FORCED_PARTITION_COUNT))
        .or(() ->
            findPagedTables().stream()
                .findFirst()
                .flatMap(table -> divideByPages(table, FORCED_PARTITION_COUNT)))
        .map(partitioning -> createPlan(partitioning, Double.POSITIVE_INFINITY))
        .orElse(PartitionPlan.SINGLE_PARTITION);
  }

  /**
   * Every partition evaluates the inputs without a range predicate again, and must get the same
   * rows. A single value would be computed by each partition, and by MySQL's EXPLAIN too.
   */
  private boolean isDivisible() {
    Relation input = relation;
    if (isPartial) {
      while (!(input instanceof Relation.Aggregate || input instanceof Relation.Sort)
          && input instanceof Relation.Unary unary) {
        input = unary.input();
      }
      input = input instanceof Relation.Unary partial ? partial.input() : input;
    }
    return PartitionPlanner.supportsSource(source)
        && input.collectNodes().stream().allMatch(StatementPartitioner::isRepeatableOperator)
        && relation.collectNodes().stream()
            .flatMap(node -> node.getScalars().stream())
            .flatMap(scalar -> scalar.collectNodes().stream())
            .noneMatch(
                node -> node instanceof Scalar.Subquery || node instanceof Scalar.PassthroughCall);
  }

  /** A floating-point sum, or any value of a group, depends on the order of the rows. */
  private static boolean isRepeatableOperator(Relation node) {
    if (node instanceof Relation.Aggregate aggregate) {
      return !aggregate.keys().isEmpty()
          && aggregate.measures().stream()
              .flatMap(measure -> measure.value().collectNodes().stream())
              .noneMatch(value ->
                  value instanceof Scalar.Call call
                      && call.op().isAggregate()
                      && (!ORDER_INDEPENDENT_AGGREGATES.contains(call.op())
                          || call.type().isFloatingPoint()));
    }
    return DeferAntiJoins.isOptimizationFence(node)
        || !(node instanceof Relation.Limit
            || node instanceof Relation.Window
            || node instanceof Relation.Sample);
  }

  private boolean isIndexed(ColumnOrigin origin) {
    return getStatistics(origin).isLeadingIndexColumn(origin.column().name());
  }

  /** The first index is the primary key, whose order is usually that of the stored rows. */
  private boolean leadsPrimaryKey(ColumnOrigin origin) {
    return getStatistics(origin).leadsFirstIndex(origin.column().name());
  }

  private TableStatistics getStatistics(ColumnOrigin origin) {
    return source.getMetadata().getStatistics(origin.table());
  }

  private List<Key> findKeys(Predicate<ColumnOrigin> isEligible) {
    KeyRangeFilter probe = new KeyRangeFilter((field, column) -> Scalar.Literal.TRUE, true);
    List<Key> keys = new ArrayList<>();
    for (Relation.Table table : relation.collectTables()) {
      for (int i = 0; i < table.fields().size(); i++) {
        Field field = table.fields().get(i);
        if (field.type().isExactNumber()
            && isEligible.test(new ColumnOrigin(table.table(), table.table().columns().get(i)))) {
          applyFilter(probe, field).ifPresent(result -> keys.add(new Key(field, result.columns())));
        }
      }
    }
    return keys;
  }

  /** Returns the tables that are scanned once, and whose rows each affect separate result rows. */
  private List<RemoteTableHandle> findPagedTables() {
    if (source.getClient().getSnapshotScope() != JdbcClient.SnapshotScope.EXPORTED) {
      return List.of();
    }
    KeyRangeFilter probe = new KeyRangeFilter((field, column) -> Scalar.Literal.TRUE, false);
    List<Relation.Table> tables = relation.collectTables();
    List<String> references = tables.stream().map(table -> table.table().sql()).toList();
    return tables.stream()
        .filter(table -> Collections.frequency(references, table.table().sql()) == 1)
        .filter(table ->
            table.fields().stream()
                .limit(1)
                .anyMatch(field -> isFilteredTable(probe, field, table)))
        .map(Relation.Table::table)
        .toList();
  }

  private boolean isFilteredTable(KeyRangeFilter probe, Field field, Relation.Table table) {
    return applyFilter(probe, field)
        .filter(result -> result.columns().get(0).table().equals(table.table()))
        .isPresent();
  }

  private Optional<KeyRangeFilter.Result> applyFilter(KeyRangeFilter filter, Field key) {
    return isPartial
        ? filter.filterPartial(relation, key.id())
        : filter.filterRelation(relation, key.id());
  }

  /** Returns the table whose scan on one thread causes much of the cost of {@code plan}. */
  private Optional<RemoteTableHandle> findScannedTable(RemotePlan plan) {
    String sql = writeSql(PartitionRange.FULL_TABLE);
    return plan.findDominantScan()
        .flatMap(scan ->
            relation.collectTables().stream()
                .map(Relation.Table::table)
                .filter(table ->
                    Pattern.compile(Pattern.quote(table.sql() + " " + scan.alias()) + "\\b")
                        .matcher(sql)
                        .find())
                .findFirst());
  }

  /** Returns keys that filter {@code table}, starting with those that filter its primary key. */
  private List<Key> selectKeys(List<Key> keys, RemoteTableHandle table) {
    Set<Set<ColumnOrigin>> seenColumns = new HashSet<>();
    Predicate<ColumnOrigin> isInTable = column -> column.table().sql().equals(table.sql());
    return keys.stream()
        .filter(key -> key.columns().stream().anyMatch(isInTable))
        .filter(key -> seenColumns.add(Set.copyOf(key.columns())))
        .sorted(
            Comparator.comparing(
                key -> key.columns().stream().noneMatch(isInTable.and(this::leadsPrimaryKey))))
        .limit(MAX_KEY_COUNT)
        .toList();
  }

  private Optional<Partitioning> divideByPages(RemoteTableHandle table, int count) {
    List<Long> pageCounts = source.getMetadata().countPages(table);
    if (pageCounts.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Partitioning(
            "the pages of " + table.name(),
            PartitionRange.fromPageBoundaries(
                    TablePartitioner.computePageBoundaries(pageCounts, count))
                .stream()
                .<PartitionRange>map(
                    pages -> new PartitionRange.TablePages(table, (PartitionRange.PageRange) pages))
                .toList()));
  }

  /** Returns at most {@code count} ranges of equal width. */
  private Optional<Partitioning> divideByKey(Key key, int count) {
    ScalarType type = key.field().type();
    ColumnOrigin origin = key.columns().get(0);
    String rangeQuery =
        "SELECT MIN(%1$s) FROM %2$s UNION ALL SELECT MAX(%1$s) FROM %2$s"
            .formatted(
                source.getDialect().quoteIdentifier(origin.column().name()), origin.table().sql());
    List<BigDecimal> bounds =
        source.getMetadata().sampleValues(origin.table(), rangeQuery).stream()
            .filter(Objects::nonNull)
            .flatMap(text -> BoundaryValues.parseFetchedValue(text, type).stream())
            .toList();
    if (bounds.size() < 2) {
      return Optional.empty();
    }
    List<Scalar.Literal> boundaries =
        BoundaryValues.toLiterals(
            BoundaryValues.computeStrideBoundaries(bounds.get(0), bounds.get(1), count), type);
    try {
      List<PartitionRange> ranges =
          PartitionRange.fromColumnBoundaries(0, boundaries).stream()
              .map(PartitionRange.ColumnRange.class::cast)
              .map(range ->
                  new KeyRangeFilter(
                      (field, column) -> range.createPredicate(field.toRef(), column.nullable()),
                      true))
              .map(filter -> applyFilter(filter, key.field()).orElseThrow().relation())
              .map(new SqlWriter(source.getDialect())::requireExact)
              .<PartitionRange>map(PartitionRange.KeyRange::new)
              .toList();
      return Optional.of(new Partitioning(origin.column().name(), ranges));
    } catch (UnsupportedPushdownException e) {
      return Optional.empty();
    }
  }

  /** Uses the outermost ranges, one of which has nearly all rows if the key has an outlier. */
  private double estimatePartitionCost(Partitioning partitioning) {
    List<PartitionRange> ranges = partitioning.ranges();
    return Stream.of(ranges.get(0), ranges.get(ranges.size() - 1))
        .mapToDouble(
            range -> findPlan(range).map(RemotePlan::cost).orElse(Double.POSITIVE_INFINITY))
        .max()
        .orElseThrow();
  }

  private Optional<RemotePlan> findPlan(PartitionRange range) {
    String sql = writeSql(range);
    return source.getMetadata().getPlan(sql, costModel.choosePlannerHint(relation, sql));
  }

  private String writeSql(PartitionRange range) {
    return SqlWriter.writeStatement(source.getDialect(), relation, range);
  }

  private PartitionPlan createPlan(Partitioning partitioning, double cost) {
    return source
        .findSerialReadReason(
            relation.collectTables().stream().map(Relation.Table::table).distinct().toList())
        .map(PartitionPlan::createSingle)
        .orElseGet(() ->
            new PartitionPlan(
                "%d, by ranges of %s, in one snapshot"
                    .formatted(partitioning.ranges().size(), partitioning.unit()),
                partitioning::ranges,
                OptionalDouble.of(cost)));
  }
}
