package dev.sluice.cli.server;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.flight.sql.FlightSqlColumnMetadata;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VarcharType;
import org.apache.spark.sql.util.ArrowUtils;

/** Converts Spark's schemas to Arrow's, with the column metadata of Flight SQL. */
final class ArrowSchemas {
  private ArrowSchemas() {}

  static String getTimeZone(SparkSession spark) {
    return spark.sessionState().conf().sessionLocalTimeZone();
  }

  static Schema createSchema(StructType schema, String timeZone) {
    return createSchema(schema, timeZone, false);
  }

  /** Only a table's schema has comments: in a result, the JDBC driver would use them as labels. */
  static Schema createTableSchema(StructType schema, String timeZone) {
    return createSchema(schema, timeZone, true);
  }

  private static Schema createSchema(StructType schema, String timeZone, boolean includesComments) {
    List<Field> fields =
        ArrowUtils.toArrowSchema(
                (StructType) VariantConverter.convertType(schema), timeZone, false, false, false)
            .getFields();
    return new Schema(
        IntStream.range(0, fields.size())
            .mapToObj(i -> {
              Field field = fields.get(i);
              return new Field(
                  field.getName(),
                  new FieldType(
                      field.isNullable(),
                      field.getType(),
                      null,
                      createMetadata(schema.apply(i), includesComments)),
                  field.getChildren());
            })
            .toList());
  }

  private static Map<String, String> createMetadata(StructField column, boolean includesComment) {
    DataType type = CharVarcharUtils.getRawType(column.metadata()).getOrElse(column::dataType);
    FlightSqlColumnMetadata.Builder metadata =
        new FlightSqlColumnMetadata.Builder().typeName(type.sql());
    switch (type) {
      case DecimalType decimal ->
          metadata.typeName("DECIMAL").precision(decimal.precision()).scale(decimal.scale());
      case VarcharType text -> metadata.typeName("VARCHAR").precision(text.length());
      case CharType text -> metadata.typeName("CHAR").precision(text.length());
      default -> {}
    }
    if (includesComment && column.getComment().isDefined()) {
      metadata.remarks(column.getComment().get());
    }
    return metadata.build().getMetadataMap();
  }
}
