package dev.sluice.pushdown;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.conf.SluiceConf;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.scan.RemoteReadException;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.TestDatabase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.SparkSession;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each function is pushed down, and returns Spark's result on boundary values. The expressions are
 * in {@code cases/functions.txt}.
 */
class ScalarFunctionsTest {
  private static final int EXPRESSIONS_PER_QUERY = Integer.getInteger("sluice.expressions", 12);
  private static final Map<Database, TestDatabase> DATABASES = new EnumMap<>(Database.class);

  @ParameterizedTest
  @OnDefaultDatabases
  void dateAndTimeFunctionsMatchSparkInEachZone(Database database) {
    SoftAssertions assertions = new SoftAssertions();
    for (String zone :
        System.getProperty("sluice.zones", "America/Havana,Australia/Lord_Howe").split(",")) {
      compareSection(database, "times", zone, true, assertions);
    }
    assertions.assertAll();
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void otherFunctionsMatchSpark(Database database) {
    SoftAssertions assertions = new SoftAssertions();
    for (String table :
        System.getProperty("sluice.tables", "numbers,texts,documents,lists").split(",")) {
      compareSection(database, table, "UTC", false, assertions);
    }
    assertions.assertAll();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          POSTGRESQL | SELECT CAST(s AS INT) FROM texts                    | CAST_INVALID_INPUT
          MARIADB    | SELECT id FROM texts WHERE s = 42                   | CAST_INVALID_INPUT
          POSTGRESQL | SELECT split(s, ',')[1] FROM texts                  | INVALID_ARRAY_INDEX
          MARIADB    | SELECT split(s, ',')[1] FROM texts                  | INVALID_ARRAY_INDEX
          POSTGRESQL | SELECT a[0] FROM lists                              | INVALID_ARRAY_INDEX
          POSTGRESQL | SELECT x / y FROM numbers WHERE isnan(x)            | DIVIDE_BY_ZERO
          MARIADB    | SELECT CAST(x AS BIGINT) FROM numbers               | CAST_OVERFLOW
          POSTGRESQL | SELECT parse_json(j):v::int FROM documents          | CAST_INVALID_INPUT
          """)
  void raisesErrorsInAnsiMode(Database database, String sql, String condition) {
    SparkSession spark = getDatabase(database).createSession();

    assertThatThrownBy(() -> ExecutedQuery.of(spark, sql))
        .satisfies(failure ->
            assertThat(ExecutedQuery.findSparkError(failure).orElseThrow())
                .isInstanceOf(RemoteReadException.class)
                .extracting(SparkThrowable::getCondition)
                .isEqualTo(condition));
  }

  private static void compareSection(
      Database database, String table, String zone, boolean isAnsi, SoftAssertions assertions) {
    SparkSession spark = getDatabase(database).createSession();
    spark.conf().set("spark.sql.session.timeZone", zone);
    spark.conf().set("spark.sql.ansi.enabled", isAnsi);
    spark.conf().set("spark.sql.codegen.wholeStage", false);
    spark.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    List<String> expressions = readExpressions(table, database);
    for (List<String> batch :
        expressions.stream().gather(Gatherers.windowFixed(EXPRESSIONS_PER_QUERY)).toList()) {
      String sql = "SELECT id, " + String.join(", ", batch) + " FROM " + table;
      spark.conf().set(SluiceConf.PUSHDOWN_ENABLED.key(), false);
      Map<String, List<String>> expectedRows = indexRows(ExecutedQuery.of(spark, sql));
      spark.conf().set(SluiceConf.PUSHDOWN_ENABLED.key(), true);
      ExecutedQuery actual = ExecutedQuery.of(spark, sql);
      assertions
          .assertThat(actual.getOnlyScan().getExplainFields().get("NotPushed"))
          .as(sql)
          .isNull();
      Map<String, List<String>> actualRows = indexRows(actual);
      assertions.assertThat(actualRows.keySet()).isNotEmpty().isEqualTo(expectedRows.keySet());
      for (int index = 0; index < batch.size(); index++) {
        int column = index + 1;
        Stream<String> differences =
            expectedRows.keySet().stream()
                .filter(id ->
                    !Objects.equals(
                        expectedRows.get(id).get(column), actualRows.get(id).get(column)))
                .map(id ->
                    "%s: expected %s, actual %s"
                        .formatted(
                            id, expectedRows.get(id).get(column), actualRows.get(id).get(column)));
        assertions
            .assertThat(differences.limit(4))
            .as("%s in %s", batch.get(index), zone)
            .isEmpty();
      }
    }
  }

  private static Map<String, List<String>> indexRows(ExecutedQuery query) {
    return query.values().stream().collect(Collectors.toMap(List::getFirst, row -> row));
  }

  private static List<String> readExpressions(String table, Database database) {
    String text =
        SneakyThrows.call(() ->
            Files.readString(
                Path.of(ScalarFunctionsTest.class.getResource("/cases/functions.txt").toURI())));
    return text.lines()
        .dropWhile(line -> !line.equals("[" + table + "]"))
        .skip(1)
        .takeWhile(line -> !line.isEmpty())
        .filter(line -> database == Database.POSTGRESQL || !line.startsWith("postgresql: "))
        .flatMap(line -> Stream.of(line.replace("postgresql: ", "").split("; ")))
        .toList();
  }

  private static TestDatabase getDatabase(Database database) {
    return DATABASES.computeIfAbsent(
        database, key -> key.createDatabase(BoundaryTables.createStatements(key)));
  }
}
