package dev.sluice.delta.dml;

import dev.sluice.interop.ScalaConverters;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.commands.MergeIntoCommand;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.command.RunnableCommand;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;

/**
 * The metrics of the user's statement. They are copied from the command that executes: a copy of
 * the statement for each attempt, or the MERGE of a {@link RewriteSubqueryDmlAsMerge}.
 */
final class StatementMetrics {
  private static final String NUM_RUNS = "numRuns";
  private static final String NUM_SEARCHED_FILES = "numSearchedFiles";
  private static final String NUM_NATIVE_SEARCHES = "numNativeSearches";
  private static final Map<String, String> NAMES_BY_MERGE_METRIC =
      Map.ofEntries(
          Map.entry("numTargetFilesRemoved", "numRemovedFiles"),
          Map.entry("numTargetFilesAdded", "numAddedFiles"),
          Map.entry("numTargetBytesRemoved", "numRemovedBytes"),
          Map.entry("numTargetBytesAdded", "numAddedBytes"),
          Map.entry("numTargetRowsDeleted", "numDeletedRows"),
          Map.entry("numTargetRowsUpdated", "numUpdatedRows"),
          Map.entry("numTargetRowsCopied", "numCopiedRows"),
          Map.entry("numTargetChangeFilesAdded", "numAddedChangeFiles"),
          Map.entry("numTargetChangeFileBytes", "changeFileBytes"),
          Map.entry("numTargetDeletionVectorsAdded", "numDeletionVectorsAdded"),
          Map.entry("numTargetDeletionVectorsRemoved", "numDeletionVectorsRemoved"),
          Map.entry("numTargetDeletionVectorsUpdated", "numDeletionVectorsUpdated"),
          Map.entry("numTargetBytesBeforeSkipping", "numBytesBeforeSkipping"),
          Map.entry("numTargetBytesAfterSkipping", "numBytesAfterSkipping"),
          Map.entry("numTargetPartitionsAfterSkipping", "numPartitionsAfterSkipping"),
          Map.entry("numTargetPartitionsAddedTo", "numPartitionsAddedTo"),
          Map.entry("numTargetPartitionsRemovedFrom", "numPartitionsRemovedFrom"));

  private final SparkContext context;
  private final Map<String, SQLMetric> metricsByName;
  private final String filesBeforeName;
  private final String filesAfterName;
  private final String filesSkippedName;
  // Sluice computes these metrics, and adds them to the commit's operationMetrics.
  private final Map<String, SQLMetric> sluiceMetrics = new HashMap<>();

  StatementMetrics(SparkSession spark, RunnableCommand command) {
    context = spark.sparkContext();
    metricsByName = new HashMap<>(ScalaConverters.toJavaMap(command.metrics()));
    String namePrefix = command instanceof MergeIntoCommand ? "numTargetFiles" : "numFiles";
    filesBeforeName =
        registerMetric(namePrefix + "BeforeSkipping", "number of files before skipping");
    filesAfterName = registerMetric(namePrefix + "AfterSkipping", "number of files after skipping");
    filesSkippedName = registerMetric(namePrefix + "Skipped", "number of files skipped");
    registerMetric(NUM_RUNS, "number of times the statement ran");
    // Unlike the other metrics, these are not committed.
    metricsByName.put(
        NUM_SEARCHED_FILES,
        SQLMetrics.createMetric(context, "number of files searched for row positions"));
    metricsByName.put(
        NUM_NATIVE_SEARCHES,
        SQLMetrics.createMetric(context, "number of searches in the native engine"));
  }

  private String registerMetric(String name, String description) {
    sluiceMetrics.put(
        name,
        metricsByName.computeIfAbsent(
            name, unused -> SQLMetrics.createMetric(context, description)));
    return name;
  }

  scala.collection.immutable.Map<String, SQLMetric> getAll() {
    return ScalaConverters.toScalaMap(metricsByName);
  }

  void startAttempt(int attemptNumber) {
    metricsByName.values().forEach(SQLMetric::reset);
    getMetric(NUM_RUNS).set(attemptNumber);
  }

  /** If the statement scans the table more than once, records the largest {@code readFileCount}. */
  void recordFilesRead(long readFileCount, long totalFileCount) {
    long maxFileCount = Math.max(readFileCount, getMetric(filesAfterName).value());
    getMetric(filesBeforeName).set(totalFileCount);
    getMetric(filesAfterName).set(maxFileCount);
    getMetric(filesSkippedName).set(totalFileCount - maxFileCount);
  }

  /** Sets {@code metric} to the milliseconds that have passed since {@code startNanos}. */
  static void setDuration(SQLMetric metric, long startNanos) {
    metric.set(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos));
  }

  void recordSearch(long fileCount) {
    getMetric(NUM_SEARCHED_FILES).set(fileCount);
  }

  void recordNativeSearch() {
    getMetric(NUM_NATIVE_SEARCHES).add(1);
  }

  void copyFrom(scala.collection.Map<String, SQLMetric> metrics) {
    ScalaConverters.toJavaMap(metrics)
        .forEach((name, source) -> {
          SQLMetric target =
              metricsByName.get(
                  metricsByName.containsKey(name) ? name : NAMES_BY_MERGE_METRIC.get(name));
          if (target != null && !sluiceMetrics.containsKey(name)) {
            target.set(source.value());
          }
        });
  }

  /** Returns {@code operationMetrics} together with the metrics that Sluice computes. */
  scala.collection.immutable.Map<String, String> mergeIntoOperationMetrics(
      scala.collection.Map<String, String> operationMetrics) {
    Map<String, String> result = new TreeMap<>(ScalaConverters.toJavaMap(operationMetrics));
    sluiceMetrics.forEach((name, metric) -> result.put(name, String.valueOf(metric.value())));
    return ScalaConverters.toScalaMap(result);
  }

  /** Publishes the metrics to the Spark UI. */
  void postUpdates() {
    SQLMetrics.postDriverMetricUpdates(
        context,
        context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
        ScalaConverters.toScalaSeq(metricsByName.values()));
  }

  private SQLMetric getMetric(String name) {
    return Objects.requireNonNull(metricsByName.get(name));
  }
}
