package dev.sluice.scan.reader.mysql;

import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.scan.RowStream;
import dev.sluice.scan.vector.ColumnWriter;
import dev.sluice.scan.vector.EncodedRows;
import dev.sluice.shim.mysql.MariaDbConnections;
import dev.sluice.shim.mysql.MariaDbRowPacket;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Streams the text rows of MySQL's protocol, through Connector/J or MariaDB's JDBC driver. */
final class MySqlRowStream implements RowStream {
  private static final int NULL_MARKER = 0xfb;

  private final Connection connection;
  private final ColumnWriter[] writers;
  private final EncodedRows packets = new EncodedRows();
  private volatile @Nullable Statement statement;
  private @Nullable ResultSet resultSet;
  private @Nullable MariaDbRowPacket currentPacket;

  MySqlRowStream(Connection connection, ColumnWriter[] writers) {
    this.connection = connection;
    this.writers = writers;
  }

  @Override
  public void executeQuery(String sql) throws SQLException {
    Statement newStatement = JdbcQueryRunner.createVerbatimStatement(connection);
    statement = newStatement;
    // This fetch size makes each driver buffer only one row, regardless of the row size.
    newStatement.setFetchSize(
        MariaDbConnections.isMariaDbDriver(connection) ? 1 : Integer.MIN_VALUE);
    ResultSet rows = newStatement.executeQuery(sql);
    resultSet = rows;
    currentPacket =
        MariaDbConnections.isMariaDbDriver(connection) ? MariaDbRowPacket.of(rows) : null;
  }

  @Override
  public int readRow(int rowIndex) throws SQLException {
    ResultSet rows = Objects.requireNonNull(resultSet);
    if (!rows.next()) {
      return -1;
    }
    MariaDbRowPacket packet = currentPacket;
    if (packet == null) {
      return decodeColumns(rows, rowIndex);
    }
    byte[] bytes = packet.getBytes();
    packets.putRow(rowIndex, bytes, 0, bytes.length);
    return bytes.length;
  }

  @Override
  public void finishBatch(int rowCount) {
    if (currentPacket != null) {
      packets.decodeRows(writers, rowCount, MySqlRowStream::decodePacketColumn);
    }
  }

  /** Each value has a length prefix: one byte, or a marker followed by 2, 3 or 8 bytes. */
  private static void decodePacketColumn(
      ColumnWriter writer, byte[] bytes, int[] offsets, int rowCount) {
    boolean isText = writer.hasByteValues();
    for (int rowIndex = 0; rowIndex < rowCount; rowIndex++) {
      int offset = offsets[rowIndex];
      int length = bytes[offset++] & 0xff;
      if (length == NULL_MARKER) {
        writer.putNull(rowIndex);
        offsets[rowIndex] = offset;
        continue;
      }
      if (length > NULL_MARKER) {
        int prefixLength = length == 0xfc ? 2 : length == 0xfd ? 3 : 8;
        length = 0;
        for (int i = Math.min(prefixLength, Integer.BYTES) - 1; i >= 0; i--) {
          length = (length << 8) | (bytes[offset + i] & 0xff);
        }
        offset += prefixLength;
      }
      if (isText) {
        writer.putSlice(rowIndex, offset, length);
      } else {
        MySqlTextDecoder.decodeValue(writer, rowIndex, bytes, offset, offset + length);
      }
      offsets[rowIndex] = offset + length;
    }
  }

  private int decodeColumns(ResultSet rows, int rowIndex) throws SQLException {
    int byteCount = writers.length;
    for (int i = 0; i < writers.length; i++) {
      byte[] value = rows.getBytes(i + 1);
      if (value == null) {
        writers[i].putNull(rowIndex);
      } else {
        MySqlTextDecoder.decodeValue(writers[i], rowIndex, value, 0, value.length);
        byteCount += value.length;
      }
    }
    return byteCount;
  }

  @Override
  public void cancelQuery() throws SQLException {
    Statement activeStatement = statement;
    if (MariaDbConnections.isMariaDbDriver(connection)) {
      MariaDbConnections.cancelQuery(connection);
    } else if (activeStatement != null) {
      activeStatement.cancel();
    }
  }

  @Override
  public void finishQuery() throws SQLException {
    Objects.requireNonNull(statement).close();
  }
}
