package dev.sluice.scan.lease;

import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.ReadTransaction.RetryReason;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.connector.ScanStatement;
import dev.sluice.diagnostics.RemoteStatement;
import dev.sluice.jdbc.ConnectionLimiter.Permit;
import dev.sluice.jdbc.ConnectionLimiter.Requester;
import dev.sluice.jdbc.DriverClassLoaders;
import dev.sluice.jdbc.JdbcConnectionConfig;
import dev.sluice.scan.BatchRelay;
import dev.sluice.scan.RemoteReadException;
import dev.sluice.scan.ScanState;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Serves one lease on the Spark driver, from the request to the release. One thread acquires and
 * releases all of the lease's resources, so none leaks, whenever the task fails.
 */
final class LeaseHandler {
  /** The maximum blocking time of one request, so that a killed task stops promptly. */
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(500);

  /** If the server is slow to respond, cleanup continues in the background after this timeout. */
  private static final Duration CLEANUP_TIMEOUT = Duration.ofSeconds(5);

  private final ScanState scanState;
  private final ConnectionLease.LeaseRequest request;
  private final BatchRelay relay = new BatchRelay();
  private final CompletableFuture<CoordinatorResponse<ConnectionLease>> response =
      new CompletableFuture<>();
  private final CompletableFuture<CoordinatorRequest.ReleaseLease> releaseFuture =
      new CompletableFuture<>();
  private final CompletableFuture<Boolean> terminated = new CompletableFuture<>();
  private final Future<?> worker;
  private volatile @Nullable SnapshotConnection grantedConnection;
  private volatile boolean isConnectionClaimed;

  LeaseHandler(
      ScanState scanState,
      ConnectionLease.LeaseRequest request,
      SnapshotManager snapshotManager,
      ExecutorService executor) {
    this.scanState = scanState;
    this.request = request;
    this.worker = executor.submit(() -> serveLease(snapshotManager));
  }

  /** Returns the lease or an error, or a pending response after {@link #POLL_TIMEOUT}. */
  CoordinatorResponse<ConnectionLease> pollLease() {
    return getOrDefaultAfter(POLL_TIMEOUT, response, new CoordinatorResponse.Pending<>());
  }

  BatchRelay getRelay() {
    return relay;
  }

  /** Returns the connection of a lease whose access is {@code IN_PROCESS}. */
  Connection claimConnection() {
    isConnectionClaimed = true;
    return Objects.requireNonNull(grantedConnection).getJdbcConnection();
  }

  void releaseLease(CoordinatorRequest.ReleaseLease releaseRequest) {
    if (releaseRequest.retryReason() == null) {
      scanState.recordFetch(request.executionIds(), releaseRequest.metrics());
    }
    releaseFuture.complete(releaseRequest);
    relay.stopRead();
    awaitTermination(List.of(this));
  }

  /** Releases the lease of a task that has ended without releasing it. */
  void abandonLease() {
    releaseFuture.complete(
        new CoordinatorRequest.ReleaseLease(
            request, ConnectionLease.Outcome.ABANDONED, null, RemoteStatement.Metrics.NONE));
    relay.stopRead();
    if (!response.isDone()) {
      worker.cancel(true);
    }
  }

  static void awaitTermination(List<LeaseHandler> handlers) {
    CompletableFuture<?>[] terminations =
        handlers.stream().map(handler -> handler.terminated).toArray(CompletableFuture<?>[]::new);
    getOrDefaultAfter(
        CLEANUP_TIMEOUT, CompletableFuture.allOf(terminations).thenApply(unused -> true), false);
  }

  private void serveLease(SnapshotManager snapshotManager) {
    try {
      scanState.recordRequest(request.executionIds());
      Optional<PinnedSnapshot> pinnedSnapshot = scanState.getPinnedSnapshot();
      if (pinnedSnapshot.isPresent()) {
        serveInPinnedSnapshot(pinnedSnapshot.get());
      } else if (scanState.needsSnapshot()) {
        serveInSnapshot(snapshotManager);
      } else {
        serveWithoutSnapshot();
      }
    } catch (SluiceException e) {
      response.complete(new CoordinatorResponse.Failure<>(RemoteReadException.of(e)));
    } catch (InterruptedException | RuntimeException | LinkageError e) {
      response.completeExceptionally(e);
      relay.reportFailure(e);
    } finally {
      terminated.complete(true);
    }
  }

  private void serveWithoutSnapshot() throws InterruptedException {
    RemoteDataSource source = scanState.getSource();
    ReadTransaction transaction =
        source.getClient().planRead(scanState.verifyStatement(request.executionIds().id()));
    scanState.startPartition(null);
    Requester requester = toRequester(request.executionIds().getStatementId());
    grantDirectLease(
        source.getLimiter().acquireForRead(requester, null, false).orElseThrow(), transaction);
    if (releaseFuture.join().retryReason() == RetryReason.SCHEMA_CHANGED) {
      scanState.invalidateDescriptions();
    }
  }

