package dev.sluice.scan.vector;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.Arrays;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * One column of a batch, or the elements of an array column. Spark's WritableColumnVector is more
 * general, and its extra checks cost a sixth of the read time.
 */
public abstract class RemoteColumnVector extends ColumnVector {
  private static final Decimal[] NO_DECIMALS = {};

  /** For each row, a number's bits, or the offset and the length of a string or an array. */
  private long[] values;

  private boolean[] nulls;
  private int nullCount;
  private byte[] bytes = {};
  private int byteCount;
  private Decimal[] longDecimals = NO_DECIMALS;
  private int elementCount;

  RemoteColumnVector(DataType type, int capacity) {
    super(type);
    this.values = new long[capacity];
    this.nulls = new boolean[capacity];
  }

  /** Returns the vector of an array column's elements. */
  abstract RemoteColumnVector getElementVector();

  void resetValues() {
    if (nullCount > 0) {
      Arrays.fill(nulls, false);
    }
    nullCount = 0;
    byteCount = 0;
    elementCount = 0;
    longDecimals = NO_DECIMALS;
    if (type instanceof ArrayType) {
      getElementVector().resetValues();
    }
  }

  public final void putNull(int rowIndex) {
    nulls[rowIndex] = true;
    nullCount++;
  }

  /** Stores a boolean, an integer, a date, a timestamp or an unscaled decimal. */
  public final void putLong(int rowIndex, long value) {
    values[rowIndex] = value;
  }

  public final void putDouble(int rowIndex, double value) {
    values[rowIndex] = Double.doubleToRawLongBits(value);
  }

  final void putLongDecimal(int rowIndex, Decimal value) {
    if (longDecimals.length <= rowIndex) {
      longDecimals = Arrays.copyOf(longDecimals, values.length);
    }
    longDecimals[rowIndex] = value;
  }

  /** Makes {@link #putSlice} refer to {@code batchBytes}. Then never call {@link #putBytes}. */
  final void shareBytes(byte[] batchBytes) {
    bytes = batchBytes;
    if (type instanceof ArrayType) {
      getElementVector().shareBytes(batchBytes);
    }
  }

  /** Stores a string or a binary value that is in the bytes of {@link EncodedRows}. */
  public final void putSlice(int rowIndex, int start, int length) {
    values[rowIndex] = (long) start << Integer.SIZE | length;
  }

  public final void putBytes(int rowIndex, byte[] source, int start, int length) {
    if (length > bytes.length - byteCount) {
      bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(byteCount, length), 2 * bytes.length));
    }
    System.arraycopy(source, start, bytes, byteCount, length);
    putSlice(rowIndex, byteCount, length);
    byteCount += length;
  }

  /** Allocates {@code length} elements, and returns the index of the first. */
  public final int putArray(int rowIndex, int length) {
    int firstIndex = elementCount;
    elementCount += length;
    values[rowIndex] = (long) firstIndex << Integer.SIZE | length;
    RemoteColumnVector elements = getElementVector();
    if (elementCount > elements.values.length) {
      elements.values =
          Arrays.copyOf(elements.values, Math.max(elementCount, 2 * elements.values.length));
      elements.nulls = Arrays.copyOf(elements.nulls, elements.values.length);
    }
    return firstIndex;
  }

  /** Serializes the first {@code rowCount} values. */
  final void writeTo(ObjectOutputStream out, int rowCount) throws IOException {
    long[] copiedValues = Arrays.copyOf(values, rowCount);
    ByteArrayOutputStream copiedBytes = new ByteArrayOutputStream();
    // Shared bytes also contain the other columns.
    for (int i = 0; hasByteValues() && i < rowCount; i++) {
      if (!isNullAt(i)) {
        copiedValues[i] = (long) copiedBytes.size() << Integer.SIZE | getLength(i);
        copiedBytes.write(bytes, getStartOffset(i), getLength(i));
      }
    }
    out.writeObject(copiedValues);
    out.writeInt(nullCount);
    out.writeObject(Arrays.copyOf(nulls, nullCount == 0 ? 0 : rowCount));
    out.writeObject(copiedBytes.toByteArray());
    out.writeObject(longDecimals);
    if (type instanceof ArrayType) {
      out.writeInt(elementCount);
      getElementVector().writeTo(out, elementCount);
    }
  }

  /** Replaces the content with the output of {@link #writeTo}. The vector is then read-only. */
  final void readFrom(ObjectInputStream in) throws IOException, ClassNotFoundException {
    values = (long[]) in.readObject();
    nullCount = in.readInt();
    nulls = (boolean[]) in.readObject();
    bytes = (byte[]) in.readObject();
    longDecimals = (Decimal[]) in.readObject();
    if (type instanceof ArrayType) {
      elementCount = in.readInt();
      getElementVector().readFrom(in);
    }
  }

  public final boolean hasByteValues() {
    return type instanceof StringType || type instanceof BinaryType;
  }

  /** Returns the array that contains the strings or the binary values. */
  final byte[] getValueBytes() {
    return bytes;
  }

  final int getStartOffset(int rowIndex) {
    return (int) (values[rowIndex] >>> Integer.SIZE);
  }

  final int getLength(int rowIndex) {
    return (int) values[rowIndex];
  }

  @Override
  public final boolean hasNull() {
    return nullCount > 0;
  }

  @Override
  public final int numNulls() {
    return nullCount;
  }

  @Override
  public final boolean isNullAt(int rowIndex) {
    return nullCount > 0 && nulls[rowIndex];
  }

  @Override
  public final boolean getBoolean(int rowIndex) {
    return values[rowIndex] != 0;
  }

  @Override
  public final byte getByte(int rowIndex) {
    return (byte) values[rowIndex];
  }

  @Override
  public final short getShort(int rowIndex) {
    return (short) values[rowIndex];
  }

  @Override
  public final int getInt(int rowIndex) {
    return (int) values[rowIndex];
  }

  @Override
  public final long getLong(int rowIndex) {
    return values[rowIndex];
  }

  @Override
  public final float getFloat(int rowIndex) {
    return (float) getDouble(rowIndex);
  }

  @Override
  public final double getDouble(int rowIndex) {
    return Double.longBitsToDouble(values[rowIndex]);
  }

  @Override
  public final @Nullable Decimal getDecimal(int rowIndex, int precision, int scale) {
    if (rowIndex < longDecimals.length && longDecimals[rowIndex] != null) {
      return longDecimals[rowIndex];
    }
    return isNullAt(rowIndex) ? null : Decimal.createUnsafe(values[rowIndex], precision, scale);
  }

  @Override
  public final @Nullable UTF8String getUTF8String(int rowIndex) {
    return isNullAt(rowIndex)
        ? null
        : UTF8String.fromBytes(bytes, getStartOffset(rowIndex), getLength(rowIndex));
  }

  @Override
  public final byte @Nullable [] getBinary(int rowIndex) {
    return isNullAt(rowIndex)
        ? null
        : Arrays.copyOfRange(
            bytes, getStartOffset(rowIndex), getStartOffset(rowIndex) + getLength(rowIndex));
  }

  @Override
  public final @Nullable ColumnarArray getArray(int rowIndex) {
    return isNullAt(rowIndex)
        ? null
        : new ColumnarArray(getElementVector(), getStartOffset(rowIndex), getLength(rowIndex));
  }

  @Override
  public final ColumnarMap getMap(int rowIndex) {
    throw new UnsupportedOperationException("A remote column cannot have a map type.");
  }

  @Override
  public final ColumnVector getChild(int ordinal) {
    return getElementVector();
  }

  @Override
  public final void close() {}
}
