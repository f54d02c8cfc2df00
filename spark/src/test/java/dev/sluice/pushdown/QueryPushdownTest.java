package dev.sluice.pushdown;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.TestDatabase;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QueryPushdownTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT c.name, o.id FROM customers c JOIN orders o ON c.id = o.customer",
        "SELECT a.n, b.t FROM (SELECT id AS k, name AS n FROM customers) a JOIN (SELECT customer AS k, total * 2 AS t FROM orders) b ON a.k = b.k",
        "SELECT * FROM (SELECT * FROM customers WHERE city = 'Paris') c JOIN (SELECT * FROM orders WHERE total > 6) o ON c.id = o.customer",
        "SELECT name, spent FROM customers c JOIN (SELECT customer, sum(total) AS spent FROM orders GROUP BY customer) o ON c.id = o.customer",
        "SELECT name, total FROM customers c JOIN (SELECT * FROM orders ORDER BY total DESC LIMIT 2) o ON c.id = o.customer",
        "SELECT count(*) FROM customers c JOIN orders o ON c.id = o.customer",
        "SELECT c.id, o.id FROM customers c JOIN orders o ON c.id = o.customer + 1",
        "SELECT c.id, o.id FROM customers c FULL JOIN orders o ON c.id = o.customer AND o.total > 6",
        "SELECT c.id, o.id FROM orders o RIGHT JOIN customers c ON c.id < o.items CROSS JOIN (SELECT max(id) FROM orders)",
        "SELECT id FROM customers c ANTI JOIN orders o ON c.id = o.customer",
        "SELECT city, count(DISTINCT name), count(*) FILTER (WHERE id > 1), avg(id) FROM customers GROUP BY city HAVING min(name) < 'k'",
        "SELECT customer, items, avg(total), grouping_id() FROM orders GROUP BY GROUPING SETS ((customer), (customer, items), ())",
        "SELECT name FROM customers ORDER BY city DESC NULLS FIRST, name LIMIT 2 OFFSET 1",
        "SELECT id, rank() OVER (PARTITION BY customer ORDER BY total), sum(total) OVER (ORDER BY items RANGE 1 PRECEDING) FROM orders",
        "SELECT 1 FROM (SELECT count(*) FROM orders) WHERE 1 < (SELECT max(id) FROM customers)",
        "SELECT city FROM customers UNION SELECT name FROM customers",
        "SELECT id FROM customers INTERSECT SELECT customer FROM orders EXCEPT SELECT items FROM orders WHERE id = 1",
        "SELECT id FROM customers WHERE id NOT IN (SELECT items FROM orders WHERE id < 4) OR EXISTS (SELECT 1 FROM orders WHERE customer = customers.id AND total > 20)",
        "SELECT id, (SELECT count(*) FROM orders WHERE customer = c.id) FROM customers c WHERE id < (SELECT avg(id) + 1 FROM orders)",
        "WITH big AS (SELECT * FROM orders WHERE total > 5) SELECT a.id, b.id FROM big a JOIN big b ON a.customer = b.customer",
        "SELECT id FROM orders WHERE items <> 1 AND total / (items - 1) > 3 AND CAST(total AS INT) = 10",
        "SELECT try_mod(id div (items - 1), items - 1), try_divide(total / (id - 1), id - 1) FROM orders",
        "SELECT abs(items - 2), round(total, 1), CASE WHEN items > 1 THEN 'many' END, coalesce(customer, -1), total / 3 FROM orders",
        "SELECT length(name), substring(name, 2, 2), concat(name, '-', city), trim(name), year(since), month(since), trunc(since, 'MM'), date_add(since, 30), datediff(since, DATE'2025-01-01') FROM customers",
        "SELECT id FROM customers WHERE name ILIKE 'john' AND since > '2025-05-01'"
      })
  void pushesQueryAsOneStatementAndFetchesOnlyResultRows(String query) {
    List<String> expectedRows = ShopFixture.getExpectedRows(query);
    assertThat(expectedRows).isNotEmpty();
    for (Database database : Database.getDefaults()) {
      ExecutedQuery executedQuery =
          ExecutedQuery.of(ShopFixture.getDatabase(database).createSession(), query);
      assertThat(executedQuery.formatRows()).containsExactlyInAnyOrderElementsOf(expectedRows);
      assertThat(executedQuery.isFullyPushed()).as(executedQuery.explain()).isTrue();
      assertThat(executedQuery.getFetchedRowCount()).isEqualTo(expectedRows.size());
    }
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void pushesSupportedConjunctsAndKeepsResidualFilter(Database database) {
    SparkSession spark = ShopFixture.getDatabase(database).createSession();
    ExecutedQuery filterQuery =
        ExecutedQuery.of(
            spark, "SELECT id FROM customers WHERE name RLIKE '^(?=J)' AND since > '2025-05-01'");
    assertThat(filterQuery.formatRows()).containsExactly("2");
    assertThat(filterQuery.getFetchedRowCount()).isEqualTo(3);
    assertThat(filterQuery.getOnlyScan().getSql()).doesNotContain("city");

    ExecutedQuery supersetQuery =
        ExecutedQuery.of(
            spark, "SELECT id FROM customers WHERE (id = 1 AND name RLIKE '^(?=J)') OR id = 4");
    assertThat(supersetQuery.formatRows()).containsExactly("4");
    assertThat(supersetQuery.getFetchedRowCount()).isEqualTo(2);

    ExecutedQuery joinQuery =
        ExecutedQuery.of(
            spark,
            "SELECT o.id FROM customers c JOIN orders o ON c.id = o.customer WHERE c.name RLIKE '^(?=J)'");
    assertThat(joinQuery.formatRows()).containsExactly("3");
    assertThat(joinQuery.getOnlyScan().getSql()).contains(" JOIN ");

    ExecutedQuery aggregateQuery =
        ExecutedQuery.of(spark, "SELECT initcap(min(name)) FROM customers");
    assertThat(aggregateQuery.formatRows()).containsExactly("John");
    assertThat(aggregateQuery.getFetchedRowCount()).isOne();
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void failingPredicateIsNotPushedBelowResidualGuard(Database database) {
    ExecutedQuery executedQuery =
        ExecutedQuery.of(
            ShopFixture.getDatabase(database).createSession(),
            "SELECT id FROM orders WHERE string(items) NOT RLIKE '(?=1)' AND total / (items - 1) > 3");
    assertThat(executedQuery.formatRows()).containsExactly("1");
    assertThat(executedQuery.explain()).contains("the predicate can fail");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void correlatedTopNKeepsItsOrder(Database database) {
    String query =
        "SELECT id, (SELECT id FROM orders WHERE customer = c.id ORDER BY total %s, id LIMIT 1) FROM customers c";
    SparkSession spark = ShopFixture.getDatabase(database).createSession();
    for (String sql : List.of(query.formatted("ASC"), query.formatted("DESC"))) {
      assertThat(ExecutedQuery.of(spark, sql).formatRows())
          .containsExactlyInAnyOrderElementsOf(ShopFixture.getExpectedRows(sql));
    }
  }

  @Test
  void reordersJoinsToPushTablesOfSameSource() {
    SparkSession spark = ShopFixture.getDatabase(Database.POSTGRESQL).createSession();
    ShopFixture.getDatabase(Database.MARIADB).registerCatalog(spark, "other");
    ExecutedQuery executedQuery =
        ExecutedQuery.of(
            spark,
            "SELECT o.id FROM customers c JOIN other.customers m ON c.name = m.name JOIN orders o ON c.id = o.customer WHERE m.city = 'paris'"
                .replace(
                    "other.",
                    "other." + ShopFixture.getDatabase(Database.MARIADB).getSchemaName() + "."));
    assertThat(executedQuery.formatRows()).containsExactly("3");
    assertThat(executedQuery.scans())
        .hasSize(2)
        .filteredOn(scan -> scan.getSql().contains(" JOIN "))
        .hasSize(1);
  }

  @Test
  void pushesSubqueryCorrelatedWithLocalTableAndCountsEmptyGroupAsZero() {
    SparkSession spark = ShopFixture.getDatabase(Database.POSTGRESQL).createSession();
    ExecutedQuery countQuery =
        ExecutedQuery.of(
            spark,
            "SELECT r.id, (SELECT count(*) + 1 FROM orders WHERE customer = r.id) FROM range(1, 4) r");
    assertThat(countQuery.formatRows()).containsExactlyInAnyOrder("1|3", "2|2", "3|1");
    assertThat(countQuery.getOnlyScan().getSql()).contains("GROUP BY");
    ExecutedQuery existsQuery =
        ExecutedQuery.of(
            spark,
            "SELECT id FROM range(5) r WHERE EXISTS (SELECT 1 FROM orders WHERE customer = r.id AND total > 15)");
    assertThat(existsQuery.formatRows()).containsExactly("1");
    assertThat(existsQuery.getFetchedRowCount()).isOne();
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void doubleSumOverflowsToInfinityAsInSpark(Database database) {
    TestDatabase testDatabase =
        database.createDatabase(
            "CREATE TABLE huge (g int, x double precision); INSERT INTO huge VALUES (1, 1.5e308), (1, 1.5e308), (2, 0.5), (2, 2), (2, NULL), (3, NULL)");
    ExecutedQuery executedQuery =
        ExecutedQuery.of(
            testDatabase.createSession(), "SELECT g, sum(x), avg(x) FROM huge GROUP BY g");
    assertThat(executedQuery.formatRows())
        .containsExactlyInAnyOrder("1|Infinity|Infinity", "2|2.5|1.25", "3|null|null");
    assertThat(executedQuery.getFetchedRowCount()).isEqualTo(3);
  }

  @Test
  void pushesSampleUnlessRepeatable() {
    SparkSession spark =
        Database.POSTGRESQL
            .createDatabase("CREATE TABLE many AS SELECT n FROM generate_series(1, 3000) n")
            .createSession();
    ExecutedQuery sampleQuery =
        ExecutedQuery.of(spark, "SELECT n FROM many TABLESAMPLE (10 PERCENT)");
    assertThat(sampleQuery.getFetchedRowCount())
        .isEqualTo(sampleQuery.formatRows().size())
        .isBetween(150L, 450L);
    assertThat(
            ExecutedQuery.of(spark, "SELECT n FROM many TABLESAMPLE (10 PERCENT) REPEATABLE (1)")
                .getFetchedRowCount())
        .isEqualTo(3000);
  }
}
