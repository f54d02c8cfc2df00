package dev.sluice.delta.skipping;

import dev.sluice.delta.stats.FileActions;
import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.files.TahoeFileIndexWithSnapshotDescriptor;
import org.apache.spark.sql.delta.stats.PreparedDeltaFileIndex;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * The files that Delta selected, without those that Sluice pruned. It must be a Delta file index,
 * because the reader obtains deletion vectors from the index.
 */
final class PrunedFileIndex extends TahoeFileIndexWithSnapshotDescriptor {
  private final PreparedDeltaFileIndex delegate;
  private final Set<String> prunedPaths;
  private final long sizeInBytes;
  private final Seq<Expression> scanFilters;

  /** {@code scanFilters} are the scan's original data filters, without those added for Parquet. */
  PrunedFileIndex(
      PreparedDeltaFileIndex delegate, List<AddFile> prunedFiles, Seq<Expression> scanFilters) {
    super(
        delegate.spark(),
        delegate.deltaLog(),
        delegate.path(),
        delegate.preparedScan().scannedSnapshot());
    this.delegate = delegate;
    this.prunedPaths = prunedFiles.stream().map(AddFile::path).collect(Collectors.toSet());
    this.sizeInBytes = delegate.sizeInBytes() - FileActions.countBytes(prunedFiles);
    this.scanFilters =
        ScalaConverters.toScalaSeq(
            ScalaConverters.toJavaList(scanFilters).stream()
                .filter(filter -> !filter.exists(PlanExpression.class::isInstance))
                .toList());
  }

  @Override
  public Seq<AddFile> matchingFiles(Seq<Expression> partitionFilters, Seq<Expression> dataFilters) {
    // For any new data filter, Delta would select the files again with a Spark job.
    Seq<AddFile> candidateFiles =
        partitionFilters.forall(delegate.preparedScan().partitionFilters()::contains)
                && partitionFilters.size() == delegate.preparedScan().partitionFilters().size()
            ? delegate.preparedScan().files()
            : delegate.matchingFiles(partitionFilters, scanFilters);
    return ScalaConverters.toScalaSeq(
        ScalaConverters.<AddFile>toJavaList(candidateFiles).stream()
            .filter(file -> !prunedPaths.contains(file.path()))
            .toList());
  }

  @Override
  public String[] inputFiles() {
    return delegate.inputFiles();
  }

  @Override
  public void refresh() {}

  @Override
  public long sizeInBytes() {
    return sizeInBytes;
  }

  /** Spark reuses an exchange between equal scans, so equality must include the pruned files. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PrunedFileIndex index
        && delegate.equals(index.delegate)
        && prunedPaths.equals(index.prunedPaths);
  }

  @Override
  public int hashCode() {
    return Objects.hash(delegate.path(), delegate.version(), prunedPaths.size());
  }
}
