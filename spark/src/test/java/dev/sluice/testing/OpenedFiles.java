package dev.sluice.testing;

import dev.sluice.interop.SneakyThrows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.spark.sql.SparkSession;

/**
 * Records which data files of a Delta table an action opens. That includes each file that the
 * native engine receives, because Sluice first opens it through a custom {@code fs.file.impl}.
 */
public final class OpenedFiles {
  private static final List<Consumer<Path>> LISTENERS = new CopyOnWriteArrayList<>();

  private OpenedFiles() {}

  /**
   * Runs {@code action}, and returns the pre-existing data files of {@code table} that it opened.
   */
  public static Set<Path> recordDuring(SparkSession spark, String table, Runnable action) {
    return recordDuring(spark, getTableDirectory(spark, table), action);
  }

  public static Set<Path> recordDuring(SparkSession spark, Path table, Runnable action) {
    Set<Path> existingFiles = listDataFiles(table);
    Set<Path> openedFiles = recordAllDuring(spark, action);
    openedFiles.retainAll(existingFiles);
    return openedFiles;
  }

  /** Runs {@code action}, and returns every local file that it opened through Hadoop. */
  public static Set<Path> recordAllDuring(SparkSession spark, Runnable action) {
    Set<Path> openedFiles = ConcurrentHashMap.newKeySet();
    Consumer<Path> listener = openedFiles::add;
    awaitIdle(spark);
    LISTENERS.add(listener);
    try {
      action.run();
      awaitIdle(spark);
    } finally {
      LISTENERS.remove(listener);
    }
    return openedFiles;
  }

  static void recordOpen(Path file) {
    LISTENERS.forEach(listener -> listener.accept(file));
  }

  public static Path getTableDirectory(SparkSession spark, String table) {
    String location = spark.sql("DESCRIBE DETAIL " + table).head().getAs("location");
    return TestStorage.getDirectory(location);
  }

  /**
   * Lists the data files on disk, active or not. Excludes the log, change data and deletion
   * vectors.
   */
  public static Set<Path> listDataFiles(Path table) {
    try (Stream<Path> paths = SneakyThrows.call(() -> Files.walk(table))) {
      return paths
          .filter(path -> path.toString().endsWith(".parquet"))
          .filter(path -> !path.startsWith(table.resolve("_delta_log")))
          .filter(path -> !path.startsWith(table.resolve("_change_data")))
          .collect(Collectors.toSet());
    }
  }

  /** Waits for active jobs: a stage that the plan no longer needs may outlive the query. */
  private static void awaitIdle(SparkSession spark) {
    SneakyThrows.call(() -> {
      spark.sparkContext().listenerBus().waitUntilEmpty();
      while (spark.sparkContext().statusTracker().getActiveJobIds().length > 0) {
        Thread.sleep(20);
      }
      return null;
    });
  }

  /**
   * The tests' file system for {@code file:}. Its raw layer intercepts every way to open a file.
   */
  public static final class RecordingFileSystem extends LocalFileSystem {
    public RecordingFileSystem() {
      super(
          new RawLocalFileSystem() {
            @Override
            public FSDataInputStream open(org.apache.hadoop.fs.Path path, int bufferSize)
                throws IOException {
              recordOpen(pathToFile(path).toPath());
              return super.open(path, bufferSize);
            }

            @Override
            public FileStatus getFileStatus(org.apache.hadoop.fs.Path path) throws IOException {
              FileChanges.notifyObserver();
              return super.getFileStatus(path);
            }

            @Override
            public boolean delete(org.apache.hadoop.fs.Path path, boolean recursive)
                throws IOException {
              FileChanges.notifyObserver();
              return super.delete(path, recursive);
            }

            /**
             * Sets permissions directly: without its native library, Hadoop forks chmod for each
             * file.
             */
            @Override
            public void setPermission(org.apache.hadoop.fs.Path path, FsPermission permission)
                throws IOException {
              FileChanges.notifyObserver();
              Files.setPosixFilePermissions(
                  pathToFile(path).toPath(),
                  PosixFilePermissions.fromString(permission.toString()));
            }
          });
    }
  }
}
