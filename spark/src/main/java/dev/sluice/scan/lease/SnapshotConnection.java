package dev.sluice.scan.lease;

import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.connector.ScanStatement;
import dev.sluice.connector.SharedTransaction;
import dev.sluice.connector.SnapshotVerifier.UnverifiedSnapshotException;
import dev.sluice.jdbc.ConnectionLimiter.Permit;
import dev.sluice.jdbc.ConnectionLimiter.Requester;
import dev.sluice.jdbc.JdbcConnectionPool;
import dev.sluice.scan.BatchRelay;
import dev.sluice.scan.RemoteReadException;
import dev.sluice.scan.ScanState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection that holds a snapshot, with its permit and its transaction. If the source cannot
 * export a snapshot, this primary connection may have secondary ones, whose snapshots equal its
 * own.
 */
final class SnapshotConnection {
  private final UUID id = UUID.randomUUID();
  private final BorrowedConnection borrowed;
  private final RemoteDataSource source;
  private final Permit permit;
  private final Connection connection;
  private final SharedTransaction transaction;
  private final Sharing sharing;

  /** The groups whose tables the transaction has locked, with their verified scans. */
  private final Map<ScanGroup, List<ScanStatement>> groups = new HashMap<>();

  private volatile boolean blocksOtherConnections;
  private volatile boolean broken;
  private boolean closed;

  /**
   * The secondary connections, and the reads whose tables they have locked.
   *
   * @param description the text for EXPLAIN, or "" if no secondary connection was requested
   */
  private record Sharing(
      List<SnapshotConnection> secondaries, ParallelReads reads, String description) {
    static final Sharing NONE = new Sharing(List.of(), ParallelReads.NONE, "");

    static Sharing ofFailure(ParallelReads reads, @Nullable String reason) {
      return new Sharing(List.of(), reads, "one connection, because " + reason);
    }
  }

  private SnapshotConnection(
      BorrowedConnection borrowed, SharedTransaction transaction, Sharing sharing) {
    this.borrowed = borrowed;
    this.source = borrowed.source();
    this.permit = borrowed.permit();
    this.connection = borrowed.connection();
    this.transaction = transaction;
    this.sharing = sharing;
  }

  static SnapshotConnection openConnection(
      ScanState scanState,
      List<ScanStatement> scans,
      Requester taskRequester,
      Runnable revocationHandler)
      throws SQLException, InterruptedException {
    SnapshotConnection connection =
        openConnection(
            scanState.getSource(),
            scans,
            scanState.getParallelReads(),
            taskRequester,
            revocationHandler);
    connection.groups.put(scanState.getGroup(), scans);
    return connection;
  }

  static SnapshotConnection openConnection(
      RemoteDataSource source,
      List<ScanStatement> scans,
      ParallelReads parallelReads,
      Requester taskRequester,
      Runnable revocationHandler)
      throws SQLException, InterruptedException {
    Requester driverRequester =
        new Requester(
            taskRequester.statementId(), taskRequester.taskId(), "", taskRequester.config());
    BorrowedConnection primary =
        BorrowedConnection.borrow(
            source, source.getLimiter().acquireForRead(driverRequester, null, false).orElseThrow());
    try {
      SnapshotConnection snapshot =
          parallelReads.connectionCount() > 1
              ? beginWithSecondaries(primary, scans, parallelReads)
              : beginAlone(primary, scans, Sharing.NONE);
      primary.permit().pin(revocationHandler);
      return snapshot;
    } catch (SQLException | InterruptedException | RuntimeException e) {
      primary.discard();
      throw e;
    }
  }

  private static SnapshotConnection beginAlone(
      BorrowedConnection primary, List<ScanStatement> scans, Sharing sharing) throws SQLException {
    return new SnapshotConnection(
        primary,
        primary.source().getClient().beginSharedTransaction(primary.connection(), scans),
        sharing);
  }

  /** Any failure leaves the reads to the primary connection, in a new transaction. */
  private static SnapshotConnection beginWithSecondaries(
      BorrowedConnection primary, List<ScanStatement> scans, ParallelReads reads)
      throws SQLException, InterruptedException {
    Map<BorrowedConnection, SharedTransaction> transactions;
    try (SecondaryConnections opener = new SecondaryConnections(primary, reads)) {
      transactions = opener.beginTransactions();
    } catch (UnverifiedSnapshotException e) {
      return beginAlone(primary, scans, Sharing.ofFailure(reads, e.getMessage()));
    } catch (SQLException e) {
      String error = primary.source().getConnectionConfig().describeError(e);
      return beginAlone(primary, scans, Sharing.ofFailure(reads, "of the error: " + error));
    }
    SharedTransaction primaryTransaction = Objects.requireNonNull(transactions.remove(primary));
    List<SnapshotConnection> secondaries =
        transactions.entrySet().stream()
            .map(entry -> new SnapshotConnection(entry.getKey(), entry.getValue(), Sharing.NONE))
            .toList();
    secondaries.forEach(secondary -> secondary.permit.pin(secondary::close));
    String description =
        (secondaries.size() + 1)
            + " connections, because nothing committed between their snapshots";
    return new SnapshotConnection(
        primary, primaryTransaction, new Sharing(secondaries, reads, description));
  }

