package dev.sluice.scan;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestSpark;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class FaultTest {
  private static final String CANARY = "canary-7Q";
  private static final TestDatabase DB =
      Database.POSTGRESQL.createDatabase(
          """
          CREATE TABLE big AS SELECT n, md5(n::text) AS k FROM generate_series(1, 200000) n;
          CREATE VIEW slow_view AS SELECT pg_sleep(300)::text AS slept;
          CREATE VIEW self_terminating AS SELECT n, n = 50000 AND pg_terminate_backend(pg_backend_pid()) AS ended FROM generate_series(1, 100000) n\
          """);

  private static String getSessionCountSql(String condition) {
    return "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'sluice' AND "
        + condition;
  }

  private static String getStackTrace(Throwable failure) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return trace.toString();
  }

  @Test
  void cancellingJobStopsPostgresStatement() throws InterruptedException {
    assertCancellationStopsStatement(
        DB, DB.createSession(), getSessionCountSql("wait_event = 'PgSleep'"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"org.mariadb.jdbc.Driver", "com.mysql.cj.jdbc.Driver"})
  void cancellingJobStopsMariaDbStatement(String driver) throws InterruptedException {
    TestDatabase mysql =
        Database.MARIADB.createDatabase("CREATE VIEW slow_view AS SELECT SLEEP(300) AS slept");
    assertCancellationStopsStatement(
        mysql,
        mysql.createSession("driver", driver),
        "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'");
  }

  private static void assertCancellationStopsStatement(
      TestDatabase remote, SparkSession spark, String sleepingSessionCountSql)
      throws InterruptedException {
    CompletableFuture<ExecutedQuery> query =
        CompletableFuture.supplyAsync(() -> ExecutedQuery.of(spark, "SELECT * FROM slow_view"));
    remote.waitUntil(sleepingSessionCountSql, 1);
    spark.sparkContext().cancelAllJobs();
    remote.waitUntil(sleepingSessionCountSql, 0);
    assertThatThrownBy(query::join).hasMessageContaining("cancelled");
  }

  @Test
  void terminatedBackendsAndEarlyStopsLeakNoSession() throws InterruptedException {
    SparkSession spark = DB.createSession();
    for (int i = 0; i < 5; i++) {
      assertThatThrownBy(() -> ExecutedQuery.of(spark, "SELECT * FROM self_terminating"))
          .satisfies(hasCondition(ErrorCondition.FAILED_JDBC))
          .hasMessageContaining("Cannot read db.public.self_terminating on catalog 'db'");
    }
    for (int i = 0; i < 50; i++) {
      // Odd iterations stop a partitioned read early, because their filter is not pushed down.
      assertThat(
              ExecutedQuery.of(
                      spark,
                      "SELECT * FROM big"
                          + (i % 2 == 0 ? "" : " WHERE k RLIKE '(?=a)'")
                          + " LIMIT 1")
                  .formatRows())
          .hasSize(1);
    }
    DB.waitUntil(getSessionCountSql("state <> 'idle'"), 0);
    assertThat(DB.queryLong(getSessionCountSql("true"))).isLessThanOrEqualTo(4);
  }

  @Test
  void replacesBrokenPooledConnection() {
    SparkSession spark = DB.createSession();
    ExecutedQuery.of(spark, "SELECT n FROM big LIMIT 1");
    DB.execute(
        getSessionCountSql(
            "pg_terminate_backend(CASE WHEN application_name = 'sluice' AND datname = current_database() THEN pid END, 5000)"));
    assertThat(ExecutedQuery.of(spark, "SELECT count(*) FROM big").formatRows())
        .containsExactly("200000");
  }

  @ParameterizedTest
  @EnumSource(Database.class)
  void connectionErrorNamesCauseAndRedactsPassword(Database database, @TempDir Path home)
      throws IOException {
    SparkSession spark = TestSpark.newSession(home);
    int closedPort;
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      closedPort = socket.getLocalPort();
    }
    Map<Integer, String> causePatternsByPort =
        Map.of(
            database.getServer().getPort(),
            "(?is).*(authentication failed|access denied).*",
            closedPort,
            "(?is).*refused.*");
    causePatternsByPort.forEach((port, causePattern) -> {
      spark.sql(
          "CREATE CONNECTION c%d TYPE %s OPTIONS (host '127.0.0.1', port '%1$d', user '%s', password '%s')"
              .formatted(
                  port, database.getConnectionType(), database.getServer().getUser(), CANARY));
      spark.sql(
          "CREATE FOREIGN CATALOG f%d USING CONNECTION c%1$d OPTIONS (database 'postgres')"
              .formatted(port));
      Throwable failure = catchThrowable(() -> spark.sql("SELECT * FROM f" + port + ".s.t"));
      assertThat(failure)
          .satisfies(hasCondition(ErrorCondition.CONNECTION_FAILED))
          .isInstanceOf(SluiceException.class)
          .hasMessageContaining("connection 'c" + port + "'")
          .hasMessageMatching(causePattern);
      assertThat(getStackTrace(failure)).doesNotContain(CANARY);
    });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jdbc:postgresql://127.0.0.1:x/db?password=" + CANARY,
        "jdbc:mariadb://me:" + CANARY + "@127.0.0.1:1/db",
        "jdbc:mysql://127.0.0.1:x/db?password=" + CANARY,
        "jdbc:other://h/db?password=" + CANARY
      })
  void redactsPasswordInMalformedUrl(String url) {
    SparkSession spark = DB.createSession();
    DB.registerCatalog(spark, "bad", "url", url);
    Throwable failure = catchThrowable(() -> spark.sql("SELECT * FROM bad.s.t"));
    assertThat(failure).hasMessageFindingMatch("catalog 'bad'|No JDBC driver accepts the URL");
    assertThat(getStackTrace(failure)).doesNotContain(CANARY);
  }

  @Test
  void planDoesNotContainPassword() {
    QueryExecution execution =
        ExecutedQuery.of(DB.createSession(), "SELECT n FROM big WHERE n < 3").execution();
    assertThat(execution.toString() + execution.explainString(ExplainMode.fromString("formatted")))
        .contains("big")
        .doesNotContain(DB.server().getPassword());
  }

  @Test
  void reportsMissingDriverAndLoadsDriverFromDriverPath() throws URISyntaxException {
    SparkSession spark = DB.createSession();
    DB.registerCatalog(spark, "lacking", "driver", "org.example.Absent");
    assertThatThrownBy(() -> spark.table("lacking.public.big"))
        .satisfies(hasCondition(ErrorCondition.DRIVER_NOT_FOUND))
        .hasMessageContainingAll("org.example.Absent", "org.postgresql:postgresql", "driver_path");
    String jar =
        Path.of(
                org.postgresql.Driver.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI())
            .toString();
    assertThat(
            ExecutedQuery.of(DB.createSession("driver_path", jar), "SELECT k FROM big")
                .formatRows())
        .hasSize(200_000);
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, SSLMODE, require",
    "MARIADB, sslmode, REQUIRED",
    "MARIADB, usessl, true",
    "MARIADB, trustStoreType, JKS"
  })
  void passesTlsOptionToDriverCaseInsensitively(Database database, String option, String value) {
    SparkSession spark = DB.createSession();
    database.createDatabase("").registerCatalog(spark, "tls", option, value);
    assertThatThrownBy(() -> spark.sql("SHOW SCHEMAS IN tls"))
        .hasMessageMatching("(?is).*catalog 'tls'.*ssl.*");
  }

  @Test
  void honorsTlsRequirementInUrl() {
    SparkSession spark = DB.createSession();
    TestDatabase databaseWithoutTls = Database.MARIADB.createDatabase("");
    databaseWithoutTls.registerCatalog(
        spark,
        "tls",
        "url",
        databaseWithoutTls.server().getUrl(databaseWithoutTls.getSchemaName()) + "?useSsl=true");
    assertThatThrownBy(() -> spark.sql("SHOW SCHEMAS IN tls"))
        .hasMessageMatching("(?is).*catalog 'tls'.*ssl.*");
  }

  @Test
  void rejectsTlsOptionThatDriverWouldIgnore() {
    SparkSession spark = DB.createSession();
    Database.MARIADB
        .createDatabase("")
        .registerCatalog(
            spark, "tls", "driver", "org.mariadb.jdbc.Driver", "verifyServerCertificate", "true");
    assertThatThrownBy(() -> spark.sql("SHOW SCHEMAS IN tls"))
        .hasMessageContainingAll("verifyServerCertificate", "Connector/J");
  }

  @Test
  void failsWhenTableChangesAfterPlanning() {
    DB.execute("CREATE TABLE changing (v int); INSERT INTO changing VALUES (1)");
    SparkSession spark = DB.createSession();
    Dataset<Row> plannedQuery = spark.sql("SELECT v FROM changing");
    assertThat(plannedQuery.collectAsList()).hasSize(1);
    DB.execute("ALTER TABLE changing ALTER v TYPE real USING 1.5");
    assertThatThrownBy(plannedQuery::collectAsList)
        .satisfies(hasCondition(ErrorCondition.SCHEMA_CHANGED))
        .hasMessageContaining("db.public.changing");
    assertThat(ExecutedQuery.of(spark, "SELECT v FROM changing").formatRows())
        .containsExactly("1.5");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void cancelsQueryThatWaitsForLock(boolean alreadyPlanned) throws Exception {
    String table = "locked_" + alreadyPlanned;
    DB.execute("CREATE TABLE " + table + " AS SELECT 1 AS n");
    SparkSession spark = DB.createSession();
    // A DataFrame that runs again first checks whether its table has changed.
    Dataset<Row> plannedQuery = spark.table(table);
    plannedQuery.collectAsList();
    FutureTask<List<Row>> query =
        new FutureTask<>(
            () -> (alreadyPlanned ? plannedQuery : spark.table(table)).collectAsList());
    try (Connection lockHolder = DB.server().connect(DB.name())) {
      JdbcQueryRunner.execute(lockHolder, "BEGIN; LOCK TABLE " + table);
      Thread client = new Thread(query);
      client.start();
      DB.waitUntil(getSessionCountSql("wait_event_type = 'Lock'"), 1);
      if (alreadyPlanned) {
        spark.sparkContext().cancelAllJobs();
      } else {
        client.interrupt();
      }
      DB.waitUntil(getSessionCountSql("state <> 'idle'"), 0);
      assertThatThrownBy(query::get).hasMessageContaining("cancel");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, socketTimeout, 1",
    "POSTGRESQL, sessionInitStatement, SET statement_timeout = 1000",
    "MARIADB, socketTimeout, 1000",
    "MARIADB, sessionInitStatement, SET max_statement_time = 1"
  })
  void timeoutFailsQueryAndTerminatesStatement(Database database, String option, String value)
      throws InterruptedException {
    boolean isPostgres = database == Database.POSTGRESQL;
    TestDatabase remote =
        isPostgres
            ? DB
            : database.createDatabase(
                "CREATE VIEW slow_view AS SELECT seq FROM seq_1_to_100000000000 WHERE MD5(seq) = ''");
    assertThatThrownBy(
            () -> ExecutedQuery.of(remote.createSession(option, value), "SELECT * FROM slow_view"))
        .hasMessageMatching(
            "(?is).*slow_view on catalog 'db'.*(timed out|timeout|time exceeded).*");
    remote.waitUntil(
        isPostgres
            ? getSessionCountSql("state <> 'idle'")
            : "SELECT count(*) FROM information_schema.processlist WHERE info LIKE '/* sluice%'",
        0);
  }

  @Test
  void failsWhenSnapshotIsLost() {
    TestDatabase remote =
        Database.POSTGRESQL.createDatabase("CREATE TABLE t AS SELECT generate_series(1, 9) n");
    Iterator<Row> rows =
        remote
            .createSession()
            .sql("SELECT * FROM t WITH ('numPartitions' 3, 'partitionColumn' 'n')")
            .toLocalIterator();
    rows.next();
    remote.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            + " WHERE datname = current_database() AND state = 'idle in transaction'");
    assertThatThrownBy(() -> rows.forEachRemaining(row -> {}))
        .satisfies(hasCondition(ErrorCondition.SNAPSHOT_LOST))
        .hasMessageContainingAll("db.public.t", "held the snapshot");
  }
}
