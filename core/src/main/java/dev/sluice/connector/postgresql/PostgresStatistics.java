package dev.sluice.connector.postgresql;

import dev.sluice.connector.JdbcClient;
import dev.sluice.cost.TableStatistics;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads PostgreSQL's estimates and table sizes.
 *
 * @param extensionTablePredicate a condition on pg_class {@code c} for a table whose rows an
 *     extension keeps outside its heap pages
 */
record PostgresStatistics(String extensionTablePredicate) {
  private static final int MAX_PAGES_TO_COUNT = 128;

  private static final String COLUMN_STATISTICS_QUERY =
      """
      SELECT s.attname, s.n_distinct, s.avg_width FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
      JOIN pg_catalog.pg_stats s ON s.schemaname = n.nspname AND s.tablename = c.relname
      WHERE c.oid = to_regclass(?) AND s.n_distinct <> 0 ORDER BY s.inherited\
      """;

  private static final String INDEXES_QUERY =
      """
      SELECT ARRAY(SELECT a.attname::text FROM unnest(i.indkey) WITH ORDINALITY k(number, place)
                   JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.number
                   WHERE k.place <= i.indnkeyatts ORDER BY k.place), i.indisunique
      FROM pg_catalog.pg_index i WHERE i.indrelid = to_regclass(?) AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
      ORDER BY i.indisprimary DESC\
      """;

  /**
   * A Citus table has no local pages, so it would appear empty. TimescaleDB rejects ctid on a
   * compressed chunk, and any chunk may become compressed.
   */
  static PostgresStatistics of(boolean hasCitus, boolean hasTimescaleDb) {
    List<String> conditions = new ArrayList<>(List.of("false"));
    if (hasCitus) {
      conditions.add("c.oid IN (SELECT logicalrelid FROM pg_catalog.pg_dist_partition)");
    }
    if (hasTimescaleDb) {
      conditions.add(
          """
          EXISTS (SELECT FROM _timescaledb_catalog.hypertable h, pg_catalog.pg_class p JOIN pg_catalog.pg_namespace n ON n.oid = p.relnamespace
                  WHERE p.oid IN (c.oid, (SELECT min(inhparent) FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid))
                    AND h.schema_name = n.nspname AND h.table_name = p.relname)\
          """);
    }
    return new PostgresStatistics("(" + String.join(" OR ", conditions) + ")");
  }

  TableStatistics readStatistics(Connection connection, RemoteTableHandle table)
      throws SQLException {
    List<Long> pages = countPages(connection, table);
    // The planner scales its last row count by the current size, and expands views. It assumes ten
    // pages for a new table, so a small table is counted.
    boolean isSmall =
        !pages.isEmpty() && pages.stream().mapToLong(Long::longValue).sum() <= MAX_PAGES_TO_COUNT;
    double rowCount =
        isSmall
            ? JdbcQueryRunner.queryRows(
                    connection, "SELECT count(*) FROM " + table.sql(), row -> row.getDouble(1))
                .get(0)
            : explainQuery(connection, "SELECT 1 FROM " + table.sql() + " t").rows();
    if (table.isQuery()) {
      return new TableStatistics(rowCount, false, Map.of(), Map.of(), List.of());
    }
    List<String> parameters = List.of(table.sql());
    Map<String, Double> distinctCounts = new HashMap<>();
    Map<String, Integer> widths = new HashMap<>();
    record ColumnStatistics(String parameters, double distinctCount, int width) {}
    for (ColumnStatistics column :
        JdbcQueryRunner.queryRows(
            connection,
            COLUMN_STATISTICS_QUERY,
            parameters,
            row -> new ColumnStatistics(row.getString(1), row.getDouble(2), row.getInt(3)))) {
      // A negative n_distinct is a fraction of the row count.
      distinctCounts.put(
          column.parameters(),
          column.distinctCount() < 0 ? -column.distinctCount() * rowCount : column.distinctCount());
      widths.put(column.parameters(), column.width());
    }
    return new TableStatistics(
        rowCount, !pages.isEmpty(), distinctCounts, widths, readIndexes(connection, table));
  }

  /** Returns the primary key first. Omits partial indexes and indexes on expressions. */
  static List<TableStatistics.Index> readIndexes(Connection connection, RemoteTableHandle table)
      throws SQLException {
    return JdbcQueryRunner.queryRows(
        connection,
        INDEXES_QUERY,
        List.of(table.sql()),
        row ->
            new TableStatistics.Index(
                List.of((String[]) row.getArray(1).getArray()), row.getBoolean(2)));
  }

  static JdbcClient.PlanEstimate explainQuery(Connection connection, String sql)
      throws SQLException {
    return PostgresExplainParser.parseEstimate(queryPlanJson(connection, sql));
  }

  static String queryPlanJson(Connection connection, String sql) throws SQLException {
    return JdbcQueryRunner.queryStrings(connection, "EXPLAIN (FORMAT JSON) " + sql).get(0);
  }

  /** Returns the page count of each partition, or empty if the table cannot be read by pages. */
  List<Long> countPages(Connection connection, RemoteTableHandle table) throws SQLException {
    if (table.isQuery()) {
      return List.of();
    }
    // Returns -1 for a member that has no pages, and for a user who may read some columns only.
    List<Long> pages =
        JdbcQueryRunner.queryRows(
            connection,
            """
            WITH RECURSIVE family(oid) AS (
              SELECT to_regclass(?)::oid UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = family.oid)
            SELECT CASE WHEN NOT has_table_privilege(to_regclass(?), 'SELECT') OR %s THEN -1
                        WHEN c.relkind = 'p' THEN 0
                        WHEN c.relkind IN ('r', 'm') AND m.amname = 'heap' THEN pg_relation_size(c.oid) / current_setting('block_size')::int
                        ELSE -1 END
            FROM family JOIN pg_catalog.pg_class c USING (oid) LEFT JOIN pg_catalog.pg_am m ON m.oid = c.relam\
            """
                .formatted(extensionTablePredicate),
            List.of(table.sql(), table.sql()),
            row -> row.getLong(1));
    return pages.contains(-1L) ? List.of() : pages;
  }
}
