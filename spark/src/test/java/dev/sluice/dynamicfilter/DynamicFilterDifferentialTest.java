package dev.sluice.dynamicfilter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Generates layouts, key types and join queries, and compares the rows with dynamic filtering on
 * and off, and in the native engine. {@code -Dsluice.joins} and {@code -Dsluice.seed} configure a
 * longer run.
 */
class DynamicFilterDifferentialTest {
  private static final int JOIN_COUNT = Integer.getInteger("sluice.joins", 40);
  private static final long SEED = Long.getLong("sluice.seed", 1);
  private static final int JOINS_PER_TABLE = 20;

  /**
   * A column whose {@code expression} increases with n, and a {@code widerType} that it can be
   * joined to.
   */
  private record ColumnSpec(String name, String expression, String widerType) {}

  private static final List<ColumnSpec> COLUMNS =
      List.of(
          new ColumnSpec("i", "CAST(n - 50 AS INT)", "BIGINT"),
          new ColumnSpec("h", "CAST(n AS SMALLINT)", "DECIMAL(12,2)"),
          new ColumnSpec("l", "9007199254740992 + n", "DECIMAL(25,1)"),
          new ColumnSpec("m", "CAST(n / 4 AS DECIMAL(9,2))", "DOUBLE"),
          new ColumnSpec("w", "CAST(100000000000000000000 + n AS DECIMAL(30,2))", "DECIMAL(34,4)"),
          new ColumnSpec(
              "f", "CAST(IF(n = 77, 'NaN', CAST((n - 9) / 10 AS STRING)) AS FLOAT)", "DOUBLE"),
          new ColumnSpec("s", "concat(char(65 + n DIV 5), repeat('é😀', 20), n)", "STRING"),
          new ColumnSpec("d", "date_add(DATE'1999-12-01', CAST(n AS INT))", "TIMESTAMP"),
          new ColumnSpec("t", "timestamp_micros(1700000000000000 + n * 333)", "TIMESTAMP"),
          new ColumnSpec(
              "z",
              "TIMESTAMP_NTZ'1880-01-01 00:00:00' + make_dt_interval(CAST(n AS INT))",
              "TIMESTAMP_NTZ"));

  private static final List<String> LAYOUTS =
      List.of(
          "",
          "TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableDeletionVectors' = 'true')",
          "PARTITIONED BY (part) TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = '6')",
          "CLUSTER BY (i, d) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')");

  // a is a column of the large table, x and y are keys of its type, and b is another column.
  private static final List<String> QUERY_TEMPLATES =
      List.of(
          "SELECT <hint> n, x FROM <big> JOIN <keys> p ON <a> = x",
          "SELECT <hint> n FROM <big> JOIN <keys> p ON <a> <=> x",
          "SELECT <hint> n FROM <big> JOIN <keys> p ON <a> = x AND <b> = other",
          "SELECT <hint> n, x FROM <big> <outer> JOIN <keys> p ON <a> = x",
          "SELECT <hint> x FROM <keys> p LEFT <semi> JOIN <big> ON <a> = x",
          "SELECT n FROM <big> WHERE <a> <not> IN (SELECT x FROM <keys>)",
          "SELECT n FROM <big> WHERE <not> EXISTS (SELECT 1 FROM <keys> WHERE x = <a>) OR n = 3",
          "SELECT n, x FROM <big> JOIN <keys> p ON <a> >= x AND <a> < y",
          "SELECT n FROM <big> WHERE <a> <op> (SELECT max(x) FROM <keys>)",
          "SELECT <hint> c FROM (SELECT <a> AS g, count(*) AS c FROM <big> GROUP BY 1) JOIN <keys> p ON g = x",
          "SELECT <hint> l.n, r.n FROM <keys> p JOIN <big> l ON l.<a> = x <outer> JOIN <big> r ON r.<b> = l.<b>",
          "SELECT <hint> l.n, r.n FROM (<big> l <outer> JOIN <big> r ON r.n = l.n + 40) JOIN <keys> p ON r.<a> <=> x",
          "SELECT <hint> n FROM (SELECT * FROM <big> WHERE n < 30 UNION ALL SELECT * FROM <big>) JOIN (SELECT DISTINCT x FROM <keys>) p ON <a> = x",
          "SELECT <hint> r FROM (SELECT <a> AS g, rank() OVER (ORDER BY n) AS r FROM <big>) JOIN <keys> p ON g = x",
          "SELECT n FROM <big> WHERE <a> <op> <constant>",
          "SELECT <hint> n FROM <big> JOIN (SELECT x FROM <keys> GROUP BY x HAVING count(y) < 2) p ON <a> = x",
          "SELECT <a> FROM <big> ORDER BY <a> <direction> LIMIT <count>",
          "SELECT <a> FROM <big> WHERE part > 0 ORDER BY <a> <direction> LIMIT <count>");

  private final Random random = new Random(SEED);

