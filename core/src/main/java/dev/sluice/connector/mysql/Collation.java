package dev.sluice.connector.mysql;

import java.util.Optional;
import java.util.Set;

/**
 * What a column's collation and character set imply for predicates on its index.
 *
 * @param bytewise whether the column and its indexes compare code points, as Spark does
 */
record Collation(String name, boolean bytewise) {
  /** For a column whose collation is unknown, or whose index has another order than its text. */
  static final Collation UNKNOWN = new Collation("", false);

  /** The other character sets map several codes to one character, and unassigned codes to '?'. */
  private static final Set<String> ONE_TO_ONE_CHARACTER_SETS =
      Set.of(
          "ascii",
          "cp850",
          "cp852",
          "cp866",
          "keybcs2",
          "koi8r",
          "koi8u",
          "latin1",
          "latin2",
          "latin5",
          "latin7",
          "macce",
          "macroman",
          "ucs2",
          "utf16",
          "utf16le",
          "utf32",
          "utf8",
          "utf8mb3",
          "utf8mb4");

  private static final Set<String> SUPPLEMENTARY_CHARACTER_SETS =
      Set.of("utf16", "utf16le", "utf32", "utf8mb4");

  /** The index of a CHAR column compares padded values, under any collation. */
  static Collation of(String name, boolean isFixedLength) {
    return new Collation(
        name,
        !isFixedLength
            && (name.equals(MySqlDialect.MARIADB_BINARY)
                || name.equals(MySqlDialect.MYSQL_BINARY)));
  }

  String getCharacterSet() {
    return name.replaceFirst("_.*", "");
  }

  /** Whether two values that are equal in Unicode have the same bytes. */
  boolean isOneToOne() {
    return ONE_TO_ONE_CHARACTER_SETS.contains(getCharacterSet());
  }

  /**
   * Whether {@code text} has exactly one encoding. With none, a comparison raises an error; with
   * several, it misses rows.
   */
  boolean hasUniqueEncoding(String text) {
    return switch (getCharacterSet()) {
      case "" -> false;
      case "utf8mb4" -> true;
      case "utf8", "utf8mb3" -> text.chars().noneMatch(c -> Character.isSurrogate((char) c));
      case "latin1" -> text.chars().allMatch(c -> c < 0x80 || (c >= 0xa0 && c <= 0xff));
      case "armscii8" -> isPortableAscii(text, "?'(),-.");
      default -> isPortableAscii(text, isOneToOne() ? "" : "?");
    };
  }

  /** Excludes the characters that swe7 lacks, and those that sjis and ujis encode twice. */
  private static boolean isPortableAscii(String text, String excludedCharacters) {
    return text.chars()
        .allMatch(c -> c >= ' ' && c <= 'z' && ("@[\\]^`" + excludedCharacters).indexOf(c) < 0);
  }

  /**
   * Returns the character with the lowest weight, if the index range that the server derives from a
   * LIKE prefix can start above it. With PAD SPACE, 'a' and a tab sort below 'a'.
   */
  Optional<String> getCharacterBelowLikeRange() {
    boolean padSpaceBinary = name.equals(getCharacterSet() + "_bin");
    return padSpaceBinary ? Optional.of("\0") : Optional.empty();
  }

  /**
   * Returns the character with the highest weight, if that range can end below it. The server ends
   * it with U+FFFF, which sorts below an emoji, or in recent UCA versions below U+FFFD.
   */
  Optional<String> getCharacterAboveLikeRange() {
    if (name.endsWith("_general_ci") || name.equals(MySqlDialect.MYSQL_BINARY)) {
      return Optional.empty();
    }
    if (name.contains("_0900_") || name.contains("_uca1400_")) {
      return Optional.of(Character.toString(0xFFFD));
    }
    return SUPPLEMENTARY_CHARACTER_SETS.contains(getCharacterSet())
        ? Optional.of(Character.toString(Character.MAX_CODE_POINT))
        : Optional.empty();
  }

  /** The range of gb18030_unicode_520_ci misses rows, and no single character bounds them. */
  boolean supportsLikeRange() {
    return !name.startsWith("gb18030_unicode");
  }
}
