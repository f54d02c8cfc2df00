package dev.sluice.delta.sync;

import dev.sluice.delta.rows.DeletionVectors;
import dev.sluice.delta.rows.FileListIndex;
import dev.sluice.delta.rows.RowBitmaps;
import dev.sluice.delta.stats.FileActions;
import dev.sluice.delta.stats.SnapshotFileCache;
import dev.sluice.delta.stats.SnapshotFileScanner;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.delta.DeltaTableUtils;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.commands.DeletionVectorUtils$;
import org.apache.spark.sql.functions;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/** The data files of a target's snapshot. */
final class TargetFiles {
  /** The seed of Spark's xxhash64. */
  private static final long HASH_SEED = 42;

  private final Snapshot snapshot;
  private final List<AddFile> files;

  TargetFiles(Snapshot snapshot) {
    this.snapshot = snapshot;
    SnapshotFileCache.getInstance().loadFromChecksum(snapshot);
    this.files = SnapshotFileScanner.of(snapshot).flatMap(List::of);
  }

  List<AddFile> getFiles() {
    return files;
  }

  long countBytes() {
    return FileActions.countBytes(files);
  }

  /** A deletion vector needs its file's row count, and a file ID that no other file has. */
  boolean supportsDeletionVectors() {
    return DeletionVectorUtils$.MODULE$.deletionVectorsWritable(
            snapshot.protocol(), snapshot.metadata())
        && FileActions.haveRowCounts(files)
        && files.stream().mapToLong(TargetFiles::getFileId).distinct().count() == files.size();
  }

  /**
   * Returns the rows of {@code selectedFiles}, followed by a file ID and a row index, which are 0
   * unless {@code hasPositions}.
   */
  Dataset<Row> readRows(List<AddFile> selectedFiles, boolean hasPositions) {
    Dataset<Row> rows = createScan(selectedFiles);
    List<Attribute> attributes =
        ScalaConverters.toJavaList(rows.queryExecution().analyzed().output());
    List<Column> columns = new ArrayList<>();
    attributes.forEach(attribute ->
        columns.add(
            ExpressionUtils.column(attribute).as(RowComparison.getColumnName(columns.size()))));
    Column metadata = rows.metadataColumn("_metadata");
    columns.add(
        (hasPositions ? functions.xxhash64(metadata.getField("file_name")) : functions.lit(0L))
            .as(RowMatcher.FILE_ID));
    columns.add(
        (hasPositions ? metadata.getField("row_index") : functions.lit(0L))
            .as(RowMatcher.ROW_INDEX));
    return rows.select(columns.toArray(Column[]::new));
  }

  private Dataset<Row> createScan(List<AddFile> selectedFiles) {
    Dataset<Row> rows =
        snapshot
            .deltaLog()
            .createDataFrame(
                snapshot, ScalaConverters.toScalaSeq(selectedFiles), false, Option.empty());
    return CatalystUtils.toDataset(
        rows.sparkSession(),
        DeltaTableUtils.replaceFileIndex(
            rows.queryExecution().analyzed(),
            new FileListIndex(rows.sparkSession(), snapshot, selectedFiles)));
  }

  List<Action> removeAllFiles() {
    return List.copyOf(FileActions.removeFiles(files));
  }

  /** Writes one file of deletion vectors, and returns the actions that remove {@code rows}. */
  List<Action> removeRows(RowBitmaps rows) throws IOException {
    Map<Long, AddFile> filesById =
        files.stream().collect(Collectors.toMap(TargetFiles::getFileId, file -> file));
    LongFunction<AddFile> getFile =
        fileId ->
            Objects.requireNonNull(
                filesById.get(fileId), "A scanned file's name is not in the log.");
    return List.copyOf(
        DeletionVectors.removeRows(snapshot, rows, getFile, AddFile::stats).actions());
  }

  /** Returns the hash of the file's name that {@link #readRows} computes. */
  private static long getFileId(AddFile file) {
    String path = file.path();
    return XXH64.hashUTF8String(
        UTF8String.fromString(path.substring(path.lastIndexOf('/') + 1)), HASH_SEED);
  }
}
