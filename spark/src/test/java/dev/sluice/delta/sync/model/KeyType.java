package dev.sluice.delta.sync.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.testing.Database;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;

/** The primary key of a generated table. Each row number has its own key. */
enum KeyType {
  SEQUENTIAL(Map.of("id", ColumnType.BIGINT)),
  /** New keys fall between the old ones. */
  SCATTERED(Map.of("id", ColumnType.INT)),
  COMPOSITE(Map.of("id", ColumnType.INT, "id_text", ColumnType.TEXT)),
  TEXT(Map.of("id_text", ColumnType.TEXT)),
  UUID(Map.of("id", ColumnType.UUID)),
  NONE(Map.of());

  /** Collations order these differently, and some ignore their case or accents. */
  private static final List<String> PREFIXES =
      List.of("a", "B", "é", "_", "Z ", "ß", "''", " ", "E", "%", "\\");

  private final SortedMap<String, ColumnType> columns;

  KeyType(Map<String, ColumnType> columns) {
    this.columns = new TreeMap<>(columns);
  }

  SortedMap<String, ColumnType> getColumns() {
    return columns;
  }

  /** Returns a literal for each key column. */
  List<String> formatKey(int rowNumber, Database database) {
    String prefix = PREFIXES.get(rowNumber % PREFIXES.size());
    String text =
        "'%s%d'"
            .formatted(
                database == Database.POSTGRESQL ? prefix : prefix.replace("\\", "\\\\"), rowNumber);
    return switch (this) {
      case SEQUENTIAL -> List.of(String.valueOf(rowNumber));
      case SCATTERED -> List.of(String.valueOf(rowNumber * 7919L % 100_003 - 50_000));
      case COMPOSITE -> List.of(String.valueOf(rowNumber % 3), text);
      case TEXT -> List.of(text);
      case UUID -> List.of("'" + java.util.UUID.nameUUIDFromBytes(text.getBytes(UTF_8)) + "'");
      case NONE -> List.of();
    };
  }
}
