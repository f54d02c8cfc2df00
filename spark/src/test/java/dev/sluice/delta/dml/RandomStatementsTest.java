package dev.sluice.delta.dml;

import static dev.sluice.delta.dml.RandomTableFeatures.chooseRandom;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.TestSpark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/**
 * Runs generated statements on boundary values. A MERGE must have the same effect as Delta's, and
 * an UPDATE or a DELETE must modify the rows that a SELECT returns. {@code sluice.statements} sets
 * the number of statements, and {@code sluice.seed} the first seed.
 */
class RandomStatementsTest extends PositionalDmlTestBase {
  private static final int STATEMENT_COUNT = Integer.getInteger("sluice.statements", 3);
  private static final long SEED = Long.getLong("sluice.seed", 0);
  private static final List<String> KEY_EXPRESSIONS =
      List.of(
          "CAST(? AS INT)",
          "9007199254740992 + ?",
          "CAST(? / 4 AS DECIMAL(12, 2))",
          "concat('ş', lpad(?, 3, '0'), repeat('가', 40))",
          "date_add(DATE'1999-12-01', CAST(? AS INT))",
          "timestamp_micros(1709294400000900 + ? * 600000L)",
          "IF(? = 46, double('NaN'), (? - 8) * -0.5D)");
  private static final List<String> LAYOUTS =
      List.of(
          "",
          TestDeltaTable.DELETION_VECTORS_AND_CHANGE_FEED,
          "TBLPROPERTIES ('delta.columnMapping.mode' = 'name') ",
          "PARTITIONED BY (part) ");
  private static final List<String> JOIN_CONDITIONS =
      List.of(
          "t.k = s.k",
          "s.k <=> t.k",
          "t.k = s.k AND t.part = s.part",
          "t.k = s.k AND t.n > 9",
          "t.k = s.k OR t.n = s.n",
          "t.k BETWEEN s.k AND s.k",
          "t.nested.k = s.k",
          "t.k = s.k AND t.n < s.n + 1");
  private static final List<String> MERGE_CLAUSES =
      List.of(
          "WHEN MATCHED THEN UPDATE SET n = -1 WHEN NOT MATCHED THEN INSERT *",
          "WHEN NOT MATCHED THEN INSERT *",
          "WHEN MATCHED AND t.n % 2 = 0 THEN DELETE",
          "WHEN MATCHED THEN UPDATE SET n = -1 WHEN NOT MATCHED BY SOURCE AND (t.n >= 43 OR t.k IS NULL) THEN DELETE",
          "WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND t.n IN (3, 30) THEN UPDATE SET n = -2");
  private static final List<String> SUBQUERY_CONDITIONS =
      List.of(
          "k IN (SELECT k FROM s)",
          "k NOT IN (SELECT k FROM s)",
          "k NOT IN (SELECT k FROM s WHERE k IS NOT NULL) AND n < 9",
          "k NOT IN (SELECT k FROM s WHERE s.part = t.part)",
          "k NOT IN (SELECT k FROM s WHERE n < 0) AND n < 20",
          "(k, part) IN (SELECT k, part FROM s)",
          "nested.k IN (SELECT k FROM s)",
          "EXISTS (SELECT 1 FROM s WHERE s.k <=> t.nested.k)",
          "NOT EXISTS (SELECT 1 FROM s WHERE s.k <= t.k)",
          "EXISTS (SELECT 1 FROM s WHERE k IS NULL) AND n < 5",
          "k >= (SELECT max(k) FROM s)",
          "n = (SELECT min(n) FROM s WHERE s.part = t.part)",
          "(SELECT count(*) FROM s WHERE s.k = t.k) = 0 AND part = 1",
          "n IN (SELECT max(n) FROM $t GROUP BY part)",
          "n > (SELECT avg(n) FROM $t o WHERE o.part = t.part)");

