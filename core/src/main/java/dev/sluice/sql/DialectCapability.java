package dev.sluice.sql;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The optional SQL features of a source. A capability that a dialect does not list is not used. */
public enum DialectCapability {
  // Clauses

  GROUP_BY,
  /** HAVING is valid without GROUP BY, and filters the single group. */
  HAVING_WITHOUT_GROUP_BY,
  /** The select list can contain an expression over a computed GROUP BY key. */
  EXPRESSIONS_OVER_GROUP_KEYS,
  /** ORDER BY, including keys that are not in the select list. */
  ORDER_BY,
  /** A grouped SELECT can have ORDER BY. Otherwise an enclosing SELECT sorts its rows. */
  ORDER_BY_IN_GROUPED_SELECT,
  /** ORDER BY can list one key twice. */
  DUPLICATE_SORT_KEYS,
  /** NULLS FIRST and NULLS LAST. */
  NULLS_CLAUSE,
  /** The limit clause precedes the select list. */
  TOP,
  /** UNION ALL, with a result type that can represent the values of every branch. */
  UNION,
  /** UNION ALL accepts array columns. */
  UNION_OF_ARRAYS,
  SELECT_WITHOUT_FROM,
  /** {@code WITH name AS MATERIALIZED}, which is evaluated once. */
  MATERIALIZED_CTE,
  /** A select item needs no alias, even if it has no name or a duplicate name. */
  OPTIONAL_COLUMN_ALIASES,
  /** An unquoted identifier matches a quoted lower-case alias. */
  UNQUOTED_ALIAS_REFERENCES,

  // Joins

  /** Inner joins, and left joins on an equality. */
  JOINS,
  /** Outer joins whose condition has no equality. */
  NON_EQUI_OUTER_JOINS,
  /** FULL JOIN on an equality of columns. */
  FULL_JOIN,
  /** Any other full join can be written as the union of a left join and an anti join. */
  FULL_JOIN_EMULATION,
  /** The right side of a join can be a join in parentheses. */
  PARENTHESIZED_JOINS,
  LATERAL,

  // Subqueries

  /** In WHERE: an aggregate without GROUP BY, and a conjunct EXISTS correlated by equalities. */
  SUBQUERIES,
  /** Subqueries in the select list, GROUP BY, ORDER BY and ON. */
  SUBQUERIES_OUTSIDE_FILTERS,
  /** A subquery can contain a subquery, a limit or a window. */
  NESTED_SUBQUERIES,
  /** EXISTS with any correlation, and inside any expression. */
  NON_EQUI_EXISTS,
  /** Scalar subqueries that raise an error if they return several rows. */
  CHECKED_SCALAR_SUBQUERIES,

  // Windows

  /** Windows with no frame or a ROWS frame. */
  WINDOWS,
  /** A window can have a frame without ORDER BY. */
  UNORDERED_FRAMES,
  /** RANGE frames whose bounds are CURRENT ROW or UNBOUNDED. */
  RANGE_FRAMES,
  /** RANGE frames whose bounds are offsets. */
  RANGE_FRAME_OFFSETS,
  /** A window's computed input columns need a sub-select, as a key cannot call every function. */
  WINDOW_KEYS_IN_SUBSELECT,

  // Values

  /** TRUE, FALSE and predicates are values. Otherwise Spark's booleans are the numbers 1 and 0. */
  BOOLEAN_VALUES,
  /** COALESCE accepts a predicate and a non-NULL empty string, as null-safe equality needs. */
  COALESCE_OF_PREDICATES,
  /** IS NOT DISTINCT FROM, which a hash join can use. */
  DISTINCT_PREDICATE,
  /** By default, NULL sorts below every value. */
  NULLS_LOWEST,
  /** NaN, if the source has it, equals itself and is greater than any other number. */
  FLOAT_ORDER,
  /** Strings that are converted to Spark's value sort by code point. */
  TEXT_ORDER,
  /** Such strings sort by code point or by UTF-16 unit, which agree for most literals. */
  TEXT_RANGES,
  /** Every collation can be overridden, so no string equality needs a residual filter in Spark. */
  OVERRIDABLE_COLLATIONS,
  /** A string literal can have any length, and can contain control characters. */
  UNRESTRICTED_STRING_LITERALS,
  /** Arithmetic on a literal with a decimal point is decimal arithmetic, without a cast. */
  DECIMAL_LITERALS,
  /** A cast to an exact numeric type raises an error if the value is out of range. */
  CHECKED_CASTS,
  /** The IR's extended aggregates, and rules that may fail on rare values, as Spark recomputes. */
  EXTENDED_FUNCTIONS,

  // Aggregate functions

  /** COUNT accepts a value of any type, including a large object. */
  COUNT_OF_ANY_TYPE,
  /** COUNT(DISTINCT ...) accepts several expressions. */
  MULTI_COLUMN_COUNT_DISTINCT,
  /** SUM of exact numbers has a result type that is wide enough for any total. */
  WIDENING_SUM,
  /** SUM of floating-point values equals Spark's, unless it overflows. */
  FLOATING_POINT_SUM,

  // Execution

  /** The select list is evaluated only for rows that pass WHERE, and CASE branches in order. */
  ORDERED_EVALUATION,
  /** Outside a condition, AND and OR evaluate every operand for every row. */
  EAGER_LOGICAL_OPERATORS,
  /** The source computes each occurrence of an aggregate call, unless a sub-select has the call. */
  AGGREGATES_IN_SUBSELECT,
  /** The source computes the select list before it sorts, unless a sub-select has the top N. */
  TOP_N_IN_SUBSELECT,
  /** A join on an equality of any expressions can be a hash join. */
  HASH_JOIN,
  /** One statement can use several threads. */
  PARALLEL_QUERY;

  /** Returns the basic form of each clause, a parallel hash join, and {@code additional}. */
  public static Set<DialectCapability> basicClausesAnd(DialectCapability... additional) {
    Set<DialectCapability> capabilities =
        EnumSet.of(
            GROUP_BY,
            ORDER_BY,
            JOINS,
            FULL_JOIN,
            UNION,
            SUBQUERIES,
            WINDOWS,
            HASH_JOIN,
            PARALLEL_QUERY);
    capabilities.addAll(List.of(additional));
    return capabilities;
  }

  /** Returns each clause with no restriction on nesting it, and {@code additional}. */
  public static Set<DialectCapability> unrestrictedClausesAnd(DialectCapability... additional) {
    Set<DialectCapability> capabilities =
        EnumSet.of(
            GROUP_BY,
            HAVING_WITHOUT_GROUP_BY,
            EXPRESSIONS_OVER_GROUP_KEYS,
            ORDER_BY,
            ORDER_BY_IN_GROUPED_SELECT,
            DUPLICATE_SORT_KEYS,
            UNION,
            SELECT_WITHOUT_FROM,
            OPTIONAL_COLUMN_ALIASES,
            UNQUOTED_ALIAS_REFERENCES,
            JOINS,
            NON_EQUI_OUTER_JOINS,
            FULL_JOIN_EMULATION,
            PARENTHESIZED_JOINS,
            SUBQUERIES,
            SUBQUERIES_OUTSIDE_FILTERS,
            NESTED_SUBQUERIES,
            NON_EQUI_EXISTS,
            CHECKED_SCALAR_SUBQUERIES,
            WINDOWS,
            UNORDERED_FRAMES,
            RANGE_FRAMES,
            RANGE_FRAME_OFFSETS);
    capabilities.addAll(List.of(additional));
    return capabilities;
  }
}
