package dev.sluice.delta.write;

import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/**
 * Consecutive rows in {@link UnsafeRow}'s format: a null bit set, an 8-byte field for each column,
 * and the variable-length values. It is small enough to stay in the CPU cache.
 */
final class RowBuffer {
  private final int nullBitSetBytes;
  private byte[] bytes = {};
  private int byteCount;
  private int[] rowOffsets = new int[Byte.SIZE];
  private long[] values = new long[Byte.SIZE];
  private int rowCount;

  RowBuffer(int columnCount) {
    this.nullBitSetBytes = UnsafeRow.calculateBitSetWidthInBytes(columnCount);
  }

  void addRow(UnsafeRow row) {
    int endOffset = Math.addExact(byteCount, row.getSizeInBytes());
    if (endOffset + Long.BYTES > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(endOffset + Long.BYTES, 2 * bytes.length));
    }
    if (rowCount == rowOffsets.length) {
      rowOffsets = Arrays.copyOf(rowOffsets, 2 * rowCount);
      values = new long[rowOffsets.length];
    }
    row.writeToMemory(bytes, Platform.BYTE_ARRAY_OFFSET + (long) byteCount);
    rowOffsets[rowCount++] = byteCount;
    byteCount = endOffset;
  }

  void clear() {
    rowCount = 0;
    byteCount = 0;
  }

  int getRowCount() {
    return rowCount;
  }

  int getByteCount() {
    return byteCount;
  }

  /** Returns the rows, followed by at least 8 bytes, so a long can be read at any value. */
  byte[] getBytes() {
    return bytes;
  }

  /** Returns the array that {@link #loadColumn} fills. */
  long[] getValues() {
    return values;
  }

  /** Points {@code row}, which has all columns, to the row at {@code rowIndex}. */
  void loadRow(int rowIndex, UnsafeRow row) {
    int endOffset = rowIndex + 1 < rowCount ? rowOffsets[rowIndex + 1] : byteCount;
    row.pointTo(
        bytes,
        Platform.BYTE_ARRAY_OFFSET + (long) rowOffsets[rowIndex],
        endOffset - rowOffsets[rowIndex]);
  }

  boolean isNull(int rowIndex, int ordinal) {
    long nullBits = readLong(bytes, rowOffsets[rowIndex] + (ordinal >> 6) * Long.BYTES);
    return ((nullBits >>> ordinal) & 1) != 0;
  }

  /**
   * Copies a column's non-null values to {@link #getValues}, and returns their number.
   *
   * @param width the size of a value in bytes, or 0 for a variable-length type, whose values are
   *     arguments for {@link #getOffset} and {@link #getLength}
   */
  int loadColumn(int ordinal, int width) {
    int fieldOffset = nullBitSetBytes + ordinal * Long.BYTES;
    int valueCount = 0;
    for (int i = 0; i < rowCount; i++) {
      if (!isNull(i, ordinal)) {
        int offset = rowOffsets[i] + fieldOffset;
        long address = Platform.BYTE_ARRAY_OFFSET + (long) offset;
        values[valueCount++] =
            switch (width) {
              case Byte.BYTES -> bytes[offset];
              case Short.BYTES -> Platform.getShort(bytes, address);
              case Integer.BYTES -> Platform.getInt(bytes, address);
              case Long.BYTES -> readLong(bytes, offset);
              default -> readLong(bytes, offset) + ((long) rowOffsets[i] << Integer.SIZE);
            };
      }
    }
    return valueCount;
  }

  /** Returns the offset of a variable-length value in {@link #getBytes}. */
  static int getOffset(long value) {
    return (int) (value >>> Integer.SIZE);
  }

  static int getLength(long value) {
    return (int) value;
  }

  static long readLong(byte[] bytes, int offset) {
    return Platform.getLong(bytes, Platform.BYTE_ARRAY_OFFSET + (long) offset);
  }
}
