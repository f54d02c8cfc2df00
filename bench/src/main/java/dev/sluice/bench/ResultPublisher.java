package dev.sluice.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Saves each workload's latest result in the repository, and generates docs/figures.md from them.
 */
record ResultPublisher(Path repositoryRoot) {
  private static final ObjectMapper JSON = new ObjectMapper();

  void publishResult(BenchmarkResult result) throws IOException {
    Path resultsDirectory = Files.createDirectories(repositoryRoot.resolve("bench/results"));
    JSON.writeValue(resultsDirectory.resolve(result.getName() + ".json").toFile(), result);
    writeFigures();
  }

  void writeFigures() throws IOException {
    List<String> workloadOrder = Workload.getAll().stream().map(Workload::name).toList();
    List<BenchmarkResult> results = readResults();
    results.sort(
        Comparator.<BenchmarkResult>comparingInt(
                result -> workloadOrder.indexOf(result.measurements().workload()))
            .thenComparingInt(BenchmarkResult::delayMillis));
    Path docsDirectory = Files.createDirectories(repositoryRoot.resolve("docs"));
    Files.writeString(docsDirectory.resolve("speed.svg"), SpeedupChart.render(results));
    Files.writeString(
        docsDirectory.resolve("figures.md"), FiguresPage.formatPage(results) + formatTextReports());
  }

  List<BenchmarkResult> readResults() throws IOException {
    List<BenchmarkResult> results = new ArrayList<>();
    for (Path file : listResultFiles(".json")) {
      results.add(JSON.readValue(file.toFile(), BenchmarkResult.class));
    }
    return results;
  }

  private List<Path> listResultFiles(String suffix) throws IOException {
    try (Stream<Path> files = Files.list(repositoryRoot.resolve("bench/results"))) {
      return files.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
    }
  }

  /** Returns a section with the saved output of each benchmark that is not a workload. */
  private String formatTextReports() throws IOException {
    StringBuilder sections = new StringBuilder();
    for (Path file : listResultFiles(".txt")) {
      String name = file.getFileName().toString().replace(".txt", "");
      sections.append("\n## %s\n\n```text\n%s```\n".formatted(name, Files.readString(file)));
    }
    return sections.toString();
  }
}
