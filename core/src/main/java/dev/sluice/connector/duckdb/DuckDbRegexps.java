package dev.sluice.connector.duckdb;

import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.function.JavaRegexp;
import dev.sluice.sql.function.RegexpSyntax;

/** The rules of the regular expression functions. RE2 selects matches as backtracking does. */
final class DuckDbRegexps {
  static final RegexpSyntax SYNTAX = new RegexpSyntax("\\x{%X}", "\\z", false);

  private static final String ENDS_WITH_LINE_TERMINATOR = "[\\n\\r\\x{85}\\x{2028}\\x{2029}]$";

  private DuckDbRegexps() {}

  static SqlExpression writeMatch(FunctionCallContext call) {
    JavaRegexp regexp = JavaRegexp.parse(call.getStringArg(1));
    return call.createResult(
        "regexp_matches(" + formatOperands(call, regexp, regexp.formatForMatch(SYNTAX)) + ")");
  }

  static SqlExpression writeExtract(FunctionCallContext call) {
    JavaRegexp regexp = JavaRegexp.parse(call.getStringArg(1));
    return call.createResult(
        "regexp_extract("
            + formatOperands(call, regexp, regexp.formatForExtraction(SYNTAX, call.getIntArg(2)))
            + ", 1)");
  }

  static SqlExpression writeReplace(FunctionCallContext call) {
    JavaRegexp regexp = JavaRegexp.parse(call.getStringArg(1));
    String replacement = call.getStringArg(2);
    return call.createResult(
        "regexp_replace(%s, %s, 'g')"
            .formatted(
                formatOperands(call, regexp, regexp.formatForReplacement(SYNTAX, replacement)),
                call.dialect()
                    .formatStringLiteral(
                        regexp.formatReplacement(replacement, group -> "\\" + group, "\\"))));
  }

  private static String formatOperands(
      FunctionCallContext call, JavaRegexp regexp, String pattern) {
    String text = call.getArg(0).sql();
    // Java's $ also matches before a final line terminator.
    String hasTerminator = "regexp_matches(" + text + ", '" + ENDS_WITH_LINE_TERMINATOR + "')";
    return (regexp.hasLastLineAnchor()
            ? DuckDbDialect.formatErrorIf(hasTerminator, "final line terminator", text)
            : text)
        + ", "
        + call.dialect().formatStringLiteral(pattern);
  }
}
