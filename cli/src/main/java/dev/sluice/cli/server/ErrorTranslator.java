package dev.sluice.cli.server;

import com.google.common.base.CharMatcher;
import dev.sluice.cli.script.ErrorFormatter;
import dev.sluice.cli.script.ScriptStatement;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.CredentialScrubber;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.ErrorClassesJsonReader;
import org.apache.spark.SparkThrowable;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** Converts exceptions to gRPC errors that have a condition and a SQLSTATE, and no credential. */
final class ErrorTranslator {
  private static final Metadata.Key<String> CONDITION =
      Metadata.Key.of("x-error-condition", Metadata.ASCII_STRING_MARSHALLER);
  private static final Metadata.Key<String> SQL_STATE =
      Metadata.Key.of("x-sqlstate", Metadata.ASCII_STRING_MARSHALLER);
  private static final String INTERNAL_ERROR_STATE = "XX000";
  private static final String DELTA_ERRORS_RESOURCE = "/error/delta-error-classes.json";

  /** Clients accept 8 KB of trailers, in which a character takes up to 9 bytes. */
  private static final int MAX_MESSAGE_LENGTH = 750;

  private static final int MAX_ASCII_MESSAGE_LENGTH = 2200;

  private CredentialScrubber scrubber;

  ErrorTranslator(CredentialScrubber scrubber) {
    this.scrubber = scrubber;
  }

  synchronized void registerCredentials(String sql) {
    scrubber = scrubber.withStatement(sql);
  }

  static StatusRuntimeException translateError(SluiceException failure) {
    return createError(failure, String.valueOf(failure.getMessage()));
  }

  synchronized StatusRuntimeException translateError(
      Throwable failure, @Nullable ScriptStatement statement) {
    if (failure instanceof StatusRuntimeException translated) {
      return translated;
    }
    return createError(
        failure,
        statement == null
            ? ErrorFormatter.format(failure, scrubber)
            : ErrorFormatter.format(failure, statement, scrubber));
  }

  private static StatusRuntimeException createError(Throwable failure, String message) {
    Optional<SparkThrowable> cause = ErrorFormatter.findReportedCause(failure);
    String sqlState = cause.flatMap(ErrorTranslator::findSqlState).orElse(INTERNAL_ERROR_STATE);
    Metadata trailers = new Metadata();
    trailers.put(SQL_STATE, sqlState);
    cause.ifPresent(error -> trailers.put(CONDITION, error.getCondition()));

    // The JDBC driver exposes only the message.
    String description =
        StringUtils.abbreviateMiddle(
            message,
            " ... ",
            CharMatcher.ascii().matchesAllOf(message)
                ? MAX_ASCII_MESSAGE_LENGTH
                : MAX_MESSAGE_LENGTH);
    String suffix = "SQLSTATE: " + sqlState;
    return getStatus(sqlState)
        .withDescription(description.contains(suffix) ? description : description + " " + suffix)
        .asRuntimeException(trailers);
  }

  /**
   * Spark's analyzer copies a Delta error into its own class, which knows only Spark's SQLSTATEs.
   */
  private static Optional<String> findSqlState(SparkThrowable error) {
    return Optional.ofNullable(error.getSqlState())
        .or(() ->
            Optional.ofNullable(ErrorTranslator.class.getResource(DELTA_ERRORS_RESOURCE))
                .map(url ->
                    new ErrorClassesJsonReader(CollectionConverters.asScala(List.of(url)).toList())
                        .getSqlState(error.getCondition())));
  }

  /** Never returns UNAVAILABLE, on which a client may run the statement again. */
  private static Status getStatus(String sqlState) {
    if (sqlState.equals(ErrorCondition.SESSION_ENDED.getSqlState())) {
      return Status.UNAUTHENTICATED;
    }
    if (sqlState.equals(ErrorCondition.OPERATION_CANCELED.getSqlState())) {
      return Status.CANCELLED;
    }
    return switch (sqlState.substring(0, 2)) {
      case "07", "0A", "21", "22", "23", "24", "25", "2B", "42" -> Status.INVALID_ARGUMENT;
      case "28" -> Status.UNAUTHENTICATED;
      case "53" -> Status.RESOURCE_EXHAUSTED;
      default -> Status.INTERNAL;
    };
  }
}
