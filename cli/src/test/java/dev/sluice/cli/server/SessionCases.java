package dev.sluice.cli.server;

import static dev.sluice.cli.server.ServerFixture.assertFails;
import static dev.sluice.cli.server.ServerFixture.execute;
import static dev.sluice.cli.server.ServerFixture.getErrorText;
import static dev.sluice.cli.server.ServerFixture.query;
import static dev.sluice.cli.server.ServerFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.ProcessCommand;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Logins, TLS, and the lifetime of sessions and of the server. */
abstract class SessionCases extends SluiceServerTest.Cases {
  private static final Duration LONG_TIMEOUT = Duration.ofHours(1);

  @Test
  void keepsSettingsCatalogAndViewsPrivate() throws SQLException {
    try (Connection other = ServerFixture.connect(fixture.server, "&catalog=pg")) {
      execute(other, "SET TIME ZONE 'Asia/Tokyo'");
      execute(other, "CREATE TEMP VIEW private AS SELECT count(*) FROM orders");
      String sql = "SELECT current_catalog(), current_timezone() = 'Asia/Tokyo'";

      assertThat(query(other, sql)).containsExactly("pg|true");
      assertThat(query(other, "TABLE private")).containsExactly("1000");
      assertThat(query(connection, sql)).containsExactly("main|false");
      assertFails(() -> query(connection, "TABLE private"), "TABLE_OR_VIEW_NOT_FOUND", "42P01");
    }
    assertFails(
        () -> ServerFixture.connect(fixture.server, "&catalog=missing"),
        "CATALOG_NOT_FOUND",
        "42P08");
  }

  @Test
  void releasesCachedViewsWhenClientLeaves() throws Exception {
    try (Connection other = fixture.connect()) {
      execute(other, "CACHE LAZY TABLE cached AS SELECT * FROM range(77)");
      assertThat(isRangeCached()).isTrue();
    }
    waitUntil(() -> !isRangeCached());
  }

  private boolean isRangeCached() {
    return fixture.spark.sql("SELECT * FROM range(77)").storageLevel().isValid();
  }

  @Test
  void rejectsWrongCredentialsAndLocksOutAddress() throws SQLException {
    try (SluiceServer server = fixture.startServer(0, Optional.empty(), 2, LONG_TIMEOUT);
        Connection earlier = ServerFixture.connect(server, "")) {
      String url = server.getInstructions().formatJdbcUrl();
      assertFails(
          () -> query(DriverManager.getConnection(url), "SELECT 1"),
          "SLUICE_LOGIN_FAILED",
          "28000");
      assertFails(
          () -> query(DriverManager.getConnection(url + "&token=unknown"), "SELECT 1"),
          "SLUICE_SESSION_ENDED",
          "08003");
      assertFails(
          () -> DriverManager.getConnection(url, "root", ServerFixture.PASSWORD),
          "SLUICE_LOGIN_FAILED",
          "28000");
      for (int i = 1; i < LoginThrottle.MAX_FAILURE_COUNT; i++) {
        assertThat(
                getErrorText(() -> DriverManager.getConnection(url, ServerPassword.USER, "canary")))
            .contains("password is wrong")
            .doesNotContain("canary");
      }

      assertThat(getErrorText(() -> ServerFixture.connect(server, "")))
          .contains("SLUICE_LOGIN_FAILED", "Retry in 60 seconds");
      assertThat(query(earlier, "SELECT 1")).containsExactly("1");
      assertThat(server.getSessionCount()).isOne();
    }
  }

  @Test
  void limitsSessionsAndFreesSlotWhenClientLeaves() throws Exception {
    try (SluiceServer server = fixture.startServer(0, Optional.empty(), 1, LONG_TIMEOUT)) {
      try (Connection _ = ServerFixture.connect(server, "")) {
        assertFails(
            () -> ServerFixture.connect(server, ""), "SLUICE_TOO_MANY_CONNECTIONS", "53300");
      }
      waitUntil(() -> server.getSessionCount() == 0);
      ServerFixture.connect(server, "").close();
    }
  }

