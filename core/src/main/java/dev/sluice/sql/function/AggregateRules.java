package dev.sluice.sql.function;

import dev.sluice.ir.Operator;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.DialectCapability;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.ValueMapping;
import dev.sluice.sql.mapping.SubMicrosecondTimestampMapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Rewrite rules for aggregate functions. */
public final class AggregateRules {
  /** A table is assumed to have fewer than 10^10 rows, as by Spark's result type of SUM. */
  private static final int ROW_COUNT_DIGITS = 10;

  /** The product of two sums of squares of smaller values cannot overflow. */
  public static final int MAX_MOMENT_EXPONENT = 70;

  private AggregateRules() {}

  /** Returns COUNT or COUNT_DISTINCT by the standard function. */
  public static SqlExpression writeCount(FunctionCallContext call) {
    return writeCount(call, "COUNT");
  }

  /** Returns COUNT or COUNT_DISTINCT by {@code function}, which must have a 64-bit result. */
  public static SqlExpression writeCount(FunctionCallContext call, String function) {
    SqlDialect dialect = call.dialect();
    UnsupportedPushdownException.throwUnless(
        call.getArgCount() <= 1 || dialect.supports(DialectCapability.MULTI_COLUMN_COUNT_DISTINCT),
        "the source's COUNT(DISTINCT) accepts only one expression");
    String argument = "*";
    if (call.call().op() == Operator.COUNT_DISTINCT) {
      argument =
          "DISTINCT "
              + FunctionCallContext.joinSql(
                  call.storedArgs().stream().map(dialect::normalizeGroupKey).toList(), ", ");
    } else if (call.getArgCount() == 1) {
      SqlExpression value = call.storedArgs().get(0).toNullCheckOperand();
      argument =
          value.mapping().equals(ValueMapping.IDENTITY)
                  || dialect.supports(DialectCapability.COUNT_OF_ANY_TYPE)
              ? value.sql()
              : "CASE WHEN " + value + " IS NOT NULL THEN 1 END";
    }
    return toCountResult(call.createResult(function + "(" + argument + ")" + call.overClause()));
  }

  public static SqlExpression toCountResult(SqlExpression count) {
    return count.withNullable(false).withBound(15);
  }

  /** Returns SUM or SUM_DISTINCT. */
  public static SqlExpression writeSum(FunctionCallContext call) {
    ScalarType type = call.getType();
    SqlDialect dialect = call.dialect();
    if (type.isFloatingPoint()) {
      return writeFloatingPointSum(call);
    }
    SqlExpression value = call.getArg(0);
    int digits = value.bound() + ROW_COUNT_DIGITS;
    SqlExpression sum =
        dialect.supports(DialectCapability.WIDENING_SUM)
            ? writeWideningSum(call, value)
            : writeCastSum(call, value, digits);
    return sum.withNullable(true).withBound(Math.min(digits, type.getIntegerDigits()));
  }

  private static SqlExpression writeWideningSum(FunctionCallContext call, SqlExpression value) {
    String sum = formatSum(call, value.sql());
    return call.createResult(
        call.getType().isIntegral() ? call.dialect().formatCast(sum, call.getType()) : sum);
  }

  /** Casts {@code value} to a type for a total of {@code digits} integer digits, and sums it. */
  private static SqlExpression writeCastSum(
      FunctionCallContext call, SqlExpression value, int digits) {
    ScalarType type = call.getType();
    SqlDialect dialect = call.dialect();
    int maxPrecision = Math.min(dialect.getLimits().maxPrecision(), ScalarType.MAX_PRECISION);
    boolean mayOverflow = digits + type.scale() > maxPrecision;
    ScalarType totalType =
        type.isIntegral()
            ? type
            : ScalarType.createDecimal(
                Math.min(maxPrecision, Math.min(digits, type.getIntegerDigits()) + type.scale()),
                type.scale());
    // A result type within Spark's maximum precision means that the sum must not fail.
    UnsupportedPushdownException.throwUnless(
        !mayOverflow
            || (type.precision() > ScalarType.MAX_PRECISION && dialect.checksCast(totalType)),
        "the sum may exceed the source's maximum decimal precision");
    SqlExpression sum =
        call.createResult(
            dialect.formatCast(
                formatSum(call, dialect.formatCast(value.sql(), totalType)), totalType));
    return mayOverflow ? sum.withCanFail() : sum;
  }

