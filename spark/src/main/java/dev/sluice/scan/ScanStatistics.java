package dev.sluice.scan;

import dev.sluice.connector.JdbcClient;
import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.ir.Relation;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.apache.spark.sql.connector.read.Statistics;

/** The estimated size of a remote scan's result. */
record ScanStatistics(OptionalLong sizeInBytes, OptionalLong numRows) implements Statistics {
  static ScanStatistics of(PushedQuery query, Supplier<String> sql) {
    CardinalityEstimator estimator = new CardinalityEstimator(query.source().getMetadata());
    boolean fullTableScan =
        query.relation().collectNodes().stream()
            .allMatch(node -> node instanceof Relation.Table || node instanceof Relation.Project);
    // The source's planner has histograms, so its selectivity estimates are more accurate.
    Optional<JdbcClient.PlanEstimate> plan =
        fullTableScan ? Optional.empty() : query.source().getMetadata().explainQuery(sql.get());
    double rowCount =
        plan.map(JdbcClient.PlanEstimate::rows)
            .orElseGet(() -> estimator.estimateRowCount(query.relation()));
    return new ScanStatistics(
        OptionalLong.of((long) (rowCount * estimator.estimateRowWidth(query.relation()))),
        OptionalLong.of((long) rowCount));
  }
}
