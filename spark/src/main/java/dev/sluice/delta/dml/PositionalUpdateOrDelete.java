package dev.sluice.delta.dml;

import dev.sluice.delta.rows.DeletionVectors;
import dev.sluice.delta.rows.RowBitmaps;
import dev.sluice.delta.stats.FileActions;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.delta.DeltaErrors$;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaTableUtils;
import org.apache.spark.sql.delta.NumRecordsStats;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddCDCFile;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.commands.DeltaCommand;
import org.apache.spark.sql.delta.commands.UpdateCommand;
import org.apache.spark.sql.delta.commands.cdc.CDCReader;
import org.apache.spark.sql.delta.sources.DeltaSQLConf;
import org.apache.spark.sql.execution.command.RunnableCommand;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Runs an UPDATE or a DELETE with one search for the positions of its rows. Delta's commands have
 * no hook for that, so this class commits the same actions and operation metrics as they do.
 */
final class PositionalUpdateOrDelete {
  private final UpdateOrDeleteCommand command;
  private final DmlAttempt attempt;
  private final SparkSession spark;
  private final OptimisticTransaction transaction;
  private final long startNanos = System.nanoTime();

  private PositionalUpdateOrDelete(
      UpdateOrDeleteCommand command, DmlAttempt attempt, OptimisticTransaction transaction) {
    this.command = command;
    this.attempt = attempt;
    this.spark = attempt.getSession();
    this.transaction = transaction;
  }

  /** Returns empty, without modifying the table, if Delta's own command must run. */
  static Optional<Seq<Row>> tryRun(UpdateOrDeleteCommand command, DmlAttempt attempt) {
    Snapshot snapshot = attempt.getSnapshot();
    LogicalPlan target = attempt.getTarget().plan();
    if (!TargetScan.isSupported(target, snapshot, List.of(command.getCondition()))) {
      return Optional.empty();
    }
    var predicates =
        DeltaTableUtils.splitMetadataAndDataPredicates(
            command.getCondition(), snapshot.metadata().partitionColumns(), attempt.getSession());
    // Delta needs no search for a condition on partition columns alone.
    if (predicates._2().isEmpty()) {
      return Optional.empty();
    }
    List<Expression> filters = new ArrayList<>(ScalaConverters.toJavaList(predicates._1()));
    filters.addAll(ScalaConverters.toJavaList(predicates._2()));
    Optional<Seq<Row>> result =
        attempt.runInNewTransaction(
            ((RunnableCommand) command.node()).metrics(),
            transaction ->
                new PositionalUpdateOrDelete(command, attempt, transaction).tryCommit(filters));
    if (result.isPresent()) {
      attempt.getTarget().refreshCachedPlans(attempt.getSession());
    }
    return result;
  }

  private Optional<Seq<Row>> tryCommit(List<Expression> filters) {
    DeltaLog.assertRemovable(transaction.snapshot());
    if (((DeltaCommand) command.node()).hasBeenExecuted(transaction, spark, Option.empty())) {
      return Optional.of(ScalaConverters.toScalaSeq(List.of()));
    }
    return TargetScan.tryCreate(
            spark,
            attempt.getTarget().plan(),
            transaction.snapshot(),
            attempt.getTransaction().listCandidateFiles(ScalaConverters.toScalaSeq(filters)))
        .map(scan -> ScalaConverters.toScalaSeq(List.of(RowFactory.create(modifyRows(scan)))));
  }

  /** Returns the number of modified rows. */
  private long modifyRows(TargetScan scan) {
    RowSearch search =
        new RowSearch(
            scan,
            attempt.getMetrics(),
            rows -> new Filter(command.getCondition(), rows),
            Literal.TrueLiteral());
    RowBitmaps positions = search.findPositions().getPositions();
    long rewriteStartNanos = System.nanoTime();
    StatementMetrics.setDuration(getMetric("scanTimeMs"), startNanos);
    List<FileAction> actions = new ArrayList<>();
    if (positions.countRows() > 0) {
      actions.addAll(
          command.writesDeletionVectors(spark, transaction)
              ? writeDeletionVectors(scan, search, positions)
              : rewriteFiles(scan, positions));
    }
    StatementMetrics.setDuration(getMetric("rewriteTimeMs"), rewriteStartNanos);
    StatementMetrics.setDuration(getMetric("executionTimeMs"), startNanos);
    setMetric(isUpdate() ? "numUpdatedRows" : "numDeletedRows", positions.countRows());
    if (!isUpdate()) {
      List<AddFile> candidateFiles = scan.getFiles(scan.getFileIds());
      setMetric("numBytesBeforeSkipping", transaction.snapshot().sizeInBytes());
      setMetric("numBytesAfterSkipping", FileActions.countBytes(candidateFiles));
      setMetric("numPartitionsAfterSkipping", FileActions.countPartitions(candidateFiles));
    }
    commitActions(actions);
    return positions.countRows();
  }

  private List<FileAction> writeDeletionVectors(
      TargetScan scan, RowSearch search, RowBitmaps positions) {
    DeletionVectors.Result result = scan.removeRows(positions);
    setMetric("numDeletionVectorsAdded", result.addedCount());
    setMetric("numDeletionVectorsUpdated", result.updatedCount());
    setMetric("numDeletionVectorsRemoved", result.countRemovedVectors());
    if (!isUpdate()) {
      // Readers of the change data feed derive the deleted rows from the deletion vectors.
      setMetric("numRemovedFiles", result.removedFiles().size());
      return result.actions();
    }
    LogicalPlan rows =
        search.readRows(
            writesChanges()
                ? scan.getColumns()
                : scan.getReferencedColumns(command.getNewValues().orElseThrow()),
            positions.getFileIds());
    List<FileAction> actions = new ArrayList<>(result.actions());
    actions.addAll(writeRows(updateRows(scan, rows, Literal.TrueLiteral()), List.of()));
    setMetric("numRemovedFiles", positions.getFileIds().size());
    setMetric("numTouchedRows", positions.countRows());
    validateRowCount(actions);
    return actions;
  }

