package dev.sluice.delta.dml;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.delta.stats.SnapshotFileCache;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestStorage;
import io.delta.tables.DeltaTable;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.types.StructField;
import org.junit.jupiter.api.Test;

class PositionalDmlTest extends PositionalDmlTestBase {
  private static final String DELETION_VECTORS =
      "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true') ";
  private static final String UPSERT =
      "MERGE INTO $t t USING (VALUES (10, 7), (470, 8), (9000, 9) AS v(id, qty)) s ON t.id = s.id"
          + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";

  private Comparison assertSearchesNatively(TestDeltaTable table, String sql) {
    Comparison comparison = assertMatchesDelta(table, sql, "native");
    assertThat(comparison.countNativeSearches()).as("%s", comparison).isPositive();
    return comparison;
  }

  private TestDeltaTable createInventory(String layout) {
    return TestDeltaTable.of(spark, layout + TestDeltaTable.INVENTORY);
  }

  private StructField createIdentityColumn() {
    return DeltaTable.columnBuilder(spark, "serial")
        .dataType("BIGINT")
        .generatedAlwaysAsIdentity()
        .build();
  }

  @Test
  void extendsDeletionVectorsAndPreservesRowIds() {
    TestDeltaTable table = createInventory(TestDeltaTable.DELETION_VECTORS_AND_CHANGE_FEED);

    assertThat(assertSearchesNatively(table, UPSERT).outcome().result())
        .containsExactly("[3,2,0,1]");
    assertThat(
            assertSearchesNatively(table, "UPDATE $t SET qty = qty + 1 WHERE id % 100 = 10")
                .outcome()
                .commitInfo())
        .containsEntry("numUpdatedRows", "5");
    assertThat(
            assertSearchesNatively(table, "DELETE FROM $t WHERE id < 40 OR id = 460")
                .outcome()
                .commitInfo())
        .containsEntry("numDeletedRows", "5")
        .containsEntry("numDeletionVectorsUpdated", "1");
  }

  @Test
  void keepsExactBoundsOfFileWithDeletionVector() {
    TestDeltaTable table =
        TestDeltaTable.of(
            spark,
            DELETION_VECTORS
                + "AS SELECT id, 12345678901234567890.123456789 + id AS d, -0.0D AS zero FROM range(0, 3, 1, 1)");

    assertSearchesNatively(table, "DELETE FROM $t WHERE id = 1");

    assertThat(table.readActions(1).toString()).contains("12345678901234567892.123456789");
  }

  @Test
  void maintainsGeneratedAndIdentityColumnsAndConstraints() {
    TestDeltaTable table = TestDeltaTable.createEmpty();
    DeltaTable.create(spark)
        .location(table.getLocation())
        .addColumn("id", "INT", false)
        .addColumn("qty", "INT")
        .addColumn(
            DeltaTable.columnBuilder(spark, "twice")
                .dataType("INT")
                .generatedAlwaysAs("qty * 2")
                .build())
        .addColumn(createIdentityColumn())
        .execute();
    executeSql(
        table.formatSql("INSERT INTO $t (id, qty) SELECT id * 10, id FROM range(0, 4, 1, 1)"),
        table.formatSql("ALTER TABLE $t ADD CONSTRAINT small CHECK (qty < 100)"));
    String update =
        "MERGE INTO $t t USING (VALUES (10, 7), (9000, 9) AS v(id, qty)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET qty = s.qty";

    assertThat(assertSearchesNatively(table, update).outcome().rows())
        .contains("10|7|14|2", "30|3|6|4");
    assertThat(assertMatchesDelta(table, update + " + 100", "constraint").outcome().result())
        .containsExactly("DELTA_VIOLATE_CONSTRAINT_WITH_VALUES");
    // A new identity value depends on the task that generates it.
    Dataset<Row> upsert =
        spark.sql(
            table.formatSql(
                update + " WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (s.id, s.qty)"));
    executeSql(table.formatSql("INSERT INTO $t (id, qty) VALUES (1, 1)"));
    assertThat(StatementOutcome.getSqlMetrics(upsert)).containsEntry("numNativeSearches", 1L);
    assertThat(queryRows(table.formatSql("SELECT id, twice FROM $t ORDER BY serial")))
        .containsExactly("0|0", "10|14", "20|4", "30|6", "9000|18", "1|2");
  }

