package dev.sluice.connector.duckdb;

import dev.sluice.connector.BaseSqlDialect;
import dev.sluice.cost.PreAggregateGroupingSets;
import dev.sluice.cost.ReduceAggregateByJoin;
import dev.sluice.cost.RemoveImpliedNullChecks;
import dev.sluice.ir.Operator;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.DateTimeTemplates;
import dev.sluice.sql.DialectCapability;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlLiterals;
import dev.sluice.sql.SqlTemplates;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.ValueMapping;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The SQL of the native engine. A statement returns Spark's result or raises an error, and Spark
 * recomputes a failed fragment. A rule may therefore fail on rare values that Spark accepts.
 *
 * <p>Every expression has the engine type of its Spark type, except that a decimal may have another
 * precision: DuckDB computes in 64 bits up to precision 18. Both timestamp types are TIMESTAMP.
 */
public final class DuckDbDialect extends BaseSqlDialect {
  public static final DuckDbDialect INSTANCE = new DuckDbDialect(Set.of());

  private final Set<String> selectiveTableNames;

  private DuckDbDialect(Set<String> selectiveTableNames) {
    super(
        createCapabilities(),
        new Limits(
            16 << 20,
            200,
            10_000,
            ScalarType.MAX_PRECISION,
            ScalarType.MAX_PRECISION,
            Integer.MAX_VALUE),
        DuckDbFunctions.createRules(),
        new DateTimeTemplates(
            DateTimeTemplates.DATE,
            DateTimeTemplates.TIMESTAMP,
            DateTimeTemplates.TIMESTAMP,
            SqlTemplates.IDENTITY,
            SqlTemplates.IDENTITY,
            SqlTemplates.IDENTITY,
            DateTimeTemplates.TO_DATE));
    this.selectiveTableNames = selectiveTableNames;
  }

  /**
   * Returns the dialect for a statement whose inputs {@code names} are the results of selective
   * filters.
   */
  public static DuckDbDialect withSelectiveTables(Set<String> names) {
    return names.isEmpty() ? INSTANCE : new DuckDbDialect(names);
  }

  private static Set<DialectCapability> createCapabilities() {
    Set<DialectCapability> capabilities =
        DialectCapability.unrestrictedClausesAnd(
            DialectCapability.NULLS_CLAUSE,
            DialectCapability.MATERIALIZED_CTE,
            DialectCapability.FULL_JOIN,
            DialectCapability.LATERAL,
            DialectCapability.BOOLEAN_VALUES,
            DialectCapability.COALESCE_OF_PREDICATES,
            DialectCapability.DISTINCT_PREDICATE,
            DialectCapability.FLOAT_ORDER,
            DialectCapability.TEXT_ORDER,
            DialectCapability.OVERRIDABLE_COLLATIONS,
            DialectCapability.UNRESTRICTED_STRING_LITERALS,
            DialectCapability.COUNT_OF_ANY_TYPE,
            DialectCapability.EXTENDED_FUNCTIONS,
            DialectCapability.WINDOW_KEYS_IN_SUBSELECT,
            DialectCapability.UNION_OF_ARRAYS,
            DialectCapability.EAGER_LOGICAL_OPERATORS,
            DialectCapability.HASH_JOIN,
            DialectCapability.PARALLEL_QUERY);
    // Without an alias, a column's name is its whole expression, which can be too long for Arrow.
    capabilities.remove(DialectCapability.OPTIONAL_COLUMN_ALIASES);
    return capabilities;
  }

  /** Returns the statement of {@code relation}, without estimates of its tables' selectivity. */
  public static String writeSql(Relation relation) {
    return SqlWriter.writeStatement(INSTANCE, relation, PartitionRange.FULL_TABLE);
  }

  /** Returns an input column that holds Spark's values in {@link #getEngineTypeName}. */
  public static RemoteColumnHandle createColumn(String name, ScalarType type, boolean nullable) {
    return new RemoteColumnHandle(
        name, type, nullable, RemoteColumnHandle.UNLIMITED, ValueMapping.IDENTITY, "");
  }

