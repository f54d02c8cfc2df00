package dev.sluice.diff;

import dev.sluice.interop.CatalystUtils;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.sql.types.VariantType;
import org.apache.spark.types.variant.Variant;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.unsafe.types.VariantVal;

/**
 * Chooses the hash function for a pair of types. Neither value is converted to the other's type,
 * because that could round it: 12.3456 would equal 12.35.
 */
final class ValueHashers {
  private static final long MICROS_PER_DAY = 86_400_000_000L;

  private ValueHashers() {}

  /**
   * Returns the hasher for values of {@code type} that are compared with values of {@code
   * otherType}. Swapping the types gives the hasher for the other side.
   */
  static ValueHasher create(DataType type, DataType otherType) {
    if (type instanceof UserDefinedType<?> userType) {
      return create(userType.sqlType(), otherType);
    }
    if (otherType instanceof UserDefinedType<?> userType) {
      return create(type, userType.sqlType());
    }
    if (type instanceof NumericType && otherType instanceof NumericType) {
      return createNumberHasher(type, otherType);
    }
    if (type instanceof ArrayType array && otherType instanceof ArrayType otherArray) {
      return createArrayHasher(create(array.elementType(), otherArray.elementType()));
    }
    if (type instanceof MapType map && otherType instanceof MapType otherMap) {
      return createMapHasher(
          create(map.keyType(), otherMap.keyType()), create(map.valueType(), otherMap.valueType()));
    }
    if (type instanceof StructType struct
        && otherType instanceof StructType otherStruct
        && listSortedNames(struct).equals(listSortedNames(otherStruct))) {
      return createStructHasher(struct, otherStruct);
    }
    if (type.equals(otherType)) {
      return createSameTypeHasher(type);
    }
    return isDateOrTimestamp(type) && isDateOrTimestamp(otherType)
        ? createLocalTimeHasher(type)
        : createTextHasher(type);
  }

  private static ValueHasher createSameTypeHasher(DataType type) {
    if (type instanceof StringType || type instanceof VariantType || type instanceof BinaryType) {
      return createTextHasher(type);
    }
    return (values, ordinal, seed) -> {
      Object value = values.get(ordinal, type);
      if (value instanceof Boolean booleanValue) {
        return XXH64.hashInt(booleanValue ? 1 : 0, seed);
      }
      // Dates, times, timestamps and ANSI intervals are stored as integers.
      return value instanceof Number number
          ? XXH64.hashLong(number.longValue(), seed)
          : hashBytes(SerializationUtils.serialize((Serializable) value), seed);
    };
  }

  /** Compares bytes, whatever the collation. */
  private static ValueHasher createTextHasher(DataType type) {
    if (type instanceof StringType) {
      return (values, ordinal, seed) -> XXH64.hashUTF8String(values.getUTF8String(ordinal), seed);
    }
    if (type instanceof BinaryType) {
      return (values, ordinal, seed) -> hashBytes(values.getBinary(ordinal), seed);
    }
    if (type instanceof VariantType) {
      // A variant has several encodings. Its JSON text has sorted keys.
      return (values, ordinal, seed) -> {
        VariantVal variant = values.getVariant(ordinal);
        String json = new Variant(variant.getValue(), variant.getMetadata()).toJson(ZoneOffset.UTC);
        return XXH64.hashUTF8String(UTF8String.fromString(json), seed);
      };
    }
    Expression text =
        CatalystUtils.createCast(
            new BoundReference(0, type, false), DataTypes.StringType, "LEGACY");
    return (values, ordinal, seed) ->
        XXH64.hashUTF8String(
            (UTF8String)
                text.eval(new GenericInternalRow(new Object[] {values.get(ordinal, type)})),
            seed);
  }

  private static ValueHasher createNumberHasher(DataType type, DataType otherType) {
    if (isInteger(type) && isInteger(otherType)) {
      return (values, ordinal, seed) ->
          XXH64.hashLong(((Number) values.get(ordinal, type)).longValue(), seed);
    }
    if (isFloatingPoint(type) && isFloatingPoint(otherType)) {
      // These bits are the same for every NaN, and distinguish -0.0 from 0.0.
      return (values, ordinal, seed) ->
          XXH64.hashLong(
              Double.doubleToLongBits(((Number) values.get(ordinal, type)).doubleValue()), seed);
    }
    if (type.equals(otherType) && DecimalType.is64BitDecimalType(type)) {
      return (values, ordinal, seed) ->
          XXH64.hashLong(((Decimal) values.get(ordinal, type)).toUnscaledLong(), seed);
    }
    return (values, ordinal, seed) -> hashExactNumber(values.get(ordinal, type), seed);
  }

