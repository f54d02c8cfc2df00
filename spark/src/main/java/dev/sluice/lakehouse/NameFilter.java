package dev.sluice.lakehouse;

import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;

/**
 * The conjuncts of a query on information_schema, which are evaluated on the names of an object.
 */
record NameFilter(List<Expression> conjuncts) {
  /**
   * Returns false only if a conjunct rejects every row that has the column values in {@code names}.
   */
  boolean mayMatch(Map<String, Object> names) {
    return conjuncts.stream()
        .filter(conjunct ->
            conjunct.deterministic()
                && conjunct.references().forall(column -> names.containsKey(column.name())))
        .allMatch(conjunct -> mayBeTrue(conjunct, names));
  }

  private static boolean mayBeTrue(Expression conjunct, Map<String, Object> names) {
    Expression constant =
        conjunct.transformUp(
            ScalaConverters.toPartialFunction(node ->
                node instanceof Attribute column
                    ? Literal.create(names.get(column.name()), column.dataType())
                    : node));
    try {
      return Boolean.TRUE.equals(constant.eval(InternalRow.empty()));
    } catch (Exception e) {
      // Such as a Python function, or a cast that another conjunct guards. Spark evaluates it
      // again.
      return true;
    }
  }
}
