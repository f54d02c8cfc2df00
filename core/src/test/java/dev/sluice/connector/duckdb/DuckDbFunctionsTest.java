package dev.sluice.connector.duckdb;

import static dev.sluice.ir.ArithmeticMode.ANSI;
import static dev.sluice.ir.ArithmeticMode.LEGACY;
import static dev.sluice.ir.ArithmeticMode.TRY;
import static dev.sluice.ir.ScalarType.BOOLEAN;
import static dev.sluice.ir.ScalarType.BYTE;
import static dev.sluice.ir.ScalarType.DATE;
import static dev.sluice.ir.ScalarType.DOUBLE;
import static dev.sluice.ir.ScalarType.INT;
import static dev.sluice.ir.ScalarType.LONG;
import static dev.sluice.ir.ScalarType.STRING;
import static dev.sluice.ir.ScalarType.TIMESTAMP;
import static dev.sluice.ir.ScalarType.TIMESTAMP_NTZ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.ZoneTransitions;
import dev.sluice.sql.function.StringRules;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Compares scalar functions with the JDK's, or with values that Spark documents. */
class DuckDbFunctionsTest extends DuckDbTestBase {
  private static final String COMBINED = "ae\u0301😀z";

  private List<Object> evaluateString(Operator op, List<?> values, Object... constants)
      throws SQLException {
    return evaluateCall(op, STRING, STRING, values, constants);
  }

  @Test
  void stringFunctionsCountCodePoints() throws SQLException {
    List<Object> values = createRow(COMBINED, "", null);
    assertThat(evaluateCall(Operator.LENGTH, INT, STRING, values)).containsExactly(5, 0, null);
    assertThat(evaluateCall(Operator.OCTET_LENGTH, INT, STRING, values))
        .containsExactly(9, 0, null);
    assertThat(evaluateCall(Operator.POSITION, INT, STRING, values, "z"))
        .containsExactly(5, 0, null);
    assertThat(evaluateString(Operator.REVERSE, values)).containsExactly("z😀\u0301ea", "", null);
    assertThat(evaluateString(Operator.SUBSTRING, values, 3, 2))
        .containsExactly("\u0301😀", "", null);
    assertThat(evaluateString(Operator.SUBSTRING, values, 0, 2)).containsExactly("ae", "", null);
    assertThat(evaluateString(Operator.SUBSTRING, values, -7, 3)).containsExactly("a", "", null);
    assertThat(evaluateString(Operator.SUBSTRING, values, -2, Integer.MAX_VALUE))
        .containsExactly("😀z", "", null);
    assertThat(evaluateString(Operator.SUBSTRING, values, 2, -1)).containsExactly("", "", null);
    assertThat(evaluateString(Operator.PAD, values, 2)).containsExactly(COMBINED, "  ", null);
    assertThat(evaluateString(Operator.PAD_LEFT, values, 3, "xy"))
        .containsExactly("ae\u0301", "xyx", null);
    assertThat(evaluateCall(Operator.LIKE, BOOLEAN, STRING, values, "a___z"))
        .containsExactly(true, false, null);
  }

  @Test
  void stringFunctionsKeepSpecialCharactersAsText() throws SQLException {
    assertThat(evaluateString(Operator.TRIM, List.of(" a\u00a0 "))).containsExactly("a\u00a0");
    assertThat(evaluateString(Operator.CONCAT, List.of("a"), "'\0\\{0}"))
        .containsExactly("a'\0\\{0}");
    List<Object> values = createRow("a\\%", "a\\b", "a\n%");
    assertThat(evaluateCall(Operator.LIKE, BOOLEAN, STRING, values, "a\\%"))
        .containsExactly(true, true, false);
    assertThat(evaluateCall(Operator.LIKE, BOOLEAN, STRING, values, "a_!%"))
        .containsExactly(true, false, true);
  }

  @Test
  void splitsAtDelimiters() throws SQLException {
    List<Object> values = createRow("a.b.c", ".", "", null);
    assertThat(evaluateString(Operator.SPLIT_PART, values, ".", -3))
        .containsExactly("a", "", "", null);
    assertThat(evaluateString(Operator.SUBSTRING_INDEX, values, ".", 2))
        .containsExactly("a.b", ".", "", null);
    assertThat(evaluateString(Operator.SUBSTRING_INDEX, values, ".", -2))
        .containsExactly("b.c", ".", "", null);
    assertThat(evaluateString(Operator.SUBSTRING_INDEX, values, ".", -9))
        .containsExactly("a.b.c", ".", "", null);
  }

