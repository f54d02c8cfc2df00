package dev.sluice.scan.reader.postgresql;

import dev.sluice.shim.postgresql.PgJdbcInputBuffer;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/**
 * Iterates over the rows that are already in the JDBC driver's socket buffer. Decoding them in
 * place avoids the driver's lock and array copy for each row. The driver still handles all other
 * messages and all blocking reads.
 */
final class BufferedRowCursor {
  private static final int BUFFER_BYTES = 128 << 10;

  /** The server sends 8 KB at a time. Waking for each send costs both sides more than decoding. */
  private static final long COALESCE_DELAY_NANOS = 500_000;

  /** A result of up to this size is never delayed. */
  private static final long COALESCE_THRESHOLD_BYTES = 1 << 20;

  private static final int MESSAGE_HEADER_BYTES = 5;

  private final PgJdbcInputBuffer buffer;
  private byte[] bytes = {};
  private int position;
  private int limit;
  private long receivedBytes;

  BufferedRowCursor(PgJdbcInputBuffer buffer) {
    this.buffer = buffer;
  }

  byte[] getBytes() {
    return bytes;
  }

  /** Returns the offset after the last consumed row. */
  int getPosition() {
    return position;
  }

  /**
   * Consumes the next message if it is a fully buffered row, and returns its offset, or else -1.
   */
  int consumeRow() {
    int start = position + MESSAGE_HEADER_BYTES;
    if (start + Short.BYTES > limit || bytes[position] != 'd') {
      return -1;
    }
    int length = PostgresBinaryDecoder.readInt(bytes, position + 1) - Integer.BYTES;
    if (length > limit - start) {
      return -1;
    }
    position = start + length;
    return start;
  }

  /** Advances the JDBC driver's position past the consumed rows, before the driver reads again. */
  void releaseBuffer() throws IllegalAccessException {
    if (limit > 0) {
      buffer.setPosition(position);
    }
    receivedBytes += limit;
    if (receivedBytes > COALESCE_THRESHOLD_BYTES) {
      if (bytes.length < BUFFER_BYTES) {
        buffer.setBytes(Arrays.copyOf(bytes, BUFFER_BYTES));
      } else if (0 < limit && limit < BUFFER_BYTES / 2) {
        // An empty buffer does not imply an idle socket: the driver bypasses it for a long row.
        LockSupport.parkNanos(COALESCE_DELAY_NANOS);
      }
    }
    position = 0;
    limit = 0;
  }

  /** Positions the cursor on the bytes that the JDBC driver has read ahead. */
  void acquireBuffer() throws IllegalAccessException {
    bytes = buffer.getBytes();
    position = buffer.getPosition();
    limit = buffer.getLimit();
  }
}
