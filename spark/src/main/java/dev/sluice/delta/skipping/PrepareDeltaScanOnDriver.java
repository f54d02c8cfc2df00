package dev.sluice.delta.skipping;

import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.stats.ColumnStatsReader;
import dev.sluice.delta.stats.FileActions;
import dev.sluice.delta.stats.SnapshotFileCache;
import dev.sluice.dynamicfilter.FilterColumn;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.ScalarType;
import dev.sluice.shim.CaseClassCopier;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.AttributeSet$;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionSet;
import org.apache.spark.sql.catalyst.expressions.ExpressionSet$;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.stats.DataSize;
import org.apache.spark.sql.delta.stats.DeltaDataSkippingType;
import org.apache.spark.sql.delta.stats.DeltaScan;
import org.apache.spark.sql.delta.stats.DeltaScanGenerator;
import org.apache.spark.sql.delta.stats.PrepareDeltaScan;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Delta's rule that selects a scan's files, evaluated on the driver for simple filters. For a table
 * in {@link SnapshotFileCache}, Delta's Spark job would take longer than a well-pruned query.
 */
public final class PrepareDeltaScanOnDriver extends PrepareDeltaScan {
  private final SparkSession session;
  private final boolean isJoinQuery;

  private PrepareDeltaScanOnDriver(SparkSession session, boolean isJoinQuery) {
    super(session);
    this.session = session;
    this.isJoinQuery = isJoinQuery;
  }

  /** Returns the rule as a type that a caller can link to without Delta on the class path. */
  public static Rule<LogicalPlan> create(SparkSession session) {
    return new PrepareDeltaScanOnDriver(session, false);
  }

  /**
   * Returns a superset of the files with rows that satisfy {@code filters}, or empty if Delta's job
   * might skip more files. Their statistics are reduced to the row count.
   */
  public static Optional<List<AddFile>> trySelectFiles(
      SparkSession session, Snapshot snapshot, Seq<Expression> filters) {
    return new PrepareDeltaScanOnDriver(session, false)
        .tryPrepareScan(snapshot, filters)
        .map(scan ->
            ScalaConverters.<AddFile>toJavaList(scan.files()).stream()
                .map(DataSkippingPredicate::stripColumnStats)
                .toList());
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    boolean hasJoin =
        plan.containsPattern(TreePattern.JOIN())
            || plan.containsPattern(TreePattern.PLAN_EXPRESSION());
    return hasJoin && !isJoinQuery
        ? new PrepareDeltaScanOnDriver(session, true).apply(plan)
        : super.apply(plan);
  }

  @Override
  public DeltaScan filesForScan(
      DeltaScanGenerator generator,
      Option<Object> limit,
      Seq<Expression> filters,
      LogicalRelation table) {
    // If generator is a transaction, Delta must record the files and predicates that it reads.
    Optional<DeltaScan> driverScan =
        generator instanceof Snapshot snapshot && limit.isEmpty() && FilePruningConf.isEnabled()
            ? tryPrepareScan(snapshot, filters)
            : Optional.empty();
    return driverScan.orElseGet(() -> super.filesForScan(generator, limit, filters, table));
  }

  private Optional<DeltaScan> tryPrepareScan(Snapshot snapshot, Seq<Expression> filters) {
    if (filters.nonEmpty() && !FilePruningConf.trustsStatistics(snapshot.metadata())) {
      return Optional.empty();
    }
    Metadata metadata = snapshot.metadata();
    List<Expression> supportedFilters =
        ScalaConverters.<Expression>toJavaList(filters).stream()
            .filter(filter -> subsumesDeltaSkipping(filter, metadata))
            .toList();
    List<Expression> otherFilters =
        supportedFilters.size() == filters.size() || isSingleFileTable(snapshot)
            ? List.of()
            : ScalaConverters.<Expression>toJavaList(filters).stream()
                .filter(filter -> !supportedFilters.contains(filter))
                .toList();
    if (!otherFilters.isEmpty() && !mayAvoidDeltaJob(snapshot)) {
      return Optional.empty();
    }
    DataSkippingPredicateBuilder builder =
        new DataSkippingPredicateBuilder(metadata, AttributeSet$.MODULE$.apply(filters));
    Predicate<AddFile> fileFilter =
        DataSkippingPredicate.allOf(supportedFilters.stream().map(builder::build).toList())
            .bindToSnapshot(snapshot);
    return SnapshotFileCache.getInstance()
        .getOrLoad(snapshot)
        .flatMap(files -> {
          List<AddFile> retainedFiles = files.stream().filter(fileFilter).toList();
          return otherFilters.isEmpty()
                  || DeltaSkippingCheck.retainsAllFiles(snapshot, otherFilters, retainedFiles)
              ? Optional.of(createScan(snapshot, files, retainedFiles, filters))
              : Optional.empty();
        });
  }

