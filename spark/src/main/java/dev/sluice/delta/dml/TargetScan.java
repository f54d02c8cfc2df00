package dev.sluice.delta.dml;

import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.PositionalFileIndex;
import dev.sluice.delta.rows.DeletionVectors;
import dev.sluice.delta.rows.FileListIndex;
import dev.sluice.delta.rows.RowBitmaps;
import dev.sluice.delta.rows.RowPositionPredicate;
import dev.sluice.delta.skipping.FilePruningConf;
import dev.sluice.delta.stats.FileActions;
import dev.sluice.delta.stats.SnapshotFileScanner;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.Lazy;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.shim.CaseClassCopier;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.delta.DeltaColumnMapping;
import org.apache.spark.sql.delta.DeltaParquetFileFormat;
import org.apache.spark.sql.delta.RowTracking$;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.commands.UpdateCommand;
import org.apache.spark.sql.delta.sources.DeltaSQLConf;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/**
 * The files of a target that may contain a statement's rows. A file's ID is its index among them.
 * Scans read the ID as an additional partition column, which costs far less than a path in each
 * row.
 */
final class TargetScan {
  private static final String FILE_ID_NAME = "__sluice_file_id";

  /** The driver stores the positions of the rows, which needs up to 2 bytes for each. */
  private static final long MAX_ROW_COUNT = 250_000_000;

  /** For a smaller table, loading the engine would take longer than many statements. */
  private static final long MIN_TABLE_BYTES = 256 << 10;

  /** A smaller file shares a task with others, because starting a task would take longer. */
  private static final long MIN_TASK_BYTES = 2 << 20;

  /** A rewrite reads every column, and a batch should fit in the CPU's cache. */
  private static final int MAX_REWRITE_BATCH_ROWS = 1024;

  private final SparkSession spark;
  private final LogicalPlan target;
  private final Snapshot snapshot;
  private final List<AddFile> files;
  private final Metadata scanMetadata;
  private final Attribute fileId = CatalystUtils.createAttribute(FILE_ID_NAME, DataTypes.LongType);
  private final Attribute metadataColumn;

  private TargetScan(
      SparkSession spark, LogicalPlan target, Snapshot snapshot, List<AddFile> files) {
    this.spark = spark;
    this.target = RowPositions.exposeRowIndex(target);
    this.snapshot = snapshot;
    this.files = files;
    scanMetadata = addFileIdColumn(snapshot.metadata());
    metadataColumn = this.target.collectLeaves().head().metadataOutput().head();
  }

  /**
   * Returns whether a statement may identify rows by position. That requires {@code conditions} to
   * select the same rows each time, which a UDF might not, whatever it declares.
   */
  static boolean isSupported(LogicalPlan target, Snapshot snapshot, List<Expression> conditions) {
    return SluiceConf.NATIVE_ENABLED.get()
        && (SluiceConf.NATIVE_FORCED.get() || snapshot.sizeInBytes() >= MIN_TABLE_BYTES)
        && FilePruningConf.trustsStatistics(snapshot.metadata())
        && (Boolean) SQLConf.get().getConf(DeltaSQLConf.DELETION_VECTORS_USE_METADATA_ROW_INDEX())
        && !SQLConf.get().ignoreCorruptFiles()
        && !SQLConf.get().ignoreMissingFiles()
        && !target.exists(node -> node.output().exists(TargetScan::isReservedColumn))
        && isAnalyzedWith(target, snapshot)
        && conditions.stream().allMatch(TargetScan::isRepeatable);
  }

  private static boolean isAnalyzedWith(LogicalPlan target, Snapshot snapshot) {
    return DmlTarget.findFileIndex(target)
        .filter(index ->
            index.metadata().equals(snapshot.metadata())
                && index.protocol().equals(snapshot.protocol()))
        .isPresent();
  }

  /** The engine and Delta's MERGE identify the metadata column and its fields by name. */
  private static boolean isReservedColumn(Attribute column) {
    String name = column.name().toLowerCase(Locale.ROOT);
    return name.equals(FILE_ID_NAME)
        || name.equals(FileFormat.METADATA_NAME())
        || name.startsWith(FileFormat.METADATA_NAME() + ".")
        || RowPositions.isMetadataColumn(column);
  }

