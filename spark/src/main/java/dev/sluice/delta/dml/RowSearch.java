package dev.sluice.delta.dml;

import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.PositionalFileIndex;
import dev.sluice.delta.stats.FileActions;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CatalystShim;
import dev.sluice.vectorized.exec.NativeScanExec;
import dev.sluice.vectorized.plan.NativeRelation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CreateStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MetadataAttribute$;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Finds the target rows that a statement depends on. The search is an ordinary query, so the native
 * engine runs it if that is exact, and Spark otherwise.
 */
final class RowSearch {
  /** Spark's scan streams a larger fraction of the rows faster than the engine stores them. */
  static final double MAX_STORED_FRACTION = 0.1;

  /** An overestimate, because an underestimate would make Spark broadcast a large input. */
  private static final double COMPRESSION_RATIO = 10;

  private static final int POSITION_COLUMN_COUNT = 3;

  // The files are already pruned, and the engine's cost model rejects a query without a join.
  private static final Map<String, String> NATIVE_SETTINGS =
      Map.of(
          SluiceConf.NATIVE_FORCED.key(), "true",
          SluiceConf.FILE_PRUNING_MIN_FILES.key(), String.valueOf(Integer.MAX_VALUE),
          SQLConf.DYNAMIC_PARTITION_PRUNING_ENABLED().key(), "false");
  private static final Map<String, String> SPARK_SETTINGS =
      Map.of(SluiceConf.NATIVE_ENABLED.key(), "false");

  private final TargetScan scan;
  private final StatementMetrics metrics;
  private final UnaryOperator<LogicalPlan> selectRows;
  private final Expression isModified;
  private @Nullable Result result;

  /**
   * @param isStored whether the engine computed {@code rows}, which can then be read again cheaply
   * @param hasColumns whether {@code rows} have columns of the target after their positions
   */
  private record Result(
      RDD<InternalRow> rows,
      List<Attribute> output,
      FoundRows summary,
      boolean isStored,
      boolean hasColumns) {}

  /**
   * @param selectRows returns the relevant rows of a {@link TargetScan#createScan}
   * @param isModified whether the statement updates or deletes such a row
   */
  RowSearch(
      TargetScan scan,
      StatementMetrics metrics,
      UnaryOperator<LogicalPlan> selectRows,
      Expression isModified) {
    this.scan = scan;
    this.metrics = metrics;
    this.selectRows = selectRows;
    this.isModified = isModified;
  }

  /** Finds the rows, and reads only the columns that select them. */
  FoundRows findPositions() {
    List<Long> fileIds = scan.getFileIds();
    metrics.recordSearch(fileIds.size());
    if (fileIds.isEmpty()) {
      return new FoundRows();
    }
    result =
        runQuery(fileIds, Optional.empty(), true)
            .or(() -> runQuery(fileIds, Optional.empty(), false))
            .orElseThrow();
    return result.summary;
  }

  /**
   * Finds rows that are expected to be few, and reads their {@code columns} in the same pass.
   * Returns empty if the engine cannot.
   */
  Optional<FoundRows> tryFindRows(List<Attribute> columns) {
    List<Long> fileIds = scan.getFileIds();
    result = fileIds.isEmpty() ? null : runQuery(fileIds, Optional.of(columns), true).orElse(null);
    if (result == null) {
      return Optional.empty();
    }
    metrics.recordSearch(fileIds.size());
    return Optional.of(result.summary);
  }

  /**
   * Returns each found row of the files once, with the target's output. Only {@code columns} and
   * the row tracking fields have values. The plan has no file index for Delta to replace.
   */
  LogicalPlan readRows(List<Attribute> columns, List<Long> fileIds) {
    Result found = Objects.requireNonNull(result);
    long rowCount = found.summary.getPositions().countRows(fileIds);
    List<AddFile> files = scan.getFiles(fileIds);
    double fraction = (double) rowCount / (double) Math.max(1, FileActions.countLiveRows(files));
    Optional<Result> storedRows = Optional.empty();
    if (found.isStored && found.summary.countDuplicates() == 0) {
      if (found.hasColumns && rowCount == found.summary.getRowCount()) {
        storedRows = Optional.of(found);
      } else if (fraction <= MAX_STORED_FRACTION) {
        storedRows = runQuery(fileIds, Optional.of(columns), true);
      }
    }
    if (storedRows.isPresent()) {
      Result stored = storedRows.get();
      return createTargetRows(
          columns, stored.output, stored.rows, rowCount, stored.summary.getSizeInBytes());
    }
    LogicalPlan rows =
        new Filter(scan.createPredicate(found.summary.getPositions()), scan.createScan(fileIds));
    QueryExecution query = createQuery(rows, Literal.TrueLiteral(), Optional.of(columns));
    return createTargetRows(
        columns,
        ScalaConverters.toJavaList(query.analyzed().output()),
        SQLConf.withExistingConf(createConf(SPARK_SETTINGS), query::toRdd),
        rowCount,
        (long) (fraction * COMPRESSION_RATIO * (double) FileActions.countBytes(files)));
  }

