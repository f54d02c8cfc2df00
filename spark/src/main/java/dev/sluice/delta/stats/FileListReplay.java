package dev.sluice.delta.stats;

import dev.sluice.shim.CaseClassCopier;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.actions.RemoveFile;
import org.apache.spark.sql.delta.storage.ClosableIterator;
import org.apache.spark.sql.delta.util.FileNames;
import org.jspecify.annotations.Nullable;

/** Applies commits to a list of files on the driver. Delta replays the whole log in a Spark job. */
final class FileListReplay {
  /** Bounds the driver's work if earlier versions had far more files than the snapshot. */
  private static final int MAX_READ_ACTION_COUNT = 40_000;

  /** Delta's identity of a file in the log. */
  private record FileKey(URI path, Optional<String> deletionVectorId) {}

  private final Map<FileKey, AddFile> files = new LinkedHashMap<>();
  private int readActionCount;
  private boolean isExact = true;

  FileListReplay(List<AddFile> initialFiles) {
    initialFiles.forEach(file -> files.put(getKey(file), file));
  }

  void applyAction(Action action) {
    if (!(action instanceof FileAction file)) {
      return;
    }
    // Delta qualifies an absolute path that has no scheme.
    isExact &= !file.path().startsWith("/");
    if (file instanceof AddFile added) {
      files.put(getKey(file), normalizeFile(added));
    } else if (file instanceof RemoveFile) {
      files.remove(getKey(file));
    }
  }

  void readCommit(DeltaLog log, long version, Configuration conf) throws IOException {
    if (!isExact) {
      return;
    }
    try (ClosableIterator<String> lines =
        log.store().readAsIterator(FileNames.unsafeDeltaFile(log.logPath(), version), conf)) {
      while (isExact && lines.hasNext()) {
        applyAction(Action.fromJson(lines.next()));
        isExact &= ++readActionCount <= MAX_READ_ACTION_COUNT;
      }
    }
  }

  /**
   * Returns the files, if they have the count and the total size in the checksum of {@code
   * snapshot}.
   */
  Optional<List<AddFile>> findVerifiedFiles(Snapshot snapshot) {
    List<AddFile> result = List.copyOf(files.values());
    boolean matchesChecksum =
        snapshot
            .checksumOpt()
            .exists(checksum ->
                checksum.numFiles() == result.size()
                    && checksum.tableSizeBytes() == FileActions.countBytes(result));
    return isExact && matchesChecksum ? Optional.of(result) : Optional.empty();
  }

  /** The JSON parser returns missing tags as an empty map, and Delta's replay as null. */
  private static AddFile normalizeFile(AddFile file) {
    Map<String, @Nullable Object> fields = new HashMap<>(Map.of("dataChange", false));
    if (file.tags() != null && file.tags().isEmpty()) {
      fields.put("tags", null);
    }
    return CaseClassCopier.with(file, fields);
  }

  private static FileKey getKey(FileAction file) {
    return new FileKey(
        file.pathAsUri(),
        Optional.ofNullable(file.deletionVector())
            .map(vector -> vector.storageType() + vector.pathOrInlineDv() + "@" + vector.offset()));
  }
}
