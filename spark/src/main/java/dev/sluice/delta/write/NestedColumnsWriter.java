package dev.sluice.delta.write;

import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.page.PageWriteStore;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.apache.spark.sql.catalyst.ProjectingInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.datasources.parquet.ParquetWriteSupport;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Writes a file's struct, array and map columns a row at a time, with Spark's own code. */
final class NestedColumnsWriter {
  private final ParquetWriteSupport writeSupport = new ParquetWriteSupport();
  private final MessageType parquetSchema;
  private final UnsafeRow row;
  private final ProjectingInternalRow nestedFields;
  private @Nullable Chunks chunks;

  private record Chunks(ColumnWriteStore store, RecordConsumer consumer) {}

  private NestedColumnsWriter(StructType fileSchema, List<Integer> ordinals, Configuration conf) {
    StructType schema =
        new StructType(
            ordinals.stream()
                .map(ordinal -> fileSchema.fields()[ordinal])
                .toArray(StructField[]::new));
    Configuration nestedConf = new Configuration(conf);
    ParquetWriteSupport.setSchema(schema, nestedConf);
    this.parquetSchema = writeSupport.init(nestedConf).getSchema();
    this.row = new UnsafeRow(fileSchema.size());
    this.nestedFields =
        new ProjectingInternalRow(
            schema, ScalaConverters.<Object>toScalaSeq(ordinals).toIndexedSeq());
    nestedFields.project(row);
  }

  /** Returns empty if each column of {@code fileSchema} has a {@link ParquetColumnEncoder}. */
  static Optional<NestedColumnsWriter> tryCreate(StructType fileSchema, Configuration conf) {
    List<Integer> ordinals =
        IntStream.range(0, fileSchema.size())
            .filter(i -> !ParquetColumnEncoder.supportsType(fileSchema.fields()[i].dataType()))
            .boxed()
            .toList();
    return ordinals.isEmpty()
        ? Optional.empty()
        : Optional.of(new NestedColumnsWriter(fileSchema, ordinals, conf));
  }

  /** Starts the columns' chunks in the row group of {@code pageStore}. */
  void startChunks(PageWriteStore pageStore, ParquetProperties properties) {
    ColumnWriteStore store = properties.newColumnWriteStore(parquetSchema, pageStore);
    RecordConsumer consumer =
        new ColumnIOFactory().getColumnIO(parquetSchema).getRecordWriter(store);
    writeSupport.prepareForWrite(consumer);
    chunks = new Chunks(store, consumer);
  }

  void writeRows(RowBuffer rows) {
    for (int i = 0; i < rows.getRowCount(); i++) {
      rows.loadRow(i, row);
      writeSupport.write(nestedFields);
    }
  }

  long getBufferedBytes() {
    return Objects.requireNonNull(chunks).store.getBufferedSize();
  }

  void finishChunks() {
    Chunks finishedChunks = Objects.requireNonNull(chunks);
    chunks = null;
    finishedChunks.consumer.flush();
    finishedChunks.store.flush();
  }
}
