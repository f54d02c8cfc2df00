package dev.sluice.delta.maintenance;

import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.skipping.PruningHistoryStore;
import dev.sluice.domain.DomainValue;
import dev.sluice.domain.ValueRange;
import dev.sluice.health.DataFile;
import dev.sluice.health.HealthFinding;
import dev.sluice.health.HealthThresholds;
import dev.sluice.health.JoinPruningStats;
import dev.sluice.health.MaintenancePlanner;
import dev.sluice.health.MultipartIdentifierParser;
import dev.sluice.health.SnapshotSummary;
import dev.sluice.health.TableHealthMetrics;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.TableTasks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.delta.Checkpoints;
import org.apache.spark.sql.delta.Snapshot;
import org.jspecify.annotations.Nullable;

/** The health check of a table's latest snapshot. It reads the log, and never a data file. */
public final class TableHealthCheck {
  private static final String TABLE_PROPERTY_PREFIX = "sluice.health.";
  private static final int MAX_SAMPLED_COLUMNS = 4;
  private static final int MAX_SAMPLED_FILES = 48;

  /**
   * The ranges of sampled files in one column, normalized so that its minimum is 0 and its maximum
   * 1.
   *
   * @param normalizedRanges a low and a high value for each file; empty for a file without a range
   */
  public record ColumnRangeSample(
      String column, double overlapRatio, List<List<Double>> normalizedRanges) {}

  private final SparkSession session;
  private final Snapshot snapshot;
  private final DataFileScanner scanner;
  private final DeltaColumnRangeProvider rangeProvider;
  private final MaintenancePlanner planner;

  /**
   * Creates a check that measures the overlap of those {@code requestedColumns} that the table has.
   */
  TableHealthCheck(SparkSession session, Snapshot snapshot, List<List<String>> requestedColumns) {
    this.session = session;
    this.snapshot = snapshot;
    scanner = new DataFileScanner(snapshot);
    rangeProvider = new DeltaColumnRangeProvider(snapshot, scanner);
    long checkpointVersion = snapshot.logSegment().checkpointProvider().version();
    SnapshotSummary summary =
        new SnapshotSummary(
            snapshot.version(),
            checkpointVersion < 0 ? OptionalLong.empty() : OptionalLong.of(checkpointVersion),
            scanner.readDataFiles(),
            ScalaConverters.<String>toJavaList(snapshot.metadata().partitionColumns()).stream()
                .map(QuotingUtils::quoteIfNeeded)
                .toList(),
            scanner.getClusteringColumns(),
            Checkpoints.shouldWriteStatsAsJson(snapshot)
                || Checkpoints.shouldWriteStatsAsStruct(session.sessionState().conf(), snapshot),
            findReadOnlyReason());
    List<List<String>> configuredColumns =
        findSetting("keyColumns")
            .map(setting -> MultipartIdentifierParser.parse(setting.value(), setting.key()))
            .orElse(List.of());
    List<String> keyColumns =
        Stream.concat(requestedColumns.stream(), configuredColumns.stream())
            .flatMap(column -> rangeProvider.resolveColumn(column).stream())
            .distinct()
            .toList();
    planner =
        new MaintenancePlanner(
            summary,
            HealthThresholds.of(summary.getTotalBytes(), this::findSetting),
            rangeProvider,
            keyColumns);
  }

  public TableHealthMetrics computeMetrics() {
    return planner.computeMetrics();
  }

  public List<HealthFinding> computeFindings() {
    List<JoinPruningStats> joinStats = new ArrayList<>();
    for (JoinPruningStats stats :
        PruningHistoryStore.getInstance().readStats(session, snapshot.dataPath().toString())) {
      rangeProvider
          .resolveColumn(List.of(stats.column()))
          .or(() -> rangeProvider.resolveColumn(List.of(stats.column().split("\\.", -1))))
          .ifPresent(column ->
              joinStats.add(
                  new JoinPruningStats(
                      column, stats.joinCount(), stats.fileCount(), stats.retainedFileCount())));
    }
    return planner.computeFindings(joinStats);
  }

