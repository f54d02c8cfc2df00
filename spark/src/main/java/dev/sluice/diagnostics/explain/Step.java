package dev.sluice.diagnostics.explain;

import java.util.OptionalLong;

/**
 * A row of the summary: a remote statement, a native fragment, or a scan of files in Spark.
 *
 * @param elapsedNanos the sum over all tasks; empty if Spark does not measure it
 * @param readFileCount empty for a remote statement
 * @param totalFileCount the number of files in the tables, if known
 */
record Step(
    String kind,
    OptionalLong elapsedNanos,
    long rowCount,
    long byteCount,
    OptionalLong readFileCount,
    OptionalLong totalFileCount,
    String source) {

  long getPrunedFileCount() {
    return Math.max(0, totalFileCount.orElse(0) - readFileCount.orElse(0));
  }
}
