package dev.sluice.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class QueryHistoryTest {
  private static StatementRecord addStatement(QueryHistory history, String text) {
    StatementRecord statement = new StatementRecord(history, "session", text);
    history.addRecord(statement);
    return statement;
  }

  private static List<String> listTexts(QueryHistory history) {
    return history.listStatements().stream().map(StatementRecord.Snapshot::text).toList();
  }

  private static void recordFetch(StatementRecord statement, String sql) {
    statement.recordRemoteStatement(
        sql,
        () -> RemoteStatement.of("connection 'shop'", sql, "orders", false),
        new RemoteStatement.Metrics(1, 10, 0, 1));
  }

  @Test
  void evictsOldestFinishedStatementsAboveRowLimit() {
    QueryHistory history = new QueryHistory(3, Long.MAX_VALUE);
    addStatement(history, "running");
    for (String text : List.of("a", "b", "c", "d")) {
      addStatement(history, text).finishExecution(0, null);
    }

    assertThat(listTexts(history)).containsExactly("running", "c", "d");
  }

  @Test
  void countsRemoteStatementsThatArriveAfterTheEndInSizeLimit() {
    QueryHistory history = new QueryHistory(100, 20_000);
    addStatement(history, "x".repeat(5000)).finishExecution(0, null);
    StatementRecord latest = addStatement(history, "latest");
    latest.finishExecution(0, null);
    assertThat(listTexts(history)).hasSize(2);

    recordFetch(latest, "x".repeat(5000));

    assertThat(listTexts(history)).containsExactly("latest");
  }

  @Test
  void limitsRemoteStatementsButNotTheirTotals() {
    StatementRecord statement = addStatement(new QueryHistory(1, Long.MAX_VALUE), "CALL");
    for (int i = 0; i < 150; i++) {
      recordFetch(statement, i + " ".repeat(10_000));
    }

    assertThat(statement.takeSnapshot().fetchTotals().rowCount()).isEqualTo(150);
    assertThat(statement.getRemoteStatements())
        .hasSize(100)
        .allMatch(remote -> remote.sql().length() == 10_000 && remote.connection().equals("shop"));
  }
}