  @Test
  void caseMappingEqualsJavasOrFails() throws SQLException {
    Pattern supported = Pattern.compile(StringRules.STABLE_CASE_CHARACTERS);
    List<String> values =
        IntStream.range(0, 0x20000)
            .mapToObj(Character::toString)
            .filter(supported.asMatchPredicate())
            .map(character -> "é" + character)
            .toList();
    assertThat(evaluateString(Operator.UPPER, values))
        .isEqualTo(values.stream().map(text -> text.toUpperCase(Locale.ROOT)).toList());
    assertThat(evaluateString(Operator.LOWER, values))
        .isEqualTo(values.stream().map(text -> text.toLowerCase(Locale.ROOT)).toList());
    assertThat(evaluateString(Operator.UPPER, createRow("Straße", "abc", "ﬁ", null)))
        .containsExactly("STRASSE", "ABC", ERROR, null);
    assertThat(evaluateString(Operator.LOWER, List.of("ΟΔΟΣ"))).containsExactly(ERROR);
  }

  @Test
  void regularExpressionsMatchAsInJava() throws SQLException {
    List<String> values =
        List.of("", "ab12 cd", "a\u000bb", "a\rb", "é😀-x.y", "A_b\u2028c", "a]b^");
    for (String regexp :
        List.of(
            "a.b",
            "\\s+(\\w)",
            "^([a-z]+?)\\d{1,2}",
            "([^\\sa-c.-])\\W",
            "(a|ab)(?:1|\\])?",
            "(.)$",
            "(?i)(A)B?",
            "(?:[ab]\\d?)+(.)",
            "[\\]\\^]")) {
      List<Matcher> matchers = values.stream().map(Pattern.compile(regexp)::matcher).toList();
      int groupIndex = Math.min(1, matchers.getFirst().groupCount());
      assertThat(evaluateString(Operator.REGEXP_EXTRACT, values, regexp, groupIndex))
          .as(regexp)
          .isEqualTo(
              matchers.stream()
                  .map(matcher -> matcher.find(0) ? matcher.group(groupIndex) : "")
                  .toList());
      assertThat(evaluateString(Operator.REGEXP_REPLACE, values, regexp, "#"))
          .as(regexp)
          .isEqualTo(matchers.stream().map(matcher -> matcher.replaceAll("#")).toList());
    }
    assertThat(evaluateCall(Operator.REGEXP_LIKE, BOOLEAN, STRING, List.of("a", "ab", "a\n"), "a$"))
        .containsExactly(true, false, ERROR);
    for (String regexp :
        List.of("(a?)*", "a++", "(?iu)a", "\\bx", "[a&&b]", "(a", "(a)\\1", "[[:alpha:]]")) {
      assertThatThrownBy(() -> evaluateCall(Operator.REGEXP_LIKE, BOOLEAN, STRING, values, regexp))
          .as(regexp)
          .isInstanceOf(UnsupportedPushdownException.class);
    }
  }

  @Test
  void castsDoublesToIntegersAsJavaDoes() throws SQLException {
    Object[] values = {-1.9, 300.5, 0x1p63, -1e30, Double.NaN, null};
    assertThat(evaluateCast(DOUBLE, LONG, LEGACY, values))
        .containsExactly(-1L, 300L, Long.MAX_VALUE, Long.MIN_VALUE, 0L, null);
    assertThat(evaluateCast(DOUBLE, LONG, ANSI, values))
        .containsExactly(-1L, 300L, Long.MAX_VALUE, ERROR, ERROR, null);
    assertThat(evaluateCast(DOUBLE, INT, TRY, values))
        .containsExactly(-1, 300, null, null, null, null);
    assertThat(evaluateCast(DOUBLE, BYTE, LEGACY, values))
        .containsExactly((byte) -1, (byte) 44, (byte) -1, (byte) 0, (byte) 0, null);
  }

  @Test
  void failsForADecimalThatSparkMayRoundUpToAnInteger() throws SQLException {
    ScalarType type = ScalarType.createDecimal(38, 20);
    assertThat(evaluateCast(type, INT, ANSI, "0.99999999999999999999", "-1.9"))
        .containsExactly(ERROR, -1);
    assertThat(evaluateCast(type, INT, LEGACY, "0.99999999999999999999")).containsExactly(0);
  }

