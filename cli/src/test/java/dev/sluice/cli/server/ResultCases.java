package dev.sluice.cli.server;

import static dev.sluice.cli.server.ServerFixture.assertFails;
import static dev.sluice.cli.server.ServerFixture.execute;
import static dev.sluice.cli.server.ServerFixture.query;
import static dev.sluice.cli.server.ServerFixture.update;
import static dev.sluice.cli.server.ServerFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.arrow.flight.CancelFlightInfoRequest;
import org.apache.arrow.flight.CancelStatus;
import org.apache.arrow.flight.FlightInfo;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.flight.grpc.CredentialCallOption;
import org.apache.arrow.flight.sql.FlightSqlClient;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Types, streaming and cancellation. */
abstract class ResultCases extends SluiceServerTest.Cases {
  private static final String ENDLESS_QUERY =
      "SELECT id, repeat('x', 100) FROM range(0, 1000000000000, 1, 1)";

  /** Expressions, and the text of the objects that the driver returns for them. */
  private static final String TYPE_CASES =
      """
      true => true
      -128Y => -128
      32767S => 32767
      -2147483648 => -2147483648
      9223372036854775807L => 9223372036854775807
      1.5F => 1.5
      double('NaN') => NaN
      1234567890123456789012345678.0123456789 => 1234567890123456789012345678.0123456789
      'é数' => é数
      'a' COLLATE UTF8_LCASE => a
      CAST('ab' AS VARCHAR(3)) => ab
      X'00FF' => [0, -1]
      DATE '2024-02-29' => 2024-02-29
      TIME '23:59:58.123' => 23:59:58.123
      TIMESTAMP '2024-01-02 03:04:05.123456' => 2024-01-02 03:04:05.123456
      TIMESTAMP_NTZ '1969-12-31 23:59:59.999999' => 1969-12-31 23:59:59.999999
      INTERVAL '1-2' YEAR TO MONTH => P14M
      INTERVAL '1 02:03:04.000005' DAY TO SECOND => PT26H3M4.000005S
      make_interval(0, 1, 0, 2, 3) => P1M2D PT3H
      array(1, NULL) => [1, null]
      map('a', 1, 'b', NULL) => {"a":1,"b":null}
      named_struct('a', array(named_struct('b', 'x')), 'c', 2) => {"a":[{"b":"x"}],"c":2}
      named_struct('a', 1, 'a', 2) => {"a_0":1,"a_1":2}
      parse_json('{"a": [1, "b"]}') => {"a":[1,"b"]}
      parse_json('"text"') => "text"
      named_struct('v', array(parse_json('null'), NULL), 'm', map('k', parse_json('1.50'))) => {"v":["null",null],"m":[{"key":"k","value":"1.5"}]}
      st_geomfromwkb(X'0101000000000000000000F03F0000000000000040') => {"srid":0,"wkb":"AQEAAAAAAAAAAADwPwAAAAAAAABA"}
      NULL => null
      """;

