package dev.sluice.delta.sync;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.sync.SyncResult.RowCounts;
import dev.sluice.delta.sync.SyncResult.Status;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.sync.SyncState;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.functions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes one target equal to its source. */
final class TableSync {
  private static final Logger LOG = LoggerFactory.getLogger(TableSync.class);
  private static final long MIN_GUARDED_ROW_COUNT = 1000;

  /**
   * Up to this many rows fit one partition, so their width is not worth a query of the source's
   * statistics.
   */
  private static final long MAX_UNMEASURED_ROW_COUNT = 10_000;

  /** Up to this size, a shuffle takes longer than the comparison. */
  private static final long MAX_SMALL_BYTES = 2L << 20;

  /** An estimate of Parquet's compression ratio. */
  private static final int COMPRESSION_RATIO = 4;

  private final SparkSession session;
  private final SyncOptions options;
  private final SourceTable source;
  private final CopyDefinition copy;
  private final SyncTarget target;
  private final Optional<TableChecksummer> checksummer;
  private final Optional<SyncState> storedState;
  private final Optional<TableChecksummer.Result> checksums;

  /** Has the source compute the table's checksums. */
  TableSync(
      SparkSession session,
      SyncOptions options,
      SourceTable source,
      CopyDefinition copy,
      SyncTarget target) {
    this.session = session;
    this.options = options;
    this.source = source;
    this.copy = copy;
    this.target = target;
    this.checksummer = TableChecksummer.of(source);
    this.storedState = target.readState();
    this.checksums =
        checksummer.map(table ->
            table.compareChecksums(
                copy,
                storedState.filter(state -> !options.comparesAllRows()),
                target.wasUnchanged()));
  }

  SyncResult run() throws IOException {
    if (target.getVersion().isEmpty()) {
      return createTarget();
    }
    Optional<TableChecksummer.Changes> changes =
        checksums.flatMap(TableChecksummer.Result::changes);
    if (changes.filter(found -> found.ranges().countRanges() == 0).isPresent()
        && storedState
            .map(SyncState::commentHash)
            .equals(getNewState().map(SyncState::commentHash))) {
      return reportUnchanged(RowCounts.ZERO, Optional.empty());
    }
    Snapshot snapshot = target.loadSnapshot();
    Metadata metadata = snapshot.metadata();
    TargetSchema.checkTarget(metadata, target.getName(), copy);
    TargetSchema schema =
        new TargetSchema(
            copy,
            metadata.schema(),
            Objects.requireNonNullElse(metadata.description(), ""),
            checksummer.flatMap(table -> storedState).map(SyncState::columnIds).orElse(Map.of()),
            storedState
                .flatMap(state -> checksummer)
                .map(TableChecksummer::getColumnIds)
                .orElse(Map.of()));
    TargetUpdate update = new TargetUpdate(snapshot, schema);
    if (changes.isPresent() && schema.hasSameColumns()) {
      Optional<SyncResult> result = update.applyChangedRanges(changes.get());
      if (result.isPresent()) {
        return result.get();
      }
      LOG.warn(
          "The changed rows of {} do not agree with its checksums, so all rows are compared.",
          copy.sourceName());
    }
    return update.applyAllRows();
  }

  private SyncResult reportUnchanged(RowCounts rowCounts, Optional<SyncState> newState)
      throws IOException {
    OptionalLong version =
        options.isDryRun()
            ? target.getVersion()
            : OptionalLong.of(target.confirmUnchanged(newState));
    return SyncResult.of(target, Status.UNCHANGED, rowCounts, List.of(), version);
  }

  private SyncResult createTarget() {
    // A source that has checksums enforces its keys, and has counted the rows.
    if (getNewState().isPresent() && (copy.hasDeclaredKey() || copy.keyColumns().isEmpty())) {
      long rowCount = getNewState().get().checksums().countRows();
      return createTarget(
          new RowCounts(rowCount, 0, 0, options.isDryRun() ? 0 : rowCount),
          transaction -> transaction.writeRows(readSortedRows(rowCount)));
    }
    Dataset<Row> rows = RowComparison.tagSourceRows(readAllRows(), functions.lit(true), copy);
    try (RowComparison comparison = compareRows(rows, false, estimateSourceBytes())) {
      RowCounts rowCounts = comparison.getSummary().getRowCounts();
      return createTarget(
          rowCounts,
          transaction ->
              transaction.writeChanges(
                  comparison.readChanges(), false, estimateBytes(rowCounts.inserted())));
    }
  }

