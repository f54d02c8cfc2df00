package dev.sluice.diagnostics.explain;

import dev.sluice.diagnostics.StatementProfile;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.pushdown.NotPushedNotes;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.QueryExecution;

/** Names the subjects of NotPushed notes by their expressions, as the user wrote them. */
final class NotPushedFormatter {
  private static final Pattern FUNCTION_IN_REASON =
      Pattern.compile("^the (?:function|aggregate) (\\w+)");

  record Entry(String subject, String reason) {}

  private final List<StatementProfile.NotPushed> operators;
  private final ExpressionFormatter expressions;

  NotPushedFormatter(StatementProfile profile) {
    this.operators = profile.getNotPushed();
    this.expressions =
        new ExpressionFormatter(
            Stream.concat(
                    profile.getExecutions().stream().map(QueryExecution::analyzed),
                    operators.stream()
                        .map(StatementProfile.NotPushed::node)
                        .filter(LogicalPlan.class::isInstance)
                        .map(LogicalPlan.class::cast))
                .toList());
  }

  /** Omits an operator that stays in Spark only because its input does, and lists causes first. */
  List<Entry> describeNotes(List<String> notes) {
    return notes.stream()
        .distinct()
        .filter(note -> !note.endsWith(NotPushedNotes.INPUT_NOT_PUSHED))
        .sorted(Comparator.comparing(note -> note.endsWith("input is not pushed down")))
        .flatMap(this::describeNote)
        .distinct()
        .toList();
  }

  private Stream<Entry> describeNote(String note) {
    List<Entry> entries =
        operators.stream()
            .filter(operator -> operator.note().equals(note))
            .map(operator -> new Entry(formatSubject(operator), operator.reason()))
            .toList();
    // A note without an operator is about a whole query or scan.
    String[] subjectAndReason = note.split(": ", 2);
    return entries.isEmpty()
        ? Stream.of(new Entry(subjectAndReason[0], subjectAndReason[subjectAndReason.length - 1]))
        : entries.stream();
  }

  private String formatSubject(StatementProfile.NotPushed operator) {
    if (!(operator.node() instanceof LogicalPlan plan)) {
      return "Filter " + formatCondition((Expression) operator.node());
    }
    return (NotPushedNotes.getOperatorName(plan) + " " + formatArguments(plan, operator.reason()))
        .strip();
  }

  private String formatArguments(LogicalPlan plan, String reason) {
    if (plan instanceof Filter filter) {
      return formatCondition(filter.condition());
    } else if (plan instanceof Join join) {
      return ScalaConverters.toOptional(join.condition())
          .map(condition -> "ON " + formatCondition(condition))
          .orElse("");
    } else if (plan instanceof Sort sort) {
      return "by " + formatList(ScalaConverters.toJavaList(sort.order()));
    } else if (plan instanceof Window window) {
      return formatComputedColumns(ScalaConverters.toJavaList(window.windowExpressions()), reason);
    } else if (plan instanceof Project project) {
      return formatComputedColumns(ScalaConverters.toJavaList(project.projectList()), reason);
    } else if (plan instanceof Aggregate aggregate) {
      String keys = formatList(ScalaConverters.toJavaList(aggregate.groupingExpressions()));
      return (formatComputedColumns(
                  ScalaConverters.toJavaList(aggregate.aggregateExpressions()), reason)
              + (keys.isEmpty() ? "" : " GROUP BY " + keys))
          .strip();
    }
    return "";
  }

  /** Lists only the columns that call the function that {@code reason} names, if there are any. */
  private String formatComputedColumns(List<?> columns, String reason) {
    List<Expression> computed =
        columns.stream()
            .flatMap(
                column -> column instanceof Alias alias ? Stream.of(alias.child()) : Stream.empty())
            .filter(value -> !(value instanceof Attribute))
            .toList();
    Matcher function = FUNCTION_IN_REASON.matcher(reason);
    String functionName = function.find() ? function.group(1) : "";
    List<Expression> callers =
        computed.stream()
            .filter(value -> value.exists(node -> node.prettyName().equals(functionName)))
            .toList();
    return formatList(callers.isEmpty() ? computed : callers);
  }

  private String formatList(List<Expression> values) {
    return values.stream()
        .map(expressions::formatExpression)
        .distinct()
        .collect(Collectors.joining(", "));
  }

  /** Spark infers an IS NOT NULL for the columns of the other conjuncts. */
  private String formatCondition(Expression condition) {
    List<Expression> conjuncts = CatalystUtils.getOperands(condition, And.class);
    boolean hasOnlyNullChecks = conjuncts.stream().allMatch(IsNotNull.class::isInstance);
    return conjuncts.stream()
        .filter(conjunct -> hasOnlyNullChecks || !(conjunct instanceof IsNotNull))
        .map(expressions::formatExpression)
        .distinct()
        .collect(Collectors.joining(" AND "));
  }
}
