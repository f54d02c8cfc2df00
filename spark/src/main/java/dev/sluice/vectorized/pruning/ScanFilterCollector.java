package dev.sluice.vectorized.pruning;

import dev.sluice.interop.CatalystUtils;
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
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Pushes the dynamic filters of a relation's joins and subqueries down to its scans. A row that
 * fails a filter cannot affect the result, and neither can a row that is derived from it.
 *
 * <p>Each join filters only one side. Pruning leaves incomplete groups below an aggregate, and
 * those of two pruned sides could match each other.
 */
final class ScanFilterCollector {
  /** The value of the field {@code fieldId} must match {@code keys}. */
  record FieldFilter(long fieldId, JoinKeys keys) {}

  record Scan(Relation.Table table, List<FieldFilter> filters, Optional<TopNScan> topN) {}

  private final Map<String, Long> rowCounts;
  private final Predicate<String> isPrunable;
  private final List<Scan> scans = new ArrayList<>();

  private ScanFilterCollector(Map<String, Long> rowCounts, Predicate<String> isPrunable) {
    this.rowCounts = rowCounts;
    this.isPrunable = isPrunable;
  }

  /** Returns every scan. {@code rowCounts} and {@code isPrunable} accept the name of an input. */
  static List<Scan> collectScans(
      Relation relation, Map<String, Long> rowCounts, Predicate<String> isPrunable) {
    ScanFilterCollector collector = new ScanFilterCollector(rowCounts, isPrunable);
    collector.visit(relation, List.of());
    return collector.scans;
  }

  private void visit(Relation relation, List<FieldFilter> filters) {
    Optional<TopNScan> topN = TopNScan.of(relation);
    if (topN.isPresent()) {
      scans.add(new Scan(topN.get().table(), List.of(), topN));
      return;
    }
    if (relation instanceof Relation.Filter filter) {
      visitFilter(filter, filters);
      return;
    }
    if (relation instanceof Relation.Project project) {
      project.getScalars().forEach(scalar -> visitSubqueries(scalar, project.input()));
      visit(project.input(), pushThrough(project.columns(), filters));
      return;
    }
    relation.getScalars().forEach(this::visitUnfilteredSubqueries);
    if (relation instanceof Relation.Table table) {
      scans.add(new Scan(table, filters, Optional.empty()));
    } else if (relation instanceof Relation.Join join) {
      visitJoin(join, filters);
    } else if (relation instanceof Relation.Aggregate aggregate) {
      visit(aggregate.input(), pushThrough(aggregate.keys(), filters));
    } else if (relation instanceof Relation.Sort sort) {
      visit(sort.input(), filters);
    } else if (relation instanceof Relation.Union union) {
      for (Relation input : union.inputs()) {
        visit(
            input,
            mapFields(
                filters,
                id -> Optional.of(input.fields().get(FieldLineage.getFieldIndex(union, id)).id())));
      }
    } else {
      // A limit, a sample or a window needs all rows of its input.
      relation.inputs().forEach(input -> visit(input, List.of()));
    }
  }

  private void visitJoin(Relation.Join join, List<FieldFilter> filters) {
    boolean isInner = join.kind() == Relation.Join.Kind.INNER;
    boolean isLeftOuter = join.kind() == Relation.Join.Kind.LEFT;
    boolean isRightOuter = join.kind() == Relation.Join.Kind.RIGHT;
    boolean isLeftCreation = isInner ? isCreationSide(join.left(), join.right()) : isLeftOuter;
    for (boolean isLeft : List.of(true, false)) {
      Relation side = isLeft ? join.left() : join.right();
      List<FieldFilter> sideFilters = new ArrayList<>();
      if (isInner) {
        sideFilters.addAll(retainFields(addEqualFields(filters, join.condition()), side));
      } else if (isLeft ? isLeftOuter : isRightOuter) {
        sideFilters.addAll(retainFields(filters, side));
      }
      if (isLeft != isLeftCreation && join.kind() != Relation.Join.Kind.FULL) {
        sideFilters.addAll(
            createJoinFilters(join.condition(), side, isLeft ? join.right() : join.left()));
      }
      visit(side, sideFilters);
    }
  }

