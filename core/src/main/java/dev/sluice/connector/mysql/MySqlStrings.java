package dev.sluice.connector.mysql;

import dev.sluice.ir.Operator;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlLiterals;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.JavaRegexp;
import dev.sluice.sql.function.RegexpSyntax;
import dev.sluice.sql.function.StringRules;
import dev.sluice.sql.function.TextCastRules;

/**
 * The rules of the string functions and of the casts from strings. Regular expressions run in PCRE
 * on MariaDB and in ICU on MySQL; both backtrack as Java does.
 */
final class MySqlStrings {
  private static final RegexpSyntax REGEXP_SYNTAX = new RegexpSyntax("\\x{%X}", "\\z", true);

  /** PCRE returns no match after this many steps from one start. ICU fails after its total. */
  private static final double MAX_PCRE_STEPS = 1e7;

  private static final double MAX_ICU_STEPS = 3e5;

  private final boolean mariaDb;

  private MySqlStrings(boolean mariaDb) {
    this.mariaDb = mariaDb;
  }

  static FunctionRewriter addRules(FunctionRewriter rules, boolean mariaDb) {
    MySqlStrings strings = new MySqlStrings(mariaDb);
    return rules
        .with(Operator.CONCAT, call -> requireWithinPacket(call, call.fillTemplate("CONCAT({*})")))
        .with(
            Operator.CONCAT_WITH_SEPARATOR,
            call -> requireWithinPacket(call, StringRules.writeConcatWithSeparator(call)))
        .with(
            Operator.REPLACE,
            call ->
                isShortReplacement(call)
                    ? StringRules.writeReplace(call)
                    : requireWithinPacket(call, StringRules.writeReplace(call)))
        .with(Operator.TRIM, call -> writeTrim(call, "BOTH"))
        .with(Operator.TRIM_LEFT, call -> writeTrim(call, "LEADING"))
        .with(Operator.TRIM_RIGHT, call -> writeTrim(call, "TRAILING"))
        .with(Operator.SPLIT_PART, MySqlStrings::writeSplitPart)
        .with(Operator.SUBSTRING_INDEX, MySqlStrings::writeSubstringIndex)
        .with(Operator.REGEXP_LIKE, strings::writeMatch)
        .with(Operator.REGEXP_EXTRACT, strings::writeExtract)
        .with(Operator.REGEXP_REPLACE, strings::writeReplace)
        .withSpecialCase(
            Operator.CAST,
            TextCastRules::isTextCast,
            call ->
                TextCastRules.writeCast(
                    call,
                    (number, scale) -> "CAST(" + number + " AS DECIMAL(65," + scale + "))",
                    call.getArg(0),
                    call.getArg(0)));
  }

  /** Returns whether the third argument is at most one byte, and so cannot lengthen the text. */
  private static boolean isShortReplacement(FunctionCallContext call) {
    return call.getArg(2).constant() instanceof String text
        && text.length() <= 1
        && SqlLiterals.isAscii(text);
  }

  /** A string longer than max_allowed_packet becomes NULL. */
  private static SqlExpression requireWithinPacket(FunctionCallContext call, SqlExpression result) {
    UnsupportedPushdownException.throwUnless(
        result.bound() <= call.dialect().getLimits().maxStatementLength() / 2,
        "the result could be longer than the source's max_allowed_packet");
    return result;
  }

  /** MySQL trims occurrences of a string, while Spark trims any of its characters. */
  private static SqlExpression writeTrim(FunctionCallContext call, String side) {
    if (call.getArgCount() == 1) {
      return call.fillTemplate("TRIM(" + side + " ' ' FROM {0})");
    }
    UnsupportedPushdownException.throwUnless(
        call.getArg(1).constant() instanceof String text
            && text.length() == 1
            && SqlLiterals.isAscii(text),
        "the source trims a string, not a set of characters");
    return call.fillTemplate("TRIM(" + side + " {1} FROM {0})");
  }