  private static SqlExpression writeFloatingPointSum(FunctionCallContext call) {
    UnsupportedPushdownException.throwUnless(
        call.dialect().supports(DialectCapability.FLOATING_POINT_SUM),
        "the source's floating-point sum may overflow differently from Spark's");
    SqlExpression value = call.getArg(0);
    UnsupportedPushdownException.throwUnless(
        value.bound() <= FloatingPointSumRules.MAX_SAFE_EXPONENT,
        ArithmeticRules.FLOATING_POINT_RANGE_REASON);
    // Spark starts from 0.0, so that a sum of -0.0 is 0.0.
    return call.createResult("(" + formatSum(call, value.sql()) + " + 0)")
        .withNullable(true)
        .withBound(value.bound() + ArithmeticRules.CANCELLATION_DIGITS);
  }

  private static String formatSum(FunctionCallContext call, String argument) {
    return "SUM("
        + (call.call().op() == Operator.SUM_DISTINCT ? "DISTINCT " : "")
        + argument
        + ")"
        + call.overClause();
  }

  static SqlExpression writeMinOrMax(FunctionCallContext call) {
    SqlExpression stored = call.storedArgs().get(0);
    UnsupportedPushdownException.throwUnless(
        !stored.type().hasKind(ScalarType.Kind.BOOLEAN),
        "the source does not support MIN or MAX of a boolean");
    SqlExpression key =
        stored.mapping() instanceof SubMicrosecondTimestampMapping ? stored : call.getKeyArg(0);
    return call.createChoiceResult(
            call.call().op() + "(" + key + ")" + call.overClause(), List.of(key))
        .withMapping(key.mapping());
  }

  /** Returns STRING_AGG or STRING_AGG_DISTINCT. */
  public static SqlExpression writeStringAgg(FunctionCallContext call, boolean isDistinct) {
    // With DISTINCT, the only sort key must have the same SQL as the argument.
    SqlExpression value = call.dialect().toSortKey(call.getArg(0));
    List<String> sortItems = new ArrayList<>();
    for (int index = 2; index < call.getArgCount(); index += 3) {
      SqlExpression key = isDistinct ? value : call.getKeyArg(index);
      UnsupportedPushdownException.throwUnless(
          isDistinct || !key.canFail(), "Spark does not evaluate the sort key of a NULL value");
      if (!key.isLiteral()) {
        sortItems.add(
            key
                + (isTrue(call, index + 1) ? "" : " DESC")
                + (isTrue(call, index + 2) ? " NULLS FIRST" : " NULLS LAST"));
      }
    }
    return call.createResult(
            "string_agg(%s%s, %s%s)"
                .formatted(
                    isDistinct ? "DISTINCT " : "",
                    value,
                    call.getArg(1),
                    sortItems.isEmpty() ? "" : " ORDER BY " + String.join(", ", sortItems)))
        .withNullable(true)
        .withBound(RemoteColumnHandle.UNLIMITED);
  }

  /** Returns whether the argument at {@code index} is the literal TRUE. */
  public static boolean isTrue(FunctionCallContext call, int index) {
    return Objects.equals(call.storedArgs().get(index).constant(), true);
  }

  public static SqlExpression writeZeroIfLarge(FunctionCallContext call) {
    return call.getArg(0).bound() <= MAX_MOMENT_EXPONENT
        ? call.getArg(0)
        : call.fillTemplate(
                "CASE WHEN ABS({0}) >= 1e" + MAX_MOMENT_EXPONENT + " THEN 0 ELSE {0} END")
            .withBound(MAX_MOMENT_EXPONENT);
  }

  static SqlExpression writeVarianceOrStddev(FunctionCallContext call) {
    int exponent = 2 * (call.getArg(0).bound() + ArithmeticRules.CANCELLATION_DIGITS);
    UnsupportedPushdownException.throwUnless(
        exponent <= FloatingPointSumRules.MAX_SAFE_EXPONENT,
        ArithmeticRules.FLOATING_POINT_RANGE_REASON);
    return call.fillTemplate(call.call().op() + "({0}){over}")
        .withNullable(true)
        .withBound(exponent);
  }
}
