package dev.sluice.federation.write;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.federation.write.FaultProxy.Fault;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.testing.ChildJvm;
import dev.sluice.testing.Database;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.TestDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes under lost replies, cancellation, lock waits, task retries and a killed process. */
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class WriteFaultTest extends JdbcWriteFixture {
  private static final String COMMIT = "COMMIT\\b";
  private static final String NEW_ROWS = WriterProcess.ROW_COUNT + "|7998000";

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, INTO, DROP_REPLY, 101|5550",
    "POSTGRESQL, OVERWRITE, DROP_REPLY, 1|500",
    "POSTGRESQL, OVERWRITE, DROP_REQUEST, 100|5050",
    "MARIADB, INTO, DROP_REPLY, 101|5550",
    "MARIADB, INTO, DROP_REQUEST, 100|5050",
    "MARIADB, OVERWRITE, DROP_REPLY, 1|500",
    "MARIADB, OVERWRITE, DROP_REQUEST, 1|500",
    "MYSQL, INTO, DROP_REPLY, 101|5550"
  })
  void statementReportsTheOutcomeOfALostCommit(
      Database database, String mode, Fault fault, String expectedRows) throws IOException {
    useDatabase(database);
    createItems("item");
    try (FaultProxy proxy = new FaultProxy(remote, COMMIT, fault)) {
      createView("item", getLoginOptions(proxy.getUrl()));
      String insert = "INSERT " + mode + " item VALUES (500, '),(\\'')";

      if (expectedRows.equals(ORIGINAL_ROWS)) {
        assertFails(insert)
            .satisfies(hasCondition(ErrorCondition.WRITE_FAILED))
            .hasMessageContaining("rolled back");
      } else {
        executeSql(insert);
      }

      assertThat(proxy.getInjection()).isCompleted();
      assertThat(summarizeRows("item")).isEqualTo(expectedRows);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void mySqlAppendIsNeverRepeated(boolean hasKey) throws IOException {
    useDatabase(Database.MARIADB);
    remote.execute(
        "CREATE TABLE item (id int %s, name text)"
            .formatted(hasKey ? "AUTO_INCREMENT PRIMARY KEY" : "DEFAULT 1"));
    try (FaultProxy proxy = new FaultProxy(remote, COMMIT, Fault.DROP_REPLY)) {
      createView("item", getLoginOptions(proxy.getUrl()));
      String insert = "INSERT INTO item (name) VALUES ('a')";

      if (hasKey) {
        executeSql(insert);
      } else {
        assertFails(insert).satisfies(hasCondition(ErrorCondition.WRITE_OUTCOME_UNKNOWN));
      }

      assertThat(proxy.getInjection()).isCompleted();
      assertThat(summarizeRows("item")).isEqualTo("1|1");
    }
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void cancellationAndLockTimeoutRollBack(Database database) throws SQLException {
    useDatabase(database);
    createItems("item");
    createViews("item");
    String waiterCountSql =
        chooseSql(
            "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()",
            "SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'INSERT INTO%item%' OR info LIKE 'DELETE FROM%item%'");
    try (Connection blocker = remote.server().connect(remote.name())) {
      blocker.setAutoCommit(false);
      JdbcQueryRunner.execute(blocker, "INSERT INTO item VALUES (500, 'uncommitted')");
      for (String mode : List.of("INTO", "OVERWRITE")) {
        String insert = "INSERT " + mode + " item VALUES (499, 'a'), (500, 'a')";
        CompletableFuture<Boolean> interruptedAfterFailure =
            CompletableFuture.supplyAsync(
                () -> {
                  spark.sparkContext().setJobGroup(mode, "", false);
                  assertFails(insert).hasMessageMatching("(?is).*(cancel|interrupt).*");
                  return Thread.interrupted();
                },
                task -> new Thread(task).start());
        remote.waitUntil(waiterCountSql, 1);
        spark.sparkContext().cancelJobGroup(mode);
        assertThat(interruptedAfterFailure.join()).isFalse();
        remote.waitUntil(waiterCountSql, 0);
      }
      createView("item", getLoginOptions(getUrl()) + ", queryTimeout 1");
      assertFails("INSERT OVERWRITE item VALUES (1, 'a')")
          .satisfies(hasCondition(ErrorCondition.WRITE_FAILED))
          .hasMessageContainingAll("timeout", "rolled back");
      blocker.rollback();
    }

    assertThat(summarizeRows("item")).isEqualTo(ORIGINAL_ROWS);
  }

  private record KilledWrite(
      TestDatabase remote, String table, FaultProxy proxy, String expectedRows) {}

  /** Uses one process for all steps, because its startup takes longer than the steps. */
  @Test
  void retriedTasksWriteOnceAndAKilledOverwriteIsAtomic() throws Exception {
    List<KilledWrite> writes = new ArrayList<>();
    List<String> tableOptions = new ArrayList<>();
    for (Database database : Database.getDefaults()) {
      useDatabase(database);
      if (tableOptions.isEmpty()) {
        remote.execute("CREATE TABLE retried (id int, name text, attempt int)");
        tableOptions.add(getLoginOptions(getUrl()) + ", dbtable 'retried'");
      }
      for (String step : List.of("DELETE FROM", "row3000x", COMMIT)) {
        for (Fault fault : List.of(Fault.STALL_REQUEST, Fault.STALL_REPLY)) {
          String table = "item" + writes.size();
          createItems(table);
          FaultProxy proxy = new FaultProxy(remote, step, fault);
          boolean commits = step.equals(COMMIT) && fault == Fault.STALL_REPLY;
          writes.add(new KilledWrite(remote, table, proxy, commits ? NEW_ROWS : ORIGINAL_ROWS));
          tableOptions.add(getLoginOptions(proxy.getUrl()) + ", dbtable '" + table + "'");
        }
      }
    }

    Process process =
        ChildJvm.start(WriterProcess.class, entry -> true, tableOptions.toArray(String[]::new));
    try {
      CompletableFuture<Void> allStalled =
          CompletableFuture.allOf(
              writes.stream()
                  .map(write -> write.proxy().getInjection())
                  .toArray(CompletableFuture<?>[]::new));
      CompletableFuture.anyOf(allStalled, process.onExit()).get(150, TimeUnit.SECONDS);
      assertThat(allStalled).isCompleted();
    } finally {
      process.destroyForcibly().waitFor();
    }

    remote = writes.get(0).remote();
    assertThat(queryRemote("SELECT count(*), sum(id), max(attempt) FROM retried"))
        .containsExactly(NEW_ROWS + "|2");
    assertThat(queryRemote("SELECT count(*), sum(id), max(attempt) FROM appended"))
        .containsExactly(NEW_ROWS + "|1");
    for (KilledWrite write : writes) {
      write.proxy().close();
      remote = write.remote();
      assertThat(summarizeRows(write.table())).as(write.table()).isEqualTo(write.expectedRows());
      assertThat(listRemoteTables()).allMatch(table -> table.matches("item\\d+|retried|appended"));
      createViews(write.table());
      executeSql("INSERT OVERWRITE " + write.table() + " " + WriterProcess.QUERY);
      assertThat(summarizeRows(write.table())).isEqualTo(NEW_ROWS);
    }
  }

  @Test
  void writesThroughOnePooledConnectionAndLeavesNoSessionState() throws SQLException {
    useDatabase(Database.POSTGRESQL);
    createItems("item");
    remote.execute("ALTER TABLE item ALTER name SET DEFAULT current_setting('app.tenant')");
    TestDatabase pooledDatabase = remote.startPooler(1);
    try {
      createView("item", getLoginOptions(pooledDatabase.getUrl()) + ", truncate true");
      executeSql(
          "INSERT OVERWRITE item SELECT a.id + 1, b.name FROM item a JOIN item b ON hash(a.id) = hash(b.id + 0)");
      executeSql(
          pooledDatabase
              .formatCreateConnection("pooled")
              .replace("OPTIONS (", "OPTIONS (sessionInitStatement 'SET app.tenant = north', "));
      createView("item", "connection 'pooled', database '" + remote.name() + "'");
      executeSql("INSERT INTO item (id) VALUES (1)");

      assertThat(summarizeRows("item")).isEqualTo("101|5151");
      assertThat(queryRemote("SELECT name FROM item WHERE id = 1")).containsExactly("north");
      assertThat(
              pooledDatabase.queryLong(
                  "SELECT length(coalesce(current_setting('app.tenant', true), ''))"))
          .isZero();
      assertThat(pooledDatabase.queryLong("SELECT count(*) FROM pg_prepared_statements")).isZero();
    } finally {
      pooledDatabase.server().close();
    }
  }
}
