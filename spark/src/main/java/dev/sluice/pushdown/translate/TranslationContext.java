package dev.sluice.pushdown.translate;

import dev.sluice.conf.PushdownConf.PushdownOperator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.sql.FilterPushdownResult;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * The state for translating one operator: the SQL writer, and the target of the operator's inputs
 * and subqueries.
 */
public final class TranslationContext {
  static final String PARTITIONED_SUBQUERY_REASON =
      "a subquery would be executed again for each partition of the scan";

  private final PlanTranslator planTranslator;
  private final SqlWriter writer;
  private final SubqueryTranslator subqueryTranslator;
  private final ScalarTranslator scalarTranslator;
  private PushdownTarget target;

  public TranslationContext(PlanTranslator planTranslator, List<PushdownCandidate> inputs) {
    this.planTranslator = planTranslator;
    this.target =
        inputs.stream()
            .map(PushdownCandidate::target)
            .reduce(PushdownTarget::combineWith)
            .orElseThrow();
    this.writer = planTranslator.getWriter(target);
    this.subqueryTranslator = new SubqueryTranslator(this::translateSubquery, writer);
    this.scalarTranslator =
        new ScalarTranslator(
            target.getDialect(),
            target.getAllowedFunctions(),
            subqueryTranslator,
            expression -> planTranslator.getInputTranslator().findColumn(expression, inputs));
  }

  SqlWriter getWriter() {
    return writer;
  }

  public ScalarTranslator getScalarTranslator() {
    return scalarTranslator;
  }

  SubqueryTranslator getSubqueryTranslator() {
    return subqueryTranslator;
  }

  /**
   * Throws {@link UnsupportedPushdownException} unless pushdown of {@code operator} is enabled for
   * every table.
   */
  public void requireEnabled(PushdownOperator operator) {
    target.requireEnabled(operator);
  }

  private Relation translateSubquery(LogicalPlan plan) {
    UnsupportedPushdownException.throwUnless(!target.isPartitioned(), PARTITIONED_SUBQUERY_REASON);
    PlanTranslator.TranslationResult result = planTranslator.translatePlan(plan);
    PushdownCandidate candidate =
        result
            .candidate()
            .or(() -> planTranslator.getInputTranslator().translateSparkInput(plan))
            .filter(subquery -> target.canCombineWith(subquery.target()))
            .orElseThrow(() ->
                new UnsupportedPushdownException(
                    "the subquery is not pushed down to this source"
                        + (result.unsupportedReason().isEmpty()
                            ? ""
                            : ": " + result.unsupportedReason())));
    target = target.combineWith(candidate.requireFullyPushed().target());
    requireEnabled(PushdownOperator.SUBQUERY);
    return candidate.projectOutput(plan);
  }

  /**
   * Pushes down each exact conjunct, and a superset predicate for any other conjunct that has one.
   */
  PushdownCandidate pushFilter(PushdownCandidate input, List<Expression> conjuncts) {
    List<Scalar> pushedConjuncts = new ArrayList<>();
    List<PushdownCandidate.ResidualFilter> residualFilters =
        new ArrayList<>(input.residualFilters());
    for (Expression conjunct : conjuncts) {
      Scalar condition = scalarTranslator.translateExpression(conjunct);
      boolean followsNondeterministic =
          residualFilters.stream().anyMatch(filter -> !filter.condition().deterministic());
      FilterPushdownResult result =
          followsNondeterministic
              ? new FilterPushdownResult.Unsupported(
                  "the predicate follows a nondeterministic predicate")
              : writer.classifyFilter(input.relation(), condition);
      if (result instanceof FilterPushdownResult.Exact exact
          && (!exact.canFail() || residualFilters.isEmpty())) {
        pushedConjuncts.add(condition);
      } else if (result instanceof FilterPushdownResult.Superset superset) {
        pushedConjuncts.add(superset.predicate());
        residualFilters.add(new PushdownCandidate.ResidualFilter(conjunct, superset.reason()));
      } else {
        residualFilters.add(
            new PushdownCandidate.ResidualFilter(
                conjunct,
                result instanceof FilterPushdownResult.Unsupported unsupported
                    ? unsupported.reason()
                    : "the predicate can fail, and a predicate that may guard it is not pushed down"));
      }
    }
    Relation relation =
        pushedConjuncts.isEmpty()
            ? input.relation()
            : new Relation.Filter(input.relation(), Scalar.createConjunction(pushedConjuncts));
    return new PushdownCandidate(input.target(), relation, residualFilters);
  }

  /** Validates {@code result} against the dialect, and records every table that it scans. */
  public PushdownCandidate validateCandidate(PushdownCandidate result) {
    if (!target.allowsResidualFilters() && !result.residualFilters().isEmpty()) {
      throw new UnsupportedPushdownException(result.residualFilters().get(0).reason());
    }
    return new PushdownCandidate(
        target, writer.requireExact(result.relation()), result.residualFilters());
  }
}
