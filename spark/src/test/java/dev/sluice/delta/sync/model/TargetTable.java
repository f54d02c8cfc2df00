package dev.sluice.delta.sync.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.servers.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** A synced table. It verifies each commit against the committed states of the source. */
final class TargetTable {
  /** The {@code userMetadata} of the commits that the test makes itself. */
  static final String EDIT_TAG = "edit";

  private final SparkSession spark;
  private final HistoryLog log;
  private final String name;
  private final Path directory;
  private final DeltaFileReader files;
  private final boolean readsFeedsWithSpark;
  private final List<TableState> sourceStates = new ArrayList<>();

  /** The oldest source state that the next commit may have. */
  private int minSourceIndex;

  private TableState state = TableState.MISSING;
  private long lastMetadataVersion;

  TargetTable(SyncClient client, String tableName, boolean readsFeedsWithSpark) {
    HistoryEnvironment environment = client.environment();
    this.spark = environment.checkSession();
    this.log = client.log();
    this.name = "lake." + client.targetSchema() + "." + tableName;
    this.directory = environment.lakehouse().resolve(client.targetSchema()).resolve(tableName);
    this.files = new DeltaFileReader(environment.duckDb(), directory);
    this.readsFeedsWithSpark = readsFeedsWithSpark;
  }

  /** Records a committed state of the source, which a sync may now read. */
  void addSourceState(TableState sourceState) {
    sourceStates.add(sourceState);
  }

  TableState getState() {
    return state;
  }

  List<String> getColumnOrder() {
    return List.of(files.getSchema().fieldNames());
  }

  /**
   * Verifies the commits since the previous call, including any that a cancelled sync made late.
   */
  void verifyNewCommits() {
    List<String> previousOrder = getColumnOrder();
    while (SneakyThrows.call(files::advanceVersion)) {
      TableState previousState = state;
      state = toState(files.getSchema(), files.readRows().stream());
      if (!files.getActions("metaData").isEmpty()) {
        lastMetadataVersion = files.getVersion();
      }
      JsonNode commitInfo = files.getActions("commitInfo").getFirst();
      if (!commitInfo.path("userMetadata").asText().equals(EDIT_TAG)) {
        verifySyncCommit(previousState, getColumnOrder().equals(previousOrder));
      }
      previousOrder = getColumnOrder();
    }
  }

  private void verifySyncCommit(TableState previousState, boolean keepsOrder) {
    List<JsonNode> addedFiles = files.getActions("add");
    List<JsonNode> removedFiles = files.getActions("remove");
    if (keepsOrder && state.equals(previousState)) {
      assertThat(Stream.concat(addedFiles.stream(), removedFiles.stream()))
          .as("The files in version %d of %s, which changes no row", files.getVersion(), name)
          .noneMatch(file -> file.path("dataChange").asBoolean());
      log.addEvent("commit: maintenance or properties");
      return;
    }
    log.addEvent(
        addedFiles.stream().anyMatch(file -> file.has("deletionVector"))
            ? "commit: deletion vectors"
            : removedFiles.isEmpty() ? "commit: no removed file" : "commit: replaced files");
    TableState liveRows = state.withoutMarkedRows();
    int offset = sourceStates.subList(minSourceIndex, sourceStates.size()).indexOf(liveRows);
    if (offset < 0) {
      throw new AssertionError(
          "Version %d of %s is %s state of the source: %s"
              .formatted(
                  files.getVersion(),
                  name,
                  sourceStates.contains(liveRows) ? "an older" : "no committed",
                  liveRows.describeDifference(sourceStates.getLast())));
    }
    minSourceIndex += offset;
    if (keepsOrder && state.columnTypes().equals(previousState.columnTypes())) {
      log.addEvent("feed read from the files");
      verifyChangeDataFeed(previousState, files.readChanges());
      if (readsFeedsWithSpark) {
        log.addEvent("feed read by Spark");
        verifyChangeDataFeed(previousState, readChangesWithSpark());
      }
    }
  }

  private List<Map<String, Object>> readChangesWithSpark() {
    return collectRows(
        spark
            .read()
            .option("readChangeFeed", true)
            .option("startingVersion", files.getVersion())
            .option("endingVersion", files.getVersion())
            .table(name)
            .drop("_commit_version", "_commit_timestamp"));
  }

