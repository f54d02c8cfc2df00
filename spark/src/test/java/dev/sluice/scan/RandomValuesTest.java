package dev.sluice.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.TestDatabase;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DecimalType;
import org.junit.jupiter.params.ParameterizedTest;

/** Reads numbers of every length and dates of every month, which the decoders have paths for. */
class RandomValuesTest {
  private static final long SEED = Long.getLong("sluice.seed", 1);
  private static final List<DecimalType> TYPES =
      Stream.of(0, 1, 2, 4, 5, 8, 9, 12, 13, 17)
          .flatMap(scale -> Stream.of(new DecimalType(18, scale), new DecimalType(38, scale)))
          .toList();

  private final Random random = new Random(SEED);

  @ParameterizedTest
  @OnDefaultDatabases
  void decodesNumbersAndDates(Database type) {
    List<List<String>> rows = IntStream.range(0, 2600).mapToObj(this::generateRow).toList();
    String decimalColumns =
        TYPES.stream()
            .map(decimal ->
                "d%d_%d %s".formatted(decimal.precision(), decimal.scale(), decimal.sql()))
            .collect(Collectors.joining(", "));
    TestDatabase database =
        type.createDatabase(
            "CREATE TABLE t (last_day date, n bigint, %s); INSERT INTO t VALUES %s"
                .formatted(
                    decimalColumns,
                    rows.stream()
                        .map(row -> "('" + String.join("', '", row) + "')")
                        .collect(Collectors.joining(", "))));

    assertThat(ExecutedQuery.of(database.createSession(), "TABLE t ORDER BY last_day").values())
        .isEqualTo(rows);
  }

  private List<String> generateRow(int index) {
    LocalDate lastDay = LocalDate.of(1890, 1, 31).plusMonths(index);
    return Stream.concat(
            Stream.of(lastDay.toString(), generateInteger(18).toString()),
            TYPES.stream()
                .map(decimal ->
                    new BigDecimal(generateInteger(decimal.precision()), decimal.scale())
                        .toPlainString()))
        .toList();
  }

  /** PostgreSQL omits trailing zeros, so some values have them. */
  private BigInteger generateInteger(int maxDigits) {
    int digitCount = random.nextInt(maxDigits + 1);
    BigInteger value = new BigInteger(128, random).mod(BigInteger.TEN.pow(digitCount));
    BigInteger unit = BigInteger.TEN.pow(random.nextBoolean() ? 0 : random.nextInt(digitCount + 1));
    return value.divide(unit).multiply(random.nextInt(4) == 0 ? unit.negate() : unit);
  }
}
