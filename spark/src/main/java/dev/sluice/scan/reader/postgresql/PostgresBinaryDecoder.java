package dev.sluice.scan.reader.postgresql;

import dev.sluice.ir.ScalarType;
import dev.sluice.scan.vector.ColumnWriter;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.time.LocalDate;
import java.util.concurrent.TimeUnit;

/** Decodes PostgreSQL's binary values, without allocation for common values. */
final class PostgresBinaryDecoder {
  private static final VarHandle SHORT_VIEW =
      MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle INT_VIEW =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle LONG_VIEW =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private static final long MICROS_PER_DAY = TimeUnit.DAYS.toMicros(1);

  /** PostgreSQL's epoch is 2000-01-01. */
  private static final int EPOCH_DAY = (int) LocalDate.of(2000, 1, 1).toEpochDay();

  private static final int MIN_DAY = (int) LocalDate.of(1, 1, 1).toEpochDay();
  private static final int MAX_DAY = (int) LocalDate.of(9999, 12, 31).toEpochDay();

  private static final int NEGATIVE_SIGN = 0x4000;
  private static final int GROUP_DIGITS = 4;
  private static final int GROUP_BASE = 10_000;
  private static final int GROUPS_PER_LONG = 4;
  private static final long ODD_GROUPS = 0x0000_ffff_0000_ffffL;

  /** For each number of groups, the mask of that many leading groups of a long. */
  private static final long[] GROUP_MASKS = {0, -1L << 48, -1L << 32, -1L << 16, -1L};

  private PostgresBinaryDecoder() {}

  static short readShort(byte[] bytes, int offset) {
    return (short) SHORT_VIEW.get(bytes, offset);
  }

  static int readInt(byte[] bytes, int offset) {
    return (int) INT_VIEW.get(bytes, offset);
  }

  private static long readLong(byte[] bytes, int offset) {
    return (long) LONG_VIEW.get(bytes, offset);
  }

  /** See {@link EncodedRows.ColumnDecoder}. */
  static void decodeColumn(ColumnWriter writer, byte[] bytes, int[] offsets, int rowCount) {
    for (int i = 0; i < rowCount; i++) {
      offsets[i] = decodeField(writer, i, bytes, offsets[i]);
    }
  }

  /**
   * Decodes the length-prefixed value at {@code start}, and returns the offset of the next field.
   */
  private static int decodeField(ColumnWriter writer, int rowIndex, byte[] bytes, int start) {
    int length = readInt(bytes, start);
    int offset = start + Integer.BYTES;
    if (length < 0) {
      writer.putNull(rowIndex);
      return offset;
    }
    switch (writer.kind) {
      case BOOLEAN -> writer.putLong(rowIndex, bytes[offset]);
      case BYTE, SHORT -> writer.putLong(rowIndex, readShort(bytes, offset));
      case INT -> writer.putLong(rowIndex, readInt(bytes, offset));
      case LONG -> writer.putLong(rowIndex, readLong(bytes, offset));
      case FLOAT -> writer.putDouble(rowIndex, Float.intBitsToFloat(readInt(bytes, offset)));
      case DOUBLE -> writer.putDouble(rowIndex, Double.longBitsToDouble(readLong(bytes, offset)));
      case DECIMAL -> decodeNumeric(writer, rowIndex, bytes, offset);
      case STRING, BINARY -> writer.putSlice(rowIndex, offset, length);
      case DATE -> writer.putLong(rowIndex, toEpochDay(readInt(bytes, offset)));
      case TIMESTAMP, TIMESTAMP_NTZ ->
          writer.putLong(rowIndex, toEpochMicros(writer, readLong(bytes, offset)));
      case ARRAY -> decodeArray(writer, rowIndex, bytes, offset);
    }
    return offset + length;
  }

  private static int toEpochDay(int rawValue) {
    return rawValue == Integer.MAX_VALUE
        ? MAX_DAY
        : rawValue == Integer.MIN_VALUE ? MIN_DAY : rawValue + EPOCH_DAY;
  }

  private static long toEpochMicros(ColumnWriter writer, long rawValue) {
    if (rawValue == Long.MAX_VALUE) {
      return (MAX_DAY + 1) * MICROS_PER_DAY - 1;
    }
    if (rawValue > Long.MAX_VALUE - EPOCH_DAY * MICROS_PER_DAY) {
      throw writer.createOutOfRangeError("a time after the year 294247", "STRING");
    }
    return rawValue == Long.MIN_VALUE
        ? MIN_DAY * MICROS_PER_DAY
        : rawValue + EPOCH_DAY * MICROS_PER_DAY;
  }

