package dev.sluice.vectorized.exec;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.Database;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.OpenedFiles;
import dev.sluice.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.spark.ExceptionFailure;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** After an engine failure, a query has Spark's result or Spark's error. */
class FallbackTest extends NativeExecTestBase {
  private static final String INVALID_TEXT_SQL =
      "SELECT hex(t), row_count FROM (SELECT invalid_text AS t, count(*) AS row_count FROM sales GROUP BY 1)";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "sum(id * 9223372036854775) | ARITHMETIC_OVERFLOW",
        "max(CAST(id AS TINYINT))   | CAST_OVERFLOW",
        "max(id DIV store)          | DIVIDE_BY_ZERO"
      })
  void raisesSparksErrorForInvalidValue(String aggregate, String conditionName) {
    Dataset<Row> query = spark.sql("SELECT " + aggregate + " FROM sales");

    assertFailsWith(conditionName, query::collectAsList);

    assertFellBack(query);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void raisesSparksErrorForMissingOrCorruptFile(boolean isMissing) throws IOException {
    Path tableDirectory = tempDirectory.resolve("copy");
    FileUtils.copyDirectory(SALES_DIRECTORY.toFile(), tableDirectory.toFile());
    Path file = tableDirectory.resolve(OpenedFiles.listDataFiles(tableDirectory).iterator().next());
    Files.deleteIfExists(file.resolveSibling("." + file.getFileName() + ".crc"));
    if (isMissing) {
      Files.delete(file);
    } else {
      Files.write(file, new byte[(int) Files.size(file)]);
    }
    createView("broken", tableDirectory);
    Dataset<Row> query = spark.sql("SELECT sum(id) FROM broken");

    assertFailsWith(
        isMissing ? "FAILED_READ_FILE.FILE_NOT_EXIST" : "FAILED_READ_FILE.NO_HINT",
        query::collectAsList);

    assertFellBack(query);
  }

  @Test
  void raisesSparksErrorForChangedValueInFileWithUnchangedTime() throws IOException {
    Path tableDirectory = tempDirectory.resolve("changed");
    spark
        .range(0, ROW_COUNT, 1, 1)
        .write()
        .format("delta")
        .option("compression", "none")
        .save(tableDirectory.toString());
    createView("changed", tableDirectory);
    Path file = tableDirectory.resolve(OpenedFiles.listDataFiles(tableDirectory).iterator().next());
    FileTime modificationTime = Files.getLastModifiedTime(file);
    byte[] content = Files.readAllBytes(file);
    content[1000] ^= 1;
    Files.write(file, content);
    Files.setLastModifiedTime(file, modificationTime);
    Dataset<Row> query = spark.sql("SELECT sum(id) FROM changed");

    assertFailsWith("FAILED_READ_FILE.NO_HINT", query::collectAsList)
        .hasRootCauseInstanceOf(ChecksumException.class);

    assertFellBack(query);
  }

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void returnsSparksResultForFileThatOnlySparkReads(boolean isAdaptive, boolean isDivided) {
    setAdaptive(isAdaptive);
    if (isDivided) {
      enableDistribution();
    }
    Dataset<Row> query =
        planQuery(INVALID_TEXT_SQL.replace("row_count FROM (", "spark_only(row_count) FROM ("));

    try (JobRecorder jobs = recordJobs()) {
      assertThat(collectRows(query)).containsExactlyInAnyOrder("61|11999", "FF|1");
      assertThat(jobs.getTaskEndReasons()).noneMatch(ExceptionFailure.class::isInstance);
    }
    assertFellBack(query);
    assertThat(getMetric(getOnlyScan(query), "numOutputRows")).isEqualTo(2);
  }

  @Test
  void keepsOrderOfSortedFragment() {
    spark.conf().set("spark.sql.adaptive.coalescePartitions.enabled", false);
    spark.conf().set("spark.sql.shuffle.partitions", 5);
    Dataset<Row> query = spark.sql("SELECT id, invalid_text FROM sales ORDER BY id DESC");
    List<Long> expectedIds = LongStream.range(0, ROW_COUNT).boxed().toList().reversed();

    assertThat(query.collectAsList()).extracting(row -> row.getLong(0)).isEqualTo(expectedIds);
    assertFellBack(query);
    RDD<InternalRow> rows = query.queryExecution().toRdd();
    assertThat(rows.getNumPartitions()).isOne();
    assertThat(rows.toJavaRDD().map(row -> row.getLong(0)).collect()).isEqualTo(expectedIds);
  }

  @Test
  void returnsSparksResultIfEngineLacksMemory() {
    spark.conf().set(SluiceConf.NATIVE_MEMORY_LIMIT.key(), "64KB");
    Dataset<Row> query = spark.sql("SELECT count(DISTINCT id) FROM sales");

    assertThat(collectRows(query)).containsExactly("12000");

    assertThat(assertFellBack(query)).containsIgnoringCase("memory");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void readsRemoteChildAgainIfItIsTooLargeToBroadcast(Database database) {
    TestDatabase source =
        database.createDatabase(
            "CREATE TABLE ids AS SELECT seq AS id FROM " + database.getSequenceSql(1, 500));
    source.registerCatalog(spark, "db");
    spark.conf().set(SluiceConf.NATIVE_FORCED.key(), true);
    spark.conf().set(SluiceConf.REMOTE_DYNAMIC_FILTERING_ENABLED.key(), false);
    spark.conf().set(SluiceConf.NATIVE_MAX_BROADCAST_SIZE.key(), "1KB");
    Dataset<Row> query =
        spark.sql(
            "SELECT sum(sales.id) FROM sales JOIN db.%s.ids ON sales.id = ids.id"
                .formatted(source.getSchemaName()));

    assertThat(collectRows(query)).containsExactly("125250");

    assertThat(assertFellBack(query)).contains(SluiceConf.NATIVE_MAX_BROADCAST_SIZE.key());
  }

  @Test
  void returnsSparksResultIfChildHasInvalidString() {
    Dataset<Row> query =
        spark.sql(
            """
            SELECT count(text), sum(sales.id) FROM sales
            JOIN (SELECT id, CAST(unhex(concat('f', id)) AS STRING) text FROM range(3)) USING (id)
            """);

    assertThat(collectRows(query)).containsExactly("3|3");

    assertThat(assertFellBack(query)).contains("UTF-8");
  }

  @Test
  void raisesErrorOfChildWithoutFallback() {
    Dataset<Row> query =
        spark.sql(
            "SELECT count(*) FROM sales JOIN (SELECT 6 DIV spark_only(id) AS k FROM range(3)) ON id = k");

    assertFailsWith("DIVIDE_BY_ZERO", query::collectAsList);

    assertThat(getOnlyScan(query).getFallbackCause()).isEmpty();
  }

  @Test
  void explainAnalyzeShowsCause() {
    assertThat(queryRows("EXPLAIN ANALYZE " + INVALID_TEXT_SQL).getFirst())
        .contains("Spark computed 1 native fragment instead:\n  sales: Invalid Input Error")
        .containsPattern("Fallback to Spark: .*(?i)utf")
        .contains("Returned 2 rows");
  }

  /** Returns the cause. */
  private static String assertFellBack(Dataset<Row> query) {
    NativeScanExec scan = getOnlyScan(query);
    assertThat(getMetric(scan, "numFallbacks")).isOne();
    return scan.getFallbackCause().orElseThrow();
  }
}
