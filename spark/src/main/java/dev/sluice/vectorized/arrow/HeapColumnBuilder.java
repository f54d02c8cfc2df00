package dev.sluice.vectorized.arrow;

import static org.apache.spark.unsafe.Platform.BYTE_ARRAY_OFFSET;

import dev.sluice.ir.ScalarType;
import dev.sluice.vectorized.NativeEngineException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Appends Spark's values to the arrays of a {@link HeapColumn}. */
final class HeapColumnBuilder {
  private static final int INITIAL_CAPACITY = 64;

  private final DataType dataType;
  private final ScalarType type;
  private final @Nullable HeapColumnBuilder elements;
  private final boolean hasOffsets;

  /** The bytes of one value in {@code data}, or 0 for a boolean, a string, a binary or an array. */
  private final int width;

  private int capacity = INITIAL_CAPACITY;
  private byte[] validity = new byte[getBitmapLength(INITIAL_CAPACITY)];
  private byte[] offsets;
  private byte[] data;
  private int valueCount;
  private int nullCount;
  private int endOffset;

  HeapColumnBuilder(DataType dataType) {
    this.dataType = dataType;
    type = ArrowTypes.getScalarType(dataType);
    elements =
        dataType instanceof ArrayType array ? new HeapColumnBuilder(array.elementType()) : null;
    hasOffsets =
        elements != null
            || type.hasKind(ScalarType.Kind.STRING)
            || type.hasKind(ScalarType.Kind.BINARY);
    // Spark's size of a decimal is 8 bytes up to 18 digits, and otherwise 16.
    width = hasOffsets || type.hasKind(ScalarType.Kind.BOOLEAN) ? 0 : dataType.defaultSize();
    offsets = new byte[getOffsetsLength(capacity)];
    data = new byte[getDataLength(capacity)];
  }

  /** Throws {@link NativeEngineException} if the engine cannot represent the value. */
  void append(SpecializedGetters source, int ordinal) {
    if (valueCount == capacity) {
      capacity = Math.multiplyExact(capacity, 2);
      validity = Arrays.copyOf(validity, getBitmapLength(capacity));
      offsets = Arrays.copyOf(offsets, getOffsetsLength(capacity));
      data = hasOffsets ? data : Arrays.copyOf(data, getDataLength(capacity));
    }
    if (source.isNullAt(ordinal)) {
      nullCount++;
    } else {
      setBit(validity);
      writeValue(source, ordinal, BYTE_ARRAY_OFFSET + (long) valueCount * width);
    }
    valueCount++;
    if (hasOffsets) {
      Platform.putInt(offsets, BYTE_ARRAY_OFFSET + (long) valueCount * Integer.BYTES, endOffset);
    }
  }

  long getSizeInBytes() {
    return (elements == null ? 0 : elements.getSizeInBytes())
        + getOffsetsLength(valueCount)
        + getDataLength(valueCount);
  }

  HeapColumn build() {
    return new HeapColumn(
        dataType,
        nullCount,
        Arrays.copyOf(validity, nullCount == 0 ? 0 : getBitmapLength(valueCount)),
        Arrays.copyOf(offsets, getOffsetsLength(valueCount)),
        Arrays.copyOf(data, getDataLength(valueCount)),
        elements == null ? null : elements.build());
  }

  private void writeValue(SpecializedGetters source, int ordinal, long address) {
    switch (type.kind()) {
      case BOOLEAN -> {
        if (source.getBoolean(ordinal)) {
          setBit(data);
        }
      }
      case BYTE -> data[valueCount] = source.getByte(ordinal);
      case SHORT -> Platform.putShort(data, address, source.getShort(ordinal));
      case INT -> Platform.putInt(data, address, source.getInt(ordinal));
      case LONG -> Platform.putLong(data, address, source.getLong(ordinal));
      case FLOAT -> Platform.putFloat(data, address, source.getFloat(ordinal));
      case DOUBLE -> Platform.putDouble(data, address, source.getDouble(ordinal));
      case DATE ->
          Platform.putInt(data, address, ArrowTypes.checkFiniteDate(source.getInt(ordinal)));
      case TIMESTAMP, TIMESTAMP_NTZ ->
          Platform.putLong(data, address, ArrowTypes.checkFiniteTimestamp(source.getLong(ordinal)));
      case DECIMAL ->
          writeDecimal(source.getDecimal(ordinal, type.precision(), type.scale()), address);
      case STRING -> writeString(source.getUTF8String(ordinal));
      case BINARY -> writeBytes(UTF8String.fromBytes(source.getBinary(ordinal)));
      case ARRAY -> writeArray(source.getArray(ordinal));
    }
  }

  private void writeDecimal(Decimal value, long address) {
    if (width == Long.BYTES
        && value.scale() == type.scale()
        && value.precision() <= type.precision()) {
      long unscaled = value.toUnscaledLong();
      checkDecimal(Math.abs(unscaled) < Decimal.POW_10()[type.precision()]);
      Platform.putLong(data, address, unscaled);
      return;
    }
    BigDecimal number = value.toJavaBigDecimal();
    checkDecimal(number.scale() == type.scale() && number.precision() <= type.precision());
    BigInteger unscaled = number.unscaledValue();
    Platform.putLong(data, address, unscaled.longValue());
    if (width > Long.BYTES) {
      Platform.putLong(data, address + Long.BYTES, unscaled.shiftRight(Long.SIZE).longValue());
    }
  }

  private void checkDecimal(boolean isInRange) {
    if (!isInRange) {
      throw new NativeEngineException("A value is out of the range of " + type + ".");
    }
  }

  /** The engine trusts Arrow input, and its string functions assume valid UTF-8. */
  private void writeString(UTF8String string) {
    if (!string.isValid()) {
      throw new NativeEngineException("A string is not valid UTF-8.");
    }
    writeBytes(string);
  }

  private void writeBytes(UTF8String bytes) {
    int newEndOffset = Math.addExact(endOffset, bytes.numBytes());
    if (newEndOffset > data.length) {
      data = Arrays.copyOf(data, Math.max(newEndOffset, 2 * data.length));
    }
    bytes.writeToMemory(data, (long) BYTE_ARRAY_OFFSET + endOffset);
    endOffset = newEndOffset;
  }

  private void writeArray(ArrayData array) {
    HeapColumnBuilder elementBuilder = Objects.requireNonNull(elements);
    for (int index = 0; index < array.numElements(); index++) {
      elementBuilder.append(array, index);
    }
    endOffset = elementBuilder.valueCount;
  }

  private void setBit(byte[] bitmap) {
    bitmap[valueCount >> 3] |= (byte) (1 << (valueCount & 7));
  }

  private int getOffsetsLength(int count) {
    return hasOffsets ? Math.multiplyExact(count + 1, Integer.BYTES) : 0;
  }

  private int getDataLength(int count) {
    if (hasOffsets) {
      return elements == null ? endOffset : 0;
    }
    return width == 0 ? getBitmapLength(count) : Math.multiplyExact(count, width);
  }

  private static int getBitmapLength(int bitCount) {
    return (bitCount + Byte.SIZE - 1) / Byte.SIZE;
  }
}
