package dev.sluice.files;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.csv.CSVInferSchema;
import org.apache.spark.sql.catalyst.csv.CSVOptions;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.csv.CSVFileFormat;
import org.apache.spark.sql.execution.datasources.csv.CSVUtils;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Function1;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * CSV as RFC 4180 specifies it. No options make Spark's own reader distinguish NULL from the empty
 * string in every column, keep a quoted CRLF, and reject an unclosed quote.
 */
public final class CsvFormat extends CSVFileFormat {
  private static final long serialVersionUID = 1;

  private static final ReadOptionDefaults DEFAULTS =
      new ReadOptionDefaults(
          java.util.Map.of(
              "quote",
              "\"",
              "escape",
              "\"",
              "multiLine",
              "true",
              "mode",
              "FAILFAST",
              "ignoreLeadingWhiteSpace",
              "false",
              "ignoreTrailingWhiteSpace",
              "false"),
          Set.of(
              "charToEscapeQuoteEscaping",
              "emptyValue",
              "enforceSchema",
              "lineSep",
              "maxCharsPerColumn",
              "maxColumns",
              "singleVariantColumn",
              "unescapedQuoteHandling"));

  /** A quoted field may contain a line break, so no offset is known to start a record. */
  @Override
  public boolean isSplitable(SparkSession session, Map<String, String> options, Path file) {
    return DEFAULTS.needsSparkReader(options)
        && super.isSplitable(session, addDefaults(options), file);
  }

  @Override
  public Option<StructType> inferSchema(
      SparkSession session, Map<String, String> options, Seq<FileStatus> statuses) {
    if (DEFAULTS.needsSparkReader(options)) {
      return super.inferSchema(session, addDefaults(options), statuses);
    }
    CSVOptions parsedOptions = parseOptions(session, options);
    CsvSyntax syntax = CsvSyntax.of(parsedOptions);
    TextFiles files =
        TextFiles.of(
            session,
            session.sessionState().newHadoopConfWithOptions(options),
            parsedOptions.charset());
    List<Path> paths = TextFiles.getPaths(statuses);
    Optional<String[]> firstRecord =
        paths.stream()
            .flatMap(file ->
                SneakyThrows.call(() -> readFirstRecord(files, file, syntax, List.of())).stream())
            .findFirst();
    if (firstRecord.isEmpty()) {
      return Option.empty();
    }
    String[] firstFields = CsvRecordReader.stripFields(firstRecord.get());
    List<String> columnNames = List.of(firstFields);
    String[] header =
        CSVUtils.makeSafeHeader(
            firstFields, session.sessionState().conf().caseSensitiveAnalysis(), parsedOptions);
    if (parsedOptions.headerFlag() && paths.size() > 1) {
      // The scan would accept a file that has additional or renamed columns.
      TextFiles.readRecords(
              session,
              paths,
              file -> readFirstRecord(files, file, syntax, columnNames).stream().iterator())
          .count();
    }
    var records =
        TextFiles.readRecords(
                session, paths, file -> new CsvRecordReader(files, file, syntax, columnNames, true))
            .map(CsvRecordReader::stripFields);
    return Option.apply(
        new CSVInferSchema(parsedOptions)
            .infer(CSVUtils.sample(records.rdd(), parsedOptions), header));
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
          addDefaults(options),
          hadoopConf);
    }
    CSVOptions parsedOptions = parseOptions(session, options);
    CsvSyntax syntax = CsvSyntax.of(parsedOptions);
    TextFiles files = TextFiles.of(session, hadoopConf, parsedOptions.charset());
    Set<String> optionNames =
        Set.copyOf(new CaseInsensitiveStringMap(ScalaConverters.toJavaMap(options)).keySet());
    return new TextFiles.RowReader(file -> {
      var reader =
          new CsvRecordReader(files, file, syntax, List.of(dataSchema.fieldNames()), false);
      var converter = new CsvRowConverter(dataSchema, requiredSchema, parsedOptions, optionNames);
      return IteratorUtils.transformedIterator(
          reader, fields -> converter.convertRecord(fields, reader));
    });
  }

  /** Writes the syntax that this format reads. */
  @Override
  public OutputWriterFactory prepareWrite(
      SparkSession session, Job job, Map<String, String> options, StructType dataSchema) {
    return super.prepareWrite(session, job, addDefaults(options), dataSchema);
  }

  /** The superclass is a case class, whose instances are all equal. */
  @Override
  public boolean canEqual(Object other) {
    return other instanceof CsvFormat;
  }

  @Override
  public boolean equals(Object other) {
    return canEqual(other);
  }

  @Override
  public int hashCode() {
    return CsvFormat.class.getName().hashCode();
  }

  /** By default a quote is escaped by doubling it, whichever character it is. */
  private static Map<String, String> addDefaults(Map<String, String> options) {
    var defaults = new HashMap<>(DEFAULTS.impliedValues());
    defaults.put(
        "escape",
        new CaseInsensitiveStringMap(ScalaConverters.toJavaMap(options))
            .getOrDefault("quote", "\""));
    return ReadOptionDefaults.addDefaults(options, defaults);
  }

  private static CSVOptions parseOptions(SparkSession session, Map<String, String> options) {
    return new CSVOptions(options, false, session.sessionState().conf().sessionLocalTimeZone());
  }

  private static Optional<String[]> readFirstRecord(
      TextFiles files, Path file, CsvSyntax syntax, List<String> columnNames) throws IOException {
    try (var reader = new CsvRecordReader(files, file, syntax, columnNames, true)) {
      return reader.hasNext() ? Optional.of(reader.next()) : Optional.empty();
    }
  }
}
