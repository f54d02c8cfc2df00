package dev.sluice.bench.engine;

import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.Directories;
import dev.sluice.servers.LoopbackService;
import dev.sluice.servers.ProcessCommand;
import dev.sluice.servers.SparkDistribution;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.BiFunction;

/**
 * A SQL server in its own process, and a JDBC connection that has run the engine's setup
 * statements.
 */
public final class ServerEngine implements AutoCloseable {
  private final Path directory = Files.createTempDirectory("sluice-server-");
  private final LoopbackService service;
  private final Connection connection;

  private interface Connector {
    Connection connect(String address) throws IOException, SQLException;
  }

  private ServerEngine(
      SparkEngineConfig config,
      BiFunction<Map<String, String>, Integer, ProcessCommand> command,
      Connector connector)
      throws IOException, SQLException {
    service =
        LoopbackService.start(
            directory.resolve("server"),
            port -> command.apply(config.createSettings(directory), port));
    connection = connector.connect(DatabaseServer.HOST + ":" + service.getPort());
    try (Statement statement = connection.createStatement()) {
      for (String sql : config.createSetupStatements()) {
        statement.execute(sql);
      }
    }
  }

  /** Starts {@code sluice serve}, and connects with Flight SQL's driver. */
  public static ServerEngine startLauncher(BenchmarkDatabase source)
      throws IOException, SQLException {
    String password = UUID.randomUUID().toString();
    return new ServerEngine(
        new SparkEngineConfig(EngineKind.SLUICE, source, EngineOptions.DEFAULT),
        (settings, port) ->
            EngineClient.createLauncherCommand("serve", settings)
                .with("--port", port)
                .withVariables(Map.of("SLUICE_SERVER_PASSWORD", password)),
        address ->
            DriverManager.getConnection(
                "jdbc:arrow-flight-sql://" + address + "/?useEncryption=false",
                "sluice",
                password));
  }

  /** Starts stock Spark's Thrift server, and connects with Hive's driver. */
  public static ServerEngine startThriftServer(BenchmarkDatabase source)
      throws IOException, SQLException {
    SparkDistribution spark = SparkDistribution.locate();
    return new ServerEngine(
        new SparkEngineConfig(EngineKind.TUNED, source, EngineOptions.DEFAULT),
        (settings, port) -> {
          EngineClient.addDistributionSettings(settings, EngineKind.TUNED);
          return EngineClient.createThriftServerCommand(spark, port, settings);
        },
        address ->
            spark
                .loadHiveDriver()
                .connect(
                    "jdbc:hive2://" + address + "/;user=" + System.getProperty("user.name"),
                    new Properties()));
  }

  /** Runs {@code statements}, and returns a line of text for each result row. */
  List<String> runStatements(List<String> statements) throws SQLException {
    List<String> lines = new ArrayList<>();
    for (String sql : statements) {
      try (Statement statement = connection.createStatement()) {
        if (statement.execute(sql)) {
          readLines(statement.getResultSet(), lines);
        }
      }
    }
    return lines;
  }

  private static void readLines(ResultSet rows, List<String> lines) throws SQLException {
    int columnCount = rows.getMetaData().getColumnCount();
    while (rows.next()) {
      StringJoiner line = new StringJoiner(",");
      for (int column = 1; column <= columnCount; column++) {
        line.add(rows.getString(column));
      }
      lines.add(line.toString());
    }
  }

  public Connection getConnection() {
    return connection;
  }

  @Override
  public void close() throws SQLException {
    try (service) {
      connection.close();
    } finally {
      Directories.deleteRecursively(directory);
    }
  }
}
