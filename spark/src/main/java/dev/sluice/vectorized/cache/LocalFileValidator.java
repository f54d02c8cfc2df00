package dev.sluice.vectorized.cache;

import dev.sluice.vectorized.NativeFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.apache.hadoop.conf.Configuration;

/** Detects a local file that Spark would reject, and the engine would read. */
final class LocalFileValidator {
  private static final String HADOOP_PACKAGE = "org.apache.hadoop.";

  private LocalFileValidator() {}

  static LocalFile validate(NativeFile file, Configuration hadoopConf) throws IOException {
    Path path = Path.of(file.uri().getPath()).toAbsolutePath();
    BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
    // The engine would read every Parquet file in a directory.
    if (!attributes.isRegularFile()) {
      throw new IOException("The path is not a regular file.");
    }
    checkSize(file, attributes.size());
    checkReadable(file, hadoopConf);
    return new LocalFile(path, attributes.lastModifiedTime() + " " + attributes.fileKey());
  }

  /** The engine bypasses Hadoop, but a custom {@code fs.file.impl} may audit or deny a read. */
  private static void checkReadable(NativeFile file, Configuration hadoopConf) throws IOException {
    if (!hadoopConf.getTrimmed("fs.file.impl", HADOOP_PACKAGE).startsWith(HADOOP_PACKAGE)) {
      org.apache.hadoop.fs.Path path = new org.apache.hadoop.fs.Path(file.uri());
      path.getFileSystem(hadoopConf).open(path).close();
    }
  }

  /** Spark looks for the footer at the size that the log gives. */
  static void checkSize(NativeFile file, long actualSize) throws IOException {
    if (actualSize != file.size()) {
      throw new IOException(
          "The file has " + actualSize + " bytes, and the table's log says " + file.size() + ".");
    }
  }
}
