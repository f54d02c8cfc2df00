package dev.sluice.connector.postgresql;

import dev.sluice.ir.Operator;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.function.AggregateRules;
import dev.sluice.sql.function.FloatingPointRules;
import dev.sluice.sql.function.FloatingPointSumRules;
import dev.sluice.sql.function.StandardFunctionRules;
import java.util.List;

/** The function rules of PostgreSQL. None depends on the session's time zone. */
final class PostgresFunctions {
  private static final String SIGNIFICAND =
      "CAST((CAST(CAST('x' || encode(float8send({0}), 'hex') AS bit(64)) AS int8) & 4503599627370495) + 4503599627370496 AS numeric)";

  private PostgresFunctions() {}

  /**
   * Returns the rules. Without ICU, the server has no case mapping that is independent of its
   * locale.
   */
  static FunctionRewriter createRules(boolean hasIcu) {
    FunctionRewriter rules = PostgresAggregates.addRules(StandardFunctionRules.createRules());
    rules =
        PostgresDateTimes.addRules(
            PostgresStrings.addRules(PostgresCaseMapping.addRules(rules, hasIcu)));
    rules =
        PostgresJson.addRules(
            PostgresArrays.addRules(FloatingPointRules.addGuardedRules(rules, SIGNIFICAND)));
    return rules
        .with(Operator.GREATEST, PostgresFunctions::writeGreatestOrLeast)
        .with(Operator.LEAST, PostgresFunctions::writeGreatestOrLeast)
        .with(Operator.SQRT, "CASE WHEN {0} < 0 THEN CAST('NaN' AS float8) ELSE sqrt({0}) END")
        .with(Operator.SIGN, "CASE WHEN {0} = 0 OR {0} = 'NaN' THEN {0} ELSE sign({0}) END")
        .with(
            Operator.IS_NAN,
            call -> call.fillTemplate("COALESCE({0} = 'NaN', FALSE)").withNullable(false))
        .with(Operator.REPLACE_NAN, "CASE WHEN {0} = 'NaN' THEN {1} ELSE {0} END")
        // The error of the cast quotes its input.
        .with(
            Operator.RAISE_UNLESS_NULL,
            call ->
                call.fillTemplate("CAST({1} || ': ' || CAST({0} AS text) AS bool)").withCanFail())
        .with(Operator.COUNT_DISTINCT, PostgresFunctions::writeCountDistinct)
        .with(Operator.SUM, PostgresFunctions::writeSum)
        .with(Operator.MIN, call -> writeMinOrMax(call, "min", "bool_and"))
        .with(Operator.MAX, call -> writeMinOrMax(call, "max", "bool_or"))
        .with(
            Operator.PERCENT_RANK, call -> call.fillTemplate("percent_rank(){over}").withBound(15))
        .with(Operator.CUME_DIST, call -> call.fillTemplate("cume_dist(){over}").withBound(15));
  }

  private static SqlExpression writeGreatestOrLeast(FunctionCallContext call) {
    List<SqlExpression> keys =
        call.storedArgs().stream().map(PostgresDialect::toBytewiseValue).toList();
    return call.createChoiceResult(
        call.call().op() + "(" + FunctionCallContext.joinSql(keys, ", ") + ")", keys);
  }

  private static SqlExpression writeMinOrMax(
      FunctionCallContext call, String function, String booleanFunction) {
    SqlExpression key =
        call.storedArgs().get(0).mapping() instanceof PostgresValueMappings.Text
            ? call.getKeyArg(0)
            : PostgresDialect.toBytewiseValue(call.getArg(0));
    String sql =
        switch (key.type().kind()) {
          case BOOLEAN -> booleanFunction + "(" + key + ")" + call.overClause();
          case BINARY ->
              "decode("
                  + function
                  + "(encode("
                  + key
                  + ", 'hex') COLLATE \"C\")"
                  + call.overClause()
                  + ", 'hex')";
          default -> function + "(" + key + ")" + call.overClause();
        };
    return call.createChoiceResult(sql, List.of(key)).withMapping(key.mapping()).toSparkValue();
  }

  /** Spark excludes a row in which any argument is NULL. */
  private static SqlExpression writeCountDistinct(FunctionCallContext call) {
    if (call.getArgCount() == 1) {
      return AggregateRules.writeCount(call);
    }
    String keys =
        FunctionCallContext.joinSql(
            call.storedArgs().stream()
                .map(call.dialect()::toSortKey)
                .map(key ->
                    key.isLiteral()
                        ? key.withSql(call.dialect().formatCast(key.sql(), key.type()))
                        : key)
                .toList(),
            ", ");
    return AggregateRules.toCountResult(
        call.createResult(
            "COUNT(DISTINCT ROW(" + keys + ")) FILTER (WHERE num_nulls(" + keys + ") = 0)"));
  }

  /**
   * PostgreSQL raises an error where Spark's sum becomes infinite, so large values are scaled down
   * and summed separately.
   */
  private static SqlExpression writeSum(FunctionCallContext call) {
    if (!call.getType().isFloatingPoint()
        || call.getArg(0).bound() <= FloatingPointSumRules.MAX_SAFE_EXPONENT) {
      return AggregateRules.writeSum(call);
    }
    String largeSum = FloatingPointSumRules.writeLargeSum(call).sql();
    String rescaledSum =
        "CASE WHEN ABS(%1$s) > %2$s THEN %1$s * CAST('Infinity' AS float8) ELSE COALESCE(%1$s, 0) * %3$s END"
            .formatted(
                largeSum,
                Double.MAX_VALUE / FloatingPointSumRules.SCALE,
                FloatingPointSumRules.SCALE);
    return call.createResult(
            "(" + FloatingPointSumRules.writeSmallSum(call) + " + " + rescaledSum + ")")
        .withNullable(true);
  }
}
