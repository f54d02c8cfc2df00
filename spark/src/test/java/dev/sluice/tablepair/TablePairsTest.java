package dev.sluice.tablepair;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.testing.Database;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestStorage;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TablePairsTest extends SparkSessionTestBase {
  private static TestDatabase database;

  @BeforeAll
  static void createSource() {
    database =
        Database.POSTGRESQL.createDatabase(
            """
            CREATE TABLE orders (id int) PARTITION BY RANGE (id);
            CREATE TABLE orders_1 PARTITION OF orders DEFAULT;
            CREATE TABLE order_lines (id int);
            CREATE TABLE "a,b*`c" (id int);
            CREATE VIEW order_view AS TABLE orders;
            CREATE MATERIALIZED VIEW order_totals AS TABLE orders;
            CREATE SCHEMA cases;
            CREATE TABLE cases.t (id int);
            CREATE TABLE cases."T" (id int);
            CREATE TABLE cases.u (id int)\
            """);
  }

  @BeforeEach
  void createCatalogs() {
    database.registerCatalog(spark, "pg");
    executeSql(TestStorage.formatCreateCatalog("lake", tempDirectory.resolve("lake")));
  }

  @Test
  void selectsTablesAndReportsThoseThatOnlyTargetHas() {
    executeSql(
        "CREATE SCHEMA lake.Shop",
        "CREATE TABLE lake.shop.ORDERS (id INT)",
        "CREATE TABLE lake.shop.dropped (id INT)",
        "CREATE TABLE lake.shop.order_view (id INT)",
        "CREATE VIEW lake.shop.report AS SELECT 1 AS id");
    assertThat(resolve("PG.Public", "lake.shop", null))
        .containsExactly(
            "pg.public.`a,b*``c` -> lake.Shop.`a,b*``c` (new)",
            "pg.public.dropped (missing) -> lake.Shop.dropped",
            "pg.public.order_lines -> lake.Shop.order_lines (new)",
            "pg.public.orders -> lake.Shop.ORDERS");
    assertThat(resolve("lake.shop", "lake.other", "r*, d*"))
        .containsExactly("lake.Shop.dropped -> lake.other.dropped (new)");
  }

  @Test
  void matchesViewsAndPartitionsOnlyByExactName() {
    assertThat(resolve("pg.public", "lake.s", "ORDER*s, orders, *_*i*"))
        .containsExactly(
            "pg.public.order_lines -> lake.s.order_lines (new)",
            "pg.public.orders -> lake.s.orders (new)");
    assertThat(resolve("pg.public", "lake.s", " Order_View ,orders_1,`a,b*``c`, typo"))
        .containsExactly(
            "pg.public.`a,b*``c` -> lake.s.`a,b*``c` (new)",
            "pg.public.order_view -> lake.s.order_view (new)",
            "pg.public.orders_1 -> lake.s.orders_1 (new)",
            "TABLE_OR_VIEW_NOT_FOUND");
  }

  @Test
  void pairsOneTableWithTableOrSchema() {
    executeSql("USE lake.default");
    assertThat(resolve("pg.public.ORDERS", "lake.s.copy", null))
        .containsExactly("pg.public.orders -> lake.s.copy (new)");
    assertThat(resolve("pg.orders", "lake.s", null))
        .containsExactly("pg.public.orders -> lake.s.orders (new)");
    assertThat(resolve("pg.public.order_view", "copy", null))
        .containsExactly("pg.public.order_view -> lake.default.copy (new)");
    assertThat(resolve("pg.public.orders", "s.copy", null))
        .containsExactly("pg.public.orders -> lake.s.copy (new)");
  }

  @Test
  void rejectsTwoSourceTablesWithOneTarget() {
    assertThat(resolve("pg.cases", "lake.s", null))
        .containsExactly(
            "AMBIGUOUS_REFERENCE", "AMBIGUOUS_REFERENCE", "pg.cases.u -> lake.s.u (new)");
  }

  @OnDefaultDatabases
  @ParameterizedTest
  void omitsViewsAndSequences(Database type) {
    TestDatabase source =
        type.createDatabase(
            "CREATE TABLE t (id int); CREATE VIEW v AS SELECT 1 AS id"
                + (type == Database.MYSQL ? "" : "; CREATE SEQUENCE s"));
    source.registerCatalog(spark, "db");
    assertThat(resolve("db." + source.getSchemaName(), "lake.s", null))
        .containsExactly("db." + source.getSchemaName() + ".t -> lake.s.t (new)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          INVALID_ARGUMENT        |                   | lake.s   |
          INVALID_ARGUMENT        | pg.public         | ' '      |
          INVALID_ARGUMENT        | pg.public,pg.x    | lake.s   |
          INVALID_ARGUMENT        | pg                | lake.s   |
          INVALID_ARGUMENT        | pg.public         | lake     |
          INVALID_ARGUMENT        | pg.public         | lake.s.t |
          INVALID_ARGUMENT        | pg.public         | typo.s   |
          INVALID_ARGUMENT        | pg.public.orders  | lake.s.t | orders
          INVALID_ARGUMENT        | pg.public         | lake.s   | orders,,x
          INVALID_ARGUMENT        | pg.public         | lake.s   | `orders
          INVALID_NAME            | pg.public; SELECT | lake.s   |
          TABLE_OR_VIEW_NOT_FOUND | pg.typo           | lake.s   |
          TABLE_OR_VIEW_NOT_FOUND | pg.public.typo    | lake.s.t |
          TABLE_OR_VIEW_NOT_FOUND | typo.public       | lake.s   |
          TABLE_OR_VIEW_NOT_FOUND | pg.public         | lake.s   | typo*
          """)
  void rejectsInvalidArguments(
      ErrorCondition condition, String source, String target, String tables) {
    assertFailsWith(condition, () -> resolve(source, target, tables));
  }

  private List<String> resolve(String source, String target, String tables) {
    return TablePairs.resolve(spark, source, target, tables).pairs().stream()
        .map(pair ->
            pair.error()
                .map(SluiceException::getCondition)
                .orElse(
                    pair.source()
                        + (pair.sourceExists() ? "" : " (missing)")
                        + " -> "
                        + pair.target()
                        + (pair.targetExists() ? "" : " (new)")))
        .toList();
  }
}
