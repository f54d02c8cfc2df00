package dev.sluice.delta.sync.model;

import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns and rows of a source table or of its copy. It ignores the order of both.
 *
 * @param columnTypes the Spark type of each column
 * @param rowCounts the number of occurrences of each row
 */
record TableState(Map<String, String> columnTypes, Map<Map<String, Object>, Long> rowCounts) {
  static final String DELETION_MARKER = "_deleted_at";
  static final TableState MISSING = new TableState(Map.of(), Map.of());

  static TableState of(Map<String, String> columnTypes, Stream<Map<String, Object>> rows) {
    return new TableState(
        new TreeMap<>(columnTypes),
        rows.collect(Collectors.groupingBy(row -> row, Collectors.counting())));
  }

  /** Returns {@code value} in a form whose {@code equals} is exact. */
  static @Nullable Object normalizeValue(@Nullable Object value) {
    return value instanceof byte[] bytes ? "0x" + HexFormat.of().formatHex(bytes) : value;
  }

  /** Returns the rows that {@code deletes => 'mark'} has not marked, without its column. */
  TableState withoutMarkedRows() {
    if (!columnTypes.containsKey(DELETION_MARKER)) {
      return this;
    }
    return of(
        removeColumn(columnTypes, DELETION_MARKER),
        streamRows()
            .filter(row -> row.get(DELETION_MARKER) == null)
            .map(row -> removeColumn(row, DELETION_MARKER)));
  }

  /** Returns a copy of {@code values} without {@code column}. */
  static <T> Map<String, T> removeColumn(Map<String, T> values, String column) {
    Map<String, T> copy = new TreeMap<>(values);
    copy.remove(column);
    return copy;
  }

  Stream<Map<String, Object>> streamRows() {
    return rowCounts.entrySet().stream()
        .flatMap(entry -> Stream.generate(entry::getKey).limit(entry.getValue()));
  }

  /** Returns the multiset difference. */
  TableState subtract(TableState other) {
    Map<Map<String, Object>, Long> remainingCounts = new HashMap<>();
    rowCounts.forEach((row, count) -> {
      long remainingCount = count - other.rowCounts.getOrDefault(row, 0L);
      if (remainingCount > 0) {
        remainingCounts.put(row, remainingCount);
      }
    });
    return new TableState(columnTypes, remainingCounts);
  }

  long countRows() {
    return rowCounts.values().stream().mapToLong(Long::longValue).sum();
  }

  Set<List<Object>> collectKeys(Collection<String> keyColumns) {
    return streamRows()
        .map(row -> keyColumns.stream().map(row::get).toList())
        .collect(Collectors.toSet());
  }

  /** Describes how this state differs from {@code expected}, with a few rows. */
  String describeDifference(TableState expected) {
    return columnTypes.equals(expected.columnTypes)
        ? "missing %s; unexpected %s".formatted(expected.subtract(this), subtract(expected))
        : "the columns are %s, expected %s".formatted(columnTypes, expected.columnTypes);
  }

  @Override
  public String toString() {
    return countRows() + " rows " + streamRows().limit(2).toList();
  }
}
