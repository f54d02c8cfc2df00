package dev.sluice.scan;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.connector.ScanStatement;
import dev.sluice.connector.TableVersion;
import dev.sluice.diagnostics.RemoteStatement;
import dev.sluice.diagnostics.StatementRecord;
import dev.sluice.diagnostics.StatementTracker;
import dev.sluice.ir.ExplainFormatter;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.scan.lease.ParallelReads;
import dev.sluice.scan.lease.PinnedSnapshot;
import dev.sluice.scan.lease.ScanGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The Spark driver's state of a scan that is ready to run. */
public final class ScanState {
  private final String id = UUID.randomUUID().toString();
  private final RemoteScan scan;
  private final ScanGroup group;
  private final List<PartitionRange> partitionRanges;
  private final FetchStatistics fetchStatistics;
  private final ParallelReads parallelReads;

  /** The statement for tasks outside its execution: a procedure's, or those of an RDD. */
  private final Optional<StatementRecord> registeringStatement =
      StatementTracker.findCurrentStatement();

  private @Nullable ScanStatement statement;
  private @Nullable String verifiedExecutionId;
  private @Nullable UUID latestSnapshotId;
  private boolean snapshotPinned;

  public ScanState(
      RemoteScan scan,
      ScanGroup group,
      List<PartitionRange> partitionRanges,
      FetchStatistics fetchStatistics) {
    this.scan = scan;
    this.group = group;
    this.partitionRanges = partitionRanges;
    this.fetchStatistics = fetchStatistics;
    // This may plan other scans' partitions, which requires the thread of the session.
    this.parallelReads =
        group.planParallelReads(scan, SparkSession.active().sparkContext().defaultParallelism());
  }

  public String getId() {
    return id;
  }

  public RemoteDataSource getSource() {
    return scan.getQuery().source();
  }

  public ReaderConfig getReaderConfig() {
    return scan.createReaderConfig(id);
  }

  public Optional<PinnedSnapshot> getPinnedSnapshot() {
    return scan.getPinnedSnapshot();
  }

  public ScanGroup getGroup() {
    return group;
  }

  public int getPartitionCount() {
    return partitionRanges.size();
  }

  /** Lists the scan in the query history while it waits for a connection or for rows. */
  public void recordRequest(ExecutionIds executionIds) {
    addToStatement(executionIds, RemoteStatement.Metrics.NONE);
  }

  /** Records what one task has fetched. */
  @SuppressWarnings("ReferenceEquality")
  public void recordFetch(ExecutionIds executionIds, RemoteStatement.Metrics metrics) {
    fetchStatistics.recordStatement(executionIds.id(), metrics.rowCount(), metrics.byteCount());
    // A read with its own statistics only lists the partitions of the scan's result.
    addToStatement(
        executionIds,
        fetchStatistics == scan.getFetchStatistics()
            ? metrics
            : new RemoteStatement.Metrics(0, 0, metrics.elapsedNanos(), 0));
  }

  private void addToStatement(ExecutionIds executionIds, RemoteStatement.Metrics metrics) {
    StatementTracker.findStatement(executionIds.rootId())
        .or(() -> registeringStatement)
        .ifPresent(owner ->
            owner.recordRemoteStatement(
                scan.getFetchStatistics(), this::describeStatement, metrics));
  }

  @SuppressWarnings("ReferenceEquality")
  private RemoteStatement describeStatement() {
    List<String> operators =
        new ArrayList<>(
            ExplainFormatter.listOperatorNames(scan.getPlannedScan().getQuery().relation()));
    if (scan.getPlannedScan() != scan) {
      operators.add("dynamic filter");
    }
    return RemoteStatement.of(
        getSource().getConnectionConfig().label(),
        scan.getSql(),
        describeTables() + (operators.isEmpty() ? "" : " (" + String.join(", ", operators) + ")"),
        false);
  }

  /** Returns the names of the scan's tables, for messages. */
  public String describeTables() {
    return ExplainFormatter.formatTableNames(scan.getQuery().relation());
  }

  public boolean needsSnapshot() {
    return group.needsSnapshot(scan, partitionRanges.size());
  }

  public ParallelReads getParallelReads() {
    return parallelReads;
  }

  /** Records which connections share the scan's snapshot, for EXPLAIN. */
  public void recordSharing(String description) {
    if (scan.isPartitionedByDefault() && parallelReads.connectionCount() > 1) {
      fetchStatistics.recordSharing(description);
    }
  }

  /**
   * Returns the statement, verified once for each execution. A DataFrame can run long after it was
   * planned, and its SQL is exact only for the column definitions at planning time.
   */
  public synchronized ScanStatement verifyStatement(String executionId) {
    if (statement == null || executionId.isEmpty() || !executionId.equals(verifiedExecutionId)) {
      statement = scan.verifyStatement(partitionRanges.get(0), isFirstExecution());
      verifiedExecutionId = executionId;
    }
    return statement;
  }

  public synchronized boolean isFirstExecution() {
    return verifiedExecutionId == null;
  }

  /** Returns the statement for a snapshot, which has verified and locked the tables. */
  public synchronized ScanStatement getStatementInSnapshot(List<ScanStatement> verifiedScans) {
    verifiedExecutionId = "";
    return scan.toStatement(partitionRanges.get(0), table -> findVersion(verifiedScans, table));
  }

  private static Optional<TableVersion> findVersion(
      List<ScanStatement> scans, RemoteTableHandle table) {
    return scans.stream()
        .flatMap(statement -> statement.tables().stream())
        .filter(reference -> reference.table().sql().equals(table.sql()))
        .findFirst()
        .flatMap(ScanStatement.TableReference::version);
  }

  public synchronized void invalidateDescriptions() {
    statement = null;
    scan.invalidateDescriptions();
  }

  synchronized void pinSnapshot() {
    snapshotPinned = true;
  }

  /**
   * Records that a partition is read in {@code snapshotId}, or outside any snapshot if that is
   * null.
   */
  public synchronized void startPartition(@Nullable UUID snapshotId) {
    if (snapshotPinned && (snapshotId == null || !snapshotId.equals(latestSnapshotId))) {
      throw new SluiceException(
          ErrorCondition.SNAPSHOT_LOST,
          "Spark must recompute the rows of "
              + describeTables()
              + ", which produced a dynamic filter for a joined table. The table may have changed, so"
              + " reading it again could return a wrong result. Run the query again.");
    }
    latestSnapshotId = snapshotId;
  }
}
