package dev.sluice.pushdown;

import dev.sluice.interop.ScalaConverters;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.ImperativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Mode;
import org.apache.spark.sql.catalyst.expressions.aggregate.PercentileBase;
import org.apache.spark.sql.catalyst.expressions.aggregate.TypedAggregateWithHashMapAsBuffer;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.collection.OpenHashMap;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** One of Spark's percentiles or its mode, over rows that each have a value and its frequency. */
@SuppressWarnings("serial")
public final class FrequencyAggregate extends TypedAggregateWithHashMapAsBuffer
    implements Serializable {
  private final Expression value;
  private final Expression frequency;
  private final TypedAggregateWithHashMapAsBuffer original;
  private final int mutableOffset;
  private final int inputOffset;

  /**
   * Public, because Spark copies nodes by reflection. {@code original} reads a row of one value.
   */
  public FrequencyAggregate(
      Expression value,
      Expression frequency,
      TypedAggregateWithHashMapAsBuffer original,
      int mutableOffset,
      int inputOffset) {
    this.value = value;
    this.frequency = frequency;
    this.original = original;
    this.mutableOffset = mutableOffset;
    this.inputOffset = inputOffset;
  }

  /** Spark's mode compares binary values by identity, so it does not count equal ones. */
  static boolean supports(AggregateExpression call) {
    AggregateFunction function = call.aggregateFunction();
    if (function instanceof PercentileBase percentile) {
      return percentile.frequencyExpression().equals(Literal.create(1L, DataTypes.LongType));
    }
    return function instanceof Mode
        && !function.dataType().existsRecursively(DataTypes.BinaryType::equals);
  }

  static FrequencyAggregate of(AggregateExpression call, Expression value, Expression frequency) {
    List<Expression> arguments =
        new ArrayList<>(ScalaConverters.toJavaList(call.aggregateFunction().children()));
    arguments.set(0, new BoundReference(0, value.dataType(), true));
    return new FrequencyAggregate(
        value,
        frequency,
        (TypedAggregateWithHashMapAsBuffer)
            PartialCalls.withArguments(call.aggregateFunction(), arguments),
        0,
        0);
  }

  /** The original function converts the value to its key, which depends on Spark's version. */
  @Override
  public OpenHashMap<Object, Object> update(OpenHashMap<Object, Object> buffer, InternalRow row) {
    // The frequency is NULL in the rows that Spark adds for a DISTINCT call of the same aggregate.
    if (!(frequency.eval(row) instanceof Long rowCount)) {
      return buffer;
    }
    original
        .update(createAggregationBuffer(), new GenericInternalRow(new Object[] {value.eval(row)}))
        .foreach(entry ->
            buffer.changeValue(entry._1(), () -> rowCount, count -> (Long) count + rowCount));
    return buffer;
  }

  @Override
  public OpenHashMap<Object, Object> merge(
      OpenHashMap<Object, Object> buffer, OpenHashMap<Object, Object> other) {
    return original.merge(buffer, other);
  }

  @Override
  public @Nullable Object eval(OpenHashMap<Object, Object> buffer) {
    return original.eval(buffer);
  }

  @Override
  public Expression child() {
    return value;
  }

  @Override
  public Seq<Expression> children() {
    return ScalaConverters.toScalaSeq(List.of(value, frequency));
  }

  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> newChildren) {
    return new FrequencyAggregate(
        newChildren.head(), newChildren.last(), original, mutableOffset, inputOffset);
  }

  @Override
  public int mutableAggBufferOffset() {
    return mutableOffset;
  }

  @Override
  public int inputAggBufferOffset() {
    return inputOffset;
  }

  @Override
  public ImperativeAggregate withNewMutableAggBufferOffset(int offset) {
    return new FrequencyAggregate(value, frequency, original, offset, inputOffset);
  }

  @Override
  public ImperativeAggregate withNewInputAggBufferOffset(int offset) {
    return new FrequencyAggregate(value, frequency, original, mutableOffset, offset);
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
    return "weighted_" + original.prettyName();
  }

  @Override
  public Iterator<Object> stringArgs() {
    return ScalaConverters.<Object>toScalaSeq(List.of(value, frequency)).iterator();
  }

  @Override
  public int productArity() {
    return getFields().size();
  }

  @Override
  public Object productElement(int index) {
    return getFields().get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof FrequencyAggregate;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FrequencyAggregate aggregate
        && getFields().equals(aggregate.getFields());
  }

  @Override
  public int hashCode() {
    return getFields().hashCode();
  }

  private List<Object> getFields() {
    return List.of(value, frequency, original, mutableOffset, inputOffset);
  }
}