  private static final List<String> MORE_MERGE_CLAUSES =
      List.of(
          "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
          "WHEN MATCHED THEN DELETE",
          "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *",
          "WHEN MATCHED AND s.n > 20 THEN UPDATE SET n = t.n + s.n, part = 7",
          "WHEN MATCHED AND t.n % 3 = 0 THEN DELETE WHEN MATCHED AND s.n < 30 THEN UPDATE SET k = NULL WHEN NOT MATCHED THEN INSERT *",
          "WHEN MATCHED AND t.n < 9 THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT (k, n) VALUES (s.k, s.n)",
          "WHEN NOT MATCHED AND s.n > 49 THEN INSERT *",
          "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND t.part = 1 THEN DELETE",
          "WHEN NOT MATCHED BY SOURCE AND t.n % 7 = 1 THEN DELETE WHEN NOT MATCHED BY SOURCE THEN UPDATE SET n = t.n + 1");
  private static final List<String> CONDITIONS =
      List.of(
          "n % 13 = 1",
          "n IN (2, 19, 45)",
          "n BETWEEN 4 AND 9",
          "k IS NULL",
          "nested.k IS NOT NULL AND n > 44",
          "part = 1 AND n % 2 = 0",
          "part = 2",
          "part = 0 OR n = 33",
          "sin(n) > 0.8",
          "100 DIV (n - 17) > 40",
          "n > 1000");

  /** Each seed runs two statements on one table, so that the second finds the first one's files. */
  @Test
  void searchForPositionsMatchesDeltasCommands() {
    Map<String, Integer> outcomeCounts = new TreeMap<>();
    for (long seed = SEED; seed < SEED + STATEMENT_COUNT; seed++) {
      SplittableRandom random = new SplittableRandom(seed);
      String key = chooseRandom(random, KEY_EXPRESSIONS);
      // The engine reads no whole struct.
      boolean isFlat = random.nextInt(4) > 0;
      RandomTableFeatures features = new RandomTableFeatures(random);
      features.configureSessions(spark, referenceSession);
      String rows = formatRowQuery(key, "range(0, 48, 1, " + (random.nextBoolean() ? 12 : 2) + ")");
      TestDeltaTable table = features.createTable(spark, flattenIf(isFlat, rows));
      for (int i = 0; i < 2; i++) {
        String source =
            features.generateSource(spark, flattenIf(isFlat, generateSourceQuery(key, random)));
        List.of(referenceSession, spark)
            .forEach(session -> session.sql("CREATE OR REPLACE TEMP VIEW s AS " + source));
        String sql = flattenIf(isFlat, generateStatement(random));
        Comparison comparison = assertMatchesDelta(table, sql, "seed " + seed + ", " + features);
        String outcome =
            comparison.metrics().isEmpty()
                ? comparison.outcome().result().toString()
                : comparison.countNativeSearches() > 0
                    ? "native search"
                    : comparison.countSearchedFiles() > 0 ? "search in Spark" : "no search";
        outcomeCounts.merge(outcome, 1, Integer::sum);
      }
    }
    System.out.println("No difference: " + outcomeCounts);
    assertThat(outcomeCounts).containsKey("native search");
  }

  private static String generateStatement(SplittableRandom random) {
    if (random.nextInt(5) < 3) {
      return "MERGE INTO $t t USING s ON %s %s"
          .formatted(
              chooseRandom(random, JOIN_CONDITIONS),
              chooseRandom(random, random.nextInt(3) == 0 ? MERGE_CLAUSES : MORE_MERGE_CLAUSES));
    }
    return chooseRandom(
            random,
            List.of(
                "DELETE FROM $t t",
                "UPDATE $t t SET n = n + 1",
                "UPDATE $t t SET k = NULL, part = 5"))
        + " WHERE "
        + chooseRandom(random, random.nextInt(3) == 0 ? SUBQUERY_CONDITIONS : CONDITIONS);
  }

  private static String flattenIf(boolean isFlat, String sql) {
    return isFlat ? sql.replace("named_struct('k', k)", "k").replace("nested.k", "nested") : sql;
  }

