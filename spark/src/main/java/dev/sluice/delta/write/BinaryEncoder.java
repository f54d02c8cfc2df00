package dev.sluice.delta.write;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Encodes strings and binary values, which both Parquet and Spark order by unsigned bytes. */
final class BinaryEncoder extends ParquetColumnEncoder {
  private static final VarHandle BIG_ENDIAN_LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private long[] sortKeys = {};
  private byte @Nullable [] min;
  private byte @Nullable [] max;

  BinaryEncoder(int ordinal) {
    super(ordinal, VARIABLE_WIDTH);
  }

  @Override
  long encodeValues(RowBuffer rows, int count, ValuesWriter writer, Statistics<?> pageStatistics) {
    byte[] bytes = rows.getBytes();
    long[] values = rows.getValues();
    if (sortKeys.length < count) {
      sortKeys = new long[values.length];
    }
    long totalLength = 0;
    for (int i = 0; i < count; i++) {
      int offset = RowBuffer.getOffset(values[i]);
      int length = RowBuffer.getLength(values[i]);
      sortKeys[i] = computeSortKey(bytes, offset, length);
      if (writer instanceof DictionaryWriter dictionaryWriter) {
        dictionaryWriter.writeBytes(bytes, offset, length, sortKeys[i]);
      } else {
        writer.writeBytes(Binary.fromReusedByteArray(bytes, offset, length));
      }
      totalLength += length;
    }
    updateBounds(bytes, values, count, pageStatistics);
    return totalLength;
  }

  private void updateBounds(byte[] bytes, long[] values, int count, Statistics<?> pageStatistics) {
    long minKey = Long.MAX_VALUE;
    long maxKey = Long.MIN_VALUE;
    for (int i = 0; i < count; i++) {
      minKey = Math.min(minKey, sortKeys[i]);
      maxKey = Math.max(maxKey, sortKeys[i]);
    }
    byte[] minBytes = copyValue(bytes, findBound(bytes, values, count, minKey, -1));
    byte[] maxBytes = copyValue(bytes, findBound(bytes, values, count, maxKey, 1));
    pageStatistics.updateStats(Binary.fromConstantByteArray(minBytes));
    pageStatistics.updateStats(Binary.fromConstantByteArray(maxBytes));
    if (min == null || Arrays.compareUnsigned(minBytes, min) < 0) {
      min = minBytes;
    }
    if (max == null || Arrays.compareUnsigned(maxBytes, max) > 0) {
      max = maxBytes;
    }
  }

  /**
   * Returns the first 7 bytes of a value and then its length, up to 8. Keys order as their values
   * do, and only values of 8 or more bytes can differ and have equal keys.
   */
  private static long computeSortKey(byte[] bytes, int offset, int length) {
    long prefix = (long) BIG_ENDIAN_LONGS.get(bytes, offset);
    long mask = ~(-1L >>> (Byte.SIZE * Math.min(length, Long.BYTES - 1)));
    return ((prefix & mask) | Math.min(length, Long.BYTES)) ^ Long.MIN_VALUE;
  }

  /** Returns the smallest value with {@code key} if {@code sign} is -1, or else the largest. */
  private long findBound(byte[] bytes, long[] values, int count, long key, int sign) {
    int boundIndex = 0;
    while (sortKeys[boundIndex] != key) {
      boundIndex++;
    }
    long bound = values[boundIndex];
    if (RowBuffer.getLength(bound) >= Long.BYTES) {
      for (int i = boundIndex + 1; i < count; i++) {
        if (sortKeys[i] == key && sign * compareValues(bytes, values[i], bound) > 0) {
          bound = values[i];
        }
      }
    }
    return bound;
  }

  private static int compareValues(byte[] bytes, long left, long right) {
    int leftOffset = RowBuffer.getOffset(left);
    int rightOffset = RowBuffer.getOffset(right);
    return Arrays.compareUnsigned(
        bytes,
        leftOffset,
        leftOffset + RowBuffer.getLength(left),
        bytes,
        rightOffset,
        rightOffset + RowBuffer.getLength(right));
  }

  private static byte[] copyValue(byte[] bytes, long value) {
    int offset = RowBuffer.getOffset(value);
    return Arrays.copyOfRange(bytes, offset, offset + RowBuffer.getLength(value));
  }

  /** Returns a string: Delta collects no bounds for a binary column. */
  @Override
  Object getBound(boolean isMaximum) {
    return UTF8String.fromBytes(Objects.requireNonNull(isMaximum ? max : min));
  }
}
