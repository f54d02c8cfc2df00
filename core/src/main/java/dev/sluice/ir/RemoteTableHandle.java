package dev.sluice.ir;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A table, view or query at a source.
 *
 * @param name the display name in messages and plans
 * @param sql the table reference in a FROM clause
 * @param declaredColumns the columns as the source described them, before any was omitted or
 *     retyped
 */
public record RemoteTableHandle(
    String name,
    String sql,
    List<RemoteColumnHandle> columns,
    List<RemoteColumnHandle> declaredColumns) {
  public RemoteTableHandle(String name, String sql, List<RemoteColumnHandle> columns) {
    this(name, sql, columns, columns);
  }

  public RemoteTableHandle withColumns(List<RemoteColumnHandle> newColumns) {
    return new RemoteTableHandle(name, sql, newColumns, declaredColumns);
  }

  /**
   * Returns {@code query} as a table reference. The line break terminates a trailing line comment.
   */
  public static String parenthesizeQuery(String query) {
    return "(" + query + "\n)";
  }

  /** Returns one of {@code usedColumns} whose SQL is no longer exact for {@code currentColumns}. */
  public Optional<String> findChangedColumn(
      Set<String> usedColumns, List<RemoteColumnHandle> currentColumns) {
    Map<String, RemoteColumnHandle> byName = new HashMap<>();
    currentColumns.forEach(column -> byName.put(column.name(), column));
    return declaredColumns.stream()
        .filter(column -> usedColumns.contains(column.name()))
        .filter(column -> {
          RemoteColumnHandle currentColumn = byName.get(column.name());
          return currentColumn == null || !column.isCompatibleWith(currentColumn);
        })
        .map(RemoteColumnHandle::name)
        .findFirst();
  }

  public boolean isQuery() {
    return sql.startsWith("(");
  }
}
