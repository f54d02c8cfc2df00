package dev.sluice.jdbc;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Enforces {@code max_connections} for one connection definition over a whole application. It runs
 * on the Spark driver, and every connection in use, on any executor, has one of its permits.
 */
public final class ConnectionLimiter {
  private static final long NO_TASK = -1;
  private static final long POLL_MILLIS = 100;

  /** From this limit on, reads leave one connection for planning other queries. */
  private static final int MIN_LIMIT_WITH_RESERVE = 4;

  /**
   * Up to this limit, a snapshot's connection also reads, or no two partitions could run at once.
   */
  private static final int MAX_LIMIT_FOR_PINNED_READS = 2;

  /** How long all permits must be pinned and idle before one is revoked to end a deadlock. */
  private static final Duration REVOCATION_DELAY = Duration.ofMinutes(1);

  /** A statement cannot end, and so cannot unpin its connection, while its own task waits. */
  private static final Duration SAME_STATEMENT_REVOCATION_DELAY = Duration.ofSeconds(3);

  /** Spark sends no event when a partially read RDD or iterator is abandoned. */
  private static final Duration ITERATOR_REVOCATION_DELAY = Duration.ofSeconds(10);

  /**
   * A task that needs a connection.
   *
   * @param executorId empty if the connection is opened in this JVM
   */
  public record Requester(
      String statementId, long taskId, String executorId, JdbcConnectionConfig config) {}

  /** Authorizes one open connection. Its fields are guarded by the limiter's monitor. */
  public final class Permit implements AutoCloseable {
    private @Nullable Requester requester;
    private long activeTaskId = NO_TASK;
    private long idleSinceNanos;
    private boolean retainable;
    private boolean revoked;
    private volatile boolean outlivesStatement;
    private @Nullable Runnable onRevocation;

    /** For a secondary connection of a snapshot, the permit of the snapshot's first connection. */
    private @Nullable Permit primary;

    /** Returns whether the connection may stay idle in its JVM's pool after the read. */
    public boolean canRetainConnection() {
      return !isRemote() || retainable;
    }

    /** Keeps this permit beyond its task, for a connection that holds a snapshot. */
    public void pin(Runnable revocationHandler) {
      synchronized (ConnectionLimiter.this) {
        onRevocation = revocationHandler;
        markIdle();
      }
    }

    /** Records that only an RDD or an iterator can still use this pinned permit. */
    public void markStatementEnded() {
      outlivesStatement = true;
    }

    /**
     * Ends a task's use of an open connection. A pinned connection, and one that is idle on an
     * executor, still count against the limit.
     */
    public void release() {
      synchronized (ConnectionLimiter.this) {
        if (isPinned() || retainable) {
          markIdle();
        } else {
          close();
        }
      }
    }

    @Override
    public void close() {
      synchronized (ConnectionLimiter.this) {
        revoked = true;
        permits.remove(this);
        ConnectionLimiter.this.notifyAll();
      }
    }

    private void markIdle() {
      activeTaskId = NO_TASK;
      idleSinceNanos = System.nanoTime();
      ConnectionLimiter.this.notifyAll();
    }

    private boolean isPinned() {
      return onRevocation != null;
    }

    private boolean isPrimary() {
      return isPinned() && primary == null;
    }

    private boolean isRemote() {
      return requester != null && !requester.executorId().isEmpty();
    }

    private boolean isIdleFor(Duration duration) {
      return requester != null && activeTaskId == NO_TASK && hasElapsed(idleSinceNanos, duration);
    }
  }

  private final List<Permit> permits = new ArrayList<>();
  private final List<Long> waitingTaskIds = new ArrayList<>();
  private final Runnable closeIdleConnections;
  private final ConnectionLimit connectionLimit = new ConnectionLimit();
  private int waitingMetadataCount;

  ConnectionLimiter(Runnable closeIdleConnections) {
    this.closeIdleConnections = closeIdleConnections;
  }

  synchronized void setMaxConnections(int maxConnections) {
    connectionLimit.setMaxConnections(maxConnections);
  }

  /** Returns how many connections reads may use at once. */
  public synchronized int getReadLimit() {
    int limit = connectionLimit.get();
    return limit >= MIN_LIMIT_WITH_RESERVE ? limit - 1 : limit;
  }

  /** Returns how many partitions can be read at once in a shared snapshot. */
  public int getPartitionLimit() {
    int limit = getReadLimit();
    return limit <= MAX_LIMIT_FOR_PINNED_READS ? limit : limit - 1;
  }

