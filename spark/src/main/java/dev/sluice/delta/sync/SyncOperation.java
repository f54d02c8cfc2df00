package dev.sluice.delta.sync;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.tablepair.TableName;
import java.util.Map;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.Option;

/** A sync in the table's history. The abstract methods of Operation differ between versions. */
final class SyncOperation extends DeltaOperations.Write {
  private static final long serialVersionUID = 1L;

  private final transient TableName source;
  private final transient SyncResult.RowCounts rowCounts;

  SyncOperation(TableName source, SyncResult.RowCounts rowCounts) {
    super(
        SaveMode.Append,
        Option.empty(),
        Option.empty(),
        Option.empty(),
        Option.empty(),
        Option.empty(),
        Option.empty(),
        Option.empty(),
        Option.empty());
    this.source = source;
    this.rowCounts = rowCounts;
  }

  @Override
  public String name() {
    return "SYNC";
  }

  @Override
  public scala.collection.immutable.Map<String, Object> parameters() {
    return ScalaConverters.toScalaMap(Map.of("source", source.toString()));
  }

  /** The names are those of a MERGE. */
  @Override
  public scala.collection.immutable.Map<String, String> transformMetrics(
      scala.collection.immutable.Map<String, SQLMetric> metrics) {
    return ScalaConverters.toScalaMap(
        Map.of(
            "numSourceRows", Long.toString(rowCounts.fetched()),
            "numTargetRowsInserted", Long.toString(rowCounts.inserted()),
            "numTargetRowsUpdated", Long.toString(rowCounts.updated()),
            "numTargetRowsDeleted", Long.toString(rowCounts.deleted())));
  }
}
