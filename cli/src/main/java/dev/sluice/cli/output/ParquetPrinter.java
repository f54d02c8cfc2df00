package dev.sluice.cli.output;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetWriteSupport;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Map$;

/** Writes a result as one Parquet file, with Spark's encoding of each type. */
public final class ParquetPrinter {
  /** The writer buffers one row group in memory. */
  private static final long ROW_GROUP_SIZE = 32L << 20;

  private ParquetPrinter() {}

  public static void print(SparkSession spark, QueryResult result, Path file) throws IOException {
    List<String> names = ResultColumn.getUniqueNames(result.getColumns());
    StructType schema = new StructType();
    for (ResultColumn column : result.getColumns()) {
      schema = schema.add(names.get(column.index()), column.formatter().getType());
    }
    ParquetFileFormat format = new ParquetFileFormat();
    DataSourceUtils.verifySchema(format, schema, false);
    Job job = Job.getInstance(spark.sessionState().newHadoopConf());
    // Spark's default, INT96, is deprecated, and does not tell a reader that it is in UTC.
    job.getConfiguration()
        .setIfUnset(SQLConf.PARQUET_OUTPUT_TIMESTAMP_TYPE().key(), "TIMESTAMP_MICROS");
    format.prepareWrite(spark, job, Map$.MODULE$.empty(), schema);
    try (ParquetWriter<InternalRow> writer =
        new WriterBuilder(new LocalOutputFile(file))
            .withWriteMode(ParquetFileWriter.Mode.OVERWRITE)
            .withConf(job.getConfiguration())
            .withCompressionCodec(
                CompressionCodecName.fromConf(
                    job.getConfiguration().get(ParquetOutputFormat.COMPRESSION)))
            .withRowGroupSize(ROW_GROUP_SIZE)
            // By default the size is first checked after 100 rows, however large they are.
            .withMinRowCountForPageSizeCheck(1)
            .build()) {
      for (InternalRow row : result) {
        writer.write(row);
      }
    }
  }

  private static final class WriterBuilder
      extends ParquetWriter.Builder<InternalRow, WriterBuilder> {
    WriterBuilder(LocalOutputFile file) {
      super(file);
    }

    @Override
    protected WriterBuilder self() {
      return this;
    }

    @Override
    @SuppressWarnings("deprecation") // The deprecated overload is the abstract one.
    protected WriteSupport<InternalRow> getWriteSupport(Configuration conf) {
      return new ParquetWriteSupport();
    }
  }
}
