package dev.sluice.delta.dml;

import dev.sluice.delta.rows.DeletionVectors;
import dev.sluice.delta.rows.RowBitmaps;
import dev.sluice.delta.stats.FileActions;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CaseClassCopier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.commands.MergeIntoCommand;
import org.apache.spark.sql.delta.commands.cdc.CDCReader;
import org.apache.spark.sql.delta.commands.merge.DeduplicateCDFDeletes;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Writes the files of a MERGE after one search for the target rows that match, or that a NOT
 * MATCHED BY SOURCE clause modifies. Delta applies the clauses to only those rows. Their positions
 * become the deletion vectors, or else the other rows of their files are copied without a join.
 */
final class PositionalMergeWriter {
  /** Up to this size, the modified rows and the copied rows are written by one task. */
  private static final long MAX_SINGLE_TASK_BYTES = 4 << 20;

  private final MergeIntoCommand merge;
  private final DmlAttempt attempt;
  private final SparkSession spark;
  private final ReadSetTransaction transaction;
  private final boolean rewritesFiles;
  private final long startNanos = System.nanoTime();

  /** The source of {@code merge} must be prepared. */
  PositionalMergeWriter(MergeIntoCommand merge, DmlAttempt attempt) {
    this.merge = merge;
    this.attempt = attempt;
    spark = attempt.getSession();
    transaction = attempt.getTransaction();
    rewritesFiles = !merge.shouldWritePersistentDeletionVectors(spark, transaction);
  }

  static StructType getNewSchema(MergeIntoCommand merge) {
    return ScalaConverters.toOptional(merge.migratedSchema()).orElse(merge.target().schema());
  }

  /** Returns the actions to commit, and sets the metrics of the MERGE. */
  List<FileAction> writeChanges() {
    Seq<Expression> filters =
        merge.notMatchedBySourceClauses().isEmpty()
            ? merge.getTargetOnlyPredicates(spark)
            : ScalaConverters.toScalaSeq(List.of(Literal.TrueLiteral()));
    Optional<TargetScan> scan =
        TargetScan.tryCreate(
            spark, merge.target(), transaction.snapshot(), transaction.listCandidateFiles(filters));
    if (merge.isInsertOnly()) {
      merge.performedSecondSourceScan_$eq(false);
      return runOnTargetRows(
          scan.flatMap(this::findExistingKeys).orElse(merge.target()),
          command -> command.writeOnlyInserts(spark, transaction, true, "numSourceRows"));
    }
    return scan.map(this::searchAndWrite).orElseGet(this::writeWithDelta);
  }

  private Optional<LogicalPlan> findExistingKeys(TargetScan scan) {
    MergeSearch searches = new MergeSearch(merge, scan, attempt.getMetrics());
    RowSearch search = searches.createKeySearch();
    List<Attribute> columns = searches.getReferencedColumns();
    return search
        .tryFindRows(columns)
        .map(rows -> search.readRows(columns, rows.getPositions().getFileIds()));
  }

  private List<FileAction> writeWithDelta() {
    var filesAndDeduplication = merge.findTouchedFiles(spark, transaction);
    Seq<AddFile> files = filesAndDeduplication._1();
    if (files.isEmpty()) {
      return insertAllRows();
    }
    List<FileAction> actions =
        new ArrayList<>(
            ScalaConverters.toJavaList(
                merge.writeAllChanges(
                    spark, transaction, files, filesAndDeduplication._2(), rewritesFiles)));
    actions.addAll(
        rewritesFiles
            ? FileActions.removeFiles(ScalaConverters.toJavaList(files))
            : ScalaConverters.toJavaList(merge.writeDVs(spark, transaction, files)));
    return actions;
  }

  private List<FileAction> insertAllRows() {
    return ScalaConverters.toJavaList(
        merge.writeOnlyInserts(spark, transaction, false, "numSourceRowsInSecondScan"));
  }

