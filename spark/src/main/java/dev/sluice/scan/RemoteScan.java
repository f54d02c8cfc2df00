package dev.sluice.scan;

import dev.sluice.conf.SluiceConf;
import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.PlannerHint;
import dev.sluice.connector.RemoteCostModel;
import dev.sluice.connector.RemoteOptimizer;
import dev.sluice.connector.ScanStatement;
import dev.sluice.connector.TableVersion;
import dev.sluice.interop.Lazy;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.ExplainFormatter;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.partition.PartitionPlan;
import dev.sluice.partition.PartitionPlanner;
import dev.sluice.partition.ReadOptions;
import dev.sluice.scan.lease.LeaseCoordinator;
import dev.sluice.scan.lease.PinnedSnapshot;
import dev.sluice.scan.lease.ScanGroup;
import dev.sluice.sql.SqlWriter;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.internal.connector.SupportsMetadata;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A scan that runs one statement at a source, in one partition or in several. */
public final class RemoteScan implements Scan, Batch, SupportsReportStatistics, SupportsMetadata {
  private static final int MAX_DISPLAY_LENGTH = 100_000;

  private final PushedQuery query;
  private final StructType schema;
  private final ReadOptions options;
  private final boolean expectsFewRows;

  /** The scan in the optimized plan, if this one is that scan with a dynamic filter. */
  private final @Nullable RemoteScan plannedScan;

  /** The snapshot to read, in place of that of the Spark statement. */
  private final Optional<PinnedSnapshot> pinnedSnapshot;

  private final ZoneId zone = DateTimeUtils.getZoneId(SQLConf.get().sessionLocalTimeZone());
  private final boolean isForced = SluiceConf.REMOTE_PLANNING_FORCED.get();
  private final Supplier<Relation> relation = Lazy.of(this::optimizeRelation);
  private final Supplier<String> sql = Lazy.of(() -> buildSql(PartitionRange.FULL_TABLE));
  private final Supplier<Optional<ResultPartitioner>> resultPartitioner =
      Lazy.of(this::createResultPartitioner);
  private final Supplier<PartitionPlan> partitionPlan = Lazy.of(this::planPartitions);
  private final Supplier<List<PartitionRange>> partitionRanges =
      Lazy.of(() -> partitionPlan.get().rangeSupplier().get());
  private final Supplier<Statistics> statistics =
      Lazy.of(() -> ScanStatistics.of(getQuery(), this::getSql));
  private final Supplier<PlannerHint> plannerHint = Lazy.of(this::choosePlannerHint);
  private final FetchStatistics fetchStatistics;

  RemoteScan(PushedQuery query, StructType schema) {
    this(query, schema, false, null, new FetchStatistics(), Optional.empty());
  }

  RemoteScan(
      PushedQuery query,
      StructType schema,
      boolean expectsFewRows,
      @Nullable RemoteScan plannedScan,
      FetchStatistics fetchStatistics,
      Optional<PinnedSnapshot> pinnedSnapshot) {
    this.fetchStatistics = fetchStatistics;
    this.pinnedSnapshot = pinnedSnapshot;
    this.plannedScan = plannedScan;
    this.expectsFewRows = expectsFewRows;
    this.query = query;
    this.schema = schema;
    this.options =
        query
            .options()
            .withDefaults(
                ReadOptions.of(query.source().getOptions()),
                query.relation().collectTables().get(0).table());
  }

  public PushedQuery getQuery() {
    return query;
  }

  /**
   * Returns a scan of {@code filteredRelation}, which has the same columns.
   *
   * @param expectsFewRows if true, only the options or an aggregate can partition the scan
   */
  public RemoteScan withFilteredRelation(Relation filteredRelation, boolean expectsFewRows) {
    return new RemoteScan(
        query.withRelation(filteredRelation),
        schema,
        expectsFewRows,
        getPlannedScan(),
        new FetchStatistics(),
        pinnedSnapshot);
  }

  /** Returns a copy whose rows count as the planned scan's, which stays in the executed plan. */
  public RemoteScan withPlannedStatistics() {
    return new RemoteScan(
        query,
        schema,
        expectsFewRows,
        plannedScan,
        getPlannedScan().fetchStatistics,
        pinnedSnapshot);
  }

