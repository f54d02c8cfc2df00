package dev.sluice.pushdown;

import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** One of Spark's aggregates, over rows that each contain an aggregation buffer to merge. */
@SuppressWarnings("serial")
public final class BufferMergeAggregate extends DeclarativeAggregate {
  private final Seq<Expression> bufferFields;
  private final DeclarativeAggregate original;

  /** Public, because Spark copies nodes by reflection. */
  public BufferMergeAggregate(Seq<Expression> bufferFields, DeclarativeAggregate original) {
    this.bufferFields = bufferFields;
    this.original = original;
  }

  /** The function loses its arguments, so that equal calls in two plans are equal. */
  static BufferMergeAggregate of(DeclarativeAggregate function, List<Expression> bufferFields) {
    return new BufferMergeAggregate(
        ScalaConverters.toScalaSeq(bufferFields),
        (DeclarativeAggregate)
            function.mapChildren(child -> new BoundReference(0, child.dataType(), true)));
  }

  @Override
  public Seq<Expression> updateExpressions() {
    return ScalaConverters.toScalaSeq(
        ScalaConverters.<Expression>toJavaList(original.mergeExpressions()).stream()
            .map(merge ->
                merge.transformUp(ScalaConverters.toPartialFunction(this::replaceInputField)))
            .toList());
  }

  private Expression replaceInputField(Expression expression) {
    int index = original.inputAggBufferAttributes().indexOf(expression);
    return index < 0 ? expression : bufferFields.apply(index);
  }

  @Override
  public Seq<AttributeReference> aggBufferAttributes() {
    return original.aggBufferAttributes();
  }

  @Override
  public Seq<AttributeReference> inputAggBufferAttributes() {
    return original.inputAggBufferAttributes();
  }

  @Override
  public Seq<Expression> initialValues() {
    return original.initialValues();
  }

  @Override
  public Seq<Expression> mergeExpressions() {
    return original.mergeExpressions();
  }

  @Override
  public Expression evaluateExpression() {
    return original.evaluateExpression();
  }

  @Override
  public Seq<Expression> children() {
    return bufferFields;
  }

  /** The copy of the function has its own buffer attributes, as each call in a plan must. */
  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> newChildren) {
    return new BufferMergeAggregate(
        newChildren,
        (DeclarativeAggregate)
            original.withNewChildrenInternal(original.children().toIndexedSeq()));
  }

  @Override
  public DataType dataType() {
    return original.dataType();
  }

  @Override
  public boolean nullable() {
    return original.nullable();
  }

  @Override
  public String prettyName() {
    return "merge_" + original.prettyName();
  }

  @Override
  public Iterator<Object> stringArgs() {
    return ScalaConverters.<Object>toScalaSeq(List.of(bufferFields)).iterator();
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? bufferFields : original;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof BufferMergeAggregate;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof BufferMergeAggregate aggregate
        && bufferFields.equals(aggregate.bufferFields)
        && original.equals(aggregate.original);
  }

  @Override
  public int hashCode() {
    return Objects.hash(bufferFields, original);
  }
}
