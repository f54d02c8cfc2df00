package dev.sluice.scan;

import dev.sluice.scan.lease.ConnectionLease;
import dev.sluice.scan.vector.ColumnarBatchBuilder;
import java.sql.SQLException;
import org.apache.spark.TaskContext;

/** Fills a task's {@code ColumnarBatchBuilder} under one lease. */
interface BatchSource {
  static BatchSource open(
      PartitionRead read,
      ConnectionLease lease,
      ColumnarBatchBuilder batchBuilder,
      TaskContext task) {
    return switch (lease.access()) {
      case POOLED, UNPOOLED -> new DirectBatchSource(read, lease, batchBuilder, task);
      case RELAYED -> new RelayedBatchSource(read, lease, batchBuilder, task);
      case IN_PROCESS -> new InProcessBatchSource(read, lease, batchBuilder, task);
    };
  }

  /** Reads the next batch, and returns whether more rows may follow. */
  boolean fillBatch() throws SQLException;

  /**
   * Releases the connection, if any.
   *
   * @return the outcome to report when the lease is released
   */
  ConnectionLease.Outcome close();
}
