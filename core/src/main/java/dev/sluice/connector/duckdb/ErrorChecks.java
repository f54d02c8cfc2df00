package dev.sluice.connector.duckdb;

import dev.sluice.cost.EquiJoinCondition;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes a statement raise every error that Spark raises. DuckDB evaluates an expression only where
 * the result needs it: it filters a scan by later conjuncts and by a join's keys, reorders joins,
 * and skips the other side of an empty join. In {@code 10 / b > 1 AND b <> 0}, it divides by no
 * zero.
 *
 * <p>No clause disables all of these optimizations, so the statement's own operators stay as they
 * are. An expression that can fail, and that the result does not need for every row, gets a
 * <em>check</em>: a query that hashes its value in each row for which Spark evaluates it. The
 * checks form a branch of a union that returns no row. The SQL writer computes an aggregate that a
 * check repeats only once.
 */
final class ErrorChecks {
  /** Each check can repeat most of the statement. */
  private static final int MAX_CHECK_COUNT = 100;

  // Spark's expression ids are not negative, and no other rewrite uses these.
  private static final Field HASH = new Field(Long.MIN_VALUE, "hash", ScalarType.LONG);
  private static final Field CHECK = new Field(Long.MIN_VALUE + 1, "error_check", ScalarType.LONG);
  private static final Relation SINGLE_ROW =
      new Relation.Sequence(new Field(Long.MIN_VALUE + 2, "n", ScalarType.INT), 1);

  private final FailureAnalysis failures;
  private final Set<Relation> checks = new LinkedHashSet<>();

  /** The engine filters a scan by the running cutoff of a top N, and reads other columns later. */
  private final Set<Relation> filteringSorts = Collections.newSetFromMap(new IdentityHashMap<>());

  /**
   * The part of a relation that the engine must compute for its consumers.
   *
   * @param allRows whether every row is needed, apart from those that a limit discards
   * @param fieldIds the fields that are needed in every row; empty unless {@code allRows}
   */
  private record Demand(boolean allRows, Set<Long> fieldIds) {
    static final Demand NONE = new Demand(false, Set.of());

    static Demand ofAllFields(Relation relation) {
      return NONE.addFields(relation.fields());
    }

    Demand addFields(List<Field> fields) {
      return new Demand(true, fieldIds).addIds(fields.stream().map(Field::id).toList());
    }

    Demand addIds(Collection<Long> ids) {
      Set<Long> allIds = new HashSet<>(fieldIds);
      allIds.addAll(ids);
      return allRows ? new Demand(true, allIds) : this;
    }

    boolean contains(Field field) {
      return fieldIds.contains(field.id());
    }
  }

  private ErrorChecks(Relation statement) {
    this.failures = new FailureAnalysis(statement);
  }

  /** Returns {@code statement} with its checks, or unchanged if it needs none. */
  static Relation addChecks(Relation statement) {
    ErrorChecks collector = new ErrorChecks(statement);
    collector.visitRelation(statement, Demand.ofAllFields(statement));
    return collector.checks.isEmpty() ? statement : collector.attachChecks(statement);
  }

  /** Returns the columns that {@code node} defines. */
  static List<NamedScalar> getColumns(Relation node) {
    if (node instanceof Relation.Aggregate aggregate) {
      return Stream.concat(aggregate.keys().stream(), aggregate.measures().stream()).toList();
    } else if (node instanceof Relation.Window window) {
      return window.columns().stream().map(Relation.Window.WindowColumn::column).toList();
    }
    return node instanceof Relation.Project project ? project.columns() : List.of();
  }

  /** A union does not preserve the order of its rows, so it is placed below the final sort. */
  private Relation attachChecks(Relation node) {
    if (node.isSorted() && node instanceof Relation.Unary unary) {
      return unary.withInput(
          node instanceof Relation.Sort
              ? appendBranch(unary.input())
              : attachChecks(unary.input()));
    }
    return appendBranch(node);
  }

