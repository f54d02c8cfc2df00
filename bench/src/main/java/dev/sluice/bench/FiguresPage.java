package dev.sluice.bench;

import dev.sluice.bench.engine.EngineKind;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Formats each workload's totals, method and targets as Markdown. */
final class FiguresPage {
  private FiguresPage() {}

  static String formatPage(List<BenchmarkResult> results) {
    return """
    # Figures

    `bench/figures` writes this page. [Benchmarks](benchmarks.md) has the method, and `bench/run show WORKLOAD` prints
    each query's times and errors from `bench/results`.

    ## Totals

    A ratio is the other engine's time divided by Sluice's, over the queries that both completed. Their number is in
    parentheses if that is not all.

    | Workload | Queries | Sluice, seconds | Tuned stock Spark | Trino | Floor | Sluice, CPU seconds | Stock Spark's CPU | Method |
    |---|--:|--:|--:|--:|--:|--:|--:|---|
    %s
    ## Targets

    | Workload | Target | Result |
    |---|---|---|
    %s\
    """
        .formatted(
            results.stream().map(FiguresPage::formatTotals).collect(Collectors.joining()),
            results.stream().flatMap(FiguresPage::formatTargets).collect(Collectors.joining()));
  }

  private static String formatTotals(BenchmarkResult result) {
    WorkloadMeasurements measurements = result.measurements();
    Function<QueryMeasurement, Optional<Double>> seconds = QueryMeasurement::getMedianSeconds;
    Function<QueryMeasurement, Optional<Double>> cpuSeconds = QueryMeasurement::getMedianCpuSeconds;
    EngineKind stockSpark = result.getFastestStockSpark();
    return formatRow(
        result.getName(),
        String.valueOf(measurements.queries().size()),
        measurements.formatTotal(EngineKind.SLUICE, seconds),
        measurements.formatRatio(stockSpark, seconds),
        measurements.formatRatio(EngineKind.TRINO, seconds),
        measurements.formatRatio(EngineKind.FLOOR, seconds),
        measurements.formatTotal(EngineKind.SLUICE, cpuSeconds),
        measurements.formatRatio(stockSpark, cpuSeconds),
        result.describeMethod());
  }

  private static Stream<String> formatTargets(BenchmarkResult result) {
    return result.getGoals().stream()
        .map(goal ->
            formatRow(
                result.getName(), goal.getDescription(), goal.formatResult(result.measurements())));
  }

  private static String formatRow(String... cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }
}
