package dev.sluice.pushdown.translate;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Exists;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.internal.SQLConf;

/** Translates joins. */
final class JoinTranslator {
  private JoinTranslator() {}

  private static boolean rewritesInSubqueries(SQLConf conf) {
    return (Boolean) conf.getConf(SQLConf.DECORRELATE_PREDICATE_SUBQUERIES_IN_JOIN_CONDITION())
        && (Boolean) conf.getConf(SQLConf.OPTIMIZE_UNCORRELATED_IN_SUBQUERIES_IN_JOIN_CONDITION());
  }

  private static boolean isSubqueryOfBothInputs(Expression expression, Join join) {
    return (expression instanceof Exists || expression instanceof InSubquery)
        && join.children()
            .forall(input -> input.outputSet().intersect(expression.references()).nonEmpty());
  }

  static PushdownCandidate translateJoin(
      Join join, PushdownCandidate left, PushdownCandidate right, TranslationContext context) {
    UnsupportedPushdownException.throwUnless(
        !left.isPartitioned() && !right.isPartitioned(),
        "the read options request a partitioned scan of an input");
    UnsupportedPushdownException.throwUnless(
        Stream.concat(left.residualFilters().stream(), right.residualFilters().stream())
            .allMatch(residualFilter -> residualFilter.condition().deterministic()),
        "a filter on an input is not deterministic");
    Set<Long> leftIds =
        left.relation().fields().stream().map(Field::id).collect(Collectors.toSet());
    UnsupportedPushdownException.throwUnless(
        right.relation().fields().stream().noneMatch(field -> leftIds.contains(field.id())),
        "both inputs have a column with the same id");
    List<Expression> conjuncts =
        ScalaConverters.toOptional(join.condition())
            .map(condition -> CatalystUtils.getOperands(condition, And.class))
            .orElse(List.of());
    // An IN subquery that Spark does not rewrite into a join can be NULL, and EXISTS cannot.
    UnsupportedPushdownException.throwUnless(
        conjuncts.stream()
                .noneMatch(conjunct -> conjunct.containsPattern(TreePattern.IN_SUBQUERY()))
            || rewritesInSubqueries(SQLConf.get()),
        "Spark's rewrite of IN subqueries in join conditions is disabled");
    UnsupportedPushdownException.throwUnless(
        conjuncts.stream()
            .noneMatch(conjunct -> conjunct.exists(node -> isSubqueryOfBothInputs(node, join))),
        "Spark rejects a subquery that references both inputs of a join");
    JoinType joinType = join.joinType();
    if (joinType instanceof InnerLike) {
      return translateInnerJoin(left, right, conjuncts, context);
    }
    Scalar condition =
        Scalar.createConjunction(context.getScalarTranslator().translateExpressions(conjuncts));
    String joinTypeName = joinType instanceof ExistenceJoin ? "EXISTENCE" : joinType.sql();
    // A residual filter on the preserved side of the join can be applied after the join.
    PushdownCandidate preservedSide = joinTypeName.equals("RIGHT OUTER") ? right : left;
    Relation otherSide =
        (joinTypeName.equals("RIGHT OUTER") ? left : right).requireNoResidualFilters().relation();
    Relation relation =
        switch (joinTypeName) {
          case "LEFT OUTER" ->
              new Relation.Join(Relation.Join.Kind.LEFT, left.relation(), otherSide, condition);
          case "RIGHT OUTER" ->
              new Relation.Join(Relation.Join.Kind.RIGHT, otherSide, right.relation(), condition);
          case "FULL OUTER" ->
              new Relation.Join(
                  Relation.Join.Kind.FULL,
                  left.requireNoResidualFilters().relation(),
                  otherSide,
                  condition);
          case "LEFT SEMI" ->
              new Relation.Filter(left.relation(), new Scalar.Exists(otherSide, condition));
          case "LEFT ANTI" ->
              new Relation.Filter(
                  left.relation(),
                  context.getSubqueryTranslator().createAntiJoinPredicate(otherSide, condition));
          case "EXISTENCE" ->
              new Relation.Project(
                  left.relation(),
                  Stream.concat(
                          left.relation().fields().stream().map(NamedScalar::of),
                          Stream.of(
                              new NamedScalar(
                                  AttributeConverter.toField(((ExistenceJoin) joinType).exists()),
                                  new Scalar.Exists(otherSide, condition))))
                      .toList());
          default ->
              throw new UnsupportedPushdownException(
                  "Spark checks that the subquery returns at most one row, and a join at the source would not");
        };
    Relation crossJoin =
        new Relation.Join(
            Relation.Join.Kind.INNER, left.relation(), right.relation(), Scalar.Literal.TRUE);
    UnsupportedPushdownException.throwUnless(
        preservedSide.residualFilters().isEmpty()
            || !context.getWriter().canFail(crossJoin, condition),
        "the join condition can fail, and a filter on an input is not pushed down");
    return preservedSide.withRelation(relation);
  }

  /**
   * Spark applies the unsupported join conjuncts and the inputs' residual filters after the join.
   */
  private static PushdownCandidate translateInnerJoin(
      PushdownCandidate left,
      PushdownCandidate right,
      List<Expression> conjuncts,
      TranslationContext context) {
    Relation crossJoin =
        new Relation.Join(
            Relation.Join.Kind.INNER, left.relation(), right.relation(), Scalar.Literal.TRUE);
    List<PushdownCandidate.ResidualFilter> inputResiduals =
        Stream.concat(left.residualFilters().stream(), right.residualFilters().stream()).toList();
    PushdownCandidate filteredJoin =
        context.pushFilter(
            new PushdownCandidate(left.target(), crossJoin, inputResiduals), conjuncts);
    if (filteredJoin.relation() instanceof Relation.Filter filter) {
      return filteredJoin.withRelation(
          new Relation.Join(
              Relation.Join.Kind.INNER, left.relation(), right.relation(), filter.condition()));
    }
    if (!conjuncts.isEmpty()) {
      throw new UnsupportedPushdownException(
          filteredJoin.residualFilters().get(inputResiduals.size()).reason());
    }
    return filteredJoin;
  }
}
