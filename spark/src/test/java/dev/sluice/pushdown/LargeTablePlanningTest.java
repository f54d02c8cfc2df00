package dev.sluice.pushdown;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.TestDatabase;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The choices that the cost model makes for a large table, with default settings. */
class LargeTablePlanningTest {
  private static final Map<Database, TestDatabase> DATABASES = new EnumMap<>(Database.class);

  /** Without workers, PostgreSQL's plans are serial on any machine. */
  private static TestDatabase createDatabase(Database type) {
    boolean isPostgres = type == Database.POSTGRESQL;
    TestDatabase database =
        type.createDatabase(
            """
            CREATE TABLE sales (id int PRIMARY KEY, shop int, price decimal(9, 2), rate decimal(3, 2), code varchar(20));
            INSERT INTO sales SELECT seq, seq %% 50, seq %% 10000, seq %% 2 * 0.5, concat('c', seq) FROM %s;
            CREATE TABLE shops (id int PRIMARY KEY); INSERT INTO shops SELECT seq FROM %s;
            %s
            """
                .formatted(
                    type.getSequenceSql(1, isPostgres ? 1_200_000 : 600_000),
                    type.getSequenceSql(1, 50),
                    isPostgres
                        ? "ANALYZE"
                        : "CREATE INDEX by_shop ON sales (shop); ANALYZE TABLE sales, shops"));
    if (isPostgres) {
      database.execute(
          "ALTER DATABASE %s SET max_parallel_workers_per_gather = 0".formatted(database.name()));
    }
    return database;
  }

  private static ExecutedQuery executeQuery(Database type, String sql, String... catalogSettings) {
    return ExecutedQuery.of(
        DATABASES
            .computeIfAbsent(type, LargeTablePlanningTest::createDatabase)
            .createSession(catalogSettings),
        sql);
  }

