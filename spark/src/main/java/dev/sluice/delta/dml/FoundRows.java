package dev.sluice.delta.dml;

import dev.sluice.delta.rows.RowBitmaps;
import java.io.Serializable;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/** The summary of a {@link RowSearch}'s result. */
final class FoundRows implements Serializable {
  private static final long serialVersionUID = 1;

  private final RowBitmaps positions = new RowBitmaps();
  private final RowBitmaps modifiedPositions = new RowBitmaps();
  private long rowCount;
  private long sizeInBytes;

  /** Each of {@code rows} starts with its file ID, its row index, and whether it is modified. */
  static FoundRows summarizeRows(RDD<InternalRow> rows) {
    // After a shuffle, each task's bitmaps are sparse and large. So a task returns each position
    // in only one set, and the driver merges the results as they arrive.
    FoundRows result =
        rows.toJavaRDD().aggregate(new FoundRows(), FoundRows::addRow, FoundRows::addRows);
    result.positions.addRows(result.modifiedPositions);
    return result;
  }

  private FoundRows addRow(InternalRow row) {
    boolean isModified = !row.isNullAt(2) && row.getBoolean(2);
    (isModified ? modifiedPositions : positions).addRow(row.getLong(0), row.getLong(1));
    rowCount++;
    sizeInBytes += ((UnsafeRow) row).getSizeInBytes();
    return this;
  }

  private FoundRows addRows(FoundRows other) {
    positions.addRows(other.positions);
    modifiedPositions.addRows(other.modifiedPositions);
    rowCount += other.rowCount;
    sizeInBytes += other.sizeInBytes;
    return this;
  }

  RowBitmaps getPositions() {
    return positions;
  }

  /** Returns the positions of the rows that the statement updates or deletes. */
  RowBitmaps getModifiedPositions() {
    return modifiedPositions;
  }

  /** Returns the row count of the result, which has a target row once for each of its matches. */
  long getRowCount() {
    return rowCount;
  }

  long getSizeInBytes() {
    return sizeInBytes;
  }

  /** Returns the number of matches that are not the first of their target row. */
  long countDuplicates() {
    return rowCount - positions.countRows();
  }
}
