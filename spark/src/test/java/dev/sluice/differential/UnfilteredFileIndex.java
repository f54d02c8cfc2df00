package dev.sluice.differential;

import dev.sluice.interop.ScalaConverters;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.DeltaTableUtils$;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.stats.PreparedDeltaFileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import scala.collection.immutable.Seq;

/** A Delta scan's files, for which Spark runs no data skipping job after a fallback. */
final class UnfilteredFileIndex extends PreparedDeltaFileIndex {
  private UnfilteredFileIndex(PreparedDeltaFileIndex index) {
    super(
        index.spark(),
        index.deltaLog(),
        index.path(),
        index.catalogTableOpt(),
        index.preparedScan(),
        index.versionScanned());
  }

  /** Replaces the index of {@code optimizedPlan}, which scans one table without a filter. */
  static LogicalPlan replaceIndex(LogicalPlan optimizedPlan) {
    LogicalRelation scan = (LogicalRelation) optimizedPlan.collectLeaves().head();
    HadoopFsRelation relation = (HadoopFsRelation) scan.relation();
    return DeltaTableUtils$.MODULE$.replaceFileIndex(
        optimizedPlan, new UnfilteredFileIndex((PreparedDeltaFileIndex) relation.location()));
  }

  /** Spark does not apply {@code partitionFilters} to the rows, so the index must. */
  @Override
  public Seq<AddFile> matchingFiles(Seq<Expression> partitionFilters, Seq<Expression> dataFilters) {
    return super.matchingFiles(partitionFilters, ScalaConverters.toScalaSeq(List.of()));
  }
}
