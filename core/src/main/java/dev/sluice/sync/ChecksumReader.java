package dev.sluice.sync;

import dev.sluice.connector.ChecksumSupport;
import dev.sluice.connector.ChecksumSupport.BucketChecksum;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.jdbc.JdbcConnectionPool.ConnectionCallback;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.sql.SqlDialect;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Chooses a table's {@link BucketLayout}, and has the source compute the checksums of its buckets.
 */
public final class ChecksumReader {
  /**
   * With 0.1% of the rows changed at random, at most 0.2% are in buckets that are fetched whole.
   */
  private static final int ROWS_PER_BUCKET = 64;

  /**
   * A table has smaller buckets, down to {@link #MIN_ROWS_PER_BUCKET}, while it has fewer than this
   * many.
   */
  private static final int MIN_PREFERRED_BUCKET_COUNT = 1 << 14;

  private static final int MIN_ROWS_PER_BUCKET = 4;
  private static final int MIN_BUCKET_COUNT = 16;

  /** Bounds the memory of the source's aggregation, and of the Spark driver. */
  private static final int MAX_PLANNED_BUCKET_COUNT = 1 << 19;

  private static final int MAX_BUCKET_COUNT = 2 * MAX_PLANNED_BUCKET_COUNT;

  /** The keys of a smaller table do not predict the density of its later keys. */
  private static final int MIN_ROWS_FOR_RANGES = 1000;

  private static final int MAX_SKEW = 4;
  private static final int HASH_BITS = 31;

  private final PositionSql sql;
  private final String rowHashSql;
  private final SnapshotQueryRunner runner;

  public ChecksumReader(
      SqlDialect dialect,
      ChecksumSupport support,
      RemoteTableHandle table,
      String rowHashSql,
      SnapshotQueryRunner runner) {
    this.sql = new PositionSql(dialect, support, table);
    this.rowHashSql = rowHashSql;
    this.runner = runner;
  }

  /**
   * Returns the current checksums in the layout of {@code previous}, or empty if the table has
   * outgrown it.
   *
   * @param expectsNoChange whether to try one checksum of the whole table first, if that is faster
   */
  public Optional<TableChecksums> updateChecksums(
      TableChecksums previous, boolean expectsNoChange) {
    return expectsNoChange
            && sql.support().isGroupingExpensive()
            && runner.runQueries(connection -> hasTotalsOf(connection, previous))
        ? Optional.of(previous)
        : readChecksums(previous.layout(), previous.computeQuantiles(runner.getParallelism()));
  }

  private boolean hasTotalsOf(Connection connection, TableChecksums checksums) throws SQLException {
    long hashSum = checksums.buckets().stream().mapToLong(BucketChecksum::hashSum).sum();
    return JdbcQueryRunner.queryRows(
            connection,
            "SELECT COUNT(*), COALESCE(SUM(%s), 0) FROM %s"
                .formatted(rowHashSql, sql.table().sql()),
            row ->
                row.getLong(1) == checksums.countRows()
                    && new BigInteger(row.getString(2)).longValue() == hashSum)
        .get(0);
  }

  /**
   * Returns empty if the table has too many buckets in {@code layout}.
   *
   * @param boundaries ascending positions, at whose buckets the scan is divided among connections
   */
  private Optional<TableChecksums> readChecksums(BucketLayout layout, LongStream boundaries) {
    List<ConnectionCallback<List<BucketChecksum>>> queries = new ArrayList<>();
    for (String rowsSql : sql.formatPartitions(layout, boundaries)) {
      queries.add(connection ->
          sql.support()
              .readChecksums(
                  connection,
                  rowsSql,
                  rowHashSql,
                  sql.formatBucket(layout),
                  sql.formatCell(layout),
                  MAX_BUCKET_COUNT + 1));
    }
    List<BucketChecksum> buckets =
        runner.runConcurrently(queries).stream().flatMap(List::stream).toList();
    return buckets.size() > MAX_BUCKET_COUNT
        ? Optional.empty()
        : Optional.of(
            new TableChecksums(
                layout,
                buckets.stream()
                    .sorted(Comparator.comparingLong(BucketChecksum::bucket))
                    .toList()));
  }