  @Test
  void ceilFailsOutOfRange() throws SQLException {
    assertThat(evaluateCall(Operator.CEIL, LONG, DOUBLE, List.of(-1.5, 1e19, Double.NaN)))
        .containsExactly(-1L, ERROR, ERROR);
  }

  @Test
  void parsesOnlyCanonicalStrings() throws SQLException {
    assertThat(evaluateCast(STRING, INT, TRY, "-007", "2147483648", "n/a", "", null, "1.5", "1_0"))
        .containsExactly(-7, null, null, null, null, ERROR, ERROR);
    assertThat(evaluateCast(STRING, INT, ANSI, "12", "n/a", null)).containsExactly(12, ERROR, null);
    assertThat(evaluateCast(STRING, DOUBLE, LEGACY, "-0", "1.5e3", "x", "NaN"))
        .containsExactly(-0.0, 1500.0, null, ERROR);
    assertThat(
            evaluateCast(STRING, ScalarType.createDecimal(3, 2), TRY, "-1.005", "9.995", "0.0049"))
        .containsExactly(new BigDecimal("-1.01"), null, new BigDecimal("0.00"));
    assertThat(
            evaluateCast(STRING, DATE, TRY, "2024-02-29 x", "2023-02-29", "infinity", "2024/01/01"))
        .containsExactly(LocalDate.of(2024, 2, 29), null, null, ERROR);
  }

  @Test
  void formatsValuesAsSparkDoes() throws SQLException {
    assertThat(evaluateCast(ScalarType.createDecimal(2, 2), STRING, ANSI, "-0.05", "0"))
        .containsExactly("-0.05", "0.00");
    assertThat(evaluateCast(TIMESTAMP_NTZ, STRING, ANSI, "0001-02-03 04:05:06.120", "10000-01-01"))
        .containsExactly("0001-02-03 04:05:06.12", ERROR);
    String pattern = "yyyy-MM-dd'T'HH:mm:ss.SSS, EEE EEEE d/M/yy MMM MMMM SSSSSS";
    LocalDateTime timestamp = LocalDateTime.parse("0905-09-03T04:05:06.078900");
    assertThat(
            evaluateCall(
                Operator.FORMAT_TIMESTAMP, STRING, TIMESTAMP_NTZ, List.of(timestamp), pattern))
        .containsExactly(DateTimeFormatter.ofPattern(pattern, Locale.US).format(timestamp));
  }

