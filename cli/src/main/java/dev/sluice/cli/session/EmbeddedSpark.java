package dev.sluice.cli.session;

import static java.util.stream.Collectors.joining;

import dev.sluice.common.redact.CredentialScanner;
import dev.sluice.common.redact.StartupSettings;
import dev.sluice.servers.DatabaseServer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.apache.spark.internal.config.package$;
import org.apache.spark.sql.SparkSession;

/** A Spark session with Delta and Sluice. The user's settings override the launcher's defaults. */
public final class EmbeddedSpark implements AutoCloseable {
  public static final String HOME = LauncherSettings.HOME;
  private static final String MASTER = LauncherSettings.MASTER;
  private static final String REDACTION_REGEX = "spark.redaction.regex";
  private static final Pattern NON_SPARK_JAR =
      Pattern.compile(
          "(^|/)((sluice|delta|postgresql|mariadb|hadoop-(aws|azure|gcp)|reactive-streams"
              + "|duckdb_jdbc|arrow-c-data)-|drivers/)[^/]*\\.jar$");

  private final Path home;
  private final SparkSession session;

  public EmbeddedSpark(Map<String, String> userSettings) {
    home = LauncherSettings.resolveHome(userSettings);
    Map<String, String> settings = createSettings(home, userSettings);
    String defaultRegex = package$.MODULE$.SECRET_REDACTION_PATTERN().defaultValueString();
    // The extension's own check runs only after Spark has written the settings to the event log.
    StartupSettings.checkEventLogRedaction(settings, defaultRegex);
    redactCredentials(settings, defaultRegex);
    // Spark lists the command line in the event log and the UI, and it may contain a statement.
    System.clearProperty("sun.java.command");
    SparkSession.Builder builder = SparkSession.builder();
    settings.forEach(builder::config);
    session = builder.getOrCreate();
  }

  public Path getHome() {
    return home;
  }

  public SparkSession getSession() {
    return session;
  }

  @Override
  public void close() {
    session.stop();
  }

  /** Extends Spark's redaction to every setting with a credential, such as an Azure account key. */
  private static void redactCredentials(Map<String, String> settings, String defaultRegex) {
    String names =
        settings.entrySet().stream()
            .filter(setting -> CredentialScanner.findInSetting(setting).findAny().isPresent())
            .map(Map.Entry::getKey)
            .sorted()
            // Spark also lists the setting among Hadoop's properties, without the prefix.
            .map(name -> "|" + Pattern.quote(name.replaceFirst("^spark\\.hadoop\\.", "")))
            .collect(joining());
    if (!names.isEmpty()) {
      settings.put(
          REDACTION_REGEX,
          "(?:" + settings.getOrDefault(REDACTION_REGEX, defaultRegex) + ")" + names);
    }
  }

  private static Map<String, String> createSettings(Path home, Map<String, String> userSettings) {
    Map<String, String> settings = new HashMap<>();
    settings.put("spark.app.name", "Sluice");
    settings.put(
        LauncherSettings.EXTENSIONS, String.join(",", LauncherSettings.REQUIRED_EXTENSIONS));
    settings.put(
        "spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog");
    settings.put("spark.sql.catalog.main", "dev.sluice.LakehouseCatalog");
    settings.put("spark.sql.catalog.main.location", home.resolve("lakehouse").toString());
    settings.put("spark.sql.defaultCatalog", "main");
    settings.put("spark.sql.sources.default", "delta");
    settings.put("spark.sql.warehouse.dir", home.resolve("warehouse").toString());
    settings.put("spark.hadoop.fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem");
    settings.put("spark.sluice.fileReaders.enabled", "true");
    settings.put("spark.ui.enabled", "false");
    settings.put("spark.sql.codegen.cache.maxEntries", "2000");
    settings.putAll(
        userSettings.getOrDefault(MASTER, "local").startsWith("local")
            ? createLocalSettings()
            : createClusterSettings());
    settings.putAll(userSettings);
    settings.put(HOME, home.toString());
    return settings;
  }

  /** Spark's defaults start hundreds of small tasks, which only a cluster runs in parallel. */
  private static Map<String, String> createLocalSettings() {
    int coreCount = Runtime.getRuntime().availableProcessors();
    return Map.of(
        MASTER,
        "local[*]",
        "spark.driver.host",
        DatabaseServer.HOST,
        "spark.driver.bindAddress",
        DatabaseServer.HOST,
        "spark.sql.shuffle.partitions",
        String.valueOf(2 * coreCount),
        "spark.databricks.delta.snapshotPartitions",
        String.valueOf(coreCount),
        "spark.sql.sources.parallelPartitionDiscovery.parallelism",
        String.valueOf(coreCount));
  }

  /** Executors have Spark's jars, and need the launcher's other jars. */
  private static Map<String, String> createClusterSettings() {
    return Map.of(
        "spark.jars",
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(NON_SPARK_JAR.asPredicate().or(EmbeddedSpark::isPartOfAwsSdk))
            .map(jar -> Path.of(jar).toUri().toString())
            .collect(joining(",")));
  }

  /** The SDK's jars have generic names, such as {@code utils} and {@code auth}. */
  private static boolean isPartOfAwsSdk(String jar) {
    try (ZipFile archive = new ZipFile(jar)) {
      return archive.getEntry("software/amazon/") != null;
    } catch (IOException notAJar) {
      return false;
    }
  }
}
