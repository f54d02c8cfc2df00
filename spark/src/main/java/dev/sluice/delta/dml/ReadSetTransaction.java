package dev.sluice.delta.dml;

import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.skipping.DataSkippingPredicate;
import dev.sluice.delta.skipping.FilePruningConf;
import dev.sluice.delta.skipping.PrepareDeltaScanOnDriver;
import dev.sluice.delta.stats.FileActions;
import dev.sluice.delta.stats.SnapshotFileCache;
import dev.sluice.delta.write.ColumnarWriteTransaction;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CaseClassCopier;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.delta.ConflictChecker;
import org.apache.spark.sql.delta.CurrentTransactionInfo;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.DeltaOptions;
import org.apache.spark.sql.delta.DeltaTableUtils;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.SnapshotIsolation$;
import org.apache.spark.sql.delta.WinningCommitSummary;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.constraints.Constraint;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * A transaction with a {@link ReadSet}. It reads only the files that may contain rows of the read
 * set, and conflicts only with commits that add or remove such rows.
 */
final class ReadSetTransaction extends ColumnarWriteTransaction {
  /** Collecting more files on the driver would take longer than filtering them in a job. */
  private static final long MAX_LOADED_FILES = 5_000;

  private final DmlTarget target;
  private final StatementMetrics metrics;
  // Set before the command runs, and applied when the command first lists its files.
  private @Nullable ReadSet pendingReadSet;
  private @Nullable ReadSet appliedReadSet;
  private @Nullable Seq<Expression> appliedFilters;
  private DeltaOperations.@Nullable Operation operation;
  private List<AddFile> readSetFiles = List.of();
  private Seq<FileStatus> winningCommits = ScalaConverters.toScalaSeq(List.of());
  private boolean readRowsUnchanged;
  private boolean mayListOnDriver;
  private @Nullable Dataset<Row> additionalRows;

  ReadSetTransaction(DmlTarget target, Snapshot snapshot, StatementMetrics metrics) {
    super(target.log(), target.catalogTable(), snapshot);
    this.target = target;
    this.metrics = metrics;
  }

  /** Returns a new transaction that sees the same version of every table. */
  ReadSetTransaction restart() {
    ReadSetTransaction transaction = new ReadSetTransaction(target, snapshot(), metrics);
    transaction.operation = operation;
    transaction.pendingReadSet = pendingReadSet == null ? null : pendingReadSet.restart();
    transaction.readSnapshots().putAll(readSnapshots());
    if (target.isAlsoRead()) {
      transaction.readWholeTable();
    }

    return transaction;
  }

  /** Returns whether all reads of another Delta table in a transaction see the same version. */
  static boolean pinsTableVersions() {
    return SluiceConf.DELTA_STATS_SKIPPING.get();
  }

  void setReadSet(ReadSet readSet) {
    pendingReadSet = readSet;
  }

  /** Sets the operation that the commit records, in place of the Delta command's operation. */
  void setCommitOperation(DeltaOperations.Operation statementOperation) {
    operation = statementOperation;
  }

  /** Makes the next write a single task that also writes {@code rows}, which have its columns. */
  void addToNextWrite(Dataset<Row> rows) {
    additionalRows = rows;
  }

  @Override
  public Seq<FileAction> writeFiles(Dataset<?> rows) {
    Dataset<?> allRows =
        additionalRows == null ? rows : rows.toDF().union(additionalRows).coalesce(1);
    additionalRows = null;
    return super.writeFiles(allRows);
  }

  @Override
  public Seq<FileAction> writeFiles(
      Dataset<?> rows,
      Option<DeltaOptions> writeOptions,
      boolean isOptimize,
      Seq<Constraint> additionalConstraints) {
    target.requireAllColumns(snapshot());
    return super.writeFiles(rows, writeOptions, isOptimize, additionalConstraints);
  }

  /**
   * Delta calls this for a source's count(*) of the target, to which the read set must not apply.
   */
  @Override
  public Dataset<Row> filesWithStatsForScan(Seq<Expression> partitionFilters) {
    ReadSet readSet = pendingReadSet;
    pendingReadSet = null;
    try {
      return super.filesWithStatsForScan(partitionFilters);
    } finally {
      pendingReadSet = readSet;
    }
  }

  /**
   * As {@link #filterFiles}, for a statement that applies {@code filters} to each row. It needs no
   * Spark job for a table whose files are cached.
   */
  Seq<AddFile> listCandidateFiles(Seq<Expression> filters) {
    SnapshotFileCache cache = SnapshotFileCache.getInstance();
    if (FileActions.getFileCount(snapshot()) <= MAX_LOADED_FILES) {
      cache.loadFromChecksum(snapshot());
      cache.getOrLoad(snapshot());
    }
    mayListOnDriver =
        FilePruningConf.isEnabled()
            && SluiceConf.DELTA_STATS_SKIPPING.get()
            && cache.getIfPresent(snapshot()).isPresent();
    return filterFiles(filters, true);
  }

  @Override
  public Seq<AddFile> filterFiles(Seq<Expression> filters, boolean keepNumRecords) {
    // Delta's MERGE steps repeat the call that listCandidateFiles has made.
    if (pendingReadSet != null && filters.equals(appliedFilters)) {
      return ScalaConverters.toScalaSeq(readSetFiles);
    }
    if (pendingReadSet == null || appliedReadSet != null) {
      return super.filterFiles(filters, keepNumRecords);
    }
    appliedReadSet = pendingReadSet;
    appliedFilters = filters;
    readSetFiles = selectFiles(appliedReadSet, filters, keepNumRecords);
    metrics.recordFilesRead(readSetFiles.size(), snapshot().numOfFiles());
    return ScalaConverters.toScalaSeq(readSetFiles);
  }

