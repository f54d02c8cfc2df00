package dev.sluice.diagnostics;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.AliasIdentifier;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableOrView;
import org.apache.spark.sql.catalyst.plans.logical.DescribeRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.execution.command.DescribeQueryCommand;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.apache.spark.util.Utils;
import scala.collection.immutable.Seq;

/**
 * {@code sys.query_history}, as one session sees it. Sessions share Spark's cache of query results,
 * so the tables of two sessions must not be equal.
 */
public record QueryHistoryTable(String sessionId) implements SupportsRead {
  private static final String SCHEMA_NAME = "sys";
  private static final String TABLE_NAME = "query_history";

  private static final StructType REMOTE_STATEMENT_SCHEMA =
      new StructType()
          .add("connection", DataTypes.StringType)
          .add("sql", DataTypes.StringType)
          .add("rows", DataTypes.LongType)
          .add("bytes", DataTypes.LongType)
          .add("duration_ms", DataTypes.DoubleType)
          .add("statements", DataTypes.IntegerType);

  private static final StructType SCHEMA =
      new StructType()
          .add("statement_id", DataTypes.LongType)
          .add("session_id", DataTypes.StringType)
          .add("statement", DataTypes.StringType)
          .add("start_time", DataTypes.TimestampType)
          .add("duration_ms", DataTypes.DoubleType)
          .add("status", DataTypes.StringType)
          .add("error_condition", DataTypes.StringType)
          .add("sql_state", DataTypes.StringType)
          .add("error_message", DataTypes.StringType)
          .add("rows_fetched", DataTypes.LongType)
          .add("bytes_fetched", DataTypes.LongType)
          .add("remote_statements", DataTypes.createArrayType(REMOTE_STATEMENT_SCHEMA));

  /** Returns the rule that resolves the name. A catalog named sys would shadow such schemas. */
  public static Rule<LogicalPlan> createResolutionRule(SparkSession session) {
    QueryHistoryTable table = new QueryHistoryTable(StatementTracker.getSessionId(session));
    return CatalystUtils.createRule("ResolveQueryHistory", table::resolveReferences);
  }

  private LogicalPlan resolveReferences(LogicalPlan plan) {
    if (plan instanceof DescribeRelation describe
        && describe.relation() instanceof UnresolvedTableOrView target
        && matchesName(target.multipartIdentifier())) {
      return new DescribeQueryCommand(name(), createRelation());
    }
    if (!plan.containsPattern(TreePattern.UNRESOLVED_RELATION())) {
      return plan;
    }
    return plan.resolveOperatorsUp(
        ScalaConverters.toPartialFunction(node ->
            node instanceof UnresolvedRelation relation
                    && matchesName(relation.multipartIdentifier())
                ? createRelation()
                : node));
  }

  private static boolean matchesName(Seq<String> nameParts) {
    return nameParts.size() == 2
        && SCHEMA_NAME.equalsIgnoreCase(nameParts.head())
        && TABLE_NAME.equalsIgnoreCase(nameParts.last());
  }

  private LogicalPlan createRelation() {
    return new SubqueryAlias(
        new AliasIdentifier(TABLE_NAME, ScalaConverters.toScalaSeq(List.of(SCHEMA_NAME))),
        CatalystUtils.createRelation(this, Map.of()));
  }

  @Override
  public String name() {
    return SCHEMA_NAME + "." + TABLE_NAME;
  }

  @Override
  @SuppressWarnings("deprecation")
  public StructType schema() {
    return SCHEMA;
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return this::createScan;
  }

  /** Reads the history once, because adaptive execution requests the rows for each new plan. */
  private Scan createScan() {
    var userPattern = SQLConf.get().stringRedactionPattern();
    var toInternalRow = CatalystTypeConverters.createToCatalystConverter(SCHEMA);
    InternalRow[] rows =
        StatementTracker.find().stream()
            .flatMap(tracker -> tracker.listStatements(sessionId).stream())
            .map(statement -> toRow(statement, text -> Utils.redact(userPattern, text)))
            .map(row -> (InternalRow) toInternalRow.apply(row))
            .toArray(InternalRow[]::new);
    return new LocalScan() {
      @Override
      public InternalRow[] rows() {
        return rows;
      }

      @Override
      public StructType readSchema() {
        return SCHEMA;
      }
    };
  }

  private static Row toRow(StatementRecord.Snapshot statement, UnaryOperator<String> redactor) {
    Optional<StatementFailure> failure = statement.failure();
    return RowFactory.create(
        statement.id(),
        statement.sessionId(),
        redactor.apply(statement.text()),
        statement.startTime(),
        toMillis(statement.elapsedNanos()),
        failure
            .map(cause -> cause.isCancellation() ? "cancelled" : "failed")
            .orElse(statement.isRunning() ? "running" : "succeeded"),
        failure.map(StatementFailure::condition).orElse(null),
        failure.map(StatementFailure::sqlState).orElse(null),
        failure.map(StatementFailure::message).map(redactor).orElse(null),
        statement.fetchTotals().rowCount(),
        statement.fetchTotals().byteCount(),
        statement.remoteStatements().stream()
            .map(remote ->
                RowFactory.create(
                    remote.connection(),
                    redactor.apply(remote.sql()),
                    remote.metrics().rowCount(),
                    remote.metrics().byteCount(),
                    toMillis(remote.metrics().elapsedNanos()),
                    remote.metrics().statementCount()))
            .toList());
  }

  /** Rounds to 0.1 ms. */
  private static double toMillis(long nanos) {
    return Math.round(nanos / 1e5) / 10.0;
  }
}
