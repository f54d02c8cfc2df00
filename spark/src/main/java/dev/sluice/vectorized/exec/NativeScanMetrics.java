package dev.sluice.vectorized.exec;

import dev.sluice.common.units.ByteSize;
import dev.sluice.interop.ScalaConverters;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.jspecify.annotations.Nullable;

/** The SQL metrics of one native scan. */
final class NativeScanMetrics implements Serializable {
  private static final long serialVersionUID = 1L;

  enum Metric {
    OUTPUT_ROWS("numOutputRows", "number of output rows", SQLMetrics::createMetric),
    FILES("numFiles", "number of files read", SQLMetrics::createMetric),
    PRUNED_FILES("numPrunedFiles", "number of files pruned", SQLMetrics::createMetric),
    FILE_BYTES("filesSize", "size of files read", NativeScanMetrics::createSizeMetric),
    TASKS("numTasks", "number of tasks", SQLMetrics::createMetric),
    FALLBACKS("numFallbacks", "number of fallbacks to Spark", SQLMetrics::createMetric),
    STORED_BYTES(
        "storedSize", "size of result in block storage", NativeScanMetrics::createSizeMetric),
    ENGINE_TIME(
        "engineTime",
        "engine time",
        (context, name) -> SQLMetrics.createNanoTimingMetric(context, name, -1)),
    SPILLED_BYTES("spillSize", "spill size", NativeScanMetrics::createSizeMetric),
    CACHE_HIT_BYTES(
        "cacheHitSize", "size read from file cache", NativeScanMetrics::createSizeMetric),
    CACHE_MISS_BYTES(
        "cacheMissSize", "size fetched into file cache", NativeScanMetrics::createSizeMetric);

    private final String key;
    private final String description;

    @SuppressWarnings("ImmutableEnumChecker") // The factories are stateless.
    private final BiFunction<SparkContext, String, SQLMetric> factory;

    Metric(String key, String description, BiFunction<SparkContext, String, SQLMetric> factory) {
      this.key = key;
      this.description = description;
      this.factory = factory;
    }
  }

  private final EnumMap<Metric, SQLMetric> metrics = new EnumMap<>(Metric.class);

  /** Null until the fragment runs, and in a task. */
  private transient volatile @Nullable List<String> pruningLines;

  private transient volatile @Nullable List<String> remoteFilterLines;

  NativeScanMetrics(SparkContext context) {
    for (Metric metric : Metric.values()) {
      metrics.put(metric, metric.factory.apply(context, metric.description));
    }
  }

  SQLMetric getMetric(Metric metric) {
    return Objects.requireNonNull(metrics.get(metric));
  }

  void add(Metric metric, long increment) {
    getMetric(metric).add(increment);
  }

  /** Adds to a metric on the driver, and reports its value to the UI. */
  void addOnDriver(SparkContext context, Metric metric, long increment) {
    add(metric, increment);
    SQLMetrics.postDriverMetricUpdates(
        context,
        context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
        ScalaConverters.toScalaSeq(List.of(getMetric(metric))));
  }

  Map<String, SQLMetric> getMetricsByKey() {
    Map<String, SQLMetric> metricsByKey = new HashMap<>();
    metrics.forEach((metric, value) -> metricsByKey.put(metric.key, value));
    return metricsByKey;
  }

  void setRemoteFilterLines(List<String> lines) {
    remoteFilterLines = lines;
  }

  void setPruningLines(List<String> lines) {
    pruningLines = lines;
  }

  /** Returns the effect of dynamic filters and of top-N file pruning, for EXPLAIN ANALYZE. */
  List<String> formatPruning() {
    List<String> lines = new ArrayList<>(Objects.requireNonNullElse(pruningLines, List.of()));
    if (!lines.isEmpty()) {
      lines.add("Files kept: " + getValue(Metric.FILES));
      lines.add("Files pruned: " + getValue(Metric.PRUNED_FILES));
    }
    lines.addAll(0, Objects.requireNonNullElse(remoteFilterLines, List.of()));
    return lines;
  }

  /** Returns the engine's work for EXPLAIN ANALYZE. */
  String formatSummary() {
    return getValue(Metric.OUTPUT_ROWS)
        + " rows from "
        + getValue(Metric.FILES)
        + " files ("
        + ByteSize.format(getValue(Metric.FILE_BYTES))
        + "), engine time "
        + TimeUnit.NANOSECONDS.toMillis(getValue(Metric.ENGINE_TIME))
        + " ms"
        + formatSize(Metric.SPILLED_BYTES, "spilled")
        + formatSize(Metric.CACHE_HIT_BYTES, "read from the cache")
        + formatSize(Metric.CACHE_MISS_BYTES, "fetched into the cache")
        + formatSize(Metric.STORED_BYTES, "in block storage");
  }

  long getValue(Metric metric) {
    return getMetric(metric).value();
  }

  private String formatSize(Metric metric, String label) {
    return getValue(metric) == 0 ? "" : ", " + ByteSize.format(getValue(metric)) + " " + label;
  }

  private static SQLMetric createSizeMetric(SparkContext context, String description) {
    return SQLMetrics.createSizeMetric(context, description, -1);
  }
}
