package dev.sluice.connector;

import dev.sluice.ir.RemoteTableHandle;
import java.util.List;
import java.util.Optional;

/**
 * A scan, as far as the transaction around it depends on it.
 *
 * @param sql the statement for all partitions together
 * @param hasRequestedPartitions whether the scan is partitioned because its options request it
 */
public record ScanStatement(
    String sql,
    int columnCount,
    List<TableReference> tables,
    PlannerHint plannerHint,
    boolean hasRequestedPartitions) {
  /** A table that the scan reads, with its version if the server reports one. */
  public record TableReference(RemoteTableHandle table, Optional<TableVersion> version) {}
}
