package dev.sluice.connector.mysql;

import dev.sluice.connector.BaseJdbcClient;
import dev.sluice.connector.ChecksumSupport;
import dev.sluice.connector.PlannerHint;
import dev.sluice.connector.RemotePlan;
import dev.sluice.connector.ScanStatement;
import dev.sluice.connector.SharedTransaction;
import dev.sluice.connector.SnapshotVerifier;
import dev.sluice.connector.TableDetails;
import dev.sluice.connector.TableInspector;
import dev.sluice.cost.TableStatistics;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the catalog of MySQL and MariaDB, whose databases are Spark's schemas. */
final class MySqlClient extends BaseJdbcClient {
  /** The error codes for a missing table or database, and for an invalid name. */
  private static final Set<Integer> NOT_FOUND_ERROR_CODES =
      Set.of(1049, 1102, 1103, 1109, 1146, 1300);

  private final MySqlTypeMapping typeMapping;
  private final SnapshotVerifier snapshotVerifier;

  /** Whether a table can be a {@link RelationKind#REMOTE_TABLE}. */
  private final boolean hasRemoteEngines;

  MySqlClient(
      MySqlDialect dialect,
      MySqlTypeMapping typeMapping,
      boolean hasRemoteEngines,
      Optional<String> defaultSchema) {
    super(dialect, Optional.empty(), defaultSchema);
    this.typeMapping = typeMapping;
    this.snapshotVerifier = new MySqlSnapshotVerifier(this, typeMapping.mariaDb());
    this.hasRemoteEngines = hasRemoteEngines;
  }

  @Override
  public ReadProtocol getReadProtocol() {
    return MySqlConnectorFactory.READ_PROTOCOL;
  }

  @Override
  public Optional<String> getTerminationQuery() {
    return Optional.of(
        "SELECT CONCAT('KILL ', id) FROM information_schema.processlist WHERE info LIKE ?");
  }

  @Override
  public List<String> listSchemas(Connection connection) throws SQLException {
    return JdbcQueryRunner.queryStrings(connection, "SHOW DATABASES");
  }

  @Override
  public List<String> listTables(Connection connection, String schema) throws SQLException {
    return JdbcQueryRunner.queryStrings(
        connection, "SHOW TABLES FROM " + getDialect().quoteIdentifier(schema));
  }

  @Override
  public List<String> listBaseTables(Connection connection, String schema) throws SQLException {
    return JdbcQueryRunner.queryStrings(
        connection,
        "SHOW FULL TABLES FROM "
            + getDialect().quoteIdentifier(schema)
            + " WHERE Table_type NOT IN ('VIEW', 'SYSTEM VIEW', 'SEQUENCE')");
  }

  @Override
  public List<String> listViews(Connection connection, String schema) throws SQLException {
    return JdbcQueryRunner.queryStrings(
        connection,
        "SHOW FULL TABLES FROM "
            + getDialect().quoteIdentifier(schema)
            + " WHERE Table_type LIKE '%VIEW'");
  }

  @Override
  public TableInspector createInspector(String schema, String table) {
    return new MySqlTableInspector(schema, table, formatTableName(schema, table));
  }

  @Override
  public Optional<TableDescription> describeTable(Connection connection, String quotedName)
      throws SQLException {
    try {
      List<ColumnDeclaration> columns = ColumnDeclaration.ofRelation(connection, quotedName);
      // No view has a key, so most tables need no second round trip.
      RelationKind kind =
          !hasRemoteEngines && columns.stream().anyMatch(ColumnDeclaration::indexed)
              ? RelationKind.TABLE
              : RelationKind.queryKind(connection, quotedName);
      // MySQL stores a view's types when it is created, but a quotient's scale is the session's.
      if (kind == RelationKind.COMPUTED
          && !typeMapping.mariaDb()
          && typeMapping.divisionScale() != MySqlTypeMapping.DEFAULT_DIVISION_SCALE) {
        columns = ColumnDeclaration.withSessionDecimals(connection, quotedName, columns);
      }
      Set<String> indexedColumns =
          columns.stream()
              .filter(ColumnDeclaration::indexed)
              .map(ColumnDeclaration::name)
              .collect(Collectors.toSet());
      return Optional.of(
          new TableDescription(mapColumns(kind, columns), 0, Optional.empty(), indexedColumns));
    } catch (SQLException e) {
      if (NOT_FOUND_ERROR_CODES.contains(e.getErrorCode())) {
        return Optional.empty();
      }
      throw e;
    }
  }

