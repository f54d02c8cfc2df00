package dev.sluice.delta.sync;

import dev.sluice.connector.ChecksumSupport;
import dev.sluice.connector.ChecksumSupport.ChecksumDefinition;
import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.connector.TableDetails;
import dev.sluice.connector.TableRewrittenException;
import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.cost.TableStatistics;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ParallelTasks;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.jdbc.JdbcConnectionPool;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.partition.ReadOptions;
import dev.sluice.scan.FixedQueryTable;
import dev.sluice.scan.PushedQuery;
import dev.sluice.scan.lease.PinnedSnapshot;
import dev.sluice.sql.ValueMapping;
import dev.sluice.sync.SnapshotQueryRunner;
import dev.sluice.tablepair.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A table of a foreign catalog.
 *
 * @param snapshot empty if the source gives each statement its own
 * @param definition present if the source supports checksums
 */
record RemoteSourceTable(
    RemoteDataSource source,
    TableName name,
    RemoteTableHandle handle,
    TableDetails details,
    Optional<PinnedSnapshot> snapshot,
    Optional<ChecksumDefinition> definition)
    implements SourceTable, SnapshotQueryRunner {

  /** Returns a table that is read in a single statement. */
  static RemoteSourceTable of(RemoteDataSource source, TableName name, RemoteTableHandle handle) {
    TableDetails details = source.readTableDetails(getSchemaName(name), name.getTable(), handle);
    return new RemoteSourceTable(source, name, handle, details, Optional.empty(), Optional.empty());
  }

  /** Describes the table as it is in {@code snapshot}. */
  static RemoteSourceTable describe(
      RemoteDataSource source,
      TableName name,
      RemoteTableHandle lockedTable,
      PinnedSnapshot snapshot) {
    JdbcClient client = source.getClient();
    return snapshot.runQueries(
        lockedTable,
        connection -> {
          // Some sources lock a table's definition only when a statement uses the table.
          JdbcQueryRunner.execute(
              connection, "SELECT 1 FROM " + lockedTable.sql() + " WHERE 1 = 0");
          List<RemoteColumnHandle> columns =
              client
                  .describeTable(connection, lockedTable.sql())
                  .orElseThrow(() -> new TableRewrittenException(List.of(lockedTable.name()), null))
                  .columns();
          RemoteTableHandle handle =
              new RemoteTableHandle(lockedTable.name(), lockedTable.sql(), columns);
          return new RemoteSourceTable(
              source,
              name,
              handle,
              client.readTableDetails(connection, getSchemaName(name), name.getTable(), handle),
              Optional.of(snapshot),
              readDefinition(client, connection, name, handle));
        });
  }

  private static Optional<ChecksumDefinition> readDefinition(
      JdbcClient client, Connection connection, TableName name, RemoteTableHandle handle)
      throws SQLException {
    Optional<ChecksumSupport> support = client.getChecksumSupport();
    return support.isEmpty()
        ? Optional.empty()
        : Optional.of(
            support.get().readDefinition(connection, getSchemaName(name), name.getTable(), handle));
  }

  static String getSchemaName(TableName name) {
    return name.parts().get(1);
  }

  /**
   * Throws if an object that the table's lock does not protect has changed while rows were read.
   */
  void verifyDefinition() {
    if (snapshot.isPresent()) {
      runQueries(connection -> readDefinition(source.getClient(), connection, name, handle));
    }
  }

  @Override
  public int getParallelism() {
    return snapshot.map(PinnedSnapshot::getParallelism).orElse(1);
  }

  @Override
  public <T> T runQueries(JdbcConnectionPool.ConnectionCallback<T> queries) {
    return snapshot.orElseThrow().runQueries(handle, queries);
  }

  @Override
  public <T> List<T> runConcurrently(List<JdbcConnectionPool.ConnectionCallback<T>> queries) {
    return ParallelTasks.map(queries, queries.size(), this::runQueries);
  }

  @Override
  public StructType getSchema() {
    return toSchema(handle.columns());
  }

  @Override
  public TableDetails getDetails() {
    return details;
  }

  @Override
  public Dataset<Row> readRows(SparkSession session) {
    return createQuery(session, createScan(handle.columns()), handle.columns(), false);
  }

  /**
   * Returns a query for {@code columns} of the rows that satisfy {@code predicateSql}, in the
   * source's SQL.
   */
  Dataset<Row> readRows(
      SparkSession session,
      List<RemoteColumnHandle> columns,
      String predicateSql,
      boolean expectsFewRows) {
    // The IR has no opaque predicate, so it is the mapping of an additional column.
    ValueMapping mapping = stored -> stored.withSql(predicateSql);
    List<RemoteColumnHandle> scanColumns = new ArrayList<>(columns);
    scanColumns.add(
        new RemoteColumnHandle(
            "sluice_predicate",
            ScalarType.BOOLEAN,
            true,
            RemoteColumnHandle.UNLIMITED,
            mapping,
            ""));
    Relation scan = createScan(scanColumns);
    Relation rows =
        new Relation.Project(
            new Relation.Filter(scan, scan.fields().get(columns.size()).toRef()),
            scan.fields().subList(0, columns.size()).stream().map(NamedScalar::of).toList());
    return createQuery(session, rows, columns, expectsFewRows);
  }

  @Override
  public int estimateRowWidth() {
    return new CardinalityEstimator(source.getMetadata())
        .estimateRowWidth(createScan(handle.columns()));
  }

  @Override
  public double estimateBytes() {
    TableStatistics statistics = source.getMetadata().getStatistics(handle);
    return statistics.isKnown() ? statistics.rowCount() * estimateRowWidth() : 0;
  }

  private Relation createScan(List<RemoteColumnHandle> columns) {
    return new Relation.Table(
        handle.withColumns(columns),
        columns.stream()
            .map(column -> new Field(CatalystUtils.newExprId(), column.name(), column.type()))
            .toList());
  }

  private Dataset<Row> createQuery(
      SparkSession session,
      Relation relation,
      List<RemoteColumnHandle> columns,
      boolean expectsFewRows) {
    // Otherwise the partitions would have a snapshot each, or would run one after another.
    boolean requiresSinglePartition =
        source.getClient().getSnapshotScope() != JdbcClient.SnapshotScope.EXPORTED
            && getParallelism() == 1;
    ReadOptions options =
        ReadOptions.parseOptions(
            requiresSinglePartition ? Map.of("numPartitions", "1") : Map.of(), handle);
    PushedQuery query = new PushedQuery(source, relation, options, false, List.of(), List.of());
    return CatalystUtils.toDataset(
        session,
        CatalystUtils.createRelation(
            new FixedQueryTable(query, toSchema(columns), snapshot, expectsFewRows), Map.of()));
  }

  private static StructType toSchema(List<RemoteColumnHandle> columns) {
    return new StructType(
        columns.stream()
            .map(column ->
                SourceTable.createField(
                    column.name(), SparkTypes.toSpark(column.type()), column.comment()))
            .toArray(StructField[]::new));
  }
}
