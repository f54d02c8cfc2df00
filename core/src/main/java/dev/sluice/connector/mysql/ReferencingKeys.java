package dev.sluice.connector.mysql;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The foreign keys that reference a table during its overwrite. MySQL checks them row by row, and
 * would cascade the DELETE of a row that is about to be inserted again. So the rows are deleted
 * with the checks off, and each key is verified before the commit.
 */
final class ReferencingKeys {
  private static final String KEY_COLUMNS_QUERY =
      """
      SELECT constraint_name, table_schema, table_name, referenced_table_schema, referenced_table_name,
             column_name, referenced_column_name
      FROM information_schema.key_column_usage WHERE referenced_table_schema = ? AND referenced_table_name = ?\
      """;

  private record Key(String name, String childTable, String parentTable) {}

  private record ColumnPair(Key key, String childColumn, String parentColumn) {}

  private final Connection connection;
  private final Map<Key, List<ColumnPair>> uncheckedKeys = new LinkedHashMap<>();

  ReferencingKeys(Connection connection) {
    this.connection = connection;
  }

  /** Deletes every row of {@code target}, and no row of another table. */
  void deleteAllRows(MySqlTarget target) throws SQLException {
    String delete = "DELETE FROM " + target.getQualifiedName();
    if (JdbcQueryRunner.queryStrings(connection, "SELECT @@foreign_key_checks + 0").contains("0")) {
      JdbcQueryRunner.execute(connection, delete);
      return;
    }
    List<ColumnPair> columns = findKeyColumns(target);
    uncheckedKeys.putAll(columns.stream().collect(Collectors.groupingBy(ColumnPair::key)));
    ReferenceProbe probe = new ReferenceProbe(connection, target);
    if (!probe.canListAllKeys()) {
      if (columns.stream()
          .anyMatch(pair -> !pair.key().childTable().equals(pair.key().parentTable()))) {
        throw createUnverifiableError(target);
      }
      ReferenceProbe.Result result =
          columns.isEmpty() ? probe.probeReferences() : ReferenceProbe.Result.UNKNOWN;
      if (result == ReferenceProbe.Result.REFERENCED) {
        throw createUnverifiableError(target);
      }
      if (result == ReferenceProbe.Result.NO_CASCADE) {
        JdbcQueryRunner.execute(connection, delete);
        return;
      }
      if (columns.isEmpty()) {
        // This fails on a key that restricts the DELETE, and the rollback undoes any cascade.
        JdbcQueryRunner.execute(connection, "SAVEPOINT before_delete");
        JdbcQueryRunner.execute(connection, delete);
        JdbcQueryRunner.execute(connection, "ROLLBACK TO before_delete");
      }
    }
    JdbcQueryRunner.execute(connection, "SET foreign_key_checks = 0");
    JdbcQueryRunner.execute(connection, delete);
    JdbcQueryRunner.execute(connection, "SET foreign_key_checks = 1");
  }

  private static SluiceException createUnverifiableError(MySqlTarget target) {
    return new SluiceException(
        ErrorCondition.UNSUPPORTED_OPERATION,
        ("Cannot overwrite %s: a foreign key references it, and the user cannot list all foreign keys. The table is unchanged."
                + " Grant REFERENCES ON *.*, and SELECT on each referencing table.")
            .formatted(target.getQualifiedName()));
  }

  private List<ColumnPair> findKeyColumns(MySqlTarget target) throws SQLException {
    return JdbcQueryRunner.queryRows(
        connection,
        KEY_COLUMNS_QUERY,
        List.of(target.schema(), target.table()),
        row ->
            new ColumnPair(
                new Key(
                    row.getString(1),
                    MySqlTarget.qualifyName(row.getString(2), row.getString(3)),
                    MySqlTarget.qualifyName(row.getString(4), row.getString(5))),
                "c." + MySqlDialect.quoteName(row.getString(6)),
                "p." + MySqlDialect.quoteName(row.getString(7))));
  }

  /** Throws if a row references a key that no longer exists. */
  void verifyKeys() throws SQLException {
    for (Map.Entry<Key, List<ColumnPair>> entry : uncheckedKeys.entrySet()) {
      Key key = entry.getKey();
      List<ColumnPair> columns = entry.getValue();
      // A locking read sees the latest commits, which the transaction's snapshot may not.
      String orphanQuery =
          "SELECT 1 FROM %s c LEFT JOIN %s p ON %s WHERE %s IS NULL AND %s LIMIT 1 LOCK IN SHARE MODE"
              .formatted(
                  key.childTable(),
                  key.parentTable(),
                  joinPredicates(columns, pair -> pair.childColumn() + " = " + pair.parentColumn()),
                  columns.get(0).parentColumn(),
                  joinPredicates(columns, pair -> pair.childColumn() + " IS NOT NULL"));
      if (!JdbcQueryRunner.queryStrings(connection, orphanQuery).isEmpty()) {
        throw new SQLException(
            "the new rows violate the foreign key %s of %s: a referenced key is missing"
                .formatted(key.name(), key.childTable()),
            "23000");
      }
    }
  }

  private static String joinPredicates(
      List<ColumnPair> columns, Function<ColumnPair, String> toPredicate) {
    return columns.stream().map(toPredicate).collect(Collectors.joining(" AND "));
  }
}
