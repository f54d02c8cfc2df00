package dev.sluice.scan.vector;

import dev.sluice.scan.ReaderConfig;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.sql.SQLException;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** One task's reusable batch, with the cumulative row and byte counts. */
public final class ColumnarBatchBuilder {
  /** Small enough for a batch to stay in the CPU cache while Spark reads it. */
  private static final int MAX_BATCH_ROWS = 1024;

  private static final int MAX_BATCH_BYTES = 1 << 20;

  public final ColumnWriter[] writers;
  public final ColumnarBatch batch;
  private final int capacity;
  private long rowCount;
  private long byteCount;

  /** Supplies the rows of consecutive batches. */
  public interface RowSource {
    /**
     * Reads the next row for {@code rowIndex} of each column, and returns its size in bytes, or -1
     * if no row remains.
     */
    int readRow(int rowIndex) throws SQLException;

    /** Decodes the batch's rows, unless {@link #readRow} has decoded each one. */
    default void finishBatch(int rowCount) {}
  }

  public ColumnarBatchBuilder(ReaderConfig config) {
    this.capacity = Math.min(config.fetchSize(), MAX_BATCH_ROWS);
    this.writers =
        config.columns().stream()
            .map(column -> new ColumnWriter(column, capacity))
            .toArray(ColumnWriter[]::new);
    this.batch = new ColumnarBatch(writers);
  }

  /**
   * Replaces the batch with the next rows of {@code rowSource}, and returns whether more may
   * follow.
   */
  public boolean fillBatch(RowSource rowSource) throws SQLException {
    for (ColumnWriter writer : writers) {
      writer.resetValues();
    }
    int batchRows = 0;
    long batchBytes = 0;
    int rowBytes = 0;
    while (batchRows < capacity
        && batchBytes < MAX_BATCH_BYTES
        && (rowBytes = rowSource.readRow(batchRows)) >= 0) {
      batchRows++;
      batchBytes += rowBytes;
    }
    rowSource.finishBatch(batchRows);
    batch.setNumRows(batchRows);
    rowCount += batchRows;
    byteCount += batchBytes;
    return rowBytes >= 0;
  }

  /** Resets the counters before a statement is retried. */
  public void resetCounts() {
    rowCount = 0;
    byteCount = 0;
  }

  public void writeTo(ObjectOutputStream out) throws IOException {
    out.writeInt(batch.numRows());
    out.writeLong(byteCount);
    for (ColumnWriter writer : writers) {
      writer.writeTo(out, batch.numRows());
    }
  }

  /** Reads the next batch that {@link #writeTo} wrote. */
  public void readFrom(ObjectInputStream in) throws IOException, ClassNotFoundException {
    batch.setNumRows(in.readInt());
    rowCount += batch.numRows();
    byteCount = in.readLong();
    for (ColumnWriter writer : writers) {
      writer.readFrom(in);
    }
  }

  public long getRowCount() {
    return rowCount;
  }

  public long getByteCount() {
    return byteCount;
  }
}
