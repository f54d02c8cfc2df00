package dev.sluice.connector.duckdb;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlExpression;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Avoids a miscompiled loop of DuckDB 2.0 on Linux Arm64, which returns wrong booleans for a
 * comparison of two vectors of 128-bit numbers. The loops that select rows, as for a condition of
 * CASE or a join's keys, are correct, and so are those with a constant operand.
 */
final class DuckDbComparisons {
  private DuckDbComparisons() {}

  /** See {@link dev.sluice.sql.SqlDialect#rewriteComparison}. */
  static Optional<String> rewriteComparison(Operator op, List<SqlExpression> operands) {
    SqlExpression left = operands.get(0);
    List<SqlExpression> others = operands.subList(1, operands.size());
    if (operands.stream().noneMatch(operand -> operand.type().hasKind(ScalarType.Kind.DECIMAL))
        || left.isLiteral()
        || others.stream().allMatch(SqlExpression::isLiteral)) {
      return Optional.empty();
    }
    if (op == Operator.NULL_SAFE_EQUAL) {
      return Optional.of(left + " IS NOT DISTINCT FROM " + others.get(0));
    }
    return Optional.of(
        op == Operator.IN
            ? others.stream()
                .map(item -> formatComparison(Operator.EQUAL, left, item))
                .collect(Collectors.joining(" OR "))
            : formatComparison(op, left, others.get(0)));
  }

  private static String formatComparison(Operator op, SqlExpression left, SqlExpression right) {
    String operator = " " + op.getSqlSymbol() + " ";
    int scale = Math.max(left.type().scale(), right.type().scale());
    int precision = Math.max(1, Math.max(left.bound(), right.bound()) + scale);
    if (precision <= DuckDbNumbers.LONG_PRECISION) {
      // An operand, such as a sum, can be wider in the engine than its values need.
      ScalarType type = ScalarType.createDecimal(precision, scale);
      return DuckDbNumbers.formatCast(left, type)
          + operator
          + DuckDbNumbers.formatCast(right, type);
    }
    return "invoke(lambda a, b: CASE WHEN a IS NULL OR b IS NULL THEN NULL WHEN a"
        + operator
        + "b THEN TRUE ELSE FALSE END, "
        + left
        + ", "
        + right
        + ")";
  }
}
