package dev.sluice.delta.write;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import scala.Tuple2;

/** Encodes booleans, integers, dates, timestamps and decimals of up to 18 digits. */
final class IntegralEncoder extends ParquetColumnEncoder {
  private static final int INT96_BYTES = 12;

  private final DataType type;
  private final PrimitiveTypeName parquetTypeName;
  private final boolean writesMillis;
  private long min = Long.MAX_VALUE;
  private long max = Long.MIN_VALUE;

  IntegralEncoder(int ordinal, DataType type, PrimitiveType parquetType) {
    super(ordinal, type.defaultSize());
    this.type = type;
    this.parquetTypeName = parquetType.getPrimitiveTypeName();
    this.writesMillis =
        parquetType.getLogicalTypeAnnotation() instanceof TimestampLogicalTypeAnnotation timestamp
            && timestamp.getUnit() == LogicalTypeAnnotation.TimeUnit.MILLIS;
  }

  @Override
  long encodeValues(RowBuffer rows, int count, ValuesWriter writer, Statistics<?> pageStatistics) {
    long[] values = rows.getValues();
    long batchMin = Long.MAX_VALUE;
    long batchMax = Long.MIN_VALUE;
    for (int i = 0; i < count; i++) {
      batchMin = Math.min(batchMin, values[i]);
      batchMax = Math.max(batchMax, values[i]);
    }
    min = Math.min(min, batchMin);
    max = Math.max(max, batchMax);
    switch (parquetTypeName) {
      case BOOLEAN -> {
        writeBooleans(values, count, writer);
        pageStatistics.updateStats(batchMin != 0);
        pageStatistics.updateStats(batchMax != 0);
      }
      case INT32 -> {
        writeIntegers(values, count, writer);
        pageStatistics.updateStats((int) batchMin);
        pageStatistics.updateStats((int) batchMax);
      }
      case INT64 -> {
        writeLongs(values, count, writer);
        pageStatistics.updateStats(toStoredLong(batchMin));
        pageStatistics.updateStats(toStoredLong(batchMax));
      }
      default -> writeInt96Timestamps(values, count, writer, pageStatistics);
    }
    return 0;
  }

  private static void writeBooleans(long[] values, int count, ValuesWriter writer) {
    for (int i = 0; i < count; i++) {
      writer.writeBoolean(values[i] != 0);
    }
  }

  private static void writeIntegers(long[] values, int count, ValuesWriter writer) {
    for (int i = 0; i < count; i++) {
      writer.writeInteger((int) values[i]);
    }
  }

  private void writeLongs(long[] values, int count, ValuesWriter writer) {
    for (int i = 0; i < count; i++) {
      writer.writeLong(toStoredLong(values[i]));
    }
  }

  private long toStoredLong(long value) {
    return writesMillis ? DateTimeUtils.microsToMillis(value) : value;
  }

  /** Parquet does not order INT96 values chronologically, so each one updates the statistics. */
  private static void writeInt96Timestamps(
      long[] values, int count, ValuesWriter writer, Statistics<?> pageStatistics) {
    byte[] bytes = new byte[INT96_BYTES];
    ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    Binary binary = Binary.fromReusedByteArray(bytes);
    for (int i = 0; i < count; i++) {
      Tuple2<Object, Object> dayAndNanos = DateTimeUtils.toJulianDay(values[i]);
      buffer.putLong(0, (long) dayAndNanos._2()).putInt(Long.BYTES, (int) dayAndNanos._1());
      writer.writeBytes(binary);
      pageStatistics.updateStats(binary);
    }
  }

  @Override
  Object getBound(boolean isMaximum) {
    long value = isMaximum ? max : min;
    if (type instanceof DecimalType decimal) {
      return Decimal.createUnsafe(value, decimal.precision(), decimal.scale());
    }
    return switch (width) {
      case Byte.BYTES ->
          type instanceof BooleanType ? (Object) (value != 0) : (Object) (byte) value;
      case Short.BYTES -> (short) value;
      case Integer.BYTES -> (int) value;
      default -> value;
    };
  }
}
