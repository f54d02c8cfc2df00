package dev.sluice.delta;

import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/**
 * The index of the files in which a MERGE, UPDATE or DELETE searches for rows. The native engine
 * reads them, with the row positions and the row tracking fields of their metadata column.
 */
public interface PositionalFileIndex {
  static boolean isScannedBy(LogicalPlan leaf) {
    return leaf instanceof LogicalRelation scan
        && scan.relation() instanceof HadoopFsRelation relation
        && relation.location() instanceof PositionalFileIndex;
  }

  Snapshot getSnapshot();

  List<AddFile> getFiles();
}
