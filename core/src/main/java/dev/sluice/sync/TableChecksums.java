package dev.sluice.sync;

import dev.sluice.connector.ChecksumSupport.BucketChecksum;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The checksums of a table's non-empty buckets in one snapshot.
 *
 * @param buckets in ascending order
 */
public record TableChecksums(BucketLayout layout, List<BucketChecksum> buckets) {
  public long countRows() {
    return buckets.stream().mapToLong(BucketChecksum::rowCount).sum();
  }

  /** Returns the mean size of the bucket that contains a random row. */
  double computeMeanBucketSize() {
    return buckets.stream().mapToDouble(bucket -> Math.pow((double) bucket.rowCount(), 2)).sum()
        / Math.max(1, countRows());
  }

  /** Returns the buckets at which {@code partitionCount} partitions of similar row counts meet. */
  LongStream computeQuantiles(int partitionCount) {
    LongStream.Builder quantiles = LongStream.builder();
    long rowCount = countRows();
    long precedingRowCount = 0;
    int index = 1;
    for (BucketChecksum bucket : buckets) {
      if (precedingRowCount * partitionCount >= rowCount * index) {
        quantiles.add(bucket.bucket());
        index++;
      }
      precedingRowCount += bucket.rowCount();
    }
    return quantiles.build();
  }

  /** Compares these checksums with {@code previous}, which must have the same layout. */
  public ChangedRanges findChanges(TableChecksums previous) {
    LongStream.Builder changedBuckets = LongStream.builder();
    LongStream.Builder changedCells = LongStream.builder();
    long estimatedRowCount = 0;
    int oldIndex = 0;
    int newIndex = 0;
    while (oldIndex < previous.buckets.size() || newIndex < buckets.size()) {
      long start = Math.min(previous.getStart(oldIndex), getStart(newIndex));
      BucketChecksum emptyBucket = new BucketChecksum(start, 0, 0, 0, 0);
      BucketChecksum before =
          previous.hasStart(oldIndex, start) ? previous.buckets.get(oldIndex++) : emptyBucket;
      BucketChecksum after = hasStart(newIndex, start) ? buckets.get(newIndex++) : emptyBucket;
      if (before.equals(after)) {
        continue;
      }
      long rowCount = Math.max(before.rowCount(), after.rowCount());
      int[] cells = locateChanges(before, after);
      if (cells.length > 0) {
        for (long cell : cells) {
          changedCells.add(start + (cell << layout.getCellBits()));
        }
        estimatedRowCount +=
            Math.max(
                cells.length * (1 + rowCount / layout.getCellCount()),
                Math.abs(after.rowCount() - before.rowCount()));
      } else {
        changedBuckets.add(start);
        estimatedRowCount += rowCount;
      }
    }
    return new ChangedRanges(
        layout,
        changedBuckets.build().toArray(),
        changedCells.build().toArray(),
        estimatedRowCount);
  }

  /**
   * Returns the one or two cells that contain all changed rows, in ascending order, or else none.
   *
   * <p>Let d(c) be the change of cell c's hashes. The sum of (c - a) * d(c) is zero if only cell a
   * has changed, and the sum of (c - a) * (c - b) * d(c) is zero if only a and b have. Both follow
   * from the bucket's sums, and are otherwise zero only by a hash collision.
   */
  private int[] locateChanges(BucketChecksum before, BucketChecksum after) {
    long hashChange = after.hashSum() - before.hashSum();
    long weightedChange = after.weightedSum() - before.weightedSum();
    long squareWeightedChange = after.squareWeightedSum() - before.squareWeightedSum();
    int cellCount = layout.getCellCount();
    int[] cells =
        IntStream.range(0, cellCount).filter(cell -> cell * hashChange == weightedChange).toArray();
    if (cells.length > 0 || squareWeightedChange == 0) {
      return cells.length == 1 ? cells : new int[0];
    }
    IntStream.Builder pairs = IntStream.builder();
    for (int first = 0; first < cellCount; first++) {
      long otherChange = weightedChange - first * hashChange;
      long otherWeightedChange = squareWeightedChange - first * weightedChange;
      for (int second = first + 1; second < cellCount; second++) {
        if (second * otherChange == otherWeightedChange) {
          pairs.add(first).add(second);
        }
      }
    }
    cells = pairs.build().toArray();
    return cells.length == 2 ? cells : new int[0];
  }

  private long getStart(int index) {
    return index < buckets.size() ? buckets.get(index).bucket() : Long.MAX_VALUE;
  }

  private boolean hasStart(int index, long start) {
    return index < buckets.size() && buckets.get(index).bucket() == start;
  }
}
