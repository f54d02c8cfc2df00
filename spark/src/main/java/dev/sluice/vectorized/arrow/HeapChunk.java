package dev.sluice.vectorized.arrow;

import dev.sluice.vectorized.NativeChunk;
import dev.sluice.vectorized.NativeEngineException;
import java.util.Arrays;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** A copy of an Arrow batch on the heap, so that no consumer can read freed native memory. */
public final class HeapChunk implements NativeChunk {
  private static final long serialVersionUID = 1L;

  private final int rowCount;
  private final HeapColumn[] columns;

  private HeapChunk(int rowCount, HeapColumn[] columns) {
    this.rowCount = rowCount;
    this.columns = columns;
  }

  /** Copies Spark's rows into one chunk. */
  public static final class Builder {
    /** One of the engine's row groups. */
    private static final int MAX_ROW_COUNT = 122_880;

    private static final long MAX_BYTES = 16 << 20;

    private final HeapColumnBuilder[] columns;
    private int rowCount;
    private long sizeInBytes;

    public Builder(StructType schema) {
      columns =
          Arrays.stream(schema.fields())
              .map(field -> new HeapColumnBuilder(field.dataType()))
              .toArray(HeapColumnBuilder[]::new);
    }

    public boolean isFull() {
      return rowCount == MAX_ROW_COUNT || sizeInBytes >= MAX_BYTES;
    }

    /** Throws {@link NativeEngineException} if the engine cannot represent a value. */
    public void append(InternalRow row) {
      sizeInBytes = 0;
      for (int ordinal = 0; ordinal < columns.length; ordinal++) {
        columns[ordinal].append(row, ordinal);
        sizeInBytes += columns[ordinal].getSizeInBytes();
      }
      rowCount++;
    }

    public HeapChunk build() {
      return new HeapChunk(
          rowCount,
          Arrays.stream(columns).map(HeapColumnBuilder::build).toArray(HeapColumn[]::new));
    }
  }

  /** Copies {@code batch}, whose columns are ignored if {@code schema} has none. */
  public static HeapChunk copyOf(VectorSchemaRoot batch, StructType schema) {
    int columnCount = batch.getFieldVectors().size();
    if (columnCount != schema.size() && schema.size() > 0) {
      throw new NativeEngineException(
          "The result has " + columnCount + " columns, not " + schema.size() + ".");
    }
    HeapColumn[] columns = new HeapColumn[schema.size()];
    Arrays.setAll(
        columns,
        index -> HeapColumn.copyOf(batch.getVector(index), schema.fields()[index].dataType()));
    return new HeapChunk(batch.getRowCount(), columns);
  }

  void copyTo(VectorSchemaRoot batch) {
    for (int index = 0; index < columns.length; index++) {
      columns[index].copyTo(batch.getVector(index), rowCount);
    }
    batch.setRowCount(rowCount);
  }

  @Override
  public int getRowCount() {
    return rowCount;
  }

  @Override
  public long getSizeInBytes() {
    return Arrays.stream(columns).mapToLong(HeapColumn::getSizeInBytes).sum();
  }

  @Override
  public ColumnarBatch toBatch() {
    return new ColumnarBatch(
        Arrays.stream(columns).map(HeapColumn::toVector).toArray(ColumnVector[]::new), rowCount);
  }
}
