package dev.sluice.vectorized.cache;

import static dev.sluice.vectorized.cache.ParquetLayout.BLOCK_BYTES;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;

/**
 * Verifies local files against Hadoop's checksum files. Spark does so in every read, and the engine
 * never. Here the footer and each column are verified before their first use, and again after any
 * write to the file.
 */
final class ChecksumVerifier {
  private static final int MAX_TRACKED_FILES = 200_000;

  private final Cache<Key, Progress> progressByFile =
      Caffeine.newBuilder().maximumSize(MAX_TRACKED_FILES).build();

  /** A program can restore a file's modification time, but not its {@code changeTime}. */
  record Key(LocalFile file, Object changeTime) {
    static Key of(LocalFile file) throws IOException {
      Path path = file.path();
      boolean isUnix = path.getFileSystem().supportedFileAttributeViews().contains("unix");
      return new Key(file, Files.getAttribute(path, isUnix ? "unix:ctime" : "creationTime"));
    }
  }

  /** The verified part of a file. Neither component is modified after construction. */
  private record Progress(Set<String> columnNames, BitSet blocks) {}

  boolean isVerified(Key key, Set<String> normalizedNames) {
    Progress progress = progressByFile.getIfPresent(key);
    return progress != null && progress.columnNames().containsAll(normalizedNames);
  }

  /** Throws if the footer or one of the columns differs from its checksum. */
  void verifyColumns(
      Key key, Set<String> normalizedNames, Configuration hadoopConf, Runnable cancellationCheck)
      throws IOException {
    Progress previous = progressByFile.getIfPresent(key);
    Path path = key.file().path();
    BitSet blocks = new BitSet();
    if (Files.exists(path.resolveSibling("." + path.getFileName() + ".crc"))) {
      org.apache.hadoop.fs.Path hadoopPath = new org.apache.hadoop.fs.Path(path.toUri());
      long fileSize = Files.size(path);
      try (FSDataInputStream in = hadoopPath.getFileSystem(hadoopConf).open(hadoopPath)) {
        blocks = readLayout(in, fileSize).getRequiredBlocks(normalizedNames);
        if (previous != null) {
          blocks.andNot(previous.blocks());
        }
        readBlocks(in, blocks, fileSize, cancellationCheck);
      }
    }
    progressByFile
        .asMap()
        .merge(key, new Progress(normalizedNames, blocks), ChecksumVerifier::merge);
  }

  private static ParquetLayout readLayout(FSDataInputStream in, long fileSize) throws IOException {
    in.seek(Math.max(0, fileSize - ParquetLayout.TRAILER_BYTES));
    byte[] trailer = new byte[ParquetLayout.TRAILER_BYTES];
    in.readFully(trailer);
    in.seek(ParquetLayout.getFooterStart(trailer, fileSize));
    return ParquetLayout.parseFooter(in, fileSize);
  }

  /** Hadoop's stream verifies the bytes that it returns. */
  private static void readBlocks(
      FSDataInputStream in, BitSet blocks, long fileSize, Runnable cancellationCheck)
      throws IOException {
    byte[] buffer = new byte[BLOCK_BYTES];
    for (int block = blocks.nextSetBit(0); block >= 0; block = blocks.nextSetBit(block + 1)) {
      cancellationCheck.run();
      long start = (long) block * BLOCK_BYTES;
      if (in.getPos() != start) {
        in.seek(start);
      }
      in.readFully(buffer, 0, (int) Math.min(BLOCK_BYTES, fileSize - start));
    }
  }

  private static Progress merge(Progress first, Progress second) {
    Set<String> columnNames = new HashSet<>(first.columnNames());
    columnNames.addAll(second.columnNames());
    BitSet blocks = (BitSet) first.blocks().clone();
    blocks.or(second.blocks());
    return new Progress(Set.copyOf(columnNames), blocks);
  }
}
