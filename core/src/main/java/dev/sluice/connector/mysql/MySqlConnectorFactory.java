package dev.sluice.connector.mysql;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.BaseConnectorFactory;
import dev.sluice.connector.ConnectorOptions;
import dev.sluice.connector.JdbcClient;
import dev.sluice.jdbc.JdbcConnectionConfig;
import dev.sluice.jdbc.JdbcDriverSpec;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The connection type {@code mysql}, through MariaDB's driver or Connector/J. */
public final class MySqlConnectorFactory extends BaseConnectorFactory {
  /** The text rows of the client/server protocol. */
  public static final JdbcClient.ReadProtocol READ_PROTOCOL =
      new JdbcClient.ReadProtocol("mysql-text");

  private static final int DEFAULT_PORT = 3306;
  static final String MARIADB_DRIVER = "org.mariadb.jdbc.Driver";
  static final String CONNECTOR_J = "com.mysql.cj.jdbc.Driver";
  private static final Pattern VERSION = Pattern.compile("(\\d+)\\.(\\d+)\\.(\\d+)");

  public MySqlConnectorFactory() {
    super(
        "mysql",
        List.of("jdbc:mysql:", "jdbc:mariadb:"),
        new OptionSpec(
            LOGIN_OPTIONS,
            List.of("host"),
            Stream.of(
                    List.of(
                        "sslMode",
                        "useSSL",
                        "allowPublicKeyRetrieval",
                        "serverRsaPublicKeyFile",
                        "connectTimeout",
                        "socketTimeout"),
                    MySqlTls.MARIADB_OPTIONS,
                    MySqlTls.CONNECTOR_J_OPTIONS)
                .flatMap(List::stream)
                .toList(),
            List.of("database", "tinyInt1isBit"),
            Map.of()));
  }

  @Override
  public List<String> getAliases() {
    return List.of("mariadb");
  }

  @Override
  protected String buildUrl(ConnectorOptions options) {
    return "jdbc:mysql://" + options.getAddress(DEFAULT_PORT) + "/";
  }

  /** Returns a specification with one class name, because the URL and TLS settings depend on it. */
  @Override
  protected JdbcDriverSpec findDriver(ConnectorOptions options) {
    String url = resolveUrl(options);
    // A URL's parameters are specific to the driver that it names. Otherwise MariaDB's is faster.
    boolean prefersConnectorJ =
        (url.startsWith("jdbc:mysql:") && url.contains("?"))
            || MySqlTls.CONNECTOR_J_OPTIONS.stream().anyMatch(key -> options.get(key).isPresent());
    JdbcDriverSpec driver =
        options.findBundledDriver(
            prefersConnectorJ
                ? List.of(CONNECTOR_J, MARIADB_DRIVER)
                : List.of(MARIADB_DRIVER, CONNECTOR_J),
            "org.mariadb.jdbc:mariadb-java-client");
    return new JdbcDriverSpec(
        List.of(options.resolveDriverClassName(driver)), driver.path(), driver.coordinates());
  }

  @Override
  protected String adaptUrl(String url, JdbcDriverSpec driver, ConnectorOptions options) {
    return url.replaceFirst(
        "^jdbc:(mysql|mariadb):",
        driver.classNames().contains(MARIADB_DRIVER) ? "jdbc:mariadb:" : "jdbc:mysql:");
  }

  @Override
  protected Map<String, String> getDefaultProperties(ConnectorOptions options) {
    return Map.of(
        "tinyInt1isBit",
        "false",
        "yearIsDateType",
        "false",
        "allowLocalInfile",
        "false",
        "connectTimeout",
        "30000",
        "connectionAttributes",
        "program_name:sluice",
        "netTimeoutForStreamingResults",
        "0");
  }

  @Override
  protected JdbcConnectionConfig applyTlsDefaults(JdbcConnectionConfig config) {
    String driverClass = config.driver().classNames().get(0);
    Map<String, String> properties = new HashMap<>(config.properties());
    MySqlTls.checkOptions(config.label(), driverClass, config.url(), properties.keySet());
    MySqlTls tls = MySqlTls.resolve(driverClass, config.url(), properties.keySet());
    properties.putAll(tls.properties());
    return new JdbcConnectionConfig(
        config.label(),
        config.url(),
        config.driver(),
        properties,
        config.sessionSql(),
        tls.fallback(),
        config.sessionPolicy());
  }

  @Override
  protected List<String> getDefaultSessionSql(ConnectorOptions options) {
    return getWriteSessionSql(options);
  }

  @Override
  protected List<String> getRequiredSessionSql(ConnectorOptions options) {
    return SessionSettings.STATEMENTS;
  }

  @Override
  public List<String> getWriteSessionSql(ConnectorOptions options) {
    return options.get("database").map(name -> "USE " + MySqlDialect.quoteName(name)).stream()
        .toList();
  }

  @Override
  public JdbcClient createClient(Connection connection, ConnectorOptions options)
      throws SQLException {
    return JdbcQueryRunner.queryRows(
            connection,
            "SELECT VERSION(), @@max_allowed_packet, DATABASE(), @@div_precision_increment,"
                + " EXISTS (SELECT 1 FROM information_schema.engines WHERE support <> 'NO' AND UPPER(engine) REGEXP '"
                + RelationKind.REMOTE_ENGINES
                + "'), IF(@@time_zone = 'SYSTEM', @@system_time_zone = 'UTC', @@time_zone REGEXP '^([+-]|UTC$)')",
            row -> {
              boolean mariaDb = row.getString(1).contains("MariaDB");
              checkVersion(row.getString(1), mariaDb ? 10_05_00 : 8_00_17);
              MySqlDialect dialect = new MySqlDialect(mariaDb, row.getInt(2));

              return new MySqlClient(
                  dialect,
                  new MySqlTypeMapping(
                      mariaDb,
                      options.getBoolean("tinyInt1isBit"),
                      row.getInt(4),
                      row.getBoolean(6)),
                  row.getBoolean(5),
                  Optional.ofNullable(row.getString(3)));
            })
        .get(0);
  }

  /** Returns 10_11_02 for the text "10.11.2-MariaDB", and 0 for an unknown format. */
  static int parseVersion(String version) {
    Matcher matcher = VERSION.matcher(version);
    return matcher.lookingAt()
        ? Integer.parseInt(matcher.group(1)) * 10_000
            + Integer.parseInt(matcher.group(2)) * 100
            + Integer.parseInt(matcher.group(3))
        : 0;
  }

  private static void checkVersion(String version, int minVersion) {
    if (parseVersion(version) < minVersion) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_SOURCE,
          "The server's version is "
              + version
              + ". Exact string comparison needs MySQL 8.0.17 or MariaDB 10.5, or later.");
    }
  }
}
