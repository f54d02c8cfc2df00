package dev.sluice.scan.lease;

import dev.sluice.connector.ReadTransaction.RetryReason;
import dev.sluice.diagnostics.RemoteStatement;
import dev.sluice.jdbc.DriverClassLoaders;
import dev.sluice.scan.PartitionRead;
import dev.sluice.scan.lease.ConnectionLease.LeaseRequest;
import java.io.Serializable;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A message from a task to the {@link LeaseCoordinator}.
 *
 * @param <T> the type of a successful response's value
 */
public sealed interface CoordinatorRequest<T extends Serializable> extends Serializable {
  /** Calls the coordinator's handler for this message, on the Spark driver. */
  CoordinatorResponse<T> dispatchTo(LeaseCoordinator coordinator);

  /** Requests a lease. The task repeats it while the response is pending. */
  record AcquireLease(LeaseRequest leaseRequest) implements CoordinatorRequest<ConnectionLease> {
    @Override
    public CoordinatorResponse<ConnectionLease> dispatchTo(LeaseCoordinator coordinator) {
      return coordinator.acquireLease(leaseRequest);
    }
  }

  /** Releases a lease, and reports what the task fetched. */
  record ReleaseLease(
      LeaseRequest leaseRequest,
      ConnectionLease.Outcome outcome,
      @Nullable RetryReason retryReason,
      RemoteStatement.Metrics metrics)
      implements CoordinatorRequest<Boolean> {
    @Override
    public CoordinatorResponse<Boolean> dispatchTo(LeaseCoordinator coordinator) {
      return coordinator.releaseLease(this);
    }
  }

  /** Starts the statement of a relayed read. */
  record StartRelay(LeaseRequest leaseRequest, PartitionRead read)
      implements CoordinatorRequest<Boolean> {
    @Override
    public CoordinatorResponse<Boolean> dispatchTo(LeaseCoordinator coordinator) {
      return coordinator.startRelay(this);
    }
  }

  /** Requests the next serialized batches of a relayed read. */
  record FetchChunk(LeaseRequest leaseRequest) implements CoordinatorRequest<byte[]> {
    @Override
    public CoordinatorResponse<byte[]> dispatchTo(LeaseCoordinator coordinator) {
      return coordinator.fetchChunk(leaseRequest);
    }
  }

  /** Requests a block of a jar. Only the jars of a running read's JDBC driver are served. */
  record ReadDriverJar(String readId, DriverClassLoaders.Jar jar, long offset)
      implements CoordinatorRequest<byte[]> {
    @Override
    public CoordinatorResponse<byte[]> dispatchTo(LeaseCoordinator coordinator) {
      return coordinator.readDriverJar(this);
    }
  }

  /** See {@link RepeatedExecutions}. */
  record CheckRepeatedExecution(String executionId, UUID scanId)
      implements CoordinatorRequest<Boolean> {
    @Override
    public CoordinatorResponse<Boolean> dispatchTo(LeaseCoordinator coordinator) {
      return coordinator.checkRepeatedExecution(this);
    }
  }
}
