package dev.sluice.delta.write;

import java.util.Set;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;

/**
 * Converts one column of a file as Spark's {@code ParquetWriteSupport} does, and keeps the results
 * that Spark's {@code min} and {@code max} have for it.
 */
abstract class ParquetColumnEncoder {
  static final int VARIABLE_WIDTH = 0;

  private static final Set<DataType> SUPPORTED_TYPES =
      Set.of(
          DataTypes.BooleanType,
          DataTypes.ByteType,
          DataTypes.ShortType,
          DataTypes.IntegerType,
          DataTypes.LongType,
          DataTypes.FloatType,
          DataTypes.DoubleType,
          DataTypes.DateType,
          DataTypes.TimestampType,
          DataTypes.TimestampNTZType,
          DataTypes.StringType,
          DataTypes.BinaryType);

  final int ordinal;

  /** The size of a value in a {@link RowBuffer}. */
  final int width;

  long nullCount;

  ParquetColumnEncoder(int ordinal, int width) {
    this.ordinal = ordinal;
    this.width = width;
  }

  /** A string with a collation is not equal to {@code StringType}, and so is not supported. */
  static boolean supportsType(DataType type) {
    return type instanceof DecimalType || SUPPORTED_TYPES.contains(type);
  }

  static ParquetColumnEncoder create(int ordinal, DataType type, PrimitiveType parquetType) {
    return switch (parquetType.getPrimitiveTypeName()) {
      case BOOLEAN, INT32, INT64, INT96 -> new IntegralEncoder(ordinal, type, parquetType);
      case FLOAT, DOUBLE -> new FloatingPointEncoder(ordinal, type.defaultSize());
      case BINARY -> new BinaryEncoder(ordinal);
      case FIXED_LEN_BYTE_ARRAY -> new LongDecimalEncoder(ordinal, (DecimalType) type, parquetType);
    };
  }

  /**
   * Writes the first {@code count} of {@link RowBuffer#getValues}, at least one, and adds them to
   * {@code pageStatistics}.
   *
   * @return the total length of the values if the Parquet type is BINARY, or else 0
   */
  abstract long encodeValues(
      RowBuffer rows, int count, ValuesWriter writer, Statistics<?> pageStatistics);

  /** Returns the file's maximum or minimum as a Catalyst value. The file must have a value. */
  abstract Object getBound(boolean isMaximum);
}
