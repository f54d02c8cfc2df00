package dev.sluice.files;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.TableTasks;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.json.CreateJacksonParser;
import org.apache.spark.sql.catalyst.json.JSONOptions;
import org.apache.spark.sql.catalyst.json.JacksonParser;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Function1;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * JSON in any layout. Spark's own reader needs an option for the layout, and with {@code multiLine}
 * it silently ignores all but the first value of a file.
 */
public final class JsonFormat extends JsonFileFormat {
  private static final long serialVersionUID = 1;

  private static final java.util.Map<String, String> FAIL_FAST =
      java.util.Map.of("mode", "FAILFAST");
  private static final ReadOptionDefaults DEFAULTS =
      new ReadOptionDefaults(
          java.util.Map.of("multiLine", "true", "mode", "FAILFAST"),
          Set.of("explodeEmbeddedArray", "lineSep", "singleVariantColumn"));

  @Override
  public boolean isSplitable(SparkSession session, Map<String, String> options, Path file) {
    return DEFAULTS.needsSparkReader(options) && super.isSplitable(session, options, file);
  }

  @Override
  public Option<StructType> inferSchema(
      SparkSession session, Map<String, String> options, Seq<FileStatus> statuses) {
    if (DEFAULTS.needsSparkReader(options)) {
      return super.inferSchema(
          session, ReadOptionDefaults.addDefaults(options, FAIL_FAST), statuses);
    }
    JSONOptions parsedOptions = parseOptions(session, options);
    TextFiles files =
        TextFiles.of(
            session,
            session.sessionState().newHadoopConfWithOptions(options),
            getEncoding(parsedOptions));
    var records =
        TextFiles.readRecords(
            session,
            TextFiles.getPaths(statuses),
            file ->
                new JsonRecordReader(
                    files, file, parsedOptions.buildJsonFactory(), UnaryOperator.identity()));
    // The records are already decoded.
    var recordOptions = new HashMap<>(ScalaConverters.toJavaMap(options));
    recordOptions.keySet().removeIf(key -> key.matches("(?i)encoding|charset|multiLine"));
    StructType schema =
        session
            .read()
            .options(recordOptions)
            .json(session.createDataset(records.rdd(), Encoders.STRING()))
            .schema();
    return schema.isEmpty() ? Option.empty() : Option.apply(schema);
  }

  @Override
  public Function1<PartitionedFile, scala.collection.Iterator<InternalRow>> buildReader(
      SparkSession session,
      StructType dataSchema,
      StructType partitionSchema,
      StructType requiredSchema,
      Seq<Filter> filters,
      Map<String, String> options,
      Configuration hadoopConf) {
    if (DEFAULTS.needsSparkReader(options)) {
      return super.buildReader(
          session,
          dataSchema,
          partitionSchema,
          requiredSchema,
          filters,
          ReadOptionDefaults.addDefaults(options, FAIL_FAST),
          hadoopConf);
    }
    JSONOptions parsedOptions = parseOptions(session, options);
    TextFiles files = TextFiles.of(session, hadoopConf, getEncoding(parsedOptions));
    // Spark's parser would return NULL for a column whose key has another letter case.
    var columnNames = new TreeMap<String, String>(String.CASE_INSENSITIVE_ORDER);
    if (!session.sessionState().conf().caseSensitiveAnalysis()) {
      Stream.of(dataSchema.fieldNames()).forEach(name -> columnNames.put(name, name));
    }
    return new TextFiles.RowReader(file -> {
      var reader =
          new JsonRecordReader(
              files,
              file,
              parsedOptions.buildJsonFactory(),
              key -> columnNames.getOrDefault(key, key));
      var parser =
          new JacksonParser(
              requiredSchema, parsedOptions, false, ScalaConverters.toScalaSeq(List.of()));
      return IteratorUtils.transformedIterator(reader, text -> convertRecord(text, parser, reader));
    });
  }

  /** The superclass is a case class, whose instances are all equal. */
  @Override
  public boolean canEqual(Object other) {
    return other instanceof JsonFormat;
  }

  @Override
  public boolean equals(Object other) {
    return canEqual(other);
  }

  @Override
  public int hashCode() {
    return JsonFormat.class.getName().hashCode();
  }

  private static InternalRow convertRecord(
      String text, JacksonParser parser, JsonRecordReader reader) {
    try {
      return parser.parse(text, CreateJacksonParser::string, UTF8String::fromString).head();
    } catch (Exception e) {
      throw reader.createError(
          "the record %s does not match the column types. %s"
              .formatted(
                  RecordReader.abbreviateText(text),
                  RecordReader.abbreviateText(
                      TableTasks.formatError(ExceptionUtils.getRootCause(e)))));
    }
  }

  private static JSONOptions parseOptions(SparkSession session, Map<String, String> options) {
    SQLConf conf = session.sessionState().conf();
    return new JSONOptions(options, conf.sessionLocalTimeZone(), conf.columnNameOfCorruptRecord());
  }

  private static String getEncoding(JSONOptions options) {
    return options.encoding().getOrElse(() -> "UTF-8");
  }
}
