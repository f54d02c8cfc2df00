package dev.sluice.vectorized.exec;

import dev.sluice.connector.duckdb.DuckDbDialect;
import dev.sluice.domain.Domain;
import dev.sluice.dynamicfilter.DomainCollector;
import dev.sluice.dynamicfilter.DynamicFilter;
import dev.sluice.dynamicfilter.DynamicFilterMetricsExec;
import dev.sluice.dynamicfilter.FilterColumn;
import dev.sluice.dynamicfilter.RangeExpressions;
import dev.sluice.dynamicfilter.ScanToJoinPath;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.Relation;
import dev.sluice.pushdown.RemoteDynamicFiltering;
import dev.sluice.pushdown.RemoteScanEstimates;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.NativeEngineException;
import dev.sluice.vectorized.plan.NativeFragment;
import dev.sluice.vectorized.pruning.InputEstimate;
import dev.sluice.vectorized.pruning.InputKeyPlanner;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * Applies a fragment's dynamic filters to its remote scans. The engine computes the keys from
 * files, and from the rows of smaller children that the fragment itself reads, so no child runs
 * twice.
 */
final class RemoteInputFilters {
  private final NativeFragment fragment;
  private final List<SparkPlan> children;
  private final KeyReader keyReader;
  private final Map<Integer, Target> targetsByChild = new HashMap<>();
  private final Map<String, List<InternalRow>> keysBySql = new HashMap<>();
  private final IdentityHashMap<RemoteChild, RemoteChild> filteredCopies = new IdentityHashMap<>();
  private final List<String> explainLines = new ArrayList<>();

  /** Runs the query for the keys of one filter. */
  interface KeyReader {
    /**
     * Returns the rows of {@code sql}, which reads the same inputs as {@code keys}.
     *
     * @throws NativeEngineException if the engine fails
     */
    List<InternalRow> collectRows(
        Relation keys, String sql, StructType schema, Collection<BroadcastInput> childInputs);
  }

  /** A child that waits for the children named {@code dependencies}, and then for its keys. */
  private record Target(RemoteChild child, InputKeyPlanner planner, Set<String> dependencies) {}

  RemoteInputFilters(NativeFragment fragment, List<SparkPlan> children, KeyReader keyReader) {
    this.fragment = fragment;
    this.children = children;
    this.keyReader = keyReader;
    Map<String, InputEstimate> smallerInputs = estimateFileInputs();
    for (int childIndex : sortChildrenBySize()) {
      String name = fragment.childInputs().get(childIndex).name();
      RemoteChild.from(children.get(childIndex))
          .flatMap(child -> planTarget(child, name, smallerInputs))
          .ifPresent(target -> targetsByChild.put(childIndex, target));
      smallerInputs.put(name, getEstimate(name));
    }
  }

  /** Returns the indexes of the children, from the smallest to the largest. */
  List<Integer> sortChildrenBySize() {
    return IntStream.range(0, children.size())
        .boxed()
        .sorted(
            Comparator.comparingDouble(
                index -> getEstimate(fragment.childInputs().get(index).name()).rowCount()))
        .toList();
  }

  /** Returns the names of the children that must finish before {@code childIndex} starts. */
  Set<String> getDependencies(int childIndex) {
    Target target = targetsByChild.get(childIndex);
    return target == null ? Set.of() : target.dependencies;
  }

