package dev.sluice.scan.lease;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.PlannerHint;
import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.connector.ScanStatement;
import dev.sluice.connector.TableRewrittenException;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.jdbc.Backoff;
import dev.sluice.jdbc.ConnectionLimiter.Permit;
import dev.sluice.jdbc.ConnectionLimiter.Requester;
import dev.sluice.jdbc.ConnectionRefusedException;
import dev.sluice.jdbc.JdbcConnectionConfig;
import dev.sluice.jdbc.JdbcConnectionPool;
import dev.sluice.scan.RemoteReadException;
import dev.sluice.scan.ScanState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot that stays open until its owner closes it. Queries on the Spark driver read it, and so
 * do the scans of any number of Spark statements.
 */
public final class PinnedSnapshot implements AutoCloseable {
  private final RemoteDataSource source;
  private final String statementId = UUID.randomUUID().toString();

  /** A scan of each locked table, by the table's SQL name. */
  private final Map<String, ScanStatement> tableScans = new LinkedHashMap<>();

  private @Nullable SnapshotConnection connection;
  private int readerCount;
  private boolean isClosed;

  private PinnedSnapshot(RemoteDataSource source) {
    this.source = source;
  }

  /**
   * Locks {@code tables}, and takes the snapshot. Their columns may have changed before the locks,
   * so the caller must describe them again.
   */
  public static PinnedSnapshot open(RemoteDataSource source, List<RemoteTableHandle> tables) {
    return open(source, tables, 1);
  }

  /** Also tries to open secondary connections, if {@code parallelism} is more than 1. */
  public static PinnedSnapshot open(
      RemoteDataSource source, List<RemoteTableHandle> tables, int parallelism) {
    PinnedSnapshot snapshot = new PinnedSnapshot(source);
    for (RemoteTableHandle table : tables) {
      var reference =
          new ScanStatement.TableReference(
              table, source.getMetadata().checkUnchanged(table, Set.of(), true));
      snapshot.tableScans.put(
          table.sql(),
          new ScanStatement(
              "SELECT * FROM " + table.sql(), 1, List.of(reference), PlannerHint.NONE, false));
    }
    snapshot.setConnection(
        SneakyThrows.call(() -> snapshot.openConnection(new ParallelReads(tables, parallelism))));
    return snapshot;
  }

  private SnapshotConnection openConnection(ParallelReads parallelReads)
      throws InterruptedException {
    List<ScanStatement> scans = List.copyOf(tableScans.values());
    Backoff backoff = new Backoff();
    for (boolean mayReconnect = true; ; ) {
      try {
        return SnapshotConnection.openConnection(
            source, scans, parallelReads, createRequester(), this::close);
      } catch (ConnectionRefusedException e) {
        if (!backoff.awaitRetry()) {
          throw e;
        }
      } catch (SQLException e) {
        if (!mayReconnect || !JdbcConnectionPool.isDisconnection(e)) {
          boolean isSchemaChange =
              source.getClient().planRead(scans.get(0)).findRetryReason(e).isPresent();
          throw toError(
              scans.size() == 1 ? getTableName(scans.get(0)) : scans.size() + " tables",
              e,
              isSchemaChange);
        }
        mayReconnect = false;
      }
    }
  }

  /**
   * Runs {@code queries}, which read {@code table}, in this snapshot. They run on a connection of
   * their own if one can import the snapshot.
   */
  public <T> T runQueries(
      RemoteTableHandle table, JdbcConnectionPool.ConnectionCallback<T> queries) {
    ScanStatement scan = Objects.requireNonNull(tableScans.get(table.sql()));
    SnapshotConnection snapshot = acquireConnection();
    try {
      Optional<ReadTransaction> parallelRead = snapshot.planParallelRead(scan);
      while (true) {
        Permit permit =
            parallelRead.isPresent()
                ? snapshot.acquirePermit(table.name(), createRequester(), false)
                : snapshot.acquireSnapshotPermit(table.name(), createRequester(), scan);
        try {
          Optional<SnapshotConnection> member = snapshot.findConnection(permit);
          if (member.isPresent()) {
            return member.get().runNested(scan, queries);
          }
          Optional<T> result = tryRunImported(snapshot, parallelRead.orElseThrow(), queries);
          if (result.isPresent()) {
            return result.get();
          }
          parallelRead = Optional.empty();
        } finally {
          permit.release();
        }
      }
    } catch (SQLException e) {
      throw toError(table.name(), e, false);
    } catch (InterruptedException e) {
      throw SneakyThrows.rethrow(e);
    } finally {
      releaseConnection();
    }
  }

