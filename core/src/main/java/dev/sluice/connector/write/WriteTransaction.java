package dev.sluice.connector.write;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.write.CommitCheck.Outcome;
import dev.sluice.jdbc.Backoff;
import dev.sluice.jdbc.CancellationPoller;
import dev.sluice.jdbc.JdbcConnectionConfig;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Applies writes to one database in one transaction. It creates no object that outlives the
 * transaction, so a killed process leaves nothing to clean up. An interrupt cancels it.
 */
public final class WriteTransaction {
  private static final System.Logger LOG = System.getLogger(WriteTransaction.class.getName());
  private static final int MAX_ATTEMPTS = 3;
  private static final Set<String> DEADLOCK_STATES = Set.of("40001", "40P01");
  private static final long POLL_MILLIS = 200;

  /** The number of cancel requests after which the socket is closed. */
  private static final int MAX_CANCEL_REQUESTS = 10;

  /** Long enough for the server to end a transaction whose COMMIT never arrived. */
  private static final Duration OUTCOME_TIMEOUT =
      Duration.ofSeconds(WriteSettings.IDLE_TIMEOUT_SECONDS + 10L);

  /**
   * A failed attempt.
   *
   * @param commitCheck not null if the transaction may have committed
   */
  private record Failure(
      SQLException error, boolean transactional, @Nullable CommitCheck commitCheck) {}

  private final WriteConnector connector;
  private final TableWriter.Factory writers;

  public WriteTransaction(WriteConnector connector, TableWriter.Factory writers) {
    this.connector = connector;
    this.writers = writers;
  }

  /** Describes a table in the session that a write would have. */
  public TargetTable describeTable(String table, TableWrite.Mode mode) {
    return connector.useConnection(connection -> {
      try {
        TableWriter writer = writers.create(connection);
        writer.begin();
        return writer.describeTable(table, mode);
      } catch (SQLException e) {
        throw new SluiceException(
            ErrorCondition.WRITE_FAILED, "Cannot write to " + describeError(table, e));
      } finally {
        rollBack(connection);
      }
    });
  }

  /** Returns only if every write has been committed. */
  public void commitWrites(List<TableWrite> writes) {
    String tables =
        writes.stream().map(TableWrite::table).distinct().collect(Collectors.joining(", "));
    commitWrites(writes, tables, 1);
  }

  private void commitWrites(List<TableWrite> writes, String tables, int attempt) {
    Failure failure = connector.useConnection(c -> tryCommit(c, writes)).orElse(null);
    if (failure == null) {
      return;
    }
    CommitCheck check = failure.commitCheck();
    Outcome outcome = check == null ? Outcome.ROLLED_BACK : awaitOutcome(check);
    String error = describeError(tables, failure.error());
    if (outcome == Outcome.COMMITTED) {
      return;
    }
    if (outcome == Outcome.ROLLED_BACK) {
      if (attempt == MAX_ATTEMPTS
          || !failure.transactional()
          || !DEADLOCK_STATES.contains(String.valueOf(failure.error().getSQLState()))) {
        throw new SluiceException(
            ErrorCondition.WRITE_FAILED,
            "Cannot write to "
                + error
                + (failure.transactional()
                    ? " The transaction was rolled back."
                    : " The table has no transactions, and may contain some of the rows."));
      }
      commitWrites(writes, tables, attempt + 1);
      return;
    }
    SluiceException unknownOutcome =
        new SluiceException(
            ErrorCondition.WRITE_OUTCOME_UNKNOWN,
            "The outcome of the write is unknown, because COMMIT had no reply from "
                + error
                + " The table has either all of the new rows or none: check it before a retry.");
    if (outcome != Outcome.IDEMPOTENT || attempt == MAX_ATTEMPTS) {
      throw unknownOutcome;
    }
    try {
      commitWrites(writes, tables, attempt + 1);
    } catch (SluiceException e) {
      // The retry's own message would claim that nothing has changed.
      LOG.log(System.Logger.Level.INFO, e.getMessage());
      throw unknownOutcome;
    }
  }

