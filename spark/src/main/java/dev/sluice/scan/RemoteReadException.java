package dev.sluice.scan;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.ir.PushedError;
import dev.sluice.ir.ScalarType;
import dev.sluice.jdbc.JdbcConnectionConfig;
import dev.sluice.jdbc.JdbcConnectionPool;
import dev.sluice.scan.vector.ColumnSpec;
import dev.sluice.sql.mapping.RoundedDecimalMapping;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A failed read. Spark passes a SparkThrowable to the user without wrapping it in a job failure.
 */
public final class RemoteReadException extends SluiceException {
  private static final long serialVersionUID = 1L;

  /** SQL Server, Redshift, BigQuery and Databricks have no specific SQLSTATE for an overflow. */
  private static final Pattern OVERFLOW_PATTERN =
      Pattern.compile("(?i)(arithmetic|numeric( data)?|int64) (overflow|out of range)");

  private static final int MAX_LISTED_COLUMNS = 10;

  private RemoteReadException(ErrorCondition condition, String message) {
    super(condition, message);
  }

  public static RemoteReadException of(String message) {
    return new RemoteReadException(ErrorCondition.FAILED_JDBC, message);
  }

  /**
   * Keeps a condition that tells the user to retry the query, and reports others as FAILED_JDBC.
   */
  public static RemoteReadException of(SluiceException failure) {
    if (failure instanceof RemoteReadException readException) {
      return readException;
    }
    ErrorCondition condition = failure.getErrorCondition();
    return condition == ErrorCondition.SCHEMA_CHANGED || condition == ErrorCondition.SNAPSHOT_LOST
        ? new RemoteReadException(condition, failure.getRawMessage())
        : of(failure.getRawMessage());
  }

  /** Returns the error for a value that is out of range for its Spark type. */
  public static RemoteReadException createOutOfRangeError(String message) {
    return new RemoteReadException(ErrorCondition.CAST_OVERFLOW, message);
  }

  /**
   * Converts {@code failure}. An error in pushed arithmetic or in a pushed subquery gets the
   * condition that Spark would have raised.
   */
  public static RemoteReadException of(
      SQLException failure, ReaderConfig config, JdbcConnectionConfig endpoint) {
    String context =
        config.tableNames() + " on " + endpoint.label() + ": " + endpoint.describeError(failure);
    String message = String.valueOf(failure.getMessage());
    String sqlState = OVERFLOW_PATTERN.matcher(message).find() ? "22003" : failure.getSQLState();
    if (message.contains(RoundedDecimalMapping.UNDERFLOW_MARKER)) {
      return createOutOfRangeError(
          "Cannot read "
              + context
              + "."
              + suggestType(
                  config,
                  ColumnSpec::rejectsUnderflow,
                  "is too small for its Spark type",
                  "STRING"));
    }
    for (PushedError error : PushedError.values()) {
      if (String.valueOf(sqlState).startsWith("22") && message.contains(error.getMarker())) {
        return createPushedError(error, context);
      }
    }
    return switch (String.valueOf(sqlState)) {
      // Connector/J reports an overflow as a truncation.
      case "22001", "22003" ->
          new RemoteReadException(
              ErrorCondition.ARITHMETIC_OVERFLOW,
              "Overflow or division by zero in the query of "
                  + context
                  + suggestType(
                      config,
                      column -> column.type().precision() == ScalarType.MAX_PRECISION,
                      "does not fit its Spark type",
                      "STRING"));
      case "22012" ->
          new RemoteReadException(
              ErrorCondition.DIVIDE_BY_ZERO, "Division by zero in the query of " + context);
      case "22021" ->
          of(
              "Cannot read "
                  + context
                  + suggestType(
                      config,
                      column -> column.type().equals(ScalarType.STRING),
                      "is not UTF-8",
                      "BINARY"));
      case "21000" ->
          new RemoteReadException(
              ErrorCondition.SCALAR_SUBQUERY_TOO_MANY_ROWS,
              "A scalar subquery returned more than one row in the query of " + context);
      default -> of("Cannot read " + context);
    };
  }

  private static RemoteReadException createPushedError(PushedError error, String context) {
    return switch (error) {
      case INVALID_CAST_INPUT ->
          new RemoteReadException(
              ErrorCondition.CAST_INVALID_INPUT,
              "A string is malformed or out of range for its cast; try_cast returns NULL for it. In the query of "
                  + context);
      case CAST_OVERFLOW ->
          createOutOfRangeError(
              "A floating-point value is out of range for its integer type in the query of "
                  + context);
      case JSON_LIMIT_EXCEEDED ->
          new RemoteReadException(
              ErrorCondition.MALFORMED_RECORD_IN_PARSING,
              "A document's nesting, or the length of a number, key or string, exceeds the limit of parse_json; try_parse_json returns NULL for it. In the query of "
                  + context);
      case INVALID_ARRAY_INDEX ->
          new RemoteReadException(
              ErrorCondition.INVALID_ARRAY_INDEX,
              "An array index is out of bounds; get and try_element_at return NULL for it. In the query of "
                  + context);
    };
  }

  /** Returns advice that lists the candidate columns, because the source's error names none. */
  private static String suggestType(
      ReaderConfig config,
      Predicate<ColumnSpec> isCandidate,
      String problem,
      String suggestedType) {
    List<ColumnSpec> candidates = config.usedColumns().stream().filter(isCandidate).toList();
    if (candidates.isEmpty()) {
      return "";
    }
    return " If a value of column %s %s, read the column as another type, as in %s."
        .formatted(
            candidates.stream()
                .limit(MAX_LISTED_COLUMNS)
                .map(ColumnSpec::getQuotedName)
                .collect(Collectors.joining(" or ")),
            problem,
            candidates.get(0).suggestCustomSchema(suggestedType));
  }

  /** Converts a failure on the connection that holds a shared snapshot. */
  public static RemoteReadException ofSnapshotConnection(
      SQLException failure, ReaderConfig config, JdbcConnectionConfig endpoint) {
    return JdbcConnectionPool.isDisconnection(failure)
            && !(failure.getCause() instanceof SocketTimeoutException)
        ? createSnapshotLostError(config.tableNames(), endpoint)
        : of(failure, config, endpoint);
  }

  public static RemoteReadException createSnapshotLostError(String message) {
    return new RemoteReadException(ErrorCondition.SNAPSHOT_LOST, message);
  }

  public static RemoteReadException createSnapshotLostError(
      String tableNames, JdbcConnectionConfig endpoint) {
    return createSnapshotLostError(
        ("Cannot read %s on %s: the server has ended the session that held the snapshot of this read,"
                + " and continuing without it could lose or duplicate rows. Retry the query.")
            .formatted(tableNames, endpoint.label()));
  }
}
