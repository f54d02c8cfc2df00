package dev.sluice.delta.stats;

import dev.sluice.interop.ScalaConverters;
import java.util.Collection;
import java.util.List;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.VersionChecksum;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;

/** Operations on lists of a Delta log's file actions. */
public final class FileActions {
  private FileActions() {}

  /** Returns whether the statistics of each of {@code files} have its row count. */
  public static boolean haveRowCounts(List<AddFile> files) {
    return files.stream().allMatch(file -> FileStats.parseRowCount(file) != FileStats.UNKNOWN);
  }

  /** Excludes the rows in deletion vectors. Requires {@link #haveRowCounts}. */
  public static long countLiveRows(List<AddFile> files) {
    return files.stream()
        .mapToLong(file -> FileStats.parseRowCount(file) - file.numDeletedRecords())
        .sum();
  }

  public static long countBytes(Collection<? extends FileAction> files) {
    return files.stream().mapToLong(FileAction::getFileSize).sum();
  }

  /** Returns 0 for an unpartitioned table, as Delta's metrics do. */
  public static long countPartitions(List<AddFile> files) {
    return files.stream()
        .map(AddFile::partitionValues)
        .filter(values -> !values.isEmpty())
        .distinct()
        .count();
  }

  public static long countDeletionVectors(List<AddFile> files) {
    return files.stream().filter(file -> file.deletionVector() != null).count();
  }

  public static <T> List<T> selectActions(List<FileAction> actions, Class<T> type) {
    return actions.stream().filter(type::isInstance).map(type::cast).toList();
  }

  /** Returns the actions that remove all rows of {@code files}. */
  public static List<FileAction> removeFiles(List<AddFile> files) {
    long timestampMillis = System.currentTimeMillis();
    return files.stream()
        .<FileAction>map(file -> file.removeWithTimestamp(timestampMillis, true))
        .toList();
  }

  /** Delta's numOfFiles can run a Spark job even if the version checksum has the file count. */
  public static long getFileCount(Snapshot snapshot) {
    return ScalaConverters.toOptional(snapshot.checksumOpt())
        .map(VersionChecksum::numFiles)
        .orElseGet(snapshot::numOfFiles);
  }
}
