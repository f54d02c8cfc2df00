package dev.sluice.partition;

import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.sql.SqlWriter;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/** Partitions a scan of one table by pages, or as its read options request. */
final class TablePartitioner {
  private static final long MEGABYTE = 1 << 20;
  private static final int DEFAULT_PARTITION_MEGABYTES = 100;

  /** Below this size, the overhead of a task and a connection exceeds the gain from parallelism. */
  private static final long MIN_PARTITION_BYTES = 4 * MEGABYTE;

  /** PostgreSQL's default page size. It affects only the estimated size of a partition. */
  private static final long PAGE_BYTES = 8192;

  /** A table with fewer rows rarely fills two partitions, so its size is not queried. */
  private static final int MIN_TABLE_ROWS = 4_000;

  private final RemoteDataSource source;
  private final Relation.Table table;
  private final ReadOptions options;
  private final int connectionCount;
  private final int parallelism;

  TablePartitioner(
      RemoteDataSource source, Relation.Table table, ReadOptions options, int coreCount) {
    this.source = source;
    this.table = table;
    this.options = options;
    this.connectionCount = source.getLimiter().getPartitionLimit();
    this.parallelism = Math.max(2, Math.min(coreCount, connectionCount));
  }

  /**
   * Unless the options request partitions, a scan is partitioned only by pages, and only if the
   * partitions share a snapshot.
   */
  PartitionPlan planPartitions(Relation relation, ZoneId sessionZone) {
    boolean isRequested = options.requestsPartitioning();
    if (!isRequested
        && (options.partitionCount().isPresent()
            || connectionCount == 1
            || !supportsExportedSnapshots()
            || getRowCount() < MIN_TABLE_ROWS)) {
      return PartitionPlan.SINGLE_PARTITION;
    }
    List<Long> pageCounts =
        options.hasRangeOptions() ? List.of() : source.getMetadata().countPages(table.table());
    if (!pageCounts.isEmpty()) {
      long totalPageCount = pageCounts.stream().mapToLong(Long::longValue).sum();
      int partitionCount =
          (int) Math.min(computePartitionCount(totalPageCount * PAGE_BYTES), totalPageCount);
      if (partitionCount < 2 || (!isRequested && usesIndex(relation, totalPageCount))) {
        return PartitionPlan.SINGLE_PARTITION;
      }
      List<PartitionRange> ranges =
          PartitionRange.fromPageBoundaries(computePageBoundaries(pageCounts, partitionCount));
      return new PartitionPlan(
          ranges.size() + ", by ranges of pages, in one snapshot", () -> ranges);
    }
    return isRequested ? planColumnRanges(sessionZone) : PartitionPlan.SINGLE_PARTITION;
  }

  private PartitionPlan planColumnRanges(ZoneId sessionZone) {
    RemoteTableHandle handle = table.table();
    Optional<PartitionColumn> partitionColumn =
        options
            .partitionColumn()
            .map(name -> PartitionColumn.resolveColumn(handle, name))
            .or(() ->
                PartitionColumn.findDefault(
                    handle, source.getMetadata().getStatistics(handle).indexes()));
    if (partitionColumn.isEmpty()) {
      return PartitionPlan.createSingle("no column is a number, a date or a timestamp");
    }
    PartitionColumn column = partitionColumn.get();
    RangePartitioner partitioner =
        new RangePartitioner(
            source, table, column.index(), column.parseBounds(options, sessionZone));
    boolean hasCountOrStatistics =
        options.partitionCount().isPresent()
            || source.getMetadata().getStatistics(handle).isKnown();
    int partitionCount =
        options
            .partitionCount()
            .orElseGet(() ->
                hasCountOrStatistics
                    ? computePartitionCount(
                        (long)
                            (getRowCount()
                                * new CardinalityEstimator(source.getMetadata())
                                    .estimateRowWidth(table)))
                    : parallelism);
    if (partitionCount < 2) {
      return PartitionPlan.SINGLE_PARTITION;
    }

    String snapshotDescription =
        supportsExportedSnapshots() ? ", in one snapshot" : ", each in its own snapshot";
    return new PartitionPlan(
        "up to " + partitionCount + ", by ranges of " + column.getName() + snapshotDescription,
        () ->
            PartitionRange.fromColumnBoundaries(
                column.index(), partitioner.computeBoundaries(partitionCount)));
  }

  private boolean supportsExportedSnapshots() {
    return source.getClient().getSnapshotScope() == JdbcClient.SnapshotScope.EXPORTED;
  }

  private double getRowCount() {
    return source.getMetadata().getStatistics(table.table()).rowCount();
  }

  private int computePartitionCount(long tableBytes) {
    if (options.partitionCount().isPresent()) {
      return options.partitionCount().get();
    }
    long targetBytes = options.partitionMegabytes().orElse(DEFAULT_PARTITION_MEGABYTES) * MEGABYTE;
    long partitionCount = (tableBytes + targetBytes - 1) / targetBytes;
    if (options.partitionMegabytes().isEmpty()) {
      // Rounds up to a multiple of the parallelism, so that no core is idle in the last wave of
      // tasks.
      partitionCount =
          Math.min(
              (partitionCount + parallelism - 1) / parallelism * parallelism,
              tableBytes / MIN_PARTITION_BYTES);
    }
    return (int) Math.min(partitionCount, ReadOptions.MAX_PARTITIONS);
  }

  /**
   * A full scan costs at least one unit per page. A cheaper plan therefore reads little of the
   * table, and each partition would repeat that plan.
   */
  private boolean usesIndex(Relation relation, long pageCount) {
    boolean hasFilter =
        relation.collectNodes().stream().anyMatch(Relation.Filter.class::isInstance);
    return hasFilter
        && source
            .getMetadata()
            .explainQuery(
                SqlWriter.writeStatement(source.getDialect(), relation, PartitionRange.FULL_TABLE))
            .filter(estimate -> estimate.cost() < pageCount)
            .isPresent();
  }

  /**
   * Returns page numbers that divide all pages evenly. {@code pageCounts} has one element per
   * physical table, such as a table partition, and each page range applies to all of those tables.
   */
  static List<Long> computePageBoundaries(List<Long> pageCounts, int partitionCount) {
    List<Long> sortedCounts = pageCounts.stream().sorted().toList();
    long totalPageCount = sortedCounts.stream().mapToLong(Long::longValue).sum();
    SortedSet<Long> boundaries = new TreeSet<>();
    int exhaustedCount = 0;
    long exhaustedPages = 0;
    for (int index = 1; index < partitionCount; index++) {
      long targetPages = totalPageCount * index / partitionCount;
      while (exhaustedPages
              + sortedCounts.get(exhaustedCount) * (sortedCounts.size() - exhaustedCount)
          < targetPages) {
        exhaustedPages += sortedCounts.get(exhaustedCount++);
      }
      boundaries.add(
          Math.max(
              1,
              Math.round(
                  (double) (targetPages - exhaustedPages)
                      / (sortedCounts.size() - exhaustedCount))));
    }
    return List.copyOf(boundaries);
  }
}
