package dev.sluice.lakehouse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.VarcharType;

/** Describes columns in the terms of {@code information_schema.columns}. */
final class ColumnAttributes {
  static final String COLUMNS =
      """
      column_name STRING, ordinal_position INT, column_default STRING, is_nullable STRING,
      data_type STRING, full_data_type STRING, character_maximum_length INT, numeric_precision INT,
      numeric_precision_radix INT, numeric_scale INT, datetime_precision INT, is_identity STRING,
      is_generated STRING, generation_expression STRING, partition_index INT, comment STRING\
      """;

  private static final String DEFAULT_KEY = "CURRENT_DEFAULT";
  private static final String GENERATION_KEY = "delta.generationExpression";
  private static final String IDENTITY_KEY = "delta.identity.start";
  private static final int FLOAT_MANTISSA_BITS = 24;
  private static final int DOUBLE_MANTISSA_BITS = 53;
  private static final int MICROS_DIGITS = 6;

  private ColumnAttributes() {}

  /** Returns a mutable row for each field of {@code schema}. */
  static List<Map<String, Object>> describeColumns(
      StructType schema, List<String> partitionColumns) {
    List<Map<String, Object>> rows = new ArrayList<>();
    for (StructField field : CharVarcharUtils.getRawSchema(schema).fields()) {
      Map<String, Object> row = new HashMap<>(describeTypeParameters(field.dataType()));
      row.put("column_name", field.name());
      row.put("ordinal_position", rows.size() + 1);
      row.put("is_nullable", field.nullable() ? "YES" : "NO");
      String type = field.dataType().catalogString();
      row.put("full_data_type", type);
      row.put("data_type", type.split("[(< ]", 2)[0].toUpperCase(Locale.ROOT));
      Metadata metadata = field.metadata();
      row.put("is_identity", metadata.contains(IDENTITY_KEY) ? "YES" : "NO");
      row.put("is_generated", metadata.contains(GENERATION_KEY) ? "ALWAYS" : "NEVER");
      Map.of(
              "column_default",
              DEFAULT_KEY,
              "generation_expression",
              GENERATION_KEY,
              "comment",
              "comment")
          .forEach((column, key) -> {
            if (metadata.contains(key)) {
              row.put(column, metadata.getString(key));
            }
          });
      if (partitionColumns.contains(field.name())) {
        row.put("partition_index", partitionColumns.indexOf(field.name()));
      }
      rows.add(row);
    }
    return rows;
  }

  private static Map<String, Integer> describeTypeParameters(DataType type) {
    if (type instanceof CharType text) {
      return Map.of("character_maximum_length", text.length());
    } else if (type instanceof VarcharType text) {
      return Map.of("character_maximum_length", text.length());
    } else if (type instanceof DecimalType decimal) {
      return Map.of(
          "numeric_precision",
          decimal.precision(),
          "numeric_precision_radix",
          10,
          "numeric_scale",
          decimal.scale());
    } else if (type instanceof IntegralType) {
      return Map.of(
          "numeric_precision",
          type.defaultSize() * Byte.SIZE,
          "numeric_precision_radix",
          2,
          "numeric_scale",
          0);
    } else if (type instanceof FloatType || type instanceof DoubleType) {
      return Map.of(
          "numeric_precision",
          type instanceof FloatType ? FLOAT_MANTISSA_BITS : DOUBLE_MANTISSA_BITS,
          "numeric_precision_radix",
          2);
    } else if (type instanceof TimestampType || type instanceof TimestampNTZType) {
      return Map.of("datetime_precision", MICROS_DIGITS);
    }
    return Map.of();
  }
}
