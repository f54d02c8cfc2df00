package dev.sluice.delta.write;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import org.apache.parquet.column.statistics.BinaryStatistics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;

/** Encodes decimals of more than 18 digits, by extending the sign of their big-endian bytes. */
final class LongDecimalEncoder extends ParquetColumnEncoder {
  private final DecimalType type;
  private final byte[] extendedBytes;
  private final BinaryStatistics fileStatistics;

  LongDecimalEncoder(int ordinal, DecimalType type, PrimitiveType parquetType) {
    super(ordinal, VARIABLE_WIDTH);
    this.type = type;
    this.extendedBytes = new byte[parquetType.getTypeLength()];
    this.fileStatistics = (BinaryStatistics) Statistics.createStats(parquetType);
  }

  @Override
  long encodeValues(RowBuffer rows, int count, ValuesWriter writer, Statistics<?> pageStatistics) {
    byte[] bytes = rows.getBytes();
    long[] values = rows.getValues();
    Binary binary = Binary.fromReusedByteArray(extendedBytes);
    for (int i = 0; i < count; i++) {
      int offset = RowBuffer.getOffset(values[i]);
      int length = RowBuffer.getLength(values[i]);
      int paddingLength = extendedBytes.length - length;
      Arrays.fill(extendedBytes, 0, paddingLength, (byte) (bytes[offset] < 0 ? -1 : 0));
      System.arraycopy(bytes, offset, extendedBytes, paddingLength, length);
      writer.writeBytes(binary);
      pageStatistics.updateStats(binary);
    }
    fileStatistics.mergeStatistics(pageStatistics);
    return 0;
  }

  @Override
  Object getBound(boolean isMaximum) {
    byte[] bytes = isMaximum ? fileStatistics.getMaxBytes() : fileStatistics.getMinBytes();
    return Decimal.apply(
        new BigDecimal(new BigInteger(bytes), type.scale()), type.precision(), type.scale());
  }
}
