package dev.sluice.delta.skipping;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.conf.SluiceConf;
import dev.sluice.dynamicfilter.DynamicFilterMetricsExec;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestStorage;
import dev.sluice.vectorized.exec.NativeScanExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Checks the filters that Spark's own scan of a large table receives. By default the native engine
 * computes these joins, so Spark does after a fallback, or with an unsupported expression.
 */
class LargeScanFilteringTest extends SparkSessionTestBase {
  @BeforeEach
  void disableNativeEngine() {
    spark.conf().set(SluiceConf.NATIVE_ENABLED.key(), false);
  }

  private void createTable(String name, String query) {
    String location = TestStorage.getLocation(tempDirectory.resolve(name));
    spark.sql(query).write().format("delta").save(location);
    spark.sql("CREATE TEMPORARY VIEW %s AS SELECT * FROM delta.`%s`".formatted(name, location));
  }

  /** Asserts that {@code sql} is native by default, and shuffles no row. */
  private ExecutedQuery executeNatively(String sql) {
    spark.conf().unset(SluiceConf.NATIVE_ENABLED.key());
    ExecutedQuery query = ExecutedQuery.of(spark, sql);
    assertThat(query.collectNodes(NativeScanExec.class))
        .singleElement()
        .matches(scan -> scan.getFallbackCause().isEmpty());
    assertThat(query.collectNodes(ShuffleExchangeExec.class)).isEmpty();
    return query;
  }

  @Test
  void skipsPagesOfLargeSortedFile() {
    spark.conf().set("spark.databricks.optimizer.deltaTableFilesThreshold", 1);
    createTable("large", "SELECT id FROM range(0, 200000, 1, 1)");
    ExecutedQuery query =
        ExecutedQuery.of(spark, "SELECT id FROM large JOIN VALUES 5L, 95L AS picks(k) ON id = k");
    assertThat(query.formatRows()).containsExactlyInAnyOrder("5", "95");
    assertThat(query.collectNodes(DynamicFilterMetricsExec.class))
        .singleElement()
        .satisfies(metricsNode ->
            assertThat(metricsNode.getScan().metrics().apply("numOutputRows").value())
                .isLessThan(30_000));
  }

  @Test
  void addsNoParquetFilterForUnsortedFile() {
    spark.conf().set("spark.databricks.optimizer.deltaTableFilesThreshold", 1);
    createTable("shuffled", "SELECT id * 7919 % 200000 AS id FROM range(0, 200000, 1, 1)");
    ExecutedQuery query =
        ExecutedQuery.of(
            spark, "SELECT id FROM shuffled JOIN VALUES 5L, 95L AS picks(k) ON id = k");
    assertThat(query.formatRows()).containsExactlyInAnyOrder("5", "95");
    assertThat(query.explain()).contains("which 1 of 1 files").doesNotContain("LessThanOrEqual");
  }

  @Test
  void abandonsLargeDomainOnlyIfSampleMatchesEveryFile() {
    String joinSql =
        "SELECT /*+ MERGE(r) */ count(*) FROM many e JOIN (SELECT %s AS n FROM range(50000)) r ON e.id = n";
    createTable("many", "SELECT id FROM range(0, 1000000, 1, 10)");
    assertThat(ExecutedQuery.of(spark, joinSql.formatted("id * 20")).explain())
        .contains("a sample of the keys already matches nearly every file");
    ExecutedQuery query = ExecutedQuery.of(spark, joinSql.formatted("id"));
    assertThat(query.formatRows()).containsExactly("50000");
    assertThat(query.explain()).contains("50000 keys, which 1 of 10 files may hold");
    ExecutedQuery nativeQuery = executeNatively(joinSql.formatted("id"));
    assertThat(nativeQuery.formatRows()).containsExactly("50000");
    assertThat(nativeQuery.explain()).contains("which 1 of 10 files may hold", "Files pruned: 9");
  }

  @ParameterizedTest
  @CsvSource({"=, id, 2", "<=>, 'nullif(id, 7)', 3", "=, 'CAST(id AS STRING)', 2"})
  void filtersRowsBeforeShuffleWhenNoFileIsPruned(
      String equalityOperator, String key, int expectedRowCount) {
    String name = "mixed" + key.length();
    createTable(
        name,
        "SELECT %s AS id FROM (SELECT id * 7919 %% 20000 AS id FROM range(0, 20000, 1, 10))"
            .formatted(key));
    String joinSql =
        "SELECT /*+ %s(p) */ id FROM %s JOIN (SELECT %s AS k FROM VALUES 7, 5000, 7000 AS v(id) WHERE id > 7 OR %s) p ON id %s k";
    ExecutedQuery query =
        ExecutedQuery.of(
            spark, joinSql.formatted("MERGE", name, key, expectedRowCount > 2, equalityOperator));
    assertThat(query.formatRows()).hasSize(expectedRowCount);
    assertThat(query.explain())
        .contains("which filter the rows before a shuffle", "Files pruned: 0");
    assertThat(query.collectNodes(ShuffleExchangeExec.class))
        .allMatch(shuffle -> shuffle.metrics().apply("shuffleRecordsWritten").value() < 500);
    assertThat(
            ExecutedQuery.of(
                    spark, joinSql.formatted("BROADCAST", name, key, true, equalityOperator))
                .explain())
        .doesNotContain("before a shuffle");
    assertThat(
            executeNatively(
                    joinSql.formatted("MERGE", name, key, expectedRowCount > 2, equalityOperator))
                .formatRows())
        .containsExactlyInAnyOrderElementsOf(query.formatRows());
  }
}
