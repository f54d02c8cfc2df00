package dev.sluice.scan.lease;

import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.connector.SharedTransaction;
import dev.sluice.connector.SnapshotVerifier;
import dev.sluice.connector.SnapshotVerifier.CommitPosition;
import dev.sluice.connector.SnapshotVerifier.UnverifiedSnapshotException;
import dev.sluice.jdbc.Backoff;
import dev.sluice.jdbc.ConnectionLimiter.Permit;
import dev.sluice.jdbc.DaemonThreadFactory;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import java.util.stream.Stream;

/** Opens further connections whose snapshots provably equal that of a primary connection. */
final class SecondaryConnections implements AutoCloseable {
  private static final int MAX_ATTEMPTS = 4;

  private final BorrowedConnection primary;
  private final ParallelReads reads;
  private final RemoteDataSource source;
  private final SnapshotVerifier verifier;

  /** The connections that {@link #close} must discard. */
  private final List<BorrowedConnection> secondaries = new ArrayList<>();

  SecondaryConnections(BorrowedConnection primary, ParallelReads reads) {
    this.primary = primary;
    this.reads = reads;
    this.source = primary.source();
    this.verifier = source.getClient().getSnapshotVerifier().orElseThrow();
  }

  /**
   * Returns the transaction of each connection, which the caller then owns. After a failure, the
   * primary connection may be in any transaction.
   */
  Map<BorrowedConnection, SharedTransaction> beginTransactions()
      throws SQLException, InterruptedException {
    borrowSecondaries();
    Backoff backoff = new Backoff();
    for (int attempt = 1; ; attempt++) {
      try {
        Map<BorrowedConnection, SharedTransaction> transactions =
            beginTransactionsAt(verifier.findStablePosition(primary.connection(), reads.tables()));
        secondaries.clear();
        return transactions;
      } catch (UnverifiedSnapshotException e) {
        if (!e.isRetryable() || attempt == MAX_ATTEMPTS || !backoff.awaitRetry()) {
          throw e;
        }
      }
    }
  }

  private void borrowSecondaries() throws UnverifiedSnapshotException {
    List<Permit> permits =
        Stream.generate(() -> source.getLimiter().tryAcquireSecondary(primary.permit()))
            .limit(reads.connectionCount())
            .flatMap(Optional::stream)
            .toList();
    runConcurrently(permits, this::tryBorrow).stream()
        .flatMap(Optional::stream)
        .forEach(secondaries::add);
    if (secondaries.isEmpty()) {
      throw new UnverifiedSnapshotException("no other connection was available", false);
    }
  }

  private Optional<BorrowedConnection> tryBorrow(Permit permit) {
    try {
      return Optional.of(BorrowedConnection.borrow(source, permit));
    } catch (SluiceException e) {
      return Optional.empty();
    }
  }

  private Map<BorrowedConnection, SharedTransaction> beginTransactionsAt(CommitPosition position)
      throws SQLException {
    Map<BorrowedConnection, SharedTransaction> transactions = new ConcurrentHashMap<>();
    Optional<SQLException> failure =
        runConcurrently(
                Stream.concat(Stream.of(primary), secondaries.stream()).toList(),
                borrowed -> {
                  try {
                    transactions.put(
                        borrowed,
                        verifier.beginTransactionAt(
                            borrowed.connection(), position, reads.tables()));
                    return Optional.<SQLException>empty();
                  } catch (SQLException e) {
                    return Optional.of(e);
                  }
                })
            .stream()
            .flatMap(Optional::stream)
            .findFirst();
    if (failure.isPresent()) {
      throw failure.get();
    }
    return transactions;
  }

  /**
   * Unlike {@code ParallelTasks}, waits for every task even if interrupted, so that no connection
   * leaks or is still in use. The connect and lock timeouts bound the wait.
   */
  private static <T, R> List<R> runConcurrently(List<T> items, Function<T, R> task) {
    ThreadFactory threadFactory = DaemonThreadFactory.withName("sluice-secondary-connection");
    Executor executor = runnable -> threadFactory.newThread(runnable).start();
    List<CompletableFuture<R>> futures =
        items.stream()
            .map(item -> CompletableFuture.supplyAsync(() -> task.apply(item), executor))
            .toList();
    return futures.stream().map(CompletableFuture::join).toList();
  }

  @Override
  public void close() {
    secondaries.forEach(BorrowedConnection::discard);
  }
}
