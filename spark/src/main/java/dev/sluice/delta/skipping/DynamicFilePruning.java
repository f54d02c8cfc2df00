package dev.sluice.delta.skipping;

import dev.sluice.delta.stats.ColumnStatsIndex;
import dev.sluice.delta.stats.ColumnStatsReader;
import dev.sluice.delta.stats.FileActions;
import dev.sluice.domain.Domain;
import dev.sluice.domain.DomainBuilder;
import dev.sluice.domain.FileColumnStats;
import dev.sluice.domain.ValueRange;
import dev.sluice.dynamicfilter.DynamicFilter;
import dev.sluice.dynamicfilter.DynamicFilterMetricsExec;
import dev.sluice.dynamicfilter.FilterColumn;
import dev.sluice.dynamicfilter.SizeEstimate;
import dev.sluice.dynamicfilter.SupportsDynamicFiltering;
import dev.sluice.interop.CatalystUtils;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;

/** Prunes the files whose min/max statistics do not overlap the domain of a dynamic filter. */
public final class DynamicFilePruning implements SupportsDynamicFiltering {
  private static final double MAX_SAMPLE_MATCH_RATIO = 0.95;
  // A smaller file has too few pages to benefit from page skipping.
  private static final long MIN_PAGE_SKIPPING_FILE_BYTES = 256 << 10;
  private static final long MIN_SCAN_BYTES_PER_BLOOM_VALUE = 200;
  private static final double MAX_BLOOM_FILTER_SELECTIVITY = 0.5;

  private final DeltaFileScan scan;
  private final List<AddFile> prunedFiles = new ArrayList<>();
  private final List<Expression> parquetFilters = new ArrayList<>();
  private final List<Expression> rowFilters = new ArrayList<>();

  private DynamicFilePruning(DeltaFileScan scan) {
    this.scan = scan;
  }

  public static Optional<SupportsDynamicFiltering> tryCreate(SparkPlan leaf) {
    return DeltaFileScan.of(leaf).map(DynamicFilePruning::new);
  }

  @Override
  public Optional<String> findSkipReason() {
    return FilePruningConf.findSkipReason(scan.getSnapshot());
  }

  @Override
  public SizeEstimate estimateSize() {
    boolean hasPartitionFilter = scan.exec().partitionFilters().exists(SizeEstimate::isSelective);
    double selectivity = hasPartitionFilter ? SizeEstimate.FILTER_SELECTIVITY : 1;
    return new SizeEstimate((double) scan.index().sizeInBytes() / selectivity, selectivity);
  }

  @Override
  public SparkPlan applyFilters(
      List<DynamicFilter> filters, DynamicFilterMetricsExec.Builder metrics) {
    List<AddFile> retainedFiles = scan.getFiles();
    // Filters from fewer rows are cheaper, and may leave no file for the later filters.
    for (DynamicFilter filter :
        filters.stream().sorted(Comparator.comparingLong(DynamicFilter::rowCount)).toList()) {
      Optional<ColumnStatsReader> reader = scan.findColumn(filter.column());
      if (reader.isEmpty()) {
        metrics.recordSkipped(filter.column().getName(), "the column cannot have file statistics");
      } else if (!retainedFiles.isEmpty()) {
        ColumnStatsIndex statsIndex = ColumnStatsIndex.of(scan.getSnapshot(), reader.get());
        retainedFiles = pruneFiles(filter, statsIndex, retainedFiles, metrics);
        addBloomFilter(filter, statsIndex, retainedFiles, metrics);
      }
    }
    SparkPlan prunedScan = scan.createPrunedPlan(prunedFiles, parquetFilters, metrics);
    return rowFilters.isEmpty()
        ? prunedScan
        : new FilterExec(CatalystUtils.createConjunction(rowFilters), prunedScan);
  }

