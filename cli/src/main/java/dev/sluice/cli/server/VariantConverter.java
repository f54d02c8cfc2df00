package dev.sluice.cli.server;

import java.time.ZoneId;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.unsafe.types.VariantVal;

/** Replaces variants with their JSON text, at any depth. Clients cannot decode the binary form. */
record VariantConverter(ZoneId timeZone) {
  static boolean containsVariant(DataType type) {
    return type.existsRecursively(VariantType.class::isInstance);
  }

  static DataType convertType(DataType type) {
    return switch (type) {
      case VariantType _ -> DataTypes.StringType;
      case ArrayType array -> new ArrayType(convertType(array.elementType()), array.containsNull());
      case MapType map ->
          new MapType(map.keyType(), convertType(map.valueType()), map.valueContainsNull());
      case StructType struct ->
          new StructType(
              Stream.of(struct.fields())
                  .map(field ->
                      new StructField(
                          field.name(),
                          convertType(field.dataType()),
                          field.nullable(),
                          field.metadata()))
                  .toArray(StructField[]::new));
      default -> type;
    };
  }

  InternalRow convertRow(InternalRow row, StructType schema) {
    return new GenericInternalRow(
        convertElements(row, schema.size(), i -> schema.apply(i).dataType()));
  }

  private ArrayData convertArray(ArrayData array, DataType elementType) {
    return new GenericArrayData(convertElements(array, array.numElements(), _ -> elementType));
  }

  private Object[] convertElements(
      SpecializedGetters elements, int count, IntFunction<DataType> types) {
    return IntStream.range(0, count)
        .mapToObj(i ->
            elements.isNullAt(i)
                ? null
                : convertValue(elements.get(i, types.apply(i)), types.apply(i)))
        .toArray();
  }

  private Object convertValue(Object value, DataType type) {
    return switch (type) {
      case VariantType _ -> UTF8String.fromString(((VariantVal) value).toJson(timeZone));
      case StructType struct -> convertRow((InternalRow) value, struct);
      case ArrayType array -> convertArray((ArrayData) value, array.elementType());
      case MapType map ->
          new ArrayBasedMapData(
              ((MapData) value).keyArray(),
              convertArray(((MapData) value).valueArray(), map.valueType()));
      default -> value;
    };
  }
}
