package dev.sluice.cli.output;

import com.google.common.collect.AbstractIterator;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Packs rows into byte arrays, which Spark serializes much faster than one object for each row. */
final class RowChunks {
  private static final int CHUNK_BYTES = 256 << 10;

  private RowChunks() {}

  /** Each row is its size and its bytes. The size is a long, so that rows stay word-aligned. */
  static Iterator<byte[]> encodeRows(Iterator<InternalRow> rows) {
    return new AbstractIterator<>() {
      @Override
      protected byte @Nullable [] computeNext() {
        if (!rows.hasNext()) {
          return endOfData();
        }
        byte[] chunk = new byte[0];
        int length = 0;
        while (length < CHUNK_BYTES && rows.hasNext()) {
          UnsafeRow row = (UnsafeRow) rows.next();
          int end = length + Long.BYTES + row.getSizeInBytes();
          if (end > chunk.length) {
            chunk = Arrays.copyOf(chunk, Math.max(end, 2 * length));
          }
          ByteBuffer.wrap(chunk).putLong(length, row.getSizeInBytes());
          row.writeToMemory(chunk, (long) Platform.BYTE_ARRAY_OFFSET + length + Long.BYTES);
          length = end;
        }
        return Arrays.copyOf(chunk, length);
      }
    };
  }

  static Iterator<InternalRow> decodeRows(byte[] chunk, int columnCount) {
    ByteBuffer buffer = ByteBuffer.wrap(chunk);
    return new AbstractIterator<>() {
      @Override
      protected @Nullable InternalRow computeNext() {
        if (!buffer.hasRemaining()) {
          return endOfData();
        }
        int size = (int) buffer.getLong();
        UnsafeRow row = new UnsafeRow(columnCount);
        row.pointTo(chunk, (long) Platform.BYTE_ARRAY_OFFSET + buffer.position(), size);
        buffer.position(buffer.position() + size);
        return row;
      }
    };
  }
}
