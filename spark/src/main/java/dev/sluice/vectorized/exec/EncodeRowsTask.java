package dev.sluice.vectorized.exec;

import dev.sluice.vectorized.NativeEngineException;
import dev.sluice.vectorized.arrow.HeapChunk;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.collection.Iterator;

/**
 * Converts one partition of a fragment's child to columns, and returns a serialized {@link
 * Outcome}. A failure of the child itself fails the task.
 *
 * @param maxBytes the size at which the task stops reading
 */
record EncodeRowsTask(StructType schema, long maxBytes)
    implements Function1<Iterator<InternalRow>, byte[]>, Serializable {

  sealed interface Outcome extends Serializable {}

  /**
   * The rows as {@link ResultPages}.
   *
   * @param rowHash the sum of the rows' hash codes
   */
  record Encoded(List<byte[]> pages, long rowCount, int rowHash) implements Outcome {}

  record TooLarge() implements Outcome {}

  record Failed(String cause) implements Outcome {}

  @Override
  public byte[] apply(Iterator<InternalRow> rows) {
    return ResultPages.serialize(encodeRows(rows));
  }

  private Outcome encodeRows(Iterator<InternalRow> rows) {
    List<byte[]> pages = new ArrayList<>();
    long sizeInBytes = 0;
    long rowCount = 0;
    int rowHash = 0;
    while (rows.hasNext()) {
      HeapChunk.Builder builder = new HeapChunk.Builder(schema);
      while (!builder.isFull() && rows.hasNext()) {
        InternalRow row = rows.next();
        try {
          builder.append(row);
        } catch (NativeEngineException e) {
          return new Failed(FallbackException.formatCause(e));
        }
        rowCount++;
        rowHash += row.hashCode();
      }
      byte[] page = ResultPages.encodePage(List.of(builder.build()));
      pages.add(page);
      sizeInBytes += page.length;
      if (sizeInBytes > maxBytes) {
        return new TooLarge();
      }
    }
    return new Encoded(pages, rowCount, rowHash);
  }
}
