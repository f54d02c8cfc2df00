package dev.sluice.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Native execution on two executor processes, over a Delta table in HDFS. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class NativeIT {
  private static final int ROW_COUNT = 40_000;

  private final SqlSession spark = SharedServer.connect();

  @BeforeAll
  static void createTable() {
    try (SqlSession admin = SharedServer.connect()) {
      admin.executeAll(
          """
          CREATE TABLE lake.default.native_sales AS
          SELECT id, id %% 4 AS store, md5(string(id)) AS code FROM range(0, %d, 1, 8)
          """
              .formatted(ROW_COUNT));
    }
  }

  @AfterEach
  void closeSession() {
    spark.close();
  }

  @Test
  void dividesFilesAmongExecutorsAndBroadcastsSparkInput() {
    spark.executeAll("SET spark.sluice.internal.native.force = true");
    String sql =
        """
        SELECT store, sum(s.id) FROM lake.default.native_sales s JOIN range(2) r ON store = r.id
        GROUP BY store ORDER BY store
        """;
    WaitUtils.waitUntil(
        "both executors are registered",
        () -> spark.queryText("EXPLAIN " + sql).contains("Partitions: 4,"));

    assertThat(spark.queryRows(sql)).containsExactly("0|199980000", "1|199990000");
    assertThat(spark.queryText("EXPLAIN ANALYZE " + sql))
        .contains("Spark rows", "Partitions: 4,", "Computed: 8 rows from 8 files", " the cache")
        .doesNotContain("Fallback to Spark");
  }

  @Test
  void raisesSparksErrorAfterEngineFailure() {
    String sql = "SELECT max(id DIV store) FROM lake.default.native_sales";

    assertThat(spark.queryText("EXPLAIN " + sql)).contains("NativeScan");
    assertThatThrownBy(() -> spark.queryRows(sql)).hasMessageContaining("[DIVIDE_BY_ZERO]");
  }

  @Test
  void recomputesStoredResultOfKilledExecutor() throws SQLException {
    String sql = "SELECT id, code FROM lake.default.native_sales ORDER BY id";
    assertThat(spark.queryText("EXPLAIN ANALYZE " + sql)).contains("in block storage");
    // The statement then returns after the fragment's job, and the first fetch reads its block.
    spark.executeAll("SET spark.sql.thriftServer.incrementalCollect = true");

    List<Long> ids = new ArrayList<>();
    try (Statement statement = spark.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      List<ProcessHandle> executors = Processes.findExecutors();
      assertThat(executors).isNotEmpty();
      executors.forEach(ProcessHandle::destroyForcibly);
      executors.forEach(executor -> executor.onExit().join());
      while (rows.next()) {
        ids.add(rows.getLong(1));
      }
    }

    assertThat(ids).isEqualTo(LongStream.range(0, ROW_COUNT).boxed().toList());
  }
}