  private Relation appendBranch(Relation rows) {
    Relation hashes = new Relation.Union(List.copyOf(checks), List.of(HASH));
    Scalar combinedHash = Scalar.createCall(Operator.BIT_OR, ScalarType.LONG, HASH.toRef());
    // No hash is negative, which the optimizer cannot prove.
    Relation noRows =
        new Relation.Filter(
            new Relation.Aggregate(
                hashes, List.of(), List.of(new NamedScalar(CHECK, combinedHash))),
            Scalar.createPredicate(
                Operator.LESS, CHECK.toRef(), Scalar.Literal.createPlaceholder(ScalarType.LONG)));
    List<NamedScalar> nulls =
        rows.fields().stream()
            .map(field -> new NamedScalar(field, new Scalar.Literal(null, field.type())))
            .toList();
    return new Relation.Union(List.of(rows, new Relation.Project(noRows, nulls)), rows.fields());
  }

  private void addCheck(Relation input, List<Scalar> values) {
    if (!values.isEmpty()) {
      Scalar hash = new Scalar.Call(Operator.HASH, values, ScalarType.LONG, ArithmeticMode.ANSI);
      checks.add(new Relation.Project(input, List.of(new NamedScalar(HASH, hash))));
      UnsupportedPushdownException.throwUnless(
          checks.size() <= MAX_CHECK_COUNT,
          "more than " + MAX_CHECK_COUNT + " operators or predicates can raise an error");
    }
  }

  private void visitRelation(Relation node, Demand demand) {
    if (node instanceof Relation.Filter filter) {
      if (filter.condition().getConjuncts().isEmpty()) {
        visitRelation(filter.input(), demand);
      } else {
        checkFilter(filter.input(), filter.condition().getConjuncts(), demand.allRows());
        visitRelation(filter.input(), Demand.NONE);
      }
    } else if (node instanceof Relation.Join join) {
      visitJoin(join, demand);
    } else if (node instanceof Relation.Union union) {
      union
          .inputs()
          .forEach(branch -> visitRelation(branch, getBranchDemand(union, branch, demand)));
    } else if (node instanceof Relation.Sort sort) {
      Demand sortDemand = filteringSorts.contains(sort) ? Demand.NONE : demand;
      Set<Long> keyIds = checkScalars(sort.input(), sort.getScalars(), sortDemand.allRows());
      visitRelation(sort.input(), sortDemand.addIds(keyIds));
    } else if (node instanceof Relation.Limit limit) {
      limit.input().findSort().filter(ErrorChecks::streamsFromScan).ifPresent(filteringSorts::add);
      visitRelation(limit.input(), demand);
    } else if (node instanceof Relation.Unary unary) {
      visitColumns(unary, checkOutput(unary, demand));
    }
  }

  /** Returns whether rows reach {@code node} before a scan below it has finished. */
  private static boolean streamsFromScan(Relation node) {
    return node instanceof Relation.Table
        || (!(node instanceof Relation.Aggregate || node instanceof Relation.Window)
            && node.inputs().stream().anyMatch(ErrorChecks::streamsFromScan));
  }

  private static Demand getBranchDemand(Relation.Union union, Relation branch, Demand demand) {
    List<Field> branchFields = branch.fields();
    return new Demand(demand.allRows(), Set.of())
        .addIds(
            IntStream.range(0, branchFields.size())
                .filter(i -> demand.contains(union.fields().get(i)))
                .mapToObj(i -> branchFields.get(i).id())
                .toList());
  }

  /** Checks the columns that can fail and that {@code demand} lacks, and returns the new demand. */
  private Demand checkOutput(Relation.Unary node, Demand demand) {
    // An aggregate's rows are few, so a check of all of them costs less than one of its input.
    boolean checksAllColumns = node instanceof Relation.Aggregate && computesFailure(node.input());
    List<Field> fields =
        getColumns(node).stream()
            .filter(column ->
                !demand.contains(column.field())
                    && !column.field().type().hasKind(ScalarType.Kind.ARRAY)
                    && (checksAllColumns || failures.containsFailure(column.value())))
            .map(NamedScalar::field)
            .toList();
    addCheck(node, fields.stream().<Scalar>map(Field::toRef).toList());
    return fields.isEmpty() ? demand : demand.addFields(fields);
  }

