package dev.sluice.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.Database;
import dev.sluice.testing.ErrorAssertions;
import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestSpark;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueryHistoryTableTest extends SparkSessionTestBase {
  private static TestDatabase database;

  @BeforeAll
  static void createDatabase() {
    database =
        Database.POSTGRESQL.createDatabase(
            """
            CREATE TABLE orders AS SELECT n AS id, 'token ' || n AS token FROM generate_series(1, 20) n;
            CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(600)
            """);
  }

  @BeforeEach
  void registerCatalog() {
    database.registerCatalog(spark, "pg");
  }

  /** Omits the queries of the history itself. */
  private List<String> queryHistory(String columns) {
    return queryRows(
        "SELECT %s FROM sys.query_history WHERE statement NOT LIKE '%%query_history%%' ORDER BY statement_id"
            .formatted(columns));
  }

  @Test
  void listsStatementWithItsRemoteStatement() {
    String sql = "SELECT id FROM pg.public.orders WHERE id <= 5";
    queryRows(sql);

    Row statement = spark.table("SYS.Query_History").first();
    assertThat(statement.<String>getAs("statement")).isEqualTo(sql);
    assertThat(statement.<String>getAs("status")).isEqualTo("succeeded");
    assertThat(statement.<Object>getAs("start_time")).isNotNull();
    assertThat(statement.<Long>getAs("rows_fetched")).isEqualTo(5);
    List<Row> remoteStatements = statement.getList(statement.fieldIndex("remote_statements"));
    assertThat(remoteStatements).hasSize(1);
    Row remote = remoteStatements.getFirst();
    assertThat(remote.<String>getAs("connection")).isEqualTo("pg");
    assertThat(remote.<String>getAs("sql")).contains("\"orders\"", "<= 5");
    assertThat(remote.<Long>getAs("rows")).isEqualTo(5);
    assertThat(remote.<Long>getAs("bytes")).isEqualTo(5 * 10);
    assertThat(remote.<Double>getAs("duration_ms")).isPositive();
    assertThat(queryRows("DESCRIBE sys.query_history")).contains("status|string|null");
  }

  @Test
  void listsEachActionOnceAndNoQueryThatNeverRuns() {
    String sql = "WITH c AS (SELECT id FROM pg.public.orders WHERE id <= :n) SELECT * FROM c";
    spark.sql("SELECT 'never runs'");
    Dataset<Row> query = spark.sql(sql, Map.of("n", 3));
    query.collectAsList();
    query.collectAsList();
    query.takeAsList(2);
    query.count();
    spark.range(3).collectAsList();
    spark.sql("SHOW CONNECTIONS").collectAsList();

    assertThat(queryHistory("regexp_replace(statement, ':\\\\d+', ''), rows_fetched"))
        .containsExactly(
            sql + "|3",
            sql + "|3",
            sql + "|2",
            "count at QueryHistoryTableTest.java on: " + sql + "|1",
            "collectAsList at QueryHistoryTableTest.java|0",
            "SHOW CONNECTIONS|0");
  }

  @Test
  void attributesNestedQueriesToTheirStatement() {
    String call = "CALL sys.diff('pg.public.orders', 'pg.public.orders', key_columns => 'id')";
    executeSql(call);
    queryRows("EXECUTE IMMEDIATE 'SELECT id FROM pg.public.orders'");

    assertThat(queryHistory("left(statement, 4), status, rows_fetched >= 20"))
        .containsExactly("CALL|succeeded|true", "EXEC|succeeded|true");
  }

  @Test
  void listsStatementsOfScript() {
    String insert =
        "INSERT OVERWRITE DIRECTORY '" + tempDirectory.resolve("csv") + "' USING csv SELECT 2";
    spark.sql("BEGIN SELECT id FROM pg.public.orders; " + insert + "; END");

    assertThat(queryHistory("statement, rows_fetched"))
        .containsSequence("SELECT id FROM pg.public.orders|20", insert + "|0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "SELEC 1                                  | PARSE_SYNTAX_ERROR",
        "SELECT * FROM pg.public.missing          | TABLE_OR_VIEW_NOT_FOUND",
        "SELECT * FROM denied.public.orders       | SLUICE_CONNECTION_FAILED",
        "DROP CONNECTION missing                  | SLUICE_CONNECTION_NOT_FOUND",
        "CALL sys.missing()                       | ROUTINE_NOT_FOUND",
        "CALL sys.maintain('missing.a.b.c')       | TABLE_OR_VIEW_NOT_FOUND",
        "SELECT 1 / (id - id) FROM range(1)       | DIVIDE_BY_ZERO"
      })
  void listsFailureWithItsCondition(String sql, String condition) {
    database.registerCatalog(spark, "denied", "password", "incorrect");
    assertFails(sql);
    queryRows("SELECT 1");

    assertThat(queryHistory("statement, status, error_condition, error_message IS NULL"))
        .containsExactly(sql + "|failed|" + condition + "|false", "SELECT 1|succeeded|null|true");
  }

  @Test
  void listsRunningAndCancelledStatement() {
    String jobGroup = tempDirectory.toString();
    CompletableFuture<Void> query =
        CompletableFuture.runAsync(
            () -> {
              spark.sparkContext().setJobGroup(jobGroup, "", true);
              queryRows("SELECT * FROM pg.public.slow");
            },
            task -> new Thread(task).start());
    try {
      database.waitUntil("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'", 1);
      assertThat(queryHistory("status, remote_statements[0].sql LIKE '%slow%'"))
          .containsExactly("running|true");
    } finally {
      spark.sparkContext().cancelJobGroup(jobGroup);
    }
    assertThatThrownBy(query::join);

    assertThat(queryHistory("status")).containsExactly("cancelled");
  }

  @Test
  void endsStatementWhoseAnalysisSparkAbandons() {
    spark
        .sessionState()
        .functionRegistry()
        .createOrReplaceTempFunction(
            "overflow",
            arguments -> {
              throw new StackOverflowError();
            },
            "java_udf");
    assertFails("SELECT overflow()");
    queryRows("SELECT 1");

    assertThat(queryHistory("statement, status"))
        .containsExactly("SELECT overflow()|failed", "SELECT 1|succeeded");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE CONNECTION c TYPE mysql OPTIONS (host 'h', password 'canary')",
        "CREATE CONECTION c TYPE mysql OPTIONS (host 'h', password canary)",
        "CREATE CONNECTION c TYPE mysql OPTIONS (host 'h', pasword 'it's canary')",
        "CREATE CATALOG c MANAGED LOCATION 'unknown://b' OPTIONS (secret_key 'canary')",
        "SET spark.sql.catalog.other.password = canary",
        "SET spark.hadoop.fs.s3a.secret.key = a canary",
        "SET fs.azure.account.key.a.dfs.core.windows.net canary",
        "SELECT CAST('jdbc:postgresql://u:canary@h/db' AS INT)",
        "SELECT * FROM missing.`//u:canary@h`",
        "SELECT id FROM pg.public.orders WHERE token = 'canary'",
        "BEGIN SELECT 'canary' AS password; END"
      })
  void redactsCredentials(String sql) {
    try {
      queryRows(sql);
    } catch (Exception malformedOrInvalid) {
      assertThat(queryHistory("status")).contains("failed");
    }

    assertThat(queryHistory("*"))
        .isNotEmpty()
        .allSatisfy(row -> assertThat(row).contains("*****").doesNotContain("canary"));
  }

  @Test
  void removesSettingsCredentialFromErrorMessage() {
    spark.conf().set("fs.s3a.secret.key", "canary");
    assertFails("SELECT raise_error(reverse('yranac'))");

    assertThat(queryHistory("error_message"))
        .singleElement()
        .asString()
        .contains("*****")
        .doesNotContain("canary");
  }

  @Test
  void showsOtherSessionsOnlyIfApplicationSharesHistory() {
    String sql = "SELECT '" + tempDirectory.getFileName() + "'";
    SparkSession other = TestSpark.newSession(home);
    TestSpark.collectRows(other, sql);
    Dataset<Row> cachedHistory = other.table("sys.query_history").cache();
    try {
      assertThat(cachedHistory.count()).isOne();
      spark.conf().set(SluiceConf.HISTORY_SHARED.key(), true);
      assertThat(queryHistory("statement")).isEmpty();
      assertFails("SET spark.sluice.history.shared = true")
          .satisfies(ErrorAssertions.hasCondition(ErrorCondition.INVALID_SETTING));

      spark.sparkContext().conf().set(SluiceConf.HISTORY_SHARED.key(), "true");
      assertThat(queryHistory("statement")).contains(sql);
    } finally {
      spark.sparkContext().conf().remove(SluiceConf.HISTORY_SHARED.key());
      cachedHistory.unpersist();
    }
  }

  @Test
  void viewShowsHistoryOfItsReader() {
    executeSql(
        "CREATE CATALOG lake MANAGED LOCATION '" + tempDirectory.resolve("lake") + "'",
        "CREATE VIEW lake.default.recent AS SELECT statement FROM sys.query_history");
    SparkSession other = TestSpark.newSession(home);
    TestSpark.collectRows(other, "SELECT 1");

    assertThat(TestSpark.collectRows(other, "SELECT * FROM lake.default.recent"))
        .containsExactly("SELECT 1");
  }

  @Test
  void retainsNoPlan() {
    Dataset<Row> query = spark.sql("SELECT id FROM pg.public.orders");
    query.collectAsList();
    WeakReference<LogicalPlan> plan = new WeakReference<>(query.queryExecution().optimizedPlan());
    query = null;
    assertThat(queryHistory("rows_fetched")).containsExactly("20");

    // The listener bus references the plan until it has delivered the execution's events.
    for (int attempt = 0; attempt < 50 && !plan.refersTo(null); attempt++) {
      LockSupport.parkNanos(100_000_000);
      System.gc();
    }
    assertThat(plan.refersTo(null)).isTrue();
  }
}
