package dev.sluice.connector.postgresql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.JavaRegexp;
import dev.sluice.sql.function.RegexpSyntax;
import dev.sluice.sql.function.StringRules;
import dev.sluice.sql.function.TextCastRules;

/** The rules of the string functions and of the casts from strings. */
final class PostgresStrings {
  static final RegexpSyntax REGEXP_SYNTAX = new RegexpSyntax("\\U%08X", "\\Z", true);

  private PostgresStrings() {}

  static FunctionRewriter addRules(FunctionRewriter rules) {
    return rules
        .with(Operator.CONCAT, StringRules::writeConcat)
        .withSpecialCase(
            Operator.PAD,
            call ->
                call.storedArgs().get(0).mapping()
                        instanceof PostgresValueMappings.PaddedChar paddedChar
                    && paddedChar.length() >= call.getIntArg(1),
            call -> call.storedArgs().get(0))
        .with(Operator.TRIM, "btrim({*})")
        .with(Operator.TRIM_LEFT, "ltrim({*})")
        .with(Operator.TRIM_RIGHT, "rtrim({*})")
        .with(Operator.TRANSLATE, "translate({*})")
        .with(Operator.SPLIT_PART, call -> writeInDirection(call, "split_part(%1$s, %2$s, %3$s)"))
        .with(Operator.SUBSTRING_INDEX, PostgresStrings::writeSubstringIndex)
        .with(Operator.REGEXP_LIKE, PostgresStrings::writeMatch)
        .with(Operator.REGEXP_EXTRACT, PostgresStrings::writeExtract)
        .with(Operator.REGEXP_REPLACE, PostgresStrings::writeReplace)
        .withSpecialCase(
            Operator.CAST,
            TextCastRules::isTextCast,
            call -> writeCast(call, call.getArg(0), call.getArg(0)));
  }

  /** As {@link TextCastRules#writeCast}. */
  static SqlExpression writeCast(
      FunctionCallContext call, SqlExpression plainText, SqlExpression text) {
    return TextCastRules.writeCast(
        call,
        (number, scale) -> "round(CAST(" + number + " AS numeric), " + scale + ")",
        hideCollation(plainText),
        hideCollation(text));
  }

  /** A cast removes a COLLATE clause from its operand, which then matches no group key. */
  private static SqlExpression hideCollation(SqlExpression text) {
    return PostgresDialect.hasBytewiseCollation(text) ? text.wrap("COALESCE({0})") : text;
  }

  private static SqlExpression writeSubstringIndex(FunctionCallContext call) {
    StringRules.requireDisjointOccurrences(call);
    return writeInDirection(
        call,
        Math.abs(call.getIntArg(2)) == 1
            ? "split_part(%1$s, %2$s, 1)"
            : "array_to_string((string_to_array(%1$s, %2$s))[1:%3$s], %2$s)");
  }

  /**
   * Applies {@code format} to a text, a delimiter and a positive index; if it is negative, in
   * reverse.
   */
  private static SqlExpression writeInDirection(FunctionCallContext call, String format) {
    int index = StringRules.getPartIndex(call);
    if (index > 0) {
      return call.fillTemplate(format.formatted("{0}", "{1}", index));
    }
    StringRules.requireDisjointOccurrences(call);
    return call.fillTemplate(
        "reverse(" + format.formatted("reverse({0})", "reverse({1})", -index) + ")");
  }

  private static SqlExpression writeMatch(FunctionCallContext call) {
    String pattern = JavaRegexp.parse(call.getStringArg(1)).formatForMatch(REGEXP_SYNTAX);
    return call.createResult(
        "(" + call.getArg(0) + " ~ " + call.dialect().formatStringLiteral(pattern) + ")");
  }

  /** Spark returns an empty string if there is no match. */
  private static SqlExpression writeExtract(FunctionCallContext call) {
    JavaRegexp regexp = parseForPositions(call);
    SqlExpression text = call.getArg(0);
    String pattern = regexp.formatForExtraction(REGEXP_SYNTAX, call.getIntArg(2));
    String sql =
        "COALESCE(substring(%1$s FROM %2$s), left(%1$s, 0))"
            .formatted(text, call.dialect().formatStringLiteral(pattern));
    // Locating a group takes several times as long as these searches.
    return call.createResult(
        regexp
            .findPrefixOfRest(call.getIntArg(2))
            .map(prefix ->
                ("CASE WHEN strpos(%1$s, chr(10)) + strpos(%1$s, chr(13)) = 0 AND octet_length(%1$s) = length(%1$s)"
                        + " THEN COALESCE(substr(%1$s, NULLIF(strpos(%1$s, %2$s), 0) + %3$s), '') ELSE %4$s END")
                    .formatted(
                        text, call.dialect().formatStringLiteral(prefix), prefix.length(), sql))
            .orElse(sql));
  }

  private static SqlExpression writeReplace(FunctionCallContext call) {
    JavaRegexp regexp = parseForPositions(call);
    String replacement = call.getStringArg(2);
    return call.createResult(
            "regexp_replace(%s, %s, %s, 'g')"
                .formatted(
                    call.getArg(0),
                    call.dialect()
                        .formatStringLiteral(
                            regexp.formatForReplacement(REGEXP_SYNTAX, replacement)),
                    call.dialect()
                        .formatStringLiteral(
                            regexp.formatReplacement(
                                replacement,
                                group -> group.equals("0") ? "\\&" : "\\" + group,
                                "\\"))))
        .withBound(RemoteColumnHandle.UNLIMITED);
  }

  private static JavaRegexp parseForPositions(FunctionCallContext call) {
    JavaRegexp regexp = JavaRegexp.parse(call.getStringArg(1));
    UnsupportedPushdownException.throwUnless(
        regexp.isIndependentOfBacktracking(),
        "the source selects the longest match, and Java may select another");
    return regexp;
  }
}
