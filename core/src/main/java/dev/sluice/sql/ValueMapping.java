package dev.sluice.sql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.RemoteColumnHandle;
import java.util.List;
import java.util.Optional;

/**
 * Maps a stored value to Spark's, from which it may differ by a collation, padding or a sentinel
 * date. Expressions keep the stored value where possible, because only that can use an index.
 */
public interface ValueMapping extends RemoteColumnHandle.Storage {
  /** The mapping of a stored value that equals Spark's. */
  ValueMapping IDENTITY = stored -> stored;

  /** How a predicate on the stored value relates to the same predicate on Spark's value. */
  enum PushdownAccuracy {
    /** Both have the same result for every row. */
    EXACT,
    /** It is true wherever Spark's predicate is, and possibly for other rows. */
    SUPERSET,
    UNSUPPORTED
  }

  /** Returns {@code stored}, converted to Spark's value. */
  SqlExpression toSparkValue(SqlExpression stored);

  /** Returns an expression that sorts and groups as Spark's value does. */
  default SqlExpression toSortKey(SqlExpression stored) {
    return toSparkValue(stored);
  }

  /** Returns the expression to fetch, which is {@code stored} if the reader converts it. */
  default SqlExpression toFetchedValue(SqlExpression stored) {
    return toSparkValue(stored);
  }

  /** Returns whether the stored value is NULL exactly where Spark's value is. */
  default boolean preservesNulls() {
    return true;
  }

  /**
   * Returns the accuracy of the comparison or LIKE {@code op} between the stored value and the
   * unconverted {@code other}.
   */
  default PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
    return PushdownAccuracy.UNSUPPORTED;
  }

  /** Returns a predicate on {@code stored} that equals the comparison with {@code literal}. */
  default Optional<String> findExactPredicate(
      Operator op, SqlExpression stored, SqlExpression literal, SqlDialect dialect) {
    return Optional.empty();
  }

  /** Returns a predicate on {@code stored} that is true wherever Spark's comparison is. */
  default Optional<String> findSupersetPredicate(
      Operator op, SqlExpression stored, SqlExpression other) {
    return Optional.empty();
  }

  /**
   * Returns a predicate on {@code stored} that is true wherever Spark's value is in {@code items}.
   */
  default Optional<String> findSupersetInPredicate(
      SqlExpression stored, List<SqlExpression> items) {
    return Optional.empty();
  }

  /**
   * Returns a predicate that makes every superset predicate exact, at a lower cost than the
   * comparison of Spark's value.
   */
  default Optional<String> findRecheckPredicate() {
    return Optional.empty();
  }

  /** Returns whether a predicate's result can change if the source pushes it into a view. */
  default boolean dependsOnMaterialization() {
    return false;
  }

  /** Returns the item for a sub-select: {@code stored}, unless an outer query cannot convert it. */
  default SqlExpression toSubselectItem(SqlExpression stored) {
    return stored;
  }

  /**
   * Returns an indexable predicate for the rows whose stored value equals Spark's and is not NULL.
   */
  default String formatIsRegular(SqlExpression stored) {
    UnsupportedPushdownException.throwUnless(
        equals(IDENTITY), "the source's index order differs from Spark's sort order");
    return "(" + stored + " IS NOT NULL)";
  }

  /**
   * Returns a predicate for the rows whose stored value is a sentinel, such as an infinite date.
   */
  default String formatIsSentinel(SqlExpression stored) {
    return "FALSE";
  }

  /** Returns the mapping that rounds to {@code targetScale}, if this mapping rounds a decimal. */
  default Optional<ValueMapping> withScale(int targetScale) {
    return Optional.empty();
  }
}
