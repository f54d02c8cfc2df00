package dev.sluice.delta.stats;

import dev.sluice.interop.ScalaConverters;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.delta.Snapshot;

/** Detects that the log files of a snapshot in memory now belong to another table. */
public final class LogFileIdentity {
  private LogFileIdentity() {}

  /** Returns false if the table may have been replaced since {@code snapshot} was read. */
  public static boolean isNewestFileUnchanged(Snapshot snapshot, Configuration conf)
      throws IOException {
    Optional<FileStatus> file = findNewestFile(snapshot);
    return file.isPresent() && isUnchanged(file.get(), conf);
  }

  static Optional<FileStatus> findNewestFile(Snapshot snapshot) {
    return ScalaConverters.<FileStatus>toOptional(snapshot.logSegment().deltas().lastOption())
        .or(() ->
            ScalaConverters.toOptional(
                snapshot.logSegment().checkpointProvider().topLevelFiles().lastOption()));
  }

  static boolean isUnchanged(FileStatus expected, Configuration conf) throws IOException {
    try {
      return isSameFile(
          expected, expected.getPath().getFileSystem(conf).getFileStatus(expected.getPath()));
    } catch (FileNotFoundException e) {
      return false;
    }
  }

  public static boolean isSameFile(FileStatus expected, FileStatus actual) {
    // A listing and a HEAD request may report modification times with different precision.
    if (expected instanceof EtagSource expectedTag
        && actual instanceof EtagSource actualTag
        && expectedTag.getEtag() != null) {
      return expectedTag.getEtag().equals(actualTag.getEtag());
    }
    return expected.getLen() == actual.getLen()
        && expected.getModificationTime() == actual.getModificationTime();
  }
}
