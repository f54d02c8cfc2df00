package dev.sluice.vectorized.arrow;

import dev.sluice.ir.ScalarType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A chunk, copied into one Arrow batch, and a reader of that batch. The engine reads it on its own
 * threads, which therefore never call a Spark iterator.
 */
public final class InputBatch extends ArrowReader {
  private final Schema schema;
  private final HeapChunk chunk;
  private boolean loaded;

  /** A schema without columns gets one of nulls, because the engine requires a column. */
  public InputBatch(StructType sparkSchema, HeapChunk chunk, BufferAllocator allocator) {
    super(allocator);
    List<Field> fields = new ArrayList<>();
    for (StructField field : sparkSchema.fields()) {
      fields.add(ArrowTypes.createField(field.name(), ArrowTypes.getScalarType(field.dataType())));
    }
    if (fields.isEmpty()) {
      fields.add(ArrowTypes.createField("unused", ScalarType.BOOLEAN));
    }
    this.schema = new Schema(fields);
    this.chunk = chunk;
  }

  /** Copies the chunk into the batch, before the engine starts to read. */
  public void copyChunk() throws IOException {
    if (chunk.getRowCount() > 0) {
      chunk.copyTo(getVectorSchemaRoot());
    }
  }

  @Override
  public boolean loadNextBatch() {
    if (loaded || chunk.getRowCount() == 0) {
      return false;
    }
    loaded = true;
    return true;
  }

  @Override
  public long bytesRead() {
    return 0;
  }

  @Override
  protected Schema readSchema() {
    return schema;
  }

  @Override
  protected void closeReadSource() {}
}
