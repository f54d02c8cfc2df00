package dev.sluice.parser;

import dev.sluice.common.redact.CredentialRedactor;
import dev.sluice.common.redact.CredentialScanner;
import dev.sluice.federation.jdbctable.ReplaceJdbcRelationRule;
import dev.sluice.interop.ScalaConverters;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.trees.CurrentOrigin;
import org.apache.spark.sql.catalyst.trees.Origin;
import scala.Option;

/**
 * Reports syntax errors without displaying a password. Spark's messages quote the entire statement,
 * and the boundaries of values in a malformed statement are unknown.
 */
final class RedactedParseErrors {
  private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}_]+");
  private static final Pattern VALUE_START =
      Pattern.compile("(?i)[('\"\u2018\u201c]|jdbc:|(?<=\\bOPTIONS\\b)");
  private static final Pattern CONNECTION_DEFINITION =
      Pattern.compile("(?i)\\b(CREATE|ALTER|REPLACE)\\s++CONNECTION\\b");
  private static final Pattern JDBC_TABLE_DEFINITION =
      Pattern.compile(
          "(?i)\\bUSING\\s++`?"
              + ReplaceJdbcRelationRule.PROVIDER_PATTERN.pattern()
              + "\\b|\\burl['\"\\s=]++jdbc:");
  private static final Pattern CONNECTION_CLAUSE =
      Pattern.compile("(?i)\\b(CONNECTION|TYPE|OPTIONS)\\b");
  private static final Pattern QUERY_OR_TABLE_STATEMENT =
      Pattern.compile(
          "(?i)\\(|(SELECT|WITH|FROM|INSERT|UPDATE|DELETE|MERGE)\\b"
              + "|(CREATE|ALTER|REPLACE)\\s++(\\w++\\s++){0,4}(TABLE|VIEW|FUNCTION)\\b");
  private static final Set<String> CONNECTION_KEYWORDS = Set.of("host", "url", "user", "jdbc");

  private RedactedParseErrors() {}

  /**
   * Returns whether the unparseable {@code sql} may contain the definition of a connection or a
   * JDBC table.
   */
  static boolean mayDefineConnection(String sql, StatementClassifier classifier) {
    if (CONNECTION_DEFINITION.matcher(sql).find() || JDBC_TABLE_DEFINITION.matcher(sql).find()) {
      return true;
    }
    return !QUERY_OR_TABLE_STATEMENT.matcher(classifier.getTextFrom(0)).lookingAt()
        && CONNECTION_CLAUSE.matcher(sql).find()
        && WORD.matcher(sql)
            .results()
            .map(word -> word.group().toLowerCase(Locale.ROOT))
            .anyMatch(
                word -> CredentialRedactor.isSensitive(word) || CONNECTION_KEYWORDS.contains(word));
  }

  /** Returns the unparseable {@code sql}, without any value if it may contain a credential. */
  static String redactStatement(String sql) {
    return CredentialScanner.mayContainCredential(sql)
            || mayDefineConnection(sql, new StatementClassifier(sql))
        ? getSafePrefix(sql) + CredentialRedactor.MASK
        : sql;
  }

  /** Returns a copy of {@code error} that quotes only the part of {@code sql} before any value. */
  static ParseException redactError(ParseException error, String sql) {
    Origin start = error.start();
    // For an unclosed comment, Spark reports a zero-based offset as the line number.
    int line =
        Math.max(1, ScalaConverters.toOptional(start.line()).map(Integer.class::cast).orElse(1));
    int column =
        ScalaConverters.toOptional(start.startPosition()).map(Integer.class::cast).orElse(0);
    return createSyntaxError(sql, line, column, "");
  }

  static ParseException createSyntaxError(String sql, int line, int column, String hint) {
    String safePrefix = getSafePrefix(sql);
    String textAtError = safePrefix.lines().skip(line - 1L).findFirst().orElse("");
    textAtError = textAtError.substring(Math.min(column, textAtError.length())).strip();
    boolean isUnredacted = safePrefix.length() == sql.length();
    String errorLocation;
    if (textAtError.isEmpty()) {
      errorLocation =
          isUnredacted ? "end of input" : "text that is redacted because it may contain a password";
    } else {
      errorLocation = "'" + textAtError.split("\\s", 2)[0] + "'";
    }
    Origin previousOrigin = CurrentOrigin.get();
    CurrentOrigin.reset();
    CurrentOrigin.setPosition(line, column);
    Origin position = CurrentOrigin.get();
    CurrentOrigin.set(previousOrigin);
    return new ParseException(
        Option.apply(isUnredacted ? sql : safePrefix + " ..."),
        position,
        "PARSE_SYNTAX_ERROR",
        ScalaConverters.toScalaMap(Map.of("error", errorLocation, "hint", hint)));
  }

  private static String getSafePrefix(String sql) {
    int valueOffset =
        VALUE_START
            .matcher(sql)
            .results()
            .mapToInt(MatchResult::start)
            .findFirst()
            .orElse(sql.length());
    int endOffset =
        WORD.matcher(sql.substring(0, valueOffset))
            .results()
            .filter(word -> CredentialRedactor.isSensitive(word.group()))
            .mapToInt(MatchResult::start)
            .findFirst()
            .orElse(valueOffset);
    return sql.substring(0, endOffset);
  }
}
