package dev.sluice.vectorized.plan;

import dev.sluice.connector.duckdb.DuckDbDialect;
import dev.sluice.dynamicfilter.SizeEstimate;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.sql.SqlWriter;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.pruning.InputEstimate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Builds the node of a fragment. */
final class NativeRelationBuilder {
  private final NativeInputs inputs;
  private final PlanEstimator estimator;
  private final UnaryOperator<LogicalPlan> childPlanner;

  /** {@code childPlanner} plans an input that Spark computes, which can contain fragments too. */
  NativeRelationBuilder(
      NativeInputs inputs, PlanEstimator estimator, UnaryOperator<LogicalPlan> childPlanner) {
    this.inputs = inputs;
    this.estimator = estimator;
    this.childPlanner = childPlanner;
  }

  /**
   * Returns a node with the output of {@code sparkPlan}, which is equivalent to {@code relation}.
   */
  LogicalPlan buildRelation(
      Relation relation,
      LogicalPlan sparkPlan,
      Optional<String> dividedInputName,
      List<String> notes) {
    List<FileInput> fileInputs = inputs.findFileInputs(relation);
    List<RemoteTableHandle> sparkInputs = inputs.findSparkInputs(relation);
    Map<String, InputEstimate> childEstimates =
        sparkInputs.stream()
            .collect(Collectors.toMap(RemoteTableHandle::name, this::estimateInput));
    NativeFragment fragment =
        new NativeFragment(
            relation,
            SqlWriter.writeStatement(
                DuckDbDialect.withSelectiveTables(findSelectiveInputs(childEstimates)),
                relation,
                PartitionRange.FULL_TABLE),
            fileInputs,
            IntStream.range(0, fileInputs.size())
                .filter(i -> dividedInputName.filter(fileInputs.get(i).name()::equals).isPresent())
                .findFirst(),
            sparkInputs.stream().map(NativeRelationBuilder::createChildInput).toList(),
            childEstimates,
            dividedInputName.isEmpty() && relation.isSorted(),
            notes.stream().distinct().toList(),
            sparkPlan);
    return new NativeRelation(
        sparkPlan.output(),
        fragment,
        estimator.estimate(sparkPlan).size(),
        ScalaConverters.toScalaSeq(
            sparkInputs.stream()
                .map(inputs::getSparkPlan)
                .map(childPlanner)
                .map(NativeRelationBuilder::renameColumns)
                .toList()));
  }

  /**
   * Spark gives an attribute the nullability that it has in a child, which would be wrong after an
   * outer join in the fragment. The aliases have new names, because Spark removes redundant ones.
   */
  private static LogicalPlan renameColumns(LogicalPlan child) {
    return CatalystUtils.createProject(
        ScalaConverters.<Attribute>toJavaList(child.output()).stream()
            .map(column -> CatalystUtils.createAlias(column, "input_" + column.name()))
            .toList(),
        child);
  }

  private static Set<String> findSelectiveInputs(Map<String, InputEstimate> childEstimates) {
    return childEstimates.entrySet().stream()
        .filter(entry -> entry.getValue().retainedFraction() <= SizeEstimate.FILTER_SELECTIVITY)
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  /** A source without statistics for a filter reports that it retains every row. */
  private InputEstimate estimateInput(RemoteTableHandle table) {
    PlanEstimator.Estimate estimate = estimator.estimate(inputs.getSparkPlan(table));
    double selectivity =
        estimate.retainedFraction() <= InputEstimate.MAX_SELECTIVE_FRACTION
            ? 1
            : estimate.size().selectivity();
    return new InputEstimate(
        estimate.rowCount() * selectivity, estimate.retainedFraction() * selectivity);
  }

  private static NativeFragment.ChildInput createChildInput(RemoteTableHandle table) {
    return new NativeFragment.ChildInput(
        table.name(),
        new StructType(
            table.columns().stream()
                .map(column ->
                    new StructField(
                        column.name(),
                        SparkTypes.toSpark(column.type()),
                        column.nullable(),
                        Metadata.empty()))
                .toArray(StructField[]::new)));
  }
}
