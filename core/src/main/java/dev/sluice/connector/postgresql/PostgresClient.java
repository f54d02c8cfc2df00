package dev.sluice.connector.postgresql;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.BaseJdbcClient;
import dev.sluice.connector.ChecksumSupport;
import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.PlannerHint;
import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.RemotePlan;
import dev.sluice.connector.ScanStatement;
import dev.sluice.connector.SharedTransaction;
import dev.sluice.connector.TableDetails;
import dev.sluice.connector.TableInspector;
import dev.sluice.connector.TableVersion;
import dev.sluice.connector.postgresql.PostgresTypeMapping.RowLocation;
import dev.sluice.cost.TableStatistics;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.jdbc.DriverClassLoaders;
import dev.sluice.jdbc.JdbcConnectionConfig;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.sql.SqlLiterals;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads PostgreSQL's catalog and query plans, and plans its transactions. */
final class PostgresClient extends BaseJdbcClient {
  private static final int MIN_PAGE_RANGE_VERSION = 140_000;

  /** An inheritance child can drop its parent's NOT NULL. */
  private static final String COLUMNS_QUERY =
      """
      SELECT a.attnum, a.attname, a.atttypid, a.atttypmod, a.attndims, %s AND (c.relkind = 'p' OR NOT c.relhassubclass),
             a.attcollation, col_description(c.oid, a.attnum), %s
      FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid
      WHERE c.oid = to_regclass(?) AND a.attnum > 0 AND NOT a.attisdropped\
      """
          .formatted(SnapshotCheck.IS_NOT_NULL, SnapshotCheck.COLUMN_HASH);

  private final int version;
  private final PostgresTypeMapping typeMapping;
  private final PostgresSession session;
  private final PostgresStatistics statisticsReader;
  private final boolean needsLoginDefaults;

  /**
   * Creates a client. If {@code needsLoginDefaults}, {@code session} lacks the server's time zone.
   */
  PostgresClient(
      int version,
      PostgresTypeMapping typeMapping,
      Optional<String> defaultSchema,
      PostgresSession session,
      PostgresStatistics statisticsReader,
      boolean needsLoginDefaults) {
    super(
        new PostgresDialect(typeMapping.encoding().isUtf8(), typeMapping.hasIcu()),
        Optional.empty(),
        defaultSchema);
    this.version = version;
    this.typeMapping = typeMapping;
    this.session = session;
    this.statisticsReader = statisticsReader;
    this.needsLoginDefaults = needsLoginDefaults;
  }

  @Override
  public boolean needsLoginDefaults() {
    return needsLoginDefaults;
  }

  @Override
  public ReadProtocol getReadProtocol() {
    return PostgresConnectorFactory.READ_PROTOCOL;
  }

  @Override
  public Optional<String> getTerminationQuery() {
    return Optional.of(
        "SELECT 'SELECT pg_terminate_backend(' || pid || ')' FROM pg_catalog.pg_stat_activity"
            + " WHERE query LIKE 'COPY (' || ? AND state <> 'idle'");
  }

  @Override
  public JdbcClient withLoginDefaults(
      JdbcConnectionConfig endpoint, DriverClassLoaders classLoaders) throws SQLException {
    PostgresSession sessionWithTimeZone =
        new PostgresSession(
            session.pooled(),
            session.initSql(),
            ServerTimeZone.buildSetStatement(endpoint, classLoaders));
    return new PostgresClient(
        version, typeMapping, getDefaultSchema(), sessionWithTimeZone, statisticsReader, false);
  }

  @Override
  public List<String> listSchemas(Connection connection) throws SQLException {
    String sql =
        "SELECT %s FROM pg_catalog.pg_namespace WHERE nspname !~ '^pg_(toast|temp_)' ORDER BY nspname"
            .formatted(typeMapping.encoding().selectText("nspname"));
    return JdbcQueryRunner.queryRows(
        connection, sql, row -> typeMapping.encoding().getText(row, 1));
  }

  @Override
  public List<String> listTables(Connection connection, String schema) throws SQLException {
    return listRelations(connection, schema, "relkind IN ('r', 'p', 'v', 'm', 'f')");
  }

  @Override
  public List<String> listBaseTables(Connection connection, String schema) throws SQLException {
    return listRelations(connection, schema, "relkind IN ('r', 'p', 'f') AND NOT relispartition");
  }

  @Override
  public List<String> listViews(Connection connection, String schema) throws SQLException {
    return listRelations(connection, schema, "relkind IN ('v', 'm')");
  }

  @Override
  public TableInspector createInspector(String schema, String table) {
    return new PostgresTableInspector(formatTableName(schema, table), typeMapping.encoding());
  }