  /** Returns whether a projection that can fail reaches {@code node} without losing any row. */
  private boolean computesFailure(Relation node) {
    return !(node instanceof Relation.Filter || node instanceof Relation.Join)
        && (node.getScalars().stream().anyMatch(failures::containsFailure)
            || node.inputs().stream().anyMatch(this::computesFailure));
  }

  /** Visits a projection, an aggregate or a window. */
  private void visitColumns(Relation.Unary node, Demand demand) {
    CallCoverage coverage = new CallCoverage(failures);
    getColumns(node)
        .forEach(column -> coverage.addScalar(column.value(), demand.contains(column.field())));
    if (node instanceof Relation.Aggregate aggregate && demand.allRows()) {
      aggregate.keys().forEach(key -> coverage.addScalar(key.value(), true));
    }
    Demand inputDemand = new Demand(demand.allRows(), Set.of());
    if (node instanceof Relation.Window window) {
      window.partitionKeys().forEach(key -> coverage.addScalar(key, false));
      window.sortKeys().forEach(key -> coverage.addScalar(key.value(), false));
      inputDemand = demand;
    }
    checkCoverage(node.input(), coverage);
    visitRelation(node.input(), inputDemand.addIds(coverage.getEvaluatedIds()));
  }

  private void visitJoin(Relation.Join join, Demand demand) {
    Relation.Join.Kind kind = join.kind();
    checkJoinCondition(
        join.left(),
        join.right(),
        join.condition(),
        demand.allRows() && kind == Relation.Join.Kind.INNER);
    // Grouping sets are a cross join with a sequence.
    boolean preservesLeft =
        kind == Relation.Join.Kind.LEFT
            || (join.right() instanceof Relation.Sequence
                && join.condition().getConjuncts().isEmpty());
    visitRelation(join.left(), preservesLeft ? demand : Demand.NONE);
    visitRelation(join.right(), kind == Relation.Join.Kind.RIGHT ? demand : Demand.NONE);
  }

  /** Spark evaluates a key for each row of its side, and the rest for each pair with equal keys. */
  private void checkJoinCondition(
      Relation left, Relation right, Scalar condition, boolean needsAllRows) {
    EquiJoinCondition equiJoin = EquiJoinCondition.of(condition, right);
    checkScalars(left, equiJoin.outerKeys(), false);
    checkScalars(right, equiJoin.innerKeys(), false);
    List<Scalar> equalities = new ArrayList<>(condition.getConjuncts());
    equalities.removeAll(equiJoin.residualConjuncts());
    checkScalars(
        new Relation.Join(
            Relation.Join.Kind.INNER, left, right, Scalar.createConjunction(equalities)),
        List.of(Scalar.createConjunction(equiJoin.residualConjuncts())),
        needsAllRows);
  }

  /**
   * Checks each conjunct on the rows that pass the conjuncts before it in Spark's generated code.
   * That code applies a null check just before the first conjunct that references its column, or
   * else last. Spark applies EXISTS predicates afterwards, as joins.
   */
  private void checkFilter(Relation input, List<Scalar> conjuncts, boolean needsAllRows) {
    Set<Scalar> guards = new LinkedHashSet<>();
    List<Scalar> joinedConjuncts = new ArrayList<>();
    for (Scalar conjunct : conjuncts) {
      if (conjunct.collectNodes().stream().anyMatch(Scalar.Exists.class::isInstance)) {
        joinedConjuncts.add(conjunct);
      } else if (isDeferredNullCheck(conjunct)) {
        checkScalars(createFilter(input, guards), List.of(conjunct), false);
      } else {
        conjunct.collectNodes().stream()
            .filter(Scalar.ColumnRef.class::isInstance)
            .map(ref -> Scalar.createPredicate(Operator.IS_NOT_NULL, ref))
            .filter(conjuncts::contains)
            .forEach(guards::add);
        // The last conjunct decides the result for each row that passes the others.
        boolean isLast = guards.size() == conjuncts.size() - 1 && !guards.contains(conjunct);
        checkScalars(createFilter(input, guards), List.of(conjunct), needsAllRows && isLast);
        guards.add(conjunct);
      }
    }
    List<Scalar> otherConjuncts = new ArrayList<>(conjuncts);
    otherConjuncts.removeAll(joinedConjuncts);
    checkScalars(createFilter(input, otherConjuncts), joinedConjuncts, false);
  }

