package dev.sluice.delta.sync;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.tablepair.TableName;
import io.delta.exceptions.DeltaConcurrentModificationException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;

/**
 * The outcome of a sync for one table.
 *
 * @param version the target's version that has the source's rows
 */
public record SyncResult(
    String tableName,
    Status status,
    RowCounts rowCounts,
    List<String> schemaChanges,
    OptionalLong version,
    double seconds,
    Optional<Throwable> failure) {
  /** What happened to the target. */
  public enum Status {
    CREATED,
    UPDATED,
    UNCHANGED,
    /** A dry run found changes. */
    PLANNED,
    FAILED
  }

  /** The changed rows of the target, and the rows that were read from the source. */
  public record RowCounts(long inserted, long updated, long deleted, long fetched) {
    static final RowCounts ZERO = new RowCounts(0, 0, 0, 0);

    RowCounts add(RowCounts other) {
      return new RowCounts(
          inserted + other.inserted,
          updated + other.updated,
          deleted + other.deleted,
          fetched + other.fetched);
    }

    boolean hasChanges() {
      return inserted + updated + deleted > 0;
    }
  }

  static SyncResult of(
      SyncTarget target,
      Status status,
      RowCounts rowCounts,
      List<String> schemaChanges,
      OptionalLong version) {
    return new SyncResult(
        target.getName().toString(),
        status,
        rowCounts,
        schemaChanges,
        version,
        0,
        Optional.empty());
  }

  static SyncResult ofFailure(TableName target, Throwable failure) {
    return new SyncResult(
        target.toString(),
        Status.FAILED,
        RowCounts.ZERO,
        List.of(),
        OptionalLong.empty(),
        0,
        Optional.of(failure));
  }

  SyncResult withSeconds(double elapsedSeconds) {
    return new SyncResult(
        tableName, status, rowCounts, schemaChanges, version, elapsedSeconds, failure);
  }

  boolean isCommitted() {
    return status == Status.CREATED || status == Status.UPDATED;
  }

  boolean hasConflict() {
    return failure.filter(SyncResult::isConflict).isPresent();
  }

  /** Returns whether a concurrent statement caused {@code failure}, so that a retry may succeed. */
  static boolean isConflict(Throwable failure) {
    return ExceptionUtils.stream(failure)
        .anyMatch(cause ->
            cause instanceof DeltaConcurrentModificationException
                || cause instanceof TableAlreadyExistsException
                || (cause instanceof SluiceException error
                    && error.getErrorCondition() == ErrorCondition.CONCURRENT_MODIFICATION));
  }

  /** Returns the combined outcome of this attempt and the {@code next}. */
  SyncResult append(SyncResult next) {
    if (!isCommitted()) {
      return next.withSeconds(seconds + next.seconds);
    }
    return new SyncResult(
        tableName,
        next.status == Status.FAILED ? Status.FAILED : status,
        rowCounts.add(next.rowCounts),
        Stream.concat(schemaChanges.stream(), next.schemaChanges.stream()).toList(),
        next.isCommitted() ? next.version : version,
        seconds + next.seconds,
        next.failure);
  }
}
