package dev.sluice.vectorized.pruning;

import dev.sluice.ir.Relation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses the queries for the dynamic filters of one input that a fragment fetches from a source. A
 * query reads files, and inputs that have already been fetched.
 */
public final class InputKeyPlanner {
  // The costs are in microseconds of processor time.
  private static final double SCANNED_ROW_COST = 0.02;
  private static final double KEY_COST = 3;

  /**
   * A reducer that costs at most this fraction of the fetch is tried without the other reducers.
   */
  private static final double MAX_CHEAP_SCAN_RATIO = 0.1;

  private static final double MAX_SELECTIVITY = 0.7;
  private static final double MIN_SIMILAR_SAVING_RATIO = 0.6;

  /**
   * A filter can be less selective than estimated, so it never excludes a very cheap second one.
   */
  private static final double MIN_REMAINING_COST_RATIO = 0.05;

  /** An unfiltered table often has every key, even if the estimated distinct count is higher. */
  private static final double UNFILTERED_SELECTIVITY = 0.5;

  private final JoinGraph graph;
  private final double fetchCost;
  private final IntToDoubleFunction distinctCounts;

  /**
   * A query for a superset of the values of one column that can affect the fragment's result.
   *
   * @param maxKeyCount the number of keys above which they cost more than they save
   */
  public record KeySource(int columnIndex, Relation keys, long maxKeyCount) {}

  private record Candidate(
      int columnIndex, SemiJoinTree tree, double keyCount, double selectivity) {
    double estimateSaving(double fetchCost) {
      return fetchCost * (1 - selectivity)
          - keyCount * KEY_COST
          - tree.scannedRowCount() * SCANNED_ROW_COST;
    }
  }

  private InputKeyPlanner(JoinGraph graph, double fetchCost, IntToDoubleFunction distinctCounts) {
    this.graph = graph;
    this.fetchCost = fetchCost;
    this.distinctCounts = distinctCounts;
  }

  /**
   * Returns empty if no filter can apply to the input {@code inputName} of {@code relation}.
   *
   * @param fetchCost the cost of fetching the unfiltered input, in microseconds
   * @param distinctCounts maps the index of a column to the number of distinct values in its table
   */
  public static Optional<InputKeyPlanner> create(
      Relation relation, String inputName, double fetchCost, IntToDoubleFunction distinctCounts) {
    return JoinGraph.of(relation, inputName)
        .map(graph -> new InputKeyPlanner(graph, fetchCost, distinctCounts));
  }

  /**
   * Returns the inputs that are worth waiting for, or empty if no filter is. Their actual sizes
   * then decide between the filters whose estimated savings are similar.
   */
  public Set<String> findSupplyingInputs(Map<String, InputEstimate> estimates) {
    List<Candidate> candidates = findCandidates(estimates);
    double maxSaving =
        candidates.stream()
            .mapToDouble(candidate -> candidate.estimateSaving(fetchCost))
            .max()
            .orElse(0);
    return Stream.concat(
            planKeySources(estimates).stream().map(KeySource::keys),
            candidates.stream()
                .filter(candidate ->
                    maxSaving > 0
                        && candidate.estimateSaving(fetchCost)
                            >= MIN_SIMILAR_SAVING_RATIO * maxSaving)
                .map(this::selectKeys))
        .flatMap(keys -> keys.collectTableNames().stream())
        .collect(Collectors.toSet());
  }

  /** Returns at most one source for each column. They read only {@code availableInputs}. */
  public List<KeySource> planKeySources(Map<String, InputEstimate> availableInputs) {
    List<Candidate> candidates = findCandidates(availableInputs);
    List<KeySource> sources = new ArrayList<>();
    double remainingCost = fetchCost;
    while (true) {
      double cost = remainingCost;
      Optional<Candidate> best =
          candidates.stream()
              .filter(candidate -> candidate.estimateSaving(cost) > 0)
              .max(Comparator.comparingDouble(candidate -> candidate.estimateSaving(cost)));
      if (best.isEmpty()) {
        return List.copyOf(sources);
      }
      int columnIndex = best.get().columnIndex;
      sources.add(new KeySource(columnIndex, selectKeys(best.get()), (long) (cost / KEY_COST)));
      remainingCost =
          Math.max(remainingCost * best.get().selectivity, MIN_REMAINING_COST_RATIO * fetchCost);
      candidates.removeIf(candidate -> candidate.columnIndex == columnIndex);
    }
  }

  private Relation selectKeys(Candidate candidate) {
    return candidate.tree.selectKeys(graph.getTargetVariables().get(candidate.columnIndex));
  }

  private List<Candidate> findCandidates(Map<String, InputEstimate> availableInputs) {
    List<SemiJoinTree> leaves =
        graph.getNodes().stream()
            .flatMap(node -> SemiJoinTree.createLeaf(node, availableInputs).stream())
            .toList();
    List<SemiJoinTree> cheapLeaves =
        leaves.stream()
            .filter(leaf ->
                leaf.scannedRowCount() * SCANNED_ROW_COST <= MAX_CHEAP_SCAN_RATIO * fetchCost)
            .toList();
    List<Candidate> candidates = new ArrayList<>();
    for (int columnIndex = 0; columnIndex < graph.getTargetVariables().size(); columnIndex++) {
      int variable = graph.getTargetVariables().get(columnIndex);
      for (SemiJoinTree root : leaves) {
        if (!root.node().variables().contains(variable)) {
          continue;
        }
        double distinctCount = distinctCounts.applyAsDouble(columnIndex);
        for (List<SemiJoinTree> reducers : List.of(cheapLeaves, leaves)) {
          List<SemiJoinTree> unusedLeaves = new ArrayList<>(reducers);
          unusedLeaves.remove(root);
          SemiJoinTree tree = root.addReducers(unusedLeaves, variable);
          double selectivity =
              Math.max(
                  tree.rowCount() / distinctCount,
                  tree.selectivity() <= InputEstimate.MAX_SELECTIVE_FRACTION
                      ? 0
                      : UNFILTERED_SELECTIVITY);
          if (selectivity <= MAX_SELECTIVITY) {
            candidates.add(new Candidate(columnIndex, tree, tree.rowCount(), selectivity));
          }
        }
      }
    }
    return candidates;
  }
}
