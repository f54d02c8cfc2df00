package dev.sluice.lakehouse.storage;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.apache.spark.sql.functions.udf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.servers.Directories;
import dev.sluice.testing.CommitBarrier;
import io.delta.tables.DeltaTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A write that started before its table was swapped must not commit to the new table. */
class TableSwapTest extends S3TestBase {
  private static final String TABLE_REPLACED_MESSAGE = "was dropped, renamed or replaced";

  private void createLocalLakehouse() {
    executeSql(
        "CREATE CATALOG lake MANAGED LOCATION '" + tempDirectory.resolve("lake") + "'", "USE lake");
  }

  private void assertRejectedAfter(Runnable write, String... swapStatements) {
    try (CommitBarrier blockedWrite = CommitBarrier.of(write)) {
      executeSql(swapStatements);
      assertThatThrownBy(blockedWrite::release)
          .satisfies(hasCondition(ErrorCondition.CONCURRENT_MODIFICATION))
          .hasStackTraceContaining(TABLE_REPLACED_MESSAGE);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO t VALUES (9)",
        "DELETE FROM t WHERE id = 1",
        "MERGE INTO t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = 9",
        "CREATE OR REPLACE TABLE t AS SELECT 9 AS id",
        "ALTER TABLE t ADD COLUMN extra INT",
        "OPTIMIZE t"
      })
  void rejectsWriteAfterTwoRenames(String write) {
    createLocalLakehouse();
    executeSql(
        "CREATE TABLE t AS SELECT id FROM range(0, 2, 1, 2)",
        "CREATE TABLE fresh AS SELECT 'new' AS name");

    assertRejectedAfter(
        () -> executeSql(write), "ALTER TABLE t RENAME TO old", "ALTER TABLE fresh RENAME TO t");

    assertThat(queryRows("SELECT * FROM t")).containsExactly("new");
    assertThat(queryRows("SELECT * FROM old")).containsExactlyInAnyOrder("0", "1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rejectsInsertAfterDropAndCreate(boolean isOnS3) {
    if (isOnS3) {
      createLakehouse();
    } else {
      createLocalLakehouse();
    }
    executeSql("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)");

    assertRejectedAfter(
        () -> executeSql("INSERT INTO t VALUES (9)"), "DROP TABLE t", "CREATE TABLE t (id INT)");

    executeSql("INSERT INTO t VALUES (2)");
    assertThat(queryRows("SELECT * FROM t")).containsExactly("2");
  }

  /**
   * Delta caches a table's checkpoint by its version, and another process cannot invalidate that.
   */
  @ParameterizedTest
  @CsvSource({"0, name", "1, name", "0, path", "0, load", "0, sessionCatalog", "0, forPath"})
  void readsNewTableAfterSwapByAnotherProcess(int extraCommitCount, String access)
      throws IOException {
    createLocalLakehouse();
    for (String name : List.of("t", "fresh")) {
      executeSql(
          "CREATE TABLE %s TBLPROPERTIES ('delta.checkpointInterval' = 1) AS SELECT '%<s' AS %<s"
              .formatted(name),
          "ALTER TABLE %s SET TBLPROPERTIES ('delta.checkpointInterval' = 1, 'name' = '%<s')"
              .formatted(name));
    }
    if (extraCommitCount > 0) {
      executeSql("ALTER TABLE fresh SET TBLPROPERTIES ('delta.checkpointInterval' = 10)");
    }
    assertThat(queryRows("SELECT * FROM t")).containsExactly("t");
    String path = tempDirectory.resolve("lake/default/t").toString();
    executeSql("USE spark_catalog");
    if (access.equals("sessionCatalog")) {
      executeSql("CREATE TABLE swapped USING delta LOCATION '" + path + "'");
    }

    swapDirectories();
    try {
      Dataset<Row> table =
          switch (access) {
            case "path" -> spark.sql("SELECT * FROM delta.`" + path + "`");
            case "load" -> spark.read().format("delta").load(path);
            case "sessionCatalog" -> spark.table("swapped");
            case "forPath" -> DeltaTable.forPath(spark, path).toDF();
            default -> spark.table("lake.default.t");
          };
      assertThat(table.select("fresh").as(Encoders.STRING()).collectAsList())
          .containsExactly("fresh");
    } finally {
      executeSql("DROP TABLE IF EXISTS swapped");
    }
    executeSql("USE lake");
    executeSql("INSERT INTO t VALUES ('more')");
    assertThat(queryRows("SELECT * FROM t")).containsExactlyInAnyOrder("fresh", "more");
  }

  /**
   * A clone has a checkpoint of version 0. The DataFrame keeps a log that Delta no longer caches.
   */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void existingDataFrameReadsNewTableAfterSwap(int checkpointVersion) throws IOException {
    createLocalLakehouse();
    for (String name : List.of("t", "fresh")) {
      executeSql(
          "CREATE TABLE %s_source TBLPROPERTIES ('delta.checkpointInterval' = 1) AS SELECT '%<s' AS name"
              .formatted(name),
          "CREATE TABLE %s SHALLOW CLONE %<s_source".formatted(name));
      if (checkpointVersion == 1) {
        executeSql("ALTER TABLE %s SET TBLPROPERTIES ('name' = '%<s')".formatted(name));
      }
    }
    Path log = tempDirectory.resolve("lake/default/t/_delta_log");
    assertThat(log.resolve("%020d.checkpoint.parquet".formatted(checkpointVersion))).exists();
    Dataset<Row> table = spark.table("t");
    assertThat(table.as(Encoders.STRING()).collectAsList()).containsExactly("t");

    DeltaLog.clearCache();
    swapDirectories();

    assertThat(table.as(Encoders.STRING()).collectAsList()).containsExactly("fresh");
    executeSql("INSERT INTO t VALUES ('more')");
    assertThat(table.as(Encoders.STRING()).collectAsList())
        .containsExactlyInAnyOrder("fresh", "more");
  }

  private void swapDirectories() throws IOException {
    Path schemaDirectory = tempDirectory.resolve("lake/default");
    Files.move(schemaDirectory.resolve("t"), schemaDirectory.resolve("old"));
    Files.move(schemaDirectory.resolve("fresh"), schemaDirectory.resolve("t"));
  }

  @Test
  void deletesCommitWrittenAfterSwap() {
    createLakehouse();
    executeSql("CREATE TABLE t (id INT)", "CREATE TABLE fresh (name STRING)");
    String firstCommit = "/_delta_log/00000000000000000000.json";
    proxy.setHandler((request, forward) -> {
      if (request.isMutation() && request.target().endsWith("1.json")) {
        bucket
            .listObjects(root + "/default/t")
            .forEach(key -> bucket.deleteObject(root + "/default/t/" + key));
        bucket.writeObject(
            root + "/default/t" + firstCommit,
            bucket.readObject(root + "/default/fresh" + firstCommit));
      }
      return forward.call();
    });

    assertFails("INSERT INTO t VALUES (9)")
        .satisfies(hasCondition(ErrorCondition.CONCURRENT_MODIFICATION))
        .hasMessageContaining(TABLE_REPLACED_MESSAGE);

    assertThat(spark.table("t").columns()).containsExactly("name");
    assertThat(queryRows("SELECT * FROM t")).isEmpty();
  }

  @Test
  void releasesNameWhenTableIsDroppedDuringInsert() {
    createLocalLakehouse();
    executeSql("CREATE TABLE t (id INT, part INT) PARTITIONED BY (part)");
    String directory = tempDirectory.resolve("lake/default/t").toString();
    // The table is dropped after the transaction has started, and before its task writes.
    spark
        .udf()
        .register(
            "drop_table",
            udf(
                    (UDF0<Integer>)
                        () -> {
                          Directories.deleteRecursively(Path.of(directory));
                          return 1;
                        },
                    DataTypes.IntegerType)
                .asNondeterministic());

    assertFails("INSERT INTO t SELECT drop_table(), 1 FROM range(0, 1, 1, 1)")
        .satisfies(hasCondition(ErrorCondition.CONCURRENT_MODIFICATION))
        .hasMessageContaining(TABLE_REPLACED_MESSAGE);

    executeSql("CREATE TABLE t AS SELECT 2 AS id");
    assertThat(queryRows("SELECT * FROM t")).containsExactly("2");
  }

  @Test
  void rejectsStreamingBatchAfterSwap() throws Exception {
    createLocalLakehouse();
    executeSql(
        "CREATE TABLE source AS SELECT 9 AS id",
        "CREATE TABLE t (id INT)",
        "CREATE TABLE fresh (name STRING)");
    String schemaDirectory = tempDirectory.resolve("lake/default").toString();
    var swapUdf =
        udf(
                (UDF0<Integer>)
                    () -> {
                      Files.move(Path.of(schemaDirectory, "t"), Path.of(schemaDirectory, "old"));
                      Files.move(Path.of(schemaDirectory, "fresh"), Path.of(schemaDirectory, "t"));
                      return 9;
                    },
                DataTypes.IntegerType)
            .asNondeterministic();
    var stream =
        spark
            .readStream()
            .table("source")
            .select(swapUdf.apply().as("id"))
            .repartition(1)
            .writeStream()
            .format("delta")
            .option("checkpointLocation", tempDirectory.resolve("checkpoint").toString())
            .trigger(Trigger.AvailableNow())
            .toTable("t");

    assertThatThrownBy(stream::awaitTermination)
        .satisfies(hasCondition(ErrorCondition.CONCURRENT_MODIFICATION))
        .hasStackTraceContaining(TABLE_REPLACED_MESSAGE);
    assertThat(queryRows("SELECT name FROM t")).isEmpty();
  }
}
