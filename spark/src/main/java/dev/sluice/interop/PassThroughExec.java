package dev.sluice.interop;

import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Option;
import scala.collection.immutable.Seq;

/** A physical node that returns the rows of its first child unchanged. */
@SuppressWarnings("serial")
public abstract class PassThroughExec<T> extends BaseExec<T> {
  protected PassThroughExec(Seq<SparkPlan> children, T value) {
    super(children, value);
  }

  /** Called on the driver when the node starts to execute. */
  protected void onExecutionStart() {}

  public final SparkPlan getScan() {
    return children().head();
  }

  @Override
  public final Seq<Attribute> output() {
    return getScan().output();
  }

  @Override
  public final Partitioning outputPartitioning() {
    return getScan().outputPartitioning();
  }

  @Override
  public final Seq<SortOrder> outputOrdering() {
    return getScan().outputOrdering();
  }

  @Override
  public final boolean supportsColumnar() {
    return getScan().supportsColumnar();
  }

  @Override
  public final Option<Seq<String>> vectorTypes() {
    return getScan().vectorTypes();
  }

  @Override
  public final RDD<InternalRow> doExecute() {
    onExecutionStart();
    return getScan().execute();
  }

  @Override
  public final RDD<ColumnarBatch> doExecuteColumnar() {
    onExecutionStart();
    return getScan().executeColumnar();
  }
}
