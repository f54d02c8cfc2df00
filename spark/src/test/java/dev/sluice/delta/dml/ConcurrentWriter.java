package dev.sluice.delta.dml;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.CommitBarrier;
import dev.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.SparkSession;

/** Runs one statement at a time in its own session, and blocks each before its first commit. */
interface ConcurrentWriter {
  /** Does not block. All {@code statements} except the last are SET commands. */
  RunningStatement start(List<String> statements);

  /**
   * The state of a started statement.
   *
   * @param ready completes when the statement blocks before its commit, or ends without a commit
   * @param commitPermit the caller completes this future to unblock the statement
   * @param aborted whether a write conflict aborted the statement
   */
  record RunningStatement(
      CompletableFuture<?> ready,
      CompletableFuture<Void> commitPermit,
      CompletableFuture<Boolean> aborted) {}

  /** Asserts that a statement that read files of its target searched for its rows by position. */
  private static void runStatement(SparkSession spark, String sql) {
    Map<String, Long> metrics = StatementOutcome.getSqlMetrics(spark.sql(sql));
    long fileCount =
        metrics.getOrDefault("numTargetFilesAfterSkipping", 0L)
            + metrics.getOrDefault("numFilesAfterSkipping", 0L);
    if (fileCount > 0) {
      // The engine accepts no join that needs none of the source's columns.
      String metricName = sql.contains("sum(n)") ? "numSearchedFiles" : "numNativeSearches";
      assertThat(metrics.get(metricName)).as("%s of %s", metricName, sql).isPositive();
    }
  }

  static ConcurrentWriter createInProcess() {
    SparkSession spark = TestSpark.newSession(Path.of("target", "no-home").toAbsolutePath());
    // Code generation for each new literal, and plan formatting, would dominate the run time.
    spark.conf().set("spark.sql.codegen.wholeStage", false);
    spark.conf().set("spark.sql.shuffle.partitions", 1);
    spark.conf().set("spark.sql.maxPlanStringLength", 100);
    // The tables are too small for a search by position otherwise.
    spark.conf().set("spark.sluice.internal.native.force", true);
    // OPTIMIZE then combines only two or three files at a time, so several files remain.
    spark.conf().set("spark.databricks.delta.optimize.maxFileSize", 2500);
    return statements -> {
      CompletableFuture<Void> barrierReached = new CompletableFuture<>();
      CompletableFuture<Void> commitPermit = new CompletableFuture<>();
      Runnable awaitPermit =
          () -> {
            barrierReached.complete(null);
            commitPermit.join();
          };
      CompletableFuture<Boolean> aborted =
          CompletableFuture.supplyAsync(
              () -> {
                try {
                  CommitBarrier.runWithCommitHook(
                      awaitPermit, () -> statements.forEach(sql -> runStatement(spark, sql)));
                  return false;
                } catch (ConcurrentModificationException e) {
                  return true;
                }
              },
              task -> new Thread(task, "writer").start());
      return new RunningStatement(
          CompletableFuture.anyOf(barrierReached, aborted), commitPermit, aborted);
    };
  }
}
