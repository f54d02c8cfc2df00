package dev.sluice.vectorized.exec;

import dev.sluice.common.units.ByteSize;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CaseClassCopier;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.plan.NativeFragment;
import dev.sluice.vectorized.plan.TaskLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.execution.ExplainUtils;
import org.apache.spark.sql.execution.RDDScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Returns the rows of a {@link NativeFragment}, or of its equivalent Spark plan if the engine
 * fails. Like a broadcast exchange, it runs its job when it is executed. Its children are the
 * inputs that Spark computes.
 */
@SuppressWarnings("serial")
public final class NativeScanExec extends SparkPlan {
  private static final Logger LOG = LoggerFactory.getLogger(NativeScanExec.class);
  private static final int MAX_DISPLAY_LENGTH = 20_000;

  /** The size up to which all tasks together return their results to the driver. */
  private static final long MAX_DRIVER_BYTES = 32 << 20;

  /** The size of a result that one task receives from the driver. Spark warns above 1,000 KB. */
  private static final long MAX_TASK_BYTES = 768 << 10;

  private final Seq<Attribute> output;

  /** Null on an executor, which receives this node only as a field of another node. */
  private final transient @Nullable NativeFragment fragment;

  private final boolean isSinglePartition;
  private final Seq<SparkPlan> children;
  private transient @Nullable NativeScanMetrics nativeMetrics;
  private transient @Nullable Seq<SortOrder> ordering;
  private transient volatile @Nullable String fallbackCause;

  /** Public because Spark copies nodes by reflection. */
  public NativeScanExec(
      Seq<Attribute> output,
      @Nullable NativeFragment fragment,
      boolean isSinglePartition,
      Seq<SparkPlan> children) {
    this.output = output;
    this.fragment = fragment;
    this.isSinglePartition = isSinglePartition;
    this.children = children;
  }

  public NativeFragment getFragment() {
    return Objects.requireNonNull(fragment);
  }

  /** Returns why Spark computed the fragment in the latest run, or empty if it did not. */
  public Optional<String> getFallbackCause() {
    return Optional.ofNullable(fallbackCause);
  }

  @Override
  public RDD<InternalRow> doExecute() {
    RDD<InternalRow> rows =
        runFragment(taskCount ->
                Math.min(
                    MAX_DRIVER_BYTES / taskCount,
                    isSinglePartition ? MAX_TASK_BYTES / taskCount : MAX_TASK_BYTES))
            .map(result -> {
              RDD<InternalRow> resultRows = result.toRdd();
              result.releaseAfterStatement(resultRows);
              return resultRows;
            })
            .orElseGet(() -> createFallbackPlan().execute());
    return RowRdds.countRows(
        isSinglePartition ? RowRdds.concatenatePartitions(rows) : rows,
        getNativeMetrics().getMetric(NativeScanMetrics.Metric.OUTPUT_ROWS));
  }

  @Override
  public InternalRow[] executeCollect() {
    return collect(
        result -> result.takeRows(Integer.MAX_VALUE),
        SparkPlan::executeCollect,
        rows -> rows.length);
  }

  @Override
  public InternalRow[] executeTake(int rowCount) {
    return rowCount == 0
        ? new InternalRow[0]
        : collect(
            result -> result.takeRows(rowCount),
            plan -> plan.executeTake(rowCount),
            rows -> rows.length);
  }

  /** A broadcast exchange calls this method. */
  @Override
  public Tuple2<Object, Iterator<InternalRow>> executeCollectIterator() {
    return collect(
        result -> {
          List<InternalRow> rows = Arrays.asList(result.takeRows(Integer.MAX_VALUE));
          return new Tuple2<>((long) rows.size(), CollectionConverters.asScala(rows.iterator()));
        },
        SparkPlan::executeCollectIterator,
        countAndRows -> (Long) countAndRows._1());
  }

  /** Returns rows to the driver, without a second job if the result is small. */
  private <T> T collect(
      Function<NativeResult, T> collectFromDriver,
      Function<SparkPlan, T> collectFromPlan,
      ToLongFunction<T> getRowCount) {
    return executeQuery(() -> {
      Optional<NativeResult> result = runFragment(taskCount -> MAX_DRIVER_BYTES / taskCount);
      T rows;
      try {
        rows =
            result.filter(NativeResult::isOnDriver).isPresent()
                ? collectFromDriver.apply(result.get())
                : collectFromPlan.apply(
                    result.map(this::createResultScan).orElseGet(this::createFallbackPlan));
      } finally {
        result.ifPresent(NativeResult::releaseBlocks);
      }
      getNativeMetrics()
          .addOnDriver(
              sparkContext(), NativeScanMetrics.Metric.OUTPUT_ROWS, getRowCount.applyAsLong(rows));
      return rows;
    });
  }

