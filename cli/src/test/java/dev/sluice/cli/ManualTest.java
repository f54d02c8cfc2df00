package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cli.output.OutputFormat;
import dev.sluice.cli.script.ScriptRunner;
import dev.sluice.cli.script.VariableSubstitutor;
import dev.sluice.cli.session.EmbeddedSpark;
import dev.sluice.common.redact.CredentialScrubber;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the manual's SQL examples against a real server, and checks its links. */
class ManualTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern EXAMPLE = Pattern.compile("(?s)```sql\n(.*?)```");
  private static final Pattern LINK = Pattern.compile("]\\((?!https:)([^)#]*)(?:#([^)]*))?\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

  private static final String SHOP_SCHEMA_SQL =
      """
      CREATE TABLE orders (
        id int PRIMARY KEY, status text, total numeric(9,2), updated_at timestamptz);
      INSERT INTO orders SELECT n, 'new', n * 100, now() FROM generate_series(1, 20) n;
      CREATE TABLE customers AS SELECT 1 AS id, 'PT' AS country;
      """;
  private static final String CREATE_CATALOG_SQL =
      """
      CREATE CONNECTION shop TYPE postgresql OPTIONS (host 'db1', user 'reader', password '...');
      CREATE FOREIGN CATALOG pg USING CONNECTION shop OPTIONS (database 'shop');
      """;
  private static final String CREATE_LAKEHOUSES_SQL =
      """
      CREATE CONNECTION snow TYPE snowflake OPTIONS (host 'db1');
      CREATE CATALOG lake MANAGED LOCATION '/data/lake';
      CREATE CATALOG SalesDataLakehouse MANAGED LOCATION '/data/fabric';
      CREATE SCHEMA SalesDataLakehouse.dbo;
      CREATE TABLE SalesDataLakehouse.dbo.FactSales (id INT);
      CREATE SCHEMA dbo;
      CREATE TABLE dbo.FactSales (id INT);
      CREATE TABLE sales (customer_id INT, amount INT);
      CREATE TABLE customers (id INT, region STRING);
      """;

  @TempDir static Path home;
  private static DatabaseServer server;
  private static EmbeddedSpark spark;

  @BeforeAll
  static void startServers() throws IOException, SQLException {
    server = PostgresServer.start();
    server.createDatabase("shop");
    try (Connection connection = server.connect("shop")) {
      connection.createStatement().execute(SHOP_SCHEMA_SQL);
    }
    Files.writeString(
        Files.createDirectories(home.resolve("secrets/shop")).resolve("password"),
        server.getPassword());
    spark = new EmbeddedSpark(Map.of(EmbeddedSpark.HOME, home.toString()));
    runScript(CREATE_LAKEHOUSES_SQL);
    Files.writeString(
        home.resolve("products.csv"), "\uFEFFSKU;Name;Price\r\n007;\"12\"\" pan\";1.50\r\n");
    Files.writeString(home.resolve("clicks.json"), "[\n  {\"id\": 1}\n]\n");
    spark.getSession().range(1).write().parquet(home.resolve("trips.parquet").toString());
  }

  @AfterAll
  static void stopServers() {
    spark.close();
    server.close();
  }

  @ParameterizedTest
  @MethodSource("listExamples")
  void runsSqlExample(String example) {
    runScript(
        "DROP CATALOG IF EXISTS pg; DROP CONNECTION IF EXISTS shop; DROP TABLE IF EXISTS orders");
    if (!example.contains("CREATE CONNECTION shop")) {
      runScript(CREATE_CATALOG_SQL);
    }
    if (example.contains("UPDATE orders")) {
      runScript("CREATE TABLE orders AS SELECT 1 AS id, 1 AS customer, string(NULL) AS region");
    }
    runScript(example);
  }

  @ParameterizedTest
  @MethodSource("listPages")
  void linkTargetsExist(Path page) throws IOException {
    for (MatchResult link : LINK.matcher(Files.readString(page)).results().toList()) {
      Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
      assertThat(target).exists();
      if (link.group(2) != null) {
        assertThat(listAnchors(target)).as(target.toString()).contains(link.group(2));
      }
    }
  }

  static List<Path> listPages() throws IOException {
    try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      return Stream.concat(
              Stream.of("README.md", "CONTRIBUTING.md", "CHANGELOG.md", "bench/README.md")
                  .map(ROOT::resolve),
              docs.filter(file -> file.toString().endsWith(".md")).sorted())
          .toList();
    }
  }

  static List<Named<String>> listExamples() throws IOException {
    List<Named<String>> examples = new ArrayList<>();
    for (Path page : listPages()) {
      EXAMPLE
          .matcher(Files.readString(page))
          .results()
          .forEach(match -> examples.add(Named.of(page.toString(), match.group(1))));
    }
    return examples;
  }

  private static List<String> listAnchors(Path page) throws IOException {
    return HEADING
        .matcher(Files.readString(page))
        .results()
        .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
        .map(title -> title.replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  private static void runScript(String script) {
    SparkSession session = spark.getSession().newSession();
    VariableSubstitutor substitutor =
        new VariableSubstitutor(Map.of("table", "dbo.FactSales", "budget", "50GB"));
    LauncherOutput output =
        LauncherOutput.of(streams ->
            new ScriptRunner(
                        session,
                        OutputFormat.TABLE,
                        substitutor,
                        CredentialScrubber.ofArguments(),
                        streams)
                    .run(substituteLocalValues(script))
                ? 0
                : 1);
    assertThat(output.status()).as(output.messages()).isZero();
  }

  /** Replaces the manual's address, credentials and directories with those of the test. */
  private static String substituteLocalValues(String script) {
    return script
        .replace(", port '5432'", "")
        .replace(
            "host 'db1'", "host '%s', port '%d'".formatted(DatabaseServer.HOST, server.getPort()))
        .replace("jdbc:postgresql://db/shop", server.getUrl("shop"))
        .replace("'reader'", "'" + server.getUser() + "'")
        .replace("'...'", "'" + server.getPassword() + "'")
        .replace("'/data/", "'" + home + "/")
        .replace("`/data/", "`" + home + "/");
  }
}
