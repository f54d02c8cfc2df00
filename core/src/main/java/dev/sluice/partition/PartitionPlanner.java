package dev.sluice.partition;

import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.ir.Relation;
import java.time.ZoneId;
import java.util.Optional;

/** Chooses how a statement is partitioned. */
public final class PartitionPlanner {
  private final RemoteDataSource source;
  private final ReadOptions options;
  private final int coreCount;
  private final boolean isForced;

  /** {@code isForced} partitions by key ranges wherever that is exact, for tests. */
  public PartitionPlanner(
      RemoteDataSource source, ReadOptions options, int coreCount, boolean isForced) {
    this.source = source;
    this.options = options;
    this.coreCount = coreCount;
    this.isForced = isForced;
  }

  /** Returns whether {@code source} can read several partitions at once in one snapshot. */
  public static boolean supportsSource(RemoteDataSource source) {
    return source.getClient().getSnapshotScope() != JdbcClient.SnapshotScope.STATEMENT
        && source.getLimiter().getPartitionLimit() > 1;
  }

  /**
   * Plans the partitions of {@code relation}.
   *
   * @param isPartial whether Spark merges the results of the topmost aggregate or top N
   * @param sessionZone the time zone of the bounds in the options
   */
  public PartitionPlan planPartitions(Relation relation, boolean isPartial, ZoneId sessionZone) {
    boolean isRequested = options.requestsPartitioning();
    Optional<Relation.Table> table =
        isPartial && isRequested
            ? relation.collectTables().stream().findFirst()
            : relation.findPartitionableTable();
    boolean hasPages = source.getClient().getSnapshotScope() == JdbcClient.SnapshotScope.EXPORTED;
    if (table.isPresent() && (isRequested || hasPages)) {
      return new TablePartitioner(source, table.get(), options, coreCount)
          .planPartitions(relation, sessionZone);
    }
    if (isRequested || options.partitionCount().isPresent()) {
      return PartitionPlan.SINGLE_PARTITION;
    }
    StatementPartitioner partitioner = new StatementPartitioner(source, relation, isPartial);
    return isForced ? partitioner.forcePartitions() : partitioner.planPartitions(coreCount);
  }
}
