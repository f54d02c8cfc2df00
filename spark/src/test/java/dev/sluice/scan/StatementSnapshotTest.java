package dev.sluice.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.BackgroundWriter;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The scans of one statement read one snapshot, while a concurrent writer updates every row. */
class StatementSnapshotTest {
  private static final String CTE_USED_TWICE =
      """
      WITH x AS (SELECT id, balance, sha1(name) AS hash FROM account)
      SELECT count(*), count_if(a.balance <> b.balance) FROM x a JOIN x b ON a.hash = b.hash\
      """;

  private static final String TWO_TABLES =
      "SELECT a.balance - b.balance AS difference FROM account a JOIN mirror b ON sha1(a.name) = sha1(b.name)";

  private static TestDatabase createDatabase(Database kind) {
    return kind.createDatabase(
        """
        CREATE TABLE account AS SELECT seq AS id, CONCAT('n', seq) AS name, 0 AS balance FROM %s;
        CREATE TABLE mirror AS SELECT * FROM account\
        """
            .formatted(kind.getSequenceSql(1, 20)));
  }

  private static BackgroundWriter startWriter(TestDatabase database) {
    return new BackgroundWriter(
        database,
        Duration.ofMillis(1),
        "UPDATE account SET balance = balance + 1; UPDATE mirror SET balance = balance + 1");
  }

  @ParameterizedTest
  @EnumSource(Database.class)
  void bothReferencesToCteReturnSameRows(Database kind) {
    TestDatabase database = createDatabase(kind);
    String distinctScansSql =
        """
        WITH x AS (SELECT name, sum(balance) AS total FROM account GROUP BY name)
        SELECT count(*), count_if(total <> (SELECT max(total) FROM x)) FROM x WHERE sha1(name) <> ''\
        """;
    try (BackgroundWriter writer = startWriter(database)) {
      SparkSession spark = database.createSession();
      for (int i = 0; i < 2; i++) {
        assertThat(ExecutedQuery.of(spark, CTE_USED_TWICE).formatRows()).containsExactly("20|0");
        assertThat(ExecutedQuery.of(spark, distinctScansSql).formatRows()).containsExactly("20|0");
      }
      assertThat(writer.getCommitCount()).isPositive();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"org.mariadb.jdbc.Driver", "com.mysql.cj.jdbc.Driver"})
  void mariaDbSnapshotIsReusableAfterEarlyStop(String driver) {
    TestDatabase database =
        Database.MARIADB.createDatabase(
            "CREATE TABLE t SELECT seq AS n, MD5(seq) AS k FROM seq_1_to_300000");
    String query =
        """
        SELECT count(*) FROM t WHERE n < 10
        AND n <= (SELECT count(*) FROM (SELECT k FROM t WHERE k RLIKE '(?=a)' LIMIT 5))\
        """;
    assertThat(ExecutedQuery.of(database.createSession("driver", driver), query).formatRows())
        .containsExactly("5");
  }

  @Test
  void partitionedMariaDbScanRunsOutsideSnapshot() {
    ExecutedQuery result =
        ExecutedQuery.of(
            createDatabase(Database.MARIADB).createSession(),
            "SELECT count(*) FROM account WITH ('numPartitions' 2) a JOIN account b ON sha1(a.name) = sha1(b.name)");
    assertThat(result.formatRows()).containsExactly("20");
    assertThat(result.scans())
        .as(result::explain)
        .extracting(scan -> scan.getFetchStatistics().getStatementCount())
        .contains(2);
  }

