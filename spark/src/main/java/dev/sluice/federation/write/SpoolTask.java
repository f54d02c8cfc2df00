package dev.sluice.federation.write;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.util.LongAccumulator;

/** Encodes one partition into the spool. The task has no credentials, and opens no connection. */
record SpoolTask(UUID spoolId, RowEncoder encoder, LongAccumulator spooledRows)
    implements FlatMapFunction<Iterator<InternalRow>, RowSpool.Extent> {
  /** Far below the smallest default of MySQL's max_allowed_packet, as a chunk is one INSERT. */
  private static final int CHUNK_BYTES = 256 << 10;

  @Override
  public Iterator<RowSpool.Extent> call(Iterator<InternalRow> rows) {
    List<RowSpool.Extent> extents = new ArrayList<>();
    RowEncoder.RowWriter writer = encoder.createRowWriter();
    ChunkBuffer chunk = new ChunkBuffer();
    long rowCount = 0;
    while (rows.hasNext()) {
      writer.writeRow(rows.next(), chunk);
      rowCount++;
      if (chunk.getSize() >= CHUNK_BYTES) {
        TaskContext.get().killTaskIfInterrupted();
        extents.add(RowSpool.sendChunk(spoolId, chunk.drainBytes()));
      }
    }
    if (chunk.getSize() > 0) {
      extents.add(RowSpool.sendChunk(spoolId, chunk.drainBytes()));
    }
    TaskContext.get().taskMetrics().outputMetrics().setRecordsWritten(rowCount);
    spooledRows.add(rowCount);
    return extents.iterator();
  }
}
