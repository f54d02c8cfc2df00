package dev.sluice.sql.function;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.stream.IntStream;

/** Rewrite rules for string functions. */
public final class StringRules {
  /** Spark fails beyond a string's maximum size, and a source would allocate the result. */
  public static final int MAX_REPEAT_COUNT = 10_000;

  /**
   * The characters whose case mapping is the same in every version of Unicode, and one to one
   * except for ß and İ: most of Latin, Greek and Cyrillic, and scripts and symbols that have no
   * case. The capital sigma is missing, because its mapping depends on the adjacent characters.
   */
  public static final String STABLE_CASE_CHARACTERS =
      "[\\x00-\\u0148\\u014A-\\u017F\\u01A0\\u01A1\\u01AF\\u01B0\\u0218-\\u021B\\u0300-\\u0344"
          + "\\u0386-\\u038F\\u0391-\\u03A1\\u03A4-\\u03AF\\u03B1-\\u03CE\\u0400-\\u052F\\u0590-\\u109F"
          + "\\u1EA0-\\u1EFF\\u2000-\\u2122\\u2190-\\u23FF\\u2500-\\u2BFF\\u3000-\\u9FFF"
          + "\\uAC00-\\uD7A3\\uFE00-\\uFFFD"
          + Character.toString(0x1F000)
          + "-"
          + Character.toString(0x1FAFF)
          + "]";

  private StringRules() {}

  /** Returns {@code rules} with ||, LENGTH, SUBSTR and the two-argument TRIM functions. */
  public static FunctionRewriter withBasicFunctions(FunctionRewriter rules) {
    return rules
        .with(Operator.CONCAT, StringRules::writeConcat)
        .with(Operator.LENGTH, "LENGTH({0})", 9)
        .with(Operator.SUBSTRING, createSubstringRule("SUBSTR"))
        .with(Operator.TRIM, createTrimRule("TRIM({0}, ' ')"))
        .with(Operator.TRIM_LEFT, createTrimRule("LTRIM({0}, ' ')"))
        .with(Operator.TRIM_RIGHT, createTrimRule("RTRIM({0}, ' ')"));
  }

  /** Writes the standard concatenation, which is NULL if any operand is. */
  public static SqlExpression writeConcat(FunctionCallContext call) {
    return call.createResult("(" + FunctionCallContext.joinSql(call.getArgs(), " || ") + ")");
  }

  /**
   * Writes SUBSTRING for any position. Spark treats position 0 as 1, and counts the length from a
   * negative position even if that precedes the start of the string.
   */
  static SqlExpression writeSubstring(FunctionCallContext call) {
    if (call.getArg(1).constant() == null || call.getArg(2).constant() == null) {
      return writeVariableSubstring(call);
    }
    SqlExpression text = call.getArg(0);
    int position = call.getIntArg(1);
    int length = Math.max(0, call.getIntArg(2));
    boolean toEnd = length == Integer.MAX_VALUE;
    UnsupportedPushdownException.throwUnless(
        Math.abs((long) position) < 1 << 30 && (toEnd || length < 1 << 30),
        "the position or length of a substring is out of the source's range");
    String sql;
    if (position >= 0) {
      sql =
          "SUBSTRING("
              + text
              + " FROM "
              + Math.max(1, position)
              + (toEnd ? "" : " FOR " + length)
              + ")";
    } else {
      String tail = "RIGHT(" + text + ", " + -position + ")";
      String resultLength =
          "GREATEST(0, "
              + length
              + " - GREATEST(0, "
              + -position
              + " - CHAR_LENGTH("
              + text
              + ")))";
      sql = length >= -position ? tail : "LEFT(" + tail + ", " + resultLength + ")";
    }
    return call.createResult(sql).withBound(Math.min(text.bound(), length));
  }

  private static SqlExpression writeVariableSubstring(FunctionCallContext call) {
    String position = call.dialect().formatCast("{1}", ScalarType.INT);
    String length =
        "CASE WHEN {2} < 0 THEN 0 ELSE "
            + call.dialect().formatCast("{2}", ScalarType.INT)
            + " END";
    String start = "(CHAR_LENGTH({0}) + " + position + ")";
    return call.fillTemplate(
            ("CASE WHEN {1} >= 0 THEN LEFT(SUBSTRING({0} FROM GREATEST(%1$s, 1)), %2$s) WHEN {1} < 0 AND {2} IS NOT NULL"
                    + " THEN LEFT(SUBSTRING({0} FROM GREATEST(%3$s, 0) + 1), GREATEST(%2$s + LEAST(%3$s, 0), 0)) END")
                .formatted(position, length, start))
        .withBound(call.getArg(0).bound());
  }

