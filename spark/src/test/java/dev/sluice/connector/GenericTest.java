package dev.sluice.connector;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The type {@code jdbc}, on embedded databases whose drivers are loaded in isolation. */
class GenericTest extends SparkSessionTestBase {
  private static final String H2_URL = "jdbc:h2:mem:generic;DB_CLOSE_DELAY=-1;IGNORECASE=TRUE";

  @BeforeAll
  static void loadTables() throws SQLException {
    try (Connection connection = TestDrivers.connect("h2", H2_URL)) {
      DialectTestSuite.loadTables(connection, "", DialectTestSuite.TableLoader.STANDARD);
    }
  }

  private static SparkSession createSession(String jar, String url) {
    SparkSession session =
        TestDrivers.createSession("url", url, "driver_path", TestDrivers.getJarPath(jar));
    session.sql("USE db");
    return session;
  }

  @Test
  void passesDialectSuiteOnCaseInsensitiveH2() throws IOException {
    new DialectTestSuite(createSession("h2", H2_URL), false).runSuite("jdbc-h2");
  }

  @Test
  @Tag("thrift")
  void passesCheckCatalogOnH2() {
    assertThat(CheckCatalogTest.findMismatchedRules(createSession("h2", H2_URL), "PUBLIC"))
        .isEmpty();
  }

  @Test
  void passesDialectSuiteOnPadSpaceHsqldb() throws IOException, SQLException {
    String url = "jdbc:hsqldb:mem:generic";
    try (Connection connection = TestDrivers.connect("hsqldb", url)) {
      DialectTestSuite.loadTables(connection, "", DialectTestSuite.TableLoader.STANDARD);
    }
    new DialectTestSuite(createSession("hsqldb", url), false).runSuite("jdbc-hsqldb");
  }

  @Test
  void readsUnenforcedSqliteTypesExactlyOrFails() throws SQLException {
    String url = "jdbc:sqlite:" + tempDirectory.resolve("shop.db");
    try (Connection connection = TestDrivers.connect("sqlite", url)) {
      JdbcQueryRunner.execute(
          connection,
          "CREATE TABLE t (id INT, price DECIMAL(5,2), name TEXT COLLATE NOCASE, at DATETIME, odd INT)");
      JdbcQueryRunner.execute(
          connection,
          "INSERT INTO t VALUES (5000000000, 1.004, 'a', '2025-03-30 02:30:00', 1.5), (2, 1.004, 'A', NULL, 1)");
    }
    SparkSession session = createSession("sqlite", url);
    assertThat(TestSpark.collectRows(session, "SHOW TABLES")).contains("main|t|false");
    ExecutedQuery executedQuery =
        ExecutedQuery.of(session, "SELECT id, at FROM t WHERE price = 1 AND name = 'a' AND id > 2");
    assertThat(executedQuery.formatRows()).containsExactly("5000000000|2025-03-30 02:30:00");
    assertThat(executedQuery.getFetchedRowCount()).isOne();
    assertThat(ExecutedQuery.of(session, "SELECT sum(price) FROM t").formatRows())
        .containsExactly("2.00");
    assertThatThrownBy(() -> ExecutedQuery.of(session, "SELECT odd FROM t"))
        .satisfies(hasCondition(ErrorCondition.CAST_OVERFLOW))
        .hasMessageContaining("Column odd of db.main.t")
        .hasMessageContaining("customSchema");
    assertThat(
            ExecutedQuery.of(session, "SELECT odd FROM t WITH ('customSchema' 'odd STRING')")
                .formatRows())
        .containsExactly("1.5", "1");
  }

