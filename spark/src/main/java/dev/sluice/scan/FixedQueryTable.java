package dev.sluice.scan;

import dev.sluice.scan.lease.PinnedSnapshot;
import java.util.Optional;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * A query as a Spark table. No operator is pushed into it, and no column is pruned.
 *
 * @param snapshot if empty, the query reads the snapshot of its Spark statement
 * @param expectsFewRows if true, the scan is partitioned only if its options request it
 */
public record FixedQueryTable(
    PushedQuery query,
    StructType rowType,
    Optional<PinnedSnapshot> snapshot,
    boolean expectsFewRows)
    implements QueryTable {
  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return () ->
        new RemoteScan(query, rowType, expectsFewRows, null, new FetchStatistics(), snapshot);
  }

  @Override
  public String toString() {
    return name();
  }
}
