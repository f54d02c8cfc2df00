package dev.sluice.scan;

import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.ReadTransaction.RetryReason;
import dev.sluice.diagnostics.RemoteStatement;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.jdbc.Backoff;
import dev.sluice.jdbc.ConnectionRefusedException;
import dev.sluice.scan.lease.ConnectionLease;
import dev.sluice.scan.vector.ColumnarBatchBuilder;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Reads one partition batch by batch, in memory that is independent of the partition's size. */
public final class RemotePartitionReader implements PartitionReader<ColumnarBatch> {
  private final PartitionRead read;
  private final TaskContext task = TaskContext.get();
  private final ColumnarBatchBuilder batchBuilder;
  private final Backoff backoff = new Backoff();
  private @Nullable ConnectionLease lease;
  private @Nullable BatchSource batchSource;
  private boolean needsSnapshotConnection;
  private int schemaRetryCount;
  private long fetchNanos;
  private boolean deliveredRows;
  private boolean finished;

  public RemotePartitionReader(PartitionRead read) {
    this.read = read;
    this.batchBuilder = new ColumnarBatchBuilder(read.config());
  }

  @Override
  public boolean next() {
    while (!finished) {
      try {
        finished = !fetchBatch();
        deliveredRows = true;
        if (finished) {
          releaseLease(null);
        }
        return batchBuilder.batch.numRows() > 0;
      } catch (ConnectionRefusedException e) {
        retryOrThrow(RetryReason.CONNECTION_LIMIT, RemoteReadException.of(e));
      } catch (SQLException e) {
        task.killTaskIfInterrupted();
        ConnectionLease failedLease = Objects.requireNonNull(lease);
        RemoteReadException error =
            RemoteReadException.of(e, read.config(), failedLease.endpoint());
        Optional<RetryReason> reason =
            ConnectionRefusedException.isConnectionLimitError(e)
                ? Optional.of(RetryReason.CONNECTION_LIMIT)
                : failedLease.transaction().findRetryReason(e);
        retryOrThrow(reason.orElseThrow(() -> error), error);
      } catch (SluiceException e) {
        throw RemoteReadException.of(e);
      }
    }
    return false;
  }

  private boolean fetchBatch() throws SQLException {
    long startNanos = System.nanoTime();
    try {
      return (batchSource == null ? openBatchSource() : batchSource).fillBatch();
    } finally {
      fetchNanos += System.nanoTime() - startNanos;
    }
  }

  private BatchSource openBatchSource() {
    ConnectionLease grantedLease =
        ConnectionLease.acquireLease(
            read.config(), read.partition().index(), task, needsSnapshotConnection);
    lease = grantedLease;
    batchSource = BatchSource.open(read, grantedLease, batchBuilder, task);
    return batchSource;
  }

  private void retryOrThrow(RetryReason reason, RemoteReadException error) {
    if (deliveredRows) {
      throw error;
    }
    batchBuilder.resetCounts();
    releaseLease(reason);
    boolean mayRetry =
        switch (reason) {
          case CONNECTION_LIMIT -> SneakyThrows.call(backoff::awaitRetry);
          case SCHEMA_CHANGED -> schemaRetryCount++ < ReadTransaction.MAX_SCHEMA_RETRIES;
          case SNAPSHOT_NOT_FOUND, LOCK_TIMEOUT -> {
            needsSnapshotConnection = true;
            yield true;
          }
        };
    if (!mayRetry) {
      throw error;
    }
  }

  private void releaseLease(@Nullable RetryReason retryReason) {
    ConnectionLease.Outcome outcome =
        batchSource == null ? ConnectionLease.Outcome.PARTIAL : batchSource.close();
    ConnectionLease releasedLease = lease;
    batchSource = null;
    lease = null;
    if (releasedLease != null) {
      releasedLease.releaseLease(
          outcome,
          retryReason,
          new RemoteStatement.Metrics(
              batchBuilder.getRowCount(), batchBuilder.getByteCount(), fetchNanos, 1));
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
    finished = true;
    releaseLease(null);
    batchBuilder.batch.close();
  }
}
