package dev.sluice.diagnostics;

import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.CredentialRedactor;
import dev.sluice.common.redact.CredentialScrubber;
import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/** Why a statement failed. It does not retain the exception, which may reference a plan. */
record StatementFailure(
    boolean isCancellation,
    @Nullable String condition,
    @Nullable String sqlState,
    @Nullable String message) {
  /** A failure whose exception Spark did not report. */
  static final StatementFailure UNKNOWN = new StatementFailure(false, null, null, null);

  private static final int MAX_MESSAGE_LENGTH = 1000;
  private static final Set<String> CANCELLATION_CONDITIONS =
      Set.of("SPARK_JOB_CANCELLED", "OPERATION_CANCELED");

  /** Describes {@code error} of the statement whose redacted text is {@code statementText}. */
  static StatementFailure of(Throwable error, String statementText) {
    List<Throwable> chain = ExceptionUtils.getThrowableList(error);
    // The outer errors only report that a job or a task failed.
    Throwable cause =
        chain.stream()
            .filter(SluiceException.class::isInstance)
            .findFirst()
            .or(() ->
                chain.stream()
                    .filter(StatementFailure::hasCondition)
                    .reduce((outer, inner) -> inner))
            .orElse(chain.get(chain.size() - 1));
    return new StatementFailure(
        chain.stream().anyMatch(StatementFailure::isCancellation),
        cause instanceof SparkThrowable sparkError ? sparkError.getCondition() : null,
        cause instanceof SparkThrowable sparkError ? sparkError.getSqlState() : null,
        // A message can quote any part of its statement.
        statementText.contains(CredentialRedactor.MASK)
            ? CredentialRedactor.MASK
            : formatMessage(cause));
  }

  private static boolean hasCondition(Throwable error) {
    return error instanceof SparkThrowable sparkError && sparkError.getCondition() != null;
  }

  private static boolean isCancellation(Throwable error) {
    return error instanceof InterruptedException
        || error instanceof CancellationException
        || (hasCondition(error)
            && CANCELLATION_CONDITIONS.contains(((SparkThrowable) error).getCondition()));
  }

  /** Later lines contain the statement, its plan or a stack trace. */
  private static String formatMessage(Throwable error) {
    String message =
        error instanceof AnalysisException analysisError
            ? analysisError.message()
            : Objects.requireNonNullElse(error.getMessage(), error.getClass().getName());
    String line = message.strip().lines().findFirst().orElse("");
    // A SluiceException contains no secret, and scrubbing would reveal a password that equals a
    // word of it.
    if (!(error instanceof SluiceException)) {
      // Scanning the settings takes milliseconds, and a syntax error quotes only its statement.
      Map<String, String> settings =
          error instanceof ParseException
              ? Map.of()
              : ScalaConverters.toJavaMap(SQLConf.get().getAllConfs());
      line =
          CredentialScrubber.ofArguments().withSettings(settings).withStatement(line).scrub(line);
    }
    return StringUtils.abbreviate(line, MAX_MESSAGE_LENGTH);
  }
}
