package dev.sluice.pushdown;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.TestDatabase;
import java.util.EnumMap;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** The results of statements in key ranges, which are forced on small tables. */
class ParallelStatementsTest {
  private static final String TABLES =
      """
      CREATE TABLE parents (id int, name varchar(10));
      INSERT INTO parents VALUES (1, 'a'), (1, 'a'), (2, 'b'), (3, 'b'), (90, 'c'), (NULL, 'd');
      CREATE TABLE children (parent int, amount decimal(15, 2), rate decimal(15, 2), born date);
      INSERT INTO children VALUES (1, 10, 0.1, '2020-01-01'), (1, 20, 0.1, '2020-06-01'),
        (2, 5, NULL, '2021-01-01'), (90, NULL, 0.2, NULL), (90, -7, 0.2, '2020-12-31'),
        (-4, 1, 0.3, '2019-12-31'), (200, 2, 0.1, '2020-02-02'), (NULL, 3, 0.3, '2020-03-03');
      CREATE TABLE counters (id int, total bigint, wide decimal(30, 0));
      INSERT INTO counters VALUES (1, 9223372036854775807, 1), (2, 9223372036854775807, 1),
        (90, -9223372036854775807, 1);
      CREATE TABLE extremes (amount decimal(15, 2), rate decimal(15, 2));
      INSERT INTO extremes VALUES (1, 9999999999999), (-9999999999999, 9999999999999),
        (9999999999999, 9999999999999)
      """;
  private static final Map<Database, TestDatabase> DATABASES = new EnumMap<>(Database.class);

  private static SparkSession createSession(Database database) {
    SparkSession spark =
        DATABASES.computeIfAbsent(database, type -> type.createDatabase(TABLES)).createSession();
    spark.conf().set(SluiceConf.REMOTE_PLANNING_FORCED.key(), true);
    return spark;
  }

  /** Asserts that {@code sql} returns {@code expectedRows}, and has a scan in key ranges. */
  private static ExecutedQuery assertPartitioned(
      Database database, String sql, String... expectedRows) {
    ExecutedQuery query = ExecutedQuery.of(createSession(database), sql);
    assertThat(query.formatRows()).as(sql).containsExactlyInAnyOrder(expectedRows);
    assertThat(query.scans()).as(sql).anyMatch(scan -> scan.findDividedCost().isPresent());
    return query;
  }

