package dev.sluice.delta.vectorized;

import dev.sluice.delta.DeltaSupport;
import dev.sluice.delta.PositionalFileIndex;
import dev.sluice.delta.stats.FileStats;
import dev.sluice.delta.stats.SnapshotFileCache;
import dev.sluice.delta.stats.SnapshotFileScanner;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.ScalarType;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.FileInputExtractor;
import dev.sluice.vectorized.NativeFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.FileSourceGeneratedMetadataStructField;
import org.apache.spark.sql.catalyst.expressions.MetadataAttribute;
import org.apache.spark.sql.delta.DeltaColumnMapping;
import org.apache.spark.sql.delta.DeltaParquetFileFormat;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.files.TahoeFileIndex;
import org.apache.spark.sql.delta.stats.DataSize;
import org.apache.spark.sql.delta.stats.DeltaScan;
import org.apache.spark.sql.delta.stats.PreparedDeltaFileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.VariantMetadata;
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Converts a scan whose files Delta has selected to a {@link DeltaFileInput}, without any I/O. */
final class DeltaScanConverter {
  private static final int MAX_SAMPLED_FILES = 64;
  private static final double DEFAULT_ROWS_PER_BYTE = 0.05;
  private static final String INTERNAL_COLUMN_PREFIX = "__delta_internal_";
  private static final String BASE_ROW_ID = "base_row_id";
  private static final String DEFAULT_ROW_COMMIT_VERSION = "default_row_commit_version";

  private final List<ScanColumn> columns = new ArrayList<>();
  private final Set<String> lowerCaseNames = new HashSet<>();
  private final boolean usesFieldIds = SQLConf.get().parquetFieldIdReadEnabled();

  private record SelectedFiles(Snapshot snapshot, List<AddFile> files, double rowsPerByte) {
    static SelectedFiles of(TahoeFileIndex index) {
      if (index instanceof PositionalFileIndex positional) {
        List<AddFile> files = positional.getFiles();
        return new SelectedFiles(
            positional.getSnapshot(),
            files,
            sampleRowsPerByte(files).orElse(DEFAULT_ROWS_PER_BYTE));
      }
      DeltaScan scan = ((PreparedDeltaFileIndex) index).preparedScan();
      List<AddFile> files = ScalaConverters.toJavaList(scan.files().distinct());
      return new SelectedFiles(scan.scannedSnapshot(), files, estimateRowsPerByte(scan, files));
    }
  }

  private DeltaScanConverter() {}

  static FileInputExtractor.Result convertScan(LogicalRelation scan) {
    HadoopFsRelation relation = (HadoopFsRelation) scan.relation();
    if (scan.isStreaming()
        || !DeltaSupport.isPreparedScan(scan)
        || !(relation.fileFormat() instanceof DeltaParquetFileFormat format)
        || format.isCDCRead()
        || format.hasTablePath()
        || scan.output().exists(column -> column.name().startsWith(INTERNAL_COLUMN_PREFIX))) {
      return new FileInputExtractor.Unsupported(
          "the scan does not read files that Delta's data skipping selected from a snapshot");
    }
    SQLConf conf = SQLConf.get();
    ParquetOptions options = new ParquetOptions(relation.options(), conf);
    Optional<String> unsupportedReason = findUnsupportedSetting(relation, options, conf);
    if (unsupportedReason.isPresent()) {
      return new FileInputExtractor.Unsupported(unsupportedReason.get());
    }
    TahoeFileIndex index = (TahoeFileIndex) relation.location();
    SelectedFiles selection = SelectedFiles.of(index);
    DeltaFileInput.Table table =
        new DeltaFileInput.Table(
            ScalaConverters.toOptional(scan.catalogTable())
                .map(catalogTable -> catalogTable.identifier().unquotedString())
                .orElseGet(() -> index.path().getName()),
            index.path().toUri(),
            new ReadSettings(
                conf.caseSensitiveAnalysis(),
                conf.sessionLocalTimeZone(),
                options.datetimeRebaseModeInRead(),
                options.int96RebaseModeInRead()),
            selection.rowsPerByte());
    return new FileInputExtractor.Supported(
        new DeltaFileInput(
            index.path().getName(),
            table,
            new DeltaScanConverter().collectColumns(scan, index, format),
            selection.files().stream().map(file -> convertFile(file, index)).toList(),
            selection.snapshot()));
  }

