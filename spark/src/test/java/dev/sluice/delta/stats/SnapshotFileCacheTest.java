package dev.sluice.delta.stats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

/**
 * After a commit, the driver derives the same files as Delta's replay of the log, without a job.
 */
class SnapshotFileCacheTest {
  private static final List<String> STATEMENTS =
      List.of(
          "INSERT INTO $t SELECT id + $n, 'a b%' || id % 2 FROM range(0, 20, 1, 1)",
          "DELETE FROM $t WHERE id % 7 = $n % 7",
          "UPDATE $t SET id = id + 100 WHERE id % 5 = $n % 5",
          "OPTIMIZE $t",
          "INSERT OVERWRITE $t SELECT id, 'c' FROM range(0, 40, 1, 1)");

  @TempDir private Path directory;
  private SparkSession spark;
  private Path table;

  @BeforeEach
  void createTable() {
    spark = TestSpark.newSession(directory.resolve("home"));
    table = directory.resolve("table");
    executeSql(
        "CREATE TABLE $t USING delta PARTITIONED BY (part) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '3')"
            + " AS SELECT id, 'a b%' || id % 2 AS part FROM range(0, 20, 1, 1)");
  }

  @Test
  void derivesFilesOfRandomCommits() {
    // Sluice's own DML would update the cache from its actions in memory.
    spark.conf().set("spark.sluice.dml.enabled", "false");
    Random random = new Random(Long.getLong("sluice.seed", 1));
    List<String> statements = new ArrayList<>(STATEMENTS);
    Collections.shuffle(statements, random);
    assertFilesAreDerived();
    for (String statement : statements) {
      executeSql(statement.replace("$n", Integer.toString(random.nextInt(100))));
      assertFilesAreDerived();
    }
  }

  @Test
  void ignoresFilesOfReplacedHistory() throws IOException {
    spark.conf().set("spark.sluice.dml.enabled", "false");
    Path original = table;
    Path copy = directory.resolve("copy");
    FileUtils.copyDirectory(original.toFile(), copy.toFile());
    table = copy;
    executeSql("DELETE FROM $t WHERE id = 2");
    executeSql("ALTER TABLE $t SET TBLPROPERTIES ('comment' = 'copy')");
    table = original;
    executeSql("DELETE FROM $t WHERE id = 4");
    assertFilesAreDerived();

    FileUtils.deleteDirectory(original.toFile());
    Files.move(copy, original);

    assertThat(ExecutedQuery.of(spark, formatSql("SELECT sum(id) FROM $t")).formatRows())
        .containsExactly("188");
  }

  private void assertFilesAreDerived() {
    Snapshot snapshot =
        DeltaLog.forTable(spark, table.toString()).update(false, Option.empty(), Option.empty());
    int jobCountBefore = spark.sparkContext().dagScheduler().numTotalJobs();

    List<AddFile> files = SnapshotFileCache.getInstance().getOrLoad(snapshot).orElseThrow();

    assertThat(spark.sparkContext().dagScheduler().numTotalJobs()).isEqualTo(jobCountBefore);
    assertThat(files.stream().map(AddFile::json))
        .containsExactlyInAnyOrderElementsOf(
            snapshot.allFiles().collectAsList().stream().map(AddFile::json).toList());
  }

  private void executeSql(String sql) {
    spark.sql(formatSql(sql));
  }

  private String formatSql(String sql) {
    return sql.replace("$t", "delta.`" + table + "`");
  }
}