  @Override
  public List<RemoteColumnHandle> describeQuery(Connection connection, String query)
      throws SQLException {
    // Text that parses on its own cannot close the parentheses around it, or add a statement.
    JdbcQueryRunner.execute(connection, "SET @sluice_query = " + MySqlDialect.formatHexText(query));
    JdbcQueryRunner.execute(connection, "PREPARE sluice_query FROM @sluice_query");
    return mapColumns(
        RelationKind.COMPUTED,
        ColumnDeclaration.ofResult(connection, "*", RemoteTableHandle.parenthesizeQuery(query)));
  }

  private List<RemoteColumnHandle> mapColumns(RelationKind kind, List<ColumnDeclaration> columns) {
    return columns.stream().map(column -> typeMapping.mapColumn(kind, column)).toList();
  }

  @Override
  public TableStatistics readStatistics(Connection connection, RemoteTableHandle table)
      throws SQLException {
    if (table.isQuery()) {
      return TableStatistics.UNKNOWN;
    }
    Map<String, TableStatistics.Index> indexes = new LinkedHashMap<>();
    Map<String, Double> distinctCounts = new HashMap<>();
    record IndexColumn(String index, boolean unique, String column, double cardinality) {}
    for (IndexColumn indexColumn :
        JdbcQueryRunner.queryRows(
            connection,
            "SHOW INDEX FROM " + table.sql(),
            row ->
                new IndexColumn(
                    row.getString("Key_name"),
                    row.getInt("Non_unique") == 0,
                    Objects.requireNonNullElse(row.getString("Column_name"), ""),
                    row.getDouble("Cardinality")))) {
      if (!indexes.containsKey(indexColumn.index()) && indexColumn.cardinality() > 0) {
        distinctCounts.put(indexColumn.column(), indexColumn.cardinality());
      }
      indexes.merge(
          indexColumn.index(),
          new TableStatistics.Index(List.of(indexColumn.column()), indexColumn.unique()),
          (first, next) ->
              new TableStatistics.Index(
                  Stream.concat(first.columns().stream(), next.columns().stream()).toList(),
                  first.unique()));
    }
    // The planner's row count is current, while that of information_schema may be a day old.
    record PlanRow(String table, double rowCount) {}
    List<PlanRow> planRows =
        explainScan(
            connection,
            table,
            row ->
                new PlanRow(
                    Objects.requireNonNullElse(row.getString("table"), "sluice"),
                    row.getDouble("rows")));
    if (planRows.size() != 1) {
      return TableStatistics.UNKNOWN;
    }
    return new TableStatistics(
        planRows.get(0).rowCount(),
        planRows.get(0).table().equals("sluice"),
        distinctCounts,
        Map.of(),
        List.copyOf(indexes.values()));
  }

  /** EXPLAIN of a view requires a privilege that reading the view does not. */
  private static <T> List<T> explainScan(
      Connection connection, RemoteTableHandle table, JdbcQueryRunner.RowMapper<T> rowMapper)
      throws SQLException {
    try {
      return JdbcQueryRunner.queryRows(
          connection,
          "EXPLAIN FORMAT=TRADITIONAL SELECT 1 FROM " + table.sql() + " sluice",
          rowMapper);
    } catch (SQLException e) {
      if (e.getErrorCode() == 1345) {
        return List.of();
      }
      throw e;
    }
  }

