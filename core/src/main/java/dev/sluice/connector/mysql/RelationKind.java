package dev.sluice.connector.mysql;

import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.regex.Pattern;

/** How far the values of a relation conform to its declared columns. */
enum RelationKind {
  /** The server stores each value in its declared type, generated columns included. */
  TABLE,
  /** Another server stores the values, and compares them by its own declarations. */
  REMOTE_TABLE,
  /** A view or a query, whose declared types only describe how values are printed. */
  COMPUTED;

  static final String REMOTE_ENGINES = "FEDERATED|CONNECT|SPIDER";

  private static final Pattern REMOTE_ENGINE_CLAUSE =
      Pattern.compile("(?i)\\n\\) ENGINE=(" + REMOTE_ENGINES + ")\\b");

  static RelationKind queryKind(Connection connection, String quotedName) throws SQLException {
    // The SQL for a view is exact for a table too.
    return queryTableDefinition(connection, quotedName)
        .map(definition -> REMOTE_ENGINE_CLAUSE.matcher(definition).find() ? REMOTE_TABLE : TABLE)
        .orElse(COMPUTED);
  }

  /** A temporary table of sessionInitStatement has other rows in each session. */
  static boolean isInnoDbTable(Connection connection, String quotedName) throws SQLException {
    return queryTableDefinition(connection, quotedName)
        .filter(definition ->
            definition.startsWith("CREATE TABLE ") && definition.contains("\n) ENGINE=InnoDB "))
        .isPresent();
  }

  /** Returns empty for a view, or if the definition cannot be read. */
  private static Optional<String> queryTableDefinition(Connection connection, String quotedName)
      throws SQLException {
    try {
      return JdbcQueryRunner.queryRows(
              connection,
              "SHOW CREATE TABLE " + quotedName,
              row ->
                  row.getMetaData().getColumnLabel(1).equals("View")
                      ? Optional.<String>empty()
                      : Optional.of(row.getString(2)))
          .get(0);
    } catch (SQLException e) {
      // Most often the privilege SHOW VIEW is missing.
      if (connection.isClosed() || Thread.currentThread().isInterrupted()) {
        throw e;
      }
      return Optional.empty();
    }
  }
}
