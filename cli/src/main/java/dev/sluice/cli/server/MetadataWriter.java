package dev.sluice.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import java.util.List;
import org.apache.arrow.flight.FlightProducer.ServerStreamListener;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.DenseUnionVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.util.ArrowUtils;
import org.jspecify.annotations.Nullable;

/** Writes rows of Java values in the fixed schemas of Flight SQL's metadata. */
final class MetadataWriter {
  private static final int MAX_BATCH_ROWS = 100;

  private MetadataWriter() {}

  /** A row may have more values than {@code schema} has fields. */
  static void sendRows(ServerStreamListener stream, Schema schema, List<? extends List<?>> rows) {
    try (VectorSchemaRoot root = VectorSchemaRoot.create(schema, ArrowUtils.rootAllocator())) {
      stream.start(root);
      for (List<? extends List<?>> batch : Lists.partition(rows, MAX_BATCH_ROWS)) {
        root.allocateNew();
        for (int rowIndex = 0; rowIndex < batch.size(); rowIndex++) {
          for (int i = 0; i < schema.getFields().size(); i++) {
            setValue(root.getVector(i), rowIndex, batch.get(rowIndex).get(i));
          }
        }
        root.setRowCount(batch.size());
        stream.putNext();
      }
    }
    stream.completed();
  }

  private static void setValue(ValueVector vector, int index, @Nullable Object value) {
    if (value == null) {
      return;
    }
    switch (vector) {
      case VarCharVector strings -> strings.setSafe(index, ((String) value).getBytes(UTF_8));
      case VarBinaryVector binaries -> binaries.setSafe(index, (byte[]) value);
      case BaseIntVector integers ->
          integers.setWithPossibleTruncate(index, ((Number) value).longValue());
      case BitVector booleans -> booleans.setSafe(index, (Boolean) value ? 1 : 0);
      case ListVector lists -> {
        List<?> elements = (List<?>) value;
        int offset = lists.startNewValue(index);
        for (int i = 0; i < elements.size(); i++) {
          setValue(lists.getDataVector(), offset + i, elements.get(i));
        }
        lists.endValue(index, elements.size());
      }
      default -> setUnionValue((DenseUnionVector) vector, index, value);
    }
  }

  /** The type IDs are those of the SqlInfo value. */
  private static void setUnionValue(DenseUnionVector union, int index, Object value) {
    byte typeId =
        switch (value) {
          case String _ -> 0;
          case Boolean _ -> 1;
          case Long _ -> 2;
          case Integer _ -> 3;
          default -> 4;
        };
    ValueVector child = union.getVectorByType(typeId);
    int offset = child.getValueCount();
    setValue(child, offset, value);
    child.setValueCount(offset + 1);
    union.setTypeId(index, typeId);
    union.setOffset(index, offset);
  }
}
