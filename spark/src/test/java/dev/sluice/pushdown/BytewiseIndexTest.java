package dev.sluice.pushdown;

import static dev.sluice.pushdown.AggregateFixture.assertSparkResult;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A plain index serves text whose collation sorts by code point. */
class BytewiseIndexTest {
  private static final String ROWS =
      """
      INSERT INTO users SELECT concat('user', seq), 'b' FROM %s;
      INSERT INTO users VALUES ('Zoe', 'a'), ('éa', 'B'), ('～', 'c'), ('😀', 'd'), ('user7 ', 'e'), (NULL, 'f');
      CREATE INDEX by_email ON users (email);
      """;
  private static final List<String> RANGE_QUERIES =
      List.of(
          "SELECT min(email), max(email) FROM users",
          "SELECT email FROM users WHERE email > 'user999'");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          in_libc    | LOCALE_PROVIDER libc LOCALE 'C.UTF-8'    | "default"
          in_builtin | LOCALE_PROVIDER builtin LOCALE 'C.UTF-8' | "default"
          in_posix   | LOCALE_PROVIDER libc LOCALE 'POSIX'      | "default"
          in_column  | LOCALE_PROVIDER icu ICU_LOCALE 'en-US'   | pg_c_utf8
          """)
  void postgresqlUsesPlainIndex(String name, String locale, String collation) throws SQLException {
    Database type = Database.POSTGRESQL;
    new TestDatabase(type, type.getServer(), "postgres")
        .execute("CREATE DATABASE %s TEMPLATE template0 %s".formatted(name, locale));
    TestDatabase database = new TestDatabase(type, type.getServer(), name);
    database.execute(
        "CREATE TABLE users (email text COLLATE %s, other text COLLATE \"POSIX\");"
                .formatted(collation)
            + ROWS.formatted(type.getSequenceSql(1, 9_000))
            + "ANALYZE");
    assertUsesIndex(database, RANGE_QUERIES);
    assertUsesIndex(
        database,
        List.of(
            "SELECT email FROM users ORDER BY email LIMIT 2",
            "SELECT email FROM users ORDER BY email DESC LIMIT 3"));
    String mixedSql =
        "SELECT min(email) < max(other), max(concat(email, other)), count_if(email < other) FROM users";
    assertThat(assertSparkResult(database.createSession(), mixedSql).isFullyPushed()).isTrue();
  }

  @Test
  void mariaDbUsesPlainIndex() throws SQLException {
    Database type = Database.MARIADB;
    assertUsesIndex(
        type.createDatabase(
            "CREATE TABLE users (email varchar(20) COLLATE utf8mb4_nopad_bin, other text);"
                + ROWS.formatted(type.getSequenceSql(1, 9_000))
                + "ANALYZE TABLE users"),
        RANGE_QUERIES);
  }

  private static void assertUsesIndex(TestDatabase database, List<String> queries)
      throws SQLException {
    for (String sql : queries) {
      String remoteSql = assertSparkResult(database.createSession(), sql).getOnlyScan().getSql();
      try (Connection connection = database.server().connect(database.name())) {
        boolean isPostgresql = database.type() == Database.POSTGRESQL;
        String plan =
            JdbcQueryRunner.queryStrings(
                    connection, (isPostgresql ? "EXPLAIN " : "EXPLAIN FORMAT=JSON ") + remoteSql)
                .toString();
        assertThat(plan)
            .as(remoteSql)
            .containsPattern(isPostgresql ? "by_email" : "\"range\"|optimized away")
            .doesNotContain("Seq Scan");
      }
    }
  }
}
