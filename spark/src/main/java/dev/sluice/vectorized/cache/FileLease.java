package dev.sluice.vectorized.cache;

import static java.util.stream.Collectors.toSet;

import dev.sluice.interop.ParallelTasks;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.vectorized.NativeEngineException;
import dev.sluice.vectorized.NativeFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** One session's files. Their cached copies are pinned until the lease is closed. */
public final class FileLease implements AutoCloseable {
  private static final int MAX_THREADS = 16;

  private record Download(
      NativeFile file,
      CachedFile copy,
      CachedFile.Reader reader,
      BitSet requiredBlocks,
      BitSet downloadedBlocks) {}

  private final FileCache cache;
  private final ChecksumVerifier checksums;
  private final Configuration hadoopConf;
  private final List<CachedFile> pinnedFiles = new ArrayList<>();
  private final AtomicLong downloadedBytes = new AtomicLong();
  private final AtomicLong cacheHitBytes = new AtomicLong();

  /** The files that this session's credentials have read. */
  private final Map<NativeFile, RemoteFile> readableFiles = new ConcurrentHashMap<>();

  private boolean closed;

  FileLease(FileCache cache, ChecksumVerifier checksums, Configuration hadoopConf) {
    this.cache = cache;
    this.checksums = checksums;
    this.hadoopConf = hadoopConf;
  }

  /**
   * Returns a local file for each of {@code files}, with at least the top-level columns {@code
   * columnNames}. Other threads may run {@code cancellationCheck}, which throws to cancel.
   */
  public List<LocalFile> acquire(
      List<NativeFile> files, Set<String> columnNames, Runnable cancellationCheck) {
    Set<String> names = columnNames.stream().map(ParquetLayout::normalizeName).collect(toSet());
    List<NativeFile> localFiles = new ArrayList<>();
    List<NativeFile> remoteFiles = new ArrayList<>();
    for (NativeFile file : new LinkedHashSet<>(files)) {
      (isLocal(file) ? localFiles : remoteFiles).add(file);
    }
    Map<NativeFile, LocalFile> results = validateLocalFiles(localFiles, names, cancellationCheck);
    int threadsPerFile = Math.max(1, MAX_THREADS / Math.max(1, remoteFiles.size()));
    List<Download> downloads =
        ParallelTasks.map(
            remoteFiles,
            MAX_THREADS,
            file ->
                readFile(file, () -> planDownload(file, names, threadsPerFile, cancellationCheck)));
    // This fails before any column is downloaded.
    cache.checkCapacity(
        downloads.stream()
            .mapToLong(download -> download.copy().getByteCount(download.requiredBlocks()))
            .sum());
    ParallelTasks.map(
            downloads,
            MAX_THREADS,
            download -> readFile(download.file(), () -> completeDownload(download)))
        .forEach(
            download -> results.put(download.file(), new LocalFile(download.copy().getPath(), "")));
    return files.stream().map(file -> Objects.requireNonNull(results.get(file))).toList();
  }

  public Configuration getHadoopConfiguration() {
    return hadoopConf;
  }

  public long getDownloadedBytes() {
    return downloadedBytes.get();
  }

  public long getCacheHitBytes() {
    return cacheHitBytes.get();
  }

  @Override
  public synchronized void close() {
    closed = true;
    pinnedFiles.forEach(cache::unpin);
    pinnedFiles.clear();
  }

  private boolean isLocal(NativeFile file) {
    String scheme = file.uri().getScheme();
    return "file"
        .equals(scheme == null ? FileSystem.getDefaultUri(hadoopConf).getScheme() : scheme);
  }

  private Map<NativeFile, LocalFile> validateLocalFiles(
      List<NativeFile> files, Set<String> normalizedNames, Runnable cancellationCheck) {
    Map<NativeFile, LocalFile> results = new HashMap<>();
    Map<NativeFile, ChecksumVerifier.Key> unverifiedFiles = new HashMap<>();
    for (NativeFile file : files) {
      ChecksumVerifier.Key key =
          readFile(
              file, () -> ChecksumVerifier.Key.of(LocalFileValidator.validate(file, hadoopConf)));
      results.put(file, key.file());
      if (!checksums.isVerified(key, normalizedNames)) {
        unverifiedFiles.put(file, key);
      }
    }
    ParallelTasks.forEach(
        List.copyOf(unverifiedFiles.entrySet()),
        Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors()),
        entry ->
            readFile(
                entry.getKey(),
                () -> {
                  checksums.verifyColumns(
                      entry.getValue(), normalizedNames, hadoopConf, cancellationCheck);
                  return entry;
                }));
    return results;
  }

  private Download planDownload(
      NativeFile file, Set<String> normalizedNames, int threadCount, Runnable cancellationCheck)
      throws IOException, InterruptedException {
    cancellationCheck.run();
    RemoteFile source = readableFiles.get(file);
    if (source == null) {
      Path path = new Path(file.uri());
      FileSystem fileSystem = path.getFileSystem(hadoopConf);
      FileStatus status = fileSystem.getFileStatus(path);
      LocalFileValidator.checkSize(file, status.getLen());
      source = new RemoteFile(fileSystem, fileSystem.makeQualified(path), status);
    }
    CachedFile copy = pin(source.getKey());
    CachedFile.Reader reader = new CachedFile.Reader(source, threadCount, cancellationCheck);
    BitSet downloadedBlocks = new BitSet();
    BitSet requiredBlocks = copy.findRequiredBlocks(normalizedNames, reader, downloadedBlocks);
    return new Download(file, copy, reader, requiredBlocks, downloadedBlocks);
  }

  private Download completeDownload(Download download) throws IOException, InterruptedException {
    CachedFile copy = download.copy();
    BitSet downloadedBlocks = download.downloadedBlocks();
    copy.download(download.requiredBlocks(), download.reader(), downloadedBlocks);
    RemoteFile source = download.reader().source();
    // Only a read proves permission: on HDFS and Azure, the status needs only the directory's.
    if (downloadedBlocks.isEmpty() && !readableFiles.containsKey(download.file())) {
      source.readFully(source.status().getLen() - 1, new byte[1]);
    }
    readableFiles.put(download.file(), source);
    downloadedBytes.addAndGet(copy.getByteCount(downloadedBlocks));
    download.requiredBlocks().andNot(downloadedBlocks);
    cacheHitBytes.addAndGet(copy.getByteCount(download.requiredBlocks()));
    return download;
  }

  /** After one download has failed, another's thread may still be running. */
  private synchronized CachedFile pin(RemoteFile.Key key) {
    if (closed) {
      throw new NativeEngineException("The session is closed.");
    }
    CachedFile copy = cache.pin(key);
    pinnedFiles.add(copy);
    return copy;
  }

  private static <T> T readFile(NativeFile file, Callable<T> action) {
    try {
      return action.call();
    } catch (IOException e) {
      throw new NativeEngineException("Cannot read " + file.uri().getPath() + ": " + e, e);
    } catch (Exception e) {
      throw SneakyThrows.rethrow(e);
    }
  }
}
