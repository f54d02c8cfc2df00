package dev.sluice.connector.write;

import java.sql.Connection;
import java.sql.SQLException;

/** One source's statements for one write transaction. The caller commits or rolls back. */
public interface TableWriter {
  /** Creates the writer for a new connection. */
  interface Factory {
    TableWriter create(Connection connection) throws SQLException;
  }

  /** Sets up the session, and turns off auto-commit if the source has transactions. */
  void begin() throws SQLException;

  TargetTable describeTable(String table, TableWrite.Mode mode) throws SQLException;

  void write(TableWrite write) throws SQLException;

  /** Runs the last statements before COMMIT. */
  CommitCheck prepareCommit() throws SQLException;

  /**
   * Called from another thread to cancel a statement that {@link dev.sluice.jdbc.JdbcQueryRunner}
   * does not run.
   */
  default void cancelStatement() throws SQLException {}

  /** Returns false while closing the connection would leave some of the rows. */
  default boolean isCancellable() {
    return true;
  }

  /** Whether a rollback undoes everything that has been written so far. */
  default boolean isTransactional() {
    return true;
  }
}
