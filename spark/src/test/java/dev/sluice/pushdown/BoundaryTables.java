package dev.sluice.pushdown;

import dev.sluice.sql.SqlLiterals;
import dev.sluice.testing.Database;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tables of {@link ScalarFunctionsTest}. The first column of each describes its row. */
final class BoundaryTables {
  private static final List<String> ZONES =
      List.of(
          "America/Havana",
          "Australia/Lord_Howe",
          "America/New_York",
          "America/Toronto",
          "Pacific/Apia");
  private static final List<Integer> YEARS =
      List.of(1883, 1919, 2011, 2020, 2057, 2100, 2400, 9999);

  private static final List<String> DOUBLES =
      List.of(
          "0",
          "0.1",
          "-0.5",
          "1",
          "2.5",
          "-7",
          "0.16666666666666666",
          "4.9e-324",
          "1.5e-323",
          "2.5e-323",
          "-1e-200",
          "1e-45",
          "1e154",
          "-1.3407807929942597e154",
          "8.98846567431158e307",
          "1.7976931348623157e308",
          "-1.6e308",
          "3.4028235677973366e38",
          "2147483647.5",
          "-2147483648.5",
          "9223372036854775808",
          "-9223372036854775808");

  private static final List<String> TEXTS =
      List.of(
          "",
          " ",
          "42",
          "-7",
          "+7",
          " 12\t",
          "12\u007f",
          "1 2",
          "007",
          "-",
          ".",
          "-.",
          "5.",
          ".5",
          "1.995",
          "-0",
          "1e3",
          "1E-3",
          "0e38",
          "0.0e38",
          "1e234567",
          "-1e-400",
          "1e-9999999999999",
          "1.5f",
          "2d ",
          "0x1.8p1",
          "0x1F",
          "1_000",
          "Infinity",
          "-inf",
          "nan",
          "-NaN",
          "-nan",
          "127",
          "-129",
          "2147483647",
          "2147483648",
          "-9223372036854775808",
          "9223372036854775808",
          "0.12345678901234567890123456789012345",
          "999.995",
          "9".repeat(38),
          "9".repeat(70),
          "١٢.５",
          "true",
          " No",
          "ANDER",
          "ANDER\n",
          "ANDER\r\n",
          "A\nER",
          "A\u2028ER",
          "a\u0085",
          "a,b,,c",
          ",",
          "ann@mail.example",
          "a@b@c",
          "ab12 cd345",
          "a\\b$1",
          "a.b.c",
          "a::b:::c",
          "é😀,É",
          "Straße",
          "İK\u212Aı",
          "ΟΔΟΣ ΑΣΑ",
          "Σ",
          "ǅΣ\u0301 ﬁŉ",
          "ᲐꭰΑΣ’Α",
          "Привет");

  private static final List<String> JSON_VALUES =
      List.of(
          "\"web\"",
          "\"\"",
          "\"12\"",
          "\" 1.5 \"",
          "\"true\"",
          "\"null\"",
          "\"a\\n\\\"\\\\u001f\\u001f😀\"",
          "null",
          "true",
          "false",
          "0",
          "-0.0",
          "12",
          "12.0",
          "1.50",
          "-2.999",
          "0.001",
          "0.00099",
          "1e2",
          "9999999.5",
          "12345678.9",
          "0.99999999999999999",
          "0.1234567890123456789012345678901234567890",
          "2147483648",
          "9223372036854775807.5",
          "100000000000000000000000.0",
          "18014398509481990.0",
          "1e40",
          "1e400",
          "-1" + "0".repeat(400) + ".0",
          "5e-324",
          "1e-323",
          "-1e-400",
          "[]",
          "{}",
          "[null, 1.10]",
          "[[\"a\", 1e-7], {\"b\": 2}]",
          "{\"0\": 1}",
          "{\"b\": null, \"aa\": [true, \"\\u000b\\\\u000b é😀\"], \"😀\": 1.0, \"～\": {\"b\": -1e400}}");

  private BoundaryTables() {}

