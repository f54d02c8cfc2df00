package dev.sluice.delta.dml;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.commands.DeleteCommand;
import org.apache.spark.sql.delta.commands.UpdateCommand;
import scala.Option;
import scala.collection.immutable.Seq;

/** Delta's command for an UPDATE or a DELETE. */
record UpdateOrDeleteCommand(LogicalPlan node) {
  DmlTarget getTarget() {
    List<LogicalPlan> inputs = ScalaConverters.toJavaList(node.subqueries());
    if (node instanceof UpdateCommand update) {
      return DmlTarget.of(
          update.tahoeFileIndex().deltaLog(), update.catalogTable(), update.target(), inputs);
    }
    DeleteCommand delete = (DeleteCommand) node;
    return DmlTarget.of(delete.deltaLog(), delete.catalogTable(), delete.target(), inputs);
  }

  /** Returns an UPDATE's new value for each column in schema order, or empty for a DELETE. */
  Optional<List<Expression>> getNewValues() {
    return node instanceof UpdateCommand update
        ? Optional.of(ScalaConverters.toJavaList(update.updateExpressions()))
        : Optional.empty();
  }

  Expression getCondition() {
    return ScalaConverters.toOptional(getOptionalCondition()).orElse(Literal.TrueLiteral());
  }

  /**
   * Returns the conjuncts that only a SELECT can evaluate if {@code requiresSelect}, else the
   * others.
   */
  List<Expression> getConjuncts(boolean requiresSelect) {
    return CatalystUtils.getOperands(getCondition(), And.class).stream()
        .filter(conjunct -> SubqueryUtils.requiresSelect(conjunct) == requiresSelect)
        .toList();
  }

  boolean requiresSelect() {
    return node.expressions().exists(SubqueryUtils::requiresSelect);
  }

  boolean referencesMetadata() {
    return node.expressions().exists(RowPositions::referencesMetadata);
  }

  /** Returns whether rows with equal column values can have different outcomes. */
  boolean dependsOnRowIdentity() {
    return referencesMetadata() || !node.expressions().forall(Expression::deterministic);
  }

  DeltaOperations.Operation getOperation() {
    return node instanceof UpdateCommand
        ? new DeltaOperations.Update(getOptionalCondition())
        : new DeltaOperations.Delete(getOptionalCondition().toList());
  }

  /**
   * Runs the command, which must have no subqueries.
   *
   * @param subqueryColumns the columns that are compared with inlined subquery results
   */
  Seq<Row> execute(DmlAttempt attempt, Set<ExprId> subqueryColumns) {
    attempt
        .getTransaction()
        .setReadSet(
            new FilterReadSet(
                attempt.getSession(),
                attempt.createPredicateBuilder(),
                getCondition(),
                subqueryColumns));
    // A copy has its own metrics, which no earlier attempt has incremented.
    LogicalPlan copy = CatalystUtils.withField(node, "condition", getOptionalCondition());
    return PositionalUpdateOrDelete.tryRun(new UpdateOrDeleteCommand(copy), attempt)
        .orElseGet(() -> attempt.runCommand(copy));
  }

  boolean writesDeletionVectors(SparkSession spark, OptimisticTransaction transaction) {
    return node instanceof UpdateCommand update
        ? update.shouldWritePersistentDeletionVectors(spark, transaction)
        : ((DeleteCommand) node).shouldWritePersistentDeletionVectors(spark, transaction);
  }

  private Option<Expression> getOptionalCondition() {
    return node instanceof UpdateCommand update
        ? update.condition()
        : ((DeleteCommand) node).condition();
  }
}
