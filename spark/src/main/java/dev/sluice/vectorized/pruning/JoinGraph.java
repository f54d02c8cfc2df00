package dev.sluice.vectorized.pruning;

import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * The equalities that a row of one input, the target, must satisfy to affect a relation's result.
 * Equal fields share a variable. For such a row, the variables have values that occur together in a
 * row of each {@link Node} that is connected to the target.
 *
 * <p>An operator that needs all rows of the target, such as a limit, returns new variables, which
 * disconnects the target from the joins above it.
 */
final class JoinGraph {
  private final List<Node> nodes = new ArrayList<>();
  private final Set<Relation> targetAncestors = Collections.newSetFromMap(new IdentityHashMap<>());

  /** The variables are a union-find structure. */
  private final List<Integer> parentVariables = new ArrayList<>();

  private final String targetName;
  private List<Integer> targetVariables = List.of();

  /**
   * A filtered table or aggregate that does not read the target, with a variable for each field.
   */
  record Node(Relation relation, List<Integer> variables) {}

  private JoinGraph(String targetName) {
    this.targetName = targetName;
  }

  /** Returns empty unless {@code relation} scans the input {@code targetName} exactly once. */
  static Optional<JoinGraph> of(Relation relation, String targetName) {
    JoinGraph graph = new JoinGraph(targetName);
    if (graph.markTargetAncestors(relation) != 1 || relation.containsLateralJoin()) {
      return Optional.empty();
    }
    graph.visit(relation);
    graph.nodes.replaceAll(node -> new Node(node.relation, graph.findRoots(node.variables)));
    graph.targetVariables = graph.findRoots(graph.targetVariables);
    return Optional.of(graph);
  }

  List<Node> getNodes() {
    return nodes;
  }

  /** Returns the variable of each column of the target. */
  List<Integer> getTargetVariables() {
    return targetVariables;
  }

  /** Returns the number of scans of the target in {@code relation}. */
  private int markTargetAncestors(Relation relation) {
    int scanCount =
        relation instanceof Relation.Table table && table.table().name().equals(targetName)
            ? 1
            : relation.getChildren().stream().mapToInt(this::markTargetAncestors).sum();
    if (scanCount > 0) {
      targetAncestors.add(relation);
    }
    return scanCount;
  }

  /** Returns the variable of each field of {@code relation}, by id. */
  private Map<Long, Integer> visit(Relation relation) {
    Map<Long, Integer> inheritedVariables = visitOperator(relation);
    if (targetVariables.isEmpty()) {
      relation.getSubqueries().stream().filter(targetAncestors::contains).forEach(this::visit);
    }
    Map<Long, Integer> variables = new HashMap<>();
    for (Field field : relation.fields()) {
      variables.put(
          field.id(),
          Objects.requireNonNullElseGet(inheritedVariables.get(field.id()), this::createVariable));
    }
    return variables;
  }

  /** Returns the variables of those fields that have the value of an input's field. */
  private Map<Long, Integer> visitOperator(Relation relation) {
    if (relation instanceof Relation.Table) {
      return addNode(relation);
    } else if (relation instanceof Relation.Filter filter) {
      return visitFilter(filter);
    } else if (relation instanceof Relation.Project project) {
      return mapColumns(project.columns(), visit(project.input()));
    } else if (relation instanceof Relation.Aggregate aggregate) {
      return mapColumns(aggregate.keys(), visit(aggregate.input()));
    } else if (relation instanceof Relation.Sort sort) {
      return visit(sort.input());
    } else if (relation instanceof Relation.Join join && join.kind() != Relation.Join.Kind.FULL) {
      return visitJoin(join);
    }
    relation.inputs().stream().filter(targetAncestors::contains).forEach(this::visit);
    return relation instanceof Relation.Union && !targetAncestors.contains(relation)
        ? addNode(relation)
        : Map.of();
  }

