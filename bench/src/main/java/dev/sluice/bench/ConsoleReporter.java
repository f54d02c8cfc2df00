package dev.sluice.bench;

import static dev.sluice.bench.engine.EngineKind.SLUICE;

import dev.sluice.bench.QueryMeasurement.Status;
import dev.sluice.bench.engine.EngineKind;
import java.io.PrintStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Prints a workload's times, speedups, result verification and performance goals. */
record ConsoleReporter(WorkloadMeasurements measurements, PrintStream out) {
  private static final int MAX_DETAIL_LENGTH = 300;

  void printReport(List<PerformanceGoal> goals) {
    printRow("query", EngineKind::toString);
    for (String query : measurements.queries()) {
      printRow(
          query,
          engine ->
              measurements
                  .findMeasurement(engine, query)
                  .map(ConsoleReporter::formatCell)
                  .orElse("-"),
          formatPruningNote(query));
    }
    if (measurements.queries().size() > 1) {
      printRow(
          "total", engine -> measurements.formatTotal(engine, QueryMeasurement::getMedianSeconds));
    }
    printRow(
        "CPU seconds",
        engine -> measurements.formatTotal(engine, QueryMeasurement::getMedianCpuSeconds));
    if (measurements.engines().containsKey(SLUICE) && getTimedEngines().size() > 1) {
      printRow(
          "time / sluice",
          engine -> measurements.formatRatio(engine, QueryMeasurement::getMedianSeconds));
      printRow(
          "CPU / sluice",
          engine -> measurements.formatRatio(engine, QueryMeasurement::getMedianCpuSeconds));
    }
    printVerification();
    for (PerformanceGoal goal : goals) {
      out.printf("Target %s: %s%n", goal.getDescription(), goal.formatResult(measurements));
    }
  }

  private void printVerification() {
    out.printf(
        "Results: %d of %d compared with %s%n",
        measurements.references().size(),
        measurements.queries().size(),
        measurements.references().values().stream()
            .distinct()
            .map(EngineKind::toString)
            .reduce((a, b) -> a + " or " + b)
            .orElse("no other engine"));
    measurements
        .engines()
        .forEach((engine, measurementByQuery) ->
            measurementByQuery.forEach((query, measurement) -> {
              if (measurement.status() != Status.DONE) {
                String detail = measurement.detail();
                detail = detail.substring(0, Math.min(MAX_DETAIL_LENGTH, detail.length()));
                out.printf("  %s on %s: %s%n", engine, query, detail);
              }
            }));
  }

  private List<EngineKind> getTimedEngines() {
    return measurements.engines().keySet().stream()
        .filter(kind -> kind != EngineKind.LOCAL)
        .toList();
  }

  /**
   * Returns, for a workload that prunes, the speedup over stock Spark and the skipped file count.
   */
  private String formatPruningNote(String query) {
    Optional<QueryMeasurement> sluiceMeasurement =
        measurements
            .findMeasurement(SLUICE, query)
            .filter(measurement ->
                measurement.status() == Status.DONE && !measurement.detail().isEmpty());
    return sluiceMeasurement
            .flatMap(QueryMeasurement::getMedianSeconds)
            .flatMap(sluiceSeconds ->
                measurements
                    .findMeasurement(EngineKind.TUNED, query)
                    .flatMap(QueryMeasurement::getMedianSeconds)
                    .map(stockSeconds -> "%8.2fx".formatted(stockSeconds / sluiceSeconds)))
            .orElse("")
        + sluiceMeasurement.map(measurement -> "  " + measurement.detail()).orElse("");
  }

  private void printRow(String label, Function<EngineKind, String> cellFormatter) {
    printRow(label, cellFormatter, "");
  }

  private void printRow(String label, Function<EngineKind, String> cellFormatter, String note) {
    out.printf("%-14s", label);
    getTimedEngines().forEach(engine -> out.printf("%14s", cellFormatter.apply(engine)));
    out.println(note);
  }

  private static String formatCell(QueryMeasurement measurement) {
    String seconds = measurement.getMedianSeconds().map("%.2f"::formatted).orElse("-");
    return switch (measurement.status()) {
      case DONE -> seconds;
      case DIFFERS -> "differs " + seconds;
      case TIMED_OUT -> ">" + seconds;
      case FAILED -> "failed";
    };
  }
}
