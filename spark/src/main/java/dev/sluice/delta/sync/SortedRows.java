package dev.sluice.delta.sync;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.functions;

/** Arranges rows so that each data file has its own range of keys. */
final class SortedRows {
  /** The size of the rows before compression, for files of about 128 MB. */
  private static final double PARTITION_BYTES = 512 << 20;

  /**
   * Below this size, a file of its own for each core costs queries more than it saves the write.
   */
  private static final double MIN_PARTITION_BYTES = 64 << 20;

  private static final int MAX_SMALL_FILES = 8;
  private static final int MAX_PARTITIONS = 2_000;

  /** The sampled keys for each partition. */
  static final int SAMPLE_SIZE = 200;

  private SortedRows() {}

  static int computePartitionCount(SparkSession session, double bytes) {
    int coreCount = Math.min(MAX_SMALL_FILES, session.sparkContext().defaultParallelism());
    double count =
        Math.max(
            Math.ceil(bytes / PARTITION_BYTES), Math.min(coreCount, bytes / MIN_PARTITION_BYTES));
    return (int) Math.max(1, Math.min(MAX_PARTITIONS, count));
  }

  /** Spark reads {@code rows} twice, to sample them. Without a key, the rows keep their order. */
  static Dataset<Row> sortByKey(Dataset<Row> rows, List<Integer> keyIndexes, int partitionCount) {
    if (keyIndexes.isEmpty() || partitionCount == 1) {
      return sortPartitions(rows.coalesce(partitionCount), keyIndexes);
    }
    return sortPartitions(rows.repartitionByRange(partitionCount, getKey(keyIndexes)), keyIndexes);
  }

  /** Reads {@code rows} once. {@code sample} has values of the first key column. */
  static Dataset<Row> sortBySampledKey(
      Dataset<Row> rows, List<Integer> keyIndexes, int partitionCount, Dataset<Row> sample) {
    List<Row> values =
        RowComparison.toPositionalRows(sample)
            .repartition(1)
            .sortWithinPartitions(RowComparison.getColumnName(0))
            .collectAsList();
    List<Column> boundaries =
        IntStream.range(1, values.isEmpty() ? 1 : partitionCount)
            .mapToObj(
                index -> values.get((int) ((long) index * values.size() / partitionCount)).get(0))
            .map(value ->
                ExpressionUtils.column(Literal.create(value, sample.schema().apply(0).dataType())))
            .toList();
    Column partitionId = findPartition(getKey(keyIndexes)[0], boundaries, 0, boundaries.size());
    return sortPartitions(rows.repartitionById(partitionCount, partitionId), keyIndexes);
  }

  /** Returns a binary search among the partitions from {@code first} to {@code last}. */
  private static Column findPartition(Column key, List<Column> boundaries, int first, int last) {
    int middle = (first + last) / 2;
    return first == last
        ? functions.lit(first)
        : functions
            .when(key.lt(boundaries.get(middle)), findPartition(key, boundaries, first, middle))
            .otherwise(findPartition(key, boundaries, middle + 1, last));
  }

  private static Dataset<Row> sortPartitions(Dataset<Row> rows, List<Integer> keyIndexes) {
    return keyIndexes.isEmpty() ? rows : rows.sortWithinPartitions(getKey(keyIndexes));
  }

  private static Column[] getKey(List<Integer> keyIndexes) {
    return keyIndexes.stream()
        .map(index -> functions.col(RowComparison.getColumnName(index)))
        .toArray(Column[]::new);
  }
}