  private void visitFilter(Relation.Filter filter, List<FieldFilter> filters) {
    List<Scalar> conjuncts = filter.condition().getConjuncts();
    List<Scalar> simpleConjuncts =
        conjuncts.stream().filter(conjunct -> conjunct.getSubqueries().isEmpty()).toList();
    Relation outerRows =
        simpleConjuncts.isEmpty()
            ? filter.input()
            : new Relation.Filter(filter.input(), Scalar.createConjunction(simpleConjuncts));
    List<FieldFilter> inputFilters = new ArrayList<>(filters);
    for (Scalar conjunct : conjuncts) {
      if (!(conjunct instanceof Scalar.Exists exists)) {
        visitSubqueries(conjunct, outerRows);
        continue;
      }
      List<FieldFilter> innerFilters =
          new ArrayList<>(
              retainFields(mapToEqualFields(filters, exists.condition()), exists.relation()));
      if (isCreationSide(outerRows, exists.relation())) {
        innerFilters.addAll(createJoinFilters(exists.condition(), exists.relation(), outerRows));
      } else {
        inputFilters.addAll(createJoinFilters(exists.condition(), outerRows, exists.relation()));
      }
      visitUnfilteredSubqueries(exists.condition());
      visit(exists.relation(), innerFilters);
    }
    if (simpleConjuncts.size() < conjuncts.size()) {
      inputFilters.addAll(
          createFilters(
              filter.condition(),
              filter.input(),
              new Relation.Sequence(new Field(CatalystUtils.newExprId(), "row", ScalarType.INT), 1),
              bound -> bound.getReferencedIds().isEmpty() && !bound.getSubqueries().isEmpty()));
    }
    visit(filter.input(), inputFilters);
  }

  /** Wherever an EXISTS occurs, an inner row that matches no outer row has no effect. */
  private void visitSubqueries(Scalar scalar, Relation outerRows) {
    if (scalar instanceof Scalar.Exists exists) {
      visitUnfilteredSubqueries(exists.condition());
      visit(exists.relation(), createJoinFilters(exists.condition(), exists.relation(), outerRows));
    } else if (scalar instanceof Scalar.Subquery subquery) {
      visit(subquery.relation(), List.of());
    } else {
      scalar.getChildren().forEach(child -> visitSubqueries(child, outerRows));
    }
  }

  private void visitUnfilteredSubqueries(Scalar scalar) {
    scalar.getSubqueries().forEach(subquery -> visit(subquery, List.of()));
  }

  /** If only the side with the better estimate can be pruned, a small other side supplies keys. */
  private boolean isCreationSide(Relation first, Relation second) {
    boolean prefersFirst = estimate(first).isBetterCreationSideThan(estimate(second));
    Relation creationSide = prefersFirst ? first : second;
    Relation applicationSide = prefersFirst ? second : first;
    boolean swapsSides =
        estimate(applicationSide).isSmall()
            && !hasPrunableScan(applicationSide)
            && hasPrunableScan(creationSide);
    return prefersFirst != swapsSides;
  }

  private boolean hasPrunableScan(Relation side) {
    return side.collectTableNames().stream().anyMatch(isPrunable);
  }

  private SideEstimate estimate(Relation side) {
    return SideEstimate.of(side, rowCounts);
  }

  private List<FieldFilter> createJoinFilters(
      Scalar condition, Relation applicationSide, Relation creationSide) {
    // An outer or anti join determines its creation side, however large that side is.
    SideEstimate creation = estimate(creationSide);
    SideEstimate application = estimate(applicationSide);
    if (!creation.isSmall()
        && creation.inputRowCount() > application.inputRowCount()
        && application.isBetterCreationSideThan(creation)) {
      return List.of();
    }
    Set<Long> creationIds = FieldLineage.getFieldIds(creationSide);
    Set<Long> applicationIds = FieldLineage.getFieldIds(applicationSide);
    // A table in its own subquery has the same ids on both sides.
    if (condition.getReferencedIds().stream()
        .anyMatch(id -> creationIds.contains(id) && applicationIds.contains(id))) {
      return List.of();
    }
    return createFilters(
        condition,
        applicationSide,
        creationSide,
        bound ->
            !bound.getReferencedIds().isEmpty()
                && creationIds.containsAll(bound.getReferencedIds()));
  }