  /** Returns empty if Spark must compute the fragment. */
  private Optional<NativeResult> runFragment(IntToLongFunction maxInlineBytes) {
    fallbackCause = null;
    try {
      return Optional.of(
          new FragmentRunner(session(), getNativeMetrics())
              .runFragment(
                  getFragment(), ScalaConverters.toJavaList(children), schema(), maxInlineBytes));
    } catch (FallbackException e) {
      fallbackCause = e.getCauseText();
      LOG.info("A native scan falls back to Spark: {}", e.getCauseText());
      getNativeMetrics().addOnDriver(sparkContext(), NativeScanMetrics.Metric.FALLBACKS, 1);
      return Optional.empty();
    }
  }

  private SparkPlan createFallbackPlan() {
    return FallbackPlans.createPhysicalPlan(session(), getFragment().fallbackPlan());
  }

  private SparkPlan createResultScan(NativeResult result) {
    return CaseClassCopier.create(
        RDDScanExec.class, Map.of("output", output, "rdd", result.toRdd(), "name", "NativeResult"));
  }

  private synchronized NativeScanMetrics getNativeMetrics() {
    if (nativeMetrics == null) {
      nativeMetrics = new NativeScanMetrics(sparkContext());
    }
    return nativeMetrics;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return ScalaConverters.toScalaMap(getNativeMetrics().getMetricsByKey());
  }

  @Override
  public Seq<Attribute> output() {
    return output;
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet();
  }

  @Override
  public Partitioning outputPartitioning() {
    return isSinglePartition ? SinglePartition$.MODULE$ : new UnknownPartitioning(0);
  }

  @Override
  public synchronized Seq<SortOrder> outputOrdering() {
    if (ordering == null) {
      ordering =
          ScalaConverters.toScalaSeq(
              fragment != null && fragment.isSorted()
                  ? FallbackPlans.getOrdering(
                      fragment.fallbackPlan(), ScalaConverters.toJavaList(output))
                  : List.of());
    }
    return ordering;
  }

  @Override
  public Seq<SparkPlan> children() {
    return children;
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> newChildren) {
    return new NativeScanExec(output, fragment, isSinglePartition, newChildren.toList());
  }

  @Override
  public String nodeName() {
    return "NativeScan";
  }

  @Override
  public String argString(int maxFields) {
    return ExplainUtils.generateFieldString("Output", output)
        + ", "
        + String.join(", ", getExplainLines()).replaceAll("\\s*\\n\\s*", " ");
  }

  @Override
  public String verboseStringWithOperatorId() {
    return "\n"
        + formattedNodeName()
        + "\n"
        + ExplainUtils.generateFieldString("Output", output)
        + "\n"
        + String.join("\n", getExplainLines())
        + "\n";
  }

  private List<String> getExplainLines() {
    if (fragment == null) {
      return List.of();
    }
    List<String> lines = new ArrayList<>();
    lines.add("Native query: " + StringUtils.abbreviate(fragment.sql(), MAX_DISPLAY_LENGTH));
    lines.add(
        "Inputs: "
            + Stream.concat(
                    fragment.fileInputs().stream().map(NativeScanExec::formatInput),
                    fragment.childInputs().stream().map(input -> input.name() + " = Spark rows"))
                .collect(Collectors.joining(", ")));
    lines.add("Partitions: " + formatPartitions(fragment));
    if (!fragment.notPushed().isEmpty()) {
      lines.add("NotPushed: \n   " + String.join("\n   ", fragment.notPushed()));
    }
    String cause = fallbackCause;
    if (cause != null) {
      lines.add("Fallback to Spark: " + cause);
    } else if (getNativeMetrics().getValue(NativeScanMetrics.Metric.TASKS) > 0) {
      lines.addAll(getNativeMetrics().formatPruning());
      lines.add("Computed: " + getNativeMetrics().formatSummary());
    }
    return List.copyOf(lines);
  }

  private static String formatInput(FileInput input) {
    return input.name()
        + " = "
        + input.getDisplayName()
        + " ("
        + input.getFileSizes().size()
        + " files, "
        + ByteSize.format(input.getSizeInBytes())
        + ")";
  }

  private String formatPartitions(NativeFragment plannedFragment) {
    if (plannedFragment.dividedInputIndex().isEmpty()) {
      return "1";
    }
    FileInput input =
        plannedFragment.fileInputs().get(plannedFragment.dividedInputIndex().getAsInt());
    long taskCount = getNativeMetrics().getValue(NativeScanMetrics.Metric.TASKS);
    return (taskCount > 0
            ? taskCount
            : TaskLayout.of(sparkContext()).getGroupCount(input.getFileSizes()))
        + ", by the files of "
        + input.getDisplayName();
  }

  @Override
  public int productArity() {
    return 4;
  }

  @Override
  public @Nullable Object productElement(int index) {
    return switch (index) {
      case 0 -> output;
      case 1 -> fragment;
      case 2 -> isSinglePartition;
      default -> children;
    };
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof NativeScanExec;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof NativeScanExec scan
            && fragment != null
            && fragment.equals(scan.fragment)
            && isSinglePartition == scan.isSinglePartition
            && output.equals(scan.output)
            && children.equals(scan.children));
  }

  @Override
  public int hashCode() {
    return Objects.hash(output, fragment, children);
  }
}
