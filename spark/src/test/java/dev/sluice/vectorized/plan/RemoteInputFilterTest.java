package dev.sluice.vectorized.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The dynamic filters that a fragment applies to its own remote inputs. */
class RemoteInputFilterTest extends NativePlanTestBase {
  private static final int CUSTOMER_COUNT = 20_000;

  private static TestDatabase postgres;
  private static TestDatabase mariaDb;

  @BeforeAll
  static void createDatabases() {
    postgres =
        Database.POSTGRESQL.createDatabase(
            """
            CREATE TABLE customers AS SELECT seq AS id, seq % 5 AS segment FROM generate_series(0, 19999) seq;
            CREATE TABLE selection AS SELECT seq * 3 AS id FROM generate_series(1, 10) seq;
            ANALYZE
            """);
    mariaDb =
        Database.MARIADB.createDatabase(
            """
            CREATE TABLE suppliers (id INT PRIMARY KEY, item INT) SELECT seq AS id, seq % 100 AS item FROM seq_0_to_1999;
            CREATE TABLE offers (id INT PRIMARY KEY, supplier INT) SELECT seq AS id, seq % 2000 AS supplier FROM seq_0_to_209999;
            ANALYZE TABLE suppliers, offers PERSISTENT FOR ALL
            """);
  }

  @BeforeEach
  void createRemoteViews() {
    postgres.registerCatalog(spark, "pg");
    mariaDb.registerCatalog(spark, "maria");
    spark.sql("CREATE OR REPLACE TEMP VIEW customers AS TABLE pg.public.customers");
    spark.sql(
        "CREATE OR REPLACE TEMP VIEW selected AS SELECT id, item FROM sales WHERE store = 's1' AND item = 8");
    for (String table : List.of("suppliers", "offers")) {
      spark.sql(
          "CREATE OR REPLACE TEMP VIEW %1$s AS TABLE maria.%2$s.%1$s"
              .formatted(table, mariaDb.name()));
    }
  }

