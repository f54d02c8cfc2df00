package dev.sluice.sql.function;

import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.RegexpNode.Anchor;
import dev.sluice.sql.function.RegexpNode.Characters;
import dev.sluice.sql.function.RegexpNode.Group;
import dev.sluice.sql.function.RegexpNode.Repetition;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A regular expression of Spark, and the conditions under which another engine agrees with Java.
 */
public final class JavaRegexp {
  private static final Pattern REPLACEMENT_TOKEN =
      Pattern.compile("(?s)\\$([0-9])(?![0-9])|\\\\(.)|([^$\\\\])");

  private final Group root;

  private JavaRegexp(Group root) {
    this.root = root;
  }

  /** Throws {@link UnsupportedPushdownException} for syntax that other engines lack. */
  public static JavaRegexp parse(String pattern) {
    return new JavaRegexp(RegexpParser.parsePattern(pattern));
  }

  /** Returns the text that this expression matches, if it has only literal characters. */
  public Optional<String> findLiteralText() {
    StringBuilder text = new StringBuilder();
    for (RegexpNode node : root.alternatives().get(0)) {
      if (!(node instanceof Characters characters) || characters.codePoints().cardinality() != 1) {
        return Optional.empty();
      }
      text.appendCodePoint(characters.codePoints().nextSetBit(0));
    }
    return root.alternatives().size() == 1 ? Optional.of(text.toString()) : Optional.empty();
  }

  /**
   * Returns the text before the group {@code groupIndex}, if the expression is that text and then
   * the group, which matches the rest of any text without a line terminator: {@code @(.+)$}.
   */
  public Optional<String> findPrefixOfRest(int groupIndex) {
    List<RegexpNode> sequence = root.alternatives().get(0);
    int index =
        sequence.size()
            - (sequence.indexOf(Anchor.END_OF_LAST_LINE) == sequence.size() - 1 ? 2 : 1);
    if (root.alternatives().size() > 1
        || index < 1
        || groupIndex == 0
        || !(sequence.get(index) instanceof Group group)
        || group.index() != groupIndex
        || !Stream.of(".*", ".+")
            .map(RegexpParser::parsePattern)
            .anyMatch(rest -> rest.alternatives().equals(group.alternatives()))) {
      return Optional.empty();
    }
    return new JavaRegexp(new Group(0, List.of(sequence.subList(0, index)))).findLiteralText();
  }

  public boolean hasLastLineAnchor() {
    return root.streamNodes().anyMatch(node -> node == Anchor.END_OF_LAST_LINE);
  }

  /** Returns the expression for a test whether it matches, which every engine agrees on. */
  public String formatForMatch(RegexpSyntax syntax) {
    return formatRoot(syntax, index -> false, true);
  }

  /**
   * Returns the expression with the group {@code groupIndex}, or the whole match, as its only
   * group.
   */
  public String formatForExtraction(RegexpSyntax syntax, int groupIndex) {
    requireGroup(groupIndex);
    return groupIndex == 0
        ? "(" + formatRoot(syntax, index -> false, false) + ")"
        : formatRoot(syntax, index -> index == groupIndex, true);
  }

  /**
   * Returns the expression for {@link #formatReplacement}. Engines differ in skipping empty
   * matches.
   */
  public String formatForReplacement(RegexpSyntax syntax, String replacement) {
    UnsupportedPushdownException.throwUnless(
        !root.canMatchEmpty(),
        "regexp_replace is exact only if the regular expression cannot match an empty string");
    return formatRoot(syntax, index -> replacement.contains("$"), false);
  }

