package dev.sluice.delta.write;

import dev.sluice.env.SluiceEnv;
import dev.sluice.interop.Lazy;
import dev.sluice.interop.SneakyThrows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport.WriteContext;
import org.apache.parquet.hadoop.codec.CodecConfig;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.parquet.ParquetWriteSupport;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Writes one Parquet file with the schema, encodings, indexes and metadata that Spark's writer
 * produces. It buffers rows and encodes them a column at a time, which avoids the record consumer
 * and most virtual calls for each value of a primitive column.
 */
final class ColumnarOutputWriter extends OutputWriter {
  /** As in parquet-java, a page ends once it is within a tenth of the page size. */
  private static final int PAGE_TOLERANCE_DIVISOR = 10;

  /** The JVM's open writers share this fraction, as under parquet-java's memory manager. */
  private static final double MAX_HEAP_FRACTION = 0.95;

  private record OpenWriters(AtomicInteger count) {}

  private final AtomicInteger openWriterCount =
      SluiceEnv.get()
          .getJvmService(OpenWriters.class, () -> new OpenWriters(new AtomicInteger()))
          .count();
  private final String path;
  private final Supplier<UnsafeProjection> toUnsafeRow;
  private final WriteContext writeContext;
  private final ParquetProperties properties;
  private final long maxRowGroupBytes;
  private final int maxBufferBytes;
  private final Map<Integer, ParquetColumnEncoder> encodersByOrdinal = new LinkedHashMap<>();
  private final Optional<NestedColumnsWriter> nestedWriter;
  private final RowBuffer rows;
  private final CodecFactory codecFactory;
  private final BytesInputCompressor compressor;
  private final ParquetFileWriter fileWriter;
  private final List<ColumnChunkWriter> chunkWriters = new ArrayList<>();
  private @Nullable ColumnChunkPageWriteStore pageStore;
  private int maxBufferRows;
  private long nextRowGroupBytes;
  private long rowGroupRowCount;
  private long fileRowCount;
  private boolean failed;
  private boolean closed;

  ColumnarOutputWriter(String path, StructType schema, TaskAttemptContext context)
      throws IOException {
    Configuration conf = context.getConfiguration();
    this.path = path;
    this.toUnsafeRow = Lazy.of(() -> UnsafeProjection.create(schema));
    this.writeContext = new ParquetWriteSupport().init(conf);
    this.properties = ParquetSettings.createProperties(conf);
    this.maxRowGroupBytes = ParquetOutputFormat.getLongBlockSize(conf);
    this.nextRowGroupBytes = maxRowGroupBytes;
    this.maxBufferBytes =
        (int)
            (Math.min(
                    Math.min(
                        properties.getPageSizeThreshold(), ParquetProperties.DEFAULT_PAGE_SIZE),
                    maxRowGroupBytes)
                / PAGE_TOLERANCE_DIVISOR);
    this.maxBufferRows = properties.getPageRowCountLimit();
    for (int i = 0; i < schema.size(); i++) {
      Type parquetType = writeContext.getSchema().getType(i);
      if (parquetType.isPrimitive()) {
        encodersByOrdinal.put(
            i,
            ParquetColumnEncoder.create(
                i, schema.fields()[i].dataType(), parquetType.asPrimitiveType()));
      }
    }
    this.nestedWriter = NestedColumnsWriter.tryCreate(schema, conf);
    this.rows = new RowBuffer(schema.size());
    this.codecFactory = new CodecFactory(conf, properties.getPageSizeThreshold());
    this.compressor = codecFactory.getCompressor(CodecConfig.from(context).getCodec());
    this.fileWriter =
        new ParquetFileWriter(
            HadoopOutputFile.fromPath(new Path(path), conf),
            writeContext.getSchema(),
            ParquetFileWriter.Mode.CREATE,
            maxRowGroupBytes,
            ParquetWriter.MAX_PADDING_SIZE_DEFAULT,
            null,
            properties);
    fileWriter.start();
    openWriterCount.incrementAndGet();
  }

  /** Excludes a struct without fields, for which Delta's own method raises the error. */
  static boolean supportsType(DataType type) {
    if (type instanceof StructType struct) {
      return struct.nonEmpty() && struct.forall(field -> supportsType(field.dataType()));
    } else if (type instanceof ArrayType array) {
      return supportsType(array.elementType());
    } else if (type instanceof MapType map) {
      return supportsType(map.keyType()) && supportsType(map.valueType());
    }
    return ParquetColumnEncoder.supportsType(type);
  }

