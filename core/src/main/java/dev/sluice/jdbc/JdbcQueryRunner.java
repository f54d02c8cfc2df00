package dev.sluice.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/**
 * Runs the metadata queries of a source, and cancels them when the calling thread is interrupted.
 */
public final class JdbcQueryRunner {
  private JdbcQueryRunner() {}

  /** Maps the current row of a result set. */
  public interface RowMapper<T> {
    T read(ResultSet row) throws SQLException;
  }

  /**
   * Returns a statement without JDBC escape processing, so that the driver sends braces and
   * question marks unchanged.
   */
  public static Statement createVerbatimStatement(Connection connection) throws SQLException {
    Statement statement = connection.createStatement();
    try {
      statement.setEscapeProcessing(false);
    } catch (SQLFeatureNotSupportedException e) {
      // Such a driver does no escape processing.
      return statement;
    }
    return statement;
  }

  public static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = createVerbatimStatement(connection)) {
      runCancellable(statement, () -> statement.execute(sql));
    }
  }

  public static void executeBatch(Statement statement) throws SQLException {
    runCancellable(statement, statement::executeBatch);
  }

  public static <T> List<T> queryRows(Connection connection, String sql, RowMapper<T> reader)
      throws SQLException {
    try (Statement statement = createVerbatimStatement(connection);
        ResultSet result = runCancellable(statement, () -> statement.executeQuery(sql))) {
      return mapRows(result, reader);
    }
  }

  /**
   * Runs {@code sql} with string {@code parameters}, so that the driver can cache the prepared
   * statement.
   */
  public static <T> List<T> queryRows(
      Connection connection, String sql, List<String> parameters, RowMapper<T> reader)
      throws SQLException {
    return readResults(
        connection, sql, parameters, results -> mapRows(results.getResultSet(), reader));
  }

  /** Reads the results of an executed statement. */
  public interface ResultsReader<T> {
    T read(Statement results) throws SQLException;
  }

  /** Runs one or more queries with text parameters, in one round trip. */
  public static <T> T readResults(
      Connection connection, String sql, List<String> parameters, ResultsReader<T> reader)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.size(); i++) {
        statement.setString(i + 1, parameters.get(i));
      }
      runCancellable(statement, statement::execute);
      return reader.read(statement);
    }
  }

  /** Runs several statements in one round trip, and reads the rows of the last query among them. */
  public static <T> List<T> readLastResult(Connection connection, String sql, RowMapper<T> reader)
      throws SQLException {
    try (Statement statement = createVerbatimStatement(connection)) {
      ResultSet lastResult = null;
      for (boolean isQuery = runCancellable(statement, () -> statement.execute(sql));
          isQuery || statement.getUpdateCount() >= 0;
          isQuery = statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)) {
        lastResult = isQuery ? statement.getResultSet() : lastResult;
      }
      return lastResult == null ? List.of() : mapRows(lastResult, reader);
    }
  }

  public static List<String> queryStrings(Connection connection, String sql) throws SQLException {
    return queryRows(connection, sql, row -> row.getString(1));
  }

  /** Runs {@code sql}, and maps the metadata of each result column. */
  public static <T> List<T> queryColumns(Connection connection, String sql, ColumnReader<T> reader)
      throws SQLException {
    try (Statement statement = createVerbatimStatement(connection);
        ResultSet result = runCancellable(statement, () -> statement.executeQuery(sql))) {
      List<T> columns = new ArrayList<>();
      ResultSetMetaData metadata = result.getMetaData();
      for (int i = 1; i <= metadata.getColumnCount(); i++) {
        columns.add(reader.read(metadata, i));
      }
      return columns;
    }
  }

  /** Maps the metadata of the column at {@code index}. */
  public interface ColumnReader<T> {
    T read(ResultSetMetaData metadata, int index) throws SQLException;
  }

  /** Maps the remaining rows of {@code result}. */
  public static <T> List<T> mapRows(ResultSet result, RowMapper<T> reader) throws SQLException {
    List<T> rows = new ArrayList<>();
    while (result.next()) {
      rows.add(reader.read(result));
    }
    return rows;
  }

  private interface Call<T> {
    T run() throws SQLException;
  }

  /**
   * Cancels {@code statement} on an interrupt: during planning, a client's cancellation interrupts
   * the thread, and there is no job to cancel.
   */
  private static <T> T runCancellable(Statement statement, Call<T> call) throws SQLException {
    Thread caller = Thread.currentThread();
    Future<?> polling =
        CancellationPoller.schedulePolling(() -> {
          if (caller.isInterrupted()) {
            cancel(statement);
          }
        });
    try {
      return call.run();
    } finally {
      polling.cancel(false);
    }
  }

  private static void cancel(Statement statement) {
    try {
      statement.cancel();
    } catch (SQLException e) {
      System.getLogger(JdbcQueryRunner.class.getName())
          .log(System.Logger.Level.DEBUG, "Cannot cancel a statement: " + e.getSQLState());
    }
  }
}
