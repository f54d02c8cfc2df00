package dev.sluice.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;

/** The text that tells users how to connect. It names the password's source, not the password. */
public record ConnectionInstructions(ServerConfig config, int port, ServerPassword password) {
  public String formatText() {
    return """
    Sluice is serving Arrow Flight SQL on %s. Press Ctrl-C to stop.

    User:     %s
    Password: in %s
    JDBC URL: %s

    Python, after pip install adbc-driver-flightsql pyarrow:

    import %s, adbc_driver_flightsql.dbapi as flight_sql
    with flight_sql.connect("%s://%s", {%s}, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute("SHOW CATALOGS"); print(cursor.fetchall())
    """
        .formatted(
            HostAndPort.fromParts(config.address().getHostString(), port),
            ServerPassword.USER,
            password.getFile().map(Path::toString).orElse("$" + ServerPassword.VARIABLE),
            formatJdbcUrl(),
            password.getFile().isPresent()
                ? "pathlib"
                : config.tls().isPresent() ? "os, pathlib" : "os",
            config.tls().isPresent() ? "grpc+tls" : "grpc",
            getClientAddress(),
            formatPythonOptions());
  }

  String formatJdbcUrl() {
    return "jdbc:arrow-flight-sql://%s/?%s"
        .formatted(
            getClientAddress(),
            config
                .tls()
                .map(tls ->
                    "tlsRootCerts="
                        + URLEncoder.encode(tls.getCertificateFile().toString(), UTF_8)
                            .replace("%2F", "/"))
                .orElse("useEncryption=false"));
  }

  /** Clients verify the host name against the certificate. */
  private HostAndPort getClientAddress() {
    String host = config.address().getHostString();
    List<String> names = config.tls().map(TlsIdentity::listHostNames).orElse(List.of());
    return HostAndPort.fromParts(
        names.isEmpty() || names.contains(host) ? host : names.getFirst(), port);
  }

  private String formatPythonOptions() {
    return "\"username\": \"%s\", \"password\": %s%s"
        .formatted(
            ServerPassword.USER,
            password
                .getFile()
                .map(file -> formatFileRead(file) + ".strip()")
                .orElse("os.environ[\"" + ServerPassword.VARIABLE + "\"]"),
            config
                .tls()
                .map(tls ->
                    ", \"adbc.flight.sql.client_option.tls_root_certs\": "
                        + formatFileRead(tls.getCertificateFile()))
                .orElse(""));
  }

  private static String formatFileRead(Path file) {
    return "pathlib.Path(\"%s\").read_text()"
        .formatted(file.toString().replace("\\", "\\\\").replace("\"", "\\\""));
  }
}