  private List<FileAction> searchAndWrite(TargetScan scan) {
    MergeSearch searches = new MergeSearch(merge, scan, attempt.getMetrics());
    // Delta needs all columns for the change data feed, and to copy a row that no clause modifies.
    boolean copiesMatches =
        rewritesFiles && merge.matchedClauses().forall(clause -> clause.condition().isDefined());
    List<Attribute> columns =
        merge.isCdcEnabled(transaction) || copiesMatches
            ? scan.getColumns()
            : searches.getReferencedColumns();
    RowSearch search = searches.createRowSearch();
    FoundRows rows =
        searches.expectsFewRows()
            ? search.tryFindRows(columns).orElseGet(search::findPositions)
            : search.findPositions();
    merge.checkSourcePlanIsNotCached(spark, merge.getMergeSource().df().queryExecution().logical());
    merge.throwErrorOnMultipleMatches(rows.countDuplicates() > 0, spark);
    // The search is not a scan of the source whose row count Delta could compare with another's.
    merge.performedSecondSourceScan_$eq(false);
    setMetric("numTargetFilesBeforeSkipping", transaction.snapshot().numOfFiles());
    setMetric("numTargetBytesBeforeSkipping", transaction.snapshot().sizeInBytes());
    setFileMetrics(scan.getFiles(scan.getFileIds()), "AfterSkipping", "AfterSkipping");
    StatementMetrics.setDuration(getMetric("scanTimeMs"), startNanos);

    long writeStartNanos = System.nanoTime();
    List<Long> fileIds = getTouchedFileIds(scan, rows);
    List<FileAction> actions = new ArrayList<>();
    if (fileIds.isEmpty()) {
      actions.addAll(insertAllRows());
    } else {
      Supplier<List<FileAction>> applyClauses =
          () ->
              applyClauses(
                  search.readRows(columns, fileIds),
                  scan.getFiles(fileIds),
                  rows.countDuplicates());
      if (rewritesFiles) {
        actions.addAll(
            rewriteFiles(
                scan, fileIds, rows.getPositions(), searches.estimateSourceBytes(), applyClauses));
      } else {
        actions.addAll(applyClauses.get());
        actions.addAll(writeDeletionVectors(scan, rows.getModifiedPositions()));
      }
    }
    // An outer join has already counted all source rows.
    setMetric(
        "numSourceRows",
        !fileIds.isEmpty() && merge.secondSourceScanWasFullScan()
            ? getMetric("numSourceRowsInSecondScan").value()
            : searches.countSourceRows());
    StatementMetrics.setDuration(getMetric("rewriteTimeMs"), writeStartNanos);
    return actions;
  }

  /** Follows Delta's rules, which determine the operation metrics and the conflicts. */
  private List<Long> getTouchedFileIds(TargetScan scan, FoundRows rows) {
    List<Long> foundFileIds =
        (merge.isMatchedOnly() ? rows.getModifiedPositions() : rows.getPositions()).getFileIds();
    if (merge.notMatchedBySourceClauses().isEmpty()) {
      return foundFileIds;
    }
    Stream<Long> nonEmptyFileIds =
        scan.getFileIds().stream()
            .filter(id -> FileActions.countLiveRows(List.of(scan.getFile(id))) > 0);
    return Stream.concat(nonEmptyFileIds, foundFileIds.stream()).distinct().toList();
  }

  private List<FileAction> applyClauses(
      LogicalPlan targetRows, List<AddFile> files, long duplicateCount) {
    return runOnTargetRows(
        targetRows,
        command -> {
          if (duplicateCount > 0) {
            command.multipleMatchDeleteOnlyOvercount_$eq(Option.apply(duplicateCount));
          }
          DeduplicateCDFDeletes deduplication =
              new DeduplicateCDFDeletes(
                  duplicateCount > 0 && merge.isCdcEnabled(transaction), merge.includesInserts());
          return command.writeAllChanges(
              spark, transaction, ScalaConverters.toScalaSeq(files), deduplication, rewritesFiles);
        });
  }