  /** Returns empty if only the snapshot's own connection can run {@code queries}. */
  private <T> Optional<T> tryRunImported(
      SnapshotConnection snapshot,
      ReadTransaction transaction,
      JdbcConnectionPool.ConnectionCallback<T> queries)
      throws SQLException {
    JdbcConnectionPool pool = source.getConnectionPool();
    Connection reader;
    try {
      reader = pool.borrow(source.getConnectionConfig());
    } catch (ConnectionRefusedException e) {
      source.getLimiter().reportRefusal();
      return Optional.empty();
    }
    boolean isOpen = false;
    try {
      transaction.open(reader);
      isOpen = true;
      T result = queries.apply(reader);
      transaction.close(reader);
      pool.release(source.getConnectionConfig(), reader);
      return Optional.of(result);
    } catch (SQLException e) {
      pool.discard(source.getConnectionConfig(), reader);
      if (isOpen) {
        throw e;
      }
      if (ConnectionRefusedException.isConnectionLimitError(e)) {
        source.getLimiter().reportRefusal();
      } else if (transaction
          .findRetryReason(e)
          .equals(Optional.of(ReadTransaction.RetryReason.LOCK_TIMEOUT))) {
        snapshot.reportBlockedReader();
      }
      return Optional.empty();
    } catch (RuntimeException e) {
      pool.discard(source.getConnectionConfig(), reader);
      throw e;
    }
  }

  private SluiceException toError(String tableNames, SQLException failure, boolean isSchemaChange) {
    JdbcConnectionConfig endpoint = source.getConnectionConfig();
    return new SluiceException(
        isSchemaChange || failure instanceof TableRewrittenException
            ? ErrorCondition.CONCURRENT_MODIFICATION
            : ErrorCondition.FAILED_JDBC,
        "Cannot read %s on %s: %s"
            .formatted(tableNames, endpoint.label(), endpoint.describeError(failure)));
  }

  private static String getTableName(ScanStatement scan) {
    return scan.tables().get(0).table().name();
  }

  /**
   * The limiter takes requests with one task ID for one thread's. Spark's task IDs are not
   * negative.
   */
  private Requester createRequester() {
    return new Requester(
        statementId, -2 - CatalystUtils.newExprId(), "", source.getConnectionConfig());
  }

  /** Returns how many queries the snapshot's own connections can run at once. */
  public synchronized int getParallelism() {
    return connection == null ? 1 : connection.getParallelism();
  }

  String getStatementId() {
    return statementId;
  }

  /** A source that cannot export a snapshot would give each partition its own. */
  ScanStatement getStatement(ScanState scanState) {
    ScanStatement scan = scanState.getStatementInSnapshot(List.copyOf(tableScans.values()));
    return new ScanStatement(
        scan.sql(), scan.columnCount(), scan.tables(), scan.plannerHint(), false);
  }

  private synchronized void setConnection(SnapshotConnection openConnection) {
    connection = openConnection;
  }

  /** Keeps the connection open until {@link #releaseConnection}. */
  synchronized SnapshotConnection acquireConnection() {
    if (isClosed || connection == null) {
      throw RemoteReadException.createSnapshotLostError(
          "The snapshot on %s was released, because its statement ended or max_connections=%s left no connection for another read."
              .formatted(
                  source.getConnectionConfig().label(), source.getOptions().getMaxConnections()));
    }
    readerCount++;
    return connection;
  }

  synchronized void releaseConnection() {
    readerCount--;
    closeIfUnused();
  }

  @Override
  public synchronized void close() {
    isClosed = true;
    closeIfUnused();
  }

  private void closeIfUnused() {
    if (isClosed && readerCount == 0 && connection != null) {
      connection.close();
    }
  }
}