  @Test
  void generatesIdentityValuesInSeveralPartitions() {
    TestDeltaTable table = TestDeltaTable.createEmpty();
    DeltaTable.create(spark)
        .location(table.getLocation())
        .addColumn("id", "INT")
        .addColumn(createIdentityColumn())
        .execute();
    // A streaming query also runs its MERGE without adaptive execution.
    executeSql(
        table.formatSql("INSERT INTO $t (id) VALUES (3)"),
        "SET spark.sql.adaptive.enabled = false");

    executeSql(
        table.formatSql(
            "MERGE INTO $t t USING (SELECT * FROM range(20)) s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)"));

    assertThat(queryRows(table.formatSql("SELECT count(*), count(DISTINCT serial) FROM $t")))
        .containsExactly("19|19");
  }

  @Test
  void distinguishesColumnsFromMetadataFields() {
    TestDeltaTable table =
        TestDeltaTable.of(
            spark,
            "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = 'name') AS SELECT id, 2 - id AS `_metadata.row_index` FROM range(0, 3, 1, 1)");

    executeSql(table.formatSql("DELETE FROM $t WHERE `_metadata.row_index` = 2"));

    assertThat(queryRows("TABLE " + table)).containsExactly("1|1", "2|0");
  }

  @Test
  void doesNotBroadcastSourceWithLongStrings() {
    String location = TestStorage.getLocation(tempDirectory.resolve("source"));
    spark
        .sql("SELECT int(id) AS id, repeat(string(id), 10000) AS text FROM range(0, 100, 1, 1)")
        .write()
        .option("compression", "none")
        .parquet(location);
    TestDeltaTable table =
        TestDeltaTable.of(
            spark, "AS SELECT id, sha2(string(id), 512) AS text FROM range(0, 4000, 1, 1)");
    executeSql(
        "SET spark.sql.autoBroadcastJoinThreshold = 20000",
        "SET spark.sql.maxBroadcastTableSize = 1500000",
        "SET spark.sluice.native.maxBroadcastSize = 1m");

    assertThat(
            queryRows(
                table.formatSql(
                    "MERGE INTO $t t USING parquet.`"
                        + location
                        + "` s ON t.id = s.id WHEN MATCHED AND t.text <> s.text THEN DELETE")))
        .containsExactly("100|0|100|0");
  }

  @Test
  void usesDeltasCommandIfTableChangedAfterAnalysis() {
    TestDeltaTable table = createInventory("");
    DeltaTable staleTable = DeltaTable.forPath(spark, table.getLocation());
    executeSql(table.formatSql("ALTER TABLE $t SET " + DELETION_VECTORS));
    DeltaTable currentTable = DeltaTable.forPath(spark, table.getLocation());
    Snapshot snapshot = DeltaLog.forTable(spark, table.getLocation()).unsafeVolatileSnapshot();

    assertThat(
            Stream.of(staleTable, currentTable)
                .map(target ->
                    TargetScan.isSupported(
                        target.toDF().queryExecution().analyzed(), snapshot, List.of())))
        .containsExactly(false, true);
  }

  @Test
  void evolvesSchemaOfCopiedRows() {
    assertSearchesNatively(
        createInventory(""),
        """
        MERGE WITH SCHEMA EVOLUTION INTO $t t USING (VALUES (10, 7, 'a') AS v(id, qty, note)) s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET *\
        """);
  }

  @Test
  void handlesSeveralMatchesOfOneRow() {
    TestDeltaTable table = createInventory(TestDeltaTable.DELETION_VECTORS_AND_CHANGE_FEED);
    String merge =
        "MERGE INTO $t t USING (VALUES (10), (10), (20) AS v(id)) s ON t.id = s.id WHEN MATCHED THEN ";

    assertThat(assertMatchesDelta(table, merge + "UPDATE SET qty = 0", "update").outcome().result())
        .containsExactly("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE");
    assertThat(assertSearchesNatively(table, merge + "DELETE").outcome().result())
        .containsExactly("[2,0,2,0]");
  }

  @Test
  void runsDeltasMergeStepsIfFileHasNoRowCount() {
    executeSql("SET spark.databricks.delta.stats.collect = false");
    TestDeltaTable table =
        TestDeltaTable.of(
            spark,
            DELETION_VECTORS
                + "AS SELECT 10 AS id, explode(array(1, 2)) AS qty UNION ALL SELECT 20, 3");
    executeSql("RESET spark.databricks.delta.stats.collect");

    Comparison comparison = assertMatchesDelta(table, UPSERT, "no statistics");

    assertThat(comparison.outcome().result()).containsExactly("[4,2,0,2]");
    assertThat(comparison.countSearchedFiles()).isZero();
  }

