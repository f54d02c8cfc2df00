package dev.sluice.delta.sync;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.testing.CommitBarrier;
import dev.sluice.testing.Database;
import dev.sluice.testing.FileChanges;
import dev.sluice.testing.TestStorage;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guards, bad input, lost state, failed commits and concurrent writers. */
class SyncSafetyTest extends SyncTestBase {
  private static final String TABLE =
      "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT generate_series(1, 1000), 0";

  // These are static, because Spark serializes the function that uses them.
  private static final AtomicInteger SOURCE_VALUE = new AtomicInteger();
  private static final AtomicReference<Runnable> AFTER_READ = new AtomicReference<>(() -> {});

  @Test
  void guardsAgainstMassDeletesAndChangesNothingInADryRun() {
    createSource(Database.POSTGRESQL, TABLE);
    syncTable("t", "dry_run => true").assertSummary("planned 1000 0 0");
    assertThat(tempDirectory.resolve("lake").resolve("copy")).doesNotExist();
    syncTable("t");
    database.execute("DELETE FROM t WHERE id > 499");

    syncTable("t").assertFailedWith(ErrorCondition.MASS_DELETE);
    syncTable("t", "dry_run => true", "allow_mass_delete => true").assertSummary("planned 0 0 501");

    assertThat(
            syncTable("t", "allow_mass_delete => true")
                .assertSummary("updated 0 0 501")
                .getVersion())
        .isEqualTo(1);
    assertCopied("t");
  }

  @Test
  void reportsEachFailingTableAndSyncsTheOthers() {
    createSource(
        Database.POSTGRESQL,
        """
        CREATE TABLE good AS SELECT 1 id; CREATE TABLE taken AS SELECT 1 id; CREATE TABLE repeated AS SELECT 1 id FROM generate_series(1, 2);
        CREATE TABLE cased (a int, "A" int); CREATE TABLE unreadable AS SELECT 1 id, 'NaN'::numeric n\
        """);
    executeSql("CREATE SCHEMA lake.copy", "CREATE TABLE lake.copy.taken AS SELECT 7 id");

    Map<String, Outcome> outcomes = syncSchema("key_columns => 'id'");

    outcomes.get("good").assertSummary("created 1 0 0");
    outcomes.get("taken").assertFailedWith(ErrorCondition.INVALID_SYNC_TARGET);
    outcomes.get("repeated").assertFailedWith(ErrorCondition.DUPLICATE_KEY);
    outcomes.get("cased").assertFailedWith(ErrorCondition.COLUMN_ALREADY_EXISTS);
    outcomes.get("unreadable").assertFailedWith(ErrorCondition.CAST_OVERFLOW);
    assertThat(queryRows("SELECT * FROM lake.copy.taken")).containsExactly("7");
    assertThat(spark.catalog().tableExists("lake.copy.repeated")).isFalse();

    callSync("db.public.taken", "lake.copy.good")
        .get("good")
        .assertFailedWith(ErrorCondition.INVALID_SYNC_TARGET);
    syncTable("good", "key_columns => 'missing'").assertFailedWith(ErrorCondition.COLUMN_NOT_FOUND);
    database.execute("INSERT INTO good VALUES (1)");
    syncTable("good", "key_columns => 'id'").assertFailedWith(ErrorCondition.DUPLICATE_KEY);
    assertFailsWith(ErrorCondition.INVALID_ARGUMENT, () -> syncSchema("deletes => 'ignore'"));
    assertFailsWith(ErrorCondition.INVALID_ARGUMENT, () -> syncSchema("key_columns => 'id, ID'"));
    assertFailsWith(
        ErrorCondition.INVALID_ARGUMENT, () -> callSync("db.public.good", "db.public.copy"));
  }

  @Test
  void comparesAllRowsAfterAnEditOfTheTargetOrALossOfTheState() throws IOException {
    createSource(Database.POSTGRESQL, TABLE);
    syncTable("t");
    executeSql("ALTER TABLE lake.copy.t SET TBLPROPERTIES ('team' = 'sales')");
    assertThat(syncTable("t").getFetchedRowCount()).isZero();

    executeSql("INSERT INTO lake.copy.t VALUES (1, 0), (5000, 0)");
    syncTable("t").assertSummary("updated 0 0 2");
    assertCopied("t");

    TestStorage.assumeLocalDisk();
    try (Stream<Path> files = Files.list(getTargetDirectory("t").resolve("_sluice_sync"))) {
      List<Path> states = files.filter(file -> file.toString().endsWith(".state")).toList();
      assertThat(states).hasSize(1);
      Files.writeString(states.getFirst(), "truncated");
    }
    assertThat(syncTable("t").assertSummary("unchanged 0 0 0").getFetchedRowCount())
        .isEqualTo(1000);
    assertThat(syncTable("t").getFetchedRowCount()).isZero();
  }

