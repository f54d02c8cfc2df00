package dev.sluice.connector.mysql;

import dev.sluice.connector.BaseSqlDialect;
import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.DateTimeTemplates;
import dev.sluice.sql.DialectCapability;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlLiterals;
import dev.sluice.sql.SqlTemplates;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.ValueMapping;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Set;

/** The SQL of MySQL and MariaDB, in the session that {@link SessionSettings} sets up. */
final class MySqlDialect extends BaseSqlDialect {
  /** Collations that compare code points and keep trailing spaces. */
  static final String MARIADB_BINARY = "utf8mb4_nopad_bin";

  static final String MYSQL_BINARY = "utf8mb4_0900_bin";

  /** The maximum length of a TEXT value. The server sorts and groups longer values by a prefix. */
  static final int MAX_SORT_KEY_LENGTH = 65_535;

  /** The bytes of a longer string would be a BLOB, which a temporary table keeps on disk. */
  private static final int MAX_BINARY_KEY_LENGTH = 128;

  private static final int BYTES_PER_CHAR = 3;

  /** Every timestamp expression is a DATETIME in UTC, and the reader parses the server's text. */
  private static final DateTimeTemplates DATE_TIME_TEMPLATES =
      new DateTimeTemplates(
          DateTimeTemplates.DATE,
          DateTimeTemplates.TIMESTAMP,
          DateTimeTemplates.TIMESTAMP,
          SqlTemplates.IDENTITY,
          SqlTemplates.IDENTITY,
          SqlTemplates.IDENTITY,
          DateTimeTemplates.TO_DATE);

  private final boolean mariaDb;

  MySqlDialect(boolean mariaDb, int maxPacketBytes) {
    super(
        createCapabilities(mariaDb),
        new Limits(maxPacketBytes / BYTES_PER_CHAR, 61, 1000, 65, 30, Integer.MAX_VALUE),
        MySqlFunctions.createRules(mariaDb),
        DATE_TIME_TEMPLATES);
    this.mariaDb = mariaDb;
  }

  private static Set<DialectCapability> createCapabilities(boolean mariaDb) {
    Set<DialectCapability> capabilities =
        DialectCapability.unrestrictedClausesAnd(
            DialectCapability.NULLS_LOWEST,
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
            DialectCapability.AGGREGATES_IN_SUBSELECT,
            DialectCapability.MULTI_COLUMN_COUNT_DISTINCT);
    if (!mariaDb) {
      capabilities.add(DialectCapability.HASH_JOIN);
    }
    return capabilities;
  }

  static String getBinaryCollation(boolean mariaDb) {
    return mariaDb ? MARIADB_BINARY : MYSQL_BINARY;
  }

  @Override
  public int getMaxDisjunctCount() {
    return Integer.MAX_VALUE;
  }

  @Override
  public String quoteIdentifier(String identifier) {
    return quoteName(identifier);
  }

  static String quoteName(String identifier) {
    return SqlLiterals.quoteIdentifier(identifier, "`");
  }

  @Override
  public String formatStringLiteral(String text) {
    return formatText(text);
  }

  /** A literal has the session's collation. */
  @Override
  protected ValueMapping getStringLiteralMapping() {
    return new CollationMapping(Collation.UNKNOWN, mariaDb);
  }

  @Override
  protected void checkFloatingPointLiteral(Double value) {
    UnsupportedPushdownException.throwUnless(
        Double.isFinite(value) && !value.equals(-0.0),
        "the source has no NaN, infinity or negative zero");
  }

  @Override
  protected String formatFloatingPointLiteral(double value, ScalarType type) {
    return SqlLiterals.parenthesizeNegative(SqlLiterals.formatScientific(value));
  }

  @Override
  protected String formatBinaryLiteral(String hexDigits) {
    return "_binary X'" + hexDigits + "'";
  }

  @Override
  protected String formatIsoText(TemporalAccessor value) {
    return SqlLiterals.formatIsoText(value);
  }

  static String formatDateTime(LocalDateTime value) {
    return DATE_TIME_TEMPLATES.formatLiteral(
        ScalarType.TIMESTAMP_NTZ, SqlLiterals.formatIsoText(value));
  }

  /**
   * The meaning of a backslash or an empty string depends on sql_mode, and the session's character
   * set may lack supplementary characters. A hexadecimal literal depends on neither.
   */
  static String formatText(String text) {
    boolean isQuotable =
        !text.isEmpty()
            && text.chars().noneMatch(c -> c == '\\' || c < ' ' || Character.isSurrogate((char) c));
    return isQuotable ? SqlLiterals.quoteString(text) : formatHexText(text);
  }

  static String formatHexText(String text) {
    return "_utf8mb4 X'" + SqlLiterals.formatHex(StandardCharsets.UTF_8.encode(text)) + "'";
  }

  @Override
  public String formatCast(String sql, ScalarType type) {
    return type.hasKind(ScalarType.Kind.STRING)
        ? castToText(sql, mariaDb)
        : super.formatCast(sql, type);
  }