  /** Returns the DuckDB type that represents {@code type} in inputs and results. */
  public static String getEngineTypeName(ScalarType type) {
    return switch (type.kind()) {
      case BOOLEAN -> "BOOLEAN";
      case BYTE -> "TINYINT";
      case SHORT -> "SMALLINT";
      case INT -> "INTEGER";
      case LONG -> "BIGINT";
      case DECIMAL -> {
        UnsupportedPushdownException.throwUnless(
            type.scale() >= 0 && type.scale() <= ScalarType.MAX_PRECISION,
            "the native engine has no decimal type with scale " + type.scale());
        yield "DECIMAL("
            + Math.min(type.precision(), ScalarType.MAX_PRECISION)
            + ","
            + type.scale()
            + ")";
      }
      case FLOAT -> "FLOAT";
      case DOUBLE -> "DOUBLE";
      case STRING -> "VARCHAR";
      case BINARY -> "BLOB";
      case DATE -> "DATE";
      case TIMESTAMP, TIMESTAMP_NTZ -> "TIMESTAMP";
      case ARRAY -> getEngineTypeName(type.getLeafType()) + "[]".repeat(type.getArrayDepth());
    };
  }

  @Override
  public Relation optimizeRelation(Relation relation) {
    // The checks precede the only rewrite that evaluates expressions on fewer rows.
    return ReduceAggregateByJoin.rewriteRelation(
        ErrorChecks.addChecks(
            PreAggregateGroupingSets.rewriteRelation(
                RemoveImpliedNullChecks.rewriteRelation(relation))),
        selectiveTableNames);
  }

  @Override
  public Optional<String> rewriteComparison(Operator op, List<SqlExpression> operands) {
    return DuckDbComparisons.rewriteComparison(op, operands);
  }

  @Override
  protected String getTypeName(ScalarType type) {
    return getEngineTypeName(type);
  }

  /** Returns SQL that equals {@code value}, or raises {@code message} if {@code condition}. */
  static String formatErrorIf(String condition, String message, String value) {
    return "CASE WHEN " + condition + " THEN error('" + message + "') ELSE " + value + " END";
  }

  /** A NUL character would terminate the statement's text. */
  @Override
  public String formatStringLiteral(String text) {
    String literal = SqlLiterals.quoteString(text);
    return text.indexOf(0) < 0 ? literal : "(" + literal.replace("\0", "' || chr(0) || '") + ")";
  }

  @Override
  protected String formatNumericLiteral(BigDecimal value, ScalarType type) {
    BigDecimal number = value.setScale(type.scale(), RoundingMode.UNNECESSARY);
    int precision = Math.max(number.precision(), number.scale());
    // DuckDB infers these types from the digits. It parses the minimum INT as a negated BIGINT.
    boolean isTypeInferred =
        type.hasKind(ScalarType.Kind.INT)
            ? number.compareTo(type.getMinValue()) > 0
            : type.scale() > 0 && precision < ScalarType.MAX_PRECISION;
    if (isTypeInferred) {
      return SqlLiterals.formatNumber(number);
    }
    return type.isIntegral()
        ? formatCast(number.toPlainString(), type)
        : formatCast(
            "'" + number.toPlainString() + "'", ScalarType.createDecimal(precision, type.scale()));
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
    return "from_hex('" + hexDigits + "')";
  }

  @Override
  public String formatSelectItem(SqlExpression expression) {
    return formatCast(expression.toSparkValue().sql(), expression.type());
  }

  @Override
  public String formatLimit(long offset, long count) {
    return (count == Relation.Limit.UNLIMITED ? "" : " LIMIT " + count)
        + (offset == 0 && count != Relation.Limit.UNLIMITED ? "" : " OFFSET " + offset);
  }
}