  /** Returns how many connections, idle ones included, this JVM may have open. */
  synchronized int getLocalLimit() {
    return connectionLimit.get() - countPermits(Permit::isRemote);
  }

  /** Returns whether a connection holds a snapshot. */
  public synchronized boolean hasPinnedPermit() {
    return countPermits(Permit::isPinned) > 0;
  }

  /** Lowers the limit for a time. The caller still has the permit of the refused connection. */
  public void reportRefusal() {
    synchronized (this) {
      connectionLimit.reduceBelow(permits.size());
    }
    closeIdleConnections.run();
  }

  /**
   * Waits for a permit for a metadata query, which has priority over reads.
   *
   * @param required if false, returns empty while snapshots pin every permit: the caller may be the
   *     statement that holds them
   */
  public synchronized Optional<Permit> acquireForMetadata(boolean required)
      throws InterruptedException {
    long startNanos = System.nanoTime();
    waitingMetadataCount++;
    try {
      while (countOpen() >= connectionLimit.get()) {
        if (!required && permits.stream().allMatch(Permit::isPrimary)) {
          return Optional.empty();
        }
        reclaimPermit("", startNanos);
        wait(POLL_MILLIS);
      }
      Permit permit = new Permit();
      permits.add(permit);
      return Optional.of(permit);
    } finally {
      waitingMetadataCount--;
      notifyAll();
    }
  }

  /**
   * Waits for a new permit, or else for exclusive use of {@code pinned}.
   *
   * @param pinned the permit of the connection that holds the task's snapshot, if any
   * @param pinnedOnly whether only that connection can serve the read
   * @return empty if {@code pinned} has been closed or revoked
   */
  public synchronized Optional<Permit> acquireForRead(
      Requester requester, @Nullable Permit pinned, boolean pinnedOnly)
      throws InterruptedException {
    long startNanos = System.nanoTime();
    return awaitPermit(
        requester,
        pinned,
        () -> {
          Optional<Permit> permit = pinnedOnly ? Optional.empty() : tryAcquire(requester);
          if (permit.isPresent()) {
            return permit;
          }
          if (pinned == null) {
            reclaimPermit(requester.statementId(), startNanos);
            return Optional.empty();
          }
          if (pinnedOnly && pinned.activeTaskId == requester.taskId()) {
            throw createSelfDeadlockError(requester);
          }
          return Optional.of(pinned)
              .filter(other ->
                  other.activeTaskId == NO_TASK && (pinnedOnly || shouldUsePinned(requester)));
        });
  }

  /**
   * Returns a permit for a secondary connection of {@code primary}'s snapshot, if one is available.
   * Once pinned, it is revoked whenever it is idle and another request waits.
   */
  public synchronized Optional<Permit> tryAcquireSecondary(Permit primary) {
    if (!isReadPermitAvailable()) {
      return Optional.empty();
    }
    Permit permit = new Permit();
    permit.requester = primary.requester;
    permit.activeTaskId = primary.activeTaskId;
    permit.primary = primary;
    permits.add(permit);
    return Optional.of(permit);
  }

  /**
   * Waits for exclusive use of any connection of {@code primary}'s snapshot. As far as possible,
   * the primary one is left for a task that reads two scans concurrently.
   *
   * @return empty if {@code primary} has been closed or revoked
   */
  public synchronized Optional<Permit> acquireInSnapshot(Requester requester, Permit primary)
      throws InterruptedException {
    return awaitPermit(
        requester,
        primary,
        () -> {
          List<Permit> candidates =
              new ArrayList<>(
                  permits.stream()
                      .filter(other -> primary.equals(other.primary) && !other.revoked)
                      .toList());
          boolean isReading =
              candidates.stream().anyMatch(other -> other.activeTaskId == requester.taskId());
          if (isReading || candidates.size() < MAX_LIMIT_FOR_PINNED_READS) {
            candidates.add(primary);
          }
          if (primary.activeTaskId == requester.taskId()
              && candidates.stream()
                  .allMatch(other -> waitingTaskIds.contains(other.activeTaskId))) {
            throw createSelfDeadlockError(requester);
          }
          return candidates.stream().filter(other -> other.activeTaskId == NO_TASK).findFirst();
        });
  }

  private Optional<Permit> awaitPermit(
      Requester requester, @Nullable Permit pinned, Supplier<Optional<Permit>> finder)
      throws InterruptedException {
    waitingTaskIds.add(requester.taskId());
    try {
      while (pinned == null || !pinned.revoked) {
        Optional<Permit> permit = finder.get();
        if (permit.isPresent()) {
          permit.get().activeTaskId = requester.taskId();
          return permit;
        }
        wait(POLL_MILLIS);
      }
      return Optional.empty();
    } finally {
      waitingTaskIds.remove((Long) requester.taskId());
    }
  }

