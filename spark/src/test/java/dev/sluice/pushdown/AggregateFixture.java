package dev.sluice.pushdown;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** A table of 6,000 sales at each source, and a comparison with Spark's result for all its rows. */
final class AggregateFixture {
  static final int ROW_COUNT = 6_000;

  private static final Map<Database, TestDatabase> DATABASES = new EnumMap<>(Database.class);

  private static TestDatabase largeDatabase;

  private AggregateFixture() {}

  /**
   * Returns a PostgreSQL database whose table {@code t} is large enough for every cost-based
   * choice.
   */
  static TestDatabase getLargeDatabase() {
    if (largeDatabase == null) {
      largeDatabase =
          Database.POSTGRESQL.createDatabase(
              """
              CREATE TABLE t AS SELECT n, n % 5 AS digit, 'kind ' || n % 7 AS kind FROM generate_series(1, 320000) n;
              CREATE VIEW v AS TABLE t; ANALYZE
              """);
    }
    return largeDatabase;
  }

  static TestDatabase getDatabase(Database database) {
    return DATABASES.computeIfAbsent(database, AggregateFixture::createTables);
  }

  /** The cities differ only in case, accents and trailing spaces. */
  private static TestDatabase createTables(Database database) {
    return database.createDatabase(
        """
        CREATE TABLE sales (id int PRIMARY KEY, city varchar(20), code varchar(20), quantity int,
          amount decimal(12,2), wide decimal(38,18), score double precision, weight double precision);
        INSERT INTO sales SELECT seq,
          CASE seq %% 7 WHEN 0 THEN 'malmö' WHEN 1 THEN 'MALMÖ' WHEN 2 THEN 'malmo' WHEN 3 THEN 'malmo ' WHEN 4 THEN 'oslo' WHEN 5 THEN 'Oslo' END,
          concat('c', seq), nullif(seq * 11 %% 6, 5), seq * 7919 %% 10007 * 0.01, seq * 0.125,
          CASE WHEN seq %% 11 > 0 THEN sqrt(seq * 31 %% 6007) END, sin(seq) + seq %% 3
        FROM %s;
        CREATE TABLE cities (name varchar(20), country varchar(20));
        INSERT INTO cities VALUES ('Malmö', 'SE'), ('OSLO', 'NO'), ('oslo', 'US'), ('Bergen', 'NO');
        ANALYZE %s sales, cities
        """
            .formatted(
                database.getSequenceSql(1, ROW_COUNT),
                database == Database.POSTGRESQL ? "" : "TABLE"));
  }

  static ExecutedQuery assertSparkResult(Database database, String sql) {
    return assertSparkResult(getDatabase(database).createSession(), sql);
  }

  /** Executes {@code sql}, and asserts that its rows are those without pushdown. */
  static ExecutedQuery assertSparkResult(SparkSession spark, String sql) {
    // Compiling the generated code would take longer than these queries.
    spark.conf().set("spark.sql.codegen.wholeStage", false);
    spark.conf().set("spark.sluice.pushdown.enabled", false);
    List<String> expectedRows = ExecutedQuery.of(spark, sql).formatRows();
    spark.conf().set("spark.sluice.pushdown.enabled", true);
    ExecutedQuery query = ExecutedQuery.of(spark, sql);
    assertThat(query.formatRows()).as(sql).containsExactlyInAnyOrderElementsOf(expectedRows);
    return query;
  }

  /**
   * As {@link #assertSparkResult}, and asserts that at most {@code maxRowCount} rows are fetched.
   */
  static void assertFetchesAtMost(long maxRowCount, Database database, String... queries) {
    for (String sql : queries) {
      ExecutedQuery query = assertSparkResult(database, sql);
      assertThat(query.getFetchedRowCount()).as(query::explain).isLessThanOrEqualTo(maxRowCount);
    }
  }
}
