package dev.sluice.vectorized.plan;

import dev.sluice.ir.Relation;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.pruning.InputEstimate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.StructType;

/**
 * A statement for the native engine, and its inputs. Fragments are equal if they return the same
 * rows for the same children, whatever their expression ids.
 *
 * @param relation the IR, whose fields match the node's output by position. The name of each table
 *     is the name of an input
 * @param fileInputs the file inputs, each listed once however often the statement scans it
 * @param dividedInputIndex the index in {@code fileInputs} of the input whose files are divided
 *     among tasks, or empty to run as one task. Every task reads all of the other inputs, and the
 *     result is the union of the tasks' results
 * @param childInputs one element for each child of the node, in order
 * @param childEstimates the estimated size of each child, by name
 * @param isSorted whether the order of the rows must be preserved. The fragment is then one task
 * @param notPushed the operators above the fragment that stay in Spark, with the reasons
 * @param fallbackPlan an equivalent plan that has no native node and needs none of the children.
 *     Its output matches the node's by position, and it is optimized up to the pre-CBO rules
 */
public record NativeFragment(
    Relation relation,
    String sql,
    List<FileInput> fileInputs,
    OptionalInt dividedInputIndex,
    List<ChildInput> childInputs,
    Map<String, InputEstimate> childEstimates,
    boolean isSorted,
    List<String> notPushed,
    LogicalPlan fallbackPlan) {

  /** An input that Spark computes. The columns of {@code schema} match the child's by position. */
  public record ChildInput(String name, StructType schema) {}

  @Override
  public boolean equals(Object other) {
    return other instanceof NativeFragment fragment
        && sql.equals(fragment.sql)
        && fileInputs.equals(fragment.fileInputs)
        && dividedInputIndex.equals(fragment.dividedInputIndex)
        && childInputs.equals(fragment.childInputs)
        && isSorted == fragment.isSorted;
  }

  @Override
  public int hashCode() {
    return Objects.hash(sql, childInputs);
  }

  @Override
  public String toString() {
    return sql;
  }
}
