package dev.sluice.sql;

import dev.sluice.ir.Field;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A SELECT under construction. A clause that is added out of order starts an enclosing SELECT.
 *
 * @param columns the expression of each field, by field id
 * @param measures the ids of the fields that depend only on aggregate or window calls
 * @param tableCount the number of tables and sub-selects, which the source limits
 */
record SelectStatement(
    Map<Long, SqlExpression> columns,
    String from,
    boolean isJoin,
    List<SqlExpression> where,
    boolean isAggregated,
    List<SqlExpression> groupBy,
    List<SqlExpression> having,
    Set<Long> measures,
    List<SortItem> order,
    String limit,
    int tableCount) {

  /** The last clause used, in SQL's logical order of evaluation. */
  enum Stage {
    ROWS,
    GROUPED,
    LIMITED
  }

  /** A sort key whose expression already sorts as Spark's value does. */
  record SortItem(SqlExpression key, boolean ascending, boolean nullsFirst) {
    String toSql(SqlDialect dialect) {
      String descending = ascending ? "" : " DESC";
      String direction =
          FunctionCallContext.joinSql(dialect.addTieBreaker(key), descending + ", ") + descending;
      if (!key.nullable()) {
        return direction;
      }
      if (dialect.supports(DialectCapability.NULLS_CLAUSE)) {
        return direction + (nullsFirst ? " NULLS FIRST" : " NULLS LAST");
      }

      if (ascending == nullsFirst && dialect.supports(DialectCapability.NULLS_LOWEST)) {
        return direction;
      }
      String isNull =
          dialect.supports(DialectCapability.BOOLEAN_VALUES)
              ? "(" + key + " IS NULL)"
              : "CASE WHEN " + key + " IS NULL THEN 1 ELSE 0 END";
      return isNull + (nullsFirst ? " DESC, " : ", ") + direction;
    }

    static String formatOrderBy(List<SortItem> keys, SqlDialect dialect) {
      return keys.isEmpty()
          ? ""
          : " ORDER BY "
              + keys.stream().map(item -> item.toSql(dialect)).collect(Collectors.joining(", "));
    }
  }

  static SelectStatement from(
      String from, boolean isJoin, Map<Long, SqlExpression> columns, int tableCount) {
    return new SelectStatement(
        columns,
        from,
        isJoin,
        List.of(),
        false,
        List.of(),
        List.of(),
        Set.of(),
        List.of(),
        "",
        tableCount);
  }

  Stage getStage() {
    return !limit.isEmpty() ? Stage.LIMITED : isAggregated ? Stage.GROUPED : Stage.ROWS;
  }

  SqlExpression getColumn(Field field) {
    return Objects.requireNonNull(columns.get(field.id()), field.name());
  }

  SelectStatement withColumns(Map<Long, SqlExpression> newColumns, Set<Long> newMeasures) {
    return new SelectStatement(
        newColumns,
        from,
        isJoin,
        where,
        isAggregated,
        groupBy,
        having,
        newMeasures,
        order,
        limit,
        tableCount);
  }

  SelectStatement withWhere(List<SqlExpression> conjuncts) {
    return new SelectStatement(
        columns,
        from,
        isJoin,
        conjuncts,
        isAggregated,
        groupBy,
        having,
        measures,
        order,
        limit,
        tableCount);
  }

  SelectStatement withHaving(List<SqlExpression> conjuncts) {
    return new SelectStatement(
        columns,
        from,
        isJoin,
        where,
        isAggregated,
        groupBy,
        conjuncts,
        measures,
        order,
        limit,
        tableCount);
  }

  SelectStatement withOrder(List<SortItem> keys) {
    return new SelectStatement(
        columns,
        from,
        isJoin,
        where,
        isAggregated,
        groupBy,
        having,
        measures,
        keys,
        limit,
        tableCount);
  }

  SelectStatement withGroupBy(List<SqlExpression> keys) {
    return new SelectStatement(
        columns, from, isJoin, where, true, keys, having, measures, List.of(), limit, tableCount);
  }

  SelectStatement withLimit(String clause) {
    return new SelectStatement(
        columns,
        from,
        isJoin,
        where,
        isAggregated,
        groupBy,
        having,
        measures,
        order,
        clause,
        tableCount);
  }

  Set<SqlExpression> getMeasureExpressions() {
    return measures.stream().map(columns::get).collect(Collectors.toSet());
  }

  /**
   * Returns the approximate sum of {@code measure} over the statement's SQL, without writing it.
   */
  long estimateLength(ToLongFunction<String> measure) {
    return measure.applyAsLong(from)
        + Stream.of(
                columns.values(),
                where,
                groupBy,
                having,
                order.stream().map(SortItem::key).toList())
            .flatMap(Collection::stream)
            .mapToLong(expression -> measure.applyAsLong(expression.sql()) + 16)
            .sum();
  }

  String toSql(List<String> items, SqlDialect dialect) {
    UnsupportedPushdownException.throwUnless(
        items.size() <= dialect.getLimits().maxColumnCount(),
        "the statement has more columns than the source allows");
    boolean usesTop = dialect.supports(DialectCapability.TOP);
    String placeholderItem =
        dialect.supports(DialectCapability.OPTIONAL_COLUMN_ALIASES) ? "1" : "1 AS c";
    return "SELECT"
        + (usesTop ? limit : "")
        + " "
        + (items.isEmpty() ? placeholderItem : String.join(", ", items))
        + " FROM "
        + from
        + formatClause(" WHERE ", where, " AND ")
        + formatKeyClause(" GROUP BY ", groupBy, dialect::toGroupByItems)
        + formatClause(" HAVING ", having, " AND ")
        + SortItem.formatOrderBy(order, dialect)
        + (usesTop ? "" : limit);
  }

  static String formatKeyClause(
      String keyword,
      List<SqlExpression> keys,
      Function<SqlExpression, List<SqlExpression>> itemMapper) {
    return formatClause(
        keyword, keys.stream().map(itemMapper).flatMap(List::stream).toList(), ", ");
  }

  static String formatClause(String keyword, List<SqlExpression> expressions, String separator) {
    return expressions.isEmpty()
        ? ""
        : keyword + FunctionCallContext.joinSql(expressions, separator);
  }
}
