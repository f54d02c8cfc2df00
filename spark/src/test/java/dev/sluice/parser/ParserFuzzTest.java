package dev.sluice.parser;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.StatementRedactor;
import dev.sluice.testing.SparkSessionTestBase;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;
import org.junit.jupiter.api.Test;

/**
 * Any text must parse, or fail with an error condition. {@code -Dsluice.statements} sets the number
 * of statements, and {@code -Dsluice.seed} the seed.
 */
class ParserFuzzTest extends SparkSessionTestBase {
  private static final int STATEMENT_COUNT = Integer.getInteger("sluice.statements", 4000);
  private static final long SEED = Long.getLong("sluice.seed", 1);
  private static final Pattern TOKEN = Pattern.compile("(?s)'[^']*'|\\w+|.");

  private static final List<String> STATEMENTS =
      List.of(
          "CREATE CONNECTION IF NOT EXISTS c TYPE mysql OPTIONS (host 'h', port 1, password 'canary') COMMENT 'x'",
          "ALTER CONNECTION c OPTIONS (url 'jdbc:mysql://me:canary@h/d', 'a.b' = true, password secret('s', 'k'))",
          "ALTER CONNECTION `c` RENAME TO d;",
          "CREATE FOREIGN CATALOG f USING CONNECTION c COMMENT r'x' OPTIONS (database \"d\\u0041\")",
          "CREATE CATALOG l MANAGED LOCATION '/a' '/b' COMMENT 'c'",
          "EXPLAIN FORMATTED DROP CATALOG IF EXISTS l",
          "SHOW CONNECTIONS LIKE 'a*'",
          "DESCRIBE CONNECTION EXTENDED c",
          "REFRESH FOREIGN TABLE c.s.`t`",
          "EXEC [sys].sp_get_table_health_metrics @table_name = N'dbo.t', :p, ?",
          "CALL sys.maintain('t', dry_run => true)",
          "SET spark.sql.datasource.jdbc:mysql://h:1/d.t = project,aggregate -- why",
          "RESET spark.sql.datasource.jdbc",
          "EXPLAIN ANALYZE SELECT * FROM c.s.t WITH ('fetchSize' 10)");

  private static final List<String> NOISE_TOKENS =
      List.of(
          "'",
          "\"",
          "`",
          "``",
          "''",
          "\\",
          "'\\u12'",
          "'\\UFFFFFFFF'",
          "(",
          ")",
          "[",
          "]",
          ",",
          ";",
          ".",
          "=",
          "@",
          "/*",
          "*/",
          "--",
          "\n",
          "\r",
          "\0",
          "\uFEFF",
          "\uD800",
          "😀",
          "数",
          "İ",
          "\u2018",
          "\u00A0",
          "${",
          "${x}",
          "%s",
          "$1",
          "-1.5",
          "9".repeat(40));

  private final List<String> unclassifiedErrors = new ArrayList<>();

  @Test
  void mutatedStatementsParseOrFailWithRedactedErrorCondition() {
    Random random = new Random(SEED);
    int planCount = 0;
    List<String> leaks = new ArrayList<>();
    for (int i = 0; i < STATEMENT_COUNT; i++) {
      List<String> tokens = tokenizeRandomStatement(random);
      int mutationCount = 1 + random.nextInt(3);
      for (int mutation = 0; mutation < mutationCount && !tokens.isEmpty(); mutation++) {
        mutateTokens(tokens, random);
      }
      String sql = String.join("", tokens);
      String error = getParseError(sql);
      planCount += error.isEmpty() ? 1 : 0;
      // After several mutations, the statement may no longer be recognizable as a connection
      // definition.
      if (mutationCount == 1) {
        String historyText =
            StatementRedactor.redactSparkSql(
                error.isEmpty() ? sql : RedactedParseErrors.redactStatement(sql), 1000);
        Stream.of(error, historyText).filter(text -> text.contains("canary")).forEach(leaks::add);
      }
    }
    assertThat(unclassifiedErrors).isEmpty();
    assertThat(leaks).isEmpty();
    assertThat(planCount).isBetween(STATEMENT_COUNT / 20, STATEMENT_COUNT / 2);
  }

  /** A parser with superlinear complexity would not finish on these inputs. */
  @Test
  void rejectsLongTokenRepetitionsInLinearTime() {
    for (String prefix :
        List.of(
            "CREATE CONNECTION c TYPE t OPTIONS (",
            "EXEC p ",
            "SET spark.sql.datasource.jdbc = ")) {
      for (String token : List.of("(", "'", "`", "a.", "a 'b',", ";", " ", "/**/", "/* ", "--\n")) {
        assertThat(getParseError(prefix + token.repeat(20_000) + "("))
            .as(prefix + token)
            .isNotEmpty();
      }
    }
    assertThat(unclassifiedErrors).isEmpty();
  }

  /** Returns the error message, or an empty string if {@code sql} parses. */
  private String getParseError(String sql) {
    try {
      assertThat(spark.sessionState().sqlParser().parsePlan(sql)).isNotNull();
      return "";
    } catch (Exception e) {
      if (e instanceof SluiceException
          || (e instanceof SparkThrowable sparkError && !sparkError.isInternalError())) {
        return e.getMessage();
      }
      unclassifiedErrors.add(sql + " gave " + e);
      return e.toString();
    }
  }

  private static List<String> tokenizeRandomStatement(Random random) {
    return new ArrayList<>(
        TOKEN.matcher(chooseRandom(STATEMENTS, random)).results().map(MatchResult::group).toList());
  }

  private static void mutateTokens(List<String> tokens, Random random) {
    int index = random.nextInt(tokens.size());
    switch (random.nextInt(6)) {
      case 0 -> tokens.remove(index);
      case 1 -> tokens.add(index, chooseRandom(NOISE_TOKENS, random));
      case 2 -> tokens.set(index, chooseRandom(NOISE_TOKENS, random));
      case 3 -> tokens.add(index, chooseRandom(tokens, random).replace("canary", "x"));
      case 4 ->
          tokens.set(
              index, chooseRandom(tokenizeRandomStatement(random), random).replace("canary", "x"));
      default -> tokens.subList(index, tokens.size()).clear();
    }
  }

  private static String chooseRandom(List<String> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
