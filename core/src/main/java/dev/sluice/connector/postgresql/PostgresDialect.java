package dev.sluice.connector.postgresql;

import dev.sluice.connector.BaseSqlDialect;
import dev.sluice.ir.Operator;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.DateTimeTemplates;
import dev.sluice.sql.DialectCapability;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlLiterals;
import dev.sluice.sql.SqlTemplates;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.ValueMapping;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** PostgreSQL's SQL. */
final class PostgresDialect extends BaseSqlDialect {
  private static final Set<DialectCapability> CAPABILITIES =
      DialectCapability.unrestrictedClausesAnd(
          DialectCapability.NULLS_CLAUSE,
          DialectCapability.MATERIALIZED_CTE,
          DialectCapability.FULL_JOIN,
          DialectCapability.LATERAL,
          DialectCapability.BOOLEAN_VALUES,
          DialectCapability.COALESCE_OF_PREDICATES,
          DialectCapability.FLOAT_ORDER,
          DialectCapability.TEXT_ORDER,
          DialectCapability.OVERRIDABLE_COLLATIONS,
          DialectCapability.UNRESTRICTED_STRING_LITERALS,
          DialectCapability.DECIMAL_LITERALS,
          DialectCapability.COUNT_OF_ANY_TYPE,
          DialectCapability.WIDENING_SUM,
          DialectCapability.FLOATING_POINT_SUM,
          DialectCapability.ORDERED_EVALUATION,
          DialectCapability.CHECKED_CASTS,
          DialectCapability.TOP_N_IN_SUBSELECT,
          DialectCapability.HASH_JOIN,
          DialectCapability.PARALLEL_QUERY);

  /** Values are fetched in binary, so no template converts one to text. */
  static final DateTimeTemplates DATE_TIME_TEMPLATES =
      new DateTimeTemplates(
          DateTimeTemplates.DATE,
          DateTimeTemplates.TIMESTAMP,
          "TIMESTAMPTZ '{0}+00'",
          SqlTemplates.IDENTITY,
          SqlTemplates.IDENTITY,
          "({0} AT TIME ZONE 'UTC')",
          DateTimeTemplates.TO_DATE);

  private static final Limits LIMITS =
      new Limits(64 << 20, 200, 1600, 1000, 500, Integer.MAX_VALUE);
  private static final int ARRAY_LIST_THRESHOLD = 10_000;

  private final boolean utf8;

  PostgresDialect(boolean utf8, boolean hasIcu) {
    super(CAPABILITIES, LIMITS, PostgresFunctions.createRules(hasIcu), DATE_TIME_TEMPLATES);
    this.utf8 = utf8;
  }

  @Override
  public int getMaxDisjunctCount() {
    return Integer.MAX_VALUE;
  }

  static String quoteName(String identifier) {
    return SqlLiterals.quoteIdentifier(identifier, "\"");
  }

  @Override
  public String formatStringLiteral(String text) {
    UnsupportedPushdownException.throwUnless(
        text.indexOf(0) < 0, "PostgreSQL's text cannot contain the NUL character");
    UnsupportedPushdownException.throwUnless(
        utf8 || SqlLiterals.isAscii(text), "the database's encoding is not UTF8");
    return SqlLiterals.formatEscapeString(text);
  }

  /** Every value has a literal, including NaN and the infinities. */
  @Override
  protected void checkFloatingPointLiteral(Double value) {}

  @Override
  protected String formatFloatingPointLiteral(double value, ScalarType type) {
    return formatCast("'" + value + "'", type);
  }

  @Override
  protected String formatBinaryLiteral(String hexDigits) {
    return "decode('" + hexDigits + "', 'hex')";
  }

  @Override
  protected String formatIsoText(TemporalAccessor value) {
    return SqlLiterals.formatIsoText(value);
  }

  /** A plain cast from or to timestamptz would use the session's time zone. */
  @Override
  public String formatTemporalCast(SqlExpression value, ScalarType type) {
    if (value.type().equals(type)) {
      return value.sql();
    }
    return type.hasKind(ScalarType.Kind.TIMESTAMP)
        ? "(" + formatCast(value.sql(), ScalarType.TIMESTAMP_NTZ) + " AT TIME ZONE 'UTC')"
        : formatCast(DATE_TIME_TEMPLATES.formatAsLocal(value.type(), value.sql()), type);
  }

  @Override
  protected String getTypeName(ScalarType type) {
    return getBaseTypeName(type)
        + (type.hasKind(ScalarType.Kind.DECIMAL)
            ? "(" + type.precision() + "," + type.scale() + ")"
            : "");
  }

  private static String getBaseTypeName(ScalarType type) {
    return switch (type.kind()) {
      case BOOLEAN -> "bool";
      case BYTE, SHORT -> "int2";
      case INT -> "int4";
      case LONG -> "int8";
      case DECIMAL -> "numeric";
      case FLOAT -> "float4";
      case DOUBLE -> "float8";
      case STRING -> "text";
      case BINARY -> "bytea";
      case DATE -> "date";
      case TIMESTAMP -> "timestamptz";
      case TIMESTAMP_NTZ -> "timestamp";
      case ARRAY -> getBaseTypeName(type.getLeafType()) + "[]";
    };
  }