  @Test
  void dateFunctionsUseTheProlepticCalendar() throws SQLException {
    List<LocalDate> dates =
        new Random(16).longs(500, -1_500_000, 2_900_000).mapToObj(LocalDate::ofEpochDay).toList();
    Map<Operator, Function<LocalDate, Object>> expectedByOperator =
        Map.of(
            Operator.YEAR, LocalDate::getYear,
            Operator.DAY_OF_YEAR, LocalDate::getDayOfYear,
            Operator.DAY_OF_WEEK, date -> date.getDayOfWeek().getValue() % 7 + 1,
            Operator.WEEK_OF_YEAR, date -> date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR),
            Operator.YEAR_OF_WEEK, date -> date.get(IsoFields.WEEK_BASED_YEAR),
            Operator.LAST_DAY, date -> date.withDayOfMonth(date.lengthOfMonth()),
            Operator.START_OF_WEEK, date -> date.with(DayOfWeek.MONDAY),
            Operator.START_OF_QUARTER, date -> date.with(IsoFields.DAY_OF_QUARTER, 1));
    for (var entry : expectedByOperator.entrySet()) {
      List<Object> expected = dates.stream().map(entry.getValue()).toList();
      assertThat(
              evaluateCall(
                  entry.getKey(), expected.getFirst() instanceof Integer ? INT : DATE, DATE, dates))
          .as("%s", entry.getKey())
          .isEqualTo(expected);
    }
    assertThat(evaluateCall(Operator.ADD_MONTHS, DATE, DATE, dates, -13))
        .isEqualTo(dates.stream().map(date -> date.minusMonths(13)).toList());
    assertThat(evaluateCall(Operator.YEAR, INT, DATE, List.of("infinity", "-infinity")))
        .containsExactly(ERROR, ERROR);
  }

  @Test
  void roundsTimestampsBeforeTheEpochDown() throws SQLException {
    List<String> values = List.of("1969-12-31 23:59:58.5");
    assertThat(evaluateCall(Operator.EPOCH_SECONDS, LONG, TIMESTAMP, values)).containsExactly(-2L);
    Relation.Table table = createColumnTable(TIMESTAMP, values);
    Scalar epoch = new Scalar.Literal(LocalDate.EPOCH.atStartOfDay(), TIMESTAMP);
    assertThat(
            evaluate(
                table,
                Scalar.createCall(
                    Operator.TIME_UNITS_BETWEEN,
                    LONG,
                    epoch,
                    getColumn(table, 0),
                    Scalar.Literal.of(1_000_000L))))
        .containsExactly(-1L);
    assertThat(evaluateCall(Operator.SECOND, INT, TIMESTAMP, values)).containsExactly(58);
    assertThat(evaluateCall(Operator.START_OF_HOUR, TIMESTAMP, TIMESTAMP, values))
        .containsExactly(LocalDateTime.parse("1969-12-31T23:00"));
    assertThat(evaluateCast(TIMESTAMP, DATE, ANSI, values.toArray()))
        .containsExactly(LocalDate.of(1969, 12, 31));
  }

  @Test
  void convertsTimeZonesAroundEveryTransition() throws SQLException {
    for (String zoneId :
        List.of(
            "America/Los_Angeles",
            "Australia/Lord_Howe",
            "Pacific/Apia",
            "Asia/Kolkata",
            "-03:30")) {
      ZoneId zone = ZoneId.of(zoneId);
      List<LocalDateTime> values =
          new ArrayList<>(List.of(LocalDateTime.parse("2024-06-01T00:00")));
      for (var transition : ZoneTransitions.findTransitions(zone)) {
        Stream.of(
                transition.getDateTimeBefore(),
                transition.getDateTimeAfter(),
                LocalDateTime.ofInstant(transition.getInstant(), ZoneOffset.UTC))
            .forEach(time -> values.addAll(List.of(time, time.minus(1, ChronoUnit.MICROS))));
      }
      assertThat(
              evaluateCall(Operator.TO_LOCAL_TIMESTAMP, TIMESTAMP_NTZ, TIMESTAMP, values, zoneId))
          .as(zoneId)
          .isEqualTo(
              values.stream()
                  .map(time -> LocalDateTime.ofInstant(time.toInstant(ZoneOffset.UTC), zone))
                  .toList());
      assertThat(
              evaluateCall(Operator.FROM_LOCAL_TIMESTAMP, TIMESTAMP, TIMESTAMP_NTZ, values, zoneId))
          .as(zoneId)
          .isEqualTo(
              values.stream()
                  .map(time ->
                      LocalDateTime.ofInstant(time.atZone(zone).toInstant(), ZoneOffset.UTC))
                  .toList());
    }
    assertThat(
            evaluateCall(
                Operator.TO_LOCAL_TIMESTAMP,
                TIMESTAMP_NTZ,
                TIMESTAMP,
                createRow("1900-01-01", null),
                "Europe/Paris"))
        .containsExactly(LocalDateTime.parse("1900-01-01T00:09:21"), null);
  }

  @Test
  void shiftsAsJavaDoes() throws SQLException {
    List<Integer> values = List.of(Integer.MIN_VALUE, -5, 7, Integer.MAX_VALUE);
    for (int distance : List.of(-1, 0, 3, 33)) {
      assertThat(evaluateCall(Operator.SHIFT_LEFT, INT, INT, values, distance))
          .isEqualTo(values.stream().map(value -> value << distance).toList());
      assertThat(evaluateCall(Operator.SHIFT_RIGHT, INT, INT, values, distance))
          .isEqualTo(values.stream().map(value -> value >> distance).toList());
    }
  }

  @Test
  void floatingPointDivisionByZeroFailsOrIsNull() throws SQLException {
    Relation.Table table =
        createTable(
            List.of(DOUBLE, DOUBLE),
            List.of(createRow(1, -0.0), createRow(null, 0), createRow(-5.5, 2)));
    List<Scalar> args = List.of(getColumn(table, 0), getColumn(table, 1));
    assertThat(evaluate(table, new Scalar.Call(Operator.DIVIDE, args, DOUBLE, ANSI)))
        .containsExactly(ERROR, null, -2.75);
    assertThat(evaluate(table, new Scalar.Call(Operator.REMAINDER, args, DOUBLE, LEGACY)))
        .containsExactly(null, null, -1.5);
  }
}
