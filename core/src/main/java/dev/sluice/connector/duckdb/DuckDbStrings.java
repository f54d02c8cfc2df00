package dev.sluice.connector.duckdb;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.LikeRules;
import dev.sluice.sql.function.StringRules;

/** The rules of the string functions, which count code points as Spark's do. */
final class DuckDbStrings {
  private DuckDbStrings() {}

  static FunctionRewriter addRules(FunctionRewriter rules) {
    return rules
        .with(Operator.LIKE, DuckDbStrings::writeLike)
        .with(Operator.LENGTH, "CAST(length({0}) AS INTEGER)", 9)
        .with(
            Operator.OCTET_LENGTH,
            call ->
                call.fillTemplate(
                    call.getArg(0).type().hasKind(ScalarType.Kind.STRING)
                        ? "CAST(strlen({0}) AS INTEGER)"
                        : "CAST(octet_length({0}) AS INTEGER)"))
        .with(Operator.CONCAT, StringRules::writeConcat)
        .with(Operator.SUBSTRING, DuckDbStrings::writeSubstring)
        .with(Operator.LEFT, "left({0}, {1})")
        .with(Operator.RIGHT, "right({0}, {1})")
        .with(Operator.TRIM, createTrimRule("trim"))
        .with(Operator.TRIM_LEFT, createTrimRule("ltrim"))
        .with(Operator.TRIM_RIGHT, createTrimRule("rtrim"))
        .with(Operator.STARTS_WITH, "prefix({0}, {1})")
        .with(Operator.ENDS_WITH, "suffix({0}, {1})")
        .with(Operator.CONTAINS, "contains({0}, {1})")
        .with(Operator.UPPER, call -> writeCaseMapping(call, "upper(replace({0}, 'ß', 'SS'))", "Σ"))
        .with(
            Operator.LOWER,
            call -> writeCaseMapping(call, "lower(replace({0}, 'İ', 'i' || chr(775)))", ""))
        .with(Operator.TRANSLATE, "translate({*})")
        .with(
            Operator.REPEAT,
            "repeat({0}, "
                + DuckDbDialect.formatErrorIf(
                    "{1} > " + StringRules.MAX_REPEAT_COUNT, "repeat count out of range", "{1}")
                + ")")
        .with(Operator.SPLIT_PART, DuckDbStrings::writeSplitPart)
        .with(Operator.SUBSTRING_INDEX, DuckDbStrings::writeSubstringIndex)
        .with(Operator.FIRST_CODE_POINT, "ascii({0})", 7)
        .with(Operator.MD5, "md5({0})")
        .with(Operator.SHA1, "sha1({0})")
        .with(Operator.SHA2, DuckDbStrings::writeSha2)
        .with(Operator.REGEXP_LIKE, DuckDbRegexps::writeMatch)
        .with(Operator.REGEXP_EXTRACT, DuckDbRegexps::writeExtract)
        .with(Operator.REGEXP_REPLACE, DuckDbRegexps::writeReplace)
        .with(Operator.REPLACE, "replace({*})")
        // DuckDB's reverse keeps grapheme clusters in order.
        .with(Operator.REVERSE, "array_to_string(list_reverse(string_split({0}, '')), '')")
        .with(Operator.PAD, "({0} || repeat(' ', {1} - length({0})))")
        .with(Operator.POSITION, "CAST(instr({0}, {1}) AS INTEGER)", 9);
  }

  private static SqlExpression writeCaseMapping(
      FunctionCallContext call, String template, String additionalCharacters) {
    SqlExpression text = call.getArg(0);
    return call.createResult(
        call.fillTemplate(
                "CASE WHEN strlen({0}) = length({0}) THEN " + call.call().op() + "({0}) ELSE ")
            + DuckDbDialect.formatErrorIf(
                "regexp_matches("
                    + text
                    + ", '"
                    + StringRules.formatUnstableCaseClass(
                        DuckDbRegexps.SYNTAX, additionalCharacters)
                    + "')",
                "unsupported case mapping",
                call.fillTemplate(template).sql())
            + " END");
  }

  /** DuckDB's macro split_part returns an empty string for NULL. */
  private static SqlExpression writeSplitPart(FunctionCallContext call) {
    return call.fillTemplate(
        "CASE WHEN {0} IS NOT NULL THEN COALESCE(string_split({0}, {1})["
            + StringRules.getPartIndex(call)
            + "], '') END");
  }

  private static SqlExpression writeSubstringIndex(FunctionCallContext call) {
    int count = StringRules.getPartIndex(call);
    StringRules.requireDisjointOccurrences(call);
    return call.fillTemplate(
        "array_to_string(string_split({0}, {1})[" + (count > 0 ? "1:{2}" : "{2}:") + "], {1})");
  }

  private static SqlExpression writeSha2(FunctionCallContext call) {
    UnsupportedPushdownException.throwUnless(
        call.getIntArg(1) == 256, "sha2 is supported only with 256 bits");
    return call.fillTemplate("sha256({0})");
  }

  /** DuckDB turns a pattern into a prefix or substring search only without an ESCAPE clause. */
  private static SqlExpression writeLike(FunctionCallContext call) {
    return call.fillTemplate(
        LikeRules.getPattern(call).contains("!") ? "({0} LIKE {1} ESCAPE '!')" : "({0} LIKE {1})");
  }

  /** By default DuckDB trims every Unicode space separator. */
  private static FunctionRewriter.FunctionRewriteRule createTrimRule(String function) {
    return call ->
        call.fillTemplate(function + (call.getArgCount() == 1 ? "({0}, ' ')" : "({0}, {1})"));
  }

  /** Spark treats position 0 as 1, and counts a length from before the start of the string. */
  private static SqlExpression writeSubstring(FunctionCallContext call) {
    if (call.getArg(1).constant() != null
        && call.getArg(2).constant() != null
        && call.getIntArg(1) >= 0) {
      return call.fillTemplate(
          "substring({0}, "
              + Math.max(1, call.getIntArg(1))
              + ", "
              + Math.max(0, call.getIntArg(2))
              + ")");
    }
    String start =
        "CASE WHEN {1} > 0 THEN {1} - 1 WHEN {1} < 0 THEN length({0}) + {1} WHEN {1} = 0 THEN 0 END";
    String length = "CAST({2} AS BIGINT) + least(" + start + ", 0)";
    return call.fillTemplate(
        "substring({0}, CASE WHEN "
            + start
            + " < 0 THEN 1 ELSE "
            + start
            + " + 1 END, CASE WHEN "
            + length
            + " < 0 THEN 0 ELSE "
            + length
            + " END)");
  }
}
