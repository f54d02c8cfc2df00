package dev.sluice.cli.script;

import dev.sluice.cli.script.ScriptStatement.Terminator;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;

/** Splits a script with Spark's own lexer, so that both agree on where a string or comment ends. */
public final class StatementSplitter {
  private static final Set<String> UNMATCHED_QUOTES = Set.of("'", "\"", "`");

  private final List<ScriptStatement> statements = new ArrayList<>();
  private final StringBuilder text = new StringBuilder();
  private final StringBuilder code = new StringBuilder();
  private final CompoundStatementTracker blockTracker = new CompoundStatementTracker();
  private SourcePosition start = new SourcePosition(1, 1);

  private StatementSplitter() {}

  public static List<ScriptStatement> split(String script) {
    StatementSplitter splitter = new StatementSplitter();
    splitter.tokenize(script.replaceFirst("^\uFEFF", "").replace("\r\n", "\n"));
    return List.copyOf(splitter.statements);
  }

  /** Returns {@code sql} as one statement, whose text is unchanged. Throws if it is not one. */
  public static ScriptStatement requireOneStatement(String sql) {
    List<ScriptStatement> statements = split(sql);
    if (statements.size() != 1) {
      throw new SluiceException(
          ErrorCondition.PARSE_SYNTAX_ERROR,
          "A request must have exactly one statement, and this has %s."
              .formatted(statements.size()));
    }
    ScriptStatement statement = statements.getFirst();
    statement.requireClosed();
    return new ScriptStatement(
        sql, statement.code(), new SourcePosition(1, 1), statement.terminator());
  }

  private void tokenize(String script) {
    SqlBaseLexer lexer = new SqlBaseLexer(new UpperCaseCharStream(CharStreams.fromString(script)));
    for (Token token = lexer.nextToken(); token.getType() != Token.EOF; token = lexer.nextToken()) {
      if (text.isEmpty()) {
        start = new SourcePosition(token.getLine(), token.getCharPositionInLine() + 1);
      }
      if (lexer.has_unclosed_bracketed_comment || UNMATCHED_QUOTES.contains(token.getText())) {
        text.append(token.getText());
        finishStatement(
            lexer.has_unclosed_bracketed_comment ? Terminator.IN_COMMENT : Terminator.IN_QUOTES);
        return;
      }
      appendToken(token);
    }
    blockTracker.accept(SqlBaseLexer.SEMICOLON);
    finishStatement(blockTracker.isInsideBlock() ? Terminator.IN_BLOCK : Terminator.END_OF_SCRIPT);
  }

  private void appendToken(Token token) {
    // Concatenated files have a byte-order mark before the first statement of each file.
    if (token.getChannel() == Token.HIDDEN_CHANNEL
        || (text.isEmpty() && token.getText().equals("\uFEFF"))) {
      if (!text.isEmpty()) {
        text.append(token.getText());
        code.append(' ');
      }
      return;
    }
    blockTracker.accept(token.getType());
    if (token.getType() == SqlBaseLexer.SEMICOLON && !blockTracker.isInsideBlock()) {
      finishStatement(Terminator.SEMICOLON);
    } else {
      text.append(token.getText());
      code.append(token.getText());
    }
  }

  private void finishStatement(Terminator terminator) {
    if (!text.isEmpty()) {
      statements.add(
          new ScriptStatement(text.toString().strip(), code.toString().strip(), start, terminator));
    }
    text.setLength(0);
    code.setLength(0);
  }
}
