package dev.sluice.sync;

import dev.sluice.jdbc.JdbcConnectionPool.ConnectionCallback;
import java.util.List;

/** Runs queries on a table, all in one snapshot. */
public interface SnapshotQueryRunner {
  /** Returns among how many connections a scan should be divided. */
  int getParallelism();

  <T> T runQueries(ConnectionCallback<T> queries);

  /** Returns the results in the order of {@code queries}. */
  <T> List<T> runConcurrently(List<ConnectionCallback<T>> queries);
}
