package dev.sluice.delta.dml;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestSpark;
import io.delta.tables.DeltaTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A DeltaTable object that predates a column never erases that column's values. */
class StaleTableObjectTest {
  private static final String SCHEMA_CHANGED = "DELTA_SCHEMA_CHANGE_SINCE_ANALYSIS";

  private SparkSession spark;

  @BeforeEach
  void createSession(@TempDir Path home) {
    spark = TestSpark.newSession(home);
  }

  @ParameterizedTest
  @CsvSource({
    "delete, note",
    "update, note",
    "delete, item.note",
    "update, item.note",
    "merge, item.note"
  })
  void failsInsteadOfCopyingRows(String operation, String column) {
    TestDeltaTable table = createTable(false);
    DeltaTable staleTable = DeltaTable.forPath(spark, table.getLocation());
    addColumn(table, column);

    assertFailsWith(SCHEMA_CHANGED, () -> runOperation(staleTable, operation));

    assertThat(queryValues(table, column)).containsExactlyInAnyOrder("0", "10", "20");
  }

  @Test
  void deletesWithoutCopyingRows() {
    TestDeltaTable table = createTable(true);
    DeltaTable staleTable = DeltaTable.forPath(spark, table.getLocation());
    addColumn(table, "note");

    runOperation(staleTable, "delete");

    assertThat(queryValues(table, "note")).containsExactlyInAnyOrder("0", "20");
  }

  private TestDeltaTable createTable(boolean hasDeletionVectors) {
    return TestDeltaTable.of(
        spark,
        "TBLPROPERTIES ('delta.enableDeletionVectors' = '%s') AS SELECT id, named_struct('size', 1) AS item FROM range(0, 3, 1, 1)"
            .formatted(hasDeletionVectors));
  }

  private void addColumn(TestDeltaTable table, String column) {
    spark.sql(table.formatSql("ALTER TABLE $t ADD COLUMN " + column + " BIGINT"));
    spark.sql(table.formatSql("UPDATE $t SET " + column + " = 10 * id"));
  }

  private void runOperation(DeltaTable table, String operation) {
    switch (operation) {
      case "delete" -> table.delete("id = 1");
      case "update" -> table.updateExpr("id = 1", Map.of("id", "5"));
      default ->
          table.merge(spark.range(1, 2).toDF("key"), "id = key").whenMatched().delete().execute();
    }
  }

  private List<String> queryValues(TestDeltaTable table, String column) {
    return ExecutedQuery.of(spark, "SELECT " + column + " FROM " + table).formatRows();
  }
}
