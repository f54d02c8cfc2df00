package dev.sluice.diagnostics;

import dev.sluice.common.redact.StatementRedactor;
import java.io.Serializable;

/**
 * A statement that was sent to a source, and its metrics over all partitions.
 *
 * @param description the tables and the pushed operators, without values
 * @param isWrite if true, the metrics count the rows that were sent
 */
public record RemoteStatement(
    String connection, String sql, String description, boolean isWrite, Metrics metrics) {
  private static final int MAX_DESCRIPTION_LENGTH = 200;

  /**
   * The sums over the partitions, each of which sends one statement.
   *
   * @param elapsedNanos excludes the time in which Spark processes the rows
   */
  public record Metrics(long rowCount, long byteCount, long elapsedNanos, int statementCount)
      implements Serializable {
    public static final Metrics NONE = new Metrics(0, 0, 0, 0);

    public Metrics plus(Metrics other) {
      return new Metrics(
          rowCount + other.rowCount,
          byteCount + other.byteCount,
          elapsedNanos + other.elapsedNanos,
          statementCount + other.statementCount);
    }
  }

  /**
   * Returns a statement with redacted text and no metrics.
   *
   * @param sourceLabel the source's name in messages, such as {@code connection 'shop'}
   */
  public static RemoteStatement of(
      String sourceLabel, String sql, String description, boolean isWrite) {
    int quoteIndex = sourceLabel.indexOf('\'');
    return new RemoteStatement(
        quoteIndex >= 0 && sourceLabel.endsWith("'")
            ? sourceLabel.substring(quoteIndex + 1, sourceLabel.length() - 1)
            : sourceLabel,
        StatementRedactor.redactRemoteSql(sql, StatementRecord.MAX_TEXT_LENGTH),
        StatementRedactor.redactRemoteSql(description, MAX_DESCRIPTION_LENGTH),
        isWrite,
        Metrics.NONE);
  }

  RemoteStatement plusMetrics(Metrics increment) {
    return new RemoteStatement(connection, sql, description, isWrite, metrics.plus(increment));
  }
}
