package dev.sluice.partition;

import dev.sluice.ir.PartitionRange;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.Supplier;

/**
 * The partitioning of a scan.
 *
 * @param description the text for EXPLAIN
 * @param rangeSupplier may query the source for boundaries, so it is called only when the scan
 *     executes
 * @param dividedCost the statement's cost in scanned rows, if it was partitioned for that cost. Its
 *     ranges are then already computed
 */
public record PartitionPlan(
    String description, Supplier<List<PartitionRange>> rangeSupplier, OptionalDouble dividedCost) {
  public static final PartitionPlan SINGLE_PARTITION =
      new PartitionPlan("1", () -> List.of(PartitionRange.FULL_TABLE));

  public PartitionPlan(String description, Supplier<List<PartitionRange>> rangeSupplier) {
    this(description, rangeSupplier, OptionalDouble.empty());
  }

  public static PartitionPlan createSingle(String reason) {
    return new PartitionPlan("1, because " + reason, SINGLE_PARTITION.rangeSupplier());
  }
}
