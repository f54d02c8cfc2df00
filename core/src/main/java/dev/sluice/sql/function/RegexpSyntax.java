package dev.sluice.sql.function;

import java.util.BitSet;
import java.util.Locale;

/**
 * The syntax of a regular expression engine. Every class is written as explicit code points, so no
 * flag, locale or Unicode version of the engine changes its meaning.
 *
 * @param codePointFormat a format string for the escape of a code point
 * @param end the anchor at the end of the text
 * @param hasLookaround whether the engine has lookahead and lookbehind. Without them, {@code $}
 *     matches only at the end
 */
public record RegexpSyntax(String codePointFormat, String end, boolean hasLookaround) {
  /** Matches one character, including a line terminator. */
  public String formatAnyCharacter() {
    return "[" + formatCodePoint(0) + "-" + formatCodePoint(Character.MAX_CODE_POINT) + "]";
  }

  /** Returns an atom that matches one of {@code codePoints}, which must not be empty. */
  public String formatClass(BitSet codePoints) {
    int count = codePoints.cardinality();
    if (count == 1) {
      return formatCodePoint(codePoints.nextSetBit(0));
    } else if (count == RegexpParser.CODE_POINT_COUNT) {
      return formatAnyCharacter();
    }
    // A set that contains the surrogates is written as a negation, so that no range ends in one.
    boolean isNegated =
        codePoints.get(Character.MIN_SURROGATE) && codePoints.get(Character.MAX_CODE_POINT);
    BitSet members = (BitSet) codePoints.clone();
    if (isNegated) {
      members.flip(0, RegexpParser.CODE_POINT_COUNT);
    }
    StringBuilder text = new StringBuilder(isNegated ? "[^" : "[");
    int first = members.nextSetBit(0);
    while (first >= 0) {
      int last = members.nextClearBit(first) - 1;
      text.append(formatCodePoint(first))
          .append(last > first + 1 ? "-" : "")
          .append(last > first ? formatCodePoint(last) : "");
      first = members.nextSetBit(last + 1);
    }
    return text.append(']').toString();
  }

  /** Matches a line terminator. Java finds none between a carriage return and a line feed. */
  String formatLineTerminator() {
    BitSet others = new BitSet();
    RegexpParser.LINE_TERMINATORS
        .chars()
        .filter(character -> character != '\n')
        .forEach(others::set);
    return "(?:\\r\\n|\\n(?<!\\r\\n)|" + formatClass(others) + ")";
  }

  private String formatCodePoint(int codePoint) {
    if (codePoint == '\n' || codePoint == '\r') {
      return codePoint == '\n' ? "\\n" : "\\r";
    } else if (Character.isLetterOrDigit(codePoint)) {
      return Character.toString(codePoint);
    }
    return codePoint > ' ' && codePoint < 0x7f
        ? (codePoint == '_' || codePoint == '@' ? "" : "\\") + (char) codePoint
        : String.format(Locale.ROOT, codePointFormat, codePoint);
  }
}
