package dev.sluice.bench.engine;

import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.Directories;
import dev.sluice.servers.LoopbackService;
import dev.sluice.servers.ProcessCommand;
import dev.sluice.servers.SparkDistribution;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A SQL client, which runs with Sluice or with stock Spark. */
public enum EngineClient {
  LAUNCHER,
  SERVER,
  SPARK_SQL,
  PYSPARK,
  BEELINE;

  private static final String PYSPARK_SCRIPT =
      """
      import sys
      from pyspark.sql import SparkSession
      spark = SparkSession.builder.getOrCreate()
      for statement in open(sys.argv[1]).read().split(";\\n")[:-1]:
          for row in spark.sql(statement).collect():
              print(*row)
      """;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public boolean runsOnStockSpark() {
    return this != LAUNCHER && this != SERVER;
  }

  /**
   * Runs the engine's setup statements and then {@code statements}, and returns the output lines.
   */
  public List<String> runWithSetup(
      EngineKind kind, BenchmarkDatabase source, List<String> statements)
      throws IOException, SQLException, InterruptedException {
    if (this == SERVER) {
      try (ServerEngine server = ServerEngine.startLauncher(source)) {
        return server.runStatements(statements);
      }
    }
    SparkEngineConfig config = new SparkEngineConfig(kind, source, EngineOptions.DEFAULT);
    List<String> allStatements = new ArrayList<>(config.createSetupStatements());
    allStatements.addAll(statements);
    return runScript(kind, config, allStatements);
  }

  /** Runs {@code statement} without the engine's setup statements. */
  public List<String> runWithoutSetup(EngineKind kind, BenchmarkDatabase source, String statement)
      throws IOException, InterruptedException {
    return runScript(
        kind, new SparkEngineConfig(kind, source, EngineOptions.DEFAULT), List.of(statement));
  }

  private List<String> runScript(EngineKind kind, SparkEngineConfig config, List<String> statements)
      throws IOException, InterruptedException {
    Path directory = Files.createTempDirectory("sluice-client-");
    try {
      Path script =
          Files.writeString(directory.resolve("run.sql"), String.join(";\n", statements) + ";\n");
      Map<String, String> settings = config.createSettings(directory);
      if (this == LAUNCHER) {
        settings.remove("spark.log.level");
        return runAndReadOutput(
            createLauncherCommand("sql", settings).with("--format", "csv", "-f", script),
            directory);
      }
      addDistributionSettings(settings, kind);
      return runInSparkDistribution(settings, script, directory);
    } finally {
      Directories.deleteRecursively(directory);
    }
  }

  private List<String> runInSparkDistribution(
      Map<String, String> settings, Path script, Path directory)
      throws IOException, InterruptedException {
    SparkDistribution spark = SparkDistribution.locate();
    if (this == SPARK_SQL) {
      return runAndReadOutput(
          spark.createApplicationCommand("spark-sql", settings).with("-f", script), directory);
    }
    if (this == PYSPARK) {
      Path pythonFile = Files.writeString(directory.resolve("run.py"), PYSPARK_SCRIPT);
      return runAndReadOutput(
          spark.createApplicationCommand("spark-submit", settings).with(pythonFile, script),
          directory);
    }
    Path serverDirectory = Files.createDirectory(directory.resolve("server"));
    try (LoopbackService server =
        LoopbackService.start(
            serverDirectory, port -> createThriftServerCommand(spark, port, settings))) {
      String url = "jdbc:hive2://" + DatabaseServer.HOST + ":" + server.getPort();
      return runAndReadOutput(
          spark
              .createScriptCommand("beeline")
              .with("-u", url, "-n", System.getProperty("user.name"), "-f", script)
              .with("--outputformat=tsv2", "--silent=true"),
          directory);
    }
  }

  /** Returns the command that runs this repository's launcher. */
  public static ProcessCommand createLauncherCommand() {
    return ProcessCommand.of(Path.of(System.getProperty("sluice.root"), "bin", "sluice"));
  }

  /** Adds the settings that a Spark distribution needs to run {@code kind}. */
  static void addDistributionSettings(Map<String, String> settings, EngineKind kind) {
    settings.put("spark.driver.extraClassPath", buildClassPath(kind));
    settings.put("spark.driver.extraJavaOptions", "");
    settings.put("spark.driver.memory", "4g");
  }

  /** Enables both JIT compilers, which the distribution's test configuration does not. */
  static ProcessCommand createThriftServerCommand(
      SparkDistribution spark, int port, Map<String, String> settings) {
    return spark
        .createThriftServerCommand(port, settings)
        .withVariables(Map.of("SPARK_DAEMON_JAVA_OPTS", ""));
  }

  static ProcessCommand createLauncherCommand(String subcommand, Map<String, String> settings) {
    return createLauncherCommand()
        .with(subcommand)
        .withAll(settings.entrySet().stream().map(setting -> "--conf=" + setting).toList());
  }

  private static String buildClassPath(EngineKind kind) {
    Path deltaJar =
        Path.of(System.getProperty("sluice.root"), "bench/target/clients/delta-spark_4.1_2.13.jar");
    Stream<String> libraries =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(jar -> jar.matches(".*/(delta|unitycatalog|postgresql)-[^/]*"))
            .map(jar -> jar.contains("/delta-spark_") ? deltaJar.toString() : jar);
    return Stream.concat(
            Stream.of(System.getProperty("sluice.jar")).filter(jar -> kind == EngineKind.SLUICE),
            libraries)
        .collect(Collectors.joining(File.pathSeparator));
  }

  private List<String> runAndReadOutput(ProcessCommand command, Path directory)
      throws IOException, InterruptedException {
    Path outputFile = directory.resolve("out");
    Path logFile = BenchmarkDatabase.getCacheDirectory().resolve(this + ".log");
    Process process =
        command
            .toProcessBuilder()
            .directory(directory.toFile())
            .redirectErrorStream(false)
            .redirectOutput(outputFile.toFile())
            .redirectError(logFile.toFile())
            .start();
    process.getOutputStream().close();
    if (process.waitFor() != 0) {
      throw new IOException(this + " failed. See " + logFile);
    }
    return Files.readAllLines(outputFile);
  }
}
