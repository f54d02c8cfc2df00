package dev.sluice.system;

import java.util.List;
import java.util.function.LongFunction;

/** The soak test's queries, with their computed expected results. */
final class SoakWorkload {
  static final int ROW_COUNT = 20_000;

  record Query(List<String> statements, String expectedResult) {
    Query(String sql, String expectedResult) {
      this(List.of(sql), expectedResult);
    }
  }

  /**
   * Query factories for an ID from 10 to {@link #ROW_COUNT}. A lookahead filter prevents pushdown
   * of the operators above it.
   */
  static final List<LongFunction<Query>> READ_QUERIES =
      List.of(
          maxId -> createSumQuery(maxId, "pg.public.orders WHERE"),
          maxId ->
              createSumQuery(
                  maxId,
                  "pg.public.orders WITH ('numPartitions' 4) WHERE status RLIKE '(?=.)' AND"),
          maxId -> createSumQuery(maxId, "pg.public.slow WHERE status RLIKE '(?=.)' AND"),
          maxId -> createSumQuery(maxId, "my.shop.slow WHERE status RLIKE '(?=.)' AND"),
          maxId ->
              new Query(
                  "SELECT count(*), sum(o.id) FROM pg.public.orders o JOIN my.shop.customers c"
                      + " ON o.customer = c.id WHERE country = 'PT' AND o.id <= "
                      + maxId,
                  maxId / 10 + "|" + 10 * computeTriangularNumber(maxId / 10)),
          maxId ->
              new Query(
                  "SELECT count(*), sum(d.total) FROM lake.soak.orders d JOIN pg.public.orders p"
                      + " USING (id) WHERE p.total BETWEEN %d AND %d".formatted(maxId - 9, maxId),
                  "10|" + (computeTriangularNumber(maxId) - computeTriangularNumber(maxId - 10))),
          maxId ->
              new Query(
                  "SELECT total - id FROM pg.public.orders WITH ('numPartitions' 4)"
                      + " WHERE status RLIKE '(?=.)' LIMIT 1",
                  "0"),
          maxId ->
              new Query(
                  "SELECT count(DISTINCT id), sum(balance) FROM pg.public.accounts"
                      + " WITH ('numPartitions' 4, 'partitionColumn' 'balance') WHERE owner RLIKE '(?=.)'",
                  "1000|500500"));

  private SoakWorkload() {}

  static void createTables(SqlSession spark) {
    ShopSchema.POSTGRESQL.executeAsOwner(
        """
        CREATE VIEW slow AS SELECT * FROM orders WHERE id % 500 <> 0 OR pg_sleep(0.02) IS NOT NULL;
        CREATE TABLE accounts AS SELECT id, 'a' AS owner, id AS balance FROM generate_series(1, 1000) id\
        """);
    ShopSchema.MARIADB.executeAsOwner(
        """
        CREATE TABLE orders (id INT PRIMARY KEY) SELECT seq AS id, 'new' AS status FROM seq_1_to_20000;
        CREATE VIEW slow AS SELECT * FROM orders WHERE id % 500 <> 0 OR SLEEP(0.02) IS NOT NULL\
        """);
    spark.executeAll(
        "CREATE SCHEMA lake.soak",
        "CREATE TABLE lake.soak.orders AS SELECT * FROM pg.public.orders"
            + " WITH ('numPartitions' 10, 'partitionColumn' 'id')",
        "CREATE TABLE lake.soak.ledger AS SELECT id, total FROM pg.public.orders WHERE id <= 10");
  }

  /** Moves rows between the partitions of a partitioned read, and preserves their sum. */
  static void rotateBalances() {
    ShopSchema.POSTGRESQL.executeAsOwner(
        "UPDATE accounts SET balance = (balance + 336) % 1000 + 1");
  }

  /** Returns a MERGE and its verification query. Only one client may run it. */
  static Query createMergeQuery(long increment) {
    return new Query(
        List.of(
            "MERGE INTO lake.soak.ledger t USING (SELECT * FROM pg.public.orders WHERE id <= 10) s"
                + " ON t.id = s.id WHEN MATCHED THEN UPDATE SET total = s.total + "
                + increment,
            "SELECT count(*), sum(total) FROM lake.soak.ledger"),
        "10|" + (computeTriangularNumber(10) + 10 * increment));
  }

  private static Query createSumQuery(long maxId, String fromClause) {
    return new Query(
        "SELECT count(*), sum(id) FROM " + fromClause + " id <= " + maxId,
        maxId + "|" + computeTriangularNumber(maxId));
  }

  private static long computeTriangularNumber(long n) {
    return n * (n + 1) / 2;
  }
}
