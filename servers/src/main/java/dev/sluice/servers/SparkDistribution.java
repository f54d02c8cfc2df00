package dev.sluice.servers;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Driver;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An installed Spark distribution. Creates commands that run its scripts on loopback. */
public record SparkDistribution(Path home) {
  /** JVM options for short-lived processes, which finish sooner with the C1 compiler alone. */
  public static final String JAVA_OPTIONS =
      "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC";

  private static final String PYSPARK_PACKAGE = "pyspark=4.1.2";
  private static final String PYTHON_VERSION = "3.13";
  private static final Pattern JAVA_17_OR_21 = Pattern.compile("JAVA_VERSION=\"(17|21)\\b");

  /**
   * Returns the distribution in {@code SPARK_HOME}, or else conda-forge's, downloaded into the
   * cache.
   */
  public static synchronized SparkDistribution locate() {
    String sparkHome = System.getenv().getOrDefault("SPARK_HOME", "");
    if (!sparkHome.isEmpty()) {
      return new SparkDistribution(Path.of(sparkHome).toAbsolutePath());
    }
    Path prefix = Directories.getCacheDirectory().resolve(PYSPARK_PACKAGE.replace('=', '-'));
    Path completionMarker = prefix.resolve("finished");
    try {
      if (!Files.exists(completionMarker)) {
        Directories.deleteRecursively(prefix);
        ProcessCommand.of("micromamba", "create", "--yes", "--quiet", "--prefix", prefix)
            .with(
                "--override-channels",
                "--channel",
                "conda-forge",
                PYSPARK_PACKAGE,
                "python=" + PYTHON_VERSION)
            .with("grpcio", "grpcio-status", "googleapis-common-protos", "zstandard")
            .run();
        Files.createFile(completionMarker);
      }
    } catch (IOException e) {
      throw new ServerUnavailableException(
          "Set SPARK_HOME, or install micromamba to download Spark. " + e.getMessage(), e);
    }
    return new SparkDistribution(
        prefix.resolve("lib/python" + PYTHON_VERSION + "/site-packages/pyspark"));
  }

  /**
   * Returns {@code PYSPARK_PYTHON}, else the Python that contains this distribution, else {@code
   * python3}.
   */
  public String getPythonExecutable() {
    Path bundledPython = home.resolve("../../../../bin/python").normalize();
    return System.getenv()
        .getOrDefault(
            "PYSPARK_PYTHON",
            Files.isExecutable(bundledPython) ? bundledPython.toString() : "python3");
  }

  /** Returns a command that runs the script {@code bin/<name>}. */
  public ProcessCommand createScriptCommand(String name) {
    return ProcessCommand.of("bash", home.resolve("bin").resolve(name))
        .withVariables(
            Map.of(
                "SPARK_HOME",
                home.toString(),
                "JAVA_HOME",
                findCompatibleJdk(),
                "SPARK_LOCAL_IP",
                DatabaseServer.HOST,
                "SPARK_SCALA_VERSION",
                "2.13",
                "SPARK_LAUNCHER_OPTS",
                JAVA_OPTIONS,
                "SPARK_DAEMON_JAVA_OPTS",
                JAVA_OPTIONS,
                "SPARK_BEELINE_OPTS",
                JAVA_OPTIONS,
                "PYSPARK_PYTHON",
                getPythonExecutable(),
                "LC_ALL",
                "C.UTF-8"));
  }

  /** Returns the home of a JDK 17 or 21, because Spark 4.1 fails on this JVM's Java version. */
  public static String findCompatibleJdk() {
    String javaHome = System.getenv().getOrDefault("SPARK_JAVA_HOME", "");
    if (!javaHome.isEmpty()) {
      return javaHome;
    }
    String errorMessage = "Spark 4.1 needs Java 17 or 21. Set SPARK_JAVA_HOME to one.";
    try (Stream<Path> jdkDirectories = Files.list(Path.of("/usr/lib/jvm"))) {
      for (Path jdk : jdkDirectories.sorted().toList()) {
        Path releaseFile = jdk.resolve("release");
        if (Files.exists(releaseFile)
            && JAVA_17_OR_21.matcher(Files.readString(releaseFile)).find()) {
          return jdk.toString();
        }
      }
    } catch (IOException e) {
      throw new ServerUnavailableException(errorMessage, e);
    }
    throw new ServerUnavailableException(errorMessage, null);
  }

  /**
   * Returns a command that starts a Spark driver with {@code scriptName}, such as {@code
   * spark-submit}.
   */
  public ProcessCommand createApplicationCommand(String scriptName, Map<String, String> settings) {
    Map<String, String> mergedSettings = new TreeMap<>(settings);
    mergedSettings.put("spark.driver.host", DatabaseServer.HOST);
    mergedSettings.put("spark.connect.grpc.binding.address", DatabaseServer.HOST);
    mergedSettings.putIfAbsent("spark.driver.extraJavaOptions", JAVA_OPTIONS);
    List<String> options =
        mergedSettings.entrySet().stream()
            .flatMap(setting -> Stream.of("--conf", setting.getKey() + "=" + setting.getValue()))
            .toList();
    return createScriptCommand(scriptName).withAll(options);
  }

  public ProcessCommand createThriftServerCommand(int port, Map<String, String> settings) {
    return createApplicationCommand("spark-submit", settings)
        .with("--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2")
        .with("spark-internal")
        .with("--hiveconf", "hive.server2.thrift.bind.host=" + DatabaseServer.HOST)
        .with("--hiveconf", "hive.server2.thrift.port=" + port);
  }

  /** Loads the JDBC driver of the Thrift server, in its own class loader. */
  public Driver loadHiveDriver() {
    try (Stream<Path> files = Files.list(home.resolve("jars"))) {
      List<URL> jars = new ArrayList<>();
      for (Path jar : files.sorted().toList()) {
        jars.add(jar.toUri().toURL());
      }
      ClassLoader loader =
          new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
      return ServiceLoader.load(Driver.class, loader).stream()
          .filter(provider -> provider.type().getName().equals("org.apache.hive.jdbc.HiveDriver"))
          .findFirst()
          .orElseThrow()
          .get();
    } catch (IOException | NoSuchElementException e) {
      throw new IllegalStateException("The distribution has no Hive driver.", e);
    }
  }
}