  /**
   * Translates Java's {@code replacement}.
   *
   * @param referenceFormatter returns the reference to the group with a number
   * @param metacharacters the characters that need a backslash
   */
  public String formatReplacement(
      String replacement, UnaryOperator<String> referenceFormatter, String metacharacters) {
    StringBuilder text = new StringBuilder();
    Matcher token = REPLACEMENT_TOKEN.matcher(replacement);
    for (int index = 0; index < replacement.length(); index = token.end()) {
      UnsupportedPushdownException.throwUnless(
          token.region(index, replacement.length()).lookingAt(),
          "the source may interpret the replacement differently at index " + index);
      if (token.group(1) != null) {
        requireGroup(Integer.parseInt(token.group(1)));
        text.append(referenceFormatter.apply(token.group(1)));
      } else {
        String character = token.group(token.group(2) != null ? 2 : 3);
        // An escaped digit must not extend the number of a preceding reference.
        UnsupportedPushdownException.throwUnless(
            token.group(2) == null || !Character.isDigit(character.charAt(0)),
            "the replacement has an escaped digit");
        text.append(metacharacters.contains(character) ? "\\" : "").append(character);
      }
    }
    return text.toString();
  }

  /** Java keeps a group's capture from an earlier repetition, and other engines may not. */
  private void requireGroup(int groupIndex) {
    Predicate<RegexpNode> isGroup =
        node -> node instanceof Group group && group.index() == groupIndex;
    UnsupportedPushdownException.throwUnless(
        root.streamNodes().anyMatch(isGroup), "the group index " + groupIndex + " is out of range");
    UnsupportedPushdownException.throwUnless(
        groupIndex == 0
            || getRepetitions()
                .noneMatch(repetition ->
                    repetition.max() > 1 && repetition.streamNodes().anyMatch(isGroup)),
        "engines differ in the capture of a repeated group");
  }

  /**
   * Returns whether an engine that selects the longest match, or the shortest if the first
   * quantifier is lazy, finds the same match and groups as backtracking. Otherwise {@code a|ab}
   * matches "a" in Java and "ab" there.
   */
  public boolean isIndependentOfBacktracking() {
    List<Repetition> repetitions = getRepetitions().toList();
    boolean isGreedy = repetitions.stream().noneMatch(Repetition::lazy);
    // In a sequence of repeated classes, the later of two matches' boundaries form a match too, as
    // do the earlier. So one match is extreme in every boundary, and both strategies select it.
    boolean isSequence =
        root.streamNodes()
                .noneMatch(node -> node instanceof Group group && group.alternatives().size() > 1)
            && repetitions.stream().allMatch(repetition -> repetition.body() instanceof Characters);
    return isSequence
        ? isGreedy
            || repetitions.stream()
                .allMatch(repetition -> repetition.lazy() || repetition.min() == repetition.max())
        : isGreedy && isDeterministic(root, new BitSet());
  }

  /**
   * Returns the degree of a polynomial that bounds the steps of backtracking by the text's length.
   *
   * @param countsStarts whether the steps of all start positions are added
   */
  public int getBacktrackingDegree(boolean countsStarts) {
    List<RegexpNode> sequence = root.alternatives().get(0);
    boolean isSingle = root.alternatives().size() == 1 && !sequence.isEmpty();
    boolean isAnchored = isSingle && sequence.get(0) == Anchor.START;
    // Nothing can fail after a repetition at the end.
    RegexpNode last = isSingle ? sequence.get(sequence.size() - 1) : root;
    long loopCount =
        getRepetitions().filter(repetition -> repetition.max() == RegexpNode.UNBOUNDED).count()
            - (last instanceof Repetition repetition && repetition.max() == RegexpNode.UNBOUNDED
                ? 1
                : 0);
    boolean isDeterministic = isDeterministic(root, new BitSet());
    UnsupportedPushdownException.throwUnless(
        isDeterministic
            || getRepetitions()
                .allMatch(
                    repetition -> repetition.max() == 1 || repetition.body() instanceof Characters),
        "the source limits backtracking, which may be exponential in this regular expression");
    return (int) (isDeterministic ? Math.min(1, loopCount) : loopCount)
        + (countsStarts && !isAnchored ? 1 : 0);
  }

  private Stream<Repetition> getRepetitions() {
    return root.streamNodes().filter(Repetition.class::isInstance).map(Repetition.class::cast);
  }

