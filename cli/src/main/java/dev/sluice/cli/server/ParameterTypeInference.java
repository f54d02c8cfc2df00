package dev.sluice.cli.server;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.ResolvedInlineTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.ExpectsInputTypes;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NullType;
import org.jspecify.annotations.Nullable;
import scala.collection.IterableOnce;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Infers the types of parameters, because the JDBC driver binds only values of the declared type.
 * Each marker is analyzed as a placeholder of the null type, which Spark casts to the type that its
 * context requires.
 */
final class ParameterTypeInference {
  private static final String TAG_PREFIX = "sluice-parameter-";

  private final Set<TreeNode<?>> nodes = Collections.newSetFromMap(new IdentityHashMap<>());

  /** The parameters whose values each column contains. */
  private final Map<ExprId, Set<Integer>> parametersByColumn = new HashMap<>();

  private ParameterTypeInference(LogicalPlan plan) {
    collectNodes(plan);
  }

  /**
   * The analyzer would replace a plain NULL, and evaluate VALUES unless it reads the current date.
   */
  static String formatPlaceholder(int parameterIndex) {
    return "IF(CAST(current_date() AS STRING) = '%s%s', NULL, NULL)"
        .formatted(TAG_PREFIX, parameterIndex);
  }

  /** Returns the types by parameter index. It omits a parameter whose context accepts any type. */
  static Map<Integer, DataType> inferTypes(LogicalPlan parsedPlan, LogicalPlan analyzedPlan) {
    ParameterTypeInference inference = new ParameterTypeInference(analyzedPlan);
    Map<Integer, DataType> types = new HashMap<>();
    for (TreeNode<?> node : inference.nodes) {
      if (node instanceof Cast cast && !(cast.dataType() instanceof NullType)) {
        inference
            .findParameters(cast.child())
            .forEach(
                index -> types.merge(index, cast.dataType(), ParameterTypeInference::selectType));
      }
    }
    for (TreeNode<?> node : new ParameterTypeInference(parsedPlan).nodes) {
      if (node instanceof UnresolvedFunction call) {
        inference.inferArgumentTypes(call, types);
      }
    }
    return types;
  }

  /**
   * Instead of a cast, a function without implicit casts has a typed NULL in place of the argument.
   */
  private void inferArgumentTypes(UnresolvedFunction call, Map<Integer, DataType> types) {
    for (int i = 0; i < call.arguments().size(); i++) {
      int argumentIndex = i;
      for (int parameterIndex : findPlaceholder(call.arguments().apply(i))) {
        nodes.stream()
            .filter(node ->
                node instanceof ExpectsInputTypes
                    && node.origin().equals(call.origin())
                    && node.children().size() > argumentIndex)
            .map(node -> node.children().apply(argumentIndex))
            .flatMap(argument ->
                argument instanceof Literal literal && literal.value() == null
                    ? Stream.of(literal.dataType())
                    : Stream.empty())
            .findFirst()
            .ifPresent(type -> types.putIfAbsent(parameterIndex, type));
      }
    }
  }

  /**
   * Returns the parameter index of a parsed or analyzed placeholder, and none for another
   * expression.
   */
  private static Set<Integer> findPlaceholder(Expression expression) {
    return expression.children().nonEmpty()
            && expression.children().head() instanceof EqualTo comparison
            && comparison.right() instanceof Literal tag
            && String.valueOf(tag.value()).matches(TAG_PREFIX + "\\d{1,9}")
        ? Set.of(Integer.valueOf(tag.value().toString().substring(TAG_PREFIX.length())))
        : Set.of();
  }

  /** A column of the null type may be cast several times. The choice must be deterministic. */
  private static DataType selectType(DataType first, DataType second) {
    return first.sql().compareTo(second.sql()) <= 0 ? first : second;
  }

  /** Visits fields instead of children: the inputs of Delta's commands are not children. */
  private void collectNodes(@Nullable Object value) {
    switch (value) {
      case TreeNode<?> node -> {
        if (nodes.add(node)) {
          CollectionConverters.asJava(node.productIterator()).forEachRemaining(this::collectNodes);
        }
      }
      case IterableOnce<?> values ->
          CollectionConverters.asJava(values.iterator()).forEachRemaining(this::collectNodes);
      case null, default -> {}
    }
  }

  private Set<Integer> findParameters(Expression expression) {
    return expression instanceof Attribute column && column.dataType() instanceof NullType
        ? findParameters(column.exprId())
        : findPlaceholder(expression);
  }

  private Set<Integer> findParameters(ExprId column) {
    if (!parametersByColumn.containsKey(column)) {
      // An alias may have the ID of the column that it reads.
      Set<Integer> parameters = new HashSet<>();
      parametersByColumn.put(column, parameters);
      nodes.stream()
          .flatMap(node -> findDefinitions(node, column))
          .forEach(definition -> parameters.addAll(findParameters(definition)));
    }
    return parametersByColumn.getOrDefault(column, Set.of());
  }

  private static Stream<Expression> findDefinitions(TreeNode<?> node, ExprId column) {
    return switch (node) {
      case Alias alias when alias.exprId().equals(column) -> Stream.of(alias.child());
      case ResolvedInlineTable table ->
          IntStream.range(0, table.output().size())
              .filter(i -> table.output().apply(i).exprId().equals(column))
              .boxed()
              .flatMap(
                  i -> CollectionConverters.asJava(table.rows()).stream().map(row -> row.apply(i)));
      default -> Stream.empty();
    };
  }
}
