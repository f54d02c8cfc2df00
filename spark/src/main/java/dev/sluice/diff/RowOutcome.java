package dev.sluice.diff;

/** The result of comparing one row. */
public enum RowOutcome {
  /** Only the source has the row's key. */
  MISSING,
  /** Only the target has the row's key. */
  EXTRA,
  /** Both tables have the key, with different values. */
  DIFFERENT,
  EQUAL
}
