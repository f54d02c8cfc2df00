package dev.sluice.diff;

import dev.sluice.interop.ScalaConverters;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/**
 * Counts the outcomes in one partition of both tables' hashes, in constant memory. A key need not
 * be unique: equal rows cancel out, and the key's remaining rows are paired as different.
 */
final class OutcomeCounter {
  static final int MAX_SAMPLE_COUNT = 3;

  /** One row for each {@link RowOutcome}. */
  static final StructType RESULT_SCHEMA =
      StructType.fromDDL("outcome STRING, row_count BIGINT, sample_key_hashes ARRAY<BIGINT>");

  private final Map<RowOutcome, Long> rowCounts = new EnumMap<>(RowOutcome.class);
  private final Map<RowOutcome, List<Long>> sampleKeyHashes = new EnumMap<>(RowOutcome.class);
  private long keyHash;
  private long rowHash;

  /** The source's rows with the current two hashes, minus the target's. */
  private long balance;

  private long unmatchedSourceRows;
  private long unmatchedTargetRows;
  private long equalRows;

  private OutcomeCounter() {}

  /** Consumes rows of (key hash, row hash, is source), sorted by both hashes. */
  static Iterator<Row> countOutcomes(Iterator<Row> sortedHashes) {
    OutcomeCounter counter = new OutcomeCounter();
    sortedHashes.forEachRemaining(
        row -> counter.addRow(row.getLong(0), row.getLong(1), row.getBoolean(2)));
    counter.finishKey();
    return Stream.of(RowOutcome.values()).map(counter::toResultRow).iterator();
  }

  private void addRow(long nextKeyHash, long nextRowHash, boolean isSource) {
    if (nextKeyHash != keyHash) {
      finishKey();
    } else if (nextRowHash != rowHash) {
      finishRowHash();
    }
    keyHash = nextKeyHash;
    rowHash = nextRowHash;
    if (isSource ? balance < 0 : balance > 0) {
      equalRows++;
    }
    balance += isSource ? 1 : -1;
  }

  private void finishRowHash() {
    unmatchedSourceRows += Math.max(0, balance);
    unmatchedTargetRows += Math.max(0, -balance);
    balance = 0;
  }

  private void finishKey() {
    finishRowHash();
    long differentRows = Math.min(unmatchedSourceRows, unmatchedTargetRows);
    addOutcome(RowOutcome.MISSING, unmatchedSourceRows - differentRows);
    addOutcome(RowOutcome.EXTRA, unmatchedTargetRows - differentRows);
    addOutcome(RowOutcome.DIFFERENT, differentRows);
    unmatchedSourceRows = 0;
    unmatchedTargetRows = 0;
  }

  private void addOutcome(RowOutcome outcome, long rowCount) {
    if (rowCount > 0) {
      rowCounts.merge(outcome, rowCount, Long::sum);
      List<Long> samples = sampleKeyHashes.computeIfAbsent(outcome, unused -> new ArrayList<>());
      if (samples.size() < MAX_SAMPLE_COUNT) {
        samples.add(keyHash);
      }
    }
  }

  private Row toResultRow(RowOutcome outcome) {
    return RowFactory.create(
        outcome.name(),
        outcome == RowOutcome.EQUAL ? equalRows : rowCounts.getOrDefault(outcome, 0L),
        ScalaConverters.toScalaSeq(sampleKeyHashes.getOrDefault(outcome, List.of())));
  }
}
