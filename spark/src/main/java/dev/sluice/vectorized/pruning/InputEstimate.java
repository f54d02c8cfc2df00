package dev.sluice.vectorized.pruning;

/**
 * The size of one input of a fragment.
 *
 * @param retainedFraction the fraction of its table's rows that the input has
 */
public record InputEstimate(double rowCount, double retainedFraction) {
  /** A source's estimates of a table and of a scan of all its rows can differ slightly. */
  public static final double MAX_SELECTIVE_FRACTION = 0.9;

  /** Returns the estimate for the same table, if the input has {@code actualRowCount} rows. */
  public InputEstimate withRowCount(double actualRowCount) {
    return new InputEstimate(
        actualRowCount, Math.min(1, retainedFraction * actualRowCount / Math.max(rowCount, 1)));
  }
}