  /** The feed must have the rows that changed, and no others. */
  private void verifyChangeDataFeed(TableState previousState, List<Map<String, Object>> changes) {
    requireEqual(
        "The removed rows in the feed",
        selectChanges(changes, "delete", "update_preimage"),
        previousState.subtract(state));
    requireEqual(
        "The added rows in the feed",
        selectChanges(changes, "insert", "update_postimage"),
        state.subtract(previousState));
    assertThat(selectChanges(changes, "update_preimage").countRows())
        .as("The preimages in version %d of %s", files.getVersion(), name)
        .isEqualTo(selectChanges(changes, "update_postimage").countRows());
  }

  private TableState selectChanges(List<Map<String, Object>> changes, String... changeTypes) {
    Set<String> selectedTypes = Set.of(changeTypes);
    return TableState.of(
        state.columnTypes(),
        changes.stream()
            .filter(row -> selectedTypes.contains(row.get(DeltaFileReader.CHANGE_TYPE)))
            .map(row -> TableState.removeColumn(row, DeltaFileReader.CHANGE_TYPE)));
  }

  void requireLatestSourceState() {
    requireEqual("The rows", state.withoutMarkedRows(), sourceStates.getLast());
    minSourceIndex = sourceStates.size() - 1;
  }

  /** Requires that Spark and Delta read the same rows as {@link DeltaFileReader}. */
  void verifyWithSpark() {
    Dataset<Row> rows = spark.table(name);
    requireEqual("Spark's rows", toState(rows.schema(), collectRows(rows).stream()), state);
  }

  private void requireEqual(String subject, TableState actual, TableState expected) {
    if (!actual.equals(expected)) {
      throw new AssertionError(
          "%s of %s, version %d: %s"
              .formatted(subject, name, files.getVersion(), actual.describeDifference(expected)));
    }
  }

  private static List<Map<String, Object>> collectRows(Dataset<Row> rows) {
    String[] columns = rows.columns();
    List<Map<String, Object>> result = new ArrayList<>();
    for (Row row : rows.collectAsList()) {
      Map<String, Object> values = new TreeMap<>();
      for (int i = 0; i < columns.length; i++) {
        values.put(columns[i], TableState.normalizeValue(row.get(i)));
      }
      result.add(values);
    }
    return result;
  }

  private static TableState toState(StructType schema, Stream<Map<String, Object>> rows) {
    return TableState.of(
        Stream.of(schema.fields())
            .collect(Collectors.toMap(StructField::name, field -> field.dataType().sql())),
        rows);
  }

  /** Commits what another writer might, if the table exists. */
  void applyRandomEdit(Random random, boolean marksDeletes) {
    long version = files.getVersion();
    String predicate = "n % 11 = " + random.nextInt(11);
    String sql =
        switch (random.nextInt(marksDeletes ? 3 : 7)) {
          case 0 -> "UPDATE %s SET n = -1 WHERE %s".formatted(name, predicate);
          case 1 -> "DELETE FROM %s WHERE %s".formatted(name, predicate);
          case 2 -> "OPTIMIZE " + name;
          case 3 -> "INSERT INTO %1$s SELECT * FROM %1$s WHERE %2$s".formatted(name, predicate);
          case 4 -> "INSERT INTO %s (n) VALUES (-2)".formatted(name);
          case 5 ->
              "RESTORE %s TO VERSION AS OF %d"
                  .formatted(name, Math.max(lastMetadataVersion, version - 1));
          default -> "ALTER TABLE %s ADD COLUMN stray%d INT".formatted(name, version);
        };
    if (version >= 0) {
      log.addEvent("target: edit");
      log.addLine(sql);
      spark.sql(sql);
      verifyNewCommits();
    }
  }

  void corruptSyncState(boolean deletesFiles) throws IOException {
    Path stateDirectory = directory.resolve("_sluice_sync");
    if (!Files.exists(stateDirectory)) {
      return;
    }
    log.addEvent(deletesFiles ? "target: deleted state" : "target: truncated state");
    if (deletesFiles) {
      Directories.deleteRecursively(stateDirectory);
      return;
    }
    try (Stream<Path> stateFiles = Files.list(stateDirectory)) {
      for (Path file : stateFiles.toList()) {
        byte[] content = Files.readAllBytes(file);
        Files.write(file, Arrays.copyOf(content, content.length / 2));
      }
    }
  }
}
