package dev.sluice.connector.mysql;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.MariaDbServer;
import dev.sluice.servers.MySqlServer;
import dev.sluice.testing.BackgroundWriter;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import java.time.Duration;
import java.util.IntSummaryStatistics;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.ForeachPartitionFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads that are partitioned by default. {@code -Dsluice.reads} sets the number of reads. */
class ParallelReadTest {
  private static final int READ_COUNT = Integer.getInteger("sluice.reads", 6);
  private static final int ROW_COUNT = 6000;
  private static final String QUERY = "TABLE account";
  private static final String TRANSFER =
      "UPDATE account SET balance = balance + IF(id = 1, 1, -1) WHERE id IN (1, " + ROW_COUNT + ")";
  private static final String SHARED =
      "3 connections, because nothing committed between their snapshots";

  /** Tasks reach it through a static field, because it is not serializable. */
  private static volatile CountDownLatch startedTasks;

  private static String formatSchema(Database type) {
    return """
    CREATE TABLE account (id int PRIMARY KEY, name varchar(20), balance int);
    INSERT INTO account SELECT seq, CONCAT('n', seq), 100 FROM %s; ANALYZE TABLE account\
    """
        .formatted(type.getSequenceSql(1, ROW_COUNT));
  }

  private static TestDatabase createDatabase(Database type) {
    return type.createDatabase(formatSchema(type));
  }

  /**
   * Returns a session of a user with the minimum privileges, in which small tables are partitioned.
   */
  private static SparkSession createSession(
      TestDatabase database, String userOptions, String... settings) {
    database.execute(
        "CREATE USER %1$s IDENTIFIED BY '%2$s' %3$s; GRANT SELECT ON %1$s.* TO %1$s"
            .formatted(database.name(), database.server().getPassword(), userOptions));
    if (database.type() == Database.MYSQL) {
      // MySQL's event scheduler is on by default, and counts as a running session.
      database.execute("GRANT PROCESS ON *.* TO " + database.name());
    }
    SparkSession spark = database.createSession();
    // Catalogs of one name would share their connection limit.
    database.registerCatalog(
        spark,
        database.name(),
        Stream.concat(Stream.of("user", database.name()), Stream.of(settings))
            .toArray(String[]::new));
    spark.sql("USE %1$s.%1$s".formatted(database.name()));
    spark.conf().set("spark.sluice.internal.remotePlanning.force", true);
    return spark;
  }

  /** Asserts the totals, and returns the EXPLAIN field that says how the snapshot was shared. */
  private static String readAccounts(Dataset<Row> query) {
    ExecutedQuery result = ExecutedQuery.of(query);
    IntSummaryStatistics balances =
        result.values().stream()
            .mapToInt(row -> Integer.parseInt(row.getLast()))
            .summaryStatistics();
    assertThat(balances.getCount()).as(result::explain).isEqualTo(ROW_COUNT);
    assertThat(balances.getSum()).as(result::explain).isEqualTo(100 * ROW_COUNT);
    Map<String, String> fields = result.getOnlyScan().getExplainFields();
    return fields.getOrDefault("Snapshot", fields.get("Partitions"));
  }

  private static int countRemaining(Iterator<Row> rows) {
    int rowCount = 0;
    for (; rows.hasNext(); rows.next()) {
      rowCount++;
    }
    return rowCount;
  }

  private static void assertInvariantUnderTransfers(TestDatabase database) {
    SparkSession spark = createSession(database, "");
    // These are planned while the server is idle, so that they are partitioned.
    List<Dataset<Row>> plannedQueries =
        Stream.generate(() -> spark.sql(QUERY))
            .limit(20L * READ_COUNT)
            .filter(query ->
                ExecutedQuery.getScans(query.queryExecution()).getFirst().isPartitionedByDefault())
            .limit(READ_COUNT)
            .toList();
    assertThat(plannedQueries).hasSize(READ_COUNT);
    try (BackgroundWriter writer = new BackgroundWriter(database, Duration.ZERO, TRANSFER)) {
      plannedQueries.forEach(ParallelReadTest::readAccounts);
      assertThat(writer.getCommitCount()).isGreaterThan(READ_COUNT);
    }
    Duration delay = Duration.ofMillis(database.type() == Database.MYSQL ? 400 : 25);
    try (BackgroundWriter writer = new BackgroundWriter(database, delay, TRANSFER)) {
      int sharedCount = 0;
      for (int index = 0; sharedCount < READ_COUNT || writer.getCommitCount() < 3; index++) {
        assertThat(index)
            .as("reads, of which %d were parallel", sharedCount)
            .isLessThan(50 * READ_COUNT);
        sharedCount += readAccounts(spark.sql(QUERY)).equals(SHARED) ? 1 : 0;
      }
    }
  }

  private static void assertInvariantOnServer(Database type, DatabaseServer server) {
    server.createDatabase("logged");
    TestDatabase database = new TestDatabase(type, server, "logged");
    database.execute(formatSchema(type));
    assertThat(database.queryLong("SELECT @@log_bin")).isEqualTo(1);
    assertInvariantUnderTransfers(database);
  }

  @OnMySqlAndMariaDb
  void preservesInvariantWithoutBinaryLog(Database type) {
    assertInvariantUnderTransfers(createDatabase(type));
  }

