package dev.sluice.connector.mysql;

import dev.sluice.jdbc.DaemonThreadFactory;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Sends VALUES lists as batches of MariaDB's bulk protocol, which halves the server's time. A
 * second thread binds each chunk while the server inserts the previous one.
 */
final class BulkInserter {
  /** Inserts a chunk as the text of a statement. */
  interface TextInserter {
    void insertChunk(byte[] chunk) throws SQLException;
  }

  /** A chunk that is being bound to {@code statement}. The row count is 0 if it cannot be. */
  @SuppressWarnings("ArrayRecordComponent") // A batch is never compared.
  private record Batch(
      byte[] chunk, PreparedStatement statement, CompletableFuture<Integer> rowCount) {}

  private final Connection connection;
  private final String sql;
  private final int columnCount;
  private final TextInserter textInserter;
  private boolean isProtocolChecked;
  private boolean isProtocolUsed = true;

  /** {@code prefix} is the text of the INSERT before its VALUES list. */
  BulkInserter(Connection connection, String prefix, int columnCount, TextInserter textInserter) {
    this.connection = connection;
    this.sql = prefix + "(" + String.join(",", Collections.nCopies(columnCount, "?")) + ")";
    this.columnCount = columnCount;
    this.textInserter = textInserter;
  }

  /**
   * The server rejects a bulk statement if it logs statements, and before the fix of MDEV-34958 it
   * ran triggers incorrectly for one. A user may not be able to see a table's triggers.
   */
  static boolean isSupported(Connection connection) throws SQLException {
    return connection.getMetaData().getDriverName().startsWith("MariaDB")
        && JdbcQueryRunner.queryRows(
                connection,
                "SELECT VERSION(), @@binlog_format",
                row -> isFixedVersion(row.getString(1)) && !row.getString(2).equals("STATEMENT"))
            .get(0);
  }

  private static boolean isFixedVersion(String versionText) {
    int version = MySqlConnectorFactory.parseVersion(versionText);
    return versionText.contains("MariaDB")
        && switch (version / 100) {
          case 10_05 -> version >= 10_05_28;
          case 10_06 -> version >= 10_06_21;
          case 10_11 -> version >= 10_11_11;
          case 11_04 -> version >= 11_04_05;
          default -> version >= 11_08_01;
        };
  }

  /**
   * Inserts {@code chunks} in order, and leaves the remaining ones if the driver does not use the
   * protocol. After a failure, the caller closes the connection.
   */
  void insertChunks(Iterator<byte[]> chunks) throws SQLException {
    ExecutorService executor =
        Executors.newSingleThreadExecutor(DaemonThreadFactory.withName("sluice-bulk-binder"));
    try {
      Batch batch = startBatch(chunks.next(), executor);
      while (isProtocolUsed && chunks.hasNext()) {
        Batch nextBatch = startBatch(chunks.next(), executor);
        executeBatch(batch);
        batch = nextBatch;
      }
      executeBatch(batch);
    } finally {
      executor.shutdownNow();
    }
  }

  private Batch startBatch(byte[] chunk, ExecutorService executor) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    ValuesListBinder binder = new ValuesListBinder(chunk, columnCount, statement);
    return new Batch(
        chunk, statement, CompletableFuture.supplyAsync(binder::tryBindRows, executor));
  }

  private void executeBatch(Batch batch) throws SQLException {
    int rowCount = batch.rowCount().join();
    try (PreparedStatement statement = batch.statement()) {
      if (rowCount == 0 || !isProtocolUsed) {
        textInserter.insertChunk(batch.chunk());
        return;
      }
      JdbcQueryRunner.executeBatch(statement);
    }
    if (!isProtocolChecked) {
      // A proxy or an option makes the driver send one statement for each row, which is slower than
      // text.
      isProtocolChecked = true;
      long requestCount = ServerStatus.sumSessionCounters(connection, "Com_stmt_execute");
      isProtocolUsed = requestCount > 0 && requestCount < rowCount;
    }
  }
}
