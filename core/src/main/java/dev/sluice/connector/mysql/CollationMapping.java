package dev.sluice.connector.mysql;

import dev.sluice.ir.Operator;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.ValueMapping;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Text that may ignore case, accents and trailing spaces. Identical strings are equal under any
 * collation, so a superset predicate on the stored value uses the index before the exact predicate.
 */
record CollationMapping(Collation collation, boolean mariaDb) implements ValueMapping {
  /** The text before the first wildcard of a pattern whose escape character is '!'. */
  private static final Pattern LIKE_PREFIX = Pattern.compile("(?s)(?:[^%_!]|!.)++");

  /** The maximum byte length of an index key. */
  private static final int MAX_KEY_LENGTH = 3072;

  @Override
  public SqlExpression toSparkValue(SqlExpression stored) {
    return stored.withSql(
        "(CONVERT(%s USING utf8mb4) COLLATE %s)"
            .formatted(toFetchedValue(stored), MySqlDialect.getBinaryCollation(mariaDb)));
  }

  /**
   * MariaDB stores any byte in an ascii column, and converts all above 127 to '?'. Decoded as
   * latin1 they stay distinct, so equal values have equal bytes, and a join can use the index.
   */
  @Override
  public SqlExpression toFetchedValue(SqlExpression stored) {
    return mariaDb && collation.getCharacterSet().equals("ascii")
        ? stored.withSql("CONVERT(CAST(" + stored + " AS BINARY) USING latin1)")
        : stored;
  }

  @Override
  public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
    boolean isSuperset =
        other.constant() instanceof String text
            ? collation.hasUniqueEncoding(text)
                && (op == Operator.EQUAL
                    || (collation.bytewise() && op.isComparison() && !op.isEquality()))
            : op == Operator.EQUAL
                && collation.isOneToOne()
                && other.mapping() instanceof CollationMapping otherMapping
                && otherMapping.collation.name().equals(collation.name());
    return isSuperset ? PushdownAccuracy.SUPERSET : PushdownAccuracy.UNSUPPORTED;
  }

  /** Adds the index ranges of a prefix that the server's own LIKE range omits. */
  @Override
  public Optional<String> findSupersetPredicate(
      Operator op, SqlExpression stored, SqlExpression other) {
    if (op != Operator.LIKE
        || !(other.constant() instanceof String pattern)
        || !collation.hasUniqueEncoding(pattern)
        || !collation.supportsLikeRange()) {
      return Optional.empty();
    }
    Matcher matcher = LIKE_PREFIX.matcher(pattern);
    if (!matcher.lookingAt()) {
      return Optional.empty();
    }
    String like = stored + " LIKE " + other + " ESCAPE '!'";
    String prefix = matcher.group().replaceAll("(?s)!(.)", "$1");
    int suffixLength =
        Math.min(stored.bound(), MAX_KEY_LENGTH) - prefix.codePointCount(0, prefix.length());
    Optional<String> lowestCharacter = collation.getCharacterBelowLikeRange();
    Optional<String> highestCharacter = collation.getCharacterAboveLikeRange();
    if (suffixLength <= 0 || (lowestCharacter.isEmpty() && highestCharacter.isEmpty())) {
      return Optional.of(like);
    }
    return Optional.of(
        "(%s OR %s BETWEEN %s AND %s)"
            .formatted(
                like,
                stored,
                formatBound(prefix, lowestCharacter, suffixLength),
                formatBound(prefix, highestCharacter, suffixLength)));
  }

  private static String formatBound(String prefix, Optional<String> padding, int paddingLength) {
    String literal = MySqlDialect.formatText(prefix);
    return padding
        .map(character ->
            "CONCAT(%s, REPEAT(%s, %s))"
                .formatted(
                    MySqlDialect.formatHexText(prefix),
                    MySqlDialect.formatHexText(character),
                    paddingLength))
        .orElse(literal);
  }
}
