package dev.sluice.scan.lease;

import dev.sluice.connector.RemoteDataSource;
import dev.sluice.jdbc.ConnectionLimiter.Permit;
import dev.sluice.jdbc.ConnectionRefusedException;
import java.sql.Connection;

/** A pooled connection on the Spark driver, with its permit. */
record BorrowedConnection(RemoteDataSource source, Permit permit, Connection connection) {
  /** Closes {@code permit} if no connection can be opened. */
  static BorrowedConnection borrow(RemoteDataSource source, Permit permit) {
    try {
      return new BorrowedConnection(
          source, permit, source.getConnectionPool().borrow(source.getConnectionConfig()));
    } catch (RuntimeException e) {
      if (e instanceof ConnectionRefusedException) {
        source.getLimiter().reportRefusal();
      }
      permit.close();
      throw e;
    }
  }

  /** Returns the connection to the pool. It must have no open transaction. */
  void release() {
    try (permit) {
      source.getConnectionPool().release(source.getConnectionConfig(), connection);
    }
  }

  void discard() {
    try (permit) {
      source.getConnectionPool().discard(source.getConnectionConfig(), connection);
    }
  }
}
