package dev.sluice.lakehouse;

import java.util.function.Function;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;

/**
 * A new table that Delta stages in a {@link StagingDirectory}. Delta writes nothing until the
 * commit.
 */
final class StagedLakehouseTable implements DelegatingStagedTable {
  private final StagingDirectory staging;
  private final Function<Path, StagedTable> stageAtPath;
  private StagedTable delegate;
  private boolean isInPlace;

  StagedLakehouseTable(StagingDirectory staging, Function<Path, StagedTable> stageAtPath) {
    this.staging = staging;
    this.stageAtPath = stageAtPath;
    this.delegate = stageAtPath.apply(staging.path());
  }

  @Override
  public StagedTable getDelegate() {
    return delegate;
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    if (staging.requiresDataInPlace() && !isInPlace) {
      delegate = stageAtPath.apply(staging.target());
      isInPlace = true;
    }
    return DelegatingStagedTable.super.newWriteBuilder(info);
  }

  @Override
  public void commitStagedChanges() {
    staging.commitDeltaTable(isInPlace, delegate::commitStagedChanges);
  }

  @Override
  public String name() {
    return String.join(".", staging.lakehouse().getFullName(staging.name()));
  }
}
