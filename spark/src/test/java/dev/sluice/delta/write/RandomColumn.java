package dev.sluice.delta.write;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;

/** A column of a random type, with random numbers of nulls and of distinct values. */
final class RandomColumn {
  private static final long MAX_MICROS = 253_402_300_799_999_999L;
  private static final long MIN_MICROS = -62_135_596_800_000_000L;

  /** Includes the code points around which Delta's truncation of a maximum changes. */
  private static final int[] CODE_POINTS = {
    0, 'a', 'b', '"', 0x7f, 0xe9, 0xfffd, 0x1f600, 0x10ffff
  };

  private static final double[] SPECIAL_DOUBLES = {
    0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE
  };

  final DataType type;
  private final Random random;
  private final double nullFraction;
  private final int distinctCount;
  private final int variant;
  private final List<Object> values = new ArrayList<>();

  private final List<RandomColumn> children;

  /** If {@code isNested}, the type is a struct, an array or a map. */
  RandomColumn(Random random, boolean isNested) {
    this.random = random;
    this.children =
        Stream.generate(() -> new RandomColumn(random, random.nextInt(4) == 0))
            .limit(isNested ? 2 : 0)
            .toList();
    int precision = List.of(1, 9, 10, 18, 19, 38).get(random.nextInt(6));
    DataType decimal = new DecimalType(precision, random.nextInt(precision + 1));
    List<DataType> types =
        List.of(
            DataTypes.BooleanType,
            DataTypes.ByteType,
            DataTypes.ShortType,
            DataTypes.IntegerType,
            DataTypes.LongType,
            DataTypes.FloatType,
            DataTypes.DoubleType,
            DataTypes.DateType,
            DataTypes.TimestampType,
            DataTypes.TimestampNTZType,
            DataTypes.BinaryType,
            DataTypes.StringType,
            DataTypes.StringType,
            DataTypes.StringType,
            decimal,
            decimal,
            decimal);
    this.type = isNested ? generateNestedType() : types.get(random.nextInt(types.size()));
    this.nullFraction = List.of(0.0, 0.0, 0.1, 0.99, 1.0).get(random.nextInt(5));
    this.distinctCount = List.of(1, 3, 40, 600, Integer.MAX_VALUE).get(random.nextInt(5));
    this.variant = random.nextInt(3);
  }

  private DataType generateNestedType() {
    DataType childType = children.getFirst().type;
    return switch (random.nextInt(3)) {
      case 0 -> DataTypes.createArrayType(childType);
      case 1 -> DataTypes.createMapType(DataTypes.IntegerType, childType);
      default -> new StructType().add("a", childType).add("b", children.getLast().type);
    };
  }

  Object generateValue() {
    if (random.nextDouble() < nullFraction) {
      return null;
    }
    // The number of distinct values grows, so a dictionary can overflow after its first page.
    int index = random.nextInt(Math.min(distinctCount, 4 * values.size() + 1));
    if (index < values.size()) {
      return values.get(index);
    }
    values.add(generateNewValue());
    return values.getLast();
  }

  private Object generateNewValue() {
    long bits = variant == 0 ? random.nextLong(-500, 500) : random.nextLong();
    long micros = variant == 0 ? bits : random.nextLong(MIN_MICROS, MAX_MICROS);
    Instant instant = DateTimeUtils.microsToInstant(micros);
    return switch (type.typeName()) {
      case "boolean" -> bits < 0;
      case "byte" -> (byte) bits;
      case "short" -> (short) bits;
      case "integer" -> (int) bits;
      case "long" -> bits;
      case "float" -> (float) generateDouble();
      case "double" -> generateDouble();
      case "date" -> LocalDate.ofInstant(instant, ZoneOffset.UTC);
      case "timestamp" -> instant;
      case "timestamp_ntz" -> LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
      case "binary" -> BigInteger.valueOf(bits).toByteArray();
      case "string" -> generateString();
      case "array" -> generateElements();
      case "map" -> generateMap();
      case "struct" ->
          RowFactory.create(children.stream().map(RandomColumn::generateValue).toArray());
      default -> generateDecimal((DecimalType) type);
    };
  }

  private List<Object> generateElements() {
    return Stream.generate(children.getFirst()::generateValue).limit(random.nextInt(4)).toList();
  }

  private Map<Integer, Object> generateMap() {
    Map<Integer, Object> entries = new TreeMap<>();
    generateElements().forEach(value -> entries.put(entries.size(), value));
    return entries;
  }

  private double generateDouble() {
    return switch (variant) {
      case 0 -> random.nextGaussian();
      case 1 -> SPECIAL_DOUBLES[random.nextInt(2)];
      default ->
          random.nextBoolean()
              ? SPECIAL_DOUBLES[random.nextInt(SPECIAL_DOUBLES.length)]
              : random.nextGaussian();
    };
  }

  /** Long common prefixes reach the truncation of both Delta's and Parquet's statistics. */
  private String generateString() {
    StringBuilder text = new StringBuilder("p".repeat(variant == 0 ? 0 : variant == 1 ? 5 : 28));
    random
        .ints(random.nextInt(random.nextBoolean() ? 4 : 30), 0, CODE_POINTS.length)
        .forEach(index -> text.appendCodePoint(CODE_POINTS[index]));
    return text.toString();
  }

  private BigDecimal generateDecimal(DecimalType decimal) {
    BigInteger unscaled =
        new BigInteger(random.nextInt(128), random).mod(BigInteger.TEN.pow(decimal.precision()));
    return new BigDecimal(random.nextBoolean() ? unscaled : unscaled.negate(), decimal.scale());
  }
}
