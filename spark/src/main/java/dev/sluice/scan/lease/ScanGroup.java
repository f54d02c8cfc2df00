package dev.sluice.scan.lease;

import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.connector.ScanStatement;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.scan.ExecutionIds;
import dev.sluice.scan.RemoteScan;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.execution.joins.CartesianProductExec;

/** The scans of one database in one query's plan, which must all read the same snapshot. */
public final class ScanGroup {
  private final String statementId;
  private final List<RemoteScan> scans;

  /** Whether the statement may run more scans of the database than {@link #scans} contains. */
  private final boolean mayScanAgain;

  /** The partition count of each read that an RDD or an iterator runs after the execution. */
  private final Map<String, Integer> deferredReads = new ConcurrentHashMap<>();

  private ScanGroup(String statementId, List<RemoteScan> scans, boolean mayScanAgain) {
    this.statementId = statementId;
    this.scans = scans;
    this.mayScanAgain = mayScanAgain;
  }

  /**
   * Returns a group of one scan, for a plan that runs outside an SQL execution. Spark's execution
   * IDs are never negative.
   */
  static ScanGroup of(RemoteScan scan) {
    return new ScanGroup(Long.toString(-1 - CatalystUtils.newExprId()), List.of(scan), false);
  }

  static ScanGroup of(
      RemoteDataSource source, ExecutionIds executionIds, QueryExecution execution) {
    List<RemoteScan> scans =
        findScans(execution.optimizedPlan())
            .filter(scan -> scan.getQuery().source().isSameDatabase(source))
            .toList();
    String statementId = executionIds.getStatementId();
    // A Cartesian product reads each side once for every partition of the other.
    boolean mayScanAgain =
        !statementId.equals(executionIds.id())
            || execution.sparkPlan().exists(CartesianProductExec.class::isInstance);
    return new ScanGroup(statementId, scans, mayScanAgain);
  }

  /** Returns the remote scans of a plan and of its subqueries. */
  public static Stream<RemoteScan> findScans(QueryPlan<?> plan) {
    if (plan instanceof DataSourceV2ScanRelation relation) {
      return asRemoteScan(relation.scan());
    }
    if (plan instanceof BatchScanExec exec) {
      return asRemoteScan(exec.scan());
    }
    if (plan instanceof QueryStageExec stage) {
      return findScans(stage.plan());
    }
    if (plan instanceof AdaptiveSparkPlanExec adaptive) {
      return findScans(adaptive.inputPlan());
    }
    return Stream.concat(
            ScalaConverters.toJavaList(plan.children()).stream(),
            ScalaConverters.toJavaList(plan.subqueries()).stream())
        .flatMap(child -> findScans((QueryPlan<?>) child));
  }

  private static Stream<RemoteScan> asRemoteScan(Scan scan) {
    return scan instanceof RemoteScan remoteScan ? Stream.of(remoteScan) : Stream.empty();
  }

  /** Returns the ID of the statement that planned the scans. */
  String getStatementId() {
    return statementId;
  }

  @SuppressWarnings("ReferenceEquality") // An equal scan of another plan is not counted here.
  boolean containsScan(RemoteScan scan) {
    return scans.stream().anyMatch(member -> member == scan);
  }

  /**
   * Returns a group for a scan that is absent from the statement's plan, because it populates a
   * cache or belongs to a command's nested query. The statement may have other such scans.
   */
  ScanGroup withSingleScan(RemoteScan scan) {
    return new ScanGroup(statementId, List.of(scan), true);
  }

  /**
   * Returns whether {@code scan}, which has {@code partitionCount} partitions, needs a snapshot.
   */
  public boolean needsSnapshot(RemoteScan scan, int partitionCount) {
    return switch (scan.getQuery().source().getClient().getSnapshotScope()) {
      case STATEMENT -> false;
      case VERIFIED -> scan.isPartitionedByDefault() || repeatsTable();
      case EXPORTED -> partitionCount > 1 || scans.size() > 1 || mayScanAgain;
    };
  }

  /**
   * Returns the reads of a snapshot that {@code scan} opens. They include those of the scans that
   * start later, because no connection can join the snapshot afterwards.
   */
  public ParallelReads planParallelReads(RemoteScan scan, int coreCount) {
    if (scan.getQuery().source().getClient().getSnapshotScope() != JdbcClient.SnapshotScope.VERIFIED
        || !needsSnapshot(scan, 1)) {
      return ParallelReads.NONE;
    }
    List<RemoteScan> partitionedScans =
        Stream.concat(Stream.of(scan), scans.stream())
            .filter(RemoteScan::isPartitionedByDefault)
            .distinct()
            .toList();
    Map<String, RemoteTableHandle> tables = new TreeMap<>();
    int partitionCount = 0;
    for (RemoteScan member : partitionedScans) {
      member
          .getQuery()
          .relation()
          .collectTables()
          .forEach(table -> tables.put(table.table().sql(), table.table()));
      partitionCount += member.planInputPartitions().length;
    }
    return new ParallelReads(
        List.copyOf(tables.values()), Math.min(partitionCount, Math.max(2, coreCount)));
  }

  /** Returns whether two scans read the same table, as with a CTE or a view that is used twice. */
  private boolean repeatsTable() {
    List<String> tableNames =
        scans.stream().flatMap(scan -> scan.getTableNames().stream()).toList();
    return Set.copyOf(tableNames).size() < tableNames.size();
  }

  /** Throws if a table has changed so that a scan is no longer exact. */
  List<ScanStatement> verifyScans(boolean firstExecution) {
    return scans.stream()
        .map(scan -> scan.verifyStatement(PartitionRange.FULL_TABLE, firstExecution))
        .toList();
  }

  void invalidateDescriptions() {
    scans.forEach(RemoteScan::invalidateDescriptions);
  }

  Map<String, Integer> getDeferredReads() {
    return deferredReads;
  }
}
