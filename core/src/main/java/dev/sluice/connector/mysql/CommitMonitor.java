package dev.sluice.connector.mysql;

import dev.sluice.connector.SnapshotVerifier.CommitPosition;
import dev.sluice.connector.SnapshotVerifier.UnverifiedSnapshotException;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Finds a stable position: one whose commits are all visible. An unchanged counter does not show
 * that, because a thread can stall between incrementing it and completing its commit. So after
 * reading the counter, the monitor requires that no thread runs, or that no transaction has
 * changes. That needs a second query, because one query may read the counter last.
 */
final class CommitMonitor {
  private static final int MAX_ATTEMPTS = 3;
  private static final Duration RETRY_DELAY = Duration.ofMillis(3);

  /** The server refreshes innodb_trx only if it has not been read for 100 ms. */
  private static final Duration TRANSACTION_LIST_INTERVAL = Duration.ofMillis(110);

  /** The error code for a missing PROCESS privilege. */
  private static final int ACCESS_DENIED = 1227;

  /**
   * The list is current if it has this very query, which a UUID identifies. A much longer list may
   * have been truncated.
   */
  @SuppressWarnings("InlineFormatString")
  private static final String NO_UNCOMMITTED_CHANGES =
      """
      (SELECT SUM(LOCATE('%s', trx_query) > 0) > 0 AND SUM(trx_rows_modified) = 0 AND COUNT(*) < 1000
      FROM information_schema.innodb_trx)\
      """;

  /**
   * MySQL's Threads_running omits two kinds of threads. A replication thread owns a GTID or an
   * anonymous transaction until its commit is visible (Gtid_state::update_commit_group). A daemon
   * plugin, such as memcached, can commit without any statement.
   */
  private static final String NO_UNCOUNTED_THREADS =
      """
      LENGTH(@@GLOBAL.gtid_owned) = 0 AND NOT EXISTS (SELECT 1 FROM information_schema.plugins
        WHERE plugin_type = 'DAEMON' AND plugin_library IS NOT NULL)\
      """;

  private final boolean mariaDb;

  /** Remains stable for as long as the server stays at it, whatever reads start meanwhile. */
  private volatile @Nullable CommitPosition latestStablePosition;

  private volatile long nextListNanos = System.nanoTime();
  private volatile boolean isListDenied;

  CommitMonitor(boolean mariaDb) {
    this.mariaDb = mariaDb;
  }

  CommitPosition findStablePosition(Connection connection) throws SQLException {
    for (int attempt = 1; ; attempt++) {
      try {
        ServerStatus status = ServerStatus.read(connection, mariaDb, "TRUE");
        CommitPosition position = status.position();
        if (!position.equals(latestStablePosition)) {
          if (!(status.isIdle() && isStillIdle(connection, position))
              && !hasNoUncommittedChanges(connection, position)) {
            throw new UnverifiedSnapshotException(
                "another session may be committing"
                    + (isListDenied ? ", and the user lacks the privilege PROCESS" : ""),
                true);
          }
          latestStablePosition = position;
        }
        return position;
      } catch (UnverifiedSnapshotException e) {
        if (!e.isRetryable() || attempt == MAX_ATTEMPTS) {
          throw e;
        }
        LockSupport.parkNanos(RETRY_DELAY.toNanos());
      }
    }
  }

  private boolean isStillIdle(Connection connection, CommitPosition position) throws SQLException {
    ServerStatus status =
        ServerStatus.read(connection, mariaDb, mariaDb ? "TRUE" : NO_UNCOUNTED_THREADS);
    status.checkPosition(position);
    return status.isIdle() && status.isConditionTrue();
  }

  /** Returns false if the list of transactions is unavailable. */
  private boolean hasNoUncommittedChanges(Connection connection, CommitPosition position)
      throws SQLException {
    if (System.nanoTime() - nextListNanos < 0) {
      return false;
    }
    // The transaction puts this session in the list.
    JdbcQueryRunner.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
    try {
      ServerStatus status =
          ServerStatus.read(
              connection, mariaDb, NO_UNCOMMITTED_CHANGES.formatted(UUID.randomUUID()));
      isListDenied = false;
      status.checkPosition(position);
      return status.isConditionTrue();
    } catch (SQLException e) {
      if (e.getErrorCode() == ACCESS_DENIED) {
        isListDenied = true;
        return false;
      }
      throw e;
    } finally {
      nextListNanos = System.nanoTime() + TRANSACTION_LIST_INTERVAL.toNanos();
      JdbcQueryRunner.execute(connection, "ROLLBACK");
    }
  }
}