  /**
   * Returns whether {@code plan} has an equal scan that is not guaranteed to see the same rows.
   * Spark then runs only one of the two scans, unless a dynamic filter makes them differ.
   */
  @SuppressWarnings("ReferenceEquality") // A plan repeats a scan for each of its filters.
  public boolean needsExchangeReuse(SparkPlan plan) {
    return query.source().getClient().getSnapshotScope() != JdbcClient.SnapshotScope.EXPORTED
        && ScanGroup.findScans(plan).anyMatch(other -> other != this && equals(other));
  }

  Optional<PinnedSnapshot> getPinnedSnapshot() {
    return pinnedSnapshot;
  }

  /** Returns whether the scan has several partitions that its options do not request. */
  public boolean isPartitionedByDefault() {
    return !options.requestsPartitioning() && partitionRanges.get().size() > 1;
  }

  public RemoteScan getPlannedScan() {
    return plannedScan == null ? this : plannedScan;
  }

  /** Returns the statement without a partition's range predicate. */
  public String getSql() {
    return sql.get();
  }

  /** Returns the counters of the latest execution. */
  public FetchStatistics getFetchStatistics() {
    return fetchStatistics;
  }

  /** Allows the readers of {@code readerFactory} to run again only in the same snapshot. */
  public void pinSnapshot(PartitionReaderFactory readerFactory) {
    // The partitions of a result are immutable.
    if (resultPartitioner.get().isEmpty()) {
      ((RemotePartitionReaderFactory) readerFactory).pinSnapshot();
    }
  }

  private Relation optimizeRelation() {
    // The options' ranges apply to one table, which a rewritten relation may scan repeatedly.
    return query.perPartition() && options.requestsPartitioning()
        ? query.relation()
        : new RemoteOptimizer(query.source(), isForced).optimizeRelation(query.relation());
  }

  private PlannerHint choosePlannerHint() {
    RemoteCostModel costModel = new RemoteCostModel(query.source());
    return findComputedRange()
        .map(range -> costModel.choosePlannerHint(relation.get(), buildSql(range)))
        .orElseGet(() -> costModel.chooseHintForSingleStatement(relation.get(), getSql()));
  }

  private String buildSql(PartitionRange range) {
    return SqlWriter.writeStatement(query.source().getDialect(), relation.get(), range);
  }

  private Optional<ResultPartitioner> createResultPartitioner() {
    return ReaderProviders.getProvider(getReadProtocol()).createResultPartitioner(this, options);
  }

  private JdbcClient.ReadProtocol getReadProtocol() {
    return query.source().getClient().getReadProtocol();
  }

  private PartitionPlan planPartitions() {
    if (resultPartitioner.get().isPresent()) {
      return new PartitionPlan(
          resultPartitioner.get().get().getDescription(),
          PartitionPlan.SINGLE_PARTITION.rangeSupplier());
    }
    SparkContext context = SparkSession.active().sparkContext();
    // An aggregate may read many rows to return few.
    if (!options.requestsPartitioning()
        && relation.get().collectNodes().stream().noneMatch(Relation.Aggregate.class::isInstance)) {
      if (expectsFewRows) {
        return PartitionPlan.SINGLE_PARTITION;
      }
      if (!context.isLocal()
          && !query.perPartition()
          && query.source().getClient().getSnapshotScope() == JdbcClient.SnapshotScope.VERIFIED) {
        return PartitionPlan.createSingle(
            "parallel partitions would pass through the Spark driver");
      }
    }
    return new PartitionPlanner(query.source(), options, context.defaultParallelism(), isForced)
        .planPartitions(relation.get(), query.perPartition(), zone);
  }

  /** Returns the statement's cost in scanned rows, if it is partitioned because of that cost. */
  public OptionalDouble findDividedCost() {
    return partitionPlan.get().dividedCost();
  }

  private Optional<PartitionRange> findComputedRange() {
    return findDividedCost().isPresent()
        ? Optional.of(partitionRanges.get().get(0))
        : Optional.empty();
  }