  private static boolean isRepeatable(Expression condition) {
    return condition.resolved()
        && condition.deterministic()
        && !SubqueryUtils.requiresSelect(condition)
        && !condition.exists(UserDefinedExpression.class::isInstance);
  }

  /** Returns empty if a file has no row count, or if the files have too many rows. */
  static Optional<TargetScan> tryCreate(
      SparkSession spark, LogicalPlan target, Snapshot snapshot, Seq<AddFile> candidateFiles) {
    List<AddFile> files = ScalaConverters.toJavaList(candidateFiles);
    return FileActions.haveRowCounts(files) && FileActions.countLiveRows(files) <= MAX_ROW_COUNT
        ? Optional.of(new TargetScan(spark, target, snapshot, files))
        : Optional.empty();
  }

  SparkSession getSession() {
    return spark;
  }

  List<Attribute> getColumns() {
    return ScalaConverters.toJavaList(target.output());
  }

  List<Attribute> getReferencedColumns(List<Expression> expressions) {
    Set<ExprId> referencedIds = SubqueryUtils.getReferencedColumns(expressions);
    return getColumns().stream().filter(column -> referencedIds.contains(column.exprId())).toList();
  }

  List<Long> getFileIds() {
    return LongStream.range(0, files.size()).boxed().toList();
  }

  AddFile getFile(long id) {
    return files.get(Math.toIntExact(id));
  }

  List<AddFile> getFiles(List<Long> fileIds) {
    return fileIds.stream().map(this::getFile).toList();
  }

  Expression getFileId() {
    return fileId;
  }

  Expression getRowIndex() {
    return RowPositions.getField(metadataColumn, "row_index");
  }

  /** Returns the fields from which Delta preserves a row's ID and commit version, if it does. */
  List<NamedExpression> getRowTrackingFields() {
    return Stream.of("row_id", "row_commit_version")
        .filter(name -> RowTracking$.MODULE$.isEnabled(snapshot.protocol(), snapshot.metadata()))
        .map(name -> CatalystUtils.createAlias(RowPositions.getField(metadataColumn, name), name))
        .toList();
  }

  /** Returns a condition on a scan that is true for exactly {@code rows}. */
  Expression createPredicate(RowBitmaps rows) {
    return RowPositionPredicate.createExpression(rows, fileId, getRowIndex());
  }

  /** Returns the target's columns, the file ID and the metadata column of the files. */
  LogicalPlan createScan(List<Long> fileIds) {
    return replaceRelation(target, new FileIdIndex(fileIds), spark);
  }

  /**
   * As {@link #createScan}, with a task for each file unless the files are small or few. A rewrite
   * then keeps the range of values in each file, and the tasks are evenly spread over the cores.
   */
  LogicalPlan createRewriteScan(List<Long> fileIds) {
    if (fileIds.size() <= spark.sparkContext().defaultParallelism()
        || FileActions.countBytes(getFiles(fileIds)) < MIN_TASK_BYTES * fileIds.size()) {
      return createScan(fileIds);
    }
    SparkSession scanSession = ((org.apache.spark.sql.classic.SparkSession) spark).cloneSession();
    scanSession
        .conf()
        .set(SQLConf.FILES_OPEN_COST_IN_BYTES().key(), SQLConf.get().filesMaxPartitionBytes());
    scanSession
        .conf()
        .set(
            SQLConf.PARQUET_VECTORIZED_READER_BATCH_SIZE().key(),
            Math.min(MAX_REWRITE_BATCH_ROWS, SQLConf.get().parquetVectorizedReaderBatchSize()));
    return replaceRelation(target, new FileIdIndex(fileIds), scanSession);
  }

  /** Returns {@code columns} of a scan's {@code rows}, and the columns that preserve row IDs. */
  Dataset<Row> selectWithRowTracking(LogicalPlan rows, List<NamedExpression> columns) {
    var trackedRows =
        UpdateCommand.preserveRowTrackingColumns(
            CatalystUtils.toDataset(spark, rows),
            snapshot,
            ScalaConverters.toScalaSeq(List.of()),
            ScalaConverters.toScalaSeq(List.of()));
    List<NamedExpression> output = new ArrayList<>(columns);
    output.addAll(ScalaConverters.toJavaList(trackedRows._2()));
    return CatalystUtils.toDataset(
        spark, CatalystUtils.createProject(output, trackedRows._1().queryExecution().analyzed()));
  }