  @Test
  void findsDriverInHomeDirectoryWithoutRestart() throws IOException, SQLException {
    String url = "jdbc:h2:" + tempDirectory.resolve("shop");
    try (Connection connection = TestDrivers.connect("h2", url)) {
      DialectTestSuite.loadTables(connection, "", DialectTestSuite.TableLoader.STANDARD);
    }
    executeSql(
        "CREATE CONNECTION c TYPE jdbc OPTIONS (url '" + url + "')",
        "CREATE FOREIGN CATALOG c USING CONNECTION c");
    assertFails("SELECT * FROM c.public.kinds")
        .satisfies(hasCondition(ErrorCondition.DRIVER_NOT_FOUND))
        .hasMessageContaining("jdbc:h2:")
        .hasMessageContaining("drivers directory");
    Files.copy(
        Path.of(TestDrivers.getJarPath("h2")),
        Files.createDirectories(home.resolve("drivers")).resolve("h2.jar"));
    assertThat(queryRows("SELECT count(*) FROM c.public.KINDS")).containsExactly("4");
    assertThat(queryRows("SHOW TABLES IN c.public")).contains("PUBLIC|订单ação|false");
    assertFails("SELECT * FROM c.public.absent").hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
    assertThat(
            queryRows(
                "SELECT n FROM remote_query('c', query => 'select count(*) as n from \"kinds\" -- (;')"))
        .containsExactly("4");
    assertFails(
            "SELECT * FROM remote_query('c', query => 'select 1) a; drop table \"kinds\"; select * from (select 1')")
        .satisfies(hasCondition(ErrorCondition.INVALID_QUERY));
  }

  @Test
  void describesDefinitionFromJdbcMetadata() throws SQLException {
    String url = "jdbc:h2:mem:definitions;DB_CLOSE_DELAY=-1";
    try (Connection connection = TestDrivers.connect("h2", url)) {
      connection
          .createStatement()
          .execute(
              """
              CREATE TABLE p (a INT, b INT, CONSTRAINT pk PRIMARY KEY (b, a)); CREATE TABLE cx1 (other INT);
              CREATE TABLE c_1 (a INT NOT NULL, b INT, price NUMERIC(9,2), CONSTRAINT fk FOREIGN KEY (b, a) REFERENCES p (b, a));
              COMMENT ON TABLE c_1 IS 'lines'; CREATE UNIQUE INDEX by_price ON c_1 (price, a); CREATE VIEW v AS SELECT a FROM p
              """);
    }
    SparkSession session = createSession("h2", url);

    assertThat(TestSpark.collectRows(session, "DESCRIBE EXTENDED c_1"))
        .containsSubsequence(
            "Type|TABLE|",
            "Comment|lines|",
            "A|INTEGER|NOT NULL",
            "PRICE|NUMERIC(9,2)|NULL",
            "FK|FOREIGN KEY (B, A) REFERENCES PUBLIC.P (B, A)|",
            "BY_PRICE|UNIQUE INDEX (PRICE, A)|")
        .noneMatch(row -> row.startsWith("OTHER"));
    assertThat(TestSpark.collectRows(session, "DESCRIBE EXTENDED p"))
        .contains("PK|PRIMARY KEY (B, A)|");
    assertThat(TestSpark.collectRows(session, "SHOW VIEWS")).containsExactly("PUBLIC|V|false");
  }

  @Test
  void readsTimestampAsStringWithSmallFetchSize() {
    ExecutedQuery executedQuery =
        ExecutedQuery.of(
            createSession("h2", H2_URL),
            "SELECT seen FROM items WITH ('customSchema' 'seen STRING', 'fetchSize' 1) WHERE id < 3");
    assertThat(executedQuery.formatRows())
        .containsExactly("2025-03-30 02:30:00.000001", "2025-03-30 02:30:00.000002");
  }

  @Test
  void comparesComputedMariaDbDecimalAtFetchedScale() {
    SparkSession session =
        Database.MARIADB
            .createDatabase(
                "CREATE TABLE line (id INT, total INT, qty INT); INSERT INTO line VALUES (1, 10, 3), (2, 8, 2);"
                    + "CREATE VIEW priced AS SELECT id, total / qty AS unit_price FROM line")
            .createSession("type", "jdbc", "sslMode", "disable");

    assertThat(
            ExecutedQuery.of(session, "SELECT id FROM priced WHERE unit_price IN (3.3333, 4)")
                .formatRows())
        .containsExactly("1", "2");
  }
}
