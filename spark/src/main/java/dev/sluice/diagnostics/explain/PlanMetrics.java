package dev.sluice.diagnostics.explain;

import dev.sluice.delta.DeltaSupport;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.scan.RemoteScan;
import dev.sluice.scan.lease.ScanGroup;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.exec.NativeScanExec;
import dev.sluice.vectorized.plan.NotPushedExec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;

/** Reads the native fragments, the file scans and the NotPushed notes from executed plans. */
final class PlanMetrics {
  private final Set<SparkPlan> visitedNodes = Collections.newSetFromMap(new IdentityHashMap<>());
  private final List<SparkPlan> executedNodes = new ArrayList<>();

  /** Also has the {@link NotPushedExec} nodes and the scans that adaptive execution removed. */
  private final List<SparkPlan> plannedNodes = new ArrayList<>();

  PlanMetrics(List<QueryExecution> executions) {
    executions.forEach(execution -> collectNodes(execution.executedPlan()));
  }

  private void collectNodes(SparkPlan node) {
    if (!visitedNodes.add(node)) {
      return;
    }
    executedNodes.add(node);
    plannedNodes.add(node);
    if (node instanceof AdaptiveSparkPlanExec adaptive) {
      collectNodes(adaptive.executedPlan());
      // The final plan omits the stages of a join that had an empty input.
      ScalaConverters.toJavaMap(adaptive.context().stageCache())
          .values()
          .forEach(this::collectNodes);
      plannedNodes.addAll(
          ScalaConverters.toJavaList(
              adaptive.initialPlan().collect(ScalaConverters.toPartialFunction(plan -> plan))));
    } else if (node instanceof QueryStageExec stage) {
      collectNodes(stage.plan());
    }
    ScalaConverters.<SparkPlan>toJavaList(node.children()).forEach(this::collectNodes);
    ScalaConverters.<SparkPlan>toJavaList(node.subqueries()).forEach(this::collectNodes);
  }

  boolean readsTable() {
    return findRemoteScans().findAny().isPresent()
        || filterNodes(executedNodes, NativeScanExec.class).findAny().isPresent()
        || findFileScans().findAny().isPresent();
  }

  List<Step> getSteps() {
    return Stream.concat(
            filterNodes(executedNodes, NativeScanExec.class)
                .filter(
                    scan -> scan.getFallbackCause().isEmpty() && getMetric(scan, "numTasks") > 0)
                .map(PlanMetrics::toStep),
            findFileScans().map(PlanMetrics::toStep))
        .toList();
  }

  /** Returns the tables and the cause of each fragment that Spark computed instead. */
  List<String> getFallbacks() {
    return filterNodes(executedNodes, NativeScanExec.class)
        .flatMap(scan ->
            scan.getFallbackCause().map(cause -> formatInputs(scan) + ": " + cause).stream())
        .toList();
  }

  List<String> getRemoteNotes() {
    return findRemoteScans().flatMap(scan -> scan.getQuery().notPushed().stream()).toList();
  }

  List<String> getNativeNotes() {
    return Stream.concat(
            filterNodes(plannedNodes, NativeScanExec.class)
                .flatMap(scan -> scan.getFragment().notPushed().stream()),
            filterNodes(plannedNodes, NotPushedExec.class)
                .flatMap(scan -> scan.getNotes().stream()))
        .toList();
  }

  private static <T> Stream<T> filterNodes(List<SparkPlan> nodes, Class<T> type) {
    return nodes.stream().filter(type::isInstance).map(type::cast);
  }

  private Stream<RemoteScan> findRemoteScans() {
    return filterNodes(plannedNodes, BatchScanExec.class).flatMap(ScanGroup::findScans);
  }

  /** Omits the scans with which Delta reads its log. */
  private Stream<FileSourceScanExec> findFileScans() {
    return filterNodes(executedNodes, FileSourceScanExec.class)
        .filter(scan ->
            scan.relation()
                .location()
                .rootPaths()
                .exists(path -> !path.toString().contains("/_delta_log")));
  }

  private static Step toStep(NativeScanExec scan) {
    return new Step(
        "Native",
        OptionalLong.of(getMetric(scan, "engineTime")),
        getMetric(scan, "numOutputRows"),
        getMetric(scan, "filesSize"),
        OptionalLong.of(getMetric(scan, "numFiles")),
        OptionalLong.of(
            scan.getFragment().fileInputs().stream().mapToLong(FileInput::getTableFileCount).sum()),
        formatInputs(scan));
  }

  private static String formatInputs(NativeScanExec scan) {
    return Stream.concat(
            scan.getFragment().fileInputs().stream().map(FileInput::getDisplayName),
            scan.getFragment().childInputs().stream().map(input -> "rows from Spark"))
        .distinct()
        .collect(Collectors.joining(", "));
  }

  private static Step toStep(FileSourceScanExec scan) {
    Path rootPath = scan.relation().location().rootPaths().head();
    return new Step(
        "Scan",
        scan.metrics().contains("scanTime")
            ? OptionalLong.of(TimeUnit.MILLISECONDS.toNanos(getMetric(scan, "scanTime")))
            : OptionalLong.empty(),
        getMetric(scan, "numOutputRows"),
        getMetric(scan, "filesSize"),
        OptionalLong.of(getMetric(scan, "numFiles")),
        DeltaSupport.findFileCount(scan.relation().location()),
        ScalaConverters.toOptional(scan.tableIdentifier())
            .map(identifier -> identifier.unquotedString())
            .orElseGet(rootPath::getName));
  }

  private static long getMetric(SparkPlan node, String key) {
    return node.metrics().apply(key).value();
  }
}
