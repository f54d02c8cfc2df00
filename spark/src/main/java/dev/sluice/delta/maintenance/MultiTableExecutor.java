package dev.sluice.delta.maintenance;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.ParallelTasks;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.interop.TableTasks;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.Snapshot;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks tables in parallel. Reports progress, and isolates the failure of each table. */
public final class MultiTableExecutor {
  /** A check of a small table is I/O-bound, so this exceeds the number of cores. */
  public static final int MAX_THREADS = 16;

  /** A health check retains every file of its table, so larger logs are checked one at a time. */
  private static final long MAX_CONCURRENT_LOG_BYTES = 8L << 20;

  private static final Logger LOG = LoggerFactory.getLogger(MultiTableExecutor.class);

  private final SparkSession session;
  private final List<DeltaTableRef> tables;
  private final boolean isSingleTable;
  private final Semaphore largeLogPermit = new Semaphore(1);

  /** Creates an executor. If {@code isSingleTable}, the table's failure fails the statement. */
  public MultiTableExecutor(
      SparkSession session, List<DeltaTableRef> tables, boolean isSingleTable) {
    this.session = session;
    this.tables = tables;
    this.isSingleTable = isSingleTable;
  }

  /**
   * Returns a report for each table, in order. Calls {@code reportFactory} and {@code
   * errorReportFactory} from several threads.
   */
  public <T> List<T> checkTables(
      List<List<String>> columns,
      BiFunction<DeltaTableRef, TableHealthCheck, T> reportFactory,
      BiFunction<DeltaTableRef, String, T> errorReportFactory) {
    return ParallelTasks.map(
        tables,
        MAX_THREADS,
        table -> {
          List<T> reports = new ArrayList<>();
          tryRun(
                  "check",
                  table,
                  "Checking",
                  () ->
                      runHealthCheck(
                          table,
                          columns,
                          healthCheck -> reports.add(reportFactory.apply(table, healthCheck))))
              .ifPresent(
                  errorMessage -> reports.add(errorReportFactory.apply(table, errorMessage)));
          return reports.get(0);
        });
  }

  void runHealthCheck(
      DeltaTableRef table, List<List<String>> columns, Consumer<TableHealthCheck> consumer) {
    Snapshot snapshot = table.loadSnapshot();
    int permitCount =
        snapshot.deltaFileSizeInBytes() + snapshot.checkpointSizeInBytes()
                > MAX_CONCURRENT_LOG_BYTES
            ? 1
            : 0;
    try {
      largeLogPermit.acquire(permitCount);
    } catch (InterruptedException e) {
      throw SneakyThrows.rethrow(e);
    }
    try {
      consumer.accept(new TableHealthCheck(session, snapshot, columns));
    } finally {
      largeLogPermit.release(permitCount);
    }
  }

  public boolean isSingleTable() {
    return isSingleTable;
  }

  SparkSession getSession() {
    return session;
  }

  List<DeltaTableRef> getTables() {
    return tables;
  }

  /** Runs {@code action}, and returns the error message if it failed. */
  Optional<String> tryRun(
      String operationName, DeltaTableRef table, String progressLabel, Runnable action) {
    String progress =
        "%s %s%s"
            .formatted(
                progressLabel,
                table.getName(),
                tables.size() == 1
                    ? ""
                    : " (" + (tables.indexOf(table) + 1) + " of " + tables.size() + ")");
    try {
      return TableTasks.runWithProgress(
          session,
          progress,
          () -> {
            action.run();
            return Optional.empty();
          });
    } catch (Exception | AssertionError e) { // Delta validates a log with assertions.
      TableTasks.rethrowIfCancelled(session, e);
      if (isSingleTable) {
        throw new SluiceException(
            ErrorCondition.MAINTENANCE_FAILED,
            "Cannot %s %s: %s".formatted(operationName, table.getName(), TableTasks.formatError(e)),
            e);
      }
      LOG.info("Cannot {} {}", operationName, table.getName(), e);
      return Optional.of(TableTasks.formatError(e));
    }
  }
}