  /**
   * Lists the table's directories, and reports the files that are missing or have the wrong size.
   */
  public List<HealthFinding> verifyFiles() {
    return FileVerifier.verifyFiles(snapshot, scanner);
  }

  public boolean hasColumn(List<String> path) {
    return rangeProvider.resolveColumn(path).isPresent();
  }

  /** Samples the measured columns and the sort columns or, if there are none, the first column. */
  public List<ColumnRangeSample> sampleColumnRanges() {
    if (planner.getSnapshot().files().isEmpty()) {
      return List.of();
    }
    List<String> columns =
        Stream.concat(planner.getMeasuredColumns().stream(), planner.getSortColumns().stream())
            .distinct()
            .limit(MAX_SAMPLED_COLUMNS)
            .toList();
    return (columns.isEmpty() ? rangeProvider.getColumns().stream().limit(1) : columns.stream())
        .map(this::sampleColumn)
        .toList();
  }

  private ColumnRangeSample sampleColumn(String column) {
    List<DataFile> sample = planner.sampleFiles(column, MAX_SAMPLED_FILES);
    Map<Long, ValueRange> rangesById = rangeProvider.readRanges(List.of(column), sample).get(0);
    ValueRange totalRange =
        rangesById.values().stream().reduce(ValueRange::span).orElse(ValueRange.ALL);
    List<List<Double>> normalizedRanges =
        sample.stream()
            .map(file -> Optional.ofNullable(rangesById.get(file.id())))
            .map(fileRange ->
                fileRange
                    .map(range ->
                        List.of(
                            normalizeValue(range.low(), totalRange, 0),
                            normalizeValue(range.high(), totalRange, 1)))
                    .orElse(List.of()))
            .toList();
    return new ColumnRangeSample(column, planner.computeOverlapRatio(column), normalizedRanges);
  }

  private static double normalizeValue(
      DomainValue value, ValueRange totalRange, double defaultPosition) {
    double position = totalRange.low().estimateDistanceTo(value) / totalRange.estimateWidth();
    return Double.isFinite(position) ? Math.max(0, Math.min(1, position)) : defaultPosition;
  }

  MaintenancePlanner getPlanner() {
    return planner;
  }

  /**
   * Returns the table property for {@code name}, else the session's setting. For the target file
   * size, Delta's keys apply too.
   */
  private Optional<HealthThresholds.Setting> findSetting(String name) {
    Map<String, String> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    properties.putAll(ScalaConverters.toJavaMap(snapshot.metadata().configuration()));
    Function<String, @Nullable String> settings =
        key -> session.sessionState().conf().contains(key) ? session.conf().get(key) : null;
    boolean isTargetFileSize = name.equals("targetFileSize");
    return lookUpSetting(properties::get, TABLE_PROPERTY_PREFIX + name)
        .or(() ->
            lookUpSetting(properties::get, "delta.targetFileSize")
                .filter(setting -> isTargetFileSize))
        .or(() -> lookUpSetting(settings, SluiceConf.HEALTH_PREFIX + name))
        .or(() ->
            lookUpSetting(settings, "spark.databricks.delta.optimize.maxFileSize")
                .filter(setting -> isTargetFileSize));
  }

  private static Optional<HealthThresholds.Setting> lookUpSetting(
      Function<String, @Nullable String> source, String key) {
    return Optional.ofNullable(source.apply(key))
        .map(value -> new HealthThresholds.Setting(key, value));
  }

  private Optional<String> findReadOnlyReason() {
    if (snapshot.isCatalogOwned()) {
      return Optional.of("its catalog manages the table.");
    }
    try {
      snapshot.deltaLog().protocolWrite(snapshot.protocol());
      return Optional.empty();
    } catch (RuntimeException e) {
      return Optional.of(TableTasks.formatError(e));
    }
  }
}
