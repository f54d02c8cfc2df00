package dev.sluice.delta.skipping;

import dev.sluice.delta.stats.ColumnStatsIndex;
import dev.sluice.delta.stats.ColumnStatsReader;
import dev.sluice.delta.stats.FileStats;
import dev.sluice.delta.stats.SnapshotFileScanner;
import dev.sluice.domain.Domain;
import dev.sluice.domain.DomainCodec;
import dev.sluice.domain.DomainValue;
import dev.sluice.domain.FileColumnStats;
import dev.sluice.interop.Lazy;
import dev.sluice.shim.CaseClassCopier;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.jspecify.annotations.Nullable;

/**
 * A predicate on file statistics that is true for every file with a row that satisfies a condition.
 * It can be true for other files too, so the condition must still be applied to the rows, and the
 * predicate has no negation.
 */
public sealed interface DataSkippingPredicate extends Serializable {
  /** Returns the function that looks up the statistics of {@code column} in a file. */
  interface StatsProvider {
    Function<AddFile, FileColumnStats> getLookup(ColumnStatsReader column);
  }

  static DataSkippingPredicate alwaysTrue() {
    return new And(List.of());
  }

  static DataSkippingPredicate alwaysFalse() {
    return new Or(List.of());
  }

  static DataSkippingPredicate allOf(List<DataSkippingPredicate> operands) {
    return new And(operands.stream().filter(operand -> !operand.isAlwaysTrue()).toList());
  }

  static DataSkippingPredicate anyOf(List<DataSkippingPredicate> operands) {
    return operands.contains(alwaysTrue()) ? alwaysTrue() : new Or(operands);
  }

  default boolean isAlwaysTrue() {
    return equals(alwaysTrue());
  }

  /** Returns this predicate as a filter of files, with statistics from {@code provider}. */
  Predicate<AddFile> bind(StatsProvider provider);

  /** Returns a filter of files that have their statistics, such as those in a commit. */
  default Predicate<AddFile> bindToFileStats() {
    return bind(column -> column::readStats);
  }

  /**
   * Returns a filter of the files of {@code snapshot}, which need no statistics of their own. It
   * loads each column's cached {@link ColumnStatsIndex} on first use.
   */
  default Predicate<AddFile> bindToSnapshot(Snapshot snapshot) {
    return bind(column -> {
      Supplier<ColumnStatsIndex> index = Lazy.of(() -> ColumnStatsIndex.of(snapshot, column));
      return file -> index.get().getStats(file);
    });
  }

  /**
   * Returns the matching files of {@code snapshot}, with at most one Spark job for any number of
   * columns. As in Delta's scans, their statistics are reduced to the row count.
   */
  default List<AddFile> listFiles(Snapshot snapshot) {
    return SnapshotFileScanner.of(snapshot)
        .mapPartitions(files -> {
          Predicate<AddFile> filter = bindToFileStats();
          List<AddFile> matchingFiles = new ArrayList<>();
          files.forEachRemaining(file -> {
            if (filter.test(file)) {
              matchingFiles.add(stripColumnStats(file));
            }
          });
          return matchingFiles;
        });
  }

  static AddFile stripColumnStats(AddFile file) {
    long rowCount = FileStats.parseRowCount(file);
    return CaseClassCopier.with(
        file, "stats", rowCount == FileStats.UNKNOWN ? "{}" : "{\"numRecords\":" + rowCount + "}");
  }

  /** A row that satisfies all conjuncts makes each operand true for its file. */
  record And(List<DataSkippingPredicate> operands) implements DataSkippingPredicate {
    @Override
    public Predicate<AddFile> bind(StatsProvider provider) {
      List<Predicate<AddFile>> filters =
          operands.stream().map(operand -> operand.bind(provider)).toList();
      return file -> filters.stream().allMatch(filter -> filter.test(file));
    }
  }

  /** A row that satisfies one disjunct makes that operand true for its file. */
  record Or(List<DataSkippingPredicate> operands) implements DataSkippingPredicate {
    @Override
    public Predicate<AddFile> bind(StatsProvider provider) {
      List<Predicate<AddFile>> filters =
          operands.stream().map(operand -> operand.bind(provider)).toList();
      return file -> filters.stream().anyMatch(filter -> filter.test(file));
    }
  }

  /** {@code column < value}: if any value is less than {@code value}, so is the minimum. */
  record LessThan(ColumnStatsReader column, DomainValue value) implements DataSkippingPredicate {
    @Override
    public Predicate<AddFile> bind(StatsProvider provider) {
      return filterByStats(
          provider,
          column,
          stats -> stats.mayContainValue() && stats.range().low().compareTo(value) < 0);
    }
  }

  /**
   * {@code column > value}: if any value is greater than {@code value}, so is the maximum. This
   * does not hold for floating-point columns, whose maximum can omit NaN: use {@link InDomain} for
   * them.
   */
  record GreaterThan(ColumnStatsReader column, DomainValue value) implements DataSkippingPredicate {
    @Override
    public Predicate<AddFile> bind(StatsProvider provider) {
      return filterByStats(
          provider,
          column,
          stats -> stats.mayContainValue() && stats.range().high().compareTo(value) > 0);
    }
  }

  /**
   * The column's value is in a domain. That value is also in the file's min/max range, so the two
   * overlap. {@link Domain#overlaps} allows for NULL and NaN, which the range does not cover.
   */
  final class InDomain implements DataSkippingPredicate {
    private static final long serialVersionUID = 1;
    // Each task receives the domain. A coarser domain is a superset, so it only skips fewer files.
    private static final int MAX_SERIALIZED_RANGES = 100_000;

    private final ColumnStatsReader column;
    private transient @Nullable Domain domain;
    private byte @Nullable [] encodedDomain;

    InDomain(ColumnStatsReader column, Domain domain) {
      this.column = column;
      this.domain = domain;
    }

    /** Returns the filter for {@code domain} on a column whose {@code index} is already loaded. */
    static Predicate<AddFile> createFileFilter(ColumnStatsIndex index, Domain domain) {
      return new InDomain(index.getColumn(), domain).bind(column -> index::getStats);
    }

    @Override
    public Predicate<AddFile> bind(StatsProvider provider) {
      return filterByStats(provider, column, getDomain()::overlaps);
    }

    private Domain getDomain() {
      if (domain == null) {
        domain = DomainCodec.decode(Objects.requireNonNull(encodedDomain), Domain::read);
      }
      return domain;
    }

    private void writeObject(ObjectOutputStream output) throws IOException {
      if (encodedDomain == null) {
        encodedDomain = DomainCodec.encode(getDomain().coarsen(MAX_SERIALIZED_RANGES)::write);
      }
      output.defaultWriteObject();
    }
  }

  private static Predicate<AddFile> filterByStats(
      StatsProvider provider, ColumnStatsReader column, Predicate<FileColumnStats> predicate) {
    Function<AddFile, FileColumnStats> lookup = provider.getLookup(column);
    return file -> predicate.test(lookup.apply(file));
  }
}
