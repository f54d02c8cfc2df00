package dev.sluice.pushdown;

import dev.sluice.connector.RemoteDataSource;
import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.pushdown.translate.PlanTranslator;
import dev.sluice.pushdown.translate.PushdownCandidate;
import dev.sluice.pushdown.translate.RemoteRelationExtractor;
import dev.sluice.pushdown.translate.RemoteTarget;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;

/**
 * The input of an aggregate, as a candidate and the operators that Spark applies to its rows. Each
 * operator maps every row of the candidate independently, so one row can represent equal rows.
 *
 * @param steps the operators, from the lowest to the child of the aggregate
 */
record AggregateInput(PushdownCandidate candidate, List<Step> steps) {
  /**
   * An operator that stays in Spark.
   *
   * @param childIndex the index of the child that leads to the candidate
   * @param reason why the operator is not pushed down, or empty if its input is not
   */
  record Step(LogicalPlan operator, int childIndex, String reason) {}

  /** Finds the candidate with the most rows that such operators lead to from {@code plan}. */
  static Optional<AggregateInput> find(LogicalPlan plan, PlanTranslator planTranslator) {
    PlanTranslator.TranslationResult result = planTranslator.translatePlan(plan);
    if (result.candidate().isPresent()) {
      return Optional.of(new AggregateInput(result.candidate().get(), List.of()));
    }
    return findRowWiseChildren(plan).stream()
        .flatMap(index ->
            find(plan.children().apply(index), planTranslator)
                .map(input -> input.append(new Step(plan, index, result.unsupportedReason())))
                .stream())
        .max(Comparator.comparingDouble(AggregateInput::estimateRowCount));
  }

  /** A join with a table of Spark is left to dynamic filters and the native engine. */
  private static List<Integer> findRowWiseChildren(LogicalPlan plan) {
    if (plan instanceof Project || plan instanceof Filter || plan instanceof Expand) {
      return List.of(0);
    }
    if (!(plan instanceof Join join)
        || !join.collectLeaves().forall(RemoteRelationExtractor::isRemote)) {
      return List.of();
    }
    return switch (join.joinType() instanceof ExistenceJoin ? "" : join.joinType().sql()) {
      case "INNER", "CROSS" -> List.of(0, 1);
      case "LEFT OUTER", "LEFT SEMI", "LEFT ANTI" -> List.of(0);
      case "RIGHT OUTER" -> List.of(1);
      default -> List.of();
    };
  }

  RemoteDataSource getSource() {
    return RemoteTarget.of(candidate).firstScan().source();
  }

  double estimateRowCount() {
    return new CardinalityEstimator(getSource().getMetadata())
        .estimateRowCount(candidate.relation());
  }

  /** Returns whether the aggregate receives each row of the candidate exactly once. */
  boolean preservesRows() {
    return candidate.residualFilters().isEmpty()
        && steps.stream().allMatch(step -> step.operator() instanceof Project);
  }

  boolean hasJoin() {
    return steps.stream().anyMatch(step -> step.operator() instanceof Join);
  }

  private AggregateInput append(Step step) {
    return new AggregateInput(candidate, Stream.concat(steps.stream(), Stream.of(step)).toList());
  }
}
