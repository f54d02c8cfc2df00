package dev.sluice.bench;

import dev.sluice.bench.engine.EngineKind;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;

/**
 * A workload's measurements and their parameters, as stored in a results file.
 *
 * @param version the version of the file format
 * @param delayMillis the latency added to each round trip to a database
 */
record BenchmarkResult(
    int version,
    BigDecimal scale,
    int runCount,
    int delayMillis,
    String machine,
    WorkloadMeasurements measurements) {
  static final int FORMAT_VERSION = 1;

  static BenchmarkResult createForLocalMachine(
      BigDecimal scale, int runCount, int delayMillis, WorkloadMeasurements measurements) {
    String machine =
        "%d %s cores and Java %d"
            .formatted(
                Runtime.getRuntime().availableProcessors(),
                System.getProperty("os.arch"),
                Runtime.version().feature());
    return new BenchmarkResult(FORMAT_VERSION, scale, runCount, delayMillis, machine, measurements);
  }

  String getName() {
    return measurements.workload() + (delayMillis == 0 ? "" : "-" + delayMillis + "ms");
  }

  String describeMethod() {
    return "scale %s, %s, on %s"
        .formatted(scale, runCount == 1 ? "one timed run" : "median of " + runCount, machine);
  }

  List<PerformanceGoal> getGoals() {
    return Workload.getAll().stream()
        .filter(workload -> workload.name().equals(measurements.workload()))
        .flatMap(workload -> workload.goals().stream())
        .toList();
  }

  void printReport(PrintStream out) {
    out.printf("%n%s: seconds, at %s%n", getName(), describeMethod());
    new ConsoleReporter(measurements, out).printReport(getGoals());
  }

  /** Returns the faster of stock Spark's two tuned configurations. */
  EngineKind getFastestStockSpark() {
    return getSpeedup(EngineKind.UNSPLIT).orElse(Double.MAX_VALUE)
            < getSpeedup(EngineKind.TUNED).orElse(Double.MAX_VALUE)
        ? EngineKind.UNSPLIT
        : EngineKind.TUNED;
  }

  Optional<Double> getSpeedupOverStockSpark() {
    return getSpeedup(getFastestStockSpark());
  }

  Optional<Double> getSpeedupOverTrino() {
    return getSpeedup(EngineKind.TRINO);
  }

  private Optional<Double> getSpeedup(EngineKind baseline) {
    return measurements.computeRatio(baseline, QueryMeasurement::getMedianSeconds);
  }
}
