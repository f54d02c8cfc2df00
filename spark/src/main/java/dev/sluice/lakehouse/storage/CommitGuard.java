package dev.sluice.lakehouse.storage;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.delta.stats.LogFileIdentity;
import io.delta.storage.CloseableIterator;
import io.delta.storage.LogStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.actions.RemoveFile;
import org.apache.spark.sql.delta.util.FileNames;

/**
 * Writes a commit only to the table that its transaction read. Delta identifies a table by path, so
 * after DROP and CREATE, or two renames, it would append to another table's log and corrupt it.
 */
public final class CommitGuard {
  private static final ThreadLocal<Runnable> CREATE_PRECONDITION =
      ThreadLocal.withInitial(() -> () -> {});

  private final LogStore store;
  private final Path commitPath;
  private final Configuration conf;

  CommitGuard(LogStore store, Path commitPath, Configuration conf) {
    this.store = store;
    this.commitPath = commitPath;
    this.conf = conf;
  }

  /** Runs {@code createAction}, and calls {@code precondition} just before it commits version 0. */
  public static void runWithPrecondition(Runnable precondition, Runnable createAction) {
    CREATE_PRECONDITION.set(precondition);
    try {
      createAction.run();
    } finally {
      CREATE_PRECONDITION.remove();
    }
  }

  void writeCommit(Iterator<String> lines) throws IOException {
    if (!FileNames.isDeltaFile(commitPath) || !lines.hasNext()) {
      store.write(commitPath, lines, false, conf);
      return;
    }
    String firstAction = lines.next();
    Iterator<String> actions =
        IteratorUtils.chainedIterator(List.of(firstAction).iterator(), lines);
    Optional<Snapshot> readSnapshot =
        TransactionTracker.findTransaction(firstAction)
            .map(OptimisticTransaction::snapshot)
            .filter(snapshot -> snapshot.version() >= 0);
    if (FileNames.deltaVersion(commitPath) == 0) {
      CREATE_PRECONDITION.get().run();
    }
    Optional<Snapshot> replacement = findReplacement(readSnapshot);
    if (replacement.isPresent()) {
      if (replacement.get().version() < 0) {
        deleteOrphanFiles(actions);
      }
      throw createReplacedError();
    }
    store.write(commitPath, actions, false, conf);
    // No store can check and write atomically. A commit file that is missing now was moved with its
    // own table.
    if (mayBeReplaced(readSnapshot)
        && commitStartsWith(firstAction)
        && !isSuccessorOf(readSnapshot.get())) {
      commitPath.getFileSystem(conf).delete(commitPath, false);
      throw createReplacedError();
    }
  }

  private boolean mayBeReplaced(Optional<Snapshot> readSnapshot) throws IOException {
    return readSnapshot.isPresent()
        && !LogFileIdentity.isNewestFileUnchanged(readSnapshot.get(), conf);
  }

  /** Returns the latest snapshot at the table's path, if the table was dropped or replaced. */
  private Optional<Snapshot> findReplacement(Optional<Snapshot> readSnapshot) throws IOException {
    if (!mayBeReplaced(readSnapshot)) {
      return Optional.empty();
    }
    // The log file may also have expired or been rewritten, so compare the table IDs.
    Path tablePath = commitPath.getParent().getParent();
    DeltaLog.invalidateCache(SparkSession.active(), tablePath);
    return Optional.of(DeltaLog.forTable(SparkSession.active(), tablePath).unsafeVolatileSnapshot())
        .filter(latestSnapshot ->
            latestSnapshot.version() < readSnapshot.get().version()
                || !latestSnapshot.metadata().id().equals(readSnapshot.get().metadata().id()));
  }

  /** Checks the preceding commit file first, because a log that lacks it cannot be loaded. */
  private boolean isSuccessorOf(Snapshot readSnapshot) throws IOException {
    Path previousCommitPath =
        FileNames.unsafeDeltaFile(commitPath.getParent(), FileNames.deltaVersion(commitPath) - 1);
    return previousCommitPath.getFileSystem(conf).exists(previousCommitPath)
        && findReplacement(Optional.of(readSnapshot)).isEmpty();
  }

  /**
   * Deletes the failed write's files, which would block the table name. In a new table, VACUUM
   * deletes them.
   */
  private void deleteOrphanFiles(Iterator<String> actions) throws IOException {
    Path tablePath = commitPath.getParent().getParent();
    FileSystem fileSystem = tablePath.getFileSystem(conf);
    while (actions.hasNext()) {
      if (Action.fromJson(actions.next()) instanceof FileAction file
          && !(file instanceof RemoveFile)
          && !file.toPath().isAbsolute()) {
        fileSystem.delete(new Path(tablePath, file.toPath()), false);
      }
    }
  }

  private boolean commitStartsWith(String firstAction) throws IOException {
    try (CloseableIterator<String> lines = store.read(commitPath, conf)) {
      return lines.hasNext() && lines.next().equals(firstAction);
    } catch (FileNotFoundException e) {
      return false;
    }
  }

  private SluiceException createReplacedError() {
    return new SluiceException(
        ErrorCondition.CONCURRENT_MODIFICATION,
        "Nothing was committed: the table at %s was dropped, renamed or replaced while the statement ran. Retry the statement."
            .formatted(commitPath.getParent().getParent()));
  }
}