  @Override
  protected String getTypeName(ScalarType type) {
    return switch (type.kind()) {
      case BOOLEAN, BYTE, SHORT, INT, LONG -> "SIGNED";
      case DECIMAL -> "DECIMAL(" + type.precision() + "," + type.scale() + ")";
      case FLOAT, DOUBLE -> "DOUBLE";
      case BINARY -> "BINARY";
      case TIMESTAMP, TIMESTAMP_NTZ -> "DATETIME(6)";
      case ARRAY -> throw new UnsupportedPushdownException("the source has no arrays");
      default -> super.getTypeName(type);
    };
  }

  static String castToText(String sql, boolean mariaDb) {
    return "(CAST(%s AS CHAR CHARACTER SET utf8mb4) COLLATE %s)"
        .formatted(sql, getBinaryCollation(mariaDb));
  }

  /** All integer arithmetic is in BIGINT, whose overflow is the only error that a SELECT raises. */
  @Override
  public boolean checksOverflow(ScalarType type) {
    return type.hasKind(ScalarType.Kind.LONG);
  }

  @Override
  public String formatFailIf(String condition, String number) {
    return "(" + number + " + 0 * (" + Long.MAX_VALUE + " + " + condition + "))";
  }

  @Override
  public String formatCheckedDivisor(SqlExpression dividend, String divisor) {
    return formatFailIf(
        "(" + divisor + " = 0" + (dividend.nullable() ? " AND " + dividend + " IS NOT NULL)" : ")"),
        divisor);
  }

  /** After subtracting the remainder, the division is exact at any precision. */
  @Override
  public String formatIntegerQuotient(String dividend, String divisor, int digits) {
    return formatCast(
        "(" + dividend + " - MOD(" + dividend + ", " + divisor + ")) / " + divisor,
        ScalarType.createDecimal(Math.max(1, digits), 0));
  }

  @Override
  public String formatTruncate(String number) {
    return "TRUNCATE(" + number + ", 0)";
  }

  @Override
  public String formatShortestDecimal(String doubleSql) {
    return formatCast(doubleSql, ScalarType.createDecimal(47, 30));
  }

  @Override
  public SqlExpression toSortKey(SqlExpression expression) {
    boolean hasVariableLength =
        expression.type().hasKind(ScalarType.Kind.STRING)
            || expression.type().hasKind(ScalarType.Kind.BINARY);
    UnsupportedPushdownException.throwUnless(
        !hasVariableLength || expression.bound() <= MAX_SORT_KEY_LENGTH,
        "the source sorts and groups a value longer than "
            + MAX_SORT_KEY_LENGTH
            + " characters by a prefix");
    return super.toSortKey(expression);
  }

  /** The server's sort pads with NUL characters, so only the length distinguishes trailing NULs. */
  @Override
  public List<SqlExpression> addTieBreaker(SqlExpression key) {
    return key.type().hasKind(ScalarType.Kind.STRING)
        ? List.of(key, key.withSql("LENGTH(" + key + ")").withType(ScalarType.LONG))
        : List.of(key);
  }

  /**
   * The server groups by bytes up to three times as fast. The select list has the string itself,
   * which {@link SessionSettings} allows.
   */
  @Override
  public List<SqlExpression> toGroupByItems(SqlExpression key) {
    return key.type().hasKind(ScalarType.Kind.STRING) && key.bound() <= MAX_BINARY_KEY_LENGTH
        ? List.of(key.withSql(formatCast(key.sql(), ScalarType.BINARY)).withType(ScalarType.BINARY))
        : addTieBreaker(key);
  }

  @Override
  public List<SqlExpression> toComparableOperands(
      Operator op, SqlExpression left, SqlExpression right) {
    if (EpochCount.isMappingOf(left) || EpochCount.isMappingOf(right)) {
      return List.of(EpochCount.convert(left), EpochCount.convert(right));
    }
    // The explicit collation of the left side takes precedence over a literal's.
    boolean inheritsCollation =
        left.mapping() instanceof CollationMapping && right.constant() != null;
    return List.of(left.toSparkValue(), inheritsCollation ? right : right.toSparkValue());
  }

  /**
   * For an index look-up, MariaDB rounds a constant to the column's scale and then skips the
   * comparison: an INT of 0 would equal 0.05. A range is compared again.
   */
  @Override
  public String formatEquality(SqlExpression left, SqlExpression right) {
    return mariaDb && hasFraction(right)
        ? left + " BETWEEN " + right + " AND " + right
        : super.formatEquality(left, right);
  }

  private static boolean hasFraction(SqlExpression expression) {
    return expression.constant() instanceof BigDecimal number
        && number.stripTrailingZeros().scale() > 0;
  }

  /** The server turns a list of one item into an equality. */
  @Override
  public String formatIn(SqlExpression value, List<SqlExpression> items) {
    return items.size() == 1 && hasFraction(items.get(0))
        ? formatEquality(value, items.get(0))
        : super.formatIn(value, items);
  }

  @Override
  public String formatLimit(long offset, long count) {
    // MariaDB adds count and offset, and the sum must not overflow.
    return " LIMIT "
        + Math.min(count, Long.MAX_VALUE - offset)
        + (offset == 0 ? "" : " OFFSET " + offset);
  }
}
