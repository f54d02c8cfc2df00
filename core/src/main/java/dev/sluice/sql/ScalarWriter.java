package dev.sluice.sql;

import dev.sluice.ir.CaseTable;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes scalars over the columns in one scope. */
public final class ScalarWriter {

  private static final Set<Operator> PREDICATE_OPERATORS =
      EnumSet.of(
          Operator.AND,
          Operator.OR,
          Operator.NOT,
          Operator.NULL_SAFE_EQUAL,
          Operator.IS_NULL,
          Operator.IS_NOT_NULL,
          Operator.IN,
          Operator.LIKE);

  private static final Set<Operator> ARRAY_OPERATORS =
      EnumSet.of(
          Operator.IS_NULL,
          Operator.IS_NOT_NULL,
          Operator.COUNT,
          Operator.ARRAY_CONTAINS,
          Operator.ARRAY_SIZE,
          Operator.ARRAY_ELEMENT);

  private final SelectWriter selectWriter;
  private final SqlDialect dialect;
  private final ComparisonWriter comparisonWriter;
  private final Map<Long, SqlExpression> scope;
  private final String overClause;

  /** The total length of the outermost expressions that have been written. */
  private long writtenLength;

  private @Nullable Scalar currentConjunct;

  ScalarWriter(SelectWriter selectWriter, Map<Long, SqlExpression> scope, String overClause) {
    this.selectWriter = selectWriter;
    this.dialect = selectWriter.getDialect();
    this.comparisonWriter = new ComparisonWriter(dialect);
    this.scope = scope;
    this.overClause = overClause;
  }

  /** Writes {@code scalar} as a value. */
  SqlExpression write(Scalar scalar) {
    SqlExpression expression = write(scalar, false);
    if (dialect.supports(DialectCapability.BOOLEAN_VALUES) || !isPredicate(scalar)) {
      return expression;
    }
    String elseClause = expression.nullable() ? " WHEN NOT " + expression + " THEN 0" : " ELSE 0";
    return expression.withSql("CASE WHEN " + expression + " THEN 1" + elseClause + " END");
  }

  /** Writes the boolean {@code scalar} as a predicate. */
  private SqlExpression writePredicate(Scalar scalar, boolean filtering) {
    SqlExpression expression = write(scalar, filtering).toSparkValue();
    return !dialect.supports(DialectCapability.BOOLEAN_VALUES) && !isPredicate(scalar)
        ? ComparisonWriter.createPredicate(expression + " = 1", List.of(expression))
        : expression;
  }

  private static boolean isPredicate(Scalar scalar) {
    return scalar instanceof Scalar.Exists
        || (scalar instanceof Scalar.Call call
            && (call.op().isComparison() || PREDICATE_OPERATORS.contains(call.op())));
  }

  /** Returns {@code preceding} and the conjuncts of {@code condition}, for WHERE, ON or HAVING. */
  List<SqlExpression> writeConjuncts(List<SqlExpression> preceding, Scalar condition) {
    List<SqlExpression> predicates = new ArrayList<>(preceding);
    // A guarded conjunct contains all preceding ones, so the next guard starts with it.
    int lastGuardedIndex = 0;
    Set<Scalar> nullRejectedOperands = findNullRejectedOperands(condition);
    for (Scalar conjunct : condition.getConjuncts()) {
      // Spark infers many IS NOT NULL predicates, which the source would evaluate for every row.
      if (conjunct instanceof Scalar.Call call
          && call.op() == Operator.IS_NOT_NULL
          && (nullRejectedOperands.contains(call.getArg(0))
              || !write(call.getArg(0)).toNullCheckOperand().nullable())) {
        continue;
      }
      currentConjunct = conjunct;
      SqlExpression expression = writePredicate(conjunct, true);
      currentConjunct = null;
      if (expression.canFail() && !predicates.isEmpty()) {
        // Sources reorder conjuncts, but in "b <> 0 AND a / b > 1" the first guards the second.
        List<SqlExpression> guards = predicates.subList(lastGuardedIndex, predicates.size());
        lastGuardedIndex = predicates.size();
        String guardedSql = "CASE WHEN " + FunctionCallContext.joinSql(guards, " AND ") + " THEN ";
        setWrittenLength(writtenLength + guardedSql.length());
        expression =
            expression.withSql(
                dialect.supports(DialectCapability.BOOLEAN_VALUES)
                    ? guardedSql + expression + " ELSE FALSE END"
                    : "(" + guardedSql + "CASE WHEN " + expression + " THEN 1 END END = 1)");
      }
      predicates.add(expression);
    }
    return predicates;
  }

