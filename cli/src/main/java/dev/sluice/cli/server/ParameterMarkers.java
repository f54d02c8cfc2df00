package dev.sluice.cli.server;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;

/** A statement's text, divided at its {@code ?} markers. */
final class ParameterMarkers {
  private static final Set<Integer> VARIABLE_KEYWORDS =
      Set.of(SqlBaseLexer.VAR, SqlBaseLexer.VARIABLE);
  private static final Set<Integer> ROW_COUNT_KEYWORDS =
      Set.of(SqlBaseLexer.LIMIT, SqlBaseLexer.OFFSET);
  private static final Set<Integer> NOT_IN_PLAIN_INSERT =
      Set.of(SqlBaseLexer.SELECT, SqlBaseLexer.REPLACE);

  private final String sql;

  /** All tokens, including whitespace and comments; none if the statement has no marker. */
  private final List<Token> tokens;

  /** The tokens without whitespace, comments and semicolons. */
  private final List<Token> codeTokens;

  private final List<Integer> markerIndexes;

  ParameterMarkers(String sql) {
    this.sql = sql;
    tokens =
        sql.contains("?")
            ? List.copyOf(
                new SqlBaseLexer(new UpperCaseCharStream(CharStreams.fromString(sql)))
                    .getAllTokens())
            : List.of();
    codeTokens =
        tokens.stream()
            .filter(token ->
                token.getChannel() != Token.HIDDEN_CHANNEL
                    && token.getType() != SqlBaseLexer.SEMICOLON)
            .toList();
    // The value of a setting is not quoted, and may be a URL.
    boolean isSetting =
        getTokenType(0) == SqlBaseLexer.SET && !VARIABLE_KEYWORDS.contains(getTokenType(1));
    markerIndexes =
        IntStream.range(0, codeTokens.size())
            .filter(i -> !isSetting && getTokenType(i) == SqlBaseLexer.QUESTION)
            .boxed()
            .toList();
  }

  int getCount() {
    return markerIndexes.size();
  }

  /** Returns whether the parameter is the argument of LIMIT or OFFSET. */
  boolean isRowCount(int parameterIndex) {
    return ROW_COUNT_KEYWORDS.contains(getTokenType(markerIndexes.get(parameterIndex) - 1));
  }

  /** Returns the statement with each marker replaced by the SQL text for its parameter index. */
  String replaceMarkers(IntFunction<String> replacement) {
    if (markerIndexes.isEmpty()) {
      return sql;
    }
    StringBuilder text = new StringBuilder();
    int parameterIndex = 0;
    for (Token token : tokens) {
      text.append(
          token.getType() == SqlBaseLexer.QUESTION
              ? replacement.apply(parameterIndex++)
              : token.getText());
    }
    return text.toString();
  }

  /**
   * Returns the statement with {@code rowCount} copies of its row, if it is {@code INSERT INTO ...
   * VALUES (...)} with all markers in one row.
   */
  Optional<ParameterMarkers> repeatInsertedRow(int rowCount) {
    int rowStart = findLastParenthesis();
    if (getTokenType(0) != SqlBaseLexer.INSERT
        || getTokenType(1) != SqlBaseLexer.INTO
        || getTokenType(rowStart - 1) != SqlBaseLexer.VALUES
        || markerIndexes.isEmpty()
        || markerIndexes.getFirst() < rowStart
        || codeTokens.stream().anyMatch(token -> NOT_IN_PLAIN_INSERT.contains(token.getType()))) {
      return Optional.empty();
    }
    // Tokens have offsets in code points.
    int startOffset = sql.offsetByCodePoints(0, codeTokens.get(rowStart).getStartIndex());
    String row =
        sql.substring(
            startOffset, sql.offsetByCodePoints(0, codeTokens.getLast().getStopIndex() + 1));
    return Optional.of(
        new ParameterMarkers(
            sql.substring(0, startOffset) + String.join(", ", Collections.nCopies(rowCount, row))));
  }

  /** Returns the index of the parenthesis that the last token closes, or -1. */
  private int findLastParenthesis() {
    int depth = 0;
    for (int i = codeTokens.size() - 1; i >= 0; i--) {
      depth +=
          getTokenType(i) == SqlBaseLexer.RIGHT_PAREN
              ? 1
              : getTokenType(i) == SqlBaseLexer.LEFT_PAREN ? -1 : 0;
      if (depth <= 0) {
        return getTokenType(i) == SqlBaseLexer.LEFT_PAREN ? i : -1;
      }
    }
    return -1;
  }

  private int getTokenType(int index) {
    return index >= 0 && index < codeTokens.size() ? codeTokens.get(index).getType() : Token.EOF;
  }
}