  /** {@code selected} has 28 rows, of which 23 have the id of a customer. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          23 | SELECT s.id, segment FROM selected s JOIN customers c ON c.id = s.id
          23 | SELECT s.id, segment FROM selected s LEFT JOIN customers c ON c.id = s.id
          23 | SELECT s.id, segment FROM customers c RIGHT JOIN selected s ON c.id = s.id
          23 | SELECT segment FROM customers WHERE id IN (SELECT id FROM selected)
          23 | SELECT id FROM selected s WHERE NOT EXISTS (SELECT 1 FROM customers c WHERE c.id = s.id)
          23 | SELECT s.id, n FROM selected s JOIN (SELECT c.id, count(*) n FROM customers c JOIN sales ON sales.id = c.id GROUP BY 1) USING (id)
          25 | SELECT segment, sum(price) FROM customers c JOIN sales ON sales.item = c.id JOIN items i ON i.item = sales.item WHERE category = 'c1' GROUP BY 1
          """)
  void keysFilterRemoteScan(long expectedRowCount, String sql) {
    ExecutedQuery query = executeAndCompare(sql);

    assertThat(query.execution().optimizedPlan()).isInstanceOf(NativeRelation.class);
    assertThat(query.getFetchedRowCount()).isEqualTo(expectedRowCount);
    assertThat(query.explain()).containsPattern("Keys for id: .* sent");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT count(*) FROM customers c LEFT JOIN selected s ON c.id = s.id
          SELECT count(*) FROM customers c FULL JOIN selected s ON c.id = s.id
          SELECT count(*) FROM customers c WHERE NOT EXISTS (SELECT 1 FROM selected s WHERE c.id = s.id)
          SELECT count(*) FROM customers c WHERE segment = 0 OR EXISTS (SELECT 1 FROM selected s WHERE c.id = s.id)
          SELECT count(*) FROM customers c JOIN selected s ON c.id = s.id OR segment = s.item - 4
          SELECT n FROM (SELECT c.id, count(*) OVER (PARTITION BY segment) n FROM customers c JOIN sales USING (id)) JOIN selected USING (id)
          SELECT count(*) FROM (SELECT c.id FROM customers c JOIN sales USING (id) ORDER BY price, id LIMIT 5000) JOIN selected USING (id)
          SELECT count(*) FROM (SELECT min(c.id) id FROM customers c JOIN sales USING (id) GROUP BY day) JOIN selected USING (id)
          SELECT count(*) FROM (SELECT coalesce(c.id, 8) id FROM sales LEFT JOIN customers c USING (id)) JOIN selected USING (id)
          """)
  void rowsWithoutKeyAreFetchedIfTheyAffectResult(String sql) {
    ExecutedQuery query = executeAndCompare(sql);

    assertThat(getOnlyFragment(query).childInputs()).hasSize(1);
    assertThat(query.getFetchedRowCount()).isEqualTo(CUSTOMER_COUNT);
  }

  @Test
  void keysOfOneSourceFilterAnotherThroughDeltaTable() {
    ExecutedQuery query =
        executeAndCompare(
            """
            SELECT count(*), sum(supplier) FROM sales JOIN pg.public.selection s ON s.id = sales.id
            JOIN offers ON offers.id = sales.id
            """);

    assertThat(getOnlyFragment(query).childInputs()).hasSize(2);
    assertThat(query.getFetchedRowCount()).isEqualTo(10 + 10);
  }

  @Test
  void eachExecutionQueriesKeysAgain() {
    postgres.execute("CREATE TABLE changing AS SELECT 1 AS id; ANALYZE changing");
    Dataset<Row> query =
        spark.sql(
            "SELECT sum(supplier) FROM sales JOIN pg.public.changing USING (id) JOIN offers USING (id)");
    assertThat(ExecutedQuery.of(query).formatRows()).containsExactly("1");

    postgres.execute("UPDATE changing SET id = 7");

    ExecutedQuery secondRun = ExecutedQuery.of(query);
    assertThat(secondRun.formatRows()).containsExactly("7");
    assertThat(secondRun.getFetchedRowCount()).isEqualTo(1 + 1);
  }

  @Test
  void joinWithLookupForEachRowIsNativeWithTinyDeltaTable() {
    ExecutedQuery query =
        executeAndCompare(
            """
            SELECT count(*), sum(offers.id) FROM offers JOIN suppliers s ON s.id = supplier
            JOIN items ON items.item = s.item WHERE concat(category, items.item) = 'c15'
            """);

    assertThat(getOnlyFragment(query).childInputs()).hasSize(2);
    assertThat(query.getFetchedRowCount()).isEqualTo(20 + 20 * 105);
    assertThat(query.explain()).contains("the source would run an index lookup for each row");
  }

  @Test
  void equalScansAreFetchedOnce() {
    ExecutedQuery query =
        executeAndCompare(
            """
            SELECT count(*), sum(a.segment * b.segment) FROM sales
            JOIN customers a ON a.id = sales.id JOIN customers b ON b.id = sales.id + day
            """);

    assertThat(getOnlyFragment(query).childInputs()).hasSize(1);
    assertThat(query.getFetchedRowCount()).isEqualTo(CUSTOMER_COUNT);
  }

  @Test
  void tooManyKeysAreNotSent() {
    ExecutedQuery query =
        executeAndCompare(
            "SELECT sum(segment) FROM sales JOIN customers USING (id) WHERE length(store) = 2");

    assertThat(query.getFetchedRowCount()).isEqualTo(CUSTOMER_COUNT);
    assertThat(query.explain())
        .contains("Keys for id: not used, because the other side has more than");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1  | SELECT max(segment) FROM customers WHERE id = (SELECT max(day) FROM sales)
          23 | SELECT segment FROM customers c JOIN selected s ON c.id = s.id + 1
          5  | SELECT segment FROM customers JOIN (SELECT id FROM sales ORDER BY price, id LIMIT 5) USING (id)
          """)
  void sparkSendsKeysThatFragmentCannot(long expectedRowCount, String sql) {
    assertThat(executeAndCompare(sql).getFetchedRowCount()).isEqualTo(expectedRowCount);
  }
}
