package dev.sluice.sql;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Keeps a source from evaluating an operand that Spark would skip, and that can raise an error. */
final class ShortCircuitGuards {
  private static final Set<Operator> NON_SHORT_CIRCUIT_OPERATORS =
      EnumSet.of(
          Operator.NULL_SAFE_EQUAL,
          Operator.COALESCE,
          Operator.GREATEST,
          Operator.LEAST,
          Operator.CONCAT,
          Operator.CONCAT_WITH_SEPARATOR,
          Operator.HASH,
          Operator.COUNT_DISTINCT,
          Operator.MEAN,
          Operator.MIN_BY,
          Operator.MAX_BY,
          Operator.COVAR_SAMP,
          Operator.COVAR_POP,
          Operator.CORR,
          Operator.LAG,
          Operator.LEAD,
          Operator.NTH_VALUE);

  private ShortCircuitGuards() {}

  /**
   * Guards an operand that can fail, because Spark does not evaluate it if the other is NULL. Spark
   * evaluates a divisor first, and also stops at a zero divisor that makes the result NULL.
   */
  static List<SqlExpression> guardOperands(Scalar.Call call, List<SqlExpression> args) {
    if (call.op() == Operator.SUBSTRING || call.op() == Operator.TIME_UNITS_BETWEEN) {
      List<SqlExpression> guardedArgs = new ArrayList<>();
      for (SqlExpression arg : args) {
        guardedArgs.add(guardByNullChecks(guardedArgs, arg));
      }
      return guardedArgs;
    }
    if (args.size() != 2 || NON_SHORT_CIRCUIT_OPERATORS.contains(call.op())) {
      return args;
    }
    int firstIndex = call.op().isDivision() ? 1 : 0;
    boolean stopsAtZero = firstIndex == 1 && call.arithmeticMode() != ArithmeticMode.ANSI;
    SqlExpression secondOperand = args.get(1 - firstIndex);
    SqlExpression guardedSql =
        stopsAtZero && secondOperand.canFail()
            ? guardOperand(args.get(1).toSparkValue() + " <> 0", secondOperand)
            : guardByNullChecks(List.of(args.get(firstIndex)), secondOperand);
    return firstIndex == 0 ? List.of(args.get(0), guardedSql) : List.of(guardedSql, args.get(1));
  }

  private static SqlExpression guardByNullChecks(
      List<SqlExpression> preceding, SqlExpression operand) {
    if (!operand.canFail()) {
      return operand;
    }
    List<SqlExpression> nullableOperands =
        preceding.stream()
            .map(SqlExpression::toNullCheckOperand)
            .filter(SqlExpression::nullable)
            .toList();
    return nullableOperands.isEmpty()
        ? operand
        : guardOperand(
            FunctionCallContext.joinSql(nullableOperands, " IS NOT NULL AND ") + " IS NOT NULL",
            operand);
  }

  private static SqlExpression guardOperand(String condition, SqlExpression operand) {
    SqlExpression value = operand.toSparkValue();
    return value.withSql("CASE WHEN " + condition + " THEN " + value + " END").withNullable(true);
  }
}
