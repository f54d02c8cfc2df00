package dev.sluice.system;

import static dev.sluice.servers.DatabaseServer.HOST;

import dev.sluice.servers.LoopbackService;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Driver;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;

/**
 * One long-lived application on the cluster that serves both Thrift and Spark Connect, with a Hive
 * metastore as its session catalog.
 */
final class SharedServer {
  static final Path HOME = Cluster.RUN_DIRECTORY.resolve("home");

  /**
   * Environment variables for Spark drivers only, so no executor can locate the home or resolve the
   * secret.
   */
  static final Map<String, String> DRIVER_VARIABLES =
      Map.of(
          "SLUICE_HOME",
          HOME.toString(),
          "SLUICE_SECRET_SHOP_PASSWORD",
          ShopSchema.CANARY_PASSWORD);

  static final int MAX_CONNECTIONS = 3;

  /** A startup credential whose key Spark's default redaction pattern does not match. */
  static final String PROXY_PASSWORD = "goldfinch-4711";

  private static final int CONNECT_PORT = LoopbackService.findFreePort();
  private static final int UI_PORT = LoopbackService.findFreePort();
  private static final Driver HIVE_DRIVER = Cluster.SPARK.loadHiveDriver();
  private static final LoopbackService SERVER = startServer();

  static {
    try (SqlSession admin = connect()) {
      admin.executeAll(
          formatCreateConnection(
              "pg", ShopSchema.POSTGRESQL, "secret('shop', 'password')", MAX_CONNECTIONS),
          "CREATE FOREIGN CATALOG pg USING CONNECTION pg OPTIONS (database 'shop')",
          formatCreateConnection(
              "my", ShopSchema.MARIADB, "'" + ShopSchema.CANARY_PASSWORD + "'", MAX_CONNECTIONS),
          "CREATE FOREIGN CATALOG my USING CONNECTION my",
          "CREATE CATALOG lake MANAGED LOCATION '" + Cluster.getHdfsUri("/lake") + "'");
      Path driverJar = Jars.findByPrefix("mariadb-java-client").get(0);
      Files.copy(driverJar, Cluster.getDirectory("home/drivers").resolve(driverJar.getFileName()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private SharedServer() {}

  static String formatCreateConnection(
      String name, ShopSchema shop, String password, int maxConnections) {
    return "CREATE CONNECTION %s TYPE %s OPTIONS (host '%s', port '%d', user 'reader', password %s, max_connections %d)"
        .formatted(
            name,
            shop == ShopSchema.POSTGRESQL ? "postgresql" : "mysql",
            HOST,
            shop.getServer().getPort(),
            password,
            maxConnections);
  }

  static String getJdbcUrl() {
    return "jdbc:hive2://"
        + HOST
        + ":"
        + SERVER.getPort()
        + "/;user="
        + System.getProperty("user.name");
  }

  static SqlSession connect() {
    return SqlSession.open(() -> HIVE_DRIVER.connect(getJdbcUrl(), new Properties()));
  }

  static String getSparkConnectUrl() {
    return "sc://" + HOST + ":" + CONNECT_PORT;
  }

  static String getUiUrl() {
    return "http://" + HOST + ":" + UI_PORT;
  }

  private static LoopbackService startServer() {
    Path barrierJar =
        Jars.createSingleClassJar(
            TaskBarrier.class, Cluster.getDirectory("jars").resolve("barrier.jar"));
    List<Path> jars = new ArrayList<>(List.of(Jars.getSluiceJar(), barrierJar));
    jars.addAll(Jars.findByPrefix("duckdb_jdbc-", "arrow-c-data-"));
    Map<String, String> settings = Cluster.createApplicationSettings("server", jars);
    // The Thrift server's own threads do not see the classes of --jars.
    settings.put(
        "spark.driver.extraClassPath", settings.get("spark.jars").replace(",", File.pathSeparator));
    settings.put("spark.plugins", "org.apache.spark.sql.connect.SparkConnectPlugin");
    settings.put("spark.connect.grpc.binding.port", Integer.toString(CONNECT_PORT));
    settings.put("spark.ui.enabled", "true");
    settings.put("spark.ui.port", Integer.toString(UI_PORT));
    // The UI's history would otherwise grow during most of the soak test.
    Stream.of("ui.retainedJobs", "ui.retainedStages", "sql.ui.retainedExecutions")
        .forEach(key -> settings.put("spark." + key, "100"));
    settings.put("spark.sql.catalog.started", "dev.sluice.ForeignCatalog");
    settings.put("spark.sql.catalog.started.url", ShopSchema.POSTGRESQL.getServer().getUrl("shop"));
    settings.put("spark.sql.catalog.started.user", "reader");
    settings.put("spark.sql.catalog.started.password", ShopSchema.CANARY_PASSWORD);
    settings.put("spark.sql.catalog.started.proxy_pwd", PROXY_PASSWORD);
    settings.put("spark.redaction.regex", "(?i)secret|password|token|proxy_pwd");
    settings.put("spark.driver.memory", "2g");
    return LoopbackService.start(
        Cluster.getDirectory("server"),
        port ->
            Cluster.SPARK
                .createThriftServerCommand(port, settings)
                .withVariables(DRIVER_VARIABLES));
  }
}
