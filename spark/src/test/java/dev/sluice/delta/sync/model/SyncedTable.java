package dev.sluice.delta.sync.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;

/** A source table and its copy. */
record SyncedTable(SourceTable source, TargetTable target, SyncClient client) {
  /** Syncs only this table, on the calling thread. */
  void syncTable() {
    client.syncTable(source.getName());
  }

  TableState recordSourceState() {
    TableState state = source.readState();
    target.addSourceState(state);
    return state;
  }

  /** Verifies the new commits, of which the last must have the source's latest recorded state. */
  void requireCurrentCopy() {
    target.verifyNewCommits();
    target.requireLatestSourceState();
  }

  /** Returns a verifier of the next sync's result row, and of its commits. */
  Consumer<Row> createResultVerifier() {
    target.verifyNewCommits();
    TableState previousState = target.getState();
    List<String> previousOrder = target.getColumnOrder();
    return result -> {
      requireCurrentCopy();
      if (previousOrder.isEmpty() || previousOrder.equals(target.getColumnOrder())) {
        verifyStatus(result, previousState);
        verifyRowCounts(result, previousState);
      }
    };
  }

  private void verifyStatus(Row result, TableState previousState) {
    TableState state = target.getState();
    String status = result.getAs("status");
    assertThat(status)
        .as("The status in %s", result)
        .isEqualTo(
            previousState.equals(TableState.MISSING)
                ? "created"
                : state.equals(previousState) ? "unchanged" : "updated");
    boolean isIncremental =
        result.<Long>getAs("rows_fetched") < state.withoutMarkedRows().countRows();
    client
        .log()
        .addEvent("result: " + status + (isIncremental ? ", by checksums" : ", all rows fetched"));
  }

  private void verifyRowCounts(Row result, TableState previousState) {
    TableState state = target.getState();
    Set<String> keyColumns = source.getKeyColumns();
    if (keyColumns.isEmpty() || !state.columnTypes().equals(previousState.columnTypes())) {
      return;
    }
    Set<List<Object>> previousKeys = previousState.collectKeys(keyColumns);
    if (client.marksDeletes()) {
      assertThat(state.collectKeys(keyColumns).containsAll(previousKeys))
          .as("A row was deleted instead of marked")
          .isTrue();
    } else if (previousKeys.size() == previousState.countRows()) {
      Set<List<Object>> writtenKeys = state.subtract(previousState).collectKeys(keyColumns);
      long updatedCount = writtenKeys.stream().filter(previousKeys::contains).count();
      assertThat(
              Stream.of("rows_inserted", "rows_updated", "rows_deleted").map(result::<Long>getAs))
          .as("The counts in %s", result)
          .containsExactly(
              writtenKeys.size() - updatedCount,
              updatedCount,
              previousState.subtract(state).countRows() - updatedCount);
    }
  }
}
