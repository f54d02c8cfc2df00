package dev.sluice.scan;

import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.TableRewrittenException;
import dev.sluice.scan.lease.ConnectionLease;
import dev.sluice.scan.vector.ColumnarBatchBuilder;
import java.sql.Connection;
import java.sql.SQLException;

/** Runs one partition's statement on a connection, inside a read transaction. */
final class ActiveStatement {
  private final PartitionRead read;
  private final ConnectionLease lease;
  private final Connection connection;
  private final ColumnarBatchBuilder batchBuilder;
  private ReadTransaction transaction;
  private volatile RowStream stream;
  private boolean opened;
  private boolean deliveredRows;
  private volatile boolean complete;

  ActiveStatement(
      PartitionRead read,
      ConnectionLease lease,
      Connection connection,
      ColumnarBatchBuilder batchBuilder) {
    this.read = read;
    this.lease = lease;
    this.connection = connection;
    this.batchBuilder = batchBuilder;
    this.transaction = lease.transaction();
    this.stream = createStream();
  }

  private RowStream createStream() {
    return read.streamFactory()
        .createStream(
            new RowStream.Context(
                connection, lease.endpoint(), batchBuilder.writers, read.config().fetchSize()));
  }

  /** Reads the next batch, and returns whether more rows may follow. */
  boolean fillBatch() throws SQLException {
    while (true) {
      try {
        if (!opened) {
          transaction.open(connection);
          stream.executeQuery(lease.sqlPrefix() + read.partition().sql());
          opened = true;
        }
        if (!batchBuilder.fillBatch(stream)) {
          stream.finishQuery();
          transaction.close(connection);
          complete = true;
        }
        deliveredRows = true;
        return !complete;
      } catch (TableRewrittenException e) {
        transaction = e.getRetry().filter(retryTransaction -> !deliveredRows).orElseThrow(() -> e);
        stream = createStream();
        opened = false;
        batchBuilder.resetCounts();
      }
    }
  }

  boolean isComplete() {
    return complete;
  }

  /** Sends a cancel request to the server. Any thread may call this method at any time. */
  void cancelStatement() throws SQLException {
    stream.cancelQuery();
  }

  /**
   * Makes the connection usable again after {@link #cancelStatement}.
   *
   * @param failed whether {@link #fillBatch} has thrown, in which case no rows remain to be read
   */
  void abortTransaction(boolean failed) throws SQLException {
    if (!failed) {
      discardRemainingRows();
    }
    transaction.abort(connection);
  }

  private void discardRemainingRows() {
    while (true) {
      try {
        if (!batchBuilder.fillBatch(stream)) {
          stream.finishQuery();
          return;
        }
      } catch (SQLException cancellation) {
        return;
      } catch (RemoteReadException undecodableValue) {
        batchBuilder.resetCounts();
      }
    }
  }
}
