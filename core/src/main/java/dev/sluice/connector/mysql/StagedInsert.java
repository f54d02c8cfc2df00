package dev.sluice.connector.mysql;

import dev.sluice.connector.write.TableWrite;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * An append to a table without transactions, in which a failed INSERT would leave its first rows.
 * The rows are collected in one temporary table, and validated by inserting them into a second one
 * that has the target's definition. One statement then copies them to the target.
 */
final class StagedInsert {
  /** A copy of the definition of another engine's table may refer to the same data. */
  private static final Set<String> LOCAL_ENGINES = Set.of("MyISAM", "Aria", "MEMORY");

  /**
   * The error codes for a missing privilege, for a partitioned table, for a disabled engine, and
   * for a temporary table that GTIDs forbid.
   */
  private static final Set<Integer> UNAVAILABLE_ERROR_CODES =
      Set.of(1044, 1142, 1478, 1562, 3161, 1787, 3748);

  /** In strict mode, max_heap_table_size must be a multiple of this. */
  private static final int HEAP_SIZE_UNIT = 1024;

  private final Connection connection;
  private final MySqlTarget target;
  private final TableWrite write;
  private final String rowsTable;
  private final String validationTable;

  /** The predicates for a row of {@link #validationTable} whose key the target has. */
  private final List<String> conflictPredicates = new ArrayList<>();

  private StagedInsert(Connection connection, MySqlTarget target, TableWrite write, int index) {
    this.connection = connection;
    this.target = target;
    this.write = write;
    this.rowsTable = MySqlTarget.qualifyName(target.schema(), "#sluice_rows_" + index);
    this.validationTable = MySqlTarget.qualifyName(target.schema(), "#sluice_validation_" + index);
  }

  /**
   * Creates the temporary tables. Returns empty if the server rejects them, or if a trigger could
   * make a row valid.
   *
   * @param index distinguishes the temporary tables of one connection
   */
  static Optional<StagedInsert> tryCreate(
      Connection connection, MySqlTarget target, TableWrite write, int index) throws SQLException {
    if (!LOCAL_ENGINES.contains(target.engine())
        || target.queryTriggers(connection).contains("BEFORE INSERT")) {
      return Optional.empty();
    }
    StagedInsert insert = new StagedInsert(connection, target, write, index);
    try {
      insert.createTables();
      return Optional.of(insert);
    } catch (SQLException e) {
      if (!UNAVAILABLE_ERROR_CODES.contains(e.getErrorCode())) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private void createTables() throws SQLException {
    if (target.engine().equals("MEMORY")) {
      // The target keeps the size limit of the session that created it.
      String limit =
          JdbcQueryRunner.queryRows(
                  connection,
                  "SELECT GREATEST(@@max_heap_table_size, 2 * MAX(max_data_length)) FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
                  List.of(target.schema(), target.table()),
                  row -> Long.toString(row.getLong(1) / HEAP_SIZE_UNIT * HEAP_SIZE_UNIT))
              .get(0);
      JdbcQueryRunner.execute(connection, "SET SESSION max_heap_table_size = " + limit);
    }
    JdbcQueryRunner.execute(
        connection,
        "CREATE TEMPORARY TABLE " + validationTable + " LIKE " + target.getQualifiedName());
    // The outer join makes the columns nullable, so that the target can replace a NULL by a
    // generated value.
    JdbcQueryRunner.execute(
        connection,
        "CREATE TEMPORARY TABLE %s ENGINE = MyISAM SELECT %s FROM (SELECT 1) one LEFT JOIN %s t ON FALSE LIMIT 0"
            .formatted(
                rowsTable,
                write.joinColumns(name -> "t." + MySqlDialect.quoteName(name)),
                target.getQualifiedName()));
  }

  /** Returns the qualified name of the table that the caller inserts the rows into. */
  String getRowsTable() {
    return rowsTable;
  }

  /** Throws if the target would reject a row. */
  void validateRows() throws SQLException {
    JdbcQueryRunner.execute(connection, "DO LAST_INSERT_ID(0)");
    JdbcQueryRunner.execute(connection, buildCopySql(validationTable));
    boolean hasGeneratedValues =
        !JdbcQueryRunner.queryStrings(connection, "SELECT LAST_INSERT_ID()").contains("0");
    Optional<String> generatedColumn =
        target.columns().stream()
            .filter(column -> hasGeneratedValues && column.isAutoIncrement())
            .map(MySqlTarget.Column::name)
            .findFirst();
    for (MySqlTarget.UniqueKey key : target.queryUniqueKeys(connection)) {
      String predicate =
          "(%1$s) IN (SELECT %1$s FROM %2$s)"
              .formatted(String.join(", ", key.terms()), target.getQualifiedName());
      if (generatedColumn.map(MySqlDialect::quoteName).filter(key.terms()::contains).isEmpty()) {
        checkNoConflict(key, predicate);
        conflictPredicates.add(predicate);
      } else if (write.columns().contains(generatedColumn.orElseThrow())) {
        // The target generates other values than the copy, so only the provided values can
        // conflict.
        checkNoConflict(
            key,
            "%s AND %2$s IN (SELECT %2$s FROM %3$s)"
                .formatted(
                    predicate, MySqlDialect.quoteName(generatedColumn.orElseThrow()), rowsTable));
      }
    }
  }

  private void checkNoConflict(MySqlTarget.UniqueKey key, String predicate) throws SQLException {
    String query = "SELECT 1 FROM " + validationTable + " WHERE " + predicate + " LIMIT 1";
    if (!JdbcQueryRunner.queryStrings(connection, query).isEmpty()) {
      throw new SQLException(
          "a new row duplicates an existing value of the key " + key.name(), "23000");
    }
  }

  /**
   * Copies the rows, of which there is at least one, and ignores an interrupt. The statement locks
   * the table, and checks the keys again before its first row.
   */
  void publishRows() throws SQLException {
    String guard =
        conflictPredicates.isEmpty()
            ? ""
            : " WHERE NOT EXISTS (SELECT 1 FROM %s WHERE %s)"
                .formatted(validationTable, String.join(" OR ", conflictPredicates));
    try (Statement statement = JdbcQueryRunner.createVerbatimStatement(connection)) {
      if (statement.executeLargeUpdate(buildCopySql(target.getQualifiedName()) + guard) == 0) {
        throw new SQLException("a concurrent statement inserted the key of a new row", "23000");
      }
    }
  }

  private String buildCopySql(String table) {
    return "INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s"
        .formatted(table, write.joinColumns(MySqlDialect::quoteName), rowsTable);
  }
}