  /** Returns the plan to execute for {@code childIndex}, whose dependencies have finished. */
  SparkPlan filterChild(int childIndex, Collection<BroadcastInput> finishedChildren) {
    Target target = targetsByChild.get(childIndex);
    if (target == null) {
      return children.get(childIndex);
    }
    Map<String, InputEstimate> availableInputs = estimateFileInputs();
    for (BroadcastInput input : finishedChildren) {
      // Whether any other child has finished depends on timing.
      if (target.dependencies.contains(input.name())) {
        availableInputs.put(
            input.name(), getEstimate(input.name()).withRowCount((double) input.rowCount()));
      }
    }
    DynamicFilterMetricsExec.Builder report = new DynamicFilterMetricsExec.Builder();
    List<DynamicFilter> filters = new ArrayList<>();
    for (InputKeyPlanner.KeySource source : target.planner.planKeySources(availableInputs)) {
      Optional<FilterColumn> column = target.child.findColumn(source.columnIndex());
      try {
        column.ifPresent(value -> filters.add(createFilter(value, source, finishedChildren)));
      } catch (UnsupportedPushdownException e) {
        report.recordSkipped(column.orElseThrow().getName(), e.getReason());
      }
    }
    DynamicFilterMetricsExec result =
        (DynamicFilterMetricsExec)
            RemoteDynamicFiltering.from(target.child.exec())
                .orElseThrow()
                .applyFilters(filters, report);
    explainLines.addAll(result.getStats().lines());
    if (result.getStats().counts().isEmpty()) {
      return target.child.plan();
    }
    RemoteChild filteredCopy = target.child.withScan((BatchScanExec) result.getScan());
    filteredCopies.put(target.child, filteredCopy);
    return filteredCopy.plan();
  }

  /** Reports the metrics of the filtered scans, which must have finished. */
  void reportMetrics() {
    filteredCopies.forEach(RemoteChild::copyMetrics);
  }

  List<String> getExplainLines() {
    return explainLines;
  }

  private Optional<Target> planTarget(
      RemoteChild child, String name, Map<String, InputEstimate> smallerInputs) {
    if (!RemoteScanEstimates.benefitsFromFilter(child.scan())) {
      return Optional.empty();
    }
    return InputKeyPlanner.create(
            fragment.relation(),
            name,
            RemoteScanEstimates.estimateFetchCost(child.scan()),
            child::estimateDistinctCount)
        .flatMap(planner -> {
          Set<String> supplyingInputs = planner.findSupplyingInputs(smallerInputs);
          Set<String> dependencies =
              supplyingInputs.stream()
                  .filter(fragment.childEstimates()::containsKey)
                  .collect(Collectors.toSet());
          return supplyingInputs.isEmpty()
              ? Optional.empty()
              : Optional.of(new Target(child, planner, dependencies));
        });
  }

  private DynamicFilter createFilter(
      FilterColumn column,
      InputKeyPlanner.KeySource source,
      Collection<BroadcastInput> childInputs) {
    List<InternalRow> keys = collectKeys(source, childInputs);
    Expression key = new BoundReference(0, getKeyType(source), true);
    Domain domain =
        DomainCollector.collect(
                keys.iterator(),
                List.of(RangeExpressions.equalTo(key, false).bind(List.of(), column)))
            .get(0);
    return new DynamicFilter(
        column, keys.size(), () -> domain, () -> domain, ScanToJoinPath.DIRECT);
  }

  private List<InternalRow> collectKeys(
      InputKeyPlanner.KeySource source, Collection<BroadcastInput> childInputs) {
    new SqlWriter(DuckDbDialect.INSTANCE).requireExact(source.keys());
    String sql = DuckDbDialect.writeSql(source.keys());
    List<InternalRow> keys = keysBySql.get(sql);
    if (keys == null) {
      try {
        keys =
            keyReader.collectRows(
                source.keys(),
                sql + " LIMIT " + (source.maxKeyCount() + 1),
                new StructType().add("key", getKeyType(source)),
                childInputs);
      } catch (NativeEngineException e) {
        // The fragment may never evaluate the row that failed. If it does, it fails too.
        throw new UnsupportedPushdownException("the query for the keys failed");
      }
      UnsupportedPushdownException.throwUnless(
          keys.size() <= source.maxKeyCount(),
          "the other side has more than " + source.maxKeyCount() + " distinct keys");
      keysBySql.put(sql, keys);
    }
    return keys;
  }

  private static DataType getKeyType(InputKeyPlanner.KeySource source) {
    return SparkTypes.toSpark(source.keys().fields().get(0).type());
  }

  private InputEstimate getEstimate(String childName) {
    return Objects.requireNonNull(fragment.childEstimates().get(childName));
  }

  private Map<String, InputEstimate> estimateFileInputs() {
    Map<String, InputEstimate> estimates = new HashMap<>();
    for (FileInput input : fragment.fileInputs()) {
      estimates.put(input.name(), new InputEstimate((double) input.getRowCount(), 1));
    }
    return estimates;
  }
}