  private List<FileAction> rewriteFiles(TargetScan scan, RowBitmaps positions) {
    List<AddFile> files = scan.getFiles(positions.getFileIds());
    LogicalPlan rows = scan.createRewriteScan(positions.getFileIds());
    List<FileAction> actions = new ArrayList<>(FileActions.removeFiles(files));
    actions.addAll(
        writeRows(
            isUpdate() ? updateRows(scan, rows, command.getCondition()) : deleteRows(scan, rows),
            files));
    setMetric("numRemovedFiles", files.size());
    setMetric("numTouchedRows", FileActions.countLiveRows(files));
    setMetric("numCopiedRows", FileActions.countLiveRows(files) - positions.countRows());
    if (!isUpdate()) {
      setMetric("numDeletionVectorsRemoved", FileActions.countDeletionVectors(files));
      setMetric("numPartitionsRemovedFrom", FileActions.countPartitions(files));
      setMetric(
          "numPartitionsAddedTo",
          FileActions.countPartitions(FileActions.selectActions(actions, AddFile.class)));
    }
    return actions;
  }

  private Dataset<Row> updateRows(TargetScan scan, LogicalPlan rows, Expression condition) {
    var trackedRows =
        UpdateCommand.preserveRowTrackingColumns(
            attempt.createDataset(rows),
            transaction.snapshot(),
            ScalaConverters.toScalaSeq(scan.getColumns()),
            ScalaConverters.toScalaSeq(command.getNewValues().orElseThrow()));
    return UpdateCommand.withUpdatedColumns(
        trackedRows._2(),
        trackedRows._3(),
        condition,
        trackedRows
            ._1()
            .withColumn(UpdateCommand.CONDITION_COLUMN_NAME(), ExpressionUtils.column(condition)),
        writesChanges());
  }

  private Dataset<Row> deleteRows(TargetScan scan, LogicalPlan rows) {
    Expression isDeleted = new EqualNullSafe(command.getCondition(), Literal.TrueLiteral());
    List<NamedExpression> columns = new ArrayList<>(scan.getColumns());
    if (!writesChanges()) {
      return scan.selectWithRowTracking(new Filter(new Not(isDeleted), rows), columns);
    }
    Expression changeType =
        new If(
            isDeleted,
            CatalystUtils.createLiteral("delete"),
            new Literal(null, DataTypes.StringType));
    columns.add(CatalystUtils.createAlias(changeType, CDCReader.CDC_TYPE_COLUMN_NAME()));
    return scan.selectWithRowTracking(rows, columns);
  }

  private List<FileAction> writeRows(Dataset<Row> rows, List<AddFile> replacedFiles) {
    List<FileAction> actions = ScalaConverters.toJavaList(transaction.writeFiles(rows));
    List<AddFile> addedFiles = FileActions.selectActions(actions, AddFile.class);
    List<AddCDCFile> changeFiles = FileActions.selectActions(actions, AddCDCFile.class);
    setMetric("numAddedFiles", addedFiles.size());
    setMetric("numAddedBytes", FileActions.countBytes(addedFiles));
    setMetric("numAddedChangeFiles", changeFiles.size());
    setMetric("changeFileBytes", FileActions.countBytes(changeFiles));
    // Delta's UPDATE counts its change files among the removed bytes.
    setMetric(
        "numRemovedBytes",
        FileActions.countBytes(replacedFiles)
            + (isUpdate() ? FileActions.countBytes(changeFiles) : 0));
    return actions;
  }

  /** The rows are read twice, and the new rows must replace exactly those that are removed. */
  private void validateRowCount(List<FileAction> actions) {
    NumRecordsStats counts = NumRecordsStats.fromActions(ScalaConverters.toScalaSeq(actions));
    Option<Object> addedCount = counts.numLogicalRecordsAdded();
    Option<Object> removedCount = counts.numLogicalRecordsRemoved();
    if (addedCount.isDefined()
        && removedCount.isDefined()
        && !addedCount.equals(removedCount)
        && (Boolean) SQLConf.get().getConf(DeltaSQLConf.NUM_RECORDS_VALIDATION_ENABLED())) {
      throw SneakyThrows.rethrow(
          DeltaErrors$.MODULE$.numRecordsMismatch(
              "UPDATE", (Long) addedCount.get(), (Long) removedCount.get()));
    }
  }

  private void commitActions(List<FileAction> fileActions) {
    transaction.registerSQLMetrics(spark, ((RunnableCommand) command.node()).metrics());
    attempt.commitActions(
        isUpdate() || !fileActions.isEmpty()
            ? attempt.addSetTransaction((DeltaCommand) command.node(), fileActions)
            : ScalaConverters.toScalaSeq(List.of()),
        command.getOperation());
  }

  private boolean isUpdate() {
    return command.getNewValues().isPresent();
  }

  private boolean writesChanges() {
    return UpdateCommand.shouldOutputCdc(transaction);
  }

  private void setMetric(String name, long value) {
    getMetric(name).set(value);
  }

  private SQLMetric getMetric(String name) {
    return ((RunnableCommand) command.node()).metrics().apply(name);
  }
}
