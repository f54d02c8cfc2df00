package dev.sluice.sql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.ScalarType;
import java.util.List;
import java.util.Optional;

/**
 * The SQL of one source, as the writer uses it. A method throws {@link
 * UnsupportedPushdownException} if it has no exact SQL. Connectors extend BaseSqlDialect.
 */
public interface SqlDialect {

  /** The source's maximum sizes. A relation that exceeds one is not pushed down. */
  record Limits(
      int maxStatementLength,
      int maxTableCount,
      int maxColumnCount,
      int maxPrecision,
      int maxScale,
      int maxInListSize) {}

  boolean supports(DialectCapability capability);

  Limits getLimits();

  /** Returns the maximum number of operands of an OR. */
  int getMaxDisjunctCount();

  /** Throws if the source does not support {@code node}. Its inputs are checked separately. */
  void validate(Relation node);

  /** Throws if {@code expression} exceeds a limit of the source's parser. */
  default void validate(SqlExpression expression) {}

  /** Returns an equivalent of the validated {@code relation} that the source computes faster. */
  default Relation optimizeRelation(Relation relation) {
    return relation;
  }

  /** Returns the rules of the supported scalar, aggregate and window functions. */
  FunctionRewriter getFunctions();

  DateTimeTemplates getDateTimeTemplates();

  String quoteIdentifier(String identifier);

  /** Returns the string literal for {@code text}. */
  String formatStringLiteral(String text);

  /**
   * Returns {@code placeholder} with the SQL of the non-NULL {@code value}. No server setting can
   * make the source parse the value as code.
   */
  SqlExpression writeLiteral(SqlExpression placeholder, Object value);

  /**
   * Returns the source's own cast of {@code sql}, whose value must be in range for {@code type}.
   */
  String formatCast(String sql, ScalarType type);

  /** Returns a cast between dates and timestamps, in UTC. */
  default String formatTemporalCast(SqlExpression value, ScalarType type) {
    return formatCast(value.sql(), type);
  }

  /** Returns {@code number} in a type whose arithmetic is decimal arithmetic. */
  String formatAsDecimal(SqlExpression number);

  /** Returns whether the source's arithmetic in the integer {@code type} fails on overflow. */
  boolean checksOverflow(ScalarType type);

  /** Returns whether the source's cast to the exact numeric {@code type} fails on overflow. */
  boolean checksCast(ScalarType type);

  /**
   * Returns SQL that equals {@code number}, or fails with SQLSTATE class 22 if {@code condition}.
   */
  String formatFailIf(String condition, String number);

  /** Returns a divisor that raises an error if it is zero, unless {@code dividend} is NULL. */
  String formatCheckedDivisor(SqlExpression dividend, String divisor);

  /** Returns the integer part of the quotient of two decimals. */
  String formatIntegerQuotient(String dividend, String divisor, int digits);

  /** Returns the exact or floating-point {@code number} without its fraction. */
  String formatTruncate(String number);

  /** Converts a finite DOUBLE below 10^17 to the shortest decimal that parses to the same value. */
  String formatShortestDecimal(String doubleSql);

  /** Returns an expression that sorts and groups as Spark's value does, at any length. */
  SqlExpression toSortKey(SqlExpression expression);

  /** Returns the expressions that represent {@code key} in ORDER BY and PARTITION BY. */
  default List<SqlExpression> addTieBreaker(SqlExpression key) {
    return List.of(key);
  }

  /** Returns the expressions that represent {@code key} in GROUP BY. */
  default List<SqlExpression> toGroupByItems(SqlExpression key) {
    return addTieBreaker(key);
  }

  /** Returns an expression that groups as Spark's value does, and may have another order. */
  SqlExpression toGroupKey(SqlExpression expression);

  /** As {@link #toGroupKey}, with -0.0 normalized to 0.0 as in Spark. */
  default SqlExpression normalizeGroupKey(SqlExpression expression) {
    SqlExpression key = toGroupKey(expression);
    return key.type().isFloatingPoint()
        ? key.withSql("(" + key + " + " + formatCast("0", key.type()) + ")")
        : key;
  }

  /** Returns {@code left} and {@code right}, converted so that {@code op} has Spark's result. */
  List<SqlExpression> toComparableOperands(Operator op, SqlExpression left, SqlExpression right);

  /** Returns the equality of two results of {@link #toComparableOperands}. */
  default String formatEquality(SqlExpression left, SqlExpression right) {
    return left + " = " + right;
  }

  /**
   * Returns a replacement for a comparison, a null-safe equality or an IN predicate. An equality
   * that is a conjunct of a filter or a join is not replaced, because it can be a hash key.
   */
  default Optional<String> rewriteComparison(Operator op, List<SqlExpression> operands) {
    return Optional.empty();
  }

  /** Returns the IN predicate for {@code value} and {@code items}, which have the same mapping. */
  default String formatIn(SqlExpression value, List<SqlExpression> items) {
    return value + " IN (" + FunctionCallContext.joinSql(items, ", ") + ")";
  }

  /**
   * Returns {@code expression} as an item of the outermost SELECT, in the reader's expected type.
   */
  String formatSelectItem(SqlExpression expression);

  String formatLimit(long offset, long count);

  /**
   * Returns the clause that stops the planner from merging a sub-select into its parent or pushing
   * conditions into it. It is empty if the source has none, or would materialize the sub-select.
   */
  default String getOptimizationFence() {
    return "";
  }

  /** Returns the predicate that restricts the table {@code alias} to {@code pages}. */
  default String formatPageRange(String alias, PartitionRange.PageRange pages) {
    throw new UnsupportedPushdownException("the source cannot read a range of pages");
  }

  /** Returns the sampling clause that follows a table's alias. */
  default String formatSample(double fraction, long seed) {
    throw new UnsupportedPushdownException("the source does not support repeatable sampling");
  }
}
