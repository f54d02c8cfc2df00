package dev.sluice.cli.server;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.util.Iterator;
import java.util.function.Consumer;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.ArrowUtils;

/** Encodes rows as serialized Arrow record batches, with Spark's writer. */
record BatchEncoder(StructType schema, String timeZone) implements Serializable {
  /** Far below the 4 MB that gRPC clients accept by default. */
  private static final long MAX_BATCH_BYTES = 1 << 20;

  Schema createArrowSchema() {
    return ArrowSchemas.createSchema(schema, timeZone);
  }

  void encodeRows(Iterator<InternalRow> rows, Consumer<byte[]> batchConsumer) {
    boolean hasVariant = VariantConverter.containsVariant(schema);
    VariantConverter variants = new VariantConverter(DateTimeUtils.getZoneId(timeZone));
    try (VectorSchemaRoot root =
        VectorSchemaRoot.create(createArrowSchema(), ArrowUtils.rootAllocator())) {
      ArrowWriter writer = ArrowWriter.create(root);
      while (rows.hasNext()) {
        long estimatedBytes = 0;
        while (estimatedBytes < MAX_BATCH_BYTES && rows.hasNext()) {
          InternalRow row = rows.next();
          estimatedBytes +=
              Long.BYTES
                  + (row instanceof UnsafeRow unsafeRow
                      ? unsafeRow.getSizeInBytes()
                      : schema.defaultSize());
          writer.write(hasVariant ? variants.convertRow(row, schema) : row);
        }
        writer.finish();
        batchConsumer.accept(serializeBatch(root));
        writer.reset();
      }
    }
  }

  private static byte[] serializeBatch(VectorSchemaRoot root) {
    try (ArrowRecordBatch batch = new VectorUnloader(root).getRecordBatch()) {
      ByteArrayOutputStream bytes =
          new ByteArrayOutputStream(
              Math.toIntExact(batch.computeBodyLength() + 256L * (batch.getNodes().size() + 1)));
      MessageSerializer.serialize(new WriteChannel(Channels.newChannel(bytes)), batch);
      return bytes.toByteArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
