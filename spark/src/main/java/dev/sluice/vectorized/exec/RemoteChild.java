package dev.sluice.vectorized.exec;

import dev.sluice.dynamicfilter.ExpressionLineage;
import dev.sluice.dynamicfilter.FilterColumn;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.pushdown.RemoteDynamicFiltering;
import dev.sluice.pushdown.RemoteScanEstimates;
import dev.sluice.scan.RemoteScan;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.InputAdapter;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import scala.runtime.BoxedUnit;

/** A child of a fragment that only filters and projects the rows of one remote scan. */
record RemoteChild(SparkPlan plan, BatchScanExec exec, RemoteScan scan) {

  /** Returns empty unless the scan of {@code child} accepts dynamic filters. */
  static Optional<RemoteChild> from(SparkPlan child) {
    SparkPlan node = child;
    while (isWrapper(node) || node instanceof ProjectExec || node instanceof FilterExec) {
      node = node.children().head();
    }
    return node instanceof BatchScanExec exec
            && exec.scan() instanceof RemoteScan scan
            && RemoteDynamicFiltering.from(exec).orElseThrow().findSkipReason().isEmpty()
        ? Optional.of(new RemoteChild(child, exec, scan))
        : Optional.empty();
  }

  private static boolean isWrapper(SparkPlan node) {
    return node instanceof WholeStageCodegenExec
        || node instanceof InputAdapter
        || node instanceof ColumnarToRowExec;
  }

  /** Returns the scan's column that the child's column at {@code columnIndex} has the values of. */
  Optional<FilterColumn> findColumn(int columnIndex) {
    Optional<Expression> column = Optional.of(plan.output().apply(columnIndex));
    for (SparkPlan node = plan; node.children().nonEmpty(); node = node.children().head()) {
      if (column.isPresent() && !isWrapper(node)) {
        column = ExpressionLineage.rewriteOverChild(node, 0, column.get());
      }
    }
    return column.flatMap(FilterColumn::of);
  }

  /** Returns 1, which no filter is selective for, if the column does not accept a filter. */
  double estimateDistinctCount(int columnIndex) {
    return findColumn(columnIndex)
        .map(column ->
            RemoteScanEstimates.estimateDistinctCount(
                scan, exec.output().indexWhere(column.attribute()::semanticEquals)))
        .orElse(1.0);
  }

  /** Returns a copy of the child that reads {@code filteredExec}, a copy of {@link #exec}. */
  RemoteChild withScan(BatchScanExec filteredExec) {
    RemoteScan filteredScan = ((RemoteScan) filteredExec.scan()).withPlannedStatistics();
    BatchScanExec newExec = CatalystUtils.withField(filteredExec, "scan", filteredScan);
    return new RemoteChild(
        plan.transformUp(
            ScalaConverters.toPartialFunction(
                node -> node instanceof BatchScanExec ? newExec : node)),
        newExec,
        filteredScan);
  }

  /** Reports the metrics of {@code executedCopy} as the scan's own, which the Spark UI shows. */
  void copyMetrics(RemoteChild executedCopy) {
    SparkContext context = exec.session().sparkContext();
    exec.metrics()
        .foreachEntry((name, metric) -> {
          metric.merge(executedCopy.exec.metrics().apply(name));
          return BoxedUnit.UNIT;
        });
    SQLMetrics.postDriverMetricUpdates(
        context,
        context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
        exec.metrics().values().toList());
  }
}
