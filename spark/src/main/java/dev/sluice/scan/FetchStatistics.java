package dev.sluice.scan;

import java.util.Optional;

/** The counters of a scan's latest execution, which its tasks report to the Spark driver. */
public final class FetchStatistics {
  private String currentExecutionId = "";
  private long rowCount;
  private long byteCount;
  private int statementCount;
  private String sharingDescription = "";

  public synchronized void recordStatement(
      String executionId, long fetchedRows, long fetchedBytes) {
    if (!executionId.equals(currentExecutionId)) {
      currentExecutionId = executionId;
      rowCount = 0;
      byteCount = 0;
      statementCount = 0;
    }
    rowCount += fetchedRows;
    byteCount += fetchedBytes;
    statementCount++;
  }

  public synchronized long getRowCount() {
    return rowCount;
  }

  public synchronized int getStatementCount() {
    return statementCount;
  }

  synchronized void recordSharing(String description) {
    sharingDescription = description;
  }

  /** Returns how many connections shared a snapshot that the source cannot export, and why. */
  public synchronized Optional<String> describeSharing() {
    return Optional.of(sharingDescription).filter(description -> !description.isEmpty());
  }

  synchronized Optional<String> formatSummary() {
    return statementCount == 0
        ? Optional.empty()
        : Optional.of(
            formatCount(rowCount, "row")
                + ", "
                + formatCount(byteCount, "byte")
                + ", in "
                + formatCount(statementCount, "statement"));
  }

  private static String formatCount(long count, String unit) {
    return count + " " + unit + (count == 1 ? "" : "s");
  }
}
