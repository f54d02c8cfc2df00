package dev.sluice.sql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Writes comparisons that return Spark's result. They use the stored value wherever its mapping
 * allows, so that the source can use an index.
 */
public final class ComparisonWriter {
  private final SqlDialect dialect;

  ComparisonWriter(SqlDialect dialect) {
    this.dialect = dialect;
  }

  /**
   * Writes a comparison.
   *
   * @param filtering whether NULL and false have the same effect, as in a WHERE clause
   */
  SqlExpression writeComparison(
      Operator op, SqlExpression left, SqlExpression right, boolean filtering) {
    if (left.origin() != SqlExpression.Origin.COLUMN
        && right.origin() == SqlExpression.Origin.COLUMN) {
      return writeComparison(op.swapOperands(), right, left, filtering);
    }
    Optional<String> superset = left.mapping().findSupersetPredicate(op, left, right);
    ValueMapping.PushdownAccuracy accuracy =
        superset.isPresent()
            ? ValueMapping.PushdownAccuracy.SUPERSET
            : left.mapping().getAccuracy(op, right);
    return selectPredicate(
        left,
        accuracy,
        filtering,
        () ->
            createPredicate(
                superset.orElse(left + formatOperator(op) + right), List.of(left, right)),
        () -> {
          List<SqlExpression> operands = dialect.toComparableOperands(op, left, right);
          return createPredicate(
              op == Operator.EQUAL
                  ? dialect.formatEquality(operands.get(0), operands.get(1))
                  : FunctionCallContext.joinSql(operands, formatOperator(op)),
              operands);
        });
  }

  SqlExpression writeIn(SqlExpression value, List<SqlExpression> items, boolean filtering) {
    Optional<String> superset = value.mapping().findSupersetInPredicate(value, items);
    ValueMapping.PushdownAccuracy accuracy =
        superset.isPresent()
            ? ValueMapping.PushdownAccuracy.SUPERSET
            : items.stream()
                .map(item -> value.mapping().getAccuracy(Operator.EQUAL, item))
                .max(Comparator.naturalOrder())
                .orElseThrow();
    return selectPredicate(
        value,
        accuracy,
        filtering,
        () ->
            superset
                .map(sql -> createPredicate(sql, List.of(value)))
                .orElseGet(() -> writeInList(value, items)),
        () -> {
          List<SqlExpression> convertedItems =
              items.stream()
                  .map(item -> dialect.toComparableOperands(Operator.EQUAL, value, item).get(1))
                  .toList();
          return writeInList(
              dialect.toComparableOperands(Operator.EQUAL, value, items.get(0)).get(0),
              convertedItems);
        });
  }

  /** Returns a LIKE predicate that an index can serve where the value mapping allows. */
  public static SqlExpression writeLike(FunctionCallContext call) {
    SqlExpression text = call.storedArgs().get(0);
    SqlExpression pattern = call.storedArgs().get(1);
    Optional<String> superset = text.mapping().findSupersetPredicate(Operator.LIKE, text, pattern);
    return selectPredicate(
        text,
        superset.isPresent()
            ? ValueMapping.PushdownAccuracy.SUPERSET
            : text.mapping().getAccuracy(Operator.LIKE, pattern),
        call.filtering(),
        () ->
            superset
                .map(sql -> createPredicate(sql, List.of(text)))
                .orElseGet(() -> writeLikePredicate(text, pattern)),
        () -> writeLikePredicate(text.toSparkValue(), pattern.toSparkValue()));
  }

  SqlExpression writeNullCheck(SqlExpression expression, boolean matchesNull) {
    SqlExpression operand = expression.toNullCheckOperand();
    return createPredicate(operand + (matchesNull ? " IS NULL" : " IS NOT NULL"), List.of(operand))
        .withNullable(false);
  }

  /**
   * Writes null-safe equality. Most sources cannot hash IS NOT DISTINCT FROM, so a join on it would
   * take quadratic time.
   */
  SqlExpression writeNullSafeEquality(SqlExpression left, SqlExpression right, boolean filtering) {
    SqlExpression leftOperand = left.toNullCheckOperand();
    SqlExpression rightOperand = right.toNullCheckOperand();
    if (!leftOperand.nullable() || !rightOperand.nullable()) {
      SqlExpression equality = writeComparison(Operator.EQUAL, left, right, filtering);
      return filtering
          ? equality
          : equality.withSql("COALESCE(" + equality + ", FALSE)").withNullable(false);
    }
    if (dialect.supports(DialectCapability.DISTINCT_PREDICATE)) {
      List<SqlExpression> operands = dialect.toComparableOperands(Operator.EQUAL, left, right);
      return createPredicate(
              FunctionCallContext.joinSql(operands, " IS NOT DISTINCT FROM "), operands)
          .withNullable(false);
    }
    SqlExpression nullReplacement =
        ScalarWriter.writeLiteral(dialect, Scalar.Literal.createPlaceholder(left.type()));
    List<SqlExpression> coalescedOperands =
        Stream.of(left, right)
            .map(SqlExpression::toSparkValue)
            .map(operand -> operand.withSql("COALESCE(" + operand + ", " + nullReplacement + ")"))
            .toList();
    SqlExpression equality =
        writeComparison(Operator.EQUAL, coalescedOperands.get(0), coalescedOperands.get(1), false);
    return createPredicate(
            equality + " AND " + writeNullCheck(left, true) + " = " + writeNullCheck(right, true),
            List.of(equality))
        .withNullable(false);
  }

  private static SqlExpression selectPredicate(
      SqlExpression stored,
      ValueMapping.PushdownAccuracy accuracy,
      boolean filtering,
      Supplier<SqlExpression> storedSupplier,
      Supplier<SqlExpression> exactSupplier) {
    if (accuracy == ValueMapping.PushdownAccuracy.EXACT) {
      return storedSupplier.get();
    }
    SqlExpression exactPredicate = exactSupplier.get();
    // Outside a filter, the superset predicate could change a NULL result to false.
    if (!filtering || accuracy != ValueMapping.PushdownAccuracy.SUPERSET) {
      return exactPredicate;
    }
    String recheck = stored.mapping().findRecheckPredicate().orElse(exactPredicate.sql());
    return createPredicate(storedSupplier.get() + " AND " + recheck, List.of(exactPredicate));
  }

  private SqlExpression writeInList(SqlExpression value, List<SqlExpression> items) {
    List<SqlExpression> operands = new ArrayList<>(items);
    operands.add(value);
    return createPredicate(dialect.formatIn(value, items), operands);
  }

  private static SqlExpression writeLikePredicate(SqlExpression text, SqlExpression pattern) {
    return createPredicate(text + " LIKE " + pattern + " ESCAPE '!'", List.of(text));
  }

  static SqlExpression createPredicate(String sql, List<SqlExpression> operands) {
    return SqlExpression.createDerived("(" + sql + ")", ScalarType.BOOLEAN, operands);
  }

  private static String formatOperator(Operator op) {
    return " " + op.getSqlSymbol() + " ";
  }
}
