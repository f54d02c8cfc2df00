package dev.sluice.ir;

import java.util.Locale;

/**
 * The operators of the IR. Each has Spark's semantics, and returns NULL for a NULL argument unless
 * documented otherwise.
 */
public enum Operator {
  AND,
  OR,
  NOT,
  EQUAL,
  NOT_EQUAL,
  LESS,
  LESS_OR_EQUAL,
  GREATER,
  GREATER_OR_EQUAL,
  /** Null-safe equality. */
  NULL_SAFE_EQUAL,
  IS_NULL,
  IS_NOT_NULL,
  /** True if the value is not NULL and its stored value equals Spark's. */
  IS_REGULAR_VALUE,
  /** True if the value is neither NULL nor regular, such as an infinite date. */
  IS_SENTINEL_VALUE,
  /** The stored value without conversion. The argument must be a regular value. */
  RAW_VALUE,
  /** Arguments: the value, then the list items. */
  IN,
  /** Arguments: a string and a literal pattern whose escape character is {@code !}. */
  LIKE,
  /** Arguments: pairs of a condition and a result, then an optional default. */
  CASE,
  COALESCE,
  /** Ignores NULL arguments. */
  GREATEST,
  /** Ignores NULL arguments. */
  LEAST,
  CAST,

  ADD,
  SUBTRACT,
  MULTIPLY,
  DIVIDE,
  INTEGER_DIVIDE,
  REMAINDER,
  POSITIVE_REMAINDER,
  NEGATE,
  ABS,
  /** Rounds half up to a literal scale. */
  ROUND,
  CEIL,
  FLOOR,

  LENGTH,
  OCTET_LENGTH,
  CONCAT,
  /** Arguments: a string, a position and a length. */
  SUBSTRING,
  /** Arguments: a string and a non-negative length. */
  LEFT,
  /** Arguments: a string and a non-negative length. */
  RIGHT,
  /** Arguments: a string, then optionally the characters to remove instead of spaces. */
  TRIM,
  TRIM_LEFT,
  TRIM_RIGHT,
  REPLACE,
  REVERSE,
  /** Appends spaces up to a literal length, and never truncates. */
  PAD,
  /** The 1-based index of the second string in the first, or 0 if it does not occur. */
  POSITION,

  // The date and time operators interpret a TIMESTAMP argument in UTC.
  YEAR,
  QUARTER,
  MONTH,
  DAY,
  DAY_OF_WEEK,
  WEEKDAY,
  DAY_OF_YEAR,
  WEEK_OF_YEAR,
  HOUR,
  MINUTE,
  SECOND,
  ADD_DAYS,
  ADD_MONTHS,
  DAYS_BETWEEN,
  LAST_DAY,
  START_OF_YEAR,
  START_OF_QUARTER,
  START_OF_MONTH,
  START_OF_WEEK,
  START_OF_DAY,
  START_OF_HOUR,
  START_OF_MINUTE,
  START_OF_SECOND,

  // The following scalar operators are used only if the dialect has a rule for them.
  BITWISE_AND,
  BITWISE_OR,
  BITWISE_XOR,
  BITWISE_NOT,
  SHIFT_LEFT,
  SHIFT_RIGHT,
  SQRT,
  POWER,
  SIGN,
  /**
   * Arithmetic on DOUBLE values in which an overflow results in a finite value above 10^300, or
   * below its negation. It is exact in a comparison with a smaller constant.
   */
  SATURATING_ADD,
  SATURATING_MULTIPLY,
  /** False for NULL. */
  IS_NAN,
  /** The second argument if the first is NaN, and otherwise the first. */
  REPLACE_NAN,
  STARTS_WITH,
  ENDS_WITH,
  CONTAINS,
  /**
   * Arguments: a string, and a literal {@link CaseTable} unless the target is the native engine.
   */
  UPPER,
  LOWER,
  /** Maps only the letters of ASCII. */
  UPPER_ASCII,
  LOWER_ASCII,
  /**
   * A superset predicate for an index on the source's own lower or upper. It is true if that
   * function maps the string as one of the variants, or maps the two probes differently. Arguments:
   * a string, then literals: whether the function is lower, the probes, and the variants.
   */
  MAY_EQUAL_IGNORING_CASE,
  /** Arguments: a string, and the literal characters to replace and their replacements. */
  TRANSLATE,
  /** Arguments: a string, the length to pad or truncate it to, and the padding. */
  PAD_LEFT,
  PAD_RIGHT,
  /** Arguments: the separator, then the strings. Ignores NULL strings. */
  CONCAT_WITH_SEPARATOR,
  REPEAT,
  SPLIT_PART,
  SUBSTRING_INDEX,
  FIRST_CODE_POINT,
  MD5,
  SHA1,
  SHA2,
  REGEXP_LIKE,
  REGEXP_EXTRACT,
  REGEXP_REPLACE,
  YEAR_OF_WEEK,
  MAKE_DATE,
  /** Arguments: a timestamp, a count, and the literal microseconds of the counted unit. */
  ADD_TIME_UNITS,
  /** Rounds toward zero. Arguments: the start, the end, and the literal microseconds of a unit. */
  TIME_UNITS_BETWEEN,
  /** The number of complete months from one local timestamp to another. */
  MONTHS_BETWEEN,
  EPOCH_DAYS,
  /** Rounds toward negative infinity. */
  EPOCH_SECONDS,

