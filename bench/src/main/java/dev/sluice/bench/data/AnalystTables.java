package dev.sluice.bench.data;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A shop's orders and customers, a million of each, with PostgreSQL's data types. */
final class AnalystTables {
  /** An index on an expression needs its own statistics. */
  static final List<String> POST_LOAD_STATEMENTS =
      List.of("CREATE INDEX by_email ON customers (lower(email))", "ANALYZE customers");

  private static final int ROW_COUNT = 1_000_000;
  private static final int CITY_COUNT = 300;
  private static final Instant FIRST_ORDER_TIME = Instant.parse("2023-01-01T00:00:00Z");
  private static final int SECONDS_BETWEEN_ORDERS = 94;
  private static final int SECONDS_PER_DAY = 86_400;
  private static final List<String> STATUSES =
      List.of("delivered", "delivered", "delivered", "shipped", "paid", "returned", "cancelled");
  private static final List<String> CHANNELS = List.of("web", "web", "app", "store", "phone");
  private static final List<String> TAGS = List.of("gift", "sale", "bulk", "express", "fragile");
  private static final List<String> COUNTRIES =
      List.of("US", "DE", "FR", "BR", "TR", "PL", "JP", "GB", "ES", "IN");
  private static final List<String> CITY_NAMES =
      List.of(
          "Springfield",
          "München",
          "Saint-Denis",
          "São Paulo",
          "Izmir",
          "Łódź",
          "Kobe",
          "York",
          "Cádiz",
          "Pune");
  private static final List<String> LAST_NAMES =
      List.of(
          "ABNER", "BAKER", "ADLER", "GARCIA", "NOWAK", "ARCHER", "SATO", "ALLEN", "SILVA",
          "SMITH");

  private AnalystTables() {}

  static List<Table> getAll() {
    return List.of(
        createLargeTable(
            "orders",
            List.of(
                "id BIGINT",
                "customer_id BIGINT NOT NULL",
                "created_at TIMESTAMPTZ NOT NULL",
                "shipped_at TIMESTAMP",
                "delivered_at TIMESTAMPTZ",
                "due_date DATE NOT NULL",
                "status TEXT NOT NULL",
                "quantity INTEGER NOT NULL",
                "amount NUMERIC(12,2) NOT NULL",
                "score DOUBLE PRECISION",
                "weight DOUBLE PRECISION",
                "code TEXT",
                "payload JSONB",
                "tags TEXT[]"),
            List.of("created_at"),
            AnalystTables::createOrderRow),
        createLargeTable(
            "customers",
            List.of(
                "id BIGINT",
                "email TEXT NOT NULL",
                "login TEXT COLLATE pg_c_utf8",
                "last_name TEXT",
                "city TEXT",
                "country VARCHAR(2)",
                "signup_date DATE",
                "balance TEXT"),
            List.of("login"),
            AnalystTables::createCustomerRow),
        new Table(
            "cities",
            List.of("name TEXT", "region TEXT"),
            "name",
            List.of(),
            Optional.empty(),
            _ ->
                IntStream.range(0, CITY_COUNT)
                    .mapToObj(index -> List.of(getCityName(index), "region " + index % 12))));
  }

  private static Table createLargeTable(
      String name,
      List<String> columns,
      List<String> indexes,
      BiFunction<Integer, RandomGenerator, List<String>> rowGenerator) {
    return new Table(
        name,
        columns,
        "id",
        indexes,
        Optional.of("id"),
        scale -> {
          RandomGenerator random = new SplittableRandom(name.hashCode());
          return IntStream.range(0, (int) (ROW_COUNT * scale))
              .mapToObj(id -> rowGenerator.apply(id, random));
        });
  }

  private static List<String> createOrderRow(int id, RandomGenerator random) {
    Instant creationTime =
        FIRST_ORDER_TIME
            .plusSeconds((long) id * SECONDS_BETWEEN_ORDERS)
            .plusMillis(random.nextInt(60_000));
    LocalDateTime utcTime = LocalDateTime.ofInstant(creationTime, ZoneOffset.UTC);
    int quantity = random.nextInt(1, 21);
    double score = random.nextDouble(100);
    return Arrays.asList(
        String.valueOf(id),
        String.valueOf(random.nextInt(id + 1)),
        creationTime.toString(),
        toNullableText(utcTime.plusSeconds(random.nextInt(2 * SECONDS_PER_DAY)), random),
        toNullableText(
            creationTime.plusSeconds(random.nextInt(2 * SECONDS_PER_DAY, 10 * SECONDS_PER_DAY)),
            random),
        utcTime.toLocalDate().plusDays(random.nextInt(7, 31)).toString(),
        chooseElement(STATUSES, random),
        String.valueOf(quantity),
        BigDecimal.valueOf(quantity * random.nextLong(100, 10_000), 2).toString(),
        toNullableText(score, random),
        String.valueOf(0.1 + score / 50 + random.nextDouble(3)),
        String.valueOf(random.nextInt(1_000)),
        "{\"channel\": \"%s\", \"items\": %d, \"geo\": {\"c\": \"%s\"}, \"session\": \"%x\"}"
            .formatted(
                chooseElement(CHANNELS, random),
                quantity,
                chooseElement(COUNTRIES, random),
                random.nextLong()),
        TAGS.stream()
            .filter(_ -> random.nextInt(4) == 0)
            .collect(Collectors.joining(",", "{", "}")));
  }

  /** Some cities and addresses are in upper case, and some balances are not numbers. */
  private static List<String> createCustomerRow(int id, RandomGenerator random) {
    String lastName = LAST_NAMES.get(id % LAST_NAMES.size());
    String email = "%s.%d@mail%d.example".formatted(lastName.toLowerCase(Locale.ROOT), id, id % 40);
    int cityIndex = random.nextInt(CITY_COUNT);
    String city = getCityName(cityIndex);
    return Arrays.asList(
        String.valueOf(id),
        random.nextInt(10) == 0 ? email.toUpperCase(Locale.ROOT) : email,
        Long.toString(random.nextLong(Long.MAX_VALUE), Character.MAX_RADIX),
        lastName + (id % 7 == 0 ? "-" + chooseElement(LAST_NAMES, random) : ""),
        random.nextInt(10) == 0 ? city.toUpperCase(Locale.ROOT) : city,
        COUNTRIES.get(cityIndex % COUNTRIES.size()),
        LocalDate.of(2019, 1, 1).plusDays(random.nextInt(2_500)).toString(),
        random.nextInt(50) == 0
            ? "n/a"
            : BigDecimal.valueOf(random.nextInt(-5_000, 500_000), 2).toString());
  }

  private static String getCityName(int index) {
    return CITY_NAMES.get(index % CITY_NAMES.size()) + " " + (index / CITY_NAMES.size() + 1);
  }

  /** Returns null for one value in 20. */
  private static @Nullable String toNullableText(Object value, RandomGenerator random) {
    return random.nextInt(20) == 0 ? null : value.toString();
  }

  private static String chooseElement(List<String> choices, RandomGenerator random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
