package dev.sluice.pushdown.translate;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;

/** Converts Spark's attributes to IR fields. */
public final class AttributeConverter {
  private AttributeConverter() {}

  public static ScalarType toScalarType(DataType type) {
    return SparkTypes.fromSpark(type)
        .orElseThrow(() ->
            new UnsupportedPushdownException(
                "the type " + type.sql() + " has no equivalent at the source"));
  }

  public static Field toField(Attribute attribute) {
    return new Field(attribute.exprId().id(), attribute.name(), toScalarType(attribute.dataType()));
  }

  static List<Field> getOutputFields(LogicalPlan plan) {
    return ScalaConverters.<Attribute>toJavaList(plan.output()).stream()
        .map(AttributeConverter::toField)
        .toList();
  }

  /** Returns a column with a new id, which corresponds to no attribute. */
  public static NamedScalar createColumn(String name, Scalar value) {
    return new NamedScalar(new Field(CatalystUtils.newExprId(), name, value.type()), value);
  }

  /** Returns a projection of {@code relation} to {@code fields}, in that order. */
  public static Relation projectFields(Relation relation, List<Field> fields) {
    return new Relation.Project(relation, fields.stream().map(NamedScalar::of).toList());
  }
}
