package dev.sluice.lakehouse;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.lakehouse.LakehouseLayout.Kind;
import dev.sluice.lakehouse.storage.CommitGuard;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.slf4j.LoggerFactory;

/**
 * The staging area of a new table or view. Publication is atomic, so a failure leaves the name
 * available, and exactly one of two concurrent creators succeeds.
 *
 * @param path the hidden staging directory
 */
public record StagingDirectory(LakehouseLayout lakehouse, Identifier name, Path path, Path target) {
  /** The files that a Delta write leaves when it does not commit. */
  private static final Pattern UNCOMMITTED_FILE =
      Pattern.compile(
          "\\.sluice-.*|\\.?(part-.*\\.parquet|deletion_vector_.*\\.bin|sync-0-.*\\.state)(\\.crc)?");

  public static StagingDirectory prepare(LakehouseLayout lakehouse, Identifier name) {
    Path target = lakehouse.prepareNewDirectory(name);
    Path staging =
        OperationMarkers.createPath(
            target.getParent(), target.getName(), OperationMarkers.Type.STAGING);
    return new StagingDirectory(lakehouse, name, staging, target);
  }

  static boolean isUncommittedFile(FileStatus file) {
    return UNCOMMITTED_FILE.matcher(file.getPath().getName()).matches();
  }

  /**
   * Returns whether data files must be written to {@link #target}, because they cannot be moved
   * there.
   */
  boolean requiresDataInPlace() {
    return !lakehouse.fileIo().renamesAtomically();
  }

  /**
   * Calls {@code writeTable} with the directory in which it must write a Delta table's rows and
   * first commit.
   */
  public void buildDeltaTable(Consumer<Path> writeTable) {
    boolean isInPlace = requiresDataInPlace();
    commitDeltaTable(isInPlace, () -> writeTable.accept(isInPlace ? target : path));
  }

  void commitDeltaTable(boolean isInPlace, Runnable writeTable) {
    DeltaPathCatalog.invalidateLogCache(target);
    try {
      if (isInPlace) {
        buildInPlace(writeTable);
      } else {
        buildAndPublish(writeTable);
      }
    } finally {
      DeltaPathCatalog.invalidateLogCache(path);
    }
  }

  /** Fills the staging directory, and publishes it. */
  public void buildAndPublish(Runnable fillStagingDirectory) {
    LakehouseFileIO fileIo = lakehouse.fileIo();
    Path claim = writeClaim();
    List<FileStatus> uncommittedFiles = requiresDataInPlace() ? listUncommittedFiles() : List.of();
    try {
      fillStagingDirectory.run();
      checkClaim(claim);
      if (!(requiresDataInPlace()
          ? copyDefinition()
          : fileIo.moveOverEmptyDirectories(path, target))) {
        throw lakehouse.rejectExisting(name);
      }
    } catch (Exception failure) {
      cleanUp(failure, () -> List.of(path, claim).forEach(fileIo::delete));
      throw translateFailure(failure);
    }
    deleteStaleFiles(uncommittedFiles);
  }

  /** Runs a Delta write to {@link #target}, whose first commit publishes the table. */
  private void buildInPlace(Runnable writeTable) {
    LakehouseFileIO fileIo = lakehouse.fileIo();
    Path claim = writeClaim();
    List<FileStatus> uncommittedFiles = listUncommittedFiles();
    AtomicBoolean commitAttempted = new AtomicBoolean();
    try {
      // Delta accepts a directory that contains files only if it has a log directory.
      fileIo.createDirectory(new Path(target, EntryDetector.LOG_DIRECTORY));
      CommitGuard.runWithPrecondition(
          () -> {
            checkClaim(claim);
            commitAttempted.set(true);
          },
          writeTable);
    } catch (Exception failure) {
      if (commitAttempted.get() && !(failure instanceof ConcurrentModificationException)) {
        // The commit may have been written, or may still arrive.
        throw failure;
      }
      cleanUp(failure, () -> deleteOwnFiles(claim));
      throw translateFailure(failure);
    }
    deleteStaleFiles(uncommittedFiles);
  }