  /**
   * Only beside a native fragment does Delta's job take much of a query's time. A look-up must not
   * load the files for this check, because it usually needs Delta's job as well.
   */
  private boolean mayAvoidDeltaJob(Snapshot snapshot) {
    return SluiceConf.NATIVE_ENABLED.get()
        && snapshot.metadata().partitionColumns().isEmpty()
        && (isJoinQuery || SnapshotFileCache.getInstance().getIfPresent(snapshot).isPresent());
  }

  /** Returns whether Sluice's predicate for {@code filter} skips every file that Delta's skips. */
  private static boolean subsumesDeltaSkipping(Expression filter, Metadata metadata) {
    if (filter instanceof IsNotNull isNotNull) {
      return findDataColumn(isNotNull.child(), metadata).isPresent();
    }
    // Delta can derive a filter on a generated partition column from a comparison.
    if (!(filter instanceof BinaryComparison comparison)
        || metadata.partitionColumns().nonEmpty()) {
      return false;
    }
    Optional<ScalarType> leftType =
        findDataColumn(comparison.left(), metadata).map(ColumnStatsReader::type);
    // Delta skips no file for a comparison of two columns.
    if (leftType.isPresent() && findDataColumn(comparison.right(), metadata).isPresent()) {
      return true;
    }
    // Sluice widens the min/max statistics of other types more than Delta does.
    return leftType
            .filter(type -> type.isExactNumber() || type.hasKind(ScalarType.Kind.DATE))
            .isPresent()
        && !(comparison instanceof EqualNullSafe)
        && comparison.right() instanceof Literal literal
        && literal.value() != null;
  }

  /** Excludes partition columns: Spark does not apply their filters to rows, so Delta must. */
  static Optional<ColumnStatsReader> findDataColumn(Expression operand, Metadata metadata) {
    return FilterColumn.of(operand)
        .filter(column -> column.value().equals(operand))
        .flatMap(column -> ColumnStatsReader.find(metadata, column))
        .filter(reader -> !reader.isPartitionColumn());
  }

  /** For a single file, the Parquet footer skips as much as Delta's job does, and is faster. */
  private static boolean isSingleFileTable(Snapshot snapshot) {
    return snapshot.metadata().partitionColumns().isEmpty()
        && FileActions.getFileCount(snapshot) == 1;
  }

  private static DeltaScan createScan(
      Snapshot snapshot,
      List<AddFile> allFiles,
      List<AddFile> retainedFiles,
      Seq<Expression> filters) {
    Seq<Expression> noExpressions = ScalaConverters.toScalaSeq(List.of());
    ExpressionSet emptySet = ExpressionSet$.MODULE$.apply(noExpressions);
    return CaseClassCopier.create(
        DeltaScan.class,
        Map.ofEntries(
            Map.entry("version", snapshot.version()),
            Map.entry("files", ScalaConverters.toScalaSeq(retainedFiles)),
            Map.entry("total", getDataSize(allFiles)),
            Map.entry("partition", getDataSize(allFiles)),
            Map.entry("scanned", getDataSize(retainedFiles)),
            Map.entry("scannedSnapshot", snapshot),
            Map.entry("partitionFilters", emptySet),
            Map.entry("dataFilters", selectFilters(filters, false)),
            Map.entry("partitionLikeDataFilters", emptySet),
            Map.entry("rewrittenPartitionLikeDataFilters", noExpressions.toSet()),
            Map.entry("unusedFilters", selectFilters(filters, true)),
            Map.entry("scanDurationMs", 0L),
            Map.entry("scanDurationNs", Option.empty()),
            Map.entry("dataSkippingType", DeltaDataSkippingType.dataSkippingOnlyV1())));
  }

  /** Delta selects the files again if a filter that it used does not reach the physical scan. */
  private static ExpressionSet selectFilters(Seq<Expression> filters, boolean isIgnored) {
    return ExpressionSet$.MODULE$.apply(
        ScalaConverters.toScalaSeq(
            ScalaConverters.<Expression>toJavaList(filters).stream()
                .filter(filter -> DeltaSkippingCheck.isIgnored(filter) == isIgnored)
                .toList()));
  }

  private static DataSize getDataSize(List<AddFile> files) {
    return new DataSize(
        Option.apply(FileActions.countBytes(files)),
        Option.empty(),
        Option.apply((long) files.size()),
        Option.empty());
  }
}
