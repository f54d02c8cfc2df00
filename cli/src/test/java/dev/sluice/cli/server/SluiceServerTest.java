package dev.sluice.cli.server;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests with Flight SQL's JDBC driver. The groups share one server, because Spark starts slowly.
 */
class SluiceServerTest {
  private static ServerFixture sharedFixture;

  @BeforeAll
  static void startServers(@TempDir Path home) throws SQLException {
    sharedFixture = new ServerFixture(home);
  }

  @AfterAll
  static void stopServers() {
    sharedFixture.close();
  }

  /** The full run is {@code -Dsluice.soak.seconds=600 -Dsluice.soak.pauseMillis=4000}. */
  @Test
  void staysCorrectAndBoundedWhileClientsAreKilled() throws Exception {
    new SoakRun(
            sharedFixture,
            Duration.ofSeconds(Long.getLong("sluice.soak.seconds", 3)),
            Integer.getInteger("sluice.soak.pauseMillis", 100))
        .runAndVerify();
  }

  /** A group of tests, each of which has its own connection. */
  abstract static class Cases {
    final ServerFixture fixture = sharedFixture;
    Connection connection;

    @BeforeEach
    void openConnection() throws SQLException {
      connection = fixture.connect();
    }

    @AfterEach
    void closeConnection() throws SQLException {
      connection.close();
    }
  }

  @Nested
  class Statements extends StatementCases {}

  @Nested
  class Parameters extends ParameterCases {}

  @Nested
  class Results extends ResultCases {}

  @Nested
  class Browsing extends MetadataCases {}

  @Nested
  class Sessions extends SessionCases {}
}
