package dev.sluice.vectorized.pruning;

import dev.sluice.connector.duckdb.DuckDbDialect;
import dev.sluice.domain.Domain;
import dev.sluice.domain.FileColumnStats;
import dev.sluice.dynamicfilter.DynamicFilterMetricsExec;
import dev.sluice.ir.Relation;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.FileStatistics;
import dev.sluice.vectorized.NativeInput;
import dev.sluice.vectorized.RowInput;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Removes from a fragment's inputs the files that its joins, subqueries and top N cannot need. The
 * keys of a join take a query of their own.
 */
public final class FragmentPruner {
  /**
   * The outcome for one run of a fragment.
   *
   * @param fileInputs the pruned inputs, in their original order
   * @param storedInputs the rows of the creation sides that must not run again
   * @param sql the statement that reads {@code storedInputs}, or empty if there are none
   */
  public record Result(
      List<FileInput> fileInputs,
      List<NativeInput> storedInputs,
      Optional<String> sql,
      List<String> explainLines,
      long prunedFileCount) {
    private static Result createUnpruned(List<FileInput> fileInputs) {
      return new Result(fileInputs, List.of(), Optional.empty(), List.of(), 0);
    }
  }

  private final Map<String, FileInput> inputsByName = new HashMap<>();
  private final List<? extends RowInput> rowInputs;
  private final Map<String, Long> rowCounts = new HashMap<>();
  private final StoredRelations storedRelations;
  private final KeyDomainReader domainReader;
  private final List<ScanFilterCollector.Scan> scans;
  private final IdentityHashMap<ScanFilterCollector.Scan, List<Integer>> filesByScan =
      new IdentityHashMap<>();
  private final Set<String> explainLines = new LinkedHashSet<>();

  private FragmentPruner(
      Relation relation,
      List<FileInput> fileInputs,
      List<? extends RowInput> rowInputs,
      KeyQueryRunner runner) {
    this.rowInputs = rowInputs;
    storedRelations = new StoredRelations(relation);
    domainReader = new KeyDomainReader(runner, storedRelations);
    rowInputs.forEach(input -> rowCounts.put(input.name(), input.countRows()));
    for (FileInput input : fileInputs) {
      inputsByName.put(input.name(), input);
      rowCounts.put(input.name(), input.getRowCount());
    }
    scans =
        ScanFilterCollector.collectScans(
            relation, rowCounts, name -> isPrunable(inputsByName.get(name)));
  }

  /**
   * Prunes {@code fileInputs}, which are the inputs of {@code relation} that read files.
   *
   * @param rowInputs the other inputs
   */
  public static Result pruneFiles(
      Relation relation,
      List<FileInput> fileInputs,
      List<? extends RowInput> rowInputs,
      KeyQueryRunner runner) {
    // No part of a lateral join's right input can run on its own.
    if (relation.containsLateralJoin()) {
      return Result.createUnpruned(fileInputs);
    }
    FragmentPruner pruner = new FragmentPruner(relation, fileInputs, rowInputs, runner);
    List<FileInput> prunedInputs =
        fileInputs.stream().map(input -> pruner.pruneInput(input, table -> true)).toList();
    List<NativeInput> storedInputs = pruner.storedRelations.getInputs();
    Optional<String> sql;
    try {
      sql =
          storedInputs.isEmpty()
              ? Optional.empty()
              : Optional.of(DuckDbDialect.writeSql(pruner.storedRelations.substitute(relation)));
    } catch (UnsupportedPushdownException e) {
      // The original statement runs the creation sides again, and so may need any file.
      return Result.createUnpruned(fileInputs);
    }
    return new Result(
        prunedInputs,
        storedInputs,
        sql,
        List.copyOf(pruner.explainLines),
        countFiles(fileInputs) - countFiles(prunedInputs));
  }

  private static boolean isPrunable(@Nullable FileInput input) {
    return input != null
        && input.getColumns().stream()
            .anyMatch(column -> input.getStatistics().findSkipReason(column.name()).isEmpty());
  }

  private static long countFiles(List<FileInput> inputs) {
    return inputs.stream().mapToLong(input -> input.getFileSizes().size()).sum();
  }

  /** Returns the files of {@code input} that any of its scans in {@code tables} needs. */
  private FileInput pruneInput(FileInput input, Predicate<Relation.Table> tables) {
    int fileCount = input.getFileSizes().size();
    List<ScanFilterCollector.Scan> inputScans =
        scans.stream().filter(scan -> scan.table().table().name().equals(input.name())).toList();
    if ((fileCount <= 1 && !isPrunable(input))
        || inputScans.isEmpty()
        || inputScans.stream()
            .anyMatch(scan -> scan.filters().isEmpty() && scan.topN().isEmpty())) {
      return input;
    }
    SortedSet<Integer> keptFiles = new TreeSet<>();
    for (ScanFilterCollector.Scan scan : inputScans) {
      if (keptFiles.size() < fileCount && tables.test(scan.table())) {
        keptFiles.addAll(selectFiles(input, scan));
      }
    }
    return input.withFiles(List.copyOf(keptFiles));
  }

