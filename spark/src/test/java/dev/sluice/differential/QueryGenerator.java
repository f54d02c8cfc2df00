package dev.sluice.differential;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Generates random queries whose result does not depend on how ties are broken. */
final class QueryGenerator {
  private static final List<ValueKind> JOIN_KEY_KINDS =
      List.of(
          ValueKind.SMALL_INTEGER,
          ValueKind.SMALL_INTEGER,
          ValueKind.STRING,
          ValueKind.STRING,
          ValueKind.NUMBER,
          ValueKind.DATE,
          ValueKind.TIMESTAMP);

  private final Random random;
  private final List<ColumnSpec> columns;
  private final List<TableGenerator.Table> tables;
  private final Map<String, List<String>> columnLiterals = new HashMap<>();
  private final ExtraTemplates extraTemplates;
  private boolean allowsErrors;
  private int aliasCount;

  /**
   * A generated query.
   *
   * @param evaluatesAllRows whether each expression is evaluated for every row, so that no plan can
   *     avoid an error
   */
  record Query(String sql, boolean isOrdered, boolean evaluatesAllRows) {}

  /** The text of a FROM clause, with its columns by kind. */
  private record FromClause(String sql, Map<ValueKind, List<String>> scope) {}

  private record SelectQuery(String sql, List<ValueKind> kinds) {}

  QueryGenerator(
      Random random,
      List<ColumnSpec> columns,
      List<TableGenerator.Table> tables,
      ExtraTemplates extraTemplates) {
    this.extraTemplates = extraTemplates;
    this.tables = tables;
    tables.forEach(table ->
        table
            .literals()
            .forEach((name, literals) ->
                columnLiterals.computeIfAbsent(name, _ -> new ArrayList<>()).addAll(literals)));
    this.random = random;
    this.columns = columns;
  }

  /** If {@code avoidsErrors}, only a query of one table may have an expression that can fail. */
  Query generateQuery(boolean avoidsErrors) {
    aliasCount = 0;
    int shape = random.nextInt(10);
    // In a larger query, the plan determines on which rows an expression is evaluated, and so
    // whether it fails.
    allowsErrors = !avoidsErrors || shape < 3;
    if (shape < 3) {
      FromClause table = generateTableReference();
      ExpressionGenerator expressions = createExpressionGenerator(table);
      String whereClause =
          shape == 2 ? " WHERE " + expressions.generateExpression(ValueKind.BOOLEAN, 3) : "";
      String item =
          shape == 2
              ? "1"
              : expressions.generateExpression(
                  shape == 0 ? ValueKind.NUMBER : expressions.chooseKind(), 3);
      return new Query(
          "SELECT id, " + item + " FROM " + table.sql() + whereClause,
          false,
          shape == 0 && !item.matches(".*[<=>].*|.*(IN|IS|LIKE|with|contains).*"));
    }
    // Spark inlines a long chain into any filter above it, so only a limit is placed above a long
    // chain.
    SelectQuery select =
        random.nextInt(20) == 0 ? generateChain(8 + random.nextInt(16)) : generateSelect(2, true);
    if (random.nextInt(3) == 0 && !select.sql().contains("/*rounding*/")) {
      return new Query(addOrderAndLimit(select).sql(), true, false);
    }
    return new Query(select.sql(), false, false);
  }

  private SelectQuery generateSelect(int depth, boolean isTopLevel) {
    return switch (random.nextInt(8)) {
      case 0, 1, 2 -> generateAggregate(generateFromClause(depth), depth, isTopLevel);
      case 3 -> generateWindow();
      case 4 -> generateSetOperation(depth);
      default -> {
        FromClause from = generateFromClause(depth);
        yield generateProjection(
            from,
            Stream.generate(createExpressionGenerator(from)::chooseKind)
                .limit(1 + random.nextInt(3))
                .toList(),
            depth);
      }
    };
  }

  private SelectQuery generateChain(int stepCount) {
    FromClause table = generateTableReference();
    List<ValueKind> kinds =
        Stream.generate(createExpressionGenerator(table)::chooseKind)
            .limit(1 + random.nextInt(3))
            .toList();
    return new SelectQuery(
        ChainGenerator.createChain(
            random, table.sql(), createExpressionGenerator(table), kinds, stepCount),
        kinds);
  }

