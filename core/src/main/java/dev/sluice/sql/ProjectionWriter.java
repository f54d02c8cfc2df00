package dev.sluice.sql;

import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes projections, by inlining the input's columns into their expressions. */
final class ProjectionWriter {
  /**
   * A longer column that a projection references twice is evaluated once, in a fenced sub-select.
   */
  private static final int MAX_REPEATED_LENGTH = 1_000;

  /**
   * Sources overflow their stack at a few hundred levels, and inlining adds the depths of columns.
   */
  private static final int MAX_DEPTH = 250;

  private final SelectWriter selectWriter;

  ProjectionWriter(SelectWriter selectWriter) {
    this.selectWriter = selectWriter;
  }

  SelectStatement write(Relation.Project project) {
    SelectStatement input =
        selectWriter.writeUpToStage(
            SelectStatement.Stage.LIMITED, project.input(), project.getScalars());
    String fence = selectWriter.getDialect().getOptimizationFence();
    if (!fence.isEmpty() && repeatsLongColumn(project, input)) {
      input =
          selectWriter.toSubselect(
              input.getStage() == SelectStatement.Stage.LIMITED ? input : input.withLimit(fence),
              project.input().fields());
    }
    SelectStatement result = computeColumns(input, project.columns());
    // A source may evaluate the select list for rows that the limit discards.
    boolean canFailBeforeLimit =
        input.getStage() == SelectStatement.Stage.LIMITED
            && result.columns().values().stream().anyMatch(SqlExpression::canFail);
    if (canFailBeforeLimit || repeatsAggregateCall(input, result)) {
      return computeColumns(
          selectWriter.toSubselect(input, project.input().fields()), project.columns());
    }
    return result;
  }

  private boolean repeatsAggregateCall(SelectStatement input, SelectStatement result) {
    if (input.getStage() != SelectStatement.Stage.GROUPED
        || !selectWriter.getDialect().supports(DialectCapability.AGGREGATES_IN_SUBSELECT)) {
      return false;
    }
    String selectList = FunctionCallContext.joinSql(List.copyOf(result.columns().values()), ", ");
    return input.getMeasureExpressions().stream()
        .anyMatch(call -> selectList.indexOf(call.sql()) != selectList.lastIndexOf(call.sql()));
  }

  private boolean repeatsLongColumn(Relation.Project project, SelectStatement input) {
    Set<Long> usedIds = new HashSet<>();
    Set<Long> repeatedIds = new HashSet<>();
    for (Scalar scalar : project.getScalars()) {
      for (Scalar node : scalar.collectNodes()) {
        if (node instanceof Scalar.ColumnRef ref && !usedIds.add(ref.id())) {
          repeatedIds.add(ref.id());
        }
      }
    }
    return repeatedIds.stream()
        .map(input.columns()::get)
        .anyMatch(expression ->
            expression != null && measureInlinedSize(expression).length() > MAX_REPEATED_LENGTH);
  }

  private SelectStatement computeColumns(SelectStatement input, List<NamedScalar> columns) {
    ScalarWriter scalarWriter = selectWriter.createScalarWriter(input);
    Map<Long, SqlExpression> expressions = new HashMap<>();
    Set<Long> measureIds = new HashSet<>();
    for (NamedScalar column : columns) {
      SqlExpression expression = scalarWriter.write(column.value());
      UnsupportedPushdownException.throwUnless(
          column.value() instanceof Scalar.ColumnRef
              || measureInlinedSize(expression).depth() <= MAX_DEPTH,
          "the SQL would be nested more than " + MAX_DEPTH + " levels deep");
      expressions.put(column.field().id(), expression);
      Set<Long> refs = column.value().getReferencedIds();
      if (!refs.isEmpty() && input.measures().containsAll(refs)) {
        measureIds.add(column.field().id());
      }
    }
    return input.withColumns(expressions, measureIds);
  }

  private InlinedColumns.Size measureInlinedSize(SqlExpression expression) {
    return selectWriter.getInlinedColumns().measure(expression.sql());
  }
}
