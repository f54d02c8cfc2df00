package dev.sluice.connector.mysql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;

/**
 * Adds the rows of a VALUES list to a batch. Each parameter has the type that the server gives its
 * literal, so that the server converts both to the same value of a column.
 */
final class ValuesListBinder {
  /** The driver starts another request at each change of a parameter's type. */
  private static final int MIN_ROWS_PER_REQUEST = 16;

  private static final int MAX_LONG_DIGITS = 18;

  private enum LiteralType {
    NULL,
    STRING,
    INTEGER,
    DECIMAL,
    DOUBLE,
    EXPRESSION
  }

  private final byte[] text;
  private final int columnCount;
  private final PreparedStatement statement;
  private int offset;

  ValuesListBinder(byte[] text, int columnCount, PreparedStatement statement) {
    this.text = text;
    this.columnCount = columnCount;
    this.statement = statement;
  }

  /** Returns the row count, or 0 if the list has an expression or is faster to send as text. */
  int tryBindRows() {
    try {
      return bindRows();
    } catch (SQLException e) {
      // The statement with the text reports the cause, such as a closed connection.
      return 0;
    }
  }

  private int bindRows() throws SQLException {
    LiteralType[] rowTypes = new LiteralType[columnCount];
    LiteralType[] requestTypes = new LiteralType[columnCount];
    int rowCount = 0;
    int requestCount = 0;
    // Each row is "(value,value)", and a comma precedes the next.
    for (; offset < text.length; offset += 2) {
      boolean hasNewType = false;
      for (int index = 0; index < columnCount; index++) {
        offset++;
        LiteralType type = bindValue(index + 1);
        if (type == LiteralType.EXPRESSION) {
          return 0;
        }
        rowTypes[index] = type == LiteralType.NULL ? LiteralType.STRING : type;
        hasNewType |= type != LiteralType.NULL && type != requestTypes[index];
      }
      if (hasNewType) {
        requestTypes = Arrays.copyOf(rowTypes, columnCount);
        requestCount++;
      }
      statement.addBatch();
      rowCount++;
    }
    return rowCount >= requestCount * MIN_ROWS_PER_REQUEST ? rowCount : 0;
  }

  /** Binds the literal at {@link #offset}, and advances to the delimiter after it. */
  private LiteralType bindValue(int parameterIndex) throws SQLException {
    byte first = text[offset];
    if (first == 'N') {
      offset += "NULL".length();
      statement.setString(parameterIndex, null);
      return LiteralType.NULL;
    }
    if (first == '\'') {
      statement.setString(parameterIndex, readString());
      return LiteralType.STRING;
    }
    return first == '-' || (first >= '0' && first <= '9')
        ? bindNumber(parameterIndex)
        : LiteralType.EXPRESSION;
  }

  /** The only escape sequences are a doubled quote, a doubled backslash and {@code \0}. */
  private String readString() {
    int start = ++offset;
    int escapeCount = 0;
    while (text[offset] != '\'' || text[offset + 1] == '\'') {
      if (isEscape(text[offset++])) {
        escapeCount++;
        offset++;
      }
    }
    int end = offset++;
    if (escapeCount == 0) {
      return new String(text, start, end - start, UTF_8);
    }
    byte[] value = new byte[end - start - escapeCount];
    int source = start;
    for (int index = 0; index < value.length; index++) {
      byte next = text[source++];
      value[index] = isEscape(next) && text[source++] == '0' ? 0 : next;
    }
    return new String(value, UTF_8);
  }

  private static boolean isEscape(byte character) {
    return character == '\'' || character == '\\';
  }

  private LiteralType bindNumber(int parameterIndex) throws SQLException {
    int start = offset;
    long unscaled = 0;
    int pointOffset = -1;
    boolean hasExponent = false;
    for (; text[offset] != ',' && text[offset] != ')'; offset++) {
      switch (text[offset]) {
        case '.' -> pointOffset = offset;
        case 'E' -> hasExponent = true;
        default -> unscaled = text[offset] == '-' ? unscaled : unscaled * 10 + (text[offset] - '0');
      }
    }
    int length = offset - start;
    if (hasExponent) {
      statement.setDouble(
          parameterIndex, Double.parseDouble(new String(text, start, length, ISO_8859_1)));
      return LiteralType.DOUBLE;
    }
    if (length <= MAX_LONG_DIGITS && pointOffset < 0) {
      statement.setLong(parameterIndex, text[start] == '-' ? -unscaled : unscaled);
      return LiteralType.INTEGER;
    }
    BigDecimal value = new BigDecimal(new String(text, start, length, ISO_8859_1));
    if (pointOffset < 0 && value.unscaledValue().bitLength() < Long.SIZE) {
      statement.setLong(parameterIndex, value.longValue());
      return LiteralType.INTEGER;
    }
    statement.setBigDecimal(parameterIndex, value);
    return LiteralType.DECIMAL;
  }
}
