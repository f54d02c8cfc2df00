package dev.sluice.vectorized.plan;

import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.dynamicfilter.FilterColumn;
import dev.sluice.dynamicfilter.JoinTypeUtils;
import dev.sluice.dynamicfilter.SizeEstimate;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.pushdown.RemoteScanEstimates;
import dev.sluice.vectorized.FileInputExtractor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/**
 * Preserves the dynamic filters that would cross the boundary of a fragment. No filter enters a
 * fragment from outside, and a fragment filters only small remote scans, by plain equality keys.
 */
final class DynamicFilterAnalysis {
  /** Up to this size, a fragment can afford to fetch a scan whose filter is not selective. */
  private static final double MAX_FRAGMENT_FILTERED_ROWS = 2_000_000;

  /** Fetching a row costs about as much as native execution saves on this many rows of files. */
  private static final double FILE_ROWS_PER_REMOTE_ROW = 5;

  /** Native execution saves more than pruning does, unless the keys are few. */
  private static final double MAX_KEYS_PER_FILE_ROW = 0.01;

  private static final String PARTITION_PRUNING_REASON = "a join in Spark prunes partitions";
  private static final TreeNodeTag<Boolean> REDUCER_TAG =
      new TreeNodeTag<>("sluice.semiJoinReducer");

  private final FileInputExtractor extractor;
  private final PlanEstimator estimator;
  private final IdentityHashMap<LogicalPlan, String> reasons = new IdentityHashMap<>();
  private final IdentityHashMap<LogicalPlan, List<PartitionFilter>> partitionFilters =
      new IdentityHashMap<>();
  private final Set<LogicalPlan> creationSides = Collections.newSetFromMap(new IdentityHashMap<>());

  /** One key of a join, by which Spark would filter the side at {@code applicationIndex}. */
  private record KeyFilter(EquiJoin join, int applicationIndex, int keyIndex) {
    LogicalPlan getApplicationSide() {
      return join.getSide(applicationIndex);
    }

    LogicalPlan getCreationSide() {
      return join.getSide(1 - applicationIndex);
    }

    Expression getApplicationKey() {
      return join.getKeys(applicationIndex).get(keyIndex);
    }

    Expression getCreationKey() {
      return join.getKeys(1 - applicationIndex).get(keyIndex);
    }
  }

  private record PartitionFilter(KeyFilter join, PartitionKey key) {}

  DynamicFilterAnalysis(FileInputExtractor extractor, PlanEstimator estimator) {
    this.extractor = extractor;
    this.estimator = estimator;
  }

  Optional<String> findReasonToStayInSpark(LogicalPlan operator) {
    return Optional.ofNullable(reasons.get(operator));
  }

  /** Returns whether {@code plan} is a filtered input that supplies keys for a remote scan. */
  boolean isSelectiveCreationSide(LogicalPlan plan) {
    return creationSides.contains(plan) && estimator.estimate(plan).size().selectivity() < 1;
  }

  /**
   * Returns {@code plan} with a semi join directly above each remote scan that a Delta table
   * filters from above other Delta tables. The semi join supplies the dynamic filter, so that the
   * original joins can be native.
   */
  LogicalPlan addSemiJoinReducers(LogicalPlan plan) {
    return plan.transformUp(
        ScalaConverters.toPartialFunction(
            node -> node instanceof Join join ? addReducers(join) : node));
  }

  private LogicalPlan addReducers(Join join) {
    List<LogicalPlan> sides = new ArrayList<>(List.of(join.left(), join.right()));
    // The semi join removes NULL keys.
    for (KeyFilter filter : matchesNulls(join) ? List.<KeyFilter>of() : findFilters(join)) {
      if (isRepeatable(filter.getCreationSide())
          && filter.getCreationKey() instanceof Attribute
          && countFileRows(filter.getCreationSide()) < countFileRows(filter.getApplicationSide())) {
        KeyLineage.traceKey(
                sides.get(filter.applicationIndex()),
                filter.getApplicationKey(),
                (leaf, columnIndex) ->
                    acceptsRemoteFilter(leaf, columnIndex, filter)
                            && !isFilteredByFragment(join, filter, leaf)
                        ? Optional.of(createReducer(leaf, leaf.output().apply(columnIndex), filter))
                        : Optional.empty())
            .ifPresent(side -> sides.set(filter.applicationIndex(), side));
      }
    }
    return join.withNewChildren(ScalaConverters.toScalaSeq(sides));
  }

  /** The reducer evaluates the creation side a second time, and must see the same keys. */
  private static boolean isRepeatable(LogicalPlan plan) {
    return plan.deterministic()
        && !plan.containsPattern(TreePattern.PLAN_EXPRESSION())
        && !plan.exists(node ->
            !(node instanceof Project
                || node instanceof Filter
                || node instanceof Join
                || DeltaSupport.isDeltaTable(node)));
  }

