package dev.sluice.scan.lease;

import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.ReadTransaction.RetryReason;
import dev.sluice.diagnostics.RemoteStatement;
import dev.sluice.jdbc.DriverClassLoaders;
import dev.sluice.jdbc.JdbcConnectionConfig;
import dev.sluice.scan.ExecutionIds;
import dev.sluice.scan.ReaderConfig;
import java.io.Serializable;
import java.sql.Connection;
import java.util.List;
import java.util.UUID;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * A task's lease on one connection, which the {@link LeaseCoordinator} grants together with the
 * credentials and the snapshot.
 *
 * @param sqlPrefix a comment that identifies the statement at the source, or ""
 * @param driverJars the jars of an isolated JDBC driver, with their paths on the Spark driver
 */
public record ConnectionLease(
    LeaseRequest request,
    JdbcConnectionConfig endpoint,
    ReadTransaction transaction,
    Access access,
    String sqlPrefix,
    List<DriverClassLoaders.Jar> driverJars)
    implements Serializable {
  /**
   * A task's request for a lease.
   *
   * @param executorId empty for a task in the Spark driver's JVM
   * @param needsSnapshotConnection whether another connection has failed to read the snapshot
   */
  public record LeaseRequest(
      UUID id,
      String readId,
      ExecutionIds executionIds,
      long taskAttemptId,
      String executorId,
      int partitionIndex,
      boolean needsSnapshotConnection)
      implements Serializable {}

  /** The connection through which the task reads. */
  public enum Access {
    /** The task's own connection, which returns to the pool. */
    POOLED,
    /**
     * The task's own connection, which it must close: max_connections allows no idle connection.
     */
    UNPOOLED,
    /** A connection that holds the snapshot; see {@code BatchRelay}. */
    RELAYED,

    /** A connection that holds the snapshot, in the task's own JVM. */
    IN_PROCESS
  }

  /** The outcome of a task's read. */
  public enum Outcome {
    COMPLETE,
    PARTIAL,
    /** The task's executor or connection is lost, and its statement may still be running. */
    ABANDONED
  }

  /** Blocks until a lease is granted or {@code task} is killed. */
  public static ConnectionLease acquireLease(
      ReaderConfig config, int partitionIndex, TaskContext task, boolean needsSnapshotConnection) {
    String executorId = SparkEnv.get().executorId();
    LeaseRequest request =
        new LeaseRequest(
            UUID.randomUUID(),
            config.readId(),
            ExecutionIds.of(task::getLocalProperty),
            task.taskAttemptId(),
            executorId.equals("driver") ? "" : executorId,
            partitionIndex,
            needsSnapshotConnection);
    ConnectionLease lease =
        CoordinatorClient.awaitValue(new CoordinatorRequest.AcquireLease(request), task);
    return new ConnectionLease(
        request,
        JdbcDriverDistributor.localizeDriver(lease.endpoint(), lease.driverJars(), config.readId()),
        lease.transaction(),
        lease.access(),
        lease.sqlPrefix(),
        lease.driverJars());
  }

  /** Returns the connection of a lease whose access is {@code IN_PROCESS}. */
  public Connection claimConnection() {
    return LeaseCoordinator.claimConnection(request);
  }

  public void releaseLease(
      Outcome outcome, @Nullable RetryReason retryReason, RemoteStatement.Metrics metrics) {
    // A pending interrupt would abort the RPC.
    boolean interrupted = Thread.interrupted();
    try {
      CoordinatorClient.sendRequest(
          new CoordinatorRequest.ReleaseLease(request, outcome, retryReason, metrics));
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
