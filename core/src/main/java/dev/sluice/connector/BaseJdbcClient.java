package dev.sluice.connector;

import dev.sluice.cost.TableStatistics;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.jdbc.JdbcConnectionPool;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.sql.ValueMapping;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The base class of every connector's client. By default it uses the driver's JDBC metadata. */
public class BaseJdbcClient implements JdbcClient {
  private static final String ALIAS = "sluice_q";

  private final BaseSqlDialect dialect;
  private final Optional<String> catalog;
  private final Optional<String> defaultSchema;

  /**
   * A namespace in JDBC metadata.
   *
   * @param catalog null for any catalog
   * @param schema null if the database has no schemas
   */
  public record JdbcNamespace(@Nullable String catalog, @Nullable String schema) {}

  /**
   * Creates a client.
   *
   * @param catalog the JDBC catalog whose schemas are listed
   */
  public BaseJdbcClient(
      BaseSqlDialect dialect, Optional<String> catalog, Optional<String> defaultSchema) {
    this.dialect = dialect;
    this.catalog = catalog;
    this.defaultSchema = defaultSchema;
  }

  @Override
  public final BaseSqlDialect getDialect() {
    return dialect;
  }

  @Override
  public ReadProtocol getReadProtocol() {
    return ReadProtocol.JDBC;
  }

  @Override
  public final Optional<String> getDefaultSchema() {
    return defaultSchema;
  }

  @Override
  public List<String> listSchemas(Connection connection) throws SQLException {
    DatabaseMetaData metadata = connection.getMetaData();
    try (ResultSet schemas =
        catalog.isPresent() ? metadata.getSchemas(catalog.get(), "%") : metadata.getSchemas()) {
      return JdbcQueryRunner.mapRows(schemas, row -> row.getString(1)).stream().distinct().toList();
    }
  }

  @Override
  public List<String> listTables(Connection connection, String schema) throws SQLException {
    return listTableNames(connection, schema, type -> true);
  }

  @Override
  public List<String> listBaseTables(Connection connection, String schema) throws SQLException {
    return listTableNames(connection, schema, type -> !type.matches("(?i).*(VIEW|SYNONYM|ALIAS)"));
  }

  @Override
  public List<String> listViews(Connection connection, String schema) throws SQLException {
    return listTableNames(connection, schema, type -> type.matches("(?i).*VIEW"));
  }

  /** Returns the arguments that identify Spark's {@code schema} in JDBC metadata. */
  protected JdbcNamespace toJdbcNamespace(String schema) {
    return new JdbcNamespace(catalog.orElse(null), schema);
  }

  /** The driver treats a schema as a pattern, so its result is filtered by the exact name. */
  private List<String> listTableNames(
      Connection connection, String schemaName, Predicate<String> typeFilter) throws SQLException {
    JdbcNamespace namespace = toJdbcNamespace(schemaName);
    String schema = namespace.schema();
    String pattern = schema == null ? null : schema.replaceAll("[^\\p{L}\\p{N}]", "_");
    try (ResultSet tables =
        connection.getMetaData().getTables(namespace.catalog(), pattern, "%", null)) {
      List<String> names = new ArrayList<>();
      while (tables.next()) {
        boolean inSchema = schema == null || schema.equals(tables.getString(2));
        String name = tables.getString(3);
        String type = String.valueOf(tables.getString(4));
        if (inSchema && !type.matches("(?i).*(INDEX|SEQUENCE|TYPE)") && typeFilter.test(type)) {
          names.add(name);
        }
      }
      return names.stream().distinct().toList();
    }
  }

