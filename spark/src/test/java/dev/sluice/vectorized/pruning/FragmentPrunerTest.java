package dev.sluice.vectorized.pruning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.skipping.PruningHistoryStore;
import dev.sluice.health.JoinPruningStats;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OpenedFiles;
import dev.sluice.testing.TestSpark;
import dev.sluice.testing.TestStorage;
import dev.sluice.vectorized.exec.NativeScanExec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks the results and the numbers of pruned files of native fragments. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FragmentPrunerTest {
  private SparkSession spark;
  private Path tempDirectory;

  @BeforeAll
  void createTables(@TempDir Path directory) {
    tempDirectory = directory;
    spark = TestSpark.newSession(directory.resolve("home"));
    createTable(
        "events",
        """
        SELECT id, CAST(id AS INT) AS small, (id + 1) DIV 2 AS pair, id % 10 * 10 AS spread,
          format_string('k%02d', id) AS name, date_add(DATE'2020-01-01', CAST(id AS INT)) AS day,
          NULLIF(id, 55) AS gap
        FROM range(0, 100, 1, 10)\
        """);
    createTable(
        "picks",
        """
        SELECT /*+ COALESCE(1) */ * FROM VALUES (5L, 12L, NULL), (95L, 96L, 5L)
        AS v(k, until, maybe)\
        """);
    createTable("numbers", "SELECT id AS k FROM range(0, 25000, 1, 1)");
  }

  @BeforeEach
  void resetSession() {
    SparkSession.setActiveSession(spark);
    spark.sql("RESET");
    spark.conf().set("spark.sluice.home", tempDirectory.resolve("home").toString());
    spark.conf().set(SluiceConf.NATIVE_FORCED.key(), true);
  }

  private void createTable(String name, String query, String... partitionColumns) {
    String location = TestStorage.getLocation(tempDirectory.resolve(name));
    spark.sql(query).write().format("delta").partitionBy(partitionColumns).save(location);
    spark.sql("CREATE TEMPORARY VIEW %s AS SELECT * FROM delta.`%s`".formatted(name, location));
  }

  /** {@code expectedRows} are separated by spaces. Returns the final plan. */
  private String assertPrunes(long expectedFileCount, String sql, String expectedRows) {
    ExecutedQuery query = ExecutedQuery.of(spark, sql);
    assertThat(query.formatRows()).containsExactlyInAnyOrder(expectedRows.split(" "));
    List<NativeScanExec> scans = query.collectNodes(NativeScanExec.class);
    assertThat(scans)
        .as(query.explain())
        .isNotEmpty()
        .allMatch(scan -> scan.getFallbackCause().isEmpty());
    assertThat(sumMetric(scans, "numPrunedFiles")).as(query.explain()).isEqualTo(expectedFileCount);
    return query.explain();
  }

  private static long sumMetric(List<NativeScanExec> scans, String key) {
    return scans.stream().mapToLong(scan -> scan.metrics().apply(key).value()).sum();
  }

  @Test
  void opensKeptFilesThroughCustomFileSystemInEveryRun() {
    for (int run = 0; run < 2; run++) {
      assertThat(
              OpenedFiles.recordDuring(
                  spark,
                  tempDirectory.resolve("events"),
                  () -> assertPrunes(8, "SELECT id FROM events JOIN picks ON id = k", "5 95")))
          .hasSize(2);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          8; 5 95; SELECT id FROM events JOIN picks ON id = k
          9; 5; SELECT id FROM picks JOIN events ON small = IF(k = 5, k, k * 10000000000)
          8; 5 95; SELECT id FROM events JOIN picks ON name = concat(IF(k = 5, 'k0', 'k'), k)
          8; 5 95; SELECT id FROM events JOIN picks ON day = date_add('2020-01-01', CAST(k AS INT))
          8; 5 55; SELECT id FROM events JOIN picks ON gap <=> maybe
          7; 10; SELECT count(*) FROM events JOIN picks ON id BETWEEN k AND until
          9; 4; SELECT count(*) FROM events JOIN (SELECT max(k) AS k FROM picks) ON id > k
          9; 97 98 99; SELECT id FROM events WHERE id > (SELECT max(until) FROM picks)
          8; 5 95; SELECT id FROM events WHERE id IN (SELECT k FROM picks)
          8; 5; SELECT k FROM picks WHERE NOT EXISTS (SELECT 1 FROM events WHERE id = k AND gap > 9)
          8; 5 95; SELECT id FROM picks LEFT JOIN events ON id = k
          8; 5 95; SELECT id FROM events JOIN range(5, 100, 90) r(k) ON id = k
          9; 95; SELECT id FROM events JOIN (SELECT k FROM picks ORDER BY until DESC LIMIT 1) ON id = k
          8; 5|2; SELECT k, n FROM (SELECT pair, count(*) n FROM events GROUP BY 1) JOIN picks ON pair = k
          10; 0; SELECT count(*) FROM events JOIN picks ON id = k + 1000
          9; 99 98; SELECT id FROM events ORDER BY id DESC LIMIT 2
          8; 9 10; SELECT id FROM events ORDER BY id LIMIT 2 OFFSET 9
          8; 55 0; SELECT id FROM events ORDER BY gap NULLS FIRST LIMIT 2
          5; 39 40; SELECT id FROM events WHERE id > 38 ORDER BY id LIMIT 2
          0; 0 50; SELECT id FROM events WHERE id % 50 = 0 ORDER BY id LIMIT 2
          0; 100; SELECT count(*) FROM events LEFT JOIN picks ON id = k WHERE k IS NULL OR id > 0
          0; 100; SELECT count(*) FROM events FULL JOIN picks ON id = k
          0; 98; SELECT count(*) FROM events WHERE id NOT IN (SELECT k FROM picks)
          0; 6 96; SELECT n FROM (SELECT id, rank() OVER (ORDER BY id) n FROM events) JOIN picks ON id = k
          8; 48; SELECT b.id FROM picks JOIN events a ON a.id = k JOIN events b ON b.id = a.pair WHERE until % 32 = 0
          9; 95; SELECT id FROM events JOIN (SELECT max_by(k, until) AS k FROM picks) ON id = k
          9; 50; SELECT id FROM events JOIN (SELECT sum(k / 2) AS k FROM picks) ON small = k
          9; 50; SELECT id FROM events WHERE small = (SELECT sum(k / 2) FROM picks)
          8; 6 97; SELECT id FROM events JOIN (SELECT k, rank() OVER (ORDER BY k) n FROM picks) ON id = k + n
          9; 1; SELECT count(*) FROM events JOIN (SELECT k FROM picks LIMIT 1) ON id = k
          8; 5 95; SELECT id FROM events JOIN picks ON day = CAST(date_add('2020-01-01', CAST(k AS INT)) AS TIMESTAMP)
          10; 0; SELECT count(*) FROM events JOIN picks ON spread = k + 1000
          1; 0; SELECT count(*) FROM events JOIN picks ON small = k WHERE id = 42
          0; 2; SELECT count(*) FROM events a JOIN picks ON a.id = k JOIN events b ON b.id = until
          """)
  void prunesOnlyFilesThatCannotAffectResult(long prunedFileCount, String rows, String sql) {
    assertPrunes(prunedFileCount, sql, rows);
  }

  @Test
  void explainsPruningAndRecordsHistory() {
    String sql = "SELECT id FROM events JOIN picks ON small = k";
    spark.conf().set("spark.sluice.home", tempDirectory.resolve("history").toString());
    spark.conf().set(SluiceConf.NATIVE_DISTRIBUTED.key(), true);

    assertThat(TestSpark.collectRows(spark, "EXPLAIN ANALYZE " + sql).getFirst())
        .contains("Keys for small: 2 keys, which 2 of 10 files may hold", "Files pruned: 8");

    String location = TestStorage.getLocation(tempDirectory.resolve("events"));
    assertThat(
            PruningHistoryStore.getInstance()
                .readStats(spark, DeltaLog.forTable(spark, location).dataPath().toString()))
        .containsExactly(new JoinPruningStats("small", 1, 10, 2));
  }

  @Test
  void explainsWhyKeysAreNotQueried() {
    assertThat(
            assertPrunes(
                0,
                """
                SELECT count(*) FROM events b JOIN (SELECT DISTINCT pair FROM events JOIN picks
                ON id BETWEEN k - 200 AND until + 200 WHERE id % 50 = 1) a ON b.id = a.pair\
                """,
                "2"))
        .contains("reads every file of this scan");
    String everyFile =
        "SELECT count(*) FROM events JOIN picks ON id BETWEEN k - 100 AND until + 100";
    assertThat(assertPrunes(0, everyFile, "200")).contains("10 of 10 files");
    assertThat(assertPrunes(0, everyFile, "200")).contains("in an earlier query");
    assertThat(
            assertPrunes(
                0, "SELECT count(*) FROM events WHERE id > (SELECT min(k % 7) FROM numbers)", "99"))
        .contains("over ten times as many rows");
    spark.conf().set(SluiceConf.FILE_PRUNING_MIN_FILES.key(), 11);
    assertThat(assertPrunes(0, "SELECT id FROM events JOIN picks ON id = k", "5 95"))
        .contains("fewer files than");
  }

  @Test
  void remembersIneffectiveKeysOnlyForEqualSparkRows() {
    String sql = "SELECT count(*) FROM events JOIN range(0, %d, %d) r(k) ON pair = k * 5 + 3";
    assertThat(assertPrunes(0, sql.formatted(10, 1), "20")).contains("10 of 10 files");
    assertThat(assertPrunes(0, sql.formatted(10, 1), "20")).contains("in an earlier query");
    assertPrunes(9, sql.formatted(100, 10), "2");
  }

  @Test
  void queriesEqualKeysOnceForTwoScans() {
    String branch = "SELECT %s FROM events JOIN picks ON id = k";
    String sql = branch.formatted("id") + " UNION ALL " + branch.formatted("pair");
    assertPrunes(8, sql, "5 95 3 48");
    int initialJobCount = spark.sparkContext().dagScheduler().numTotalJobs();
    assertPrunes(8, sql, "5 95 3 48");
    assertThat(spark.sparkContext().dagScheduler().numTotalJobs()).isEqualTo(initialJobCount + 2);
  }

  @Test
  void joinStaysInSparkIfSparkReadsLargestTable() {
    spark.conf().unset(SluiceConf.NATIVE_FORCED.key());
    createTable("facts", "SELECT id FROM range(0, 30000, 1, 10)");
    ExecutedQuery query =
        ExecutedQuery.of(
            spark,
            """
            SELECT count(*) FROM facts JOIN numbers ON id = k + 1
            WHERE sin(id) < 2 AND k % 25000 = 7\
            """);
    assertThat(query.formatRows()).containsExactly("1");
    assertThat(query.explain()).contains("Files pruned: 9", "Spark reads the largest Delta table");
  }

  @Test
  void samplesManyKeysIfFilesOverlap() {
    createTable("unsorted", "SELECT id * 7919 % 25000 AS id FROM range(0, 25000, 1, 10)");
    String sql = "SELECT count(*) FROM unsorted JOIN range(20001) r(k) ON id = %s";
    assertThat(assertPrunes(0, sql.formatted("k"), "20001")).contains("a sample of the keys");
    assertPrunes(10, sql.formatted("k + 25000"), "0");
  }

  @Test
  void prunesByMoreDistinctStringsThanKeyQueryReturns() {
    createTable("codes", "SELECT format_string('c%06d', id) AS code FROM range(0, 200000, 1, 10)");
    assertPrunes(
        4,
        "SELECT count(*) FROM codes JOIN range(110000) ON code = concat('c', lpad(string(id), 6, '0'))",
        "110000");
  }

  @Test
  void countsRowsOfFilesThatDeltaSelects() {
    spark.conf().unset(SluiceConf.NATIVE_FORCED.key());
    createTable("constant", "SELECT 'v' AS v, id % 2 AS p FROM range(0, 30000, 1, 1)", "p");
    for (String filter : List.of("p = 1", "p = 1 AND v = 'v'")) {
      assertPrunes(
          0, "SELECT v, count(*) FROM constant WHERE " + filter + " GROUP BY v", "v|15000");
    }
  }

  @Test
  void neverOpensPrunedPartitionOfSmallTable() throws IOException {
    createTable("parts", "SELECT id, id AS p FROM range(4, 7, 1, 1)", "p");
    for (Path file : OpenedFiles.listDataFiles(tempDirectory.resolve("parts"))) {
      if (!file.getParent().endsWith("p=5")) {
        Files.delete(file);
      }
    }

    assertPrunes(2, "SELECT id FROM parts JOIN picks ON p = k", "5");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          delta   | year(day) = k + 2016
          parquet | day = date_add(DATE'2020-12-27', int(k))
          delta   | day = date_add(DATE'2020-12-27', int(k)) AND exp(id) < k
          """)
  void keepsSparksPartitionPruning(String format, String condition, @TempDir Path directory)
      throws IOException {
    spark
        .sql("SELECT id, date_add(DATE'2020-01-01', int(id) * 366) AS day FROM range(0, 3, 1, 1)")
        .write()
        .format(format)
        .partitionBy("day")
        .save(directory.resolve("days").toString());
    spark
        .read()
        .format(format)
        .load(directory.resolve("days").toString())
        .createOrReplaceTempView("days");
    for (Path file : OpenedFiles.listDataFiles(directory.resolve("days"))) {
      if (!file.getParent().endsWith("day=2021-01-01")) {
        Files.delete(file);
      }
    }

    ExecutedQuery query =
        ExecutedQuery.of(
            spark,
            "SELECT /*+ BROADCAST(picks) */ sum(id) FROM days JOIN picks ON "
                + condition
                + " WHERE until = 12");

    assertThat(query.formatRows()).containsExactly("1");
    assertThat(query.explain()).contains("a join in Spark prunes partitions");
  }
}
