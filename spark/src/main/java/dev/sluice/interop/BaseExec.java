package dev.sluice.interop;

import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * The members that Scala generates for a physical node. A subclass needs a public constructor that
 * accepts the children and one value, because Spark copies nodes by reflection.
 */
@SuppressWarnings("serial")
public abstract class BaseExec<T> extends SparkPlan {
  private final Seq<SparkPlan> children;
  private final transient T value;

  protected BaseExec(Seq<SparkPlan> children, T value) {
    this.children = children;
    this.value = value;
  }

  protected abstract SparkPlan withChildren(Seq<SparkPlan> newChildren);

  /** Returns the lines that describe this node in EXPLAIN. */
  protected abstract List<String> getExplainLines();

  protected final T getValue() {
    return value;
  }

  @Override
  public final Seq<SparkPlan> children() {
    return children;
  }

  @Override
  public final SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> newChildren) {
    return withChildren(newChildren.toList());
  }

  @Override
  public final String argString(int maxFields) {
    return String.join("; ", getExplainLines());
  }

  @Override
  public final String verboseStringWithOperatorId() {
    return "\n" + formattedNodeName() + "\n" + String.join("\n", getExplainLines()) + "\n";
  }

  @Override
  public final int productArity() {
    return 2;
  }

  @Override
  public final Object productElement(int index) {
    return index == 0 ? children : value;
  }

  @Override
  public final boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof BaseExec<?> node
        && canEqual(other)
        && children.equals(node.children)
        && Objects.equals(value, node.value);
  }

  @Override
  public final int hashCode() {
    return children.hashCode();
  }
}
