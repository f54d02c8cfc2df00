package dev.sluice.connector.postgresql;

import dev.sluice.connector.TableInspector;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a table's definition from pg_catalog, which needs no privilege on the table. */
record PostgresTableInspector(String quotedName, ServerEncoding encoding)
    implements TableInspector {
  @Override
  public Summary readSummary(Connection connection) throws SQLException {
    String sql =
        """
        SELECT CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW'
          WHEN 'f' THEN 'FOREIGN TABLE' WHEN 'p' THEN 'PARTITIONED TABLE' ELSE 'TABLE' END, %s
        FROM pg_catalog.pg_class WHERE oid = to_regclass(?)\
        """
            .formatted(encoding.selectText("obj_description(oid, 'pg_class')"));
    return queryRows(
            connection, sql, row -> new Summary(row.getString(1), encoding.getText(row, 2)))
        .stream()
        .findFirst()
        .orElse(Summary.UNKNOWN);
  }

  @Override
  public List<SourceColumn> readColumns(Connection connection) throws SQLException {
    String sql =
        """
        SELECT %s, %s, attnotnull FROM pg_catalog.pg_attribute
        WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum\
        """
            .formatted(
                encoding.selectText("attname"),
                encoding.selectText("format_type(atttypid, atttypmod)"));
    return queryRows(
        connection,
        sql,
        row ->
            new SourceColumn(
                encoding.getText(row, 1),
                encoding.getText(row, 2),
                Optional.of(!row.getBoolean(3))));
  }

  @Override
  public Optional<Key> readPrimaryKey(Connection connection) throws SQLException {
    String sql =
        """
        SELECT %s, %s FROM pg_catalog.pg_constraint c
        CROSS JOIN unnest(c.conkey) WITH ORDINALITY k(number, ordinal)
        JOIN pg_catalog.pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = k.number
        WHERE c.conrelid = to_regclass(?) AND c.contype = 'p' ORDER BY k.ordinal\
        """
            .formatted(encoding.selectText("c.conname"), encoding.selectText("a.attname"));
    return Key.mergeColumns(
            queryRows(
                connection,
                sql,
                row ->
                    new Key(
                        encoding.getText(row, 1),
                        List.of(encoding.getText(row, 2)),
                        List.of(),
                        List.of())))
        .stream()
        .findFirst();
  }

  /** Omits the constraints that the server derives for each partition of a referenced table. */
  @Override
  public List<Key> readForeignKeys(Connection connection) throws SQLException {
    String sql =
        """
        SELECT %s FROM pg_catalog.pg_constraint c
        CROSS JOIN unnest(c.conkey, c.confkey) WITH ORDINALITY k(number, referenced_number, ordinal)
        JOIN pg_catalog.pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = k.number
        JOIN pg_catalog.pg_attribute r ON r.attrelid = c.confrelid AND r.attnum = k.referenced_number
        JOIN pg_catalog.pg_class t ON t.oid = c.confrelid
        JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace
        WHERE c.conrelid = to_regclass(?) AND c.contype = 'f' AND NOT EXISTS (
          SELECT FROM pg_catalog.pg_constraint p WHERE p.oid = c.conparentid AND p.conrelid = c.conrelid)
        ORDER BY c.conname, k.ordinal\
        """
            .formatted(
                Stream.of("c.conname", "a.attname", "n.nspname", "t.relname", "r.attname")
                    .map(encoding::selectText)
                    .collect(Collectors.joining(", ")));
    return Key.mergeColumns(
        queryRows(
            connection,
            sql,
            row ->
                new Key(
                    encoding.getText(row, 1),
                    List.of(encoding.getText(row, 2)),
                    List.of(encoding.getText(row, 3), encoding.getText(row, 4)),
                    List.of(encoding.getText(row, 5)))));
  }

  @Override
  public List<Index> readIndexes(Connection connection) throws SQLException {
    String sql =
        """
        SELECT %s, i.indisunique, %s, %s FROM pg_catalog.pg_index i
        JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid JOIN pg_catalog.pg_am m ON m.oid = c.relam
        CROSS JOIN generate_series(1, i.indnkeyatts) k(ordinal)
        WHERE i.indrelid = to_regclass(?) AND i.indisvalid
        ORDER BY i.indisprimary DESC, c.relname, k.ordinal\
        """
            .formatted(
                encoding.selectText("c.relname"),
                encoding.selectText("pg_get_indexdef(i.indexrelid, k.ordinal, true)"),
                encoding.selectText(
                    "concat(m.amname, ' WHERE ' || pg_get_expr(i.indpred, i.indrelid, true))"));
    return Index.mergeTerms(
        queryRows(
            connection,
            sql,
            row ->
                new Index(
                    encoding.getText(row, 1),
                    row.getBoolean(2),
                    List.of(encoding.getText(row, 3)),
                    encoding.getText(row, 4))));
  }

  private <T> List<T> queryRows(
      Connection connection, String sql, JdbcQueryRunner.RowMapper<T> rowMapper)
      throws SQLException {
    return JdbcQueryRunner.queryRows(connection, sql, List.of(quotedName), rowMapper);
  }
}
