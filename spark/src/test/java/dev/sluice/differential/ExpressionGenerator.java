package dev.sluice.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Generates random, well-typed Spark SQL expressions over the columns in scope. */
final class ExpressionGenerator {
  /**
   * In a template, an uppercase letter after $ is a placeholder for an expression of that kind, and
   * a lowercase letter for a constant.
   */
  private static final Map<Character, ValueKind> KINDS_BY_PLACEHOLDER =
      Map.ofEntries(
          Map.entry('K', ValueKind.SMALL_INTEGER),
          Map.entry('N', ValueKind.NUMBER),
          Map.entry('X', ValueKind.DOUBLE),
          Map.entry('S', ValueKind.STRING),
          Map.entry('B', ValueKind.BOOLEAN),
          Map.entry('D', ValueKind.DATE),
          Map.entry('T', ValueKind.TIMESTAMP),
          Map.entry('Y', ValueKind.BINARY),
          Map.entry('G', ValueKind.NUMERIC_TEXT),
          Map.entry('J', ValueKind.JSON),
          Map.entry('A', ValueKind.STRING_ARRAY));

  /** The percentage of calls that are of {@link ExtraTemplates#FUNCTIONS}. */
  private static final int FUNCTION_PERCENTAGE = Integer.getInteger("sluice.functions", 25);

  private static final Map<ValueKind, List<String>> TEMPLATES =
      Map.of(
          ValueKind.SMALL_INTEGER,
              List.of(
                  "($K + $k)",
                  "($K - $K)",
                  "abs($K)",
                  "(- $K)",
                  "($K % 3)",
                  "pmod($K, 3)",
                  "length($S)",
                  "instr($S, $S)",
                  "octet_length($S)",
                  "month($D)",
                  "quarter($D)",
                  "day($D)",
                  "dayofweek($D)",
                  "weekday($D)",
                  "weekofyear($D)",
                  "hour($T)",
                  "minute($T)",
                  "second($T)",
                  "CAST($B AS INT)",
                  "locate($s, $S)"),
          ValueKind.NUMBER,
              List.of(
                  "$K",
                  "($K * $K)",
                  "year($D)",
                  "dayofyear($D)",
                  "datediff($D, $D)",
                  "try_add($N, $N)",
                  "try_subtract($N, $N)",
                  "try_multiply($N, $N)",
                  "try_cast($N AS INT)",
                  "try_cast($N AS DECIMAL(8,1))",
                  "try_divide($N, 0.7)",
                  "($K * 1.5)",
                  "($K / 3.0)",
                  "($K div 2)",
                  "try_mod($N, $N)",
                  "try_cast($X AS INT)"),
          ValueKind.DOUBLE,
              List.of(
                  "CAST($N AS DOUBLE)",
                  "($K / 4)",
                  "try_divide($K, $K)",
                  "($X + 1D)",
                  "($X * $X)",
                  "abs($X)",
                  "(- $X)",
                  "round(CAST($X AS DOUBLE), 1)",
                  "round(CAST($X AS DOUBLE))"),
          ValueKind.STRING,
              List.of(
                  "concat($S, $S)",
                  "substring($S, $k, $k)",
                  "substring($S, $k)",
                  "trim($S)",
                  "ltrim($S)",
                  "rtrim($S)",
                  "trim(BOTH 'a' FROM $S)",
                  "replace($S, $s, $s)",
                  "reverse($S)",
                  "left($S, $k)",
                  "right($S, $k)",
                  "CAST($K AS STRING)",
                  "CAST($N AS STRING)",
                  "CAST($B AS STRING)",
                  "upper($S)"),
          ValueKind.BOOLEAN,
              List.of(
                  "($B AND $B)",
                  "($B OR $B)",
                  "(NOT $B)",
                  "($S LIKE $p)",
                  "($S NOT LIKE $p)",
                  "($S ILIKE $p)",
                  "(lower($S) = $s)",
                  "(upper($S) = $s)",
                  "startswith($S, $S)",
                  "endswith($S, $S)",
                  "contains($S, $S)",
                  "startswith($S, $s)",
                  "($S RLIKE '^a')",
                  "($S LIKE ANY ($p, $p))"),
          ValueKind.DATE,
              List.of(
                  "date_add($D, $k)",
                  "date_sub($D, $k)",
                  "add_months($D, $k)",
                  "last_day($D)",
                  "trunc($D, 'YEAR')",
                  "trunc($D, 'QUARTER')",
                  "trunc($D, 'MM')",
                  "trunc($D, 'WEEK')",
                  "CAST($T AS DATE)"),
          ValueKind.TIMESTAMP,
              List.of(
                  "date_trunc('MONTH', $T)",
                  "date_trunc('WEEK', $T)",
                  "date_trunc('DAY', $T)",
                  "date_trunc('HOUR', $T)",
                  "date_trunc('SECOND', $T)",
                  "CAST($D AS TIMESTAMP_NTZ)",
                  "CAST($T AS TIMESTAMP)"),
          ValueKind.BINARY, List.of("$Y"));

