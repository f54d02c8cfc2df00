package dev.sluice.delta.dml;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.testing.TestSpark;
import dev.sluice.testing.TestStorage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.SparkSession;

/** A small path-based Delta table. Each definition is created once, and each test gets a copy. */
record TestDeltaTable(Path directory) {
  /** Ids 0, 10, ... 470 in 12 files of four rows, each with a tenth of its id as qty. */
  static final String INVENTORY =
      "AS SELECT CAST(id * 10 AS INT) AS id, CAST(id AS INT) AS qty FROM range(0, 48, 1, 12)";

  static final String DELETION_VECTORS_AND_CHANGE_FEED =
      "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true', 'delta.enableRowTracking' = 'true') ";

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Path TEMP_DIRECTORY = TestSpark.createTempDirectory();
  private static final Map<String, TestDeltaTable> TEMPLATES = new ConcurrentHashMap<>();

  /** {@code definition} is the SQL that follows {@code CREATE TABLE name USING delta}. */
  static TestDeltaTable of(SparkSession spark, String definition) {
    return TEMPLATES
        .computeIfAbsent(
            definition,
            unused -> {
              TestDeltaTable template = createEmpty();
              spark.sql("CREATE TABLE " + template + " USING delta " + definition);
              return template;
            })
        .copy();
  }

  TestDeltaTable copy() {
    TestDeltaTable copy = createEmpty();
    SneakyThrows.call(() -> {
      FileUtils.copyDirectory(directory.toFile(), copy.directory.toFile());
      return null;
    });
    return copy;
  }

  static TestDeltaTable createEmpty() {
    return new TestDeltaTable(
        SneakyThrows.call(() -> Files.createTempDirectory(TEMP_DIRECTORY, "table")));
  }

  String getLocation() {
    return TestStorage.getLocation(directory);
  }

  /** Returns {@code sql} with each {@code $t} replaced by this table's name. */
  String formatSql(String sql) {
    return sql.replace("$t", toString());
  }

  /** Returns the commitInfo action of each version. */
  List<JsonNode> readHistory() {
    List<JsonNode> commits = new ArrayList<>();
    while (true) {
      Path commitFile = getCommitFile(commits.size());
      if (!Files.exists(commitFile)) {
        return commits;
      }
      commits.add(SneakyThrows.call(() -> JSON.readTree(commitFile.toFile())).get("commitInfo"));
    }
  }

  List<JsonNode> readActions(int version) {
    return SneakyThrows.call(() -> {
      try (MappingIterator<JsonNode> actions =
          JSON.readerFor(JsonNode.class).readValues(getCommitFile(version).toFile())) {
        return actions.readAll();
      }
    });
  }

  private Path getCommitFile(int version) {
    return directory.resolve("_delta_log").resolve("%020d.json".formatted(version));
  }

  JsonNode readLastCommit() {
    List<JsonNode> history = readHistory();
    return history.get(history.size() - 1);
  }

  /** Returns the operationMetrics of the last commit. */
  Map<String, Long> readLastMetrics() {
    return readLastCommit().get("operationMetrics").properties().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, metric -> metric.getValue().asLong()));
  }

  @Override
  public String toString() {
    return "delta.`" + getLocation() + "`";
  }
}
