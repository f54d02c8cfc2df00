package dev.sluice.lakehouse;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.testing.ErrorAssertions;
import dev.sluice.testing.OpenedFiles;
import dev.sluice.testing.TestStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

class InformationSchemaTest extends LakehouseTestBase {
  @Test
  void describesSchemasTablesViewsAndColumns() {
    executeSql(
        "CREATE SCHEMA Shop COMMENT 'retail'",
        """
        CREATE TABLE shop.Orders (id BIGINT NOT NULL COMMENT 'key', total DECIMAL(9,2), code VARCHAR(3), tags ARRAY<INT>,
          twice BIGINT GENERATED ALWAYS AS (id * 2)) PARTITIONED BY (code) COMMENT 'all orders'
        """,
        "CREATE VIEW v COMMENT 'one' AS SELECT 'jdbc:x://db?password=canary' AS url");

    assertThat(queryRows("SELECT * FROM information_schema.schemata"))
        .containsExactly("lake|Shop|null|retail|null", "lake|default|null|null|null");
    assertThat(
            queryRows(
                "SELECT table_schema, table_name, table_type, data_source_format, comment, year(created) > 2020, error FROM LAKE.INFORMATION_SCHEMA.TABLES"))
        .containsExactly(
            "Shop|Orders|BASE TABLE|DELTA|all orders|true|null",
            "default|v|VIEW|null|one|null|null");
    assertThat(queryRows("SELECT table_name, view_definition FROM information_schema.views"))
        .containsExactly("v|SELECT 'jdbc:x://db?password=*****' AS url");
    assertThat(
            queryRows(
                """
                SELECT column_name, ordinal_position, is_nullable, data_type, full_data_type, character_maximum_length,
                  numeric_precision, numeric_scale, generation_expression, partition_index, comment FROM information_schema.columns
                """))
        .containsExactly(
            "id|1|NO|BIGINT|bigint|null|64|0|null|null|key",
            "total|2|YES|DECIMAL|decimal(9,2)|null|9|2|null|null|null",
            "code|3|YES|VARCHAR|varchar(3)|3|null|null|null|0|null",
            "tags|4|YES|ARRAY|array<int>|null|null|null|null|null|null",
            "twice|5|YES|BIGINT|bigint|null|64|0|id * 2|null|null",
            "url|1|NO|STRING|string|null|null|null|null|null|null");
    assertThat(
            queryRows(
                "SELECT count(*) FROM information_schema.tables t JOIN information_schema.columns c USING (table_name)"))
        .containsExactly("6");
  }

  @Test
  void opensOnlyRequiredTablesAndSkipsBrokenOnes() throws IOException {
    TestStorage.assumeLocalDisk();
    executeSql("CREATE VIEW good AS SELECT 1 AS n");
    for (String file :
        List.of(
            "s/view1/_view.json",
            "s/jdbc1/_jdbc.json",
            "default/delta1/" + EntryDetector.FIRST_COMMIT)) {
      Files.createDirectories(root.resolve(file).getParent());
      Files.writeString(root.resolve(file), "{\"password\": \"canary");
    }

    assertThat(listOpenedTables("SELECT table_name, table_type FROM information_schema.tables"))
        .isEmpty();
    assertThat(
            listOpenedTables(
                "SELECT * FROM information_schema.columns WHERE upper(table_name) LIKE 'G%'"))
        .containsExactly("good");
    assertThat(
            listOpenedTables(
                "SELECT * FROM information_schema.tables WHERE table_schema IN ('s', 'x')"))
        .containsExactlyInAnyOrder("view1", "jdbc1");
    assertThat(queryRows("SELECT table_name FROM information_schema.columns"))
        .containsExactly("good");
    assertThat(
            queryRows(
                "SELECT table_name FROM information_schema.tables WHERE error NOT LIKE '%canary%'"))
        .containsExactly("delta1", "jdbc1", "view1");
    assertThat(
            queryRows(
                "SELECT table_name FROM information_schema.tables WHERE table_name = 'good' OR table_type = 'FOREIGN'"))
        .containsExactly("good", "jdbc1");
  }

  @Test
  void isReadOnly() {
    executeSql("USE information_schema");
    assertThat(queryRows("SHOW TABLES")).hasSize(4).contains("information_schema|columns|false");
    assertThat(queryRows("SHOW VIEWS")).isEmpty();
    assertThat(queryRows("DESCRIBE EXTENDED views")).contains("view_definition|string|null");
    for (String sql :
        List.of(
            "CREATE TABLE t (n INT)",
            "CREATE VIEW v AS SELECT 1 n",
            "DROP TABLE tables",
            "DELETE FROM tables",
            "INSERT INTO views SELECT * FROM tables",
            "ALTER TABLE tables ADD COLUMN n INT",
            "DROP SCHEMA information_schema CASCADE")) {
      assertFails(sql)
          .satisfies(ErrorAssertions.hasCondition(ErrorCondition.UNSUPPORTED_OPERATION));
    }
    assertFailsWith("SCHEMA_ALREADY_EXISTS", () -> executeSql("CREATE SCHEMA information_schema"));
    assertThat(queryRows("SHOW SCHEMAS")).containsExactly("default");
  }

  @Test
  void existingDirectoryHidesBuiltInSchema() throws IOException {
    TestStorage.assumeLocalDisk();
    Files.createDirectory(root.resolve("Information_Schema"));
    executeSql("CREATE VIEW information_schema.tables AS SELECT 7 AS n");

    assertThat(queryRows("SELECT * FROM information_schema.tables")).containsExactly("7");
    assertThat(queryRows("SHOW TABLES IN information_schema")).hasSize(1);
    executeSql("DROP SCHEMA information_schema CASCADE");
    assertThat(queryRows("SELECT schema_name FROM information_schema.schemata"))
        .containsExactly("default");
  }

  private List<String> listOpenedTables(String sql) {
    return OpenedFiles.recordAllDuring(spark, () -> queryRows(sql)).stream()
        .filter(file -> file.startsWith(root))
        .map(file -> root.relativize(file).getName(1).toString())
        .distinct()
        .toList();
  }
}
