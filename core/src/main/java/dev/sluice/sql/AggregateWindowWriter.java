package dev.sluice.sql;

import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.ScalarType;
import dev.sluice.ir.WindowFrame;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes aggregates and windows. */
final class AggregateWindowWriter {
  private final SelectWriter selectWriter;
  private final SqlDialect dialect;

  AggregateWindowWriter(SelectWriter selectWriter) {
    this.selectWriter = selectWriter;
    this.dialect = selectWriter.getDialect();
  }

  SelectStatement writeAggregate(Relation.Aggregate aggregate) {
    SelectStatement input = selectWriter.writeRows(aggregate.input());
    if (aggregate.input() instanceof Relation.Project project
        && project.getScalars().stream().anyMatch(scalar -> !scalar.getSubqueries().isEmpty())) {
      // A source may not match a subquery in the select list with the same one in GROUP BY.
      input = selectWriter.toSubselect(input, project.fields());
    }
    ScalarWriter scalarWriter = selectWriter.createScalarWriter(input);
    Map<Long, SqlExpression> columns = new HashMap<>();
    List<SqlExpression> groupBy = new ArrayList<>();
    for (NamedScalar key : aggregate.keys()) {
      SqlExpression expression = scalarWriter.write(key.value());
      // In GROUP BY, a literal would be parsed as a column position.
      if (!expression.isLiteral()) {
        // Grouping by the stored value lets the source use its statistics and unique keys.
        expression =
            expression.mapping().getAccuracy(Operator.EQUAL, expression)
                    == ValueMapping.PushdownAccuracy.EXACT
                ? expression
                : writeGroupKey(expression);
        groupBy.add(expression);
      }
      columns.put(key.field().id(), expression);
    }
    Set<Long> measureIds = new HashSet<>();
    for (NamedScalar measure : aggregate.measures()) {
      columns.put(measure.field().id(), scalarWriter.write(measure.value()));
      measureIds.add(measure.field().id());
    }
    SelectStatement select = input.withGroupBy(groupBy).withColumns(columns, measureIds);
    boolean hasOnlyConstantKeys = groupBy.isEmpty() && !aggregate.keys().isEmpty();
    UnsupportedPushdownException.throwUnless(
        !hasOnlyConstantKeys || dialect.supports(DialectCapability.HAVING_WITHOUT_GROUP_BY),
        "the source cannot group by constants alone");
    if (!dialect.supports(DialectCapability.EXPRESSIONS_OVER_GROUP_KEYS)
        && groupBy.stream().anyMatch(key -> !key.mapping().equals(ValueMapping.IDENTITY))) {
      // The expression that converts a key to Spark's value must be in an enclosing SELECT.
      return selectWriter.toSubselect(select, aggregate.fields());
    }
    return hasOnlyConstantKeys
        ? select.withHaving(List.of(ComparisonWriter.createPredicate("COUNT(*) > 0", List.of())))
        : select;
  }

  SelectStatement writeWindow(Relation.Window window) {
    SelectStatement input = selectWriter.writeRows(window.input());
    if (dialect.supports(DialectCapability.WINDOW_KEYS_IN_SUBSELECT)
        && input.columns().values().stream()
            .anyMatch(column -> column.origin() == SqlExpression.Origin.COMPUTED)) {
      input = selectWriter.toSubselect(input, window.input().fields());
    }
    ScalarWriter scalarWriter = selectWriter.createScalarWriter(input);
    List<SqlExpression> partition =
        window.partitionKeys().stream()
            .map(scalarWriter::write)
            .filter(expression -> !expression.isLiteral())
            .map(this::writeGroupKey)
            .toList();
    List<SelectStatement.SortItem> order =
        new SortLimitWriter(selectWriter).writeSortItems(window.sortKeys(), scalarWriter);
    UnsupportedPushdownException.throwUnless(
        order.size() == window.sortKeys().size(), "the source cannot order a window by a constant");
    String windowSpec =
        SelectStatement.formatKeyClause(" PARTITION BY ", partition, dialect::addTieBreaker)
            + SelectStatement.SortItem.formatOrderBy(order, dialect);
    Map<Long, SqlExpression> columns = new HashMap<>(input.columns());
    Set<Long> measureIds = new HashSet<>();
    for (Relation.Window.WindowColumn windowColumn : window.columns()) {
      measureIds.add(windowColumn.column().field().id());
      String frame =
          windowColumn.frame().map(frameSpec -> formatFrame(frameSpec, order)).orElse("");
      String overClause = " OVER (" + (windowSpec + frame).strip() + ")";
      columns.put(
          windowColumn.column().field().id(),
          selectWriter
              .createScalarWriter(input.columns(), overClause)
              .write(windowColumn.column().value()));
    }
    // Sources differ in the expressions that may enclose a window call, so it gets a sub-select.
    return selectWriter.toSubselect(input.withColumns(columns, measureIds), window.fields());
  }

  private SqlExpression writeGroupKey(SqlExpression expression) {
    UnsupportedPushdownException.throwUnless(
        !expression.type().hasKind(ScalarType.Kind.ARRAY), SelectWriter.UNSUPPORTED_ARRAY);
    return dialect.normalizeGroupKey(expression);
  }

  private String formatFrame(WindowFrame frame, List<SelectStatement.SortItem> order) {
    if (order.isEmpty()
        && frame.lowerOffset() == WindowFrame.UNBOUNDED_PRECEDING
        && frame.upperOffset() == WindowFrame.UNBOUNDED_FOLLOWING) {
      return "";
    }
    if (!frame.isRowFrame() && frame.hasOffset()) {
      SelectStatement.SortItem key = order.get(0);
      UnsupportedPushdownException.throwUnless(
          dialect.supports(DialectCapability.NULLS_CLAUSE) || key.ascending() == key.nullsFirst(),
          "the source does not support this NULL ordering in a RANGE frame with an offset");
    }
    UnsupportedPushdownException.throwUnless(
        frame.lowerOffset() <= frame.upperOffset(),
        "the source does not support an empty window frame");
    return (frame.isRowFrame() ? " ROWS" : " RANGE")
        + " BETWEEN "
        + formatFrameBound(frame.lowerOffset())
        + " AND "
        + formatFrameBound(frame.upperOffset());
  }

  private static String formatFrameBound(long offset) {
    if (offset == 0) {
      return "CURRENT ROW";
    }
    String distance =
        offset == WindowFrame.UNBOUNDED_PRECEDING || offset == WindowFrame.UNBOUNDED_FOLLOWING
            ? "UNBOUNDED"
            : Long.toString(Math.abs(offset));
    return distance + (offset < 0 ? " PRECEDING" : " FOLLOWING");
  }
}
