package dev.sluice.lakehouse.storage;

import io.delta.storage.CloseableIterator;
import io.delta.storage.HDFSLogStore;
import io.delta.storage.LogStore;
import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Sluice's default log store: the exclusive store of a path's scheme, behind {@link CommitGuard}
 * and {@link CheckpointTracker}.
 */
public final class GuardedLogStore extends LogStore {
  private final Map<String, LogStore> delegates = new ConcurrentHashMap<>();

  /** Each {@code DeltaLog} has its own log store. */
  private final CheckpointTracker checkpointTracker = new CheckpointTracker();

  public GuardedLogStore(Configuration conf) {
    super(conf);
  }

  private LogStore getDelegate(Path path) {
    return delegates.computeIfAbsent(
        path.toUri().getScheme(),
        scheme ->
            scheme.equals("file")
                ? new LocalLogStore(initHadoopConf())
                : ObjectStores.findByPath(path)
                    .map(store -> store.createLogStore(initHadoopConf()))
                    .orElseGet(() -> new HDFSLogStore(initHadoopConf())));
  }

  @Override
  public void write(Path path, Iterator<String> lines, Boolean overwrite, Configuration conf)
      throws IOException {
    if (overwrite) {
      getDelegate(path).write(path, lines, true, conf);
    } else {
      new CommitGuard(getDelegate(path), path, conf).writeCommit(lines);
    }
  }

  @Override
  public CloseableIterator<String> read(Path path, Configuration conf) throws IOException {
    return getDelegate(path).read(path, conf);
  }

  @Override
  public Iterator<FileStatus> listFrom(Path path, Configuration conf) throws IOException {
    return checkpointTracker.filterListing(path, getDelegate(path).listFrom(path, conf));
  }

  @Override
  public Path resolvePathOnPhysicalStorage(Path path, Configuration conf) throws IOException {
    return getDelegate(path).resolvePathOnPhysicalStorage(path, conf);
  }

  @Override
  public Boolean isPartialWriteVisible(Path path, Configuration conf) throws IOException {
    return getDelegate(path).isPartialWriteVisible(path, conf);
  }
}
