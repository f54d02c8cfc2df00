package dev.sluice.suggestion;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.lakehouse.LakehouseTestBase;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Option;

class SuggestionsTest extends LakehouseTestBase {
  @BeforeEach
  void createObjects() {
    executeSql(
        "CREATE SCHEMA sales",
        "CREATE VIEW sales.Orders AS SELECT 1 AS id",
        "CREATE VIEW customers AS SELECT 1 AS id");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT * FROM custmers|TABLE_OR_VIEW_NOT_FOUND|`customers`",
        "SELECT (SELECT max(id) FROM sales.ordres)|TABLE_OR_VIEW_NOT_FOUND|`sales`.`Orders`",
        "WITH c AS (FROM lake.slaes.order) FROM c|TABLE_OR_VIEW_NOT_FOUND|`lake`.`sales`.`Orders`",
        "SELECT * FROM lkae.sales.orders|TABLE_OR_VIEW_NOT_FOUND|`lake`.`sales`.`orders`",
        "SELECT * FROM information_schema.colums|TABLE_OR_VIEW_NOT_FOUND|`information_schema`.`columns`",
        "INSERT INTO custmers VALUES (1)|TABLE_OR_VIEW_NOT_FOUND|`customers`",
        "DELETE FROM custmers|TABLE_OR_VIEW_NOT_FOUND|`customers`",
        "DESCRIBE custmers|TABLE_OR_VIEW_NOT_FOUND|`customers`",
        "DROP TABLE custmers|TABLE_OR_VIEW_NOT_FOUND|`lake`.`default`.`customers`",
        "DROP VIEW custmers|TABLE_OR_VIEW_NOT_FOUND|`lake`.`default`.`customers`",
        "USE sale|SCHEMA_NOT_FOUND|`lake`.`sales`",
        "USE lakee.sales|SCHEMA_NOT_FOUND|`lake`.`sales`",
        "SHOW TABLES IN lake.sale|SCHEMA_NOT_FOUND|`lake`.`sales`",
        "SHOW SCHEMAS IN lak|SCHEMA_NOT_FOUND|`lake`",
        "CREATE TABLE sale.t (n INT)|SCHEMA_NOT_FOUND|`lake`.`sales`",
        "DROP SCHEMA sale|SCHEMA_NOT_FOUND|`lake`.`sales`",
        "SET CATALOG lak|CATALOG_NOT_FOUND|`lake`"
      })
  void suggestsSimilarNameAndKeepsCondition(String sql, String condition, String expectedName) {
    assertFailsWith(condition, () -> executeSql(sql))
        .message()
        .containsOnlyOnce("Did you mean")
        .contains("Did you mean " + expectedName + "?");
  }

  @Test
  void suggestsCatalogWhileSessionCatalogIsCurrent() {
    executeSql("USE spark_catalog");
    assertFails("SELECT * FROM lkae.sales.orders")
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining("Did you mean `lake`.`sales`.`orders`?");
    assertFailsWith("SCHEMA_NOT_FOUND", () -> executeSql("USE lak"))
        .hasMessageContaining("Did you mean `lake`?");
  }

  @Test
  void keepsErrorClassAndPositionAndOmitsDissimilarNames() {
    assertFails("SHOW TABLES IN sale").isInstanceOf(NoSuchNamespaceException.class);
    assertFails("SELECT 1\nFROM custmers")
        .isInstanceOfSatisfying(
            AnalysisException.class, error -> assertThat(error.line()).isEqualTo(Option.apply(2)));
    assertFailsWith("TABLE_OR_VIEW_NOT_FOUND", () -> executeSql("FROM products"))
        .hasMessageNotContaining("Did you mean");
    executeSql(
        "DROP TABLE IF EXISTS custmers",
        "DROP SCHEMA IF EXISTS sale",
        "UNCACHE TABLE IF EXISTS custmers");
  }
}
