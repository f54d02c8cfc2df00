package dev.sluice.cost;

import dev.sluice.ir.RemoteColumnHandle;
import java.util.List;
import java.util.Map;

/**
 * The source's statistics of a table. They are approximate, and never affect a query's result.
 *
 * @param isBaseTable false for a view or a query
 * @param distinctCounts the number of distinct values by column name, where available
 * @param meanWidths the mean value size in bytes by column name, where available
 * @param indexes the table's indexes, each with its columns in key order
 */
public record TableStatistics(
    double rowCount,
    boolean isBaseTable,
    Map<String, Double> distinctCounts,
    Map<String, Integer> meanWidths,
    List<Index> indexes) {
  /** The row count is large enough that Spark never broadcasts a table of unknown size. */
  public static final TableStatistics UNKNOWN =
      new TableStatistics(1e9, false, Map.of(), Map.of(), List.of());

  /** An index on columns, without expressions. */
  public record Index(List<String> columns, boolean unique) {}

  public boolean isKnown() {
    return !equals(UNKNOWN);
  }

  public boolean isLeadingIndexColumn(String columnName) {
    return indexes.stream().anyMatch(index -> index.columns().get(0).equals(columnName));
  }

  /** Returns whether the column leads the first index, which is the primary key if there is one. */
  public boolean leadsFirstIndex(String columnName) {
    return !indexes.isEmpty() && indexes.get(0).columns().get(0).equals(columnName);
  }

  boolean isUnique(List<String> columnNames) {
    return indexes.stream()
        .anyMatch(index -> index.unique() && columnNames.containsAll(index.columns()));
  }

  int getMeanWidth(RemoteColumnHandle column, int defaultWidth) {
    return meanWidths.getOrDefault(column.name(), Math.min(column.maxLength(), defaultWidth));
  }
}
