package dev.sluice.delta.write;

import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.spark.sql.catalyst.util.SQLOrderingUtil;

/**
 * Encodes floats and doubles. Parquet's statistics differ from Spark's, in which NaN is the largest
 * value, and the first of 0.0 and -0.0 is kept.
 */
final class FloatingPointEncoder extends ParquetColumnEncoder {
  private double min = Double.NaN;
  private double max = Double.NEGATIVE_INFINITY;

  FloatingPointEncoder(int ordinal, int width) {
    super(ordinal, width);
  }

  @Override
  long encodeValues(RowBuffer rows, int count, ValuesWriter writer, Statistics<?> pageStatistics) {
    long[] bits = rows.getValues();
    for (int i = 0; i < count; i++) {
      if (width == Float.BYTES) {
        float value = Float.intBitsToFloat((int) bits[i]);
        writer.writeFloat(value);
        pageStatistics.updateStats(value);
        updateBounds(value);
      } else {
        double value = Double.longBitsToDouble(bits[i]);
        writer.writeDouble(value);
        pageStatistics.updateStats(value);
        updateBounds(value);
      }
    }
    return 0;
  }

  private void updateBounds(double value) {
    if (SQLOrderingUtil.compareDoubles(value, min) < 0) {
      min = value;
    }
    if (SQLOrderingUtil.compareDoubles(value, max) > 0) {
      max = value;
    }
  }

  @Override
  Object getBound(boolean isMaximum) {
    double value = isMaximum ? max : min;
    return width == Float.BYTES ? (Object) (float) value : (Object) value;
  }
}
