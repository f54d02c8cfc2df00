package dev.sluice.scan.lease;

import dev.sluice.connector.JdbcClient;
import dev.sluice.jdbc.ConnectionLimiter;
import dev.sluice.scan.ScanState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Blocks a statement until a snapshot connection is available, before it starts any task.
 *
 * <p>A snapshot's connection stays allocated between tasks. If snapshots held all connections,
 * tasks of other statements could block every core while waiting for one, and the statements that
 * hold the snapshots could never finish.
 */
final class StatementAdmission {
  private static final long POLL_MILLIS = 100;

  private final Map<ConnectionLimiter, Set<String>> admittedStatements = new HashMap<>();
  private final Predicate<String> isRunning;

  StatementAdmission(Predicate<String> isRunning) {
    this.isRunning = isRunning;
  }

  /**
   * Reserves one connection for reads without a snapshot. With a limit of 1, statements run
   * serially.
   */
  void awaitAdmission(ScanState scanState) throws InterruptedException {
    ConnectionLimiter limiter = scanState.getSource().getLimiter();
    boolean runsSerially =
        limiter.getReadLimit() == 1
            && scanState.getSource().getClient().getSnapshotScope()
                != JdbcClient.SnapshotScope.STATEMENT;
    // A pinned snapshot has its connection already.
    if (scanState.getPinnedSnapshot().isEmpty() && (runsSerially || scanState.needsSnapshot())) {
      awaitAdmission(limiter, scanState.getGroup().getStatementId());
    }
  }

  private synchronized void awaitAdmission(ConnectionLimiter limiter, String statementId)
      throws InterruptedException {
    Set<String> statementIds = admittedStatements.computeIfAbsent(limiter, key -> new HashSet<>());
    while (isRunning.test(statementId)) {
      admittedStatements.values().forEach(ids -> ids.removeIf(isRunning.negate()));
      // An admitted statement must not block, because another statement may be waiting for it.
      if (admittedStatements.values().stream().anyMatch(ids -> ids.contains(statementId))
          || statementIds.size() < Math.max(1, limiter.getReadLimit() - 1)) {
        statementIds.add(statementId);
        return;
      }
      wait(POLL_MILLIS);
    }
  }

  synchronized void onExecutionEnd() {
    notifyAll();
  }
}
