package dev.sluice.delta.maintenance;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.delta.stats.FileActions;
import dev.sluice.health.RewriteFileGroup;
import dev.sluice.interop.ScalaConverters;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.DeltaOptions;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.RowTracking;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.skipping.clustering.ClusteredTableUtils;
import org.apache.spark.sql.delta.skipping.clustering.ClusteringColumnInfo;
import org.apache.spark.sql.delta.zorder.ZCubeInfo;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.util.ThreadUtils;
import scala.Option;
import scala.collection.immutable.Seq;

/** Rewrites file groups in the table's sort order, and commits them in one transaction. */
final class DataFileRewriter {

  private static final int MAX_THREADS = 15;

  private final SparkSession session;
  private final OptimisticTransaction transaction;
  private final Map<Long, AddFile> addFilesById;
  private final List<String> sortColumns;
  private final List<String> clusteringColumns;

  DataFileRewriter(
      SparkSession session,
      OptimisticTransaction transaction,
      Map<Long, AddFile> addFilesById,
      List<String> sortColumns) {
    this.session = session;
    this.transaction = transaction;
    this.addFilesById = addFilesById;
    this.clusteringColumns =
        ScalaConverters.toJavaList(
            ClusteringColumnInfo.extractLogicalNames(transaction.snapshot()));
    this.sortColumns = clusteringColumns.isEmpty() ? sortColumns : clusteringColumns;
  }

  void rewriteAndCommit(List<RewriteFileGroup> groups) {
    int threadCount = Math.min(MAX_THREADS, 2 * session.sparkContext().defaultParallelism());
    List<List<AddFile>> outputFilesByGroup =
        ScalaConverters.toJavaList(
            ThreadUtils.parmap(
                ScalaConverters.<RewriteFileGroup>toScalaSeq(groups),
                "sluice-maintain",
                threadCount,
                group -> session.withActive(() -> rewriteGroup(group))));
    List<AddFile> addedFiles = outputFilesByGroup.stream().flatMap(List::stream).toList();
    long timestampMillis = System.currentTimeMillis();
    List<Action> actions = new ArrayList<>(addedFiles);
    addFilesById
        .values()
        .forEach(addFile -> actions.add(addFile.removeWithTimestamp(timestampMillis, false)));
    transaction.registerSQLMetrics(
        session,
        ScalaConverters.toScalaMap(
            Map.of(
                "numAddedFiles", createMetric(addedFiles.size()),
                "numRemovedFiles", createMetric(addFilesById.size()),
                "numAddedBytes", createMetric(FileActions.countBytes(addedFiles)),
                "numRemovedBytes", createMetric(FileActions.countBytes(addFilesById.values())))));
    Option<Seq<String>> clusterBy =
        clusteringColumns.isEmpty()
            ? Option.empty()
            : Option.apply(ScalaConverters.toScalaSeq(clusteringColumns));
    transaction.commit(
        ScalaConverters.toScalaSeq(actions),
        new DeltaOperations.Optimize(
            ScalaConverters.toScalaSeq(List.of()),
            ScalaConverters.toScalaSeq(List.of()),
            false,
            clusterBy,
            false),
        org.apache.spark.sql.delta.RowTracking$.MODULE$.addPreservedRowTrackingTagIfNotSet(
            transaction.snapshot(), ScalaConverters.toScalaMap(Map.of())));
  }