  /** The added delimiters make a missing part empty. */
  private static SqlExpression writeSplitPart(FunctionCallContext call) {
    int index = StringRules.getPartIndex(call);
    StringRules.requireDisjointOccurrences(call);
    String padded = index > 0 ? "CONCAT({0}, REPEAT({1}, {2}))" : "CONCAT(REPEAT({1}, -{2}), {0})";
    SqlExpression part =
        call.fillTemplate(
            "SUBSTRING_INDEX(SUBSTRING_INDEX(%s, {1}, {2}), {1}, %s)"
                .formatted(padded, -Integer.signum(index)));
    return requireWithinPacket(
            call,
            part.withBound(
                call.getArg(0).bound() + (long) call.getArg(1).bound() * Math.abs(index)))
        .withBound(call.getArg(0).bound());
  }

  private static SqlExpression writeSubstringIndex(FunctionCallContext call) {
    StringRules.requireDisjointOccurrences(call);
    return call.fillTemplate("SUBSTRING_INDEX({0}, {1}, " + StringRules.getPartIndex(call) + ")")
        .withBound(call.getArg(0).bound());
  }

  private SqlExpression writeMatch(FunctionCallContext call) {
    String pattern = parsePattern(call, !mariaDb).formatForMatch(REGEXP_SYNTAX);
    return call.createResult("(" + call.getArg(0) + " REGEXP " + formatPattern(pattern) + ")");
  }

  /** No function returns a group, so the whole text is replaced by it. */
  private SqlExpression writeExtract(FunctionCallContext call) {
    String pattern =
        "^(?:%1$s*?(?:%2$s))?%1$s*"
            .formatted(
                REGEXP_SYNTAX.formatAnyCharacter(),
                parsePattern(call, true).formatForExtraction(REGEXP_SYNTAX, call.getIntArg(2)));
    return call.createResult(formatReplace(call, pattern, formatReference("1")))
        .withBound(call.getArg(0).bound());
  }

  private SqlExpression writeReplace(FunctionCallContext call) {
    JavaRegexp regexp = parsePattern(call, !mariaDb);
    String replacement = call.getStringArg(2);
    SqlExpression result =
        call.createResult(
                formatReplace(
                    call,
                    regexp.formatForReplacement(REGEXP_SYNTAX, replacement),
                    regexp.formatReplacement(
                        replacement, this::formatReference, mariaDb ? "\\" : "\\$")))
            .withBound((long) call.getArg(0).bound() * Math.max(1, replacement.length()));
    return isShortReplacement(call) ? result : requireWithinPacket(call, result);
  }

  /** Without CONCAT, MySQL casts the result to a decimal through an integer. */
  private String formatReplace(FunctionCallContext call, String pattern, String replacement) {
    return (mariaDb ? "REGEXP_REPLACE(%s, %s, %s)" : "CONCAT(REGEXP_REPLACE(%s, %s, %s))")
        .formatted(call.getArg(0), formatPattern(pattern), MySqlDialect.formatText(replacement));
  }

  private String formatReference(String group) {
    return (mariaDb ? "\\" : "$") + group;
  }

  /** The flags override MariaDB's default_regex_flags. */
  private String formatPattern(String pattern) {
    return MySqlDialect.formatText((mariaDb ? "(?-imxU)" : "(?-i)") + pattern);
  }

  private JavaRegexp parsePattern(FunctionCallContext call, boolean countsStarts) {
    JavaRegexp regexp = JavaRegexp.parse(call.getStringArg(1));
    int degree = regexp.getBacktrackingDegree(countsStarts);
    double steps = 1;
    for (int factor = 1; factor <= degree; factor++) {
      steps *= (double) (call.getArg(0).bound() + (long) factor) / factor;
    }
    UnsupportedPushdownException.throwUnless(
        degree <= 1 || steps <= (mariaDb ? MAX_PCRE_STEPS : MAX_ICU_STEPS),
        "the source limits backtracking, which this regular expression could exceed on a long value");
    return regexp;
  }
}