  /** The limit is below or above that of results that the Spark driver collects. */
  @ParameterizedTest
  @ValueSource(ints = {2, 2000})
  void readsEverySparkTypeUnderDuplicateColumnNames(int rowCount) throws SQLException {
    List<String[]> cases = TYPE_CASES.lines().map(line -> line.split(" => ", 2)).toList();
    execute(connection, "SET spark.sql.timeType.enabled = true");
    execute(connection, "SET spark.sql.geospatial.enabled = true");
    String sql =
        cases.stream()
            .map(pair -> "IF(id = 0, %s, NULL) AS c".formatted(pair[0]))
            .collect(Collectors.joining(", ", "SELECT ", " FROM range(" + rowCount + ")"));
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      assertThat(readObjects(rows))
          .containsExactlyElementsOf(cases.stream().map(pair -> pair[1]).toList());
      assertThat(readObjects(rows)).containsOnly("null");
      assertThat(rows.getMetaData().getColumnLabel(cases.size())).isEqualTo("c");
    }
  }

  private static List<String> readObjects(ResultSet rows) throws SQLException {
    assertThat(rows.next()).isTrue();
    List<String> values = new ArrayList<>();
    for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
      values.add(
          switch (rows.getObject(column)) {
            case byte[] bytes -> Arrays.toString(bytes);
            case java.sql.Array array -> Arrays.toString((Object[]) array.getArray());
            case null -> "null";
            case Object value -> value.toString();
          });
    }
    return values;
  }

  @Test
  void describesColumnsOfEmptyResult() throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows =
            statement.executeQuery("SELECT total FROM pg.public.orders WHERE id < 0")) {
      ResultSetMetaData columns = rows.getMetaData();
      assertThat(List.of(columns.getColumnLabel(1), columns.getPrecision(1), columns.getScale(1)))
          .isEqualTo(List.of("total", 9, 2));
      assertThat(rows.next()).isFalse();
    }
  }

  @Test
  void keepsOrderOfPartitionsThatAreSpilled() throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows =
            statement.executeQuery("SELECT id, repeat('x', 200) FROM range(0, 300000, 1, 5)")) {
      int rowCount = 0;
      while (rows.next() && rows.getLong(1) == rowCount) {
        rowCount++;
      }
      assertThat(rowCount).isEqualTo(300_000);
    }
  }

  @Test
  void streamsEndlessPartitionUntilStatementIsCanceled() throws Exception {
    try (Statement statement = connection.createStatement()) {
      assertThat(statement.executeQuery(ENDLESS_QUERY).next()).isTrue();
      waitUntil(() -> fixture.countActiveJobs() == 1);
      statement.cancel();
      waitUntil(() -> fixture.countActiveJobs() == 0);
    }

    assertThat(query(connection, "SELECT 1")).containsExactly("1");
  }

  @Test
  void disconnectMidResultCancelsJobAndRemoteStatement() throws Exception {
    try (KillableClient client = new KillableClient(fixture.getPort())) {
      assertThat(
              client
                  .connection
                  .createStatement()
                  .executeQuery("SELECT * FROM pg.public.stalling")
                  .next())
          .isTrue();
      waitUntil(() -> fixture.countSourceConnections("wait_event = 'PgSleep'") == 1);
      assertThat(fixture.countActiveJobs()).isOne();

      client.kill();
      waitUntil(() ->
          fixture.countSourceConnections("state <> 'idle'") == 0 && fixture.countActiveJobs() == 0);
      waitUntil(() -> fixture.server.getSessionCount() == 1);
    }
  }

  @Test
  void disconnectCancelsUpdate() throws Exception {
    try (KillableClient client = new KillableClient(fixture.getPort())) {
      Thread.ofVirtual()
          .start(() ->
              catchThrowable(() ->
                  update(
                      client.connection,
                      "CREATE TABLE canceled AS SELECT max(delay) AS delay FROM pg.public.stalling")));
      waitUntil(() -> fixture.countSourceConnections("wait_event = 'PgSleep'") == 1);

      client.kill();
      waitUntil(() ->
          fixture.countSourceConnections("state <> 'idle'") == 0 && fixture.countActiveJobs() == 0);
    }

    assertThat(query(connection, "SHOW TABLES LIKE 'canceled'")).isEmpty();
  }

  /** The JDBC driver has no handshake-free login, and never sends these requests. */
  @Test
  void cancelsFlightInfoAndAcceptsTicketOnce() throws Exception {
    CredentialCallOption login = ServerFixture.createLogin();
    try (BufferAllocator allocator = new RootAllocator();
        FlightSqlClient client = fixture.createFlightClient(allocator)) {
      client.executeUpdate("DECLARE VARIABLE runs INT DEFAULT 0", login);
      assertThat(
              client
                  .getExecuteSchema("EXECUTE IMMEDIATE 'SET VAR runs = 1'", login)
                  .getSchema()
                  .getFields())
          .hasSize(1);
      assertThat(client.executeUpdate("SELECT assert_true(runs = 0)", login)).isZero();

      FlightInfo info = client.execute(ENDLESS_QUERY, login);
      Ticket ticket = info.getEndpoints().getFirst().getTicket();
      try (FlightStream stream = client.getStream(ticket, login);
          FlightStream secondStream = stream.next() ? client.getStream(ticket, login) : null) {
        assertFails(secondStream::next, "SLUICE_INVALID_ARGUMENT", "22023");
        assertThat(client.cancelFlightInfo(new CancelFlightInfoRequest(info), login).getStatus())
            .isEqualTo(CancelStatus.CANCELLED);
        assertFails(
            () -> {
              while (stream.next()) {
                assertThat(stream.getRoot().getRowCount()).isPositive();
              }
            },
            "OPERATION_CANCELED",
            "HY008");
      }
      waitUntil(() -> fixture.countActiveJobs() == 0);
    }
  }
}
