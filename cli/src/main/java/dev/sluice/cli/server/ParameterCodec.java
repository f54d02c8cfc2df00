package dev.sluice.cli.server;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DateMilliVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeMicroVector;
import org.apache.arrow.vector.TimeMilliVector;
import org.apache.arrow.vector.TimeNanoVector;
import org.apache.arrow.vector.TimeSecVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.types.Types.MinorType;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.arrow.vector.util.Text;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimeType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Declares parameters to clients, and converts the Arrow values that they bind to Spark's
 * arguments.
 */
final class ParameterCodec {
  /** A double preserves a decimal of up to this many digits. */
  private static final int MAX_DOUBLE_PRECISION = 15;

  private ParameterCodec() {}

  static Schema createSchema(List<DataType> types) {
    return new Schema(
        IntStream.range(0, types.size())
            .mapToObj(i -> createField("parameter_" + (i + 1), types.get(i)))
            .toList());
  }

  /**
   * The JDBC driver silently truncates a number to an integer type, rejects a decimal of another
   * scale, and writes milliseconds whatever the unit is. Each declared type avoids that if it can.
   */
  private static Field createField(String name, DataType type) {
    if (isBoundAsDouble(type)) {
      return Field.nullable(name, MinorType.FLOAT8.getType());
    }
    return switch (type) {
      case TimestampType _, TimestampNTZType _ ->
          Field.nullable(name, MinorType.TIMESTAMPMILLI.getType());
      case TimeType _ -> Field.nullable(name, MinorType.TIMEMILLI.getType());
      case LongType _,
          FloatType _,
          DoubleType _,
          DecimalType _,
          BooleanType _,
          BinaryType _,
          DateType _,
          ArrayType _ ->
          ArrowSchemas.createSchema(new StructType().add(name, type), "UTC").getFields().getFirst();
      default -> Field.nullable(name, MinorType.VARCHAR.getType());
    };
  }

  private static boolean isBoundAsDouble(DataType type) {
    return isSmallInteger(type)
        || (type instanceof DecimalType decimal && decimal.precision() <= MAX_DOUBLE_PRECISION);
  }

  private static boolean isSmallInteger(DataType type) {
    return type instanceof ByteType || type instanceof ShortType || type instanceof IntegerType;
  }

  /**
   * Returns each row's values, which may be null. A client may bind other types than the declared
   * ones.
   */
  static List<List<Object>> readRows(FlightStream stream, List<DataType> types) {
    List<List<Object>> rows = new ArrayList<>();
    while (stream.next()) {
      List<FieldVector> vectors = stream.getRoot().getFieldVectors();
      for (int rowIndex = 0; rowIndex < stream.getRoot().getRowCount(); rowIndex++) {
        checkValueCount(vectors.size(), types.size());
        List<Object> row = new ArrayList<>();
        for (int i = 0; i < vectors.size(); i++) {
          row.add(restoreNumber(readValue(vectors.get(i), rowIndex), types.get(i)));
        }
        rows.add(row);
      }
    }
    return rows;
  }

  static void checkValueCount(int valueCount, int markerCount) {
    if (valueCount != markerCount) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          "The statement has %s parameter markers (?), and %s values are bound."
              .formatted(markerCount, valueCount));
    }
  }

  /** Returns a number as the literal that a user would write in a context of {@code type}. */
  private static @Nullable Object restoreNumber(@Nullable Object value, DataType type) {
    if (!isBoundAsDouble(type)
        || !(value instanceof Long
            || (value instanceof Double number && Double.isFinite(number)))) {
      return value;
    }
    Number number = (Number) value;
    if (isSmallInteger(type) && number.doubleValue() == number.intValue()) {
      return number.intValue();
    }
    BigDecimal decimal = new BigDecimal(number.toString());
    boolean isDecimalInRange = decimal.scale() >= 0 && decimal.scale() <= DecimalType.MAX_SCALE();
    return value instanceof Double && isDecimalInRange ? decimal : value;
  }

  private static @Nullable Object readValue(FieldVector vector, int index) {
    if (vector.getField().getDictionary() != null) {
      throw createUnsupportedTypeError("dictionary-encoded");
    }
    if (vector.isNull(index)) {
      return null;
    }
    return switch (vector) {
      case BaseIntVector integers
          when !((ArrowType.Int) vector.getField().getType()).getIsSigned() ->
          readUnsignedInteger(integers, index);
      case DateDayVector dates -> LocalDate.ofEpochDay(dates.get(index));
      case DateMilliVector dates -> dates.getObject(index).toLocalDate();
      case TimeSecVector times -> LocalTime.ofSecondOfDay(times.get(index));
      case TimeMilliVector times -> LocalTime.MIDNIGHT.plus(times.get(index), ChronoUnit.MILLIS);
      case TimeMicroVector times -> LocalTime.MIDNIGHT.plus(times.get(index), ChronoUnit.MICROS);
      case TimeNanoVector times -> LocalTime.ofNanoOfDay(times.get(index));
      case TimeStampVector timestamps -> readTimestamp(timestamps, index);
      case ListVector lists when !(lists instanceof MapVector) ->
          functions.array(
              IntStream.range(lists.getElementStartIndex(index), lists.getElementEndIndex(index))
                  .mapToObj(i -> functions.lit(readValue(lists.getDataVector(), i)))
                  .toArray(Column[]::new));
      default ->
          switch (vector.getObject(index)) {
            case Text text -> text.toString();
            case Object value
                when value instanceof Number
                    || value instanceof Boolean
                    || value instanceof byte[]
                    || value instanceof Duration ->
                value;
            default -> throw createUnsupportedTypeError(vector.getField().getType().toString());
          };
    };
  }

  private static Object readUnsignedInteger(BaseIntVector vector, int index) {
    long value = vector.getValueAsLong(index);
    if (value >= 0) {
      return value;
    }
    return new BigDecimal(Long.toUnsignedString(value));
  }

  private static Object readTimestamp(TimeStampVector vector, int index) {
    ArrowType.Timestamp type = (ArrowType.Timestamp) vector.getField().getType();
    Instant instant =
        Instant.EPOCH.plus(
            vector.get(index),
            switch (type.getUnit()) {
              case SECOND -> ChronoUnit.SECONDS;
              case MILLISECOND -> ChronoUnit.MILLIS;
              case MICROSECOND -> ChronoUnit.MICROS;
              case NANOSECOND -> ChronoUnit.NANOS;
            });
    return StringUtils.isEmpty(type.getTimezone())
        ? LocalDateTime.ofInstant(instant, ZoneOffset.UTC)
        : instant;
  }

  private static SluiceException createUnsupportedTypeError(String type) {
    return new SluiceException(
        ErrorCondition.UNSUPPORTED_OPERATION,
        "A parameter cannot have the Arrow type %s. Bind a string, and convert it in the statement."
            .formatted(type));
  }
}