  @Override
  public StructType readSchema() {
    return schema;
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.SUPPORTED;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    if (resultPartitioner.get().isPresent()) {
      return resultPartitioner.get().get().planPartitions();
    }
    List<PartitionRange> ranges = partitionRanges.get();
    return IntStream.range(0, ranges.size())
        .mapToObj(i ->
            new RemoteInputPartition(i, ranges.size() == 1 ? getSql() : buildSql(ranges.get(i))))
        .toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    ScanState scanState =
        LeaseCoordinator.registerScan(this, partitionRanges.get(), fetchStatistics);
    return new RemotePartitionReaderFactory(
        scanState, scanState.getReaderConfig(), getReadProtocol());
  }

  ReaderConfig createReaderConfig(String readId) {
    return ScanColumns.createReaderConfig(
        readId, query, options.fetchSize().orElse(Integer.MAX_VALUE));
  }

  public Set<String> getTableNames() {
    return getTables().map(RemoteTableHandle::sql).collect(Collectors.toSet());
  }

  private Stream<RemoteTableHandle> getTables() {
    return query.relation().collectTables().stream().map(Relation.Table::table).distinct();
  }

  /** Throws if a table has changed so that the statement for {@code range} is no longer exact. */
  public ScanStatement verifyStatement(PartitionRange range, boolean firstExecution) {
    Map<RemoteTableHandle, Set<RemoteColumnHandle>> usedColumns =
        ScanColumns.findUsedColumns(query.relation(), findComputedRange().orElse(range));
    return toStatement(
        range,
        table ->
            query
                .source()
                .getMetadata()
                .checkUnchanged(
                    table,
                    usedColumns.getOrDefault(table, Set.of()).stream()
                        .map(RemoteColumnHandle::name)
                        .collect(Collectors.toSet()),
                    firstExecution));
  }

  ScanStatement toStatement(
      PartitionRange range, Function<RemoteTableHandle, Optional<TableVersion>> versions) {
    return new ScanStatement(
        getSql(),
        readSchema().size(),
        getTables()
            .map(table -> new ScanStatement.TableReference(table, versions.apply(table)))
            .toList(),
        plannerHint.get(),
        !range.equals(PartitionRange.FULL_TABLE) && options.requestsPartitioning());
  }

  public void invalidateDescriptions() {
    getTables().forEach(query.source().getMetadata()::invalidateDescription);
  }

  @Override
  public Statistics estimateStatistics() {
    return statistics.get();
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return RemoteScanMetrics.createMetrics();
  }

  /** Returns the fields of EXPLAIN FORMATTED by heading. */
  public Map<String, String> getExplainFields() {
    Map<String, String> fields = new LinkedHashMap<>();
    fields.put("External engine query", abbreviateText(getSql()));
    fields.putAll(new ExplainFormatter(query.relation()).formatSections());
    fields.put("Partitions", partitionPlan.get().description());
    plannerHint.get().getDescription().ifPresent(note -> fields.put("Planner", note));
    if (!query.notPushed().isEmpty()) {
      fields.put(
          "NotPushed",
          query.notPushed().stream().map(line -> "\n   " + line).collect(Collectors.joining()));
    }
    fetchStatistics.describeSharing().ifPresent(sharing -> fields.put("Snapshot", sharing));
    fetchStatistics.formatSummary().ifPresent(summary -> fields.put("Fetched", summary));
    return fields;
  }

  @Override
  public scala.collection.immutable.Map<String, String> getMetaData() {
    Map<String, String> fields = getExplainFields();
    // Spark omits a field whose value is exactly "[]".
    fields.replace("PushedFilters", "[]", "[] ");
    return ScalaConverters.toScalaMap(fields);
  }

  @Override
  public String description() {
    return "External engine query: " + abbreviateText(getSql());
  }

  private static String abbreviateText(String text) {
    return text.length() <= MAX_DISPLAY_LENGTH
        ? text
        : text.substring(0, MAX_DISPLAY_LENGTH)
            + "... ("
            + (text.length() - MAX_DISPLAY_LENGTH)
            + " more characters)";
  }

  /** Equal scans let Spark reuse one exchange for both. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RemoteScan scan
        && query.source().isSameDatabase(scan.query.source())
        && options.equals(scan.options)
        && pinnedSnapshot.equals(scan.pinnedSnapshot)
        && schema.equals(scan.schema)
        && getSql().equals(scan.getSql());
  }

  @Override
  public int hashCode() {
    return getSql().hashCode();
  }

  @Override
  public String toString() {
    return description();
  }
}
