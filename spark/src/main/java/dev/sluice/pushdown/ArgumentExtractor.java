package dev.sluice.pushdown;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Field;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.pushdown.translate.ScalarTranslator;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * Replaces the largest subexpressions that a source can compute with group keys of a partial
 * aggregate. Spark then evaluates the enclosing expression once for each group.
 */
final class ArgumentExtractor {
  private final Relation input;
  private final ScalarTranslator scalarTranslator;
  private final SqlWriter writer;
  private final PartialColumns columns;
  private final Set<Long> inputIds;
  private final Map<Long, Expression> inlinedAliases = new HashMap<>();
  private final Set<Scalar> extractedKeys = new LinkedHashSet<>();

  ArgumentExtractor(
      Relation input, ScalarTranslator scalarTranslator, SqlWriter writer, PartialColumns columns) {
    this.input = input;
    this.scalarTranslator = scalarTranslator;
    this.writer = writer;
    this.columns = columns;
    this.inputIds = input.fields().stream().map(Field::id).collect(Collectors.toSet());
  }

  /** Returns the keys whose values determine the number of groups. */
  Set<Scalar> getExtractedKeys() {
    return extractedKeys;
  }

  /**
   * Returns whether {@code attribute} is computed by the source, so that Spark does not have it.
   */
  boolean isRemote(Attribute attribute) {
    return inputIds.contains(attribute.exprId().id())
        || inlinedAliases.containsKey(attribute.exprId().id());
  }

  /** Substitutes {@code alias} in later expressions if the source can compute it. */
  boolean tryInlineAlias(Alias alias) {
    Expression value = inlineAliases(alias.child());
    boolean isRemote = tryTranslate(value, false).isPresent();
    if (isRemote) {
      inlinedAliases.put(alias.exprId().id(), value);
    }
    return isRemote;
  }

  Expression inlineAliases(Expression expression) {
    UnsupportedPushdownException.throwUnless(
        expression.deterministic(), "an expression is not deterministic");
    UnsupportedPushdownException.throwUnless(
        !SubqueryExpression.hasCorrelatedSubquery(expression),
        "an expression has a correlated subquery");
    return expression.transformUp(
        ScalaConverters.toPartialFunction(node ->
            node instanceof Attribute attribute
                ? inlinedAliases.getOrDefault(attribute.exprId().id(), node)
                : node));
  }

  /** Returns {@code expression} over the partial aggregate's keys. */
  Expression extractArguments(Expression expression) {
    return extract(inlineAliases(expression), false);
  }

  /**
   * As {@link #extractArguments}, for a value in which Spark does not distinguish -0.0 from 0.0.
   */
  Expression extractNormalized(Expression expression) {
    return extract(inlineAliases(expression), true);
  }

  /** Returns the scalar of {@code expression}, whose aliases are inlined, if it has exact SQL. */
  Optional<Scalar> tryTranslate(Expression expression, boolean allowsFailure) {
    if (expression.containsPattern(TreePattern.PLAN_EXPRESSION())
        || !expression.references().forall(this::isRemote)) {
      return Optional.empty();
    }
    try {
      Scalar value = scalarTranslator.translateExpression(expression);
      return writer.canFail(input, value) && !allowsFailure ? Optional.empty() : Optional.of(value);
    } catch (UnsupportedPushdownException e) {
      return Optional.empty();
    }
  }

  /**
   * Returns whether the source computes the partial aggregate of {@code partialColumns} exactly.
   */
  boolean isSupported(PartialColumns partialColumns) {
    try {
      writer.requireExact(partialColumns.createRelation(input));
      return true;
    } catch (UnsupportedPushdownException e) {
      return false;
    }
  }

  Attribute addKey(Scalar value, boolean isNullable) {
    extractedKeys.add(value);
    return columns.addRemoteKey("key", value, isNullable);
  }

  /**
   * A subexpression that can fail is no key, because Spark may not evaluate it for every row. A
   * floating-point key would merge -0.0 with 0.0, which a function can tell apart.
   */
  private Expression extract(Expression expression, boolean isNormalized) {
    if (!expression.references().exists(this::isRemote)) {
      return expression;
    }
    Optional<Scalar> key =
        tryTranslate(expression, false)
            .filter(
                value -> (isNormalized || !value.type().isFloatingPoint()) && isGroupable(value));
    if (key.isPresent()) {
      return addKey(key.get(), expression.nullable());
    }
    if (expression instanceof Attribute attribute) {
      throw new UnsupportedPushdownException(
          "grouping by the column " + attribute.name() + " is not exact at the source");
    }
    return expression.mapChildren(child -> extract(child, false));
  }

  private boolean isGroupable(Scalar value) {
    PartialColumns keyOnly = new PartialColumns();
    keyOnly.addRemoteKey("key", value, true);
    return !value.type().hasKind(ScalarType.Kind.ARRAY) && isSupported(keyOnly);
  }
}