  private SelectQuery generateProjection(FromClause from, List<ValueKind> kinds, int depth) {
    ExpressionGenerator expressions = createExpressionGenerator(from);
    // Spark moves a correlated subquery below a limit, and then incorrectly drops the limit's sort.
    boolean allowsSubquery = depth > 0 && !from.sql().contains(" LIMIT ");
    List<String> selectItems =
        kinds.stream()
            .map(kind ->
                kind == ValueKind.SMALL_INTEGER && allowsSubquery && random.nextInt(6) == 0
                    ? generateScalarSubquery(from, kind)
                    : expressions.generateExpression(kind, random.nextInt(2)))
            .toList();
    return new SelectQuery(
        "SELECT "
            + (random.nextInt(6) == 0 ? "DISTINCT " : "")
            + formatSelectList(selectItems)
            + " FROM "
            + from.sql()
            + generateWhereClause(from, depth),
        kinds);
  }

  private SelectQuery generateAggregate(FromClause from, int depth, boolean isTopLevel) {
    AggregateGenerator generator =
        new AggregateGenerator(random, createExpressionGenerator(from), allowsErrors);
    AggregateGenerator.Aggregation aggregation = generator.generateAggregation(isTopLevel);
    return new SelectQuery(
        "SELECT "
            + formatSelectList(aggregation.selectItems())
            + " FROM "
            + from.sql()
            + generator.addUnpushedFilter(generateWhereClause(from, depth))
            + aggregation.clauses(),
        aggregation.kinds());
  }

  private SelectQuery generateWindow() {
    FromClause table = generateTableReference();
    WindowGenerator.WindowCalls calls =
        WindowGenerator.generateCalls(random, createExpressionGenerator(table));
    return new SelectQuery(
        "SELECT "
            + formatSelectList(calls.selectItems())
            + " FROM "
            + table.sql()
            + generateWhereClause(table, 0),
        calls.kinds());
  }

  private SelectQuery generateSetOperation(int depth) {
    FromClause left = generateFromClause(depth - 1);
    List<ValueKind> kinds =
        Stream.generate(createExpressionGenerator(left)::chooseKind)
            .limit(1 + random.nextInt(2))
            .toList();
    String operator =
        createExpressionGenerator(left)
            .chooseElement(List.of("UNION", "UNION ALL", "INTERSECT", "EXCEPT", "EXCEPT ALL"));
    return new SelectQuery(
        "SELECT * FROM (("
            + generateProjection(left, kinds, 0).sql()
            + ") "
            + operator
            + " ("
            + generateProjection(generateTableReference(), kinds, 0).sql()
            + "))",
        kinds);
  }

  private SelectQuery addOrderAndLimit(SelectQuery select) {
    String sortKeys =
        IntStream.range(0, select.kinds().size())
            .mapToObj(i -> "c" + i + chooseSortDirection(random))
            .collect(Collectors.joining(", "));
    return new SelectQuery(
        "SELECT * FROM ("
            + select.sql()
            + ") ORDER BY "
            + sortKeys
            + " LIMIT "
            + (1 + random.nextInt(9))
            + (random.nextInt(3) == 0 ? " OFFSET 2" : ""),
        select.kinds());
  }