  @Test
  void scansCteOnceOnSourceWithoutSnapshots() {
    TestDatabase database = createDatabase(Database.POSTGRESQL);
    try (BackgroundWriter writer = startWriter(database)) {
      ExecutedQuery result =
          ExecutedQuery.of(database.createSession("type", "jdbc"), CTE_USED_TWICE);
      assertThat(result.formatRows()).containsExactly("20|0");
      assertThat(result.collectNodes(ReusedExchangeExec.class)).hasSize(1);
      assertThat(writer.getCommitCount()).isPositive();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"8", "1"})
  void twoTablesAreConsistentInEveryAction(String maxConnections, @TempDir Path directory) {
    TestDatabase database = createDatabase(Database.POSTGRESQL);
    SparkSession spark = database.createSession("max_connections", maxConnections);
    List<Row> expected = Collections.nCopies(20, RowFactory.create(0));
    try (BackgroundWriter writer = startWriter(database)) {
      assertThat(spark.sql(TWO_TABLES).collectAsList()).isEqualTo(expected);
      assertThat(spark.sql(TWO_TABLES).toLocalIterator())
          .toIterable()
          .containsExactlyElementsOf(expected);
      assertThat(spark.sql(TWO_TABLES).javaRDD().collect()).isEqualTo(expected);
      Dataset<Row> cachedRows = spark.sql(TWO_TABLES).cache();
      assertThat(cachedRows.collectAsList()).isEqualTo(expected);
      cachedRows.unpersist();
      spark.sql(TWO_TABLES).write().mode("overwrite").parquet(directory.toString());
      assertThat(spark.read().parquet(directory.toString()).collectAsList()).isEqualTo(expected);
      assertThat(writer.getCommitCount()).isPositive();
    }
    database.waitUntil(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'sluice' AND state <> 'idle'",
        0);
  }

  @Test
  void subqueriesOfDmlStatementAreConsistent(@TempDir Path directory) {
    TestDatabase database = createDatabase(Database.POSTGRESQL);
    SparkSession spark = database.createSession();
    spark.range(3).write().format("delta").save(directory.toString());
    try (BackgroundWriter writer = startWriter(database)) {
      spark.sql(
          "UPDATE spark_catalog.delta.`%s` SET id = (SELECT max(balance) FROM db.public.account) - (SELECT max(balance) FROM db.public.mirror)"
              .formatted(directory));
      assertThat(writer.getCommitCount()).isPositive();
    }
    assertThat(spark.read().format("delta").load(directory.toString()).collectAsList())
        .isEqualTo(Collections.nCopies(3, RowFactory.create(0L)));
  }

  @Test
  void twoScansOfForeignTableAreConsistent() {
    TestDatabase database = createDatabase(Database.POSTGRESQL);
    database.createLoopbackServer();
    database.execute("IMPORT FOREIGN SCHEMA public FROM SERVER loopback INTO remote");
    try (BackgroundWriter writer = startWriter(database)) {
      SparkSession spark = database.createSession();
      spark.sql("USE db.remote");
      assertThat(ExecutedQuery.of(spark, TWO_TABLES).formatRows()).hasSize(20).containsOnly("0");
      assertThat(writer.getCommitCount()).isPositive();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void dynamicFilterFromChangingSourceMatchesJoinedRows(boolean cached) {
    TestDatabase database = createDatabase(Database.POSTGRESQL);
    database.execute(
        "CREATE TABLE number AS SELECT generate_series(0, 50000) AS n; ANALYZE number");
    SparkSession spark = database.createSession();
    try (BackgroundWriter writer = startWriter(database)) {
      Dataset<Row> creationSide =
          cached
              ? spark.table("account").cache()
              : spark
                  .read()
                  .format("jdbc")
                  .option("url", database.getUrl())
                  .option("user", database.server().getUser())
                  .option("password", database.server().getPassword())
                  .option("dbtable", "account")
                  .option("pushDownPredicate", false)
                  .load();
      creationSide.createOrReplaceTempView("keys");
      ExecutedQuery result =
          ExecutedQuery.of(
              spark, "SELECT /*+ BROADCAST(keys) */ count(*) FROM keys JOIN number ON n = balance");
      creationSide.unpersist();
      assertThat(result.formatRows()).containsExactly("20");
      assertThat(result.getFetchedRowCount()).isOne();
      assertThat(writer.getCommitCount()).isPositive();
    }
  }
}
