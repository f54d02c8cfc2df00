package dev.sluice.lakehouse;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.lakehouse.LakehouseLayout.Entry;
import dev.sluice.lakehouse.LakehouseLayout.Kind;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Deletes a table's or a schema's directory so that an interruption leaves all of it or none
 * visible. One atomic operation makes it invisible: a rename, or on an object store the creation of
 * a tombstone.
 */
record DropOperations(LakehouseFileIO fileIo) {
  /** The tombstone is checked between listing a batch and deleting it. */
  private static final int BATCH_SIZE = 10_000;

  /** Returns another Delta table that deleting {@code directory} would delete. */
  Optional<Path> findNestedTable(Path directory) {
    return fileIo
        .listFilesRecursively(directory)
        .map(FileStatus::getPath)
        .filter(EntryDetector::isCommit)
        .map(commit -> commit.getParent().getParent())
        .filter(table -> !table.equals(directory))
        .findFirst();
  }

  void dropEntry(Entry entry) {
    Path directory = entry.directory();
    if (fileIo.renamesAtomically()) {
      dropByRename(directory, hiddenDirectory -> {});
    } else if (entry.kind() == Kind.DELTA) {
      Path tombstone =
          OperationMarkers.write(
              fileIo, directory.getParent(), directory.getName(), OperationMarkers.Type.TOMBSTONE);
      deleteUnderTombstone(directory, tombstone, Long.MAX_VALUE);
    } else {
      Path definition = new Path(directory, EntryDetector.getDefiningFile(entry.kind()));
      Map<Boolean, List<FileStatus>> filesByIsDefinition =
          fileIo
              .listFilesRecursively(directory)
              .collect(Collectors.groupingBy(file -> file.getPath().equals(definition)));
      // Without the definition, another process has completed the drop and the objects are new.
      if (filesByIsDefinition.containsKey(true)) {
        fileIo.deleteFiles(filesByIsDefinition.getOrDefault(false, List.of()));
        fileIo.deleteFiles(filesByIsDefinition.getOrDefault(true, List.of()));
        fileIo.deleteEmptyDirectories(directory);
      }
    }
  }

  /** Drops a schema. If {@code check} throws for the hidden directory, the schema is restored. */
  void dropSchema(Path directory, Consumer<Path> check) {
    if (fileIo.renamesAtomically()) {
      dropByRename(directory, check);
      return;
    }
    Path tombstone =
        OperationMarkers.write(
            fileIo, directory, OperationMarkers.SELF, OperationMarkers.Type.TOMBSTONE);
    runOrUndo(() -> check.accept(directory), () -> fileIo.delete(tombstone));
    deleteUnderTombstone(directory, tombstone, Long.MAX_VALUE);
  }

  private void dropByRename(Path directory, Consumer<Path> check) {
    Path trash =
        OperationMarkers.createPath(
            directory.getParent(), directory.getName(), OperationMarkers.Type.TRASH);
    fileIo.moveDirectory(directory, trash);
    runOrUndo(() -> check.accept(trash), () -> fileIo.moveDirectory(trash, directory));
    fileIo.delete(trash);
  }

  private static void runOrUndo(Runnable check, Runnable undo) {
    try {
      check.run();
    } catch (Exception e) {
      undo.run();
      throw e;
    }
  }

  /** Completes the drop of a marker from {@link OperationMarkers#findInterruptedDrops}. */
  void resumeDrop(FileStatus marker) {
    if (marker.isDirectory()) {
      fileIo.delete(marker.getPath());
      return;
    }
    OperationMarkers markers = OperationMarkers.of(fileIo, List.of(marker));
    markers
        .readTarget(marker)
        .ifPresent(directory -> {
          if (OperationMarkers.hasType(marker, OperationMarkers.Type.VACATED)) {
            removeVacated(directory, marker.getPath());
          } else if (markers.isSchemaDropped()) {
            // Another engine may have written to the schema since.
            deleteUnderTombstone(directory, marker.getPath(), marker.getModificationTime());
          } else if (markers.isObsolete(marker, directory)) {
            fileIo.delete(marker.getPath());
          } else {
            deleteUnderTombstone(directory, marker.getPath(), Long.MAX_VALUE);
          }
        });
  }

  private void deleteUnderTombstone(Path directory, Path tombstone, long maxModificationTime) {
    // A CREATE that is writing here must not publish the files that are about to be deleted.
    OperationMarkers.read(fileIo, directory.getParent())
        .findMarkers(directory.getName(), OperationMarkers.Type.CLAIM)
        .forEach(claim -> fileIo.delete(claim.getPath()));
    // A concurrent write may add objects, so the directory is listed until it is empty.
    List<FileStatus> previousBatch = List.of();
    while (true) {
      List<FileStatus> batch =
          fileIo
              .listFilesRecursively(directory)
              .filter(file -> file.getModificationTime() <= maxModificationTime)
              .filter(file -> !file.getPath().equals(tombstone))
              .limit(BATCH_SIZE)
              .toList();
      if (batch.isEmpty()) {
        break;
      }
      // Without the tombstone, another process has completed the drop and the objects are new.
      if (!fileIo.exists(tombstone)) {
        return;
      }
      if (batch.equals(previousBatch)) {
        throw new SluiceException(
            ErrorCondition.IO_ERROR,
            "Cannot delete %s: it still exists after the delete request."
                .formatted(batch.get(0).getPath()));
      }
      fileIo.deleteFiles(batch);
      previousBatch = batch;
    }
    fileIo.deleteEmptyDirectories(directory);
    if (tombstone.getParent().equals(directory)) {
      // Without its tombstone, the directory would be an empty schema until it is deleted too.
      Path vacatedMarker =
          OperationMarkers.write(
              fileIo, directory.getParent(), directory.getName(), OperationMarkers.Type.VACATED);
      fileIo.delete(tombstone);
      removeVacated(directory, vacatedMarker);
    } else {
      fileIo.delete(tombstone);
    }
  }

  private void removeVacated(Path directory, Path marker) {
    fileIo.deleteEmptyDirectories(directory);
    fileIo.delete(marker);
  }
}
