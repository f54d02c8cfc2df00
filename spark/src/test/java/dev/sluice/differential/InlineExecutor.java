package dev.sluice.differential;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.testing.ExecutedQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext$;
import org.apache.spark.TaskContextImpl;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.memory.TaskMemoryManager;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/**
 * Runs Spark's physical plan on the calling thread, unless it has a shuffle. On tiny tables,
 * serializing and scheduling a job take far longer than its operators.
 */
final class InlineExecutor {
  /** Starts above the IDs that Spark's scheduler assigns. */
  private static final AtomicLong LAST_TASK_ID = new AtomicLong(Integer.MAX_VALUE);

  private InlineExecutor() {}

  static List<InternalRow> collectRows(QueryExecution execution) {
    if (execution.executedPlan().exists(ShuffleExchangeExec.class::isInstance)) {
      return ExecutedQuery.collectRows(execution);
    }
    RDD<InternalRow> rdd = execution.executedPlan().execute();
    if (hasShuffle(rdd)) {
      return ExecutedQuery.collectRows(execution);
    }
    List<InternalRow> rows = new ArrayList<>();
    SQLConf conf = execution.sparkSession().sessionState().conf();
    for (Partition partition : rdd.partitions()) {
      rows.addAll(SQLConf.withExistingConf(conf, () -> computePartition(rdd, partition)));
    }
    return rows;
  }

  /** A limit on several partitions shuffles them, although the plan has no exchange. */
  private static boolean hasShuffle(RDD<?> rdd) {
    return ScalaConverters.<Dependency<?>>toJavaList(rdd.dependencies()).stream()
        .anyMatch(parent -> !(parent instanceof NarrowDependency) || hasShuffle(parent.rdd()));
  }

  private static List<InternalRow> computePartition(RDD<InternalRow> rdd, Partition partition) {
    SparkEnv env = SparkEnv.get();
    long taskId = LAST_TASK_ID.incrementAndGet();
    TaskMemoryManager memoryManager = new TaskMemoryManager(env.memoryManager(), taskId);
    TaskContextImpl context =
        new TaskContextImpl(
            0,
            0,
            partition.index(),
            taskId,
            0,
            rdd.getNumPartitions(),
            memoryManager,
            new Properties(),
            env.metricsSystem(),
            TaskMetrics.empty(),
            TaskContextImpl.$lessinit$greater$default$11(),
            TaskContextImpl.$lessinit$greater$default$12());
    env.blockManager().registerTask(taskId);
    TaskContext$.MODULE$.setTaskContext(context);
    try {
      List<InternalRow> rows = new ArrayList<>();
      rdd.iterator(partition, context).foreach(row -> rows.add(row.copy()));
      return rows;
    } finally {
      context.markTaskCompleted(Option.empty());
      TaskContext$.MODULE$.unset();
      env.blockManager().releaseAllLocksForTask(taskId);
      memoryManager.cleanUpAllAllocatedMemory();
    }
  }
}