  private static LogicalPlan createReducer(LogicalPlan leaf, Attribute column, KeyFilter filter) {
    NamedExpression key = CatalystUtils.createAlias(filter.getCreationKey(), "key");
    LogicalPlan reducer =
        new Join(
            leaf,
            CatalystUtils.createProject(List.of(key), filter.getCreationSide()),
            JoinType.apply("leftsemi"),
            Option.apply(new EqualTo(column, key.toAttribute())),
            JoinHint.NONE());
    reducer.setTagValue(REDUCER_TAG, true);
    return reducer;
  }

  /** Records the operators that must stay in Spark even if {@code operator} could be native. */
  void analyzeAnyOperator(LogicalPlan operator, boolean hasRemoteScan) {
    if (hasRemoteScan) {
      analyzeRemoteFilters(operator, false);
    }
    findPartitionFilters(operator).stream()
        .filter(filter -> !filter.key().isPrunedByFragment())
        .forEach(filter -> recordPartitionFilter(operator, filter));
  }

  /** Records the operators that must stay in Spark because {@code operator} does. */
  void analyzeSparkOperator(LogicalPlan operator) {
    analyzeRemoteFilters(operator, true);
    analyzeFilePruning(operator);
    findPartitionFilters(operator).forEach(filter -> recordPartitionFilter(operator, filter));
  }

  /** Returns the filters of Spark's dynamic partition pruning for the joins of {@code operator}. */
  private List<PartitionFilter> findPartitionFilters(LogicalPlan operator) {
    return partitionFilters.computeIfAbsent(
        operator,
        node ->
            findAllFilters(node).stream()
                .flatMap(filter -> findPartitionFilter(filter).stream())
                .toList());
  }

  private Optional<PartitionFilter> findPartitionFilter(KeyFilter filter) {
    LogicalPlan creationSide = filter.getCreationSide();
    return PartitionKey.find(filter.getApplicationKey(), filter.getApplicationSide())
        .filter(key ->
            SQLConf.get().dynamicPartitionPruningEnabled()
                && estimator.estimate(creationSide).size().selectivity() < 1
                && countFileRows(creationSide) <= estimator.estimate(key.scan()).rowCount())
        .map(key -> new PartitionFilter(filter, key));
  }

  /**
   * Records the operators that Spark's dynamic partition pruning must see: those from {@code
   * operator} to the partitioned scan, and to the filters of the creation side.
   */
  @SuppressWarnings("ReferenceEquality")
  private void recordPartitionFilter(LogicalPlan operator, PartitionFilter filter) {
    reasons.put(operator, PARTITION_PRUNING_REASON);
    recordAncestors(filter.join().getApplicationSide(), node -> node == filter.key().scan());
    recordAncestors(
        filter.join().getCreationSide(),
        node -> node instanceof Filter rows && SizeEstimate.isSelective(rows.condition()));
  }

  private void recordAncestors(LogicalPlan plan, Predicate<LogicalPlan> isTarget) {
    if (plan.exists(isTarget::test)) {
      reasons.putIfAbsent(plan, PARTITION_PRUNING_REASON);
      ScalaConverters.<LogicalPlan>toJavaList(plan.children())
          .forEach(child -> recordAncestors(child, isTarget));
    }
  }

  /** Records the operators from each join of {@code operator} to a remote scan that it filters. */
  private void analyzeRemoteFilters(LogicalPlan operator, boolean staysInSpark) {
    for (KeyFilter filter : findFilters(operator)) {
      double minRowCount = countFileRows(filter.getApplicationSide()) / FILE_ROWS_PER_REMOTE_ROW;
      if (recordPath(
          operator,
          filter,
          "a dynamic filter must reach a remote scan",
          (leaf, columnIndex) ->
              (staysInSpark || !isFilteredByFragment(operator, filter, leaf))
                  && acceptsRemoteFilter(leaf, columnIndex, filter)
                  && estimator.estimate(leaf).rowCount() >= minRowCount)) {
        creationSides.add(filter.getCreationSide());
      }
    }
  }

  /** Records the operators from {@code operator}, which stays in Spark, to files that it prunes. */
  private void analyzeFilePruning(LogicalPlan operator) {
    for (KeyFilter filter : findFilters(operator)) {
      double keyCount = estimator.estimate(filter.getCreationSide()).rowCount();
      recordPath(
          operator,
          filter,
          "a dynamic filter of a join in Spark prunes the files",
          (leaf, columnIndex) ->
              isPrunable(leaf)
                  && keyCount <= MAX_KEYS_PER_FILE_ROW * estimator.estimate(leaf).rowCount());
    }
  }

