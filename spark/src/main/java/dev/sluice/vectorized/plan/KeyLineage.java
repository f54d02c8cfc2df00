package dev.sluice.vectorized.plan;

import dev.sluice.dynamicfilter.JoinTypeUtils;
import dev.sluice.interop.ScalaConverters;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;

/**
 * Traces a join key down to the leaves that hold it, through the operators below which a filter on
 * the key can be pushed.
 */
final class KeyLineage {
  /** Visits the nodes that a key reaches. */
  interface Visitor {
    /** Returns the replacement of {@code leaf}, or empty if it is no target. */
    Optional<LogicalPlan> visitLeaf(LogicalPlan leaf, int columnIndex);

    default boolean entersOperator(LogicalPlan operator) {
      return true;
    }

    /** Whether a leaf's column may differ from the key by a cast. */
    default boolean allowsCast() {
      return false;
    }

    /** Called for each node from which the key reaches a target. */
    default void visitPath(LogicalPlan node) {}
  }

  private KeyLineage() {}

  /** Returns {@code plan} with its targets replaced, or empty if {@code key} reaches none. */
  static Optional<LogicalPlan> traceKey(LogicalPlan plan, Expression key, Visitor visitor) {
    Expression column = visitor.allowsCast() && key instanceof Cast cast ? cast.child() : key;
    int columnIndex =
        column instanceof Attribute ? plan.output().indexWhere(column::semanticEquals) : -1;
    if (columnIndex < 0 || !plan.deterministic() || !visitor.entersOperator(plan)) {
      return Optional.empty();
    }
    Optional<LogicalPlan> result =
        plan.children().isEmpty()
            ? visitor.visitLeaf(plan, columnIndex)
            : traceIntoChildren(plan, columnIndex, visitor);
    result.ifPresent(unused -> visitor.visitPath(plan));
    return result;
  }

  private static Optional<LogicalPlan> traceIntoChildren(
      LogicalPlan plan, int columnIndex, Visitor visitor) {
    List<LogicalPlan> children = new ArrayList<>(ScalaConverters.toJavaList(plan.children()));
    boolean reachesTarget = false;
    for (int childIndex = 0; childIndex < children.size(); childIndex++) {
      LogicalPlan child = children.get(childIndex);
      Optional<LogicalPlan> newChild =
          findChildKey(plan, columnIndex, childIndex).flatMap(key -> traceKey(child, key, visitor));
      children.set(childIndex, newChild.orElse(child));
      reachesTarget |= newChild.isPresent();
    }
    return reachesTarget
        ? Optional.of(plan.withNewChildren(ScalaConverters.toScalaSeq(children)))
        : Optional.empty();
  }

  private static Optional<Expression> findChildKey(
      LogicalPlan plan, int columnIndex, int childIndex) {
    Attribute column = plan.output().apply(columnIndex);
    if (plan instanceof Project || plan instanceof Aggregate) {
      NamedExpression definition =
          (plan instanceof Project project
                  ? project.projectList()
                  : ((Aggregate) plan).aggregateExpressions())
              .apply(columnIndex);
      return Optional.of(definition instanceof Alias alias ? alias.child() : column);
    }
    if (plan instanceof Union) {
      return Optional.of(plan.children().apply(childIndex).output().apply(columnIndex));
    }
    if (plan instanceof Join join) {
      EquiJoin keys = EquiJoin.of(join);
      if (keys.getSide(childIndex).outputSet().contains(column)) {
        return JoinTypeUtils.preservesValues(join.joinType(), childIndex)
            ? Optional.of(column)
            : Optional.empty();
      }
      int keyIndex = keys.getKeys(1 - childIndex).indexOf(column);
      return keyIndex >= 0 && JoinTypeUtils.requiresMatchOnBothSides(join.joinType())
          ? Optional.of(keys.getKeys(childIndex).get(keyIndex))
          : Optional.empty();
    }
    return plan instanceof Filter || plan instanceof Sort ? Optional.of(column) : Optional.empty();
  }
}
