package dev.sluice.connector.mysql;

import dev.sluice.connector.ChecksumSupport;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.sql.SqlExpression;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.zip.CRC32;

/** Checksums of row contents, because InnoDB exposes no row version. */
record MySqlChecksums() implements ChecksumSupport {
  /** The only engine that is known to give two statements one snapshot. */
  private static final String TRANSACTIONAL_ENGINE = "InnoDB";

  /**
   * Both sums of a bucket are in one DECIMAL, so that each row is hashed once. The weighted sum has
   * fewer digits than this, and the total at most 65, for up to 10^10 rows in a bucket.
   */
  private static final int WEIGHTED_SUM_DIGITS = 35;

  private static final long SECONDS_BEFORE_1970 = 62_167_219_200L;
  private static final ScalarType UNSIGNED_LONG = ScalarType.createDecimal(20, 0);

  /** Equals the server's CRC32. */
  private enum Crc32Hash implements TextHash {
    INSTANCE;

    @Override
    public long hashText(byte[] text) {
      CRC32 checksum = new CRC32();
      checksum.update(text);
      return checksum.getValue();
    }
  }

  @Override
  public ChecksumDefinition readDefinition(
      Connection connection, String schema, String name, RemoteTableHandle table)
      throws SQLException {
    List<ColumnDeclaration> declarations = ColumnDeclaration.ofRelation(connection, table.sql());
    Map<String, Integer> columnIds = new HashMap<>();
    declarations.forEach(column -> columnIds.put(column.name(), columnIds.size()));
    boolean isTransactional =
        TableStatus.read(connection, schema, name).engine().equals(TRANSACTIONAL_ENGINE);
    // The same bytes are other characters in another character set.
    String collations =
        declarations.stream().map(ColumnDeclaration::collation).collect(Collectors.joining(","));
    return new ChecksumDefinition(
        isTransactional ? Optional.of(formatRowHash(table, declarations)) : Optional.empty(),
        Map.of("collations", collations),
        columnIds,
        0);
  }

  /**
   * A CRC would be linear, so equal changes of two rows could cancel out, and MySQL 9.6 has no MD5.
   * A row that exceeds max_allowed_packet has no text, and always counts as changed.
   */
  private static String formatRowHash(
      RemoteTableHandle table, List<ColumnDeclaration> declarations) {
    return "CAST(IFNULL(CONV(LEFT(SHA2(%s, 256), 16), 16, 10), CONCAT(FLOOR(RAND() * 1e14))) AS UNSIGNED)"
        .formatted(formatRow(table, declarations));
  }

  /**
   * Returns bytes that differ for any two different rows. CONCAT_WS skips NULL, and does not escape
   * the separator. The bytes FE and FF occur in no number and no UTF-8 text, so they represent
   * those two, and any other string is preceded by its length.
   */
  private static String formatRow(RemoteTableHandle table, List<ColumnDeclaration> declarations) {
    // With a binary separator, the server converts no string to another character set.
    StringJoiner items = new StringJoiner(", ", "CONCAT_WS(CAST(X'FF' AS BINARY), ", ")");
    for (int i = 0; i < declarations.size(); i++) {
      RemoteColumnHandle column = table.columns().get(i);
      ColumnDeclaration declaration = declarations.get(i);
      SqlExpression stored =
          SqlExpression.createColumn(MySqlDialect.quoteName(column.name()), column);
      String value;
      if (declaration.collation().startsWith("utf8")) {
        value = stored.sql();
      } else if (column.type().hasKind(ScalarType.Kind.STRING)
          || column.type().hasKind(ScalarType.Kind.BINARY)) {
        value = "CAST(" + stored + " AS BINARY)";
        items.add("LENGTH(" + value + ")");
      } else {
        // The text of a FLOAT has only six digits, and that of a TIMESTAMP is a local time.
        value = stored.mapping().toFetchedValue(stored).sql();
      }
      items.add(declaration.nullable() ? "IFNULL(" + value + ", CAST(X'FE' AS BINARY))" : value);
    }
    return items.toString();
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
    BigInteger factor = BigInteger.TEN.pow(WEIGHTED_SUM_DIGITS);
    return JdbcQueryRunner.queryRows(
        connection,
        "SELECT %s, COUNT(*), SUM(%s * (%s + %s)) FROM %s GROUP BY 1 ORDER BY NULL LIMIT %s"
            .formatted(bucketSql, rowHashSql, factor, cellSql, rowsSql, maxBucketCount),
        row -> {
          BigInteger[] sums = new BigInteger(row.getString(3)).divideAndRemainder(factor);
          return new BucketChecksum(
              row.getLong(1), row.getLong(2), sums[0].longValue(), sums[1].longValue(), 0);
        });
  }

  @Override
  public String formatTextHash(String textSql) {
    return "CRC32(" + textSql + ")";
  }

  @Override
  public TextHash getTextHash() {
    return Crc32Hash.INSTANCE;
  }

  @Override
  public String formatHex(String binarySql) {
    return "CONVERT(LOWER(HEX(" + binarySql + ")) USING ascii)";
  }

  @Override
  public String formatEpochSeconds(String sql, ScalarType type) {
    return "(TO_SECONDS(" + sql + ") - " + SECONDS_BEFORE_1970 + ")";
  }

  @Override
  public boolean supportsBitwiseOperators(ScalarType type) {
    return type.isIntegral() || type.equals(UNSIGNED_LONG);
  }
}