  private boolean acceptsRemoteFilter(LogicalPlan leaf, int columnIndex, KeyFilter filter) {
    double keyCount = estimator.estimate(filter.getCreationSide()).rowCount();
    return SluiceConf.REMOTE_DYNAMIC_FILTERING_ENABLED.get()
        && estimator
            .findRemoteScan(leaf)
            .filter(RemoteScanEstimates::benefitsFromFilter)
            .filter(scan -> RemoteScanEstimates.acceptsKeys(scan, columnIndex, keyCount))
            .isPresent()
        // A side that Spark broadcasts runs first, unless the other side is small too.
        && (!isBroadcastable(filter.getApplicationSide())
            || isBroadcastable(filter.getCreationSide()));
  }

  /** Returns whether a fragment that contains {@code operator} would filter {@code leaf} itself. */
  private boolean isFilteredByFragment(LogicalPlan operator, KeyFilter filter, LogicalPlan leaf) {
    return estimator.estimate(leaf).rowCount() <= MAX_FRAGMENT_FILTERED_ROWS
        && FilterColumn.of(filter.getCreationKey()).isPresent()
        && !matchesNulls(operator)
        && !filter
            .getCreationSide()
            .exists(node -> node instanceof LocalLimit || node instanceof Window);
  }

  private static boolean matchesNulls(LogicalPlan operator) {
    return operator
        .expressions()
        .exists(condition -> condition.exists(EqualNullSafe.class::isInstance));
  }

  private static boolean isBroadcastable(LogicalPlan side) {
    return side.stats().sizeInBytes().toDouble()
        <= (double) SQLConf.get().autoBroadcastJoinThreshold();
  }

  private boolean isPrunable(LogicalPlan leaf) {
    return SluiceConf.FILE_PRUNING_ENABLED.get()
        && extractor.extract(leaf) instanceof FileInputExtractor.Supported supported
        && supported.input().getFileSizes().size()
            >= Math.max(SluiceConf.FILE_PRUNING_MIN_FILES.get(), 2);
  }

  private double countFileRows(LogicalPlan plan) {
    return ScalaConverters.<LogicalPlan>toJavaList(plan.collectLeaves()).stream()
        .filter(DeltaSupport::isDeltaTable)
        .mapToDouble(leaf -> estimator.estimate(leaf).rowCount())
        .sum();
  }

  private List<KeyFilter> findFilters(LogicalPlan operator) {
    return findAllFilters(operator).stream()
        .filter(filter ->
            estimator.estimate(filter.getCreationSide()).size().getScore()
                <= estimator.estimate(filter.getApplicationSide()).size().getScore())
        .toList();
  }

  /** Returns the filters that the types of the joins allow, whatever the sizes of the sides. */
  private static List<KeyFilter> findAllFilters(LogicalPlan operator) {
    List<KeyFilter> filters = new ArrayList<>();
    for (EquiJoin join : EquiJoin.findAll(operator)) {
      for (int sideIndex = 0; sideIndex < 2; sideIndex++) {
        if (JoinTypeUtils.dropsUnmatchedRows(join.joinType(), sideIndex)) {
          for (int keyIndex = 0; keyIndex < join.leftKeys().size(); keyIndex++) {
            filters.add(new KeyFilter(join, sideIndex, keyIndex));
          }
        }
      }
    }
    return filters;
  }

  /** Returns whether the key of {@code filter} reaches a column that matches {@code isTarget}. */
  private boolean recordPath(
      LogicalPlan operator,
      KeyFilter filter,
      String reason,
      BiPredicate<LogicalPlan, Integer> isTarget) {
    KeyLineage.Visitor visitor =
        new KeyLineage.Visitor() {
          @Override
          public Optional<LogicalPlan> visitLeaf(LogicalPlan leaf, int columnIndex) {
            return isTarget.test(leaf, columnIndex) ? Optional.of(leaf) : Optional.empty();
          }

          @Override
          public boolean entersOperator(LogicalPlan node) {
            return node.getTagValue(REDUCER_TAG).isEmpty();
          }

          @Override
          public boolean allowsCast() {
            return true;
          }

          @Override
          public void visitPath(LogicalPlan node) {
            reasons.putIfAbsent(node, reason);
          }
        };
    boolean reachesTarget =
        KeyLineage.traceKey(filter.getApplicationSide(), filter.getApplicationKey(), visitor)
            .isPresent();
    if (reachesTarget) {
      reasons.put(operator, reason);
    }
    return reachesTarget;
  }
}