  private static Optional<String> findUnsupportedSetting(
      HadoopFsRelation relation, ParquetOptions options, SQLConf conf) {
    if (options.ignoreMissingFiles() || options.ignoreCorruptFiles()) {
      return Optional.of("ignoreMissingFiles or ignoreCorruptFiles is on");
    }
    if (conf.isParquetINT96TimestampConversion()) {
      return Optional.of(SQLConf.PARQUET_INT96_TIMESTAMP_CONVERSION().key() + " is on");
    }
    if (!conf.isParquetINT96AsTimestamp()) {
      return Optional.of(SQLConf.PARQUET_INT96_AS_TIMESTAMP().key() + " is off");
    }
    // Spark copies these options into the Hadoop configuration of this scan alone.
    return relation.options().keys().exists(DeltaScanConverter::isStorageOption)
        ? Optional.of("the scan has its own file system or Parquet options")
        : Optional.empty();
  }

  private static boolean isStorageOption(String key) {
    return Stream.of("fs.", "dfs.", "parquet.").anyMatch(key.toLowerCase(Locale.ROOT)::startsWith);
  }

  private static DataFile convertFile(AddFile file, TahoeFileIndex index) {
    // A partition value can be null.
    Map<String, String> partitionValues =
        file.partitionValues().isEmpty()
            ? Map.of()
            : new HashMap<>(ScalaConverters.toJavaMap(file.partitionValues()));
    if (index instanceof PositionalFileIndex) {
      file.baseRowId()
          .foreach(id -> partitionValues.put(getConstantKey(BASE_ROW_ID), id.toString()));
      file.defaultRowCommitVersion()
          .foreach(version ->
              partitionValues.put(getConstantKey(DEFAULT_ROW_COMMIT_VERSION), version.toString()));
    }
    return new DataFile(
        SnapshotFileScanner.getFileId(file),
        new NativeFile(
            index.absolutePath(file.path()).toUri(), file.size(), file.modificationTime()),
        partitionValues,
        file.numDeletedRecords() == 0 ? null : file.deletionVector());
  }

  /**
   * The files that Delta's own job selects have no statistics, but the job may count their rows.
   */
  private static double estimateRowsPerByte(DeltaScan scan, List<AddFile> files) {
    DataSize size = scan.scanned();
    if (size.logicalRows().isDefined()
        && size.bytesCompressed().exists(bytes -> (Long) bytes > 0)) {
      return ((Long) size.logicalRows().get()).doubleValue() / (Long) size.bytesCompressed().get();
    }
    return sampleRowsPerByte(files)
        .or(() ->
            SnapshotFileCache.getInstance()
                .findLoadedFiles(scan.scannedSnapshot())
                .flatMap(DeltaScanConverter::sampleRowsPerByte))
        .orElse(DEFAULT_ROWS_PER_BYTE);
  }

  /** Parses the statistics of a sample, because each query's planning calls this method. */
  private static Optional<Double> sampleRowsPerByte(List<AddFile> files) {
    long rowCount = 0;
    long byteCount = 0;
    int step = (files.size() - 1) / MAX_SAMPLED_FILES + 1;
    for (int i = 0; i < files.size(); i += step) {
      AddFile file = files.get(i);
      long fileRowCount = FileStats.parseRowCount(file);
      if (fileRowCount != FileStats.UNKNOWN) {
        rowCount += fileRowCount - file.numDeletedRecords();
        byteCount += file.size();
      }
    }
    return byteCount == 0 ? Optional.empty() : Optional.of((double) rowCount / (double) byteCount);
  }

