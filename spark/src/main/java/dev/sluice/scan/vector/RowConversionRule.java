package dev.sluice.scan.vector;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.WriteFilesExec;
import org.apache.spark.sql.execution.datasources.v2.V2TableWriteExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import scala.collection.immutable.Seq;

/**
 * Replaces Spark's generated conversion of a remote scan's batches where it only writes rows: for a
 * result, a write or a shuffle. Under a filter, a join or an aggregate the generated code stays,
 * because it reads the vectors and writes no row.
 */
public final class RowConversionRule extends ColumnarRule {
  @Override
  public Rule<SparkPlan> postColumnarTransitions() {
    return CatalystUtils.createRule("ConvertRemoteRows", RowConversionRule::rewritePlan);
  }

  private static SparkPlan rewritePlan(SparkPlan plan) {
    return replaceConversion(plan)
        .transformDown(
            ScalaConverters.toPartialFunction(node ->
                node instanceof ShuffleExchangeExec
                        || node instanceof V2TableWriteExec
                        || node instanceof WriteFilesExec
                    ? node.mapChildren(RowConversionRule::replaceConversion)
                    : node));
  }

  private static SparkPlan replaceConversion(SparkPlan plan) {
    SparkPlan transition = plan instanceof ProjectExec project ? project.child() : plan;
    if (!(transition instanceof ColumnarToRowExec)) {
      return plan;
    }
    Seq<NamedExpression> columns =
        plan instanceof ProjectExec project
            ? project.projectList()
            : ScalaConverters.toScalaSeq(ScalaConverters.toJavaList(plan.output()));
    RemoteColumnarToRowExec replacement =
        new RemoteColumnarToRowExec(transition.children(), columns);
    replacement.copyTagsFrom(plan);
    return replacement.findOrdinals().isPresent() ? replacement : plan;
  }
}
