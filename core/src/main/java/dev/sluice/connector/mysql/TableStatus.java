package dev.sluice.connector.mysql;

import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** A table's storage engine and comment. Both are empty for a view. */
record TableStatus(String engine, String comment) {
  /** The server may compare the names without regard to case. */
  static TableStatus read(Connection connection, String schema, String name) throws SQLException {
    return JdbcQueryRunner.queryRows(
            connection,
            "SELECT table_name, engine, table_comment FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
            List.of(schema, name),
            row ->
                name.equals(row.getString(1)) && row.getString(2) != null
                    ? Optional.of(
                        new TableStatus(
                            row.getString(2), Objects.requireNonNullElse(row.getString(3), "")))
                    : Optional.<TableStatus>empty())
        .stream()
        .flatMap(Optional::stream)
        .findFirst()
        .orElse(new TableStatus("", ""));
  }
}
