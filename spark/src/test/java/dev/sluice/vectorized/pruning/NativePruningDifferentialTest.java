package dev.sluice.vectorized.pruning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OpenedFiles;
import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestStorage;
import dev.sluice.vectorized.exec.NativeScanExec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/**
 * Generates joins over a table that is large enough for the native engine. With the default
 * settings they must return the same rows as with the engine off, and open no other file of that
 * table. {@code -Dsluice.joins} and {@code -Dsluice.seed} configure a longer run.
 */
class NativePruningDifferentialTest extends SparkSessionTestBase {
  private static final int JOIN_COUNT = Integer.getInteger("sluice.joins", 24);
  private static final long SEED = Long.getLong("sluice.seed", 1);
  private static final int ROW_COUNT = 60_000;

  /** The key columns of the fact table, as expressions of a number n. The last is not sorted. */
  private static final List<String> KEY_EXPRESSIONS =
      List.of(
          "n",
          "concat('k', lpad(string(n), 6, '0'))",
          "date_add(DATE'1900-01-01', CAST(n AS INT))",
          "n / 8",
          "n * 7919 % 60000 + n DIV 60000 * 60000");

  private static final List<String> APPLICATION_SIDES =
      List.of(
          "SELECT <column> AS k, n AS v FROM facts",
          "SELECT <column> AS k, n AS v FROM facts",
          "SELECT <column> AS k, n AS v FROM facts WHERE n % 3 > 0",
          "SELECT <column> AS k, n AS v FROM facts WHERE identity_udf(n) > 9",
          "SELECT <column> AS k, sum(n) AS v FROM facts GROUP BY 1",
          "SELECT <column> AS k, n AS v FROM facts UNION ALL SELECT <column>, 1 FROM facts");

  /** Each returns the numbers n of the keys. Statistics cannot evaluate the filter on {@code m}. */
  private static final List<String> CREATION_SIDES =
      List.of(
          "SELECT n FROM <source> WHERE <filter>",
          "SELECT n FROM <source> WHERE <filter>",
          "SELECT n FROM <source>",
          "SELECT n + 60000 AS n FROM <source> WHERE <filter>",
          "SELECT identity_udf(n) AS n FROM <source> WHERE <filter>",
          "SELECT n FROM <source> WHERE <filter> GROUP BY n HAVING sum(m / 2) >= 0",
          "SELECT n FROM (SELECT n, row_number() OVER (ORDER BY m) r FROM <source> WHERE <filter>) WHERE r < 3",
          "SELECT n FROM <source> ORDER BY m DESC LIMIT 3",
          "SELECT b.n FROM <source> a JOIN large b USING (m) WHERE a.<filter>");

  private static final List<String> JOINS =
      List.of(
          "<facts> JOIN <keys> ON k = x",
          "<keys> JOIN <facts> ON k = x",
          "<facts> JOIN <keys> ON k <=> x",
          "<keys> LEFT JOIN <facts> ON k = x",
          "<facts> WHERE k IN (SELECT x FROM <keys>)",
          "<facts> WHERE EXISTS (SELECT 1 FROM <keys> WHERE k = x)",
          "<facts> WHERE k >= (SELECT max(x) FROM <keys>)",
          "<facts> JOIN (SELECT min(x) AS low, max(x) AS high FROM <keys>) ON k BETWEEN low AND high");

  private final Random random = new Random(SEED);

  private record Outcome(ExecutedQuery query, Set<Path> openedFiles) {}

  @Test
  void returnsSameRowsAndOpensNoMoreFilesThanSpark() {
    createTables();
    SoftAssertions softly = new SoftAssertions();
    int nativelyPrunedCount = 0;
    for (int joinIndex = 0; joinIndex < JOIN_COUNT; joinIndex++) {
      String sql = generateQuery();
      spark.conf().set("spark.sql.autoBroadcastJoinThreshold", pickRandom(List.of("10m", "-1")));
      spark.conf().set(SluiceConf.NATIVE_ENABLED.key(), false);
      Outcome expected = executeQuery(sql);
      spark.conf().unset(SluiceConf.NATIVE_ENABLED.key());
      Outcome actual = executeQuery(sql);

      String description = "seed %d: %s%n%s".formatted(SEED, sql, actual.query.explain());
      assertThat(actual.query.formatRows()).as(description).isEqualTo(expected.query.formatRows());
      softly.assertThat(actual.openedFiles).as(description).isSubsetOf(expected.openedFiles);
      if (actual.query.collectNodes(NativeScanExec.class).stream()
          .anyMatch(scan -> scan.metrics().apply("numPrunedFiles").value() > 0)) {
        nativelyPrunedCount++;
      }
    }
    System.out.printf(
        "The engine pruned files in %d of %d joins.%n", nativelyPrunedCount, JOIN_COUNT);
    softly.assertAll();
    assertThat(nativelyPrunedCount).isGreaterThan(JOIN_COUNT / 3);
  }

  private void createTables() {
    spark.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED");
    StringBuilder selectList = new StringBuilder("n");
    for (int i = 0; i < KEY_EXPRESSIONS.size(); i++) {
      selectList.append(", ").append(KEY_EXPRESSIONS.get(i)).append(" AS c").append(i);
    }
    createTable(
        "facts", "SELECT %s FROM range(0, %d, 1, 12) r(n)".formatted(selectList, ROW_COUNT));
    createTable("small", "SELECT id * 100 AS n, id * 100 AS m FROM range(0, 400, 1, 1)");
    createTable("large", "SELECT id AS n, id AS m FROM range(0, 40000, 1, 2)");
    spark.udf().register("identity_udf", (UDF1<Long, Long>) value -> value, DataTypes.LongType);
  }

  private void createTable(String name, String query) {
    String location = TestStorage.getLocation(tempDirectory.resolve(name));
    spark.sql(query).write().format("delta").save(location);
    spark.read().format("delta").load(location).createOrReplaceTempView(name);
  }

  private Outcome executeQuery(String sql) {
    List<ExecutedQuery> queries = new ArrayList<>();
    Set<Path> openedFiles =
        OpenedFiles.recordDuring(
            spark, tempDirectory.resolve("facts"), () -> queries.add(ExecutedQuery.of(spark, sql)));
    return new Outcome(queries.getFirst(), openedFiles);
  }

  private String generateQuery() {
    int columnIndex = random.nextInt(KEY_EXPRESSIONS.size());
    String filter =
        pickRandom(
            List.of(
                "m % 20000 = " + 100 * random.nextInt(200),
                "m DIV 3000 = " + random.nextInt(13),
                "m DIV 25000 = 0",
                "m % 2 = 2"));
    String creationSide =
        pickRandom(CREATION_SIDES)
            .replace("<source>", pickRandom(List.of("small", "large")))
            .replace("<filter>", filter);
    return ("SELECT count(*), sum(v) FROM " + pickRandom(JOINS))
        .replace("<facts>", "(" + pickRandom(APPLICATION_SIDES) + ")")
        .replace("<column>", "c" + columnIndex)
        .replace(
            "<keys>",
            "(SELECT %s AS x FROM (%s))".formatted(KEY_EXPRESSIONS.get(columnIndex), creationSide));
  }

  private <T> T pickRandom(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
