package dev.sluice.connector.postgresql;

import dev.sluice.ir.Operator;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.ValueMapping;

/** The rules of the functions on one-dimensional arrays, whose lower bound may be any integer. */
final class PostgresArrays {
  private PostgresArrays() {}

  static FunctionRewriter addRules(FunctionRewriter rules) {
    return rules
        .with(Operator.ARRAY_SIZE, PostgresArrays::writeSize)
        .with(Operator.ARRAY_ELEMENT, PostgresArrays::writeElement)
        .with(Operator.ARRAY_CONTAINS, PostgresArrays::writeContains);
  }

  private static SqlExpression writeSize(FunctionCallContext call) {
    requireArrayMapping(call);
    return call.createResult("cardinality(" + call.storedArgs().get(0) + ")").withBound(9);
  }

  private static SqlExpression writeElement(FunctionCallContext call) {
    int index = call.getIntArg(1);
    String subscript =
        index > 0
            ? "array_lower(%1$s, 1) + " + (index - 1)
            : "array_upper(%1$s, 1) - " + (-index - 1);
    String sql = ("(%1$s)[" + subscript + "]").formatted(call.storedArgs().get(0));
    return SqlExpression.createDerived(sql, call.getType(), call.storedArgs())
        .withNullable(true)
        .withMapping(requireArrayMapping(call).element())
        .toSparkValue();
  }

  /** Unlike Spark's function, ANY is false for a NULL value and an empty array. */
  private static SqlExpression writeContains(FunctionCallContext call) {
    PostgresValueMappings.ArrayOf array = requireArrayMapping(call);
    SqlExpression stored = call.storedArgs().get(0);
    SqlExpression value = call.getArg(1);
    boolean isExact =
        array.element().equals(ValueMapping.IDENTITY)
            || (array.element() instanceof PostgresValueMappings.Text text
                && text.collation().deterministic());
    if (isExact
        && array.acceptsAnyElement()
        && call.filtering()
        && (value.constant() instanceof String
            || (value.constant() != null && value.type().isIntegral()))) {
      // This form can use a GIN index. The extension intarray has an operator that rejects NULLs.
      String literal =
          "{\"" + String.valueOf(value.constant()).replaceAll("[\"\\\\]", "\\\\$0") + "\"}";
      return call.createResult(
          "("
              + stored
              + " OPERATOR(pg_catalog.@>) "
              + call.dialect().formatStringLiteral(literal)
              + ")");
    }
    UnsupportedPushdownException.throwUnless(
        isExact || hasExactTextCast(array.element()),
        "the source may compare these array elements differently from Spark");
    String sql =
        "(%s = ANY (%s))"
            .formatted(
                PostgresDialect.toBytewiseValue(value),
                isExact ? stored : "CAST(" + stored + " AS text[])");
    return call.createResult(
            value.nullable() ? "CASE WHEN " + value + " IS NOT NULL THEN " + sql + " END" : sql)
        .withNullable(true);
  }

  private static boolean hasExactTextCast(ValueMapping element) {
    return element instanceof PostgresValueMappings.Text
        || element instanceof PostgresValueMappings.Citext
        || element.equals(PostgresValueMappings.AS_TEXT)
        || element instanceof PostgresValueMappings.Uuid;
  }

  private static PostgresValueMappings.ArrayOf requireArrayMapping(FunctionCallContext call) {
    SqlExpression stored = call.storedArgs().get(0);
    if (PostgresValueMappings.getTypeMapping(stored) instanceof PostgresValueMappings.ArrayOf array
        && stored.type().getArrayDepth() == 1) {
      return array;
    }
    throw new UnsupportedPushdownException(
        "only a column with a one-dimensional array is supported");
  }
}
