package dev.sluice.delta.sync;

import dev.sluice.delta.rows.RowBitmaps;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * The number of rows of each kind in {@link RowMatcher}'s output, and the positions of the removed
 * rows.
 */
final class ChangeSummary implements Serializable {
  private static final long serialVersionUID = 1;
  private static final List<RowKind> KINDS = List.of(RowKind.values());

  private final long[] counts = new long[KINDS.size()];
  private final RowBitmaps removedRows = new RowBitmaps();

  private ChangeSummary() {}

  /** Runs one job. {@code kindIndex} is the index of the column {@link RowMatcher#KIND}. */
  static ChangeSummary summarizeChanges(JavaRDD<InternalRow> changes, int kindIndex) {
    return changes.aggregate(
        new ChangeSummary(),
        (summary, row) -> summary.addRow(row, kindIndex),
        ChangeSummary::addRows);
  }

  private ChangeSummary addRow(InternalRow row, int kindIndex) {
    RowKind kind = KINDS.get(row.getInt(kindIndex));
    counts[kind.getCode()] += kind == RowKind.MATCH_COUNT ? row.getLong(kindIndex + 2) : 1;
    if (kind.isRemoved()) {
      removedRows.addRow(row.getLong(kindIndex + 1), row.getLong(kindIndex + 2));
    }
    return this;
  }

  private ChangeSummary addRows(ChangeSummary other) {
    Arrays.setAll(counts, index -> counts[index] + other.counts[index]);
    removedRows.addRows(other.removedRows);
    return this;
  }

  long countRows(Predicate<RowKind> filter) {
    return KINDS.stream().filter(filter).mapToLong(kind -> counts[kind.getCode()]).sum();
  }

  long countRows(RowKind... kinds) {
    return countRows(Set.of(kinds)::contains);
  }

  SyncResult.RowCounts getRowCounts() {
    return new SyncResult.RowCounts(
        countRows(RowKind.INSERTED, RowKind.RESTORED),
        countRows(RowKind.UPDATED),
        countRows(RowKind.DELETED, RowKind.MARKED),
        countRows(
            RowKind.INSERTED,
            RowKind.RESTORED,
            RowKind.UPDATED,
            RowKind.MATCH_COUNT,
            RowKind.MISPLACED_SOURCE_ROW));
  }

  /** Returns the number of compared target rows that were not marked as deleted. */
  long countTargetRows() {
    return countRows(RowKind.UPDATED, RowKind.MATCH_COUNT, RowKind.DELETED, RowKind.MARKED);
  }

  RowBitmaps getRemovedRows() {
    return removedRows;
  }
}
