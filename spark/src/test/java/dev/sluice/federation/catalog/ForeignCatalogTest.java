package dev.sluice.federation.catalog;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.testing.Database;
import dev.sluice.testing.ErrorAssertions;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ForeignCatalogTest {
  private static final String CREATE_TABLES =
      "CREATE TABLE `Orders` (id int, `订单` varchar(9)); INSERT INTO `Orders` VALUES (1, 'ação'); CREATE VIEW recent AS SELECT id FROM `Orders`";

  private static TestDatabase createShopDatabase(Database database) {
    return database.createDatabase(
        database != Database.POSTGRESQL
            ? "ALTER DATABASE CHARACTER SET utf8mb4; " + CREATE_TABLES
            : CREATE_TABLES.replace('`', '"'));
  }

  @ParameterizedTest
  @EnumSource(Database.class)
  void resolvesNamesInStoredCatalogCaseInsensitively(Database database, @TempDir Path home) {
    TestDatabase shop = createShopDatabase(database);
    SparkSession spark = TestSpark.newSession(home);
    spark.sql(shop.formatCreateConnection("shop"));
    spark.sql(
        "CREATE FOREIGN CATALOG f USING CONNECTION shop OPTIONS (database '" + shop.name() + "')");
    assertThat(TestSpark.collectRows(spark, "SHOW SCHEMAS IN f")).contains(shop.getSchemaName());
    spark.sql("USE f");
    assertThat(TestSpark.collectRows(spark, "SHOW TABLES"))
        .containsExactly(
            shop.getSchemaName() + "|Orders|false", shop.getSchemaName() + "|recent|false");
    assertThat(TestSpark.collectRows(spark, "DESCRIBE orders"))
        .containsExactly("id|int|null", "订单|string|null");
    assertThat(
            TestSpark.collectRows(
                spark,
                "SELECT ID FROM F."
                    + shop.getSchemaName().toUpperCase(Locale.ROOT)
                    + ".ORDERS WHERE `订单` = 'ação'"))
        .containsExactly("1");
    assertThatThrownBy(() -> spark.sql("SELECT * FROM absent"))
        .hasMessageContainingAll("TABLE_OR_VIEW_NOT_FOUND", "absent");
    assertThatThrownBy(() -> spark.sql("USE f.absent"))
        .hasMessageContainingAll("SCHEMA_NOT_FOUND", "absent");
  }

  @ParameterizedTest
  @EnumSource(Database.class)
  void nextStatementDetectsSchemaChange(Database database) {
    TestDatabase remote =
        database.createDatabase("CREATE TABLE t (a int); INSERT INTO t VALUES (1)");
    SparkSession spark = remote.createSession();
    assertThat(TestSpark.collectRows(spark, "SELECT * FROM t")).containsExactly("1");
    remote.execute("ALTER TABLE t ADD b int DEFAULT 7");
    assertThat(TestSpark.collectRows(spark, "SELECT * FROM t")).containsExactly("1|7");
    remote.execute("DROP TABLE t");
    assertThat(spark.catalog().tableExists("t")).isFalse();
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void describesSourceDefinitionAndListsViews(Database database, @TempDir Path home) {
    boolean isPostgres = database == Database.POSTGRESQL;
    String tables =
        """
        CREATE TABLE parent (a int, b int, PRIMARY KEY (b, a));
        CREATE TABLE `Child` (`line no` int, a int, b int NOT NULL, code varchar(9), CONSTRAINT pk PRIMARY KEY (`line no`));
        CREATE UNIQUE INDEX by_parent ON `Child` (b, a);
        ALTER TABLE `Child` ADD CONSTRAINT fk FOREIGN KEY (b, a) REFERENCES parent (b, a);
        CREATE VIEW recent AS SELECT a FROM parent;
        """;
    TestDatabase shop =
        database.createDatabase(
            isPostgres
                ? tables.replace('`', '"')
                    + "COMMENT ON TABLE \"Child\" IS 'lines'; CREATE INDEX by_code ON \"Child\" (lower(code)) WHERE a > 0;"
                    + "CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n"
                : tables + "ALTER TABLE `Child` COMMENT 'lines', ADD INDEX by_code (code(3))");
    SparkSession spark = TestSpark.newSession(home);
    spark.sql(
        shop.formatCreateConnection("shop")
            .replaceFirst("TYPE \\w+", isPostgres ? "TYPE postgres" : "TYPE MariaDB"));
    spark.sql(
        "CREATE FOREIGN CATALOG f USING CONNECTION shop OPTIONS (database '" + shop.name() + "')");
    spark.sql("USE f");
    String schema = shop.getSchemaName();

    assertThat(TestSpark.collectRows(spark, "SHOW CONNECTIONS"))
        .singleElement()
        .asString()
        .startsWith("shop|" + database.getConnectionType());
    assertThat(TestSpark.collectRows(spark, "DESCRIBE EXTENDED child"))
        .containsSubsequence(
            "line no|int|null",
            "# Detailed Table Information||",
            "Table|Child|",
            "Type|TABLE|",
            "Comment|lines|",
            "# Source Columns||",
            isPostgres ? "code|character varying(9)|NULL" : "code|varchar(9)|NULL",
            "# Constraints||",
            (isPostgres ? "pk" : "PRIMARY") + "|PRIMARY KEY (`line no`)|",
            "fk|FOREIGN KEY (b, a) REFERENCES " + schema + ".parent (b, a)|",
            "# Indexes||")
        .contains(
            "by_parent|UNIQUE INDEX (b, a)|btree",
            isPostgres
                ? "by_code|INDEX (lower(code::text))|btree WHERE a > 0"
                : "by_code|INDEX (code(3))|btree")
        .anyMatch(row -> row.matches("b\\|int.*\\|NOT NULL"))
        .doesNotContain("# Unavailable Metadata||");
    assertThat(TestSpark.collectRows(spark, "DESCRIBE EXTENDED parent"))
        .anyMatch(row -> row.endsWith("|PRIMARY KEY (b, a)|"));
    assertThat(TestSpark.collectRows(spark, "DESCRIBE EXTENDED recent"))
        .contains("Type|VIEW|")
        .noneMatch(row -> row.matches("(Comment|# Constraints|# Indexes|# Unavailable).*"));
    assertThat(TestSpark.collectRows(spark, "SHOW VIEWS"))
        .isEqualTo(
            isPostgres
                ? List.of("public|recent|false", "public|totals|false")
                : List.of(schema + "|recent|false"));
    assertThat(TestSpark.collectRows(spark, "SHOW VIEWS IN f LIKE 'r*'"))
        .containsExactly(schema + "|recent|false");
    ErrorAssertions.assertFailsWith(
            "TABLE_OR_VIEW_NOT_FOUND", () -> spark.sql("FROM f." + schema + ".chlid"))
        .hasMessageContaining("Did you mean `f`.`" + schema + "`.`Child`?");
    ErrorAssertions.assertFailsWith(
            "SCHEMA_NOT_FOUND", () -> spark.sql("SHOW VIEWS IN f." + schema + "x"))
        .hasMessageContaining("Did you mean `f`.`" + schema + "`");
  }

  @Test
  void describesTableWhoseIndexesCannotBeRead() {
    SparkSession spark =
        Database.POSTGRESQL
            .createDatabase(
                """
                CREATE TABLE t (id int PRIMARY KEY); CREATE ROLE no_indexes LOGIN PASSWORD 'secret1';
                GRANT SELECT ON t TO no_indexes; REVOKE SELECT ON pg_catalog.pg_index FROM PUBLIC
                """)
            .createSession("user", "no_indexes", "password", "secret1");

    assertThat(TestSpark.collectRows(spark, "DESCRIBE EXTENDED t"))
        .containsSubsequence("t_pkey|PRIMARY KEY (id)|", "# Unavailable Metadata||")
        .anyMatch(row -> row.startsWith("indexes|") && row.contains("pg_index"));
  }

  @Test
  void requiresExactCaseForAmbiguousNames() {
    SparkSession spark =
        Database.POSTGRESQL
            .createDatabase(
                "CREATE TABLE \"Ab\" AS SELECT 1 AS v; CREATE TABLE ab AS SELECT 2 AS v")
            .createSession();
    assertThat(TestSpark.collectRows(spark, "SELECT * FROM Ab UNION ALL SELECT * FROM ab"))
        .containsExactly("1", "2");
    assertThatThrownBy(() -> spark.table("AB"))
        .satisfies(hasCondition(ErrorCondition.AMBIGUOUS_REFERENCE))
        .hasMessageContaining("AB");
  }

  @Test
  void rejectsEveryWrite() {
    TestDatabase shop = createShopDatabase(Database.POSTGRESQL);
    SparkSession spark = shop.createSession();
    for (String writeSql :
        List.of(
            "INSERT INTO orders VALUES (2, 'x')",
            "DELETE FROM orders",
            "UPDATE orders SET id = 2",
            "TRUNCATE TABLE orders",
            "DROP TABLE orders",
            "CREATE TABLE more (a int)",
            "CREATE TABLE more AS SELECT 1 AS a",
            "ALTER TABLE orders ADD COLUMN b int",
            "CREATE SCHEMA more",
            "MERGE INTO orders o USING recent r ON o.id = r.id WHEN MATCHED THEN DELETE")) {
      assertThatThrownBy(() -> spark.sql(writeSql), writeSql)
          .satisfies(hasCondition(ErrorCondition.READ_ONLY_CATALOG))
          .hasMessageContaining("'db'");
    }
    assertThat(shop.queryLong("SELECT count(*) FROM \"Orders\" WHERE id = 1")).isOne();
  }
}
