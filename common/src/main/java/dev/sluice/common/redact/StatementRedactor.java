package dev.sluice.common.redact;

import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Redacts SQL text for storage. A statement that may contain a credential loses its options, the
 * value of its SET, and everything between its first and last quotes. The result therefore does not
 * depend on a dialect's rules for escapes and comments.
 */
public final class StatementRedactor {
  private static final Pattern OPTIONS = Pattern.compile(CredentialRedactor.STATEMENT_REGEX);
  private static final Pattern ASSIGNMENT = Pattern.compile("(?i)\\bSET\\b[^=]*+=");
  private static final String ELLIPSIS = "...";

  private StatementRedactor() {}

  /** Returns Spark SQL without credentials, in at most {@code maxLength} characters. */
  public static String redactSparkSql(String sql, int maxLength) {
    return redact(
        sql,
        maxLength,
        "'\"",
        text -> CredentialScrubber.ofArguments().withStatement(text).scrub(text));
  }

  /** As {@link #redactSparkSql}, for SQL in which double quotes enclose identifiers. */
  public static String redactRemoteSql(String sql, int maxLength) {
    return redact(sql, maxLength, "'", StatementRedactor::scrubOutsideIdentifiers);
  }

  /** The scrubber would take the text between two quoted identifiers for a value. */
  private static String scrubOutsideIdentifiers(String sql) {
    return CredentialScrubber.ofArguments().withStatement(sql.replace('"', ' ')).scrub(sql);
  }

  /** {@code scrubber} removes the credentials outside {@code quotes}, as in a comment. */
  private static String redact(
      String sql, int maxLength, String quotes, UnaryOperator<String> scrubber) {
    // The margin contains the end of a URL or an option that starts before maxLength.
    String prefix = sql.substring(0, Math.min(sql.length(), 2 * maxLength));
    int endOffset =
        OPTIONS.matcher(prefix).results().mapToInt(MatchResult::start).findFirst().orElse(-1);
    String redacted = prefix;
    if (endOffset >= 0 || CredentialScanner.mayContainCredential(prefix)) {
      redacted =
          maskValues(prefix, endOffset < 0 ? prefix.length() : endOffset, quotes, sql.length());
      redacted = scrubber.apply(redacted);
    }
    return redacted.length() <= maxLength
        ? redacted
        : redacted.substring(0, maxLength - ELLIPSIS.length()) + ELLIPSIS;
  }

  private static String maskValues(
      String prefix, int optionsOffset, String quotes, int statementLength) {
    int endOffset =
        ASSIGNMENT
            .matcher(prefix)
            .region(0, optionsOffset)
            .results()
            .mapToInt(MatchResult::end)
            .findFirst()
            .orElse(optionsOffset);
    int firstQuote =
        quotes.chars().map(prefix::indexOf).filter(index -> index >= 0).min().orElse(endOffset);
    int lastQuote = quotes.chars().map(prefix::lastIndexOf).max().orElseThrow();
    if (firstQuote >= endOffset || endOffset < statementLength) {
      int keptLength = Math.min(firstQuote, endOffset);
      return keptLength == statementLength
          ? prefix
          : prefix.substring(0, keptLength) + CredentialRedactor.MASK;
    }
    // An odd quote, as in a comment, may open a value that extends to the end.
    return prefix.substring(0, firstQuote)
        + CredentialRedactor.MASK
        + (lastQuote == firstQuote ? "" : prefix.substring(lastQuote + 1));
  }
}
