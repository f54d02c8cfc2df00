package dev.sluice.delta.sync.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * Generates the rows and the DML of a source table. The column {@code n} numbers the rows, so that
 * a statement can select scattered rows or a run of rows under any key.
 */
final class DmlGenerator {
  private final SourceSession session;
  private final Random random;
  private final String name;
  private final KeyType keyType;

  /** {@link SourceTable} updates this map after each DDL statement. */
  private final Map<String, ColumnType> valueColumns;

  private int nextRowNumber;

  DmlGenerator(
      SourceSession session,
      Random random,
      String name,
      KeyType keyType,
      Map<String, ColumnType> valueColumns) {
    this.session = session;
    this.random = random;
    this.name = name;
    this.keyType = keyType;
    this.valueColumns = valueColumns;
  }

  Map<String, ColumnType> getColumns() {
    Map<String, ColumnType> columns = new LinkedHashMap<>(keyType.getColumns());
    columns.put("n", ColumnType.INT);
    columns.putAll(valueColumns);
    return columns;
  }

  String formatColumnNames() {
    return getColumns().keySet().stream().map(session::quoteName).collect(Collectors.joining(", "));
  }

  String chooseValueColumn() {
    return choose(List.copyOf(valueColumns.keySet()));
  }

  String formatInsert(String table, int rowCount, int rowNumberOffset) {
    List<String> rows = new ArrayList<>();
    for (int i = 0; i < rowCount; i++) {
      int rowNumber = rowNumberOffset + nextRowNumber++;
      List<String> values = new ArrayList<>(keyType.formatKey(rowNumber, session.getType()));
      values.add(String.valueOf(rowNumber));
      valueColumns.values().forEach(type -> values.add(generateNullableValue(type)));
      int copyCount = keyType == KeyType.NONE && random.nextInt(8) == 0 ? 3 : 1;
      rows.addAll(Collections.nCopies(copyCount, "(" + String.join(", ", values) + ")"));
    }
    return "INSERT INTO %s (%s) VALUES %s"
        .formatted(table, formatColumnNames(), String.join(", ", rows));
  }

  private String generateNullableValue(ColumnType type) {
    return random.nextInt(4) == 0 ? "NULL" : type.generateValue(session.getType(), random);
  }

  /** Selects one row, a run of rows, scattered rows, or nearly all rows. */
  String generatePredicate() {
    int first = random.nextInt(nextRowNumber + 1);
    return switch (random.nextInt(8)) {
      case 0, 1, 2 -> "n = " + first;
      case 3, 4 -> "n BETWEEN %d AND %d".formatted(first, first + random.nextInt(130));
      case 5, 6 -> "n %% 37 = %d".formatted(random.nextInt(37));
      default -> "n % 9 <> 0";
    };
  }

  /** Inserts rows. They commit at once, even while an older transaction is open. */
  void insertAndCommit() {
    session.executeAndCommit(formatInsert(name, 1 + random.nextInt(4), 0));
  }

  /**
   * Inserts rows and possibly updates others, and returns the action that undoes both. An undone
   * insert also restores PostgreSQL's checksums, and an undone update does not.
   */
  Runnable applyReversibleChange() {
    int firstRowNumber = nextRowNumber;
    String negation = "UPDATE " + name + " SET n = -1 - n WHERE ";
    if (random.nextBoolean()) {
      session.executeDml(negation + generatePredicate());
    }
    insertAndCommit();
    return () -> {
      session.executeDml(
          "DELETE FROM %s WHERE n BETWEEN %d AND %d"
              .formatted(name, firstRowNumber, nextRowNumber));
      session.executeDml(negation + "n < 0");
    };
  }

  void applyRandomDml() {
    switch (random.nextInt(7)) {
      case 0 -> session.executeDml(formatInsert(name, choose(List.of(1, 3, 250)), 0));
      case 1, 2 ->
          session.executeDml("DELETE FROM %s WHERE %s".formatted(name, generatePredicate()));
      case 3 -> changeKeyOrDuplicate();
      default -> session.executeDml(formatUpdate());
    }
  }

  private String formatUpdate() {
    String column = chooseValueColumn();
    return "UPDATE %s SET %s = %s WHERE %s"
        .formatted(
            name,
            session.quoteName(column),
            generateNullableValue(valueColumns.get(column)),
            generatePredicate());
  }

  private void changeKeyOrDuplicate() {
    int rowNumber = random.nextInt(nextRowNumber + 1);
    if (keyType == KeyType.NONE) {
      // A pair of equal rows cancels out in a checksum that uses XOR.
      session.executeDml(
          "INSERT INTO %1$s SELECT * FROM %1$s WHERE n = %2$d UNION ALL SELECT * FROM %1$s WHERE n = %2$d"
              .formatted(name, rowNumber));
    } else if (keyType.getColumns().containsKey("id_text") && random.nextBoolean()) {
      session.executeDml(
          "UPDATE %s SET id_text = upper(id_text) WHERE %s".formatted(name, generatePredicate()));
    } else {
      Iterator<String> values = keyType.formatKey(nextRowNumber++, session.getType()).iterator();
      String assignments =
          keyType.getColumns().keySet().stream()
              .map(column -> column + " = " + values.next())
              .collect(Collectors.joining(", "));
      session.executeDml("UPDATE %s SET %s WHERE n = %d".formatted(name, assignments, rowNumber));
    }
  }

  private <T> T choose(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }
}
