package dev.sluice.connector.mysql;

import dev.sluice.connector.write.TargetTable;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The catalog properties of a write's target table.
 *
 * @param engine empty for a view
 */
record MySqlTarget(
    String schema,
    String table,
    String engine,
    boolean transactional,
    boolean utcSession,
    List<Column> columns) {
  private static final String IDENTIFIER = "(`(?:[^`]|``)++`|\"(?:[^\"]|\"\")++\"|[^\\s.`\"()]++)";
  private static final Pattern NAME =
      Pattern.compile("(?:" + IDENTIFIER + "\\s*\\.\\s*)?" + IDENTIFIER);

  private static final String PROPERTIES_QUERY =
      """
      SELECT t.table_schema, t.table_name, COALESCE(t.engine, ''), COALESCE(e.transactions = 'YES', 0),
             @@time_zone IN ('+00:00', 'UTC') OR (@@time_zone = 'SYSTEM' AND @@system_time_zone = 'UTC')
      FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine
      WHERE t.table_schema = ? AND t.table_name = ?\
      """;

  /** One row of SHOW COLUMNS. */
  record Column(String name, String type, boolean inKey, String extra) {
    boolean isAutoIncrement() {
      return extra.contains("auto_increment");
    }

    boolean isGenerated() {
      return extra.matches(".*(virtual|stored|persistent).*");
    }
  }

  /** A unique index, with the SQL expression of each of its key parts. */
  record UniqueKey(String name, List<String> terms) {}

  static MySqlTarget describeTable(Connection connection, String dbtable) throws SQLException {
    Matcher name = NAME.matcher(dbtable);
    if (!name.matches()) {
      throw new SQLException("the option dbtable is not a table name", "42000");
    }
    List<Column> columns =
        JdbcQueryRunner.queryRows(
            connection,
            "SHOW COLUMNS FROM " + dbtable,
            row ->
                new Column(
                    row.getString(1),
                    row.getString(2).toLowerCase(Locale.ROOT).replaceFirst("(?s)\\W.*", ""),
                    "PRI".equals(row.getString(4)),
                    String.valueOf(row.getString(6)).toLowerCase(Locale.ROOT)));
    String schema =
        name.group(1) == null
            ? JdbcQueryRunner.queryStrings(connection, "SELECT DATABASE()").get(0)
            : unquote(name.group(1));
    String table = unquote(name.group(2));
    // A temporary table of sessionInitStatement is not listed.
    return JdbcQueryRunner.queryRows(
            connection,
            PROPERTIES_QUERY,
            List.of(schema, table),
            row ->
                new MySqlTarget(
                    row.getString(1),
                    row.getString(2),
                    row.getString(3),
                    row.getBoolean(4),
                    row.getBoolean(5),
                    columns))
        .stream()
        .findFirst()
        .orElseThrow(() -> new SQLException("information_schema does not list the table", "42S02"));
  }

  private static String unquote(String identifier) {
    String quote = identifier.substring(0, 1);
    return "`\"".contains(quote)
        ? identifier.substring(1, identifier.length() - 1).replace(quote + quote, quote)
        : identifier;
  }

  static String qualifyName(String schema, String table) {
    return MySqlDialect.quoteName(schema) + "." + MySqlDialect.quoteName(table);
  }

  String getQualifiedName() {
    return qualifyName(schema, table);
  }

  /** Returns the timing and event of each trigger that the user can see, as in "BEFORE INSERT". */
  List<String> queryTriggers(Connection connection) throws SQLException {
    return JdbcQueryRunner.queryRows(
        connection,
        "SELECT action_timing, event_manipulation FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?",
        List.of(schema, table),
        row -> row.getString(1) + " " + row.getString(2));
  }

  List<UniqueKey> queryUniqueKeys(Connection connection) throws SQLException {
    Map<String, List<String>> termsByKey = new LinkedHashMap<>();
    JdbcQueryRunner.queryRows(
            connection,
            "SHOW INDEX FROM " + getQualifiedName() + " WHERE Non_unique = 0",
            row -> Map.entry(row.getString("Key_name"), formatKeyPart(row)))
        .forEach(part ->
            termsByKey
                .computeIfAbsent(part.getKey(), name -> new ArrayList<>())
                .add(part.getValue()));
    return termsByKey.entrySet().stream()
        .map(key -> new UniqueKey(key.getKey(), key.getValue()))
        .toList();
  }

  /** The catalog's text of an expression is not valid SQL, so such a key part equals no value. */
  private static String formatKeyPart(ResultSet row) throws SQLException {
    String column = row.getString("Column_name");
    if (column == null) {
      return "NULL";
    }
    int prefixLength = row.getInt("Sub_part");
    String quotedName = MySqlDialect.quoteName(column);
    return prefixLength == 0 ? quotedName : "LEFT(" + quotedName + ", " + prefixLength + ")";
  }

  TargetTable toTargetTable() {
    String reason =
        engine.isEmpty() ? "it is a view" : "its engine, " + engine + ", has no transactions";
    return new TargetTable(
        TargetTable.RowFormat.VALUES_LIST,
        columns.stream().collect(Collectors.toMap(Column::name, Column::type)),
        columns.stream().filter(Column::isGenerated).map(Column::name).collect(Collectors.toSet()),
        transactional ? Optional.empty() : Optional.of(reason),
        utcSession);
  }
}
