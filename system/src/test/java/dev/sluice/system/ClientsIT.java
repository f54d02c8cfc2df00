package dev.sluice.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.servers.ProcessCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Federation, pruning, MERGE and maintenance on two workers and HDFS, through each client. */
class ClientsIT {
  @BeforeAll
  static void createConnections() {
    SharedServer.connect().close();
  }

  @AfterAll
  static void assertNoLeakedSessionsOrCredentials() throws IOException {
    Stream.of(ShopSchema.values()).forEach(ShopSchema::awaitIdleSessions);
    assertThat(Cluster.getDirectory("executor-home").resolve(".sluice")).doesNotExist();
    CredentialLeakScanner.assertAbsentFromLogs();
  }

  @Test
  void runsScriptThroughBeelineWithHiveMetastore() throws Exception {
    ClientProcess client = new ClientProcess("beeline");
    assertFeatureScriptOutput(
        client.runCommand(
            Cluster.SPARK
                .createScriptCommand("beeline")
                .with("-u", SharedServer.getJdbcUrl(), "--outputformat=tsv2", "--silent=true")
                .with("-f", writeFeatureScript(client, "spark_catalog.beeline"))));
    try (SqlSession otherSession = SharedServer.connect()) {
      assertThat(otherSession.queryText("SET spark.sql.catalogImplementation")).endsWith("|hive");
      assertThat(otherSession.queryText("DESCRIBE DETAIL beeline.orders"))
          .contains(Cluster.getHdfsUri("/warehouse"));
    }
  }

  @Test
  void runsScriptThroughSparkSqlWithHiveMetastore() throws Exception {
    ClientProcess client = new ClientProcess("spark-sql");
    assertFeatureScriptOutput(
        client.runCommand(
            Cluster.SPARK
                .createApplicationCommand(
                    "spark-sql",
                    Cluster.createApplicationSettings("sql", List.of(Jars.getSluiceJar())))
                .with("-f", writeFeatureScript(client, "spark_catalog.shell"))
                .withVariables(SharedServer.DRIVER_VARIABLES)));
  }

  @Test
  void runsScriptThroughPySparkWithPackagesAndSpeculation() throws Exception {
    ClientProcess client = new ClientProcess("pyspark");
    Map<String, String> settings = Cluster.createApplicationSettings("python", List.of());
    settings.putAll(LocalMavenRepository.publishSluiceJar(client.getDirectory()));
    settings.put("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
    settings.put("spark.speculation", "true");
    String output =
        client.runCommand(
            Cluster.SPARK
                .createApplicationCommand("spark-submit", settings)
                .with(client.copyResource("client.py"), writeFeatureScript(client, "lake.python"))
                .withVariables(SharedServer.DRIVER_VARIABLES));
    assertPythonOutput(output);
    assertThat(output).contains("speculated=20000/200010000");
  }

  @Test
  void runsScriptThroughSparkConnect() throws Exception {
    ClientProcess client = new ClientProcess("connect");
    assertPythonOutput(
        client.runCommand(
            ProcessCommand.of(Cluster.SPARK.getPythonExecutable(), client.copyResource("client.py"))
                .with(writeFeatureScript(client, "lake.connect"))
                .withVariables(Map.of("SPARK_REMOTE", SharedServer.getSparkConnectUrl()))));
  }

  @Test
  void isolatesPushdownSettingsBetweenThriftSessions() {
    String query =
        "EXPLAIN FORMATTED SELECT status, count(*) FROM pg.public.orders GROUP BY status";
    String sourceUrl =
        "jdbc:postgresql://127.0.0.1:" + ShopSchema.POSTGRESQL.getServer().getPort() + "/shop";
    try (SqlSession firstSession = SharedServer.connect();
        SqlSession otherSession = SharedServer.connect()) {
      for (String setting :
          List.of(
              "spark.sql.datasource.jdbc = none",
              "spark.sql.datasource." + sourceUrl + " = project",
              "spark.sluice.pushdown.enabled = false")) {
        firstSession.executeAll("SET " + setting);
        assertThat(firstSession.queryText(query)).as(setting).doesNotContain("PushedAggregates");
        assertThat(otherSession.queryText(query)).as(setting).contains("PushedAggregates");
        try (SqlSession newSession = SharedServer.connect()) {
          assertThat(newSession.queryText(query)).as(setting).contains("PushedAggregates");
        }
        firstSession.executeAll("RESET");
        assertThat(firstSession.queryText(query)).as(setting).contains("PushedAggregates");
      }
    }
  }

  private static Path writeFeatureScript(ClientProcess client, String schema) throws IOException {
    return client.writeFile(
        "features.sql",
        SqlSession.readResource("features.sql")
            .replace("${schema}", schema)
            .replace("${password}", ShopSchema.CANARY_PASSWORD));
  }

  private static void assertPythonOutput(String output) {
    assertFeatureScriptOutput(output);
    assertThat(output)
        .contains(
            "iterated=20000/200010000",
            "udf=400020000",
            "parameter=7",
            "configured session pushes=False",
            "other session pushes=True");
  }

  private static void assertFeatureScriptOutput(String output) {
    assertThat(output)
        .containsSubsequence(
            "federated=2000/20010000",
            "Fetched: 3 rows",
            "Files pruned: 18",
            "Files pruned: 18",
            "pruned=3/6509",
            "NativeScan",
            "Files pruned: 18",
            "native=3/6509",
            "Fetched: 3 rows",
            "numTargetFilesSkipped",
            "Many small files",
            "maintained",
            "healthy",
            "final=19998/200003474");
    assertThat(output).containsPattern("numTargetFilesSkipped\\W+19");
  }
}
