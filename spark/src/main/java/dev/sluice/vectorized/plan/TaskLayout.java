package dev.sluice.vectorized.plan;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;

/**
 * Divides a fragment's work among the application's task slots.
 *
 * @param slotCount the number of tasks that the registered executors can run at the same time
 */
public record TaskLayout(int slotCount, int executorCount) {
  /** Bounds the work that a lost task repeats, and makes dynamic allocation add executors. */
  private static final long MAX_GROUP_BYTES = 1L << 30;

  /** Every task can read this much again, on a cluster of any size. */
  private static final long MAX_SMALL_INPUT_BYTES = 256 << 20;

  /** Bounds a task's hash tables, and its duration if executors are still being added. */
  private static final long MAX_UNDIVIDED_BYTES = 2L << 30;

  /** Spark's shuffle join takes at least this many times as long for a byte as the engine. */
  private static final int SHUFFLE_COST_RATIO = 4;

  public static TaskLayout of(SparkContext context) {
    int slotCount =
        context.maxNumConcurrentTasks(context.resourceProfileManager().defaultResourceProfile());
    int executorCount = context.isLocal() ? 1 : context.getExecutorIds().size();
    return new TaskLayout(Math.max(1, slotCount), Math.max(1, executorCount));
  }

  /** Returns no more groups than needed, because each task reads all of the other inputs. */
  public int getGroupCount(List<Long> fileSizes) {
    long totalBytes = fileSizes.stream().mapToLong(Long::longValue).sum();
    long tasksPerSlot = 1 + totalBytes / (MAX_GROUP_BYTES * slotCount);
    return (int) Math.max(1, Math.min(fileSizes.size(), tasksPerSlot * slotCount));
  }

  /**
   * Returns whether {@code taskCount} tasks are faster than Spark's shuffle join on all slots, if
   * they share {@code dividedBytes} and each reads {@code undividedBytes}.
   */
  boolean outperformsShuffle(int taskCount, long dividedBytes, long undividedBytes) {
    double usedSlotCount = Math.min(slotCount, taskCount * getSlotsPerTask(taskCount));
    double nativeCost = (dividedBytes + (double) taskCount * undividedBytes) / usedSlotCount;
    double shuffleCost = (double) SHUFFLE_COST_RATIO * (dividedBytes + undividedBytes) / slotCount;
    return undividedBytes <= MAX_SMALL_INPUT_BYTES
        || (undividedBytes <= MAX_UNDIVIDED_BYTES && nativeCost <= shuffleCost);
  }

  /** Returns at least one group of file indexes. The groups have similar total sizes. */
  public List<List<Integer>> groupFiles(List<Long> fileSizes) {
    int groupCount = getGroupCount(fileSizes);
    record GroupSize(int groupIndex, long bytes) {}
    List<List<Integer>> groups = new ArrayList<>();
    PriorityQueue<GroupSize> smallestFirst =
        new PriorityQueue<>(
            Comparator.comparingLong(GroupSize::bytes).thenComparingInt(GroupSize::groupIndex));
    for (int groupIndex = 0; groupIndex < groupCount; groupIndex++) {
      groups.add(new ArrayList<>());
      smallestFirst.add(new GroupSize(groupIndex, 0));
    }
    List<Integer> largestFileFirst =
        IntStream.range(0, fileSizes.size())
            .boxed()
            .sorted(Comparator.<Integer, Long>comparing(fileSizes::get).reversed())
            .toList();
    for (int fileIndex : largestFileFirst) {
      GroupSize smallest = smallestFirst.remove();
      groups.get(smallest.groupIndex()).add(fileIndex);
      smallestFirst.add(
          new GroupSize(smallest.groupIndex(), smallest.bytes() + fileSizes.get(fileIndex)));
    }
    return groups.stream().map(group -> group.stream().sorted().toList()).toList();
  }

  /** Returns how many slots' cores each of {@code taskCount} tasks may use. */
  public int getSlotsPerTask(int taskCount) {
    return Math.max(
        1, Math.min(slotCount / executorCount, (slotCount + taskCount - 1) / taskCount));
  }
}
