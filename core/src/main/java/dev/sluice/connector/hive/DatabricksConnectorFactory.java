package dev.sluice.connector.hive;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.BaseConnectorFactory;
import dev.sluice.connector.BaseJdbcClient;
import dev.sluice.connector.ConnectorOptions;
import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.JdbcTypeHandle;
import dev.sluice.jdbc.JdbcDriverSpec;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The connection type {@code databricks}. */
public final class DatabricksConnectorFactory extends BaseConnectorFactory {
  private static final int DEFAULT_PORT = 443;
  private static final Pattern DECIMAL_TYPE = Pattern.compile("decimal\\((\\d+),\\s*(\\d+)\\)");

  public DatabricksConnectorFactory() {
    super(
        "databricks",
        List.of("jdbc:databricks:"),
        new OptionSpec(
            List.of("host", "port", "user", "password", "personalAccessToken"),
            List.of("host", "httpPath"),
            List.of("httpPath", "AuthMech", "Auth_Flow", "OAuth2ClientId", "OAuth2Secret"),
            List.of("catalog"),
            Map.of("personalAccessToken", "PWD")));
  }

  @Override
  protected String buildUrl(ConnectorOptions options) {
    if (Stream.of("personalAccessToken", "AuthMech").allMatch(key -> options.get(key).isEmpty())) {
      throw new SluiceException(
          ErrorCondition.MISSING_OPTION,
          "The option personalAccessToken is missing: a databricks connection requires it or AuthMech.");
    }
    return "jdbc:databricks://"
        + options.getAddress(DEFAULT_PORT)
        + "/default;transportMode=http;ssl=1";
  }

  @Override
  protected Map<String, String> getDefaultProperties(ConnectorOptions options) {
    return options.get("personalAccessToken").isPresent()
        ? Map.of("AuthMech", "3", "UID", "token")
        : Map.of();
  }

  @Override
  protected JdbcDriverSpec findDriver(ConnectorOptions options) {
    return options.findSuppliedDriver(
        List.of("com.databricks.client.jdbc.Driver"), "com.databricks:databricks-jdbc");
  }

  @Override
  protected List<String> getRequiredSessionSql(ConnectorOptions options) {
    return options
        .get("catalog")
        .map(name -> "SET CATALOG " + BaseHiveDialect.quoteName(name))
        .stream()
        .toList();
  }

  @Override
  public JdbcClient createClient(Connection connection, ConnectorOptions options)
      throws SQLException {
    // A session's default collation applies to every literal and cast. Few versions report its
    // name.
    if (queryString(connection, "SELECT 1 WHERE 'a' <= 'B' OR 'a' = 'a '").isPresent()) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_SOURCE,
          "The Databricks session's default collation is not UTF8_BINARY, so it would compare strings differently from Spark. Add the option sessionInitStatement 'SET COLLATION UTF8_BINARY'.");
    }
    return new BaseJdbcClient(
        new DatabricksDialect(),
        Optional.empty(),
        queryString(connection, "SELECT current_database()")) {
      // The drivers' JDBC metadata lists the schemas of every catalog.
      @Override
      public List<String> listSchemas(Connection session) throws SQLException {
        return JdbcQueryRunner.queryStrings(session, "SHOW SCHEMAS").stream()
            .map(name -> name.replaceFirst("(?s)^`(.*)`$", "$1").replace("``", "`"))
            .toList();
      }

      @Override
      public List<String> listTables(Connection session, String schema) throws SQLException {
        return JdbcQueryRunner.queryRows(
            session,
            "SHOW TABLES IN " + getDialect().quoteIdentifier(schema),
            row -> row.getString(2));
      }

      @Override
      public List<String> listBaseTables(Connection session, String schema) throws SQLException {
        List<String> views = listViews(session, schema);
        return listTables(session, schema).stream().filter(name -> !views.contains(name)).toList();
      }

      @Override
      public List<String> listViews(Connection session, String schema) throws SQLException {
        return JdbcQueryRunner.queryRows(
            session,
            "SHOW VIEWS IN " + getDialect().quoteIdentifier(schema),
            row -> row.getString(2));
      }

      // The drivers' metadata shows neither a collation nor whether a timestamp has a zone.
      @Override
      protected List<JdbcTypeHandle> readColumnTypes(Connection session, String query)
          throws SQLException {
        return JdbcQueryRunner.queryRows(
            session,
            "DESCRIBE QUERY " + query,
            row -> parseColumnType(row.getString(1), row.getString(2).toLowerCase(Locale.ROOT)));
      }

      @Override
      public String getRandomSql() {
        return "rand()";
      }
    };
  }

  private static JdbcTypeHandle parseColumnType(String name, String type) {
    Matcher decimal = DECIMAL_TYPE.matcher(type);
    return decimal.matches()
        ? new JdbcTypeHandle(
            name,
            "decimal",
            Types.DECIMAL,
            Integer.parseInt(decimal.group(1)),
            Integer.parseInt(decimal.group(2)),
            true)
        : new JdbcTypeHandle(name, type.replaceFirst("\\(\\d+\\)", ""), Types.OTHER, 0, 0, true);
  }
}
