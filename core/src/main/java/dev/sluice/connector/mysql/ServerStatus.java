package dev.sluice.connector.mysql;

import dev.sluice.connector.SnapshotVerifier.CommitPosition;
import dev.sluice.connector.SnapshotVerifier.UnverifiedSnapshotException;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * What any user can read about a server's commits.
 *
 * <p>InnoDB increments the position's counter in each commit of changed rows, XA included, before
 * it removes the transaction from the set that a new snapshot cannot see. On MariaDB the counter is
 * the next transaction number (trx_t::write_serialisation_history), and on MySQL the number of redo
 * log reservations (log_buffer_reserve). Reads move neither. The binary log's position would miss
 * unlogged transactions, and MySQL refreshes its exported log sequence number only periodically.
 *
 * @param isIdle whether Threads_running counted only this query. MariaDB counts every thread that
 *     is not an idle session, including those of replication. MySQL's event scheduler counts as
 *     running although it commits no rows, because its thread can end while event_scheduler remains
 *     ON.
 * @param isConditionTrue the value of the condition that the query evaluated
 */
record ServerStatus(CommitPosition position, boolean isIdle, boolean isConditionTrue) {
  /** The end of a UUID has a random number that the server draws when it starts. */
  @SuppressWarnings("InlineFormatString")
  private static final String QUERY =
      """
      %s %s, variable_name, variable_value, @@hostname, @@port, SUBSTRING(UUID(), 20),
        @@innodb_read_only OR LOCATE('Vitess', VERSION()) > 0
      FROM %s.global_status WHERE variable_name IN ('%s', 'Threads_running', 'wsrep_connected',
        'Ongoing_anonymous_transaction_count', 'Innodb_redo_log_enabled', 'AuroraDb_commits')\
      """;

  private static final String MARIADB_COUNTER = "innodb_max_trx_id";
  private static final String MYSQL_COUNTER = "innodb_log_write_requests";

  /**
   * The columns that all rows of the query repeat.
   *
   * @param hasRemoteCommits whether commits reach the data without passing through this InnoDB
   */
  private record Settings(boolean isConditionTrue, String instanceId, boolean hasRemoteCommits) {}

  /**
   * Reads the status, and evaluates the SQL expression {@code condition} in the same round trip.
   * The lock on a table of that expression can queue behind DDL that waits for another connection
   * of the same snapshot, and the server cannot detect that deadlock. So it has a timeout of one
   * second.
   */
  static ServerStatus read(Connection connection, boolean mariaDb, String condition)
      throws SQLException {
    Map<String, String> variables = new HashMap<>();
    List<Settings> rows =
        JdbcQueryRunner.queryRows(
            connection,
            mariaDb
                ? QUERY.formatted(
                    "SET STATEMENT lock_wait_timeout = 1 FOR SELECT",
                    condition,
                    "information_schema",
                    MARIADB_COUNTER)
                : QUERY.formatted(
                    "SELECT /*+ SET_VAR(lock_wait_timeout = 1) */",
                    condition,
                    "performance_schema",
                    MYSQL_COUNTER),
            row -> {
              variables.put(row.getString(2).toLowerCase(Locale.ROOT), row.getString(3));
              return new Settings(
                  row.getBoolean(1),
                  row.getString(4) + ":" + row.getString(5) + "/" + row.getString(6),
                  row.getBoolean(7));
            });
    String counter = variables.getOrDefault(mariaDb ? MARIADB_COUNTER : MYSQL_COUNTER, "");
    // Aurora has replaced the redo log.
    if (!counter.matches("[1-9]\\d{0,17}")
        || rows.get(0).hasRemoteCommits()
        || variables.containsKey("auroradb_commits")
        || "OFF".equals(variables.get("innodb_redo_log_enabled"))) {
      throw new UnverifiedSnapshotException("the server has no counter of its commits", false);
    }
    Settings settings = rows.get(0);
    // The threads that apply Galera's transactions are not counted.
    return new ServerStatus(
        new CommitPosition(settings.instanceId(), Long.parseLong(counter)),
        "1".equals(variables.get("threads_running"))
            && (mariaDb || "0".equals(variables.get("ongoing_anonymous_transaction_count")))
            && !"ON".equals(variables.get("wsrep_connected")),
        rows.stream().allMatch(Settings::isConditionTrue));
  }

  /** Returns the sum of the session's status variables {@code names}. */
  static long sumSessionCounters(Connection connection, String... names) throws SQLException {
    String query =
        "SHOW SESSION STATUS WHERE variable_name IN ('" + String.join("', '", names) + "')";
    return JdbcQueryRunner.queryRows(connection, query, row -> row.getLong(2)).stream()
        .mapToLong(Long::longValue)
        .sum();
  }

  /** Throws unless the server is at {@code expected}. */
  void checkPosition(CommitPosition expected) throws UnverifiedSnapshotException {
    if (!position.instanceId().equals(expected.instanceId())) {
      throw new UnverifiedSnapshotException("the connections reached different servers", false);
    }
    if (position.counter() != expected.counter()) {
      throw new UnverifiedSnapshotException("the server is being written to", true);
    }
  }
}
