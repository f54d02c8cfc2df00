package dev.sluice.sync;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The differences between a target's columns and its source's. */
public final class SchemaChanges {
  /**
   * A column of either table.
   *
   * @param id equal for a target column and a source column if the first is a copy of the second
   */
  public record Column(String name, String type, String comment, int id) {}

  private final List<Column> oldColumns;
  private final List<Column> newColumns;

  /** For each new column, the old column that has its values, if any. */
  private final List<Optional<Column>> origins;

  public SchemaChanges(List<Column> oldColumns, List<Column> newColumns) {
    this.oldColumns = oldColumns;
    this.newColumns = newColumns;
    Map<String, Column> oldByName =
        oldColumns.stream().collect(Collectors.toMap(Column::name, column -> column));
    Set<String> newNames = newColumns.stream().map(Column::name).collect(Collectors.toSet());
    this.origins =
        newColumns.stream()
            .map(column ->
                Optional.ofNullable(oldByName.get(column.name()))
                    .or(() ->
                        oldColumns.stream()
                            .filter(old ->
                                old.id() == column.id()
                                    && old.type().equals(column.type())
                                    && !newNames.contains(old.name()))
                            .findFirst()))
            .toList();
  }

  /** Returns the name of the old column that the new column at {@code index} continues, if any. */
  public Optional<String> findOrigin(int index) {
    return origins.get(index).map(Column::name);
  }

  /** Returns whether every old column keeps its name. */
  public boolean retainsAllNames() {
    return newColumns.stream()
        .map(Column::name)
        .collect(Collectors.toSet())
        .containsAll(oldColumns.stream().map(Column::name).toList());
  }

  /** Returns one phrase for each change; empty if the two lists have equal columns. */
  public List<String> describeChanges() {
    List<String> changes = new ArrayList<>();
    List<Column> retainedColumns = origins.stream().flatMap(Optional::stream).toList();
    oldColumns.stream()
        .filter(column -> !retainedColumns.contains(column))
        .forEach(column -> changes.add("dropped column " + column.name()));
    for (int i = 0; i < newColumns.size(); i++) {
      Column column = newColumns.get(i);
      origins
          .get(i)
          .ifPresentOrElse(
              origin -> describeColumnChanges(origin, column, changes),
              () -> changes.add("added column %s %s".formatted(column.name(), column.type())));
    }
    if (!retainedColumns.equals(oldColumns.stream().filter(retainedColumns::contains).toList())) {
      changes.add("reordered the columns");
    }
    return changes;
  }

  private static void describeColumnChanges(Column origin, Column column, List<String> changes) {
    if (!origin.name().equals(column.name())) {
      changes.add("renamed column %s to %s".formatted(origin.name(), column.name()));
    }
    if (!origin.type().equals(column.type())) {
      changes.add(
          "changed column %s from %s to %s".formatted(column.name(), origin.type(), column.type()));
    }
    if (!origin.comment().equals(column.comment())) {
      changes.add("changed the comment of column " + column.name());
    }
  }
}
