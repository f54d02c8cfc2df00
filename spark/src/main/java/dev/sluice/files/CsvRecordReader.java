package dev.sluice.files;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVRecord;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of a CSV file, each with its fields in the order of {@code columnNames}. An
 * empty field is null, unless it is quoted.
 */
final class CsvRecordReader extends RecordReader<String[]> {
  private final BufferedReader text;
  private final CsvSyntax syntax;
  private final List<String> columnNames;
  private final boolean requiresSameNames;
  private CsvSyntax.@Nullable Input input;
  private long lineNumber;

  /** For each column, the index of its field. Null before the header has been read. */
  private int @Nullable [] fieldIndexes;

  private int fieldCount;

  /**
   * Opens {@code file}.
   *
   * @param columnNames if empty, the records are unchecked, and include the header
   * @param requiresSameNames whether a header must have exactly {@code columnNames}, in any order
   */
  CsvRecordReader(
      TextFiles files,
      Path file,
      CsvSyntax syntax,
      List<String> columnNames,
      boolean requiresSameNames)
      throws IOException {
    super(file);
    this.text = files.openFile(file);
    this.syntax = syntax;
    this.columnNames = columnNames;
    this.requiresSameNames = requiresSameNames;
  }

  static boolean isBlank(CSVRecord row) {
    return row.size() == 1 && (row.get(0) == null || row.get(0).isBlank());
  }

  /** Returns {@code fields} without surrounding spaces, and with the empty string for null. */
  static String[] stripFields(String[] fields) {
    return Stream.of(fields)
        .map(field -> field == null ? "" : field.strip())
        .toArray(String[]::new);
  }

  @Override
  String @Nullable [] readRecord() throws IOException {
    if (columnNames.isEmpty()) {
      return readFields(true);
    }
    if (fieldIndexes == null) {
      String[] header = syntax.options().headerFlag() ? readFields(true) : null;
      fieldCount = header == null ? columnNames.size() : header.length;
      fieldIndexes =
          header == null
              ? IntStream.range(0, columnNames.size()).toArray()
              : matchHeader(stripFields(header));
    }
    // In a file of one column, an empty line is a NULL.
    String[] fields = readFields(fieldCount > 1);
    if (fields == null) {
      return null;
    }
    if (fields.length != fieldCount) {
      throw createError(
          "the record has %s fields, and %s are expected. Check its quotes, and the options sep and skipRows."
              .formatted(fields.length, fieldCount));
    }
    String[] values = new String[fieldIndexes.length];
    for (int column = 0; column < values.length; column++) {
      values[column] = fields[fieldIndexes[column]];
    }
    return values;
  }

  @Override
  long getLineNumber() {
    return lineNumber;
  }

  @Override
  public void close() throws IOException {
    text.close();
  }

  private String @Nullable [] readFields(boolean skipBlankLines) throws IOException {
    if (input == null) {
      input = syntax.openParser(text, columnNames.size());
    }
    Iterator<CSVRecord> rows = input.parser().iterator();
    try {
      while (true) {
        lineNumber = input.lineOffset() + input.parser().getCurrentLineNumber() + 1;
        if (!rows.hasNext()) {
          return null;
        }
        CSVRecord row = rows.next();
        lineNumber += row.hasComment() ? row.getComment().split("\n", -1).length : 0;
        if (!skipBlankLines || !isBlank(row)) {
          return row.values();
        }
      }
    } catch (UncheckedIOException e) {
      if (e.getCause() instanceof CSVException) {
        throw createError(
            "a quoted field is not closed, or has text after its closing quote. Double each quote inside a field."
                + " If the file escapes quotes with a backslash, set the option escape to '\\\\'.");
      }
      throw e.getCause();
    }
  }

  /**
   * Matches by name. If there are as many fields as columns, a column that the header does not name
   * has the field at its own position.
   */
  private int[] matchHeader(String[] header) {
    List<String> fieldNames = Stream.of(header).map(name -> name.toLowerCase(Locale.ROOT)).toList();
    boolean hasEqualCount = header.length == columnNames.size();
    int[] indexes = new int[columnNames.size()];
    for (int column = 0; column < indexes.length; column++) {
      String name = columnNames.get(column).toLowerCase(Locale.ROOT);
      boolean isPositional =
          hasEqualCount
              && (name.equals(fieldNames.get(column))
                  || (!requiresSameNames && !fieldNames.contains(name)));
      indexes[column] = isPositional ? column : fieldNames.indexOf(name);
    }
    if ((requiresSameNames && !hasEqualCount)
        || IntStream.of(indexes).filter(index -> index >= 0).distinct().count() < indexes.length) {
      throw createError(
          "the header %s matches the columns %s neither by name nor by position. Check the options sep and skipRows."
              .formatted(
                  abbreviateText(List.of(header).toString()),
                  abbreviateText(columnNames.toString())));
    }
    return indexes;
  }
}
