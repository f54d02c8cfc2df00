package dev.sluice.scan.lease;

import dev.sluice.connector.ScanStatement;
import dev.sluice.ir.RemoteTableHandle;
import java.util.List;

/**
 * The reads for which a snapshot that cannot be exported should have secondary connections.
 *
 * @param connectionCount how many connections the reads can keep busy
 */
public record ParallelReads(List<RemoteTableHandle> tables, int connectionCount) {
  public static final ParallelReads NONE = new ParallelReads(List.of(), 1);

  boolean containsTables(ScanStatement scan) {
    return scan.tables().stream()
        .allMatch(reference ->
            tables.stream().anyMatch(table -> table.sql().equals(reference.table().sql())));
  }
}
