package dev.sluice.files;

import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.csv.CSVOptions;
import org.apache.spark.sql.catalyst.csv.UnivocityParser;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.Function1;

/** Converts the fields of CSV records to the columns that a scan requires, with Spark's parsers. */
final class CsvRowConverter {
  /** The form in which the launcher prints a binary value. */
  private static final Pattern HEX_BYTES =
      Pattern.compile("\\[(?:\\p{XDigit}{2}(?: \\p{XDigit}{2})*+)?]");

  /** A number whose commas can only be thousands separators. 1,234 is ambiguous. */
  private static final Pattern GROUPED_NUMBER =
      Pattern.compile("[+-]?\\d{1,3},\\d{3}(?=[,.])(?:,\\d{3})*+(?:\\.\\d*+)?");

  private static final Map<DataType, String> FORMAT_OPTIONS =
      Map.of(
          DataTypes.DateType,
          "dateFormat",
          DataTypes.TimestampType,
          "timestampFormat",
          DataTypes.TimestampNTZType,
          "timestampNTZFormat");

  private final StructField[] columns;
  private final int[] fieldIndexes;
  private final List<Function1<String, Object>> parsers;
  private final Set<String> optionNames;

  /** {@code optionNames} has the options that the read sets, in lower case. */
  CsvRowConverter(
      StructType dataSchema,
      StructType requiredSchema,
      CSVOptions options,
      Set<String> optionNames) {
    this.optionNames = optionNames;
    columns = requiredSchema.fields();
    fieldIndexes =
        Stream.of(columns).mapToInt(column -> dataSchema.fieldIndex(column.name())).toArray();
    UnivocityParser sparkParser = new UnivocityParser(requiredSchema, options);
    parsers =
        Stream.of(columns)
            .map(column -> sparkParser.makeConverter(column.name(), column.dataType(), true))
            .toList();
  }

  /** Converts {@code fields}, which {@code reader} has just returned. */
  InternalRow convertRecord(String[] fields, CsvRecordReader reader) {
    Object[] values = new Object[columns.length];
    for (int index = 0; index < values.length; index++) {
      String field = fields[fieldIndexes[index]];
      try {
        values[index] = field == null ? null : convertField(index, field);
      } catch (Exception e) {
        DataType type = columns[index].dataType();
        throw reader.createError(
            "the value '%s' of the column %s is not a valid %s.%s"
                .formatted(
                    RecordReader.abbreviateText(field),
                    columns[index].name(),
                    type.sql(),
                    getHint(type, field)));
      }
    }
    return new GenericInternalRow(values);
  }

  private @Nullable Object convertField(int index, String field) {
    DataType type = columns[index].dataType();
    Function1<String, Object> parser = parsers.get(index);
    if (type instanceof StringType) {
      // Spark's parser returns NULL for a quoted empty string.
      return field.isEmpty() ? UTF8String.EMPTY_UTF8 : parser.apply(field);
    }
    if (type instanceof BinaryType) {
      return HEX_BYTES.matcher(field).matches()
          ? HexFormat.ofDelimiter(" ").parseHex(field, 1, field.length() - 1)
          : parser.apply(field);
    }
    String value = field.strip();
    if (isAmbiguous(type, value)) {
      throw new IllegalArgumentException("The value needs a format option.");
    }
    return value.isEmpty() ? null : parser.apply(value);
  }

  /** Spark's parsers would read 1,5 as 15, and a spreadsheet's day number 45306 as that year. */
  private boolean isAmbiguous(DataType type, String value) {
    if (type instanceof DecimalType) {
      return value.contains(",")
          && !optionNames.contains("locale")
          && !GROUPED_NUMBER.matcher(value).matches();
    }
    String formatOption = FORMAT_OPTIONS.get(type);
    return formatOption != null
        && StringUtils.isNumeric(value)
        && !optionNames.contains(formatOption.toLowerCase(Locale.ROOT));
  }

  private static String getHint(DataType type, String field) {
    if (FORMAT_OPTIONS.containsKey(type)) {
      return " Set the option "
          + FORMAT_OPTIONS.get(type)
          + " to its pattern, such as 'dd/MM/yyyy'.";
    }
    return field.contains(",")
        ? " For a number with a comma, declare the column as DECIMAL and set the option locale, such as 'de-DE' or 'en-US'."
        : " If it means NULL, set the option nullValue.";
  }
}
