package dev.sluice.scan;

import dev.sluice.jdbc.CancellationPoller;
import dev.sluice.scan.lease.ConnectionLease;
import dev.sluice.scan.vector.ColumnarBatchBuilder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.Future;
import org.apache.spark.TaskContext;

/**
 * Reads a partition on a connection that holds its snapshot, in a task in the Spark driver's JVM.
 * The connection's transaction must survive a read that stops early.
 */
final class InProcessBatchSource implements BatchSource {
  private final PartitionRead read;
  private final ConnectionLease lease;
  private final TaskContext task;
  private final Connection connection;
  private final ActiveStatement statement;
  private final Future<?> cancellationCheck;
  private boolean failed;
  private boolean closed;

  InProcessBatchSource(
      PartitionRead read,
      ConnectionLease lease,
      ColumnarBatchBuilder batchBuilder,
      TaskContext task) {
    this.read = read;
    this.lease = lease;
    this.task = task;
    this.connection = lease.claimConnection();
    this.statement = new ActiveStatement(read, lease, connection, batchBuilder);
    this.cancellationCheck = CancellationPoller.schedulePolling(this::cancelIfKilled);
  }

  @Override
  public boolean fillBatch() {
    try {
      return statement.fillBatch();
    } catch (SQLException e) {
      failed = true;
      task.killTaskIfInterrupted();
      throw RemoteReadException.ofSnapshotConnection(e, read.config(), lease.endpoint());
    }
  }

  private synchronized void cancelIfKilled() {
    try {
      // The ID of a closed session may have been reused.
      if (task.isInterrupted() && !closed && !connection.isClosed()) {
        statement.cancelStatement();
      }
    } catch (SQLException e) {
      System.getLogger(InProcessBatchSource.class.getName())
          .log(System.Logger.Level.DEBUG, () -> lease.endpoint().describeError(e));
    }
  }

  /** No cancel request is in flight once this method returns. */
  @Override
  public synchronized ConnectionLease.Outcome close() {
    cancellationCheck.cancel(false);
    closed = true;
    if (statement.isComplete()) {
      return ConnectionLease.Outcome.COMPLETE;
    }
    try {
      if (connection.isClosed()) {
        return ConnectionLease.Outcome.ABANDONED;
      }
      if (!failed) {
        statement.cancelStatement();
      }
      statement.abortTransaction(failed);
      return ConnectionLease.Outcome.PARTIAL;
    } catch (SQLException | RuntimeException e) {
      return ConnectionLease.Outcome.ABANDONED;
    }
  }
}
