package dev.sluice.connector.postgresql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlLiterals;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.ValueMapping;
import dev.sluice.sql.mapping.CastMapping;
import dev.sluice.sql.mapping.DelegatingMapping;
import java.time.LocalDateTime;
import java.time.temporal.TemporalAccessor;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The mappings from PostgreSQL's stored values to Spark's. */
final class PostgresValueMappings {
  /** A type whose cast to text equals its output format. */
  static final ValueMapping AS_TEXT = PostgresValueMappings::applyBytewiseCollation;

  /**
   * Any other type. Its cast to text may differ from its output format: inet's cast adds a mask.
   */
  static final ValueMapping TEXT_OUTPUT = new TextOutput(false);

  /** Read as text by default, and as its amount with {@code customSchema}. */
  static final ValueMapping MONEY = new TextOutput(true);

  private PostgresValueMappings() {}

  /**
   * Returns the mapping of {@code stored} for a function whose NULL check the planner cannot fold.
   */
  static ValueMapping getTypeMapping(SqlExpression stored) {
    return stored.mapping() instanceof UnenforcedNotNull wrapper
        ? wrapper.delegate()
        : stored.mapping();
  }

  /**
   * Applies the collation "C". The cast is inside COLLATE, because PostgreSQL would move an outer
   * cast there, and then not match the expression with a group key.
   */
  static SqlExpression applyBytewiseCollation(SqlExpression text) {
    return text.withSql("(" + text + "::text COLLATE \"C\")");
  }

  /**
   * A column's collation.
   *
   * @param id zero if it is unknown
   * @param deterministic whether only identical strings are equal
   */
  record Collation(long id, boolean isDefault, boolean deterministic, boolean bytewise) {
    ValueMapping.PushdownAccuracy getAccuracy(
        Operator op, SqlExpression other, ValueMapping mapping) {
      // Two columns of different collations cannot be compared at all.
      if (!other.isLiteral() && (id == 0 || !other.mapping().equals(mapping))) {
        return ValueMapping.PushdownAccuracy.UNSUPPORTED;
      }
      if (bytewise || (deterministic && (op.isEquality() || op == Operator.LIKE))) {
        return ValueMapping.PushdownAccuracy.EXACT;
      }
      return op == Operator.EQUAL
          ? ValueMapping.PushdownAccuracy.SUPERSET
          : ValueMapping.PushdownAccuracy.UNSUPPORTED;
    }
  }