  private SyncResult createTarget(
      RowCounts rowCounts, ToLongFunction<TargetTransaction> writeRows) {
    if (options.isDryRun()) {
      return SyncResult.of(target, Status.PLANNED, rowCounts, List.of(), OptionalLong.empty());
    }
    target.createTable(directory -> {
      Snapshot emptySnapshot = DeltaLog.forTable(session, directory).unsafeVolatileSnapshot();
      if (emptySnapshot.version() >= 0) {
        throw target.createConflictError();
      }
      TargetTransaction transaction =
          new TargetTransaction(
              session, target, copy, TargetSchema.forNewTable(copy), emptySnapshot);
      long rowCount = writeRows.applyAsLong(transaction);
      verifySource(rowCount);
      SneakyThrows.call(() -> transaction.commit(rowCounts, getNewState()));
    });
    return SyncResult.of(target, Status.CREATED, rowCounts, List.of(), OptionalLong.of(0));
  }

  private Dataset<Row> readSortedRows(long rowCount) {
    List<Column> values = RowComparison.getSourceValues(copy);
    Dataset<Row> rows =
        RowComparison.toPositionalRows(readAllRows().select(values.toArray(Column[]::new)));
    int partitionCount = SortedRows.computePartitionCount(session, estimateBytes(rowCount));
    List<Integer> keyIndexes = copy.getKeyIndexes();
    if (partitionCount == 1 || keyIndexes.isEmpty()) {
      return SortedRows.sortByKey(rows, keyIndexes, partitionCount);
    }
    double fraction = (double) partitionCount * SortedRows.SAMPLE_SIZE / (double) rowCount;
    return SortedRows.sortBySampledKey(
        rows,
        keyIndexes,
        partitionCount,
        checksummer.orElseThrow().sampleColumn(session, keyIndexes.get(0), fraction));
  }

  private Dataset<Row> readAllRows() {
    return RowComparison.toPositionalRows(source.readRows(session));
  }

  private RowComparison compareRows(
      Dataset<Row> taggedRows, boolean retainsRows, double estimatedBytes) {
    RowMatcher.Settings settings =
        new RowMatcher.Settings(
            copy.sourceName().toString(),
            copy.getTargetSchema(),
            copy.getKeyIndexes(),
            copy.marksDeletes(),
            DateTimeUtils.instantToMicros(Instant.now()),
            retainsRows);
    boolean isSmall =
        checksums.isPresent() && Math.max(estimatedBytes, estimateSourceBytes()) <= MAX_SMALL_BYTES;
    return new RowComparison(session, settings, taggedRows, estimatedBytes, isSmall);
  }

  /**
   * Throws unless the source, which was found to have {@code rowCount} rows, is as its checksums
   * describe it.
   */
  private void verifySource(long rowCount) {
    long expectedRowCount =
        getNewState().map(state -> state.checksums().countRows()).orElse(rowCount);
    if (rowCount != expectedRowCount) {
      throw new SluiceException(
          ErrorCondition.CONCURRENT_MODIFICATION,
          "%s had %s rows and then %s in one snapshot. Run the sync again."
              .formatted(copy.sourceName(), expectedRowCount, rowCount));
    }
    if (source instanceof RemoteSourceTable remoteTable) {
      remoteTable.verifyDefinition();
    }
  }

  private Optional<SyncState> getNewState() {
    return checksums.map(TableChecksummer.Result::state);
  }

  private double estimateSourceBytes() {
    return getNewState()
        .map(state -> estimateBytes(state.checksums().countRows()))
        .orElseGet(source::estimateBytes);
  }

  private double estimateBytes(long rowCount) {
    return (double) rowCount
        * (rowCount <= MAX_UNMEASURED_ROW_COUNT
            ? copy.sourceSchema().defaultSize()
            : source.estimateRowWidth());
  }

  /** Compares an existing target with the source, and commits the differences. */
  private final class TargetUpdate {
    private final Snapshot snapshot;
    private final TargetSchema schema;
    private final TargetFiles files;

    /** A small table is rewritten, so that it needs no maintenance. */
    private final boolean rewritesFiles;

    TargetUpdate(Snapshot snapshot, TargetSchema schema) {
      this.snapshot = snapshot;
      this.schema = schema;
      this.files = new TargetFiles(snapshot);
      this.rewritesFiles =
          schema.requiresRewrite()
              || files.countBytes() <= SluiceConf.SYNC_MAX_REWRITE_SIZE.get()
              || !schema.allowsDeletionVectors()
              || !files.supportsDeletionVectors();
    }

