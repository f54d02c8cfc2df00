package dev.sluice.vectorized.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.dynamicfilter.DynamicFilterMetricsExec;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Fragments whose inputs Spark computes, and the dynamic filters that cross their boundary. */
class SparkInputTest extends NativePlanTestBase {
  private static TestDatabase database;

  @BeforeAll
  static void createDatabase() {
    database =
        Database.POSTGRESQL.createDatabase(
            """
            CREATE TABLE days AS SELECT seq AS day, seq % 7 AS weekday FROM generate_series(0, 119) seq;
            CREATE TABLE customers AS SELECT seq AS id, seq % 5 AS segment, 19999 - seq AS referrer FROM generate_series(0, 19999) seq;
            ANALYZE
            """);
  }

  @BeforeEach
  void registerCatalog() {
    database.registerCatalog(spark, "pg");
  }

  @Test
  void joinWithRemoteTableIsNative() {
    ExecutedQuery query =
        executeAndCompare(
            "SELECT weekday, sum(price) FROM sales JOIN pg.public.days USING (day) WHERE weekday < 2 GROUP BY 1");

    assertThat(query.execution().optimizedPlan()).isInstanceOf(NativeRelation.class);
    assertThat(getOnlyFragment(query).childInputs()).hasSize(1);
    assertThat(query.getFetchedRowCount()).isEqualTo(35);
  }

  @Test
  void subqueryThatSparkComputesIsAnInput() {
    ExecutedQuery query =
        executeAndCompare(
            "SELECT sum(price) FROM sales WHERE item NOT IN (SELECT item FROM items WHERE identity_udf(category) = 'c1')");

    assertThat(query.execution().optimizedPlan()).isInstanceOf(NativeRelation.class);
    assertThat(getOnlyFragment(query).childInputs()).hasSize(1);
  }

  @Test
  void outerJoinPadsNonNullableInputWithNulls() {
    ExecutedQuery query =
        executeAndCompare(
            "SELECT day, r.id, r.id IS NULL FROM (SELECT DISTINCT day FROM sales) LEFT JOIN range(5) r ON r.id = day");

    assertThat(getOnlyFragment(query).childInputs()).hasSize(1);
    assertThat(query.formatRows()).contains("4|4|false", "5|null|true");
  }

  @Test
  void selectiveRemoteInputReducesCorrelatedAggregate() {
    ExecutedQuery query =
        executeAndCompare(
            """
            SELECT count(*) FROM sales JOIN pg.public.customers c ON c.id = day
            WHERE referrer = 19990 AND price < (SELECT avg(price) FROM sales s WHERE s.day = c.id)
            """);

    assertThat(getOnlyFragment(query).sql())
        .containsPattern("EXISTS \\(SELECT [^()]* FROM \"spark#");
  }

  @Test
  void limitAboveSortedRemoteScanIsNotNative() {
    ExecutedQuery query =
        executeAndCompare(
            """
            SELECT hash, sum(price) FROM sales JOIN
            (SELECT id, md5(concat(id, 'x')) hash FROM (SELECT id FROM pg.public.customers ORDER BY referrer) LIMIT 3)
            USING (id) GROUP BY 1
            """);

    assertThat(getFragments(query))
        .isNotEmpty()
        .allSatisfy(fragment -> assertThat(fragment.sql()).doesNotContain("LIMIT"));
  }

  @Test
  void largeInputKeepsJoinInSpark() {
    assertThat(
            planFragments(
                "SELECT count(*) FROM (SELECT id, max(day) day FROM sales GROUP BY 1) s JOIN range(100000000) r ON r.id = s.day"))
        .flatExtracting(NativeFragment::notPushed)
        .contains("Join: an input that Spark computes may be too large to broadcast");
  }

  @Test
  void deltaKeysStillFilterRemoteScan() {
    ExecutedQuery query =
        executeAndCompare(
            """
            SELECT segment, sum(price) FROM items JOIN pg.public.customers c ON c.id = items.item
            JOIN sales ON sales.item = c.id WHERE category = 'c1' GROUP BY 1
            """);

    assertThat(query.getFetchedRowCount()).isEqualTo(25);
    assertThat(getOnlyFragment(query).childInputs()).hasSize(1);
  }

  @Test
  void keysOfNativeAggregateFilterRemoteScan() {
    ExecutedQuery query =
        executeAndCompare(
            "SELECT segment FROM pg.public.customers WHERE id IN (SELECT item FROM sales GROUP BY 1 HAVING max(id) > 23989)");

    assertThat(query.execution().optimizedPlan()).isInstanceOf(NativeRelation.class);
    assertThat(query.getFetchedRowCount()).isEqualTo(10);
  }

  @Test
  void keysFilterRemoteScanBelowNativeJoin() {
    ExecutedQuery query =
        executeAndCompare(
            """
            SELECT segment, sum(price) FROM sales JOIN pg.public.customers c ON c.id = sales.id
            JOIN items ON items.item = c.referrer WHERE category = 'c1' GROUP BY 1
            """);

    assertThat(query.execution().optimizedPlan()).isInstanceOf(NativeRelation.class);
    assertThat(query.getFetchedRowCount()).isEqualTo(25);
  }

  @Test
  void semiJoinOfRemoteRowsWithDeltaTableIsNative() {
    ExecutedQuery query =
        executeAndCompare(
            "SELECT count(*) FROM pg.public.days d WHERE EXISTS (SELECT 1 FROM sales s WHERE s.item = d.day AND s.day < d.day)");

    assertThat(query.execution().optimizedPlan()).isInstanceOf(NativeRelation.class);
  }

  @Test
  void joinInSparkStillPrunesFiles() {
    ExecutedQuery query =
        executeAndCompare(
            """
            SELECT total FROM (SELECT day, sum(price) total, max(store) store FROM sales GROUP BY 1) s
            JOIN pg.public.days d ON d.day = s.day AND identity_udf(concat(store, weekday)) <> '' WHERE d.day + weekday < 4
            """);

    assertThat(query.collectNodes(DynamicFilterMetricsExec.class))
        .anySatisfy(
            node -> assertThat(node.getStats().counts()).containsEntry("files pruned", 11L));
    assertThat(query.explain()).contains("a dynamic filter of a join in Spark prunes the files");
  }
}
