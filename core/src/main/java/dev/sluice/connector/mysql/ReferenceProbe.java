package dev.sluice.connector.mysql;

import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Detects a foreign key that references {@code target}. The catalog omits the keys of tables on
 * which the user has no privilege, but the server's execution of a statement depends on them.
 */
record ReferenceProbe(Connection connection, MySqlTarget target) {
  private static final Pattern GLOBAL_GRANT =
      Pattern.compile(
          "GRANT [A-Z_, ]*\\b(ALL PRIVILEGES|SELECT|REFERENCES)\\b[A-Z_, ]* ON \\*\\.\\* ");

  /** What a DELETE from the table does with the foreign key checks on. */
  enum Result {
    /** A foreign key references the table, and the DELETE may modify that key's table. */
    REFERENCED,
    /** It modifies no other table, and fails if it would orphan a row. */
    NO_CASCADE,
    UNKNOWN
  }

  /** Returns whether the catalog shows every foreign key of the server to the user. */
  boolean canListAllKeys() throws SQLException {
    List<String> grants = JdbcQueryRunner.queryStrings(connection, "SHOW GRANTS");
    return grants.stream().anyMatch(grant -> GLOBAL_GRANT.matcher(grant).lookingAt())
        && grants.stream()
            .noneMatch(grant -> grant.startsWith("REVOKE") || grant.startsWith("DENY"));
  }

  /** The table must not reference itself. */
  Result probeReferences() throws SQLException {
    boolean mariaDb =
        JdbcQueryRunner.queryStrings(connection, "SELECT VERSION()").get(0).contains("MariaDB");
    String emptyDelete = "DELETE FROM " + target.getQualifiedName() + " WHERE FALSE";
    long baseline =
        countOpenedTables("SELECT 1 FROM " + target.getQualifiedName() + " WHERE FALSE FOR UPDATE");
    // Besides the tables of triggers, MariaDB opens those that a DELETE can cascade to, and MySQL
    // 9.6 all referencing tables.
    boolean opensOtherTables = countOpenedTables(emptyDelete) > baseline;
    if (mariaDb) {
      return !opensOtherTables
          ? Result.NO_CASCADE
          : hasDeleteTrigger() ? Result.UNKNOWN : Result.REFERENCED;
    }
    JdbcQueryRunner.execute(connection, "SET foreign_key_checks = 0");
    Result result;
    if (opensOtherTables) {
      // MySQL lists triggers only to a user with the privilege TRIGGER.
      result = countOpenedTables(emptyDelete) > baseline ? Result.UNKNOWN : Result.REFERENCED;
    } else {
      // Earlier versions cascade inside InnoDB.
      result = probeWithReplace();
    }
    JdbcQueryRunner.execute(connection, "SET foreign_key_checks = 1");
    return result;
  }

  private boolean hasDeleteTrigger() throws SQLException {
    return target.queryTriggers(connection).stream()
        .anyMatch(trigger -> trigger.endsWith("DELETE"));
  }

  private long countOpenedTables(String sql) throws SQLException {
    return measureCounters(sql, "Table_open_cache_hits", "Table_open_cache_misses");
  }

  /** Runs {@code sql}, and returns the increase of the session's {@code counters}. */
  private long measureCounters(String sql, String... counters) throws SQLException {
    long sumBefore = ServerStatus.sumSessionCounters(connection, counters);
    JdbcQueryRunner.execute(connection, sql);
    return ServerStatus.sumSessionCounters(connection, counters) - sumBefore;
  }

  /**
   * Replaces one row with itself, and rolls that back. For a table with one unique key and no
   * DELETE trigger, the server deletes the old row only if a foreign key references the table, and
   * otherwise updates it.
   */
  private Result probeWithReplace() throws SQLException {
    if (target.columns().stream().noneMatch(MySqlTarget.Column::inKey)
        || target.queryUniqueKeys(connection).size() != 1
        || hasDeleteTrigger()) {
      return Result.UNKNOWN;
    }
    String columns =
        target.columns().stream()
            .filter(column -> !column.isGenerated())
            .map(column -> MySqlDialect.quoteName(column.name()))
            .collect(Collectors.joining(", "));
    String replace =
        "REPLACE INTO %1$s (%2$s) SELECT %2$s FROM %1$s LIMIT 1"
            .formatted(target.getQualifiedName(), columns);
    JdbcQueryRunner.execute(connection, "SAVEPOINT before_replace");
    try {
      long deleteCount = measureCounters(replace, "Handler_delete");
      JdbcQueryRunner.execute(connection, "ROLLBACK TO before_replace");
      return deleteCount > 0 ? Result.REFERENCED : Result.NO_CASCADE;
    } catch (SQLException e) {
      // Strict mode, a constraint or a trigger may reject an old row.
      if (!String.valueOf(e.getSQLState()).matches("(01|22|23|45)...")) {
        throw e;
      }
      return Result.UNKNOWN;
    }
  }
}
