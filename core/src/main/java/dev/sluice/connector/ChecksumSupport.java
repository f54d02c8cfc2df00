package dev.sluice.connector;

import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.ScalarType;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The SQL with which a source computes checksums of a table's rows. A checksum is compared only
 * with an earlier one of the same table, so the row hash need not match any function of Spark's.
 */
public interface ChecksumSupport {
  /** A cell number has at most this many bits. */
  int CELL_BITS = 7;

  /**
   * What a table's checksums depend on.
   *
   * @param rowHashSql has 64 bits, and changes whenever a row does; empty if the table has no such
   *     hash, or if two statements of one snapshot may read different rows
   * @param fingerprints by subject. A subject's fingerprint changes whenever a row's values can
   *     change without its hash. A subject that appears or disappears changes no other row.
   * @param columnIds by name. A renamed column keeps its ID.
   * @param writeCount the number of row changes in the server's statistics, or 0 if unknown. It may
   *     lag or be reset, so it only predicts whether the table has changed.
   */
  record ChecksumDefinition(
      Optional<String> rowHashSql,
      Map<String, String> fingerprints,
      Map<String, Integer> columnIds,
      long writeCount) {}

  /**
   * The checksum of one bucket. The sums are modulo 2^64.
   *
   * @param weightedSum the sum of each row's hash multiplied by its cell number
   * @param squareWeightedSum the same with the square of the cell number, or 0 if the source does
   *     not compute it
   */
  record BucketChecksum(
      long bucket, long rowCount, long hashSum, long weightedSum, long squareWeightedSum) {}

  /** A hash of UTF-8 text that the source computes too. */
  interface TextHash extends Serializable {
    long hashText(byte[] text);
  }

  /** Reads the definition in the connection's snapshot, which must have locked the table. */
  ChecksumDefinition readDefinition(
      Connection connection, String schema, String name, RemoteTableHandle table)
      throws SQLException;

  /**
   * Returns the checksums of up to {@code maxBucketCount} buckets, in any order.
   *
   * @param rowsSql a table's name. If the source has a {@link SnapshotVerifier}, a WHERE clause may
   *     follow it.
   */
  List<BucketChecksum> readChecksums(
      Connection connection,
      String rowsSql,
      String rowHashSql,
      String bucketSql,
      String cellSql,
      int maxBucketCount)
      throws SQLException;

  /** Returns whether grouping the rows into buckets takes longer than reading and hashing them. */
  default boolean isGroupingExpensive() {
    return false;
  }

  /** Returns SQL that equals {@link #getTextHash} of {@code textSql}. */
  String formatTextHash(String textSql);

  TextHash getTextHash();

  /** Returns the hexadecimal digits of a binary value, in lower case. */
  String formatHex(String binarySql);

  /** Returns the seconds since 1970, rounded down, of a date or a timestamp. */
  String formatEpochSeconds(String sql, ScalarType type);

  /**
   * Returns a predicate whose cost for each row is almost independent of the length of {@code
   * integers}.
   */
  default String formatMembership(String sql, String integers) {
    return sql + " IN (" + integers + ")";
  }

  /** Returns whether the bitwise operators accept a column of {@code type}. */
  default boolean supportsBitwiseOperators(ScalarType type) {
    return type.isIntegral();
  }
}