  private List<String> listRelations(Connection connection, String schema, String condition)
      throws SQLException {
    String sql =
        """
        SELECT %s FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
        WHERE nspname = ? AND %s ORDER BY relname\
        """
            .formatted(typeMapping.encoding().selectText("relname"), condition);
    return JdbcQueryRunner.queryRows(
        connection, sql, List.of(schema), row -> typeMapping.encoding().getText(row, 1));
  }

  @Override
  public Optional<TableDescription> describeTable(Connection connection, String quotedName)
      throws SQLException {
    // Measuring the table waits for DDL in progress, so that COLUMNS then sees its result. The
    // recursion looks for a foreign table among the partitions and the tables of a view.
    String sql =
        """
        SELECT c.relfilenode::int8 * 31 + c.reltuples::int8 * 64 + ln(pg_relation_size(c.oid) + 1)::int8,
          CASE WHEN c.relkind IN ('r', 'p', 'v') AND c.relpersistence <> 't' AND NOT %2$s
                AND has_table_privilege(%1$s, c.oid, 'SELECT') AND has_schema_privilege(%1$s, c.relnamespace, 'USAGE')
               THEN c.relnamespace::regnamespace || '.' || quote_ident(c.relname) ELSE '' END,
          c.relkind = 'r' AND NOT c.relhassubclass AND NOT c.relrowsecurity,
          CASE WHEN (c.relkind = 'v' OR c.relhassubclass) AND EXISTS (SELECT FROM pg_catalog.pg_foreign_table) THEN EXISTS (
            WITH RECURSIVE used(oid) AS (SELECT c.oid UNION SELECT next.oid FROM used, LATERAL (
              SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = used.oid UNION ALL
              SELECT d.refobjid FROM pg_catalog.pg_rewrite w JOIN pg_catalog.pg_depend d ON d.objid = w.oid
              WHERE w.ev_class = used.oid AND d.classid = 'pg_catalog.pg_rewrite'::regclass
                AND d.refclassid = 'pg_catalog.pg_class'::regclass OFFSET 0) next(oid))
            SELECT FROM used JOIN pg_catalog.pg_foreign_table ON ftrelid = used.oid) ELSE false END, c.relkind = 'f', %3$s
        FROM pg_catalog.pg_class c WHERE c.oid = to_regclass(?) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')\
        """
                .formatted(
                    session.getLockingRole(),
                    statisticsReader.extensionTablePredicate(),
                    SnapshotCheck.TABLE_HASH)
            + "; "
            + typeMapping.buildQuery(COLUMNS_QUERY);
    return JdbcQueryRunner.readResults(
        connection, sql, List.of(quotedName, quotedName), this::readDescription);
  }

  private Optional<TableDescription> readDescription(Statement results) throws SQLException {
    ResultSet table = results.getResultSet();
    if (!table.next()) {
      return Optional.empty();
    }
    long statisticsVersion = table.getLong(1);
    String lockName = table.getString(2);
    boolean standalone = table.getBoolean(3);
    RowLocation location =
        table.getBoolean(4)
            ? RowLocation.PARTLY_FOREIGN
            : table.getBoolean(5) ? RowLocation.FOREIGN : RowLocation.LOCAL;
    long tableHash = table.getLong(6);
    results.getMoreResults();
    List<RemoteColumnHandle> columns = new ArrayList<>();
    Map<String, Long> columnHashes = new HashMap<>();
    for (ResultSet row = results.getResultSet(); row.next(); ) {
      RemoteColumnHandle column = typeMapping.mapColumn(row, location);
      columns.add(column);
      columnHashes.put(column.name(), row.getLong("hash"));
    }
    TableVersion tableVersion = new TableVersion(tableHash, columnHashes, lockName, standalone);
    return Optional.of(
        new TableDescription(List.copyOf(columns), statisticsVersion, Optional.of(tableVersion)));
  }

  @Override
  public List<RemoteColumnHandle> describeQuery(Connection connection, String query)
      throws SQLException {
    String emptyQuery =
        "SELECT * FROM " + RemoteTableHandle.parenthesizeQuery(query) + " q LIMIT 0";
    checkSingleStatement(connection, query, emptyQuery);
    record ResultColumn(String name, int modifier) {}
    List<ResultColumn> resultColumns =
        JdbcQueryRunner.queryColumns(
            connection,
            emptyQuery,
            (columns, i) ->
                new ResultColumn(
                    columns.getColumnLabel(i), PostgresTypeMapping.getTypeModifier(columns, i)));
    if (resultColumns.isEmpty()) {
      return List.of();
    }
    // JDBC type names are imprecise, so the server is queried for each column's type OID.
    String values =
        IntStream.range(0, resultColumns.size())
            .mapToObj(i ->
                "(%d, %s, pg_typeof(q.c%d)::oid, %d, 0, false, NULL::oid, NULL, 0)"
                    .formatted(
                        i,
                        SqlLiterals.formatEscapeString(resultColumns.get(i).name()),
                        i,
                        resultColumns.get(i).modifier()))
            .collect(Collectors.joining(", "));
    String aliases =
        IntStream.range(0, resultColumns.size())
            .mapToObj(i -> "c" + i)
            .collect(Collectors.joining(", "));
    String columns =
        "SELECT v.* FROM (SELECT 1) one LEFT JOIN ("
            + emptyQuery
            + ") q("
            + aliases
            + ") ON false, LATERAL (VALUES "
            + values
            + ") v";
    return JdbcQueryRunner.queryRows(
        connection,
        typeMapping.buildQuery(columns),
        row -> typeMapping.mapColumn(row, RowLocation.LOCAL));
  }

