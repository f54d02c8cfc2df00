package dev.sluice.connector.generic;

import dev.sluice.connector.BaseJdbcClient;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * The client of any JDBC database. If the database has no schemas, its catalogs are Spark's
 * schemas; if it has neither, there is one schema, {@code main}.
 */
final class GenericJdbcClient extends BaseJdbcClient {
  private static final String IMPLICIT_SCHEMA = "main";

  private final NamespaceLevel level;
  private final boolean supportsTransactions;

  /** The namespace that qualifies a table's name. */
  private enum NamespaceLevel {
    SCHEMA,
    CATALOG,
    NONE
  }

  private GenericJdbcClient(
      GenericDialect dialect,
      NamespaceLevel level,
      Optional<String> catalog,
      Optional<String> schema,
      boolean supportsTransactions) {
    super(dialect, catalog, schema);
    this.level = level;
    this.supportsTransactions = supportsTransactions;
  }

  static GenericJdbcClient of(Connection connection, GenericDialect dialect) throws SQLException {
    DatabaseMetaData metadata = connection.getMetaData();
    boolean supportsTransactions = metadata.supportsTransactions();
    Optional<String> catalog =
        Optional.ofNullable(connection.getCatalog()).filter(name -> !name.isEmpty());
    if (metadata.supportsSchemasInDataManipulation()) {
      return new GenericJdbcClient(
          dialect,
          NamespaceLevel.SCHEMA,
          catalog,
          Optional.ofNullable(connection.getSchema()),
          supportsTransactions);
    }
    return metadata.supportsCatalogsInDataManipulation()
        ? new GenericJdbcClient(
            dialect, NamespaceLevel.CATALOG, Optional.empty(), catalog, supportsTransactions)
        : new GenericJdbcClient(
            dialect,
            NamespaceLevel.NONE,
            Optional.empty(),
            Optional.of(IMPLICIT_SCHEMA),
            supportsTransactions);
  }

  @Override
  public ReadProtocol getReadProtocol() {
    return supportsTransactions ? ReadProtocol.JDBC_CURSOR : ReadProtocol.JDBC;
  }

  @Override
  public List<String> listSchemas(Connection connection) throws SQLException {
    if (level != NamespaceLevel.CATALOG) {
      return level == NamespaceLevel.SCHEMA
          ? super.listSchemas(connection)
          : List.of(IMPLICIT_SCHEMA);
    }
    try (ResultSet catalogs = connection.getMetaData().getCatalogs()) {
      return JdbcQueryRunner.mapRows(catalogs, row -> row.getString(1));
    }
  }

  @Override
  protected JdbcNamespace toJdbcNamespace(String schema) {
    return level == NamespaceLevel.SCHEMA
        ? super.toJdbcNamespace(schema)
        : new JdbcNamespace(level == NamespaceLevel.CATALOG ? schema : null, null);
  }

  @Override
  public String formatTableName(String schema, String table) {
    return level == NamespaceLevel.NONE && schema.equals(IMPLICIT_SCHEMA)
        ? getDialect().quoteIdentifier(table)
        : super.formatTableName(schema, table);
  }
}
