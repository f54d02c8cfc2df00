package dev.sluice.delta.sync;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.federation.catalog.BaseForeignCatalog;
import dev.sluice.interop.ParallelTasks;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.partition.ReadOptions;
import dev.sluice.scan.lease.PinnedSnapshot;
import dev.sluice.shim.CatalogManagerShim;
import dev.sluice.tablepair.TableName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;

/**
 * Opens the source tables of one attempt. They share one snapshot if the source can export it, and
 * otherwise each has its own.
 */
final class SourceOpener implements AutoCloseable {
  /** Spark's memory is shared by the tables that run at once. */
  private static final int MAX_THREADS = 8;

  /** Fewer rows are hashed in about the time that further connections take to open. */
  private static final int MIN_DIVIDED_ROW_COUNT = 50_000;

  private final SparkSession session;
  private final Optional<RemoteDataSource> source;
  private final Map<TableName, RemoteTableHandle> handles = new ConcurrentHashMap<>();
  private final Map<TableName, SluiceException> failures = new ConcurrentHashMap<>();
  private Optional<PinnedSnapshot> sharedSnapshot = Optional.empty();

  /** All {@code tables} must be in one catalog. */
  SourceOpener(SparkSession session, List<TableName> tables) {
    this.session = session;
    this.source =
        tables.stream()
            .findFirst()
            .filter(name -> name.parts().size() == 3)
            .flatMap(name -> CatalogManagerShim.of(session).findCatalog(name.parts().get(0)))
            .filter(BaseForeignCatalog.class::isInstance)
            .map(catalog -> ((BaseForeignCatalog) catalog).getSource());
    if (source.isPresent()) {
      ParallelTasks.forEach(
          tables,
          getThreadCount(),
          name -> recordFailure(name, () -> handles.put(name, findTable(name))));
      if (getSnapshotScope() == JdbcClient.SnapshotScope.EXPORTED) {
        openSharedSnapshot();
      }
    }
  }

  /** Returns how many tables may be read at once. */
  int getThreadCount() {
    return Math.min(
        MAX_THREADS, source.map(remote -> remote.getLimiter().getReadLimit()).orElse(MAX_THREADS));
  }

  /** Calls {@code action} with the table, which is valid only until {@code action} returns. */
  <T> T withTable(TableName name, Function<SourceTable, T> action) {
    if (source.isEmpty()) {
      return action.apply(new SourceTable.SparkTable(session.table(name.toString())));
    }
    SluiceException failure = failures.get(name);
    if (failure != null) {
      throw failure;
    }
    RemoteTableHandle handle = Objects.requireNonNull(handles.get(name));
    if (sharedSnapshot.isPresent()) {
      return action.apply(
          RemoteSourceTable.describe(source.get(), name, handle, sharedSnapshot.get()));
    }
    if (getSnapshotScope() == JdbcClient.SnapshotScope.STATEMENT) {
      return action.apply(RemoteSourceTable.of(source.get(), name, handle));
    }
    try (PinnedSnapshot snapshot =
        PinnedSnapshot.open(source.get(), List.of(handle), chooseParallelism(handle))) {
      return action.apply(RemoteSourceTable.describe(source.get(), name, handle, snapshot));
    }
  }

  /** Returns among how many connections the scans of {@code table} should be divided. */
  private int chooseParallelism(RemoteTableHandle table) {
    RemoteDataSource remote = source.orElseThrow();
    int parallelism =
        ReadOptions.of(remote.getOptions())
            .partitionCount()
            .orElseGet(() ->
                remote.getMetadata().getStatistics(table).rowCount() < MIN_DIVIDED_ROW_COUNT
                    ? 1
                    : Math.max(2, session.sparkContext().defaultParallelism()));
    return parallelism > 1 && remote.findSerialReadReason(List.of(table)).isEmpty()
        ? parallelism
        : 1;
  }

  private JdbcClient.SnapshotScope getSnapshotScope() {
    return source.orElseThrow().getClient().getSnapshotScope();
  }

  private RemoteTableHandle findTable(TableName name) {
    return source
        .orElseThrow()
        .getMetadata()
        .findTable(name.parts().get(0), RemoteSourceTable.getSchemaName(name), name.getTable())
        .orElseThrow(() ->
            new SluiceException(
                ErrorCondition.TABLE_OR_VIEW_NOT_FOUND,
                name + " was dropped or renamed during the sync."));
  }

  /** One table that cannot be locked fails the whole transaction, so then each is tried alone. */
  private void openSharedSnapshot() {
    try {
      sharedSnapshot = tryOpenSnapshot();
    } catch (SluiceException firstFailure) {
      rethrowIfUnreachable(firstFailure);
      handles.forEach((name, handle) ->
          recordFailure(
              name, () -> PinnedSnapshot.open(source.orElseThrow(), List.of(handle)).close()));
      handles.keySet().removeAll(failures.keySet());
      try {
        sharedSnapshot = tryOpenSnapshot();
      } catch (SluiceException e) {
        handles.keySet().forEach(name -> failures.put(name, e));
      }
    }
  }

  private Optional<PinnedSnapshot> tryOpenSnapshot() {
    return handles.isEmpty()
        ? Optional.empty()
        : Optional.of(PinnedSnapshot.open(source.orElseThrow(), List.copyOf(handles.values())));
  }

  private void recordFailure(TableName name, Runnable action) {
    try {
      action.run();
    } catch (SluiceException e) {
      rethrowIfUnreachable(e);
      failures.put(name, e);
    }
  }

  /** Each further table would wait for the same timeout. */
  private static void rethrowIfUnreachable(SluiceException failure) {
    if (failure.getErrorCondition() == ErrorCondition.CONNECTION_FAILED
        || Thread.currentThread().isInterrupted()) {
      throw failure;
    }
  }

  @Override
  public void close() {
    sharedSnapshot.ifPresent(PinnedSnapshot::close);
  }
}
