package dev.sluice.partition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded property tests: the ranges of a partitioned scan contain every row exactly once. */
class PartitionBoundariesTest {
  private static final int ITERATION_COUNT = 150;
  private static final List<String> EXTREME_NUMBERS =
      List.of(
          "0",
          "-0.0",
          "1e-399",
          "-1e-399",
          "1e398",
          "-1e398",
          "127",
          "-128",
          "0.005",
          "16777217",
          "9223372036854775807",
          "-9223372036854775808",
          "3.4028236e38",
          "1.7976931348623157e308");
  private static final List<String> EXTREME_DATES =
      List.of(
          "0001-01-01",
          "9999-12-31 23:59:59.999999",
          "1970-01-01",
          "1969-12-31 23:59:59.999999",
          "-0043-03-15",
          "+294276-12-31",
          "+999999999-12-31",
          "-999999999-01-01");

  private final Random random = new Random(1);

  static List<ScalarType> getTypes() {
    return List.of(
        ScalarType.BYTE,
        ScalarType.INT,
        ScalarType.LONG,
        ScalarType.createDecimal(5, 2),
        ScalarType.createDecimal(38, 38),
        ScalarType.FLOAT,
        ScalarType.DOUBLE,
        ScalarType.DATE,
        ScalarType.TIMESTAMP,
        ScalarType.TIMESTAMP_NTZ);
  }