  /** These templates can raise errors in ANSI mode. */
  private static final Map<ValueKind, List<String>> FAILING_TEMPLATES =
      Map.of(
          ValueKind.NUMBER,
              List.of(
                  "($N + $N)",
                  "($N - $N)",
                  "($N * $N)",
                  "($N / CAST($N AS DECIMAL(12,3)))",
                  "($N div $N)",
                  "($N % $N)",
                  "abs($N)",
                  "(- $N)",
                  "round($N, 1)",
                  "round($N, -1)",
                  "ceil($N)",
                  "floor($N)",
                  "CAST($N AS INT)",
                  "CAST($N AS BIGINT)",
                  "CAST($N AS SMALLINT)",
                  "CAST($N AS TINYINT)",
                  "CAST($N AS DECIMAL(12,3))",
                  "CAST($X AS INT)"),
          ValueKind.DOUBLE,
              List.of("($K / $K)", "(CAST($N AS DOUBLE) / $N)", "(CAST($N AS DOUBLE) * $N)"));

  private static final Map<ValueKind, List<String>> CONSTANTS =
      Map.of(
          ValueKind.SMALL_INTEGER, List.of("0", "1", "2", "3", "-1", "-2", "7"),
          ValueKind.NUMBER,
              List.of(
                  "0", "1", "-1", "2.5", "0.05", "1.00", "2147483647", "9007199254740993", "200"),
          ValueKind.DOUBLE,
              List.of("0D", "0.1D", "2.5D", "1e20D", "CAST(0.1 AS FLOAT)", "CAST('NaN' AS DOUBLE)"),
          ValueKind.STRING,
              Stream.concat(
                      ColumnSpec.STRING_VALUES.stream(),
                      Stream.of(
                          "a  ",
                          "ü",
                          "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
                          "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11",
                          "a\0"))
                  .map(TableGenerator::toSparkLiteral)
                  .toList(),
          ValueKind.BOOLEAN, List.of("true", "false"),
          ValueKind.DATE,
              List.of(
                  "DATE'2024-02-29'",
                  "DATE'2024-01-01'",
                  "DATE'2024-09-08'",
                  "DATE'2024-10-27'",
                  "DATE'9999-12-31'",
                  "DATE'0001-01-01'",
                  "DATE'1582-10-05'"),
          ValueKind.TIMESTAMP,
              List.of(
                  "TIMESTAMP_NTZ'2024-03-10 02:30:00'",
                  "TIMESTAMP'2024-06-30 23:59:59.999999'",
                  "TIMESTAMP'2024-11-03 06:00:00Z'",
                  "TIMESTAMP'1960-01-01 00:00:00'",
                  "TIMESTAMP_NTZ'9999-12-31 23:59:59.999999'"),
          ValueKind.BINARY, List.of("X''", "X'61'", "X'6120'", "X'ff'"));

  private static final List<String> LIKE_PATTERNS =
      List.of(
          "'a%'",
          "'%b'",
          "'%a%'",
          "'_'",
          "'a_'",
          "'a\\\\_%'",
          "'A%B'",
          "'%\\\\%'",
          "'k'",
          "'i%'",
          "'é%'",
          "'%'",
          "'a '",
          "'s_'");
  private static final List<String> COMPARISON_OPERATORS =
      List.of("=", "=", "<>", "<", "<=", ">", ">=", "<=>");
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$([A-Za-z])");

  private final Random random;
  private final Map<ValueKind, List<String>> scope;
  private final boolean allowsErrors;
  private final Map<String, List<String>> columnLiterals;
  private final ExtraTemplates extraTemplates;

  /**
   * Creates a generator.
   *
   * @param allowsErrors whether expressions may overflow or divide by zero
   * @param columnLiterals the values of the tables' columns as Spark SQL, by column name
   */
  ExpressionGenerator(
      Random random,
      Map<ValueKind, List<String>> scope,
      boolean allowsErrors,
      Map<String, List<String>> columnLiterals,
      ExtraTemplates extraTemplates) {
    this.random = random;
    this.scope = scope;
    this.allowsErrors = allowsErrors;
    this.columnLiterals = columnLiterals;
    this.extraTemplates = extraTemplates;
  }

  ExpressionGenerator withScope(Map<ValueKind, List<String>> newScope) {
    return new ExpressionGenerator(random, newScope, allowsErrors, columnLiterals, extraTemplates);
  }

