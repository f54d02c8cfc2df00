package dev.sluice.sql;

import dev.sluice.ir.Field;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Translates relations to {@link SelectStatement}s. An instance writes one statement, and generates
 * distinct aliases for it.
 */
final class SelectWriter {
  static final String STATEMENT_TOO_LONG = "the statement would be longer than the source allows";
  static final String UNSUPPORTED_ARRAY =
      "the source's array bounds and ordering differ from Spark's";

  private final SqlDialect dialect;
  private final PartitionRange partitionRange;
  private final @Nullable IdentityHashMap<Relation, SelectStatement> memo;
  private final IdentityHashMap<Scalar.Subquery, SqlExpression> subqueryExpressions =
      new IdentityHashMap<>();
  private final InlinedColumns inlinedColumns = new InlinedColumns();
  private final SizeLimit sizeLimit = new SizeLimit();
  private Map<Long, SqlExpression> lateralScope = Map.of();
  private CommonSubplanExtractor commonSubplans =
      new CommonSubplanExtractor(new IdentityHashMap<>());
  private int aliasCount;

  /**
   * Creates a writer.
   *
   * @param partitionRange the rows to read, if the relation has only one table
   * @param memoize whether to write each relation once; aliases may then repeat, so the SQL is only
   *     for validation
   */
  SelectWriter(SqlDialect dialect, PartitionRange partitionRange, boolean memoize) {
    this.dialect = dialect;
    this.partitionRange = partitionRange;
    this.memo = memoize ? new IdentityHashMap<>() : null;
  }

  SqlDialect getDialect() {
    return dialect;
  }

  InlinedColumns getInlinedColumns() {
    return inlinedColumns;
  }

  SizeLimit getSizeLimit() {
    return sizeLimit;
  }

  SelectStatement write(Relation relation) {
    SelectStatement select = memo == null ? null : memo.get(relation);
    if (select == null) {
      select =
          commonSubplans.isExtracted(relation)
              ? commonSubplans.writeCteScan(relation, this)
              : writeNode(relation);
      UnsupportedPushdownException.throwUnless(
          select.estimateLength(String::length) <= dialect.getLimits().maxStatementLength(),
          STATEMENT_TOO_LONG);
      // These limits apply only to validation: the length varies with the aliases, and writing the
      // statement of a validated relation must not fail.
      if (memo != null) {
        UnsupportedPushdownException.throwUnless(
            select.tableCount() <= dialect.getLimits().maxTableCount(),
            "the statement joins more tables than the source allows");
        sizeLimit.check(select.estimateLength(sql -> inlinedColumns.measure(sql).length()));
        memo.put(relation, select);
      }
    }
    return select;
  }

  /** Returns the complete statement for {@code relation}. */
  String writeStatement(Relation relation) {
    commonSubplans = CommonSubplanExtractor.of(relation, dialect);
    SelectStatement select = deferConversions(write(relation), relation.fields());
    AliasGenerator aliasGenerator = new AliasGenerator();
    List<String> items = new ArrayList<>();
    for (Field field : relation.fields()) {
      SqlExpression expression = select.getColumn(field);
      items.add(
          dialect.formatSelectItem(expression)
              + formatAliasClause(expression, field, aliasGenerator.generateAlias(field.name())));
    }
    return commonSubplans.formatWithClause()
        + preserveAggregation(select, relation.fields()).toSql(items, dialect);
  }

  /** Converts the fetched values of a top N, such as JSON to text, only for the selected rows. */
  private SelectStatement deferConversions(SelectStatement select, List<Field> fields) {
    boolean convertsEachRow =
        dialect.supports(DialectCapability.TOP_N_IN_SUBSELECT)
            && select.getStage() == SelectStatement.Stage.LIMITED
            && !select.order().isEmpty()
            && fields.size() + select.order().size() <= dialect.getLimits().maxColumnCount()
            && fields.stream()
                .map(select::getColumn)
                .anyMatch(
                    column -> !column.mapping().toFetchedValue(column).sql().equals(column.sql()));
    return convertsEachRow ? toSubselect(select, fields) : select;
  }

