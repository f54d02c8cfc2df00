package dev.sluice.delta.sync;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The role of a row in the input or the output of {@link RowMatcher}. The inputs are in its sort
 * order.
 */
enum RowKind {
  SOURCE_ROW,
  /**
   * A fetched row that, by Spark's computation of its position, is outside the requested ranges.
   */
  MISPLACED_SOURCE_ROW,
  TARGET_ROW,
  /** A target row that an earlier sync marked as deleted. */
  MARKED_TARGET_ROW,

  INSERTED("insert", true),
  DELETED("delete", false),
  /** The old version of a row that is updated, marked or restored. */
  REPLACED("update_preimage", false),
  UPDATED("update_postimage", true),
  MARKED("update_postimage", true),
  /** A marked row whose key is in the source again. */
  RESTORED("update_postimage", true),
  /** An unchanged row, if the files are rewritten. */
  RETAINED(null, true),
  /** No row: its row index is the number of source rows that equal a target row. */
  MATCH_COUNT;

  private final @Nullable String changeType;
  private final boolean isWritten;

  RowKind() {
    this(null, false);
  }

  RowKind(@Nullable String changeType, boolean isWritten) {
    this.changeType = changeType;
    this.isWritten = isWritten;
  }

  /** Returns the row's {@code _change_type} in the change data feed, if it has one. */
  Optional<String> getChangeType() {
    return Optional.ofNullable(changeType);
  }

  /** Returns whether the row goes into a new data file. */
  boolean isWritten() {
    return isWritten;
  }

  /** Returns the index in {@link #values}, which represents the kind in a row. */
  @SuppressWarnings("EnumOrdinal") // No code is stored.
  int getCode() {
    return ordinal();
  }

  boolean isRemoved() {
    return this == DELETED || this == REPLACED;
  }
}
