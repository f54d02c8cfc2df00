package dev.sluice.scan.vector;

import dev.sluice.interop.BaseExec;
import dev.sluice.interop.Lazy;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.scan.RemoteScan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.PartitionEvaluator;
import org.apache.spark.PartitionEvaluatorFactory;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.ExplainUtils;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag;

/** Converts a remote scan's batches to rows of the selected columns, without generated code. */
@SuppressWarnings("serial")
public final class RemoteColumnarToRowExec extends BaseExec<Seq<NamedExpression>> {
  private record EvaluatorFactory(List<Integer> ordinals, SQLMetric rowCount)
      implements PartitionEvaluatorFactory<ColumnarBatch, InternalRow> {
    @Override
    public PartitionEvaluator<ColumnarBatch, InternalRow> createEvaluator() {
      return (partitionIndex, inputs) ->
          new UnsafeRowIterator(
              inputs.head().map(this::countBatch),
              ordinals.stream().mapToInt(Integer::intValue).toArray());
    }

    private ColumnarBatch countBatch(ColumnarBatch batch) {
      rowCount.add(batch.numRows());
      return batch;
    }
  }

  /** Unlike the node's value, it is serialized: an operator may read its output in a task. */
  private final Seq<NamedExpression> columns;

  private final transient Supplier<SQLMetric> rowCount =
      Lazy.of(() -> SQLMetrics.createMetric(sparkContext(), "number of output rows"));

  public RemoteColumnarToRowExec(Seq<SparkPlan> children, Seq<NamedExpression> columns) {
    super(children, columns);
    this.columns = columns;
  }

  /** Returns the index in the batches of each column, or empty if the node cannot convert them. */
  Optional<List<Integer>> findOrdinals() {
    SparkPlan child = children().head();
    List<Integer> ordinals =
        ScalaConverters.toJavaList(columns).stream()
            .map(column -> column instanceof Alias alias ? alias.child() : (Expression) column)
            .filter(value -> UnsafeRowIterator.supportsType(value.dataType()))
            .map(value -> child.output().indexWhere(value::semanticEquals))
            .filter(ordinal -> ordinal >= 0)
            .toList();
    return child instanceof BatchScanExec exec
            && exec.scan() instanceof RemoteScan
            && ordinals.size() == columns.size()
        ? Optional.of(ordinals)
        : Optional.empty();
  }

  private ProjectExec toProject() {
    return new ProjectExec(columns, children().head());
  }

  @Override
  public RDD<InternalRow> doExecute() {
    // Another extension's rule may have replaced the scan.
    return findOrdinals().map(this::convertBatches).orElseGet(() -> toProject().execute());
  }

  private RDD<InternalRow> convertBatches(List<Integer> ordinals) {
    return children()
        .head()
        .executeColumnar()
        .mapPartitionsWithEvaluator(
            new EvaluatorFactory(ordinals, rowCount.get()), ClassTag.apply(InternalRow.class));
  }

  @Override
  public Seq<Attribute> output() {
    return ScalaConverters.toScalaSeq(
        ScalaConverters.toJavaList(columns).stream().map(NamedExpression::toAttribute).toList());
  }

  @Override
  public Partitioning outputPartitioning() {
    return toProject().outputPartitioning();
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return ScalaConverters.toScalaMap(Map.of("numOutputRows", rowCount.get()));
  }

  @Override
  protected SparkPlan withChildren(Seq<SparkPlan> newChildren) {
    return new RemoteColumnarToRowExec(newChildren, columns);
  }

  @Override
  protected List<String> getExplainLines() {
    return List.of(ExplainUtils.generateFieldString("Output", columns));
  }
}