  /** Arguments: a local timestamp, and a literal pattern in Spark's syntax. */
  FORMAT_TIMESTAMP,
  // The second argument of the next four operators is a literal time zone id. A TIMESTAMP_NTZ
  // argument stands for its instant in that zone, and a DATE for the first instant of its day.
  /** The local time of an instant. A local time that the zone skips therefore moves forward. */
  TO_LOCAL_TIMESTAMP,
  /** The first instant that has the argument's local time. */
  FROM_LOCAL_TIMESTAMP,
  /** The zone's offset in seconds. */
  UTC_OFFSET,
  /**
   * The first instant of the local {@link CalendarUnit} that the third argument names. If the
   * fourth is true, a unit longer than a day that starts twice keeps the instant's offset.
   */
  TRUNCATE_IN_ZONE,
  /**
   * Spark's get_json_object. Arguments: JSON text, then a literal for each step of the path: a
   * string for a key, or an integer for an index.
   */
  JSON_TEXT,
  /** Spark's variant_get of parse_json, with the same arguments as {@link #JSON_TEXT}. */
  VARIANT_VALUE,
  /** As {@link #VARIANT_VALUE}, of try_parse_json. */
  TRY_VARIANT_VALUE,
  ARRAY_CONTAINS,
  ARRAY_SIZE,
  /** The element at a literal 1-based index, negative from the end; NULL if it is out of bounds. */
  ARRAY_ELEMENT,
  /**
   * A predicate that is NULL if its first argument is, and otherwise raises the {@link PushedError}
   * that the second names.
   */
  RAISE_UNLESS_NULL,
  /** A non-negative BIGINT that depends on every argument, NULL or not. It is not Spark's hash. */
  HASH,

  /**
   * Zero for NaN and for a DOUBLE that could overflow a statistical aggregate, and otherwise the
   * value. The result may be subnormal, so it is only for sums and moments.
   */
  ZERO_IF_LARGE,

  /** With no argument, counts rows. */
  COUNT,
  COUNT_DISTINCT,
  /** Exact numbers are summed without overflow checks: the call's type must fit the total. */
  SUM,
  SUM_DISTINCT,
  /**
   * The partial sums of small and of large floating-point values, neither of which can overflow at
   * the source.
   */
  SUM_OF_SMALL,
  SUM_OF_LARGE,
  /** A floating-point sum divided by a count. */
  MEAN,
  MIN,
  MAX,
  VAR_SAMP,
  VAR_POP,
  STDDEV_SAMP,
  STDDEV_POP,
  // The moments of standard SQL. Arguments: y and x, each a result of ZERO_IF_LARGE.
  REGR_AVGX,
  REGR_AVGY,
  REGR_SXX,
  REGR_SYY,
  REGR_SXY,
  /** Arguments: a number, then literals for the fraction and for whether the order is ascending. */
  PERCENTILE_DISC,
  /** The values between which a percentile interpolates. Arguments: as for PERCENTILE_DISC. */
  PERCENTILE_LOWER,
  PERCENTILE_HIGHER,
  /**
   * Arguments: a string and a literal delimiter. Then each sort key, followed by literals for
   * whether it is ascending and whether NULLs are first.
   */
  STRING_AGG,
  STRING_AGG_DISTINCT,
  // Only a dialect with the capability EXTENDED_FUNCTIONS receives the following aggregates.
  COVAR_SAMP,
  COVAR_POP,
  CORR,
  BIT_AND,
  BIT_OR,
  BIT_XOR,
  MIN_BY,
  MAX_BY,

  ROW_NUMBER,
  RANK,
  DENSE_RANK,
  PERCENT_RANK,
  CUME_DIST,
  NTILE,
  LAG,
  LEAD,
  FIRST_VALUE,
  LAST_VALUE,
  NTH_VALUE,
  // Only a dialect with the capability EXTENDED_FUNCTIONS receives these window functions.
  FIRST_NON_NULL_VALUE,
  LAST_NON_NULL_VALUE;

  public boolean isComparison() {
    return compareTo(EQUAL) >= 0 && compareTo(GREATER_OR_EQUAL) <= 0;
  }

  public boolean isAggregate() {
    return compareTo(COUNT) >= 0 && compareTo(ROW_NUMBER) < 0 && this != MEAN;
  }

  /** Spark evaluates the divisor of these operators before the dividend. */
  public boolean isDivision() {
    return compareTo(DIVIDE) >= 0 && compareTo(POSITIVE_REMAINDER) <= 0;
  }

  public boolean isEquality() {
    return this == EQUAL || this == NOT_EQUAL;
  }

  /** Returns the comparison that has the same result when its operands are swapped. */
  public Operator swapOperands() {
    return switch (this) {
      case LESS -> GREATER;
      case LESS_OR_EQUAL -> GREATER_OR_EQUAL;
      case GREATER -> LESS;
      case GREATER_OR_EQUAL -> LESS_OR_EQUAL;
      default -> this;
    };
  }

  /** Returns the name used in messages. */
  public String getDisplayName() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  /** Returns the operator's SQL symbol or keyword. */
  public String getSqlSymbol() {
    return switch (this) {
      case EQUAL -> "=";
      case NOT_EQUAL -> "<>";
      case LESS -> "<";
      case LESS_OR_EQUAL -> "<=";
      case GREATER -> ">";
      case GREATER_OR_EQUAL -> ">=";
      case NULL_SAFE_EQUAL -> "<=>";
      case ADD -> "+";
      case SUBTRACT -> "-";
      case MULTIPLY -> "*";
      case DIVIDE -> "/";
      default -> name().replace('_', ' ');
    };
  }
}
