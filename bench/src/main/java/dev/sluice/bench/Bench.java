package dev.sluice.bench;

import dev.sluice.bench.Workload.Query;
import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.bench.data.S3Copy;
import dev.sluice.bench.engine.Engine;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.EngineOptions;
import dev.sluice.bench.engine.QueryRequest;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;

/** The entry point of bench/run. */
@Command(
    name = "bench/run",
    description = "Runs Sluice, stock Spark and Trino side by side.",
    sortOptions = false,
    scope = ScopeType.INHERIT)
public final class Bench implements Callable<Integer> {
  @Parameters(paramLabel = "WORKLOAD", description = "By default, the two full scans.")
  private List<Workload> workloads = new ArrayList<>();

  @Option(names = "--scale", description = "Scale factor; default 1.", scope = ScopeType.INHERIT)
  private BigDecimal scale = BigDecimal.ONE;

  @Option(names = "--runs", description = "Number of timed runs, after one warm-up run; default 3.")
  private int runCount = 3;

  @Option(
      names = "--engines",
      split = ",",
      description = "Engines to run: ${COMPLETION-CANDIDATES}.")
  private List<EngineKind> engines = new ArrayList<>();

  @Option(names = "--queries", split = ",", description = "Queries to run, such as 2,17.")
  private List<String> queryNames = new ArrayList<>();

  @Option(
      names = "--file",
      description = "A script of queries that replace the workload's. Each follows a line: -- NAME")
  private @Nullable Path queryFile;

  @Option(names = "--timeout", description = "Timeout of one query, in seconds; default 120.")
  private int timeoutSeconds = 120;

  @Option(names = "--delay", description = "Milliseconds to add to each round trip to a database.")
  private int delayMillis;

  @Option(names = "--jvm", description = "An option for the engines' JVMs, as in --jvm=-Xmx2g.")
  private List<String> jvmOptions = new ArrayList<>();

  @Option(
      names = "--conf",
      description = "A Spark setting for the engine sluice only, as KEY=VALUE.")
  private Map<String, String> sluiceSettings = new LinkedHashMap<>();

  @Option(
      names = "--executors",
      description = "Runs Spark on this many executor processes, each with one core.")
  private int executorCount;

  @Option(
      names = "--s3",
      description = "Spark reads the Delta tables from an S3 server on loopback.")
  private boolean usesS3;

  @Option(names = "--explain", description = "Print Sluice's plans instead of measuring.")
  private boolean explainOnly;

  @Option(names = "--publish", description = "Save the results, and regenerate docs/figures.md.")
  private boolean shouldPublish;

  private Bench() {}

