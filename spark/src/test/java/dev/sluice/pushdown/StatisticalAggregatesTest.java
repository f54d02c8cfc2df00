package dev.sluice.pushdown;

import static dev.sluice.pushdown.AggregateFixture.assertFetchesAtMost;
import static dev.sluice.pushdown.AggregateFixture.assertSparkResult;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OnDefaultDatabases;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** Percentiles, moments and the aggregates that select or sort rows, on nearly unique values. */
class StatisticalAggregatesTest {
  @Test
  void pushesOrderedAggregatesToPostgresql() {
    for (String calls :
        List.of(
            "median(amount), median(id), percentile_disc(0.9) WITHIN GROUP (ORDER BY score DESC)",
            "listagg(code, '; ') WITHIN GROUP (ORDER BY quantity DESC, code), listagg(DISTINCT city) WITHIN GROUP (ORDER BY city)",
            "max_by(code, amount), max_by(score, amount), min_by(id, score) FILTER (WHERE quantity > 1)",
            "any_value(id % 7), count_if(score > 9), bool_and(id > 3), bool_or(quantity = 9)")) {
      ExecutedQuery query =
          assertSparkResult(Database.POSTGRESQL, "SELECT " + calls + " FROM sales GROUP BY id % 7");
      assertThat(query.isFullyPushed()).as(query::explain).isTrue();
    }
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void fetchesOnlyRowsAroundPercentile(Database database) {
    assertFetchesAtMost(
        7 * 16,
        database,
        "SELECT city, percentile(score, array(0.01, 0.9)), percentile_cont(0.37) WITHIN GROUP (ORDER BY amount DESC), count(*) FROM sales GROUP BY city");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void pushesVarianceOfDoubles(Database database) {
    assertFetchesAtMost(
        7,
        database,
        "SELECT city, round(stddev(score), 9), round(var_pop(weight), 9) FROM sales GROUP BY city");
  }

  @Test
  void pushesCorrelationAndRegressionToPostgresql() {
    String calls =
        Stream.of(
                "corr",
                "covar_samp",
                "regr_slope",
                "regr_intercept",
                "regr_r2",
                "regr_sxx",
                "regr_syy",
                "regr_sxy",
                "regr_avgx")
            .map("round(%s(score, weight), 6)"::formatted)
            .collect(Collectors.joining(", "));
    assertFetchesAtMost(
        7, Database.POSTGRESQL, "SELECT city, " + calls + " FROM sales GROUP BY city");
  }

  @Test
  void momentsOfConstantAndExtremeValuesAreSparks() {
    SparkSession spark =
        Database.POSTGRESQL
            .createDatabase(
                """
                CREATE TABLE t AS SELECT kind, x::float8, n::float8 AS y
                FROM generate_series(1, 30) n, LATERAL (VALUES ('constant', '0.1'), ('huge constant', '1.7e308'), ('tiny', n || 'e-320'),
                  ('NaN', CASE n WHEN 9 THEN 'NaN' ELSE '1' END), ('infinite', CASE n WHEN 9 THEN 'Infinity' ELSE '1' END),
                  ('large', CASE n WHEN 9 THEN '1e100' ELSE '1' END), ('NULL', NULL)) v(kind, x)
                """)
            .createSession();
    spark.conf().set("spark.sql.ansi.enabled", false);
    ExecutedQuery query =
        assertSparkResult(
            spark,
            "SELECT kind, format_string('%.6e %.6e %.6e', var_samp(x), corr(x, y), regr_slope(y, x)) FROM t GROUP BY kind");
    assertThat(query.getFetchedRowCount()).isEqualTo(10);
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void deduplicationKeepsValuesOfOneRow(Database database) {
    SparkSession spark = AggregateFixture.getDatabase(database).createSession();
    ExecutedQuery query =
        ExecutedQuery.of(spark.sql("SELECT city, id, code, -id FROM sales").dropDuplicates("city"));
    assertThat(query.values())
        .hasSize(7)
        .allSatisfy(row -> assertThat(row).endsWith("c" + row.get(1), "-" + row.get(1)));
    assertThat(query.getFetchedRowCount()).isEqualTo(7);
  }

  @Test
  void maxByOfLargeGroupsRanksOnlyExtremeRows() {
    ExecutedQuery query =
        assertSparkResult(
            AggregateFixture.getLargeDatabase().createSession(),
            "SELECT digit, max_by(kind, nullif(n * digit, 0)) FROM t GROUP BY digit");
    assertThat(query.formatRows()).hasSize(5).contains("0|null");
    assertThat(query.getOnlyScan().getSql()).contains("EXISTS", "ROW_NUMBER");
  }

  @Test
  void firstOfSortedInputStaysInSpark() {
    ExecutedQuery query =
        assertSparkResult(
            Database.POSTGRESQL,
            "SELECT first(quantity) FROM (SELECT * FROM sales ORDER BY id DESC)");
    assertThat(query.explain()).contains("depends on the order of a sort");
  }
}
