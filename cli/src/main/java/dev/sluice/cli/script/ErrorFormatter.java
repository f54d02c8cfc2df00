package dev.sluice.cli.script;

import dev.sluice.cli.output.ControlCharacters;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.CredentialScanner;
import dev.sluice.common.redact.CredentialScrubber;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.parser.ParseException;

/** Reduces a chain of exceptions to the one message that names the cause. */
public final class ErrorFormatter {
  /** Spark appends the statement, which may contain a password, and the executors' stack traces. */
  private static final Pattern APPENDED_CONTEXT =
      Pattern.compile("(?s)\\n(== (SQL|DataFrame)|\\s+at \\S+\\(|Driver stacktrace).*");

  private static final Pattern QUOTED_TOKEN = Pattern.compile("(?s) at or near .*");

  private ErrorFormatter() {}

  public static String format(Throwable failure, CredentialScrubber scrubber) {
    List<Throwable> chain = ExceptionUtils.getThrowableList(failure);
    // A SluiceException contains no secret. Scrubbing one would reveal a password that equals the
    // user name.
    String message =
        findSluiceError(chain)
            .map(ErrorFormatter::getCleanMessage)
            .orElseGet(() -> scrubber.scrub(formatCauseChain(chain)));
    // The message may quote control characters from a script or a stored value.
    return message.lines().map(ControlCharacters::escape).collect(Collectors.joining("\n"));
  }

  public static String format(
      Throwable failure, ScriptStatement statement, CredentialScrubber scrubber) {
    String message = format(failure, scrubber.withStatement(statement.text()));
    if (failure instanceof ParseException parseError
        && CredentialScanner.mayContainCredential(statement.text())) {
      // In a malformed statement, any token may be part of the password. A hint about "input"
      // quotes a token; the other hints name what the grammar expects.
      String hint = parseError.getMessageParameters().getOrDefault("hint", "");
      String suffix = (hint.contains("input") ? "" : hint) + ".";
      message = QUOTED_TOKEN.matcher(message).replaceFirst(Matcher.quoteReplacement(suffix));
    }
    return "Error at " + SourcePosition.of(failure, statement) + ": " + message;
  }

  private static String formatCauseChain(List<Throwable> chain) {
    Throwable rootCause = chain.getLast();
    if (rootCause instanceof OutOfMemoryError) {
      return "Out of memory. Increase the heap size, as in SLUICE_JAVA_OPTS=-Xmx8g.";
    }
    if (rootCause instanceof StackOverflowError) {
      return "The statement is nested too deeply. Simplify it, or set SLUICE_JAVA_OPTS=-Xss64m.";
    }
    Optional<Throwable> innermost = findInnermostCondition(chain);
    if (innermost.isEmpty()) {
      return rootCause instanceof SparkThrowable
          ? getCleanMessage(rootCause)
          : formatWithClassName(rootCause);
    }
    String message = getCleanMessage(innermost.get());
    return message.contains(getCleanMessage(rootCause))
        ? message
        : message + "\nCaused by " + formatWithClassName(rootCause);
  }

  /** Returns the error whose condition {@link #format} reports, if there is one. */
  public static Optional<SparkThrowable> findReportedCause(Throwable failure) {
    List<Throwable> chain = ExceptionUtils.getThrowableList(failure);
    return findSluiceError(chain)
        .or(() -> findInnermostCondition(chain))
        .map(SparkThrowable.class::cast);
  }

  private static Optional<Throwable> findSluiceError(List<Throwable> chain) {
    return chain.stream().filter(SluiceException.class::isInstance).findFirst();
  }

  /** The outer errors only report that a job or a task failed. */
  private static Optional<Throwable> findInnermostCondition(List<Throwable> chain) {
    return chain.stream()
        .filter(cause -> cause instanceof SparkThrowable spark && spark.getCondition() != null)
        .reduce((outer, inner) -> inner);
  }

  private static String formatWithClassName(Throwable cause) {
    return cause.getClass().getSimpleName() + ": " + getCleanMessage(cause);
  }

  private static String getCleanMessage(Throwable cause) {
    // AnalysisException.getMessage appends the whole plan.
    String message = cause instanceof AnalysisException e ? e.message() : cause.getMessage();
    return message == null ? "" : APPENDED_CONTEXT.matcher(message).replaceFirst("").strip();
  }
}
