package dev.sluice.connector.mysql;

import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.SharedTransaction;
import dev.sluice.connector.SnapshotVerifier;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Verifies InnoDB's snapshots. DDL on an InnoDB table commits too, and so changes the position. */
final class MySqlSnapshotVerifier implements SnapshotVerifier {
  private final JdbcClient client;
  private final boolean mariaDb;
  private final CommitMonitor commitMonitor;

  /** The latest position at which each table was an InnoDB table, by quoted name. */
  private final Map<String, CommitPosition> innoDbTables = new ConcurrentHashMap<>();

  MySqlSnapshotVerifier(JdbcClient client, boolean mariaDb) {
    this.client = client;
    this.mariaDb = mariaDb;
    this.commitMonitor = new CommitMonitor(mariaDb);
  }

  /** A view may read another engine's table, or call a function that differs between sessions. */
  @Override
  public CommitPosition findStablePosition(Connection connection, List<RemoteTableHandle> tables)
      throws SQLException {
    CommitPosition position = commitMonitor.findStablePosition(connection);
    for (RemoteTableHandle table : tables) {
      if (position.equals(innoDbTables.get(table.sql()))) {
        continue;
      }
      if (table.isQuery() || !RelationKind.isInnoDbTable(connection, table.sql())) {
        throw new UnverifiedSnapshotException(
            table.name() + " is not known to be an InnoDB table", false);
      }
      innoDbTables.put(table.sql(), position);
    }
    return position;
  }

  /** The server locks the tables of a query before it evaluates any part of the query. */
  @Override
  public SharedTransaction beginTransactionAt(
      Connection connection, CommitPosition stablePosition, List<RemoteTableHandle> tables)
      throws SQLException {
    JdbcQueryRunner.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
    String lockingCondition =
        tables.stream()
            .map(table -> "EXISTS (SELECT 1 FROM " + table.sql() + ")")
            .collect(Collectors.joining(" AND "));
    ServerStatus.read(connection, mariaDb, lockingCondition).checkPosition(stablePosition);
    return MySqlSharedTransaction.wrapTransaction(client, connection);
  }
}