  private List<AddFile> rewriteGroup(RewriteFileGroup group) {
    List<AddFile> inputFiles =
        group.files().stream()
            .map(file -> Objects.requireNonNull(addFilesById.get(file.id())))
            .toList();
    Dataset<Row> rows =
        RowTracking.preserveRowTrackingColumns(
            transaction
                .deltaLog()
                .createDataFrame(
                    transaction.snapshot(),
                    ScalaConverters.toScalaSeq(inputFiles),
                    false,
                    Option.apply("Optimize")),
            transaction.snapshot());
    OptionalLong expectedRowCount = countLiveRows(inputFiles);
    // A single input file is split by row count as it is read, which preserves even a sort order
    // that its statistics cannot reveal.
    boolean splitByRowCount = inputFiles.size() == 1 && expectedRowCount.isPresent();
    long rowsPerFile =
        splitByRowCount
            ? Math.floorDiv(
                expectedRowCount.getAsLong() + group.getOutputFileCount() - 1,
                group.getOutputFileCount())
            : 0;
    var options =
        new DeltaOptions(
            ScalaConverters.toScalaMap(Map.of("maxRecordsPerFile", String.valueOf(rowsPerFile))),
            session.sessionState().conf());
    List<AddFile> outputFiles =
        ScalaConverters.<FileAction>toJavaList(
                transaction.writeFiles(
                    repartitionAndSort(rows, splitByRowCount ? 1 : group.getOutputFileCount()),
                    Option.apply(options),
                    true,
                    ScalaConverters.toScalaSeq(List.of())))
            .stream()
            .map(AddFile.class::cast)
            .toList();
    if (expectedRowCount.isPresent() && !expectedRowCount.equals(countLiveRows(outputFiles))) {
      throw new SluiceException(
          ErrorCondition.CORRUPT_METADATA,
          "The log records %s rows for %s and the other files of its rewrite group, but %s rows were read. The files were not modified."
              .formatted(
                  expectedRowCount.getAsLong(),
                  inputFiles.get(0).path(),
                  countLiveRows(outputFiles).orElse(0)));
    }
    return addClusteringTags(outputFiles, group, inputFiles.get(0));
  }

  private Dataset<Row> repartitionAndSort(Dataset<Row> rows, int outputFileCount) {
    Column[] sortOrder = sortColumns.stream().map(rows::col).toArray(Column[]::new);
    Dataset<Row> partitionedRows;
    if (outputFileCount == 1) {
      partitionedRows = rows.coalesce(1);
    } else if (sortColumns.size() > 1) {
      partitionedRows =
          org.apache.spark.sql.delta.skipping.MultiDimClustering$.MODULE$.cluster(
              rows, outputFileCount, ScalaConverters.toScalaSeq(sortColumns), "hilbert");
    } else {
      partitionedRows =
          sortColumns.isEmpty()
              ? rows.repartition(outputFileCount)
              : rows.repartitionByRange(outputFileCount, sortOrder);
    }
    // Without this sort prefix, the writer would sort by the partition columns itself.
    Stream<Column> partitionColumns =
        ScalaConverters.<String>toJavaList(transaction.metadata().partitionColumns()).stream()
            .map(name -> rows.col(QuotingUtils.quoteIdentifier(name)));
    return sortColumns.isEmpty()
        ? partitionedRows
        : partitionedRows.sortWithinPartitions(
            Stream.concat(partitionColumns, Stream.of(sortOrder)).toArray(Column[]::new));
  }

  /**
   * Tags the files as Delta's clustering would, so that a later OPTIMIZE treats them as clustered.
   */
  private List<AddFile> addClusteringTags(
      List<AddFile> outputFiles, RewriteFileGroup group, AddFile firstInputFile) {
    if (clusteringColumns.isEmpty()) {
      return outputFiles.stream()
          .map(file -> AddFileUtils.withoutDataChange(file, Option.empty()))
          .toList();
    }
    boolean isSingleInput = group.files().size() == 1;
    Option<String> provider =
        isSingleInput
            ? firstInputFile.clusteringProvider()
            : Option.apply(ClusteredTableUtils.clusteringProvider());
    Option<ZCubeInfo> cube =
        isSingleInput
            ? ZCubeInfo.getForFile(firstInputFile)
            : Option.apply(ZCubeInfo.apply(ScalaConverters.toScalaSeq(clusteringColumns)));
    return outputFiles.stream()
        .map(file -> AddFileUtils.withoutDataChange(file, provider))
        .map(file -> cube.isEmpty() ? file : ZCubeInfo.setForFile(file, cube.get()))
        .toList();
  }

  private static OptionalLong countLiveRows(List<AddFile> files) {
    return FileActions.haveRowCounts(files)
        ? OptionalLong.of(FileActions.countLiveRows(files))
        : OptionalLong.empty();
  }

  private SQLMetric createMetric(long value) {
    SQLMetric metric = SQLMetrics.createMetric(session.sparkContext(), "maintenance");
    metric.set(value);
    return metric;
  }
}