  private QueryExecution createQuery(
      LogicalPlan rows, Expression isRowModified, Optional<List<Attribute>> columns) {
    List<NamedExpression> output = new ArrayList<>();
    output.add(CatalystUtils.createAlias(scan.getFileId(), "file_id"));
    output.add(CatalystUtils.createAlias(scan.getRowIndex(), "row_index"));
    output.add(CatalystUtils.createAlias(isRowModified, "is_modified"));
    if (columns.isPresent()) {
      output.addAll(columns.get());
      output.addAll(scan.getRowTrackingFields());
    }
    return scan.getSession()
        .sessionState()
        .executePlan(CatalystUtils.createProject(output, rows), CommandExecutionMode.SKIP());
  }

  private static SQLConf createConf(Map<String, String> settings) {
    SQLConf conf = SQLConf.get().clone();
    settings.forEach(conf::setConfString);
    return conf;
  }

  /** Returns empty only if {@code isNative}, and the engine cannot select the rows. */
  private Optional<Result> runQuery(
      List<Long> fileIds, Optional<List<Attribute>> columns, boolean isNative) {
    QueryExecution query =
        createQuery(selectRows.apply(scan.createScan(fileIds)), isModified, columns);
    return SQLConf.withExistingConf(
        createConf(isNative ? NATIVE_SETTINGS : SPARK_SETTINGS),
        () ->
            isNative && !selectsRowsNatively(query.optimizedPlan())
                ? Optional.empty()
                : Optional.of(
                    SQLExecution.withNewExecutionId(
                        query,
                        Option.apply("findRows"),
                        () -> executeQuery(query, columns, isNative))));
  }

  private Result executeQuery(
      QueryExecution query, Optional<List<Attribute>> columns, boolean isNative) {
    RDD<InternalRow> rows = query.toRdd();
    boolean isStored =
        isNative
            && MatchedRowsQuery.flattenPlan(query.executedPlan())
                .noneMatch(operator ->
                    operator instanceof NativeScanExec nativeScan
                        && nativeScan.getFallbackCause().isPresent());
    if (isStored) {
      metrics.recordNativeSearch();
    }
    return new Result(
        rows,
        ScalaConverters.toJavaList(query.analyzed().output()),
        FoundRows.summarizeRows(rows),
        isStored,
        columns.isPresent());
  }

  /** Below a filter or a join in Spark, the engine would store all rows of the files. */
  private static boolean selectsRowsNatively(LogicalPlan plan) {
    return plan instanceof Project project
        ? selectsRowsNatively(project.child())
        : plan instanceof NativeRelation && !plan.exists(PositionalFileIndex::isScannedBy);
  }

  private LogicalPlan createTargetRows(
      List<Attribute> columns,
      List<Attribute> queryOutput,
      RDD<InternalRow> rows,
      long rowCount,
      long sizeInBytes) {
    List<Attribute> output = queryOutput.stream().map(Attribute::newInstance).toList();
    List<NamedExpression> projections = new ArrayList<>();
    for (Attribute column : scan.getColumns()) {
      int index = columns.indexOf(column);
      projections.add(
          CatalystUtils.aliasAs(
              index < 0
                  ? new Literal(null, column.dataType())
                  : output.get(POSITION_COLUMN_COUNT + index),
              column));
    }
    List<Attribute> trackingFields =
        output.subList(POSITION_COLUMN_COUNT + columns.size(), output.size());
    if (!trackingFields.isEmpty()) {
      projections.add(createMetadataColumn(trackingFields));
    }
    return CatalystUtils.createProject(
        projections,
        CatalystShim.createRddRelation(scan.getSession(), output, rows, rowCount, sizeInBytes));
  }

  /** Delta reads the row tracking fields from the metadata column. */
  private static NamedExpression createMetadataColumn(List<Attribute> fields) {
    Expression struct = CreateStruct.apply(ScalaConverters.<Expression>toScalaSeq(fields));
    return CatalystUtils.aliasAs(
        struct,
        MetadataAttribute$.MODULE$.apply(FileFormat.METADATA_NAME(), struct.dataType(), false));
  }
}
