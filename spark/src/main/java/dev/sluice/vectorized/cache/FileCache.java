package dev.sluice.vectorized.cache;

import dev.sluice.conf.SluiceConf;
import dev.sluice.vectorized.NativeEngineException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;

/** One executor's copies of remote files. It evicts the least recently used that are not pinned. */
public final class FileCache {
  private static final long MAX_DEFAULT_CAPACITY = 10L << 30;

  private static final class Entry {
    final CachedFile file;
    int pinCount;
    long reservedBytes;

    Entry(CachedFile file) {
      this.file = file;
    }
  }

  private final Path directory;
  private final boolean mayWriteToDisk;
  private final long defaultCapacity;
  private final ChecksumVerifier checksums = new ChecksumVerifier();
  private final Map<RemoteFile.Key, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);
  private long capacity;
  private long reservedBytes;
  private long fileCount;

  /** {@code directory} exists, only its owner can enter it, and the caller deletes it. */
  public FileCache(Path directory, boolean mayWriteToDisk) {
    this.directory = directory;
    this.mayWriteToDisk = mayWriteToDisk;
    this.defaultCapacity = Math.min(MAX_DEFAULT_CAPACITY, directory.toFile().getUsableSpace() / 4);
  }

  /** The latest {@code cacheSize} applies to all leases together. 0 is the default size. */
  public synchronized FileLease createLease(long cacheSize, Configuration hadoopConf) {
    capacity = cacheSize > 0 ? cacheSize : defaultCapacity;
    return new FileLease(this, checksums, hadoopConf);
  }

  /** Returns the copy of the content with {@code key}, which stays until {@link #unpin}. */
  synchronized CachedFile pin(RemoteFile.Key key) {
    if (!mayWriteToDisk) {
      throw new NativeEngineException(
          "The file cache is not encrypted, and spark.io.encryption.enabled is true.");
    }
    Entry entry = entries.get(key);
    if (entry == null) {
      // A name is never reused, because the engine caches footers by path.
      entry = new Entry(new CachedFile(this, key, directory.resolve(fileCount++ + ".parquet")));
      entries.put(key, entry);
    }
    entry.pinCount++;
    return entry.file;
  }

  synchronized void unpin(CachedFile file) {
    Entry entry = getEntry(file);
    entry.pinCount--;
    if (entry.pinCount == 0 && entry.reservedBytes == 0) {
      entries.remove(file.getKey());
      FileUtils.deleteQuietly(file.getPath().toFile());
    }
  }

  /** Throws if one session's {@code byteCount} can never fit. */
  synchronized void checkCapacity(long byteCount) {
    if (byteCount > capacity) {
      throw new NativeEngineException(
          "The files in use need %s bytes, and %s is %s."
              .formatted(byteCount, SluiceConf.NATIVE_CACHE_SIZE.key(), capacity));
    }
  }

  /** Adds {@code byteCount} to the size of the pinned {@code file}, or throws. */
  synchronized void reserve(CachedFile file, long byteCount) {
    Iterator<Entry> oldestFirst = entries.values().iterator();
    while (reservedBytes + byteCount > capacity && oldestFirst.hasNext()) {
      Entry entry = oldestFirst.next();
      if (entry.pinCount == 0) {
        oldestFirst.remove();
        reservedBytes -= entry.reservedBytes;
        FileUtils.deleteQuietly(entry.file.getPath().toFile());
      }
    }
    if (byteCount > 0) {
      checkCapacity(reservedBytes + byteCount);
      getEntry(file).reservedBytes += byteCount;
      reservedBytes += byteCount;
    }
  }

  private Entry getEntry(CachedFile file) {
    return Objects.requireNonNull(entries.get(file.getKey()));
  }
}
