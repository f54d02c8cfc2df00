package dev.sluice.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cli.output.StandardStreams;
import dev.sluice.cli.session.EmbeddedSpark;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.Directories;
import dev.sluice.servers.PostgresServer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
    name = "demo",
    description = "A guided run on a temporary PostgreSQL and temporary Delta tables.")
final class DemoCommand implements Callable<Integer> {
  private static final String DATABASE = "shop";

  /** The demo runs on this machine, in temporary directories, with its own catalogs. */
  private static final Pattern IGNORED_SETTINGS =
      Pattern.compile(
          "spark\\.(master|sql\\.(catalog\\..*|defaultCatalog|warehouse\\.dir|sources\\.default))");

  private final StandardStreams streams;

  @Mixin private final SettingsOptions settingsOptions = new SettingsOptions();

  DemoCommand(StandardStreams streams) {
    this.streams = streams;
  }

  @Override
  public Integer call() throws IOException, SQLException {
    Map<String, String> settings = new HashMap<>(settingsOptions.loadSettings());
    settings.keySet().removeIf(IGNORED_SETTINGS.asMatchPredicate());
    streams.messages().println("Starting a temporary PostgreSQL, and Spark.");
    Path home = Files.createTempDirectory("sluice-demo-");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> Directories.deleteRecursively(home)));
    settings.put(EmbeddedSpark.HOME, home.toString());
    try (DatabaseServer postgres = PostgresServer.start();
        EmbeddedSpark spark = new EmbeddedSpark(settings)) {
      postgres.createDatabase(DATABASE);
      Path secretDirectory = Files.createDirectories(home.resolve("secrets").resolve(DATABASE));
      Files.writeString(secretDirectory.resolve("password"), postgres.getPassword());
      String script =
          readResource("demo-tour.sql").replace("${port}", String.valueOf(postgres.getPort()));
      try (Connection connection = postgres.connect(DATABASE);
          java.sql.Statement statement = connection.createStatement()) {
        statement.execute(readResource("demo-data.sql"));
        return new DemoScriptRunner(spark.getSession(), streams, connection).run(script)
            ? ExitCode.OK
            : ExitCode.SOFTWARE;
      }
    }
  }

  private static String readResource(String name) throws IOException {
    try (InputStream input = DemoCommand.class.getResourceAsStream(name)) {
      return new String(input.readAllBytes(), UTF_8);
    }
  }
}