  private List<ScanColumn> collectColumns(
      LogicalRelation scan, TahoeFileIndex index, DeltaParquetFileFormat format) {
    List<StructField> dataFields = new ArrayList<>();
    for (Attribute attribute : ScalaConverters.<Attribute>toJavaList(scan.output())) {
      lowerCaseNames.add(attribute.name().toLowerCase(Locale.ROOT));
      if (MetadataAttribute.isValid(attribute.metadata())) {
        if (index instanceof PositionalFileIndex) {
          ScalaConverters.toJavaList(format.metadataSchemaFields())
              .forEach(field -> addMetadataField(attribute.name(), field));
        }
        continue;
      }
      // The relation's schemas lack the physical names.
      Optional<StructField> partitionField =
          Stream.of(index.partitionSchema().fields())
              .filter(field -> field.name().equalsIgnoreCase(attribute.name()))
              .findFirst();
      if (partitionField.isPresent()) {
        addPartitionColumn(attribute, DeltaColumnMapping.getPhysicalName(partitionField.get()));
      } else {
        dataFields.add(
            new StructField(
                attribute.name(),
                attribute.dataType(),
                attribute.nullable(),
                attribute.metadata()));
      }
    }
    StructType schema = new StructType(dataFields.toArray(StructField[]::new));
    addDataColumns(schema, format.prepareSchemaForRead(schema), List.of(), List.of(), false);
    return List.copyOf(columns);
  }

  private void addMetadataField(String columnName, StructField field) {
    FileInput.Column column =
        new FileInput.Column(
            columnName + "." + field.name(),
            List.of(columnName, field.name()),
            ScalarType.LONG,
            true);
    switch (field.name()) {
      case "row_index" -> columns.add(new ScanColumn.RowIndex(column));
      case BASE_ROW_ID, DEFAULT_ROW_COMMIT_VERSION ->
          columns.add(new ScanColumn.Partition(column, getConstantKey(field.name())));
      case "row_id", "row_commit_version" -> {
        String storedName = FileSourceGeneratedMetadataStructField.unapply(field).get()._2();
        StructField storedField =
            new StructField(storedName, field.dataType(), true, field.metadata());
        columns.add(
            new ScanColumn.Stored(
                column, List.of(ScanColumn.StoredField.of(storedField, usesFieldIds))));
      }
      default -> {}
    }
  }

  /** Returns the key of a file's metadata field among its partition values. */
  private static String getConstantKey(String fieldName) {
    return INTERNAL_COLUMN_PREFIX + fieldName;
  }

  private void addPartitionColumn(Attribute attribute, String physicalName) {
    SparkTypes.fromSpark(attribute.dataType())
        .map(type ->
            new FileInput.Column(
                attribute.name(), List.of(attribute.name()), type, attribute.nullable()))
        .ifPresent(column -> columns.add(new ScanColumn.Partition(column, physicalName)));
  }

  private void addDataColumns(
      StructType logicalSchema,
      StructType physicalSchema,
      List<String> parentPath,
      List<ScanColumn.StoredField> parentFields,
      boolean isParentNullable) {
    for (int i = 0; i < logicalSchema.length(); i++) {
      StructField field = logicalSchema.fields()[i];
      StructField physicalField = physicalSchema.fields()[i];
      List<String> path = append(parentPath, field.name());
      List<ScanColumn.StoredField> storedFields =
          append(parentFields, ScanColumn.StoredField.of(physicalField, usesFieldIds));
      boolean nullable = isParentNullable || field.nullable();
      String name = String.join(".", path);
      if (field.dataType() instanceof StructType struct) {
        // Spark rewrites a variant column to such a struct, whose fields no file stores.
        if (!VariantMetadata.isVariantStruct(struct)) {
          addDataColumns(
              struct, (StructType) physicalField.dataType(), path, storedFields, nullable);
        }
      } else if (parentPath.isEmpty() || lowerCaseNames.add(name.toLowerCase(Locale.ROOT))) {
        SparkTypes.fromSpark(field.dataType())
            .map(type -> new FileInput.Column(name, path, type, nullable))
            .ifPresent(column -> columns.add(new ScanColumn.Stored(column, storedFields)));
      }
    }
  }

  private static <T> List<T> append(List<T> items, T lastItem) {
    return Stream.concat(items.stream(), Stream.of(lastItem)).toList();
  }
}
