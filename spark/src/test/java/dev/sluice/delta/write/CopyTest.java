package dev.sluice.delta.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.interop.SneakyThrows;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestStorage;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Every way to copy a table reaches the columnar writer. */
class CopyTest extends ColumnarWriteTestBase {
  private static final String SOURCE = "db.public.t";
  private static final String TARGET = "lake.default.t";

  @BeforeEach
  void createCatalogs() {
    Database.POSTGRESQL
        .createDatabase(
            """
            CREATE TABLE t (id int PRIMARY KEY, name varchar(9), price numeric, updated timestamptz);
            INSERT INTO t SELECT n, nullif(n % 7, 0), n / 8.0, now() FROM generate_series(1, 2000) n\
            """)
        .registerCatalog(spark, "db");
    executeSql(TestStorage.formatCreateCatalog("lake", tempDirectory.resolve("lake")));
  }

  @Test
  void copiesWithStatementsAndDataFrameWriter() {
    assertCopies(TARGET, () -> executeSql("CREATE TABLE " + TARGET + " AS TABLE " + SOURCE));
    assertCopies(TARGET, () -> executeSql("INSERT OVERWRITE " + TARGET + " TABLE " + SOURCE));
    assertCopies(
        TARGET,
        () -> spark.table(SOURCE).write().format("delta").mode("overwrite").saveAsTable(TARGET));
  }

  @Test
  void copiesWithSyncAndThenWithStream() {
    assertCopies(TARGET, () -> executeSql("CALL sys.sync('%s', '%s')".formatted(SOURCE, TARGET)));
    String location = tempDirectory.resolve("streamed").toString();
    assertCopies("delta.`" + location + "`", () -> SneakyThrows.call(() -> streamTarget(location)));
  }

  private boolean streamTarget(String location) throws Exception {
    return spark
        .readStream()
        .table(TARGET)
        .writeStream()
        .format("delta")
        .option("checkpointLocation", tempDirectory.resolve("checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .start(location)
        .awaitTermination(Long.MAX_VALUE);
  }

  private void assertCopies(String target, Runnable copy) {
    assertThat(countColumnarFiles(copy)).isPositive();
    assertThat(queryRows("TABLE " + target).stream().sorted())
        .hasSize(2000)
        .isEqualTo(queryRows("TABLE " + SOURCE).stream().sorted().toList());
  }
}
