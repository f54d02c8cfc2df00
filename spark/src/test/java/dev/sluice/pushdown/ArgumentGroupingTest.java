package dev.sluice.pushdown;

import static dev.sluice.pushdown.AggregateFixture.ROW_COUNT;
import static dev.sluice.pushdown.AggregateFixture.assertFetchesAtMost;
import static dev.sluice.pushdown.AggregateFixture.assertSparkResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OnDefaultDatabases;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** A source groups by the arguments of functions that it cannot compute, such as sha1 and crc32. */
class ArgumentGroupingTest {
  private static final long MAX_PARTITION_COUNT = 100;

  @ParameterizedTest
  @OnDefaultDatabases
  void groupsByArgumentOfKeyFilterOrAggregate(Database database) {
    assertFetchesAtMost(
        7,
        database,
        "SELECT sha1(city), count(*), avg(amount), sum(wide), avg(wide), max(code) FROM sales GROUP BY 1",
        "SELECT count(*), sum(amount) FROM sales WHERE crc32(city) % 2 = 0",
        "SELECT sum(crc32(city)), avg(crc32(city) * 0.01), count(sha1(city)) FILTER (WHERE crc32(city) % 2 = 0) FROM sales",
        "SELECT count(DISTINCT sha1(city)), round(stddev(crc32(city))), round(corr(crc32(city), length(city)), 9) FROM sales",
        "SELECT sha1(city) AS h, grouping(sha1(city)), sum(amount) FROM sales GROUP BY ROLLUP (h)");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void computesAggregatesFromFrequencies(Database database) {
    assertFetchesAtMost(
        42,
        database,
        """
        SELECT city, median(quantity), percentile(quantity, array(0.1, 0.7)), mode(quantity, true), sum(amount),
          percentile_disc(0.3) WITHIN GROUP (ORDER BY quantity DESC), sort_array(collect_set(quantity))
        FROM sales GROUP BY city
        """,
        "SELECT count(DISTINCT quantity), count(DISTINCT city), mode(city, true), round(stddev(score), 9) FROM sales",
        "SELECT listagg(DISTINCT sha1(city), ',') WITHIN GROUP (ORDER BY sha1(city)), mode(city, true) FROM sales");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void groupsBelowJoinInSparkAndAbovePushedJoin(Database database) {
    assertFetchesAtMost(
        14,
        database,
        "SELECT country, count(*), sum(amount), sum(length(name)) FROM sales JOIN cities ON soundex(city) = soundex(name) GROUP BY 1",
        "SELECT country, count(name), count(*) FROM sales LEFT JOIN cities ON sha1(city) = sha1(name) GROUP BY 1",
        "SELECT sha1(b.city), sum(a.amount) FROM sales a JOIN sales b ON a.id = b.id + 1 GROUP BY 1");
  }

  @Test
  void emptyInputHasResultOfEmptyAggregate() {
    assertFetchesAtMost(
        7,
        Database.POSTGRESQL,
        "SELECT count(*), sum(wide), max(sha1(city)), mode(city), corr(score, weight) FROM sales WHERE sha1(city) = ''",
        "SELECT count(*), sum(crc32(city)), percentile(quantity, array(0.5)) FROM sales WHERE amount < 0");
  }

  @Test
  void fetchesRowsIfGroupingIsInexactOrNotCheaper() {
    Map.of(
            "SELECT max(sha1(code)) FROM sales", "the source may return 100% of its rows as groups",
            "SELECT max(sha1(string(score))) FROM sales",
                "grouping by the column score is not exact",
            "SELECT count(*) FROM sales WHERE sha1(city) <> uuid() OR quantity IS NULL OR city IS NULL",
                "an expression is not deterministic",
            "SELECT size(collect_list(city)) FROM sales", "collect_list needs each row")
        .forEach((sql, reason) -> {
          ExecutedQuery query = assertSparkResult(Database.POSTGRESQL, sql);
          assertThat(query.getFetchedRowCount()).as(sql).isEqualTo(ROW_COUNT);
          assertThat(query.explain()).contains("Grouping by arguments: " + reason);
        });
  }

  @Test
  void explainNamesFunctionAndGrouping() {
    Map<String, String> fields =
        assertSparkResult(Database.POSTGRESQL, "SELECT count(*) FROM sales WHERE sha1(city) > '5'")
            .getOnlyScan()
            .getExplainFields();
    assertThat(fields.get("PushedGroupBy")).contains("city");
    assertThat(fields.get("NotPushed")).contains("sha1", "the source groups by the arguments");
  }

  @Test
  void errorIsRaisedOnlyForRowsThatSparkEvaluates() {
    SparkSession spark =
        Database.POSTGRESQL
            .createDatabase(
                """
                CREATE TABLE t AS SELECT 'k' || n % 2 AS kind, n % 2 AS divisor,
                  CAST(CASE n % 2 WHEN 0 THEN 9e19 ELSE 1 END AS decimal(38,18)) AS wide
                FROM generate_series(1, 2000) n; ANALYZE
                """)
            .createSession();
    String filter = " FROM t WHERE sha1(kind) = sha1('k1')";
    for (String calls : List.of("sum(10 div divisor)", "sum(wide)")) {
      assertThat(assertSparkResult(spark, "SELECT " + calls + filter).getFetchedRowCount())
          .isEqualTo(2);
      assertThatThrownBy(
              () -> ExecutedQuery.of(spark, "SELECT " + calls + filter.replace("k1", "k0")))
          .satisfies(error ->
              assertThat(ExecutedQuery.findSparkError(error).orElseThrow().getSqlState())
                  .startsWith("22"));
    }
    spark.conf().set("spark.sql.ansi.enabled", false);
    assertThat(assertSparkResult(spark, "SELECT sum(wide) FROM t GROUP BY sha1(kind)").formatRows())
        .contains("null");
  }

  @Test
  void expensiveFunctionIsEvaluatedForEachGroupOfLargeTable() {
    SparkSession spark = AggregateFixture.getLargeDatabase().createSession();
    Map.of(
            "SELECT count(*) FROM t WHERE kind RLIKE '[1-3]$' AND n > 9", 7,
            "SELECT upper(kind), sum(n) FROM t GROUP BY 1 ORDER BY 2 LIMIT 1", 7,
            "SELECT median(digit), listagg(DISTINCT kind) WITHIN GROUP (ORDER BY kind) FROM t", 35)
        .forEach((sql, groupCount) -> {
          ExecutedQuery query = assertSparkResult(spark, sql);
          assertThat(query.explain()).contains("costs less once for each group");
          assertThat(query.getFetchedRowCount())
              .isLessThanOrEqualTo(MAX_PARTITION_COUNT * groupCount);
        });
    assertThat(assertSparkResult(spark, "SELECT median(n) FROM t").isFullyPushed()).isTrue();
  }

  @Test
  void estimatesGroupsOfExpressionAndOfView() {
    SparkSession spark = AggregateFixture.getLargeDatabase().createSession();
    String template = "SELECT sum(crc32(string(%s))) FROM %s";
    for (String sql : List.of(template.formatted("n % 5", "t"), template.formatted("digit", "v"))) {
      assertThat(assertSparkResult(spark, sql).getFetchedRowCount())
          .as(sql)
          .isLessThanOrEqualTo(MAX_PARTITION_COUNT * 5);
    }
    for (String sql :
        List.of(template.formatted("n % 1000000", "t"), template.formatted("n", "v"))) {
      assertThat(assertSparkResult(spark, sql).explain()).contains("of its rows as groups");
    }
  }
}
