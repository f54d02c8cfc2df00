package dev.sluice.lakehouse;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.ParallelTasks;
import dev.sluice.lakehouse.storage.AtomicObjects;
import dev.sluice.lakehouse.storage.LocalLogStore;
import dev.sluice.lakehouse.storage.ObjectStore;
import dev.sluice.lakehouse.storage.ObjectStores;
import dev.sluice.lakehouse.storage.RoutingFileSystem;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BulkDelete;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;

/** The file operations of a lakehouse. Writes and renames are atomic. */
final class LakehouseFileIO {
  /** The number of objects that an object store returns for one request. */
  static final int PAGE_SIZE = 1000;

  private static final int MAX_CONCURRENT_REQUESTS = 32;
  private static final Set<String> ATOMIC_RENAME_SCHEMES = Set.of("file", "hdfs", "viewfs");

  private interface IoOperation<T> {
    T run() throws IOException;
  }

  private final FileSystem fileSystem;
  private final Configuration conf;
  private final Optional<ObjectStore> objectStore;

  LakehouseFileIO(Path path, Configuration conf) {
    FileSystem delegate = runIo("open", path, () -> RoutingFileSystem.getDelegate(path, conf));
    // A checksum file cannot be replaced together with its file, and forbids editing that file.
    fileSystem =
        delegate instanceof ChecksumFileSystem checksumFileSystem
            ? checksumFileSystem.getRawFileSystem()
            : delegate;
    this.conf = conf;
    objectStore = ObjectStores.findByPath(fileSystem.makeQualified(path));
  }

  Path qualify(Path path) {
    return fileSystem.makeQualified(path);
  }

  /** Returns whether a directory rename is atomic, and not a copy as on an object store. */
  boolean renamesAtomically() {
    return ATOMIC_RENAME_SCHEMES.contains(fileSystem.getUri().getScheme());
  }

