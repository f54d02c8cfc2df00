package dev.sluice.connector.mysql;

import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.PlannerHint;
import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.ScanStatement;
import dev.sluice.connector.SharedTransaction;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** A snapshot that the server cannot export. Its scans run one after another on its connection. */
record MySqlSharedTransaction(JdbcClient client, Connection connection)
    implements SharedTransaction {
  private static final String SAVEPOINT = "SAVEPOINT sluice";

  /**
   * A read whose abort fails if an error has ended the transaction, as a deadlock or a reconnection
   * does. Later reads would otherwise succeed, each in a new snapshot.
   */
  private record GuardedRead(ReadTransaction read) implements ReadTransaction {
    @Override
    public void open(Connection connection) throws SQLException {
      read.open(connection);
    }

    @Override
    public void close(Connection connection) throws SQLException {
      read.close(connection);
    }

    /** ROLLBACK TO would discard a snapshot that was taken after the savepoint. */
    @Override
    public void abort(Connection connection) throws SQLException {
      read.abort(connection);
      JdbcQueryRunner.execute(connection, "RELEASE " + SAVEPOINT);
      JdbcQueryRunner.execute(connection, SAVEPOINT);
    }
  }

  /** Wraps the transaction that {@code connection} has begun. */
  static SharedTransaction wrapTransaction(JdbcClient client, Connection connection)
      throws SQLException {
    JdbcQueryRunner.execute(connection, SAVEPOINT);
    return new MySqlSharedTransaction(client, connection);
  }

  /** The server itself rejects a read of a table that was rewritten after the snapshot. */
  @Override
  public void addScans(List<ScanStatement> scans) {}

  /** A user who requests partitions accepts that each has its own snapshot. */
  @Override
  public Optional<ReadTransaction> planParallelRead(ScanStatement scan) {
    return scan.hasRequestedPartitions() && scan.plannerHint() == PlannerHint.NONE
        ? Optional.of(client.planLockTimeoutTransaction(true))
        : Optional.empty();
  }

  @Override
  public ReadTransaction planNestedRead(ScanStatement scan) {
    return new GuardedRead(client.planRead(scan));
  }

  @Override
  public void close() throws SQLException {
    JdbcQueryRunner.execute(connection, "ROLLBACK");
  }
}
