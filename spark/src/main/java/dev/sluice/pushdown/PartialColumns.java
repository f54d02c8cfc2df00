package dev.sluice.pushdown;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.pushdown.translate.AttributeConverter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;

/** The group keys and measures of a partial aggregate, each with the attribute that Spark reads. */
final class PartialColumns {
  private final List<NamedScalar> keys = new ArrayList<>();
  private final List<NamedScalar> measures = new ArrayList<>();
  private final List<Attribute> output = new ArrayList<>();
  private final List<Expression> sparkKeys = new ArrayList<>();
  private final List<NamedExpression> sparkColumns = new ArrayList<>();
  private final Map<Scalar, Attribute> remoteColumns = new HashMap<>();

  /** {@code sparkValue} computes the same key in Spark, as after a failure of the native engine. */
  Attribute addKey(String name, Scalar value, Expression sparkValue) {
    sparkKeys.add(sparkValue);
    return addSparkColumn(addColumn(keys, name, value, true), sparkValue);
  }

  Attribute addMeasure(String name, Scalar value, Expression sparkValue) {
    return addSparkColumn(addColumn(measures, name, value, true), sparkValue);
  }

  /** Adds a key that only a source computes, unless it has been added. */
  Attribute addRemoteKey(String name, Scalar value, boolean isNullable) {
    return remoteColumns.computeIfAbsent(value, key -> addColumn(keys, name, value, isNullable));
  }

  /** Adds a measure that only a source computes, unless it has been added. */
  Attribute addRemoteMeasure(String name, Scalar value) {
    return remoteColumns.computeIfAbsent(value, key -> addColumn(measures, name, value, true));
  }

  boolean hasKeys() {
    return !keys.isEmpty();
  }

  Relation createRelation(Relation input) {
    return new Relation.Aggregate(input, List.copyOf(keys), List.copyOf(measures));
  }

  List<Attribute> getOutput() {
    return output;
  }

  List<Expression> getSparkKeys() {
    return sparkKeys;
  }

  List<NamedExpression> getSparkColumns() {
    return sparkColumns;
  }

  private Attribute addColumn(
      List<NamedScalar> columns, String name, Scalar value, boolean isNullable) {
    Attribute attribute =
        CatalystUtils.createAttribute(name, SparkTypes.toSpark(value.type()))
            .withNullability(isNullable);
    columns.add(new NamedScalar(AttributeConverter.toField(attribute), value));
    output.add(attribute);
    return attribute;
  }

  private Attribute addSparkColumn(Attribute attribute, Expression sparkValue) {
    sparkColumns.add(CatalystUtils.aliasAs(sparkValue, attribute));
    return attribute;
  }
}
