package dev.sluice.delta.dml;

import dev.sluice.delta.skipping.DataSkippingPredicateBuilder;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.delta.DelegatingTransactionObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.DataFrameUtils;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.RowTracking$;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.TransactionExecutionObserver;
import org.apache.spark.sql.delta.TransactionExecutionObserver$;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.commands.DeltaCommand;
import org.apache.spark.sql.execution.command.RunnableCommand;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.Function0;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** One attempt of a statement, on the snapshot that was the latest when the attempt started. */
final class DmlAttempt {
  private final SparkSession spark;
  private final DmlTarget target;
  private final StatementMetrics metrics;
  private final int attemptNumber;
  private ReadSetTransaction transaction;
  private boolean isTransactionSupplied;

  DmlAttempt(SparkSession spark, DmlTarget target, StatementMetrics metrics, int attemptNumber) {
    this.spark = spark;
    this.target = target;
    this.metrics = metrics;
    this.attemptNumber = attemptNumber;
    metrics.startAttempt(attemptNumber);
    transaction =
        new ReadSetTransaction(
            target, target.log().update(false, Option.empty(), target.catalogTable()), metrics);
  }

  SparkSession getSession() {
    return spark;
  }

  DmlTarget getTarget() {
    return target;
  }

  StatementMetrics getMetrics() {
    return metrics;
  }

  int getAttemptNumber() {
    return attemptNumber;
  }

  Snapshot getSnapshot() {
    return transaction.snapshot();
  }

  ReadSetTransaction getTransaction() {
    return transaction;
  }

  boolean hasCommitted() {
    return transaction.getCommitted().isDefined();
  }

  Dataset<Row> createDataset(LogicalPlan plan) {
    return DataFrameUtils.ofRows(spark, plan);
  }

  /** Applies the optimizer to {@code command}, because Delta's data skipping needs literals. */
  LogicalPlan optimize(LogicalPlan command) {
    return spark.sessionState().optimizer().execute(command);
  }

  DataSkippingPredicateBuilder createPredicateBuilder() {
    return new DataSkippingPredicateBuilder(getSnapshot().metadata(), target.getStoredColumns());
  }

  /**
   * Queries that {@code action} plans see one version of each Delta table, and this attempt's
   * snapshot of the target.
   */
  <T> T runInTransaction(Supplier<T> action) {
    return OptimisticTransaction.withActive(transaction, false, action::get);
  }

  /** Runs a Delta command, which receives this attempt's transaction when it starts one. */
  Seq<Row> runCommand(LogicalPlan plan) {
    RunnableCommand command = (RunnableCommand) plan;
    return supplyTransactionTo(command.metrics(), () -> command.run(spark));
  }

  /** Starts this attempt's transaction as a Delta command with {@code commandMetrics} would. */
  <T> T runInNewTransaction(
      Map<String, SQLMetric> commandMetrics, Function<OptimisticTransaction, T> action) {
    return supplyTransactionTo(
        commandMetrics,
        () ->
            target.log().withNewTransaction(target.catalogTable(), Option.empty(), action::apply));
  }

  /**
   * Returns {@code fileActions}, after the action that makes {@code command} idempotent, if any.
   */
  Seq<Action> addSetTransaction(DeltaCommand command, List<FileAction> fileActions) {
    List<Action> actions = new ArrayList<>();
    command.createSetTransaction(spark, target.log(), Option.empty()).foreach(actions::add);
    actions.addAll(fileActions);
    return ScalaConverters.toScalaSeq(actions);
  }

  /** Commits {@code actions}, which must preserve the row IDs, unless there are none. */
  void commitActions(Seq<Action> actions, DeltaOperations.Operation operation) {
    transaction.commitIfNeeded(
        actions,
        operation,
        RowTracking$.MODULE$.addPreservedRowTrackingTagIfNotSet(
            getSnapshot(), ScalaConverters.toScalaMap(java.util.Map.of())));
  }

  private <T> T supplyTransactionTo(Map<String, SQLMetric> commandMetrics, Supplier<T> command) {
    TransactionExecutionObserver$ observers = TransactionExecutionObserver$.MODULE$;
    TransactionExecutionObserver originalObserver =
        (TransactionExecutionObserver) observers.getObserver();
    observers.setObserver(createTransactionObserver(originalObserver));
    try {
      return command.get();
    } finally {
      observers.setObserver(originalObserver);
      metrics.copyFrom(commandMetrics);
    }
  }

  private TransactionExecutionObserver createTransactionObserver(
      TransactionExecutionObserver originalObserver) {
    return new DelegatingTransactionObserver(originalObserver) {
      @Override
      public OptimisticTransaction startingTransaction(Function0<OptimisticTransaction> start) {
        // A nested transaction, such as a compaction after the commit, is Delta's own.
        boolean isNested = OptimisticTransaction.getActive().isDefined() || hasCommitted();
        return super.startingTransaction(isNested ? start : DmlAttempt.this::supplyTransaction);
      }
    };
  }

  private OptimisticTransaction supplyTransaction() {
    // Delta restarts a MERGE when executors lose its materialized source.
    if (isTransactionSupplied) {
      transaction = transaction.restart();
    }
    isTransactionSupplied = true;
    return transaction;
  }
}
