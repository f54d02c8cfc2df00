package dev.sluice.connector;

import dev.sluice.cost.TableStatistics;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.jdbc.DriverClassLoaders;
import dev.sluice.jdbc.JdbcConnectionConfig;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.sql.SqlDialect;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The metadata, statistics and transactions of one database. A client contains the server's
 * properties, and no connection. Extend {@link BaseJdbcClient}.
 */
public interface JdbcClient {
  /** The wire protocol of a source's rows. Its name selects the reader in the spark module. */
  record ReadProtocol(String name) implements Serializable {
    public static final ReadProtocol JDBC = new ReadProtocol("jdbc");

    /** JDBC, with a driver that may stream only within a transaction. */
    public static final ReadProtocol JDBC_CURSOR = new ReadProtocol("jdbc-cursor");
  }

  /**
   * A table's current definition.
   *
   * @param statisticsVersion changes when the table's statistics are likely to have changed
   * @param indexedColumns the columns that have an index, if the description includes that
   */
  record TableDescription(
      List<RemoteColumnHandle> columns,
      long statisticsVersion,
      Optional<TableVersion> version,
      Set<String> indexedColumns) {
    public TableDescription(
        List<RemoteColumnHandle> columns, long statisticsVersion, Optional<TableVersion> version) {
      this(columns, statisticsVersion, version, Set.of());
    }

    public TableDescription(List<RemoteColumnHandle> columns, long statisticsVersion) {
      this(columns, statisticsVersion, Optional.empty());
    }
  }

  /** How many statements can read one snapshot. */
  enum SnapshotScope {
    STATEMENT,
    /** Those of one transaction, and of others if a {@link SnapshotVerifier} proves it. */
    VERIFIED,
    /** The transactions of any connection to the same server instance. */
    EXPORTED
  }

  /**
   * The estimate of the source's planner for a statement.
   *
   * @param cost is comparable only with another plan's cost
   * @param hasNestedLoopOverAggregate whether it takes quadratic time if the row count of an
   *     aggregate is underestimated
   */
  record PlanEstimate(double rows, double cost, boolean hasNestedLoopOverAggregate) {}

  /** The statements before and after a read; either may be empty. */
  record TransactionStatements(String begin, String end) implements ReadTransaction {
    public static final TransactionStatements NONE = new TransactionStatements("", "");

    @Override
    public void open(Connection connection) throws SQLException {
      if (!begin.isEmpty()) {
        JdbcQueryRunner.execute(connection, begin);
      }
    }

    @Override
    public void close(Connection connection) throws SQLException {
      if (!end.isEmpty()) {
        JdbcQueryRunner.execute(connection, end);
      }
    }
  }

  /**
   * Returns whether {@link #withLoginDefaults} must open an unpooled connection to read settings.
   */
  default boolean needsLoginDefaults() {
    return false;
  }

  default JdbcClient withLoginDefaults(
      JdbcConnectionConfig endpoint, DriverClassLoaders classLoaders) throws SQLException {
    return this;
  }

  SqlDialect getDialect();

  ReadProtocol getReadProtocol();

  /**
   * Returns a query for terminating orphaned scans, if the source supports that. Its parameter is a
   * LIKE pattern for a scan's SQL; each result row is a statement that terminates one session.
   */
  default Optional<String> getTerminationQuery() {
    return Optional.empty();
  }

  Optional<String> getDefaultSchema();

  List<String> listSchemas(Connection connection) throws SQLException;

  List<String> listTables(Connection connection, String schema) throws SQLException;

  /** As {@link #listTables}, without views and without the partitions of a table. */
  List<String> listBaseTables(Connection connection, String schema) throws SQLException;

  /** Returns the views among {@link #listTables}, materialized ones included. */
  List<String> listViews(Connection connection, String schema) throws SQLException;

  /** Returns a reader of the definition of {@code schema.table}. */
  TableInspector createInspector(String schema, String table);