  @Override
  protected String castToDecimal(SqlExpression number) {
    return "CAST(" + number + " AS numeric)";
  }

  @Override
  public boolean checksOverflow(ScalarType type) {
    return type.hasKind(ScalarType.Kind.INT) || type.hasKind(ScalarType.Kind.LONG);
  }

  @Override
  public String formatFailIf(String condition, String number) {
    return "(" + number + " + 0 * (2147483647 + CAST(" + condition + " AS int4)))";
  }

  /** PostgreSQL allows dividing NaN by zero, which the rule for an unbounded DOUBLE checks. */
  @Override
  public String formatCheckedDivisor(SqlExpression dividend, String divisor) {
    return divisor;
  }

  @Override
  public String formatIntegerQuotient(String dividend, String divisor, int digits) {
    return "div(" + dividend + ", " + divisor + ")";
  }

  @Override
  public String formatTruncate(String number) {
    return "trunc(" + number + ")";
  }

  /** The direct cast keeps only 15 digits. */
  @Override
  public String formatShortestDecimal(String doubleSql) {
    return "CAST(CAST(" + doubleSql + " AS text) AS numeric)";
  }

  @Override
  public SqlExpression toSortKey(SqlExpression expression) {
    SqlExpression key = super.toSortKey(expression);
    return key.mapping().equals(ValueMapping.IDENTITY) ? toBytewiseValue(key) : key;
  }

  /** Returns Spark's value of {@code expression}, with a collation that sorts as Spark does. */
  static SqlExpression toBytewiseValue(SqlExpression expression) {
    SqlExpression value = expression.toSparkValue();
    return value.type().hasKind(ScalarType.Kind.STRING) && !hasBytewiseCollation(value)
        ? PostgresValueMappings.applyBytewiseCollation(value)
        : value;
  }

  static boolean hasBytewiseCollation(SqlExpression value) {
    return value.sql().endsWith(" COLLATE \"C\")");
  }

  @Override
  public List<SqlExpression> toComparableOperands(
      Operator op, SqlExpression left, SqlExpression right) {
    return List.of(
        op.isEquality() ? left.toSparkValue() : toBytewiseValue(left), right.toSparkValue());
  }

  /** The server processes one array literal in half the time of a long list. */
  @Override
  public String formatIn(SqlExpression value, List<SqlExpression> items) {
    ScalarType type = value.type();
    // The server hashes an array only if it has the value's own type, hence the cast. On a narrower
    // column, the cast would prevent index use.
    boolean usesArray =
        items.size() > ARRAY_LIST_THRESHOLD
            && type.isIntegral()
            && value.mapping().equals(ValueMapping.IDENTITY)
            && value.bound() >= type.getIntegerDigits()
            && items.stream().allMatch(item -> item.constant() != null && item.type().equals(type));
    if (!usesArray) {
      return super.formatIn(value, items);
    }
    String array =
        items.stream()
            .map(item -> String.valueOf(item.constant()))
            .collect(Collectors.joining(",", "'{", "}'::" + getBaseTypeName(type) + "[]"));
    return formatCast(value.sql(), type) + " = ANY (" + array + ")";
  }

  /**
   * Binary COPY does not send column types, so every column is cast to the type that the reader
   * expects.
   */
  @Override
  public String formatSelectItem(SqlExpression expression) {
    SqlExpression fetchedValue = expression.mapping().toFetchedValue(expression);
    // A cast to the column's declared precision is a no-op. At the maximum precision the column may
    // be wider than its Spark type, and the reader's error then names the column.
    boolean usesDeclaredPrecision =
        expression.origin() == SqlExpression.Origin.COLUMN
            && expression.mapping().equals(ValueMapping.IDENTITY)
            && expression.type().precision() < ScalarType.MAX_PRECISION;
    return fetchedValue
        + "::"
        + (fetchedValue.mapping() instanceof PostgresValueMappings.PaddedChar
            ? "bpchar"
            : usesDeclaredPrecision
                ? getTypeName(expression.type())
                : getBaseTypeName(expression.type()));
  }

  @Override
  public String formatLimit(long offset, long count) {
    return (count == Relation.Limit.UNLIMITED ? "" : " LIMIT " + count)
        + (offset == 0 && count != Relation.Limit.UNLIMITED ? "" : " OFFSET " + offset);
  }

  @Override
  public String getOptimizationFence() {
    return " OFFSET 0";
  }

  @Override
  public String formatPageRange(String alias, PartitionRange.PageRange pages) {
    String lowerPredicate = alias + ".ctid >= '(" + pages.from().orElse(0) + ",0)'";
    return pages.until().isEmpty()
        ? lowerPredicate
        : lowerPredicate + " AND " + alias + ".ctid < '(" + pages.until().getAsLong() + ",0)'";
  }

  @Override
  public String formatSample(double fraction, long seed) {
    return " TABLESAMPLE BERNOULLI (" + 100 * fraction + ") REPEATABLE (" + seed + ")";
  }
}
