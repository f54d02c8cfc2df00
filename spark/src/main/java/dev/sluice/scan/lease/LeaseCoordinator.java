package dev.sluice.scan.lease;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.env.SluiceEnv;
import dev.sluice.interop.DriverRpc;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.ir.PartitionRange;
import dev.sluice.jdbc.DaemonThreadFactory;
import dev.sluice.scan.BatchRelay;
import dev.sluice.scan.ExecutionIds;
import dev.sluice.scan.FetchStatistics;
import dev.sluice.scan.RemoteReadException;
import dev.sluice.scan.RemoteScan;
import dev.sluice.scan.ScanState;
import java.sql.Connection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;

/**
 * Grants connection leases on the Spark driver. This enforces max_connections across a cluster,
 * assigns each execution of a plan its own snapshot, and keeps secrets out of plans and executors'
 * configuration.
 */
public final class LeaseCoordinator extends SparkListener {
  static final String ENDPOINT_NAME = "sluice-reads";

  private static final String QUERY_ENDED_MESSAGE = "The query of this task has ended.";

  private final Cache<String, ScanState> scanStates = Caffeine.newBuilder().weakValues().build();
  private final RepeatedExecutions repeatedExecutions = new RepeatedExecutions();
  private final ExecutorService leaseExecutor =
      Executors.newCachedThreadPool(DaemonThreadFactory.withName("sluice-lease"));
  private final SnapshotManager snapshotManager = new SnapshotManager();
  private final StatementAdmission admission = new StatementAdmission(snapshotManager::isRunning);
  private final Map<ConnectionLease.LeaseRequest, LeaseHandler> handlers = new HashMap<>();

  /** The groups by execution ID and endpoint, for as long as a scan state references them. */
  private final Cache<List<Object>, ScanGroup> groups = Caffeine.newBuilder().weakValues().build();

  /** A request may still be in flight when its task has ended. */
  private final Cache<Long, Boolean> endedTasks = Caffeine.newBuilder().maximumSize(10_000).build();

  private LeaseCoordinator() {}

  /**
   * Registers {@code scan} for as long as the caller references the returned state. This method may
   * block on other statements; see {@link StatementAdmission}.
   */
  public static ScanState registerScan(
      RemoteScan scan, List<PartitionRange> partitionRanges, FetchStatistics fetchStatistics) {
    SparkContext context = SparkSession.active().sparkContext();
    LeaseCoordinator coordinator = getOrStart(context);
    ScanGroup group = coordinator.findGroup(scan, ExecutionIds.of(context::getLocalProperty));
    ScanState scanState = new ScanState(scan, group, partitionRanges, fetchStatistics);
    coordinator.scanStates.put(scanState.getId(), scanState);
    group.getDeferredReads().put(scanState.getId(), partitionRanges.size());
    return SneakyThrows.call(() -> {
      coordinator.admission.awaitAdmission(scanState);
      return scanState;
    });
  }

  static void closeSnapshots(SparkContext context) {
    getOrStart(context)
        .snapshotManager
        .closeStatementSnapshots(ExecutionIds.of(context::getLocalProperty).getStatementId());
  }

  static Connection claimConnection(ConnectionLease.LeaseRequest request) {
    LeaseCoordinator coordinator =
        SluiceEnv.get()
            .getApplicationService(
                LeaseCoordinator.class,
                () -> {
                  throw RemoteReadException.of(QUERY_ENDED_MESSAGE);
                });
    synchronized (coordinator) {
      return Optional.ofNullable(coordinator.handlers.get(request))
          .orElseThrow(() -> RemoteReadException.of(QUERY_ENDED_MESSAGE))
          .claimConnection();
    }
  }

  private static LeaseCoordinator getOrStart(SparkContext context) {
    return SluiceEnv.get()
        .getApplicationService(LeaseCoordinator.class, () -> startCoordinator(context));
  }

  private static LeaseCoordinator startCoordinator(SparkContext context) {
    LeaseCoordinator coordinator = new LeaseCoordinator();
    DriverRpc.registerEndpoint(
        ENDPOINT_NAME, request -> ((CoordinatorRequest<?>) request).dispatchTo(coordinator));
    // In the shared queue, another slow listener would make Spark drop events.
    context.listenerBus().addToQueue(coordinator, ENDPOINT_NAME);
    return coordinator;
  }

