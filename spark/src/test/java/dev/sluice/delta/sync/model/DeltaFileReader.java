package dev.sluice.delta.sync.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.sluice.interop.SneakyThrows;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Replays a Delta log commit by commit, and reads the Parquet files with DuckDB. It follows Delta's
 * protocol, uses no code of Delta's or of sync's, and runs no Spark job.
 */
final class DeltaFileReader {
  static final String CHANGE_TYPE = "_change_type";

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String PHYSICAL_NAME_KEY = "delta.columnMapping.physicalName";
  private static final String Z85_ALPHABET =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  private static final int ENCODED_UUID_LENGTH = 20;

  private final Connection duckDb;
  private final Path directory;
  private final Map<List<String>, JsonNode> activeFiles = new HashMap<>();
  private long version = -1;
  private List<JsonNode> actions = List.of();
  private StructType schema = new StructType();
  private JsonNode properties = MissingNode.getInstance();

  DeltaFileReader(Connection duckDb, Path directory) {
    this.duckDb = duckDb;
    this.directory = directory;
  }

  /** Applies the next commit, and returns false if there is none. */
  boolean advanceVersion() throws IOException {
    Path commitFile = directory.resolve("_delta_log/%020d.json".formatted(version + 1));
    if (!Files.exists(commitFile)) {
      return false;
    }
    version++;
    actions =
        JSON.readerFor(JsonNode.class)
            .<JsonNode>readValues(Files.readAllBytes(commitFile))
            .readAll();
    for (JsonNode metadata : getActions("metaData")) {
      schema = (StructType) DataType.fromJson(metadata.get("schemaString").asText());
      properties = metadata.get("configuration");
    }
    getActions("remove").forEach(file -> activeFiles.remove(getFileKey(file)));
    getActions("add").forEach(file -> activeFiles.put(getFileKey(file), file));
    return true;
  }

  private static List<String> getFileKey(JsonNode file) {
    return Stream.of("/path", "/deletionVector/pathOrInlineDv", "/deletionVector/offset")
        .map(pointer -> file.at(pointer).asText())
        .toList();
  }

  /** Returns -1 before the first commit. */
  long getVersion() {
    return version;
  }

  StructType getSchema() {
    return schema;
  }

  /** Returns the current commit's actions of {@code type}. */
  List<JsonNode> getActions(String type) {
    return actions.stream().filter(action -> action.has(type)).map(node -> node.get(type)).toList();
  }

  List<Map<String, Object>> readRows() {
    return activeFiles.values().stream().flatMap(file -> readFile(file).stream()).toList();
  }

  /** Returns the current commit's change data feed, whose rows have {@link #CHANGE_TYPE}. */
  List<Map<String, Object>> readChanges() {
    assertThat(properties.path("delta.enableChangeDataFeed").asText())
        .as("delta.enableChangeDataFeed in version %d", version)
        .isEqualTo("true");
    List<Map<String, Object>> changes = new ArrayList<>();
    if (getActions("cdc").isEmpty()) {
      Map.of("add", "insert", "remove", "delete")
          .forEach((actionType, changeType) ->
              getActions(actionType).stream()
                  .flatMap(file -> readFile(file).stream())
                  .forEach(row -> {
                    row.put(CHANGE_TYPE, changeType);
                    changes.add(row);
                  }));
    } else {
      StructType feedSchema = schema.add(CHANGE_TYPE, DataTypes.StringType);
      for (JsonNode file : getActions("cdc")) {
        changes.addAll(SneakyThrows.call(() -> readFile(file, feedSchema)));
      }
    }
    return changes;
  }

  private List<Map<String, Object>> readFile(JsonNode file) {
    return SneakyThrows.call(() -> readFile(file, schema));
  }

