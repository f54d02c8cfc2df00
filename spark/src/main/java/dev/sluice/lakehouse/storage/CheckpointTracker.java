package dev.sluice.lakehouse.storage;

import dev.sluice.delta.stats.LogFileIdentity;
import dev.sluice.shim.CallStack;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.util.FileNames;

/**
 * Detects, in the listings of one {@code DeltaLog}, that another process has replaced its table. An
 * update lists the log from the version of its checkpoint in memory, and reuses that checkpoint if
 * the listing has any checkpoint of the same version. It would then read the old table.
 */
final class CheckpointTracker {
  /** The status that each checkpoint file had in the first listing that contained it, by name. */
  private final NavigableMap<String, FileStatus> firstStatuses = new ConcurrentSkipListMap<>();

  private final AtomicBoolean isCacheInvalidated = new AtomicBoolean();

  /**
   * Returns {@code listing}, unless that would make Delta reuse a replaced checkpoint.
   *
   * @param startPath the prefix of the files of the first listed version
   */
  Iterator<FileStatus> filterListing(Path startPath, Iterator<FileStatus> listing) {
    List<FileStatus> files = new ArrayList<>();
    listing.forEachRemaining(files::add);
    Map<String, FileStatus> checkpoints = new HashMap<>();
    files.stream()
        .filter(file -> FileNames.isCheckpointFile(file.getPath()) && file.getLen() > 0)
        .forEach(file -> checkpoints.put(file.getPath().getName(), file));
    checkpoints.forEach(firstStatuses::putIfAbsent);
    if (firstStatuses.isEmpty() || !CallStack.isInDeltaLogUpdate()) {
      return files.iterator();
    }
    String prefix = startPath.getName();
    firstStatuses.headMap(prefix).clear();
    if (isVersionUnchanged(prefix, checkpoints)) {
      return files.iterator();
    }
    // Until its next checkpoint, this DeltaLog needs two listings for each update. A new one does
    // not.
    if (!isCacheInvalidated.getAndSet(true)) {
      DeltaLog.invalidateCache(SparkSession.active(), startPath.getParent().getParent());
    }
    if (!startPath.equals(FileNames.listingPrefix(startPath.getParent(), 0))) {
      // After an empty listing, Delta discards its checkpoint and lists from version 0.
      return Collections.emptyIterator();
    }
    // Without the checkpoint of version 0, Delta reads that version's commit.
    files.removeIf(file ->
        FileNames.isCheckpointFile(file.getPath()) && file.getPath().getName().startsWith(prefix));
    return files.iterator();
  }

  private boolean isVersionUnchanged(String prefix, Map<String, FileStatus> checkpoints) {
    return firstStatuses.entrySet().stream()
        .filter(first -> first.getKey().startsWith(prefix))
        .allMatch(first -> {
          FileStatus current = checkpoints.get(first.getKey());
          return current != null && LogFileIdentity.isSameFile(first.getValue(), current);
        });
  }
}
