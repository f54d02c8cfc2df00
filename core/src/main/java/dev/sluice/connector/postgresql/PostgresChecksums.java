package dev.sluice.connector.postgresql;

import dev.sluice.connector.ChecksumSupport;
import dev.sluice.connector.TableRewrittenException;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.sql.SqlLiterals;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Checksums of row versions. PostgreSQL never changes a row in place, so the hash of a row's
 * address and of the transaction that wrote it changes with the row, and needs none of its columns.
 *
 * <p>Transaction IDs are hashed and never compared, so commit order, subtransactions and freezing
 * do not matter. After a wraparound a new version may get the ID of the version that it replaces,
 * but not its address.
 */
record PostgresChecksums(int version, String extensionTablePredicate) implements ChecksumSupport {
  private static final int MIN_HASHED_IN_LIST_VERSION = 140_000;
  private static final int MIN_XID_HASH_VERSION = 180_000;
  private static final String INVALID_TEXT_REPRESENTATION = "22P02";

  /** A hash is multiplied in two parts, so that no product exceeds 64 bits. */
  private static final int LOW_BITS = 2 * CELL_BITS;

  /**
   * Returns rows of a kind, a subject and a value.
   *
   * <p>A server reuses transaction IDs after a restore, or after a crash that lost commits. A
   * restore changes its start time, and crash recovery resets its statistics.
   *
   * <p>A row-level security policy may depend on the time. The text of a reg* or aclitem value
   * depends on the name of another object. Column-level grants do not cover system columns.
   *
   * <p>Enum labels are printed from the current catalog, not the snapshot's. array_in reads the
   * same catalog, and fails for a label that has been renamed since the snapshot.
   */
  @SuppressWarnings("InlineFormatString")
  private static final String DEFINITION_QUERY =
      """
      SET LOCAL jit = off;
      WITH RECURSIVE root AS (SELECT to_regclass(%1$s)::oid AS oid),
      family(oid) AS (
        SELECT oid FROM root UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = family.oid),
      used(oid) AS (
        SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = to_regclass(%1$s) AND attnum > 0
        UNION SELECT nested.oid FROM used, LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = used.oid OFFSET 0) t, LATERAL (
          SELECT t.typbasetype UNION ALL SELECT t.typelem
          UNION ALL SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid AND attnum > 0
          UNION ALL SELECT rngsubtype FROM pg_catalog.pg_range WHERE rngtypid = t.oid
          UNION ALL SELECT refobjid FROM pg_catalog.pg_depend WHERE t.typtype = 'm' AND objid = t.oid
            AND classid = 'pg_catalog.pg_type'::regclass AND refclassid = classid) nested(oid)),
      types AS (SELECT t.* FROM used, LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = used.oid OFFSET 0) t)
      SELECT 'fingerprint', 'server', concat_ws(' ', date_part('epoch', pg_postmaster_start_time()),
        date_part('epoch', pg_stat_get_bgwriter_stat_reset_time()), current_setting('lc_monetary'))
      UNION ALL SELECT 'fingerprint', 'table', d.oid || ' ' || root.oid
        FROM root, pg_catalog.pg_database d WHERE d.datname = current_database()
      UNION ALL SELECT 'fingerprint', 'columns of ' || r.oid, (
          SELECT hashtextextended(string_agg(concat_ws(':', attnum, attname, atttypid, atttypmod,
            CASE WHEN attgenerated = 'v' THEN (SELECT adbin::text FROM pg_catalog.pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) END),
            ',' ORDER BY attnum) COLLATE "C", 0)::text
          FROM pg_catalog.pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped)
        FROM (SELECT oid FROM family UNION SELECT typrelid FROM types WHERE typrelid <> 0) r
      UNION ALL SELECT 'fingerprint', 'label ' || e.oid,
          hashtextextended(array_in(ARRAY[e.enumlabel]::text::cstring, e.enumtypid, -1)::text COLLATE "C", 0)::text
        FROM types JOIN pg_catalog.pg_enum e ON e.enumtypid = types.oid
      UNION ALL SELECT 'unsupported', '', '' FROM types
        WHERE typnamespace = 'pg_catalog'::regnamespace AND typname ~ '^(reg|aclitem)'
      UNION ALL SELECT 'unsupported', '', '' FROM root WHERE row_security_active(oid) OR NOT has_table_privilege(oid, 'SELECT')
      UNION ALL SELECT 'unsupported', '', ''
        FROM family, LATERAL (SELECT * FROM pg_catalog.pg_class WHERE oid = family.oid OFFSET 0) c
        WHERE %2$s OR c.relkind <> 'p' AND (c.relkind NOT IN ('r', 'm')
          OR c.relam <> (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'heap'))
      UNION ALL SELECT 'writes', '', (pg_stat_get_tuples_inserted(oid) + pg_stat_get_tuples_updated(oid)
        + pg_stat_get_tuples_deleted(oid))::text FROM family WHERE oid IS NOT NULL
      UNION ALL SELECT 'child', '', '' FROM family, root WHERE family.oid <> root.oid
      UNION ALL SELECT 'column', '', attnum::text
        FROM pg_catalog.pg_attribute WHERE attrelid = to_regclass(%1$s) AND attnum > 0 AND NOT attisdropped\
      """;

