package dev.sluice.vectorized.plan;

import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.pushdown.NotPushedNotes;
import dev.sluice.pushdown.PushdownRule;
import dev.sluice.vectorized.FileInputExtractor;
import dev.sluice.vectorized.NativeEngine;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.internal.SQLConf;

/** The optimizer rule that decides whether a query is planned for the native engine at all. */
public final class NativePlanningRule {
  private static final List<scala.Enumeration.Value> WORK_PATTERNS =
      List.of(
          TreePattern.AGGREGATE(),
          TreePattern.JOIN(),
          TreePattern.WINDOW(),
          TreePattern.SORT(),
          TreePattern.PLAN_EXPRESSION());

  private NativePlanningRule() {}

  /** Returns the rule, which must follow remote pushdown and Delta's selection of files. */
  public static Rule<LogicalPlan> create(SparkSession session, FileInputExtractor extractor) {
    return CatalystUtils.createRule("PlanNativeFragments", plan -> apply(plan, session, extractor));
  }

  private static LogicalPlan apply(
      LogicalPlan plan, SparkSession session, FileInputExtractor extractor) {
    // Delta selects the files of a subquery only with its outer query, and so does this rule.
    if (!SluiceConf.NATIVE_ENABLED.get() || plan instanceof Subquery || plan.isStreaming()) {
      return plan;
    }
    boolean isForced = SluiceConf.NATIVE_FORCED.get();
    if (!isForced && WORK_PATTERNS.stream().noneMatch(plan::containsPattern)) {
      return plan;
    }
    List<LogicalPlan> nodes = FragmentPlanner.collectNodes(plan);
    List<LogicalPlan> tables = nodes.stream().filter(DeltaSupport::isDeltaTable).toList();
    // DML, and a write that Delta optimizes again in its transaction, have unprepared scans.
    if (tables.isEmpty()
        || !tables.stream().allMatch(DeltaSupport::isPreparedScan)
        || nodes.stream().anyMatch(NativeRelation.class::isInstance)) {
      return plan;
    }
    IdentityHashMap<LogicalPlan, FileInputExtractor.Result> results = new IdentityHashMap<>();
    Optional<String> skipReason = findSkipReason();
    if (skipReason.isEmpty()) {
      tables.forEach(table -> results.computeIfAbsent(table, extractor::extract));
    }
    boolean joinsRemoteScans =
        nodes.stream().filter(PushdownRule::isRemoteTable).count()
            >= FragmentCostModel.MIN_REMOTE_SCAN_COUNT;
    skipReason =
        skipReason.or(() ->
            isForced || joinsRemoteScans
                ? Optional.empty()
                : findTinyInputReason(results.values()));
    if (skipReason.isPresent()) {
      List<String> notes = NotPushedNotes.prependNote("Query", skipReason.get(), List.of());
      tables.forEach(table -> NotPushedExec.attachNotes(table, notes));
      return plan;
    }
    boolean isCluster = !session.sparkContext().isLocal() || SluiceConf.NATIVE_DISTRIBUTED.get();
    return new FragmentPlanner(
            leaf -> results.getOrDefault(leaf, new FileInputExtractor.NotApplicable()),
            TaskLayout.of(session.sparkContext()),
            isCluster,
            isForced)
        .planQuery(plan);
  }

  private static Optional<String> findSkipReason() {
    // Spark looks for cross joins after this rule.
    return SQLConf.get().crossJoinEnabled()
        ? NativeEngine.findUnavailableReason()
        : Optional.of("spark.sql.crossJoin.enabled is false");
  }

  private static Optional<String> findTinyInputReason(
      Collection<FileInputExtractor.Result> results) {
    long rowCount = 0;
    for (FileInputExtractor.Result result : results) {
      if (!(result instanceof FileInputExtractor.Supported supported)) {
        return Optional.empty();
      }
      rowCount += supported.input().getRowCount();
    }
    return rowCount < FragmentCostModel.MIN_ROW_COUNT
        ? Optional.of(FragmentCostModel.TINY_INPUT_REASON)
        : Optional.empty();
  }
}
