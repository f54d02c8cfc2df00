package dev.sluice.delta.write;

import dev.sluice.interop.Lazy;
import dev.sluice.interop.ScalaConverters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.InterpretedMutableProjection;
import org.apache.spark.sql.catalyst.expressions.InterpretedProjection;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.MutableProjection;
import org.apache.spark.sql.catalyst.expressions.MutableProjection$;
import org.apache.spark.sql.catalyst.expressions.SpecificInternalRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import scala.collection.immutable.Seq;

/** Computes aggregate functions over the rows of each file that a task writes. */
final class RowAggregator {
  private final List<DeclarativeAggregate> functions;
  private final Seq<Attribute> bufferColumns;
  private final Supplier<MutableProjection> updateProjection;
  private final JoinedRow bufferAndRow = new JoinedRow();
  private final Map<String, InternalRow> buffersByPath = new HashMap<>();

  RowAggregator(List<DeclarativeAggregate> functions, List<Attribute> dataColumns) {
    this.functions = functions;
    this.bufferColumns = collectExpressions(DeclarativeAggregate::aggBufferAttributes);
    List<Attribute> inputColumns = new ArrayList<>(ScalaConverters.toJavaList(bufferColumns));
    inputColumns.addAll(dataColumns);
    this.updateProjection =
        Lazy.of(() ->
            MutableProjection$.MODULE$.create(
                collectExpressions(DeclarativeAggregate::updateExpressions),
                ScalaConverters.toScalaSeq(inputColumns)));
  }

  private <T> Seq<T> collectExpressions(
      Function<DeclarativeAggregate, Seq<? extends T>> getExpressions) {
    return ScalaConverters.toScalaSeq(
        functions.stream()
            .flatMap(
                function -> ScalaConverters.<T>toJavaList(getExpressions.apply(function)).stream())
            .toList());
  }

  void startFile(String filePath) {
    InternalRow buffer =
        new SpecificInternalRow(
            ScalaConverters.toScalaSeq(
                ScalaConverters.toJavaList(bufferColumns).stream()
                    .map(Attribute::dataType)
                    .toList()));
    new InterpretedMutableProjection(collectExpressions(DeclarativeAggregate::initialValues))
        .target(buffer)
        .apply(InternalRow.empty());
    buffersByPath.put(filePath, buffer);
  }

  void addRow(String filePath, InternalRow row) {
    if (!functions.isEmpty()) {
      InternalRow buffer = Objects.requireNonNull(buffersByPath.get(filePath));
      updateProjection.get().target(buffer).apply(bufferAndRow.apply(buffer, row));
    }
  }

  /** Returns a row with the result of each function, and discards the file's state. */
  GenericInternalRow finishFile(String filePath) {
    Seq<Expression> results =
        ScalaConverters.toScalaSeq(
            functions.stream().map(DeclarativeAggregate::evaluateExpression).toList());
    return (GenericInternalRow)
        new InterpretedProjection(results, bufferColumns).apply(buffersByPath.remove(filePath));
  }
}
