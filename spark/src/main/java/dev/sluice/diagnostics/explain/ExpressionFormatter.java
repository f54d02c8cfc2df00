package dev.sluice.diagnostics.explain;

import dev.sluice.interop.ScalaConverters;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.PrettyAttribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.Origin;

/**
 * Formats an optimized expression with the user's own text if its origin has it, and otherwise as
 * SQL. Either form is free of expression IDs and of the aliases that Spark generates.
 */
final class ExpressionFormatter {
  private static final int MAX_ALIAS_DEPTH = 8;

  /** Spark names a column after its expression, or with a reserved prefix. */
  private static final Pattern GENERATED_NAME =
      Pattern.compile(
          "(?s).*[(#].*|_we?\\d+|_(common_expr|gen_input|extract|tmp|nondeterministic"
              + "|groupingexpression|aggregateexpression).*");

  /** The origin of such a predicate excludes its left operand. */
  private static final Pattern PREDICATE_SUFFIX =
      Pattern.compile("(?i)(IS|(NOT )?(BETWEEN|IN|REGEXP|[IR]?LIKE))\\b");

  /** An expression that the optimizer adds has the origin of its operator. */
  private static final Pattern CLAUSE =
      Pattern.compile("(?i)(SELECT|FROM|WHERE|(GROUP|ORDER) BY|HAVING|WITH|(\\w+ ){0,2}JOIN) ");

  private final Map<ExprId, Expression> definitions = new HashMap<>();

  /** {@code plans} define the generated aliases. */
  ExpressionFormatter(List<LogicalPlan> plans) {
    for (LogicalPlan plan : plans) {
      for (LogicalPlan node :
          ScalaConverters.<LogicalPlan>toJavaList(
              plan.collectWithSubqueries(ScalaConverters.toPartialFunction(any -> any)))) {
        for (Expression column : ScalaConverters.<Expression>toJavaList(node.expressions())) {
          if (column instanceof Alias alias && GENERATED_NAME.matcher(alias.name()).matches()) {
            definitions.putIfAbsent(alias.exprId(), alias.child());
          }
        }
      }
    }
  }

  String formatExpression(Expression expression) {
    if (expression instanceof SortOrder order) {
      return formatExpression(order.child()) + (order.isAscending() ? "" : " DESC");
    }
    Expression inlined = inlineAliases(expression, MAX_ALIAS_DEPTH);
    Optional<String> originalText =
        inlined instanceof Attribute ? Optional.empty() : findOriginalText(inlined);
    return originalText
        .map(text -> inlined instanceof Or ? "(" + text + ")" : text)
        .orElseGet(() ->
            inlined
                .transformUp(
                    ScalaConverters.toPartialFunction(node ->
                        node instanceof AttributeReference column
                            ? new PrettyAttribute(formatName(column, inlined), column.dataType())
                            : node))
                .sql());
  }

  /** Qualifies a name that two columns of {@code expression} share, as in a join with USING. */
  private static String formatName(AttributeReference column, Expression expression) {
    boolean isAmbiguous =
        expression.references().count(other -> other.name().equals(column.name())) > 1;
    return isAmbiguous
            && column.qualifier().nonEmpty()
            && !column.qualifier().last().startsWith("__auto_generated")
        ? column.qualifier().last() + "." + column.name()
        : column.name();
  }

  private Expression inlineAliases(Expression expression, int remainingDepth) {
    return expression.transformUp(
        ScalaConverters.toPartialFunction(node -> {
          if (!(node instanceof AttributeReference column)
              || !GENERATED_NAME.matcher(column.name()).matches()) {
            return node;
          }
          Expression definition = definitions.get(column.exprId());
          if (definition != null && remainingDepth > 0) {
            return inlineAliases(definition, remainingDepth - 1);
          }
          return new PrettyAttribute(
              column.name().startsWith("_") ? "..." : column.name().replaceAll("#\\d+L?", ""),
              column.dataType());
        }));
  }

  /** Rejects a text that lacks a column of {@code expression}, which has then been rewritten. */
  private Optional<String> findOriginalText(Expression expression) {
    return findSourceText(expression.origin())
        .filter(text -> !CLAUSE.matcher(text).lookingAt())
        .map(text -> prependLeftOperand(expression, text))
        .filter(text ->
            expression
                .references()
                .forall(column ->
                    text.toLowerCase(Locale.ROOT)
                        .contains(column.name().toLowerCase(Locale.ROOT))));
  }

  private String prependLeftOperand(Expression expression, String text) {
    Expression predicate = expression instanceof Not not ? not.child() : expression;
    if (!PREDICATE_SUFFIX.matcher(text).lookingAt() || predicate.children().isEmpty()) {
      return text;
    }
    return formatExpression(predicate.children().head()) + " " + text;
  }

  /** The indexes of an origin count code points. */
  private static Optional<String> findSourceText(Origin origin) {
    if (origin.sqlText().isEmpty()
        || origin.startIndex().isEmpty()
        || origin.stopIndex().isEmpty()) {
      return Optional.empty();
    }
    int[] codePoints = origin.sqlText().get().codePoints().toArray();
    int start = (Integer) origin.startIndex().get();
    int end = (Integer) origin.stopIndex().get() + 1;
    return start < end && end <= codePoints.length
        ? Optional.of(new String(codePoints, start, end - start).replaceAll("\\s+", " "))
        : Optional.empty();
  }
}
