package dev.sluice.delta.sync;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.delta.maintenance.DeltaTableRef;
import dev.sluice.delta.maintenance.MaintenanceRunner;
import dev.sluice.delta.maintenance.MultiTableExecutor;
import dev.sluice.delta.maintenance.RewriteSettings;
import dev.sluice.health.RewriteBudget;
import dev.sluice.interop.ParallelTasks;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.interop.TableTasks;
import dev.sluice.lakehouse.DeltaLakehouseCatalog;
import dev.sluice.lakehouse.LakehouseLayout;
import dev.sluice.shim.CatalogManagerShim;
import dev.sluice.tablepair.TableName;
import dev.sluice.tablepair.TablePair;
import dev.sluice.tablepair.TablePairs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Syncs tables in parallel, isolates the failure of each, and then maintains the changed ones. */
public final class SyncRunner {
  private static final Logger LOG = LoggerFactory.getLogger(SyncRunner.class);
  private static final int MAX_ATTEMPTS = 5;
  private static final String MISSING_SOURCE_NOTE =
      "the source table no longer exists; its copy is kept";

  private final SparkSession session;
  private final TablePairs tables;
  private final SyncOptions options;
  private final SyncTarget.Lakehouse lakehouse;
  private final Map<TablePair, SyncResult> results = new ConcurrentHashMap<>();

  private SyncRunner(SparkSession callerSession, TablePairs tables, SyncOptions options) {
    this.tables = tables;
    this.options = options;
    TableName firstTarget = tables.pairs().get(0).target();
    if (firstTarget.parts().size() != 3
        || !(CatalogManagerShim.of(callerSession)
                .findCatalog(firstTarget.parts().get(0))
                .orElse(null)
            instanceof DeltaLakehouseCatalog catalog)) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          "The target must be in a lakehouse, and %s is not. CREATE CATALOG name MANAGED LOCATION 'directory' creates one."
              .formatted(firstTarget));
    }
    // Opening the lakehouse adds its storage settings to the session.
    LakehouseLayout layout = catalog.openLakehouse();
    this.session = RewriteSettings.applyToSession(callerSession);
    this.lakehouse =
        new SyncTarget.Lakehouse(catalog, layout, session.sessionState().newHadoopConf());
  }

  /**
   * Returns a result for each pair, except for a table without a source that sync did not create.
   */
  public static List<SyncResult> syncTables(
      SparkSession session, TablePairs tables, SyncOptions options) {
    if (tables.pairs().isEmpty()) {
      return List.of();
    }
    SyncRunner runner = new SyncRunner(session, tables, options);
    return runner.session.withActive(runner::run);
  }

  private List<SyncResult> run() {
    // After a conflict, the tables that succeeded run again too, so that all are in one snapshot.
    for (int attempt = 0;
        attempt < MAX_ATTEMPTS
            && (attempt == 0 || results.values().stream().anyMatch(SyncResult::hasConflict));
        attempt++) {
      runAttempt(tables.pairs().stream().filter(this::isPending).toList());
    }
    maintainTables();
    return tables.pairs().stream().map(results::get).filter(Objects::nonNull).toList();
  }

  private boolean isPending(TablePair pair) {
    SyncResult result = results.get(pair);
    return result == null || result.failure().isEmpty() || result.hasConflict();
  }

  private void runAttempt(List<TablePair> pairs) {
    // The targets' versions must be read before the source's snapshot is taken.
    Map<TablePair, SyncTarget> targets = new ConcurrentHashMap<>();
    ParallelTasks.forEach(
        pairs,
        MultiTableExecutor.MAX_THREADS,
        pair ->
            runTask(
                pair,
                () -> {
                  if (pair.error().isPresent()) {
                    throw pair.error().get();
                  }
                  if (!pair.sourceExists()) {
                    return reportMissingSource(pair);
                  }
                  targets.put(pair, new SyncTarget(lakehouse, pair.target()));
                  return Optional.empty();
                }));
    List<TablePair> openPairs = pairs.stream().filter(targets::containsKey).toList();
    try (SourceOpener sources =
        new SourceOpener(session, openPairs.stream().map(TablePair::source).toList())) {
      ParallelTasks.forEach(
          openPairs,
          sources.getThreadCount(),
          pair ->
              runTask(
                  pair,
                  () ->
                      Optional.of(
                          sources.withTable(
                              pair.source(),
                              source ->
                                  syncTable(
                                      pair, source, Objects.requireNonNull(targets.get(pair)))))));
    }
  }

  private SyncResult syncTable(TablePair pair, SourceTable source, SyncTarget target) {
    CopyDefinition copy = CopyDefinition.of(pair.source(), source, options, tables.isSingleTable());
    return SneakyThrows.call(new TableSync(session, options, source, copy, target)::run);
  }

  private Optional<SyncResult> reportMissingSource(TablePair pair) {
    try {
      SyncTarget target = new SyncTarget(lakehouse, pair.target());
      return target.getVersion().isPresent()
              && TargetSchema.isCopyOf(target.loadTable().update().metadata(), pair.source())
          ? Optional.of(
              SyncResult.of(
                  target,
                  SyncResult.Status.UNCHANGED,
                  SyncResult.RowCounts.ZERO,
                  List.of(MISSING_SOURCE_NOTE),
                  target.getVersion()))
          : Optional.empty();
    } catch (Exception e) {
      TableTasks.rethrowIfCancelled(session, e);
      LOG.info("{} has no source, and is not a readable Delta table.", pair.target(), e);
      return Optional.empty();
    }
  }

  /** Records the result or the failure of {@code task}. */
  private void runTask(TablePair pair, Supplier<Optional<SyncResult>> task) {
    long startNanos = System.nanoTime();
    List<TablePair> pairs = tables.pairs();
    String progress =
        "Syncing "
            + pair.target()
            + (pairs.size() == 1
                ? ""
                : " (%s of %s)".formatted(pairs.indexOf(pair) + 1, pairs.size()));
    Optional<SyncResult> result;
    try {
      result = TableTasks.runWithProgress(session, progress, task);
    } catch (Exception | AssertionError e) { // Delta validates a log with assertions.
      TableTasks.rethrowIfCancelled(session, e);
      if (Thread.currentThread().isInterrupted()) {
        throw SneakyThrows.rethrow(e);
      }
      LOG.info("Cannot sync {}", pair.target(), e);
      result = Optional.of(SyncResult.ofFailure(pair.target(), e));
    }
    double seconds = (System.nanoTime() - startNanos) / 1e9;
    result.ifPresent(
        outcome -> results.merge(pair, outcome.withSeconds(seconds), SyncResult::append));
  }

  /** The rows are committed, so a failure here is only logged. */
  private void maintainTables() {
    List<DeltaTableRef> changedTables = new ArrayList<>();
    for (TablePair pair : tables.pairs()) {
      SyncResult result = results.get(pair);
      if (result == null || !result.isCommitted()) {
        continue;
      }
      if (!session.sharedState().cacheManager().isEmpty()) {
        session.catalog().refreshTable(result.tableName());
      }
      if (result.status() == SyncResult.Status.UPDATED) {
        SyncTarget.findDirectory(lakehouse, pair.target())
            .ifPresent(directory ->
                changedTables.add(DeltaTableRef.forPath(session, result.tableName(), directory)));
      }
    }
    MaintenanceRunner.runMaintenance(
            new MultiTableExecutor(session, changedTables, false),
            new RewriteBudget(Long.MAX_VALUE),
            false,
            false)
        .forEach(result ->
            result
                .error()
                .ifPresent(error -> LOG.warn("Cannot maintain {}: {}", result.tableName(), error)));
  }
}
