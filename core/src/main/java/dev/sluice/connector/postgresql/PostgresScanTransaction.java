package dev.sluice.connector.postgresql;

import dev.sluice.connector.PlannerHint;
import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.ReadTransaction.RetryReason;
import dev.sluice.connector.ScanStatement;
import dev.sluice.connector.TableRewrittenException;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The transaction of a scan that shares its snapshot with no other. It opens in one round trip. */
record PostgresScanTransaction(PostgresSession session, LockPlan locks, List<String> settings)
    implements ReadTransaction {
  /**
   * From this attempt on, a table that cannot be locked by name keeps changing. READ COMMITTED
   * takes the scan's snapshot after the probes' locks. It is not the first choice, because a
   * volatile function in a view then takes snapshots of its own.
   */
  private static final int READ_COMMITTED_ATTEMPT = 3;

  private static final int MAX_ATTEMPTS = 10;

  /** From this width on, a row's send buffers can exceed glibc's initial trim threshold. */
  private static final int MIN_WIDE_COLUMN_COUNT = 64;

  /**
   * The planner charges each row for the branches that make an expression exact, which few rows
   * reach. That cost triggers JIT optimization, which takes up to seconds for long expressions.
   */
  private static final int MIN_SQL_LENGTH_WITHOUT_JIT = 1_000;

  static PostgresScanTransaction of(PostgresSession session, ScanStatement scan) {
    return new PostgresScanTransaction(session, LockPlan.of(List.of(scan)), buildSettings(scan));
  }

  /** Returns the settings that apply to one scan only. */
  static List<String> buildSettings(ScanStatement scan) {
    List<String> settings = new ArrayList<>();
    if (!LockPlan.readsOtherRelations(scan)) {
      // No view runs, so this affects only allowlisted functions and the cost of printing values.
      settings.add("SET LOCAL TimeZone = 'UTC'");
    }
    if (scan.plannerHint() == PlannerHint.DISABLE_NESTED_LOOP) {
      // An unavoidable nested loop gets a very high cost, which would trigger seconds of JIT
      // compilation.
      settings.addAll(List.of("SET LOCAL enable_nestloop = off", "SET LOCAL jit = off"));
    }
    if (scan.plannerHint() == PlannerHint.PREFER_PARALLEL_WORKERS) {
      // By default, passing a row between processes is costed at three times its scan, although
      // both take about equally long. That rules out partial aggregates with many groups.
      settings.add(
          "SELECT set_config('parallel_tuple_cost',"
              + " (current_setting('parallel_tuple_cost')::float8 / 3)::text, true)");
    }
    if (scan.sql().length() >= MIN_SQL_LENGTH_WITHOUT_JIT) {
      settings.add("SET LOCAL jit = off");
    }
    if (scan.columnCount() >= MIN_WIDE_COLUMN_COUNT) {
      // The server allocates 1 KB for each value. Until the process has freed one larger block,
      // glibc may return that memory to the kernel after every row, which doubles the scan's time.
      settings.add("SELECT octet_length(repeat(repeat('x', 4096), " + scan.columnCount() + "))");
    }
    return settings;
  }

  @Override
  public void open(Connection connection) throws SQLException {
    List<String> statements =
        session.buildBegin(
            locks.attempt() < READ_COMMITTED_ATTEMPT ? "REPEATABLE READ" : "READ COMMITTED",
            locks.buildLockStatements(),
            !locks.probes().isEmpty());
    statements.addAll(settings);
    statements.addAll(locks.buildCheckStatements(session, locks.getPhase(), List.of()));
    SnapshotCheck check;
    try {
      check = SnapshotCheck.run(connection, statements);
    } catch (SQLException e) {
      LockPlan retry =
          locks.findRetry(e).filter(plan -> plan.attempt() <= MAX_ATTEMPTS).orElseThrow(() -> e);
      abort(connection);
      throw new TableRewrittenException(List.of(), withLocks(retry));
    }
    if (!check.changedTables().isEmpty()) {
      abort(connection);
      throw createRetryException(check);
    }
  }

  /** A function in a view locks its tables only while the scan runs. */
  @Override
  public void close(Connection connection) throws SQLException {
    if (locks.probes().isEmpty()) {
      abort(connection);
      return;
    }
    SnapshotCheck check =
        SnapshotCheck.run(
            connection,
            List.of(
                SnapshotCheck.buildRelationQuery(session, SnapshotCheck.Phase.AFTER_READ),
                "ROLLBACK"));
    if (!check.changedTables().isEmpty()) {
      throw createRetryException(check);
    }
  }

  @Override
  public void abort(Connection connection) throws SQLException {
    JdbcQueryRunner.execute(connection, "ROLLBACK");
  }

  @Override
  public Optional<RetryReason> findRetryReason(SQLException failure) {
    // Class 42 has the errors for a missing table or column, and for a type mismatch.
    String state = String.valueOf(failure.getSQLState());
    return state.startsWith("42") && !state.equals(LockPlan.INSUFFICIENT_PRIVILEGE)
        ? Optional.of(RetryReason.SCHEMA_CHANGED)
        : Optional.empty();
  }

  private TableRewrittenException createRetryException(SnapshotCheck check) {
    return new TableRewrittenException(
        check.changedTables().keySet(),
        locks.attempt() < MAX_ATTEMPTS ? withLocks(locks.escalate(check)) : null);
  }

  private ReadTransaction withLocks(LockPlan newLocks) {
    return new PostgresScanTransaction(session, newLocks, settings);
  }
}
