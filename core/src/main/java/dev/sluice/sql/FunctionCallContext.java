package dev.sluice.sql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.PushedError;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A call with its translated arguments: the input of a {@link FunctionRewriter} rule.
 *
 * @param storedArgs the arguments before their conversion to Spark's values
 * @param overClause the OVER clause of a window call; otherwise empty
 * @param filtering whether NULL and false have the same effect, as in a WHERE clause
 */
public record FunctionCallContext(
    Scalar.Call call,
    List<SqlExpression> storedArgs,
    SqlDialect dialect,
    String overClause,
    boolean filtering) {
  public ScalarType getType() {
    return call.type();
  }

  public int getArgCount() {
    return storedArgs.size();
  }

  /** Returns the argument at {@code index}, converted to Spark's value. */
  public SqlExpression getArg(int index) {
    return storedArgs.get(index).toSparkValue();
  }

  public List<SqlExpression> getArgs() {
    return storedArgs.stream().map(SqlExpression::toSparkValue).toList();
  }

  /** Returns the argument at {@code index} as a key that sorts and groups as in Spark. */
  public SqlExpression getKeyArg(int index) {
    return dialect.toSortKey(storedArgs.get(index));
  }

  /** Returns the argument at {@code index}, which must be an integer literal. */
  public int getIntArg(int index) {
    return Math.toIntExact(getLongArg(index));
  }

  /** Returns the argument at {@code index}, which must be a string literal. */
  public String getStringArg(int index) {
    return getConstantArg(index, String.class);
  }

  /** Returns the argument at {@code index}, which must be a literal of an integral type. */
  public long getLongArg(int index) {
    return getConstantArg(index, BigDecimal.class).longValueExact();
  }

  /** Returns the value of the argument at {@code index}, which must be a non-NULL literal. */
  public <T> T getConstantArg(int index, Class<T> valueClass) {
    Object constant = storedArgs.get(index).constant();
    if (constant != null) {
      return valueClass.cast(constant);
    }
    throw new UnsupportedPushdownException(
        call.op().getDisplayName() + " is exact only with a constant argument");
  }

  /** Returns this call with other arguments. */
  public FunctionCallContext withArgs(List<SqlExpression> args) {
    return new FunctionCallContext(call, args, dialect, overClause, filtering);
  }

  /** Writes another operator by the dialect's rule, as a part of this call and in its mode. */
  public SqlExpression writeOperator(Operator op, ScalarType type, SqlExpression... args) {
    Scalar.Call innerCall = new Scalar.Call(op, call.args(), type, call.arithmeticMode());
    return dialect
        .getFunctions()
        .write(
            new FunctionCallContext(innerCall, List.of(args), dialect, "", /* filtering= */ false));
  }

  public SqlExpression writeLiteral(Scalar.Literal literal) {
    return ScalarWriter.writeLiteral(dialect, literal);
  }

  /** Returns the branch of a CASE that raises {@code error} unless {@code value} is NULL. */
  public String formatErrorBranch(SqlExpression value, PushedError error) {
    SqlExpression marker = writeLiteral(Scalar.Literal.of(error.getMarker()));
    return " WHEN "
        + writeOperator(Operator.RAISE_UNLESS_NULL, ScalarType.BOOLEAN, value, marker)
        + " THEN NULL";
  }

  /** Returns {@code sql} as a result that is NULL only if an argument is. */
  public SqlExpression createResult(String sql) {
    SqlExpression expression =
        SqlExpression.createDerived(sql, getType(), storedArgs)
            .withNullable(
                storedArgs.stream()
                    .anyMatch(
                        argument -> argument.nullable() || !argument.mapping().preservesNulls()));
    return getType().hasKind(ScalarType.Kind.STRING) || getType().hasKind(ScalarType.Kind.BINARY)
        ? expression.withBound(getMaxTotalLength())
        : expression;
  }

  /** Returns {@code sql} as a result that equals one of {@code choices}, or is NULL. */
  public SqlExpression createChoiceResult(String sql, List<SqlExpression> choices) {
    return createResult(sql)
        .withNullable(true)
        .withBound(choices.stream().mapToInt(SqlExpression::bound).max().orElse(0));
  }

  /**
   * Returns the result of {@code template}, in which {0}, {1} and so on are the arguments, {*} is
   * the argument list, and {over} is the OVER clause.
   */
  public SqlExpression fillTemplate(String template) {
    StringBuilder sql = new StringBuilder();
    int position = 0;
    for (int openIndex = template.indexOf('{');
        openIndex >= 0;
        openIndex = template.indexOf('{', position)) {
      int closeIndex = template.indexOf('}', openIndex);
      String placeholder = template.substring(openIndex + 1, closeIndex);
      sql.append(template, position, openIndex)
          .append(
              switch (placeholder) {
                case "*" -> joinSql(getArgs(), ", ");
                case "over" -> overClause;
                default -> getArg(Integer.parseInt(placeholder)).sql();
              });
      position = closeIndex + 1;
    }
    return createResult(sql.append(template, position, template.length()).toString());
  }

  public static String joinSql(List<SqlExpression> expressions, String separator) {
    return expressions.stream().map(SqlExpression::sql).collect(Collectors.joining(separator));
  }

  private long getMaxTotalLength() {
    int maxNumberOrDateLength = 48;
    return storedArgs.stream()
        .mapToLong(argument ->
            argument.type().equals(getType()) ? argument.bound() : maxNumberOrDateLength)
        .sum();
  }
}
