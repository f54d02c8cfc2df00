package dev.sluice.scan.reader.snowflake;

import dev.sluice.diagnostics.RemoteStatement;
import dev.sluice.scan.ReaderConfig;
import dev.sluice.scan.RemoteReadException;
import dev.sluice.scan.RemoteScanMetrics;
import dev.sluice.scan.lease.ConnectionLease;
import dev.sluice.scan.reader.jdbc.JdbcDecoder;
import dev.sluice.scan.vector.ColumnarBatchBuilder;
import dev.sluice.shim.snowflake.SnowflakeApi;
import java.sql.SQLException;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Downloads one chunk of a Snowflake result. The lease supplies the JDBC driver; no connection is
 * opened.
 */
final class SnowflakeChunkReader implements PartitionReader<ColumnarBatch> {
  private final ReaderConfig config;
  private final byte[] descriptor;
  private final ColumnarBatchBuilder batchBuilder;
  private final TaskContext task = TaskContext.get();
  private final ConnectionLease lease;
  private @Nullable OpenChunk openChunk;
  private long fetchNanos;
  private boolean complete;
  private boolean closed;

  private record OpenChunk(SnowflakeApi.ChunkDownload download, JdbcDecoder decoder) {}

  SnowflakeChunkReader(ReaderConfig config, SnowflakeChunkPartition partition) {
    this.config = config;
    this.descriptor = partition.descriptor;
    this.batchBuilder = new ColumnarBatchBuilder(config);
    this.lease = ConnectionLease.acquireLease(config, partition.index, task, false);
  }

  @Override
  public boolean next() {
    if (complete) {
      return false;
    }
    try {
      long startNanos = System.nanoTime();
      OpenChunk chunk = openChunk == null ? startDownload() : openChunk;
      boolean hasMoreRows = batchBuilder.fillBatch(chunk.decoder()::readRow);
      fetchNanos += System.nanoTime() - startNanos;
      if (!hasMoreRows) {
        checkRowCount(chunk.download().expectedRowCount());
        complete = true;
        close();
      }
      return batchBuilder.batch.numRows() > 0;
    } catch (SQLException e) {
      task.killTaskIfInterrupted();
      throw RemoteReadException.of(e, config, lease.endpoint());
    }
  }

  private OpenChunk startDownload() throws SQLException {
    SnowflakeApi.ChunkDownload download =
        SnowflakeApi.of(lease.endpoint()).orElseThrow().openChunk(descriptor);
    openChunk =
        new OpenChunk(download, new JdbcDecoder(download.resultSet(), batchBuilder.writers));
    return openChunk;
  }

  private void checkRowCount(long expectedRowCount) {
    if (batchBuilder.getRowCount() != expectedRowCount) {
      throw RemoteReadException.of(
          "Cannot read %s on %s: a result chunk returned %s rows, but its metadata declares %s."
              .formatted(
                  config.tableNames(),
                  lease.endpoint().label(),
                  batchBuilder.getRowCount(),
                  expectedRowCount));
    }
  }

  @Override
  public ColumnarBatch get() {
    return batchBuilder.batch;
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return RemoteScanMetrics.createTaskMetrics(
        batchBuilder.getRowCount(), batchBuilder.getByteCount());
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    try {
      if (openChunk != null) {
        openChunk.download().resultSet().close();
      }
    } catch (SQLException e) {
      // Closing only cancels downloads whose rows are no longer needed.
      System.getLogger(SnowflakeChunkReader.class.getName())
          .log(System.Logger.Level.DEBUG, () -> lease.endpoint().describeError(e));
    } finally {
      lease.releaseLease(
          complete ? ConnectionLease.Outcome.COMPLETE : ConnectionLease.Outcome.PARTIAL,
          null,
          new RemoteStatement.Metrics(
              batchBuilder.getRowCount(), batchBuilder.getByteCount(), fetchNanos, 1));
    }
  }
}
