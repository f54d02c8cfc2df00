package dev.sluice.connector.duckdb;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.function.AggregateRules;
import dev.sluice.sql.function.FloatingPointRules;
import dev.sluice.sql.function.StandardFunctionRules;
import java.util.stream.Collectors;

/** The function rules of DuckDB. None depends on the engine's time zone. */
final class DuckDbFunctions {
  /** A table is assumed to have fewer than 10^10 rows, as by Spark's result type of SUM. */
  static final int ROW_COUNT_DIGITS = 10;

  private DuckDbFunctions() {}

  /** The standard rules that remain are those of COALESCE, COUNT and the window functions. */
  static FunctionRewriter createRules() {
    return DuckDbDateTimes.addRules(
            DuckDbStrings.addRules(DuckDbAggregates.addRules(StandardFunctionRules.createRules())))
        .with(Operator.GREATEST, createChoiceRule("greatest({*})"))
        .with(Operator.LEAST, createChoiceRule("least({*})"))
        .with(Operator.CAST, DuckDbCasts::writeCast)
        .with(Operator.ADD, DuckDbArithmetic::writeBinaryOperation)
        .with(Operator.SUBTRACT, DuckDbArithmetic::writeBinaryOperation)
        .with(Operator.MULTIPLY, DuckDbArithmetic::writeBinaryOperation)
        .with(Operator.DIVIDE, DuckDbArithmetic::writeDivision)
        .with(Operator.INTEGER_DIVIDE, DuckDbArithmetic::writeIntegerDivision)
        .with(Operator.REMAINDER, DuckDbArithmetic::writeRemainder)
        .with(Operator.POSITIVE_REMAINDER, DuckDbArithmetic::writePositiveRemainder)
        .with(Operator.NEGATE, DuckDbArithmetic::writeNegateOrAbs)
        .with(Operator.ABS, DuckDbArithmetic::writeNegateOrAbs)
        .with(Operator.ROUND, DuckDbArithmetic::writeRound)
        .with(Operator.CEIL, DuckDbArithmetic::writeCeilOrFloor)
        .with(Operator.FLOOR, DuckDbArithmetic::writeCeilOrFloor)
        .with(Operator.BITWISE_AND, "({0} & {1})")
        .with(Operator.BITWISE_OR, "({0} | {1})")
        .with(Operator.BITWISE_XOR, "xor({0}, {1})")
        .with(Operator.BITWISE_NOT, "(~ {0})")
        .with(Operator.SHIFT_LEFT, DuckDbArithmetic::writeShift)
        .with(Operator.SHIFT_RIGHT, DuckDbArithmetic::writeShift)
        .with(Operator.SQRT, "sqrt({0})")
        .with(Operator.POWER, FloatingPointRules::writePower)
        .with(Operator.SIGN, "CASE WHEN {0} = 0 OR isnan({0}) THEN {0} ELSE sign({0}) END")
        .with(
            Operator.IS_NAN,
            call -> call.fillTemplate("COALESCE(isnan({0}), FALSE)").withNullable(false))
        .with(Operator.REPLACE_NAN, "CASE WHEN isnan({0}) THEN {1} ELSE {0} END")
        .with(
            Operator.RAISE_UNLESS_NULL,
            call ->
                call.fillTemplate(
                        "CASE WHEN {0} IS NOT NULL THEN error({1}) ELSE CAST(NULL AS BOOLEAN) END")
                    .withNullable(true)
                    .withCanFail())
        .with(Operator.JSON_TEXT, DuckDbJson::writeText)
        .with(Operator.ARRAY_CONTAINS, DuckDbFunctions::writeArrayContains)
        .with(Operator.ARRAY_SIZE, "CAST(len({0}) AS INTEGER)", 9)
        .with(Operator.ARRAY_ELEMENT, createNullableRule("list_extract({0}, {1})"))
        .with(Operator.HASH, "CAST(hash({*}) >> 1 AS BIGINT)")
        .with(Operator.COUNT_DISTINCT, DuckDbFunctions::writeCountDistinct)
        .with(Operator.SUM, DuckDbFunctions::writeSum)
        .with(Operator.SUM_DISTINCT, DuckDbFunctions::writeSum)
        // DuckDB's floating-point sum overflows as Spark's does, so no value needs scaling.
        .with(Operator.SUM_OF_SMALL, DuckDbFunctions::writeSum)
        .with(Operator.SUM_OF_LARGE, createNullableRule("sum(CAST(NULL AS DOUBLE)){over}"))
        .with(Operator.MEAN, createNullableRule("({0} / NULLIF({1}, 0))"))
        .with(Operator.MIN, createChoiceRule("min({0}){over}"))
        .with(Operator.MAX, createChoiceRule("max({0}){over}"))
        .with(Operator.VAR_SAMP, createMomentRule("var_samp"))
        .with(Operator.VAR_POP, createMomentRule("var_pop"))
        .with(Operator.STDDEV_SAMP, createMomentRule("stddev_samp"))
        .with(Operator.STDDEV_POP, createMomentRule("stddev_pop"))
        .with(Operator.COVAR_SAMP, createMomentRule("covar_samp"))
        .with(Operator.COVAR_POP, createMomentRule("covar_pop"))
        .with(Operator.CORR, DuckDbFunctions::writeCorrelation)
        .with(Operator.BIT_AND, createNullableRule("bit_and({0}){over}"))
        .with(Operator.BIT_OR, createNullableRule("bit_or({0}){over}"))
        .with(Operator.BIT_XOR, createNullableRule("bit_xor({0}){over}"))
        .with(Operator.MIN_BY, createChoiceRule("arg_min_null({0}, {1}){over}"))
        .with(Operator.MAX_BY, createChoiceRule("arg_max_null({0}, {1}){over}"))
        .with(
            Operator.FIRST_NON_NULL_VALUE, createChoiceRule("first_value({0} IGNORE NULLS){over}"))
        .with(Operator.LAST_NON_NULL_VALUE, createChoiceRule("last_value({0} IGNORE NULLS){over}"))
        .with(Operator.PERCENT_RANK, "percent_rank(){over}")
        .with(Operator.CUME_DIST, "cume_dist(){over}");
  }