  private Map<Long, Integer> visitFilter(Relation.Filter filter) {
    List<Scalar> conjuncts = filter.condition().getConjuncts();
    List<Scalar> selectiveConjuncts =
        conjuncts.stream()
            .filter(conjunct -> conjunct.getSubqueries().isEmpty())
            .filter(conjunct -> !isCall(conjunct, Operator.IS_NOT_NULL))
            .toList();
    boolean isNode =
        !selectiveConjuncts.isEmpty()
            && !targetAncestors.contains(filter.input())
            && !(findSource(filter) instanceof Relation.Join);
    Map<Long, Integer> variables =
        isNode
            ? addNode(
                new Relation.Filter(filter.input(), Scalar.createConjunction(selectiveConjuncts)))
            : visit(filter.input());
    for (Scalar conjunct : conjuncts) {
      if (conjunct instanceof Scalar.Exists exists) {
        addEqualities(exists.condition(), variables, visit(exists.relation()));
      } else if (conjunct instanceof Scalar.Call call
          && call.op() == Operator.NOT
          && call.getArg(0) instanceof Scalar.Exists exists
          && targetAncestors.contains(exists.relation())) {
        addEqualities(exists.condition(), variables, visit(exists.relation()));
      }
    }
    return variables;
  }

  /** Returns the first operator in {@code relation} that is not a filter or a projection. */
  static Relation findSource(Relation relation) {
    return relation instanceof Relation.Filter || relation instanceof Relation.Project
        ? findSource(relation.inputs().get(0))
        : relation;
  }

  /**
   * The side that an outer join pads with NULLs restricts no other input, and no operator above
   * restricts it: removing one of its rows could add a padded row to the result.
   */
  private Map<Long, Integer> visitJoin(Relation.Join join) {
    boolean isRightOuter = join.kind() == Relation.Join.Kind.RIGHT;
    boolean isInner = join.kind() == Relation.Join.Kind.INNER;
    Relation otherSide = isRightOuter ? join.left() : join.right();
    Map<Long, Integer> variables = visit(isRightOuter ? join.right() : join.left());
    if (isInner || targetAncestors.contains(otherSide)) {
      Map<Long, Integer> otherVariables = visit(otherSide);
      addEqualities(join.condition(), variables, otherVariables);
      if (isInner) {
        variables.putAll(otherVariables);
      }
    }
    return variables;
  }

  private void addEqualities(
      Scalar condition, Map<Long, Integer> firstSide, Map<Long, Integer> secondSide) {
    for (Scalar conjunct : condition.getConjuncts()) {
      if (isCall(conjunct, Operator.EQUAL)) {
        List<Integer> operands =
            conjunct.getChildren().stream()
                .flatMap(operand -> FieldLineage.findFieldId(operand).stream())
                // A table in its own subquery has the same ids on both sides.
                .filter(id -> firstSide.containsKey(id) != secondSide.containsKey(id))
                .map(id -> (firstSide.containsKey(id) ? firstSide : secondSide).get(id))
                .toList();
        if (operands.size() == 2) {
          parentVariables.set(findRoot(operands.get(0)), findRoot(operands.get(1)));
        }
      }
    }
  }

  private static boolean isCall(Scalar scalar, Operator operator) {
    return scalar instanceof Scalar.Call call && call.op() == operator;
  }

  private static Map<Long, Integer> mapColumns(
      List<NamedScalar> columns, Map<Long, Integer> inputVariables) {
    Map<Long, Integer> variables = new HashMap<>();
    for (NamedScalar column : columns) {
      FieldLineage.findFieldId(column.value())
          .map(inputVariables::get)
          .ifPresent(variable -> variables.put(column.field().id(), variable));
    }
    return variables;
  }

  private Map<Long, Integer> addNode(Relation relation) {
    Map<Long, Integer> variablesById = new HashMap<>();
    List<Integer> variables =
        relation.fields().stream()
            .map(field -> variablesById.computeIfAbsent(field.id(), id -> createVariable()))
            .toList();
    if (targetAncestors.contains(relation)) {
      targetVariables = variables;
    } else if (RepeatableRelations.isRepeatable(relation)) {
      nodes.add(new Node(relation, variables));
    }
    return variablesById;
  }

  private int createVariable() {
    parentVariables.add(parentVariables.size());
    return parentVariables.size() - 1;
  }

  private int findRoot(int variable) {
    int parent = parentVariables.get(variable);
    return parent == variable ? variable : findRoot(parent);
  }

  private List<Integer> findRoots(List<Integer> variables) {
    return variables.stream().map(this::findRoot).toList();
  }
}