  /**
   * Returns the operands whose NULL value makes some conjunct of {@code condition} reject a row.
   */
  private static Set<Scalar> findNullRejectedOperands(Scalar condition) {
    Set<Scalar> operands = new HashSet<>();
    for (Scalar conjunct : condition.getConjuncts()) {
      if (conjunct instanceof Scalar.Call call
          && (call.op().isComparison() || call.op() == Operator.LIKE)
          && call.args().stream()
              .allMatch(arg -> arg instanceof Scalar.ColumnRef || arg instanceof Scalar.Literal)) {
        operands.addAll(call.args());
      }
    }
    return operands;
  }

  SqlExpression write(Scalar scalar, boolean filtering) {
    long lengthBefore = writtenLength;
    SqlExpression expression = writeNode(scalar, filtering);
    setWrittenLength(lengthBefore + expression.sql().length());
    return expression;
  }

  /** Checks the limit after each expression, so that exponential growth does not exhaust memory. */
  private void setWrittenLength(long length) {
    writtenLength = length;
    selectWriter.getSizeLimit().check(length);
  }

  private SqlExpression writeNode(Scalar scalar, boolean filtering) {
    if (scalar instanceof Scalar.ColumnRef ref) {
      return Objects.requireNonNull(scope.get(ref.id()), "A column reference is out of scope.");
    }
    if (scalar instanceof Scalar.Literal literal) {
      return writeLiteral(dialect, literal);
    }
    if (scalar instanceof Scalar.Exists exists) {
      return selectWriter.writeExists(exists, scope);
    }
    if (scalar instanceof Scalar.Subquery subquery) {
      return selectWriter.getSubqueryExpression(subquery);
    }
    if (scalar instanceof Scalar.Unsupported unsupported) {
      throw new UnsupportedPushdownException(unsupported.reason());
    }
    if (scalar instanceof Scalar.PassthroughCall passthroughCall) {
      List<SqlExpression> args =
          passthroughCall.args().stream().map(arg -> write(arg).toSparkValue()).toList();
      String sql =
          dialect.formatCast(
              passthroughCall.name() + "(" + FunctionCallContext.joinSql(args, ", ") + ")",
              passthroughCall.type());
      return SqlExpression.createDerived(sql, passthroughCall.type(), args).withNullable(true);
    }
    SqlExpression expression = writeCall((Scalar.Call) scalar, filtering);
    UnsupportedPushdownException.throwUnless(
        expression.sql().length() <= dialect.getLimits().maxStatementLength(),
        SelectWriter.STATEMENT_TOO_LONG);
    dialect.validate(expression);
    return expression;
  }

  public static SqlExpression writeLiteral(SqlDialect dialect, Scalar.Literal literal) {
    Object value = literal.value();
    ScalarType type = literal.type();
    SqlExpression expression =
        new SqlExpression(
            "",
            type,
            ValueMapping.IDENTITY,
            SqlExpression.Origin.LITERAL,
            value == null,
            false,
            getLiteralBound(value),
            value);
    if (value instanceof CaseTable) {
      return expression;
    }
    return value == null
        ? expression.withSql(dialect.formatCast("NULL", type))
        : dialect.writeLiteral(expression, value);
  }

  private static int getLiteralBound(@Nullable Object value) {
    if (value instanceof BigDecimal number) {
      return Math.max(1, number.precision() - number.scale());
    }
    if (value instanceof Double number) {
      return number == 0
          ? 0
          : Double.isFinite(number)
              ? (int) Math.abs(Math.log10(Math.abs(number))) + 1
              : SqlExpression.ANY_EXPONENT;
    }
    if (value instanceof ByteBuffer bytes) {
      return bytes.remaining();
    }
    return value instanceof String text ? text.length() : 0;
  }

  private SqlExpression writeCall(Scalar.Call call, boolean filtering) {
    Operator op = call.op();
    if (op == Operator.IN || op == Operator.OR) {
      UnsupportedPushdownException.throwUnless(
          call.args().size() - (op == Operator.IN ? 1 : 0)
              <= (op == Operator.IN
                  ? dialect.getLimits().maxInListSize()
                  : dialect.getMaxDisjunctCount()),
          "the IN or OR list is longer than the source allows");
    }
    if (op == Operator.NOT) {
      SqlExpression operand = writePredicate(call.getArg(0), false);
      return ComparisonWriter.createPredicate("NOT " + operand, List.of(operand));
    }
    if (op == Operator.NULL_SAFE_EQUAL
        && !dialect.supports(DialectCapability.COALESCE_OF_PREDICATES)) {
      return write(
          PortablePredicates.rewriteNullSafeEquality(call.getArg(0), call.getArg(1), filtering),
          filtering);
    }
    if (op == Operator.AND || op == Operator.OR) {
      List<SqlExpression> operands =
          call.args().stream().map(arg -> writePredicate(arg, filtering)).toList();
      return ComparisonWriter.createPredicate(
          FunctionCallContext.joinSql(guardLogicalOperands(op, operands), " " + op + " "),
          operands);
    }
    if (op == Operator.CASE) {
      return writeCase(call);
    }
    List<SqlExpression> args =
        ShortCircuitGuards.guardOperands(call, call.args().stream().map(this::write).toList());
    UnsupportedPushdownException.throwUnless(
        ARRAY_OPERATORS.contains(op)
            || args.stream().noneMatch(arg -> arg.type().hasKind(ScalarType.Kind.ARRAY)),
        SelectWriter.UNSUPPORTED_ARRAY);
    return writeOperator(call, args, filtering);
  }

