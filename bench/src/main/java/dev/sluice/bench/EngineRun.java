package dev.sluice.bench;

import dev.sluice.bench.QueryMeasurement.Status;
import dev.sluice.bench.Workload.Query;
import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.bench.engine.Engine;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.EngineOptions;
import dev.sluice.bench.engine.QueryRequest;
import dev.sluice.bench.engine.ResultRows;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

/** One engine's run of a workload: a warm-up pass that collects results, then timed passes. */
final class EngineRun {
  private final Workload workload;
  private final EngineKind kind;
  private final BenchmarkDatabase source;
  private final EngineOptions options;
  private final int timeoutSeconds;
  private final Map<String, QueryMeasurement> measurements = new LinkedHashMap<>();
  private final Map<String, ResultRows> results = new HashMap<>();
  private Engine engine;

  EngineRun(
      Workload workload,
      EngineKind kind,
      BenchmarkDatabase source,
      EngineOptions options,
      int timeoutSeconds)
      throws IOException, SQLException {
    this.workload = workload;
    this.kind = kind;
    this.source = source;
    this.options = options;
    this.timeoutSeconds = timeoutSeconds;
    this.engine = kind.startEngine(source, options);
  }

  void runQueries(List<Query> queries, int runCount)
      throws IOException, SQLException, InterruptedException {
    try {
      if (kind == EngineKind.SLUICE) {
        workload.prepareSluice(engine, source);
      }
      long warmUpStartNanos = System.nanoTime();
      for (Query query : queries) {
        measurements.put(query.name(), new QueryMeasurement(Status.DONE, List.of(), List.of(), ""));
        if (!query.timedRequest().equals(query.verificationRequest())
            && (runCount > 0 || !query.setupRequests().isEmpty())) {
          runSetup(query);
          tryExecute(query, query.timedRequest());
        }
        tryExecute(query, query.verificationRequest())
            .ifPresent(result -> results.put(query.name(), result));
        if (kind == EngineKind.SLUICE && results.containsKey(query.name())) {
          describeLastPlan().ifPresent(detail -> recordDetail(query, detail));
        }
      }
      System.err.printf(
          "%s: the warm-up took %.2f s%n", kind, (System.nanoTime() - warmUpStartNanos) / 1e9);
      for (int runNumber = 1; runNumber <= runCount; runNumber++) {
        long startNanos = System.nanoTime();
        for (Query query : queries) {
          measureQuery(query);
        }
        System.err.printf(
            "%s: run %d took %.2f s%n", kind, runNumber, (System.nanoTime() - startNanos) / 1e9);
      }
    } finally {
      stopEngine();
    }
  }

  Map<String, QueryMeasurement> getMeasurements() {
    return measurements;
  }

  Optional<ResultRows> getResult(Query query) {
    return Optional.ofNullable(results.get(query.name()));
  }

  private Optional<String> describeLastPlan() throws IOException, SQLException {
    if (workload.goals().stream().anyMatch(PushdownGoal.class::isInstance)) {
      return Optional.of(PushdownGoal.describePlan(fetchLastPlan()));
    }
    return source.deltaTables().isEmpty()
        ? Optional.empty()
        : describeSkippedFiles(fetchLastPlan());
  }

  private String fetchLastPlan() throws IOException, SQLException {
    return engine
        .execute(new QueryRequest(QueryRequest.Mode.LAST_PLAN, ""))
        .rows()
        .getFirst()
        .getFirst()
        .toString();
  }

  private void recordDetail(Query query, String detail) {
    measurements.computeIfPresent(
        query.name(), (name, measurement) -> measurement.withDetail(detail));
  }

  private static Optional<String> describeSkippedFiles(String plan) {
    long prunedFileCount = sumFileMetric(plan, "pruned");
    long totalFileCount = prunedFileCount + sumFileMetric(plan, "kept");
    return totalFileCount == 0
        ? Optional.empty()
        : Optional.of("skipped " + prunedFileCount + " of " + totalFileCount + " files");
  }

  private static long sumFileMetric(String plan, String metricName) {
    return Pattern.compile("Files " + metricName + ": (\\d+)")
        .matcher(plan)
        .results()
        .mapToLong(match -> Long.parseLong(match.group(1)))
        .sum();
  }

  private void runSetup(Query query) throws IOException, SQLException, InterruptedException {
    for (String sql : query.remoteSetupStatements()) {
      try (Connection connection = source.connect();
          Statement statement = connection.createStatement()) {
        statement.execute(sql);
      }
    }
    String loginOptions = source.optionalServer().isPresent() ? source.getLoginOptions() : "";
    for (QueryRequest setupRequest : query.setupRequests()) {
      tryExecute(
          query,
          new QueryRequest(
              setupRequest.mode(), setupRequest.sql().replace(Query.LOGIN_OPTIONS, loginOptions)));
    }
  }

  private void measureQuery(Query query) throws IOException, SQLException, InterruptedException {
    runSetup(query);
    Duration cpuBefore = engine.getCpuTime().orElse(Duration.ZERO);
    Instant startTime = Instant.now();
    long startNanos = System.nanoTime();
    Optional<ResultRows> result = tryExecute(query, query.timedRequest());
    if (result.isPresent()) {
      double seconds = (System.nanoTime() - startNanos) / 1e9;
      Optional<Double> cpuSeconds =
          engine.getCpuTime().map(cpuAfter -> cpuAfter.minus(cpuBefore).toNanos() / 1e9);
      measurements.computeIfPresent(
          query.name(), (name, measurement) -> measurement.withRun(seconds, cpuSeconds));
      if (kind == EngineKind.SLUICE) {
        workload
            .describeSluiceRun(result.get(), source, startTime)
            .ifPresent(detail -> recordDetail(query, detail));
      }
    }
  }

  /** Executes {@code request}, unless {@code query} has already failed or timed out. */
  private Optional<ResultRows> tryExecute(Query query, QueryRequest request)
      throws IOException, SQLException, InterruptedException {
    QueryMeasurement measurement = measurements.get(query.name());
    if (measurement != null && measurement.status() != Status.DONE) {
      return Optional.empty();
    }
    Engine currentEngine = engine;
    FutureTask<ResultRows> task = new FutureTask<>(() -> currentEngine.execute(request));
    new Thread(task).start();
    try {
      return Optional.of(task.get(timeoutSeconds, TimeUnit.SECONDS));
    } catch (TimeoutException e) {
      List<Double> recordedSeconds = List.of((double) timeoutSeconds);
      measurements.put(
          query.name(),
          new QueryMeasurement(Status.TIMED_OUT, recordedSeconds, List.of(), "timed out"));
      restartEngine();
    } catch (ExecutionException e) {
      String errorMessage = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
      measurements.put(
          query.name(), new QueryMeasurement(Status.FAILED, List.of(), List.of(), errorMessage));
      if (!(e.getCause() instanceof SQLException)) {
        restartEngine();
      }
    }
    return Optional.empty();
  }

  private void restartEngine() throws IOException, SQLException {
    stopEngine();
    engine = kind.startEngine(source, options);
  }

  private void stopEngine() throws IOException, SQLException {
    engine.close();
    for (BenchmarkDatabase database : source.getAllDatabases()) {
      database.terminateSessions();
    }
  }
}
