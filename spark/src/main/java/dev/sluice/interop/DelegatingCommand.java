package dev.sluice.interop;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.ExecutedCommandExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** Runs instead of another command, and is displayed as that command in plans and in Spark's UI. */
public final class DelegatingCommand extends LeafCommand {
  /**
   * The node's only field. Wrapping {@code original} prevents Spark's rules from transforming it.
   */
  public record Invocation(
      LogicalPlan original,
      Map<String, SQLMetric> metrics,
      Function<SparkSession, Seq<Row>> body) {}

  private final transient Invocation invocation;

  /** Public because Spark copies nodes by reflection. */
  public DelegatingCommand(Invocation invocation) {
    this.invocation = invocation;
  }

  /** Returns a physical plan that is displayed as {@code original}, and returns {@code rows}. */
  public static SparkPlan createPlan(LogicalPlan original, Supplier<List<Row>> rows) {
    return new ExecutedCommandExec(
        new DelegatingCommand(
            new Invocation(
                original,
                ScalaConverters.toScalaMap(java.util.Map.of()),
                session -> ScalaConverters.toScalaSeq(rows.get()))));
  }

  @Override
  Object getProductField() {
    return invocation;
  }

  @Override
  public Seq<Row> run(SparkSession session) {
    return invocation.body().apply(session);
  }

  @Override
  public Map<String, SQLMetric> metrics() {
    return invocation.metrics();
  }

  @Override
  public Seq<Attribute> output() {
    return invocation.original().output();
  }

  @Override
  public String nodeName() {
    return invocation.original().nodeName();
  }

  @Override
  public String argString(int maxFields) {
    return invocation.original().argString(maxFields);
  }

  @Override
  @SuppressWarnings({"unchecked", "rawtypes"})
  public Seq innerChildren() {
    Set<Object> innerPlans =
        new LinkedHashSet<>(ScalaConverters.toJavaList(invocation.original().innerChildren()));
    innerPlans.addAll(ScalaConverters.toJavaList(invocation.original().subqueries()));
    return ScalaConverters.toScalaSeq(innerPlans);
  }
}
