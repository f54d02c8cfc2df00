package dev.sluice.sql.function;

import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlExpression;

/** Applies regular expressions in Java's syntax inside another rule, by the dialect's own rules. */
final class RegexpRules {
  private RegexpRules() {}

  static SqlExpression writeMatch(FunctionCallContext call, SqlExpression text, String pattern) {
    return call.writeOperator(
        Operator.REGEXP_LIKE, ScalarType.BOOLEAN, text, writeText(call, pattern));
  }

  /** The replacement must lengthen {@code text} by a few characters at most. */
  static SqlExpression writeReplace(
      FunctionCallContext call, SqlExpression text, String pattern, String replacement) {
    return call.writeOperator(
            Operator.REGEXP_REPLACE,
            ScalarType.STRING,
            text,
            writeText(call, pattern),
            writeText(call, replacement))
        .withBound(text.bound() + 8L);
  }

  private static SqlExpression writeText(FunctionCallContext call, String text) {
    return call.writeLiteral(Scalar.Literal.of(text));
  }
}