  @Override
  public TableDetails readTableDetails(
      Connection connection, String schema, String name, RemoteTableHandle table)
      throws SQLException {
    List<String> columnNames = table.columns().stream().map(RemoteColumnHandle::name).toList();
    Map<String, List<String>> uniqueIndexes = new LinkedHashMap<>();
    // The primary key is listed first. An expression or a nullable column becomes "".
    JdbcQueryRunner.queryRows(
            connection,
            "SHOW INDEX FROM " + table.sql() + " WHERE Non_unique = 0",
            row ->
                Map.entry(
                    row.getString("Key_name"),
                    "YES".equals(row.getString("Null"))
                        ? ""
                        : Objects.requireNonNullElse(row.getString("Column_name"), "")))
        .forEach(column ->
            uniqueIndexes
                .computeIfAbsent(column.getKey(), key -> new ArrayList<>())
                .add(column.getValue()));
    return new TableDetails(
        uniqueIndexes.values().stream()
            .filter(columnNames::containsAll)
            .findFirst()
            .orElse(List.of()),
        TableStatus.read(connection, schema, name).comment());
  }

  @Override
  public Optional<ChecksumSupport> getChecksumSupport() {
    return Optional.of(new MySqlChecksums());
  }

  @Override
  protected RemoteColumnHandle convertColumn(RemoteColumnHandle column, ScalarType targetType) {
    return typeMapping.convertColumn(column, targetType);
  }

  @Override
  public TransactionStatements planRead(ScanStatement scan) {
    List<String> settings = new ArrayList<>();
    List<String> resets = new ArrayList<>();
    if (scan.plannerHint() == PlannerHint.EXHAUSTIVE_JOIN_ORDER) {
      settings.add("optimizer_prune_level = 0");
      resets.add("optimizer_prune_level = DEFAULT");
    }
    // MariaDB copies a condition to push it down, and its copy of the function INTERVAL reads the
    // original's arguments. The condition then rejects rows that it should accept.
    if (scan.plannerHint() == PlannerHint.NO_DERIVED_CONDITION_PUSHDOWN
        || (typeMapping.mariaDb() && MySqlDateTimes.hasOffsetLookup(scan.sql()))) {
      settings.add(formatConditionPushdown("off"));
      resets.add(formatConditionPushdown("default"));
    }
    return settings.isEmpty()
        ? TransactionStatements.NONE
        : new TransactionStatements(buildSetSql(settings), buildSetSql(resets));
  }

  private String formatConditionPushdown(String value) {
    return (typeMapping.mariaDb()
            ? "optimizer_switch = 'condition_pushdown_for_derived=%1$s,condition_pushdown_for_subquery=%1$s,condition_pushdown_from_having=%1$s'"
            : "optimizer_switch = 'derived_condition_pushdown=%1$s'")
        .formatted(value);
  }

  /** MySQL pushes conditions into derived tables from 8.0.22 on. */
  private String buildSetSql(List<String> assignments) {
    String sql = "SET SESSION " + String.join(", ", assignments);
    return typeMapping.mariaDb() ? sql : "/*!80022 " + sql + " */";
  }

  /** The setting costs two round trips. */
  @Override
  public TransactionStatements planLockTimeoutTransaction(boolean snapshotIsOpen) {
    return snapshotIsOpen
        ? new TransactionStatements(
            "SET SESSION lock_wait_timeout = 2", "SET SESSION lock_wait_timeout = DEFAULT")
        : TransactionStatements.NONE;
  }

  @Override
  public SnapshotScope getSnapshotScope() {
    return SnapshotScope.VERIFIED;
  }

  @Override
  public SharedTransaction beginSharedTransaction(Connection connection, List<ScanStatement> scans)
      throws SQLException {
    JdbcQueryRunner.execute(connection, "START TRANSACTION");
    return MySqlSharedTransaction.wrapTransaction(this, connection);
  }

  @Override
  public Optional<SnapshotVerifier> getSnapshotVerifier() {
    return Optional.of(snapshotVerifier);
  }

  @Override
  public Optional<RemotePlan> readPlan(Connection connection, String sql, PlannerHint hint)
      throws SQLException {
    return Optional.of(MySqlExplainReader.readPlan(connection, sql, hint, typeMapping.mariaDb()));
  }

  @Override
  public boolean prunesJoinOrders() {
    return typeMapping.mariaDb();
  }

  @Override
  public String getRandomSql() {
    return "RAND()";
  }
}
