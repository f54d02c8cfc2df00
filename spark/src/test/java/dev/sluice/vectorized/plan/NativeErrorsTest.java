package dev.sluice.vectorized.plan;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.conf.SluiceConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A query fails if Spark fails on a row that the result does not need. Every file of {@code sales}
 * has such rows, so that no file is skipped.
 */
class NativeErrorsTest extends NativePlanTestBase {
  private static final String CHECK_SQL = "bit_or(";

  @ParameterizedTest
  @ValueSource(
      strings = {
        // Later conjuncts and disjuncts
        "SELECT sum(id) FROM sales WHERE 10 / item > 1 AND item <> 0",
        "SELECT sum(id) FROM sales WHERE 10 / item > 1 OR item = 0",
        "SELECT sum(id) FROM sales WHERE 10 / (id % 97) > 1 AND item IS NOT NULL",
        "SELECT count(*) FROM sales WHERE (item > 0 AND 1 DIV (id % 97) = 1) OR day < 0",
        // Joins
        "SELECT sum(id) FROM sales JOIN items USING (item) WHERE 10 DIV sales.item > 1 AND category = 'c1'",
        "SELECT count(*) FROM sales s JOIN items i ON 100 DIV (s.item - 2) = i.item JOIN items j ON s.item = j.item AND j.category = 'c1'",
        "SELECT count(*) FROM sales s JOIN items i ON s.item = i.item AND s.id DIV i.item > 1 AND s.id * i.item > 0",
        "SELECT count(*) FROM sales WHERE 10 DIV item > 1 AND item IN (SELECT item FROM items WHERE category = 'c1')",
        // Groups and window rows that a later operator discards
        "SELECT sum(q) FROM (SELECT item, sum(id DIV (item - 2)) AS q FROM sales GROUP BY item) JOIN items USING (item) WHERE category = 'c1'",
        "SELECT item FROM sales GROUP BY item HAVING sum(id) / min(item) > 1 AND max(item) > 0 ORDER BY item",
        "SELECT count(*) FROM (SELECT id, id DIV (rank() OVER (ORDER BY id) - 9) AS q FROM sales) WHERE q > 1 AND id > 100 + q",
        // Rows that a top N discards
        "SELECT id, 10 DIV (id - 23000) FROM sales ORDER BY id % 7 + day, id LIMIT 3",
        "SELECT id, 10 DIV (id - 23000) FROM sales ORDER BY weight, id LIMIT 3",
        "SELECT id FROM sales WHERE 10 DIV (id - 23000) < 1 ORDER BY weight, id LIMIT 3",
        "SELECT id, 10 DIV (id - 23001) FROM sales JOIN items USING (item) ORDER BY weight, id LIMIT 3",
        "SELECT day, 10 DIV (min(id) - 23000) FROM sales GROUP BY day ORDER BY day LIMIT 3",
        // Operands that Spark evaluates first
        "SELECT sum(pmod(IF(item = 0, NULL, id), 10 DIV item + 11)) FROM sales",
        "SELECT sum(IF(day < 0, (SELECT max(10 DIV item) FROM items), 1)) FROM sales"
      })
  void raisesDivisionByZero(String sql) {
    assertNativeQueryFails("DIVIDE_BY_ZERO", sql);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          ARITHMETIC_OVERFLOW | SELECT sum(id) FROM sales WHERE item * 100000000 > 5 AND item < 10
          CAST_OVERFLOW       | SELECT sum(id) FROM sales WHERE CAST(item * 2L AS TINYINT) > day AND item < 10
          CAST_INVALID_INPUT  | SELECT sum(id) FROM sales WHERE CAST(replace(store, 's1', '1') AS INT) > 0 AND store LIKE '%1'
          NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION | SELECT sum(id) FROM sales WHERE CAST(price AS DECIMAL(3, 1)) > day AND price < 50
          ARITHMETIC_OVERFLOW | SELECT sum(q) FROM (SELECT item, sum(IF(item = 2, id * 100000000000000, id)) AS q FROM sales GROUP BY item) \
          JOIN items USING (item) WHERE category = 'c1'
          SCALAR_SUBQUERY_TOO_MANY_ROWS | SELECT count(*) FROM sales WHERE IF(day < 0, (SELECT item FROM items), 1) = 1
          """)
  void raisesOtherErrors(String conditionName, String sql) {
    assertNativeQueryFails(conditionName, sql);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT sum(id) FROM sales WHERE item <> 0 AND id / item > 100 AND store = 's1'",
        "SELECT sum(id) FROM sales WHERE item = 0 OR id / item > 100",
        "SELECT sum(id) FROM sales WHERE CASE WHEN item > 0 THEN id / item END > 100 AND store = 's1'",
        "SELECT sum(id) FROM sales WHERE id / nullif(item, 0) > 100 AND store = 's1'",
        "SELECT item <> 0 AND id / item > 100, weight = 0 OR id / weight > 100, count(*) FROM sales GROUP BY 1, 2",
        "SELECT count(*) FROM sales s JOIN items i ON s.item = i.item AND i.item <> 0 AND s.id DIV i.item > 100 AND s.id > i.item",
        "SELECT item, sum(id) FROM sales GROUP BY item HAVING min(item) > 0 AND sum(id) / min(item) > 1 ORDER BY item DESC LIMIT 7"
      })
  void keepsGuardedDivisionNative(String sql) {
    assertThat(getOnlyFragment(executeAndCompare(sql)).sql()).contains(CHECK_SQL);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT sum(id) FROM sales WHERE item <> 0 AND id / item > 100",
        "SELECT store, sum(id * 2) / count(*), avg(day + 1), avg(price) FROM sales GROUP BY store ORDER BY 2 LIMIT 3",
        "SELECT sum(id) FROM sales WHERE price * 2 > weight / 3 AND item + 1L > day % 7 AND store = 's1'",
        "SELECT count(*) FROM sales WHERE price > (SELECT 1.2 * avg(price) + sum(price) / 100000 FROM sales)"
      })
  void addsNoCheckIfNoErrorCanBeMissed(String sql) {
    assertThat(getOnlyFragment(executeAndCompare(sql)).sql()).doesNotContain(CHECK_SQL);
  }

  @Test
  void keepsArraysAndOrderOfCheckedResult() {
    spark
        .sql("SELECT id, item, array(item, day) AS pair FROM sales")
        .write()
        .format("delta")
        .save(tempDirectory.resolve("pairs").toString());
    String sql =
        "SELECT id, pair FROM delta.`%s` WHERE item <> 0 AND id / item > 9000 AND id > item ORDER BY id DESC"
            .formatted(tempDirectory.resolve("pairs"));
    setConf(SluiceConf.NATIVE_FORCED, true);

    assertThat(getOnlyFragment(executeAndCompare(sql)).sql())
        .contains(CHECK_SQL)
        .contains("ORDER BY");
  }

  @Test
  void plansLongChainOfDivisions() {
    String sql = "SELECT max(CAST(day" + " / 1.5D".repeat(40) + " AS INT)) FROM sales";

    assertThat(planFragments(sql)).hasSize(1);
  }

  @Test
  void computesCheckedAggregateOnce() {
    String sql =
        "SELECT store, sum(id) FROM sales GROUP BY store HAVING sum(id) / count(item) > 1 AND min(id) > 2";

    assertThat(getOnlyFragment(executeAndCompare(sql)).sql())
        .contains(CHECK_SQL)
        .containsOnlyOnce("GROUP BY");
  }

  private void assertNativeQueryFails(String conditionName, String sql) {
    // After the fallback, a dynamic filter would remove the failing rows before an aggregate.
    setConf(SluiceConf.FILE_PRUNING_ENABLED, false);
    assertThat(planFragments(sql)).isNotEmpty();
    assertFailsWith(conditionName, () -> queryRows(sql));
  }
}
