package dev.sluice.cli.output;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.UUID;

/**
 * The file of {@code --output}. A reader, or the disk after a crash, has its old content or all of
 * the new.
 */
public final class OutputFile {
  private final Path path;

  /** Overwrites an empty file. */
  public interface ContentWriter {
    void write(Path file) throws IOException;
  }

  private OutputFile(Path path) {
    this.path = path;
  }

  /**
   * Throws {@link IllegalArgumentException} if {@code path} cannot be replaced. Follows a symbolic
   * link.
   */
  public static OutputFile of(Path path) throws IOException {
    boolean exists = Files.exists(path);
    if (exists && !Files.isRegularFile(path)) {
      throw new IllegalArgumentException("it is not a regular file");
    }
    Path target = exists ? path.toRealPath() : path.toAbsolutePath();
    Path directory = target.resolveSibling("");
    if (!Files.isDirectory(directory)) {
      throw new IllegalArgumentException("the directory " + directory + " does not exist");
    }
    if (!Files.isWritable(directory) || (exists && !Files.isWritable(target))) {
      throw new IllegalArgumentException("permission denied");
    }
    return new OutputFile(target);
  }

  /**
   * Writes a temporary file in the same directory, and renames it. An existing file's mode is kept.
   */
  public void replaceContent(ContentWriter writer) throws IOException {
    Path temporaryFile = path.resolveSibling(".sluice-" + UUID.randomUUID() + ".tmp");
    // A signal ends the JVM without running the finally block.
    temporaryFile.toFile().deleteOnExit();
    try {
      try (FileChannel channel =
          FileChannel.open(
              temporaryFile, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
        if (Files.exists(path)
            && Files.getFileAttributeView(path, PosixFileAttributeView.class) != null) {
          Files.setPosixFilePermissions(temporaryFile, Files.getPosixFilePermissions(path));
        }
        writer.write(temporaryFile);
        channel.force(true);
      }
      Files.move(temporaryFile, path, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new SluiceException(
          ErrorCondition.IO_ERROR, "Cannot write " + path + ", which is unchanged: " + e, e);
    } finally {
      Files.deleteIfExists(temporaryFile);
    }
  }
}