  /** Returns the table's name as an item of a FROM clause. */
  default String formatTableName(String schema, String table) {
    return getDialect().quoteIdentifier(schema) + "." + getDialect().quoteIdentifier(table);
  }

  /**
   * Describes a table or a view in one round trip. Returns empty if none has exactly {@code
   * quotedName}.
   */
  Optional<TableDescription> describeTable(Connection connection, String quotedName)
      throws SQLException;

  /**
   * Describes the result of {@code query} without running it. Throws unless it is a single query.
   */
  List<RemoteColumnHandle> describeQuery(Connection connection, String query) throws SQLException;

  /** Reads the key and the comment of {@code table}, whose name is {@code schema.name}. */
  TableDetails readTableDetails(
      Connection connection, String schema, String name, RemoteTableHandle table)
      throws SQLException;

  /** Returns empty if a sync must fetch all rows of the source's tables. */
  default Optional<ChecksumSupport> getChecksumSupport() {
    return Optional.empty();
  }

  TableStatistics readStatistics(Connection connection, RemoteTableHandle table)
      throws SQLException;

  /**
   * Returns {@code column} as {@code targetType}, which {@code customSchema} specifies, or else as
   * a type that Spark can cast to it.
   */
  RemoteColumnHandle applyCustomType(RemoteColumnHandle column, ScalarType targetType);

  /** Returns a transaction in which users' views and queries cannot write. */
  ReadTransaction planReadOnlyTransaction();

  /**
   * As {@link #planReadOnlyTransaction}, with a lock timeout. A lock request can queue behind DDL
   * that waits for the same statement's snapshot, and the server cannot detect that deadlock.
   *
   * @param snapshotIsOpen whether such a snapshot may be open already
   */
  default ReadTransaction planLockTimeoutTransaction(boolean snapshotIsOpen) {
    return planReadOnlyTransaction();
  }

  /** Returns the transaction of a scan that shares its snapshot with no other. */
  default ReadTransaction planRead(ScanStatement scan) {
    return planReadOnlyTransaction();
  }

  /** Returns the transaction around a query that reads only the source's catalog. */
  default ReadTransaction planCatalogRead() {
    return TransactionStatements.NONE;
  }

  /** Returns whether the planner prunes join orders heuristically, and a setting disables that. */
  default boolean prunesJoinOrders() {
    return false;
  }

  /**
   * Returns SQL for a random number from 0 to 1 per row; empty if the source must not be sampled.
   */
  String getRandomSql();

  /** Returns whether a query is billed for a full table scan, even if it has a limit. */
  default boolean chargesForScans() {
    return false;
  }

  /** Returns whether {@link #explainQuery} is supported. */
  default boolean supportsExplain() {
    return false;
  }

  default PlanEstimate explainQuery(Connection connection, String sql) throws SQLException {
    throw new SQLFeatureNotSupportedException("The source does not support EXPLAIN estimates.");
  }

  /** Returns the plan of {@code sql} without running it, or empty if that is not supported. */
  default Optional<RemotePlan> readPlan(Connection connection, String sql, PlannerHint hint)
      throws SQLException {
    return Optional.empty();
  }

  /** Returns the page count of each partition; empty if the table cannot be read by page range. */
  default List<Long> countPages(Connection connection, RemoteTableHandle table)
      throws SQLException {
    return List.of();
  }

  default SnapshotScope getSnapshotScope() {
    return SnapshotScope.STATEMENT;
  }

  /** Present if and only if the snapshot scope is {@code VERIFIED}. */
  default Optional<SnapshotVerifier> getSnapshotVerifier() {
    return Optional.empty();
  }

  /** Requires a snapshot scope wider than {@code STATEMENT}. */
  default SharedTransaction beginSharedTransaction(Connection connection, List<ScanStatement> scans)
      throws SQLException {
    throw new SQLFeatureNotSupportedException("The source cannot share a snapshot.");
  }
}
