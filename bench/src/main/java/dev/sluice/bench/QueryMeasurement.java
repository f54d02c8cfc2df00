package dev.sluice.bench;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The measurements of one query on one engine.
 *
 * @param seconds the duration of each timed run; after a timeout, the timeout itself
 * @param cpuSeconds the CPU time of the engine's process in each timed run
 * @param detail the error message, the result mismatch, or metrics such as the skipped file count
 */
record QueryMeasurement(
    Status status, List<Double> seconds, List<Double> cpuSeconds, String detail) {
  enum Status {
    DONE,
    /** The query completed, but its result differs from the reference. */
    DIFFERS,
    TIMED_OUT,
    FAILED
  }

  Optional<Double> getMedianSeconds() {
    return computeMedian(seconds);
  }

  Optional<Double> getMedianCpuSeconds() {
    return computeMedian(cpuSeconds);
  }

  QueryMeasurement withRun(double runSeconds, Optional<Double> runCpuSeconds) {
    return new QueryMeasurement(
        status,
        Stream.concat(seconds.stream(), Stream.of(runSeconds)).toList(),
        Stream.concat(cpuSeconds.stream(), runCpuSeconds.stream()).toList(),
        detail);
  }

  QueryMeasurement withDetail(String newDetail) {
    return new QueryMeasurement(status, seconds, cpuSeconds, newDetail);
  }

  QueryMeasurement withMismatch(String difference) {
    return new QueryMeasurement(Status.DIFFERS, seconds, cpuSeconds, difference);
  }

  static Optional<Double> computeMedian(List<Double> values) {
    List<Double> sortedValues = values.stream().sorted().toList();
    int valueCount = sortedValues.size();
    return valueCount == 0
        ? Optional.empty()
        : Optional.of(
            (sortedValues.get((valueCount - 1) / 2) + sortedValues.get(valueCount / 2)) / 2);
  }
}