  /**
   * The planner would expect a group for each distinct key, and then not aggregate in parallel. The
   * empty branch hides the key's statistics, and makes the scan compute each row's hash once.
   */
  @SuppressWarnings("InlineFormatString")
  private static final String CHECKSUM_QUERY =
      """
      SET LOCAL work_mem = '64MB'; SET LOCAL jit = off;
      SELECT bucket, count(*), sum(hash), sum((hash >> %6$s) * cell), sum((hash & %7$s) * cell),
        sum((hash >> %6$s) * cell * cell), sum((hash & %7$s) * cell * cell) FROM (
        SELECT %1$s AS bucket, %2$s AS hash, %3$s::int8 AS cell FROM %4$s
        UNION ALL SELECT 0::int8, 0::int8, 0::int8 FROM %4$s WHERE false) r
      GROUP BY bucket LIMIT %5$s\
      """;

  @Override
  public ChecksumDefinition readDefinition(
      Connection connection, String schema, String name, RemoteTableHandle table)
      throws SQLException {
    record Fact(String kind, String subject, String value) {}
    List<Fact> facts;
    try {
      facts =
          JdbcQueryRunner.readLastResult(
              connection,
              DEFINITION_QUERY.formatted(
                  SqlLiterals.formatEscapeString(table.sql()), extensionTablePredicate),
              row ->
                  new Fact(
                      row.getString(1),
                      row.getString(2),
                      Objects.requireNonNullElse(row.getString(3), "")));
    } catch (SQLException e) {
      throw INVALID_TEXT_REPRESENTATION.equals(e.getSQLState())
          ? new TableRewrittenException(List.of("An enum type of " + table.name()), null)
          : e;
    }
    Map<String, List<Fact>> factsByKind = facts.stream().collect(Collectors.groupingBy(Fact::kind));
    List<Integer> columnNumbers =
        factsByKind.getOrDefault("column", List.of()).stream()
            .map(fact -> Integer.valueOf(fact.value()))
            .sorted()
            .toList();
    Map<String, Integer> columnIds = new HashMap<>();
    for (int i = 0; i < Math.min(columnNumbers.size(), table.columns().size()); i++) {
      columnIds.put(table.columns().get(i).name(), columnNumbers.get(i));
    }
    return new ChecksumDefinition(
        factsByKind.containsKey("unsupported")
            ? Optional.empty()
            : Optional.of(formatRowHash(factsByKind.containsKey("child"))),
        factsByKind.getOrDefault("fingerprint", List.of()).stream()
            .collect(Collectors.toMap(Fact::subject, Fact::value)),
        columnIds,
        factsByKind.getOrDefault("writes", List.of()).stream()
            .mapToLong(fact -> Long.parseLong(fact.value()))
            .sum());
  }

  private String formatRowHash(boolean hasChildren) {
    String tableId = hasChildren ? "tableoid::int8" : "0::int8";
    String seed =
        version >= MIN_XID_HASH_VERSION
            ? "hashxidextended(xmin, " + tableId + ")"
            : "xmin::text::int8 # (" + tableId + " << 32)";
    return "hashtidextended(ctid, " + seed + ")";
  }

  @Override
  public List<BucketChecksum> readChecksums(
      Connection connection,
      String rowsSql,
      String rowHashSql,
      String bucketSql,
      String cellSql,
      int maxBucketCount)
      throws SQLException {
    return JdbcQueryRunner.readLastResult(
        connection,
        CHECKSUM_QUERY.formatted(
            bucketSql, rowHashSql, cellSql, rowsSql, maxBucketCount, LOW_BITS, (1 << LOW_BITS) - 1),
        row ->
            new BucketChecksum(
                row.getLong(1),
                row.getLong(2),
                parseModular(row.getString(3)),
                readSplitSum(row, 4),
                readSplitSum(row, 6)));
  }

  /** Combines the sum of the high parts, at {@code columnIndex}, with that of the low parts. */
  private static long readSplitSum(ResultSet row, int columnIndex) throws SQLException {
    return (parseModular(row.getString(columnIndex)) << LOW_BITS)
        + parseModular(row.getString(columnIndex + 1));
  }

  /** Returns a decimal integer modulo 2^64. */
  private static long parseModular(String integer) {
    boolean isNegative = integer.charAt(0) == '-';
    long value = 0;
    for (int i = isNegative ? 1 : 0; i < integer.length(); i++) {
      value = 10 * value + (integer.charAt(i) - '0');
    }
    return isNegative ? -value : value;
  }

  @Override
  public boolean isGroupingExpensive() {
    return true;
  }

  @Override
  public String formatTextHash(String textSql) {
    return "hashtext(" + textSql + " COLLATE \"C\")";
  }

  @Override
  public TextHash getTextHash() {
    return PostgresTextHash.INSTANCE;
  }

  @Override
  public String formatHex(String binarySql) {
    return "encode(" + binarySql + ", 'hex')";
  }

  /** A double cannot hold the microseconds of a distant date, and could round them up. */
  @Override
  public String formatEpochSeconds(String sql, ScalarType type) {
    return "date_part('epoch', %s)::int8"
        .formatted(type.isTimestamp() ? "date_trunc('second', " + sql + ")" : sql);
  }

  @Override
  public String formatMembership(String sql, String integers) {
    return version >= MIN_HASHED_IN_LIST_VERSION
        ? ChecksumSupport.super.formatMembership(sql, integers)
        : sql + " IN (SELECT unnest('{" + integers + "}'::int8[]))";
  }
}
