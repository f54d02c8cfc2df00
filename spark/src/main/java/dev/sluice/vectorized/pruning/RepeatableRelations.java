package dev.sluice.vectorized.pruning;

import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.EnumSet;
import java.util.Set;

/** Detects the relations whose rows can differ between two evaluations. */
public final class RepeatableRelations {
  private static final Set<Operator> ORDER_INDEPENDENT_AGGREGATES =
      EnumSet.of(
          Operator.COUNT,
          Operator.COUNT_DISTINCT,
          Operator.MIN,
          Operator.MAX,
          Operator.BIT_AND,
          Operator.BIT_OR,
          Operator.BIT_XOR);

  private RepeatableRelations() {}

  /** Returns whether the subqueries of {@code scalar} are repeatable. */
  public static boolean isRepeatable(Scalar scalar) {
    return scalar.getSubqueries().stream().allMatch(RepeatableRelations::isRepeatable);
  }

  /** Returns whether every evaluation returns the same rows, whatever the order of the input. */
  public static boolean isRepeatable(Relation relation) {
    return relation.isRepeatable()
        && relation.collectNodes().stream()
            .noneMatch(node -> node instanceof Relation.Sample || hasOrderDependentAggregate(node));
  }

  private static boolean hasOrderDependentAggregate(Relation node) {
    return node.getScalars().stream()
        .flatMap(scalar -> scalar.collectNodes().stream())
        .anyMatch(scalar -> scalar instanceof Scalar.Call call && dependsOnRowOrder(call));
  }

  private static boolean dependsOnRowOrder(Scalar.Call call) {
    if (call.op() == Operator.SUM || call.op() == Operator.SUM_DISTINCT) {
      return call.type().isFloatingPoint();
    }
    return call.op().isAggregate() && !ORDER_INDEPENDENT_AGGREGATES.contains(call.op());
  }
}