  static String createStatements(Database database) {
    boolean isPostgresql = database == Database.POSTGRESQL;
    List<String> doubles = new ArrayList<>(DOUBLES);
    doubles.add(null);
    if (isPostgresql) {
      doubles.addAll(List.of("NaN", "Infinity", "-Infinity", "-0.0"));
    }
    String commonTables =
        createTable(
                "numbers",
                "x double precision, y double precision",
                doubles.stream().flatMap(x -> doubles.stream().map(y -> Arrays.asList(x, y))))
            + createTable(
                "texts",
                "s varchar(100)",
                Stream.concat(TEXTS.stream(), Stream.of((String) null))
                    .map(Collections::singletonList));
    if (!isPostgresql) {
      return "SET sql_mode = 'NO_BACKSLASH_ESCAPES', time_zone = '+00:00';"
          + commonTables
          + createTable(
              "times", "z timestamp(6) NULL, t datetime(6), d date", createTimeRows("0000-00-00"));
    }
    return "SET TimeZone = 'UTC'; CREATE TYPE mood AS ENUM ('a', 'b');"
        + commonTables
        + createTable(
            "times",
            "z timestamptz, t timestamp, d date",
            createTimeRows("infinity", "-infinity", "0044-03-15 BC", "12000-07-01"))
        + createTable(
            "documents",
            "j jsonb",
            Stream.concat(
                    JSON_VALUES.stream().map(value -> "{\"v\": " + value + "}"),
                    Stream.of("{}", "[1]", "7", null))
                .map(Collections::singletonList))
        + createTable(
            "lists",
            "a varchar(5)[], n int8[], e mood[]",
            Stream.of(
                List.of("{}", "{}", "{}"),
                List.of("{a,B}", "{1,2}", "{a}"),
                List.of("{NULL,A}", "{NULL,3}", "{b,NULL}"),
                List.of("[-3:-1]={x,\"a\\\"\",a}", "[5:5]={1}", "{b}"),
                Arrays.asList(null, null, null)));
  }

  /**
   * Returns the instants and local times around transitions, also a week and a month before them.
   */
  private static Stream<List<String>> createTimeRows(String... specialValues) {
    List<LocalDateTime> times =
        new ArrayList<>(
            List.of(
                LocalDateTime.parse("0001-01-01T00:00"),
                LocalDateTime.parse("1970-01-01T00:00"),
                LocalDateTime.parse("9999-12-31T23:59:59.999999")));
    for (String zone : ZONES) {
      for (int year : YEARS) {
        Stream.iterate(
                ZoneId.of(zone)
                    .getRules()
                    .nextTransition(
                        LocalDate.of(year, 1, 1).atStartOfDay().toInstant(ZoneOffset.UTC)),
                transition ->
                    transition != null && transition.getDateTimeBefore().getYear() == year,
                transition -> ZoneId.of(zone).getRules().nextTransition(transition.getInstant()))
            .flatMap(transition ->
                Stream.of(
                    LocalDateTime.ofInstant(transition.getInstant(), ZoneOffset.UTC),
                    transition.getDateTimeBefore()))
            .forEach(time ->
                times.addAll(
                    List.of(
                        time,
                        time.minusNanos(1000),
                        time.plusMinutes(20),
                        time.minusDays(7).plusMinutes(10),
                        time.plusMonths(1).withYear(year).minusMinutes(10))));
      }
    }
    return Stream.concat(
        times.stream()
            .distinct()
            .map(time ->
                List.of(
                    SqlLiterals.formatIsoText(time),
                    SqlLiterals.formatIsoText(time),
                    time.toLocalDate().toString())),
        Stream.concat(Stream.of(specialValues), Stream.of((String) null))
            .map(value -> Collections.nCopies(3, value)));
  }

  private static String createTable(String name, String columns, Stream<List<String>> rows) {
    AtomicInteger rowCount = new AtomicInteger();
    return rows.map(row ->
            Stream.concat(Stream.of("#" + rowCount.incrementAndGet() + " " + row), row.stream())
                .map(value -> value == null ? "NULL" : SqlLiterals.quoteString(value))
                .collect(Collectors.joining(", ", "(", ")")))
        .collect(
            Collectors.joining(
                ", ",
                "CREATE TABLE %1$s (id text, %2$s); INSERT INTO %1$s VALUES "
                    .formatted(name, columns),
                ";"));
  }
}