  private List<AddFile> selectFiles(
      ReadSet readSet, Seq<Expression> filters, boolean keepNumRecords) {
    Seq<Expression> deltaFilters =
        ScalaConverters.toScalaSeq(
            ScalaConverters.toJavaList(filters).stream()
                .filter(filter -> isPassedToDelta(filter, readSet))
                .map(target::inlineProjections)
                .toList());
    DataSkippingPredicate predicate =
        FilePruningConf.findSkipReason(snapshot()).isEmpty()
            ? readSet.getScanPredicate()
            : DataSkippingPredicate.alwaysTrue();
    if (predicate.isAlwaysTrue()) {
      return applyFilters(deltaFilters, keepNumRecords);
    }
    List<AddFile> matchingFiles = predicate.listFiles(snapshot());
    if (deltaFilters.forall(Literal.TrueLiteral()::equals) && !target.isAlsoRead()) {
      return trackRead(deltaFilters, matchingFiles);
    }
    Set<String> matchingPaths =
        matchingFiles.stream().map(AddFile::path).collect(Collectors.toSet());
    return applyFilters(deltaFilters, keepNumRecords).stream()
        .filter(file -> matchingPaths.contains(file.path()))
        .toList();
  }

  private List<AddFile> applyFilters(Seq<Expression> filters, boolean keepNumRecords) {
    Optional<List<AddFile>> files =
        mayListOnDriver
            ? PrepareDeltaScanOnDriver.trySelectFiles(spark(), snapshot(), filters)
            : Optional.empty();
    return files
        .map(selectedFiles -> trackRead(filters, selectedFiles))
        .orElseGet(() -> ScalaConverters.toJavaList(super.filterFiles(filters, keepNumRecords)));
  }

  private List<AddFile> trackRead(Seq<Expression> filters, List<AddFile> files) {
    trackReadPredicates(filters, false, true);
    trackFilesRead(ScalaConverters.toScalaSeq(files));
    return files;
  }

  /** Partition filters must reach Delta: DELETE removes the selected files without reading them. */
  private boolean isPassedToDelta(Expression filter, ReadSet readSet) {
    return filter
            .references()
            .forall(column -> !readSet.getDeltaSkippingExclusions().contains(column.exprId()))
        || DeltaTableUtils.isPredicatePartitionColumnsOnly(
            filter, metadata().partitionColumns(), spark());
  }

  @Override
  public Seq<FileStatus> getConflictingVersions(long previousAttemptVersion) {
    winningCommits = super.getConflictingVersions(previousAttemptVersion);
    return winningCommits;
  }

  /**
   * Delta calls this for each winning commit in order, and runs its own conflict check if the
   * result is empty. Unlike {@code resolveConflicts}, it has one signature in Delta 4.4 and 4.5.
   */
  @Override
  public Option<CurrentTransactionInfo> resolveAgainstWinningCommit(
      WinningCommitSummary winningCommit,
      long firstWinningVersion,
      CurrentTransactionInfo current) {
    Option<CurrentTransactionInfo> alreadyCommitted =
        super.resolveAgainstWinningCommit(winningCommit, firstWinningVersion, current);
    if (winningCommit.commitVersion() == firstWinningVersion) {
      readRowsUnchanged = alreadyCommitted.isEmpty() && areReadRowsUnchanged(current);
    }
    if (!readRowsUnchanged) {
      return alreadyCommitted;
    }
    // Delta still checks everything but the rows read, and reassigns row IDs and commit versions.
    CurrentTransactionInfo withoutReads =
        CaseClassCopier.with(current, "readFiles", ScalaConverters.toScalaSeq(List.of()).toSet());
    CurrentTransactionInfo checkedTransaction =
        new ConflictChecker(spark(), withoutReads, winningCommit, SnapshotIsolation$.MODULE$)
            .checkConflictsAndValidateActions();
    return Option.apply(CaseClassCopier.with(checkedTransaction, "readFiles", current.readFiles()));
  }

  private boolean areReadRowsUnchanged(CurrentTransactionInfo current) {
    return appliedReadSet != null
        && !target.isAlsoRead()
        && !current.readWholeTable()
        && current.readPredicates().size() == 1
        && !new RowLevelConflictChecker(target, current, winningCommits)
            .mayConflict(spark(), appliedReadSet, readSetFiles);
  }

  @Override
  public Option<Object> commitIfNeeded(
      Seq<Action> actions, DeltaOperations.Operation deltaOperation, Map<String, String> tags) {
    Option<Object> version =
        super.commitIfNeeded(actions, operation == null ? deltaOperation : operation, tags);
    ScalaConverters.toOptional(getCommitted())
        .ifPresent(commit ->
            SnapshotFileCache.getInstance()
                .applyCommit(
                    snapshot(),
                    ScalaConverters.toJavaList(commit.committedActions()),
                    commit.postCommitSnapshot()));
    return version;
  }

  @Override
  public void registerSQLMetrics(SparkSession session, Map<String, SQLMetric> commandMetrics) {
    metrics.copyFrom(commandMetrics);
    super.registerSQLMetrics(session, metrics.getAll());
    super.registerSQLMetrics(session, commandMetrics);
  }

  @Override
  public Map<String, String> getMetricsForOperation(DeltaOperations.Operation deltaOperation) {
    return metrics.mergeIntoOperationMetrics(super.getMetricsForOperation(deltaOperation));
  }
}
