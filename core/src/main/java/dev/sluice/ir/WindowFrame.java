package dev.sluice.ir;

/**
 * A window frame. The offsets are relative to the current row if {@code isRowFrame}, and otherwise
 * to its sort key.
 */
public record WindowFrame(boolean isRowFrame, long lowerOffset, long upperOffset) {
  public static final long UNBOUNDED_PRECEDING = Long.MIN_VALUE;
  public static final long UNBOUNDED_FOLLOWING = Long.MAX_VALUE;

  /** Returns whether the frame is the entire partition. */
  public boolean isUnbounded() {
    return lowerOffset == UNBOUNDED_PRECEDING && upperOffset == UNBOUNDED_FOLLOWING;
  }

  /** Returns whether a boundary is neither unbounded nor the current row. */
  public boolean hasOffset() {
    return (lowerOffset != UNBOUNDED_PRECEDING && lowerOffset != 0)
        || (upperOffset != UNBOUNDED_FOLLOWING && upperOffset != 0);
  }
}
