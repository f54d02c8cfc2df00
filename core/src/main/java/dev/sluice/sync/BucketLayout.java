package dev.sluice.sync;

import dev.sluice.connector.ChecksumSupport;
import java.io.Serializable;
import java.util.List;

/**
 * Divides a table's rows into buckets, and each bucket into cells. Both are ranges of a row's
 * position, an integer that the source and Spark compute from the values of key columns. No
 * collation is involved, and rows with equal keys have one position.
 *
 * @param columns the columns that determine the position
 * @param isHashed if false, the position is the value of the only column, which leads an index
 * @param bucketBits the base-2 logarithm of a bucket's width
 * @param plannedRowCount the table's row count when the layout was chosen
 */
public record BucketLayout(
    List<String> columns, boolean isHashed, int bucketBits, long plannedRowCount)
    implements Serializable {
  /** A prime. A hashed position is less than it. */
  public static final long MODULUS = Integer.MAX_VALUE;

  /**
   * One for each hashed column. Each is an irrational fraction of the modulus, which spreads
   * consecutive keys evenly, and the sum of all four products fits 64 bits.
   */
  static final List<Long> MULTIPLIERS =
      List.of(820_265_320L, 889_516_852L, 650_205_731L, 506_952_114L);

  /** Returns the term of the column at {@code index} in a hashed position. NULL has the code 0. */
  public static long computeTerm(int index, long code) {
    return code % MODULUS * MULTIPLIERS.get(index);
  }

  public static long computeHashedPosition(long termSum) {
    return Math.abs(termSum % MODULUS);
  }

  /** Returns the base-2 logarithm of a cell's width. */
  int getCellBits() {
    return Math.max(0, bucketBits - ChecksumSupport.CELL_BITS);
  }

  int getCellCount() {
    return 1 << (bucketBits - getCellBits());
  }

  /**
   * A bucket or a cell is identified by its first position, which is any of its positions with this
   * mask.
   */
  static long getStartMask(int widthBits) {
    return -1L << widthBits;
  }
}