  private Optional<Failure> tryCommit(Connection connection, List<TableWrite> writes) {
    TableWriter writer;
    try {
      writer = writers.create(connection);
    } catch (SQLException e) {
      return Optional.of(new Failure(e, true, null));
    }
    Future<?> cancellation = cancelOnInterrupt(connection, writer);
    CommitCheck check = null;
    boolean committed = false;
    try {
      writer.begin();
      for (TableWrite write : writes) {
        writer.write(write);
      }
      CommitCheck preparedCheck = writer.prepareCommit();
      if (Thread.currentThread().isInterrupted()) {
        throw new SQLException("the statement was cancelled", "57014");
      }
      check = preparedCheck;
      if (!connection.getAutoCommit()) {
        connection.commit();
      }
      committed = true;
      return Optional.empty();
    } catch (SQLException e) {
      return Optional.of(new Failure(e, writer.isTransactional(), isRejection(e) ? null : check));
    } finally {
      if (!committed) {
        rollBack(connection);
      }
      cancellation.cancel(false);
    }
  }

  /**
   * Returns whether the server itself reported a data error, a constraint violation or a rollback.
   */
  private static boolean isRejection(SQLException error) {
    return String.valueOf(error.getSQLState()).matches("(22|23|P0)...|40(?!003)...");
  }

  private Future<?> cancelOnInterrupt(Connection connection, TableWriter writer) {
    Thread caller = Thread.currentThread();
    AtomicInteger requestCount = new AtomicInteger();
    return CancellationPoller.schedulePolling(() -> {
      if (!caller.isInterrupted() || !writer.isCancellable()) {
        return;
      }
      try {
        if (requestCount.incrementAndGet() > MAX_CANCEL_REQUESTS) {
          connection.abort(Runnable::run);
        } else {
          writer.cancelStatement();
        }
      } catch (SQLException e) {
        LOG.log(System.Logger.Level.DEBUG, () -> connector.getEndpoint().describeError(e));
      }
    });
  }

  /** Some drivers commit when a connection is closed. */
  private void rollBack(Connection connection) {
    try {
      if (!connection.isClosed() && !connection.getAutoCommit()) {
        connection.rollback();
      }
    } catch (SQLException e) {
      LOG.log(System.Logger.Level.DEBUG, () -> connector.getEndpoint().describeError(e));
    }
  }

  private Outcome awaitOutcome(CommitCheck check) {
    long deadlineNanos = System.nanoTime() + OUTCOME_TIMEOUT.toNanos();
    Backoff reconnectBackoff = new Backoff();
    try {
      while (System.nanoTime() - deadlineNanos < 0) {
        Optional<Outcome> outcome = queryOutcome(check);
        if (outcome.isEmpty()) {
          if (!reconnectBackoff.awaitRetry()) {
            break;
          }
        } else if (outcome.get() == Outcome.IN_PROGRESS) {
          Thread.sleep(POLL_MILLIS);
        } else {
          return outcome.get();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return Outcome.UNKNOWN;
  }

  /** Returns empty if the server cannot be queried. */
  private Optional<Outcome> queryOutcome(CommitCheck check) {
    try {
      return connector.useConnection(connection -> {
        try {
          return Optional.of(check.getOutcome(connection));
        } catch (SQLException e) {
          throw new SluiceException(
              ErrorCondition.FAILED_JDBC, connector.getEndpoint().describeError(e));
        }
      });
    } catch (SluiceException e) {
      LOG.log(
          System.Logger.Level.INFO, "Cannot query the outcome of a commit: " + e.getRawMessage());
      return Optional.empty();
    }
  }

  private String describeError(String tables, SQLException error) {
    // The message of a batch's exception quotes its statement; the next one has the cause.
    SQLException cause = Objects.requireNonNullElse(error.getNextException(), error);
    JdbcConnectionConfig endpoint = connector.getEndpoint();
    return "%s on %s: %s (SQLSTATE %s)."
        .formatted(tables, endpoint.label(), endpoint.describeError(cause), cause.getSQLState());
  }
}
