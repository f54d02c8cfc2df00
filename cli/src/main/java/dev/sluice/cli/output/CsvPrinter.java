package dev.sluice.cli.output;

import com.google.common.base.CharMatcher;
import java.io.IOException;
import java.io.Writer;
import java.util.StringJoiner;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/**
 * Prints CSV with a header row. As in PostgreSQL, NULL is an empty field and "" is the empty
 * string.
 */
final class CsvPrinter {
  /** Japanese and Chinese spreadsheets also start a formula at a full-width sign. */
  private static final String FORMULA_SIGNS = "=+-@\uFF1D\uFF0B\uFF0D\uFF20";

  private static final CharMatcher NON_WHITESPACE = CharMatcher.noneOf(" \t\n\u000B\f\r");

  private final boolean escapesFormulas;
  private boolean foundFormula;

  private CsvPrinter(boolean escapesFormulas) {
    this.escapesFormulas = escapesFormulas;
  }

  /** Prints values unchanged, for programs, and warns if a spreadsheet would evaluate one. */
  static void printUnescaped(QueryResult result, StandardStreams streams) throws IOException {
    CsvPrinter printer = new CsvPrinter(false);
    printer.print(result, streams.results());
    if (printer.foundFormula) {
      streams
          .messages()
          .println(
              "Warning: Some text starts with =, +, - or @, which a spreadsheet evaluates as a formula."
                  + " To escape such text, use --format spreadsheet.");
    }
  }

  static void printForSpreadsheet(QueryResult result, Writer out) throws IOException {
    // Without the byte-order mark, Excel reads the system's code page.
    out.write('\uFEFF');
    new CsvPrinter(true).print(result, out);
  }

  private void print(QueryResult result, Writer out) throws IOException {
    printLine(result, null, out);
    for (InternalRow row : result) {
      printLine(result, row, out);
    }
    out.flush();
  }

  /** Prints {@code row}, or the header if it is null. */
  private void printLine(QueryResult result, @Nullable InternalRow row, Writer out)
      throws IOException {
    StringJoiner line = new StringJoiner(",", "", "\n");
    for (ResultColumn column : result.getColumns()) {
      if (row == null) {
        // A reader determines the delimiter from the header.
        line.add(formatField(column.name(), ",;\t|\"\r\n"));
      } else if (row.isNullAt(column.index())) {
        line.add("");
      } else {
        String text = column.formatValue(row);
        line.add(
            column.formatter().getType() instanceof NumericType
                ? text
                : formatField(text, ",\"\r\n"));
      }
    }
    out.write(line.toString());
  }

  private String formatField(String text, String specialCharacters) {
    int firstIndex = NON_WHITESPACE.indexIn(text);
    boolean isFormula = firstIndex >= 0 && FORMULA_SIGNS.indexOf(text.charAt(firstIndex)) >= 0;
    foundFormula |= isFormula;
    if (escapesFormulas) {
      // Always quoted, because a spreadsheet may also split at semicolons and tabs.
      return quote(isFormula ? "'" + text : text);
    }
    boolean needsQuotes =
        text.isEmpty()
            || !text.equals(text.strip())
            || StringUtils.containsAny(text, specialCharacters);
    return needsQuotes ? quote(text) : text;
  }

  private static String quote(String text) {
    return '"' + text.replace("\"", "\"\"") + '"';
  }
}
