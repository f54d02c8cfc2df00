package dev.sluice.connector;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads the definition of one table or view from a source's catalog, for DESCRIBE EXTENDED. Each
 * method is independent, because a driver or a user's privileges may allow only some of them.
 */
public interface TableInspector {
  /**
   * The properties of the table itself.
   *
   * @param kind in the source's terms, such as TABLE or MATERIALIZED VIEW; empty if unknown
   */
  record Summary(String kind, String comment) {
    public static final Summary UNKNOWN = new Summary("", "");
  }

  /**
   * A column as the source declares it.
   *
   * @param nullable empty if the source does not report it
   */
  record SourceColumn(String name, String type, Optional<Boolean> nullable) {}

  /**
   * A primary key or a foreign key.
   *
   * @param referencedTable the parts of the table's name; empty for a primary key
   */
  record Key(
      String name,
      List<String> columns,
      List<String> referencedTable,
      List<String> referencedColumns) {
    /** Combines rows that each have one column, and are in column order within each key. */
    public static List<Key> mergeColumns(List<Key> rows) {
      Map<List<Object>, Key> keys = new LinkedHashMap<>();
      for (Key row : rows) {
        keys.merge(
            List.of(row.name(), row.referencedTable()),
            row,
            (first, next) ->
                new Key(
                    first.name(),
                    concatLists(first.columns(), next.columns()),
                    first.referencedTable(),
                    concatLists(first.referencedColumns(), next.referencedColumns())));
      }
      return List.copyOf(keys.values());
    }
  }

  /**
   * An index.
   *
   * @param terms the indexed columns or expressions, in the source's SQL
   * @param details the access method and the predicate, if the source reports them
   */
  record Index(String name, boolean unique, List<String> terms, String details) {
    /** Combines rows that each have one term, and are in term order within each index. */
    public static List<Index> mergeTerms(List<Index> rows) {
      Map<String, Index> indexes = new LinkedHashMap<>();
      for (Index row : rows) {
        indexes.merge(
            row.name(),
            row,
            (first, next) ->
                new Index(
                    first.name(),
                    first.unique(),
                    concatLists(first.terms(), next.terms()),
                    first.details()));
      }
      return List.copyOf(indexes.values());
    }
  }

  Summary readSummary(Connection connection) throws SQLException;

  List<SourceColumn> readColumns(Connection connection) throws SQLException;

  Optional<Key> readPrimaryKey(Connection connection) throws SQLException;

  List<Key> readForeignKeys(Connection connection) throws SQLException;

  List<Index> readIndexes(Connection connection) throws SQLException;

  private static List<String> concatLists(List<String> first, List<String> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
