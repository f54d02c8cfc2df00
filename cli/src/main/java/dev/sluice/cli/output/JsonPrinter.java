package dev.sluice.cli.output;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.VariantVal;
import org.jspecify.annotations.Nullable;

/**
 * Prints one JSON object per line. Spark's JSON writer is unsuitable: it drops microseconds,
 * repeats keys, and prints the date keys of a map as epoch days.
 */
final class JsonPrinter {
  private static final Set<String> NON_FINITE_VALUES = Set.of("NaN", "Infinity", "-Infinity");
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
          .disable(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
          .build()
          .setRootValueSeparator("");

  private interface ValueWriter {
    void write(Object value) throws IOException;
  }

  private final JsonGenerator json;

  private JsonPrinter(JsonGenerator json) {
    this.json = json;
  }

  static void print(QueryResult result, Writer out) throws IOException {
    try (JsonGenerator json = FACTORY.createGenerator(out)) {
      ValueWriter rowWriter = new JsonPrinter(json).createObjectWriter(result.getColumns());
      for (InternalRow row : result) {
        rowWriter.write(row);
        json.writeRaw('\n');
      }
    }
  }

  private ValueWriter createWriter(ValueFormatter formatter) {
    return switch (formatter.getType()) {
      case StructType struct ->
          createObjectWriter(ResultColumn.fromSchema(struct, formatter.getTimeZone()));
      case ArrayType array ->
          createArrayWriter(new ValueFormatter(array.elementType(), formatter.getTimeZone()));
      case MapType map ->
          createMapWriter(
              new ValueFormatter(map.keyType(), formatter.getTimeZone()),
              new ValueFormatter(map.valueType(), formatter.getTimeZone()));
      case NumericType _, BooleanType _ -> value -> writeScalar(formatter.format(value), true);
      default ->
          value -> {
            switch (value) {
              case VariantVal variant ->
                  json.writeRawValue(
                      variant.toJson(DateTimeUtils.getZoneId(formatter.getTimeZone())));
              case byte[] bytes -> json.writeBinary(bytes);
              default -> writeScalar(formatter.format(value), false);
            }
          };
    };
  }

  private void writeScalar(String text, boolean unquoted) throws IOException {
    if (unquoted && !NON_FINITE_VALUES.contains(text)) {
      json.writeRawValue(text);
    } else {
      json.writeString(text);
    }
  }

  private ValueWriter createObjectWriter(List<ResultColumn> columns) {
    List<String> names = ResultColumn.getUniqueNames(columns);
    List<ValueWriter> writers =
        columns.stream().map(column -> createWriter(column.formatter())).toList();
    return row -> {
      json.writeStartObject();
      for (ResultColumn column : columns) {
        json.writeFieldName(names.get(column.index()));
        writeNullable(writers.get(column.index()), column.getValue((InternalRow) row));
      }
      json.writeEndObject();
    };
  }

  private ValueWriter createArrayWriter(ValueFormatter elementFormatter) {
    ValueWriter writer = createWriter(elementFormatter);
    return value -> {
      ArrayData array = (ArrayData) value;
      json.writeStartArray();
      for (int i = 0; i < array.numElements(); i++) {
        writeNullable(writer, array.get(i, elementFormatter.getType()));
      }
      json.writeEndArray();
    };
  }

  private ValueWriter createMapWriter(ValueFormatter keyFormatter, ValueFormatter valueFormatter) {
    ValueWriter writer = createWriter(valueFormatter);
    return value -> {
      MapData map = (MapData) value;
      json.writeStartObject();
      for (int i = 0; i < map.numElements(); i++) {
        json.writeFieldName(keyFormatter.format(map.keyArray().get(i, keyFormatter.getType())));
        writeNullable(writer, map.valueArray().get(i, valueFormatter.getType()));
      }
      json.writeEndObject();
    };
  }

  private void writeNullable(ValueWriter writer, @Nullable Object value) throws IOException {
    if (value == null) {
      json.writeNull();
    } else {
      writer.write(value);
    }
  }
}
