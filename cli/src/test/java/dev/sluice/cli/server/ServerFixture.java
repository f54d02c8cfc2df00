package dev.sluice.cli.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.cli.session.EmbeddedSpark;
import dev.sluice.common.redact.CredentialScrubber;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.PostgresServer;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.auth2.BasicAuthCredentialWriter;
import org.apache.arrow.flight.grpc.CredentialCallOption;
import org.apache.arrow.flight.sql.FlightSqlClient;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A server, its Spark application, and a PostgreSQL database as the catalog {@code pg}. */
final class ServerFixture implements AutoCloseable {
  static final String PASSWORD = "canary-pässword";
  static final int ORDER_COUNT = 1000;
  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(1);

  final DatabaseServer postgres = PostgresServer.start();
  final SparkSession spark;
  final SluiceServer server;
  private final ServerPassword password;

  ServerFixture(Path home) throws SQLException {
    postgres.createDatabase("shop");
    try (Connection source = postgres.connect("shop")) {
      execute(
          source,
          """
          CREATE TABLE orders (id int PRIMARY KEY, customer int, total numeric(9,2));
          INSERT INTO orders SELECT n, n %% 10, n * 1.25 FROM generate_series(1, %s) n;
          COMMENT ON COLUMN orders.total IS 'With tax';
          CREATE TABLE order_items (line int, "Order, `id`" int, PRIMARY KEY ("Order, `id`", line));
          CREATE TABLE "orderXitems" (id int);
          CREATE VIEW stalling AS SELECT n, repeat('x', 100) AS padding, CASE WHEN n = 200000 THEN pg_sleep(600)::text END AS delay
            FROM generate_series(1, 200000) n;
          """
              .formatted(ORDER_COUNT));
    }
    Map<String, String> settings = new HashMap<>(SluiceServer.DEFAULT_SETTINGS);
    settings.put(EmbeddedSpark.HOME, home.toString());
    spark = new EmbeddedSpark(settings).getSession();
    spark.sql(
        "CREATE CONNECTION shop TYPE postgresql OPTIONS (url '%s', user '%s', password '%s')"
            .formatted(postgres.getUrl("shop"), postgres.getUser(), postgres.getPassword()));
    spark.sql("CREATE FOREIGN CATALOG pg USING CONNECTION shop");
    spark.sql(
        "CREATE TABLE customers AS SELECT int(id) AS id, 'customer ' || id AS name FROM range(0, 10, 1, 1)");
    password = ServerPassword.load(Map.of(ServerPassword.VARIABLE, PASSWORD), home);
    server = startServer(0, Optional.empty(), 64, Duration.ofHours(1));
  }

  SluiceServer startServer(
      int port, Optional<TlsIdentity> tls, int maxSessions, Duration idleTimeout) {
    return new SluiceServer(
        spark,
        new ServerConfig(
            new InetSocketAddress(DatabaseServer.HOST, port), tls, maxSessions, idleTimeout),
        password,
        CredentialScrubber.ofArguments());
  }

  /** Returns a client without the JDBC driver. Each of its calls needs {@link #createLogin}. */
  FlightSqlClient createFlightClient(BufferAllocator allocator) {
    return new FlightSqlClient(
        FlightClient.builder(allocator, Location.forGrpcInsecure(DatabaseServer.HOST, getPort()))
            .build());
  }

  static CredentialCallOption createLogin() {
    return new CredentialCallOption(new BasicAuthCredentialWriter(ServerPassword.USER, PASSWORD));
  }

  int getPort() {
    return server.getInstructions().port();
  }

  Connection connect() throws SQLException {
    return connect(server, "");
  }

  static Connection connect(SluiceServer target, String urlSuffix) throws SQLException {
    return DriverManager.getConnection(
        target.getInstructions().formatJdbcUrl() + urlSuffix, ServerPassword.USER, PASSWORD);
  }

  int countActiveJobs() {
    return spark.sparkContext().statusTracker().getActiveJobIds().length;
  }

  /** Counts Sluice's connections to PostgreSQL that satisfy {@code condition}. */
  int countSourceConnections(String condition) throws SQLException {
    try (Connection source = postgres.connect("postgres")) {
      return Integer.parseInt(
          query(
                  source,
                  "SELECT count(*) FROM pg_stat_activity WHERE datname = 'shop' AND backend_type = 'client backend' AND "
                      + condition)
              .getFirst());
    }
  }

  static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  static int update(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return statement.executeUpdate(sql);
    }
  }

  static List<String> query(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return readRows(statement.executeQuery(sql));
    }
  }

  /** Returns each row's values of {@code columns}, or of all columns, joined by vertical bars. */
  static List<String> readRows(ResultSet result, String... columns) throws SQLException {
    try (result) {
      List<String> rows = new ArrayList<>();
      while (result.next()) {
        StringJoiner row = new StringJoiner("|");
        for (int i = 0;
            i < (columns.length == 0 ? result.getMetaData().getColumnCount() : columns.length);
            i++) {
          row.add(result.getString(columns.length == 0 ? i + 1 : result.findColumn(columns[i])));
        }
        rows.add(row.toString());
      }
      return rows;
    }
  }

  static void assertFails(ThrowingCallable action, String condition, String sqlState) {
    assertThat(getErrorText(action)).contains("[" + condition, "SQLSTATE: " + sqlState);
  }

  /** Returns the server's message, without the statement that the driver prepends. */
  static String getErrorText(ThrowingCallable action) {
    Throwable failure = catchThrowable(action);
    assertThat(failure).isNotNull();
    return ExceptionUtils.getRootCause(failure).getMessage();
  }

  static void waitUntil(Callable<Boolean> condition) throws Exception {
    Instant deadline = Instant.now().plus(WAIT_TIMEOUT);
    while (!condition.call()) {
      assertThat(Instant.now())
          .as("The time at which the condition is still false")
          .isBefore(deadline);
      Thread.sleep(20);
    }
  }

  @Override
  public void close() {
    server.close();
    spark.stop();
    postgres.close();
  }
}
