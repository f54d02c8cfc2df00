package dev.sluice.delta.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.connector.TestDrivers;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Sources without checksums, and limits on connections and privileges. */
class SyncSourcesTest extends SyncTestBase {
  @Test
  void comparesViewsAndNonTransactionalTablesInFull() {
    createSource(
        Database.MARIADB,
        """
        CREATE TABLE t (id int PRIMARY KEY, v int) ENGINE = MyISAM; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3);
        CREATE VIEW doubled AS SELECT id, 2 * v AS v FROM t\
        """,
        "max_connections",
        "1");
    String[] arguments = {"tables => 't,doubled'", "key_columns => 'id'"};
    syncSchema(arguments);
    database.execute("UPDATE t SET v = 9 WHERE id = 1");

    assertThat(syncSchema(arguments).values())
        .hasSize(2)
        .allSatisfy(outcome ->
            assertThat(outcome.assertSummary("updated 0 1 0").getFetchedRowCount()).isEqualTo(3));

    assertCopied("t", "doubled");
  }

  @Test
  void syncsAnyJdbcSourceByItsPrimaryKey() throws SQLException {
    String url = "jdbc:h2:mem:sync";
    spark.conf().set("spark.sql.catalog.other", "dev.sluice.ForeignCatalog");
    spark.conf().set("spark.sql.catalog.other.url", url);
    spark.conf().set("spark.sql.catalog.other.driver_path", TestDrivers.getJarPath("h2"));
    try (Connection connection = TestDrivers.connect("h2", url)) {
      JdbcQueryRunner.execute(
          connection,
          "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)");
      callSync("other.public", "lake.copy").get("T").assertSummary("created 3 0 0");
      JdbcQueryRunner.execute(
          connection, "UPDATE t SET v = 9 WHERE id = 1; DELETE FROM t WHERE id = 2");

      callSync("other.public", "lake.copy").get("T").assertSummary("updated 0 1 1");

      assertThat(queryRows("SELECT * FROM lake.copy.t")).containsExactlyInAnyOrder("1|9", "3|3");
    }
  }

  @Test
  void syncsASparkView() {
    executeSql(
        "CREATE TEMPORARY VIEW v AS SELECT id, named_struct('m', map(id, 1)) s FROM range(3)");
    callSync("v", "lake.copy.t").get("t").assertSummary("created 3 0 0");
    executeSql(
        "CREATE OR REPLACE TEMPORARY VIEW v AS SELECT id, named_struct('m', map(id, 1)) s FROM range(1, 4)");

    callSync("v", "lake.copy.t").get("t").assertSummary("updated 1 0 1");

    assertThat(formatRows(spark.table("lake.copy.t"))).isEqualTo(formatRows(spark.table("v")));
  }

  @Test
  void needsOnlySelectAndFollowsRowLevelSecurityThroughAPooler() {
    createSource(
        Database.POSTGRESQL,
        """
        CREATE TABLE plain (id int PRIMARY KEY); CREATE TABLE secured (id int PRIMARY KEY); CREATE TABLE denied (id int);
        INSERT INTO plain VALUES (1), (2); INSERT INTO secured VALUES (1), (2);
        ALTER TABLE secured ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON secured USING (id = 1)\
        """);
    String user = "reader_" + database.name();
    database.execute(
        "CREATE ROLE %1$s LOGIN PASSWORD '%2$s'; GRANT SELECT ON plain, secured TO %1$s"
            .formatted(user, database.server().getPassword()));
    TestDatabase pooler = database.startPooler(3, user);
    try (DatabaseServer _ = pooler.server()) {
      pooler.registerCatalog(spark, "db", "user", user, "max_connections", "2");
      syncSchema().get("denied").assertFailedWith(ErrorCondition.FAILED_JDBC);
      database.execute("INSERT INTO plain VALUES (3); ALTER POLICY p ON secured USING (id = 2)");

      Map<String, Outcome> outcomes = syncSchema();

      assertThat(outcomes.get("plain").assertSummary("updated 1 0 0").getFetchedRowCount())
          .isEqualTo(1);
      outcomes.get("secured").assertSummary("updated 1 0 1");
      assertThat(queryRows("SELECT * FROM lake.copy.secured")).containsExactly("2");
    }
  }

  /** With one connection the tables run in the order of their names. */
  @Test
  void readsAllPostgresTablesInOneSnapshot() {
    createSource(
        Database.POSTGRESQL,
        "CREATE TABLE a (id int); CREATE TABLE b (id int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
    try (Connection writer = database.server().connect(database.name())) {
      // The view is read after the snapshot is taken, and waits for the writer's commit.
      database.execute("CREATE VIEW a_wait AS SELECT 1 id FROM pg_advisory_xact_lock_shared(1)");
      database.registerCatalog(spark, "db", "max_connections", "1");
      JdbcQueryRunner.execute(
          writer,
          "BEGIN; SELECT pg_advisory_xact_lock(1); INSERT INTO a VALUES (2); INSERT INTO b VALUES (2)");
      CompletableFuture<Map<String, Outcome>> run =
          CompletableFuture.supplyAsync(
              () -> spark.withActive(() -> syncSchema("tables => '*,a_wait'")));
      database.waitUntil(
          "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted", 1);
      JdbcQueryRunner.execute(writer, "COMMIT");

      assertThat(run.join().values())
          .hasSize(3)
          .allSatisfy(outcome -> outcome.assertSummary("created 1 0 0"));
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }
}
