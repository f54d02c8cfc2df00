package dev.sluice.delta.sync;

import java.util.List;

/**
 * The arguments of a sync.
 *
 * @param keyColumns the key of each table that has these columns and no key of its own
 * @param marksDeletes whether a deleted row is kept, with the time of the sync in {@code
 *     _deleted_at}
 * @param comparesAllRows whether to ignore the stored checksums
 */
public record SyncOptions(
    List<String> keyColumns,
    boolean marksDeletes,
    boolean allowsMassDelete,
    boolean comparesAllRows,
    boolean isDryRun) {}
