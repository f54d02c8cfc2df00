package dev.sluice.connector.postgresql;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A pushed JSON function rejects exactly the documents that exceed the limits of Spark's parser.
 */
class JsonLimitsTest {
  private static TestDatabase database;

  /** Each document with an odd id is at a limit, and the next one exceeds it. */
  @BeforeAll
  static void createDocuments() {
    database =
        Database.POSTGRESQL.createDatabase(
            """
            CREATE TABLE documents AS
            SELECT 2 * kind - 1 + excess AS id, CAST('{"a": 7, "b": ' || value || '}' AS jsonb) AS document
            FROM generate_series(0, 1) excess, LATERAL (VALUES
              (1, '-1e' || 999 + excess),
              (2, '1e-' || 1000 + excess),
              (3, repeat('9', 500) || '.' || repeat('0', 500 + excess)),
              (10, '-1e-' || 1000 + excess),
              (4, repeat('[', 999 + excess) || '1' || repeat(']', 999 + excess)),
              (5, repeat('{"c":', 998 + excess) || '{}' || repeat('}', 998 + excess)),
              (6, '{"' || repeat('k', 50000 + excess) || '": 1}'),
              (7, '{"' || repeat('\\"', 50000 + excess) || '": 1}'),
              (8, '{"' || repeat(chr(128512), 25000) || repeat('k', excess) || '": 1}'),
              (9, repeat('"', 1 - excess) || repeat('1', 2000) || repeat('"', 1 - excess))
            ) documents(kind, value);
            INSERT INTO documents VALUES (0, NULL);
            CREATE TABLE strings AS
            SELECT 1 + excess AS id, jsonb_build_object('a', 7, 'b', repeat('x', 20000000 + excess)) AS document
            FROM generate_series(0, 1) excess\
            """);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "get_json_object(document, '$.a') = '7'",
        "get_json_object(document, '$.a') IN ('7', 'x')",
        "get_json_object(document, '$.a') <> 'x'",
        "get_json_object(document, '$.a') IS NOT NULL",
        "CAST(get_json_object(document, '$.a') AS INT) = 7",
        "try_parse_json(document):a::string = '7'",
        "try_parse_json(document):a::int = 7"
      })
  void returnsNullBeyondLimit(String predicate) {
    assertSelectedIds(
        "documents WHERE " + predicate, "1", "3", "5", "7", "9", "11", "13", "15", "17", "19");
  }

  @Test
  void checksOnlyDecodedStrings() {
    assertSelectedIds("strings WHERE get_json_object(document, '$.a') = '7'", "1", "2");
    assertSelectedIds("strings WHERE get_json_object(document, '$.b') IS NULL", "2");
    assertSelectedIds("strings WHERE try_parse_json(document):a::int = 7", "1");
  }

  @Test
  void parseJsonFailsBeyondLimit() {
    String sql = "SELECT sum(parse_json(document):a::int) FROM documents WHERE id IN (0, 1, %d)";
    for (SparkSession spark : List.of(database.createSession(), createSessionWithoutPushdown())) {
      assertThat(ExecutedQuery.of(spark, sql.formatted(3)).formatRows()).containsExactly("14");
      assertFailsWith(
          ErrorCondition.MALFORMED_RECORD_IN_PARSING,
          () -> ExecutedQuery.of(spark, sql.formatted(2)));
    }
  }

  private static void assertSelectedIds(String input, String... expectedIds) {
    String sql = "SELECT id FROM " + input;
    ExecutedQuery pushed = ExecutedQuery.of(database.createSession(), sql);

    assertThat(ExecutedQuery.of(createSessionWithoutPushdown(), sql).formatRows())
        .as("Spark's result")
        .containsExactlyInAnyOrder(expectedIds);
    assertThat(pushed.formatRows()).containsExactlyInAnyOrder(expectedIds);
    assertThat(pushed.isFullyPushed()).as(pushed.explain()).isTrue();
  }

  private static SparkSession createSessionWithoutPushdown() {
    SparkSession spark = database.createSession();
    spark.conf().set("spark.sluice.pushdown.enabled", "false");
    return spark;
  }
}
