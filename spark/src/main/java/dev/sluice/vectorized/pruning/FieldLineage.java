package dev.sluice.vectorized.pruning;

import dev.sluice.dynamicfilter.FilterColumn;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.SQLConf;

/** Traces fields of the IR towards the columns that they are read from. */
final class FieldLineage {
  private FieldLineage() {}

  static Set<Long> getFieldIds(Relation relation) {
    return relation.fields().stream().map(Field::id).collect(Collectors.toSet());
  }

  /** Returns the id of the field that {@code value} is, or casts without loss and in order. */
  static Optional<Long> findFieldId(Scalar value) {
    if (value instanceof Scalar.Call call && call.op() == Operator.CAST) {
      // The IR's own cast to TIMESTAMP is in UTC.
      boolean isExact =
          call.type().hasKind(ScalarType.Kind.TIMESTAMP)
              ? isDateInSessionZone(call.getArg(0), ZoneOffset.UTC.getId())
              : isLossless(call.getArg(0).type(), call.type());
      return isExact ? findFieldId(call.getArg(0)) : Optional.empty();
    }
    if (value instanceof Scalar.Call call
        && call.op() == Operator.FROM_LOCAL_TIMESTAMP
        && isDateInSessionZone(
            call.getArg(0), String.valueOf(((Scalar.Literal) call.getArg(1)).value()))) {
      return findFieldId(call.getArg(0));
    }
    return value instanceof Scalar.ColumnRef ref ? Optional.of(ref.id()) : Optional.empty();
  }

  static Optional<Scalar> findDefinition(List<NamedScalar> columns, long fieldId) {
    return columns.stream()
        .filter(column -> column.field().id() == fieldId)
        .findFirst()
        .map(NamedScalar::value);
  }

  static int getFieldIndex(Relation relation, long fieldId) {
    return relation.fields().stream().map(Field::id).toList().indexOf(fieldId);
  }

  static String getColumnName(Relation.Table table, long fieldId) {
    return table.table().columns().get(getFieldIndex(table, fieldId)).name();
  }

  /** Keys are cast back in the session's time zone, so the cast must use the same zone. */
  private static boolean isDateInSessionZone(Scalar value, String zoneId) {
    return value.type().equals(ScalarType.DATE)
        && DateTimeUtils.getZoneId(SQLConf.get().sessionLocalTimeZone())
            .normalized()
            .getId()
            .equals(zoneId)
        && isLossless(ScalarType.DATE, ScalarType.TIMESTAMP);
  }

  private static boolean isLossless(ScalarType source, ScalarType target) {
    Expression column = CatalystUtils.createAttribute("column", SparkTypes.toSpark(source));
    return FilterColumn.of(CatalystUtils.createCast(column, SparkTypes.toSpark(target), "TRY"))
        .isPresent();
  }
}