  /** Returns the AS clause of an item of the outermost SELECT, or an empty string. */
  private String formatAliasClause(SqlExpression expression, Field field, String name) {
    if (!dialect.supports(DialectCapability.UNQUOTED_ALIAS_REFERENCES) && name.matches("[a-z]")) {
      // No keyword has one letter, and an unquoted alias matches under any case folding.
      return " AS " + name;
    }
    boolean hasName =
        expression.origin() == SqlExpression.Origin.COLUMN
            && expression.sql().endsWith("." + dialect.quoteIdentifier(name));
    // Oracle's FETCH FIRST fails if two columns have the same name.
    boolean isAliasOptional =
        dialect.supports(DialectCapability.OPTIONAL_COLUMN_ALIASES)
            && !name.startsWith(field.name());
    return hasName || isAliasOptional ? "" : " AS " + dialect.quoteIdentifier(name);
  }

  SelectStatement writeNode(Relation relation) {
    dialect.validate(relation);
    if (relation instanceof Relation.Table table) {
      return new TableScanWriter(this, partitionRange).writeTable(table, "");
    } else if (relation instanceof Relation.Sample sample) {
      UnsupportedPushdownException.throwUnless(
          sample.input() instanceof Relation.Table, "the source samples only stored tables");
      return new TableScanWriter(this, partitionRange)
          .writeTable(
              (Relation.Table) sample.input(),
              dialect.formatSample(sample.fraction(), sample.seed()));
    } else if (relation instanceof Relation.Sequence sequence) {
      return new TableScanWriter(this, partitionRange).writeSequence(sequence);
    } else if (relation instanceof Relation.Filter filter) {
      return writeFilter(filter);
    } else if (relation instanceof Relation.Project project) {
      return new ProjectionWriter(this).write(project);
    } else if (relation instanceof Relation.Aggregate aggregate) {
      return new AggregateWindowWriter(this).writeAggregate(aggregate);
    } else if (relation instanceof Relation.Window window) {
      return new AggregateWindowWriter(this).writeWindow(window);
    } else if (relation instanceof Relation.Sort sort) {
      return new SortLimitWriter(this).writeSort(sort);
    } else if (relation instanceof Relation.Limit limit) {
      return new SortLimitWriter(this).writeLimit(limit);
    } else if (relation instanceof Relation.Join join) {
      return new JoinWriter(this).writeJoin(join);
    }
    Relation.Union union = (Relation.Union) relation;
    return new JoinWriter(this).writeUnion(union.inputs(), union.fields());
  }

  private SelectStatement writeFilter(Relation.Filter filter) {
    SelectStatement input =
        writeUpToStage(SelectStatement.Stage.GROUPED, filter.input(), filter.getScalars());
    if (input.getStage() == SelectStatement.Stage.GROUPED) {
      // MySQL's HAVING cannot reference the columns inside a computed group key.
      if (input.measures().containsAll(filter.condition().getReferencedIds())
          && (!input.groupBy().isEmpty()
              || dialect.supports(DialectCapability.HAVING_WITHOUT_GROUP_BY))) {
        return input.withHaving(
            createScalarWriter(input).writeConjuncts(input.having(), filter.condition()));
      }
      input = toSubselect(input, filter.input().fields());
    }
    return input.withWhere(
        createScalarWriter(input).writeConjuncts(input.where(), filter.condition()));
  }

