package dev.sluice.sync;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The buckets and cells that contain every row that was inserted, updated or deleted between two
 * syncs.
 */
public final class ChangedRanges implements Serializable {
  private static final long serialVersionUID = 1L;

  private static final int FILTER_BITS = 1 << 20;

  /** A closed interval of positions. */
  record Range(long low, long high) {}

  private final BucketLayout layout;
  private final long[] buckets;
  private final long[] cells;
  private final long estimatedRowCount;

  /** A Bloom filter of the buckets that have a change. It saves most rows two binary searches. */
  private final BitSet bucketFilter = new BitSet();

  /** {@code buckets} and {@code cells} are first positions, in ascending order. */
  ChangedRanges(BucketLayout layout, long[] buckets, long[] cells, long estimatedRowCount) {
    this.layout = layout;
    this.buckets = buckets;
    this.cells = cells;
    this.estimatedRowCount = estimatedRowCount;
    LongStream.concat(streamBuckets(), streamCells())
        .forEach(start -> bucketFilter.set(getFilterIndex(start)));
  }

  private int getFilterIndex(long position) {
    return (int) (position >> layout.bucketBits()) & (FILTER_BITS - 1);
  }

  public BucketLayout getLayout() {
    return layout;
  }

  /**
   * Returns an estimate of the rows in these ranges, in the larger of the two states of the table.
   */
  public long getEstimatedRowCount() {
    return estimatedRowCount;
  }

  public int countRanges() {
    return buckets.length + cells.length;
  }

  public boolean containsPosition(long position) {
    return bucketFilter.get(getFilterIndex(position)) && overlapsRange(position, position);
  }

  /** Returns whether a position from {@code low} to {@code high}, inclusive, is in these ranges. */
  public boolean overlapsRange(long low, long high) {
    return overlapsRange(cells, layout.getCellBits(), low, high)
        || overlapsRange(buckets, layout.bucketBits(), low, high);
  }

  private static boolean overlapsRange(long[] starts, int widthBits, long low, long high) {
    int index = Arrays.binarySearch(starts, low & BucketLayout.getStartMask(widthBits));
    return index >= 0 || (~index < starts.length && starts[~index] <= high);
  }

  LongStream streamBuckets() {
    return Arrays.stream(buckets);
  }

  LongStream streamCells() {
    return Arrays.stream(cells);
  }

  /** Returns the fewest ranges that have the same positions, in ascending order. */
  List<Range> mergeRanges() {
    List<Range> merged = new ArrayList<>();
    Stream.concat(toRanges(buckets, layout.bucketBits()), toRanges(cells, layout.getCellBits()))
        .sorted(Comparator.comparingLong(Range::low))
        .forEachOrdered(range -> {
          int lastIndex = merged.size() - 1;
          if (lastIndex >= 0 && merged.get(lastIndex).high() + 1 == range.low()) {
            merged.set(lastIndex, new Range(merged.get(lastIndex).low(), range.high()));
          } else {
            merged.add(range);
          }
        });
    return merged;
  }

  private static Stream<Range> toRanges(long[] starts, int widthBits) {
    return Arrays.stream(starts)
        .mapToObj(start -> new Range(start, start | ~BucketLayout.getStartMask(widthBits)));
  }

  @Override
  public String toString() {
    return buckets.length + " buckets and " + cells.length + " cells";
  }
}
