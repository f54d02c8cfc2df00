package dev.sluice.bench;

import dev.sluice.bench.engine.EngineKind;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * All measurements of one workload.
 *
 * @param references for each query whose results were compared, the engine of the reference result
 */
record WorkloadMeasurements(
    String workload,
    List<String> queries,
    Map<EngineKind, Map<String, QueryMeasurement>> engines,
    Map<String, EngineKind> references) {

  Optional<QueryMeasurement> findMeasurement(EngineKind engine, String query) {
    return Optional.ofNullable(engines.getOrDefault(engine, Map.of()).get(query));
  }

  /** Returns the queries for which both Sluice and {@code baseline} have {@code metric}. */
  List<String> getCommonQueries(
      EngineKind baseline, Function<QueryMeasurement, Optional<Double>> metric) {
    return queries.stream()
        .filter(query -> findMeasurement(EngineKind.SLUICE, query).flatMap(metric).isPresent())
        .filter(query -> findMeasurement(baseline, query).flatMap(metric).isPresent())
        .toList();
  }

  double sumMetric(
      EngineKind engine,
      List<String> selectedQueries,
      Function<QueryMeasurement, Optional<Double>> metric) {
    return selectedQueries.stream()
        .mapToDouble(query -> findMeasurement(engine, query).flatMap(metric).orElse(0.0))
        .sum();
  }

  /** Returns the total of {@code baseline} divided by Sluice's, over their common queries. */
  Optional<Double> computeRatio(
      EngineKind baseline, Function<QueryMeasurement, Optional<Double>> metric) {
    List<String> commonQueries = getCommonQueries(baseline, metric);
    return commonQueries.isEmpty()
        ? Optional.empty()
        : Optional.of(
            sumMetric(baseline, commonQueries, metric)
                / sumMetric(EngineKind.SLUICE, commonQueries, metric));
  }

  String formatTotal(EngineKind engine, Function<QueryMeasurement, Optional<Double>> metric) {
    List<String> measuredQueries =
        queries().stream()
            .filter(query -> findMeasurement(engine, query).flatMap(metric).isPresent())
            .toList();
    return measuredQueries.isEmpty()
        ? "-"
        : formatCoveragePrefix(measuredQueries)
            + "%.2f".formatted(sumMetric(engine, measuredQueries, metric));
  }

  String formatRatio(EngineKind engine, Function<QueryMeasurement, Optional<Double>> metric) {
    return computeRatio(engine, metric)
        .map(ratio ->
            formatCoveragePrefix(getCommonQueries(engine, metric)) + "%.2fx".formatted(ratio))
        .orElse("-");
  }

  /** Returns the size of {@code coveredQueries} in parentheses, if a total omits some queries. */
  private String formatCoveragePrefix(List<String> coveredQueries) {
    return coveredQueries.size() < queries().size() ? "(" + coveredQueries.size() + ") " : "";
  }

  /**
   * Returns whether Sluice, if it ran, matched the reference, and failed only where Spark fails.
   */
  boolean isSluiceCorrect() {
    return queries.stream()
        .allMatch(query ->
            findMeasurement(EngineKind.SLUICE, query).stream()
                    .allMatch(measurement -> measurement.status() == QueryMeasurement.Status.DONE)
                || (hasFailed(EngineKind.SLUICE, query) && hasFailed(EngineKind.LOCAL, query)));
  }

  private boolean hasFailed(EngineKind engine, String query) {
    return findMeasurement(engine, query)
        .filter(measurement -> measurement.status() == QueryMeasurement.Status.FAILED)
        .isPresent();
  }
}
