package dev.sluice.diagnostics.explain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.Database;
import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestDatabase;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExplainAnalyzeTest extends SparkSessionTestBase {
  private static TestDatabase database;

  @BeforeAll
  static void createDatabase() {
    database =
        Database.POSTGRESQL.createDatabase(
            "CREATE TABLE users AS SELECT n AS id, 'user ' || n AS name FROM generate_series(1, 20) n");
  }

  @BeforeEach
  void registerCatalog() {
    database.registerCatalog(spark, "pg");
    executeSql("USE pg.public");
  }

  /** Returns the summary, with single spaces between its columns. */
  private String getSummary(String statement) {
    String output = queryRows("EXPLAIN ANALYZE " + statement).getFirst();
    String[] summaryAndPlans = output.split("\n\n", 2);
    assertThat(output).doesNotContain(database.server().getPassword());
    assertThat(summaryAndPlans[1]).contains("== Physical Plan ==");
    assertThat(summaryAndPlans[0].lines())
        .hasSizeLessThanOrEqualTo(30)
        .allMatch(line -> line.length() <= 120);
    assertThat(summaryAndPlans[0])
        .containsPattern("^== Summary ==\nTotal time: [\\d,]+ ms, of which planning [\\d,]+ ms\n")
        .doesNotContainPattern("#\\d|\\b(_we?\\d|t\\d)|_groupingexpression|_common_expr");
    return summaryAndPlans[0].replaceAll(" +", " ").replaceAll("[\\d,]+ ms", "N ms");
  }

  @Test
  void listsRemoteStatementWithItsMetrics() {
    assertThat(getSummary("SELECT id FROM users WHERE id <= 5"))
        .endsWith(
            """
            Result: 5 rows
            Step Time Rows Bytes Source
            Remote N ms 5 50 B pg: pg.public.users (filter)\
            """);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "SELECT id FROM users WHERE name RLIKE '7(?!.)'                   | Filter name RLIKE '7(?!.)': the source may interpret",
        "SELECT id FROM users u WHERE crc32(u.name) BETWEEN 3 AND 9       | Filter crc32(u.name) BETWEEN 3 AND 9: the function crc32",
        "SELECT id, max(name), kurtosis(id + 1) FROM users GROUP BY id    | kurtosis(id + 1)",
        "SELECT kurtosis(id + 1) OVER (ORDER BY id - 1) FROM users        | Window kurtosis(id + 1) OVER (ORDER BY id - 1): ",
        "SELECT id FROM users u JOIN VALUES (1) v(id) USING (id) | Join ON (u.id = v.id): ",
        "SELECT id FROM users GROUP BY id HAVING crc32(max(name)) > 5     | Filter crc32(max(name)) > 5: the function crc32",
        "SELECT * FROM (SELECT crc32(name) AS c FROM users) WHERE c % 2 = 0 | crc32(CAST(name AS BINARY))"
      })
  void namesWhatIsNotPushedAsTheUserWroteIt(String sql, String expected) {
    assertThat(getSummary(sql)).contains("Not pushed to a source:\n").contains(expected);
  }

  @Test
  void fitsOneScreenForLargeQuery() {
    String sql =
        IntStream.range(0, 14)
            .mapToObj(i ->
                "SELECT id FROM users WHERE id > %d AND name RLIKE '(?=%d)%s'"
                    .formatted(i, i, "x?".repeat(80)))
            .collect(Collectors.joining(" UNION ALL "));

    assertThat(getSummary(sql))
        .contains("3 more steps")
        .containsPattern("\\.\\.\\. and \\d+ more$");
  }

  @Test
  void runsEachWriteOnceAndReportsItsFiles() {
    String table = "delta.`" + tempDirectory.resolve("copy") + "`";
    executeSql("USE spark_catalog", "SET " + SluiceConf.FILE_PRUNING_MIN_FILES.key() + " = 1");

    assertThat(
            getSummary(
                "CREATE TABLE "
                    + table
                    + " USING delta AS SELECT id, 0 AS visits FROM range(1, 9, 1, 4)"))
        .contains("Written: 8 rows in 4 files");
    assertThat(getSummary("WITH c AS (SELECT 9, 0) INSERT INTO " + table + " SELECT * FROM c"))
        .contains("Written: 1 row in 1 file");
    String merge =
        "MERGE INTO "
            + table
            + " t USING (SELECT id FROM pg.public.users WHERE id = 1) s ON t.id = s.id"
            + " WHEN MATCHED THEN UPDATE SET visits = visits + 1";
    assertThat(getSummary(merge))
        .contains(
            "Rows: 1 affected, 1 updated, 0 deleted, 0 inserted",
            "Written: 2 rows in 1 file",
            "Pruned: 4 of 5 files",
            "Remote N ms 1 10 B pg: pg.public.users (filter)",
            "1 of 5 copy");
    assertThat(getSummary("UPDATE " + table + " SET visits = visits + 10 WHERE id = 1"))
        .contains("Rows: 1 affected", "Written: 2 rows in 1 file");
    assertThat(getSummary("DELETE FROM " + table + " WHERE id = 9"))
        .contains("Rows: 1 affected", "Written: 0 rows");
    queryRows("EXPLAIN " + merge);

    assertThat(
            queryRows("SELECT rows_fetched FROM sys.query_history WHERE statement LIKE '%MERGE%'"))
        .containsExactly("1", "0");
    spark.conf().set(SluiceConf.NATIVE_FORCED.key(), true);
    assertThat(getSummary("SELECT sum(visits) FROM " + table + " WHERE id < 3"))
        .contains("Pruned: 3 of 4 files")
        .containsPattern("Native N ms 1 .* 1 of 4 copy");
    assertThat(queryRows("SELECT count(*), sum(visits) FROM " + table)).containsExactly("8|11");
  }

  @Test
  void reportsRowsWrittenToJdbcTable() {
    database.execute("CREATE TABLE names (name text)");
    executeSql(
        database.formatCreateConnection("shop"),
        "CREATE TEMP VIEW names USING jdbc OPTIONS (connection 'shop', database '%s', dbtable 'names')"
            .formatted(database.name()));

    assertThat(getSummary("INSERT INTO names SELECT name FROM users"))
        .contains("Written: 20 rows to shop", "shop: INSERT INTO names");
    assertThat(database.queryLong("SELECT count(*) FROM names")).isEqualTo(20);
  }
}
