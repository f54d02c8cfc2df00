package dev.sluice.files;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Serializable;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Objects;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.CodecStreams;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.util.SerializableConfiguration;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.AbstractFunction1;

/**
 * Opens the files of one read as text, on the driver or in a task.
 *
 * @param encoding of a file that has no byte-order mark
 */
record TextFiles(Broadcast<SerializableConfiguration> hadoopConf, String encoding)
    implements Serializable {
  static TextFiles of(SparkSession session, Configuration hadoopConf, String encoding) {
    return new TextFiles(
        JavaSparkContext.fromSparkContext(session.sparkContext())
            .broadcast(new SerializableConfiguration(hadoopConf)),
        encoding);
  }

  /** Decompresses the file if its extension names a codec. The end of a task closes the reader. */
  BufferedReader openFile(Path file) throws IOException {
    BOMInputStream bytes =
        BOMInputStream.builder()
            .setInputStream(
                CodecStreams.createInputStreamWithCloseResource(hadoopConf.value().value(), file))
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get();
    // Unlike a charset, a decoder reports invalid bytes.
    return new BufferedReader(
        new InputStreamReader(
            bytes,
            Charset.forName(Objects.requireNonNullElse(bytes.getBOMCharsetName(), encoding))
                .newDecoder()));
  }

  /** Returns the records of {@code files}, for schema inference. */
  static <T> JavaRDD<T> readRecords(
      SparkSession session, List<Path> files, FlatMapFunction<Path, T> reader) {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(session.sparkContext());
    return context
        .parallelize(files, Math.max(1, Math.min(files.size(), context.defaultParallelism())))
        .flatMap(reader);
  }

  static List<Path> getPaths(Seq<FileStatus> files) {
    return ScalaConverters.<FileStatus>toJavaList(files).stream().map(FileStatus::getPath).toList();
  }

  /** The function that Spark calls in a task for each file of a scan. */
  static final class RowReader
      extends AbstractFunction1<PartitionedFile, scala.collection.Iterator<InternalRow>>
      implements Serializable {
    private static final long serialVersionUID = 1;

    private final FlatMapFunction<Path, InternalRow> reader;

    RowReader(FlatMapFunction<Path, InternalRow> reader) {
      this.reader = reader;
    }

    @Override
    public scala.collection.Iterator<InternalRow> apply(PartitionedFile file) {
      return CollectionConverters.asScala(SneakyThrows.call(() -> reader.call(file.toPath())));
    }
  }
}
