package dev.sluice.scan;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.PostgresServer;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads stay within max_connections, and succeed where the server grants fewer connections. */
class ConnectionLimitTest {
  private static final TestDatabase DB =
      Database.POSTGRESQL.createDatabase(
          """
          CREATE TABLE big AS SELECT n, md5(n::text) AS k FROM generate_series(1, 200000) n;
          CREATE TABLE small AS SELECT n, md5(n::text) AS k FROM generate_series(1, 3000) n;
          CREATE TABLE typed AS SELECT n, (nullif(n % 3, 0) * 1e20)::numeric(38,2) AS wide, nullif(n % 5, 0)::text AS s,
            ARRAY[n, NULL] AS numbers, ARRAY[n::text, NULL] AS list FROM generate_series(1, 3000) n;
          CREATE VIEW sleepy AS SELECT n, pg_sleep(300)::text AS slept FROM small;
          ANALYZE\
          """);

  private static final String THREE_SCANS =
      """
      SELECT count(*) FROM small WITH ('numPartitions' 3) a JOIN small WITH ('numPartitions' 2) b ON hash(a.n) = hash(b.n + 0)
      JOIN small c ON sha1(c.k) = sha1(a.k)\
      """;

  /** Returns a session with its own catalog, and therefore its own connection limit. */
  private static SparkSession createSession(String user, int roleLimit, int maxConnections) {
    DB.execute(
        "CREATE USER %s PASSWORD '%s' CONNECTION LIMIT %d IN ROLE pg_read_all_data"
            .formatted(user, DB.server().getPassword(), roleLimit));
    SparkSession spark = DB.createSession();
    DB.registerCatalog(
        spark, user, "user", user, "max_connections", Integer.toString(maxConnections));
    spark.sql("USE " + user + ".public");
    return spark;
  }