  <T> T chooseElement(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Returns a random kind that has a column in scope. */
  ValueKind chooseKind() {
    ValueKind kind =
        chooseElement(
            List.of(
                ValueKind.SMALL_INTEGER,
                ValueKind.NUMBER,
                ValueKind.NUMBER,
                ValueKind.STRING,
                ValueKind.STRING,
                ValueKind.STRING,
                ValueKind.DOUBLE,
                ValueKind.DATE,
                ValueKind.TIMESTAMP,
                ValueKind.BOOLEAN,
                ValueKind.BINARY));
    return scope.containsKey(kind) ? kind : chooseKind();
  }

  String chooseColumn(ValueKind kind) {
    return chooseElement(scope.getOrDefault(kind, CONSTANTS.get(kind)));
  }

  String generateExpression(ValueKind kind, int depth) {
    if (kind == ValueKind.BOOLEAN && depth >= 0 && (depth == 0 || random.nextBoolean())) {
      return generatePredicate(depth);
    }
    if (depth <= 0 || random.nextInt(4) == 0) {
      return chooseColumn(kind);
    }
    if (random.nextInt(6) == 0) {
      String firstOperand = generateExpression(kind, depth - 1);
      String secondOperand = generateOperand(kind, depth - 1);
      return random.nextInt(3) == 0
          ? "CASE WHEN "
              + generateExpression(ValueKind.BOOLEAN, depth - 1)
              + " THEN "
              + firstOperand
              + (random.nextBoolean() ? " ELSE " + secondOperand : "")
              + " END"
          : chooseElement(List.of("coalesce", "nullif", "greatest", "least"))
              + "("
              + firstOperand
              + ", "
              + secondOperand
              + ")";
    }
    boolean canFail = allowsErrors && FAILING_TEMPLATES.containsKey(kind) && random.nextInt(3) > 0;
    List<String> templates = new ArrayList<>((canFail ? FAILING_TEMPLATES : TEMPLATES).get(kind));
    templates.addAll(
        (canFail ? extraTemplates.failingTemplates() : extraTemplates.templates())
            .getOrDefault(kind, List.of()));
    if (random.nextInt(100) < FUNCTION_PERCENTAGE) {
      ExtraTemplates functions = ExtraTemplates.FUNCTIONS;
      templates =
          (canFail && random.nextBoolean() ? functions.failingTemplates() : functions.templates())
              .getOrDefault(kind, templates);
    }
    return PLACEHOLDER
        .matcher(chooseElement(templates))
        .replaceAll(placeholder ->
            Matcher.quoteReplacement(expandPlaceholder(placeholder.group(1).charAt(0), depth - 1)));
  }

  private String expandPlaceholder(char placeholder, int depth) {
    if (placeholder == 'p') {
      return chooseElement(LIKE_PATTERNS);
    }
    if (ExtraTemplates.FUNCTION_CONSTANTS.containsKey(placeholder)) {
      return chooseElement(ExtraTemplates.FUNCTION_CONSTANTS.get(placeholder));
    }
    ValueKind kind = KINDS_BY_PLACEHOLDER.get(Character.toUpperCase(placeholder));
    if (!TEMPLATES.containsKey(kind)) {
      return scope.containsKey(kind)
          ? chooseElement(scope.get(kind))
          : kind == ValueKind.STRING_ARRAY
              ? "split(" + generateExpression(ValueKind.STRING, depth) + ", ',')"
              : "'7'";
    }
    return Character.isLowerCase(placeholder)
        ? chooseConstant(kind)
        : generateExpression(kind, depth);
  }

  private String generatePredicate(int depth) {
    ValueKind kind = chooseKind();
    String value = generateExpression(kind, depth - 1);
    // A computed or legacy column equals none of the fixed constants.
    List<String> columnValues = columnLiterals.get(value.replaceFirst("^q\\d+\\.", ""));
    boolean usesColumnValues = columnValues != null && random.nextBoolean();
    return "("
        + value
        + switch (random.nextInt(8)) {
          case 0 -> chooseElement(List.of(" IS NULL", " IS NOT NULL"));
          case 1 ->
              chooseElement(List.of(" IN (", " NOT IN ("))
                  + Stream.generate(() ->
                          usesColumnValues ? chooseElement(columnValues) : chooseConstant(kind))
                      .limit(chooseElement(List.of(2, 3, 14)))
                      .collect(Collectors.joining(", "))
                  + (random.nextInt(6) == 0 ? ", NULL)" : ")");
          default ->
              " "
                  + chooseElement(COMPARISON_OPERATORS)
                  + " "
                  + (usesColumnValues
                      ? chooseElement(columnValues)
                      : generateOperand(kind, depth - 1));
        }
        + ")";
  }

  private String generateOperand(ValueKind kind, int depth) {
    return random.nextBoolean() ? chooseConstant(kind) : generateExpression(kind, depth);
  }

  String chooseConstant(ValueKind kind) {
    return chooseElement(CONSTANTS.get(kind));
  }
}
