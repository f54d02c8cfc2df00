package dev.sluice.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Generates the group keys, aggregate calls and HAVING clause of a query. */
final class AggregateGenerator {
  private final Random random;
  private final ExpressionGenerator expressions;
  private final boolean allowsErrors;
  private final AggregateCallGenerator calls;

  /**
   * A generated aggregation.
   *
   * @param kinds the kind of each of {@code selectItems}
   * @param clauses the GROUP BY and HAVING clauses
   */
  record Aggregation(List<String> selectItems, List<ValueKind> kinds, String clauses) {}

  AggregateGenerator(Random random, ExpressionGenerator expressions, boolean allowsErrors) {
    this.random = random;
    this.expressions = expressions;
    this.allowsErrors = allowsErrors;
    this.calls = new AggregateCallGenerator(random, expressions);
  }

  /** Only if {@code isTopLevel} may a call's result depend on floating-point rounding. */
  Aggregation generateAggregation(boolean isTopLevel) {
    List<ValueKind> kinds =
        new ArrayList<>(Stream.generate(expressions::chooseKind).limit(random.nextInt(3)).toList());
    List<String> selectItems = new ArrayList<>(kinds.stream().map(this::generateKey).toList());
    String keyOrdinals =
        IntStream.rangeClosed(1, selectItems.size())
            .mapToObj(Integer::toString)
            .collect(Collectors.joining(", "));
    String groupByClause =
        keyOrdinals.isEmpty()
            ? ""
            : " GROUP BY "
                + (random.nextInt(5) == 0
                    ? expressions.chooseElement(List.of("ROLLUP", "CUBE")) + "(" + keyOrdinals + ")"
                    : keyOrdinals);
    for (int i = random.nextInt(2); i < 2; i++) {
      ValueKind kind = expressions.chooseKind();
      String value = expressions.generateExpression(kind, 1);
      String filterClause =
          random.nextInt(5) == 0
              ? " FILTER (WHERE " + expressions.generateExpression(ValueKind.BOOLEAN, 1) + ")"
              : "";
      if (random.nextBoolean()) {
        AggregateCallGenerator.Call call = calls.generateCall(isTopLevel);
        // Spark itself fails with a ClassCastException on this call with a FILTER clause.
        boolean allowsFilter = !call.sql().startsWith("listagg(DISTINCT");
        selectItems.add(call.template().formatted(call.sql() + (allowsFilter ? filterClause : "")));
        kinds.add(call.kind());
        continue;
      }
      String distinctKeyword = random.nextInt(4) == 0 ? "DISTINCT " : "";
      int functionIndex = random.nextInt(isTopLevel ? 6 : 5);
      selectItems.add(generateCall(functionIndex, distinctKeyword, value) + filterClause);
      kinds.add(
          functionIndex == 3 || functionIndex == 4
              ? kind
              : functionIndex <= 1 ? ValueKind.SMALL_INTEGER : ValueKind.NUMBER);
    }
    // A key has one value in its group, except for the sign of zero.
    if (groupByClause.endsWith(keyOrdinals)
        && !keyOrdinals.isEmpty()
        && kinds.getFirst() != ValueKind.DOUBLE
        && random.nextInt(4) == 0) {
      for (int i = random.nextInt(2); i < 2; i++) {
        selectItems.add(
            i == 0
                ? "first((" + selectItems.getFirst() + ") IS NULL)"
                : "any_value(" + selectItems.getFirst() + ")");
        kinds.add(i == 0 ? ValueKind.BOOLEAN : kinds.getFirst());
      }
    }
    String havingClause =
        random.nextInt(4) == 0
            ? " HAVING "
                + expressions.chooseElement(
                    List.of(
                        "count(*) > 1",
                        "max(" + expressions.chooseColumn(ValueKind.STRING) + ") >= 'a'",
                        "sum(" + expressions.chooseColumn(ValueKind.SMALL_INTEGER) + ") < 5"))
            : "";
    return new Aggregation(selectItems, kinds, groupByClause + havingClause);
  }

  /** Returns {@code whereClause}, sometimes with a first conjunct that no source computes. */
  String addUnpushedFilter(String whereClause) {
    return random.nextInt(5) > 0 || whereClause.contains("SELECT")
        ? whereClause
        : " WHERE "
            + calls.generateUnpushedInteger()
            + " > 0"
            + whereClause.replaceFirst("(?s)WHERE (.*)", "AND ($1)");
  }

  private String generateKey(ValueKind kind) {
    return kind == ValueKind.SMALL_INTEGER && random.nextBoolean()
        ? calls.generateUnpushedInteger()
        : expressions.generateExpression(kind, random.nextInt(2));
  }

  private String generateCall(int functionIndex, String distinctKeyword, String value) {
    return switch (functionIndex) {
      case 0 -> "count(" + distinctKeyword + value + ")";
      case 1 ->
          random.nextBoolean()
              ? "count(*)"
              : "count(DISTINCT "
                  + value
                  + ", "
                  + expressions.chooseColumn(expressions.chooseKind())
                  + ")";
      case 2 ->
          "sum("
              + distinctKeyword
              + expressions.generateExpression(
                  allowsErrors ? ValueKind.NUMBER : ValueKind.SMALL_INTEGER, 1)
              + ")";
      case 3, 4 -> (functionIndex == 3 ? "min(" : "max(") + value + ")";
      default ->
          "/*rounding*/"
              + expressions.chooseElement(
                  List.of(
                      "avg("
                          + distinctKeyword
                          + expressions.chooseColumn(ValueKind.SMALL_INTEGER)
                          + ")",
                      "avg(CAST("
                          + expressions.chooseColumn(ValueKind.SMALL_INTEGER)
                          + " * 1.01 AS DECIMAL(9,2)))",
                      "avg(CAST("
                          + expressions.chooseColumn(ValueKind.SMALL_INTEGER)
                          + " * 1.01 AS DECIMAL(15,2)))",
                      "sum(abs(" + expressions.chooseColumn(ValueKind.DOUBLE) + "))",
                      "avg(abs(" + expressions.chooseColumn(ValueKind.DOUBLE) + "))",
                      "stddev(" + expressions.chooseColumn(ValueKind.SMALL_INTEGER) + ")"));
    };
  }
}
