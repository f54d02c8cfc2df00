package dev.sluice.bench;

import dev.sluice.bench.engine.EngineKind;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * At least {@code minPercent} of the queries are fully pushed down, or fetch fewer than {@code
 * rowLimit} rows.
 */
record PushdownGoal(int minPercent, long rowLimit) implements PerformanceGoal {
  private static final String FULLY_PUSHED = "pushed whole";
  private static final Pattern FETCHED_FIELD = Pattern.compile("Fetched: (\\d+) row");
  private static final Pattern FETCHED_DETAIL = Pattern.compile("rows fetched: (\\d+)");

  /** Returns the detail of a query whose executed plan is {@code formattedPlan}. */
  static String describePlan(String formattedPlan) {
    List<Long> rowCounts = findCounts(FETCHED_FIELD, formattedPlan);
    boolean isFullyPushed = rowCounts.size() == 1 && !formattedPlan.contains("NotPushed");
    return (isFullyPushed ? FULLY_PUSHED : "finished in Spark")
        + ", rows fetched: "
        + rowCounts.stream().mapToLong(Long::longValue).sum();
  }

  @Override
  public String getDescription() {
    return "%d%% of the queries %s, or fetching under %d rows"
        .formatted(minPercent, FULLY_PUSHED, rowLimit);
  }

  @Override
  public Optional<GoalResult> evaluate(WorkloadMeasurements measurements) {
    List<String> details =
        measurements.queries().stream()
            .flatMap(query -> measurements.findMeasurement(EngineKind.SLUICE, query).stream())
            .map(QueryMeasurement::detail)
            .toList();
    long metCount = details.stream().filter(this::isMetBy).count();
    long fullyPushedCount =
        details.stream().filter(detail -> detail.startsWith(FULLY_PUSHED)).count();
    return details.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new GoalResult(
                100 * metCount >= (long) minPercent * details.size(),
                "%d of %d, %d %s"
                    .formatted(metCount, details.size(), fullyPushedCount, FULLY_PUSHED)));
  }

  private boolean isMetBy(String detail) {
    return detail.startsWith(FULLY_PUSHED)
        || findCounts(FETCHED_DETAIL, detail).stream().anyMatch(rowCount -> rowCount < rowLimit);
  }

  private static List<Long> findCounts(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(match -> Long.valueOf(match.group(1))).toList();
  }
}
