package dev.sluice.vectorized.duckdb;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;

/**
 * Tests the native library's 128-bit comparisons, which compilers have vectorized incorrectly in
 * several releases. The dialect avoids the loop that is known to be wrong, but each platform has
 * its own build of the others.
 */
final class BuildCheck {
  /**
   * The forms that the dialect writes, each with an equivalent one on 64-bit numbers. {@code
   * wide_a} and {@code wide_b} are ordered as {@code a} and {@code b} are, and 2^66 corresponds to
   * 2.
   */
  private static final List<String> MISMATCH_TEMPLATES =
      List.of(
          "CAST(wide_a %1$s 73786976294838206464 AS INTEGER) <> CAST(a %1$s 2 AS INTEGER)",
          "CASE WHEN wide_a %1$s wide_b THEN 1 ELSE 0 END <> CAST(a %1$s b AS INTEGER)");

  private BuildCheck() {}

  /** Throws if the library returns a wrong result, so that Spark computes every fragment. */
  static void verifyComparisons(Connection connection) throws SQLException {
    if (countMismatches(connection, MISMATCH_TEMPLATES) > 0) {
      throw new SQLException("This build of DuckDB compares 128-bit numbers incorrectly.");
    }
  }

  static long countMismatches(Connection connection, List<String> templates) throws SQLException {
    String mismatches =
        Stream.of("=", "<>", "<", "<=", ">", ">=")
            .flatMap(operator -> templates.stream().map(template -> template.formatted(operator)))
            .collect(joining(" OR "));
    try (Statement statement = connection.createStatement();
        ResultSet result =
            statement.executeQuery(
                "SELECT count_if("
                    + mismatches
                    + ") FROM (SELECT i % 5 AS a, i % 7 AS b, CAST(a AS HUGEINT) << 65 AS wide_a,"
                    + " CAST(b AS HUGEINT) << 65 AS wide_b FROM range(128) t(i))")) {
      result.next();
      return result.getLong(1);
    }
  }
}