  @Test
  void mergeMatchesDeltaWithoutSluice() {
    referenceSession.conf().set("spark.sluice.dml.enabled", false);
    referenceSession.conf().set("spark.databricks.optimizer.dynamicFilePruning", false);
    long skippedFileCount = 0;
    for (long seed = SEED; seed < SEED + STATEMENT_COUNT; seed++) {
      SplittableRandom random = new SplittableRandom(seed);
      String key = chooseRandom(random, KEY_EXPRESSIONS);
      TestDeltaTable table = createTable(key, chooseRandom(random, LAYOUTS));
      TestDeltaTable referenceTable = table.copy();
      String sql =
          "MERGE INTO $t t USING (%s) s ON %s %s"
              .formatted(
                  generateSourceQuery(key, random),
                  chooseRandom(random, JOIN_CONDITIONS),
                  chooseRandom(random, MERGE_CLAUSES));
      assertThat(queryRows(table.formatSql(sql)))
          .as("seed %d: %s", seed, sql)
          .isEqualTo(TestSpark.collectRows(referenceSession, referenceTable.formatSql(sql)));
      assertThat(queryRows(table.formatSql("SELECT * FROM $t")))
          .as("seed %d: %s", seed, sql)
          .containsExactlyInAnyOrderElementsOf(
              queryRows(referenceTable.formatSql("SELECT * FROM $t")));
      skippedFileCount += table.readLastMetrics().getOrDefault("numTargetFilesSkipped", 0L);
    }
    assertThat(skippedFileCount).isPositive();
  }

  @Test
  void subqueryDmlModifiesRowsThatSelectReturns() {
    for (long seed = SEED; seed < SEED + STATEMENT_COUNT; seed++) {
      SplittableRandom random = new SplittableRandom(seed);
      String key = chooseRandom(random, KEY_EXPRESSIONS);
      TestDeltaTable table = createTable(key, chooseRandom(random, LAYOUTS));
      executeSql("CREATE OR REPLACE TEMP VIEW s AS " + generateSourceQuery(key, random));
      String condition =
          chooseRandom(random, SUBQUERY_CONDITIONS)
              + (random.nextInt(3) == 0 ? " OR " + chooseRandom(random, SUBQUERY_CONDITIONS) : "");
      boolean isDelete = random.nextBoolean();
      String value =
          chooseRandom(
              random,
              List.of(
                  "-1",
                  "(SELECT max(n) FROM s)",
                  "n + (SELECT count(*) FROM s WHERE s.part = t.part)"));
      String sql =
          (isDelete ? "DELETE FROM $t t" : "UPDATE $t t SET n = " + value) + " WHERE " + condition;

      List<String> expectedRows =
          new ArrayList<>(queryRows(table.formatSql("SELECT k, n FROM $t")));
      List<Row> matchedRows =
          spark
              .sql(table.formatSql("SELECT k, n, " + value + " FROM $t t WHERE " + condition))
              .collectAsList();
      for (Row matchedRow : matchedRows) {
        expectedRows.remove(matchedRow.get(0) + "|" + matchedRow.get(1));
        if (!isDelete) {
          expectedRows.add(matchedRow.get(0) + "|" + matchedRow.get(2));
        }
      }
      assertThat(queryRows(table.formatSql(sql)))
          .as("seed %d: %s", seed, sql)
          .containsExactly(String.valueOf(matchedRows.size()));
      assertThat(queryRows(table.formatSql("SELECT k, n FROM $t")))
          .as("seed %d: %s", seed, sql)
          .containsExactlyInAnyOrderElementsOf(expectedRows);
    }
  }

  private TestDeltaTable createTable(String key, String layout) {
    return TestDeltaTable.of(spark, layout + "AS " + formatRowQuery(key, "range(0, 48, 1, 12)"));
  }

  private static String generateSourceQuery(String key, SplittableRandom random) {
    // One NULL key at most, so that no target row has two matches.
    String ids =
        random
            .longs(5, 0, 56)
            .map(id -> id == 14 ? 13 : id == 47 ? 46 : id)
            .distinct()
            .mapToObj(id -> id + "L")
            .collect(Collectors.joining(", "));
    return formatRowQuery(key, "(SELECT explode(array(" + ids + ")) AS id)");
  }

  private static String formatRowQuery(String key, String ids) {
    return "SELECT IF(id IN (13, 14), NULL, %s) AS k, named_struct('k', k) AS nested, CAST(id DIV 16 AS INT) AS part, id AS n FROM %s"
        .formatted(key.replace("?", "id"), ids);
  }
}