  /**
   * Decodes a numeric: the number of base-10000 digits, the weight of the first digit, the sign,
   * the scale, and then the digits.
   */
  private static void decodeNumeric(ColumnWriter writer, int rowIndex, byte[] bytes, int offset) {
    int groupCount = readShort(bytes, offset) & 0xffff;
    int weight = readShort(bytes, offset + 2);
    int sign = readShort(bytes, offset + 4) & 0xffff;
    int excessDigits = GROUP_DIGITS * (GROUPS_PER_LONG - 1 - weight) - writer.scale;
    if (groupCount > GROUPS_PER_LONG
        || sign > NEGATIVE_SIGN
        || readShort(bytes, offset + 6) > writer.scale
        || excessDigits < 0
        || excessDigits > ColumnWriter.MAX_LONG_DIGITS) {
      decodeGeneralNumeric(writer, rowIndex, bytes, offset);
      return;
    }
    // Padding every value to four groups avoids a branch on the number of groups.
    long groups = readLong(bytes, offset + 8) & GROUP_MASKS[groupCount];
    long pairs = ((groups >>> Short.SIZE) & ODD_GROUPS) * GROUP_BASE + (groups & ODD_GROUPS);
    long padded = (pairs >>> Integer.SIZE) * (GROUP_BASE * GROUP_BASE) + (int) pairs;
    long value = padded / ColumnWriter.POWERS_OF_TEN[excessDigits];
    writer.putUnscaled(rowIndex, sign == 0 ? value : -value);
  }

  private static void decodeGeneralNumeric(
      ColumnWriter writer, int rowIndex, byte[] bytes, int offset) {
    int groupCount = readShort(bytes, offset) & 0xffff;
    int sign = readShort(bytes, offset + 4) & 0xffff;
    if (sign > NEGATIVE_SIGN) {
      throw writer.createOutOfRangeError(sign == 0xc000 ? "NaN" : "an infinity", "DOUBLE");
    }
    int exponent = GROUP_DIGITS * (readShort(bytes, offset + 2) + 1 - groupCount);
    int shift = exponent + writer.scale;
    int digitsOffset = offset + 8;
    boolean needsNoRounding = readShort(bytes, offset + 6) <= writer.scale;
    if (needsNoRounding
        && shift >= 0
        && GROUP_DIGITS * groupCount + shift <= ColumnWriter.MAX_LONG_DIGITS) {
      long value = readGroups(bytes, digitsOffset, groupCount) * ColumnWriter.POWERS_OF_TEN[shift];
      writer.putUnscaled(rowIndex, sign == 0 ? value : -value);
    } else {
      BigDecimal value = new BigDecimal(readDigits(bytes, digitsOffset, groupCount), -exponent);
      writer.putDecimal(rowIndex, sign == 0 ? value : value.negate());
    }
  }

  private static long readGroups(byte[] bytes, int offset, int groupCount) {
    long value = 0;
    for (int i = 0; i < groupCount; i++) {
      value = value * GROUP_BASE + readShort(bytes, offset + 2 * i);
    }
    return value;
  }

  private static BigInteger readDigits(byte[] bytes, int offset, int groupCount) {
    BigInteger value = BigInteger.ZERO;
    for (int groupIndex = 0; groupIndex < groupCount; groupIndex += GROUPS_PER_LONG) {
      int count = Math.min(GROUPS_PER_LONG, groupCount - groupIndex);
      long chunk = readGroups(bytes, offset + 2 * groupIndex, count);
      value =
          value
              .multiply(BigInteger.valueOf(ColumnWriter.POWERS_OF_TEN[GROUP_DIGITS * count]))
              .add(BigInteger.valueOf(chunk));
    }
    return value;
  }

  /**
   * Decodes an array: the dimension count, flags, the element type, a length and a lower bound for
   * each dimension, and then the elements.
   */
  private static void decodeArray(ColumnWriter writer, int rowIndex, byte[] bytes, int offset) {
    int dimensionCount = readInt(bytes, offset);
    int lengthsOffset = offset + 12;
    if (dimensionCount == 0) {
      writer.putArray(rowIndex, 0);
    } else if (dimensionCount == writer.getArrayDepth()) {
      decodeDimension(writer, rowIndex, bytes, lengthsOffset, lengthsOffset + 8 * dimensionCount);
    } else {
      throw writer.createOutOfRangeError(
          "an array of " + dimensionCount + (dimensionCount == 1 ? " dimension" : " dimensions"),
          "STRING");
    }
  }

  private static int decodeDimension(
      ColumnWriter writer, int rowIndex, byte[] bytes, int lengthOffset, int valuesOffset) {
    int length = readInt(bytes, lengthOffset);
    ColumnWriter elementWriter = writer.getElementVector();
    int firstIndex = writer.putArray(rowIndex, length);
    int offset = valuesOffset;
    for (int i = firstIndex; i < firstIndex + length; i++) {
      offset =
          elementWriter.kind == ScalarType.Kind.ARRAY
              ? decodeDimension(elementWriter, i, bytes, lengthOffset + 8, offset)
              : decodeField(elementWriter, i, bytes, offset);
    }
    return offset;
  }
}