  @Override
  public String path() {
    return path;
  }

  long getRowCount() {
    return fileRowCount;
  }

  ParquetColumnEncoder getEncoder(int ordinal) {
    return Objects.requireNonNull(encodersByOrdinal.get(ordinal));
  }

  @Override
  public void write(InternalRow row) {
    rows.addRow(row instanceof UnsafeRow unsafeRow ? unsafeRow : toUnsafeRow.get().apply(row));
    if (rows.getByteCount() >= maxBufferBytes || rows.getRowCount() >= maxBufferRows) {
      try {
        encodeRows();
      } catch (Throwable e) {
        failed = true;
        throw SneakyThrows.rethrow(e);
      }
    }
  }

  private void encodeRows() throws IOException {
    if (pageStore == null) {
      startRowGroup();
    }
    int pageRowLimit = properties.getPageRowCountLimit();
    int maxPageRowCount = 0;
    nestedWriter.ifPresent(writer -> writer.writeRows(rows));
    long rowGroupBytes = nestedWriter.map(NestedColumnsWriter::getBufferedBytes).orElse(0L);
    for (ColumnChunkWriter chunkWriter : chunkWriters) {
      chunkWriter.writeRows(rows);
      if (chunkWriter.getPageRowCount() >= pageRowLimit
          || chunkWriter.getPageBytes() + maxBufferBytes >= properties.getPageSizeThreshold()) {
        chunkWriter.finishPage();
      }
      maxPageRowCount = Math.max(maxPageRowCount, chunkWriter.getPageRowCount());
      rowGroupBytes += chunkWriter.getBufferedBytes();
    }
    rowGroupRowCount += rows.getRowCount();
    fileRowCount += rows.getRowCount();
    rows.clear();
    maxBufferRows = pageRowLimit - maxPageRowCount;
    if (rowGroupBytes + maxBufferBytes > Math.min(nextRowGroupBytes, getMemoryLimit())) {
      finishRowGroup();
    }
  }

  private long getMemoryLimit() {
    return (long) (Runtime.getRuntime().maxMemory() * MAX_HEAP_FRACTION) / openWriterCount.get();
  }

  private void startRowGroup() {
    ColumnChunkPageWriteStore store =
        new ColumnChunkPageWriteStore(
            compressor,
            writeContext.getSchema(),
            properties.getAllocator(),
            properties.getColumnIndexTruncateLength(),
            properties.getPageWriteChecksumEnabled());
    pageStore = store;
    MessageType fileSchema = writeContext.getSchema();
    for (ParquetColumnEncoder encoder : encodersByOrdinal.values()) {
      ColumnDescriptor column =
          fileSchema.getColumnDescription(new String[] {fileSchema.getFieldName(encoder.ordinal)});
      chunkWriters.add(
          new ColumnChunkWriter(encoder, column, store.getPageWriter(column), properties));
    }
    nestedWriter.ifPresent(writer -> writer.startChunks(store, properties));
  }

  private void finishRowGroup() throws IOException {
    ColumnChunkPageWriteStore store = pageStore;
    if (store == null) {
      return;
    }
    fileWriter.startBlock(rowGroupRowCount);
    for (ColumnChunkWriter chunkWriter : chunkWriters) {
      chunkWriter.finishChunk();
    }
    nestedWriter.ifPresent(NestedColumnsWriter::finishChunks);
    store.flushToFileWriter(fileWriter);
    fileWriter.endBlock();
    releaseRowGroup();
    rowGroupRowCount = 0;
    maxBufferRows = properties.getPageRowCountLimit();
    nextRowGroupBytes = Math.min(fileWriter.getNextRowGroupSize(), maxRowGroupBytes);
  }

  private void releaseRowGroup() {
    chunkWriters.forEach(ColumnChunkWriter::close);
    chunkWriters.clear();
    if (pageStore != null) {
      pageStore.close();
      pageStore = null;
    }
  }

  /** Spark also calls this to abort a task. After a failed write, the file gets no footer. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (fileWriter) {
      if (!failed) {
        if (rows.getRowCount() > 0) {
          encodeRows();
        }
        finishRowGroup();
        fileWriter.end(new HashMap<>(writeContext.getExtraMetaData()));
      }
    } catch (IOException e) {
      throw SneakyThrows.rethrow(e);
    } finally {
      openWriterCount.decrementAndGet();
      releaseRowGroup();
      codecFactory.release();
    }
  }
}