  private static SluiceException createSelfDeadlockError(Requester requester) {
    return new SluiceException(
        ErrorCondition.UNSUPPORTED_OPERATION,
        "One task reads two scans of %s concurrently, and only one connection has their snapshot. Repartition or cache one of the inputs."
            .formatted(requester.config().label()));
  }

  /**
   * A read on a snapshot's own connection is a fallback: its rows pass through the Spark driver,
   * and if that connection is killed, the task cannot be retried.
   */
  private boolean shouldUsePinned(Requester requester) {
    return getReadLimit() <= MAX_LIMIT_FOR_PINNED_READS
        || countPermits(permit -> !permit.isPinned() && !permit.isIdleFor(Duration.ZERO)) == 0
        || countPermits(permit -> permit.activeTaskId == requester.taskId()) > 0;
  }

  private Optional<Permit> tryAcquire(Requester requester) {
    boolean available = isReadPermitAvailable();
    for (Permit permit : permits) {
      if (permit.retainable
          && permit.activeTaskId == NO_TASK
          && permit.requester != null
          && permit.requester.executorId().equals(requester.executorId())
          && permit.requester.config().equals(requester.config())) {
        return Optional.of(permit);
      }
    }

    if (!available && !isDeadlocked(requester.taskId())) {
      return Optional.empty();
    }
    Permit permit = new Permit();
    permit.requester = requester;
    // The Spark driver cannot close an executor's idle connections, so those may use less than half
    // of the limit.
    permit.retainable =
        permit.isRemote()
            && countPermits(other -> other.retainable) < (connectionLimit.get() - 1) / 2;
    permits.add(permit);
    return Optional.of(permit);
  }

  private boolean isReadPermitAvailable() {
    return countOpen() + waitingMetadataCount < connectionLimit.get()
        && countPermits(permit -> permit.requester != null) < getReadLimit();
  }

  /** A task that zips two scans cannot finish the first until it has the second. */
  private boolean isDeadlocked(long taskId) {
    return countPermits(permit -> permit.activeTaskId == taskId) > 0
        && permits.stream()
            .allMatch(permit ->
                permit.isIdleFor(Duration.ZERO) || waitingTaskIds.contains(permit.activeTaskId));
  }

  /** Revokes an idle secondary permit, or else one that ends a deadlock. */
  private void reclaimPermit(String statementId, long waitingSinceNanos) {
    if (permits.stream().anyMatch(permit -> permit.revoked)) {
      return;
    }
    boolean allPrimary = permits.stream().allMatch(Permit::isPrimary);
    permits.stream()
        .filter(permit -> permit.primary != null && permit.isIdleFor(Duration.ZERO))
        .findFirst()
        .or(() ->
            permits.stream()
                .filter(permit -> allPrimary && isRevocable(permit, statementId, waitingSinceNanos))
                .max(Comparator.comparingLong(permit -> waitingSinceNanos - permit.idleSinceNanos)))
        .ifPresent(idlePermit -> {
          idlePermit.revoked = true;
          // The handler closes a connection, which must not happen under this monitor.
          DaemonThreadFactory.withName("sluice-revocation")
              .newThread(Objects.requireNonNull(idlePermit.onRevocation))
              .start();
        });
  }

  private static boolean isRevocable(Permit permit, String statementId, long waitingSinceNanos) {
    if (permit.outlivesStatement) {
      return permit.isIdleFor(ITERATOR_REVOCATION_DELAY);
    }
    Duration delay =
        permit.requester != null && permit.requester.statementId().equals(statementId)
            ? SAME_STATEMENT_REVOCATION_DELAY
            : REVOCATION_DELAY;
    return permit.isIdleFor(delay) && hasElapsed(waitingSinceNanos, delay);
  }

  /**
   * Counts the permits, after removing those of idle connections that their executors have evicted
   * by now.
   */
  private int countOpen() {
    Duration retention = JdbcConnectionPool.IDLE_TIMEOUT.plus(JdbcConnectionPool.EVICTION_INTERVAL);
    permits.removeIf(permit -> permit.retainable && permit.isIdleFor(retention));
    return permits.size();
  }

  private int countPermits(Predicate<Permit> predicate) {
    return (int) permits.stream().filter(predicate).count();
  }

  private static boolean hasElapsed(long startNanos, Duration duration) {
    return System.nanoTime() - startNanos >= duration.toNanos();
  }
}
