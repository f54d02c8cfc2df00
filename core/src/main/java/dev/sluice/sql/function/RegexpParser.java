package dev.sluice.sql.function;

import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;

/**
 * Parses the regular subset of Java's syntax: characters, classes, groups, alternatives, greedy and
 * lazy quantifiers, anchors, and the flags i and s at the start.
 */
final class RegexpParser {
  static final int CODE_POINT_COUNT = Character.MAX_CODE_POINT + 1;
  static final String LINE_TERMINATORS = "\n\r\u0085\u2028\u2029";

  /** RE2 and PostgreSQL limit the size of an unrolled expression. */
  private static final int MAX_UNROLLED_SIZE = 1000;

  private static final int MAX_GROUP_DEPTH = 20;
  private static final Pattern FLAGS = Pattern.compile("\\(\\?([is]+)\\)");
  private static final Pattern QUANTIFIER =
      Pattern.compile("(?:([*+?])|\\{(\\d{1,2})(,(\\d{0,2}))?\\})(\\??)");
  private static final Pattern ANCHOR = Pattern.compile("[$^]|\\\\[AzZ]");
  private static final Pattern GROUP_START = Pattern.compile("\\((\\?:|(?!\\?))");
  private static final Pattern PREDEFINED_CLASS =
      Pattern.compile("\\\\(?:[dswDSW]|p\\{(?:Alpha|Alnum|Digit|XDigit|Punct|Space)\\})");
  private static final Pattern CHARACTER_ESCAPE =
      Pattern.compile("\\\\(?:([tnrf])|x(\\p{XDigit}{2})|u(\\p{XDigit}{4})|([ \\p{Punct}]))");
  private static final Pattern RANGE_SEPARATOR = Pattern.compile("-(?!\\])");

  private final String pattern;
  private final String flags;
  private int index;
  private int groupCount;

  private RegexpParser(String pattern) {
    this.pattern = pattern;
    this.flags = consume(FLAGS).map(match -> match.group(1)).orElse("");
  }

  static RegexpNode.Group parsePattern(String pattern) {
    try {
      Pattern.compile(pattern);
    } catch (PatternSyntaxException e) {
      throw new UnsupportedPushdownException(
          "the regular expression is invalid: " + e.getDescription());
    }
    RegexpNode.Group root = new RegexpParser(pattern).parseGroup(0, 0);
    UnsupportedPushdownException.throwUnless(
        root.getUnrolledSize() <= MAX_UNROLLED_SIZE,
        "the regular expression is too large for the source");
    return root;
  }

  private RegexpNode.Group parseGroup(int groupIndex, int depth) {
    requireSupported(depth <= MAX_GROUP_DEPTH);
    List<List<RegexpNode>> alternatives = new ArrayList<>();
    do {
      List<RegexpNode> sequence = new ArrayList<>();
      while (index < pattern.length() && "|)".indexOf(pattern.charAt(index)) < 0) {
        sequence.add(parseTerm(depth));
      }
      alternatives.add(sequence);
    } while (consume("|"));
    consume(")");
    return new RegexpNode.Group(groupIndex, alternatives);
  }

  private RegexpNode parseTerm(int depth) {
    Optional<Matcher> anchor = consume(ANCHOR);
    if (anchor.isPresent()) {
      return switch (anchor.get().group()) {
        case "^", "\\A" -> RegexpNode.Anchor.START;
        case "\\z" -> RegexpNode.Anchor.END;
        default -> RegexpNode.Anchor.END_OF_LAST_LINE;
      };
    }
    RegexpNode atom = parseAtom(depth);
    return consume(QUANTIFIER).map(quantifier -> createRepetition(atom, quantifier)).orElse(atom);
  }

  /** Engines differ in how they repeat an empty match. */
  private RegexpNode createRepetition(RegexpNode body, Matcher quantifier) {
    int min;
    int max;
    if (quantifier.group(1) != null) {
      min = quantifier.group(1).equals("+") ? 1 : 0;
      max = quantifier.group(1).equals("?") ? 1 : RegexpNode.UNBOUNDED;
    } else {
      min = Integer.parseInt(quantifier.group(2));
      String maxText = quantifier.group(3) == null ? quantifier.group(2) : quantifier.group(4);
      max = maxText.isEmpty() ? RegexpNode.UNBOUNDED : Integer.parseInt(maxText);
    }
    requireSupported(max > 0 && !body.canMatchEmpty());
    return new RegexpNode.Repetition(body, min, max, !quantifier.group(5).isEmpty());
  }