  private static void assertNotPartitioned(Database database, String sql, String... expectedRows) {
    ExecutedQuery query = ExecutedQuery.of(createSession(database), sql);
    assertThat(query.formatRows()).as(sql).containsExactlyInAnyOrder(expectedRows);
    assertThat(query.getOnlyScan().getExplainFields()).as(sql).containsEntry("Partitions", "1");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void joinsReturnEachRowOnce(Database database) {
    String template =
        "SELECT id, parent FROM parents %s JOIN children ON id = parent AND amount < 15";
    assertPartitioned(database, template.formatted("INNER"), "1|1", "1|1", "2|2", "90|90");
    assertPartitioned(
        database, template.formatted("LEFT"), "1|1", "1|1", "2|2", "90|90", "3|null", "null|null");
    assertPartitioned(
        database,
        template.formatted("RIGHT"),
        "1|1",
        "1|1",
        "2|2",
        "90|90",
        "null|1",
        "null|90",
        "null|-4",
        "null|200",
        "null|null");
    assertPartitioned(
        database,
        "SELECT name, amount FROM parents JOIN children ON id <=> parent WHERE amount < 6",
        "b|5.00",
        "c|-7.00",
        "d|3.00");
    assertNotPartitioned(
        database, "SELECT count(*) FROM parents FULL JOIN children ON id = parent", "12");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void semiAndAntiJoinsKeepNullKeys(Database database) {
    String template = "SELECT id FROM parents WHERE %s (SELECT 1 FROM children WHERE parent = id)";
    assertPartitioned(database, template.formatted("EXISTS"), "1", "1", "2", "90");
    assertPartitioned(database, template.formatted("NOT EXISTS"), "3", "null");
    assertPartitioned(
        database, "SELECT id FROM parents WHERE id NOT IN (SELECT parent FROM children)");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void groupsOfOneRangeAreFilteredAtSource(Database database) {
    ExecutedQuery query =
        assertPartitioned(
            database,
            "SELECT parent, sum(amount) FROM children GROUP BY parent HAVING sum(amount) > 2",
            "1|30.00",
            "2|5.00",
            "null|3.00");
    assertThat(query.getFetchedRowCount()).isEqualTo(3);
    assertThat(query.isFullyPushed()).isTrue();
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void sparkMergesGroupsThatSpanRanges(Database database) {
    assertPartitioned(
        database,
        "SELECT name, count(*), avg(amount), min(born) FROM parents LEFT JOIN children ON id = parent GROUP BY name",
        "a|4|15.000000|2020-01-01",
        "b|2|5.000000|2021-01-01",
        "c|2|-7.000000|2020-12-31",
        "d|1|null|null");
    assertPartitioned(
        database,
        "SELECT count(*), sum(amount * amount) FROM children WHERE amount > 99",
        "0|null");
    // The padded side's key is NULL in rows of every range.
    assertPartitioned(
        database,
        "SELECT parent, count(*) FROM parents LEFT JOIN children ON id = parent AND amount = 5 GROUP BY parent",
        "2|1",
        "null|5");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void sumOfBigintSucceedsIfItsTotalFits(Database database) {
    assertPartitioned(database, "SELECT sum(total) FROM counters", "9223372036854775807");
    assertNotPartitioned(
        database, "SELECT sum(total), sum(wide) FROM counters", "9223372036854775807|3");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void eachRangeReturnsItsTopN(Database database) {
    ExecutedQuery query =
        assertPartitioned(
            database,
            "SELECT parent, sum(amount) AS total FROM children GROUP BY parent ORDER BY total DESC LIMIT 1",
            "1|30.00");
    assertThat(query.getFetchedRowCount()).isEqualTo(3);
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void subqueryAndOuterQueryShareOneScan(Database database) {
    ExecutedQuery query =
        assertPartitioned(
            database,
            """
            WITH totals AS (SELECT born, sum(amount) AS total FROM children GROUP BY born)
            SELECT born FROM totals WHERE total = (SELECT max(total) FROM totals)
            """,
            "2020-06-01");
    assertThat(query.collectNodes(ReusedExchangeExec.class)).hasSize(1);
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void inputThatMayDifferBetweenRangesIsNotRepeated(Database database) {
    assertNotPartitioned(
        database,
        "SELECT count(*) FROM children JOIN (SELECT id FROM parents WHERE id = 1 LIMIT 1) ON id = parent",
        "2");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void errorInOneRangeFailsQuery(Database database) {
    String sql = "SELECT sum(amount / (parent - 200)) FROM children";
    SparkSession spark = createSession(database);
    assertThat(ExecutedQuery.getScans(spark.sql(sql).queryExecution()))
        .anyMatch(scan -> scan.findDividedCost().isPresent());
    assertFailsWithArithmeticError(spark, sql);
  }

  @Test
  void antiJoinIsEvaluatedAfterOtherJoins() {
    ExecutedQuery query =
        assertPartitioned(
            Database.MARIADB,
            """
            SELECT name, count(*) FROM children c JOIN parents ON id = c.parent
            WHERE NOT EXISTS (SELECT 1 FROM children o WHERE o.parent = c.parent AND o.amount > c.amount)
            GROUP BY name
            """,
            "a|2",
            "b|1",
            "c|2");
    assertThat(query.getOnlyScan().getSql())
        .containsPattern("JOIN .* LIMIT \\d+\\) t\\d+ WHERE \\(NOT \\(EXISTS");
  }

  @Test
  void factorsAreMultipliedOncePerGroup() {
    SparkSession spark = createSession(Database.POSTGRESQL);
    String template =
        "SELECT sum(amount * (1 - rate) * (1 + rate)), sum(rate), count(amount), count(*), max(born) FROM children WITH ('numPartitions' 1) %s";
    ExecutedQuery query = ExecutedQuery.of(spark, template.formatted(""));
    assertThat(query.formatRows()).containsExactly("28.600000|1.30|7|8|2021-01-01");
    assertThat(query.getOnlyScan().getSql()).containsPattern("GROUP BY t0.\"rate\"");
    assertThat(ExecutedQuery.of(spark, template.formatted("WHERE amount > 99")).formatRows())
        .containsExactly("null|null|0|0|null");
  }

  @Test
  void overflowOfOneProductIsNotCanceledInItsGroup() {
    SparkSession spark = createSession(Database.POSTGRESQL);
    String sql =
        "SELECT sum(amount * (1 - rate) * (1 + rate)) FROM extremes WITH ('numPartitions' 1)";
    assertThat(ExecutedQuery.getScans(spark.sql(sql).queryExecution()).get(0).getSql())
        .contains("GROUP BY");
    assertFailsWithArithmeticError(spark, sql);
    spark.conf().set("spark.sql.ansi.enabled", false);
    assertThat(ExecutedQuery.of(spark, sql).formatRows())
        .containsExactly("-99999999999980000000000000.000000");
  }

  @Test
  void storedDatesAreComparedBeforeTheyAreConverted() {
    TestDatabase database =
        Database.MARIADB.createDatabase(
            """
            SET sql_mode = ''; CREATE TABLE events (name varchar(10), day date);
            INSERT INTO events VALUES ('a', '2020-05-00'), ('b', '2020-05-01'), ('c', '2021-05-01'), ('d', NULL)
            """);
    SparkSession spark = database.createSession();
    spark.conf().set(SluiceConf.REMOTE_PLANNING_FORCED.key(), true);
    ExecutedQuery query =
        ExecutedQuery.of(
            spark,
            "SELECT name FROM events WHERE day >= DATE '2020-01-01' AND day < DATE '2021-01-01'");
    assertThat(query.formatRows()).containsExactly("b");
    assertThat(query.getOnlyScan().getSql())
        .contains("WHERE (t0.`day` >= DATE '2020-01-01') AND (t0.`day` < DATE '2021-01-01')");
  }

  private static void assertFailsWithArithmeticError(SparkSession spark, String sql) {
    assertThat(ExecutedQuery.findSparkError(catchThrowable(() -> ExecutedQuery.of(spark, sql))))
        .hasValueSatisfying(error -> assertThat(error.getSqlState()).startsWith("22"));
  }
}
