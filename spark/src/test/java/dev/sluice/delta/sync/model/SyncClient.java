package dev.sluice.delta.sync.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.Row;

/** Calls the procedures for one history, and throws if a table fails. */
record SyncClient(
    HistoryEnvironment environment, HistoryLog log, String targetSchema, boolean marksDeletes) {
  static final int TIMEOUT_SECONDS = 120;

  /** Syncs the tables whose names start with t. The others are staged partitions and copies. */
  List<Row> syncSchema() {
    return callSync(formatSchemaArguments());
  }

  CompletableFuture<List<Row>> startSchemaSync() {
    return CompletableFuture.supplyAsync(this::syncSchema, Thread.ofPlatform()::start)
        .orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS);
  }

  /** A single table is synced on the calling thread, which may have hooks. */
  void syncTable(String name) {
    callSync(
        "'db.%1$s.%3$s', 'lake.%2$s.%3$s'"
            .formatted(environment.database().getSchemaName(), targetSchema, name));
  }

  void requireEqualSchemas() {
    assertThat(callProcedure("diff", formatSchemaArguments()))
        .isNotEmpty()
        .allSatisfy(
            row -> assertThat(row.<String>getAs("status")).as("%s", row).isEqualTo("equal"));
  }

  private String formatSchemaArguments() {
    return "'db.%s', 'lake.%s', tables => 't*'"
        .formatted(environment.database().getSchemaName(), targetSchema);
  }

  private List<Row> callSync(String arguments) {
    log.addEvent("sync");
    return callProcedure(
        "sync",
        arguments + ", allow_mass_delete => true" + (marksDeletes ? ", deletes => 'mark'" : ""));
  }

  private List<Row> callProcedure(String name, String arguments) {
    List<Row> results =
        environment.syncSession().sql("CALL sys." + name + "(" + arguments + ")").collectAsList();
    for (Row result : results) {
      log.addLine("  " + result);
      assertThat(result.<String>getAs("error")).as("The error of sys." + name).isNull();
    }
    return results;
  }
}