  /**
   * Reads the checksums in a layout that suits the table's current rows.
   *
   * @param keyColumns empty if the table has no key
   * @param isIndexed whether the first key column leads an index
   */
  public TableChecksums planChecksums(List<String> keyColumns, boolean isIndexed) {
    record Extent(long rowCount, double min, double span) {}
    boolean supportsRanges = isIndexed && sql.supportsRanges(keyColumns.get(0));
    String key = supportsRanges ? sql.formatValue(keyColumns.get(0)) : "0";
    Extent extent =
        runner.runQueries(connection ->
            JdbcQueryRunner.queryRows(
                    connection,
                    "SELECT COUNT(*), MIN(%1$s), MAX(%1$s) FROM %2$s"
                        .formatted(key, sql.table().sql()),
                    row ->
                        new Extent(
                            row.getLong(1),
                            row.getDouble(2),
                            row.getDouble(3) - row.getDouble(2) + 1))
                .get(0));
    long rowCount = extent.rowCount();
    double bucketCount = computeBucketCount(rowCount);
    if (supportsRanges && rowCount >= MIN_ROWS_FOR_RANGES) {
      BucketLayout ranges =
          new BucketLayout(
              keyColumns.subList(0, 1), false, roundLog2(extent.span() / bucketCount), rowCount);
      double maxBucketSize = MAX_SKEW * Math.max(ROWS_PER_BUCKET, rowCount / bucketCount);
      Optional<TableChecksums> checksums =
          readChecksums(ranges, computeStrides(extent.min(), extent.span()))
              .filter(candidate -> candidate.computeMeanBucketSize() <= maxBucketSize);
      if (checksums.isPresent()) {
        return checksums.get();
      }
    }
    BucketLayout hashes =
        new BucketLayout(
            chooseHashedColumns(keyColumns), true, HASH_BITS - roundLog2(bucketCount), rowCount);
    return readChecksums(hashes, computeStrides(0, BucketLayout.MODULUS)).orElseThrow();
  }

  private LongStream computeStrides(double min, double span) {
    int partitionCount = runner.getParallelism();
    return LongStream.range(1, partitionCount)
        .map(index -> (long) (min + span * index / partitionCount));
  }

  /**
   * Returns whether the table's size has changed so much that {@link #planChecksums} should run
   * again.
   */
  public static boolean hasOutgrownLayout(TableChecksums checksums) {
    double ratio =
        computeBucketCount(checksums.countRows())
            / computeBucketCount(checksums.layout().plannedRowCount());
    return ratio > 2 || ratio < 0.25 || checksums.buckets().size() > 0.9 * MAX_BUCKET_COUNT;
  }

  /** Returns the source's predicate for the rows in {@code changes}. */
  public String formatPredicate(ChangedRanges changes) {
    return sql.formatPredicate(changes);
  }

  /** Without a key, the whole row identifies a row, so any of its columns can be hashed. */
  private List<String> chooseHashedColumns(List<String> keyColumns) {
    return (keyColumns.isEmpty()
            ? sql.table().columns().stream().map(RemoteColumnHandle::name)
            : keyColumns.stream())
        .filter(name -> sql.findCode(name).isPresent())
        .limit(BucketLayout.MULTIPLIERS.size())
        .toList();
  }

  private static double computeBucketCount(long rowCount) {
    long smallTableCount = Math.min(rowCount / MIN_ROWS_PER_BUCKET, MIN_PREFERRED_BUCKET_COUNT);
    return (double)
        Math.min(
            MAX_PLANNED_BUCKET_COUNT,
            Math.max(Math.max(MIN_BUCKET_COUNT, smallTableCount), rowCount / ROWS_PER_BUCKET));
  }

  private static int roundLog2(double value) {
    return Math.max(0, Math.getExponent(value * Math.sqrt(2)));
  }
}
