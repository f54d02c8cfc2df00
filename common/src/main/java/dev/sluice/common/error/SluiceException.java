package dev.sluice.common.error;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.BreakingChangeInfo;
import org.apache.spark.SparkThrowable;
import org.jspecify.annotations.Nullable;

/**
 * An error that the user can act on. Its message names the cause, contains no secret, and has
 * Spark's form: {@code [CONDITION] raw message SQLSTATE: 08001}.
 *
 * <p>The default methods of {@link SparkThrowable} look the condition up in Spark's own list, which
 * lacks Sluice's conditions and has other message templates, so this class overrides them.
 */
public class SluiceException extends RuntimeException implements SparkThrowable {
  private static final long serialVersionUID = 2L;

  private static final ThreadLocal<WeakReference<SluiceException>> LATEST_IN_THREAD =
      new ThreadLocal<>();

  private final ErrorCondition errorCondition;
  private final String rawMessage;

  public SluiceException(ErrorCondition errorCondition, String rawMessage) {
    this(errorCondition, rawMessage, null);
  }

  @SuppressWarnings("this-escape") // Only this thread reads the reference, after the throw.
  public SluiceException(
      ErrorCondition errorCondition, String rawMessage, @Nullable Throwable cause) {
    super(
        "[%s] %s SQLSTATE: %s"
            .formatted(errorCondition.getName(), rawMessage, errorCondition.getSqlState()),
        cause);
    this.errorCondition = errorCondition;
    this.rawMessage = rawMessage;
    LATEST_IN_THREAD.set(new WeakReference<>(this));
  }

  /**
   * Returns the latest error that the calling thread created since the previous call. When analysis
   * fails, Spark notifies an extension without passing the exception.
   */
  public static Optional<SluiceException> takeLatestInThread() {
    WeakReference<SluiceException> latest = LATEST_IN_THREAD.get();
    LATEST_IN_THREAD.remove();
    return Optional.ofNullable(latest).map(WeakReference::get);
  }

  /** Returns the raw message of a {@code SluiceException}, and the message of any other error. */
  public static String getRawMessage(Throwable error) {
    return error instanceof SluiceException sluiceError
        ? sluiceError.rawMessage
        : String.valueOf(error.getMessage());
  }

  /** Returns the message without the condition and the SQLSTATE, for embedding in other text. */
  public String getRawMessage() {
    return rawMessage;
  }

  public ErrorCondition getErrorCondition() {
    return errorCondition;
  }

  @Override
  public String getCondition() {
    return errorCondition.getName();
  }

  @Override
  public String getSqlState() {
    return errorCondition.getSqlState();
  }

  @Override
  public boolean isInternalError() {
    return false;
  }

  @Override
  public @Nullable BreakingChangeInfo getBreakingChangeInfo() {
    return null;
  }

  @Override
  public String getDefaultMessageTemplate() {
    return "<message>";
  }

  /** Spark's JSON error formats print the parameters instead of the message. */
  @Override
  public Map<String, String> getMessageParameters() {
    return Map.of("message", rawMessage);
  }
}
