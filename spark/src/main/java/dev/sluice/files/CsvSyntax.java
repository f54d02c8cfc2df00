package dev.sluice.files;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.ScalaConverters;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.QuoteMode;
import org.apache.commons.io.IOUtils;
import org.apache.spark.sql.catalyst.csv.CSVOptions;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The options that determine the records and fields of a CSV file.
 *
 * @param hasDelimiter whether an option specifies the delimiter
 * @param skippedLineCount the number of lines before the header or the first record
 */
record CsvSyntax(CSVOptions options, boolean hasDelimiter, int skippedLineCount)
    implements Serializable {
  /** In order of preference. */
  private static final List<String> DELIMITERS = List.of(",", ";", "\t", "|");

  private static final int PREFIX_LENGTH = 1 << 16;

  /** Excel's declaration of the delimiter, on the first line. */
  private static final Pattern DELIMITER_LINE = Pattern.compile("sep=(.)\\r?\\n");

  /** A parser, and the number of lines of the file that precede its input. */
  record Input(CSVParser parser, int lineOffset) {}

  static CsvSyntax of(CSVOptions options) {
    var parameters = new CaseInsensitiveStringMap(ScalaConverters.toJavaMap(options.parameters()));
    String skipRows = parameters.getOrDefault("skipRows", "0");
    if (!skipRows.matches("\\d{1,9}")) {
      throw new SluiceException(
          ErrorCondition.INVALID_OPTION,
          "The option skipRows must be a number of lines, not '" + skipRows + "'.");
    }
    return new CsvSyntax(
        options,
        parameters.containsKey("sep") || parameters.containsKey("delimiter"),
        Integer.parseInt(skipRows));
  }

  /** Opens a parser of {@code text}. {@code columnCount} is 0 if the file determines it. */
  Input openParser(BufferedReader text, int columnCount) throws IOException {
    int lineOffset = 0;
    while (lineOffset < skippedLineCount && text.readLine() != null) {
      lineOffset++;
    }
    char[] buffer = new char[PREFIX_LENGTH];
    text.mark(PREFIX_LENGTH + 1);
    String prefix = new String(buffer, 0, IOUtils.read(text, buffer));
    text.reset();
    Matcher declaration = DELIMITER_LINE.matcher(prefix);
    String delimiter = options.delimiter();
    if (declaration.lookingAt()) {
      IOUtils.skipFully(text, declaration.end());
      lineOffset++;
      delimiter = hasDelimiter ? delimiter : declaration.group(1);
    } else if (!hasDelimiter && (options.headerFlag() || columnCount > 1)) {
      delimiter = detectDelimiter(prefix, options.headerFlag() ? 0 : columnCount);
    }
    return new Input(createFormat(delimiter).parse(text), lineOffset);
  }

  /**
   * Returns the delimiter that gives the first record {@code columnCount} fields, or else the most.
   */
  private String detectDelimiter(String prefix, int columnCount) {
    return Collections.max(
        DELIMITERS,
        Comparator.comparingInt(delimiter -> {
          int fieldCount = countFields(prefix, delimiter);
          return fieldCount == columnCount && columnCount > 0 ? Integer.MAX_VALUE : fieldCount;
        }));
  }

  /** Returns 0 if the first record is malformed with {@code delimiter}. */
  private int countFields(String prefix, String delimiter) {
    try (CSVParser parser = CSVParser.parse(prefix, createFormat(delimiter))) {
      return parser.stream()
          .filter(row -> !CsvRecordReader.isBlank(row))
          .findFirst()
          .map(row -> row.size())
          .orElse(0);
    } catch (IOException | UncheckedIOException e) {
      return 0;
    }
  }

  /** With this quote mode, an empty field is null unless it is quoted. */
  private CSVFormat createFormat(String delimiter) {
    return CSVFormat.RFC4180
        .builder()
        .setDelimiter(delimiter)
        .setQuoteMode(QuoteMode.ALL_NON_NULL)
        .setCommentMarker(options.isCommentSet() ? Character.valueOf(options.comment()) : null)
        .get();
  }
}
