package dev.sluice.federation.write;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.sql.BatchUpdateException;
import java.util.Iterator;
import java.util.UUID;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.util.TaskFailureListener;

/**
 * Passes a partition's rows to Spark's JDBC writer, and acquires a permit from {@link
 * CommitPermits} before the writer can commit any: after the last row, or with {@code isAutoCommit}
 * before the first.
 */
record CommitPermitTask(UUID permitsId, boolean isAutoCommit)
    implements MapPartitionsFunction<Row, Row> {
  @Override
  public Iterator<Row> call(Iterator<Row> rows) {
    if (!rows.hasNext()) {
      return rows;
    }
    return new Iterator<>() {
      private boolean hasPermit;

      @Override
      public boolean hasNext() {
        boolean hasNext = rows.hasNext();
        if (!hasPermit && (isAutoCommit || !hasNext)) {
          acquirePermit(TaskContext.get());
          hasPermit = true;
        }
        return hasNext;
      }

      @Override
      public Row next() {
        return rows.next();
      }
    };
  }

  private void acquirePermit(TaskContext task) {
    int partitionId = task.partitionId();
    if (!WriteEndpoint.sendRequest(new WriteEndpoint.AcquirePermit(permitsId, partitionId))) {
      throw new SluiceException(
          ErrorCondition.WRITE_OUTCOME_UNKNOWN,
          "Another attempt of the task may have committed rows of partition %d, so they are not written again. Check the table before a retry."
              .formatted(partitionId));
    }
    task.addTaskFailureListener(
        (TaskFailureListener)
            (context, failure) -> {
              // The last batch failed before COMMIT, so a retry is safe, and reports the cause.
              if (!isAutoCommit && failure instanceof BatchUpdateException) {
                WriteEndpoint.sendRequest(new WriteEndpoint.ReleasePermit(permitsId, partitionId));
              }
            });
  }
}