  private SqlExpression writeOperator(
      Scalar.Call call, List<SqlExpression> args, boolean filtering) {
    Operator op = call.op();
    // A conjunct that can fail becomes the result of a guard.
    boolean isHashKey =
        op == Operator.EQUAL
            && call.equals(currentConjunct)
            && args.stream().noneMatch(SqlExpression::canFail);
    if ((op.isComparison() || op == Operator.NULL_SAFE_EQUAL || op == Operator.IN) && !isHashKey) {
      Optional<String> replacement = dialect.rewriteComparison(op, args);
      if (replacement.isPresent()) {
        SqlExpression predicate = ComparisonWriter.createPredicate(replacement.get(), args);
        return predicate.withNullable(predicate.nullable() && op != Operator.NULL_SAFE_EQUAL);
      }
    }
    if (op.isComparison()) {
      return PortablePredicates.findLiteralComparison(dialect, op, args.get(0), args.get(1))
          .orElseGet(
              () -> comparisonWriter.writeComparison(op, args.get(0), args.get(1), filtering));
    }
    return switch (op) {
      case NULL_SAFE_EQUAL ->
          comparisonWriter.writeNullSafeEquality(args.get(0), args.get(1), filtering);
      case IS_NULL, IS_NOT_NULL ->
          comparisonWriter.writeNullCheck(args.get(0), op == Operator.IS_NULL);
      case IN -> comparisonWriter.writeIn(args.get(0), args.subList(1, args.size()), filtering);

      default ->
          dialect
              .getFunctions()
              .write(new FunctionCallContext(call, args, dialect, overClause, filtering));
    };
  }

  /** Writes an equality whose operands are evaluated independently, as join keys are. */
  SqlExpression writeJoinEquality(Scalar.Call equality) {
    return comparisonWriter.writeComparison(
        Operator.EQUAL, write(equality.getArg(0)), write(equality.getArg(1)), true);
  }

  /** Guards an operand of AND or OR that can fail, where the source would not skip it. */
  private List<SqlExpression> guardLogicalOperands(Operator op, List<SqlExpression> operands) {
    if (!dialect.supports(DialectCapability.EAGER_LOGICAL_OPERATORS)) {
      return operands;
    }
    List<SqlExpression> guardedOperands = new ArrayList<>();
    StringBuilder branches = new StringBuilder();
    for (SqlExpression operand : operands) {
      if (operand.canFail() && !branches.isEmpty()) {
        setWrittenLength(writtenLength + branches.length());
        guardedOperands.add(operand.withSql("CASE" + branches + " ELSE " + operand + " END"));
      } else {
        guardedOperands.add(operand);
      }
      branches.append(
          op == Operator.AND
              ? " WHEN NOT " + operand + " THEN FALSE"
              : " WHEN " + operand + " THEN TRUE");
    }
    return guardedOperands;
  }

  private SqlExpression writeCase(Scalar.Call call) {
    UnsupportedPushdownException.throwUnless(
        !call.type().hasKind(ScalarType.Kind.ARRAY), SelectWriter.UNSUPPORTED_ARRAY);
    StringBuilder sql = new StringBuilder("CASE");
    List<SqlExpression> operands = new ArrayList<>();
    List<SqlExpression> results = new ArrayList<>();
    int argCount = call.args().size();
    for (int i = 0; i < argCount; i++) {
      boolean isCondition = i % 2 == 0 && i < argCount - 1;
      SqlExpression expression =
          isCondition
              ? writePredicate(call.getArg(i), false)
              : write(call.getArg(i)).toSparkValue();
      sql.append(isCondition ? " WHEN " : i % 2 == 1 ? " THEN " : " ELSE ").append(expression);
      operands.add(expression);
      if (!isCondition) {
        results.add(expression);
      }
    }
    return new FunctionCallContext(call, operands, dialect, overClause, /* filtering= */ false)
        .createChoiceResult(sql + " END", results)
        .withNullable(argCount % 2 == 0 || results.stream().anyMatch(SqlExpression::nullable));
  }
}