  @Override
  public Optional<TableDescription> describeTable(Connection connection, String quotedName)
      throws SQLException {
    try {
      return Optional.of(new TableDescription(readColumns(connection, quotedName), 0));
    } catch (SQLException e) {
      // Sources have no common error code for a missing table, and Oracle reports a table without
      // privileges as missing.
      String quotedSample = dialect.quoteIdentifier("x");
      if (!quotedName.endsWith(quotedSample.substring(quotedSample.indexOf('x') + 1))
          || isListed(connection, quotedName)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private boolean isListed(Connection connection, String quotedName) throws SQLException {
    for (String schema : listSchemas(connection)) {
      String prefix = formatTableName(schema, "x");
      if (quotedName.startsWith(prefix.substring(0, prefix.lastIndexOf('x')))
          && listTables(connection, schema).stream()
              .anyMatch(table -> formatTableName(schema, table).equals(quotedName))) {
        return true;
      }
    }
    return false;
  }

  @Override
  public List<RemoteColumnHandle> describeQuery(Connection connection, String query)
      throws SQLException {
    SingleStatementValidator.validate(
        query,
        dialect.escapesByBackslash()
            ? SingleStatementValidator.Quoting.BACKSLASH
            : dialect.quoteIdentifier("x").startsWith("[")
                ? SingleStatementValidator.Quoting.BRACKETS
                : SingleStatementValidator.Quoting.STANDARD);
    return readColumns(connection, RemoteTableHandle.parenthesizeQuery(query));
  }

  /** Returns the columns of {@code fromItem}, a quoted name or a query in parentheses. */
  protected List<RemoteColumnHandle> readColumns(Connection connection, String fromItem)
      throws SQLException {
    // Hive prefixes each column name with the table's alias.
    return readColumnTypes(connection, "SELECT * FROM " + fromItem + " " + ALIAS + " WHERE 1 = 0")
        .stream()
        .map(column ->
            dialect.mapColumn(column.withName(column.name().replaceFirst("^" + ALIAS + "\\.", ""))))
        .toList();
  }

  /** Returns the column types of {@code query}, which returns no rows. */
  protected List<JdbcTypeHandle> readColumnTypes(Connection connection, String query)
      throws SQLException {
    return JdbcQueryRunner.queryColumns(connection, query, JdbcTypeHandle::of);
  }

  /**
   * Returns a query for a table's estimated row count. Its parameter is the table's quoted name.
   */
  protected Optional<String> getRowCountQuery() {
    return Optional.empty();
  }

  @Override
  public TableStatistics readStatistics(Connection connection, RemoteTableHandle table)
      throws SQLException {
    Optional<String> query = getRowCountQuery().filter(sql -> !table.isQuery());
    if (query.isEmpty()) {
      return TableStatistics.UNKNOWN;
    }
    // A table without statistics has a row count of zero, and Spark would broadcast it.
    return JdbcQueryRunner.queryRows(
            connection, query.get(), List.of(table.sql()), row -> row.getDouble(1))
        .stream()
        .filter(rows -> rows > 0)
        .map(rows -> new TableStatistics(rows, false, Map.of(), Map.of(), List.of()))
        .findFirst()
        .orElse(TableStatistics.UNKNOWN);
  }

  @Override
  public TableInspector createInspector(String schema, String table) {
    JdbcNamespace namespace = toJdbcNamespace(schema);
    return new JdbcTableInspector(namespace.catalog(), namespace.schema(), table);
  }

  /** Some drivers do not implement this metadata, and a table without details can still be read. */
  @Override
  public TableDetails readTableDetails(
      Connection connection, String schema, String name, RemoteTableHandle table)
      throws SQLException {
    TableInspector inspector = createInspector(schema, name);
    String comment = "";
    try {
      comment = inspector.readSummary(connection).comment();
      return new TableDetails(
          inspector.readPrimaryKey(connection).map(TableInspector.Key::columns).orElse(List.of()),
          comment);
    } catch (SQLException e) {
      if (JdbcConnectionPool.isDisconnection(e)) {
        throw e;
      }
      return new TableDetails(List.of(), comment);
    }
  }

  @Override
  public final RemoteColumnHandle applyCustomType(
      RemoteColumnHandle column, ScalarType targetType) {
    Optional<ValueMapping> rescaledMapping =
        targetType.hasKind(ScalarType.Kind.DECIMAL)
            ? ((ValueMapping) column.storage()).withScale(targetType.scale())
            : Optional.empty();
    return rescaledMapping
        .map(mapping -> column.withType(targetType, mapping))
        .orElseGet(() -> convertColumn(column, targetType));
  }

  /**
   * As {@link #applyCustomType}, for any conversion except a change of a rounded decimal's scale.
   */
  protected RemoteColumnHandle convertColumn(RemoteColumnHandle column, ScalarType targetType) {
    return StandardTypeMapping.convertColumn(dialect, column, targetType);
  }

  /** One statement reads one snapshot, and {@link #describeQuery} rejects any other statement. */
  @Override
  public ReadTransaction planReadOnlyTransaction() {
    return TransactionStatements.NONE;
  }

  /** Standard SQL has no random function. With the constant 0, a sample keeps every row. */
  @Override
  public String getRandomSql() {
    return "0";
  }
}