  /**
   * Runs a step of a copy of the MERGE whose target is {@code targetRows}, and adds its metrics.
   */
  private List<FileAction> runOnTargetRows(
      LogicalPlan targetRows, Function<MergeIntoCommand, Seq<FileAction>> step) {
    MergeIntoCommand command =
        CaseClassCopier.with(
            merge,
            Map.of("target", targetRows, "migratedSchema", Option.apply(getNewSchema(merge))));
    command.org$apache$spark$sql$delta$commands$merge$MergeIntoMaterializeSource$$mergeSource_$eq(
        Option.apply(merge.getMergeSource()));
    List<FileAction> actions = ScalaConverters.toJavaList(step.apply(command));
    ScalaConverters.toJavaMap(command.metrics())
        .forEach((name, metric) -> getMetric(name).add(metric.value()));
    merge.secondSourceScanWasFullScan_$eq(command.secondSourceScanWasFullScan());
    return actions;
  }

  private List<FileAction> rewriteFiles(
      TargetScan scan,
      List<Long> fileIds,
      RowBitmaps foundRows,
      double sourceBytes,
      Supplier<List<FileAction>> applyClauses) {
    List<AddFile> files = scan.getFiles(fileIds);
    Dataset<Row> copiedRows = readUnmodifiedRows(scan, fileIds, foundRows);
    List<FileAction> actions = new ArrayList<>();
    // Delta's generator of identity values requires a task for each partition of the join.
    if ((double) FileActions.countBytes(files) + sourceBytes <= MAX_SINGLE_TASK_BYTES
        && merge.trackHighWaterMarks().isEmpty()) {
      Dataset<Row> rows =
          merge.isCdcEnabled(transaction)
              ? copiedRows.withColumn(
                  CDCReader.CDC_TYPE_COLUMN_NAME(), functions.lit(null).cast(DataTypes.StringType))
              : copiedRows;
      transaction.addToNextWrite(rows);
      actions.addAll(applyClauses.get());
    } else {
      actions.addAll(applyClauses.get());
      actions.addAll(ScalaConverters.toJavaList(transaction.writeFiles(copiedRows)));
    }
    getMetric("numTargetRowsCopied")
        .add(FileActions.countLiveRows(files) - foundRows.countRows(fileIds));
    setFileMetrics(FileActions.selectActions(actions, AddFile.class), "Added", "AddedTo");
    setFileMetrics(files, "Removed", "RemovedFrom");
    actions.addAll(FileActions.removeFiles(files));
    return actions;
  }

  /** Returns the rows of the files that are not among {@code foundRows}, in the new schema. */
  private Dataset<Row> readUnmodifiedRows(
      TargetScan scan, List<Long> fileIds, RowBitmaps foundRows) {
    List<NamedExpression> columns = new ArrayList<>();
    for (NamedExpression column :
        ScalaConverters.toJavaList(merge.postEvolutionTargetExpressions(true))) {
      // A new column's value is a NULL without a type.
      DataType type = getNewSchema(merge).apply(columns.size()).dataType();
      columns.add(
          ((Expression) column).dataType() instanceof NullType
              ? CatalystUtils.createAlias(new Literal(null, type), column.name())
              : column);
    }
    return scan.selectWithRowTracking(
        new Filter(new Not(scan.createPredicate(foundRows)), scan.createRewriteScan(fileIds)),
        columns);
  }

  private List<FileAction> writeDeletionVectors(TargetScan scan, RowBitmaps modifiedRows) {
    DeletionVectors.Result result = scan.removeRows(modifiedRows);
    setMetric("numTargetDeletionVectorsAdded", result.addedCount());
    setMetric("numTargetDeletionVectorsUpdated", result.updatedCount());
    setMetric("numTargetDeletionVectorsRemoved", result.countRemovedVectors());
    setFileMetrics(result.removedFiles(), "Removed", "RemovedFrom");
    return result.actions();
  }

  private void setFileMetrics(List<AddFile> files, String suffix, String partitionSuffix) {
    setMetric("numTargetFiles" + suffix, files.size());
    setMetric("numTargetBytes" + suffix, FileActions.countBytes(files));
    setMetric("numTargetPartitions" + partitionSuffix, FileActions.countPartitions(files));
  }

  private void setMetric(String name, long value) {
    getMetric(name).set(value);
  }

  private SQLMetric getMetric(String name) {
    return merge.metrics().apply(name);
  }
}