  @Test
  void searchesInSparkIfEngineCannot() {
    TestDeltaTable table = createInventory(DELETION_VECTORS);

    Comparison unsupported =
        assertMatchesDelta(table, "UPDATE $t SET qty = 0 WHERE sin(id) > 0.9", "function");
    Comparison failed =
        assertMatchesDelta(table, "DELETE FROM $t WHERE 100 DIV (id - 20) = 1", "error");

    assertThat(unsupported.countSearchedFiles()).isEqualTo(12);
    assertThat(unsupported.countNativeSearches()).isZero();
    assertThat(failed.outcome().result()).containsExactly("DIVIDE_BY_ZERO");
  }

  @Test
  void cachesFilesOfCommittedVersion() {
    TestDeltaTable table = createInventory(TestDeltaTable.DELETION_VECTORS_AND_CHANGE_FEED);

    executeSql(table.formatSql(UPSERT));

    Snapshot snapshot = DeltaLog.forTable(spark, table.getLocation()).unsafeVolatileSnapshot();
    assertThat(SnapshotFileCache.getInstance().getIfPresent(snapshot).orElseThrow())
        // Delta reads a missing map of tags as empty from a checksum, and as null from a commit.
        .usingElementComparator(
            Comparator.comparing(file -> file.toString().replace("Map()", "null")))
        .containsExactlyInAnyOrderElementsOf(snapshot.allFiles().collectAsList());
  }

  @Test
  void skipsRepeatedIdempotentWrite() {
    TestDeltaTable table = createInventory(DELETION_VECTORS);
    executeSql(
        "SET spark.databricks.delta.write.txnAppId = app",
        "SET spark.databricks.delta.write.txnVersion.autoReset.enabled = true");

    for (int run = 0; run < 2; run++) {
      executeSql(
          "SET spark.databricks.delta.write.txnVersion = 1",
          table.formatSql("UPDATE $t SET qty = qty + 100 WHERE id = 10"));
    }

    assertThat(queryRows(table.formatSql("SELECT qty FROM $t WHERE id = 10")))
        .containsExactly("101");
  }

  @Test
  void rewritesEachLargeFileSeparatelyByDefault() {
    executeSql("RESET spark.sluice.internal.native.force", "RESET spark.sql.codegen.wholeStage");
    TestDeltaTable table =
        TestDeltaTable.of(
            spark, "AS SELECT id, sha2(string(id), 512) AS text FROM range(0, 60000, 1, 3)");

    Dataset<Row> merge =
        spark.sql(
            table.formatSql(
                "MERGE INTO $t t USING (SELECT * FROM range(5, 60000, 1000, 1)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET text = NULL"));

    assertThat(StatementOutcome.getSqlMetrics(merge))
        .containsEntry("numNativeSearches", 1L)
        .containsEntry("numTargetRowsCopied", 59_940L);
    assertThat(
            queryRows(
                table.formatSql(
                    "SELECT min(id), max(id), count(*) FROM $t WHERE text = sha2(string(id), 512) GROUP BY _metadata.file_name")))
        .containsExactlyInAnyOrder("0|19999|19980", "20000|39999|19980", "40000|59999|19980");
    assertThat(queryRows(table.formatSql("SELECT count(*), count(text) FROM $t")))
        .containsExactly("60000|59940");
  }

  @Test
  void searchesForKeysOfForeignSource() {
    Database.POSTGRESQL
        .createDatabase(
            "CREATE TABLE changes AS SELECT i * 200 AS id, -1 AS qty FROM generate_series(1, 3) i")
        .registerCatalog(spark, "pg");
    TestDeltaTable table = createInventory("");

    Dataset<Row> merge =
        spark.sql(
            table.formatSql(
                "MERGE INTO $t t USING pg.public.changes s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"));

    assertThat(StatementOutcome.getSqlMetrics(merge)).containsEntry("numNativeSearches", 1L);
    assertThat(
            queryRows(table.formatSql("SELECT count(*), sum(id) FILTER (WHERE qty = -1) FROM $t")))
        .containsExactly("49|1200");
  }
}