  void requireAtomicRename(Path directory) {
    boolean isAtomic =
        renamesAtomically()
            || (objectStore.isPresent()
                && runIo(
                    "rename",
                    directory,
                    () -> objectStore.get().supportsAtomicRename(fileSystem, directory)));
    if (!isAtomic) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_STORAGE,
          ("Cannot rename %s: this storage has no atomic rename, and an interrupted copy would leave two"
                  + " incomplete tables. Create the new name with CREATE TABLE ... AS SELECT or CREATE VIEW, and drop the old one.")
              .formatted(directory));
    }
  }

  boolean hasFlatListing() {
    return objectStore.filter(ObjectStore::hasFlatListing).isPresent();
  }

  boolean exists(Path path) {
    return findStatus(path).isPresent();
  }

  boolean isDirectory(Path path) {
    return findStatus(path).filter(FileStatus::isDirectory).isPresent();
  }

  Optional<FileStatus> findStatus(Path path) {
    if (isLocal()) {
      // Throws for a character that the JVM cannot encode. Hadoop would replace it with '?', so
      // distinct names would collide.
      LocalLogStore.toLocalPath(path);
    }
    return readIfExists(path, () -> fileSystem.getFileStatus(path));
  }

  /** Returns a directory's children, sorted by name; none if it is missing. */
  List<FileStatus> listStatuses(Path directory) {
    return readIfExists(directory, () -> fileSystem.listStatus(directory)).stream()
        .flatMap(Arrays::stream)
        .sorted(Comparator.comparing(status -> status.getPath().getName()))
        .toList();
  }

  List<Path> listPaths(Path directory) {
    return listStatuses(directory).stream().map(FileStatus::getPath).toList();
  }

  /**
   * Returns every hidden child and, where listings are flat, only the first page of the others.
   * Returns empty if the path is not a directory.
   */
  Optional<List<FileStatus>> listFirstEntries(Path directory) {
    return readIfExists(
            directory,
            () -> {
              List<FileStatus> children = new ArrayList<>();
              RemoteIterator<FileStatus> listing = fileSystem.listStatusIterator(directory);
              // A flat listing is sorted by name, and '.' precedes the first character of any table
              // name.
              boolean isPastHidden = false;
              while (!(isPastHidden && children.size() >= PAGE_SIZE) && listing.hasNext()) {
                FileStatus child = listing.next();
                children.add(child);
                isPastHidden |=
                    hasFlatListing()
                        && child.isDirectory()
                        && child.getPath().getName().compareTo("/") > 0;
              }
              return children;
            })
        .filter(
            children -> children.stream().noneMatch(child -> child.getPath().equals(directory)));
  }

  /** Lazily lists the files below a path. A symbolic link is listed as a file, and not followed. */
  Stream<FileStatus> listFilesRecursively(Path path) {
    if (isSymbolicLink(path)) {
      return Stream.of(new FileStatus(0, false, 1, 0, 0, path));
    }
    if (!hasFlatListing()) {
      return listStatuses(path).stream()
          .flatMap(child ->
              child.isDirectory() ? listFilesRecursively(child.getPath()) : Stream.of(child));
    }
    return readIfExists(path, () -> fileSystem.listFiles(path, true))
        .map(listing -> {
          IoOperation<Optional<FileStatus>> nextFile =
              () -> listing.hasNext() ? Optional.of(listing.next()) : Optional.empty();
          return Stream.generate(() -> runIo("list", path, nextFile))
              .takeWhile(Optional::isPresent)
              .map(Optional::orElseThrow);
        })
        .orElseGet(Stream::empty);
  }

  /** Applies a function that sends requests to each item, concurrently unless the disk is local. */
  <T, R> List<R> mapInParallel(List<T> items, Function<T, R> function) {
    return isLocal()
        ? items.stream().map(function).toList()
        : ParallelTasks.map(items, MAX_CONCURRENT_REQUESTS, function);
  }

  boolean isSymbolicLink(Path path) {
    return isLocal() && Files.isSymbolicLink(LocalLogStore.toLocalPath(path));
  }

  Optional<byte[]> readFile(Path file) {
    return readIfExists(
        file,
        () -> {
          try (InputStream in = fileSystem.open(file)) {
            return in.readAllBytes();
          }
        });
  }

  void createDirectory(Path directory) {
    if (!runIo("create", directory, () -> fileSystem.mkdirs(directory))) {
      throw new SluiceException(
          ErrorCondition.IO_ERROR, "Cannot create the directory " + directory + ".");
    }
  }

  /** Replaces the content of {@code file} atomically. */
  void writeFile(Path file, byte[] content) {
    if (!renamesAtomically()) {
      writeThroughLogStore(file, content, true);
      return;
    }
    Path staging =
        OperationMarkers.createPath(
            file.getParent(), file.getName(), OperationMarkers.Type.STAGING);
    runIo(
        "write",
        file,
        () -> {
          try (var out = fileSystem.create(staging, true)) {
            out.write(content);
            out.hsync();
          }
          renamePath(staging, file);
          return file;
        });
  }

  /** Creates {@code file} atomically. Returns false, and changes nothing, if it exists. */
  boolean createFile(Path file, byte[] content) {
    return writeThroughLogStore(file, content, false);
  }

  private boolean writeThroughLogStore(Path file, byte[] content, boolean overwrite) {
    return runIo(
        "write",
        file,
        () -> {
          try {
            AtomicObjects.writeObject(file, content, overwrite, conf);
            return true;
          } catch (java.nio.file.FileAlreadyExistsException e) {
            return false;
          }
        });
  }

  /** Like {@link #moveDirectory}, but {@code target} may be a tree of empty directories. */
  boolean moveOverEmptyDirectories(Path source, Path target) {
    // On a case-insensitive file system, a rename that changes only letter case has the source as
    // its target.
    if (!source.toString().equalsIgnoreCase(target.toString())
        && listFilesRecursively(target).findAny().isEmpty()) {
      deleteEmptyDirectories(target);
    }
    return moveDirectory(source, target);
  }

  /** Renames a directory. Returns false, and changes nothing, if {@code target} is not empty. */
  boolean moveDirectory(Path source, Path target) {
    try {
      renamePath(source, target);
      return true;
    } catch (IOException e) {
      if (listPaths(target).isEmpty()) {
        throw createIoError("rename", source, e);
      }
      return false;
    }
  }

  /**
   * Replaces a file or an empty directory. Hadoop's plain rename would move {@code source} into a
   * directory.
   */
  private void renamePath(Path source, Path target) throws IOException {
    if (isLocal()) {
      Files.move(
          LocalLogStore.toLocalPath(source),
          LocalLogStore.toLocalPath(target),
          StandardCopyOption.ATOMIC_MOVE);
    } else if (objectStore.isPresent()) {
      if (exists(target) || !fileSystem.rename(source, target)) {
        throw new IOException("The target " + target + " exists.");
      }
    } else {
      FileContext.getFileContext(target.toUri(), fileSystem.getConf())
          .rename(source, target, Options.Rename.OVERWRITE);
    }
  }

  /** Deletes a file or a tree, which is not atomic. Follows no symbolic link. */
  void delete(Path path) {
    if (!runIo("delete", path, () -> fileSystem.delete(path, true)) && exists(path)) {
      throw new SluiceException(ErrorCondition.IO_ERROR, "Cannot delete " + path + ".");
    }
  }

  /**
   * Deletes files with as few requests as the store allows. If the store has a conditional delete,
   * a delayed request does not delete a newer file of the same name.
   */
  void deleteFiles(List<FileStatus> files) {
    if (files.isEmpty()) {
      return;
    }
    Path root = new Path(files.get(0).getPath().toUri().resolve("/"));
    BulkDelete deleter = runIo("delete", root, () -> fileSystem.createBulkDelete(root));
    mapInParallel(
        ListUtils.partition(files, deleter.pageSize()),
        page -> {
          List<Path> paths = page.stream().map(FileStatus::getPath).toList();
          List<Map.Entry<Path, String>> failures =
              runIo(
                  "delete",
                  paths.get(0),
                  () ->
                      objectStore.isPresent()
                              && objectStore.get().tryDeleteUnchanged(fileSystem, page)
                          ? List.of()
                          : deleter.bulkDelete(paths));
          if (!failures.isEmpty()) {
            throw new SluiceException(
                ErrorCondition.IO_ERROR,
                "Cannot delete %s: %s"
                    .formatted(failures.get(0).getKey(), failures.get(0).getValue()));
          }
          return page;
        });
  }

  /** Deletes the directories of a tree that contain no file. A concurrent write loses nothing. */
  void deleteEmptyDirectories(Path directory) {
    if (isSymbolicLink(directory)) {
      return;
    }
    List<FileStatus> children = listStatuses(directory);
    mapInParallel(
        children.stream().filter(FileStatus::isDirectory).toList(),
        child -> {
          deleteEmptyDirectories(child.getPath());
          return child;
        });
    if (children.stream().allMatch(FileStatus::isDirectory)) {
      try {
        fileSystem.delete(directory, false);
      } catch (IOException e) {
        if (listStatuses(directory).isEmpty()) {
          throw createIoError("delete", directory, e);
        }
      }
    }
  }

  private boolean isLocal() {
    return "file".equals(fileSystem.getUri().getScheme());
  }

  private static <T> Optional<T> readIfExists(Path path, IoOperation<T> read) {
    return runIo(
        "read",
        path,
        () -> {
          try {
            return Optional.of(read.run());
          } catch (FileNotFoundException e) {
            return Optional.empty();
          }
        });
  }

  private static <T> T runIo(String operationName, Path path, IoOperation<T> operation) {
    try {
      return operation.run();
    } catch (IOException e) {
      throw createIoError(operationName, path, e);
    }
  }

  private static SluiceException createIoError(String operationName, Path path, IOException cause) {
    return new SluiceException(
        ErrorCondition.IO_ERROR,
        "Cannot " + operationName + " " + path + ": " + ObjectStores.describeFailure(path, cause),
        cause);
  }
}