  public static void main(String[] arguments) {
    Locale.setDefault(Locale.ROOT);
    CommandLine commandLine = new CommandLine(new Bench());
    commandLine
        .getCommandSpec()
        .mixinStandardHelpOptions(true)
        .usageMessage()
        .footer(formatWorkloadNames());
    System.exit(
        commandLine
            .registerConverter(Workload.class, Bench::parseWorkload)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    if (shouldPublish && (!queryNames.isEmpty() || queryFile != null)) {
      throw new CommandLine.ParameterException(
          new CommandLine(this),
          "--publish requires complete workloads, so it cannot be combined with --queries or --file");
    }
    if (shouldPublish && (!sluiceSettings.isEmpty() || executorCount > 0 || usesS3)) {
      throw new CommandLine.ParameterException(
          new CommandLine(this),
          "--publish requires the default settings, so it cannot be combined with --conf,"
              + " --executors or --s3");
    }
    boolean allCorrect = true;
    for (Workload workload : getWorkloadsOrDefault(workloads)) {
      List<Query> queries = selectQueries(workload);
      try (BenchmarkDatabase source = openDatabase(workload);
          S3Copy s3Copy = usesS3 ? S3Copy.upload(source) : null) {
        Function<EngineKind, EngineOptions> optionsByEngine =
            engineKind ->
                new EngineOptions(
                    getJvmOptions(workload, engineKind),
                    executorCount,
                    Optional.ofNullable(s3Copy));
        if (explainOnly) {
          printPlans(workload, source, queries, optionsByEngine.apply(EngineKind.SLUICE));
          continue;
        }
        List<EngineKind> engineKinds = engines.isEmpty() ? workload.engines() : engines;
        Map<EngineKind, EngineRun> engineRuns =
            runEngines(workload, source, queries, engineKinds, optionsByEngine);
        WorkloadMeasurements measurements =
            ResultVerifier.verifyResults(workload.name(), queries, engineRuns);
        BenchmarkResult result =
            BenchmarkResult.createForLocalMachine(scale, runCount, delayMillis, measurements);
        result.printReport(System.out);
        allCorrect &=
            engineRuns.keySet().containsAll(engineKinds) && measurements.isSluiceCorrect();
        if (shouldPublish) {
          createPublisher().publishResult(result);
        }
      }
    }
    return allCorrect ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  @Command(
      name = "start-up",
      description = "Compares the startup time of the launcher and spark-sql.")
  void measureStartup() throws IOException, SQLException, InterruptedException {
    try (BenchmarkDatabase source = openDatabase(ClientLatencyBenchmark.createWorkload())) {
      new StartupBenchmark(source, runCount).runAndReport();
    }
  }

  @Command(
      name = "clients",
      description =
          "Times each feature through the launcher, its server, spark-sql, PySpark and beeline.")
  void measureClients() throws IOException, SQLException, InterruptedException {
    Workload workload = ClientLatencyBenchmark.createWorkload();
    try (BenchmarkDatabase source = openDatabase(workload)) {
      new ClientLatencyBenchmark(source, workload.queries(), runCount).runAndReport();
    }
  }

  @Command(
      name = "server",
      description = "Times the launcher's server against Spark in process and the Thrift server.")
  int measureServer() throws IOException, SQLException {
    try (BenchmarkDatabase source = openDatabase(ServerBenchmark.createWorkload())) {
      return new ServerBenchmark(source, runCount).runAndReport() ? ExitCode.OK : ExitCode.SOFTWARE;
    }
  }

  @Command(name = "redraw", description = "Regenerates docs/figures.md from the saved results.")
  void regenerateFigures() throws IOException {
    createPublisher().writeFigures();
  }

  @Command(name = "show", description = "Prints the saved times and errors of each query.")
  void showResults(
      @Parameters(paramLabel = "WORKLOAD", arity = "1..*") List<Workload> selectedWorkloads)
      throws IOException {
    List<String> names = selectedWorkloads.stream().map(Workload::name).toList();
    createPublisher().readResults().stream()
        .filter(result -> names.contains(result.measurements().workload()))
        .forEach(result -> result.printReport(System.out));
  }

  private static ResultPublisher createPublisher() {
    return new ResultPublisher(Path.of(System.getProperty("sluice.root")));
  }

  @Command(name = "load", description = "Generates the workloads' data without measuring.")
  void loadData(@Parameters(paramLabel = "WORKLOAD") @Nullable List<Workload> selectedWorkloads)
      throws IOException, SQLException {
    for (Workload workload : getWorkloadsOrDefault(selectedWorkloads)) {
      openDatabase(workload).close();
    }
  }

  @Command(
      name = "serve",
      description = "Runs the workloads' servers until Ctrl-C, for manual profiling.")
  void serveDatabases(
      @Parameters(paramLabel = "WORKLOAD") @Nullable List<Workload> selectedWorkloads)
      throws IOException, SQLException, InterruptedException {
    Map<String, Workload> workloadBySource = new LinkedHashMap<>();
    getWorkloadsOrDefault(selectedWorkloads)
        .forEach(workload ->
            workloadBySource.put(workload.schema() + " " + workload.databaseType(), workload));
    for (Workload workload : workloadBySource.values()) {
      BenchmarkDatabase source = openDatabase(workload);
      System.out.printf(
          "%s user=%s password=%s%n",
          source.getUrl(), source.server().getUser(), source.server().getPassword());
    }
    new CountDownLatch(1).await();
  }

  private Map<EngineKind, EngineRun> runEngines(
      Workload workload,
      BenchmarkDatabase source,
      List<Query> queries,
      List<EngineKind> engineKinds,
      Function<EngineKind, EngineOptions> optionsByEngine)
      throws InterruptedException {
    Map<EngineKind, EngineRun> engineRuns = new LinkedHashMap<>();
    for (EngineKind engineKind : engineKinds) {
      try {
        EngineRun engineRun =
            new EngineRun(
                workload, engineKind, source, optionsByEngine.apply(engineKind), timeoutSeconds);
        engineRun.runQueries(
            engineKind == EngineKind.SLUICE
                ? queries
                : queries.stream().map(workload::adaptForBaseline).toList(),
            engineKind == EngineKind.LOCAL ? 0 : runCount);
        engineRuns.put(engineKind, engineRun);
      } catch (IOException | SQLException e) {
        System.out.println(engineKind + " is skipped. " + e.getMessage());
      }
    }
    return engineRuns;
  }

  private void printPlans(
      Workload workload, BenchmarkDatabase source, List<Query> queries, EngineOptions options)
      throws IOException, SQLException {
    try (Engine sluice = EngineKind.SLUICE.startEngine(source, options)) {
      for (Query query : queries) {
        QueryRequest explainRequest =
            QueryRequest.collect("EXPLAIN FORMATTED " + query.timedRequest().sql());
        System.out.printf(
            "-- %s %s%n%s%n",
            workload.name(),
            query.name(),
            sluice.execute(explainRequest).rows().getFirst().getFirst());
      }
    }
  }

  private BenchmarkDatabase openDatabase(Workload workload) throws IOException, SQLException {
    BenchmarkDatabase source =
        BenchmarkDatabase.open(
            workload.databaseType(),
            workload.schema(),
            scale,
            workload.deltaTables(),
            workload.getMariaDbTables(),
            Duration.ofMillis(delayMillis));
    if (!source.deltaTables().stream().allMatch(table -> table.exists(source))) {
      System.err.println("Generating the Delta tables");
      // A Spark engine creates the missing tables at startup.
      EngineKind.SLUICE.startEngine(source, EngineOptions.DEFAULT).close();
    }
    return source;
  }

  private List<String> getJvmOptions(Workload workload, EngineKind engineKind) {
    List<String> options = new ArrayList<>(workload.getJvmOptions(engineKind));
    options.addAll(jvmOptions);
    if (engineKind == EngineKind.SLUICE) {
      sluiceSettings.forEach((key, value) -> options.add("-D" + key + "=" + value));
    }
    return options;
  }

  private List<Query> selectQueries(Workload workload) throws IOException {
    List<Query> allQueries =
        queryFile == null
            ? workload.queries()
            : NamedQueries.parseScript(Files.readString(queryFile));
    if (allQueries.isEmpty()) {
      throw new CommandLine.ParameterException(
          new CommandLine(this), queryFile + " has no statement that follows a line: -- NAME");
    }
    List<String> names = allQueries.stream().map(Query::name).toList();
    if (!names.containsAll(queryNames)) {
      throw new CommandLine.ParameterException(
          new CommandLine(this),
          workload.name() + " has only these values for --queries: " + String.join(",", names));
    }
    return allQueries.stream()
        .filter(query -> queryNames.isEmpty() || queryNames.contains(query.name()))
        .toList();
  }

  private static List<Workload> getWorkloadsOrDefault(@Nullable List<Workload> selectedWorkloads) {
    return selectedWorkloads == null || selectedWorkloads.isEmpty()
        ? Workload.getAll().stream().filter(FullScanWorkload.class::isInstance).toList()
        : selectedWorkloads;
  }

  private static Workload parseWorkload(String name) {
    return Workload.getAll().stream()
        .filter(workload -> workload.name().equals(name))
        .findFirst()
        .orElseThrow(() ->
            new TypeConversionException(
                "Unknown workload: " + name + ". " + formatWorkloadNames()));
  }

  private static String formatWorkloadNames() {
    return "Workloads: "
        + String.join(", ", Workload.getAll().stream().map(Workload::name).toList());
  }
}