  private Path writeClaim() {
    return OperationMarkers.write(
        lakehouse.fileIo(), target.getParent(), target.getName(), OperationMarkers.Type.CLAIM);
  }

  /** An exclusive write alone would miss a concurrent object of another kind or letter case. */
  private void checkClaim(Path claim) {
    if (lakehouse.findEntry(name).isPresent()) {
      throw lakehouse.rejectExisting(name);
    }
    LakehouseFileIO fileIo = lakehouse.fileIo();
    if (!fileIo.exists(claim)
        || (requiresDataInPlace()
            && OperationMarkers.read(fileIo, target.getParent()).isSchemaDropped())) {
      throw new SluiceException(
          ErrorCondition.CONCURRENT_MODIFICATION,
          "Cannot create %s.%s: a concurrent statement dropped it or its schema. Run the statement again."
              .formatted(lakehouse.name(), name));
    }
  }

  /** A view, a JDBC table and a Delta table without rows each consist of one relocatable file. */
  private boolean copyDefinition() {
    LakehouseFileIO fileIo = lakehouse.fileIo();
    for (Kind kind : Kind.values()) {
      String file = EntryDetector.getDefiningFile(kind);
      Optional<byte[]> content = fileIo.readFile(new Path(path, file));
      if (content.isPresent()) {
        return fileIo.createFile(new Path(target, file), content.get());
      }
    }
    throw new SluiceException(
        ErrorCondition.CONCURRENT_MODIFICATION, "The staging directory " + path + " was deleted.");
  }

  /**
   * Returns the files of earlier creators, which cannot be deleted before this creator has
   * published.
   */
  private List<FileStatus> listUncommittedFiles() {
    return lakehouse
        .fileIo()
        .listFilesRecursively(target)
        .filter(StagingDirectory::isUncommittedFile)
        .toList();
  }

  /**
   * The claim is retained unless the table exists: a cancelled task may still upload a file, which
   * only a claim identifies as Sluice's.
   */
  private void deleteOwnFiles(Path claim) {
    LakehouseFileIO fileIo = lakehouse.fileIo();
    // List the files first. A concurrent creator writes its claim before its files, and deletes it
    // after its commit.
    List<FileStatus> files = listUncommittedFiles();
    boolean hasConcurrentCreator =
        OperationMarkers.read(fileIo, target.getParent())
            .findMarkers(target.getName(), OperationMarkers.Type.CLAIM)
            .stream()
            .anyMatch(marker -> !marker.getPath().equals(claim));
    if (lakehouse.isTable(target)) {
      fileIo.delete(claim);
    } else if (!hasConcurrentCreator) {
      fileIo.deleteFiles(files);
    }
  }

  /** Deletes the markers and files of all creators of the name, none of which can publish now. */
  private void deleteStaleFiles(List<FileStatus> uncommittedFiles) {
    LakehouseFileIO fileIo = lakehouse.fileIo();
    try {
      OperationMarkers markers = OperationMarkers.read(fileIo, target.getParent());
      Stream.of(OperationMarkers.Type.CLAIM, OperationMarkers.Type.STAGING)
          .flatMap(type -> markers.findMarkers(target.getName(), type).stream())
          .forEach(marker -> fileIo.delete(marker.getPath()));
      fileIo.deleteFiles(uncommittedFiles);
    } catch (SluiceException e) {
      LoggerFactory.getLogger(StagingDirectory.class)
          .warn("Created {}, but could not clean up: {}", target, e.getRawMessage());
    }
  }

  /**
   * Tasks of a failed job may still be writing, and a failed deletion must not mask {@code
   * failure}.
   */
  private static void cleanUp(Exception failure, Runnable deletion) {
    try {
      deletion.run();
    } catch (SluiceException e) {
      failure.addSuppressed(e);
    }
  }

  /**
   * A conflict with a concurrent creator raises various errors, and IF NOT EXISTS ignores only one.
   */
  private RuntimeException translateFailure(Exception failure) {
    try {
      return lakehouse.findEntry(name).isPresent()
          ? lakehouse.rejectExisting(name)
          : SneakyThrows.rethrow(failure);
    } catch (SluiceException e) {
      return SneakyThrows.rethrow(failure);
    }
  }
}
