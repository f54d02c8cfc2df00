package dev.sluice.connector.postgresql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.JsonPredicates;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.ValueMapping;
import dev.sluice.sql.function.CastRules;
import dev.sluice.sql.function.FloatingPointRules;
import dev.sluice.sql.function.TextCastRules;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;

/**
 * Extracts values from jsonb. Spark parses the column's text and prints the value again, so
 * numbers, objects and arrays get Spark's format.
 */
final class PostgresJson {
  /**
   * A variant sorts keys by UTF-16 units, in which these characters follow the supplementary ones.
   */
  private static final String VARIANT_KEY_ORDER =
      "regexp_replace(e.k, E'[\\\\uE000-\\\\uFFFF]', chr(1114111) || E'\\\\&', 'g') COLLATE \"C\"";

  /**
   * The server's text of an extracted value. It equals Spark's for a string, so a comparison with
   * most constants needs no conversion, and can use an index on the expression.
   *
   * @param scalarSql Spark's text, except that an object or an array is not reformatted
   */
  private record ExtractedText(
      Operator extraction, String scalarSql, String sparkSql, PostgresJsonLimits limits)
      implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return stored.withSql(limits.formatGuarded(sparkSql));
    }

    @Override
    public SqlExpression toSubselectItem(SqlExpression stored) {
      return toSparkValue(stored);
    }

    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      return op == Operator.EQUAL
              && other.constant() instanceof String text
              && JsonPredicates.isVerbatim(extraction, text)
          ? PushdownAccuracy.SUPERSET
          : PushdownAccuracy.UNSUPPORTED;
    }

    @Override
    public boolean preservesNulls() {
      return false;
    }

    @Override
    public Optional<String> findRecheckPredicate() {
      return Optional.of(limits.formatGuarded("TRUE"));
    }
  }

  private final FunctionCallContext call;
  private final boolean isVariant;

  /** The selected value as jsonb, and as the server's text. */
  private final String value;

  private final SqlExpression storedText;
  private final PostgresJsonLimits limits;

  private PostgresJson(FunctionCallContext call) {
    SqlExpression document = call.storedArgs().get(0);
    UnsupportedPushdownException.throwUnless(
        PostgresValueMappings.getTypeMapping(document) instanceof PostgresValueMappings.Jsonb,
        "only jsonb is parsed as in Spark: other text may be malformed or have duplicate keys");
    UnsupportedPushdownException.throwUnless(
        CastRules.printsShortestDoubles(), CastRules.DOUBLE_DIGITS_REASON);
    String parent = document.sql();
    SqlExpression lastStep = call.getArg(call.getArgCount() - 1);
    for (SqlExpression step : call.storedArgs().subList(1, call.getArgCount() - 1)) {
      parent = formatStep(parent, "->", step);
    }
    this.call = call;
    this.isVariant = call.call().op() != Operator.JSON_TEXT;
    this.value = formatStep(parent, "->", lastStep);
    this.storedText =
        SqlExpression.createDerived(
                formatStep(parent, "->>", lastStep), ScalarType.STRING, List.of(document))
            .withNullable(true);
    this.limits = PostgresJsonLimits.create(call, document, isVariant ? document.sql() : value);
  }

  static FunctionRewriter addRules(FunctionRewriter rules) {
    return rules
        .with(Operator.JSON_TEXT, call -> new PostgresJson(call).writeText())
        .with(Operator.VARIANT_VALUE, call -> new PostgresJson(call).writeVariantValue())
        .with(Operator.TRY_VARIANT_VALUE, call -> new PostgresJson(call).writeVariantValue())
        .withSpecialCase(
            Operator.CAST,
            call ->
                TextCastRules.isTextCast(call)
                    && call.storedArgs().get(0).mapping() instanceof ExtractedText,
            PostgresJson::writeTextCast);
  }

  private static SqlExpression writeTextCast(FunctionCallContext call) {
    SqlExpression stored = call.storedArgs().get(0);
    ExtractedText text = (ExtractedText) stored.mapping();
    SqlExpression result =
        PostgresStrings.writeCast(
            call, stored.withSql(stored.sql()), stored.withSql(text.scalarSql()));
    return result.withSql(text.limits().formatGuarded(result.sql()));
  }

  /** The server treats a scalar as an array of one element. */
  private static String formatStep(String parent, String operator, SqlExpression step) {
    return step.constant() instanceof BigDecimal index && index.signum() == 0
        ? "CASE WHEN jsonb_typeof(%1$s) = 'array' THEN %1$s %2$s 0 END".formatted(parent, operator)
        : "(%s %s %s)".formatted(parent, operator, step);
  }

  private SqlExpression writeText() {
    String compactText =
        formatCompactText(value, isVariant ? VARIANT_KEY_ORDER : "e.i", formatNumber("n.v", true));
    String nestedText =
        formatEscapes(
            compactText, isVariant ? Integer.MAX_VALUE : Character.MIN_SUPPLEMENTARY_CODE_POINT);
    // get_json_object returns a null as text if it is an element of an array.
    boolean printsNull =
        !isVariant && !(call.getArg(call.getArgCount() - 1).constant() instanceof String);
    String scalarBranches =
        "CASE jsonb_typeof(%1$s) WHEN 'string' THEN %2$s WHEN 'number' THEN %3$s WHEN 'boolean' THEN %2$s WHEN 'null' THEN %4$s"
            .formatted(
                value, storedText, formatNumber(value, !isVariant), printsNull ? "'null'" : "NULL");
    String sparkSql =
        "%s ELSE CASE WHEN %s IS NOT NULL THEN %s END END"
            .formatted(scalarBranches, value, nestedText);
    return printsNull
        ? storedText.withSql(limits.formatGuarded(sparkSql))
        : storedText.withMapping(
            new ExtractedText(
                call.call().op(),
                scalarBranches + " ELSE " + storedText + " END",
                sparkSql,
                limits));
  }

  /**
   * Prints the tokens of {@code value} in the order of their paths. A number's node is {@code n.v}.
   */
  private static String formatCompactText(String value, String keyOrder, String numberText) {
    return """
    (WITH RECURSIVE json_tree(path, prefix, v) AS (SELECT ARRAY[]::int8[], ''::text, %1$s UNION ALL \
    SELECT n.path || c.i, CASE WHEN c.i > 1 THEN ',' ELSE '' END || c.label, c.v FROM json_tree n, LATERAL (\
    SELECT row_number() OVER (ORDER BY %2$s), to_json(e.k)::text || ':', e.v \
    FROM jsonb_each(CASE WHEN jsonb_typeof(n.v) = 'object' THEN n.v END) WITH ORDINALITY e(k, v, i) UNION ALL \
    SELECT e.i, '', e.v FROM jsonb_array_elements(CASE WHEN jsonb_typeof(n.v) = 'array' THEN n.v END) WITH ORDINALITY e(v, i)\
    ) c(i, label, v)) \
    SELECT string_agg(t.token, '' ORDER BY t.path) FROM json_tree n, LATERAL (VALUES \
    (n.path, n.prefix || CASE jsonb_typeof(n.v) WHEN 'object' THEN '{' WHEN 'array' THEN '[' WHEN 'number' THEN %3$s ELSE n.v::text END), \
    (n.path || 2147483647::int8, CASE jsonb_typeof(n.v) WHEN 'object' THEN '}' WHEN 'array' THEN ']' END)) t(path, token))\
    """
        .formatted(value, keyOrder, numberText);
  }

  /**
   * Prints escape sequences in upper case, and surrogate pairs from {@code firstEscapedCodePoint}
   * on.
   */
  private static String formatEscapes(String json, int firstEscapedCodePoint) {
    return """
    (SELECT string_agg(CASE WHEN left(m.t[1], 2) = E'\\\\u' THEN E'\\\\u' || upper(substr(m.t[1], 3) COLLATE "C") \
    WHEN ascii(m.t[1]) >= %2$s THEN E'\\\\u' || upper(to_hex(55232 + ascii(m.t[1]) / 1024) COLLATE "C") \
    || E'\\\\u' || upper(to_hex(56320 + ascii(m.t[1]) %% 1024) COLLATE "C") ELSE m.t[1] END, '' ORDER BY m.i) \
    FROM regexp_matches(%1$s, E'\\\\\\\\u....|\\\\\\\\.|[\\\\u0020-\\\\u005B\\\\u005D-\\\\uFFFF]+|.', 'g') WITH ORDINALITY m(t, i))\
    """
        .formatted(json, firstEscapedCodePoint);
  }

  /** A variant converts a number or a boolean by its value, and a string as try_cast does. */
  private SqlExpression writeVariantValue() {
    if (call.getType().equals(ScalarType.STRING)) {
      return writeText();
    }
    UnsupportedPushdownException.throwUnless(
        TextCastRules.isTextCast(call),
        "the source's cast from a variant to " + call.getType() + " is not Spark's");
    String number = "CAST(" + value + " AS numeric)";
    String numberText = formatNumber(value, false);
    if (call.getType().equals(ScalarType.BOOLEAN)) {
      numberText = "CAST(" + formatNearestDouble(number) + " <> 0 AS text)";
    } else if (call.getType().isIntegral()) {
      // Spark converts a fraction through DOUBLE, unless it is a decimal and the target is BIGINT.
      numberText =
          "CAST(CASE WHEN scale(%1$s) = 0 OR abs(%1$s) >= 9223372036854775296 OR %2$s THEN trunc(%1$s) ELSE CAST(trunc(%3$s) AS int8) END AS text)"
              .formatted(
                  number,
                  call.getType().equals(ScalarType.LONG) ? formatIsDecimal(number) : "FALSE",
                  formatNearestDouble(number));
    }
    String text =
        "CASE jsonb_typeof(%1$s) WHEN 'number' THEN %2$s WHEN 'boolean' THEN CAST(CAST(%1$s = 'true' AS int4) AS text) ELSE %3$s END"
            .formatted(value, numberText, storedText);
    SqlExpression result = PostgresStrings.writeCast(call, storedText, storedText.withSql(text));
    return result.withSql(limits.formatGuarded(result.sql()));
  }

  /** A variant stores a number as a decimal if it fits, and get_json_object keeps an integer. */
  private String formatNumber(String node, boolean quotesInfinity) {
    String number = "CAST(" + node + " AS numeric)";
    String text = "CAST(" + node + " AS text)";
    String doubleText = formatDouble(number, quotesInfinity ? "\"" : "");
    return isVariant
        ? "CASE WHEN NOT %1$s THEN %2$s WHEN scale(%3$s) = 0 THEN %4$s ELSE rtrim(rtrim(%4$s, '0'), '.') END"
            .formatted(formatIsDecimal(number), doubleText, number, text)
        : "CASE WHEN scale(%s) = 0 THEN %s ELSE %s END".formatted(number, text, doubleText);
  }

  private static String formatIsDecimal(String number) {
    return "(length(ltrim(translate(CAST(%1$s AS text), '-.', ''), '0')) <= 38 AND scale(%1$s) <= 38)"
        .formatted(number);
  }

  /**
   * Returns Java's text of the DOUBLE that is nearest to {@code number}. Its digits are the
   * server's, except that Java prints at least two, and also selects a decimal that is halfway
   * between two values.
   */
  private String formatDouble(String number, String infinityQuote) {
    String nearest = "CAST(" + number + " AS float8)";
    String shortest = call.dialect().formatShortestDecimal(nearest);
    String scientific =
        "COALESCE(CASE WHEN abs(%s) < 1e-321 THEN %s WHEN abs(%1$s) BETWEEN 1e15 AND 1e41 THEN COALESCE(%s, %s) END, %s)"
            .formatted(
                number,
                formatIfRoundTrips(nearest, 2),
                formatIfRoundTrips(nearest, 15),
                formatIfRoundTrips(nearest, 16),
                formatScientific(shortest, 17));
    return ("CASE width_bucket(abs(%1$s), '{4.9e-324,0.001,1e7,Infinity}'::float8[])"
            + " WHEN 2 THEN CAST(%2$s + 0.0 AS text) WHEN 0 THEN CASE WHEN %3$s < 0 THEN '-0.0' ELSE '0.0' END"
            + " WHEN 4 THEN CASE WHEN %3$s < 0 THEN '%4$s-Infinity%4$s' ELSE '%4$sInfinity%4$s' END"
            + " ELSE regexp_replace(regexp_replace(ltrim(%5$s), '(?<=[0-9])0*e[+]?', 'E'), '(?<=E|E-)0+', '') END")
        .formatted(formatNearestDouble(number), shortest, number, infinityQuote, scientific);
  }

  private static String formatIfRoundTrips(String nearest, int digitCount) {
    return "CASE WHEN CAST(%1$s AS float8) = %2$s THEN %1$s END"
        .formatted(formatScientific(nearest, digitCount), nearest);
  }

  private static String formatScientific(String number, int digitCount) {
    return "to_char(%s, '9.%sEEEE')".formatted(number, "9".repeat(digitCount - 1));
  }

  private String formatNearestDouble(String number) {
    return FloatingPointRules.formatNearestDouble(call, number, number, "sign(" + number + ")");
  }
}
