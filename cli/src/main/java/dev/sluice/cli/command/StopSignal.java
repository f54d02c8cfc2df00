package dev.sluice.cli.command;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.jline.utils.Signals;

/**
 * While it is open, SIGINT and SIGTERM cancel the work of the thread that created it, so that Spark
 * and the connections are closed in order. A second signal exits at once.
 */
final class StopSignal implements AutoCloseable {
  static final int EXIT_INTERRUPTED = 130;

  private final SparkContext context;
  private final Thread worker = Thread.currentThread();
  private final String jobGroup = UUID.randomUUID().toString();
  private final CountDownLatch received = new CountDownLatch(1);
  private final Map<String, Object> previousHandlers = new HashMap<>();
  private boolean isInterruptible;

  StopSignal(SparkContext context) {
    this.context = context;
    for (String signal : List.of("INT", "TERM")) {
      previousHandlers.put(signal, Signals.register(signal, this::handleSignal));
    }
  }

  private synchronized void handleSignal() {
    if (isReceived()) {
      System.exit(EXIT_INTERRUPTED);
    }
    received.countDown();
    context.cancelJobGroupAndFutureJobs(jobGroup);
    if (isInterruptible) {
      worker.interrupt();
    }
  }

  boolean isReceived() {
    return received.getCount() == 0;
  }

  /** Runs {@code action}, which fails if a signal cancels its jobs or interrupts it. */
  <T> T runCancellable(Supplier<T> action) {
    context.setJobGroup(jobGroup, null, true);
    setInterruptible(true);
    try {
      return action.get();
    } finally {
      setInterruptible(false);
      // A pending interrupt would abort the printing of a result, and Spark's shutdown.
      Thread.interrupted();
      context.clearJobGroup();
    }
  }

  private synchronized void setInterruptible(boolean value) {
    isInterruptible = value;
  }

  /** Waits for a signal, and returns false if {@code timeoutNanos} elapses first. */
  boolean await(long timeoutNanos) {
    try {
      return received.await(timeoutNanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return true;
    }
  }

  @Override
  public void close() {
    previousHandlers.forEach(Signals::unregister);
  }
}