  private List<Integer> selectFiles(FileInput input, ScanFilterCollector.Scan scan) {
    List<Integer> files = IntStream.range(0, input.getFileSizes().size()).boxed().toList();
    // If an equal scan in the creation side leads back to this one, that scan reads all files.
    List<Integer> selectedFiles = filesByScan.putIfAbsent(scan, files);
    if (selectedFiles != null) {
      return selectedFiles;
    }
    if (scan.topN().isPresent()) {
      files = applyTopN(input.getStatistics(), scan.topN().get(), files);
    }
    List<ScanFilterCollector.FieldFilter> filters = new ArrayList<>(scan.filters());
    filters.sort(
        Comparator.comparingDouble(
            filter -> SideEstimate.of(filter.keys().creationSide(), rowCounts).inputRowCount()));
    for (int i = 0; i < filters.size() && !files.isEmpty(); i++) {
      ScanFilterCollector.FieldFilter filter = filters.get(i);
      String columnName = FieldLineage.getColumnName(scan.table(), filter.fieldId());
      try {
        files = applyKeys(input, columnName, filter.keys(), files);
      } catch (UnsupportedPushdownException e) {
        addLine(columnName, DynamicFilterMetricsExec.formatSkipReason(e.getReason()));
      }
    }
    filesByScan.put(scan, files);
    return files;
  }

  private List<Integer> applyTopN(FileStatistics statistics, TopNScan topN, List<Integer> files) {
    String columnName = topN.getColumnName();
    if (statistics.findSkipReason(columnName).isPresent()) {
      return files;
    }
    Optional<Domain> domain = topN.findDomain(statistics);
    if (domain.isEmpty()) {
      return files;
    }
    addLine(columnName, "values that can be in the top " + topN.limit());
    List<FileColumnStats> stats = statistics.getColumnStats(columnName);
    return files.stream().filter(file -> domain.get().overlaps(stats.get(file))).toList();
  }

  /**
   * Returns those of {@code files} that may contain one of {@code keys}.
   *
   * @throws UnsupportedPushdownException with the reason why the keys are not used
   */
  private List<Integer> applyKeys(
      FileInput input, String columnName, JoinKeys keys, List<Integer> files) {
    FileInput keptInput = input.withFiles(files).withColumns(List.of(columnName));
    FileStatistics statistics = keptInput.getStatistics();
    Optional<String> skipReason = statistics.findSkipReason(columnName);
    if (skipReason.isPresent()) {
      throw new UnsupportedPushdownException(skipReason.get());
    }
    KeyDomainReader.Inputs creationInputs = pruneCreationSide(keys);
    int fileCount = input.getFileSizes().size();
    UnsupportedPushdownException.throwUnless(
        creationInputs.fileInputs().stream()
            .noneMatch(other ->
                other.name().equals(input.name()) && other.getFileSizes().size() == fileCount),
        "the other side reads every file of this scan");
    UnsupportedPushdownException.throwUnless(
        SideEstimate.isWorthQuerying(
            (double) creationInputs.rowCount(), (double) input.getRowCount()),
        "the other side reads over ten times as many rows as this scan");
    List<FileColumnStats> stats = statistics.getColumnStats(columnName);
    List<Integer> keptFiles = files;
    try {
      Domain domain =
          domainReader.readDomain(
              keys, creationInputs, keptInput.getColumns().get(0).type(), stats);
      keptFiles =
          IntStream.range(0, files.size())
              .filter(i -> domain.overlaps(stats.get(i)))
              .mapToObj(files::get)
              .toList();
      addLine(
          columnName,
          domain + ", which " + keptFiles.size() + " of " + files.size() + " files may hold");
      return keptFiles;
    } finally {
      statistics.recordJoin(columnName, files.size(), keptFiles.size());
    }
  }

  private KeyDomainReader.Inputs pruneCreationSide(JoinKeys keys) {
    Relation bounds = keys.projectBounds();
    List<Relation.Table> tables = bounds.collectTables();
    List<String> names = bounds.collectTableNames().stream().distinct().toList();
    List<FileInput> fileInputs =
        names.stream()
            .flatMap(name -> Stream.ofNullable(inputsByName.get(name)))
            .map(input -> pruneInput(input, tables::contains))
            .toList();
    List<RowInput> scannedRowInputs = new ArrayList<>(rowInputs);
    scannedRowInputs.removeIf(input -> !names.contains(input.name()));
    return new KeyDomainReader.Inputs(
        fileInputs,
        scannedRowInputs,
        fileInputs.stream().mapToLong(FileInput::getRowCount).sum()
            + scannedRowInputs.stream()
                .mapToLong(input -> rowCounts.getOrDefault(input.name(), 0L))
                .sum());
  }

  private void addLine(String columnName, String description) {
    explainLines.add(DynamicFilterMetricsExec.formatLine(columnName, description));
  }
}