  @ParameterizedTest
  @CsvSource({"2, 2", "1, 1", "2, 8", "1, 8"})
  void readsWithinRoleConnectionLimit(int roleLimit, int maxConnections) {
    SparkSession spark =
        createSession("etl_" + roleLimit + "_" + maxConnections, roleLimit, maxConnections);

    assertThat(ExecutedQuery.of(spark, "SELECT count(DISTINCT sha1(k)) FROM big").formatRows())
        .containsExactly("200000");
    assertThat(ExecutedQuery.of(spark, THREE_SCANS).formatRows()).containsExactly("3000");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void concurrentStatementsNeverExceedMaxConnections(int maxConnections) throws Exception {
    String user = "counted_" + maxConnections;
    SparkSession spark = createSession(user, -1, maxConnections);
    List<FutureTask<List<String>>> results = new ArrayList<>();
    for (String query :
        List.of(
            THREE_SCANS,
            "SELECT count(*) FROM small",
            THREE_SCANS,
            THREE_SCANS,
            "SELECT max(n) FROM small")) {
      results.add(new FutureTask<>(() -> ExecutedQuery.of(spark, query).formatRows()));
      new Thread(results.getLast()).start();
    }
    // A closed connection's backend exits asynchronously, so count only PIDs seen in two polls.
    long peakConnectionCount = 0;
    try (Connection monitor = DB.server().connect(DB.name())) {
      List<String> previousPids = List.of();
      while (!results.stream().allMatch(FutureTask::isDone)) {
        List<String> pids =
            JdbcQueryRunner.queryStrings(
                monitor,
                "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND usename = '"
                    + user
                    + "'");
        peakConnectionCount =
            Math.max(peakConnectionCount, pids.stream().filter(previousPids::contains).count());
        previousPids = pids;
        Thread.sleep(50);
      }
    }

    for (FutureTask<List<String>> result : results) {
      assertThat(result.get()).containsExactly("3000");
    }
    assertThat(peakConnectionCount).isEqualTo(maxConnections);
  }

  @Test
  void relayedReadReturnsEveryType() {
    String query = "SELECT * FROM typed WITH ('numPartitions' 2)";
    assertThat(ExecutedQuery.of(createSession("relayed", 1, 1), query).formatRows())
        .hasSize(3000)
        .isEqualTo(ExecutedQuery.of(DB.createSession(), query).formatRows());
  }

  @Test
  void snapshotConnectionIsReusableAfterEarlyStop() {
    String query =
        """
        SELECT count(*) FROM (SELECT k FROM big WITH ('numPartitions' 3) WHERE k RLIKE '(?=a)' LIMIT 5) a
        JOIN big b ON sha1(a.k) = sha1(b.k)\
        """;
    assertThat(ExecutedQuery.of(createSession("stopped", 1, 1), query).formatRows())
        .containsExactly("5");
  }

  @Test
  void cancellationStopsRelayedStatement() {
    SparkSession spark = createSession("cancelled", 1, 1);
    String sessionCountSql =
        "SELECT count(*) FROM pg_stat_activity WHERE usename = 'cancelled' AND ";
    CompletableFuture<ExecutedQuery> query =
        CompletableFuture.supplyAsync(() ->
            ExecutedQuery.of(spark, "SELECT * FROM sleepy UNION ALL SELECT n, sha1(k) FROM small"));
    DB.waitUntil(sessionCountSql + "wait_event = 'PgSleep'", 1);

    spark.sparkContext().cancelAllJobs();

    assertThatThrownBy(query::join).hasMessageContaining("cancelled");
    DB.waitUntil(sessionCountSql + "state <> 'idle'", 0);
  }

  @Test
  void oneTaskReadsTwoScansConcurrently() {
    SparkSession spark = createSession("zipped", -1, 1);
    JavaRDD<Row> firstRdd = spark.sql("SELECT n FROM small").javaRDD();
    assertThat(firstRdd.zip(spark.sql("SELECT k FROM small").javaRDD()).count()).isEqualTo(3000);
  }

  @Test
  void abandonedIteratorReleasesConnectionAndCannotResume() {
    SparkSession spark = createSession("abandoning", 1, 1);
    Iterator<Row> rows =
        spark.sql("SELECT n FROM small WITH ('numPartitions' 3)").toLocalIterator();
    rows.next();

    assertThat(ExecutedQuery.of(spark, "SELECT count(*) FROM small").formatRows())
        .containsExactly("3000");
    assertThatThrownBy(() -> rows.forEachRemaining(row -> {}))
        .satisfies(hasCondition(ErrorCondition.SNAPSHOT_LOST))
        .hasMessageContaining("max_connections=1");
  }

  @Test
  void oneConnectionServesTwoDatabasesInOneStatement(@TempDir Path home) {
    TestDatabase otherDatabase =
        Database.POSTGRESQL.createDatabase("CREATE TABLE t AS SELECT generate_series(1, 9) n");
    SparkSession spark = TestSpark.newSession(home);
    spark.sql(DB.formatCreateConnection("single").replace(")", ", max_connections '1')"));
    for (TestDatabase database : List.of(DB, otherDatabase)) {
      spark.sql(
          "CREATE FOREIGN CATALOG %1$s USING CONNECTION single OPTIONS (database '%1$s')"
              .formatted(database.name()));
    }
    String query = "SELECT count(*) FROM %s.public.small JOIN %s.public.t USING (n)";
    assertThat(
            ExecutedQuery.of(spark, query.formatted(DB.name(), otherDatabase.name())).formatRows())
        .containsExactly("9");
  }

  @Test
  void partitionedMariaDbReadSucceedsWithinUserConnectionLimit() {
    TestDatabase database =
        Database.MARIADB.createDatabase("CREATE TABLE t AS SELECT seq AS n FROM seq_1_to_200000");
    database.execute(
        "GRANT SELECT ON t TO single@'127.0.0.1' IDENTIFIED BY '%s' WITH MAX_USER_CONNECTIONS 1"
            .formatted(database.server().getPassword()));
    // A refusal lowers the limit of the catalog's name, so other tests must not share that name.
    SparkSession spark = database.createSession();
    database.registerCatalog(spark, "single", "user", "single");
    assertThat(
            ExecutedQuery.of(
                    spark,
                    "SELECT n FROM single.%s.t WITH ('numPartitions' 4)"
                        .formatted(database.getSchemaName()))
                .formatRows())
        .hasSize(200_000);
  }

  @Test
  void partitionedReadSucceedsAcrossLoadBalancedInstances() {
    try (PostgresServer primary = PostgresServer.start()) {
      primary.createDatabase("shop");
      TestDatabase shop = new TestDatabase(Database.POSTGRESQL, primary, "shop");
      shop.execute("CREATE TABLE t AS SELECT generate_series(1, 20000) n");
      try (PostgresServer replica = primary.startReplica()) {
        for (int i = 0; i < 4; i++) {
          // Each URL has its own pool, whose connections are load-balanced independently.
          String url =
              "jdbc:postgresql://%1$s:%2$d,%1$s:%3$d/shop?loadBalanceHosts=true&connectTimeout=%4$d"
                  .formatted(DatabaseServer.HOST, primary.getPort(), replica.getPort(), 10 + i);
          assertThat(
                  ExecutedQuery.of(
                          shop.createSession("url", url),
                          "SELECT count(*), sum(n) FROM t WITH ('numPartitions' 8)")
                      .formatRows())
              .containsExactly("20000|200010000");
        }
      }
    }
  }
}