  @Test
  void ignoresTheStateOfASyncThatDidNotCommit() {
    createSource(Database.POSTGRESQL, TABLE);
    syncTable("t");
    database.execute("UPDATE t SET v = 1 WHERE id = 1");
    CommitBarrier.runWithCommitHook(
        () -> {
          throw new SluiceException(ErrorCondition.IO_ERROR, "The storage is unreachable.");
        },
        () -> syncTable("t").assertFailedWith(ErrorCondition.IO_ERROR));

    assertThat(syncTable("t").assertSummary("updated 0 1 0").getFetchedRowCount()).isEqualTo(1);

    assertCopied("t");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void neverCommitsAnOlderSnapshotOverANewerOne(boolean targetExists) {
    createSource(Database.POSTGRESQL, TABLE);
    useDeletionVectors();
    if (targetExists) {
      syncTable("t");
    }
    database.execute("INSERT INTO t VALUES (2000, 1)");
    AtomicReference<Outcome> olderOutcome = new AtomicReference<>();
    try (CommitBarrier olderSync = CommitBarrier.of(() -> olderOutcome.set(syncTable("t")))) {
      database.execute("DELETE FROM t WHERE id IN (1, 2000)");
      long version = syncTable("t").getVersion();

      assertThat(olderSync.release()).isEmpty();

      assertThat(olderOutcome.get().assertSummary("unchanged 0 0 0").getVersion())
          .isEqualTo(version);
    }
    assertCopied("t");
  }

  /** The older sync has written its state file, so the newer one must stop it with a commit. */
  @Test
  void stopsAnOlderSyncThatIsAboutToCommitAnUndoneChange() {
    createSource(Database.POSTGRESQL, TABLE);
    syncTable("t");
    database.execute("INSERT INTO t VALUES (2000, 1)");
    AtomicReference<Outcome> olderOutcome = new AtomicReference<>();
    try (CommitBarrier olderSync = CommitBarrier.of(() -> olderOutcome.set(syncTable("t")))) {
      database.execute("DELETE FROM t WHERE id = 2000");
      assertThat(syncTable("t").assertSummary("unchanged 0 0 0").getVersion()).isEqualTo(1);

      assertThat(olderSync.release()).isEmpty();
    }

    Outcome outcome = olderOutcome.get().assertSummary("unchanged 0 0 0");
    assertThat(outcome.getVersion()).isEqualTo(1);
    assertThat(outcome.getFetchedRowCount()).isZero();
    assertCopied("t");
  }

  @Test
  void discardsAnUndoneChangeThatAnOlderSyncHasRead() {
    createValueView();
    syncValue(0).assertSummary("created 1 0 0");
    AFTER_READ.set(() -> syncValue(0).assertSummary("unchanged 0 0 0"));

    assertThat(syncValue(1).assertSummary("unchanged 0 0 0").getVersion()).isZero();

    assertThat(queryRows("SELECT * FROM lake.copy.t")).containsExactly("0");
  }

  @Test
  void doesNotReportUnchangedForASupersededVersion() {
    createValueView();
    syncValue(0).assertSummary("created 1 0 0");
    AFTER_READ.set(() -> {
      syncValue(1).assertSummary("updated 1 0 1");
      SOURCE_VALUE.set(0);
    });

    assertThat(syncValue(0).assertSummary("updated 1 0 1").getVersion()).isEqualTo(2);

    assertThat(queryRows("SELECT * FROM lake.copy.t")).containsExactly("0");
  }

  /** Creates a view of {@link #SOURCE_VALUE}, whose next read waits for {@link #AFTER_READ}. */
  private void createValueView() {
    UDF0<Integer> readValue =
        () -> {
          int value = SOURCE_VALUE.get();
          CompletableFuture.runAsync(
                  AFTER_READ.getAndSet(() -> {}),
                  task -> new Thread(null, task, "sync", 0, false).start())
              .join();
          return value;
        };
    spark
        .range(0, 1, 1, 1)
        .select(
            functions.udf(readValue, DataTypes.IntegerType).asNondeterministic().apply().as("id"))
        .createOrReplaceTempView("v");
  }

  private Outcome syncValue(int value) {
    SOURCE_VALUE.set(value);
    return spark.withActive(() -> callSync("v", "lake.copy.t").get("t"));
  }

  @Test
  void retriesIfANewerSyncDeletesTheStateFileThatIsBeingWritten() {
    TestStorage.assumeLocalDisk();
    createSource(Database.POSTGRESQL, TABLE);
    syncTable("t");
    database.execute("INSERT INTO t VALUES (2000, 1)");
    File stateDirectory = getTargetDirectory("t").resolve("_sluice_sync").toFile();
    AtomicBoolean isOvertaken = new AtomicBoolean();

    FileChanges.runWithObserver(
        () -> {
          if (stateDirectory.list((_, name) -> name.startsWith("sync-1-")).length > 0
              && !isOvertaken.getAndSet(true)) {
            CompletableFuture.runAsync(
                    () -> syncTable("t").assertSummary("updated 1 0 0"), Thread.ofPlatform()::start)
                .join();
          }
        },
        () -> syncTable("t").assertSummary("unchanged 0 0 0"));

    assertCopied("t");
  }

  @Test
  void maintainsATargetAndKeepsItsState() {
    createSource(Database.POSTGRESQL, TABLE);
    useDeletionVectors();
    syncTable("t");
    database.execute("DELETE FROM t WHERE id <= 300");
    syncTable("t").assertSummary("updated 0 0 300");

    Outcome outcome = syncTable("t");

    assertThat(outcome.getVersion()).isEqualTo(2);
    assertThat(outcome.getFetchedRowCount()).isZero();
    assertThat(
            formatRows(
                spark
                    .sql("DESCRIBE HISTORY lake.copy.t")
                    .selectExpr("version", "operation", "operationMetrics.numTargetRowsDeleted")))
        .containsExactly("0|SYNC|0", "1|SYNC|300", "2|OPTIMIZE|<null>");
    assertThat(queryRows("CALL sys.table_health('lake.copy.t')")).isEmpty();
  }
}
