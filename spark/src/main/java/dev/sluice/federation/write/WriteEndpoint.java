package dev.sluice.federation.write;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.env.SluiceEnv;
import dev.sluice.interop.DriverRpc;
import java.io.Serializable;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Routes the requests of tasks to the spools, jobs and permits of running writes on the Spark
 * driver.
 */
final class WriteEndpoint {
  private static final String NAME = "sluice-writes";

  /**
   * A message from a task.
   *
   * @param <T> the type of the response
   */
  sealed interface Request<T extends Serializable> extends Serializable {
    T dispatchTo(WriteEndpoint endpoint);
  }

  /** Appends encoded rows to a spool. */
  @SuppressWarnings("ArrayRecordComponent") // A request is never compared.
  record AppendChunk(UUID spoolId, byte[] chunk) implements Request<RowSpool.AppendResult> {
    @Override
    public RowSpool.AppendResult dispatchTo(WriteEndpoint endpoint) {
      RowSpool spool = endpoint.spools.get(spoolId);
      return spool == null
          ? new RowSpool.AppendFailure(
              ErrorCondition.OPERATION_CANCELED, "The statement of this task has ended.")
          : spool.appendChunk(chunk);
    }
  }

  /**
   * Waits briefly for the work of a {@link CancellationJob}, and returns whether it has finished.
   */
  record AwaitWork(UUID jobId) implements Request<Boolean> {
    @Override
    public Boolean dispatchTo(WriteEndpoint endpoint) {
      CancellationJob job = endpoint.jobs.get(jobId);
      return job == null || job.awaitWork();
    }
  }

  /** Returns whether the task may commit its partition. */
  record AcquirePermit(UUID permitsId, int partitionId) implements Request<Boolean> {
    @Override
    public Boolean dispatchTo(WriteEndpoint endpoint) {
      CommitPermits permits = endpoint.permits.get(permitsId);
      return permits != null && permits.acquirePermit(partitionId);
    }
  }

  /** Reports that a task with a permit has committed nothing. */
  record ReleasePermit(UUID permitsId, int partitionId) implements Request<Boolean> {
    @Override
    public Boolean dispatchTo(WriteEndpoint endpoint) {
      CommitPermits permits = endpoint.permits.get(permitsId);
      return permits != null && permits.releasePermit(partitionId);
    }
  }

  private final Map<UUID, CommitPermits> permits = new ConcurrentHashMap<>();
  private final Map<UUID, RowSpool> spools = new ConcurrentHashMap<>();
  private final Map<UUID, CancellationJob> jobs = new ConcurrentHashMap<>();
  private boolean started;

  private WriteEndpoint() {}

  private static WriteEndpoint getInstance() {
    return SluiceEnv.get().getApplicationService(WriteEndpoint.class, WriteEndpoint::new);
  }

  /** Returns the application's endpoint. Only the Spark driver may call this method. */
  static WriteEndpoint getOrStart() {
    WriteEndpoint endpoint = getInstance();
    endpoint.startServing();
    return endpoint;
  }

  private synchronized void startServing() {
    if (!started) {
      DriverRpc.registerEndpoint(NAME, request -> ((Request<?>) request).dispatchTo(this));
      started = true;
    }
  }

  /** Sends a task's request. If the endpoint is local, this skips the RPC and its copies. */
  @SuppressWarnings("unchecked") // The endpoint returns the result of request.dispatchTo.
  static <T extends Serializable> T sendRequest(Request<T> request) {
    WriteEndpoint endpoint = getInstance();
    return endpoint.isStarted()
        ? request.dispatchTo(endpoint)
        : (T) DriverRpc.sendRequest(NAME, request);
  }

  private synchronized boolean isStarted() {
    return started;
  }

  void registerSpool(UUID id, RowSpool spool) {
    spools.put(id, spool);
  }

  void registerJob(UUID id, CancellationJob job) {
    jobs.put(id, job);
  }

  void registerPermits(UUID id, CommitPermits commitPermits) {
    permits.put(id, commitPermits);
  }

  void unregisterHandler(UUID id) {
    permits.remove(id);
    spools.remove(id);
    jobs.remove(id);
  }
}
