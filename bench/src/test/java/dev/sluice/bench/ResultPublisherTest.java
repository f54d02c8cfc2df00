package dev.sluice.bench;

import static dev.sluice.bench.engine.EngineKind.SLUICE;
import static dev.sluice.bench.engine.EngineKind.TUNED;
import static dev.sluice.bench.engine.EngineKind.UNSPLIT;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResultPublisherTest {
  @TempDir Path repositoryRoot;

  @Test
  void replacesOnlyResultOfSameWorkload() throws IOException {
    new ResultPublisher(repositoryRoot).publishResult(createResult("pruned-join", 1));
    new ResultPublisher(repositoryRoot).publishResult(createResult("keys-mariadb", 4));
    new ResultPublisher(repositoryRoot).publishResult(createResult("pruned-join", 2));

    assertThat(repositoryRoot.resolve("docs/figures.md"))
        .content()
        .containsSubsequence(
            "| keys-mariadb | 1 | 4.00 | 2.00x", "| pruned-join | 1 | 2.00 | 4.00x")
        .doesNotContain("| 8.00x");
    assertThat(repositoryRoot.resolve("docs/speed.svg")).content().contains(">2.0x<", ">4.0x<");
  }

  /** Returns a result in which the faster of stock Spark's two configurations takes 8 seconds. */
  private static BenchmarkResult createResult(String workload, double seconds) {
    WorkloadMeasurements measurements =
        new WorkloadMeasurements(
            workload,
            List.of("q"),
            Map.of(
                SLUICE,
                createMeasurements(seconds),
                TUNED,
                createMeasurements(12),
                UNSPLIT,
                createMeasurements(8)),
            Map.of("q", TUNED));
    return BenchmarkResult.createForLocalMachine(BigDecimal.ONE, 1, 0, measurements);
  }

  private static Map<String, QueryMeasurement> createMeasurements(double seconds) {
    return Map.of(
        "q", new QueryMeasurement(QueryMeasurement.Status.DONE, List.of(seconds), List.of(), ""));
  }
}
