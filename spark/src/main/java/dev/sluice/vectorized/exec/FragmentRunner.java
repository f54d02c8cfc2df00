package dev.sluice.vectorized.exec;

import dev.sluice.domain.DomainBuilder;
import dev.sluice.ir.Relation;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.NativeEngineException;
import dev.sluice.vectorized.NativeInput;
import dev.sluice.vectorized.NativeSettings;
import dev.sluice.vectorized.plan.NativeFragment;
import dev.sluice.vectorized.plan.TaskLayout;
import dev.sluice.vectorized.pruning.FragmentPruner;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;

/** Runs a fragment's children, and then its SQL in one job. */
final class FragmentRunner {
  private final SparkSession session;
  private final SparkContext context;
  private final NativeScanMetrics metrics;

  FragmentRunner(SparkSession session, NativeScanMetrics metrics) {
    this.session = session;
    this.context = session.sparkContext();
    this.metrics = metrics;
  }

  /**
   * Throws {@link FallbackException} if Spark must compute the fragment.
   *
   * @param maxInlineBytes maps the number of tasks to the size up to which each returns its result
   *     to the driver
   */
  NativeResult runFragment(
      NativeFragment fragment,
      List<SparkPlan> children,
      StructType schema,
      IntToLongFunction maxInlineBytes) {
    RemoteInputFilters filters =
        new RemoteInputFilters(
            fragment,
            children,
            (keys, sql, keySchema, finishedChildren) ->
                collectInputKeys(fragment, keys, sql, keySchema, finishedChildren));
    ChildCollector collector =
        new ChildCollector(context, children, fragment.childInputs(), filters);
    List<BroadcastInput> childInputs = collector.collectInputs();
    metrics.setRemoteFilterLines(filters.getExplainLines());
    boolean mayRecompute = false;
    try {
      FragmentPruner.Result pruned = pruneFiles(fragment, childInputs);
      List<FileInput> fileInputs = pruned.fileInputs();
      List<NativeInput> sharedInputs = new ArrayList<>(fileInputs);
      sharedInputs.addAll(childInputs);
      sharedInputs.addAll(pruned.storedInputs());
      List<List<NativeInput>> inputsByTask = List.of(List.of());
      if (fragment.dividedInputIndex().isPresent()) {
        int inputIndex = fragment.dividedInputIndex().getAsInt();
        FileInput dividedInput = fileInputs.get(inputIndex);
        sharedInputs.remove(inputIndex);
        inputsByTask =
            TaskLayout.of(context).groupFiles(dividedInput.getFileSizes()).stream()
                .map(fileIndexes -> List.<NativeInput>of(dividedInput.withFiles(fileIndexes)))
                .toList();
      }
      recordInputs(fileInputs, inputsByTask.size());
      NativeResult result =
          runQuery(
              pruned.sql().orElse(fragment.sql()),
              schema,
              sharedInputs,
              inputsByTask,
              maxInlineBytes.applyAsLong(inputsByTask.size()));
      mayRecompute = !result.isOnDriver();
      if (mayRecompute) {
        metrics.addOnDriver(
            context, NativeScanMetrics.Metric.STORED_BYTES, result.getStoredBytes());
      }
      return result;
    } finally {
      // Otherwise Spark removes the broadcasts when the result is garbage-collected.
      if (!mayRecompute) {
        collector.destroyBroadcasts();
      }
    }
  }

  private FragmentPruner.Result pruneFiles(
      NativeFragment fragment, List<BroadcastInput> childInputs) {
    FragmentPruner.Result result =
        FragmentPruner.pruneFiles(
            fragment.relation(), fragment.fileInputs(), childInputs, this::collectKeys);
    metrics.addOnDriver(context, NativeScanMetrics.Metric.PRUNED_FILES, result.prunedFileCount());
    metrics.setPruningLines(result.explainLines());
    return result;
  }

  /** Implements {@link RemoteInputFilters.KeyReader}. */
  private List<InternalRow> collectInputKeys(
      NativeFragment fragment,
      Relation keys,
      String sql,
      StructType schema,
      Collection<BroadcastInput> finishedChildren) {
    List<String> names = keys.collectTableNames();
    List<FileInput> fileInputs =
        fragment.fileInputs().stream().filter(input -> names.contains(input.name())).toList();
    List<BroadcastInput> childInputs =
        finishedChildren.stream().filter(input -> names.contains(input.name())).toList();
    // The keys are repeatable, so the pruner stores no rows.
    List<NativeInput> inputs =
        new ArrayList<>(
            FragmentPruner.pruneFiles(keys, fileInputs, childInputs, this::collectKeys)
                .fileInputs());
    inputs.addAll(childInputs);
    return collectKeys(sql, schema, inputs);
  }

  private List<InternalRow> collectKeys(String sql, StructType schema, List<NativeInput> inputs) {
    NativeResult result;
    try {
      result = runQuery(sql, schema, inputs, List.of(List.of()), DomainBuilder.MAX_BYTES);
    } catch (FallbackException e) {
      throw new NativeEngineException(e.getCauseText(), e);
    }
    if (!result.isOnDriver()) {
      result.releaseBlocks();
      throw new NativeEngineException("The keys exceed " + DomainBuilder.MAX_BYTES + " bytes.");
    }
    return List.of(result.takeRows(Integer.MAX_VALUE));
  }

  /** Runs {@code sql} in one task for each element of {@code inputsByTask}. */
  private NativeResult runQuery(
      String sql,
      StructType schema,
      List<NativeInput> sharedInputs,
      List<List<NativeInput>> inputsByTask,
      long maxInlineBytes) {
    NativeQuery query =
        new NativeQuery(
            sql,
            schema,
            sharedInputs,
            NativeSettings.of(session.sessionState().conf()),
            TaskLayout.of(context).getSlotsPerTask(inputsByTask.size()),
            HadoopConfBroadcasts.getBroadcast(session),
            metrics);
    return NativeResult.compute(new EngineRdd(context, query, inputsByTask), maxInlineBytes);
  }

  private void recordInputs(List<FileInput> fileInputs, int taskCount) {
    metrics.addOnDriver(context, NativeScanMetrics.Metric.TASKS, taskCount);
    metrics.addOnDriver(
        context,
        NativeScanMetrics.Metric.FILES,
        fileInputs.stream().mapToLong(input -> input.getFileSizes().size()).sum());
    metrics.addOnDriver(
        context,
        NativeScanMetrics.Metric.FILE_BYTES,
        fileInputs.stream().mapToLong(FileInput::getSizeInBytes).sum());
  }
}