  /** Returns the filters of the conjuncts that compare a field with an {@code isBound} value. */
  private static List<FieldFilter> createFilters(
      Scalar condition,
      Relation applicationSide,
      Relation creationSide,
      Predicate<Scalar> isBound) {
    Set<Long> applicationIds = FieldLineage.getFieldIds(applicationSide);
    List<FieldFilter> filters = new ArrayList<>();
    for (Scalar conjunct : condition.getConjuncts()) {
      if (!(conjunct instanceof Scalar.Call call) || call.args().size() != 2) {
        continue;
      }
      for (int i = 0; i < 2; i++) {
        Scalar bound = call.getArg(1 - i);
        Optional<Long> fieldId =
            FieldLineage.findFieldId(call.getArg(i)).filter(applicationIds::contains);
        if (fieldId.isPresent() && isBound.test(bound)) {
          createKeys(i == 0 ? call.op() : call.op().swapOperands(), bound, creationSide)
              .ifPresent(keys -> mergeOrAdd(filters, new FieldFilter(fieldId.get(), keys)));
        }
      }
    }
    return filters;
  }

  private static Optional<JoinKeys> createKeys(Operator op, Scalar bound, Relation creationSide) {
    return Optional.ofNullable(
        switch (op) {
          case EQUAL, NULL_SAFE_EQUAL ->
              new JoinKeys(creationSide, bound, bound, op == Operator.NULL_SAFE_EQUAL);
          case GREATER, GREATER_OR_EQUAL -> new JoinKeys(creationSide, bound, null, false);
          case LESS, LESS_OR_EQUAL -> new JoinKeys(creationSide, null, bound, false);
          default -> null;
        });
  }

  /** A lower and an upper bound of one field form one range for each row. */
  private static void mergeOrAdd(List<FieldFilter> filters, FieldFilter filter) {
    for (int i = 0; i < filters.size(); i++) {
      JoinKeys lower = filter.keys.upper() == null ? filter.keys : filters.get(i).keys;
      JoinKeys upper = filter.keys.upper() == null ? filters.get(i).keys : filter.keys;
      if (filters.get(i).fieldId == filter.fieldId
          && lower.upper() == null
          && upper.lower() == null) {
        filters.set(
            i,
            new FieldFilter(
                filter.fieldId,
                new JoinKeys(lower.creationSide(), lower.lower(), upper.upper(), false)));
        return;
      }
    }
    filters.add(filter);
  }

  private static List<FieldFilter> addEqualFields(List<FieldFilter> filters, Scalar condition) {
    return Stream.concat(filters.stream(), mapToEqualFields(filters, condition).stream()).toList();
  }

  /** Returns the filters that apply to the other operand of an equality in {@code condition}. */
  private static List<FieldFilter> mapToEqualFields(List<FieldFilter> filters, Scalar condition) {
    List<FieldFilter> result = new ArrayList<>();
    for (Scalar conjunct : condition.getConjuncts()) {
      if (conjunct instanceof Scalar.Call call
          && call.op() == Operator.EQUAL
          && call.getArg(0) instanceof Scalar.ColumnRef left
          && call.getArg(1) instanceof Scalar.ColumnRef right) {
        result.addAll(
            mapFields(filters, id -> Optional.of(right.id()).filter(unused -> id == left.id())));
        result.addAll(
            mapFields(filters, id -> Optional.of(left.id()).filter(unused -> id == right.id())));
      }
    }
    return result;
  }

  private static List<FieldFilter> retainFields(List<FieldFilter> filters, Relation relation) {
    Set<Long> fieldIds = FieldLineage.getFieldIds(relation);
    return filters.stream().filter(filter -> fieldIds.contains(filter.fieldId)).toList();
  }

  private static List<FieldFilter> pushThrough(
      List<NamedScalar> columns, List<FieldFilter> filters) {
    return mapFields(
        filters, id -> FieldLineage.findDefinition(columns, id).flatMap(FieldLineage::findFieldId));
  }

  private static List<FieldFilter> mapFields(
      List<FieldFilter> filters, Function<Long, Optional<Long>> mapper) {
    return filters.stream()
        .flatMap(filter ->
            mapper.apply(filter.fieldId).map(id -> new FieldFilter(id, filter.keys)).stream())
        .toList();
  }
}
