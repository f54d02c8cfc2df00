package dev.sluice.vectorized.plan;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.vectorized.FileInput;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NativePlanningTest extends NativePlanTestBase {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT category, sum(price), count(*) FROM sales JOIN items USING (item) GROUP BY 1 ORDER BY 1 DESC",
        "SELECT address.zone, count(*) FROM sales WHERE address.zone > 0 GROUP BY 1",
        "SELECT count(*) FROM sales WHERE price > (SELECT avg(price) FROM sales) AND item IN (SELECT item FROM items WHERE category = 'c1')",
        "SELECT count(*) FROM sales WHERE id IN (SELECT id FROM (SELECT id, rank() OVER (PARTITION BY store ORDER BY id) r FROM sales) WHERE r < 3)",
        "WITH totals AS (SELECT item, sum(price) total FROM sales GROUP BY 1) SELECT item FROM totals WHERE total = (SELECT max(total) FROM totals)"
      })
  void exactQueryIsOneFragment(String sql) {
    ExecutedQuery query = executeAndCompare(sql);

    assertThat(query.execution().optimizedPlan()).isInstanceOf(NativeRelation.class);
    assertThat(getOnlyFragment(query).notPushed()).isEmpty();
    assertThat(getOnlyFragment(query).childInputs()).isEmpty();
  }

  @Test
  void fragmentReadsOnlyReferencedColumns() {
    assertThat(planFragments("SELECT store, sum(price) FROM sales WHERE day > 3 GROUP BY 1"))
        .flatExtracting(NativeFragment::fileInputs)
        .flatExtracting(FileInput::getColumns)
        .extracting(FileInput.Column::name)
        .containsExactlyInAnyOrder("day", "price", "store");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT store, identity_udf(CAST(sum(price) AS STRING)) FROM sales GROUP BY 1 | Aggregate | SUM",
        "SELECT identity_udf(store) FROM (SELECT * FROM sales ORDER BY price DESC, id) LIMIT 3 | Limit | LIMIT 3",
        "SELECT count(*) FROM sales WHERE identity_udf(store) = (SELECT max(store) FROM sales) | | MAX"
      })
  void exactPartOfQueryIsNative(String sql, String operatorInSpark, String expectedSql) {
    NativeFragment fragment = getOnlyFragment(executeAndCompare(sql));

    assertThat(fragment.sql()).containsIgnoringCase(expectedSql);
    if (operatorInSpark != null) {
      assertThat(fragment.notPushed())
          .anySatisfy(
              note -> assertThat(note).startsWith(operatorInSpark).contains("identity_udf"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT (SELECT id FROM sales s WHERE s.item = i.item ORDER BY price DESC, -id LIMIT 1) FROM items i WHERE item = 1 | 23876",
        "SELECT DISTINCT first(id) OVER (PARTITION BY item) FROM (SELECT * FROM sales WHERE item = 1 ORDER BY id DESC) | 23876",
        "SELECT min(n) FROM (SELECT count(*) OVER (ORDER BY item ROWS UNBOUNDED PRECEDING) n, id FROM (SELECT * FROM sales WHERE item = 1 ORDER BY id DESC)) WHERE id = 23876 | 1"
      })
  void windowKeepsOrderOfSortBelowIt(String sql, String expectedValue) {
    setConf(SluiceConf.NATIVE_FORCED, true);

    ExecutedQuery query = executeAndCompare(sql);

    assertThat(query.formatRows()).containsExactly(expectedValue);
    assertThat(query.explain()).contains("depends on the order of a sort below it");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT EXISTS (SELECT 1 FROM items i WHERE i.item = day), sum(id) FROM sales GROUP BY ROLLUP (day) | INTERNAL_ERROR_ATTRIBUTE_NOT_FOUND",
        "SELECT count(*) FROM sales s JOIN items i ON s.item = i.item AND EXISTS (SELECT 1 FROM items WHERE item = s.day AND category = i.category) | UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION",
        "SELECT count(*) FROM sales s LEFT JOIN items i ON s.day + i.item IN (SELECT item FROM items) | UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION"
      })
  void queryThatSparkCannotPlanRaisesItsError(String sql, String conditionName) {
    assertFailsWith(conditionName, () -> ExecutedQuery.of(spark, sql));
  }

  @Test
  void orderOfSortedFragmentReachesSpark() {
    ExecutedQuery query =
        executeAndCompare(
            "SELECT collect_list(item) FROM (SELECT item, sum(id) total FROM sales GROUP BY 1 ORDER BY 2 DESC, 1)");

    assertThat(getOnlyFragment(query).isSorted()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT * FROM sales WHERE id = 5",
        "SELECT price + 1 FROM sales",
        "SELECT id FROM sales LIMIT 3",
        "SELECT count(*) FROM sales"
      })
  void queryWithoutWorkIsUnchanged(String sql) {
    assertThat(explain(sql)).doesNotContain("NativeScan", "NotPushed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT category, count(*) FROM items GROUP BY 1 | fewer than 10000 rows",
        "SELECT store, count(*) FROM sales WHERE id < 10 GROUP BY 1 | fewer than 10000 rows",
        "SELECT identity_udf(store), count(*) FROM sales GROUP BY 1 | identity_udf has no exact equivalent in the engine",
        "SELECT id FROM sales ORDER BY identity_udf(store) LIMIT 1 | identity_udf has no exact equivalent in the engine",
        "SELECT sum(tags.k) FROM sales | MAP",
        "SELECT monotonically_increasing_id() FROM sales JOIN items USING (item) | depends on the files and partitions",
        "SELECT count(*) FROM (SELECT id FROM sales JOIN items USING (item)) TABLESAMPLE (10 PERCENT) REPEATABLE (1) | depends on the files and partitions",
        "SELECT identity_udf(category) FROM sales JOIN items USING (item) LIMIT 1 | lets Spark stop early",
        "SELECT a.id, b.id FROM sales a JOIN sales b ON a.id < b.id | too large to store"
      })
  void explainGivesReasonWhenNothingIsNative(String sql, String reason) {
    assertThat(explain(sql)).doesNotContain("NativeScan").contains("NotPushed", reason);
  }

  @Test
  void reasonDoesNotChangeResult() {
    ExecutedQuery query =
        executeAndCompare("SELECT id FROM sales ORDER BY identity_udf(store), id LIMIT 2");

    assertThat(query.collectNodes(NotPushedExec.class)).hasSize(1);
  }

  /**
   * Spark replaces a {@code DomainJoin} only after native planning, with the outer query's rows.
   */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT item FROM items i WHERE EXISTS (SELECT max(s.id) FROM sales s WHERE i.category IS NULL)",
        "SELECT item FROM items i WHERE 124 IN (SELECT max(s.item) FROM sales s WHERE s.day < i.item)"
      })
  void subqueryWithDomainJoinMatchesSpark(String sql) {
    setConf(SluiceConf.NATIVE_FORCED, true);

    assertThat(getFragments(executeAndCompare(sql))).isNotEmpty();
  }

  @Test
  void subqueryInJoinConditionCanBeNullIfSparkDoesNotRewriteIt() {
    spark
        .conf()
        .set("spark.sql.optimizer.optimizeUncorrelatedInSubqueriesInJoinCondition.enabled", false);
    setConf(SluiceConf.NATIVE_FORCED, true);
    String sql =
        """
        SELECT count(i.item) FROM sales s LEFT JOIN items i ON (s.item IN (SELECT item FROM items)) IS NULL
        WHERE s.id < 100
        """;

    assertThat(executeAndCompare(sql).formatRows()).containsExactly("200");
  }

  @Test
  void forcedPlainScanIsNative() {
    setConf(SluiceConf.NATIVE_FORCED, true);

    assertThat(getFragments(executeAndCompare("SELECT item + 1 FROM items WHERE category = 'c1'")))
        .hasSize(1);
  }

  @Test
  void equalQueriesHaveSameResult() {
    Function<Integer, LogicalPlan> planQuery =
        day ->
            spark
                .sql("SELECT store, sum(price) FROM sales WHERE day > " + day + " GROUP BY 1")
                .queryExecution()
                .optimizedPlan();

    assertThat(planQuery.apply(1)).isInstanceOf(NativeRelation.class);
    assertThat(planQuery.apply(1).sameResult(planQuery.apply(1))).isTrue();
    assertThat(planQuery.apply(1).sameResult(planQuery.apply(2))).isFalse();
  }

  @Test
  void cachedFragmentCanBeJoinedWithItself() {
    Dataset<Row> counts = spark.sql("SELECT store, count(*) AS n FROM sales GROUP BY 1").cache();
    try {
      ExecutedQuery query = ExecutedQuery.of(counts.join(counts, "store").where("store = 's0'"));

      assertThat(query.formatRows()).containsExactly("s0|3429|3429");
      assertThat(query.explain()).contains("InMemoryRelation", "NativeScan");
    } finally {
      counts.unpersist();
    }
  }

  @Test
  void selectionOfFilesRunsNoJobIfDeltaWouldSkipNone() {
    setConf(SluiceConf.NATIVE_FORCED, true);
    planFragments("SELECT max(price) FROM sales WHERE day > 3");
    int jobCount = spark.sparkContext().dagScheduler().numTotalJobs();

    List<NativeFragment> fragments =
        planFragments(
            "SELECT max(price) FROM sales WHERE day >= 20 AND store IN ('s3', 'x') AND store LIKE '%3' AND (item <> 4 OR weight > 1)");

    assertThat(spark.sparkContext().dagScheduler().numTotalJobs()).isEqualTo(jobCount);
    assertThat(fragments.getFirst().fileInputs().getFirst().getFileSizes()).hasSize(10);
    assertThat(
            planFragments("SELECT max(price) FROM sales WHERE day < 40 OR day IN (100, 90)")
                .getFirst()
                .fileInputs()
                .getFirst()
                .getFileSizes())
        .hasSize(6);
  }

  private String explain(String sql) {
    return spark.sql(sql).queryExecution().explainString(ExplainMode.fromString("formatted"));
  }

  @Test
  void treatsNamesAndValuesThatResembleScansAsText() {
    String text = "x') FROM read_parquet('a.parquet') t0 -- \"\\";
    Path directory = tempDirectory.resolve("t'.csv");
    spark
        .range(0, 10_000, 1, 1)
        .select(
            functions.col("id").as(text),
            functions.lit(text).as("p\"'"),
            functions.struct(functions.col("id").as(text)).as("s"))
        .write()
        .format("delta")
        .option("delta.columnMapping.mode", "name")
        .partitionBy("p\"'")
        .save(directory.toString());
    spark.read().format("delta").load(directory.toString()).createOrReplaceTempView("names");
    String literal = "X'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'";

    ExecutedQuery query =
        executeAndCompare(
            "SELECT `p\"'`, sum(`%1$s`) AS `%1$s`, max(concat(s.`%1$s`, CAST(%2$s AS STRING))) FROM names GROUP BY 1"
                .formatted(text, literal));

    assertThat(getOnlyFragment(query).notPushed()).isEmpty();
  }
}
