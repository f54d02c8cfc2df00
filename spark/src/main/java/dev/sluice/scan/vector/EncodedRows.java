package dev.sluice.scan.vector;

import java.util.Arrays;

/**
 * The rows of one batch in the source's wire format. Decoding them a column at a time makes the
 * branches predictable and the rows independent, and strings need no further copy.
 */
public final class EncodedRows {
  /** Decodes the field at each row's offset, and advances the offset to the row's next field. */
  public interface ColumnDecoder {
    void decodeColumn(ColumnWriter writer, byte[] bytes, int[] offsets, int rowCount);
  }

  private byte[] bytes = {};
  private int byteCount;
  private int[] offsets = new int[1];

  /** Copies the fields of a row. Row 0 replaces the previous batch. */
  public void putRow(int rowIndex, byte[] source, int start, int length) {
    int offset = rowIndex == 0 ? 0 : byteCount;
    byteCount = Math.addExact(offset, length);
    if (bytes.length - byteCount < Long.BYTES) {
      bytes = Arrays.copyOf(bytes, Math.max(byteCount + Long.BYTES, 2 * bytes.length));
    }
    if (rowIndex == offsets.length) {
      offsets = Arrays.copyOf(offsets, 2 * rowIndex);
    }
    System.arraycopy(source, start, bytes, offset, length);
    offsets[rowIndex] = offset;
  }

  /** At least 8 bytes follow the last row, so {@code decoder} may read a long at any offset. */
  public void decodeRows(ColumnWriter[] writers, int rowCount, ColumnDecoder decoder) {
    for (ColumnWriter writer : writers) {
      writer.shareBytes(bytes);
      decoder.decodeColumn(writer, bytes, offsets, rowCount);
    }
  }
}
