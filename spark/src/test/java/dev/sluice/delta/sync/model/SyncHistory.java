package dev.sluice.delta.sync.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.testing.CommitBarrier;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RuntimeConfig;

/** One seeded sequence of source changes, target edits and syncs. */
final class SyncHistory {
  /** Spark would spend most of a history on compiling code and replanning for a few rows. */
  static final Map<String, String> INTERPRETED_SETTINGS =
      Map.of(
          "spark.sql.codegen.wholeStage", "false",
          "spark.sql.codegen.factoryMode", "NO_CODEGEN",
          "spark.sql.adaptive.enabled", "false",
          "spark.sql.ui.explainMode", "simple");

  private static final int ROUND_COUNT = 4;
  private static final int CONCURRENT_TRANSACTION_COUNT = 6;

  /** More than the number of {@link SyncSteps} in a sync of one table. */
  private static final int STEP_COUNT = 60;

  private final HistoryEnvironment environment;
  private final SourceSession source;
  private final HistoryLog log;
  private final Random random;
  private final SyncClient client;
  private final List<SyncedTable> tables = new ArrayList<>();
  private long lastSyncNanos = TimeUnit.MILLISECONDS.toNanos(500);

  SyncHistory(HistoryEnvironment environment, SourceSession source, long seed) {
    this.environment = environment;
    this.source = source;
    log = source.getLog();
    // Consecutive seeds give java.util.Random nearly the same first values.
    random = new Random(new SplittableRandom(seed).nextLong());
    client =
        new SyncClient(environment, log, "h" + Long.toUnsignedString(seed), random.nextInt(8) == 0);
  }

  void run() throws Exception {
    boolean usesSparkDefaults = random.nextInt(16) == 0;
    configureSession(usesSparkDefaults);
    createTables(usesSparkDefaults);
    for (int round = 0; round < ROUND_COUNT; round++) {
      runRandomSync();
      for (int changeCount = random.nextInt(5); changeCount > 0; changeCount--) {
        applyRandomChange();
      }
    }
    source.endTransaction("COMMIT");
    syncAndVerify();
    if (usesSparkDefaults) {
      client.requireEqualSchemas();
    }
    for (SyncedTable table : tables) {
      table.target().verifyWithSpark();
      table.source().dropTables();
    }
    if (source.isPostgres()) {
      source.executeAndCommit("DROP TYPE mood");
    }
    environment.checkSession().sql("DROP SCHEMA lake." + client.targetSchema() + " CASCADE");
  }

  private void configureSession(boolean usesSparkDefaults) {
    RuntimeConfig conf = environment.syncSession().conf();
    if (usesSparkDefaults) {
      log.addEvent("history: Spark's defaults, and sys.diff");
      INTERPRETED_SETTINGS.keySet().forEach(conf::unset);
    } else {
      INTERPRETED_SETTINGS.forEach(conf::set);
    }
    // Above this size, a sync writes deletion vectors instead of rewriting the table.
    String maxRewriteSize = random.nextBoolean() ? "0" : "1m";
    log.addEvent("history: maxRewriteSize=" + maxRewriteSize);
    conf.set("spark.sluice.sync.maxRewriteSize", maxRewriteSize);
    if (client.marksDeletes()) {
      log.addEvent("history: marked deletes");
    }
  }

  private void createTables(boolean readsFeedsWithSpark) {
    if (source.isPostgres()) {
      source.executeAndCommit("CREATE TYPE mood AS ENUM ('low', 'high')");
    }
    for (String name : random.nextInt(5) == 0 ? List.of("t0", "t1") : List.of("t0")) {
      SourceTable table = new SourceTable(source, random, name);
      table.prepareBulkOperations();
      tables.add(
          new SyncedTable(table, new TargetTable(client, name, readsFeedsWithSpark), client));
    }
  }

