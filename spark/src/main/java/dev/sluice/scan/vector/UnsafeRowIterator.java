package dev.sluice.scan.vector;

import java.util.Arrays;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.bitset.BitSetMethods;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * Converts batches of {@link RemoteColumnVector} to the rows that Spark's {@code UnsafeRowWriter}
 * would write, a column at a time. A row is valid until the next call of {@link #hasNext}.
 */
final class UnsafeRowIterator extends AbstractIterator<InternalRow> {
  /** A chunk of this many rows fits in the L1 cache. */
  private static final int MAX_CHUNK_ROWS = 128;

  /** Spark reserves this size for a decimal of more than 18 digits, even if it is null. */
  private static final int LONG_DECIMAL_BYTES = 16;

  private final Iterator<ColumnarBatch> batches;
  private final int[] ordinals;
  private final RemoteColumnVector[] columns;
  private final int nullBitSetBytes;
  private final UnsafeRow row;

  /** The offset of each row of the chunk, and then the chunk's size. */
  private final int[] rowOffsets = new int[MAX_CHUNK_ROWS + 1];

  /** For each row, the size written so far, which is the offset of its next string. */
  private final int[] rowSizes = new int[MAX_CHUNK_ROWS];

  private byte[] bytes = {};
  private int batchRowCount;
  private int chunkStart;
  private int chunkRowCount;
  private int nextIndex;

  /** {@code ordinals} has the index in a batch of each of a row's fields. */
  UnsafeRowIterator(Iterator<ColumnarBatch> batches, int[] ordinals) {
    this.batches = batches;
    this.ordinals = ordinals;
    this.columns = new RemoteColumnVector[ordinals.length];
    this.nullBitSetBytes = UnsafeRow.calculateBitSetWidthInBytes(ordinals.length);
    this.row = new UnsafeRow(ordinals.length);
  }

  static boolean supportsType(DataType type) {
    return !(type instanceof ArrayType);
  }

  @Override
  public boolean hasNext() {
    return nextIndex < chunkRowCount || convertNextChunk();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    row.pointTo(bytes, getAddress(nextIndex, 0), rowSizes[nextIndex]);
    nextIndex++;
    return row;
  }

  private boolean convertNextChunk() {
    chunkStart += chunkRowCount;
    chunkRowCount = 0;
    nextIndex = 0;
    while (chunkStart == batchRowCount) {
      if (!batches.hasNext()) {
        return false;
      }
      ColumnarBatch batch = batches.next();
      Arrays.setAll(columns, i -> (RemoteColumnVector) batch.column(ordinals[i]));
      batchRowCount = batch.numRows();
      chunkStart = 0;
    }
    chunkRowCount = Math.min(MAX_CHUNK_ROWS, batchRowCount - chunkStart);
    allocateRows();
    for (int i = 0; i < columns.length; i++) {
      writeColumn(columns[i], nullBitSetBytes + i * Long.BYTES);
      if (columns[i].hasNull()) {
        writeNullBits(columns[i], i);
      }
    }
    return true;
  }

  private void allocateRows() {
    int fixedBytes = nullBitSetBytes + columns.length * Long.BYTES;
    Arrays.fill(rowSizes, fixedBytes);
    for (RemoteColumnVector column : columns) {
      if (column.hasByteValues()) {
        for (int i = 0; i < chunkRowCount; i++) {
          int length = column.isNullAt(chunkStart + i) ? 0 : column.getLength(chunkStart + i);
          rowSizes[i] = Math.addExact(rowSizes[i], padLength(length));
        }
      } else if (DecimalType.isByteArrayDecimalType(column.dataType())) {
        for (int i = 0; i < chunkRowCount; i++) {
          rowSizes[i] += LONG_DECIMAL_BYTES;
        }
      }
    }
    for (int i = 0; i < chunkRowCount; i++) {
      rowOffsets[i + 1] = Math.addExact(rowOffsets[i], rowSizes[i]);
    }
    int chunkBytes = rowOffsets[chunkRowCount];
    if (chunkBytes > bytes.length) {
      bytes = new byte[Math.max(chunkBytes, 2 * bytes.length)];
    } else {
      Arrays.fill(bytes, 0, chunkBytes, (byte) 0);
    }
    Arrays.fill(rowSizes, fixedBytes);
  }

  private static int padLength(int length) {
    return (length + Long.BYTES - 1) & -Long.BYTES;
  }

  private void writeColumn(RemoteColumnVector column, int fieldOffset) {
    DataType type = column.dataType();
    if (column.hasByteValues()) {
      writeByteValues(column, fieldOffset);
    } else if (DecimalType.isByteArrayDecimalType(type)) {
      writeLongDecimals(column, fieldOffset, (DecimalType) type);
    } else if (type.defaultSize() == Long.BYTES) {
      writeLongs(column, fieldOffset);
    } else if (type instanceof IntegerType || type instanceof DateType) {
      writeIntegers(column, fieldOffset);
    } else {
      writeOtherValues(column, fieldOffset, type);
    }
  }

  /** Also writes doubles and decimals, whose bits and unscaled values the vector has. */
  private void writeLongs(RemoteColumnVector column, int fieldOffset) {
    for (int i = 0; i < chunkRowCount; i++) {
      if (!column.isNullAt(chunkStart + i)) {
        Platform.putLong(bytes, getAddress(i, fieldOffset), column.getLong(chunkStart + i));
      }
    }
  }

  private void writeIntegers(RemoteColumnVector column, int fieldOffset) {
    for (int i = 0; i < chunkRowCount; i++) {
      if (!column.isNullAt(chunkStart + i)) {
        Platform.putInt(bytes, getAddress(i, fieldOffset), column.getInt(chunkStart + i));
      }
    }
  }

  private void writeOtherValues(RemoteColumnVector column, int fieldOffset, DataType type) {
    for (int i = 0; i < chunkRowCount; i++) {
      int rowIndex = chunkStart + i;
      long address = getAddress(i, fieldOffset);
      if (column.isNullAt(rowIndex)) {
        continue;
      }
      if (type instanceof FloatType) {
        Platform.putFloat(bytes, address, column.getFloat(rowIndex));
      } else if (type instanceof ShortType) {
        Platform.putShort(bytes, address, column.getShort(rowIndex));
      } else if (type instanceof ByteType) {
        Platform.putByte(bytes, address, column.getByte(rowIndex));
      } else {
        Platform.putBoolean(bytes, address, column.getBoolean(rowIndex));
      }
    }
  }

  private void writeByteValues(RemoteColumnVector column, int fieldOffset) {
    byte[] source = column.getValueBytes();
    for (int i = 0; i < chunkRowCount; i++) {
      int rowIndex = chunkStart + i;
      if (!column.isNullAt(rowIndex)) {
        int length = column.getLength(rowIndex);
        appendBytes(i, fieldOffset, source, column.getStartOffset(rowIndex), length);
        rowSizes[i] += padLength(length);
      }
    }
  }

  private void writeLongDecimals(RemoteColumnVector column, int fieldOffset, DecimalType type) {
    for (int i = 0; i < chunkRowCount; i++) {
      Decimal value = column.getDecimal(chunkStart + i, type.precision(), type.scale());
      byte[] unscaled =
          value == null ? new byte[0] : value.toJavaBigDecimal().unscaledValue().toByteArray();
      appendBytes(i, fieldOffset, unscaled, 0, unscaled.length);
      rowSizes[i] += LONG_DECIMAL_BYTES;
    }
  }

  private void appendBytes(int index, int fieldOffset, byte[] source, int start, int length) {
    int valueOffset = rowSizes[index];
    System.arraycopy(source, start, bytes, rowOffsets[index] + valueOffset, length);
    Platform.putLong(
        bytes, getAddress(index, fieldOffset), (long) valueOffset << Integer.SIZE | length);
  }

  private void writeNullBits(RemoteColumnVector column, int ordinal) {
    for (int i = 0; i < chunkRowCount; i++) {
      if (column.isNullAt(chunkStart + i)) {
        BitSetMethods.set(bytes, getAddress(i, 0), ordinal);
      }
    }
  }

  private long getAddress(int index, int offset) {
    return Platform.BYTE_ARRAY_OFFSET + (long) rowOffsets[index] + offset;
  }
}
