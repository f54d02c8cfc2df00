package dev.sluice.sql.function;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.PushedError;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Casts from strings, for a dialect with regular expressions. A short plain number takes the
 * source's own cast. Any other text is matched against Spark's grammar, and normalized first.
 */
public final class TextCastRules {
  /** The padding that Spark removes from an integer or a boolean. */
  private static final String PADDING = "[\\x00-\\x20\\x7f]";

  /** The padding that Java removes from other numbers. */
  private static final String JAVA_PADDING = "[\\x00-\\x20]";

  private static final String PLAIN_INTEGER = "^-?[0-9]+\\z";
  private static final String PLAIN_NUMBER = "^-?[0-9]+(?:\\.[0-9]+)?\\z";
  private static final String NUMBER =
      "[+-]?(?:[0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(?:[eE][+-]?[0-9]+)?";
  private static final String HEXADECIMAL_NUMBER =
      "[+-]?0[xX](?:\\p{XDigit}+(?:\\.\\p{XDigit}*)?|\\.\\p{XDigit}+)[pP][+-]?[0-9]+";
  private static final String DOUBLE_SUFFIX = "[dDfF]";
  private static final int MAX_PLAIN_LENGTH = 30;

  /** The zeros of the other scripts whose digits BigDecimal accepts. */
  private static final List<Integer> OTHER_ZEROS =
      IntStream.range(0x80, Character.MIN_SUPPLEMENTARY_CODE_POINT)
          .filter(character -> Character.digit(character, 10) == 0)
          .boxed()
          .toList();

  /** A dialect's cast of a well-formed number of any magnitude. */
  public interface NumberParser {
    /** Returns {@code text} as a decimal that is rounded half up to {@code scale}, or saturated. */
    String formatNumber(SqlExpression text, int scale);
  }

  private final FunctionCallContext call;
  private final NumberParser parser;
  private final SqlExpression plainText;
  private final SqlExpression text;
  private final ScalarType type;

  private TextCastRules(
      FunctionCallContext call, NumberParser parser, SqlExpression plainText, SqlExpression text) {
    this.call = call;
    this.parser = parser;
    this.plainText = plainText;
    this.text = text;
    this.type = call.getType();
  }

  /** Returns whether {@code call} converts a string to a type that these rules support. */
  public static boolean isTextCast(FunctionCallContext call) {
    ScalarType type = call.getType();
    return call.storedArgs().get(0).type().equals(ScalarType.STRING)
        && (type.isExactNumber()
            || type.equals(ScalarType.DOUBLE)
            || type.equals(ScalarType.BOOLEAN));
  }

  /**
   * Casts {@code text} to the call's type.
   *
   * @param plainText a cheaper expression. If it is a plain number, {@code text} is the same
   *     number, or for a fraction the nearest DOUBLE
   */
  public static SqlExpression writeCast(
      FunctionCallContext call, NumberParser parser, SqlExpression plainText, SqlExpression text) {
    ArithmeticRules.requireNonConstant(call);
    TextCastRules cast = new TextCastRules(call, parser, plainText, text);
    String branches =
        switch (call.getType().kind()) {
          case BOOLEAN -> cast.formatBooleanBranches();
          case DOUBLE -> cast.formatDoubleBranches();
          case DECIMAL -> cast.formatDecimalBranches();
          default -> cast.formatIntegerBranches();
        };
    return CastRules.createCheckedResult(call, branches, text, PushedError.INVALID_CAST_INPUT);
  }

  private String formatBooleanBranches() {
    return formatBranch(matchPadded("(?i)", "t(?:rue)?|y(?:es)?|1", PADDING), "TRUE")
        + formatBranch(matchPadded("(?i)", "f(?:alse)?|no?|0", PADDING), "FALSE");
  }

  /** With ANSI mode off, Spark drops a fraction, and needs no digit before or after the point. */
  private String formatIntegerBranches() {
    boolean allowsFraction = call.call().arithmeticMode() == ArithmeticMode.LEGACY;
    SqlExpression number = replacePattern(text, PADDING, "");
    return formatPlainBranch(PLAIN_INTEGER, type.getIntegerDigits() - 1)
        + formatRangeBranch(
            matchPadded(
                "",
                allowsFraction ? "[+-]?(?:[0-9]+(?:\\.[0-9]*)?|\\.[0-9]*)" : "[+-]?[0-9]+",
                PADDING),
            allowsFraction ? replacePattern(number, "\\.[0-9]*", ".0") : number);
  }

