package dev.sluice.pushdown;

import dev.sluice.connector.RemoteCostModel;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Relation;
import dev.sluice.pushdown.translate.PlanTranslator;
import dev.sluice.pushdown.translate.PushdownCandidate;
import dev.sluice.pushdown.translate.RemoteTarget;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Decides whether pushing down a candidate costs less than fetching its inputs and computing it in
 * Spark.
 */
final class PushdownCostModel {
  static final String NESTED_LOOP_REASON = "the source would use a nested loop over large inputs";

  /**
   * A pushed join may return this multiple of its input rows, because Spark then does not execute
   * the join.
   */
  private static final double MAX_JOIN_EXPANSION = 2;

  /** Fetching this many rows costs less than a second statement. */
  private static final double STATEMENT_OVERHEAD_ROWS = 500;

  private final PlanTranslator planTranslator;
  private final boolean mayReceiveKeys;
  private final Map<RemoteDataSource, RemoteCostModel> remoteCostModels = new HashMap<>();
  private final IdentityHashMap<LogicalPlan, Double> minRowCountCache = new IdentityHashMap<>();

  PushdownCostModel(PlanTranslator planTranslator) {
    this(planTranslator, true);
  }

  /** {@code mayReceiveKeys} is false if the query has no local input to supply a dynamic filter. */
  PushdownCostModel(PlanTranslator planTranslator, boolean mayReceiveKeys) {
    this.mayReceiveKeys = mayReceiveKeys;
    this.planTranslator = planTranslator;
  }

  /** Returns the reason not to push down {@code plan}, which must have a candidate. */
  Optional<String> findSkipReason(LogicalPlan plan) {
    PushdownCandidate candidate = planTranslator.findCandidate(plan).orElseThrow();
    Relation relation = candidate.relation();
    if (getRemoteCostModel(candidate).hasExpensiveArithmetic(relation)) {
      return Optional.of("the arithmetic would cost more at the source than transferring the rows");
    }
    Optional<String> temporaryTableReason = findTemporaryTableReason(candidate);
    if (temporaryTableReason.isPresent()) {
      return temporaryTableReason;
    }
    if (plan.children().isEmpty()
        || (relation.collectNodes().stream().noneMatch(Relation.Join.class::isInstance)
            && relation.collectTables().size() == 1)) {
      return Optional.empty();
    }
    double rowCount = getRemoteCostModel(candidate).estimateRowCount(relation);
    double inputRowCount = estimateInputRowCount(plan);
    if (rowCount > MAX_JOIN_EXPANSION * inputRowCount + STATEMENT_OVERHEAD_ROWS) {
      return Optional.of(
          String.format(
              Locale.ROOT,
              "the source would return about %.0f rows instead of %.0f",
              rowCount,
              inputRowCount));
    }
    if (getRemoteCostModel(candidate).getLookupCosts().hasLookupForEachRow(relation)) {
      return Optional.of("the source would run an index lookup for each row that it returns");
    }
    if (getRemoteCostModel(candidate).getLookupCosts().hasRandomReadForEachRow(relation)) {
      return Optional.of("the source would read most of a large table through a secondary index");
    }
    if (!mayReceiveKeys
        && getRemoteCostModel(candidate).getLookupCosts().hasAggregateForEachRow(relation)) {
      return Optional.of("the source would compute a subquery's aggregate for each row");
    }
    return hasExpensiveNestedLoop(candidate) ? Optional.of(NESTED_LOOP_REASON) : Optional.empty();
  }

  Optional<String> findTemporaryTableReason(PushdownCandidate candidate) {
    return getRemoteCostModel(candidate)
        .getTemporaryTableCosts()
        .findSkipReason(candidate.relation());
  }

  boolean hasExpensiveNestedLoop(PushdownCandidate candidate) {
    return candidate.relation().collectTables().size() > 1
        && getRemoteCostModel(candidate).hasLargeNestedLoop(candidate.relation());
  }

  private double estimateInputRowCount(LogicalPlan plan) {
    return ScalaConverters.<LogicalPlan>toJavaList(plan.children()).stream()
        .mapToDouble(this::estimateMinRowCount)
        .sum();
  }

  /**
   * Returns the minimum number of rows to fetch for {@code plan}, whose every node must have a
   * candidate.
   */
  private double estimateMinRowCount(LogicalPlan plan) {
    Double minRowCount = minRowCountCache.get(plan);
    if (minRowCount == null) {
      PushdownCandidate candidate = planTranslator.findCandidate(plan).orElseThrow();
      double pushedRowCount = getRemoteCostModel(candidate).estimateRowCount(candidate.relation());
      minRowCount =
          plan.children().isEmpty()
              ? pushedRowCount
              : Math.min(pushedRowCount, estimateInputRowCount(plan));
      minRowCountCache.put(plan, minRowCount);
    }
    return minRowCount;
  }

  RemoteCostModel getRemoteCostModel(PushdownCandidate candidate) {
    return remoteCostModels.computeIfAbsent(
        RemoteTarget.of(candidate).firstScan().source(), RemoteCostModel::new);
  }
}
