package dev.sluice.delta.dml;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.delta.stats.SnapshotFileCache;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.testing.TestSpark;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaColumnMapping;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.execution.CommandResultExec;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * What a statement returned and committed, without what depends on how the new rows are divided
 * among files.
 *
 * @param result the rows that the statement returned, or the condition of its error
 * @param rows the table's rows afterwards
 * @param actions the removed files, and the files that got a deletion vector, with their statistics
 * @param newFileStatistics the statistics of all new files together
 */
record StatementOutcome(
    List<String> result,
    List<String> rows,
    List<String> changes,
    List<String> actions,
    Map<String, String> newFileStatistics,
    Map<String, String> commitInfo) {
  private static final int MAX_ROW_LENGTH = 300;
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Sluice's counts of skipped files depend on the engine that runs a subquery. */
  private static final Pattern LAYOUT_METRIC =
      Pattern.compile(
          ".*(TimeMs|numFilesAfterSkipping|numFilesSkipped|(Files|Bytes)Added|Added(Change)?Files|AddedBytes)");

  /** NaN is text, and is greater than every number. */
  private static final Comparator<JsonNode> BOUND_ORDER =
      Comparator.comparing(JsonNode::isTextual)
          .thenComparing(JsonNode::decimalValue)
          .thenComparing(bound -> bound.isTextual() ? bound.asText() : "");

  /**
   * Runs {@code sql} on {@code table}, and passes the statement's SQL metrics to {@code
   * metricsConsumer} unless it fails.
   */
  static StatementOutcome runStatement(
      SparkSession spark,
      TestDeltaTable table,
      String sql,
      Consumer<Map<String, Long>> metricsConsumer) {
    int version = table.readHistory().size();
    List<String> result;
    try {
      Dataset<Row> statement = spark.sql(table.formatSql(sql));
      result = statement.collectAsList().stream().map(Row::toString).toList();
      metricsConsumer.accept(getSqlMetrics(statement));
    } catch (Exception e) {
      result =
          ExceptionUtils.stream(e)
              .filter(SparkThrowable.class::isInstance)
              .map(cause -> String.valueOf(((SparkThrowable) cause).getCondition()))
              .reduce((outer, inner) -> inner)
              .map(List::of)
              .orElseThrow(() -> new AssertionError(sql, e));
    }
    Snapshot snapshot = DeltaLog.forTable(spark, table.getLocation()).unsafeVolatileSnapshot();
    // Reading the rows then needs no replay of the log.
    SnapshotFileCache.getInstance().loadFromChecksum(snapshot);
    Map<String, String> properties = ScalaConverters.toJavaMap(snapshot.metadata().configuration());
    boolean hasCommit = table.readHistory().size() > version;
    List<JsonNode> actions =
        hasCommit
            ? replacePhysicalNames(table.readActions(version), snapshot.metadata().schema())
            : List.of();
    boolean hasChangeFeed = hasCommit && properties.containsKey("delta.enableChangeDataFeed");
    return new StatementOutcome(
        result,
        readRows(spark, table, properties.containsKey("delta.enableRowTracking"), actions),
        hasChangeFeed ? readChanges(spark, table, version) : List.of(),
        describeActions(actions),
        mergeStatistics(actions),
        hasCommit ? describeCommit(table.readLastCommit(), hasChangeFeed) : Map.of());
  }

  /** With column mapping, a new column gets a random physical name. */
  private static List<JsonNode> replacePhysicalNames(List<JsonNode> actions, StructType schema) {
    String json = JSON.createArrayNode().addAll(actions).toString();
    for (StructField field : schema.fields()) {
      json = json.replace(DeltaColumnMapping.getPhysicalName(field), field.name());
    }
    return StreamSupport.stream(parseJson(json).spliterator(), false).toList();
  }

  static Map<String, Long> getSqlMetrics(Dataset<Row> statement) {
    return statement.queryExecution().executedPlan() instanceof CommandResultExec command
        ? ScalaConverters.toJavaMap(command.commandPhysicalPlan().metrics()).entrySet().stream()
            .collect(Collectors.toMap(Map.Entry::getKey, metric -> metric.getValue().value()))
        : Map.of();
  }

  /** The ID of an inserted row depends on its position, and so is omitted. */
  private static List<String> readRows(
      SparkSession spark, TestDeltaTable table, boolean hasRowTracking, List<JsonNode> actions) {
    long firstNewId =
        findActions(actions, "add")
            .filter(file -> !file.has("deletionVector"))
            .mapToLong(file -> file.path("baseRowId").asLong())
            .min()
            .orElse(Long.MAX_VALUE);
    String trackingColumns =
        ", least(_metadata.row_id, " + firstNewId + "), _metadata.row_commit_version";
    return TestSpark.collectRows(
            spark, "SELECT *" + (hasRowTracking ? trackingColumns : "") + " FROM " + table)
        .stream()
        .map(StatementOutcome::abbreviateRow)
        .sorted()
        .toList();
  }

  private static String abbreviateRow(String row) {
    return row.length() <= MAX_ROW_LENGTH
        ? row
        : row.substring(0, MAX_ROW_LENGTH) + "#" + row.hashCode();
  }

  private static List<String> readChanges(SparkSession spark, TestDeltaTable table, int version) {
    return spark
        .read()
        .format("delta")
        .option("readChangeFeed", true)
        .option("startingVersion", version)
        .load(table.getLocation())
        .drop("_commit_timestamp")
        .collectAsList()
        .stream()
        .map(row -> abbreviateRow(row.toString()))
        .sorted()
        .toList();
  }

  private static List<String> describeActions(List<JsonNode> actions) {
    return Stream.of(
            findActions(actions, "remove").map(file -> "remove " + describeFile(file)),
            findActions(actions, "add")
                .filter(file -> file.has("deletionVector"))
                .map(file -> "add " + describeFile(file) + parseStatistics(file)),
            findActions(actions, "metaData").map(metadata -> metadata.get("schemaString").asText()),
            findActions(actions, "txn").map(transaction -> "txn " + transaction.get("version")),
            findActions(actions, "cdc")
                .map(file -> "cdc " + file.get("partitionValues"))
                .distinct())
        .flatMap(Function.identity())
        .sorted()
        .toList();
  }

  private static String describeFile(JsonNode file) {
    return Stream.of(
            "/path",
            "/partitionValues",
            "/size",
            "/dataChange",
            "/baseRowId",
            "/defaultRowCommitVersion",
            "/deletionVector/cardinality")
        .map(pointer -> file.at(pointer).toString())
        .collect(Collectors.joining(" "));
  }

  private static Map<String, String> mergeStatistics(List<JsonNode> actions) {
    Map<String, JsonNode> valuesByPath = new TreeMap<>();
    findActions(actions, "add")
        .filter(file -> !file.has("deletionVector"))
        .forEach(file ->
            mergeValues(
                parseStatistics(file), file.get("partitionValues").toString(), valuesByPath));
    Map<String, String> result = new TreeMap<>();
    valuesByPath.forEach((path, value) ->
        result.put(
            path,
            value.isNumber()
                ? value.decimalValue().stripTrailingZeros().toString()
                : value.asText()));
    return result;
  }

  private static void mergeValues(JsonNode node, String path, Map<String, JsonNode> valuesByPath) {
    if (node.isObject()) {
      node.properties()
          .forEach(
              field -> mergeValues(field.getValue(), path + "/" + field.getKey(), valuesByPath));
    } else if (path.contains("/minValues/")) {
      valuesByPath.merge(path, node, BinaryOperator.minBy(BOUND_ORDER));
    } else if (path.contains("/maxValues/") || node.isBoolean()) {
      valuesByPath.merge(path, node, BinaryOperator.maxBy(BOUND_ORDER));
    } else {
      valuesByPath.merge(
          path,
          node,
          (left, right) -> JSON.getNodeFactory().numberNode(left.asLong() + right.asLong()));
    }
  }

  private static Map<String, String> describeCommit(JsonNode commit, boolean hasChangeFeed) {
    Map<String, String> result = new TreeMap<>();
    Stream.of("operation", "isolationLevel", "isBlindAppend", "tags")
        .forEach(field -> result.put(field, commit.path(field).toString()));
    commit.get("operationMetrics").properties().stream()
        .forEach(metric -> {
          // The removed bytes of an UPDATE include its change files.
          boolean dependsOnLayout =
              LAYOUT_METRIC.matcher(metric.getKey()).matches()
                  || (hasChangeFeed && metric.getKey().equals("numRemovedBytes"));
          result.put(metric.getKey(), dependsOnLayout ? "" : metric.getValue().asText());
        });
    return result;
  }

  private static Stream<JsonNode> findActions(List<JsonNode> actions, String type) {
    return actions.stream().filter(action -> action.has(type)).map(action -> action.get(type));
  }

  private static JsonNode parseStatistics(JsonNode file) {
    return parseJson(file.path("stats").asText("{}"));
  }

  private static JsonNode parseJson(String json) {
    return SneakyThrows.call(() -> JSON.readTree(json));
  }
}
