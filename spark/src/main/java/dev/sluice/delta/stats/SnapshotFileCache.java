package dev.sluice.delta.stats;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.env.SluiceEnv;
import dev.sluice.interop.ScalaConverters;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Caches on the driver the files, with statistics, of snapshots with at most {@code MAX_FILES}
 * files. A Spark job on the Delta log takes longer than a well-pruned query; with the cache, each
 * snapshot needs at most one job. The key is the immutable snapshot's identity, so no entry is ever
 * stale.
 */
public final class SnapshotFileCache {
  private static final long MAX_FILES = 20_000;
  private static final long MAX_CACHED_BYTES = 128L << 20;
  private static final int FILE_OVERHEAD_BYTES = 400;

  /** On object storage, reading more commits in sequence takes longer than Delta's job. */
  private static final int MAX_REPLAYED_COMMITS = 20;

  private static final Logger LOG = LoggerFactory.getLogger(SnapshotFileCache.class);

  /** The files of a table at {@code version}, whose last log file was {@code newestLogFile}. */
  private record VersionFiles(long version, FileStatus newestLogFile, List<AddFile> files) {}

  private final Cache<Snapshot, List<AddFile>> cache = createCache(files -> files);

  /** The list that each table loaded last. It outlives its snapshot, which a commit replaces. */
  private final Cache<DeltaLog, VersionFiles> previousVersions = createCache(VersionFiles::files);

  private SnapshotFileCache() {}

  public static SnapshotFileCache getInstance() {
    return SluiceEnv.get().getApplicationService(SnapshotFileCache.class, SnapshotFileCache::new);
  }

  /** Returns empty if {@code snapshot} has more than {@code MAX_FILES} files. */
  public Optional<List<AddFile>> getOrLoad(Snapshot snapshot) {
    if (FileActions.getFileCount(snapshot) > MAX_FILES) {
      return Optional.empty();
    }
    List<AddFile> files = cache.getIfPresent(snapshot);
    if (files == null) {
      files =
          tryReplayCommits(snapshot)
              .orElseGet(() -> List.copyOf(snapshot.allFiles().collectAsList()));
      putFiles(snapshot, files);
    }
    return Optional.of(files);
  }

  /** Applies the commits since the previous list, or all commits of a new table. */
  private Optional<List<AddFile>> tryReplayCommits(Snapshot snapshot) {
    DeltaLog log = snapshot.deltaLog();
    Optional<VersionFiles> previous =
        Optional.ofNullable(previousVersions.getIfPresent(log))
            .filter(entry -> entry.version() <= snapshot.version());
    long firstVersion = previous.map(entry -> entry.version() + 1).orElse(0L);
    if (snapshot.checksumOpt().isEmpty()
        || snapshot.version() - firstVersion >= MAX_REPLAYED_COMMITS) {
      return Optional.empty();
    }
    Configuration conf = log.newDeltaHadoopConf();
    FileListReplay replay = new FileListReplay(previous.map(VersionFiles::files).orElse(List.of()));
    try {
      if (previous.isPresent()
          && !LogFileIdentity.isUnchanged(previous.get().newestLogFile(), conf)) {
        return Optional.empty();
      }
      for (long version = firstVersion; version <= snapshot.version(); version++) {
        replay.readCommit(log, version, conf);
      }
    } catch (IOException | UncheckedIOException e) {
      // A commit before the checkpoint may have expired. Delta reports any other cause.
      LOG.debug("Cannot replay the log of {}", log.dataPath(), e);
      return Optional.empty();
    }
    return replay.findVerifiedFiles(snapshot);
  }

  private void putFiles(Snapshot snapshot, List<AddFile> files) {
    cache.put(snapshot, files);
    LogFileIdentity.findNewestFile(snapshot)
        .ifPresent(logFile ->
            previousVersions.put(
                snapshot.deltaLog(), new VersionFiles(snapshot.version(), logFile, files)));
  }

  /** Returns the cached files, or those that a small table's checksum lists. It runs no job. */
  public Optional<List<AddFile>> findLoadedFiles(Snapshot snapshot) {
    return getIfPresent(snapshot)
        .or(() ->
            ScalaConverters.toOptional(snapshot.checksumOpt())
                .flatMap(checksum -> ScalaConverters.toOptional(checksum.allFiles()))
                .map(files -> ScalaConverters.<AddFile>toJavaList(files)));
  }

  /**
   * Caches the result of {@link #findLoadedFiles}, so that a {@link SnapshotFileScanner} runs no
   * job.
   */
  public void loadFromChecksum(Snapshot snapshot) {
    findLoadedFiles(snapshot).ifPresent(files -> cache.put(snapshot, files));
  }

  /**
   * Derives the files of {@code next} from the cached files of {@code previous}, if the only commit
   * between them has {@code actions}.
   */
  public void applyCommit(Snapshot previous, List<Action> actions, Snapshot next) {
    List<AddFile> previousFiles = cache.getIfPresent(previous);
    if (previousFiles == null || next.version() != previous.version() + 1) {
      return;
    }
    FileListReplay replay = new FileListReplay(previousFiles);
    actions.forEach(replay::applyAction);
    replay.findVerifiedFiles(next).ifPresent(files -> putFiles(next, files));
  }

  public Optional<List<AddFile>> getIfPresent(Snapshot snapshot) {
    return Optional.ofNullable(cache.getIfPresent(snapshot));
  }

  private static <K, V> Cache<K, V> createCache(Function<V, List<AddFile>> filesGetter) {
    return Caffeine.newBuilder()
        .weakKeys()
        .maximumWeight(MAX_CACHED_BYTES)
        .weigher((K key, V value) ->
            (int)
                Math.min(
                    filesGetter.apply(value).stream()
                        .mapToLong(SnapshotFileCache::estimateBytes)
                        .sum(),
                    Integer.MAX_VALUE))
        .build();
  }

  private static long estimateBytes(AddFile file) {
    return FILE_OVERHEAD_BYTES + (file.stats() == null ? 0L : file.stats().length());
  }
}