  private void applyRandomChange() throws IOException {
    SyncedTable table = chooseTable();
    switch (random.nextInt(16)) {
      case 0, 1 -> {
        source.beginTransaction();
        table.source().getDml().applyRandomDml();
        table.source().getDml().insertAndCommit();
      }
      case 2 -> source.endTransaction(random.nextInt(4) == 0 ? "ROLLBACK" : "COMMIT");
      case 3, 4 -> {
        log.addEvent("source: schema change");
        source.endTransaction("COMMIT");
        // A marked row must keep its values, so a sync may reject the other changes.
        if (client.marksDeletes()) {
          table.source().addColumnWithoutOtherChange();
        } else {
          table.source().applyRandomDdl();
        }
      }
      case 5, 6 -> {
        source.endTransaction("COMMIT");
        table.source().applyRandomBulkOperation(!client.marksDeletes());
      }
      case 7 -> {
        if (random.nextInt(4) == 0) {
          table.target().corruptSyncState(random.nextBoolean());
        } else {
          table.target().applyRandomEdit(random, client.marksDeletes());
        }
      }
      case 8 -> renameEnumLabel();
      default -> table.source().getDml().applyRandomDml();
    }
  }

  /** Changes the values that every table reads, without writing to any table. */
  private void renameEnumLabel() {
    if (source.isPostgres()) {
      log.addEvent("source: renamed enum label");
      source.executeAndCommit(
          "DO $$ BEGIN EXECUTE format('ALTER TYPE mood RENAME VALUE %1$L TO %2$L', enum_first(NULL::mood), enum_first(NULL::mood) || 'er'); END $$");
    }
  }

  private void runRandomSync() throws Exception {
    switch (random.nextInt(24)) {
      case 0 -> abortSyncAtCommit();
      case 1, 2 -> killSyncAtStep();
      case 3 -> interruptSync(true);
      case 4 -> interruptSync(false);
      case 5 -> overtakeSync();
      case 6 -> overtakeSyncAfterUndo();
      case 7 -> editTargetDuringSync();
      case 8 -> syncDuringWrites();
      case 9 -> syncTwiceAtOnce();
      case 10 -> syncAndRestoreDump();
      default -> syncAndVerify();
    }
  }

  private void syncAndVerify() {
    if (source.isTransactionOpen()) {
      log.addEvent("sync: during an open transaction");
    }
    recordSourceStates();
    List<Consumer<Row>> verifiers = tables.stream().map(SyncedTable::createResultVerifier).toList();
    long startNanos = System.nanoTime();
    List<Row> results = client.syncSchema();
    lastSyncNanos = System.nanoTime() - startNanos;
    assertThat(results).hasSameSizeAs(tables);
    for (int i = 0; i < tables.size(); i++) {
      verifiers.get(i).accept(results.get(i));
    }
  }

  /** The restore reverts rows that the sync has copied, and replaces every table. */
  private void syncAndRestoreDump() throws IOException {
    if (!DatabaseDump.isSupported(source.getType())) {
      syncAndVerify();
      return;
    }
    source.endTransaction("COMMIT");
    try (DatabaseDump dump = DatabaseDump.create(environment.database())) {
      chooseTable().source().getDml().applyRandomDml();
      syncAndVerify();
      log.addEvent("source: restored by the vendor's programs");
      dump.restoreDatabase();
    }
  }

  /** Fails every commit attempt, after the sync has written its files. */
  private void abortSyncAtCommit() {
    SyncedTable table = chooseChangedTable();
    log.addEvent("sync: aborted at its commit");
    assertThat(
            catchThrowable(() ->
                CommitBarrier.runWithCommitHook(
                    () -> {
                      throw new IllegalStateException("The test aborts this commit.");
                    },
                    table::syncTable)))
        .hasMessageContaining("The test aborts this commit.");
    verifyCommits();
  }

  private void killSyncAtStep() {
    SyncedTable table = chooseChangedTable();
    int stepIndex = random.nextInt(STEP_COUNT);
    log.addLine("-- kill at step " + stepIndex);
    if (SyncSteps.killAtStep(stepIndex, table::syncTable)) {
      log.addEvent("sync: killed at a file operation");
    }
    verifyCommits();
  }

  /** Cancels a sync at a random moment, or terminates its connections to the source. */
  private void interruptSync(boolean cancelsJobs) throws InterruptedException {
    recordSourceStates();
    log.addEvent(cancelsJobs ? "sync: cancelled" : "sync: disconnected");
    SparkContext context = environment.syncSession().sparkContext();
    String jobGroup = UUID.randomUUID().toString();
    Thread thread =
        Thread.ofPlatform()
            .start(() -> {
              context.setJobGroup(jobGroup, null, true);
              catchThrowable(client::syncSchema);
            });
    thread.join(Duration.ofNanos((long) (random.nextDouble() * lastSyncNanos)));
    if (cancelsJobs) {
      context.cancelJobGroupAndFutureJobs(jobGroup);
      thread.interrupt();
    } else {
      source.terminateOtherConnections();
    }
    assertThat(thread.join(Duration.ofSeconds(SyncClient.TIMEOUT_SECONDS)))
        .as("The sync ended")
        .isTrue();
    verifyCommits();
  }