  private List<AddFile> pruneFiles(
      DynamicFilter filter,
      ColumnStatsIndex statsIndex,
      List<AddFile> files,
      DynamicFilterMetricsExec.Builder metrics) {
    FilterColumn column = filter.column();
    Optional<String> skipReason =
        findSkipReason(filter, files.stream().map(statsIndex::getStats).toList());
    if (skipReason.isPresent()) {
      metrics.recordSkipped(column.getName(), skipReason.get());
      recordJoin(column, files.size(), files.size());
      return files;
    }
    Domain domain =
        filter.pathToJoin().hasAggregate()
            ? DomainToCatalystPredicate.coarsenForRowFilter(column, filter.domain().get())
            : filter.domain().get();
    Optional<Expression> rowFilter =
        filter.pathToJoin().hasAggregate()
            ? DomainToCatalystPredicate.createExactPredicate(column, domain)
            : Optional.empty();
    if (filter.pathToJoin().hasAggregate() && rowFilter.isEmpty()) {
      metrics.recordSkipped(
          column.getName(), "a key exceeds the string length limit, or is not valid UTF-8");
      return files;
    }
    List<AddFile> retainedFiles = new ArrayList<>();
    Predicate<AddFile> fileFilter =
        DataSkippingPredicate.InDomain.createFileFilter(statsIndex, domain);
    files.forEach(file -> (fileFilter.test(file) ? retainedFiles : prunedFiles).add(file));
    // A Parquet filter that skips nothing costs time, and prevents exchange reuse with equal scans.
    boolean prunesFiles = retainedFiles.size() < files.size();
    Optional<Expression> parquetFilter =
        createParquetFilter(column, domain, statsIndex, retainedFiles)
            .filter(unused -> prunesFiles || scan.hasOrderedPages(column, retainedFiles));
    parquetFilter.ifPresent(parquetFilters::add);
    // An aggregate over an incomplete group could produce a wrong value or a spurious error.
    rowFilter.filter(unused -> prunesFiles || parquetFilter.isPresent()).ifPresent(rowFilters::add);
    metrics.recordApplied(
        column.getName(),
        domain + ", which " + retainedFiles.size() + " of " + files.size() + " files may hold");
    recordJoin(column, files.size(), retainedFiles.size());
    return retainedFiles;
  }

  private static Optional<String> findSkipReason(
      DynamicFilter filter, List<FileColumnStats> fileStats) {
    if (filter.rowCount() > 0
        && fileStats.stream()
            .allMatch(stats -> stats.range().equals(ValueRange.ALL) && stats.mayContainValue())) {
      return Optional.of("the files have no statistics for the column");
    }
    if (filter.rowCount() <= DynamicFilter.SAMPLE_ROW_COUNT) {
      return Optional.empty();
    }
    Domain sampleDomain = filter.sampleDomain().get();
    return fileStats.stream().filter(sampleDomain::overlaps).count()
            > MAX_SAMPLE_MATCH_RATIO * fileStats.size()
        ? Optional.of("a sample of the keys already matches nearly every file")
        : Optional.empty();
  }

  private Optional<Expression> createParquetFilter(
      FilterColumn column,
      Domain domain,
      ColumnStatsIndex statsIndex,
      List<AddFile> retainedFiles) {
    boolean isDataColumn =
        scan.exec().relation().partitionSchema().getFieldIndex(column.path().get(0)).isEmpty();
    return findColumnRange(
            retainedFiles.stream()
                .filter(file -> isDataColumn && file.size() >= MIN_PAGE_SKIPPING_FILE_BYTES),
            statsIndex)
        .flatMap(columnRange ->
            DomainToCatalystPredicate.createParquetPredicate(column, domain, columnRange));
  }

  private void addBloomFilter(
      DynamicFilter filter,
      ColumnStatsIndex statsIndex,
      List<AddFile> retainedFiles,
      DynamicFilterMetricsExec.Builder metrics) {
    double selectivity =
        filter.pathToJoin().hasJoinBeforeShuffle() ? SizeEstimate.FILTER_SELECTIVITY : 1;
    double scanBytes = selectivity * (double) FileActions.countBytes(retainedFiles);
    if (!filter.pathToJoin().hasShuffle()
        || (double) filter.rowCount()
            > Math.min(DomainBuilder.MAX_RANGES, scanBytes / MIN_SCAN_BYTES_PER_BLOOM_VALUE)) {
      return;
    }
    Domain domain = filter.domain().get();
    findColumnRange(retainedFiles.stream(), statsIndex)
        .filter(columnRange -> domain.estimateCoverage(columnRange) <= MAX_BLOOM_FILTER_SELECTIVITY)
        .flatMap(columnRange -> BlockedBloomFilter.createPredicate(filter.column(), domain))
        .ifPresent(predicate -> {
          rowFilters.add(predicate);
          metrics.recordApplied(
              filter.column().getName(), domain + ", which filter the rows before a shuffle");
        });
  }

  private static Optional<ValueRange> findColumnRange(
      Stream<AddFile> files, ColumnStatsIndex statsIndex) {
    return files.map(file -> statsIndex.getStats(file).range()).reduce(ValueRange::span);
  }

  private void recordJoin(FilterColumn column, int fileCount, int retainedFileCount) {
    PruningHistoryStore.getInstance()
        .recordJoin(
            scan.getSnapshot().deltaLog().dataPath().toString(),
            column.getName(),
            fileCount,
            retainedFileCount);
  }
}
