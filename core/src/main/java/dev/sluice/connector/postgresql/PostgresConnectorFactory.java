package dev.sluice.connector.postgresql;

import dev.sluice.connector.BaseConnectorFactory;
import dev.sluice.connector.ConnectorOptions;
import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.ReadTransaction;
import dev.sluice.jdbc.JdbcDriverSpec;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.jdbc.SessionPolicy;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The connection type {@code postgresql}. */
public final class PostgresConnectorFactory extends BaseConnectorFactory {
  /** Binary COPY. */
  public static final JdbcClient.ReadProtocol READ_PROTOCOL =
      new JdbcClient.ReadProtocol("postgresql-copy");

  private static final int DEFAULT_PORT = 5432;

  private static final String SERVER_PROPERTIES_QUERY =
      """
      SELECT current_setting('server_version_num')::int, current_setting('server_encoding'), pg_encoding_max_length(encoding) = 1,
             %s,
             current_schema(), (SELECT source = 'session' FROM pg_catalog.pg_settings WHERE name = 'TimeZone'),
             to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL,
             EXISTS (SELECT FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
                     WHERE nspname = '_timescaledb_catalog' AND relname = 'hypertable'
                       AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')),
             EXISTS (SELECT FROM pg_catalog.pg_collation WHERE collname = 'und-x-icu')
      FROM pg_catalog.pg_database d WHERE datname = current_database()\
      """
          .formatted(BytewiseCollations.DATABASE_PREDICATE);

  public PostgresConnectorFactory() {
    super(
        "postgresql",
        List.of("jdbc:postgresql:"),
        new OptionSpec(
            LOGIN_OPTIONS,
            List.of("host"),
            List.of(
                "ssl",
                "sslmode",
                "sslrootcert",
                "sslcert",
                "sslkey",
                "sslpassword",
                "sslfactory",
                "sslfactoryarg",
                "sslhostnameverifier",
                "sslNegotiation",
                "channelBinding",
                "gssEncMode",
                "connectTimeout",
                "loginTimeout",
                "socketTimeout",
                "targetServerType",
                "ApplicationName",
                "options"),
            List.of("database"),
            Map.of()));
  }

  @Override
  public List<String> getAliases() {
    return List.of("postgres");
  }

  @Override
  protected String buildUrl(ConnectorOptions options) {
    requireOption(options, "database");
    return "jdbc:postgresql://" + options.getAddress(DEFAULT_PORT) + "/";
  }

  /** The option {@code database} replaces that of the URL, which may have no host. */
  @Override
  protected String adaptUrl(String url, JdbcDriverSpec driver, ConnectorOptions options) {
    return options
        .get("database")
        .map(name ->
            url.replaceFirst(
                "^(jdbc:postgresql:)(?:(//[^/?]*)/?)?[^?]*",
                "$1"
                    + (url.contains("://") ? "$2/" : "")
                    + URLEncoder.encode(name, StandardCharsets.UTF_8)))
        .orElse(url);
  }

  @Override
  protected JdbcDriverSpec findDriver(ConnectorOptions options) {
    return options.findBundledDriver(List.of("org.postgresql.Driver"), "org.postgresql:postgresql");
  }

  /** With assumeMinServerVersion, the driver sends its settings at login instead of by SET. */
  @Override
  protected Map<String, String> getDefaultProperties(ConnectorOptions options) {
    return Map.of(
        "ApplicationName",
        "sluice",
        "tcpKeepAlive",
        "true",
        "loginTimeout",
        "30",
        "assumeMinServerVersion",
        "12");
  }

  @Override
  protected SessionPolicy getSessionPolicy(ConnectorOptions options) {
    return PostgresSession.Policy.INSTANCE;
  }

  @Override
  public List<String> getWriteSessionSql(ConnectorOptions options) {
    return List.of();
  }

  @Override
  public JdbcClient createClient(Connection connection, ConnectorOptions options)
      throws SQLException {
    boolean pooled = PostgresSession.isPooled(connection);
    String initSql = pooled ? options.get("sessionInitStatement").orElse("") : "";
    PostgresSession session = new PostgresSession(pooled, initSql, "");

    ReadTransaction transaction = session.planCatalogRead();
    transaction.open(connection);
    JdbcClient client =
        JdbcQueryRunner.queryRows(
                connection,
                SERVER_PROPERTIES_QUERY,
                row -> {
                  ServerEncoding encoding = new ServerEncoding(row.getString(2), row.getBoolean(3));
                  boolean initSetsTimeZone = !pooled && row.getBoolean(6);
                  return new PostgresClient(
                      row.getInt(1),
                      new PostgresTypeMapping(encoding, row.getBoolean(4), row.getBoolean(9)),
                      Optional.ofNullable(row.getString(5)),
                      session,
                      PostgresStatistics.of(row.getBoolean(7), row.getBoolean(8)),
                      usesServerTimeZone(options) && !initSetsTimeZone);
                })
            .get(0);
    transaction.close(connection);
    return client;
  }
}
