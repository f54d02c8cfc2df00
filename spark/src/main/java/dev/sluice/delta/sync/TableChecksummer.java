package dev.sluice.delta.sync;

import dev.sluice.connector.ChecksumSupport;
import dev.sluice.connector.ChecksumSupport.ChecksumDefinition;
import dev.sluice.sync.ChangedRanges;
import dev.sluice.sync.ChecksumReader;
import dev.sluice.sync.SyncState;
import dev.sluice.sync.TableChecksums;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Compares a source table's checksums with the stored ones. */
final class TableChecksummer {
  /** With more ranges, the statement that fetches them would be megabytes long. */
  private static final int MAX_CHANGED_RANGES = 100_000;

  /** From this fraction of a table's rows on, a fetch is partitioned. */
  private static final double MIN_PARTITIONED_FRACTION = 0.05;

  /**
   * The rows that may have changed.
   *
   * @param previousRowCount the source's row count at the last sync
   */
  record Changes(ChangedRanges ranges, long previousRowCount, long rowCount) {}

  /**
   * The outcome of a comparison.
   *
   * @param changes empty if all rows must be compared
   * @param state the state to store once the target equals the source
   */
  record Result(Optional<Changes> changes, SyncState state) {}

  private final RemoteSourceTable table;
  private final ChecksumDefinition definition;
  private final ChecksumSupport support;
  private final ChecksumReader reader;

  private TableChecksummer(RemoteSourceTable table, ChecksumDefinition definition) {
    this.table = table;
    this.definition = definition;
    this.support = table.source().getClient().getChecksumSupport().orElseThrow();
    this.reader =
        new ChecksumReader(
            table.source().getDialect(),
            support,
            table.handle(),
            definition.rowHashSql().orElseThrow(),
            table);
  }

  /** Returns empty if {@code table} has no checksums. */
  static Optional<TableChecksummer> of(SourceTable table) {
    return table instanceof RemoteSourceTable remoteTable
        ? remoteTable
            .definition()
            .filter(definition -> definition.rowHashSql().isPresent())
            .map(definition -> new TableChecksummer(remoteTable, definition))
        : Optional.empty();
  }

  Map<String, Integer> getColumnIds() {
    return definition.columnIds();
  }

  Result compareChecksums(
      CopyDefinition copy, Optional<SyncState> storedState, boolean wasUnchanged) {
    Map<String, String> fingerprints = new HashMap<>(definition.fingerprints());
    fingerprints.replaceAll((subject, value) -> hashText(value));
    fingerprints.put("row hash", hashText(definition.rowHashSql().orElseThrow()));
    fingerprints.put("copy", hashText(copy.describeRows()));
    // Another count is another subject, so it does not invalidate the stored checksums.
    String writeCountSubject = "write count " + definition.writeCount();
    if (definition.writeCount() > 0) {
      fingerprints.put(writeCountSubject, "");
    }
    boolean expectsNoChange =
        wasUnchanged
            || storedState
                .filter(state -> state.fingerprints().containsKey(writeCountSubject))
                .isPresent();
    Optional<TableChecksums> previous =
        storedState.filter(state -> state.isValidFor(fingerprints)).map(SyncState::checksums);

    Optional<TableChecksums> current =
        previous.isEmpty()
            ? Optional.empty()
            : reader.updateChecksums(previous.get(), expectsNoChange);
    Optional<Changes> changes =
        current
            .map(checksums ->
                new Changes(
                    checksums.findChanges(previous.orElseThrow()),
                    previous.get().countRows(),
                    checksums.countRows()))
            .filter(found -> found.ranges().countRanges() <= MAX_CHANGED_RANGES);
    boolean isUnchanged = changes.filter(found -> found.ranges().countRanges() == 0).isPresent();
    TableChecksums checksums =
        current.isPresent() && (isUnchanged || !ChecksumReader.hasOutgrownLayout(current.get()))
            ? current.get()
            : reader.planChecksums(copy.keyColumns(), copy.hasDeclaredKey());
    return new Result(
        changes,
        new SyncState(
            fingerprints, definition.columnIds(), hashText(copy.describeComments()), checksums));
  }

  /** Returns a query for the source's rows in {@code changes}. */
  Dataset<Row> readChangedRows(SparkSession session, Changes changes) {
    boolean expectsFewRows =
        changes.ranges().getEstimatedRowCount() < MIN_PARTITIONED_FRACTION * changes.rowCount();
    return table.readRows(
        session,
        table.handle().columns(),
        reader.formatPredicate(changes.ranges()),
        expectsFewRows);
  }

  /**
   * Returns a query for the column at {@code columnIndex} in about {@code fraction} of the rows.
   */
  Dataset<Row> sampleColumn(SparkSession session, int columnIndex, double fraction) {
    String predicate =
        "(%s < %s)"
            .formatted(
                table.source().getClient().getRandomSql(),
                BigDecimal.valueOf(fraction).toPlainString());
    return table.readRows(
        session, List.of(table.handle().columns().get(columnIndex)), predicate, false);
  }

  ChangedRowFilter createFilter(ChangedRanges ranges) {
    return new ChangedRowFilter(ranges, support.getTextHash(), table.getSchema());
  }

  private static String hashText(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8)).toString();
  }
}
