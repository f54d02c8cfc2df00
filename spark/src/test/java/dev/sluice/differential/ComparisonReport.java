package dev.sluice.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.differential.QueryComparison.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Counts the outcomes of comparisons, and prints each difference at once. Thread-safe. */
final class ComparisonReport {
  private static final int PROGRESS_INTERVAL = 250;
  private static final int REASON_INTERVAL = 10 * PROGRESS_INTERVAL;
  private static final int MAX_PRINTED_REASONS = 80;

  private final String title;
  private final long startNanos = System.nanoTime();
  private final Duration startCpuTime = getCpuTime();
  private final List<String> differences = new ArrayList<>();
  private final Map<Outcome, Integer> outcomeCounts = new EnumMap<>(Outcome.class);
  private final Map<String, Integer> reasonCounts = new HashMap<>();
  private final Map<String, Map<Outcome, Integer>> outcomeCountsByZone = new TreeMap<>();
  private int comparedCount;

  ComparisonReport(String title) {
    this.title = title;
  }

  /** Counts {@code comparison}, whose query is identified by {@code location}. */
  synchronized void addComparison(String location, QueryComparison comparison) {
    if (comparison.outcome() == Outcome.DIFFERENT) {
      addDifference(location + ", " + comparison.detail());
    } else if (Boolean.getBoolean("sluice.verbose") && comparison.outcome().isInconclusive()) {
      System.out.println(comparison.outcome() + ": " + location + ", " + comparison.detail());
    }
    outcomeCounts.merge(comparison.outcome(), 1, Integer::sum);
    comparison.reasons().forEach(reason -> reasonCounts.merge(reason, 1, Integer::sum));
    if (comparison.outcome() != Outcome.SKIPPED && ++comparedCount % PROGRESS_INTERVAL == 0) {
      printCounts("running");
      if (comparedCount % REASON_INTERVAL == 0) {
        printReasons();
      }
    }
  }

  synchronized void countTimeZone(String timeZone, Outcome outcome) {
    outcomeCountsByZone
        .computeIfAbsent(timeZone, _ -> new EnumMap<>(Outcome.class))
        .merge(outcome, 1, Integer::sum);
  }

  synchronized void addDifference(String difference) {
    System.out.println("Difference: " + difference);
    differences.add(difference);
  }

  synchronized int getCount(Outcome outcome) {
    return outcomeCounts.getOrDefault(outcome, 0);
  }

  synchronized int getComparedCount() {
    return comparedCount;
  }

  /** Prints the counts and the most frequent reasons, and fails if there is any difference. */
  synchronized void assertNoDifferences() {
    printCounts("finished");
    outcomeCountsByZone.forEach((timeZone, counts) ->
        System.out.printf("%s in %s: %s%n", title, timeZone, formatCounts(counts)));
    printReasons();
    assertThat(differences.stream().limit(5))
        .as("the first of %d differences", differences.size())
        .isEmpty();
  }

  private void printReasons() {
    reasonCounts.entrySet().stream()
        .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
        .limit(MAX_PRINTED_REASONS)
        .forEach(entry -> System.out.printf("%6d %s%n", entry.getValue(), entry.getKey()));
  }

  private void printCounts(String state) {
    System.out.printf(
        "%s %s: %.0f s, %d s of CPU time, %d differences, %s%n",
        title,
        state,
        (System.nanoTime() - startNanos) / 1e9,
        getCpuTime().minus(startCpuTime).toSeconds(),
        differences.size(),
        formatCounts(outcomeCounts));
  }

  private static Duration getCpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
  }

  private static String formatCounts(Map<Outcome, Integer> counts) {
    int queryCount =
        counts.values().stream().mapToInt(Integer::intValue).sum()
            - counts.getOrDefault(Outcome.SKIPPED, 0);
    return counts.entrySet().stream()
        .map(entry ->
            entry.getKey() == Outcome.SKIPPED
                ? entry.toString()
                : "%s (%.1f%%)".formatted(entry, 100.0 * entry.getValue() / queryCount))
        .collect(Collectors.joining(", ", queryCount + " queries, ", ""));
  }
}
