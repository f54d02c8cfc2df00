package dev.sluice.scan.reader.postgresql;

import dev.sluice.scan.RowStream;
import dev.sluice.scan.vector.ColumnWriter;
import dev.sluice.scan.vector.EncodedRows;
import dev.sluice.shim.jdbc.JdbcDriverReflection;
import dev.sluice.shim.postgresql.PgJdbcCopyOut;
import dev.sluice.shim.postgresql.PgJdbcInputBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Streams the rows of PostgreSQL's binary COPY, in which each message is one row. */
final class PostgresCopyRowStream implements RowStream {
  /** The size of the signature and the flags, which precede the length of the header extension. */
  private static final int HEADER_BYTES = 15;

  private final Connection connection;
  private final ColumnWriter[] writers;
  private final EncodedRows rows = new EncodedRows();
  private @Nullable PgJdbcCopyOut copy;
  private @Nullable BufferedRowCursor bufferedRows;
  private boolean headerRead;

  PostgresCopyRowStream(Connection connection, ColumnWriter[] writers) {
    this.connection = connection;
    this.writers = writers;
  }

  @Override
  public void executeQuery(String sql) throws SQLException {
    bufferedRows = PgJdbcInputBuffer.of(connection).map(BufferedRowCursor::new).orElse(null);
    copy = PgJdbcCopyOut.startCopy(connection, "COPY (" + sql + ") TO STDOUT (FORMAT binary)");
  }

  @Override
  public int readRow(int rowIndex) throws SQLException {
    BufferedRowCursor cursor = bufferedRows;
    int bufferedOffset = cursor == null ? -1 : cursor.consumeRow();
    if (cursor != null && bufferedOffset >= 0) {
      return addRow(rowIndex, cursor.getBytes(), bufferedOffset, cursor.getPosition());
    }
    byte[] message = readMessage();
    if (message == null) {
      throw new SQLException("The COPY data ended without a trailer.", "08P01");
    }
    int start = 0;
    if (!headerRead) {
      headerRead = true;
      start = HEADER_BYTES + Integer.BYTES + PostgresBinaryDecoder.readInt(message, HEADER_BYTES);
    }
    return addRow(rowIndex, message, start, message.length);
  }

  private int addRow(int rowIndex, byte[] message, int start, int end) {
    if (PostgresBinaryDecoder.readShort(message, start) < 0) {
      return -1;
    }
    rows.putRow(rowIndex, message, start + Short.BYTES, end - start - Short.BYTES);
    return end - start;
  }

  @Override
  public void finishBatch(int rowCount) {
    rows.decodeRows(writers, rowCount, PostgresBinaryDecoder::decodeColumn);
  }

  private byte @Nullable [] readMessage() throws SQLException {
    try {
      BufferedRowCursor cursor = bufferedRows;
      if (cursor != null) {
        cursor.releaseBuffer();
      }
      byte[] message = Objects.requireNonNull(copy).readMessage();
      if (cursor != null) {
        cursor.acquireBuffer();
      }
      return message;
    } catch (IllegalAccessException | RuntimeException e) {
      throw JdbcDriverReflection.toSqlException(e);
    }
  }

  @Override
  public void cancelQuery() throws SQLException {
    PgJdbcCopyOut.cancelQuery(connection);
  }

  @Override
  public void finishQuery() throws SQLException {
    if (readMessage() != null) {
      throw new SQLException("The server sent COPY data after the trailer.", "08P01");
    }
  }
}
