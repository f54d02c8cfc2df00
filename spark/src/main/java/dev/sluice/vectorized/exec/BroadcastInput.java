package dev.sluice.vectorized.exec;

import dev.sluice.vectorized.NativeChunk;
import dev.sluice.vectorized.NativeSession;
import dev.sluice.vectorized.RowInput;
import dev.sluice.vectorized.plan.NativeFragment;
import java.util.Arrays;
import java.util.Collection;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.types.StructType;

/** The rows that Spark computed for one child of a fragment. */
record BroadcastInput(String name, StructType schema, SharedPages pages, long rowCount, int rowHash)
    implements RowInput {

  static BroadcastInput create(
      SparkContext context,
      NativeFragment.ChildInput input,
      Collection<EncodeRowsTask.Encoded> partitions) {
    return new BroadcastInput(
        input.name(),
        input.schema(),
        new SharedPages(
            context,
            partitions.stream()
                .flatMap(partition -> partition.pages().stream())
                .toArray(byte[][]::new)),
        partitions.stream().mapToLong(EncodeRowsTask.Encoded::rowCount).sum(),
        partitions.stream().mapToInt(EncodeRowsTask.Encoded::rowHash).sum());
  }

  @Override
  public void bind(NativeSession session) {
    session.defineChunks(
        name,
        schema,
        Arrays.stream(pages.getPages())
            .map(page -> ResultPages.deserialize(page, NativeChunk[].class)[0])
            .iterator());
  }

  @Override
  public long countRows() {
    return rowCount;
  }

  @Override
  public int hashRows() {
    return rowHash;
  }
}