    /**
     * Returns empty, and changes nothing, if the source and Spark disagree on the rows that are in
     * the ranges.
     */
    Optional<SyncResult> applyChangedRanges(TableChecksummer.Changes changes) throws IOException {
      ChangedRowFilter filter = checksummer.orElseThrow().createFilter(changes.ranges());
      Dataset<Row> sourceRows =
          RowComparison.toPositionalRows(
              checksummer.orElseThrow().readChangedRows(session, changes));
      Dataset<Row> targetRows =
          files.readRows(
              rewritesFiles
                  ? files.getFiles()
                  : filter.selectFiles(snapshot.metadata(), files.getFiles()),
              !rewritesFiles);
      Column isChanged = filter.createPredicate(targetRows);
      Dataset<Row> rows =
          RowComparison.tagSourceRows(sourceRows, filter.createPredicate(sourceRows), copy)
              .union(RowComparison.tagTargetRows(targetRows.filter(isChanged), schema, copy));
      try (RowComparison comparison =
          compareRows(
              rows, rewritesFiles, 2 * estimateBytes(changes.ranges().getEstimatedRowCount()))) {
        ChangeSummary summary = comparison.getSummary();
        RowCounts rowCounts = summary.getRowCounts();
        if (summary.countRows(RowKind.MISPLACED_SOURCE_ROW) > 0
            || changes.previousRowCount() + rowCounts.inserted() - rowCounts.deleted()
                != changes.rowCount()) {
          return Optional.empty();
        }
        Dataset<Row> output = comparison.readChanges();
        if (rewritesFiles) {
          int valueCount = copy.getTargetSchema().size();
          List<Column> retainedColumns = new ArrayList<>(RowComparison.getColumns(valueCount));
          retainedColumns.addAll(
              List.of(
                  functions.lit(RowKind.RETAINED.getCode()), functions.lit(0L), functions.lit(0L)));
          output =
              output.union(
                  targetRows
                      .filter(functions.not(isChanged))
                      .select(retainedColumns.toArray(Column[]::new)));
        }
        return Optional.of(applyChanges(summary, output, changes.previousRowCount()));
      }
    }

    SyncResult applyAllRows() throws IOException {
      Dataset<Row> rows =
          RowComparison.tagSourceRows(readAllRows(), functions.lit(true), copy)
              .union(
                  RowComparison.tagTargetRows(
                      files.readRows(files.getFiles(), !rewritesFiles), schema, copy));
      double targetBytes = (double) COMPRESSION_RATIO * files.countBytes();
      try (RowComparison comparison =
          compareRows(
              rows, rewritesFiles, targetBytes + Math.max(targetBytes, estimateSourceBytes()))) {
        return applyChanges(
            comparison.getSummary(),
            comparison.readChanges(),
            comparison.getSummary().countTargetRows());
      }
    }

    private SyncResult applyChanges(
        ChangeSummary summary, Dataset<Row> changes, long previousRowCount) throws IOException {
      RowCounts rowCounts = summary.getRowCounts();
      long rowCount = previousRowCount + rowCounts.inserted() - rowCounts.deleted();
      verifySource(rowCount);
      checkDeletedRowCount(rowCounts, previousRowCount);
      List<String> schemaChanges = schema.describeChanges();
      if (!rowCounts.hasChanges() && schemaChanges.isEmpty()) {
        return reportUnchanged(rowCounts, getNewState());
      }
      if (options.isDryRun()) {
        return SyncResult.of(target, Status.PLANNED, rowCounts, schemaChanges, target.getVersion());
      }
      TargetTransaction transaction =
          new TargetTransaction(session, target, copy, schema, snapshot);
      if (rewritesFiles && (rowCounts.hasChanges() || schema.requiresRewrite())) {
        transaction.addActions(files.removeAllFiles());
        // The old rows have other columns, so the feed shows all of them as deleted.
        transaction.writeChanges(changes, !schema.requiresRewrite(), estimateBytes(rowCount));
      } else if (rowCounts.hasChanges()) {
        transaction.addActions(files.removeRows(summary.getRemovedRows()));
        transaction.writeChanges(
            changes,
            summary.countRows(RowKind::isRemoved) > 0,
            estimateBytes(summary.countRows(RowKind::isWritten)));
      }
      long version = transaction.commit(rowCounts, getNewState());
      return SyncResult.of(
          target, Status.UPDATED, rowCounts, schemaChanges, OptionalLong.of(version));
    }

    /** Without a key, an updated row is a deleted and an inserted one. */
    private void checkDeletedRowCount(RowCounts rowCounts, long previousRowCount) {
      long lostRowCount =
          rowCounts.deleted() - (copy.keyColumns().isEmpty() ? rowCounts.inserted() : 0);
      if (!options.allowsMassDelete()
          && previousRowCount >= MIN_GUARDED_ROW_COUNT
          && 2 * lostRowCount > previousRowCount) {
        throw new SluiceException(
            ErrorCondition.MASS_DELETE,
            "%s would lose %s of its %s rows, and was not changed. If they were deleted from %s on purpose, pass allow_mass_delete => true."
                .formatted(target.getName(), lostRowCount, previousRowCount, copy.sourceName()));
      }
    }
  }
}
