package dev.sluice.differential;

import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Generates percentiles, ordered and statistical aggregates, and the expressions that no source
 * computes. No result depends on the order of tied rows.
 */
record AggregateCallGenerator(Random random, ExpressionGenerator expressions) {
  /** Keeps the rounding error of a moment that should be zero below the compared digits. */
  private static final String MOMENT_OFFSET = "/*rounding*/%s + 314.15926535897D";

  /**
   * An aggregate call.
   *
   * @param template an expression in which {@code %s} is the call with its FILTER clause
   */
  record Call(String sql, String template, ValueKind kind) {
    Call(String sql, ValueKind kind) {
      this(sql, "%s", kind);
    }
  }

  /** Only if {@code isTopLevel} may the result depend on floating-point rounding. */
  Call generateCall(boolean isTopLevel) {
    return switch (random.nextInt(isTopLevel ? 9 : 7)) {
      case 0, 1 -> generatePercentile();
      case 2 -> generateListAgg();
      case 3 -> generateRowSelection();
      case 4 -> generateFrequencyCall();
      case 5 -> generateBooleanCall();
      case 6 -> generateUnpushedTotal();
      default -> generateMoment();
    };
  }

  /** Returns a small integer that no source computes, and that tells -0.0 from 0.0. */
  String generateUnpushedInteger() {
    String value = expressions.generateExpression(expressions.chooseKind(), random.nextInt(2));
    return "int(crc32(string(%s)) %% 3)".formatted(value);
  }

  private Call generatePercentile() {
    String value = generateNumber();
    String fraction = choose("0.5", "0.5", "0", "1", "0.1", "0.25", "0.7", "0.99");
    String withinGroup =
        "(%s) WITHIN GROUP (ORDER BY %s%s)".formatted(fraction, value, choose("", " DESC"));
    return switch (random.nextInt(5)) {
      case 0 -> new Call("median(" + value + ")", ValueKind.DOUBLE);
      case 1 ->
          new Call(
              "percentile(%s, array(0.3, %s))".formatted(value, fraction),
              "%s[1]",
              ValueKind.DOUBLE);
      case 2 -> new Call("percentile_disc" + withinGroup, ValueKind.DOUBLE);
      default -> new Call("percentile_cont" + withinGroup, ValueKind.DOUBLE);
    };
  }

  private String generateNumber() {
    return random.nextInt(6) == 0
        ? generateUnpushedInteger()
        : expressions.chooseColumn(
            expressions.chooseElement(
                List.of(ValueKind.SMALL_INTEGER, ValueKind.NUMBER, ValueKind.DOUBLE)));
  }

  private Call generateListAgg() {
    String value = expressions.chooseColumn(ValueKind.STRING);
    boolean isDistinct = random.nextBoolean();
    String leadingKey =
        isDistinct
            ? ""
            : expressions.chooseColumn(expressions.chooseKind())
                + QueryGenerator.chooseSortDirection(random)
                + ", ";
    return new Call(
        "listagg(%s%s%s) WITHIN GROUP (ORDER BY %s%2$s%s)"
            .formatted(
                isDistinct ? "DISTINCT " : "",
                value,
                choose("", ", ','", ", 'é\\''"),
                leadingKey,
                choose("", " DESC")),
        ValueKind.STRING);
  }

  /** The value is a function of the order, so tied rows have the same one. */
  private Call generateRowSelection() {
    ValueKind kind = chooseOrderedKind();
    String order = expressions.chooseColumn(kind);
    String value = expressions.withScope(Map.of(kind, List.of(order))).generateExpression(kind, 1);
    return new Call("%s(%s, %s)".formatted(choose("min_by", "max_by"), value, order), kind);
  }

  private Call generateFrequencyCall() {
    ValueKind kind = chooseOrderedKind();
    String value = expressions.generateExpression(kind, random.nextInt(2));
    return random.nextBoolean()
        ? new Call("mode(" + value + ", true)", kind)
        : new Call("collect_set(" + value + ")", "size(%s)", ValueKind.SMALL_INTEGER);
  }

  private Call generateBooleanCall() {
    String function = choose("count_if", "bool_and", "bool_or");
    String condition =
        random.nextBoolean()
            ? generateUnpushedInteger() + " > 0"
            : expressions.generateExpression(ValueKind.BOOLEAN, 1);
    return new Call(
        function + "(" + condition + ")",
        function.equals("count_if") ? ValueKind.SMALL_INTEGER : ValueKind.BOOLEAN);
  }

  private Call generateUnpushedTotal() {
    return new Call(
        choose(
                "sum(%s)",
                "count(%s)",
                "max(%s)",
                "sum(DISTINCT %s)",
                "sum(%s * 1.25)",
                "avg(%s * 1.25)",
                "avg(%s * 1234567890.125)")
            .formatted(generateUnpushedInteger()),
        ValueKind.NUMBER);
  }

  private Call generateMoment() {
    String sql =
        random.nextInt(3) == 0
            ? choose("stddev", "stddev_pop", "variance", "var_pop", "skewness")
                + "("
                + generateSmallNumber()
                + ")"
            : "%s(%s, %s)"
                .formatted(
                    choose(
                        "corr",
                        "covar_pop",
                        "covar_samp",
                        "regr_slope",
                        "regr_intercept",
                        "regr_r2",
                        "regr_sxx",
                        "regr_syy",
                        "regr_sxy",
                        "regr_avgx",
                        "regr_count"),
                    generateSmallNumber(),
                    generateSmallNumber());
    return new Call(sql, MOMENT_OFFSET, ValueKind.DOUBLE);
  }

  /** Whether a large value makes a moment infinite or NaN depends on the order of the rows. */
  private String generateSmallNumber() {
    return switch (random.nextInt(4)) {
      case 0 -> generateUnpushedInteger();
      case 1 ->
          "if(abs(%s) < 100, %<s, NULL)".formatted(expressions.chooseColumn(ValueKind.DOUBLE));
      default -> expressions.chooseColumn(ValueKind.SMALL_INTEGER);
    };
  }

  /** Returns a kind whose equal values are identical, and which Spark's mode compares by value. */
  private ValueKind chooseOrderedKind() {
    return expressions.chooseElement(
        List.of(
            ValueKind.SMALL_INTEGER,
            ValueKind.NUMBER,
            ValueKind.STRING,
            ValueKind.BOOLEAN,
            ValueKind.DATE,
            ValueKind.TIMESTAMP));
  }

  private String choose(String... choices) {
    return expressions.chooseElement(List.of(choices));
  }
}
