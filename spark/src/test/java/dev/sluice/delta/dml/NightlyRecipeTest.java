package dev.sluice.delta.dml;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestStorage;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Runs the upsert by a timestamp column that the manual of release 0.1.0 recommended. */
class NightlyRecipeTest extends SparkSessionTestBase {
  private static final String RECIPE =
      """
      CREATE TABLE IF NOT EXISTS lake.default.orders AS SELECT * FROM pg.public.orders ORDER BY id;
      DECLARE OR REPLACE since TIMESTAMP;
      SET VAR since = (SELECT coalesce(max(updated_at) - INTERVAL 1 HOUR, TIMESTAMP '1900-01-01') FROM lake.default.orders);
      MERGE INTO lake.default.orders t
      USING (SELECT * FROM pg.public.orders WHERE updated_at >= since) s
      ON t.id = s.id
      WHEN MATCHED AND t.updated_at <> s.updated_at THEN UPDATE SET *
      WHEN NOT MATCHED THEN INSERT *;
      DELETE FROM lake.default.orders t WHERE NOT EXISTS (SELECT 1 FROM pg.public.orders s WHERE s.id = t.id);
      """;

  @Test
  void copiesChangesIdempotently() throws Exception {
    TestDatabase database =
        Database.POSTGRESQL.createDatabase(
            """
            CREATE TABLE orders (id bigint PRIMARY KEY, total numeric(9, 2), updated_at timestamptz NOT NULL);
            INSERT INTO orders SELECT n, n, timestamptz '2024-06-01 00:00Z' + n * interval '1 day' FROM generate_series(1, 120) n\
            """);
    database.registerCatalog(spark, "pg");
    executeSql(TestStorage.formatCreateCatalog("lake", tempDirectory.resolve("lake")));
    TestDeltaTable table = new TestDeltaTable(tempDirectory.resolve("lake/default/orders"));
    List<String> statements = List.of(RECIPE.split(";\n", 0));
    executeSql(
        "SET spark.sql.files.maxRecordsPerFile = 10",
        statements.get(0),
        "RESET spark.sql.files.maxRecordsPerFile");

    // Order 500 has an earlier updated_at than order 120, but commits after the first run's read.
    database.execute(
        """
        UPDATE orders SET total = 0, updated_at = '2025-01-01 00:00Z' WHERE id = 5;
        INSERT INTO orders SELECT 500, 1, updated_at - interval '10 minutes' FROM orders WHERE id = 120;
        DELETE FROM orders WHERE id = 60\
        """);
    statements.subList(0, statements.size() - 1).forEach(this::executeSql);
    assertThat(table.readLastMetrics())
        .containsEntry("numSourceRows", 3L)
        .containsEntry("numTargetRowsUpdated", 1L)
        .containsEntry("numTargetRowsInserted", 1L)
        .containsEntry("numTargetFilesAfterSkipping", 2L);

    // The previous run stopped before its last statement.
    statements.forEach(this::executeSql);
    assertThat(table.readHistory().get(2).at("/operationMetrics/numTargetRowsUpdated").asInt(-1))
        .isZero();
    assertThat(queryRows("SELECT * FROM lake.default.orders"))
        .hasSize(120)
        .containsExactlyInAnyOrderElementsOf(queryRows("SELECT * FROM pg.public.orders"));
    assertThat(
            ExecutedQuery.of(spark, "SELECT * FROM pg.public.orders WHERE updated_at >= since")
                .getFetchedRowCount())
        .isOne();
  }
}