  /** While a sync is suspended, the source changes, and a second sync copies that. */
  private void overtakeSync() {
    source.endTransaction("COMMIT");
    SyncedTable table = chooseChangedTable();
    log.addEvent("sync: overtaken");
    overtakeSync(table, table.source().getDml()::applyRandomDml);
  }

  /**
   * The second sync finds the copy equal to the source, and so has no rows to commit. The suspended
   * one still has the change that was undone.
   */
  private void overtakeSyncAfterUndo() {
    source.endTransaction("COMMIT");
    syncAndVerify();
    SyncedTable table = chooseTable();
    Runnable undoChange = table.source().getDml().applyReversibleChange();
    table.recordSourceState();
    log.addEvent("sync: overtaken after its change was undone");
    overtakeSync(table, undoChange);
  }

  private void overtakeSync(SyncedTable table, Runnable sourceChange) {
    suspendSync(
        table,
        () -> {
          sourceChange.run();
          table.recordSourceState();
          table.syncTable();
          table.requireCurrentCopy();
        });
  }

  private void editTargetDuringSync() {
    SyncedTable table = chooseChangedTable();
    log.addEvent("sync: during an edit of the target");
    suspendSync(table, () -> table.target().applyRandomEdit(random, client.marksDeletes()));
  }

  private void suspendSync(SyncedTable table, Runnable concurrentAction) {
    int stepIndex = random.nextInt(STEP_COUNT);
    if (stepIndex % 3 == 0) {
      log.addEvent("sync: suspended after its snapshot");
      SyncSteps.suspendAfterSnapshot(table::syncTable, concurrentAction);
    } else {
      log.addLine("-- suspend at step " + stepIndex);
      SyncSteps.suspendAtStep(stepIndex, table::syncTable, concurrentAction);
    }
    table.requireCurrentCopy();
  }

  private void syncTwiceAtOnce() {
    recordSourceStates();
    log.addEvent("sync: two at once");
    CompletableFuture.allOf(client.startSchemaSync(), client.startSchemaSync()).join();
    tables.forEach(SyncedTable::requireCurrentCopy);
  }

  /** On PostgreSQL, all tables of the run must have the state after the same transaction. */
  private void syncDuringWrites() {
    source.endTransaction("COMMIT");
    List<List<TableState>> databaseStates = new ArrayList<>(List.of(recordSourceStates()));
    log.addEvent("sync: during writes");
    CompletableFuture<List<Row>> sync = client.startSchemaSync();
    for (int i = 0; i < CONCURRENT_TRANSACTION_COUNT; i++) {
      LockSupport.parkNanos(
          (long) (random.nextDouble() * lastSyncNanos / CONCURRENT_TRANSACTION_COUNT));
      source.beginTransaction();
      for (SyncedTable table : tables) {
        table.source().getDml().applyRandomDml();
        table.source().getDml().applyRandomDml();
      }
      source.endTransaction("COMMIT");
      databaseStates.add(recordSourceStates());
    }
    sync.join();
    verifyCommits();
    List<TableState> targetStates =
        tables.stream().map(table -> table.target().getState().withoutMarkedRows()).toList();
    for (int i = 0; i < tables.size(); i++) {
      int tableIndex = i;
      assertThat(databaseStates.stream().map(states -> states.get(tableIndex)))
          .as("The states of the source table during the sync")
          .contains(targetStates.get(i));
    }
    if (source.isPostgres()) {
      assertThat(databaseStates).as("The states of all source tables").contains(targetStates);
    }
  }

  private List<TableState> recordSourceStates() {
    return tables.stream().map(SyncedTable::recordSourceState).toList();
  }

  private void verifyCommits() {
    tables.forEach(table -> table.target().verifyNewCommits());
  }

  private SyncedTable chooseTable() {
    return tables.get(random.nextInt(tables.size()));
  }

  /** Inserts rows into a table, so that its next sync attempts a commit. */
  private SyncedTable chooseChangedTable() {
    SyncedTable table = chooseTable();
    table.source().getDml().insertAndCommit();
    table.recordSourceState();
    return table;
  }
}
