package dev.sluice.delta.sync.model;

import dev.sluice.interop.SneakyThrows;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestDatabase;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The plain JDBC connections that change and read a source. No code of Sluice's is involved. */
final class SourceSession implements AutoCloseable {
  private final TestDatabase database;
  private final HistoryLog log;
  private final Connection autoCommitConnection;
  private final Connection transactionConnection;
  private boolean isTransactionOpen;

  SourceSession(TestDatabase database, HistoryLog log) throws SQLException {
    this.database = database;
    this.log = log;
    autoCommitConnection = connect();
    transactionConnection = connect();
  }

  private Connection connect() throws SQLException {
    Connection connection = database.server().connect(database.name());
    // InnoDB then locks no gaps, so an INSERT never waits for the open transaction.
    connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    execute(connection, isPostgres() ? "SET lock_timeout = '60s'" : "SET lock_wait_timeout = 60");
    return connection;
  }

  HistoryLog getLog() {
    return log;
  }

  boolean isTransactionOpen() {
    return isTransactionOpen;
  }

  Database getType() {
    return database.type();
  }

  boolean isPostgres() {
    return database.type() == Database.POSTGRESQL;
  }

  String quoteName(String name) {
    return isPostgres() ? '"' + name + '"' : '`' + name + '`';
  }

  /** Runs a statement that commits at once. */
  void executeAndCommit(String sql) {
    log.addLine(sql);
    execute(autoCommitConnection, sql);
  }

  /** Runs a statement in the open transaction, if there is one. */
  void executeDml(String sql) {
    if (!isTransactionOpen) {
      executeAndCommit(sql);
      return;
    }
    log.addLine("in the transaction: " + sql);
    execute(transactionConnection, sql);
  }

  void beginTransaction() {
    if (isTransactionOpen) {
      // On PostgreSQL, the following rows get a later transaction ID than their transaction's.
      executeDml("SAVEPOINT s");
    } else {
      isTransactionOpen = true;
      executeDml("START TRANSACTION");
    }
  }

  /** Ends the open transaction, if there is one, with COMMIT or ROLLBACK. */
  void endTransaction(String command) {
    if (isTransactionOpen) {
      executeDml(command);
      isTransactionOpen = false;
    }
  }

  /** Reads the committed rows of {@code table}. */
  TableState readState(String table, Map<String, ColumnType> columns) {
    List<Map<String, Object>> rows = new ArrayList<>();
    try (Statement statement = autoCommitConnection.createStatement();
        ResultSet result = statement.executeQuery("SELECT * FROM " + table)) {
      while (result.next()) {
        Map<String, Object> row = new TreeMap<>();
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          String name = result.getMetaData().getColumnLabel(i);
          row.put(name, TableState.normalizeValue(columns.get(name).readValue(result, i)));
        }
        rows.add(row);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    Map<String, String> sparkTypes = new TreeMap<>();
    columns.forEach((name, type) -> sparkTypes.put(name, type.getSparkType()));
    return TableState.of(sparkTypes, rows.stream());
  }

  /** Terminates the connections of Sluice to this test's database. */
  void terminateOtherConnections() {
    String idQuery = isPostgres() ? "SELECT pg_backend_pid()" : "SELECT connection_id()";
    String ownIds =
        queryStrings(autoCommitConnection, idQuery).getFirst()
            + ", "
            + queryStrings(transactionConnection, idQuery).getFirst();
    if (isPostgres()) {
      execute(
          autoCommitConnection,
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid NOT IN (%s)"
              .formatted(ownIds));
      return;
    }
    for (String id :
        queryStrings(
            autoCommitConnection,
            "SELECT id FROM information_schema.processlist WHERE db = database() AND id NOT IN (%s)"
                .formatted(ownIds))) {
      try (Statement statement = autoCommitConnection.createStatement()) {
        statement.execute("KILL " + id);
      } catch (SQLException e) {
        log.addLine("the connection has already ended: " + e.getMessage());
      }
    }
  }

  private static List<String> queryStrings(Connection connection, String query) {
    return SneakyThrows.call(() -> JdbcQueryRunner.queryStrings(connection, query));
  }

  private static void execute(Connection connection, String sql) {
    try (Statement statement = JdbcQueryRunner.createVerbatimStatement(connection)) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException("The test's own statement failed", e);
    }
  }

  @Override
  public void close() throws SQLException {
    transactionConnection.close();
    autoCommitConnection.close();
  }
}
