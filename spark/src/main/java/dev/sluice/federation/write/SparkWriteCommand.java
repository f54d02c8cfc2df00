package dev.sluice.federation.write;

import dev.sluice.connector.write.TargetTable;
import dev.sluice.federation.jdbctable.ReplaceJdbcRelationRule;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.scan.lease.StatementSnapshots;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.command.CreateDataSourceTableAsSelectCommand;
import org.apache.spark.sql.execution.command.RunnableCommand;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.jdbc.JdbcOptionsInWrite;
import org.apache.spark.sql.execution.datasources.jdbc.JdbcRelationProvider;
import org.apache.spark.sql.execution.datasources.jdbc.JdbcUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import scala.collection.immutable.Seq;

/**
 * {@code DataFrameWriter.jdbc} or {@code CREATE TABLE ... USING jdbc AS SELECT}. Spark alone would
 * drop or truncate the remote table before it runs the query, and write a retried task's rows
 * twice.
 *
 * @param addCtes adds the statement's common table expressions to a query
 */
record SparkWriteCommand(
    SparkSession session, LogicalPlan command, UnaryOperator<LogicalPlan> addCtes) {
  static boolean matches(LogicalPlan command) {
    return (command instanceof SaveIntoDataSourceCommand saveCommand
            && saveCommand.dataSource().getClass() == JdbcRelationProvider.class)
        || (command instanceof CreateDataSourceTableAsSelectCommand createCommand
            && createCommand
                .table()
                .provider()
                .exists(name -> ReplaceJdbcRelationRule.PROVIDER_PATTERN.matcher(name).matches()));
  }

  Seq<Row> executeCommand() {
    if (command instanceof CreateDataSourceTableAsSelectCommand createCommand) {
      LogicalPlan query = addCtes.apply(createCommand.query());
      return session.sessionState().catalog().tableExists(createCommand.table().identifier())
          ? runSparkCommand(query)
          : runAfterQuery(query);
    }
    SaveIntoDataSourceCommand saveCommand = (SaveIntoDataSourceCommand) command;
    LogicalPlan query = addCtes.apply(saveCommand.query());
    JdbcOptionsInWrite options = new JdbcOptionsInWrite(saveCommand.options());
    if (saveCommand.mode() != SaveMode.Overwrite
        || !new UrlConnector(options)
            .useConnection(connection -> JdbcUtils.tableExists(connection, options))) {
      return runSparkCommand(query);
    }
    return tryOverwrite(options, query)
        ? ScalaConverters.toScalaSeq(List.of())
        : runAfterQuery(query);
  }

  /**
   * Returns false if {@code options} or {@code query} require a new table definition, or if the
   * source is not supported.
   */
  private boolean tryOverwrite(JdbcOptionsInWrite options, LogicalPlan query) {
    BaseRelation relation =
        new JdbcRelationProvider().createRelation(session.sqlContext(), options.parameters());
    List<String> columns = new ArrayList<>();
    List<NamedExpression> values = new ArrayList<>();
    for (Attribute value : ScalaConverters.toJavaList(query.output())) {
      Stream.of(relation.schema().fields())
          .filter(field -> acceptsValue(field, value, options.isTruncate()))
          .findFirst()
          .ifPresent(field -> {
            columns.add(field.name());
            values.add(
                CatalystUtils.createAlias(
                    CatalystUtils.createCast(value, field.dataType(), "ANSI"), field.name()));
          });
    }
    boolean sameDefinition =
        columns.equals(List.of(relation.schema().fieldNames()))
            && options.createTableOptions().isEmpty()
            && options.createTableColumnTypes().isEmpty()
            && options.tableComment().isEmpty();
    if (columns.size() < query.output().size() || !(sameDefinition || options.isTruncate())) {
      return false;
    }
    JdbcTarget target = JdbcTarget.of(relation, true);
    TargetTable table = target.describeTable();
    if (table.rowFormat() == TargetTable.RowFormat.JDBC_PARAMETERS
        || table.overwriteUnsupportedReason().isPresent()) {
      return false;
    }
    try (WriteStatement statement = new WriteStatement(session)) {
      statement.addInsert(target, columns, CatalystUtils.createProject(values, query));
      statement.spoolRows();
      statement.commitRows();
    }
    return true;
  }

  private static boolean acceptsValue(StructField field, Attribute value, boolean truncate) {
    return truncate
        ? (Boolean) SQLConf.get().resolver().apply(field.name(), value.name())
            && Cast.canUpCast(value.dataType(), field.dataType())
        : field.name().equals(value.name())
            && DataType.equalsIgnoreNullability(value.dataType(), field.dataType());
  }

  /**
   * Materializes {@code query} first, so that no row is lost if it fails or reads the target table.
   */
  private Seq<Row> runAfterQuery(LogicalPlan query) {
    LogicalRDD rows =
        (LogicalRDD) CatalystUtils.toDataset(session, query).localCheckpoint().logicalPlan();
    try {
      StatementSnapshots.closeSnapshots(session);
      return runSparkCommand(rows);
    } finally {
      rows.rdd().unpersist(false);
    }
  }

  private Seq<Row> runSparkCommand(LogicalPlan query) {
    JdbcOptionsInWrite options =
        new JdbcOptionsInWrite(
            command instanceof SaveIntoDataSourceCommand saveCommand
                ? saveCommand.options()
                : ((CreateDataSourceTableAsSelectCommand) command).table().storage().properties());
    try (CommitPermits permits = new CommitPermits()) {
      LogicalPlan guardedQuery =
          permits
              .guardRows(CatalystUtils.toDataset(session, query), options)
              .queryExecution()
              .analyzed();
      return ((RunnableCommand) CatalystUtils.withField(command, "query", guardedQuery))
          .run(session);
    }
  }
}
