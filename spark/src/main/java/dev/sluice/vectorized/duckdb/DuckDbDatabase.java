package dev.sluice.vectorized.duckdb;

import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import dev.sluice.sql.SqlLiterals;
import dev.sluice.vectorized.NativeEngineException;
import dev.sluice.vectorized.cache.LocalFile;
import java.io.File;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/** An in-memory database with a locked configuration. Its memory and its threads are shared. */
final class DuckDbDatabase implements AutoCloseable {
  private static final int MAX_TRACKED_FILES = 200_000;

  private static final Map<String, String> STARTUP_OPTIONS =
      Map.ofEntries(
          entry("autoinstall_known_extensions", "false"),
          entry("autoload_known_extensions", "false"),
          entry("allow_community_extensions", "false"),
          entry("allow_persistent_secrets", "false"),
          // These threads only read ahead, which costs more than it saves on local files.
          entry("async_threads", "0"),
          // Otherwise it would keep the unwritten ranges of a sparse file.
          entry("enable_external_file_cache", "false"),
          entry("jdbc_stream_results", "true"),
          entry("pin_threads", "off"),
          // ORDER BY is still preserved.
          entry("preserve_insertion_order", "false"),
          // A thread then stops between batches when the thread count is reduced.
          entry("scheduler_process_partial", "true"),
          entry("threads", "1"));

  private static final List<String> SETTINGS =
      List.of(
          "TimeZone = 'UTC'",
          "Calendar = 'gregorian'",
          "parquet_metadata_cache = true",
          // A column's statistics ignore NaN, which Spark orders after every other value.
          "parquet_can_have_nan = true",
          "allowed_configs = ['threads', 'memory_limit']");

  private final DuckDBConnection rootConnection;
  private final @Nullable Path spillDirectory;
  private final List<Lease> leases = new ArrayList<>();

  /** The version of each file that the engine's metadata cache may contain. */
  private final Map<Path, String> fileVersions = new ConcurrentHashMap<>();

  private volatile boolean hasStaleMetadata;
  private int engineThreadCount = 1;
  private long memoryLimit;

  /** Without {@code spillDirectory}, a statement that exceeds the memory limit fails. */
  DuckDbDatabase(@Nullable Path spillDirectory) throws SQLException {
    this.spillDirectory = spillDirectory;
    Properties options = new Properties();
    options.putAll(STARTUP_OPTIONS);
    options.put("temp_directory", spillDirectory == null ? "" : spillDirectory.toString());
    this.rootConnection = DuckDBConnection.newConnection("jdbc:duckdb:", false, null, options);
    try {
      for (String setting : SETTINGS) {
        setGlobal(setting);
      }
      // The allowed paths cannot change later, and the engine resolves symbolic links before it
      // compares them, so they must include every table's directory.
      setGlobal(
          Arrays.stream(File.listRoots())
              .map(root -> SqlLiterals.quoteString(root.getPath()))
              .collect(joining(", ", "allowed_directories = [", "]")));
      setGlobal("enable_external_access = false");
      setGlobal("lock_configuration = true");
      BuildCheck.verifyComparisons(rootConnection);
    } catch (SQLException e) {
      rootConnection.close();
      throw e;
    }
  }

  /** Returns false after a fatal error, which makes every later statement fail. */
  synchronized boolean isUsable() {
    try {
      return !hasStaleMetadata
          && fileVersions.size() < MAX_TRACKED_FILES
          && rootConnection.isValid(0);
    } catch (SQLException invalidated) {
      return false;
    }
  }

  /** The latest {@code newMemoryLimit} applies to all sessions together. */
  synchronized Lease connect(int threadCount, long newMemoryLimit) throws SQLException {
    if (newMemoryLimit != memoryLimit) {
      setGlobal("memory_limit = '" + newMemoryLimit + "B'");
      memoryLimit = newMemoryLimit;
    }
    Lease lease = new Lease(rootConnection.duplicate(), threadCount);
    leases.add(lease);
    try {
      updateThreadCount();
    } catch (SQLException e) {
      leases.remove(lease);
      lease.connection.close();
      throw e;
    }
    return lease;
  }

  @Override
  public synchronized void close() throws SQLException {
    rootConnection.close();
  }

  static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /**
   * Each session's own thread works on its statement, and the engine adds {@code threads - 1}
   * shared workers. Together they are as many as the largest session may use.
   */
  private void updateThreadCount() throws SQLException {
    if (leases.isEmpty() || rootConnection.isClosed()) {
      return;
    }
    int coreCount = leases.stream().mapToInt(lease -> lease.threadCount).max().orElseThrow();
    int newThreadCount = 1 + Math.max(0, coreCount - leases.size());
    if (newThreadCount != engineThreadCount) {
      setGlobal("threads = " + newThreadCount);
      engineThreadCount = newThreadCount;
    }
  }

  private void setGlobal(String assignment) throws SQLException {
    execute(rootConnection, "SET GLOBAL " + assignment);
  }

  /** One session's connection, and its share of the threads. */
  final class Lease implements AutoCloseable {
    private final DuckDBConnection connection;
    private final int threadCount;

    private Lease(DuckDBConnection connection, int threadCount) {
      this.connection = connection;
      this.threadCount = threadCount;
    }

    DuckDBConnection getConnection() {
      return connection;
    }

    /**
     * Throws if another file had the same path. The engine validates a cached footer by the file's
     * inode, size and modification time, but only to the second.
     */
    void checkUnchanged(LocalFile file) {
      String previousVersion = fileVersions.putIfAbsent(file.path(), file.version());
      if (previousVersion != null && !previousVersion.equals(file.version())) {
        hasStaleMetadata = true;
        throw new NativeEngineException(file.path() + " changed after the engine read it.");
      }
    }

    long getSpilledBytes() {
      File[] files = spillDirectory == null ? null : spillDirectory.toFile().listFiles();
      return files == null ? 0 : Arrays.stream(files).mapToLong(File::length).sum();
    }

    /** Interrupts a running statement. Any thread may call this method. */
    @Override
    public void close() throws SQLException {
      try {
        connection.close();
      } finally {
        synchronized (DuckDbDatabase.this) {
          leases.remove(this);
          updateThreadCount();
        }
      }
    }
  }
}