  private String formatDecimalBranches() {
    UnsupportedPushdownException.throwUnless(
        type.scale() <= call.dialect().getLimits().maxScale(),
        "the result's scale exceeds the source's maximum decimal scale");
    SqlExpression number = replacePattern(text, JAVA_PADDING, "");
    for (int digit = 0; digit <= 9; digit++) {
      number =
          replacePattern(
              number, "[" + formatOtherDigits(digit, digit) + "]", Integer.toString(digit));
    }
    // A longer exponent overflows the scale of a BigDecimal.
    String isValid =
        matchPadded("", NUMBER.replace("0-9", "0-9" + formatOtherDigits(0, 9)), JAVA_PADDING)
            + " AND NOT "
            + RegexpRules.writeMatch(call, number, "[eE][+-]?0*[1-9][0-9]{9}");
    return formatPlainBranch(
            PLAIN_NUMBER, Math.min(type.getIntegerDigits() - 1, CastRules.DOUBLE_DIGITS))
        + formatRangeBranch(formatIsPlain(text, PLAIN_NUMBER, MAX_PLAIN_LENGTH), text)
        + formatRangeBranch(isValid, limitExponent(number));
  }

  private String formatDoubleBranches() {
    String infinity = FloatingPointRules.formatDouble(call, Double.POSITIVE_INFINITY);
    SqlExpression trimmed =
        replacePattern(text, JAVA_PADDING + "|" + DOUBLE_SUFFIX + JAVA_PADDING + "*\\z", "");
    SqlExpression number = limitExponent(trimmed);
    String sign =
        "CASE WHEN "
            + RegexpRules.writeMatch(call, text, "^" + JAVA_PADDING + "*-")
            + " THEN -1 ELSE 1 END";
    return formatPlainBranch(PLAIN_NUMBER, MAX_PLAIN_LENGTH)
        + formatBranch(
            matchPadded("", NUMBER + DOUBLE_SUFFIX + "?", JAVA_PADDING),
            FloatingPointRules.formatNearestDouble(
                call, number.sql(), call.dialect().formatAsDecimal(number), sign))
        + formatBranch(
            matchPadded("(?i)", "[+-]?inf(?:inity)?", JAVA_PADDING), sign + " * " + infinity)
        + formatBranch(
            matchPadded("", "[nN][aA][nN]|[+-]NaN", JAVA_PADDING),
            FloatingPointRules.formatDouble(call, Double.NaN))
        + formatBranch(
            matchPadded("", HEXADECIMAL_NUMBER + DOUBLE_SUFFIX + "?", JAVA_PADDING),
            call.dialect().formatCast(trimmed.sql(), type));
  }

  private String formatPlainBranch(String pattern, int maxLength) {
    return formatBranch(
        formatIsPlain(plainText, pattern, maxLength),
        call.dialect().formatCast(plainText.sql(), type));
  }

  private String formatIsPlain(SqlExpression value, String pattern, int maxLength) {
    return "OCTET_LENGTH(%s) <= %s AND %s"
        .formatted(value, maxLength, RegexpRules.writeMatch(call, value, pattern));
  }

  /** The inner CASE parses {@code number} only if it is well-formed. */
  private String formatRangeBranch(String isWellFormed, SqlExpression number) {
    String decimal = parser.formatNumber(number, type.scale());
    return formatBranch(
        "CASE WHEN " + isWellFormed + " THEN " + decimal + CastRules.formatRange(type) + " END",
        call.dialect().formatCast(decimal, type));
  }

  private static String formatBranch(String condition, String result) {
    return " WHEN " + condition + " THEN " + result;
  }

  /**
   * Keeps four digits of the exponent. That is still out of range, and within the source's limit.
   */
  private SqlExpression limitExponent(SqlExpression number) {
    return replacePattern(number, "([eE][+-]?)0*([1-9][0-9]{3})[0-9]+", "$1$2");
  }

  private static String formatOtherDigits(int first, int last) {
    return OTHER_ZEROS.stream()
        .map(zero -> Character.toString(zero + first) + "-" + Character.toString(zero + last))
        .collect(Collectors.joining());
  }

  private String matchPadded(String flags, String pattern, String padding) {
    return RegexpRules.writeMatch(
            call, text, "%1$s^%2$s*(?:%3$s)%2$s*\\z".formatted(flags, padding, pattern))
        .sql();
  }

  private SqlExpression replacePattern(SqlExpression value, String pattern, String replacement) {
    return RegexpRules.writeReplace(call, value, pattern, replacement);
  }
}