  private static long hashExactNumber(Object value, long seed) {
    BigDecimal number;
    if (value instanceof Decimal decimal) {
      number = decimal.toJavaBigDecimal();
    } else if (value instanceof Float || value instanceof Double) {
      double doubleValue = ((Number) value).doubleValue();
      if (!Double.isFinite(doubleValue)) {
        return XXH64.hashLong(Double.doubleToLongBits(doubleValue), seed);
      }
      number = new BigDecimal(doubleValue);
    } else {
      number = BigDecimal.valueOf(((Number) value).longValue());
    }
    BigDecimal normalized = number.stripTrailingZeros();
    return hashBytes(
        normalized.unscaledValue().toByteArray(), XXH64.hashInt(normalized.scale(), seed));
  }

  /** A date equals its midnight, and an instant equals its local time in the session's zone. */
  private static ValueHasher createLocalTimeHasher(DataType type) {
    if (type instanceof DateType) {
      return (values, ordinal, seed) -> hashLocalTime(values.getInt(ordinal), 0, seed);
    }
    ZoneId zone =
        type instanceof TimestampType
            ? DateTimeUtils.getZoneId(SQLConf.get().sessionLocalTimeZone())
            : ZoneOffset.UTC;
    return (values, ordinal, seed) -> {
      long micros = values.getLong(ordinal);
      long localMicros =
          micros
              + 1_000_000L
                  * zone.getRules()
                      .getOffset(DateTimeUtils.microsToInstant(micros))
                      .getTotalSeconds();
      return hashLocalTime(
          Math.floorDiv(localMicros, MICROS_PER_DAY),
          Math.floorMod(localMicros, MICROS_PER_DAY),
          seed);
    };
  }

  private static long hashLocalTime(long epochDay, long microsOfDay, long seed) {
    return XXH64.hashLong(microsOfDay, XXH64.hashLong(epochDay, seed));
  }

  private static ValueHasher createArrayHasher(ValueHasher elementHasher) {
    return (values, ordinal, seed) -> {
      ArrayData array = values.getArray(ordinal);
      long hash = XXH64.hashInt(array.numElements(), seed);
      for (int i = 0; i < array.numElements(); i++) {
        hash = elementHasher.hashNullable(array, i, hash);
      }
      return hash;
    };
  }

  /** The sum makes the hash independent of the order of the entries. */
  private static ValueHasher createMapHasher(ValueHasher keyHasher, ValueHasher valueHasher) {
    return (values, ordinal, seed) -> {
      MapData map = values.getMap(ordinal);
      long sum = 0;
      for (int i = 0; i < map.numElements(); i++) {
        sum +=
            valueHasher.hashNullable(
                map.valueArray(), i, keyHasher.hashNullable(map.keyArray(), i, seed));
      }
      return XXH64.hashLong(sum, seed);
    };
  }

  /** Matches the fields by name. */
  private static ValueHasher createStructHasher(StructType struct, StructType otherStruct) {
    int[] ordinals = sortOrdinalsByName(struct);
    int[] otherOrdinals = sortOrdinalsByName(otherStruct);
    ValueHasher[] fieldHashers =
        IntStream.range(0, ordinals.length)
            .mapToObj(i ->
                create(
                    struct.apply(ordinals[i]).dataType(),
                    otherStruct.apply(otherOrdinals[i]).dataType()))
            .toArray(ValueHasher[]::new);
    return (values, ordinal, seed) -> {
      InternalRow fields = values.getStruct(ordinal, ordinals.length);
      long hash = XXH64.hashInt(ordinals.length, seed);
      for (int i = 0; i < ordinals.length; i++) {
        hash = fieldHashers[i].hashNullable(fields, ordinals[i], hash);
      }
      return hash;
    };
  }

  private static int[] sortOrdinalsByName(StructType struct) {
    return IntStream.range(0, struct.size())
        .boxed()
        .sorted(Comparator.comparing(i -> struct.apply(i).name().toLowerCase(Locale.ROOT)))
        .mapToInt(Integer::intValue)
        .toArray();
  }

  private static List<String> listSortedNames(StructType struct) {
    return Stream.of(struct.fieldNames())
        .map(name -> name.toLowerCase(Locale.ROOT))
        .sorted()
        .toList();
  }

  private static long hashBytes(byte[] bytes, long seed) {
    return XXH64.hashUTF8String(UTF8String.fromBytes(bytes), seed);
  }

  private static boolean isInteger(DataType numericType) {
    return !isFloatingPoint(numericType) && !(numericType instanceof DecimalType);
  }

  private static boolean isFloatingPoint(DataType type) {
    return type instanceof FloatType || type instanceof DoubleType;
  }

  private static boolean isDateOrTimestamp(DataType type) {
    return type instanceof DateType
        || type instanceof TimestampType
        || type instanceof TimestampNTZType;
  }
}
