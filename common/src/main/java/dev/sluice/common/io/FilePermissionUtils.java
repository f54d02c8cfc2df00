package dev.sluice.common.io;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;

/** Restricts the home's files to their owner, on a file system with POSIX permissions. */
public final class FilePermissionUtils {
  private static final String FILE_MODE = "rw-------";

  private FilePermissionUtils() {}

  /** Creates {@code directory} and its missing parents with mode 0700, unless it exists. */
  public static void createDirectories(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(directory, createAttributes(directory, "rwx------"));
    }
  }

  public static void restrictToOwner(Path file) throws IOException {
    if (isPosix(file)) {
      Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(FILE_MODE));
    }
  }

  /** Returns false if the group or other users have any permission on {@code file}. */
  public static boolean isOwnerOnly(Path file) throws IOException {
    return !isPosix(file)
        || PosixFilePermissions.toString(Files.getPosixFilePermissions(file)).endsWith("------");
  }

  static FileAttribute<?>[] getFileAttributes(Path file) {
    return createAttributes(file, FILE_MODE);
  }

  static boolean isPosix(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }

  private static FileAttribute<?>[] createAttributes(Path path, String mode) {
    return isPosix(path)
        ? new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode))
        }
        : new FileAttribute<?>[0];
  }
}