  private ScanGroup findGroup(RemoteScan scan, ExecutionIds executionIds) {
    RemoteDataSource source = scan.getQuery().source();
    RemoteScan plannedScan = scan.getPlannedScan();
    return ExecutionIds.findRunningExecution(executionIds.id())
        .map(execution ->
            groups.get(
                List.of(executionIds.id(), source.getConnectionConfig()),
                key -> ScanGroup.of(source, executionIds, execution)))
        .map(group -> group.containsScan(plannedScan) ? group : group.withSingleScan(plannedScan))
        .orElseGet(() -> ScanGroup.of(plannedScan));
  }

  CoordinatorResponse<ConnectionLease> acquireLease(ConnectionLease.LeaseRequest request) {
    return getOrCreateHandler(request)
        .map(LeaseHandler::pollLease)
        .orElseGet(() -> new CoordinatorResponse.Failure<>(QUERY_ENDED_MESSAGE));
  }

  CoordinatorResponse<Boolean> releaseLease(CoordinatorRequest.ReleaseLease request) {
    removeHandlers(request.leaseRequest()::equals)
        .forEach(handler -> handler.releaseLease(request));
    return new CoordinatorResponse.Success<>(true);
  }

  CoordinatorResponse<Boolean> startRelay(CoordinatorRequest.StartRelay request) {
    findRelay(request.leaseRequest()).ifPresent(relay -> relay.startRead(request.read()));
    return new CoordinatorResponse.Success<>(true);
  }

  CoordinatorResponse<byte[]> fetchChunk(ConnectionLease.LeaseRequest request) {
    return findRelay(request)
        .map(BatchRelay::pollChunk)
        .orElseGet(() -> new CoordinatorResponse.Failure<>(QUERY_ENDED_MESSAGE));
  }

  CoordinatorResponse<byte[]> readDriverJar(CoordinatorRequest.ReadDriverJar request) {
    ScanState scanState = scanStates.getIfPresent(request.readId());
    return scanState == null
        ? new CoordinatorResponse.Failure<>(QUERY_ENDED_MESSAGE)
        : JdbcDriverDistributor.readJarBlock(scanState.getSource().getConnectionConfig(), request);
  }

  CoordinatorResponse<Boolean> checkRepeatedExecution(
      CoordinatorRequest.CheckRepeatedExecution request) {
    return new CoordinatorResponse.Success<>(repeatedExecutions.isRepeated(request));
  }

  private synchronized Optional<BatchRelay> findRelay(ConnectionLease.LeaseRequest request) {
    return Optional.ofNullable(handlers.get(request)).map(LeaseHandler::getRelay);
  }

  private synchronized Optional<LeaseHandler> getOrCreateHandler(
      ConnectionLease.LeaseRequest request) {
    return Optional.ofNullable(scanStates.getIfPresent(request.readId()))
        .filter(scanState -> endedTasks.getIfPresent(request.taskAttemptId()) == null)
        .map(scanState ->
            handlers.computeIfAbsent(
                request, key -> new LeaseHandler(scanState, key, snapshotManager, leaseExecutor)));
  }

  private synchronized List<LeaseHandler> removeHandlers(
      Predicate<ConnectionLease.LeaseRequest> filter) {
    return handlers.keySet().stream().filter(filter).toList().stream()
        .map(handlers::remove)
        .toList();
  }

  @Override
  public void onJobStart(SparkListenerJobStart event) {
    Optional.ofNullable(event.properties())
        .map(properties -> properties.getProperty(SQLExecution.EXECUTION_ID_KEY()))
        .ifPresent(snapshotManager::recordJobStart);
  }

  /** Releases the task's leases, which a task on a lost executor cannot do. */
  @Override
  public void onTaskEnd(SparkListenerTaskEnd event) {
    long taskAttemptId = event.taskInfo().taskId();
    endedTasks.put(taskAttemptId, true);
    removeHandlers(request -> request.taskAttemptId() == taskAttemptId)
        .forEach(LeaseHandler::abandonLease);
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionEnd endEvent) {
      snapshotManager.endExecution(endEvent);
      admission.onExecutionEnd();
    }
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd event) {
    List<LeaseHandler> openHandlers = removeHandlers(request -> true);
    openHandlers.forEach(LeaseHandler::abandonLease);
    LeaseHandler.awaitTermination(openHandlers);
    snapshotManager.closeAllSnapshots();
  }
}
