package dev.sluice.connector.mysql;

import dev.sluice.connector.TableInspector;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Reads a table's definition with SHOW statements and from information_schema. The latter may
 * compare names without regard to case, so its rows are filtered by the exact name.
 */
record MySqlTableInspector(String schema, String table, String quotedName)
    implements TableInspector {
  private static final String PRIMARY_INDEX = "PRIMARY";

  /** The server reports the word VIEW as a view's comment. */
  @Override
  public Summary readSummary(Connection connection) throws SQLException {
    String sql =
        "SELECT table_name, table_type, IF(table_type = 'VIEW', '', COALESCE(table_comment, ''))"
            + " FROM information_schema.tables WHERE table_schema = ? AND table_name = ?";
    return queryRows(
            connection,
            sql,
            row -> new Summary(row.getString(2).replace("BASE TABLE", "TABLE"), row.getString(3)))
        .stream()
        .findFirst()
        .orElse(Summary.UNKNOWN);
  }

  @Override
  public List<SourceColumn> readColumns(Connection connection) throws SQLException {
    return ColumnDeclaration.ofRelation(connection, quotedName).stream()
        .map(column ->
            new SourceColumn(column.name(), column.type(), Optional.of(column.nullable())))
        .toList();
  }

  @Override
  public Optional<Key> readPrimaryKey(Connection connection) throws SQLException {
    return Key.mergeColumns(
            JdbcQueryRunner.queryRows(
                connection,
                "SHOW INDEX FROM " + quotedName + " WHERE Key_name = '" + PRIMARY_INDEX + "'",
                row ->
                    new Key(
                        PRIMARY_INDEX,
                        List.of(row.getString("Column_name")),
                        List.of(),
                        List.of())))
        .stream()
        .findFirst();
  }

  @Override
  public List<Key> readForeignKeys(Connection connection) throws SQLException {
    String sql =
        """
        SELECT table_name, constraint_name, column_name,
          referenced_table_schema, referenced_table_name, referenced_column_name
        FROM information_schema.key_column_usage
        WHERE table_schema = ? AND table_name = ? AND referenced_table_name IS NOT NULL
        ORDER BY constraint_name, ordinal_position\
        """;
    return Key.mergeColumns(
        queryRows(
            connection,
            sql,
            row ->
                new Key(
                    row.getString(2),
                    List.of(row.getString(3)),
                    List.of(row.getString(4), row.getString(5)),
                    List.of(row.getString(6)))));
  }

  @Override
  public List<Index> readIndexes(Connection connection) throws SQLException {
    return Index.mergeTerms(
        JdbcQueryRunner.queryRows(
            connection,
            "SHOW INDEX FROM " + quotedName,
            row ->
                new Index(
                    row.getString("Key_name"),
                    row.getInt("Non_unique") == 0,
                    List.of(formatTerm(row)),
                    row.getString("Index_type").toLowerCase(Locale.ROOT))));
  }

  /** Only MySQL has indexes on expressions, and the column Expression. */
  private static String formatTerm(ResultSet row) throws SQLException {
    String column = row.getString("Column_name");
    if (column == null) {
      return row.getString("Expression");
    }
    String prefixLength = row.getString("Sub_part");
    return prefixLength == null ? column : column + "(" + prefixLength + ")";
  }

  /** Runs a query on information_schema, whose first column is the table's name. */
  private <T> List<T> queryRows(
      Connection connection, String sql, JdbcQueryRunner.RowMapper<T> rowMapper)
      throws SQLException {
    return JdbcQueryRunner.queryRows(
            connection,
            sql,
            List.of(schema, table),
            row ->
                table.equals(row.getString(1))
                    ? Optional.of(rowMapper.read(row))
                    : Optional.<T>empty())
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }
}
