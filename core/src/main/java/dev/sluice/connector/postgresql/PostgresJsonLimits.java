package dev.sluice.connector.postgresql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.PushedError;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlExpression;

/**
 * Applies the limits of Spark's JSON parser to a jsonb document, which has higher ones. Beyond a
 * limit, parse_json fails and the other functions return NULL.
 *
 * @param condition whether the document is within the limits
 * @param errorBranch the CASE branch for other documents, or an empty string for NULL
 */
record PostgresJsonLimits(String condition, String errorBranch) {
  private static final int MAX_DEPTH = 1_000;

  /** A zero before the decimal point is not counted. */
  private static final int MAX_NUMBER_DIGITS = 1_000;

  private static final int MAX_KEY_LENGTH = 50_000;
  private static final int MAX_STRING_LENGTH = 20_000_000;

  /** A document with a shorter text cannot exceed any limit. */
  private static final int MAX_SHORT_TEXT_LENGTH = MAX_NUMBER_DIGITS;

  /** Spark checks the length of a string only if it is part of {@code decodedValue}. */
  static PostgresJsonLimits create(
      FunctionCallContext call, SqlExpression document, String decodedValue) {
    String storedSize = "pg_column_size(" + document + ")";
    String isTooDeep =
        "jsonb_path_exists(%s, 'strict $.**{%d} ? (@.type() == \"object\" || @.type() == \"array\")')"
            .formatted(document, MAX_DEPTH);
    // Visiting each node takes seven times as long as printing the document and sampling the text.
    String condition =
        """
        CASE WHEN %1$s IS NULL OR %2$s < %3$d AND octet_length(CAST(%1$s AS text)) <= %3$d THEN TRUE \
        WHEN %4$s THEN FALSE \
        ELSE (SELECT CASE WHEN %5$s OR %6$s THEN NOT (%7$s OR %8$s OR %9$s) ELSE TRUE END \
        FROM convert_to(CAST(%1$s AS text), 'SQL_ASCII') json_text(bytes)) END\
        """
            .formatted(
                document,
                storedSize,
                MAX_SHORT_TEXT_LENGTH,
                isTooDeep,
                formatHasChunk(MAX_NUMBER_DIGITS / 2, "btrim(%1$s, '0123456789.') = ''"),
                formatHasChunk(
                    MAX_KEY_LENGTH / 2 - 1,
                    "position('\"' IN %1$s) = 0 OR position(decode('5c22', 'hex') IN %1$s) > 0"),
                formatHasNode(
                    document.sql(),
                    "number",
                    "length(replace(ltrim(CAST(v AS text), '-0'), '.', '')) > "
                        + MAX_NUMBER_DIGITS),
                formatHasNode(
                    document.sql(),
                    "object",
                    "EXISTS (SELECT FROM jsonb_object_keys(v) json_key(k) WHERE %s)"
                        .formatted(formatIsLonger("json_key.k", MAX_KEY_LENGTH))),
                formatHasNode(
                    decodedValue, "string", formatIsLonger("v #>> '{}'", MAX_STRING_LENGTH)));
    return new PostgresJsonLimits(
        condition,
        call.call().op() == Operator.VARIANT_VALUE
            ? call.formatErrorBranch(document.withSql(storedSize), PushedError.JSON_LIMIT_EXCEEDED)
            : "");
  }

  /** Returns {@code sql} for a document that is within the limits. */
  String formatGuarded(String sql) {
    return "CASE WHEN " + condition + " THEN " + sql + errorBranch + " END";
  }

  /** A token of over twice {@code chunkSize} bytes contains a whole chunk, at any offset. */
  private static String formatHasChunk(int chunkSize, String predicateFormat) {
    return "EXISTS (SELECT FROM generate_series(1, octet_length(json_text.bytes) - %1$d + 1, %1$d) json_chunk(i) WHERE %2$s)"
        .formatted(
            chunkSize,
            predicateFormat.formatted("substr(json_text.bytes, json_chunk.i, " + chunkSize + ")"));
  }

  private static String formatHasNode(String root, String nodeType, String predicate) {
    return "EXISTS (SELECT FROM jsonb_path_query(%s, 'strict $.** ? (@.type() == \"%s\")') json_node(v) WHERE %s)"
        .formatted(root, nodeType, predicate);
  }

  /** Java counts UTF-16 units, of which a string has at most as many as it has bytes. */
  private static String formatIsLonger(String text, int maxLength) {
    return ("octet_length(%1$s) > %2$d"
            + " AND length(regexp_replace(%1$s, E'[\\\\U00010000-\\\\U0010FFFF]', '..', 'g')) > %2$d")
        .formatted(text, maxLength);
  }
}
