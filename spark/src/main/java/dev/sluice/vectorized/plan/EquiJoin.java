package dev.sluice.vectorized.plan;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Exists;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/** The sides and the equality keys of a join, or of a subquery that Spark rewrites as a join. */
record EquiJoin(
    JoinType joinType,
    LogicalPlan left,
    LogicalPlan right,
    List<Expression> leftKeys,
    List<Expression> rightKeys) {

  static EquiJoin of(Join join) {
    return of(
        join.joinType(),
        join.left(),
        join.right(),
        ScalaConverters.toJavaList(join.condition().toList()));
  }

  /** Returns the joins that Spark plans for {@code operator}. */
  static List<EquiJoin> findAll(LogicalPlan operator) {
    if (operator instanceof Join join) {
      return List.of(of(join));
    }
    List<EquiJoin> joins = new ArrayList<>();
    if (operator instanceof Filter filter
        && filter.containsPattern(TreePattern.PLAN_EXPRESSION())) {
      for (Expression conjunct : CatalystUtils.getOperands(filter.condition(), And.class)) {
        JoinType joinType = JoinType.apply(conjunct instanceof Not ? "leftanti" : "leftsemi");
        if ((conjunct instanceof Not not ? not.child() : conjunct) instanceof Exists exists) {
          joins.add(
              of(
                  joinType,
                  filter.child(),
                  exists.plan(),
                  ScalaConverters.toJavaList(exists.joinCond())));
        } else if (conjunct instanceof InSubquery in) {
          LogicalPlan subquery = in.query().plan();
          joins.add(
              new EquiJoin(
                  joinType,
                  filter.child(),
                  subquery,
                  ScalaConverters.toJavaList(in.values()),
                  ScalaConverters.toJavaList(subquery.output())));
        }
      }
    }
    return List.copyOf(joins);
  }

  private static EquiJoin of(
      JoinType joinType, LogicalPlan left, LogicalPlan right, List<Expression> conditions) {
    List<Expression> leftKeys = new ArrayList<>();
    List<Expression> rightKeys = new ArrayList<>();
    for (Expression condition : conditions) {
      for (Expression conjunct : CatalystUtils.getOperands(condition, And.class)) {
        if (conjunct instanceof EqualTo || conjunct instanceof EqualNullSafe) {
          int leftIndex = isKeyOf(conjunct.children().head(), left) ? 0 : 1;
          Expression leftKey = conjunct.children().apply(leftIndex);
          Expression rightKey = conjunct.children().apply(1 - leftIndex);
          if (isKeyOf(leftKey, left) && isKeyOf(rightKey, right)) {
            leftKeys.add(leftKey);
            rightKeys.add(rightKey);
          }
        }
      }
    }
    return new EquiJoin(joinType, left, right, leftKeys, rightKeys);
  }

  private static boolean isKeyOf(Expression key, LogicalPlan side) {
    return key.references().nonEmpty() && key.references().subsetOf(side.outputSet());
  }

  LogicalPlan getSide(int sideIndex) {
    return sideIndex == 0 ? left : right;
  }

  /** Returns the side's keys. The first {@code leftKeys.size()} of both sides correspond. */
  List<Expression> getKeys(int sideIndex) {
    return sideIndex == 0 ? leftKeys : rightKeys.subList(0, leftKeys.size());
  }
}
