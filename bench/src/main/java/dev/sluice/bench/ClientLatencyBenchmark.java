package dev.sluice.bench;

import dev.sluice.bench.Workload.Query;
import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.data.DeltaTable;
import dev.sluice.bench.engine.EngineClient;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.QueryRequest;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Times one statement for each feature through each SQL client. */
record ClientLatencyBenchmark(BenchmarkDatabase source, List<Query> queries, int runCount) {
  private static final int WARMUP_RUN_COUNT = 2;
  private static final String COPY_TABLE = DeltaTable.SCHEMA + ".orders_copy";
  // A SQL script has no timer, so it selects a timestamp before and after each statement.
  private static final String TIMESTAMP_SQL =
      "SELECT concat('mark:', unix_millis(current_timestamp())) AS mark FROM VALUES 1";
  private static final Pattern TIMESTAMP_PATTERN = Pattern.compile("mark:(\\d+)");

  private record TimestampMarker(int lineIndex, long epochMillis) {}

  private record Timing(double seconds, List<String> resultLines) {}

  static Workload createWorkload() throws IOException {
    List<Query> queries = new ArrayList<>();
    queries.add(createQuery("look-up", "SELECT o_totalprice FROM orders WHERE o_orderkey = 7"));
    queries.add(createQuery("150000-rows", "SELECT c_custkey, c_name, c_acctbal FROM customer"));
    queries.add(
        createQuery(
            "pushed-join",
            "SELECT c_nationkey, count(*) FROM orders JOIN customer ON o_custkey = c_custkey GROUP BY 1"));
    queries.add(
        createQuery(
            "monthly-total",
            "SELECT date_format(o_orderdate, 'yyyy-MM'), sum(o_totalprice) FROM orders GROUP BY 1"));
    queries.add(
        createQuery(
            "copy",
            "CREATE OR REPLACE TABLE %s USING delta AS TABLE orders".formatted(COPY_TABLE)));
    queries.add(
        createQuery(
            "delta-aggregate",
            "SELECT o_orderpriority, count(DISTINCT o_custkey), sum(o_totalprice) FROM %s GROUP BY 1"
                .formatted(COPY_TABLE)));
    List<DeltaTable> deltaTables = new ArrayList<>();
    for (Workload workload :
        List.of(
            DynamicFilterWorkload.createRemoteJoin(DatabaseType.POSTGRESQL),
            DynamicFilterWorkload.createPrunedJoin(),
            DmlWorkload.createPrunedMerge())) {
      Query firstQuery = workload.queries().getFirst();
      queries.add(
          new Query(
              workload.name(),
              firstQuery.setupRequests(),
              firstQuery.timedRequest(),
              firstQuery.timedRequest()));
      workload.deltaTables().stream()
          .filter(table -> !deltaTables.contains(table))
          .forEach(deltaTables::add);
    }
    return new DynamicFilterWorkload(
        "clients", DatabaseType.POSTGRESQL, deltaTables, queries, List.of(), List.of());
  }

  private static Query createQuery(String name, String sql) {
    return new Query(name, QueryRequest.collect(sql));
  }

  void runAndReport() throws IOException, SQLException, InterruptedException {
    System.out.printf("Seconds, warm, median of %d.%n", runCount);
    System.out.printf("%-28s %8s %8s%n", "", EngineKind.SLUICE, EngineKind.TUNED);
    for (EngineClient client : EngineClient.values()) {
      List<Timing> sluiceTimings = measureClient(client, EngineKind.SLUICE);
      List<Timing> stockTimings =
          client.runsOnStockSpark() ? measureClient(client, EngineKind.TUNED) : List.of();
      for (int i = 0; i < sluiceTimings.size(); i++) {
        System.out.printf(
            "%-11s %-16s %8.2f%s%n",
            client,
            queries.get(i).name(),
            sluiceTimings.get(i).seconds,
            stockTimings.isEmpty()
                ? ""
                : formatComparison(sluiceTimings.get(i), stockTimings.get(i)));
      }
    }
  }

  private static String formatComparison(Timing sluiceTiming, Timing stockTiming) {
    return " %8.2f %7.2fx%s"
        .formatted(
            stockTiming.seconds,
            stockTiming.seconds / sluiceTiming.seconds,
            sluiceTiming.resultLines.equals(stockTiming.resultLines) ? "" : "  results differ");
  }

  private List<Timing> measureClient(EngineClient client, EngineKind kind)
      throws IOException, SQLException, InterruptedException {
    List<String> script = new ArrayList<>();
    for (int runIndex = 0; runIndex < WARMUP_RUN_COUNT + runCount; runIndex++) {
      for (Query query : queries) {
        query.setupRequests().forEach(reset -> script.add(reset.sql()));
        script.addAll(List.of(TIMESTAMP_SQL, query.timedRequest().sql(), TIMESTAMP_SQL));
      }
    }
    List<String> lines = client.runWithSetup(kind, source, script);
    List<TimestampMarker> markers = new ArrayList<>();
    for (int lineIndex = 0; lineIndex < lines.size(); lineIndex++) {
      Matcher matcher = TIMESTAMP_PATTERN.matcher(lines.get(lineIndex));
      if (matcher.find()) {
        markers.add(new TimestampMarker(lineIndex, Long.parseLong(matcher.group(1))));
      }
    }
    return IntStream.range(0, queries.size())
        .mapToObj(i -> computeTiming(i, markers, lines))
        .toList();
  }

  private Timing computeTiming(int queryIndex, List<TimestampMarker> markers, List<String> lines) {
    List<Double> seconds =
        IntStream.range(WARMUP_RUN_COUNT, WARMUP_RUN_COUNT + runCount)
            .map(runIndex -> 2 * (runIndex * queries.size() + queryIndex))
            .mapToObj(startIndex ->
                (markers.get(startIndex + 1).epochMillis - markers.get(startIndex).epochMillis)
                    / 1e3)
            .toList();
    List<String> resultLines =
        lines.subList(
            markers.get(2 * queryIndex).lineIndex + 1, markers.get(2 * queryIndex + 1).lineIndex);
    return new Timing(
        QueryMeasurement.computeMedian(seconds).orElseThrow(),
        resultLines.stream().sorted().toList());
  }
}
