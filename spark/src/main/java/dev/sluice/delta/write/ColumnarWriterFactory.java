package dev.sluice.delta.write;

import dev.sluice.interop.SneakyThrows;
import java.util.function.Consumer;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.parquet.hadoop.codec.CodecConfig;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;

/**
 * Creates a job's writers. Each task deserializes its own copy, together with the {@link
 * WriterStatisticsTracker} that refers to it.
 */
final class ColumnarWriterFactory extends OutputWriterFactory {
  static final String FILE_COUNT_METRIC = "files written by Sluice's columnar writer";

  private static final long serialVersionUID = 1L;

  private final LongAccumulator fileCount;
  private transient @Nullable Consumer<ColumnarOutputWriter> writerListener;

  ColumnarWriterFactory(SparkContext context) {
    this.fileCount = context.longAccumulator(FILE_COUNT_METRIC);
  }

  /** Returns a format that configures a job as {@code deltaFormat} does, but uses this factory. */
  FileFormat wrapFormat(FileFormat deltaFormat) {
    return new ParquetFileFormat() {
      private static final long serialVersionUID = 1L;

      @Override
      public OutputWriterFactory prepareWrite(
          SparkSession session,
          Job job,
          scala.collection.immutable.Map<String, String> options,
          StructType dataSchema) {
        deltaFormat.prepareWrite(session, job, options, dataSchema);
        return ColumnarWriterFactory.this;
      }
    };
  }

  void setWriterListener(Consumer<ColumnarOutputWriter> listener) {
    writerListener = listener;
  }

  @Override
  public String getFileExtension(TaskAttemptContext context) {
    return CodecConfig.from(context).getCodec().getExtension() + ".parquet";
  }

  @Override
  public OutputWriter newInstance(String path, StructType dataSchema, TaskAttemptContext context) {
    ColumnarOutputWriter writer =
        SneakyThrows.call(() -> new ColumnarOutputWriter(path, dataSchema, context));
    fileCount.add(1);
    if (writerListener != null) {
      writerListener.accept(writer);
    }
    return writer;
  }
}
