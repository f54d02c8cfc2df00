package dev.sluice.system;

import static dev.sluice.system.ShopSchema.MARIADB;
import static dev.sluice.system.ShopSchema.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each fault ends in the correct result or a clear error, and leaks no database session. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FaultsIT {
  private static final String EXPECTED_COUNTS = "50000|50000|1250025000";
  private static final String PARTITION_OPTIONS = " WITH ('numPartitions' 4)";
  private static final String SELECT_COUNTS_FROM =
      "SELECT count(*), count(DISTINCT id), sum(id) FROM ";

  private final SqlSession spark = SharedServer.connect();
  private TaskBarrier barrier;

  /**
   * Creates two catalogs that share {@code max_connections} 1, so that a leaked permit blocks a
   * test.
   */
  @BeforeAll
  static void createCatalogs() {
    try (SqlSession admin = SharedServer.connect()) {
      admin.executeAll(
          SharedServer.formatCreateConnection(
              "narrow", POSTGRESQL, "secret('shop', 'password')", 1),
          "CREATE FOREIGN CATALOG one USING CONNECTION narrow OPTIONS (database 'shop')",
          "CREATE FOREIGN CATALOG two USING CONNECTION narrow OPTIONS (database 'shop', fetchSize 9)");
    }
  }

  @BeforeEach
  void createBarrier() throws IOException {
    barrier =
        new TaskBarrier(Files.createTempDirectory(Cluster.getDirectory("barriers"), "barrier"));
  }

  @AfterEach
  void assertNoBusySessionsRemain() throws IOException {
    barrier.release();
    spark.close();
    Stream.of(ShopSchema.values()).forEach(ShopSchema::awaitIdleSessions);
  }

  /** Returns a subquery of the wide {@code table} that blocks at the barrier on row 3,000. */
  private String createBlockingSubquery(String table) {
    return "(SELECT id FROM "
        + table
        + " WHERE "
        + barrier.createBlockingPredicate("id = 3000 AND pad <> ''")
        + ")";
  }

  @ParameterizedTest
  @EnumSource(ShopSchema.class)
  void retriesTaskAfterBackendTerminationAndWritesEachRowOnce(ShopSchema shop) throws IOException {
    String targetTable = "lake.default.copy_" + shop;
    var pendingWrite =
        spark.queryAsync(
            "CREATE TABLE "
                + targetTable
                + " AS "
                + createBlockingSubquery(shop.getQualifiedName("wide")));
    barrier.awaitArrival();
    List<String> scanSessions = shop.listScanSessions();
    assertThat(scanSessions).isNotEmpty();
    scanSessions.forEach(shop::killSession);
    barrier.release();
    pendingWrite.join();
    assertThat(spark.queryText(SELECT_COUNTS_FROM + targetTable)).isEqualTo(EXPECTED_COUNTS);
  }

  @ParameterizedTest
  @EnumSource(ShopSchema.class)
  void retriesUnpartitionedReadAfterDatabaseRestart(ShopSchema shop) throws IOException {
    var pendingQuery =
        spark.queryAsync(
            SELECT_COUNTS_FROM
                + createBlockingSubquery(shop.getQualifiedName("wide WITH ('numPartitions' 1)")));
    barrier.awaitArrival();
    shop.getServer().restart();
    barrier.release();
    assertThat(pendingQuery.join()).isEqualTo(EXPECTED_COUNTS);
  }

  @Test
  void retriesUnpartitionedWriteAfterDatabaseRestart() throws IOException {
    String source =
        createBlockingSubquery(POSTGRESQL.getQualifiedName("wide WITH ('numPartitions' 1)"));
    var pendingWrite = spark.queryAsync("CREATE TABLE lake.default.restarted AS " + source);
    barrier.awaitArrival();

    POSTGRESQL.getServer().restart();
    barrier.release();

    pendingWrite.join();
    assertThat(spark.queryText(SELECT_COUNTS_FROM + "lake.default.restarted"))
        .isEqualTo(EXPECTED_COUNTS);
  }

  @Test
  void failsPartitionedReadIfRestartLosesSnapshot() throws IOException {
    String sql = SELECT_COUNTS_FROM + createBlockingSubquery("one.public.wide" + PARTITION_OPTIONS);
    var pendingQuery = spark.queryAsync(sql);
    barrier.awaitArrival();
    POSTGRESQL.getServer().restart();
    barrier.release();
    assertThatThrownBy(pendingQuery::join)
        .hasMessageContainingAll("one.public.wide on connection 'narrow'", "held the snapshot");
    assertThat(spark.queryText(sql)).isEqualTo(EXPECTED_COUNTS);
  }

  @Test
  void completesPartitionedReadWhileAlterTableWaits() throws IOException {
    // The first partition blocks at its first row, and the others wait for its permit.
    var pendingQuery =
        spark.queryAsync(
            SELECT_COUNTS_FROM
                + "one.public.wide"
                + PARTITION_OPTIONS
                + " WHERE "
                + barrier.createBlockingPredicate("true"));
    barrier.awaitArrival();
    var pendingAlter =
        CompletableFuture.runAsync(
            () -> POSTGRESQL.executeAsOwner("ALTER TABLE wide ADD more int"));
    WaitUtils.waitUntil(
        "ALTER waits",
        () -> !POSTGRESQL.executeAsOwner("SELECT 1 FROM pg_locks WHERE NOT granted").isEmpty());
    barrier.release();
    pendingAlter.join();
    assertThat(pendingQuery.join()).isEqualTo(EXPECTED_COUNTS);
  }

  @Test
  void rereadsPartitionsOfKilledExecutorInSameSnapshot() throws IOException {
    POSTGRESQL.executeAsOwner("CREATE TABLE moving AS SELECT * FROM wide; ANALYZE moving");
    var pendingQuery =
        spark.queryAsync(
            SELECT_COUNTS_FROM + createBlockingSubquery("one.public.moving" + PARTITION_OPTIONS));
    ProcessHandle executor = barrier.awaitArrival();
    POSTGRESQL.executeAsOwner("UPDATE moving SET id = -id WHERE id % 10 = 1");
    executor.destroyForcibly();
    assertThat(pendingQuery.join()).isEqualTo(EXPECTED_COUNTS);
  }

  @Test
  void failsInsteadOfMixingSnapshotsAfterShuffleLoss() throws IOException {
    MARIADB.executeAsOwner("CREATE TABLE regrouped SELECT seq AS id, seq AS k FROM seq_1_to_1000");
    // When the last of 16 tasks starts, most have returned their rows.
    var pendingQuery =
        spark.queryAsync(
            "SELECT id FROM (SELECT /*+ REPARTITION(16, k) */ id, k FROM my.shop.regrouped) WHERE "
                + barrier.createBlockingPredicate("spark_partition_id() = 15"));
    barrier.awaitArrival();
    MARIADB.executeAsOwner("UPDATE regrouped SET k = k + 1");
    Processes.findExecutors().forEach(ProcessHandle::destroyForcibly);
    assertThatThrownBy(pendingQuery::join).hasMessageContaining("indeterminate output");
  }

  @Test
  void terminatesStatementsOfKilledExecutorsAndCancelledQueries() throws SQLException {
    List<Statement> statements = new ArrayList<>();
    List<CompletableFuture<String>> queries = new ArrayList<>();
    try (SqlSession otherSession = SharedServer.connect()) {
      for (ShopSchema shop : ShopSchema.values()) {
        Statement statement = (shop == POSTGRESQL ? spark : otherSession).createStatement();
        statements.add(statement);
        queries.add(
            SqlSession.queryAsync(
                statement, "SELECT * FROM " + shop.getQualifiedName("long_running")));
        WaitUtils.waitUntil("the statement runs", () -> !shop.listScanSessions().isEmpty());
      }
      List<List<String>> orphanedSessions =
          Stream.of(ShopSchema.values()).map(ShopSchema::listScanSessions).toList();
      Processes.findExecutors().forEach(ProcessHandle::destroyForcibly);
      for (ShopSchema shop : ShopSchema.values()) {
        WaitUtils.waitUntil(
            "the orphaned session terminates",
            () -> Collections.disjoint(shop.listSessions(), orphanedSessions.get(shop.ordinal())));
      }
      for (ShopSchema shop : ShopSchema.values()) {
        WaitUtils.waitUntil("the task is retried", () -> !shop.listScanSessions().isEmpty());
        statements.get(shop.ordinal()).cancel();
        shop.awaitIdleSessions();
        assertThatThrownBy(queries.get(shop.ordinal())::join).hasMessageContaining("cancelled");
      }
    }
  }

  @Test
  void enforcesMaxConnectionsAcrossCatalogsClientsAndExecutors() {
    List<SqlSession> clients = Stream.generate(SharedServer::connect).limit(6).toList();
    List<CompletableFuture<String>> queries =
        IntStream.range(0, clients.size())
            .mapToObj(i ->
                clients
                    .get(i)
                    .queryAsync(
                        "SELECT * FROM " + (i % 2 == 0 ? "one" : "two") + ".public.exclusive_lock"))
            .toList();
    assertThat(queries).extracting(CompletableFuture::join).containsOnly("true");
    clients.forEach(SqlSession::close);
  }

  @Test
  void releasesSnapshotAfterLimitOrError() {
    for (ShopSchema shop : ShopSchema.values()) {
      String wideTable = shop.getQualifiedName("wide");
      assertThat(
              spark.queryRows("SELECT id FROM " + wideTable + " WHERE pad RLIKE '(?=a)' LIMIT 1"))
          .hasSize(1);
      assertThatThrownBy(
              () -> spark.queryRows("SELECT assert_true(id <> 3000, pad) FROM " + wideTable))
          .hasMessageContaining("USER_RAISED_EXCEPTION");
    }
  }
}
