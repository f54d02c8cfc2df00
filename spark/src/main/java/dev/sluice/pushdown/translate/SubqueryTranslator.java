package dev.sluice.pushdown.translate;

import dev.sluice.cost.EquiJoinCondition;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Exists;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.ListQuery;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Translates subqueries into EXISTS predicates, as Spark would later rewrite them into joins. */
final class SubqueryTranslator {
  private final Function<LogicalPlan, Relation> planTranslator;
  private final SqlWriter writer;

  /**
   * {@code planTranslator} returns a subquery's relation, or throws if the source cannot compute
   * it.
   */
  SubqueryTranslator(Function<LogicalPlan, Relation> planTranslator, SqlWriter writer) {
    this.planTranslator = planTranslator;
    this.writer = writer;
  }

  Optional<Scalar> translateSubquery(Expression expression, ScalarTranslator scalarTranslator) {
    if (expression instanceof ScalarSubquery subquery) {
      UnsupportedPushdownException.throwUnless(
          subquery.children().isEmpty(), "the subquery is correlated");
      return Optional.of(
          new Scalar.Subquery(
              planTranslator.apply(subquery.plan()),
              AttributeConverter.toScalarType(subquery.dataType())));
    }
    if (expression instanceof Exists exists) {
      return Optional.of(
          new Scalar.Exists(
              planTranslator.apply(exists.plan()),
              translateCorrelation(exists, exists.joinCond(), scalarTranslator)));
    }
    if (expression instanceof InSubquery inSubquery) {
      return Optional.of(translateInSubquery(inSubquery, false, scalarTranslator));
    }
    return expression instanceof Not not && not.child() instanceof InSubquery inSubquery
        ? Optional.of(translateInSubquery(inSubquery, true, scalarTranslator))
        : Optional.empty();
  }

  private static Scalar translateCorrelation(
      SubqueryExpression subquery,
      scala.collection.Seq<Expression> conditions,
      ScalarTranslator scalarTranslator) {
    UnsupportedPushdownException.throwUnless(
        subquery.references().intersect(subquery.plan().outputSet()).isEmpty(),
        "the subquery and the outer query have a column with the same id");
    // Spark's optimizer creates such a condition for a subquery in the select list of a ROLLUP.
    AttributeSet columns = subquery.references().$plus$plus(subquery.plan().outputSet());
    UnsupportedPushdownException.throwUnless(
        conditions.forall(condition -> condition.references().subsetOf(columns)),
        "the subquery references a column that no input has");
    return Scalar.createConjunction(
        scalarTranslator.translateExpressions(ScalaConverters.toJavaList(conditions)));
  }

  private Scalar translateInSubquery(
      InSubquery inSubquery, boolean isNegated, ScalarTranslator scalarTranslator) {
    ListQuery query = inSubquery.query();
    Relation relation = planTranslator.apply(query.plan());
    List<Scalar> values =
        scalarTranslator.translateExpressions(ScalaConverters.toJavaList(inSubquery.values()));
    Scalar correlation = translateCorrelation(query, query.joinCond(), scalarTranslator);
    // The subquery's columns get new ids, because a table that occurs in its own subquery has the
    // same ids on both sides.
    List<NamedScalar> columns = new ArrayList<>();
    List<Scalar> conditions = new ArrayList<>();
    for (int i = 0; i < values.size(); i++) {
      Field subqueryField = relation.fields().get(i);
      columns.add(AttributeConverter.createColumn(subqueryField.name(), subqueryField.toRef()));
      Scalar equality =
          Scalar.createPredicate(Operator.EQUAL, values.get(i), columns.get(i).field().toRef());
      conditions.add(
          isNegated
              ? Scalar.createPredicate(
                  Operator.OR, equality, Scalar.createPredicate(Operator.IS_NULL, equality))
              : equality);
    }
    Set<Long> correlatedIds = correlation.getReferencedIds();
    UnsupportedPushdownException.throwUnless(
        values.stream()
            .flatMap(value -> value.getReferencedIds().stream())
            .noneMatch(id ->
                correlatedIds.contains(id)
                    && relation.fields().stream().anyMatch(field -> field.id() == id)),
        "the subquery and the outer query have a column with the same id");
    relation.fields().stream()
        .filter(field -> correlatedIds.contains(field.id()))
        .distinct()
        .map(NamedScalar::of)
        .forEach(columns::add);
    conditions.add(correlation);
    Relation projection = new Relation.Project(relation, columns);
    return isNegated
        ? createAntiJoinPredicate(projection, Scalar.createConjunction(conditions))
        : new Scalar.Exists(projection, Scalar.createConjunction(conditions));
  }

  /**
   * Returns the predicate of an anti join. NOT IN matches on "a = b OR (a = b) IS NULL", which a
   * source can evaluate only by a nested loop. That condition is therefore decomposed: no equal
   * row, no NULL in the subquery, and no NULL outer key unless the subquery is empty.
   */
  Scalar createAntiJoinPredicate(Relation subquery, Scalar condition) {
    List<Scalar> nullAwareConjuncts =
        condition.getConjuncts().stream()
            .filter(conjunct ->
                conjunct instanceof Scalar.Call disjunction
                    && disjunction.op() == Operator.OR
                    && disjunction.args().size() == 2
                    && disjunction.getArg(0) instanceof Scalar.Call equality
                    && equality.op() == Operator.EQUAL
                    && disjunction
                        .getArg(1)
                        .equals(Scalar.createPredicate(Operator.IS_NULL, equality)))
            .toList();
    EquiJoinCondition equiJoin =
        EquiJoinCondition.of(
            nullAwareConjuncts.size() == 1
                ? ((Scalar.Call) nullAwareConjuncts.get(0)).getArg(0)
                : Scalar.Literal.TRUE,
            subquery);
    if (equiJoin.innerKeys().isEmpty() || !subquery.isRepeatable()) {
      return createNotExists(subquery, condition.getConjuncts());
    }
    Scalar outerKey = equiJoin.outerKeys().get(0);
    Scalar subqueryKey = equiJoin.innerKeys().get(0);
    List<Scalar> otherConjuncts =
        condition.getConjuncts().stream()
            .filter(conjunct -> !nullAwareConjuncts.contains(conjunct))
            .toList();
    List<Scalar> predicates = new ArrayList<>();
    predicates.add(
        createNotExists(
            subquery,
            Stream.concat(
                    Stream.of(Scalar.createPredicate(Operator.EQUAL, outerKey, subqueryKey)),
                    otherConjuncts.stream())
                .toList()));
    if (writer.canBeNull(subquery, subqueryKey)) {
      predicates.add(
          createNotExists(
              subquery,
              Stream.concat(
                      Stream.of(Scalar.createPredicate(Operator.IS_NULL, subqueryKey)),
                      otherConjuncts.stream())
                  .toList()));
    }
    predicates.add(
        Scalar.createPredicate(
            Operator.OR,
            Scalar.createPredicate(Operator.IS_NOT_NULL, outerKey),
            createNotExists(subquery, otherConjuncts)));
    return Scalar.createConjunction(predicates);
  }

  private static Scalar createNotExists(Relation subquery, List<Scalar> conditions) {
    return Scalar.createPredicate(
        Operator.NOT, new Scalar.Exists(subquery, Scalar.createConjunction(conditions)));
  }
}
