package dev.sluice.bench;

import dev.sluice.bench.engine.EngineKind;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** A performance goal for Sluice, relative to a baseline engine in the same run. */
interface PerformanceGoal {
  record GoalResult(boolean isMet, String measuredValue) {
    static GoalResult ofRatio(double ratio, double minRatio) {
      return new GoalResult(ratio >= minRatio, "%.2fx".formatted(ratio));
    }
  }

  String getDescription();

  /** Returns the result of this goal, or empty unless both engines ran. */
  Optional<GoalResult> evaluate(WorkloadMeasurements measurements);

  default String formatResult(WorkloadMeasurements measurements) {
    if (!measurements.isSluiceCorrect()) {
      return "MISSED (Sluice did not return every expected result)";
    }
    return evaluate(measurements)
        .map(result -> (result.isMet() ? "met" : "MISSED") + " (" + result.measuredValue() + ")")
        .orElse("not measured");
  }

  record MinSpeedup(EngineKind baseline, double factor) implements PerformanceGoal {
    @Override
    public String getDescription() {
      return factor + "x as fast as " + baseline;
    }

    @Override
    public Optional<GoalResult> evaluate(WorkloadMeasurements measurements) {
      return measurements
          .computeRatio(baseline, QueryMeasurement::getMedianSeconds)
          .map(ratio -> GoalResult.ofRatio(ratio, factor));
    }
  }

  record MinCpuReduction(EngineKind baseline, double factor) implements PerformanceGoal {
    @Override
    public String getDescription() {
      return factor + "x less CPU than " + baseline;
    }

    @Override
    public Optional<GoalResult> evaluate(WorkloadMeasurements measurements) {
      return measurements
          .computeRatio(baseline, QueryMeasurement::getMedianCpuSeconds)
          .map(ratio -> GoalResult.ofRatio(ratio, factor));
    }
  }

  /** A limit on a percentage that Sluice's details report as {@code metric (0.25%)}. */
  record MaxPercentage(String metric, int maxPercent) implements PerformanceGoal {
    @Override
    public String getDescription() {
      return metric + " at most " + maxPercent + "% of a full copy";
    }

    @Override
    public Optional<GoalResult> evaluate(WorkloadMeasurements measurements) {
      Pattern percentage = Pattern.compile(Pattern.quote(metric) + " \\(([\\d.]+)%\\)");
      return measurements.queries().stream()
          .flatMap(query -> measurements.findMeasurement(EngineKind.SLUICE, query).stream())
          .flatMap(measurement -> percentage.matcher(measurement.detail()).results())
          .map(match -> Double.valueOf(match.group(1)))
          .max(Double::compare)
          .map(percent -> new GoalResult(percent <= maxPercent, "%.2f%%".formatted(percent)));
    }
  }

  record NoRegression(EngineKind baseline) implements PerformanceGoal {
    @Override
    public String getDescription() {
      return "no query slower than " + baseline;
    }

    @Override
    public Optional<GoalResult> evaluate(WorkloadMeasurements measurements) {
      List<String> commonQueries =
          measurements.getCommonQueries(baseline, QueryMeasurement::getMedianSeconds);
      List<String> slowerQueries =
          commonQueries.stream()
              .filter(query ->
                  measurements.sumMetric(
                          EngineKind.SLUICE, List.of(query), QueryMeasurement::getMedianSeconds)
                      > measurements.sumMetric(
                          baseline, List.of(query), QueryMeasurement::getMedianSeconds))
              .toList();
      String measuredValue =
          slowerQueries.isEmpty() ? "none" : "slower on " + String.join(", ", slowerQueries);
      return commonQueries.isEmpty()
          ? Optional.empty()
          : Optional.of(new GoalResult(slowerQueries.isEmpty(), measuredValue));
    }
  }
}
