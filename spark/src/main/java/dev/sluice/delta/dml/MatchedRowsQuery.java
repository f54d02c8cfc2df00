package dev.sluice.delta.dml;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CatalystShim;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.ListQuery;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.internal.SQLConf;

/**
 * The SELECT of a {@link RewriteSubqueryDmlAsMerge}. Pruning and pushdown apply as to any query.
 */
final class MatchedRowsQuery {
  private MatchedRowsQuery() {}

  /** Returns {@code keys} and {@code values} for each distinct key among the matching rows. */
  static LogicalPlan execute(
      DmlAttempt attempt,
      LogicalPlan targetRows,
      UpdateOrDeleteCommand command,
      List<NamedExpression> keys,
      Collection<NamedExpression> values) {
    LogicalPlan matchedRows =
        projectInOperands(
            List.of(command.getCondition()),
            targetRows,
            (conditions, child) -> new Filter(conditions.get(0), child));
    List<Expression> columns =
        Stream.concat(keys.stream(), values.stream()).map(Expression.class::cast).toList();
    Dataset<Row> query =
        attempt
            .createDataset(
                projectInOperands(
                    columns,
                    matchedRows,
                    (projections, child) ->
                        CatalystUtils.createProject(
                            projections.stream().map(NamedExpression.class::cast).toList(), child)))
            .dropDuplicates(keys.stream().map(NamedExpression::name).toArray(String[]::new));
    LogicalPlan result = attempt.runInTransaction(() -> CatalystShim.toRddRelation(query));
    List<SparkPlan> operators = flattenPlan(query.queryExecution().executedPlan()).toList();
    attempt
        .getMetrics()
        .recordFilesRead(
            countFilesRead(operators, attempt.getTarget()), attempt.getSnapshot().numOfFiles());
    // A broadcast join preserves the row order in rewritten files, as UPDATE and DELETE do.
    return fitsBroadcastThreshold(operators)
        ? attempt.createDataset(result).hint("broadcast").queryExecution().analyzed()
        : result;
  }

  /**
   * Creates an operator over {@code input}, with each nondeterministic left operand of an IN
   * subquery computed by a projection below it. Spark would copy the operand into a join condition,
   * where it is evaluated for each pair of rows, or is not initialized and throws.
   */
  private static LogicalPlan projectInOperands(
      List<Expression> expressions,
      LogicalPlan input,
      BiFunction<List<Expression>, LogicalPlan, LogicalPlan> createOperator) {
    List<NamedExpression> operands = new ArrayList<>();
    List<Expression> rewrittenExpressions =
        expressions.stream().map(expression -> extractInOperands(expression, operands)).toList();
    LogicalPlan child = input;
    for (NamedExpression operand : operands) {
      List<NamedExpression> columns = new ArrayList<>(ScalaConverters.toJavaList(child.output()));
      columns.add(operand);
      child = CatalystUtils.createProject(columns, child);
    }
    return createOperator.apply(rewrittenExpressions, child);
  }

  private static Expression extractInOperands(
      Expression expression, List<NamedExpression> operands) {
    Expression result = expression.mapChildren(child -> extractInOperands(child, operands));
    if (!(result instanceof InSubquery in)) {
      return result;
    }
    return in.mapChildren(operand -> {
      if (operand instanceof ListQuery || operand.deterministic()) {
        return operand;
      }
      NamedExpression alias =
          CatalystUtils.createAlias(operand, "_sluice_operand_" + operands.size());
      operands.add(alias);
      return alias.toAttribute();
    });
  }

  private static long countFilesRead(List<SparkPlan> operators, DmlTarget target) {
    return operators.stream()
        .filter(operator ->
            operator instanceof FileSourceScanExec scan
                && DmlTarget.isTable(scan.relation(), target.log()))
        .mapToLong(scan -> scan.longMetric("numFiles").value())
        .max()
        .orElse(0);
  }

  private static boolean fitsBroadcastThreshold(List<SparkPlan> operators) {
    return operators.stream()
        .filter(ShuffleQueryStageExec.class::isInstance)
        .findFirst()
        .flatMap(
            finalStage -> ScalaConverters.toOptional(((QueryStageExec) finalStage).computeStats()))
        .filter(statistics ->
            statistics.sizeInBytes().longValue() <= SQLConf.get().autoBroadcastJoinThreshold())
        .isPresent();
  }

  /** Returns the operators of the executed plan in pre-order, including those in query stages. */
  static Stream<SparkPlan> flattenPlan(SparkPlan plan) {
    List<SparkPlan> children = ScalaConverters.toJavaList(plan.children());
    if (plan instanceof AdaptiveSparkPlanExec adaptive) {
      children = List.of(adaptive.executedPlan());
    } else if (plan instanceof QueryStageExec stage) {
      children = List.of(stage.plan());
    }
    return Stream.concat(Stream.of(plan), children.stream().flatMap(MatchedRowsQuery::flattenPlan));
  }
}