  @ParameterizedTest
  @MethodSource("getTypes")
  void columnRangesContainEachValueOnce(ScalarType type) {
    int multiplePartitionsCount = 0;
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      int partitionCount = 2 + random.nextInt(60);
      // Quantiles are fetched in any order. With only one bound, lower can exceed upper.
      List<BigDecimal> numbers =
          random.nextInt(3) == 0
              ? Stream.generate(() -> generateNumber(type)).limit(partitionCount - 1).toList()
              : BoundaryValues.computeStrideBoundaries(
                  generateNumber(type), generateNumber(type), partitionCount);
      List<Scalar.Literal> boundaries = BoundaryValues.toLiterals(numbers, type);
      List<PartitionRange> ranges = PartitionRange.fromColumnBoundaries(0, boundaries);

      assertThat(ranges).hasSizeBetween(1, partitionCount);
      List<Object> values = new ArrayList<>(getExtremeValues(type));
      values.add(null);
      boundaries.forEach(boundary -> values.add(boundary.value()));
      assertThat(values)
          .as("values that are not in exactly one range of %s", boundaries)
          .filteredOn(
              value -> ranges.stream().filter(range -> containsValue(range, value)).count() != 1)
          .isEmpty();
      assertThat(boundaries)
          .doesNotHaveDuplicates()
          .allMatch(PartitionBoundariesTest::isValidLiteral);
      multiplePartitionsCount += ranges.size() > 1 ? 1 : 0;
    }
    assertThat(multiplePartitionsCount).isGreaterThan(ITERATION_COUNT / 2);
  }

  @Test
  void pageRangesContainEachPageOnceAndHaveSimilarSizes() {
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      List<Long> pageCounts =
          Stream.generate(() -> random.nextLong(1L << random.nextInt(33)))
              .limit(1 + random.nextInt(6))
              .toList();
      long totalPageCount = pageCounts.stream().mapToLong(Long::longValue).sum();
      if (totalPageCount < 2) {
        continue;
      }
      int partitionCount = (int) Math.min(2 + random.nextInt(60), totalPageCount);
      List<Long> boundaries = TablePartitioner.computePageBoundaries(pageCounts, partitionCount);
      List<PartitionRange> ranges = PartitionRange.fromPageBoundaries(boundaries);

      assertThat(ranges).hasSizeBetween(2, partitionCount);
      assertThat(ranges.stream().mapToLong(range -> countPages(range, pageCounts)).sum())
          .isEqualTo(totalPageCount);
      // The table can grow after it is measured.
      assertThat(
              ranges.stream().mapToLong(range -> countPages(range, List.of(Long.MAX_VALUE))).sum())
          .isEqualTo(Long.MAX_VALUE);
      assertThat(ranges.stream().map(range -> countPages(range, pageCounts)))
          .as("page counts %s, boundaries %s", pageCounts, boundaries)
          .allMatch(
              pageCount -> pageCount <= totalPageCount / partitionCount + pageCounts.size() + 1);
    }
  }

  @Test
  void strideBoundariesAreEvenlySpacedAndRoundedUp() {
    List<BigDecimal> numbers =
        BoundaryValues.computeStrideBoundaries(BigDecimal.ZERO, BigDecimal.TEN, 4);

    assertThat(BoundaryValues.toLiterals(numbers, ScalarType.INT))
        .containsExactly(Scalar.Literal.of(3), Scalar.Literal.of(5), Scalar.Literal.of(8));
  }

  @Test
  void fetchedTimestampIsEpochSecondsOrTextAndInfinityIsOmitted() {
    for (String text : List.of("86400.5", "1970-01-02 00:00:00.5", "1970-01-02 05:30:00.5+05:30")) {
      assertThat(BoundaryValues.parseFetchedValue(text, ScalarType.TIMESTAMP).orElseThrow())
          .isEqualByComparingTo("86400.5");
    }
    assertThat(BoundaryValues.parseFetchedValue("infinity", ScalarType.TIMESTAMP)).isEmpty();
    assertThat(BoundaryValues.parseFetchedValue("NaN", ScalarType.DOUBLE)).isEmpty();
  }

  private BigDecimal generateNumber(ScalarType type) {
    List<String> extremeTexts = type.isTemporal() ? EXTREME_DATES : EXTREME_NUMBERS;
    String text;
    if (random.nextBoolean()) {
      text = extremeTexts.get(random.nextInt(extremeTexts.size()));
    } else if (type.isTemporal()) {
      text =
          LocalDateTime.ofEpochSecond(
                  random.nextLong() >> random.nextInt(26, 64), 0, ZoneOffset.UTC)
              .toString();
    } else {
      text =
          BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(4)).toString();
    }
    return BoundaryValues.parseValue(text, type, ZoneOffset.UTC).orElseThrow();
  }

  private static List<?> getExtremeValues(ScalarType type) {
    if (type.isExactNumber()) {
      return List.of(type.getMinValue(), BigDecimal.ZERO, type.getMaxValue());
    }
    if (type.isFloatingPoint()) {
      return List.of(
          Double.NEGATIVE_INFINITY, 0.0, Double.MIN_VALUE, Double.POSITIVE_INFINITY, Double.NaN);
    }
    return type.isTimestamp()
        ? List.of(LocalDateTime.MIN, LocalDateTime.MAX)
        : List.of(LocalDate.MIN, LocalDate.MAX);
  }

  private static boolean isValidLiteral(Scalar.Literal literal) {
    ScalarType type = literal.type();
    return switch (literal.value()) {
      case BigDecimal number ->
          number.scale() == type.scale()
              && number.compareTo(type.getMinValue()) >= 0
              && number.compareTo(type.getMaxValue()) <= 0;
      // The source compares -0.0 equal to 0.0.
      case Double number ->
          Double.isFinite(number)
              && !number.equals(-0.0)
              && (type.hasKind(ScalarType.Kind.DOUBLE) || number.floatValue() == number);
      case LocalDate date -> !type.isTimestamp() && date.getYear() >= 1 && date.getYear() <= 9999;
      case LocalDateTime dateTime ->
          type.isTimestamp() && dateTime.getYear() >= 1 && dateTime.getYear() <= 9999;
      default -> false;
    };
  }

  /** Implements the contract of {@link PartitionRange.ColumnRange}. */
  private static boolean containsValue(PartitionRange partition, Object value) {
    PartitionRange.ColumnRange range = (PartitionRange.ColumnRange) partition;
    if (value == null) {
      return range.from().isEmpty();
    }
    return range.from().map(boundary -> !isLessThan(value, boundary)).orElse(true)
        && range.until().map(boundary -> isLessThan(value, boundary)).orElse(true);
  }

  private static boolean isLessThan(Object value, Scalar.Literal boundary) {
    return switch (boundary.value()) {
      case BigDecimal number -> number.compareTo((BigDecimal) value) > 0;
      case Double number -> number.compareTo((Double) value) > 0;
      case LocalDate date -> date.isAfter((LocalDate) value);
      default -> ((LocalDateTime) boundary.value()).isAfter((LocalDateTime) value);
    };
  }

  private static long countPages(PartitionRange partition, List<Long> pageCounts) {
    PartitionRange.PageRange range = (PartitionRange.PageRange) partition;
    return pageCounts.stream()
        .mapToLong(pageCount ->
            Math.max(
                0,
                Math.min(pageCount, range.until().orElse(Long.MAX_VALUE)) - range.from().orElse(0)))
        .sum();
  }
}
