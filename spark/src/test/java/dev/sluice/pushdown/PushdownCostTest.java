package dev.sluice.pushdown;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

class PushdownCostTest {
  private static TestDatabase createNumbersTable(Database database) {
    boolean isMySql = database != Database.POSTGRESQL;
    return database.createDatabase(
        "CREATE TABLE numbers (n int PRIMARY KEY, digit int, s varchar(20)); INSERT INTO numbers SELECT seq, seq % 10, concat('key', seq) FROM "
            + database.getSequenceSql(1, 20_000)
            + "; CREATE INDEX by_text ON numbers (s); ANALYZE "
            + (isMySql ? "TABLE " : "")
            + "numbers");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void expandingJoinIsPushedDownOnlyBelowAggregate(Database database) {
    SparkSession spark = createNumbersTable(database).createSession();
    String joinSql =
        " FROM (SELECT * FROM numbers WHERE n <= 300) a JOIN (SELECT * FROM numbers WHERE n > 19800) b ON a.digit = b.digit";
    ExecutedQuery joinQuery = ExecutedQuery.of(spark, "SELECT a.n, b.n" + joinSql);
    assertThat(joinQuery.formatRows()).hasSize(6000);
    assertThat(joinQuery.getFetchedRowCount()).isEqualTo(500);
    assertThat(joinQuery.explain()).contains("Join: the source would return about");
    ExecutedQuery countQuery = ExecutedQuery.of(spark, "SELECT count(*)" + joinSql);
    assertThat(countQuery.formatRows()).containsExactly("6000");
    assertThat(countQuery.getFetchedRowCount()).isOne();
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void broadcastsJoinSideThatIsSmallAfterPushdown(Database database) {
    SparkSession spark = createNumbersTable(database).createSession();
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", "10kb");
    spark.conf().set("spark.sql.adaptive.enabled", false);
    String joinSql = "SELECT count(*) FROM range(100000) r JOIN numbers ON r.id = n";
    assertThat(ExecutedQuery.of(spark, joinSql + " WHERE s = 'key7'").explain())
        .contains("BroadcastHashJoin Inner BuildRight");
    assertThat(ExecutedQuery.of(spark, joinSql).explain()).doesNotContain("Broadcast");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void exactStringEqualityUsesIndex(Database database) throws SQLException {
    TestDatabase testDatabase = createNumbersTable(database);
    for (String condition : List.of("s = 'key7'", "s IN ('key7', 'KEY8')")) {
      ExecutedQuery executedQuery =
          ExecutedQuery.of(
              testDatabase.createSession(), "SELECT digit FROM numbers WHERE " + condition);
      assertThat(executedQuery.formatRows()).containsExactly("7");
      assertThat(getRemotePlan(testDatabase, executedQuery)).contains("by_text");
    }
  }

  @Test
  void countsRowsOfEachKeyBeforeOuterJoin() {
    SparkSession spark =
        Database.POSTGRESQL
            .createDatabase(
                """
                CREATE TABLE parents (id int, name text);
                INSERT INTO parents VALUES (1, 'a'), (1, 'a'), (2, 'b'), (3, 'b'), (50, 'c'), (NULL, 'd');
                CREATE TABLE children AS SELECT nullif(seq % 10, 0) AS parent, nullif(seq % 4, 2) AS score
                FROM generate_series(1, 120000) seq;
                ANALYZE
                """)
            .createSession();
    String template = "SELECT name, %s FROM parents LEFT JOIN children ON parent = id GROUP BY 1";

    ExecutedQuery countQuery = ExecutedQuery.of(spark, template.formatted("count(score)"));
    assertThat(countQuery.formatRows())
        .containsExactlyInAnyOrder("a|24000", "b|18000", "c|0", "d|0");
    assertThat(countQuery.getOnlyScan().getSql())
        .containsPattern("LEFT JOIN \\(SELECT .* GROUP BY .*\\) .* ON ");
    assertThat(ExecutedQuery.of(spark, template.formatted("count(*)")).formatRows())
        .containsExactlyInAnyOrder("a|24000", "b|24000", "c|1", "d|1");
  }

  @Test
  void disablesNestedLoopOverUnderestimatedAggregate() {
    SparkSession spark = createNumbersTable(Database.POSTGRESQL).createSession();
    // Every row satisfies these predicates, but the source's planner estimates one row.
    String aggregateTemplate =
        "(SELECT n + digit AS k, count(*) AS c FROM numbers WHERE n %% 1 = 0 AND digit %% 1 = 0 AND n %% %d < 50 GROUP BY 1)";
    ExecutedQuery executedQuery =
        ExecutedQuery.of(
            spark,
            "SELECT count(*) FROM "
                + aggregateTemplate.formatted(7)
                + " a JOIN "
                + aggregateTemplate.formatted(9)
                + " b ON a.k = b.k AND a.c <= b.c");
    assertThat(executedQuery.formatRows()).containsExactly("10004");
    assertThat(executedQuery.getOnlyScan().getExplainFields()).containsKey("Planner");
  }

  @Test
  void mariaDbJoinOrderSearchIsExhaustiveOnlyForFourToSevenLargeTables() {
    SparkSession spark =
        Database.MARIADB
            .createDatabase(
                "CREATE TABLE t (n int PRIMARY KEY, pruning int AS (@@optimizer_prune_level) VIRTUAL);"
                    + " INSERT INTO t (n) SELECT seq FROM seq_1_to_40000; ANALYZE TABLE t;"
                    + " CREATE VIEW v AS SELECT a.* FROM t a JOIN t b USING (n)")
            .createSession();
    assertExhaustiveJoinOrderSearch(spark, "t", 3, true);
    assertExhaustiveJoinOrderSearch(spark, "t", 2, false);
    assertExhaustiveJoinOrderSearch(spark, "t", 6, true);
    assertExhaustiveJoinOrderSearch(spark, "t", 7, false);
    assertExhaustiveJoinOrderSearch(spark, "v", 3, false);
  }

  private static void assertExhaustiveJoinOrderSearch(
      SparkSession spark, String firstTable, int joinCount, boolean expected) {
    String joinClauses =
        IntStream.range(0, joinCount)
            .mapToObj(" JOIN t t%d USING (n)"::formatted)
            .collect(Collectors.joining());
    ExecutedQuery executedQuery =
        ExecutedQuery.of(
            spark, "SELECT a.pruning FROM " + firstTable + " a" + joinClauses + " WHERE n = 7");
    assertThat(executedQuery.formatRows()).containsExactly(expected ? "0" : "2");
    assertThat(executedQuery.getOnlyScan().getExplainFields().containsKey("Planner"))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void removesInferredSubqueryButKeepsDistinctSubqueries(Database database) {
    SparkSession spark = createNumbersTable(database).createSession();
    String joinSql = "SELECT a.n FROM numbers a JOIN numbers b ON a.n = b.n WHERE ";
    String subqueryTemplate = "(SELECT min(n) FROM numbers GROUP BY digit HAVING min(n) %s)";
    ExecutedQuery oneSubquery =
        ExecutedQuery.of(spark, joinSql + "a.n IN " + subqueryTemplate.formatted("< 4"));
    assertThat(oneSubquery.formatRows()).containsExactlyInAnyOrder("1", "2", "3");
    assertThat(oneSubquery.getOnlyScan().getSql()).containsOnlyOnce("GROUP BY");
    ExecutedQuery twoSubqueries =
        ExecutedQuery.of(
            spark,
            joinSql
                + "a.n IN "
                + subqueryTemplate.formatted("< 4")
                + " AND b.n IN "
                + subqueryTemplate.formatted("> 1"));
    assertThat(twoSubqueries.formatRows()).containsExactlyInAnyOrder("2", "3");
  }

  @Test
  void correlatedAggregateUsesLateralJoin() {
    SparkSession spark = createNumbersTable(Database.POSTGRESQL).createSession();
    ExecutedQuery executedQuery =
        ExecutedQuery.of(
            spark,
            "SELECT n FROM numbers a WHERE n < 5 AND digit = (SELECT max(digit) FROM numbers b WHERE b.s = a.s)");
    assertThat(executedQuery.formatRows()).containsExactlyInAnyOrder("1", "2", "3", "4");
    assertThat(executedQuery.getOnlyScan().getSql()).contains("JOIN LATERAL");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void topNUsesIndexAndMatchesSparkOrderOfNullsAndSentinelDates(Database database)
      throws SQLException {
    boolean isMySql = database != Database.POSTGRESQL;
    TestDatabase testDatabase =
        database.createDatabase(
            isMySql
                ? "SET sql_mode = ''; CREATE TABLE days (n int, d date); INSERT INTO days SELECT nullif(seq, 7), '2000-01-01' + INTERVAL seq DAY FROM "
                    + database.getSequenceSql(1, 9000)
                    + ";"
                    + " INSERT INTO days VALUES (-1, '0000-00-00'), (-2, '9999-00-01'), (-3, NULL); CREATE INDEX by_day ON days (d); CREATE INDEX by_n ON days (n); ANALYZE TABLE days"
                : "CREATE TABLE days AS SELECT nullif(n, 7) AS n, DATE '2000-01-01' + n AS d FROM generate_series(1, 9000) n;"
                    + " INSERT INTO days VALUES (-1, 'infinity'), (-2, '9999-12-31'), (-3, NULL), (-4, '12000-01-01'), (-5, '-infinity'), (-6, '0044-03-15 BC');"
                    + " CREATE INDEX by_day ON days (d); CREATE INDEX by_n ON days (n); ANALYZE days");
    SparkSession baselineSession = testDatabase.createSession();
    baselineSession.conf().set("spark.sluice.pushdown.enabled", false);
    for (String query :
        List.of(
            "SELECT min(d), max(d) FROM days",
            "SELECT * FROM days ORDER BY d DESC, n LIMIT 4",
            "SELECT n FROM days ORDER BY d, n DESC LIMIT 5 OFFSET 1",
            "SELECT * FROM days WHERE n % 4000 < 1 ORDER BY d DESC, n LIMIT 20",
            "SELECT n + 1 FROM days ORDER BY n LIMIT 3")) {
      List<String> expectedRows = ExecutedQuery.of(baselineSession, query).formatRows();
      ExecutedQuery executedQuery = ExecutedQuery.of(testDatabase.createSession(), query);
      assertThat(executedQuery.formatRows()).as(query).isEqualTo(expectedRows);
      assertThat(executedQuery.getFetchedRowCount()).isEqualTo(expectedRows.size());
      assertThat(getRemotePlan(testDatabase, executedQuery)).as(query).contains("by_");
    }
  }

  private static String getRemotePlan(TestDatabase testDatabase, ExecutedQuery executedQuery)
      throws SQLException {
    try (Connection connection = testDatabase.server().connect(testDatabase.name())) {
      return JdbcQueryRunner.queryRows(
              connection,
              (testDatabase.type() == Database.MYSQL ? "EXPLAIN FORMAT=TRADITIONAL " : "EXPLAIN ")
                  + executedQuery.getOnlyScan().getSql(),
              row ->
                  testDatabase.type() != Database.POSTGRESQL
                      ? row.getString("key")
                      : row.getString(1))
          .toString();
    }
  }
}