  @Test
  void preservesInvariantWithBinaryLogOfMariaDb() {
    try (DatabaseServer server =
        Database.startOrSkip(() -> MariaDbServer.start(Map.of("log-bin", "binlog")))) {
      assertInvariantOnServer(Database.MARIADB, server);
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "sluice.mysql", matches = "true")
  void preservesInvariantWithBinaryLogOfMySql() {
    try (DatabaseServer server = MySqlServer.start(Map.of("log-bin", "binlog"))) {
      assertInvariantOnServer(Database.MYSQL, server);
    }
  }

  /**
   * Each partition has several batches, so a task that has its first row still has its connection.
   */
  @Test
  void readsPartitionsConcurrently() {
    SparkSession spark = createSession(createDatabase(Database.MARIADB), "");
    startedTasks = new CountDownLatch(2);
    spark
        .table("account")
        .foreachPartition(
            (ForeachPartitionFunction<Row>)
                rows -> {
                  assertThat(rows).hasNext();
                  startedTasks.countDown();
                  assertThat(startedTasks.await(60, TimeUnit.SECONDS)).isTrue();
                  rows.forEachRemaining(_ -> {});
                });
    assertThat(spark.sql("EXPLAIN ANALYZE " + QUERY).head().getString(0))
        .contains("Snapshot: " + SHARED);
  }

  @ParameterizedTest
  @CsvSource({
    "1, 0, 1",
    "2, 0, 2 connections",
    "3, 0, 3 connections",
    "9, 1, one connection",
    "9, 2, 2 connections"
  })
  void staysWithinConnectionLimits(String maxConnections, int serverLimit, String expectedPrefix) {
    TestDatabase database = createDatabase(Database.MARIADB);
    SparkSession spark =
        createSession(
            database,
            "WITH MAX_USER_CONNECTIONS " + serverLimit,
            "max_connections",
            maxConnections);
    assertThat(readAccounts(spark.sql(QUERY))).startsWith(expectedPrefix);
  }

  @Test
  void releasesIdleSecondaryConnectionToAnotherRead() {
    SparkSession spark =
        createSession(createDatabase(Database.MARIADB), "", "max_connections", "3");
    Iterator<Row> rows = spark.table("account").toLocalIterator();
    rows.next();
    readAccounts(spark.sql(QUERY));
    assertThat(countRemaining(rows)).isEqualTo(ROW_COUNT - 1);
  }

  @Test
  void keepsSnapshotAfterPartialReadsAndInZippedScans() {
    TestDatabase database = createDatabase(Database.MARIADB);
    JavaRDD<Integer> balances =
        createSession(database, "").sql(QUERY).javaRDD().map(row -> row.getInt(2));
    assertThat(balances.mapPartitions(rows -> List.of(rows.hasNext()).iterator()).collect())
        .containsExactly(true, true, true);
    database.execute("UPDATE account SET balance = 0");
    assertThat(balances.zip(balances).map(pair -> pair._1() + pair._2()).reduce(Integer::sum))
        .isEqualTo(200 * ROW_COUNT);
  }

  @Test
  void holdsLocksSoThatDdlCannotSeparatePartitions() {
    TestDatabase database = createDatabase(Database.MARIADB);
    Iterator<Row> rows = createSession(database, "").table("account").toLocalIterator();
    rows.next();
    CompletableFuture<Void> truncation =
        CompletableFuture.runAsync(() -> database.execute("TRUNCATE account"));
    database.waitUntil(
        "SELECT count(*) FROM information_schema.processlist WHERE state LIKE '%metadata lock'", 1);
    assertThat(countRemaining(rows)).isEqualTo(ROW_COUNT - 1);
    truncation.join();
  }

  @Test
  void readsSeriallyIfEngineChangedAfterPlanning() {
    TestDatabase database = createDatabase(Database.MARIADB);
    Dataset<Row> query = createSession(database, "").sql(QUERY);
    assertThat(ExecutedQuery.getScans(query.queryExecution()).getFirst().isPartitionedByDefault())
        .isTrue();
    database.execute("ALTER TABLE account ENGINE = MyISAM");
    assertThat(readAccounts(query)).startsWith("one connection").contains("InnoDB");
  }

  @Test
  void failsIfSnapshotConnectionsAreLost() {
    TestDatabase database = createDatabase(Database.MARIADB);
    Iterator<Row> rows = createSession(database, "").table("account").toLocalIterator();
    rows.next();
    database.execute("KILL USER " + database.name());
    assertFailsWith(ErrorCondition.SNAPSHOT_LOST, () -> countRemaining(rows));
  }

  /** The driver's load balancer connects to each of the servers in turn. */
  @Test
  void readsSeriallyFromLoadBalancedServers() {
    TestDatabase database = createDatabase(Database.MARIADB);
    try (DatabaseServer otherServer = MariaDbServer.start()) {
      otherServer.createDatabase(database.name());
      new TestDatabase(Database.MARIADB, otherServer, database.name())
          .execute(
              formatSchema(Database.MARIADB)
                  + "; UPDATE account SET balance = IF(id <= %d, 0, 200); GRANT SELECT ON *.* TO %s IDENTIFIED BY '%s'"
                      .formatted(ROW_COUNT / 2, database.name(), database.server().getPassword()));
      String url =
          "jdbc:mariadb:loadbalance://%1$s:%2$d,%1$s:%3$d/%4$s?sslMode=disable"
              .formatted(
                  DatabaseServer.HOST,
                  database.server().getPort(),
                  otherServer.getPort(),
                  database.name());
      assertThat(readAccounts(createSession(database, "", "url", url).sql(QUERY)))
          .isEqualTo("one connection, because the connections reached different servers");
    }
  }
}
