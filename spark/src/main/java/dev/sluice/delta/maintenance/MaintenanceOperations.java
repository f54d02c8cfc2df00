package dev.sluice.delta.maintenance;

import dev.sluice.health.DataFile;
import dev.sluice.health.RewriteFileGroup;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import java.io.OutputStream;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaConcurrentModificationException;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.LastCheckpointInfo;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.catalog.DeltaTableV2;
import org.apache.spark.sql.delta.commands.VacuumCommand$;
import org.apache.spark.util.SystemClock;
import scala.Option;

/**
 * The write operations on one table. Each is one commit that changes no row, so a killed run leaves
 * the table in the state of its last commit.
 */
final class MaintenanceOperations {
  private final SparkSession session;
  private final DeltaTableV2 table;

  MaintenanceOperations(SparkSession callerSession, DeltaTableV2 table) {
    this.table = table;
    session = RewriteSettings.applyToSession(callerSession);
  }

  /** Recomputes the statistics of {@code files}. Returns false on a write conflict. */
  boolean recomputeStatistics(List<DataFile> files) {
    return tryCommit(
        files,
        (transaction, addFilesById) ->
            transaction.commit(
                ScalaConverters.<Action>toScalaSeq(
                    FileStatsCollector.recomputeStatistics(
                        transaction, List.copyOf(addFilesById.values()))),
                new DeltaOperations.ComputeStats(ScalaConverters.toScalaSeq(List.of()))));
  }

  /**
   * Rewrites {@code groups} in the order of {@code sortColumns}. Returns false on a write conflict.
   */
  boolean rewriteFiles(List<RewriteFileGroup> groups, List<String> sortColumns) {
    return tryCommit(
        groups.stream().flatMap(group -> group.files().stream()).toList(),
        (transaction, addFilesById) ->
            new DataFileRewriter(session, transaction, addFilesById, sortColumns)
                .rewriteAndCommit(groups));
  }

  /**
   * Bypasses Delta's checkpoint method, which swallows failures and also deletes expired commits.
   */
  void writeCheckpoint() {
    DeltaLog log = table.deltaLog();
    LastCheckpointInfo checkpointInfo =
        log.writeCheckpointFiles(table.update(), table.catalogTable());
    log.writeLastCheckpointFile(log, checkpointInfo, LastCheckpointInfo.checksumEnabled(session));
  }

  /**
   * Returns whether VACUUM would delete a file. Ignores directories: one VACUUM empties a
   * directory, and only the next deletes it.
   */
  boolean hasExpiredFiles() {
    FileSystem fileSystem =
        SneakyThrows.call(
            () -> table.deltaLog().dataPath().getFileSystem(table.deltaLog().newDeltaHadoopConf()));
    Iterator<Row> candidates = runVacuum(true).toLocalIterator();
    while (candidates.hasNext()) {
      Path path = new Path(candidates.next().getString(0));
      if (SneakyThrows.call(
          () -> fileSystem.exists(path) && fileSystem.getFileStatus(path).isFile())) {
        return true;
      }
    }
    return false;
  }

  void vacuum() {
    // Delta prints a summary that does not name the table.
    scala.Console.withOut(OutputStream.nullOutputStream(), () -> runVacuum(false));
  }

  /** Runs VACUUM with the table's configured retention. */
  private Dataset<Row> runVacuum(boolean dryRun) {
    return session.withActive(() ->
        VacuumCommand$.MODULE$.gc(
            session,
            table,
            dryRun,
            Option.empty(),
            Option.empty(),
            Option.empty(),
            ScalaConverters.toScalaMap(Map.of()),
            new SystemClock()));
  }

  /**
   * Runs {@code action} in a transaction whose read set is only {@code files}, so an append does
   * not conflict.
   */
  private boolean tryCommit(
      List<DataFile> files, BiConsumer<OptimisticTransaction, Map<Long, AddFile>> action) {
    return session.withActive(() -> {
      Snapshot snapshot = table.update();
      Map<Long, AddFile> addFilesById = new DataFileScanner(snapshot).readAddFiles(files);
      if (addFilesById.size() < files.size()) {
        return false;
      }
      OptimisticTransaction transaction =
          table.deltaLog().startTransaction(table.catalogTable(), Option.apply(snapshot));
      transaction.trackFilesRead(ScalaConverters.toScalaSeq(addFilesById.values()));
      try {
        action.accept(transaction, addFilesById);
        return true;
      } catch (DeltaConcurrentModificationException conflict) {
        return false;
      }
    });
  }
}
