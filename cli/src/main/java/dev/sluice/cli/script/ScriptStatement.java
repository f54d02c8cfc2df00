package dev.sluice.cli.script;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.regex.Pattern;

/**
 * One statement of a script.
 *
 * @param text the original SQL, from its first token and without its semicolon
 * @param code {@code text} without comments
 * @param start the position of the first token
 */
public record ScriptStatement(
    String text, String code, SourcePosition start, Terminator terminator) {
  private static final Pattern TEXT_RESULT_STATEMENT =
      Pattern.compile("(?i)(EXPLAIN|SHOW\\s+CREATE)\\b");
  private static final Pattern SET_ASSIGNMENT = Pattern.compile("(?i)SET\\s[^=]*=");
  private static final Pattern REWRITE_TRIGGER =
      Pattern.compile("(?i)\\$\\{|\\b(EXEC|EXECUTE|CALL)\\b");

  public enum Terminator {
    SEMICOLON(""),
    END_OF_SCRIPT(""),
    IN_QUOTES("The statement has an unclosed quote."),
    IN_COMMENT("The statement has an unclosed /* comment."),
    IN_BLOCK("This BEGIN has no END. Each statement inside a block ends with a semicolon.");

    private final String errorMessage;

    Terminator(String errorMessage) {
      this.errorMessage = errorMessage;
    }
  }

  /**
   * Throws for an unclosed quote, comment or block. Spark would parse the rest of the script as the
   * value of a SET.
   */
  void requireClosed() {
    if (!terminator.errorMessage.isEmpty()) {
      throw new SluiceException(ErrorCondition.PARSE_SYNTAX_ERROR, terminator.errorMessage);
    }
  }

  /** Returns whether the result is a document, such as a plan, rather than a table. */
  public boolean returnsPlainText() {
    return TEXT_RESULT_STATEMENT.matcher(code).lookingAt();
  }

  /** Returns whether this is a SET, whose result would repeat a value that may be a password. */
  public boolean assignsSetting() {
    return SET_ASSIGNMENT.matcher(code).lookingAt();
  }

  /**
   * Returns whether Spark's parser may receive rewritten text, whose column numbers differ from the
   * script's.
   */
  boolean isRewritten() {
    return REWRITE_TRIGGER.matcher(code).find();
  }
}