  @Test
  void returnsSameRowsWithAndWithoutDynamicFilters(@TempDir Path directory) {
    TestDatabase database = Database.POSTGRESQL.createDatabase("");
    SparkSession enabledSession = database.createSession();
    SparkSession disabledSession = database.createSession();
    disabledSession.conf().set("spark.databricks.optimizer.dynamicFilePruning", false);
    disabledSession.conf().set("spark.sluice.runtimeKeys.enabled", false);
    SparkSession nativeSession = database.createSession();
    nativeSession.conf().set(SluiceConf.NATIVE_FORCED.key(), true);
    for (SparkSession session : List.of(enabledSession, disabledSession, nativeSession)) {
      session.conf().set("spark.databricks.optimizer.deltaTableFilesThreshold", 1);
      TestSpark.disableCodeGeneration(session);
    }
    int filteredQueryCount = 0;
    List<String> tables = List.of();
    for (int joinIndex = 0; joinIndex < JOIN_COUNT; joinIndex++) {
      if (joinIndex % JOINS_PER_TABLE == 0) {
        tables = createTables(enabledSession, database, directory, joinIndex / JOINS_PER_TABLE);
      }
      String sql = generateQuery(pickRandom(tables));
      ExecutedQuery result = ExecutedQuery.of(enabledSession, sql);
      List<String> expectedRows = ExecutedQuery.of(disabledSession, sql).formatRows();
      List<ExecutedQuery> queries = new ArrayList<>(List.of(result));
      if (sql.contains(".delta.") && joinIndex % 2 == 0) {
        queries.add(ExecutedQuery.of(nativeSession, sql));
      }
      for (ExecutedQuery query : queries) {
        assertThat(query.formatRows())
            .as(() -> "seed %d: %s%n%s".formatted(SEED, sql, query.explain()))
            .containsExactlyInAnyOrderElementsOf(expectedRows);
      }
      filteredQueryCount +=
          result.collectNodes(DynamicFilterMetricsExec.class).stream()
                  .map(metricsNode -> metricsNode.getStats().counts())
                  .anyMatch(counts ->
                      counts.getOrDefault("files pruned", 0L) > 0
                          || counts.containsKey("keys sent"))
              ? 1
              : 0;
    }
    System.out.printf(
        "Dynamic filters applied to %d of %d queries.%n", filteredQueryCount, JOIN_COUNT);
    assertThat(filteredQueryCount).isGreaterThan(JOIN_COUNT / 5);
  }

  /** Creates the same rows as a Delta table and in PostgreSQL, and returns the table names. */
  private List<String> createTables(
      SparkSession spark, TestDatabase database, Path directory, int tableIndex) {
    String deltaTable = "spark_catalog.delta.`" + directory.resolve("t" + tableIndex) + "`";
    String selectList =
        COLUMNS.stream()
            .map(column ->
                "IF(n %% %d = 5, NULL, %s) AS %s"
                    .formatted(17 + random.nextInt(60), column.expression, column.name))
            .collect(Collectors.joining(", "));
    String orderExpression =
        pickRandom(List.of("id", "id", "id DIV 2 * 2", "119 - id", "(id + 60) % 120"));
    spark.sql(
        "CREATE TABLE %s USING delta %s AS SELECT n, n DIV 40 AS part, %s FROM (SELECT %s AS n FROM range(0, 120, 1, 6))"
            .formatted(
                deltaTable,
                LAYOUTS.get((int) ((SEED + 2L * tableIndex + tableIndex / 2) % LAYOUTS.size())),
                selectList,
                orderExpression));
    spark.sql("DELETE FROM " + deltaTable + " WHERE n > 104 OR n % 40 = " + random.nextInt(40));
    Properties credentials = new Properties();
    credentials.setProperty("user", database.server().getUser());
    credentials.setProperty("password", database.server().getPassword());
    spark
        .table(deltaTable)
        .coalesce(1)
        .write()
        .jdbc(database.getUrl(), "t" + tableIndex, credentials);
    database.execute("ANALYZE");
    return List.of(deltaTable, deltaTable, "t" + tableIndex);
  }

  private String generateQuery(String table) {
    ColumnSpec column = pickRandom(COLUMNS);
    ColumnSpec otherColumn = pickRandom(COLUMNS);
    String keyExpression =
        random.nextBoolean()
            ? column.expression
            : "CAST(" + column.expression + " AS " + column.widerType + ")";
    String valueRows =
        Stream.generate(() ->
                random.nextInt(8) == 0
                    ? "(CAST(NULL AS BIGINT))"
                    : "(" + random.nextInt(130) + "L)")
            .limit(1 + random.nextInt(4))
            .collect(Collectors.joining(", "));
    String keySubquery =
        "(SELECT %s AS x, %s AS y, %s AS other FROM VALUES %s AS v(n))"
            .formatted(
                keyExpression,
                keyExpression.replaceAll("\\bn\\b", "(n + 7)"),
                otherColumn.expression,
                valueRows);
    return pickRandom(QUERY_TEMPLATES)
        .replace(
            "<hint>",
            pickRandom(
                List.of("", "/*+ BROADCAST(p) */", "/*+ MERGE(p) */", "/*+ SHUFFLE_HASH(p) */")))
        .replace("<outer>", pickRandom(List.of("LEFT", "RIGHT", "FULL", "INNER")))
        .replace("<semi>", pickRandom(List.of("SEMI", "ANTI", "OUTER")))
        .replace("<not>", pickRandom(List.of("", "", "NOT")))
        .replace("<op>", pickRandom(List.of("=", "<", "<=", ">", ">=", "<=>")))
        .replace(
            "<direction>", pickRandom(List.of("ASC", "DESC", "ASC NULLS LAST", "DESC NULLS FIRST")))
        .replace("<count>", Integer.toString(1 + random.nextInt(30)))
        .replace("<constant>", keyExpression.replaceAll("\\bn\\b", random.nextInt(7) * 20 + "L"))
        .replace("<a>", column.name)
        .replace("<b>", otherColumn.name)
        .replace("<big>", table)
        .replace("<keys>", keySubquery);
  }

  private <T> T pickRandom(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