  SqlExpression writeExists(Scalar.Exists exists, Map<Long, SqlExpression> outer) {
    SelectStatement rows = writeRows(exists.relation());
    if (readsForeignColumn(exists.relation())) {
      // postgres_fdw 17 and 18 write invalid SQL for a semi join of two foreign tables if they
      // cannot ship its whole condition. They do not ship a join to a fenced sub-select.
      rows =
          toSubselect(rows.withLimit(dialect.getOptimizationFence()), exists.relation().fields());
    }
    Map<Long, SqlExpression> scope = new HashMap<>(outer);
    scope.putAll(rows.columns());
    List<SqlExpression> conjuncts =
        new JoinWriter(this).writeJoinConditions(scope, rows.where(), exists.condition());
    // A guard would prevent the source's planner from recognizing the semi join.
    return ComparisonWriter.createPredicate(
        "EXISTS (" + rows.withWhere(conjuncts).toSql(List.of(), dialect) + ")", List.of());
  }

  private static boolean readsForeignColumn(Relation relation) {
    return relation.collectTables().stream()
        .anyMatch(table -> table.table().columns().stream().anyMatch(RemoteColumnHandle::foreign));
  }

  /**
   * Caches the SQL, because some callers write a scalar twice, which would double at each level.
   */
  SqlExpression getSubqueryExpression(Scalar.Subquery subquery) {
    SqlExpression expression = subqueryExpressions.get(subquery);
    if (expression == null) {
      expression = writeSubquery(subquery);
      subqueryExpressions.put(subquery, expression);
    }
    return expression;
  }

  private SqlExpression writeSubquery(Scalar.Subquery subquery) {
    SelectStatement select = write(subquery.relation());
    List<Field> fields = subquery.relation().fields();
    SqlExpression value = select.getColumn(fields.get(0)).toSparkValue();
    String sql =
        "(" + preserveAggregation(select, fields).toSql(List.of(value.sql()), dialect) + ")";
    // Spark evaluates a scalar subquery before any row, so its errors need no guard.
    return SqlExpression.createDerived(sql, subquery.type(), List.of())
        .withNullable(true)
        .withBound(value.bound());
  }

  /** Writes {@code relation} as unordered rows: the input of a join or an aggregate. */
  SelectStatement writeRows(Relation relation) {
    return toRows(write(relation), relation.fields());
  }

  SelectStatement toRows(SelectStatement select, List<Field> fields) {
    if (select.getStage() == SelectStatement.Stage.ROWS) {
      return select.withOrder(List.of());
    }
    return toSubselect(
            select.getStage() == SelectStatement.Stage.LIMITED
                ? select
                : select.withOrder(List.of()),
            fields)
        .withOrder(List.of());
  }

  /**
   * Writes {@code relation}, in a sub-select if it has a clause after {@code stage} or if a
   * subquery in {@code consumers} would have to reference its aggregates.
   */
  SelectStatement writeUpToStage(
      SelectStatement.Stage stage, Relation relation, List<Scalar> consumers) {
    SelectStatement select = write(relation);
    boolean correlated =
        select.getStage() != SelectStatement.Stage.ROWS
            && consumers.stream()
                .flatMap(consumer -> consumer.collectNodes().stream())
                .anyMatch(Scalar.Exists.class::isInstance);
    return select.getStage().compareTo(stage) > 0 || correlated
        ? toSubselect(select, relation.fields())
        : select;
  }

