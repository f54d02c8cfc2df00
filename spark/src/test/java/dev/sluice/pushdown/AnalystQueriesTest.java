package dev.sluice.pushdown;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Everyday queries outside UTC are pushed down whole, and can use the source's indexes. */
class AnalystQueriesTest {
  private static final String ROWS =
      """
      (1, '2024-11-01 03:30:00', '2024-11-08 04:00:00', '2024-11-01', '950', 'ANDER', 'Ann@One.example', 90, 0.5, '{"channel": "web", "geo": {"c": "DE"}}'),
      (2, '2024-11-03 06:30:00', '2024-11-10 06:31:00', '2024-11-30', ' 42', 'Baker', 'ann@one.example', 80, 2, '{"channel": "app", "geo": {"c": 1.50}}'),
      (3, '2025-01-01 04:59:59', NULL, '2025-01-01', '7', 'ander', '\u212Aim@two.example', NULL, 1, '{"channel": null}')\
      """;

  private static final String COLUMNS =
      "id int PRIMARY KEY, created %1$s, delivered %1$s, due date, code varchar(9), name varchar(20), email varchar(30), score float8, weight float8, payload %2$s";

  private static final Map<Database, TestDatabase> DATABASES = new EnumMap<>(Database.class);

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '`',
      textBlock =
          """
          both       => SELECT date_trunc('month', created), count(*) FROM orders GROUP BY 1 ORDER BY 1 => 2024-10-01 00:00:00|1; 2024-11-01 00:00:00|1; 2024-12-01 00:00:00|1
          both       => SELECT max(to_date(created)), max(year(created)) FROM orders => 2024-12-31|2024
          both       => SELECT date_format(due, 'yyyy-MM'), count(*) FROM orders GROUP BY 1 ORDER BY 1 => 2024-11|2; 2025-01|1
          both       => SELECT sum(timestampdiff(HOUR, created, delivered)) FROM orders => 335
          both       => SELECT id FROM orders WHERE delivered > created + INTERVAL 7 DAYS => 2
          postgresql => SELECT get_json_object(payload, '$.channel'), count(*) FROM orders GROUP BY 1 ORDER BY 1 => null|1; app|1; web|1
          postgresql => SELECT parse_json(payload):geo.c::string FROM orders ORDER BY 1 LIMIT 3 => null; 1.5; DE
          postgresql => SELECT try_cast(k AS INT) FROM (SELECT greatest(code, '8') k FROM orders GROUP BY 1) ORDER BY 1 => 8; 950
          postgresql => SELECT sum(score * weight) FROM orders => 205.0
          both       => SELECT id FROM orders WHERE score * 1.19 > 100 => 1
          both       => SELECT id FROM orders WHERE CAST(code AS INT) > 900 => 1
          both       => SELECT id FROM orders WHERE code = 42 => 2
          both       => SELECT id FROM orders WHERE name RLIKE '^A.*ER$' => 1
          both       => SELECT count(DISTINCT regexp_extract(email, '@(.+)$', 1)) FROM orders => 3
          both       => SELECT max(concat_ws('/', split_part(email, '@', 2), name)) FROM orders => two.example/ander
          postgresql => SELECT lower(name), count(*) FROM orders GROUP BY 1 ORDER BY 1 => ander|2; baker|1
          postgresql => SELECT a.id, b.id FROM orders a JOIN orders b ON lower(a.email) = lower(b.email) AND a.id < b.id => 1|2
          postgresql => SELECT id FROM orders WHERE array_contains(tags, 'gift') => 2
          """)
  void pushesDownWholeQuery(String sources, String sql, String expectedRows) {
    for (Database database :
        sources.equals("both") ? Database.getDefaults() : List.of(Database.POSTGRESQL)) {
      ExecutedQuery query = ExecutedQuery.of(createSession(database), sql);

      assertThat(query.formatRows()).as(database.name()).containsExactly(expectedRows.split("; "));
      assertThat(query.isFullyPushed()).as(query.explain()).isTrue();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          year(created) = 2024 AND to_date(created) = '2024-10-31' | 1 | by_created
          date_trunc('month', created) = '2024-11-01'              | 2 | by_created
          date_format(created, 'yyyy-MM') = '2024-12'              | 3 | by_created
          lower(email) = 'kim@two.example'                         | 3 | by_email
          get_json_object(payload, '$.channel') = 'web'            | 1 | by_channel
          array_contains(tags, 'gift')                             | 2 | by_tags
          """)
  void usesIndexOfPostgresql(String predicate, String expectedId, String expectedIndex)
      throws SQLException {
    ExecutedQuery query =
        ExecutedQuery.of(
            createSession(Database.POSTGRESQL), "SELECT id FROM orders WHERE " + predicate);

    assertThat(query.formatRows()).containsExactly(expectedId);
    TestDatabase database = DATABASES.get(Database.POSTGRESQL);
    try (Connection connection = database.server().connect(database.name())) {
      JdbcQueryRunner.execute(connection, "SET enable_seqscan = off");
      assertThat(
              String.join(
                  "\n",
                  JdbcQueryRunner.queryStrings(
                      connection, "EXPLAIN " + query.getOnlyScan().getSql())))
          .contains(expectedIndex, "Index Cond");
    }
  }

  @Test
  void convertsJsonToTextAfterTopN() {
    ExecutedQuery query =
        ExecutedQuery.of(
            createSession(Database.POSTGRESQL),
            "SELECT id, payload FROM orders ORDER BY score LIMIT 2");

    assertThat(query.formatRows())
        .containsExactly(
            "3|{\"channel\": null}", "2|{\"geo\": {\"c\": 1.50}, \"channel\": \"app\"}");
    assertThat(query.getOnlyScan().getSql())
        .containsPattern("\"payload\"::text.* FROM \\(.* LIMIT 2\\)");
  }

  @Test
  void disablesJitForLongExpressions() {
    SparkSession spark = createSession(Database.POSTGRESQL);
    DATABASES
        .get(Database.POSTGRESQL)
        .execute("CREATE VIEW settings AS SELECT current_setting('jit') AS jit, now() AS created");

    assertThat(ExecutedQuery.of(spark, "SELECT jit FROM settings").formatRows())
        .containsExactly("on");
    assertThat(
            ExecutedQuery.of(spark, "SELECT jit FROM settings WHERE hour(created) < 24")
                .formatRows())
        .containsExactly("off");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  void convertsTimeZoneInFilterOfMaterializedView(Database database) {
    SparkSession spark = createSession(database);
    DATABASES
        .get(database)
        .execute("CREATE ALGORITHM = TEMPTABLE VIEW copies AS SELECT id, created FROM orders");

    ExecutedQuery query = ExecutedQuery.of(spark, "SELECT id FROM copies WHERE hour(created) = 23");

    assertThat(query.formatRows()).containsExactlyInAnyOrder("1", "3");
    assertThat(query.isFullyPushed()).isTrue();
  }

  @Test
  void groupsAndSortsTimestampsOfForeignTable() {
    SparkSession spark = createSession(Database.POSTGRESQL);
    TestDatabase database = DATABASES.get(Database.POSTGRESQL);
    database.createLoopbackServer();
    database.execute(
        "CREATE FOREIGN TABLE remote_orders (created timestamptz NOT NULL) SERVER loopback OPTIONS (table_name 'orders')");

    ExecutedQuery query =
        ExecutedQuery.of(
            spark,
            "SELECT * FROM (SELECT DISTINCT created FROM remote_orders ORDER BY created DESC NULLS FIRST LIMIT 1) WHERE created IS NOT NULL");

    assertThat(query.formatRows()).containsExactly("2024-12-31 23:59:59");
    assertThat(query.isFullyPushed()).isTrue();
  }

  @Test
  void searchesJsonTextForTheConstant() {
    ExecutedQuery query =
        ExecutedQuery.of(
            createSession(Database.MARIADB),
            "SELECT id FROM orders WHERE get_json_object(payload, '$.geo.c') = 'DE'");

    assertThat(query.formatRows()).containsExactly("1");
    assertThat(query.getFetchedRowCount()).isEqualTo(1);
  }

  private static SparkSession createSession(Database database) {
    SparkSession spark =
        DATABASES.computeIfAbsent(database, AnalystQueriesTest::createDatabase).createSession();
    spark.conf().set("spark.sql.session.timeZone", "America/New_York");
    return spark;
  }

  private static TestDatabase createDatabase(Database database) {
    if (database != Database.POSTGRESQL) {
      return database.createDatabase(
          "SET time_zone = '+00:00'; CREATE TABLE orders (%s); INSERT INTO orders VALUES %s"
              .formatted(COLUMNS.formatted("timestamp NULL", "json"), ROWS));
    }
    return database.createDatabase(
        """
        SET TimeZone = 'UTC'; CREATE TABLE orders (%s, tags text[]); INSERT INTO orders VALUES %s;
        UPDATE orders SET tags = '{new,gift}' WHERE id = 2;
        CREATE INDEX by_created ON orders (created); CREATE INDEX by_email ON orders (lower(email));
        CREATE INDEX by_channel ON orders ((payload ->> 'channel')); CREATE INDEX by_tags ON orders USING gin (tags)\
        """
            .formatted(COLUMNS.formatted("timestamptz", "jsonb"), ROWS));
  }
}
