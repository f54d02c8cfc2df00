package dev.sluice.federation.write;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.write.TableWrite;
import dev.sluice.connector.write.TargetTable;
import dev.sluice.diagnostics.RemoteStatement;
import dev.sluice.diagnostics.StatementRecord;
import dev.sluice.diagnostics.StatementTracker;
import dev.sluice.federation.write.JdbcTarget.Database;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.scan.lease.StatementSnapshots;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.LogicalRelation$;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.LongAccumulator;
import scala.Option;

/**
 * The JDBC inserts of one statement. No table changes until every query has finished, so a query
 * may read its own target, and a task may run any number of times.
 */
final class WriteStatement implements AutoCloseable {
  private record Insert(
      JdbcTarget target,
      List<RowEncoder.Column> columns,
      QueryExecution query,
      RowEncoder encoder) {
    TableWrite toTableWrite(Iterable<byte[]> chunks) {
      return new TableWrite(
          target.table(),
          columns.stream().map(RowEncoder.Column::name).toList(),
          encoder.getBinaryTypes(),
          target.mode(),
          chunks);
    }
  }

  private final SparkSession session;
  private final RowSpool spool = RowSpool.open();
  private final List<Insert> inserts = new ArrayList<>();
  private final Map<Database, List<TableWrite>> writes = new LinkedHashMap<>();
  private final Map<Database, RemoteStatement.Metrics> spooledTotals = new HashMap<>();
  private final Optional<StatementRecord> statement = StatementTracker.findCurrentStatement();

  WriteStatement(SparkSession session) {
    this.session = session;
  }

  /**
   * Validates an insert against the remote table, without running its query.
   *
   * @param columns the remote column for each column of {@code query}
   */
  void addInsert(JdbcTarget target, List<String> columns, LogicalPlan query) {
    TargetTable table = target.describeTable();
    if (target.mode() != TableWrite.Mode.APPEND) {
      table.checkOverwriteSupported(target.table());
    }
    QueryExecution execution = CatalystUtils.toDataset(session, query).queryExecution();
    List<Attribute> values = ScalaConverters.toJavaList(execution.analyzed().output());
    List<RowEncoder.Column> writtenColumns =
        IntStream.range(0, columns.size())
            .filter(index -> !table.generatedColumns().contains(columns.get(index)))
            .mapToObj(index ->
                new RowEncoder.Column(
                    index,
                    columns.get(index),
                    values.get(index).dataType(),
                    table.getColumnType(columns.get(index))))
            .toList();
    if (writtenColumns.isEmpty()) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_OPERATION,
          "An INSERT into %s needs a value for at least one column that is not generated."
              .formatted(target.table()));
    }
    inserts.add(
        new Insert(
            target, writtenColumns, execution, createEncoder(target, table, writtenColumns)));
  }

  /** A TIMESTAMP in a column without a zone is local time in the zone that its reader uses. */
  private RowEncoder createEncoder(
      JdbcTarget target, TargetTable table, List<RowEncoder.Column> columns) {
    boolean readBySpark =
        columns.stream()
                .anyMatch(
                    column -> column.type().existsRecursively(DataTypes.TimestampType::equals))
            && target.isReadBySpark();
    ZoneId zone =
        readBySpark
            ? ZoneId.systemDefault()
            : DateTimeUtils.getZoneId(session.sessionState().conf().sessionLocalTimeZone());
    return WriteProviders.createEncoder(table, columns, zone, readBySpark);
  }

  /** Runs each insert's query, and stores its encoded rows in the spool. */
  void spoolRows() {
    for (Insert insert : inserts) {
      QueryExecution query = insert.query();
      LongAccumulator spooledRows = session.sparkContext().longAccumulator();
      // Spark collects the result of one successful attempt for each partition.
      List<RowSpool.Extent> extents =
          SQLExecution.withNewExecutionId(
              query,
              Option.apply("JDBC write"),
              () ->
                  query
                      .toRdd()
                      .toJavaRDD()
                      .mapPartitions(new SpoolTask(spool.getId(), insert.encoder(), spooledRows))
                      .collect());
      writes
          .computeIfAbsent(insert.target().database(), key -> new ArrayList<>())
          .add(insert.toTableWrite(spool.readChunks(extents)));
      spooledTotals.merge(
          insert.target().database(),
          new RemoteStatement.Metrics(
              spooledRows.sum(), extents.stream().mapToLong(RowSpool.Extent::length).sum(), 0, 0),
          RemoteStatement.Metrics::plus);
    }
  }

  /** Writes the spooled rows, in one transaction for each database. */
  void commitRows() {
    StatementSnapshots.closeSnapshots(session);
    try {
      CancellationJob.runCancellable(session, () -> writes.forEach(this::commitTransaction));
    } finally {
      // Also after a failure: another database may have committed, or the outcome may be unknown.
      refreshCachedRows();
    }
  }

  /** The query history lists the transaction as an INSERT, whatever protocol sends the rows. */
  private void commitTransaction(Database database, List<TableWrite> tables) {
    long startNanos = System.nanoTime();
    database.createTransaction().commitWrites(tables);
    RemoteStatement.Metrics metrics =
        new RemoteStatement.Metrics(0, 0, System.nanoTime() - startNanos, 1)
            .plus(spooledTotals.getOrDefault(database, RemoteStatement.Metrics.NONE));
    String sql =
        tables.stream()
            .map(table ->
                (table.isOverwrite() ? "INSERT OVERWRITE " : "INSERT INTO ") + table.table())
            .collect(Collectors.joining("; "));
    statement.ifPresent(owner ->
        owner.recordRemoteStatement(
            new Object(),
            () -> RemoteStatement.of(database.connector().getEndpoint().label(), sql, sql, true),
            metrics));
  }

  private void refreshCachedRows() {
    org.apache.spark.sql.classic.SparkSession classicSession =
        (org.apache.spark.sql.classic.SparkSession) session;
    for (Insert insert : inserts) {
      classicSession
          .sharedState()
          .cacheManager()
          .recacheByPlan(
              classicSession, LogicalRelation$.MODULE$.apply(insert.target().relation(), false));
    }
  }

  @Override
  public void close() {
    spool.close();
  }
}
