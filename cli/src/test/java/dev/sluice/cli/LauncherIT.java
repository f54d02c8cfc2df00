package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.MariaDbServer;
import dev.sluice.servers.MySqlServer;
import dev.sluice.servers.PostgresServer;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the packaged bin/sluice through a symbolic link, from another directory, in a non-UTF-8
 * locale.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LauncherIT {
  @TempDir private Path directory;
  private String heapOption = "-Xmx1g";
  private String javaOptions = "";

  @BeforeEach
  void linkLauncher() throws IOException {
    Files.createSymbolicLink(directory.resolve("sluice"), Path.of("../bin/sluice").toRealPath());
    Files.createDirectory(directory.resolve("work"));
    Files.createDirectory(directory.resolve("tmp"));
  }

  @AfterEach
  void assertNoTemporaryFilesRemain() {
    assertThat(directory.resolve("work")).isEmptyDirectory();
    assertThat(directory.resolve("tmp")).isEmptyDirectory();
  }

  /** Runs first, because the AOT cache that it records speeds up the other tests. */
  @Test
  @Order(1)
  void loadsSparkClassesFromAotCache() throws IOException {
    assertThat(listLoadedClasses("sql", "-e", "SELECT 1"))
        .anyMatch(
            line -> line.contains(" org.apache.spark.SparkContext source: shared objects file"));
  }

  @Test
  void rejectsOlderJavaAndReportsItsVersion() throws IOException {
    Path jdk = Files.createDirectories(directory.resolve("jdk/bin")).getParent();
    assertThat(Files.createFile(jdk.resolve("bin/java")).toFile().setExecutable(true)).isTrue();
    Files.writeString(jdk.resolve("release"), "JAVA_VERSION=\"21.0.4\"\n");
    LauncherOutput output =
        start("", List.of("env", "JAVA_HOME=" + jdk, "./sluice", "--help"), directory).awaitExit();
    assertThat(output.status()).isOne();
    assertThat(output.messages()).contains("needs Java 25", "is 21.0.4");
  }

  @Test
  void helpLoadsFewSparkClasses() throws IOException {
    assertThat(listLoadedClasses("--help"))
        .anyMatch(line -> line.contains(" picocli.CommandLine "))
        .filteredOn(line -> line.contains(" org.apache.spark."))
        .hasSizeLessThan(50);
  }

  @Test
  @EnabledIfSystemProperty(
      named = "sluice.archive",
      matches = ".+",
      disabledReason = "It needs -Parchive.")
  void archiveRunsTheDemoOutsideTheCheckout() throws IOException {
    Path installDirectory = Files.createDirectory(directory.resolve("my programs"));
    Process tar =
        new ProcessBuilder(
                "tar", "-xzf", System.getProperty("sluice.archive"), "--strip-components=1")
            .directory(installDirectory.toFile())
            .start();
    assertThat(tar.onExit().join().exitValue()).isZero();
    Files.delete(directory.resolve("sluice"));
    Files.createSymbolicLink(directory.resolve("sluice"), installDirectory.resolve("bin/sluice"));
    demoShowsEveryFeature();
  }

  @Test
  void demoShowsEveryFeature() throws IOException {
    LauncherOutput demo = start("", "demo").awaitExit();
    assertThat(demo.status()).as(demo.messages()).isZero();
    assertThat(demo.results())
        .contains("| Customer 3 |", "| Brazil ")
        .containsPattern("External engine query: .*WHERE.*placed_on")
        .containsPattern("Fetched: 1,?306 rows")
        .contains("Keys for customer_id: 2 keys sent", "Fetched: 400 rows", "Files pruned: 18")
        .containsPattern("External engine query: .*JOIN.*GROUP BY.*\\s+Fetched: 5 rows")
        .containsPattern("(?s)-- 9\\..*\\(1\\) NativeScan.*Computed: 24 rows from 20 files")
        .containsPattern("Engine on: 24 rows in \\d+ ms\\s+Engine off: 24 rows in \\d+ ms")
        .contains("| Many small files |", "| maintained | 3 -> 0 | 20 -> 1 |", "| healthy ")
        .containsPattern("main.shop.orders +\\| created +\\| +200000 \\|")
        .containsPattern("main.shop.orders +\\| updated +\\| +0 \\| +2 \\| +1 \\| +\\d\\d? \\|")
        .contains("added column tier", " 199999 | equal ");
    assertThat(getHome()).doesNotExist();
  }

  @Test
  void keepsEveryCommitOfTwoConcurrentProcesses() throws IOException {
    String setupScript =
        "CREATE SCHEMA s; CREATE TABLE s.t (n INT, writer STRING);"
            + " CREATE VIEW s.v AS SELECT writer, count(DISTINCT n) AS commits FROM s.t GROUP BY 1";
    assertThat(start("", "sql", "-e", setupScript).awaitExit())
        .isEqualTo(new LauncherOutput(0, "", ""));
    for (LauncherProcess writer :
        List.of(start(createInserts("é"), "sql"), start(createInserts("数"), "sql"))) {
      assertThat(writer.awaitExit()).isEqualTo(new LauncherOutput(0, "", ""));
    }
    assertThat(start("SELECT * FROM s.v ORDER BY 1", "sql", "--format", "csv").awaitExit())
        .isEqualTo(new LauncherOutput(0, "writer,commits\né,6\n数,6\n", ""));
  }

  @Test
  void appliesHomeAndHeapFromPropertiesFilesBeforeJavaStarts() throws IOException {
    Path otherHome = directory.resolve("other home é");
    Path drivers = Files.createDirectories(otherHome.resolve("drivers"));
    new JarOutputStream(Files.newOutputStream(drivers.resolve("extra.jar")), new Manifest())
        .close();
    Files.writeString(
        otherHome.resolve("spark-defaults.conf"),
        "\uFEFFspark.master local[1] \r\nspark.driver.memory=1536m\r\n");
    Path propertiesFile =
        Files.writeString(directory.resolve("job.conf"), "spark.sluice.home " + otherHome);
    heapOption = "";
    String query =
        """
        SELECT '${spark.master}' AS master, contains(reflect('java.lang.System', 'getProperty', 'java.class.path'), 'é/drivers/extra.jar') AS has_driver,
          reflect('java.lang.System', 'getenv', 'SPARK_LOCAL_IP') AS address
        """;
    javaOptions = " -Xlog:gc+init:file=" + directory.resolve("gc.log");

    assertThat(
            start(query, "sql", "--format", "csv", "--properties-file", propertiesFile.toString())
                .awaitExit())
        .isEqualTo(
            new LauncherOutput(0, "master,has_driver,address\nlocal[1],true,127.0.0.1\n", ""));
    assertThat(directory.resolve("gc.log")).content().contains("Heap Max Capacity: 1536M");
    assertThat(getHome()).doesNotExist();
  }

  @Test
  void servesAtPrintedUrlUntilTerminated() throws IOException, SQLException {
    LauncherProcess server = start("", "serve", "--port", "0");
    try {
      String url =
          server
              .process()
              .inputReader(UTF_8)
              .lines()
              .filter(line -> line.startsWith("JDBC URL: "))
              .findFirst()
              .orElseThrow()
              .split(" ", 3)[2];
      String password = Files.readString(getHome().resolve("server-password")).strip();
      try (Connection connection = DriverManager.getConnection(url, "sluice", password);
          ResultSet rows =
              connection.createStatement().executeQuery("SELECT sum(id) FROM range(101)")) {
        assertThat(rows.next()).isTrue();
        assertThat(rows.getLong(1)).isEqualTo(5050);
      }
    } finally {
      server.process().toHandle().destroy();
    }
    LauncherOutput output = server.awaitExit();
    assertThat(output.status()).as(output.messages()).isZero();
    assertThat(output.messages()).startsWith("Stopping.").hasLineCount(1);
  }

  @Test
  void rejectsMasterInPipedPropertiesFile() throws IOException {
    String command = "./sluice sql -e 'SELECT 1' --properties-file <(echo spark.master local)";
    LauncherOutput output = start("", List.of("bash", "-c", command), directory).awaitExit();
    assertThat(output.status()).isEqualTo(2);
    assertThat(output.messages())
        .contains("[SLUICE_INVALID_INPUT_FILE]", "pipe", "spark.master")
        .hasLineCount(1);
  }

  @Test
  void reportsWrongPasswordInOneRedactedLine() throws IOException {
    try (PostgresServer postgres = PostgresServer.start()) {
      String script =
          """
          CREATE CONNECTION shop TYPE postgresql
            OPTIONS (host '127.0.0.1', port '%d', user 'postgres', password 'canary-7Q');
          CREATE FOREIGN CATALOG pg USING CONNECTION shop OPTIONS (database 'postgres');
          SHOW SCHEMAS IN pg;
          """
              .formatted(postgres.getPort());
      LauncherOutput output = start(script, "sql").awaitExit();
      assertThat(output.status()).isEqualTo(1);
      assertThat(output.results()).isEmpty();
      assertThat(output.messages())
          .startsWith("Error at line ")
          .contains("[SLUICE_CONNECTION_FAILED]", "shop", "password", "SQLSTATE: 08001")
          .doesNotContain("canary")
          .hasLineCount(1);
    }
  }

  @Test
  void readsJdbcTableFromMariaDbWithoutTls() throws IOException {
    try (DatabaseServer mariaDb = TestServers.startOrSkip(MariaDbServer::start)) {
      String script =
          """
          CREATE SCHEMA s;
          CREATE TABLE s.t USING jdbc OPTIONS (url '%s', query 'SELECT 7 AS n', user '%s', password '%s');
          SELECT * FROM s.t;
          """
              .formatted(mariaDb.getUrl("mysql"), mariaDb.getUser(), mariaDb.getPassword());
      assertThat(start(script, "sql", "--format", "csv").awaitExit())
          .isEqualTo(new LauncherOutput(0, "n\n7\n", ""));
    }
  }

  @Test
  void joinsDefaultMySqlToDeltaTableOverTls() throws IOException, SQLException {
    try (DatabaseServer mysql = TestServers.startOrSkip(MySqlServer::start)) {
      mysql.createDatabase("shop");
      try (Connection connection = mysql.connect("shop")) {
        // FLUSH PRIVILEGES empties the cache of caching_sha2_password.
        connection
            .createStatement()
            .execute(
                """
                CREATE TABLE customers (id int PRIMARY KEY, name varchar(9));
                INSERT INTO customers VALUES (1, 'ann'), (2, 'bob'); FLUSH PRIVILEGES\
                """);
      }
      String script =
          """
          CREATE CONNECTION shop TYPE mysql OPTIONS (host '127.0.0.1', port '%d', user '%s', password '%s');
          CREATE FOREIGN CATALOG my USING CONNECTION shop;
          CREATE SCHEMA s;
          CREATE TABLE s.orders AS SELECT 2 AS customer, 30 AS total;
          SELECT name, total, left(variable_value, 5) AS protocol
          FROM s.orders JOIN my.shop.customers ON customer = id
          CROSS JOIN my.performance_schema.session_status WHERE variable_name = 'Ssl_version';
          """
              .formatted(mysql.getPort(), mysql.getUser(), mysql.getPassword());
      assertThat(start(script, "sql", "--format", "csv").awaitExit())
          .isEqualTo(new LauncherOutput(0, "name,total,protocol\nbob,30,TLSv1\n", ""));
    }
  }

  @Test
  void runsCommandLinesOfManual() throws IOException {
    String setupScript =
        """
        CREATE SCHEMA sales;
        CREATE TABLE sales.orders AS SELECT "O'Hara" AS name;
        CREATE CATALOG SalesDataLakehouse MANAGED LOCATION '%s';
        CREATE SCHEMA SalesDataLakehouse.dbo;
        CREATE TABLE SalesDataLakehouse.dbo.FactSales AS SELECT 1 AS id;
        """
            .formatted(directory.resolve("fabric"));
    assertThat(start(setupScript, "sql").awaitExit().status()).isZero();
    String manual =
        Files.readString(Path.of("../docs/health.md"))
            + Files.readString(Path.of("../docs/launcher.md"));
    Files.writeString(
        directory.resolve("upkeep.sql"),
        manual.split("`upkeep.sql`:\\s+```sql|```\\s+```sh", 3)[1]);
    StringBuilder allResults = new StringBuilder();
    for (String line :
        manual.lines().filter(manualLine -> manualLine.matches("(\\$ )?bin/sluice .*")).toList()) {
      String command = line.replaceFirst(".*?bin/", "./");
      LauncherOutput output = start("", List.of("bash", "-c", command), directory).awaitExit();
      assertThat(output.status()).as(line + output.messages()).isZero();
      allResults.append(output.results());
    }
    assertThat(allResults)
        .contains("| healthy ", "PotentialAnomalyType", "resultSets", "| O'Hara |");
  }

  private List<String> listLoadedClasses(String... arguments) throws IOException {
    Path log = directory.resolve("classes.log");
    javaOptions = " -Xlog:class+load:file=" + log;
    LauncherOutput output = start("", arguments).awaitExit();
    assertThat(output.status()).as(output.messages()).isZero();
    return Files.readAllLines(log);
  }

  private static String createInserts(String writer) {
    return IntStream.range(0, 6)
        .mapToObj(n -> "INSERT INTO s.t VALUES (%d, '%s');\n".formatted(n, writer))
        .collect(Collectors.joining());
  }

  private Path getHome() {
    return directory.resolve("my home");
  }

  private LauncherProcess start(String input, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(directory.resolve("sluice").toString()));
    command.addAll(List.of(arguments));
    return start(input, command, directory.resolve("work"));
  }

  private LauncherProcess start(String input, List<String> command, Path workingDirectory)
      throws IOException {
    Path messages = Files.createTempFile(directory, "messages", "");
    ProcessBuilder builder = new ProcessBuilder(command).redirectError(messages.toFile());
    builder.environment().put("LC_ALL", "C");
    builder.environment().put("SLUICE_HOME", getHome().toString());
    builder
        .environment()
        .put(
            "SLUICE_JAVA_OPTS",
            heapOption
                + " -XX:TieredStopAtLevel=1 -Djava.io.tmpdir="
                + directory.resolve("tmp")
                + javaOptions);
    Process process = builder.directory(workingDirectory.toFile()).start();
    try (OutputStream script = process.getOutputStream()) {
      script.write(input.getBytes(UTF_8));
    }
    return new LauncherProcess(process, messages);
  }

  private record LauncherProcess(Process process, Path messages) {
    LauncherOutput awaitExit() throws IOException {
      String results = new String(process.getInputStream().readAllBytes(), UTF_8);
      return new LauncherOutput(
          process.onExit().join().exitValue(), results, Files.readString(messages));
    }
  }
}
