package dev.sluice.delta.rows;

import dev.sluice.delta.stats.FileActions;
import dev.sluice.delta.stats.FileStats;
import dev.sluice.interop.ParallelTasks;
import dev.sluice.shim.CaseClassCopier;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.DeletionVectorDescriptor;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.commands.DeletionVectorWriter;
import org.apache.spark.sql.delta.deletionvectors.RoaringBitmapArray;
import org.apache.spark.sql.delta.deletionvectors.StoredBitmap$;
import org.apache.spark.sql.delta.storage.dv.DeletionVectorStore;
import org.apache.spark.sql.delta.storage.dv.DeletionVectorStore$;
import org.apache.spark.sql.delta.util.Utils;

/** Removes rows with deletion vectors, which the driver writes to one file. */
public final class DeletionVectors {
  private static final int MAX_THREADS = 16;

  /**
   * The effect of {@link #removeRows}.
   *
   * @param removedFiles the files in which no row remains, which get no deletion vector
   * @param addedCount the number of files that get their first deletion vector
   * @param updatedCount the number of files whose deletion vector is replaced
   */
  public record Result(
      List<FileAction> actions, List<AddFile> removedFiles, long addedCount, long updatedCount) {
    /** Returns the number of deletion vectors that are removed together with their files. */
    public long countRemovedVectors() {
      return FileActions.countDeletionVectors(removedFiles);
    }
  }

  private record FileChange(AddFile file, RoaringBitmapArray deletedRows) {
    boolean removesAllRows() {
      return deletedRows.cardinality() == FileStats.parseRowCount(file);
    }
  }

  private DeletionVectors() {}

  /**
   * Writes the deletion vectors that remove {@code rows} from {@code snapshot}.
   *
   * @param getFile returns the file with an ID, whose statistics must have the row count
   * @param getStatistics returns a file's complete statistics
   */
  public static Result removeRows(
      Snapshot snapshot,
      RowBitmaps rows,
      LongFunction<AddFile> getFile,
      Function<AddFile, String> getStatistics)
      throws IOException {
    Path tableDirectory = snapshot.deltaLog().dataPath();
    DeletionVectorStore store =
        DeletionVectorStore$.MODULE$.createInstance(snapshot.deltaLog().newDeltaHadoopConf());
    Map<Boolean, List<FileChange>> changes =
        ParallelTasks.map(
                rows.getFileIds(),
                MAX_THREADS,
                fileId ->
                    createChange(
                        getFile.apply(fileId),
                        rows.getOrCreateBitmap(fileId),
                        store,
                        tableDirectory))
            .stream()
            .collect(Collectors.partitioningBy(FileChange::removesAllRows));
    List<AddFile> removedFiles =
        Objects.requireNonNull(changes.get(true)).stream().map(FileChange::file).toList();
    List<FileChange> partialChanges = Objects.requireNonNull(changes.get(false));
    List<FileAction> actions = new ArrayList<>(FileActions.removeFiles(removedFiles));
    if (!partialChanges.isEmpty()) {
      String prefix = Utils.getRandomPrefix(Utils.getRandomPrefixLength(snapshot.metadata()));
      var writerAndId =
          DeletionVectorWriter.createWriter(
              store, store.pathWithFileSystem(tableDirectory), prefix);
      try (var writer = writerAndId._1()) {
        var context =
            new DeletionVectorWriter.DeletionVectorMapperContext(
                store, writer, tableDirectory, writerAndId._2(), prefix);
        for (FileChange change : partialChanges) {
          DeletionVectorDescriptor descriptor =
              DeletionVectorWriter.storeSerializedBitmap(
                  context,
                  RowBitmaps.serializeBitmap(change.deletedRows),
                  change.deletedRows.cardinality());
          var addAndRemove = change.file.removeRows(descriptor, false, true);
          String statistics =
              WideStatistics.widenStatistics(change.file, getStatistics.apply(change.file));
          actions.add(CaseClassCopier.with(addAndRemove._1(), "stats", statistics));
          actions.add(addAndRemove._2());
        }
      }
    }
    long addedCount =
        partialChanges.stream().filter(change -> change.file.deletionVector() == null).count();
    return new Result(actions, removedFiles, addedCount, partialChanges.size() - addedCount);
  }

  private static FileChange createChange(
      AddFile file, RoaringBitmapArray rowIndexes, DeletionVectorStore store, Path tableDirectory) {
    RoaringBitmapArray deletedRows =
        file.deletionVector() == null
            ? new RoaringBitmapArray()
            : StoredBitmap$.MODULE$.create(file.deletionVector(), tableDirectory).load(store);
    deletedRows.merge(rowIndexes);
    return new FileChange(file, deletedRows);
  }
}
