package dev.sluice.vectorized.pruning;

import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * One node of a {@link JoinGraph}, reduced by semi joins with the nodes that are estimated to
 * remove some of its rows. Omitting a node only adds rows.
 *
 * @param selectivity the fraction of the rows of the node's table that remain
 * @param scannedRowCount the number of rows that the engine reads for the whole tree
 */
record SemiJoinTree(
    JoinGraph.Node node,
    List<SemiJoinTree> reducers,
    double rowCount,
    double selectivity,
    double scannedRowCount) {

  /** HAVING usually selects outliers. */
  private static final double HAVING_SELECTIVITY = 0.01;

  /** Returns the tree of {@code node} alone, or empty if one of its inputs has no estimate. */
  static Optional<SemiJoinTree> createLeaf(JoinGraph.Node node, Map<String, InputEstimate> inputs) {
    List<String> names = node.relation().collectTableNames();
    if (names.isEmpty() || !inputs.keySet().containsAll(names)) {
      return Optional.empty();
    }
    List<InputEstimate> estimates = names.stream().map(inputs::get).toList();
    double scannedRowCount = estimates.stream().mapToDouble(InputEstimate::rowCount).sum();
    Relation source = JoinGraph.findSource(node.relation());
    double selectivity =
        source instanceof Relation.Aggregate
            ? HAVING_SELECTIVITY
            : CardinalityEstimator.estimateFilterSelectivity(node.relation());
    return Optional.of(
        new SemiJoinTree(
            node,
            List.of(),
            scannedRowCount * selectivity,
            selectivity
                * estimates.stream().mapToDouble(InputEstimate::retainedFraction).max().orElse(1),
            scannedRowCount));
  }

  /**
   * Returns this leaf with its reducers.
   *
   * @param unusedLeaves the leaves that can join the tree. This method removes those that it visits
   * @param keyVariable the variable whose values the tree supplies, which joins no reducer
   */
  SemiJoinTree addReducers(List<SemiJoinTree> unusedLeaves, int keyVariable) {
    Predicate<SemiJoinTree> isNeighbor =
        leaf ->
            leaf.node.variables().stream()
                .anyMatch(variable -> variable != keyVariable && canJoin(leaf, variable));
    List<SemiJoinTree> neighbors = unusedLeaves.stream().filter(isNeighbor).toList();
    unusedLeaves.removeIf(isNeighbor);
    List<SemiJoinTree> newReducers = new ArrayList<>();
    double retainedFraction = 1;
    double totalScannedRowCount = scannedRowCount;
    for (SemiJoinTree neighbor : neighbors) {
      SemiJoinTree reducer = neighbor.addReducers(unusedLeaves, keyVariable);
      // A much larger side references each row of this one many times, so few rows lose all
      // matches.
      if (reducer.selectivity <= InputEstimate.MAX_SELECTIVE_FRACTION
          && reducer.rowCount * selectivity < rowCount) {
        newReducers.add(reducer);
        retainedFraction *=
            Math.max(reducer.selectivity, reducer.rowCount * selectivity / rowCount);
        totalScannedRowCount += reducer.scannedRowCount;
      }
    }
    return new SemiJoinTree(
        node,
        List.copyOf(newReducers),
        rowCount * retainedFraction,
        selectivity * retainedFraction,
        totalScannedRowCount);
  }

  /** Returns the distinct values of {@code variable}. */
  Relation selectKeys(int variable) {
    Relation rows = toRelation();
    Field key = rows.fields().get(node.variables().indexOf(variable));
    return new Relation.Aggregate(rows, List.of(copyField(key)), List.of());
  }

  /** The fields match the node's by position. They have new ids, because a table can repeat. */
  private Relation toRelation() {
    Relation rows =
        new Relation.Project(
            node.relation(),
            node.relation().fields().stream().map(SemiJoinTree::copyField).toList());
    List<Scalar> conditions = new ArrayList<>();
    for (SemiJoinTree reducer : reducers) {
      Relation reducerRows = reducer.toRelation();
      List<Scalar> equalities = new ArrayList<>();
      for (int variable : node.variables()) {
        if (canJoin(reducer, variable)) {
          ScalarType type = findCommonType(reducer, variable).orElseThrow();
          equalities.add(
              Scalar.createPredicate(
                  Operator.EQUAL,
                  castField(rows, variable, type),
                  reducer.castField(reducerRows, variable, type)));
        }
      }
      conditions.add(new Scalar.Exists(reducerRows, Scalar.createConjunction(equalities)));
    }
    return conditions.isEmpty()
        ? rows
        : new Relation.Filter(rows, Scalar.createConjunction(conditions));
  }

  private Scalar castField(Relation rows, int variable, ScalarType type) {
    return Scalar.createCast(
        rows.fields().get(node.variables().indexOf(variable)).toRef(), type, ArithmeticMode.ANSI);
  }

  private static NamedScalar copyField(Field field) {
    return new NamedScalar(
        new Field(CatalystUtils.newExprId(), field.name(), field.type()), field.toRef());
  }

  private boolean canJoin(SemiJoinTree other, int variable) {
    return node.variables().contains(variable)
        && other.node.variables().contains(variable)
        && findCommonType(other, variable).isPresent();
  }

  private Optional<ScalarType> findCommonType(SemiJoinTree other, int variable) {
    ScalarType type = getType(variable);
    ScalarType otherType = other.getType(variable);
    if (type.equals(otherType)) {
      return Optional.of(type);
    }
    return Optional.of(ScalarType.LONG)
        .filter(unused -> type.isIntegral() && otherType.isIntegral());
  }

  private ScalarType getType(int variable) {
    return node.relation().fields().get(node.variables().indexOf(variable)).type();
  }
}