  @Test
  void endsIdleSessionAndUnreadResult() throws Exception {
    try (SluiceServer server = fixture.startServer(0, Optional.empty(), 2, Duration.ofSeconds(1));
        Connection idle = ServerFixture.connect(server, "")) {
      assertThat(
              idle.createStatement()
                  .executeQuery("SELECT uuid() FROM range(0, 1000000000000, 1, 1)")
                  .next())
          .isTrue();
      waitUntil(() -> server.getSessionCount() == 0 && fixture.countActiveJobs() == 0);

      assertFails(() -> query(idle, "SELECT 1"), "SLUICE_SESSION_ENDED", "08003");
      catchThrowable(idle::close);
    }
  }

  @Test
  void reportsPortInUse() {
    assertThatThrownBy(
            () -> fixture.startServer(fixture.getPort(), Optional.empty(), 1, LONG_TIMEOUT))
        .hasFieldOrPropertyWithValue("errorCondition", ErrorCondition.SERVER_START_FAILED)
        .hasMessageContaining("port " + fixture.getPort());
  }

  @Test
  void servesOverTlsAndValidatesCertificateAtStart(@TempDir Path directory) throws Exception {
    Path valid = createCertificateAndKey(directory.resolve("my valid"), "+0d");
    Path expired = createCertificateAndKey(directory.resolve("expired"), "-9d");
    Path certificateOnly =
        Files.writeString(
            directory.resolve("certificate.pem"),
            Files.readString(valid).split("-----BEGIN PRIVATE", 2)[0]);

    assertThatThrownBy(() -> new TlsIdentity(expired, expired))
        .hasMessageContainingAll("SLUICE_INVALID_INPUT_FILE", "valid only from");
    assertThatThrownBy(() -> new TlsIdentity(valid, expired))
        .hasMessageContainingAll("SLUICE_INVALID_INPUT_FILE", "not the private key");
    assertThatThrownBy(() -> new TlsIdentity(valid, certificateOnly))
        .hasMessageContainingAll("SLUICE_INVALID_INPUT_FILE", "PKCS #8");
    try (SluiceServer server =
            fixture.startServer(0, Optional.of(new TlsIdentity(valid, valid)), 2, LONG_TIMEOUT);
        Connection secure = ServerFixture.connect(server, "")) {
      assertThat(query(secure, "SELECT 1")).containsExactly("1");
      assertThat(server.getInstructions().formatText())
          .contains("grpc+tls://127.0.0.1:")
          .doesNotContain(ServerFixture.PASSWORD);
      assertThatThrownBy(() -> ServerFixture.connect(server, "&useEncryption=false"))
          .isInstanceOf(SQLException.class);
    }
  }

  /**
   * Returns a PEM file with a self-signed certificate, valid for two days from {@code startDate},
   * and its key.
   */
  private static Path createCertificateAndKey(Path store, String startDate) throws Exception {
    String storePassword = "temporary";
    ProcessCommand.of(
            Path.of(System.getProperty("java.home"), "bin", "keytool"),
            "-genkeypair",
            "-keyalg",
            "EC",
            "-dname",
            "CN=test",
            "-ext",
            "san=ip:" + DatabaseServer.HOST)
        .with(
            "-alias",
            "test",
            "-startdate",
            startDate,
            "-validity",
            2,
            "-keystore",
            store,
            "-storepass",
            storePassword)
        .run();
    KeyStore keys = KeyStore.getInstance(store.toFile(), storePassword.toCharArray());
    return Files.writeString(
        Path.of(store + ".pem"),
        formatPem("CERTIFICATE", keys.getCertificate("test").getEncoded())
            + formatPem(
                "PRIVATE KEY", keys.getKey("test", storePassword.toCharArray()).getEncoded()));
  }

  private static String formatPem(String type, byte[] content) {
    return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
        .formatted(type, Base64.getMimeEncoder().encodeToString(content));
  }
}
