package dev.sluice.vectorized.plan;

import dev.sluice.delta.DeltaSupport;
import dev.sluice.dynamicfilter.FilterColumn;
import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.dynamicpruning.PartitionPruning$;

/**
 * A join key that Spark's dynamic partition pruning can evaluate for each partition of a scan.
 *
 * @param value the key, as an expression of the partition columns of {@code scan}
 */
record PartitionKey(Expression value, LogicalPlan scan) {
  /** Traces {@code key} down to a scan in {@code side}. */
  static Optional<PartitionKey> find(Expression key, LogicalPlan side) {
    return ScalaConverters.toOptional(
            PartitionPruning$.MODULE$.findExpressionAndTrackLineageDown(key, side))
        .map(origin -> new PartitionKey(origin._1(), origin._2()))
        .filter(PartitionKey::referencesOnlyPartitionColumns);
  }

  /** A fragment prunes only Delta tables, and only by a column, not by {@code year(day)}. */
  boolean isPrunedByFragment() {
    return DeltaSupport.isDeltaTable(scan) && FilterColumn.of(value).isPresent();
  }

  private boolean referencesOnlyPartitionColumns() {
    return scan instanceof LogicalRelation relation
        && relation.relation() instanceof HadoopFsRelation files
        && value
            .references()
            .forall(
                column -> List.of(files.partitionSchema().fieldNames()).contains(column.name()));
  }
}