  /** Spark defers the null check of an expression that is NULL for any NULL operand. */
  private static boolean isDeferredNullCheck(Scalar conjunct) {
    return conjunct instanceof Scalar.Call nullCheck
        && nullCheck.op() == Operator.IS_NOT_NULL
        && conjunct.collectNodes().stream()
            .noneMatch(node ->
                node instanceof Scalar.Call call
                    && (call.op() == Operator.CASE || call.op() == Operator.COALESCE));
  }

  private static Relation createFilter(Relation input, Collection<Scalar> conjuncts) {
    return conjuncts.isEmpty()
        ? input
        : new Relation.Filter(input, Scalar.createConjunction(List.copyOf(conjuncts)));
  }

  /** Returns the ids of the columns of {@code input} that the engine reads in every row. */
  private Set<Long> checkScalars(Relation input, List<Scalar> scalars, boolean areEvaluated) {
    CallCoverage coverage = new CallCoverage(failures);
    scalars.forEach(scalar -> coverage.addScalar(scalar, areEvaluated));
    checkCoverage(input, coverage);
    return coverage.getEvaluatedIds();
  }

  private void checkCoverage(Relation input, CallCoverage coverage) {
    addCheck(input, coverage.getUncoveredScalars());
    for (Scalar scalar : coverage.getSubqueries()) {
      if (scalar instanceof Scalar.Exists exists) {
        checkExists(input, exists);
      } else if (scalar instanceof Scalar.Subquery subquery) {
        checkSubquery(subquery);
      }
    }
  }

  /** Spark evaluates a scalar subquery before any row, and fails if it has several rows. */
  private void checkSubquery(Scalar.Subquery subquery) {
    Relation relation = subquery.relation();
    if (hasAtMostOneRow(relation)) {
      visitRelation(relation, Demand.NONE);
    } else {
      Scalar value = subquery;
      if (subquery.type().hasKind(ScalarType.Kind.ARRAY)) {
        value = Scalar.createPredicate(Operator.IS_NULL, subquery);
      }
      addCheck(SINGLE_ROW, List.of(value));
      visitRelation(relation, Demand.ofAllFields(relation));
    }
  }

  private static boolean hasAtMostOneRow(Relation node) {
    if (node instanceof Relation.Aggregate aggregate && aggregate.keys().isEmpty()) {
      return true;
    }
    return (node instanceof Relation.Limit limit && limit.count() <= 1)
        || (node instanceof Relation.Unary unary && hasAtMostOneRow(unary.input()));
  }

  /** Spark moves a conjunct that references one side of a semi join to a filter on that side. */
  private void checkExists(Relation outer, Scalar.Exists exists) {
    Relation inner = exists.relation();
    Set<Long> innerIds = Demand.ofAllFields(inner).fieldIds();
    List<Scalar> conjuncts = exists.condition().getConjuncts();
    if (failures.containsFailure(exists.condition())) {
      checkFilter(
          outer,
          conjuncts.stream()
              .filter(conjunct -> Collections.disjoint(innerIds, conjunct.getReferencedIds()))
              .toList(),
          false);
      checkFilter(
          inner,
          conjuncts.stream()
              .filter(conjunct -> innerIds.containsAll(conjunct.getReferencedIds()))
              .toList(),
          false);
    }
    checkJoinCondition(outer, inner, exists.condition(), false);
    visitRelation(inner, Demand.NONE);
  }
}
