package dev.sluice.connector;

import dev.sluice.ir.RemoteTableHandle;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * Proves that transactions on several connections have equal snapshots, for a source that cannot
 * export one. They do if no commit was in progress before the first began, and none started before
 * the last had its snapshot. No step blocks a writer.
 */
public interface SnapshotVerifier {
  /** The snapshots cannot be proven equal. The message completes "one connection, because". */
  final class UnverifiedSnapshotException extends SQLException {
    private static final long serialVersionUID = 1L;

    private final boolean retryable;

    public UnverifiedSnapshotException(String reason, boolean retryable) {
      super(reason);
      this.retryable = retryable;
    }

    /** Returns whether the cause is the server's current activity. */
    public boolean isRetryable() {
      return retryable;
    }
  }

  /**
   * A position in one server's sequence of commits.
   *
   * @param instanceId differs between server processes
   * @param counter increases before any commit becomes visible
   */
  record CommitPosition(String instanceId, long counter) {}

  /**
   * Returns the current position if every commit up to it is visible, and if snapshots apply to all
   * of {@code tables} at that position. Otherwise throws {@link UnverifiedSnapshotException}. It
   * may end the connection's transaction.
   */
  CommitPosition findStablePosition(Connection connection, List<RemoteTableHandle> tables)
      throws SQLException;

  /**
   * Begins a transaction whose snapshot has exactly the commits up to {@code stablePosition}, and
   * locks the definitions of {@code tables}. It replaces the connection's transaction, if any.
   *
   * @throws UnverifiedSnapshotException if the server is at another position
   */
  SharedTransaction beginTransactionAt(
      Connection connection, CommitPosition stablePosition, List<RemoteTableHandle> tables)
      throws SQLException;
}
