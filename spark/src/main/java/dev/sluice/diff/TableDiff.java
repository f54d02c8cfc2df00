package dev.sluice.diff;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The result of comparing two tables.
 *
 * @param sampleKeys a few keys of rows that are not equal, each with its outcome
 */
public record TableDiff(
    Map<RowOutcome, Long> rowCounts, List<String> schemaDifferences, List<String> sampleKeys) {
  public long getRowCount(RowOutcome outcome) {
    return rowCounts.getOrDefault(outcome, 0L);
  }

  public boolean isEqual() {
    return schemaDifferences.isEmpty()
        && Stream.of(RowOutcome.values())
            .allMatch(outcome -> outcome == RowOutcome.EQUAL || getRowCount(outcome) == 0);
  }
}
