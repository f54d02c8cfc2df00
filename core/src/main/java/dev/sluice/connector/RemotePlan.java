package dev.sluice.connector;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The work in a source's plan for a statement. The unit of cost is the time to scan one row.
 *
 * @param serialScans the table scans that one thread runs once, in any order
 */
public record RemotePlan(double cost, List<SerialScan> serialScans) {
  /** A source scans this many rows in about a tenth of a second. */
  static final double MIN_LARGE_COST = 500_000;

  private static final double MIN_DOMINANT_COST_RATIO = 0.25;

  /**
   * A scan of a table, or of a range of an index.
   *
   * @param alias the table's alias in the statement
   * @param cost includes the work that is proportional to the scan's row count, where known
   */
  public record SerialScan(String alias, double cost) {}

  /** Returns the scan whose parallel execution would noticeably shorten the statement. */
  public Optional<SerialScan> findDominantScan() {
    return serialScans.stream()
        .max(Comparator.comparingDouble(SerialScan::cost))
        .filter(scan ->
            Math.min(scan.cost(), cost) >= MIN_LARGE_COST
                && scan.cost() >= MIN_DOMINANT_COST_RATIO * cost);
  }
}
