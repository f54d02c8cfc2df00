package dev.sluice.sql;

import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.ScalarType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * SQL that needs no enclosing parentheses, with the known properties of its value.
 *
 * @param bound the maximum number of integer digits of an exact number, the maximum absolute
 *     decimal exponent of a floating-point value, or the maximum length of a string
 * @param constant the value of a non-NULL literal
 */
public record SqlExpression(
    String sql,
    ScalarType type,
    ValueMapping mapping,
    Origin origin,
    boolean nullable,
    boolean canFail,
    int bound,
    @Nullable Object constant) {
  /** The bound of an arbitrary floating-point value, including NaN and the infinities. */
  public static final int ANY_EXPONENT = 400;

  /** The kind of an expression. */
  public enum Origin {
    COLUMN,
    LITERAL,
    COMPUTED
  }

  /** Returns the bound that applies to every value of {@code type}. */
  static int getTypeBound(ScalarType type) {
    if (type.isExactNumber()) {
      return type.getIntegerDigits();
    }
    return type.isFloatingPoint() ? ANY_EXPONENT : RemoteColumnHandle.UNLIMITED;
  }

  /** Returns an expression that is NULL or fails only if one of {@code operands} does. */
  public static SqlExpression createDerived(
      String sql, ScalarType type, List<SqlExpression> operands) {
    return new SqlExpression(
        sql,
        type,
        ValueMapping.IDENTITY,
        Origin.COMPUTED,
        operands.stream().anyMatch(SqlExpression::nullable),
        operands.stream().anyMatch(SqlExpression::canFail),
        getTypeBound(type),
        null);
  }

  /** Returns the stored value of {@code column}, to which {@code sql} refers. */
  public static SqlExpression createColumn(String sql, RemoteColumnHandle column) {
    ScalarType type = column.type();
    int bound =
        type.hasKind(ScalarType.Kind.STRING) || type.hasKind(ScalarType.Kind.BINARY)
            ? column.maxLength()
            : getTypeBound(type);
    return new SqlExpression(
        sql,
        type,
        (ValueMapping) column.storage(),
        Origin.COLUMN,
        column.nullable(),
        false,
        bound,
        null);
  }

  public boolean isLiteral() {
    return origin == Origin.LITERAL;
  }

  /** Returns this expression, converted to Spark's value. */
  public SqlExpression toSparkValue() {
    return mapping.toSparkValue(this);
  }

  SqlExpression toSubselectItem() {
    return mapping.toSubselectItem(this);
  }

  /** Returns a copy with {@code newSql}, which evaluates to Spark's value without a mapping. */
  public SqlExpression withSql(String newSql) {
    return new SqlExpression(
        newSql,
        type,
        ValueMapping.IDENTITY,
        isLiteral() ? origin : Origin.COMPUTED,
        nullable,
        canFail,
        bound,
        constant);
  }

  public SqlExpression withMapping(ValueMapping newMapping) {
    return new SqlExpression(sql, type, newMapping, origin, nullable, canFail, bound, constant);
  }

  public SqlExpression withNullable(boolean isNullable) {
    return new SqlExpression(sql, type, mapping, origin, isNullable, canFail, bound, constant);
  }

  public SqlExpression withBound(long newBound) {
    return new SqlExpression(
        sql,
        type,
        mapping,
        origin,
        nullable,
        canFail,
        (int) Math.min(newBound, RemoteColumnHandle.UNLIMITED),
        constant);
  }

  public SqlExpression withType(ScalarType newType) {
    return new SqlExpression(sql, newType, mapping, origin, nullable, canFail, bound, constant);
  }

  public SqlExpression withCanFail() {
    return new SqlExpression(sql, type, mapping, origin, nullable, true, bound, constant);
  }

  /** Returns a reference to this expression as the column {@code name} of a sub-select. */
  SqlExpression toColumnRef(String name) {
    return new SqlExpression(name, type, mapping, Origin.COLUMN, nullable, false, bound, null);
  }

  @Override
  public String toString() {
    return sql;
  }

  /** Returns the cheapest expression that is NULL exactly where Spark's value is. */
  public SqlExpression toNullCheckOperand() {
    return mapping.preservesNulls() ? this : toSparkValue();
  }

  /** Returns this expression inside {@code template}, which converts it to Spark's value. */
  public SqlExpression wrap(String template) {
    return withSql(SqlTemplates.fill(template, sql));
  }
}
