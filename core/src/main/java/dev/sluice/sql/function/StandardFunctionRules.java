package dev.sluice.sql.function;

import dev.sluice.ir.Operator;
import dev.sluice.sql.ComparisonWriter;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.ValueMapping;

/** Rules in standard SQL, for a dialect whose differential tests have shown that they are exact. */
public final class StandardFunctionRules {

  private StandardFunctionRules() {}

  public static FunctionRewriter createRules() {
    return FunctionRewriter.empty()
        .with(Operator.COALESCE, StandardFunctionRules::writeCoalesce)
        .with(
            Operator.IS_REGULAR_VALUE,
            call ->
                call.createResult(
                    call.storedArgs().get(0).mapping().formatIsRegular(call.storedArgs().get(0))))
        .with(
            Operator.IS_SENTINEL_VALUE,
            call ->
                call.createResult(
                    call.storedArgs().get(0).mapping().formatIsSentinel(call.storedArgs().get(0))))
        .with(
            Operator.RAW_VALUE,
            call -> call.storedArgs().get(0).withMapping(ValueMapping.IDENTITY).withNullable(false))
        .with(Operator.CAST, CastRules::writeCast)
        .with(Operator.ADD, ArithmeticRules::writeAddition)
        .with(Operator.SUBTRACT, ArithmeticRules::writeAddition)
        .with(Operator.MULTIPLY, ArithmeticRules::writeMultiplication)
        .with(Operator.DIVIDE, ArithmeticRules::writeDivision)
        .with(Operator.INTEGER_DIVIDE, ArithmeticRules::writeIntegerDivision)
        .with(Operator.REMAINDER, ArithmeticRules::writeRemainder)
        .with(Operator.POSITIVE_REMAINDER, ArithmeticRules::writePositiveRemainder)
        .with(Operator.NEGATE, ArithmeticRules::writeNegateOrAbs)
        .with(Operator.ABS, ArithmeticRules::writeNegateOrAbs)
        .with(Operator.ROUND, ArithmeticRules::writeRound)
        .with(Operator.CEIL, ArithmeticRules::writeCeilOrFloor)
        .with(Operator.FLOOR, ArithmeticRules::writeCeilOrFloor)
        .with(Operator.LIKE, ComparisonWriter::writeLike)
        .with(Operator.LENGTH, call -> call.fillTemplate("CHAR_LENGTH({0})").withBound(9))
        .with(Operator.OCTET_LENGTH, "OCTET_LENGTH({0})")
        .with(Operator.SUBSTRING, StringRules::writeSubstring)
        .with(Operator.LEFT, "LEFT({0}, {1})")
        .with(Operator.RIGHT, "RIGHT({0}, {1})")
        .with(Operator.PAD, StringRules::writePad)
        .with(Operator.PAD_LEFT, StringRules::writePadToLength)
        .with(Operator.PAD_RIGHT, StringRules::writePadToLength)
        .with(Operator.CONCAT_WITH_SEPARATOR, StringRules::writeConcatWithSeparator)
        .with(Operator.REVERSE, "REVERSE({0})")
        .with(Operator.REPLACE, StringRules::writeReplace)
        .with(Operator.POSITION, "POSITION({1} IN {0})", 9)
        .with(Operator.COUNT, AggregateRules::writeCount)
        .with(Operator.COUNT_DISTINCT, AggregateRules::writeCount)
        .with(Operator.SUM, AggregateRules::writeSum)
        .with(Operator.SUM_DISTINCT, AggregateRules::writeSum)
        .with(Operator.SUM_OF_SMALL, FloatingPointSumRules::writeSmallSum)
        .with(Operator.SUM_OF_LARGE, FloatingPointSumRules::writeLargeSum)
        .with(Operator.MEAN, FloatingPointSumRules::writeMean)
        .with(Operator.ZERO_IF_LARGE, AggregateRules::writeZeroIfLarge)
        .with(Operator.VAR_SAMP, AggregateRules::writeVarianceOrStddev)
        .with(Operator.VAR_POP, AggregateRules::writeVarianceOrStddev)
        .with(Operator.STDDEV_SAMP, AggregateRules::writeVarianceOrStddev)
        .with(Operator.STDDEV_POP, AggregateRules::writeVarianceOrStddev)
        .with(Operator.ROW_NUMBER, WindowRules::writeRanking)
        .with(Operator.RANK, WindowRules::writeRanking)
        .with(Operator.DENSE_RANK, WindowRules::writeRanking)
        .with(Operator.NTILE, WindowRules::writeRanking)
        .with(Operator.LAG, WindowRules::writeValueFunction)
        .with(Operator.LEAD, WindowRules::writeValueFunction)
        .with(Operator.FIRST_VALUE, WindowRules::writeValueFunction)
        .with(Operator.LAST_VALUE, WindowRules::writeValueFunction)
        .with(Operator.NTH_VALUE, WindowRules::writeValueFunction);
  }

  static SqlExpression writeCoalesce(FunctionCallContext call) {
    return call.createChoiceResult(call.fillTemplate("COALESCE({*})").sql(), call.getArgs())
        .withNullable(call.getArgs().stream().allMatch(SqlExpression::nullable));
  }
}
