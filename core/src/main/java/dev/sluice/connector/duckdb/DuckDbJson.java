package dev.sluice.connector.duckdb;

import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.CastRules;

/**
 * Spark's get_json_object, for well-formed documents and scalar values. DuckDB fails for a
 * malformed document, and so does this rule for a value that Spark may format differently.
 */
final class DuckDbJson {
  /** DuckDB accepts NaN, infinities and trailing commas, for which Spark returns NULL. */
  private static final String NON_STANDARD_SYNTAX =
      "(?i)[:,\\[]\\s*-?(nan|inf|infinity)\\s*[,}\\]]|,\\s*[}\\]]";

  /** Booleans, integers, and the fractions that Java prints without an exponent. */
  private static final String PLAIN_TOKEN =
      "true|false|0|0\\.0|-?([1-9]\\d*|[1-9]\\d{0,6}\\.\\d+|0\\.0?0?[1-9]\\d*)";

  private DuckDbJson() {}

  static SqlExpression writeText(FunctionCallContext call) {
    UnsupportedPushdownException.throwUnless(
        CastRules.printsShortestDoubles(), CastRules.DOUBLE_DIGITS_REASON);
    SqlExpression document = call.getArg(0);
    StringBuilder path = new StringBuilder("$");
    // Spark skips a duplicate key that leads to no value, and DuckDB stops at the first.
    StringBuilder mayHaveDuplicates = new StringBuilder("contains(" + document + ", '\\u00')");
    for (SqlExpression step : call.getArgs().subList(1, call.getArgCount())) {
      if (step.constant() instanceof String key) {
        UnsupportedPushdownException.throwUnless(
            key.matches("[\\w -]+"), "the key " + key + " has a special character");
        path.append(".\"").append(key).append('"');
        mayHaveDuplicates.append(
            " OR len(string_split(%s, '\"%s\"')) > 2".formatted(document, key));
      } else {
        path.append('[').append(step).append(']');
      }
    }
    boolean endsWithKey = call.getArg(call.getArgCount() - 1).constant() instanceof String;
    String token =
        DuckDbDialect.formatErrorIf(
            "regexp_matches(" + document + ", '" + NON_STANDARD_SYNTAX + "')",
            "non-standard JSON",
            "CAST(json_extract(" + document + ", '" + path + "') AS VARCHAR)");
    String value =
        ("invoke(lambda token: CASE WHEN prefix(token, '\"') THEN json_extract_string(token, '$')"
                + " WHEN regexp_full_match(token, '%s') THEN token WHEN token = 'null' THEN %s"
                + " WHEN token IS NOT NULL THEN error('JSON value that Spark reformats') END, %s)")
            .formatted(PLAIN_TOKEN, endsWithKey ? "NULL" : "token", token);
    return call.createResult(
            "COALESCE(%s, %s)"
                .formatted(
                    value,
                    DuckDbDialect.formatErrorIf(
                        mayHaveDuplicates.toString(), "duplicate JSON key", "NULL")))
        .withNullable(true);
  }
}