  /** Writes the deletion vectors that remove {@code rows}. */
  DeletionVectors.Result removeRows(RowBitmaps rows) {
    // The statistics of the selected files have only the row count.
    long[] pathHashes =
        getFiles(rows.getFileIds()).stream().mapToLong(SnapshotFileScanner::getFileId).toArray();
    Supplier<Map<String, String>> statisticsByPath =
        Lazy.of(() ->
            SnapshotFileScanner.of(snapshot).withFileIds(pathHashes).flatMap(List::of).stream()
                .collect(Collectors.toMap(AddFile::path, AddFile::stats)));
    return SneakyThrows.call(() ->
        DeletionVectors.removeRows(
            snapshot,
            rows,
            this::getFile,
            file -> Objects.requireNonNull(statisticsByPath.get().get(file.path()))));
  }

  private LogicalPlan replaceRelation(LogicalPlan node, FileIdIndex index, SparkSession session) {
    List<Attribute> addedColumns = List.of(fileId, metadataColumn);
    if (node instanceof LogicalRelation scan) {
      HadoopFsRelation relation = (HadoopFsRelation) scan.relation();
      HadoopFsRelation newRelation =
          new HadoopFsRelation(
              index,
              relation.partitionSchema().add(FILE_ID_NAME, DataTypes.LongType, false),
              relation.dataSchema(),
              relation.bucketSpec(),
              CaseClassCopier.with(
                  (DeltaParquetFileFormat) relation.fileFormat(), "metadata", scanMetadata),
              relation.options(),
              session);
      return CatalystUtils.withField(
          CatalystUtils.withField(scan, "relation", newRelation),
          "output",
          scan.output().concat(ScalaConverters.toScalaSeq(addedColumns)));
    }
    LogicalPlan child = replaceRelation(node.children().head(), index, session);
    if (!(node instanceof Project project)) {
      return CatalystUtils.withField(node, "child", child);
    }
    List<NamedExpression> columns =
        new ArrayList<>(ScalaConverters.toJavaList(project.projectList()));
    columns.addAll(addedColumns);
    return CatalystUtils.createProject(columns, child);
  }

  /** With column mapping, Delta's reader rejects a column that the metadata does not map. */
  private static Metadata addFileIdColumn(Metadata metadata) {
    StructField field =
        new StructField(
            FILE_ID_NAME,
            DataTypes.LongType,
            false,
            new MetadataBuilder()
                .putLong(DeltaColumnMapping.COLUMN_MAPPING_METADATA_ID_KEY(), Integer.MAX_VALUE)
                .putString(DeltaColumnMapping.COLUMN_MAPPING_PHYSICAL_NAME_KEY(), FILE_ID_NAME)
                .build());
    return CaseClassCopier.with(
        metadata,
        Map.of(
            "schemaString",
            metadata.schema().add(field).json(),
            "partitionColumns",
            metadata.partitionColumns().appended(FILE_ID_NAME)));
  }

  private List<AddFile> addFileIdValues(List<Long> fileIds) {
    return fileIds.stream()
        .map(id ->
            CaseClassCopier.with(
                getFile(id),
                "partitionValues",
                getFile(id).partitionValues().updated(FILE_ID_NAME, id.toString())))
        .toList();
  }

  private final class FileIdIndex extends FileListIndex implements PositionalFileIndex {
    FileIdIndex(List<Long> fileIds) {
      super(TargetScan.this.spark, TargetScan.this.snapshot, addFileIdValues(fileIds));
    }

    @Override
    public StructType partitionSchema() {
      return scanMetadata.partitionSchema();
    }

    @Override
    public Snapshot getSnapshot() {
      return TargetScan.this.snapshot;
    }

    @Override
    public List<AddFile> getFiles() {
      return ScalaConverters.toJavaList(addFiles());
    }
  }
}
