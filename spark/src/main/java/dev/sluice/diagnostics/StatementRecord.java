package dev.sluice.diagnostics;

import dev.sluice.common.redact.StatementRedactor;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The metrics of one statement, with those of all the queries that it runs. It references no plan
 * and no session, except through the {@link StatementProfile} of a running EXPLAIN ANALYZE.
 */
public final class StatementRecord {
  static final int MAX_TEXT_LENGTH = 10_000;
  private static final int MAX_REMOTE_STATEMENTS = 100;

  /** An estimate of the fields and object headers of a record, or of a remote statement. */
  private static final int OVERHEAD_BYTES = 400;

  /**
   * The state of a record at one time.
   *
   * @param fetchTotals includes the remote statements that exceed the limit of the list
   */
  record Snapshot(
      long id,
      String sessionId,
      String text,
      Instant startTime,
      long elapsedNanos,
      boolean isRunning,
      Optional<StatementFailure> failure,
      RemoteStatement.Metrics fetchTotals,
      List<RemoteStatement> remoteStatements) {}

  private final QueryHistory history;
  private final long id;
  private final String sessionId;
  private final Map<Object, RemoteStatement> remoteStatements = new LinkedHashMap<>();
  private RemoteStatement.Metrics fetchTotals = RemoteStatement.Metrics.NONE;
  private String text;
  private Instant startTime = Instant.now();
  private long phaseStartNanos = System.nanoTime();
  private long elapsedNanos;
  private boolean isRunning = true;
  private @Nullable StatementFailure failure;
  private volatile @Nullable StatementProfile profile;

  /** {@code text} must be redacted. */
  StatementRecord(QueryHistory history, String sessionId, String text) {
    this.history = history;
    this.id = history.allocateId();
    this.sessionId = sessionId;
    this.text = text;
  }

  static String redactText(String text) {
    return StatementRedactor.redactSparkSql(text.strip(), MAX_TEXT_LENGTH);
  }

  /**
   * Adds {@code increment} to the metrics of a remote statement.
   *
   * @param key identifies the remote statement, and must not reference a plan
   */
  public void recordRemoteStatement(
      Object key, Supplier<RemoteStatement> factory, RemoteStatement.Metrics increment) {
    synchronized (this) {
      RemoteStatement statement = remoteStatements.get(key);
      boolean isListed = statement != null || remoteStatements.size() < MAX_REMOTE_STATEMENTS;
      statement = statement == null ? factory.get() : statement;
      if (isListed) {
        remoteStatements.put(key, statement.plusMetrics(increment));
      }
      if (!statement.isWrite()) {
        fetchTotals = fetchTotals.plus(increment);
      }
    }
    history.updateRecord(this);
  }

  /** Returns the remote statements in the order in which they started. */
  public synchronized List<RemoteStatement> getRemoteStatements() {
    return List.copyOf(remoteStatements.values());
  }

  /** Runs {@code action}, and collects the plans and writes of its queries in {@code target}. */
  public <T> T runWithProfile(StatementProfile target, Supplier<T> action) {
    profile = target;
    try {
      return action.get();
    } finally {
      profile = null;
    }
  }

  public Optional<StatementProfile> findProfile() {
    return Optional.ofNullable(profile);
  }

  long getId() {
    return id;
  }

  synchronized String getText() {
    return text;
  }

  synchronized void setText(String redactedText) {
    text = redactedText;
  }

  /** Continues after analysis. The time for which the statement was idle does not count. */
  synchronized void startExecution() {
    startTime = Instant.now().minusNanos(elapsedNanos);
    phaseStartNanos = System.nanoTime();
    isRunning = true;
  }

  /** Ends parsing and analysis, which began when the record was created. */
  void finishAnalysis(@Nullable StatementFailure cause) {
    synchronized (this) {
      elapsedNanos = System.nanoTime() - phaseStartNanos;
      isRunning = false;
      failure = cause;
    }
    history.updateRecord(this);
  }

  /** {@code executionNanos} includes the planning that preceded {@link #startExecution}. */
  void finishExecution(long executionNanos, @Nullable StatementFailure cause) {
    synchronized (this) {
      elapsedNanos += executionNanos;
      startTime = Instant.now().minusNanos(elapsedNanos);
      isRunning = false;
      failure = cause;
    }
    history.updateRecord(this);
  }

  synchronized boolean isRunning() {
    return isRunning;
  }

  /** Counts two bytes for each character, which is the most that a string needs. */
  synchronized long estimateSize() {
    long size = OVERHEAD_BYTES + 2L * text.length();
    if (failure != null) {
      size += 2L * String.valueOf(failure.message()).length();
    }
    for (RemoteStatement statement : remoteStatements.values()) {
      size += OVERHEAD_BYTES + 2L * (statement.sql().length() + statement.description().length());
    }
    return size;
  }

  synchronized Snapshot takeSnapshot() {
    return new Snapshot(
        id,
        sessionId,
        text,
        startTime,
        elapsedNanos + (isRunning ? System.nanoTime() - phaseStartNanos : 0),
        isRunning,
        Optional.ofNullable(failure).filter(unused -> !isRunning),
        fetchTotals,
        getRemoteStatements());
  }
}