  private static String getPartitions(ExecutedQuery query) {
    return query.getOnlyScan().getExplainFields().get("Partitions");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void serialJoinRunsInRanges(Database database) {
    String sql =
        "SELECT rate, max(price) FROM sales LEFT JOIN shops ON shop = shops.id WHERE shops.id IS NULL OR shop > 0 GROUP BY rate ORDER BY rate";
    ExecutedQuery query = executeQuery(database, sql);
    assertThat(query.formatRows()).containsExactly("0.00|9998.00", "0.50|9999.00");
    assertThat(getPartitions(query))
        .isEqualTo(
            "2, by ranges of %s, in one snapshot"
                .formatted(
                    database == Database.POSTGRESQL ? "the pages of db.public.sales" : "id"));
    assertThat(query.getFetchedRowCount()).isEqualTo(4);

    ExecutedQuery serialQuery = executeQuery(database, sql, "numPartitions", "1");
    assertThat(serialQuery.formatRows()).isEqualTo(query.formatRows());
    assertThat(serialQuery.isFullyPushed()).isTrue();
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void statementThatReadsFewRowsIsNotPartitioned(Database database) {
    Map.of(
            "SELECT max(price) FROM sales WHERE id = 7", "7.00",
            "SELECT max(price) FROM sales WHERE id < 100", "99.00",
            "SELECT price FROM sales ORDER BY id LIMIT 1", "1.00",
            "SELECT id, count(*) FROM sales GROUP BY id ORDER BY id LIMIT 1", "1|1",
            "SELECT max(id) FROM sales WHERE id < 500000", "499999")
        .forEach((sql, expectedRow) -> {
          ExecutedQuery query = executeQuery(database, sql);
          assertThat(query.formatRows()).as(sql).containsExactly(expectedRow);
          assertThat(query.isFullyPushed()).as(sql).isTrue();
          assertThat(getPartitions(query)).as(sql).isEqualTo("1");
        });
  }

  @Test
  void mariaDbTableIsScannedInRangesOfItsPrimaryKey() {
    ExecutedQuery query = executeQuery(Database.MARIADB, "SELECT id FROM sales WHERE price = 0");
    assertThat(query.formatRows()).hasSize(60).doesNotHaveDuplicates();
    assertThat(getPartitions(query)).isEqualTo("2, by ranges of id, in one snapshot");
  }

  @Test
  void outerJoinThroughSecondaryIndexStaysInSpark() {
    ExecutedQuery query =
        executeQuery(
            Database.MARIADB,
            "SELECT count(*), count(price) FROM shops LEFT JOIN sales ON shop = shops.id AND price < 2");
    assertThat(query.formatRows()).containsExactly("109|60");
    assertThat(query.scans()).hasSize(2);
    assertThat(query.explain()).contains("through a secondary index");
  }

  @Test
  void aggregateSubqueryIsComputedOnceAndSendsItsKeys() {
    ExecutedQuery query =
        executeQuery(
            Database.MARIADB,
            "SELECT count(*) FROM sales WHERE id IN (SELECT id FROM sales GROUP BY id HAVING sum(price) > 9998)");
    assertThat(query.formatRows()).containsExactly("60");
    assertThat(query.explain()).contains("aggregate for each row");
    assertThat(query.getFetchedRowCount()).isEqualTo(120);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT count(*) FROM (SELECT code FROM sales GROUP BY code HAVING count(*) = 1) | 600000 | the groups
          SELECT max(n) FROM (SELECT rank() OVER (ORDER BY price) n FROM sales)           | 599941 | all rows
          """)
  void operatorThatFillsTemporaryTableStaysInSpark(
      String sql, String expectedRow, String contents) {
    ExecutedQuery query = executeQuery(Database.MARIADB, sql);
    assertThat(query.formatRows()).containsExactly(expectedRow);
    assertThat(query.explain()).contains("write " + contents + " to a temporary table on disk");
  }

  @Test
  void mariaDbGroupsByFunctionOfUniqueColumn() {
    ExecutedQuery query =
        executeQuery(
            Database.MARIADB,
            "SELECT left(code, 2) k, count(*) FROM sales GROUP BY k ORDER BY k DESC LIMIT 1");
    assertThat(query.formatRows()).containsExactly("c9|11111");
    assertThat(query.getFetchedRowCount()).isLessThan(20);
    assertThat(query.getOnlyScan().getSql()).containsPattern("GROUP BY CAST\\(.* AS BINARY\\)");
  }

  @Test
  void mariaDbComputesRepeatedAggregateCallOnce() {
    ExecutedQuery query =
        executeQuery(
            Database.MARIADB, "SELECT avg(price * price) FROM sales", "numPartitions", "1");
    assertThat(query.formatRows()).containsExactly("33328333.50000000");
    assertThat(query.getOnlyScan().getSql()).containsOnlyOnce("SUM(").containsOnlyOnce("COUNT(");
  }

  @Test
  void postgresPrefersWorkersForSerialAggregateWithoutRanges() {
    ExecutedQuery serialQuery =
        executeQuery(
            Database.POSTGRESQL,
            "SELECT rate, count(*) FROM sales GROUP BY rate",
            "numPartitions",
            "1");
    assertThat(serialQuery.formatRows()).containsExactlyInAnyOrder("0.00|600000", "0.50|600000");
    assertThat(serialQuery.getOnlyScan().getExplainFields().get("Planner"))
        .contains("parallel worker");
  }

  @Test
  void postgresDividesAggregateThatCostsMoreThanItsScan() {
    ExecutedQuery query =
        executeQuery(
            Database.POSTGRESQL,
            "SELECT max(shop * CAST(rate AS DOUBLE) * CAST(substr(code, 2) AS INT)) FROM sales");
    assertThat(query.formatRows()).containsExactly("2.93999755E7");
    assertThat(getPartitions(query)).startsWith("2, by ranges");
  }

  @Test
  void postgresGroupsByFactorWithFewValues() {
    ExecutedQuery query =
        executeQuery(Database.POSTGRESQL, "SELECT sum(price * (1 - rate) * (1 + rate)) FROM sales");
    assertThat(query.formatRows()).containsExactly("5249400000.000000");
    assertThat(query.getOnlyScan().getSql()).contains("GROUP BY t0.\"rate\"");
  }
}
