package dev.sluice.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.cli.LauncherOutput;
import dev.sluice.cli.output.StandardStreams;
import dev.sluice.cli.session.EmbeddedSpark;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.redact.CredentialScrubber;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.PostgresServer;
import dev.sluice.servers.ProcessCommand;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class SyncCommandsTest {
  private static DatabaseServer server;
  private static EmbeddedSpark spark;

  @BeforeAll
  static void startServers(@TempDir Path home) {
    server = PostgresServer.start();
    server.createDatabase("shop");
    spark = new EmbeddedSpark(Map.of(EmbeddedSpark.HOME, home.toString()));
    spark
        .getSession()
        .sql(
            "CREATE CONNECTION shop TYPE postgresql OPTIONS (url '%s', user '%s', password '%s')"
                .formatted(server.getUrl("shop"), server.getUser(), server.getPassword()));
    spark.getSession().sql("CREATE FOREIGN CATALOG pg USING CONNECTION shop");
  }

  @AfterAll
  static void stopServers() {
    spark.close();
    server.close();
  }

  @Test
  void passesEveryFlagAndReportsExitStatuses() {
    executeRemote(
        "shop",
        """
        CREATE TABLE orders AS SELECT n AS id, n AS total FROM generate_series(1, 1000) n;
        CREATE TABLE other (id int)\
        """);
    String arguments = "pg.public main.shop --tables ord* --key-columns id --format csv";
    assertThat(runSync(arguments + " --dry-run").results())
        .contains("\nmain.shop.orders,planned,1000,0,0,")
        .doesNotContain("other");
    assertThat(runDiff(arguments).status()).isEqualTo(3);
    assertThat(runSync(arguments).results()).contains("\nmain.shop.orders,created,1000,0,0,");

    executeRemote(
        "shop", "DELETE FROM orders WHERE id > 100; UPDATE orders SET total = 0 WHERE id = 7");
    LauncherOutput rejected = runSync(arguments);
    assertThat(rejected.status()).isOne();
    assertThat(rejected.messages()).startsWith("Error: Cannot sync main.shop.orders: [SLUICE_");
    assertThat(runDiff(arguments).results()).contains(",0,900,1,", "different: id=7");

    LauncherOutput marked = runSync(arguments + " --allow-mass-delete --deletes mark --full");
    assertThat(marked.status()).as(marked.messages()).isZero();
    assertThat(marked.results()).contains("\nmain.shop.orders,updated,0,1,900,100,");
    assertThat(spark.getSession().table("main.shop.orders").count()).isEqualTo(1000);
    LauncherOutput equal = runDiff("pg.public.orders main.shop.orders");
    assertThat(equal.status()).isZero();
    assertThat(equal.results()).contains("| equal ");
  }

  @Test
  void bindsArgumentsAsParameters() {
    LauncherOutput output = runDiff("pg.public main.shop --tables it's${x}\\:target");
    assertThat(output.status()).isOne();
    assertThat(output.messages()).contains("[TABLE_OR_VIEW_NOT_FOUND]", "it's${x}\\:target");
  }

  @Test
  void intervalEndsAtOnceIfSourceNameIsWrong() {
    assertThatThrownBy(() -> runSync("pg.typo main.typo --interval 1ms"))
        .hasFieldOrPropertyWithValue("errorCondition", ErrorCondition.TABLE_OR_VIEW_NOT_FOUND);
  }

  @Test
  void intervalOutlastsUnavailableSourceAndStopsOnSignal() throws IOException {
    executeRemote("shop", "CREATE SCHEMA live; CREATE TABLE live.t (id int PRIMARY KEY)");
    // Each step runs just before the sync with the same index.
    Iterator<Runnable> steps =
        List.<Runnable>of(
                () -> {},
                () ->
                    executeRemote(
                        "postgres",
                        """
                        ALTER DATABASE shop ALLOW_CONNECTIONS false;
                        SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = 'shop'\
                        """),
                () -> {
                  executeRemote("postgres", "ALTER DATABASE shop ALLOW_CONNECTIONS true");
                  executeRemote("shop", "INSERT INTO live.t VALUES (1)");
                },
                SyncCommandsTest::sendTerminationSignal)
            .iterator();
    StringWriter results = new StringWriter();
    StringWriter messages = new StringWriter();
    PrintWriter messagePrinter =
        new PrintWriter(messages) {
          @Override
          public void println(String line) {
            super.println(line);
            if (line.startsWith("Sync at ") && steps.hasNext()) {
              steps.next().run();
            }
          }
        };
    SyncCommand command =
        createSyncCommand(
            new StandardStreams(InputStream.nullInputStream(), results, messagePrinter));
    new CommandLine(command)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .parseArgs("pg.live main.live --interval 1ms --format csv".split(" "));

    assertThat(command.run(spark.getSession())).as(messages.toString()).isZero();
    assertThat(results.toString())
        .containsSubsequence("main.live.t,created,0,", "main.live.t,updated,1,");
    assertThat(messages.toString())
        .containsOnlyOnce("Error: [SLUICE_CONNECTION_FAILED]")
        .doesNotContain(server.getPassword());
    assertThat(Thread.currentThread().isInterrupted()).isFalse();
  }

  /** Signals this JVM, in which the running command has replaced the default handler. */
  private static void sendTerminationSignal() {
    ProcessCommand.of("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).tryRun();
  }

  private static void executeRemote(String database, String statements) {
    try (Connection connection = server.connect(database)) {
      for (String statement : statements.split(";", -1)) {
        connection.createStatement().execute(statement);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private static SyncCommand createSyncCommand(StandardStreams streams) {
    return new SyncCommand(streams, CredentialScrubber.ofArguments());
  }

  private static LauncherOutput runSync(String arguments) {
    return SessionCommands.run(SyncCommandsTest::createSyncCommand, spark, arguments.split(" "));
  }

  private static LauncherOutput runDiff(String arguments) {
    return SessionCommands.run(DiffCommand::new, spark, arguments.split(" "));
  }
}