  /** text and varchar. */
  record Text(Collation collation) implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      // A function of two columns fails if they have different collations other than the default.
      return collation.isDefault()
              || (collation.bytewise() && collation.id() == BytewiseCollations.C_COLLATION_ID)
          ? stored.withMapping(IDENTITY)
          : applyBytewiseCollation(stored);
    }

    @Override
    public SqlExpression toSortKey(SqlExpression stored) {
      return collation.bytewise() ? stored : toSparkValue(stored);
    }

    @Override
    public boolean hasBytewiseIndexOrder() {
      return collation.bytewise();
    }

    @Override
    public SqlExpression toFetchedValue(SqlExpression stored) {
      return stored;
    }

    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      return collation.getAccuracy(op, other, this);
    }
  }

  /** char(n), whose padding is significant in Spark and ignored by PostgreSQL. */
  record PaddedChar(int length, Collation collation) implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return applyBytewiseCollation(stored.withSql("rpad(" + stored + ", " + length + ")"));
    }

    @Override
    public SqlExpression toFetchedValue(SqlExpression stored) {
      return stored;
    }

    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      PushdownAccuracy collationAccuracy = collation.getAccuracy(op, other, this);
      if (!op.isEquality() || collationAccuracy == PushdownAccuracy.UNSUPPORTED) {
        return PushdownAccuracy.UNSUPPORTED;
      }
      boolean sameLength =
          !(other.constant() instanceof String text)
              || text.codePointCount(0, text.length()) == length;
      return sameLength
          ? collationAccuracy
          : op == Operator.EQUAL ? PushdownAccuracy.SUPERSET : PushdownAccuracy.UNSUPPORTED;
    }
  }

  /** jsonb, whose text has no duplicate keys and is well-formed. */
  record Jsonb() implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return AS_TEXT.toSparkValue(stored);
    }
  }

  /** citext. */
  record Citext(long collation) implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return AS_TEXT.toSparkValue(stored);
    }

    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      return op == Operator.EQUAL
              && (other.constant() != null || (collation != 0 && equals(other.mapping())))
          ? PushdownAccuracy.SUPERSET
          : PushdownAccuracy.UNSUPPORTED;
    }
  }

  /** A uuid sorts as its text does, but a literal in a non-canonical format would be normalized. */
  record Uuid() implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return AS_TEXT.toSparkValue(stored);
    }

    @Override
    public SqlExpression toSortKey(SqlExpression stored) {
      return stored;
    }

    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      return op.isComparison() && (SqlLiterals.isUuid(other) || equals(other.mapping()))
          ? PushdownAccuracy.EXACT
          : PushdownAccuracy.UNSUPPORTED;
    }
  }

  /**
   * An enum sorts in declaration order, and raises an error for a literal that is not one of its
   * labels.
   */
  record EnumLabel(long type, Set<String> labels) implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return AS_TEXT.toSparkValue(stored);
    }

    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      boolean isValidOperand =
          other.constant() instanceof String label
              ? labels.contains(label)
              : equals(other.mapping());
      return op.isEquality() && isValidOperand
          ? PushdownAccuracy.EXACT
          : PushdownAccuracy.UNSUPPORTED;
    }

    /** Adding a label does not change the type's identity. */
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof EnumLabel enumLabel && enumLabel.type == type;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(type);
    }
  }

  private record TextOutput(boolean isMoney) implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return applyBytewiseCollation(
          stored.withSql(
              "CASE WHEN num_nulls(" + stored + ") = 0 THEN concat(" + stored + ") END"));
    }

    /** IS NULL is true of a row value whose fields are all NULL. */
    @Override
    public boolean preservesNulls() {
      return false;
    }
  }

  /** Text as its stored bytes, which need not be valid in any encoding. */
  record RawBytes(ValueMapping text) implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      SqlExpression textValue =
          text instanceof PaddedChar ? text.toSparkValue(stored) : text.toFetchedValue(stored);
      return stored.withSql("convert_to(" + textValue + ", 'SQL_ASCII')");
    }

    @Override
    public boolean preservesNulls() {
      return text.preservesNulls();
    }
  }

  /**
   * Text in a database whose encoding has another order and other lengths than UTF-8.
   *
   * @param oneToOne whether different codes are different characters in Unicode; EUC_JP has pairs
   *     that are not
   */
  record NonUtf8Text(ValueMapping delegate, boolean oneToOne) implements DelegatingMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      throw new UnsupportedPushdownException("the database's encoding is not UTF8");
    }

    @Override
    public boolean preservesNulls() {
      return delegate.preservesNulls();
    }

    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      SqlExpression unwrappedOperand =
          other.mapping() instanceof NonUtf8Text nonUtf8Text
              ? other.withMapping(nonUtf8Text.delegate())
              : other;
      return (oneToOne || other.isLiteral())
              && op.isEquality()
              && delegate.getAccuracy(op, unwrappedOperand) == PushdownAccuracy.EXACT
          ? PushdownAccuracy.EXACT
          : PushdownAccuracy.UNSUPPORTED;
    }
  }

  /**
   * A date or timestamp that may be infinite. Spark reads an infinity as the minimum or maximum
   * value of the years 1 to 9999.
   */
  record InfiniteTemporal(ScalarType type) implements ValueMapping {
    private static final LocalDateTime MIN_TIMESTAMP = LocalDateTime.of(1, 1, 1, 0, 0);
    private static final LocalDateTime MAX_TIMESTAMP =
        LocalDateTime.of(9999, 12, 31, 23, 59, 59, 999_999_000);

    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return stored.withSql(
          "CASE WHEN isfinite(%1$s) THEN %1$s WHEN %1$s = 'infinity' THEN %2$s WHEN %1$s = '-infinity' THEN %3$s END"
              .formatted(
                  stored, formatLimitLiteral(MAX_TIMESTAMP), formatLimitLiteral(MIN_TIMESTAMP)));
    }

    @Override
    public SqlExpression toFetchedValue(SqlExpression stored) {
      return stored;
    }

    /**
     * A constant strictly between the minimum and maximum compares with an infinity as with that
     * limit.
     */
    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      Object constant = other.constant();
      return constant != null
              && !constant.equals(toLimitValue(MIN_TIMESTAMP))
              && !constant.equals(toLimitValue(MAX_TIMESTAMP))
          ? PushdownAccuracy.EXACT
          : PushdownAccuracy.UNSUPPORTED;
    }

    @Override
    public String formatIsRegular(SqlExpression stored) {
      return "("
          + stored
          + " > "
          + formatLimitLiteral(MIN_TIMESTAMP)
          + " AND "
          + stored
          + " < "
          + formatLimitLiteral(MAX_TIMESTAMP)
          + ")";
    }

    @Override
    public String formatIsSentinel(SqlExpression stored) {
      return "("
          + stored
          + " <= "
          + formatLimitLiteral(MIN_TIMESTAMP)
          + " OR "
          + stored
          + " >= "
          + formatLimitLiteral(MAX_TIMESTAMP)
          + ")";
    }

    private String formatLimitLiteral(LocalDateTime limit) {
      return PostgresDialect.DATE_TIME_TEMPLATES.formatLiteral(
          type, SqlLiterals.formatIsoText(toLimitValue(limit)));
    }

    private TemporalAccessor toLimitValue(LocalDateTime limit) {
      return type.hasKind(ScalarType.Kind.DATE) ? limit.toLocalDate() : limit;
    }
  }

  /**
   * An array, which can be fetched, checked for NULL, or passed to {@link PostgresArrays}.
   *
   * @param acceptsAnyElement false if a domain may reject a literal of the array's type
   */
  record ArrayOf(
      boolean hasTextElements,
      boolean zoneDependent,
      ValueMapping element,
      boolean acceptsAnyElement)
      implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      throw new UnsupportedPushdownException(
          "the source's array bounds and ordering differ from Spark's");
    }

    @Override
    public SqlExpression toFetchedValue(SqlExpression stored) {
      if (!hasTextElements) {
        return stored;
      }
      ValueMapping formatter = new CastMapping("CAST({0} AS text)");
      return zoneDependent
          ? UtcTextMapping.formatInUtc(stored, formatter)
          : formatter.toSparkValue(stored);
    }
  }
}