  /**
   * Throws for a second statement, which could end the read-only transaction. The server rejects a
   * cursor on several statements.
   */
  private static void checkSingleStatement(
      Connection connection, String query, String enclosedQuery) throws SQLException {
    if (query.contains(";")) {
      if (query.contains("\\")) {
        // The driver splits statements with its own quote parser, which may misparse a backslash.
        throw new SluiceException(
            ErrorCondition.INVALID_QUERY,
            "A query for PostgreSQL cannot contain both a semicolon and a backslash. Write the semicolon as chr(59).");
      }
      JdbcQueryRunner.execute(
          connection,
          "DO "
              + SqlLiterals.formatEscapeString(
                  "DECLARE c refcursor; BEGIN OPEN c FOR EXECUTE "
                      + SqlLiterals.formatEscapeString(enclosedQuery)
                      + "; CLOSE c; END"));
    }
  }

  @Override
  public TableStatistics readStatistics(Connection connection, RemoteTableHandle table)
      throws SQLException {
    return statisticsReader.readStatistics(connection, table);
  }

  /**
   * The columns of an inheritance parent are nullable, so its index, which omits its children, is
   * no key.
   */
  @Override
  public TableDetails readTableDetails(
      Connection connection, String schema, String name, RemoteTableHandle table)
      throws SQLException {
    List<String> requiredColumns =
        table.columns().stream()
            .filter(column -> !column.nullable())
            .map(RemoteColumnHandle::name)
            .toList();
    List<String> keyColumns =
        PostgresStatistics.readIndexes(connection, table).stream()
            .filter(index -> index.unique() && requiredColumns.containsAll(index.columns()))
            .map(TableStatistics.Index::columns)
            .findFirst()
            .orElse(List.of());
    return new TableDetails(
        keyColumns,
        new PostgresTableInspector(table.sql(), typeMapping.encoding())
            .readSummary(connection)
            .comment());
  }

  @Override
  public Optional<ChecksumSupport> getChecksumSupport() {
    return Optional.of(new PostgresChecksums(version, statisticsReader.extensionTablePredicate()));
  }

  @Override
  protected RemoteColumnHandle convertColumn(RemoteColumnHandle column, ScalarType targetType) {
    return typeMapping.convertColumn(column, targetType);
  }

  @Override
  public ReadTransaction planReadOnlyTransaction() {
    return session.planMetadataRead();
  }

  @Override
  public ReadTransaction planLockTimeoutTransaction(boolean snapshotIsOpen) {
    return session.planMetadataRead(
        snapshotIsOpen ? PostgresSession.SHORT_LOCK_TIMEOUT : PostgresSession.LONG_LOCK_TIMEOUT);
  }

  @Override
  public ReadTransaction planCatalogRead() {
    return session.planCatalogRead();
  }

  @Override
  public ReadTransaction planRead(ScanStatement scan) {
    return PostgresScanTransaction.of(session, scan);
  }

  @Override
  public String getRandomSql() {
    return "random()";
  }

  @Override
  public boolean supportsExplain() {
    return true;
  }

  @Override
  public PlanEstimate explainQuery(Connection connection, String sql) throws SQLException {
    return PostgresStatistics.explainQuery(connection, sql);
  }

  @Override
  public Optional<RemotePlan> readPlan(Connection connection, String sql, PlannerHint hint)
      throws SQLException {
    return Optional.of(
        PostgresExplainParser.parsePlan(PostgresStatistics.queryPlanJson(connection, sql)));
  }

  @Override
  public List<Long> countPages(Connection connection, RemoteTableHandle table) throws SQLException {
    return version < MIN_PAGE_RANGE_VERSION
        ? List.of()
        : statisticsReader.countPages(connection, table);
  }

  @Override
  public SnapshotScope getSnapshotScope() {
    return SnapshotScope.EXPORTED;
  }

  @Override
  public SharedTransaction beginSharedTransaction(Connection connection, List<ScanStatement> scans)
      throws SQLException {
    return PostgresSharedTransaction.begin(session, connection, scans);
  }
}
