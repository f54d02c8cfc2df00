package dev.sluice.pushdown;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.Test;

class ExplainTest {
  private static final String JOIN_QUERY =
      "SELECT c.id, o.id FROM customers c JOIN orders o ON c.id = o.customer WHERE o.total > 6 AND c.name RLIKE '^(?=j)'";

  private final SparkSession spark = ShopFixture.getDatabase(Database.POSTGRESQL).createSession();

  private String getExplainOutput(String statement) {
    return spark.sql(statement).first().getString(0);
  }

  @Test
  void explainFormattedListsSqlAndPushedAndNotPushedOperators() {
    assertThat(getExplainOutput("EXPLAIN FORMATTED " + JOIN_QUERY))
        .contains(
            "External engine query: SELECT t0.\"id\"::int4, t1.\"id\"::int4 AS \"id_1\"",
            "PushedFilters: [id = customer]",
            "PushedJoins: INNER",
            "[L]: Relation: db.public.customers",
            "[R]: Relation: db.public.orders",
            "total > 6.00",
            "Partitions: 1",
            "NotPushed:",
            "the source may interpret the regular expression differently")
        .doesNotContain("Fetched:");
    assertThat(
            getExplainOutput(
                "EXPLAIN FORMATTED SELECT city, count(*) FROM customers GROUP BY city ORDER BY 2 LIMIT 3"))
        .contains(
            "PushedFilters: []",
            "PushedAggregates: [COUNT(*)]",
            "PushedGroupBy: [city]",
            "PushedOrderBy: [",
            "PushedLimit: LIMIT 3")
        .doesNotContain("NotPushed");
  }

  @Test
  void explainAnalyzeExecutesQueryAndReportsFetchMetrics() {
    assertThat(getExplainOutput("EXPLAIN ANALYZE " + JOIN_QUERY))
        .containsPattern("Fetched: 2 rows, \\d+ bytes, in 1 statement")
        .contains("Returned 2 rows");
  }

  @Test
  void scanMetricsCountFetchedRowsAndBytes() {
    SparkPlan scan =
        ExecutedQuery.of(spark, "SELECT id FROM orders")
            .execution()
            .executedPlan()
            .collectLeaves()
            .head();
    assertThat(scan.metrics().apply("rowsFetched").value()).isEqualTo(5);
    assertThat(scan.metrics().apply("bytesFetched").value()).isEqualTo(5 * 10);
  }
}
