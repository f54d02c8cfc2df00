package dev.sluice.federation.write;

import java.sql.Connection;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.datasources.jdbc.JDBCOptions;

/**
 * Lets one attempt of each task of Spark's JDBC writer commit. If that attempt is then lost, no one
 * knows whether it committed, so the write fails instead of repeating the rows.
 */
final class CommitPermits implements AutoCloseable {
  private final UUID id = UUID.randomUUID();
  private final WriteEndpoint endpoint = WriteEndpoint.getOrStart();
  private final Set<Integer> permittedPartitions = ConcurrentHashMap.newKeySet();

  CommitPermits() {
    endpoint.registerPermits(id, this);
  }

  /** Returns the same rows and schema, in the partitions that the writer commits. */
  Dataset<Row> guardRows(Dataset<Row> rows, JDBCOptions options) {
    int maxPartitionCount = options.numPartitions().<Integer>getOrElse(() -> 0);
    boolean isAutoCommit = options.isolationLevel() == Connection.TRANSACTION_NONE;
    return (maxPartitionCount > 0 ? rows.coalesce(maxPartitionCount) : rows)
        .mapPartitions(new CommitPermitTask(id, isAutoCommit), Encoders.row(rows.schema()));
  }

  /** Returns false if another attempt has the permit for {@code partitionId}. */
  boolean acquirePermit(int partitionId) {
    return permittedPartitions.add(partitionId);
  }

  boolean releasePermit(int partitionId) {
    return permittedPartitions.remove(partitionId);
  }

  @Override
  public void close() {
    endpoint.unregisterHandler(id);
  }
}