  /**
   * Returns whether the next character decides each choice in {@code node}, before {@code
   * following}.
   */
  private static boolean isDeterministic(RegexpNode node, BitSet following) {
    if (node instanceof Repetition repetition) {
      BitSet first = findFirstCharacters(repetition.body(), new BitSet());
      return (repetition.min() == repetition.max() || !first.intersects(following))
          && isDeterministic(
              repetition.body(), repetition.max() > 1 ? createUnion(first, following) : following);
    }
    if (!(node instanceof Group group)) {
      return true;
    }
    BitSet otherFirst = new BitSet();
    for (List<RegexpNode> sequence : group.alternatives()) {
      BitSet first = following;
      for (int i = sequence.size() - 1; i >= 0; i--) {
        if (!isDeterministic(sequence.get(i), first)) {
          return false;
        }
        first = findFirstCharacters(sequence.get(i), first);
      }
      if (first.intersects(otherFirst)) {
        return false;
      }
      otherFirst.or(first);
    }
    return group.alternatives().size() == 1 || !group.canMatchEmpty();
  }

  /**
   * Returns the characters that can start a match of {@code node} and then of {@code following}.
   */
  private static BitSet findFirstCharacters(RegexpNode node, BitSet following) {
    if (node instanceof Repetition repetition) {
      BitSet first = findFirstCharacters(repetition.body(), following);
      return repetition.min() == 0 ? createUnion(first, following) : first;
    } else if (node instanceof Group group) {
      BitSet union = new BitSet();
      for (List<RegexpNode> sequence : group.alternatives()) {
        BitSet first = following;
        for (int i = sequence.size() - 1; i >= 0; i--) {
          first = findFirstCharacters(sequence.get(i), first);
        }
        union.or(first);
      }
      return union;
    }
    return node instanceof Characters characters ? characters.codePoints() : following;
  }

  private static BitSet createUnion(BitSet first, BitSet second) {
    BitSet union = (BitSet) first.clone();
    union.or(second);
    return union;
  }

  /**
   * If the end of the match does not matter, a final {@code $} consumes the terminator, which is
   * faster.
   */
  private String formatRoot(RegexpSyntax syntax, IntPredicate captures, boolean ignoresMatchEnd) {
    return root.alternatives().stream()
        .map(sequence -> {
          int lastIndex = sequence.size() - 1;
          return ignoresMatchEnd
                  && syntax.hasLookaround()
                  && lastIndex >= 0
                  && sequence.get(lastIndex) == Anchor.END_OF_LAST_LINE
              ? formatSequence(sequence.subList(0, lastIndex), syntax, captures)
                  + syntax.formatLineTerminator()
                  + "?"
                  + syntax.end()
              : formatSequence(sequence, syntax, captures);
        })
        .collect(Collectors.joining("|"));
  }

  private static String formatSequence(
      List<RegexpNode> sequence, RegexpSyntax syntax, IntPredicate captures) {
    return sequence.stream()
        .map(node -> formatNode(node, syntax, captures))
        .collect(Collectors.joining());
  }

  private static String formatNode(RegexpNode node, RegexpSyntax syntax, IntPredicate captures) {
    if (node instanceof Characters characters) {
      return syntax.formatClass(characters.codePoints());
    } else if (node instanceof Repetition repetition) {
      return formatNode(repetition.body(), syntax, captures) + formatQuantifier(repetition);
    } else if (node instanceof Group group) {
      return group.alternatives().stream()
          .map(sequence -> formatSequence(sequence, syntax, captures))
          .collect(
              Collectors.joining(
                  "|", group.index() > 0 && captures.test(group.index()) ? "(" : "(?:", ")"));
    } else if (node == Anchor.START) {
      return "^";
    }
    return node == Anchor.END_OF_LAST_LINE && syntax.hasLookaround()
        ? "(?=" + syntax.formatLineTerminator() + "?" + syntax.end() + ")"
        : syntax.end();
  }

  private static String formatQuantifier(Repetition repetition) {
    if (repetition.min() == repetition.max()) {
      return "{" + repetition.min() + "}";
    }
    String range =
        repetition.min() + "," + (repetition.max() == RegexpNode.UNBOUNDED ? "" : repetition.max());
    return switch (range) {
          case "0," -> "*";
          case "1," -> "+";
          case "0,1" -> "?";
          default -> "{" + range + "}";
        }
        + (repetition.lazy() ? "?" : "");
  }
}