  /** Locks the tables of the scan's group unless they are locked, and returns the group's scans. */
  List<ScanStatement> includeScanGroup(ScanState scanState, Requester requester)
      throws InterruptedException {
    List<ScanStatement> scans = groups.get(scanState.getGroup());
    if (scans == null) {
      scans = scanState.getGroup().verifyScans(scanState.isFirstExecution());
      Permit exclusivePermit = acquirePermit(scanState.describeTables(), requester, true);
      try {
        transaction.addScans(scans);
      } catch (SQLException e) {
        abortConnection();
        throw RemoteReadException.ofSnapshotConnection(
            e, scanState.getReaderConfig(), source.getConnectionConfig());
      } finally {
        exclusivePermit.release();
      }
      groups.put(scanState.getGroup(), scans);
    }
    return scans;
  }

  /** Waits for a permit for another connection, or for exclusive use of this one. */
  Permit acquirePermit(String tableNames, Requester requester, boolean thisConnectionOnly)
      throws InterruptedException {
    return source
        .getLimiter()
        .acquireForRead(requester, permit, thisConnectionOnly)
        .orElseThrow(() ->
            RemoteReadException.createSnapshotLostError(tableNames, source.getConnectionConfig()));
  }

  /** Waits for exclusive use of a connection that has this snapshot and can run {@code scan}. */
  Permit acquireSnapshotPermit(String tableNames, Requester requester, ScanStatement scan)
      throws InterruptedException {
    if (sharing.secondaries().isEmpty() || !sharing.reads().containsTables(scan)) {
      return acquirePermit(tableNames, requester, true);
    }
    return source
        .getLimiter()
        .acquireInSnapshot(requester, permit)
        .orElseThrow(() ->
            RemoteReadException.createSnapshotLostError(tableNames, source.getConnectionConfig()));
  }

  /** Returns the primary or secondary connection of {@code grantedPermit}, if it belongs to one. */
  Optional<SnapshotConnection> findConnection(Permit grantedPermit) {
    return Stream.concat(Stream.of(this), sharing.secondaries().stream())
        .filter(member -> member.permit.equals(grantedPermit))
        .findFirst();
  }

  /** Returns how many reads the connections of this snapshot can run at once. */
  int getParallelism() {
    return sharing.secondaries().isEmpty() ? 1 : Math.max(2, sharing.secondaries().size());
  }

  /** Returns how many connections can run {@code scan}, and why. */
  String describeSharing(ScanStatement scan) {
    return sharing.reads().containsTables(scan)
        ? sharing.description()
        : "one connection, because the snapshot was taken for other scans";
  }

  /** The caller must have exclusive use of this connection. */
  Connection getJdbcConnection() {
    return connection;
  }

  UUID getId() {
    return id;
  }

  void markStatementEnded() {
    permit.markStatementEnded();
  }

  Optional<ReadTransaction> planParallelRead(ScanStatement scan) {
    return blocksOtherConnections ? Optional.empty() : transaction.planParallelRead(scan);
  }

  ReadTransaction planNestedRead(ScanStatement scan) {
    return transaction.planNestedRead(scan);
  }

  /** DDL waits for this connection's locks, and other connections would queue behind the DDL. */
  void reportBlockedReader() {
    blocksOtherConnections = true;
  }

  /** Runs a relay. The caller has exclusive use of this connection. */
  void runRelay(BatchRelay relay, ConnectionLease lease) throws InterruptedException {
    try {
      relay.runStatement(lease, connection);
    } catch (SQLException e) {
      abortConnection();
    } catch (RuntimeException | InterruptedException e) {
      abortConnection();
      throw e;
    }
  }

  /** Runs {@code queries} as {@code scan}. The caller has exclusive use of this connection. */
  <T> T runNested(ScanStatement scan, JdbcConnectionPool.ConnectionCallback<T> queries)
      throws SQLException {
    ReadTransaction nestedRead = planNestedRead(scan);
    try {
      nestedRead.open(connection);
    } catch (SQLException e) {
      abortConnection();
      throw e;
    }
    T result;
    try {
      result = queries.apply(connection);
    } catch (SQLException | RuntimeException e) {
      try {
        nestedRead.abort(connection);
      } catch (SQLException abortFailure) {
        abortConnection();
      }
      throw e;
    }
    try {
      nestedRead.close(connection);
    } catch (SQLException e) {
      abortConnection();
      throw e;
    }
    return result;
  }

  /**
   * If this is the primary connection, tasks that have imported the snapshot continue, and all
   * other tasks fail.
   */
  void abortConnection() {
    broken = true;
    close();
  }

  synchronized boolean isClosed() {
    return closed;
  }

  synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    // A secondary connection can be in use only if this one is broken.
    sharing
        .secondaries()
        .forEach(broken ? SnapshotConnection::abortConnection : SnapshotConnection::close);
    try {
      if (!broken) {
        transaction.close();
      }
    } catch (SQLException e) {
      broken = true;
    } finally {
      if (broken) {
        borrowed.discard();
      } else {
        borrowed.release();
      }
    }
  }
}