  /**
   * Puts {@code select} into a sub-select. SQL does not preserve a sub-select's order, so the
   * enclosing SELECT repeats it.
   */
  SelectStatement toSubselect(SelectStatement select, List<Field> fields) {
    String alias = generateTableAlias();
    AliasGenerator aliasGenerator = new AliasGenerator();
    List<String> items = new ArrayList<>();
    Set<SqlExpression> measures = select.getMeasureExpressions();
    Map<String, String> groupKeyNames = new HashMap<>();
    BiFunction<SqlExpression, String, SqlExpression> addItem =
        (expression, requestedName) -> {
          // postgres_fdw writes invalid SQL for a second copy of a computed group key.
          String existingName = groupKeyNames.get(expression.sql());
          if (existingName != null) {
            return expression.toColumnRef(alias + "." + dialect.quoteIdentifier(existingName));
          }
          String name = aliasGenerator.generateAlias(requestedName);
          if (expression.origin() == SqlExpression.Origin.COMPUTED
              && select.groupBy().stream().anyMatch(key -> key.sql().equals(expression.sql()))) {
            groupKeyNames.put(expression.sql(), name);
          }
          // No source merges a sub-select that has a limit, or pushes a condition into it.
          if (select.getStage() != SelectStatement.Stage.LIMITED) {
            if (measures.contains(expression)) {
              inlinedColumns.defineAggregate(alias, name, expression);
            } else {
              inlinedColumns.define(alias, name, List.of(expression));
            }
          }
          items.add(expression + " AS " + dialect.quoteIdentifier(name));
          return expression.toColumnRef(alias + "." + dialect.quoteIdentifier(name));
        };
    Map<Long, SqlExpression> columns = new HashMap<>();
    fields.forEach(field ->
        columns.computeIfAbsent(
            field.id(),
            id -> addItem.apply(select.getColumn(field).toSubselectItem(), field.name())));
    List<SelectStatement.SortItem> order =
        select.order().stream()
            .map(item ->
                new SelectStatement.SortItem(
                    addItem.apply(item.key(), "sort_key"), item.ascending(), item.nullsFirst()))
            .toList();
    SelectStatement inner =
        preserveAggregation(
            select.getStage() == SelectStatement.Stage.LIMITED
                ? select
                : select.withOrder(List.of()),
            fields);
    String from = "(" + inner.toSql(items, dialect) + ") " + alias;
    return SelectStatement.from(from, false, columns, select.tableCount() + 1).withOrder(order);
  }

  /**
   * Keeps an aggregate without keys at one row, even if {@code fields} has none of its measures.
   */
  SelectStatement preserveAggregation(SelectStatement select, List<Field> fields) {
    boolean hasNoAggregateCall =
        select.isAggregated()
            && select.groupBy().isEmpty()
            && fields.stream().noneMatch(field -> select.measures().contains(field.id()));
    if (hasNoAggregateCall && !dialect.supports(DialectCapability.HAVING_WITHOUT_GROUP_BY)) {
      // A COUNT in a sub-select replaces HAVING. The single row needs no ORDER BY.
      String row = select.withOrder(List.of()).toSql(List.of("COUNT(*) AS n"), dialect);
      return SelectStatement.from(
          "(" + row + ") " + generateTableAlias(),
          false,
          select.columns(),
          select.tableCount() + 1);
    }
    Stream<SqlExpression> having =
        Stream.concat(
            select.having().stream(),
            Stream.of(ComparisonWriter.createPredicate("COUNT(*) >= 0", List.of())));
    return hasNoAggregateCall ? select.withHaving(having.toList()) : select;
  }

  /** Writes {@code relation}, which references the columns of {@code left}. */
  SelectStatement writeLateral(Relation relation, SelectStatement left) {
    Map<Long, SqlExpression> enclosingScope = lateralScope;
    lateralScope = addLateralScope(left.columns());
    try {
      return toSubselect(write(relation), relation.fields());
    } finally {
      lateralScope = enclosingScope;
    }
  }

  ScalarWriter createScalarWriter(SelectStatement select) {
    return createScalarWriter(select.columns(), "");
  }

  ScalarWriter createScalarWriter(Map<Long, SqlExpression> scope, String overClause) {
    return new ScalarWriter(this, addLateralScope(scope), overClause);
  }

  private Map<Long, SqlExpression> addLateralScope(Map<Long, SqlExpression> scope) {
    if (lateralScope.isEmpty()) {
      return scope;
    }
    Map<Long, SqlExpression> combinedScope = new HashMap<>(lateralScope);
    combinedScope.putAll(scope);
    return combinedScope;
  }

  String generateTableAlias() {
    return "t" + aliasCount++;
  }
}