  private static FunctionRewriter.FunctionRewriteRule createChoiceRule(String template) {
    return call -> call.createChoiceResult(call.fillTemplate(template).sql(), call.getArgs());
  }

  private static FunctionRewriter.FunctionRewriteRule createNullableRule(String template) {
    return call -> call.fillTemplate(template).withNullable(true);
  }

  private static FunctionRewriter.FunctionRewriteRule createMomentRule(String function) {
    return call -> writeMoment(call, function);
  }

  /** Spark's result is NULL if the value is missing and an element is NULL. */
  private static SqlExpression writeArrayContains(FunctionCallContext call) {
    return call.fillTemplate(
            "CASE WHEN list_contains({0}, {1}) THEN TRUE WHEN {1} IS NOT NULL AND list_count({0}) = len({0}) THEN FALSE END")
        .withNullable(true);
  }

  /** The two engines' algorithms differ for NaN, infinities and overflow, so those fail. */
  private static SqlExpression writeMoment(FunctionCallContext call, String function) {
    String args =
        call.getArgs().stream()
            .map(arg ->
                DuckDbDialect.formatErrorIf(
                    "abs(" + arg + ") > 1e70", "moment out of range", arg.sql()))
            .collect(Collectors.joining(", "));
    return call.createResult(function + "(" + args + ")" + call.overClause()).withNullable(true);
  }

  /** DuckDB returns NaN for a variance of zero, where Spark divides by zero or returns NULL. */
  private static SqlExpression writeCorrelation(FunctionCallContext call) {
    SqlExpression correlation = writeMoment(call, "corr");
    return correlation.withSql(
        "CASE WHEN "
            + call.fillTemplate("regr_count({*}){over}")
            + " > 1 THEN "
            + DuckDbDialect.formatErrorIf(
                "isnan(" + correlation + ")", "variance of zero", correlation.sql())
            + " END");
  }

  /** Spark excludes a row in which any argument is NULL. */
  private static SqlExpression writeCountDistinct(FunctionCallContext call) {
    if (call.getArgCount() == 1) {
      return AggregateRules.writeCount(call);
    }
    String notNull =
        FunctionCallContext.joinSql(call.getArgs(), " IS NOT NULL AND ") + " IS NOT NULL";
    String keys =
        FunctionCallContext.joinSql(
            call.getArgs().stream().map(call.dialect()::normalizeGroupKey).toList(), ", ");
    return AggregateRules.toCountResult(
        call.createResult("count(DISTINCT row(" + keys + ")) FILTER (WHERE " + notNull + ")"));
  }

  /** DuckDB sums exact numbers in 128 bits, and fails beyond the maximum precision. */
  private static SqlExpression writeSum(FunctionCallContext call) {
    SqlExpression value = call.getArg(0);
    ScalarType type = call.getType();
    SqlExpression sum =
        call.fillTemplate(
                call.call().op() == Operator.SUM_DISTINCT
                    ? "sum(DISTINCT {0}){over}"
                    : "sum({0}){over}")
            .withNullable(true);
    if (type.isFloatingPoint()) {
      // Spark starts from 0.0, so that a sum of -0.0 is 0.0.
      return sum.withSql("(" + sum + " + 0)");
    }
    return sum.withSql(value.type().isIntegral() ? DuckDbNumbers.formatCast(sum, type) : sum.sql())
        .withBound(Math.min(value.bound() + ROW_COUNT_DIGITS, type.getIntegerDigits()));
  }
}
