package dev.sluice.connector;

import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table's definition from the driver's JDBC metadata. It reads columns in index order, as
 * some drivers require.
 *
 * @param catalog null for any catalog
 * @param schema null if the database has no schemas
 */
record JdbcTableInspector(@Nullable String catalog, @Nullable String schema, String table)
    implements TableInspector {
  private static final Set<Integer> TYPES_WITH_LENGTH =
      Set.of(Types.CHAR, Types.VARCHAR, Types.NCHAR, Types.NVARCHAR, Types.BINARY, Types.VARBINARY);

  /** Drivers report this size or a larger one for a type that was declared without a length. */
  private static final int UNLIMITED_SIZE = 1_000_000_000;

  /** One column of a key, with its 1-based position in the key. */
  private record KeyColumn(int position, Key key) {}

  @Override
  public Summary readSummary(Connection connection) throws SQLException {
    try (ResultSet rows = connection.getMetaData().getTables(catalog, schema, table, null)) {
      while (rows.next()) {
        if (isRowOfTable(rows)) {
          return new Summary(getText(rows, 4).replace("BASE TABLE", "TABLE"), getText(rows, 5));
        }
      }
      return Summary.UNKNOWN;
    }
  }

  @Override
  public List<SourceColumn> readColumns(Connection connection) throws SQLException {
    try (ResultSet rows = connection.getMetaData().getColumns(catalog, schema, table, "%")) {
      List<SourceColumn> columns = new ArrayList<>();
      while (rows.next()) {
        if (isRowOfTable(rows)) {
          String name = getText(rows, 4);
          String type =
              formatType(rows.getInt(5), getText(rows, 6), rows.getInt(7), rows.getInt(9));
          columns.add(
              new SourceColumn(
                  name,
                  type,
                  Optional.of(rows.getInt(11))
                      .filter(code -> code != DatabaseMetaData.columnNullableUnknown)
                      .map(code -> code == DatabaseMetaData.columnNullable)));
        }
      }
      return columns;
    }
  }

  @Override
  public Optional<Key> readPrimaryKey(Connection connection) throws SQLException {
    try (ResultSet rows = connection.getMetaData().getPrimaryKeys(catalog, schema, table)) {
      return mergeKeyColumns(
              JdbcQueryRunner.mapRows(
                  rows,
                  row -> {
                    String column = getText(row, 4);
                    return new KeyColumn(
                        row.getInt(5),
                        new Key(getText(row, 6), List.of(column), List.of(), List.of()));
                  }))
          .stream()
          .findFirst();
    }
  }

  @Override
  public List<Key> readForeignKeys(Connection connection) throws SQLException {
    try (ResultSet rows = connection.getMetaData().getImportedKeys(catalog, schema, table)) {
      return mergeKeyColumns(
          JdbcQueryRunner.mapRows(
              rows,
              row -> {
                String namespace = getText(row, schema == null ? 1 : 2);
                String referencedName = getText(row, 3);
                List<String> referencedTable =
                    namespace.isEmpty()
                        ? List.of(referencedName)
                        : List.of(namespace, referencedName);
                List<String> referencedColumn = List.of(getText(row, 4));
                List<String> column = List.of(getText(row, 8));
                return new KeyColumn(
                    row.getInt(9),
                    new Key(getText(row, 12), column, referencedTable, referencedColumn));
              }));
    }
  }

  /** Accepts approximate statistics: for exact ones, some drivers analyze the table. */
  @Override
  public List<Index> readIndexes(Connection connection) throws SQLException {
    try (ResultSet rows =
        connection.getMetaData().getIndexInfo(catalog, schema, table, false, true)) {
      List<Index> terms = new ArrayList<>();
      while (rows.next()) {
        boolean unique = !rows.getBoolean(4);
        String name = getText(rows, 6);
        if (rows.getInt(7) != DatabaseMetaData.tableIndexStatistic) {
          terms.add(new Index(name, unique, List.of(getText(rows, 9)), ""));
        }
      }
      return Index.mergeTerms(terms);
    }
  }

  /** The driver treats both names as patterns. */
  private boolean isRowOfTable(ResultSet row) throws SQLException {
    return (schema == null || schema.equals(row.getString(2))) && table.equals(row.getString(3));
  }

  private static List<Key> mergeKeyColumns(List<KeyColumn> columns) {
    return Key.mergeColumns(
        columns.stream()
            .sorted(Comparator.comparingInt(KeyColumn::position))
            .map(KeyColumn::key)
            .toList());
  }

  private static String formatType(int jdbcType, String typeName, int size, int scale) {
    if (typeName.contains("(") || size <= 0 || size >= UNLIMITED_SIZE) {
      return typeName;
    }
    if (jdbcType == Types.DECIMAL || jdbcType == Types.NUMERIC) {
      return typeName + "(" + size + "," + scale + ")";
    }
    return TYPES_WITH_LENGTH.contains(jdbcType) ? typeName + "(" + size + ")" : typeName;
  }

  private static String getText(ResultSet row, int index) throws SQLException {
    return Objects.requireNonNullElse(row.getString(index), "");
  }
}