  private RegexpNode parseAtom(int depth) {
    Optional<Matcher> groupStart = consume(GROUP_START);
    if (groupStart.isPresent()) {
      boolean captures = groupStart.get().group(1).isEmpty();
      groupCount += captures ? 1 : 0;
      return parseGroup(captures ? groupCount : 0, depth + 1);
    }
    BitSet codePoints = new BitSet();
    boolean isNegated = false;
    if (consume(".")) {
      (flags.contains("s") ? "" : LINE_TERMINATORS).chars().forEach(codePoints::set);
      isNegated = true;
    } else if (consume("[")) {
      isNegated = consume("^");
      parseClassItems(codePoints);
    } else if (!parsePredefinedClass(codePoints)) {
      codePoints.set(parseCharacter("(*+?{"));
    }
    if (flags.contains("i")) {
      addOtherCase(codePoints);
    }
    if (isNegated) {
      codePoints.flip(0, CODE_POINT_COUNT);
    }
    requireSupported(!codePoints.isEmpty());
    return new RegexpNode.Characters(codePoints);
  }

  private void parseClassItems(BitSet codePoints) {
    do {
      requireSupported(!pattern.startsWith("&&", index));
      if (!parsePredefinedClass(codePoints)) {
        int first = parseCharacter("[]");
        int last = consume(RANGE_SEPARATOR).isPresent() ? parseCharacter("[]") : first;
        codePoints.set(first, last + 1);
      }
    } while (!consume("]"));
  }

  /** Java's predefined classes contain only ASCII, or everything else if they are negated. */
  private boolean parsePredefinedClass(BitSet codePoints) {
    Optional<Matcher> escape = consume(PREDEFINED_CLASS);
    escape.ifPresent(match -> {
      Predicate<String> isMember = Pattern.compile(match.group()).asMatchPredicate();
      IntStream.range(0, 0x80)
          .filter(codePoint -> isMember.test(Character.toString(codePoint)))
          .forEach(codePoints::set);
      if (isMember.test("é")) {
        codePoints.set(0x80, CODE_POINT_COUNT);
      }
    });
    return escape.isPresent();
  }

  private int parseCharacter(String metacharacters) {
    Optional<Matcher> escape = consume(CHARACTER_ESCAPE);
    int codePoint;
    if (escape.isPresent()) {
      codePoint = decodeEscape(escape.get());
    } else {
      codePoint = pattern.codePointAt(index);
      requireSupported(codePoint != '\\' && metacharacters.indexOf(codePoint) < 0);
      index += Character.charCount(codePoint);
    }
    requireSupported(Character.getType(codePoint) != Character.SURROGATE);
    return codePoint;
  }

  private static int decodeEscape(Matcher escape) {
    if (escape.group(1) != null) {
      return "\t\n\r\f".charAt("tnrf".indexOf(escape.group(1)));
    }
    return escape.group(4) != null
        ? escape.group(4).charAt(0)
        : Integer.parseInt(escape.group().substring(2), 16);
  }

  /** Without the flag u, Java ignores the case of ASCII letters only. */
  private static void addOtherCase(BitSet codePoints) {
    for (int upper = 'A'; upper <= 'Z'; upper++) {
      int lower = Character.toLowerCase(upper);
      if (codePoints.get(upper) || codePoints.get(lower)) {
        codePoints.set(upper);
        codePoints.set(lower);
      }
    }
  }

  private boolean consume(String token) {
    boolean isNext = pattern.startsWith(token, index);
    index += isNext ? token.length() : 0;
    return isNext;
  }

  private Optional<Matcher> consume(Pattern token) {
    Matcher matcher = token.matcher(pattern).region(index, pattern.length());
    if (!matcher.lookingAt()) {
      return Optional.empty();
    }
    index = matcher.end();
    return Optional.of(matcher);
  }

  private void requireSupported(boolean isSupported) {
    UnsupportedPushdownException.throwUnless(
        isSupported,
        "the source may interpret the regular expression differently at index " + index);
  }
}