  /**
   * Returns a rule for SUBSTRING from a positive position, as {@code function(text, position,
   * length)}.
   */
  public static FunctionRewriter.FunctionRewriteRule createSubstringRule(String function) {
    return call -> {
      int position = call.getIntArg(1);
      int length = call.getIntArg(2);
      int maxPosition = 1 << 30;
      UnsupportedPushdownException.throwUnless(
          position > 0
              && position < maxPosition
              && length > 0
              && (length < maxPosition || length == Integer.MAX_VALUE),
          "substring is pushed down only with a positive position and length");
      return call.fillTemplate(
          function + "({0}, " + position + (length < maxPosition ? ", " + length : "") + ")");
    };
  }

  /**
   * Returns a rule that trims only spaces, because sources differ in trimming a set of characters.
   */
  public static FunctionRewriter.FunctionRewriteRule createTrimRule(String template) {
    return call -> {
      UnsupportedPushdownException.throwUnless(
          call.getArgCount() == 1, "only the trimming of spaces is supported for this source");
      return call.fillTemplate(template);
    };
  }

  public static SqlExpression writeReplace(FunctionCallContext call) {
    return call.fillTemplate("REPLACE({*})")
        .withBound((long) call.getArg(0).bound() * Math.max(1, call.getArg(2).bound()));
  }

  public static SqlExpression writePad(FunctionCallContext call) {
    UnsupportedPushdownException.throwUnless(
        call.getArg(0).bound() <= call.getIntArg(1),
        "the source's padding would truncate a longer string");
    return call.fillTemplate("RPAD({0}, {1}, ' ')").withBound(call.getIntArg(1));
  }

  /** Writes PAD_LEFT and PAD_RIGHT. */
  static SqlExpression writePadToLength(FunctionCallContext call) {
    String function = call.call().op() == Operator.PAD_LEFT ? "lpad" : "rpad";
    UnsupportedPushdownException.throwUnless(
        !call.getStringArg(2).isEmpty()
            && call.getIntArg(1) >= 0
            && call.getIntArg(1) <= MAX_REPEAT_COUNT,
        function
            + " is supported only with a non-empty padding and a length from 0 to "
            + MAX_REPEAT_COUNT);
    return call.fillTemplate(function + "({*})").withBound(call.getIntArg(1));
  }

  /** The NULL makes a call without strings valid. */
  public static SqlExpression writeConcatWithSeparator(FunctionCallContext call) {
    SqlExpression result = call.fillTemplate("concat_ws({*}, NULL)");
    return result.withBound(result.bound() + (long) call.getArg(0).bound() * call.getArgCount());
  }

  /** Returns the index of SPLIT_PART or the count of SUBSTRING_INDEX. */
  public static int getPartIndex(FunctionCallContext call) {
    int index = call.getIntArg(2);
    UnsupportedPushdownException.throwUnless(
        !call.getStringArg(1).isEmpty() && index != 0 && Math.abs((long) index) <= MAX_REPEAT_COUNT,
        call.call().op().getDisplayName()
            + " is supported only with a non-empty delimiter and a small non-zero index");
    return index;
  }

  /** Rejects a delimiter such as "aba", whose occurrences depend on the direction of the search. */
  public static void requireDisjointOccurrences(FunctionCallContext call) {
    String delimiter = call.getStringArg(1);
    UnsupportedPushdownException.throwUnless(
        IntStream.range(1, delimiter.length())
            .noneMatch(index -> delimiter.startsWith(delimiter.substring(index))),
        "occurrences of the delimiter can overlap");
  }

  /**
   * Returns a pattern for a character that is not in {@link #STABLE_CASE_CHARACTERS} or {@code
   * others}.
   */
  public static String formatUnstableCaseClass(RegexpSyntax syntax, String others) {
    return JavaRegexp.parse("[^" + others + STABLE_CASE_CHARACTERS.substring(1))
        .formatForMatch(syntax);
  }
}