  private List<Map<String, Object>> readFile(JsonNode file, StructType readSchema)
      throws IOException, SQLException {
    Path path = directory.resolve(URI.create(file.get("path").asText()).getPath());
    Roaring64NavigableMap deletedRows = readDeletionVector(file.path("deletionVector"));
    List<Map<String, Object>> rows = new ArrayList<>();
    try (Statement statement = duckDb.createStatement();
        ResultSet result =
            statement.executeQuery(
                "FROM read_parquet('%s', hive_partitioning = false)"
                    .formatted(path.toString().replace("'", "''")))) {
      List<String> storedNames = new ArrayList<>();
      for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
        storedNames.add(result.getMetaData().getColumnName(i));
      }
      for (long rowIndex = 0; result.next(); rowIndex++) {
        if (deletedRows.contains(rowIndex)) {
          continue;
        }
        Map<String, Object> row = new TreeMap<>();
        for (StructField field : readSchema.fields()) {
          int index = storedNames.indexOf(getPhysicalName(field));
          row.put(
              field.name(), index < 0 ? null : convertValue(readValue(result, index + 1), field));
        }
        rows.add(row);
      }
    }
    return rows;
  }

  private static String getPhysicalName(StructField field) {
    return field.metadata().contains(PHYSICAL_NAME_KEY)
        ? field.metadata().getString(PHYSICAL_NAME_KEY)
        : field.name();
  }

  private static @Nullable Object readValue(ResultSet result, int index) throws SQLException {
    return switch (result.getMetaData().getColumnType(index)) {
      case Types.BLOB -> TableState.normalizeValue(result.getBytes(index));
      case Types.TIMESTAMP -> result.getObject(index, LocalDateTime.class);
      default -> result.getObject(index);
    };
  }

  /** A file may have a narrower type than its column only if the schema records the widening. */
  private static @Nullable Object convertValue(@Nullable Object value, StructField field) {
    boolean isWidened = field.metadata().contains("delta.typeChanges");
    DataType type = field.dataType();
    return switch (value) {
      case OffsetDateTime instant -> instant.toInstant();
      case LocalDateTime int96 when type.equals(DataTypes.TimestampType) ->
          int96.toInstant(ZoneOffset.UTC);
      case Integer integer when isWidened && type.equals(DataTypes.LongType) -> integer.longValue();
      case Integer integer when isWidened && type.equals(DataTypes.DoubleType) ->
          integer.doubleValue();
      case BigDecimal decimal when isWidened && type instanceof DecimalType decimalType ->
          decimal.setScale(decimalType.scale());
      case LocalDate date when isWidened && type.equals(DataTypes.TimestampNTZType) ->
          date.atStartOfDay();
      case null, default -> value;
    };
  }

  private Roaring64NavigableMap readDeletionVector(JsonNode descriptor) throws IOException {
    Roaring64NavigableMap rowIndexes = new Roaring64NavigableMap();
    if (descriptor.isMissingNode()) {
      return rowIndexes;
    }
    assertThat(descriptor.get("storageType").asText()).isEqualTo("u");
    String prefixAndId = descriptor.get("pathOrInlineDv").asText();
    int prefixLength = prefixAndId.length() - ENCODED_UUID_LENGTH;
    Path file =
        directory
            .resolve(prefixAndId.substring(0, prefixLength))
            .resolve("deletion_vector_" + decodeUuid(prefixAndId.substring(prefixLength)) + ".bin");
    DataInputStream input = new DataInputStream(new ByteArrayInputStream(Files.readAllBytes(file)));
    // A size and a magic number precede the bitmap.
    input.skipNBytes(descriptor.get("offset").asLong() + 2 * Integer.BYTES);
    rowIndexes.deserializePortable(input);
    assertThat(rowIndexes.getLongCardinality()).isEqualTo(descriptor.get("cardinality").asLong());
    return rowIndexes;
  }

  /** Z85 encodes each four bytes as five digits in base 85. */
  private static UUID decodeUuid(String encodedId) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * Long.BYTES);
    for (int start = 0; start < ENCODED_UUID_LENGTH; start += 5) {
      bytes.putInt(
          encodedId
              .substring(start, start + 5)
              .chars()
              .reduce(0, (value, digit) -> 85 * value + Z85_ALPHABET.indexOf(digit)));
    }
    return new UUID(bytes.getLong(0), bytes.getLong(Long.BYTES));
  }
}
