package dev.sluice.cli.server;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.execution.SQLExecution;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** Counts the rows that an operation's tasks write, because Spark's INSERT returns no count. */
final class WrittenRowCounter extends SparkListener implements AutoCloseable {
  private static final String JOB_GROUP_PROPERTY = "spark.jobGroup.id";

  /** Spark drops events if its queue is full. */
  private static final long TIMEOUT_SECONDS = 10;

  /** Follows the events of the finished statement through Spark's asynchronous queue. */
  private record EndMarker(WrittenRowCounter counter) implements SparkListenerEvent {
    @Override
    public boolean logEvent() {
      return false;
    }
  }

  private final SparkContext context;
  private final String jobGroup;
  private final Map<Object, String> executionIdsByStage = new HashMap<>();
  private final CompletableFuture<Long> result = new CompletableFuture<>();
  private @Nullable String writingExecutionId;
  private long rowCount;

  WrittenRowCounter(Operation operation) {
    context = operation.getSpark().sparkContext();
    jobGroup = operation.getJobGroup();
    context.addSparkListener(this);
  }

  long awaitRowCount() {
    context.listenerBus().post(new EndMarker(this));
    return result.completeOnTimeout(0L, TIMEOUT_SECONDS, TimeUnit.SECONDS).join();
  }

  @Override
  public void onJobStart(SparkListenerJobStart job) {
    if (job.properties() != null
        && jobGroup.equals(job.properties().getProperty(JOB_GROUP_PROPERTY))) {
      String executionId = job.properties().getProperty(SQLExecution.EXECUTION_ID_KEY(), "");
      CollectionConverters.asJava(job.stageIds())
          .forEach(stageId -> executionIdsByStage.put(stageId, executionId));
    }
  }

  /** Counts only the first execution that writes. A later one may be an automatic compaction. */
  @Override
  public void onTaskEnd(SparkListenerTaskEnd task) {
    String executionId = executionIdsByStage.get(task.stageId());
    if (executionId == null || !task.taskInfo().successful()) {
      return;
    }
    long taskRowCount = task.taskMetrics().outputMetrics().recordsWritten();
    if (taskRowCount > 0
        && (writingExecutionId == null || writingExecutionId.equals(executionId))) {
      writingExecutionId = executionId;
      rowCount += taskRowCount;
    }
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event.equals(new EndMarker(this))) {
      result.complete(rowCount);
    }
  }

  @Override
  public void close() {
    context.removeSparkListener(this);
  }
}
