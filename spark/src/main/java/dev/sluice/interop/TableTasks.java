package dev.sluice.interop;

import dev.sluice.common.error.SluiceException;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.SparkSession;

/** Progress and error reporting for a procedure that processes several tables independently. */
public final class TableTasks {
  /** A property of each Spark job, from which the launcher renders its progress line. */
  private static final String PROGRESS_PROPERTY = "sluice.progress";

  private static final String JOB_DESCRIPTION_PROPERTY = "spark.job.description";

  private TableTasks() {}

  /** Runs {@code action}, whose Spark jobs have {@code progress} as their description. */
  public static <T> T runWithProgress(SparkSession session, String progress, Supplier<T> action) {
    SparkContext context = session.sparkContext();
    String previousProgress = context.getLocalProperty(PROGRESS_PROPERTY);
    String previousDescription = context.getLocalProperty(JOB_DESCRIPTION_PROPERTY);
    context.setLocalProperty(PROGRESS_PROPERTY, progress);
    context.setLocalProperty(JOB_DESCRIPTION_PROPERTY, progress);
    try {
      return action.get();
    } finally {
      context.setLocalProperty(PROGRESS_PROPERTY, previousProgress);
      context.setLocalProperty(JOB_DESCRIPTION_PROPERTY, previousDescription);
    }
  }

  /** Rethrows {@code failure} if it ends the statement, and is not the failure of one table. */
  public static void rethrowIfCancelled(SparkSession session, Throwable failure) {
    if (session.sparkContext().isStopped()
        || ExceptionUtils.stream(failure).anyMatch(TableTasks::isCancellation)) {
      throw SneakyThrows.rethrow(failure);
    }
  }

  private static boolean isCancellation(Throwable cause) {
    return cause instanceof InterruptedException
        || (cause instanceof SparkThrowable sparkError
            && "SPARK_JOB_CANCELLED".equals(sparkError.getCondition()));
  }

  /** As {@link #formatError}, and starts with the condition of a {@link SluiceException}. */
  public static String formatErrorWithCondition(Throwable failure) {
    return findPrimaryError(failure) instanceof SluiceException error
        ? "[" + error.getCondition() + "] " + formatError(failure)
        : formatError(failure);
  }

  /** Combines the first error that has a condition, which names the file, with the root cause. */
  public static String formatError(Throwable failure) {
    Throwable primaryError = findPrimaryError(failure);
    String primaryMessage = getFirstLine(primaryError);
    String rootMessage = getFirstLine(ExceptionUtils.getRootCause(failure));
    return primaryError instanceof SluiceException || primaryMessage.contains(rootMessage)
        ? primaryMessage
        : primaryMessage + " " + rootMessage;
  }

  private static Throwable findPrimaryError(Throwable failure) {
    return ExceptionUtils.stream(failure)
        .filter(cause ->
            cause instanceof SparkThrowable sparkError && sparkError.getCondition() != null)
        .findFirst()
        .orElseGet(() -> ExceptionUtils.getRootCause(failure));
  }

  private static String getFirstLine(Throwable cause) {
    return (cause.getMessage() == null ? "" : SluiceException.getRawMessage(cause))
        .lines()
        .findFirst()
        .orElse(cause.getClass().getSimpleName())
        .strip();
  }
}
