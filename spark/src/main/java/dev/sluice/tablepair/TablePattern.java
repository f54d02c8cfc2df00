package dev.sluice.tablepair;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One item of the argument {@code tables}: a name, or a pattern with {@code *}.
 *
 * @param literals the text before, between and after the wildcards
 */
record TablePattern(List<String> literals) {
  private static final Pattern ITEM =
      Pattern.compile(
          "\\G\\s*+(?:`(?<quoted>(?:[^`]++|``)++)`\\s*+|(?<plain>[^`,]++))(?<next>,|\\z)");

  /** Parses comma-separated items. In backticks, a comma and {@code *} are ordinary characters. */
  static List<TablePattern> parseList(String text) {
    List<TablePattern> patterns = new ArrayList<>();
    Matcher matcher = ITEM.matcher(text);
    while (matcher.find()) {
      String quotedName = matcher.group("quoted");
      patterns.add(
          new TablePattern(
              quotedName == null
                  ? List.of(matcher.group("plain").strip().split("\\*", -1))
                  : List.of(quotedName.replace("``", "`"))));
      if (matcher.group("next").isEmpty()) {
        return patterns;
      }
    }
    throw new SluiceException(
        ErrorCondition.INVALID_ARGUMENT,
        "tables must be names or * patterns, separated by commas, but is '%s'. Enclose a name that contains a comma or a backtick in `backticks`."
            .formatted(text));
  }

  /** Returns the name, or empty if this item has a wildcard. */
  Optional<String> getName() {
    return literals.size() == 1 ? Optional.of(literals.get(0)) : Optional.empty();
  }

  /** Returns whether this item has a wildcard and matches {@code name}, ignoring case. */
  boolean matchesWildcard(String name) {
    if (literals.size() == 1) {
      return false;
    }
    // An atomic group takes the first occurrence of each literal, so the match never backtracks.
    String regex =
        literals.subList(1, literals.size() - 1).stream()
            .map(literal -> "(?>.*?" + Pattern.quote(literal) + ")")
            .collect(
                Collectors.joining(
                    "",
                    "(?isu)" + Pattern.quote(literals.get(0)),
                    ".*" + Pattern.quote(literals.get(literals.size() - 1))));
    return name.matches(regex);
  }
}
