package dev.sluice.diagnostics;

import dev.sluice.interop.ScalaConverters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.ui.SparkListenerDriverAccumUpdates;
import org.apache.spark.util.AccumulatorContext;
import scala.Tuple2;

/** The plans and the written files of a statement, which only EXPLAIN ANALYZE collects. */
public final class StatementProfile {
  /** The totals of the data files that a statement wrote. */
  public record WrittenFiles(long fileCount, long rowCount, long byteCount) {}

  /**
   * An operator or a predicate that stays in Spark.
   *
   * @param note its line under NotPushed in EXPLAIN
   */
  public record NotPushed(String note, TreeNode<?> node, String reason) {}

  private final List<QueryExecution> executions = new ArrayList<>();
  private final List<NotPushed> notPushed = new ArrayList<>();
  private WrittenFiles writtenFiles = new WrittenFiles(0, 0, 0);

  /** Returns the successful executions, in the order in which they ended. */
  public synchronized List<QueryExecution> getExecutions() {
    return List.copyOf(executions);
  }

  /** Includes the operators of plans that the optimizer then discarded. */
  public synchronized List<NotPushed> getNotPushed() {
    return List.copyOf(notPushed);
  }

  public synchronized WrittenFiles getWrittenFiles() {
    return writtenFiles;
  }

  public synchronized void recordNotPushed(NotPushed operator) {
    notPushed.add(operator);
  }

  synchronized void recordExecution(QueryExecution execution) {
    executions.add(execution);
  }

  /** Spark's file writer, which Delta also uses, posts the metrics of each write in one event. */
  synchronized void recordDriverMetrics(SparkListenerDriverAccumUpdates event) {
    Map<String, Long> values = new HashMap<>();
    for (Tuple2<Object, Object> update : ScalaConverters.toJavaList(event.accumUpdates())) {
      ScalaConverters.toOptional(AccumulatorContext.get((Long) update._1()))
          .flatMap(metric -> ScalaConverters.toOptional(metric.name()))
          .ifPresent(name -> values.put(name, (Long) update._2()));
    }
    Long fileCount = values.get("number of written files");
    if (fileCount != null) {
      writtenFiles =
          new WrittenFiles(
              writtenFiles.fileCount + fileCount,
              writtenFiles.rowCount + values.getOrDefault("number of output rows", 0L),
              writtenFiles.byteCount + values.getOrDefault("written output", 0L));
    }
  }
}