  private void serveInSnapshot(SnapshotManager snapshotManager) throws InterruptedException {
    SnapshotManager.SnapshotUsage usage =
        snapshotManager.findSnapshot(scanState, request.executionIds());
    Requester requester = toRequester(usage.statementId());
    try {
      SharedSnapshot.Reference reference =
          usage
              .snapshot()
              .acquireReference(scanState, request.partitionIndex(), requester, usage.deferred());
      ConnectionLease.Outcome outcome = ConnectionLease.Outcome.PARTIAL;
      try {
        serveReference(reference.connection(), reference.statement(), requester);
        outcome = releaseFuture.join().outcome();
      } finally {
        usage.snapshot().releaseReference(scanState, request.partitionIndex(), outcome);
      }
    } finally {
      snapshotManager.finishUsage(usage, scanState, request.executionIds());
    }
  }

  private void serveInPinnedSnapshot(PinnedSnapshot snapshot) throws InterruptedException {
    SnapshotConnection connection = snapshot.acquireConnection();
    try {
      serveReference(
          connection, snapshot.getStatement(scanState), toRequester(snapshot.getStatementId()));
    } finally {
      snapshot.releaseConnection();
    }
  }

  private void serveReference(
      SnapshotConnection snapshot, ScanStatement statement, Requester requester)
      throws InterruptedException {
    scanState.startPartition(snapshot.getId());
    Optional<ReadTransaction> parallelRead =
        snapshot
            .planParallelRead(statement)
            .filter(transaction -> !request.needsSnapshotConnection());
    Permit permit =
        parallelRead.isPresent()
            ? snapshot.acquirePermit(scanState.describeTables(), requester, false)
            : snapshot.acquireSnapshotPermit(scanState.describeTables(), requester, statement);
    Optional<SnapshotConnection> connection = snapshot.findConnection(permit);
    if (connection.isEmpty()) {
      grantDirectLease(permit, parallelRead.orElseThrow());
      if (releaseFuture.join().retryReason() == RetryReason.LOCK_TIMEOUT) {
        snapshot.reportBlockedReader();
      }
      return;
    }
    try {
      scanState.recordSharing(snapshot.describeSharing(statement));
      grantSnapshotConnection(connection.get(), statement);
    } finally {
      permit.release();
    }
  }

  /**
   * Blocks until the task has finished with {@code connection}. Where snapshots are exported, such
   * a read is a rare fallback, and is always relayed.
   */
  private void grantSnapshotConnection(SnapshotConnection connection, ScanStatement statement)
      throws InterruptedException {
    boolean isRelayed =
        !request.executorId().isEmpty()
            || scanState.getSource().getClient().getSnapshotScope()
                == JdbcClient.SnapshotScope.EXPORTED;
    ConnectionLease lease =
        toLease(
            connection.planNestedRead(statement),
            isRelayed ? ConnectionLease.Access.RELAYED : ConnectionLease.Access.IN_PROCESS);
    grantedConnection = connection;
    response.complete(new CoordinatorResponse.Success<>(lease));
    if (isRelayed) {
      connection.runRelay(relay, lease);
    } else if (releaseFuture.join().outcome() == ConnectionLease.Outcome.ABANDONED
        && isConnectionClaimed) {
      connection.abortConnection();
      OrphanedQueryTerminator.terminateStatement(scanState.getSource(), request.id());
    }
  }

  /** Allows the task to open its own connection, and blocks until it has released the lease. */
  private void grantDirectLease(Permit permit, ReadTransaction transaction) {
    boolean connectionIsIdle = false;
    try {
      RemoteDataSource source = scanState.getSource();
      if (!request.executorId().isEmpty()) {
        source.getConnectionPool().closeExcessIdleConnections(source.getConnectionConfig());
      }
      response.complete(
          new CoordinatorResponse.Success<>(
              toLease(
                  transaction,
                  permit.canRetainConnection()
                      ? ConnectionLease.Access.POOLED
                      : ConnectionLease.Access.UNPOOLED)));
      CoordinatorRequest.ReleaseLease releaseRequest = releaseFuture.join();
      connectionIsIdle = releaseRequest.outcome() == ConnectionLease.Outcome.COMPLETE;
      if (releaseRequest.retryReason() == RetryReason.CONNECTION_LIMIT) {
        source.getLimiter().reportRefusal();
      } else if (releaseRequest.outcome() == ConnectionLease.Outcome.ABANDONED) {
        OrphanedQueryTerminator.terminateStatement(source, request.id());
      }
    } finally {
      if (connectionIsIdle) {
        permit.release();
      } else {
        permit.close();
      }
    }
  }

  private Requester toRequester(String statementId) {
    return new Requester(
        statementId,
        request.taskAttemptId(),
        request.executorId(),
        scanState.getSource().getConnectionConfig());
  }

  private ConnectionLease toLease(ReadTransaction transaction, ConnectionLease.Access access) {
    JdbcConnectionConfig endpoint = scanState.getSource().getConnectionConfig();
    return new ConnectionLease(
        request,
        endpoint,
        transaction,
        access,
        OrphanedQueryTerminator.getSqlPrefix(scanState.getSource(), request.id()),
        DriverClassLoaders.listJars(endpoint.driver().path()));
  }

  private static <T> T getOrDefaultAfter(
      Duration timeout, CompletableFuture<T> future, T defaultValue) {
    return future
        .copy()
        .completeOnTimeout(defaultValue, timeout.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }
}