  private FromClause generateFromClause(int depth) {
    if (depth <= 0 || random.nextInt(3) == 0) {
      return generateTableReference();
    }
    if (random.nextInt(3) == 0) {
      return generateDerivedTable(depth);
    }
    FromClause left = generateFromClause(depth - 1);
    FromClause right =
        random.nextInt(3) == 0 ? generateDerivedTable(depth - 1) : generateTableReference();
    String joinType =
        createExpressionGenerator(left)
            .chooseElement(List.of("", "", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"));
    Map<ValueKind, List<String>> combinedScope = new EnumMap<>(left.scope());
    right
        .scope()
        .forEach((kind, names) ->
            combinedScope.merge(
                kind,
                names,
                (first, second) -> Stream.concat(first.stream(), second.stream()).toList()));
    String condition =
        generateJoinCondition(left, right)
            + (random.nextInt(3) == 0
                ? " AND "
                    + createExpressionGenerator(left)
                        .withScope(combinedScope)
                        .generateExpression(ValueKind.BOOLEAN, 1)
                : "");
    return new FromClause(
        left.sql() + " " + joinType + " JOIN " + right.sql() + " ON " + condition,
        joinType.matches("SEMI|ANTI") ? left.scope() : combinedScope);
  }

  private String generateJoinCondition(FromClause left, FromClause right) {
    ValueKind kind = createExpressionGenerator(left).chooseElement(JOIN_KEY_KINDS);
    String key = createExpressionGenerator(left).generateExpression(kind, random.nextInt(4) / 3);
    // Columns with the same name have the same values, and often the same collation.
    String suffix = key.replaceFirst("^q\\d+", "");
    return key
        + createExpressionGenerator(left)
            .chooseElement(List.of(" = ", " = ", " = ", " = ", " <=> ", " < "))
        + right.scope().getOrDefault(kind, List.of()).stream()
            .filter(column -> column.endsWith(suffix))
            .findFirst()
            .filter(_ -> random.nextBoolean())
            .orElseGet(() -> createExpressionGenerator(right).chooseColumn(kind));
  }

  private FromClause generateDerivedTable(int depth) {
    SelectQuery select =
        random.nextInt(10) == 0 ? generateChain(2) : generateSelect(depth - 1, false);
    String alias = "q" + aliasCount++;
    Map<ValueKind, List<String>> scope = new EnumMap<>(ValueKind.class);
    IntStream.range(0, select.kinds().size())
        .forEach(i ->
            scope
                .computeIfAbsent(select.kinds().get(i), kind -> new ArrayList<>())
                .add(alias + ".c" + i));
    return new FromClause(
        "(" + (random.nextInt(4) == 0 ? addOrderAndLimit(select) : select).sql() + ") " + alias,
        scope);
  }

  private FromClause generateTableReference() {
    TableGenerator.Table table = tables.get(random.nextInt(tables.size()));
    String alias = "q" + aliasCount++;
    Map<ValueKind, List<String>> scope = new EnumMap<>(ValueKind.class);
    columns.forEach(column ->
        scope
            .computeIfAbsent(column.kind(), kind -> new ArrayList<>())
            .addAll(
                Collections.nCopies(
                    table.edgeCaseColumns().contains(column.name()) ? 3 : 1,
                    alias + "." + column.name())));
    return new FromClause(
        table.name() + (random.nextInt(12) == 0 ? " /*split*/ " : " ") + alias, scope);
  }

  private String generateWhereClause(FromClause from, int depth) {
    ExpressionGenerator expressions = createExpressionGenerator(from);
    if (depth <= 0 || random.nextInt(4) > 0) {
      return random.nextBoolean()
          ? ""
          : " WHERE " + expressions.generateExpression(ValueKind.BOOLEAN, random.nextInt(3));
    }
    FromClause inner = generateTableReference();
    ValueKind kind = expressions.chooseElement(JOIN_KEY_KINDS);
    String notKeyword = random.nextBoolean() ? "NOT " : "";
    String predicate =
        switch (random.nextInt(3)) {
          case 0 ->
              notKeyword
                  + "EXISTS (SELECT 1 FROM "
                  + inner.sql()
                  + " WHERE "
                  + generateJoinCondition(from, inner)
                  + " AND "
                  + createExpressionGenerator(inner).generateExpression(ValueKind.BOOLEAN, 0)
                  + ")";
          case 1 ->
              expressions.chooseColumn(kind)
                  + " "
                  + notKeyword
                  + "IN (SELECT "
                  + createExpressionGenerator(inner).chooseColumn(kind)
                  + " FROM "
                  + inner.sql()
                  + (random.nextInt(3) == 0
                      ? " WHERE " + generateJoinCondition(from, inner)
                      : generateWhereClause(inner, 0))
                  + ")";
          default ->
              expressions.chooseColumn(kind)
                  + expressions.chooseElement(List.of(" = ", " < "))
                  + generateScalarSubquery(from, kind);
        };
    return " WHERE "
        + predicate
        + (random.nextInt(4) == 0
            ? " OR " + expressions.generateExpression(ValueKind.BOOLEAN, 0)
            : "");
  }

  private String generateScalarSubquery(FromClause outer, ValueKind kind) {
    FromClause inner = generateTableReference();
    String value =
        kind == ValueKind.SMALL_INTEGER && random.nextBoolean()
            ? "count(*)"
            : "max(" + createExpressionGenerator(inner).chooseColumn(kind) + ")";
    return "(SELECT "
        + value
        + " FROM "
        + inner.sql()
        + (random.nextBoolean()
            ? " WHERE " + generateJoinCondition(outer, inner)
            : generateWhereClause(inner, 0))
        + ")";
  }

  static String chooseSortDirection(Random random) {
    return List.of("", " DESC", " NULLS LAST", " DESC NULLS FIRST").get(random.nextInt(4));
  }

  static String formatSelectList(List<String> selectItems) {
    return IntStream.range(0, selectItems.size())
        .mapToObj(i -> selectItems.get(i) + " AS c" + i)
        .collect(Collectors.joining(", "));
  }

  private ExpressionGenerator createExpressionGenerator(FromClause from) {
    return new ExpressionGenerator(
        random, from.scope(), allowsErrors, columnLiterals, extraTemplates);
  }
}
