package dev.sluice.lakehouse;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.env.SluiceEnv;
import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestSpark;
import dev.sluice.testing.TestStorage;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LakehouseJdbcTablesTest extends LakehouseTestBase {
  private static final String CANARY = "canary7Zq";
  private static final String USER = "lake_reader";
  private static final String LOGIN = "user '" + USER + "', password '" + CANARY + "'";

  private static TestDatabase database;

  @BeforeAll
  static void createDatabase() {
    database =
        Database.POSTGRESQL.createDatabase(
            "CREATE ROLE %s LOGIN PASSWORD '%s'".formatted(USER, CANARY));
  }

  @BeforeEach
  void populateDatabase() {
    database.execute(
        """
        DROP TABLE IF EXISTS orders;
        CREATE TABLE orders (id int, city varchar(10));
        INSERT INTO orders VALUES (1, 'Oslo'), (2, 'Oslo'), (4, 'Rome');
        GRANT ALL ON orders TO lake_reader
        """);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdbc", "org.apache.spark.sql.jdbc"})
  void persistsAcrossSessionsAndSupportsPushdown(String provider) {
    executeSql(formatCreate("T").replace("USING jdbc", "USING " + provider));
    executeSql("CREATE VIEW v AS SELECT id FROM t WHERE id > 1");

    spark = TestSpark.newSession(home);
    executeSql("USE lake");
    assertThat(
            queryRows("SELECT column_name FROM information_schema.columns WHERE table_name = 'T'"))
        .containsExactly("id", "city");
    ExecutedQuery sumQuery = ExecutedQuery.of(spark, "SELECT sum(lake.default.t.id) FROM t");
    assertThat(sumQuery.formatRows()).containsExactly("7");
    assertThat(sumQuery.getOnlyScan().getSql()).containsIgnoringCase("sum(");
    assertThat(sumQuery.execution().analyzed().toString()).contains("JDBCRelation(orders)");
    ExecutedQuery viewQuery = ExecutedQuery.of(spark, "SELECT sum(id) FROM v");
    assertThat(viewQuery.formatRows()).containsExactly("6");
    assertThat(viewQuery.getOnlyScan().getSql()).containsIgnoringCase("sum(");
    assertThat(queryRows("SELECT a.id, b.id FROM t a JOIN t b ON a.id = b.id + 2"))
        .containsExactly("4|2");
    assertThat(queryRows("DESCRIBE t")).containsExactly("id|int|null", "city|string|null");
    assertThat(queryRows("SHOW TABLES")).contains("default|T|false");
  }

  @Test
  void acceptsQualifiedProviderNameInSparkCatalog() {
    String name = "spark_catalog.default.long_provider";
    executeSql(formatCreate(name).replace("USING jdbc", "USING org.apache.spark.sql.jdbc"));
    ExecutedQuery sumQuery = ExecutedQuery.of(spark, "SELECT sum(id) FROM " + name);
    executeSql(formatCreate("t"));
    assertThat(spark.table("t").schema()).isEqualTo(spark.table(name).schema());
    assertThat(queryRows("DESCRIBE t")).containsExactly("id|int|null", "city|string|null");
    executeSql("DROP TABLE " + name);
    assertThat(sumQuery.formatRows()).containsExactly("7");
    assertThat(sumQuery.getOnlyScan().getSql()).containsIgnoringCase("sum(");
  }

  @Test
  void insertModifiesRemoteTableAndDropPreservesIt() throws IOException {
    executeSql(
        formatCreate("t"), "INSERT INTO t VALUES (8, 'Bern')", "INSERT INTO t (id) SELECT 16");
    assertThatThrownBy(() -> spark.table("t").write().mode("overwrite").saveAsTable("t"))
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContaining("is a JDBC table");
    assertThatThrownBy(() -> spark.table("t").write().insertInto("t"))
        .hasMessageContaining("does not support append");
    TestStorage.assumeLocalDisk();
    executeSql("ALTER TABLE t RENAME TO u");
    assertThat(queryRows("SELECT sum(id) FROM u")).containsExactly("31");

    executeSql("DROP TABLE u", "CREATE SCHEMA s", formatCreate("s.t"), "DROP SCHEMA s CASCADE");
    assertThat(queryRows("SHOW TABLES")).isEmpty();
    assertThat(database.queryLong("SELECT sum(id) FROM orders")).isEqualTo(31);
    assertThat(findFilesWithCanary(tempDirectory)).isEmpty();
  }

  @Test
  void overwriteReadsItsTargetThroughAnyName() {
    executeSql(
        formatCreate("t").replace("dbtable", "truncate true, dbtable"), formatCreate("twin"));
    executeSql("CREATE VIEW v AS FROM t");
    for (String name : List.of("T", "v", "twin")) {
      executeSql("INSERT OVERWRITE t SELECT id * 2, city FROM " + name);
    }
    assertThat(database.queryLong("SELECT sum(id) FROM orders")).isEqualTo(56);
    executeSql("INSERT OVERWRITE t SELECT (SELECT max(id) FROM t), 'Bern'");
    assertThat(queryRows("FROM t")).containsExactly("32|Bern");
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void overwriteDoesNotBlockOnSnapshotOfEarlierInsert() {
    executeSql(
        formatCreate("t").replace("dbtable", "truncate true, dbtable"),
        "CREATE TABLE total (n BIGINT)");

    executeSql(
        "FROM range(1) INSERT INTO total SELECT (SELECT sum(id) FROM t) INSERT OVERWRITE t SELECT 9, 'Bern'");

    assertThat(queryRows("FROM total, t")).containsExactly("7|9|Bern");
  }

  @Test
  void sharesNamespaceWithDeltaTablesAndViews() throws IOException {
    executeSql(formatCreate("t"), "CREATE VIEW v AS SELECT 1 n", "CREATE TABLE d (n INT)");
    for (String name : List.of("T", "v", "d")) {
      assertFails(formatCreate(name)).hasMessageContaining("ALREADY_EXISTS");
      executeSql(formatCreate("IF NOT EXISTS " + name));
    }
    assertFails("CREATE TABLE t (n INT)").hasMessageContaining("ALREADY_EXISTS");
    assertFails("CREATE OR REPLACE TABLE t (n INT)")
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContaining("is a JDBC table");
    assertFails("CREATE OR REPLACE VIEW t AS SELECT 1 n")
        .hasMessageContaining("EXPECT_VIEW_NOT_TABLE");
    assertFails("DROP VIEW t").hasMessageContaining("Use DROP TABLE");
    assertThat(findFilesWithCanary(tempDirectory)).hasSize(1);
  }

  @Test
  void detectsNewDefinitionAndNewColumns() {
    executeSql(formatCreate("t (id INT, city STRING)"));
    assertThat(spark.table("t").columns()).hasSize(2);
    database.execute("ALTER TABLE orders ADD note text");
    executeSql("REFRESH TABLE t");
    assertThat(spark.table("t").columns()).hasSize(3);
    executeSql("DROP TABLE t", formatCreate("t").replace("'orders'", "'(SELECT 5 AS n)' || ' q'"));
    assertThat(queryRows("FROM t")).containsExactly("5");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void storesCredentialsInSingleOwnerOnlyFile(boolean isLoginInUrl) throws IOException {
    String createStatement =
        isLoginInUrl ? formatCreateWithLoginInUrl(database.getUrl()) : formatCreate("t");
    assertThat(queryRows("EXPLAIN EXTENDED " + createStatement).toString()).doesNotContain(CANARY);
    assertThat(spark.sql(createStatement).queryExecution().toString()).doesNotContain(CANARY);
    for (String statement :
        List.of(
            "DESCRIBE EXTENDED t",
            "SHOW CREATE TABLE t",
            "SHOW TBLPROPERTIES t",
            "EXPLAIN EXTENDED SELECT * FROM t",
            "EXPLAIN EXTENDED INSERT INTO t VALUES (1, 'a')")) {
      assertThat(queryRows(statement).toString())
          .as(statement)
          .contains("orders")
          .doesNotContain(CANARY);
    }
    assertThat(findFilesWithCanary(root)).isEmpty();
    List<Path> files = findFilesWithCanary(home);
    assertThat(files).hasSize(1);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(files.get(0))))
        .isEqualTo("rw-------");

    spark = TestSpark.newSession(tempDirectory.resolve("another home"));
    executeSql(TestStorage.formatCreateCatalog("shared", root), "USE shared");
    assertFails("FROM t")
        .satisfies(hasCondition(ErrorCondition.SECRET_NOT_FOUND))
        .hasMessageContaining("another home");
    executeSql("DROP TABLE t");
    assertThat(queryRows("SHOW TABLES")).isEmpty();
  }

  @Test
  void failedCreateNeitherDisplaysNorStoresCredentials() throws IOException {
    assertFailsWithoutCredentials(
        formatCreate("t").replace("'orders'", "'missing'"), "does not exist");
    assertFailsWithoutCredentials(
        formatCreate("t").replace("dbtable", ", dbtable"), "PARSE_SYNTAX_ERROR");
    assertFailsWithoutCredentials(
        formatCreate("t").replace("'orders'", "nothing()"), "Cannot create");
    assertFailsWithoutCredentials(formatCreate("t").replace("'orders'", "NULL"), "NULL");
    assertFailsWithoutCredentials(formatCreate("t (n INT)"), "id:int");
    assertFailsWithoutCredentials(
        formatCreate("t") + " LOCATION 'elsewhere'",
        "INVALID_TABLE_DEFINITION",
        "Only columns, OPTIONS and COMMENT");
    assertFailsWithoutCredentials(
        formatCreate("t") + " AS SELECT 1 n", "without REPLACE or AS SELECT");
    assertFailsWithoutCredentials(
        formatCreateWithLoginInUrl(database.getUrl() + "_missing"), "does not exist");
    assertFailsWithoutCredentials(formatCreateWithLoginInUrl("jdbc:unknown:x"), "Cannot create");
    assertThat(queryRows("SHOW TABLES")).isEmpty();
    assertThat(findFilesWithCanary(tempDirectory)).isEmpty();
  }

  @Test
  void redactsCredentialsInLoginFailure() {
    executeSql(formatCreateWithLoginInUrl(database.getUrl()), "DESCRIBE t");
    database.execute("ALTER ROLE lake_reader NOLOGIN");
    // NOLOGIN does not affect a connection that an earlier test left in the pool.
    SluiceEnv.get().getConnectionPool().closeAllIdleConnections();
    try {
      assertFailsWithoutCredentials("INSERT INTO t VALUES (1, 'a')", "not permitted to log in");
      assertFailsWithoutCredentials("FROM t", "not permitted to log in");
      executeSql("DROP TABLE t");
    } finally {
      database.execute("ALTER ROLE lake_reader LOGIN");
    }
  }

  @Test
  void readsFormatVersion1() throws IOException {
    String id = "00000000-0000-0000-0000-000000000001";
    Files.writeString(
        Files.createDirectories(root.resolve("default/t")).resolve("_jdbc.json"),
        """
        {"formatVersion": 1, "id": "%s", "hasCredentials": true, "comment": "",
         "options": {"url": "jdbc:edited:x", "password": "*****", "dbtable": "orders"}}
        """
            .formatted(id));
    Files.writeString(
        Files.createDirectories(home.resolve("jdbc-tables")).resolve(id + ".properties"),
        "formatVersion=1\noption.url=%s\noption.user=%s\noption.password=%s\noption.dbtable=orders"
            .formatted(database.getUrl(), USER, CANARY));
    assertThat(queryRows("SELECT count(*) FROM t")).containsExactly("3");
  }

  private static String formatCreate(String name) {
    return formatStatement(name, database.getUrl(), LOGIN + ", ");
  }

  private static String formatCreateWithLoginInUrl(String url) {
    return formatStatement("t", url + "?user=" + USER + "&password=" + CANARY, "");
  }

  private static String formatStatement(String name, String url, String login) {
    return "CREATE TABLE %s USING jdbc OPTIONS (driver 'org.postgresql.Driver', url '%s', %sdbtable 'orders')"
        .formatted(name, url, login);
  }

  private void assertFailsWithoutCredentials(String sql, String... expectedTexts) {
    StringWriter trace = new StringWriter();
    catchThrowable(() -> queryRows(sql)).printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).contains(expectedTexts).doesNotContain(CANARY);
  }

  private static List<Path> findFilesWithCanary(Path directory) throws IOException {
    List<Path> matchingFiles = new ArrayList<>();
    try (Stream<Path> paths = Files.walk(directory)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        if (Files.readString(file, StandardCharsets.ISO_8859_1).contains(CANARY)) {
          matchingFiles.add(file);
        }
      }
    }
    return matchingFiles;
  }
}
