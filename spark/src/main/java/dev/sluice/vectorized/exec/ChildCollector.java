package dev.sluice.vectorized.exec;

import dev.sluice.common.units.ByteSize;
import dev.sluice.conf.SluiceConf;
import dev.sluice.vectorized.plan.NativeFragment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * Runs the children of a fragment, and broadcasts their rows. They run at the same time, unless one
 * supplies keys for the dynamic filter of another.
 */
final class ChildCollector {
  private static final long MIN_PARTITION_LIMIT_BYTES = 16L << 20;

  /** A partition may be this many times larger than an even division of the limit. */
  private static final int MAX_SKEW_FACTOR = 4;

  private final SparkContext context;
  private final List<SparkPlan> children;
  private final List<NativeFragment.ChildInput> inputs;
  private final RemoteInputFilters filters;
  private final long maxBytes = getMaxBytes();
  private final List<ChildJob> childJobs = new ArrayList<>();
  private final Map<String, BroadcastInput> finishedChildren = new LinkedHashMap<>();

  /** {@code partitions} contains the results that have arrived. */
  private record ChildJob(
      NativeFragment.ChildInput input,
      int partitionCount,
      SortedMap<Integer, EncodeRowsTask.Encoded> partitions) {}

  ChildCollector(
      SparkContext context,
      List<SparkPlan> children,
      List<NativeFragment.ChildInput> inputs,
      RemoteInputFilters filters) {
    this.context = context;
    this.children = children;
    this.inputs = inputs;
    this.filters = filters;
  }

  /**
   * Throws {@link FallbackException} if the rows are too large, and Spark's error if a child fails.
   */
  List<BroadcastInput> collectInputs() {
    List<Integer> waitingChildren = new ArrayList<>(filters.sortChildrenBySize());
    // A nested native scan blocks in execute(), so the other children start first.
    waitingChildren.sort(
        Comparator.comparing(
            index -> children.get(index).exists(NativeScanExec.class::isInstance)));
    try (ConcurrentJobs jobs = new ConcurrentJobs(context)) {
      long totalBytes = 0;
      while (finishedChildren.size() < children.size()) {
        Optional<Integer> readyChild =
            waitingChildren.stream()
                .filter(
                    index -> finishedChildren.keySet().containsAll(filters.getDependencies(index)))
                .findFirst();
        if (readyChild.isPresent()) {
          waitingChildren.removeIf(readyChild.get()::equals);
          startChild(readyChild.get(), jobs);
          continue;
        }
        ConcurrentJobs.TaskResult result = jobs.takeResult();
        totalBytes += result.bytes().length;
        EncodeRowsTask.Outcome outcome =
            ResultPages.deserialize(result.bytes(), EncodeRowsTask.Outcome.class);
        if (outcome instanceof EncodeRowsTask.Failed failed) {
          throw new FallbackException(failed.cause());
        }
        if (!(outcome instanceof EncodeRowsTask.Encoded partition) || totalBytes > maxBytes) {
          throw createOverflowException(maxBytes);
        }
        ChildJob job = childJobs.get(result.jobIndex());
        job.partitions.put(result.partitionIndex(), partition);
        broadcastIfFinished(job);
      }
    } catch (Exception e) {
      destroyBroadcasts();
      // Several tasks that finish together can exceed Spark's limit before the sum is checked.
      if (e instanceof SparkException
          && String.valueOf(e.getMessage()).contains("is bigger than spark.driver.maxResultSize")) {
        throw createOverflowException(maxBytes);
      }
      throw e;
    }
    filters.reportMetrics();
    return List.copyOf(finishedChildren.values());
  }

  void destroyBroadcasts() {
    if (!context.isStopped()) {
      finishedChildren.values().forEach(input -> input.pages().destroy());
    }
  }

  private void startChild(int childIndex, ConcurrentJobs jobs) {
    RDD<InternalRow> rows = filters.filterChild(childIndex, finishedChildren.values()).execute();
    ChildJob job = new ChildJob(inputs.get(childIndex), rows.getNumPartitions(), new TreeMap<>());
    childJobs.add(job);
    long skewLimit = MAX_SKEW_FACTOR * maxBytes / Math.max(1, job.partitionCount);
    jobs.submitJob(
        rows,
        new EncodeRowsTask(
            job.input.schema(),
            Math.min(maxBytes, Math.max(MIN_PARTITION_LIMIT_BYTES, skewLimit))));
    broadcastIfFinished(job);
  }

  private void broadcastIfFinished(ChildJob job) {
    if (job.partitions.size() == job.partitionCount) {
      finishedChildren.put(
          job.input.name(), BroadcastInput.create(context, job.input, job.partitions.values()));
    }
  }

  private static long getMaxBytes() {
    long configuredBytes = SluiceConf.NATIVE_MAX_BROADCAST_SIZE.get();
    return Math.min(configuredBytes, Math.min(1L << 30, Runtime.getRuntime().maxMemory() / 8));
  }

  private static FallbackException createOverflowException(long maxBytes) {
    return new FallbackException(
        "The inputs that Spark computes are too large to broadcast: the limit is "
            + ByteSize.format(maxBytes)
            + ". See "
            + SluiceConf.NATIVE_MAX_BROADCAST_SIZE.key()
            + ".");
  }
}
