package dev.sluice.vectorized.arrow;

import static org.apache.spark.unsafe.Platform.BYTE_ARRAY_OFFSET;

import dev.sluice.ir.ScalarType;
import dev.sluice.vectorized.NativeEngineException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** One column in Arrow's layout, except that a decimal of up to 18 digits has 8 bytes. */
final class HeapColumn implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final byte[] EMPTY = {};

  // Every concrete DataType is a case class or a case object.
  @SuppressWarnings("serial")
  private final DataType dataType;

  private final int nullCount;

  /** Empty if there are no nulls. */
  private final byte[] validity;

  private final byte[] offsets;
  private final byte[] data;
  private final @Nullable HeapColumn elements;

  private HeapColumn(
      FieldVector vector,
      DataType dataType,
      byte[] offsets,
      byte[] data,
      @Nullable HeapColumn elements) {
    this(
        dataType,
        vector.getNullCount(),
        vector.getNullCount() == 0
            ? EMPTY
            : copyBits(vector.getValidityBuffer(), vector.getValueCount()),
        offsets,
        data,
        elements);
  }

  HeapColumn(
      DataType dataType,
      int nullCount,
      byte[] validity,
      byte[] offsets,
      byte[] data,
      @Nullable HeapColumn elements) {
    this.dataType = dataType;
    this.nullCount = nullCount;
    this.validity = validity;
    this.offsets = offsets;
    this.data = data;
    this.elements = elements;
  }

  /** Throws unless the type and each value of {@code vector} are valid for {@code dataType}. */
  static HeapColumn copyOf(FieldVector vector, DataType dataType) {
    ScalarType type = ArrowTypes.getScalarType(dataType);
    if (!vector.getField().getType().equals(ArrowTypes.toArrow(type))) {
      throw new NativeEngineException(
          "The engine returned " + vector.getField().getType() + " for " + type + ".");
    }
    int rowCount = vector.getValueCount();
    if (vector instanceof ListVector list) {
      HeapColumn elements = copyOf(list.getDataVector(), ((ArrayType) dataType).elementType());
      return new HeapColumn(vector, dataType, copyOffsets(vector), EMPTY, elements);
    }
    if (vector instanceof BaseVariableWidthVector strings) {
      byte[] data =
          copyBytes(vector.getDataBuffer(), rowCount == 0 ? 0 : strings.getStartOffset(rowCount));
      return new HeapColumn(vector, dataType, copyOffsets(vector), data, null);
    }
    if (vector instanceof BitVector) {
      return new HeapColumn(
          vector, dataType, EMPTY, copyBits(vector.getDataBuffer(), rowCount), null);
    }
    int width = ((BaseFixedWidthVector) vector).getTypeWidth();
    byte[] data = copyBytes(vector.getDataBuffer(), Math.multiplyExact(rowCount, width));
    if (type.hasKind(ScalarType.Kind.DECIMAL)) {
      data = checkAndNarrowDecimals(vector, data, type);
    } else if (type.isTemporal()) {
      checkFinite(vector, data, type);
    }
    return new HeapColumn(vector, dataType, EMPTY, data, null);
  }

  /** Replaces the content of {@code vector}, which has this column's type. */
  void copyTo(FieldVector vector, int valueCount) {
    List<ArrowBuf> buffers = new ArrayList<>();
    try {
      addBuffer(buffers, vector, validity);
      if (!(vector instanceof BaseFixedWidthVector)) {
        addBuffer(buffers, vector, offsets);
      }
      if (elements == null) {
        boolean isNarrow =
            dataType instanceof DecimalType type && type.precision() <= Decimal.MAX_LONG_DIGITS();
        addBuffer(buffers, vector, isNarrow ? widenDecimals(valueCount) : data);
      } else {
        elements.copyTo(((ListVector) vector).getDataVector(), readInt(offsets, valueCount));
      }
      vector.loadFieldBuffers(new ArrowFieldNode(valueCount, nullCount), buffers);
    } finally {
      buffers.forEach(ArrowBuf::close);
    }
  }

  private static void addBuffer(List<ArrowBuf> buffers, FieldVector vector, byte[] bytes) {
    ArrowBuf buffer = vector.getAllocator().buffer(bytes.length);
    buffers.add(buffer);
    buffer.setBytes(0, bytes);
  }

  private byte[] widenDecimals(int valueCount) {
    byte[] wideData = new byte[Math.multiplyExact(valueCount, ArrowTypes.DECIMAL_BYTES)];
    for (int index = 0; index < valueCount; index++) {
      long value = readLong(data, index);
      Platform.putLong(wideData, getAddress(2 * index, Long.BYTES), value);
      Platform.putLong(wideData, getAddress(2 * index + 1, Long.BYTES), value >> (Long.SIZE - 1));
    }
    return wideData;
  }

  long getSizeInBytes() {
    return (elements == null ? 0 : elements.getSizeInBytes())
        + validity.length
        + offsets.length
        + data.length;
  }

  ColumnVector toVector() {
    return new Vector();
  }

  private static void checkFinite(FieldVector vector, byte[] data, ScalarType type) {
    for (int index = 0; index < vector.getValueCount(); index++) {
      if (vector.isNull(index)) {
        continue;
      }
      if (type.isTimestamp()) {
        ArrowTypes.checkFiniteTimestamp(readLong(data, index));
      } else {
        ArrowTypes.checkFiniteDate(readInt(data, index));
      }
    }
  }

  /** The engine checks some decimal operations only against the width of their integer. */
  private static byte[] checkAndNarrowDecimals(FieldVector vector, byte[] data, ScalarType type) {
    boolean isNarrow = type.precision() <= Decimal.MAX_LONG_DIGITS();
    long longLimit = Decimal.POW_10()[Math.min(type.precision(), Decimal.MAX_LONG_DIGITS())];
    BigInteger limit = BigInteger.TEN.pow(type.precision());
    for (int index = 0; index < vector.getValueCount(); index++) {
      if (!isCompactDecimal(data, index, longLimit)
          && !vector.isNull(index)
          && readBigInteger(data, index).abs().compareTo(limit) >= 0) {
        throw new NativeEngineException("A value is out of the range of " + type + ".");
      }
      if (isNarrow) {
        Platform.putLong(data, getAddress(index, Long.BYTES), readLong(data, 2 * index));
      }
    }
    return isNarrow ? Arrays.copyOf(data, data.length / 2) : data;
  }

  /** Returns whether the 128-bit value at {@code index} has a magnitude below {@code limit}. */
  private static boolean isCompactDecimal(byte[] data, int index, long limit) {
    long low = readLong(data, 2 * index);
    return readLong(data, 2 * index + 1) == low >> (Long.SIZE - 1) && low > -limit && low < limit;
  }

  private static BigInteger readBigInteger(byte[] data, int index) {
    return new BigInteger(
        ByteBuffer.allocate(ArrowTypes.DECIMAL_BYTES)
            .putLong(readLong(data, 2 * index + 1))
            .putLong(readLong(data, 2 * index))
            .array());
  }

  private static byte[] copyOffsets(FieldVector vector) {
    int rowCount = vector.getValueCount();
    return copyBytes(vector.getOffsetBuffer(), rowCount == 0 ? 0 : (rowCount + 1) * Integer.BYTES);
  }

  private static byte[] copyBits(ArrowBuf buffer, int bitCount) {
    return copyBytes(buffer, (bitCount + Byte.SIZE - 1) / Byte.SIZE);
  }

  private static byte[] copyBytes(ArrowBuf buffer, int length) {
    byte[] bytes = new byte[length];
    buffer.getBytes(0, bytes);
    return bytes;
  }

  private static long getAddress(int index, int width) {
    return BYTE_ARRAY_OFFSET + (long) index * width;
  }

  private static boolean readBit(byte[] bytes, int index) {
    return (bytes[index >> 3] & (1 << (index & 7))) != 0;
  }

  private static int readInt(byte[] bytes, int index) {
    return Platform.getInt(bytes, getAddress(index, Integer.BYTES));
  }

  private static long readLong(byte[] bytes, int index) {
    return Platform.getLong(bytes, getAddress(index, Long.BYTES));
  }

  private final class Vector extends ColumnVector {
    private final @Nullable ColumnVector elementVector =
        elements == null ? null : elements.toVector();

    Vector() {
      super(dataType);
    }

    @Override
    public boolean hasNull() {
      return nullCount > 0;
    }

    @Override
    public int numNulls() {
      return nullCount;
    }

    @Override
    public boolean isNullAt(int rowIndex) {
      return nullCount > 0 && !readBit(validity, rowIndex);
    }

    @Override
    public boolean getBoolean(int rowIndex) {
      return readBit(data, rowIndex);
    }

    @Override
    public byte getByte(int rowIndex) {
      return data[rowIndex];
    }

    @Override
    public short getShort(int rowIndex) {
      return Platform.getShort(data, getAddress(rowIndex, Short.BYTES));
    }

    @Override
    public int getInt(int rowIndex) {
      return readInt(data, rowIndex);
    }

    @Override
    public long getLong(int rowIndex) {
      return readLong(data, rowIndex);
    }

    @Override
    public float getFloat(int rowIndex) {
      return Float.intBitsToFloat(getInt(rowIndex));
    }

    @Override
    public double getDouble(int rowIndex) {
      return Double.longBitsToDouble(getLong(rowIndex));
    }

    @Override
    public @Nullable Decimal getDecimal(int rowIndex, int precision, int scale) {
      if (isNullAt(rowIndex)) {
        return null;
      }
      if (precision <= Decimal.MAX_LONG_DIGITS()) {
        return Decimal.createUnsafe(getLong(rowIndex), precision, scale);
      }
      BigDecimal value =
          isCompactDecimal(data, rowIndex, Long.MAX_VALUE)
              ? BigDecimal.valueOf(getLong(2 * rowIndex), scale)
              : new BigDecimal(readBigInteger(data, rowIndex), scale);
      return Decimal.apply(value, precision, scale);
    }

    @Override
    public @Nullable UTF8String getUTF8String(int rowIndex) {
      return isNullAt(rowIndex)
          ? null
          : UTF8String.fromBytes(data, readInt(offsets, rowIndex), getLength(rowIndex));
    }

    @Override
    public byte @Nullable [] getBinary(int rowIndex) {
      return isNullAt(rowIndex)
          ? null
          : Arrays.copyOfRange(data, readInt(offsets, rowIndex), readInt(offsets, rowIndex + 1));
    }

    @Override
    public @Nullable ColumnarArray getArray(int rowIndex) {
      return isNullAt(rowIndex)
          ? null
          : new ColumnarArray(getChild(0), readInt(offsets, rowIndex), getLength(rowIndex));
    }

    @Override
    public ColumnarMap getMap(int rowIndex) {
      throw new UnsupportedOperationException("A native result cannot have a map type.");
    }

    @Override
    public ColumnVector getChild(int ordinal) {
      return Objects.requireNonNull(elementVector);
    }

    @Override
    public void close() {}

    private int getLength(int rowIndex) {
      return readInt(offsets, rowIndex + 1) - readInt(offsets, rowIndex);
    }
  }
}
