package dev.sluice.delta.skipping;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OpenedFiles;
import dev.sluice.testing.TestSpark;
import dev.sluice.testing.TestStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks the results, the opened files and the EXPLAIN output of dynamic file pruning. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DynamicFilePruningTest {
  private static final AtomicInteger CALL_COUNT = new AtomicInteger();

  private SparkSession spark;
  private Path tempDirectory;
  private Path eventsDirectory;

  @BeforeAll
  void createTables(@TempDir Path directory) {
    tempDirectory = directory;
    spark = TestSpark.newSession(directory.resolve("home"));
    eventsDirectory =
        createTable(
            "events",
            "SELECT id, id DIV 2 AS pair, named_struct('code', CAST(id AS INT)) AS info,"
                + " IF(id = 55, NULL, timestamp_seconds(1700000000 + id)) AS ts FROM range(0, 100, 1, 10)");
    createTable(
        "picks", "SELECT /*+ COALESCE(1) */ * FROM VALUES (5L, 12L), (95L, 96L) AS v(k, until)");
  }

  @BeforeEach
  void resetSession() {
    SparkSession.setActiveSession(spark);
    spark.sql("RESET");
  }

  private Path createTable(String name, String query) {
    Path path = tempDirectory.resolve(name);
    spark.sql(query).write().format("delta").save(TestStorage.getLocation(path));
    spark.sql(
        "CREATE TEMPORARY VIEW %s AS SELECT * FROM delta.`%s`"
            .formatted(name, TestStorage.getLocation(path)));
    return path;
  }

  private ExecutedQuery assertOpensFiles(
      int expectedFileCount, String sql, String... expectedRows) {
    List<ExecutedQuery> queries = new ArrayList<>();
    Set<Path> openedFiles =
        OpenedFiles.recordDuring(
            spark, eventsDirectory, () -> queries.add(ExecutedQuery.of(spark, sql)));
    assertThat(queries.get(0).formatRows()).containsExactlyInAnyOrder(expectedRows);
    assertThat(openedFiles).as(queries.get(0).explain()).hasSize(expectedFileCount);
    return queries.get(0);
  }

  @Test
  void explainShowsPrunedFilesAndOpensNoFile() {
    String sql = "SELECT id FROM events JOIN picks ON id = k";
    assertThat(assertOpensFiles(2, sql, "5", "95").explain())
        .contains(
            "Keys for id: 2 keys, which 2 of 10 files may hold",
            "Files kept: 2",
            "Files pruned: 8");
    List<String> plan = new ArrayList<>();
    assertThat(
            OpenedFiles.recordDuring(
                spark,
                "delta.`" + TestStorage.getLocation(tempDirectory.resolve("picks")) + "`",
                () -> plan.addAll(TestSpark.collectRows(spark, "EXPLAIN FORMATTED " + sql))))
        .isEmpty();
    assertThat(plan.get(0)).contains("Keys for id: known at run time");
    assertThat(TestSpark.collectRows(spark, "EXPLAIN ANALYZE " + sql).get(0))
        .contains("Files pruned: 8");
  }

  @Test
  void prunesByRangeOfEachCreationSideRow() {
    assertOpensFiles(3, "SELECT count(*) FROM events JOIN picks ON id BETWEEN k AND until", "10");
    assertOpensFiles(
        1, "SELECT count(*) FROM events JOIN (SELECT max(k) AS k FROM picks) ON id > k", "4");
  }

  @Test
  void prunesByScalarSubquery() {
    assertOpensFiles(
        1, "SELECT id FROM events WHERE id > (SELECT max(until) FROM picks)", "97", "98", "99");
    assertOpensFiles(
        0, "SELECT id FROM events WHERE id = (SELECT max(k) FROM picks WHERE until % 2 = 1)");
  }

  @Test
  void prunesByStructFieldAndInUnionBranches() {
    assertOpensFiles(2, "SELECT id FROM events JOIN picks ON info.code = k", "5", "95");
    assertOpensFiles(
        3,
        "SELECT n FROM (SELECT id AS n FROM events UNION ALL SELECT pair FROM events) JOIN picks ON n = k",
        "5",
        "5",
        "5",
        "95");
  }

  @Test
  void prunesWhenCreationSideIsStreamed() {
    createTable(
        "wide", "SELECT id, sha2(CAST(id AS STRING), 512) AS filler FROM range(0, 1000, 1, 10)");
    ExecutedQuery query =
        ExecutedQuery.of(spark, "SELECT k, length(filler) FROM picks LEFT JOIN wide ON id = k");
    assertThat(query.formatRows()).containsExactlyInAnyOrder("5|128", "95|128");
    assertThat(query.explain()).contains("Files kept: 1");
  }

  @Test
  void collectsDomainAfterHavingFilter() {
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    createTable("visits", "SELECT IF(id < 100, id, 42) AS k FROM range(0, 101, 1, 1)");
    assertOpensFiles(
        1,
        "SELECT id FROM events WHERE id IN (SELECT k FROM visits GROUP BY k HAVING count(*) > 1)",
        "42");
  }

  @Test
  void passesOnlyCompleteGroupsToAggregate() {
    // Each file has one of the two rows of its first and last groups. A count of 1 divides by zero.
    createTable("halves", "SELECT (id + 1) DIV 2 AS g FROM range(1, 101, 1, 20)");
    ExecutedQuery query =
        ExecutedQuery.of(
            spark,
            "SELECT g, r FROM (SELECT g, 1 / (count(*) - 1) AS r FROM halves GROUP BY g) JOIN picks ON g = k AND r > 0");
    assertThat(query.formatRows()).containsExactly("5|1.0");
    assertThat(query.explain()).contains("Files kept: 1");
  }

  @Test
  void evaluatesNondeterministicCreationSideOnce() {

    spark
        .udf()
        .register(
            "next_key",
            functions
                .udf((UDF0<Long>) () -> 40L * CALL_COUNT.incrementAndGet(), DataTypes.LongType)
                .asNondeterministic());
    for (String hint : List.of("BROADCAST", "MERGE")) {
      CALL_COUNT.set(0);
      assertOpensFiles(
          2,
          "SELECT /*+ "
              + hint
              + "(p) */ id FROM events JOIN (SELECT next_key() AS n FROM picks) p ON id = n",
          "40",
          "80");
      assertThat(CALL_COUNT).hasValue(2);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "spark.databricks.optimizer.deltaTableFilesThreshold; 11; fewer files than",
        "spark.databricks.optimizer.deltaTableSizeThreshold; 10GB; smaller than",
        "spark.sql.adaptive.enabled; false; Scan parquet"
      })
  void explainReportsSettingThatDisablesPruning(String key, String value, String reason) {
    spark.conf().set(key, value);
    assertThat(
            assertOpensFiles(10, "SELECT id FROM events JOIN picks ON id = k", "5", "95").explain())
        .contains(reason);
  }

  @Test
  void doesNotPruneTableWithUntrustedStatistics() {
    Path path = createTable("doubted", "SELECT id FROM range(0, 100, 1, 10)");
    spark.sql(
        "ALTER TABLE delta.`"
            + TestStorage.getLocation(path)
            + "` SET TBLPROPERTIES ('sluice.dynamicFilePruning' = 'false')");
    assertThat(ExecutedQuery.of(spark, "SELECT id FROM doubted JOIN picks ON id = k").explain())
        .contains("not used, because the table's property sluice.dynamicFilePruning is off");
    assertThat(ExecutedQuery.of(spark, "SELECT id FROM doubted ORDER BY id LIMIT 1").explain())
        .doesNotContain("Files pruned");
  }

  @Test
  void explainReportsWhyFilterIsNotApplicable() {
    assertThat(
            assertOpensFiles(10, "SELECT count(*) FROM events LEFT JOIN picks ON id = k", "100")
                .explain())
        .contains("the join also returns this side's unmatched rows");
    assertThat(
            assertOpensFiles(10, "SELECT id FROM events JOIN picks ON id + 1 = k", "4", "94")
                .explain())
        .contains("the join key is not a column reference");
  }

  @Test
  void prunesFilesForTopN() {
    assertOpensFiles(1, "SELECT id FROM events ORDER BY ts DESC LIMIT 2", "99", "98");
    assertOpensFiles(2, "SELECT id FROM events ORDER BY ts LIMIT 2", "55", "0");
    assertOpensFiles(2, "SELECT id FROM events ORDER BY id LIMIT 2 OFFSET 9", "9", "10");
    assertOpensFiles(
        2, "SELECT id FROM events WHERE id < 42 ORDER BY id DESC LIMIT 3", "41", "40", "39");
    assertOpensFiles(10, "SELECT id FROM events WHERE id % 50 = 0 ORDER BY id DESC LIMIT 1", "50");
  }

  @Test
  void streamStaticJoinReturnsAllRows() throws Exception {
    StreamingQuery query =
        spark
            .readStream()
            .format("delta")
            .load(TestStorage.getLocation(tempDirectory.resolve("picks")))
            .join(spark.table("events"), functions.expr("id = k"))
            .select("id")
            .writeStream()
            .format("memory")
            .queryName("joined")
            .option("checkpointLocation", tempDirectory.resolve("checkpoint").toString())
            .start();
    query.processAllAvailable();
    query.stop();
    assertThat(TestSpark.collectRows(spark, "TABLE joined")).containsExactlyInAnyOrder("5", "95");
  }

  @Test
  void skipsAllNullFilesWithoutJob() {
    createTable("sparse", "SELECT id, IF(id = 7, id, NULL) AS rare FROM range(0, 20, 1, 4)");
    ExecutedQuery.of(spark, "TABLE sparse");
    Dataset<Row> query = spark.sql("SELECT id FROM sparse WHERE rare IS NOT NULL");
    int jobCount = spark.sparkContext().dagScheduler().numTotalJobs();
    assertThat(query.inputFiles()).hasSize(1);
    assertThat(spark.sparkContext().dagScheduler().numTotalJobs()).isEqualTo(jobCount);
    assertThat(ExecutedQuery.of(query).formatRows()).containsExactly("7");
  }

  @ParameterizedTest
  @CsvSource({
    "id = 10, 1, 1",
    "id < 10, 1, 10",
    "id <= 10, 2, 11",
    "id > 89, 1, 10",
    "id >= 89 AND pair < 45, 1, 1",
    "id > 99, 0, 0",
    "id > pair, 10, 99"
  })
  void selectsSameFilesAsDeltaForComparisonWithoutJob(
      String filter, int expectedFileCount, long expectedRowCount) {
    ExecutedQuery.of(spark, "TABLE events");
    Dataset<Row> query = spark.table("events").where(filter);
    int jobCount = spark.sparkContext().dagScheduler().numTotalJobs();
    String[] selectedFiles = query.inputFiles();
    assertThat(spark.sparkContext().dagScheduler().numTotalJobs()).isEqualTo(jobCount);
    assertThat(query.count()).isEqualTo(expectedRowCount);
    spark.conf().set("spark.databricks.optimizer.dynamicFilePruning", false);
    assertThat(selectedFiles)
        .hasSize(expectedFileCount)
        .containsExactlyInAnyOrder(spark.table("events").where(filter).inputFiles());
  }

  @Test
  void runsNoExtraJobForUnsupportedFilter() {
    int jobCountWithPruning = countFileSelectionJobs("fresh_with");
    spark.conf().set("spark.databricks.optimizer.dynamicFilePruning", false);
    assertThat(jobCountWithPruning).isEqualTo(countFileSelectionJobs("fresh_without"));
  }

  private int countFileSelectionJobs(String name) {
    createTable(name, "SELECT id FROM range(0, 100, 1, 10)");
    int initialJobCount = spark.sparkContext().dagScheduler().numTotalJobs();
    assertThat(spark.table(name).where("id IN (5, 95) AND id > 1").inputFiles()).hasSize(10);
    return spark.sparkContext().dagScheduler().numTotalJobs() - initialJobCount;
  }

  @Test
  void findsTimestampOf1880DespiteTruncatedStatistics() throws IOException {
    spark.conf().set("spark.sql.session.timeZone", "UTC");
    spark.conf().set("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED");
    Path logDirectory =
        createTable(
                "old",
                "SELECT make_timestamp(1880 + CAST(id AS INT), 6, 1, 0, 0, 30) AS ts FROM range(0, 10, 1, 10)")
            .resolve("_delta_log");
    Path commitFile = logDirectory.resolve("00000000000000000000.json");
    assertThat(commitFile).content().contains("T00:00:30");
    Files.writeString(commitFile, Files.readString(commitFile).replace("T00:00:30", "T00:00:00"));
    try (Stream<Path> files = Files.list(logDirectory)) {
      files
          .filter(file -> file.toString().endsWith(".crc"))
          .forEach(file -> file.toFile().delete());
    }
    DeltaLog.invalidateCache(
        spark, new org.apache.hadoop.fs.Path(logDirectory.getParent().toString()));
    ExecutedQuery query =
        ExecutedQuery.of(
            spark,
            "SELECT ts FROM delta.`"
                + logDirectory.getParent()
                + "` JOIN VALUES (TIMESTAMP'1880-06-01 00:00:30') AS v(k) ON ts = k");
    assertThat(query.formatRows()).containsExactly("1880-06-01 00:00:30");
    assertThat(query.explain()).contains("Files kept: 1");
  }
}
