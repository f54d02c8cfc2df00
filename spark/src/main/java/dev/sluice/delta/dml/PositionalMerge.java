package dev.sluice.delta.dml;

import dev.sluice.interop.ScalaConverters;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.DeltaMergeIntoClause;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.NumRecordsStats;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.commands.MergeIntoCommand;
import org.apache.spark.sql.delta.schema.SchemaUtils;
import org.apache.spark.sql.delta.sources.DeltaSQLConf;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Runs a MERGE whose actions a {@link PositionalMergeWriter} computes. Java cannot extend Delta's
 * command, so this class calls the command's steps in the order of its {@code runMerge}.
 */
final class PositionalMerge {
  private final MergeIntoCommand merge;
  private final DmlAttempt attempt;
  private final SparkSession spark;

  PositionalMerge(MergeIntoCommand merge, DmlAttempt attempt) {
    this.merge = merge;
    this.attempt = attempt;
    this.spark = attempt.getSession();
  }

  /**
   * Returns false if Delta's own command must run, also to raise an error before its first step.
   */
  boolean isSupported() {
    Snapshot snapshot = attempt.getSnapshot();
    List<Expression> conditions = new ArrayList<>(List.of(merge.condition()));
    MergeSearch.getClauses(merge).forEach(clause -> clause.condition().foreach(conditions::add));
    return TargetScan.isSupported(merge.target(), snapshot, conditions)
        && MergeReadSet.hasRepeatableSource(spark, merge)
        && (!merge.isInsertOnly()
            || (Boolean) SQLConf.get().getConf(DeltaSQLConf.MERGE_INSERT_ONLY_ENABLED()))
        && merge.target().schema().size() == snapshot.schema().size()
        && !merge
            .migratedSchema()
            .exists(schema -> SchemaUtils.findNullTypeColumn(schema).isDefined());
  }

  Seq<Row> execute() {
    // The source is read more than once, even by an insert-only MERGE.
    return (Boolean) merge.shouldMaterializeSource(spark, merge.source(), false)._1()
        ? merge.runWithMaterializedSourceLostRetries(
            spark, attempt.getTarget().log(), merge.metrics(), session -> runOnce())
        : runOnce();
  }

  private Seq<Row> runOnce() {
    if (!attempt.runInNewTransaction(merge.metrics(), this::tryCommit)) {
      return ScalaConverters.toScalaSeq(List.of());
    }
    attempt.getTarget().refreshCachedPlans(spark);
    long updatedCount = merge.metrics().apply("numTargetRowsUpdated").value();
    long deletedCount = merge.metrics().apply("numTargetRowsDeleted").value();
    long insertedCount = merge.metrics().apply("numTargetRowsInserted").value();
    return ScalaConverters.toScalaSeq(
        List.of(
            RowFactory.create(
                updatedCount + deletedCount + insertedCount,
                updatedCount,
                deletedCount,
                insertedCount)));
  }

  /** Returns false if the table already has this idempotent write. */
  private boolean tryCommit(OptimisticTransaction transaction) {
    long startNanos = System.nanoTime();
    if (merge.hasBeenExecuted(transaction, spark, Option.empty())) {
      return false;
    }
    if (merge.canMergeSchema()) {
      merge.updateMetadata(
          spark,
          transaction,
          PositionalMergeWriter.getNewSchema(merge),
          transaction.metadata().partitionColumns(),
          transaction.metadata().configuration(),
          false,
          false);
    }
    merge.checkIdentityColumnHighWaterMarks(transaction);
    transaction.setTrackHighWaterMarks(merge.trackHighWaterMarks());
    merge.prepareMergeSource(
        spark,
        merge.source(),
        merge.condition(),
        merge.matchedClauses(),
        merge.notMatchedClauses(),
        false);
    List<FileAction> fileActions = new PositionalMergeWriter(merge, attempt).writeChanges();

    merge.checkNonDeterministicSource(spark);
    merge.setOperationNumSourceRowsMetric();
    StatementMetrics.setDuration(merge.metrics().apply("executionTimeMs"), startNanos);
    transaction.registerSQLMetrics(spark, merge.metrics());
    Seq<Action> actions = attempt.addSetTransaction(merge, fileActions);
    DeltaOperations.Merge operation =
        DeltaOperations.Merge$.MODULE$.apply(
            Option.apply(merge.condition()),
            describeClauses(merge.matchedClauses()),
            describeClauses(merge.notMatchedClauses()),
            describeClauses(merge.notMatchedBySourceClauses()));
    merge.validateNumRecords(
        actions, NumRecordsStats.fromActions(actions), operation, transaction.deltaLog());
    attempt.commitActions(actions, operation);
    return true;
  }

  private static Seq<DeltaOperations.MergePredicate> describeClauses(
      Seq<? extends DeltaMergeIntoClause> clauses) {
    return ScalaConverters.toScalaSeq(
        ScalaConverters.<DeltaMergeIntoClause>toJavaList(clauses).stream()
            .map(DeltaOperations.MergePredicate$.MODULE$::apply)
            .toList());
  }
}
