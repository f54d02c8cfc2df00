package dev.sluice.delta.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.delta.tables.DeltaTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.schema.DeltaInvariantViolationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnarWriteTest extends ColumnarWriteTestBase {
  private static final String SOURCE_QUERY =
      "SELECT id, int(id % 2) AS part, nullif(string(id), '7') AS name FROM range(0, 100, 1, 2)";

  private String formatTable(String name) {
    return "delta.`" + tempDirectory.resolve(name) + "`";
  }

  @Test
  void commitsSameActionsMetricsAndChangeFeedAsSpark() throws IOException {
    List<String> statements =
        List.of(
            """
            CREATE TABLE $t USING delta PARTITIONED BY (part) TBLPROPERTIES (
              'delta.enableChangeDataFeed' = 'true', 'delta.enableRowTracking' = 'true') AS\s\
            """
                + SOURCE_QUERY,
            "INSERT INTO $t REPLACE WHERE part = 1 SELECT 1000, 1, 'replaced'",
            "UPDATE $t SET name = 'updated' WHERE id = 4",
            "OPTIMIZE $t");
    for (boolean isEnabled : List.of(false, true)) {
      setColumnarWrite(isEnabled);
      String table = formatTable("table-" + isEnabled);
      for (String statement : statements) {
        long fileCount = countColumnarFiles(() -> executeSql(statement.replace("$t", table)));
        assertThat(fileCount > 0).as(statement).isEqualTo(isEnabled);
      }
    }

    assertThat(readActions("table-true")).isNotEmpty().isEqualTo(readActions("table-false"));
    for (String query :
        List.of(
            "SELECT *, _metadata.row_commit_version FROM $t",
            "SELECT * EXCEPT (_commit_timestamp) FROM table_changes('$t', 0)")) {
      assertThat(queryRows(query.replace("$t", formatTable("table-true"))))
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(
              queryRows(query.replace("$t", formatTable("table-false"))));
    }
  }

  /** Omits names, times and sizes: the name of the row tracking column is random. */
  private List<String> readActions(String tableName) throws IOException {
    List<String> actions = new ArrayList<>();
    for (int version = 0; version < 4; version++) {
      Path commit = tempDirectory.resolve(tableName + "/_delta_log/%020d.json".formatted(version));
      for (String line : Files.readAllLines(commit)) {
        JsonNode action = new ObjectMapper().readTree(line);
        JsonNode metrics = action.at("/commitInfo/operationMetrics");
        actions.add(
            Stream.of(
                    version,
                    action.fieldNames().next(),
                    action.findValue("stats"),
                    action.findValue("partitionValues"),
                    action.findValue("dataChange"),
                    metrics.properties().stream()
                        .filter(metric -> metric.getKey().matches("num.*(Rows|Files)"))
                        .toList())
                .toList()
                .toString());
      }
    }
    return actions.stream().sorted().toList();
  }

  @Test
  void appliesWriterOptions() {
    Dataset<Row> rows = spark.sql(SOURCE_QUERY);
    String location = tempDirectory.resolve("table").toString();
    Map<String, String> options =
        Map.of("optimizeWrite", "true", "maxRecordsPerFile", "40", "compression", "zstd");

    assertThat(
            countColumnarFiles(() -> rows.write().format("delta").options(options).save(location)))
        .isEqualTo(3);
    Dataset<Row> table = spark.read().format("delta").load(location);
    assertThat(table.inputFiles()).hasSize(3).allMatch(file -> file.endsWith(".zstd.parquet"));
    assertThat(table.collectAsList()).containsExactlyInAnyOrderElementsOf(rows.collectAsList());
  }

  @Test
  void enforcesConstraintsAndComputesGeneratedColumns() {
    String table = formatTable("table");
    DeltaTable.create(spark)
        .location(tempDirectory.resolve("table").toString())
        .addColumn("id", "INT", false)
        .addColumn(
            DeltaTable.columnBuilder(spark, "twice")
                .dataType("INT")
                .generatedAlwaysAs("id * 2")
                .build())
        .execute();
    executeSql("ALTER TABLE " + table + " ADD CONSTRAINT positive CHECK (nvl(id, 1) > 0)");
    String insertPrefix = "INSERT INTO " + table;

    Map.of(
            " (id) SELECT nullif(int(id), 2) FROM range(1, 4)",
                "DELTA_NOT_NULL_CONSTRAINT_VIOLATED",
            " (id) VALUES (-1)", "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES",
            " VALUES (1, 3)", "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES")
        .forEach((rows, condition) ->
            assertThat(catchThrowable(() -> executeSql(insertPrefix + rows)))
                .isInstanceOfSatisfying(
                    DeltaInvariantViolationException.class,
                    violation -> assertThat(violation.getCondition()).isEqualTo(condition)));
    assertThat(countColumnarFiles(() -> executeSql(insertPrefix + " (id) VALUES (4)"))).isOne();
    assertThat(queryRows("TABLE " + table)).containsExactly("4|8");
  }

  @Test
  void addsNoEmptyFileAndWorksWithoutStatistics() {
    String table = formatTable("table");
    String createSql = "CREATE TABLE %s USING delta AS %s WHERE rand() < 0 * id";

    assertThat(countColumnarFiles(() -> executeSql(createSql.formatted(table, SOURCE_QUERY))))
        .isOne();
    assertThat(spark.table(table).inputFiles()).isEmpty();
    spark.conf().set("spark.databricks.delta.stats.collect", false);
    assertThat(countColumnarFiles(() -> executeSql("INSERT INTO " + table + " SELECT 1, 2, 'a'")))
        .isOne();
    assertThat(queryRows("TABLE " + table)).containsExactly("1|2|a");
  }

  @Test
  void collectsStatisticsOfNestedColumns() {
    String query =
        "SELECT id, named_struct('a', -id) AS s, IF(id = 0, NULL, array(id)) AS r, map(id, 'x') AS m FROM range(0, 3, 1, 1)";
    String table = formatTable("table");

    assertThat(
            countColumnarFiles(
                () -> executeSql("CREATE TABLE " + table + " USING delta AS " + query)))
        .isOne();

    assertThat(queryRows("TABLE " + table)).isEqualTo(queryRows(query));
    assertThat(
            DeltaLog.forTable(spark, tempDirectory.resolve("table").toString())
                .unsafeVolatileSnapshot()
                .allFiles()
                .head()
                .stats())
        .isEqualTo(
            """
            {"numRecords":3,"minValues":{"id":0,"s":{"a":-2}},"maxValues":{"id":2,"s":{"a":0}},"nullCount":{"id":0,"s":{"a":0},"r":1,"m":0}}\
            """);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          parse_json('1');;
          named_struct('a', 1, 'b', array(parse_json('1')));;
          date'1500-01-01'; spark.sql.parquet.datetimeRebaseModeInWrite; LEGACY
          timestamp'1500-01-01'; spark.sql.parquet.int96RebaseModeInWrite; LEGACY
          1.5; spark.sql.parquet.writeLegacyFormat; true
          1; parquet.writer.version; v2
          1; parquet.bloom.filter.enabled#value; true
          """)
  void usesSparksWriterForOtherTypesAndSettings(String value, String key, String setting) {
    if (key != null) {
      spark.conf().set(key, setting);
    }
    String query = "SELECT " + value + " AS value";
    String table = formatTable("table");

    assertThat(
            countColumnarFiles(
                () -> executeSql("CREATE TABLE " + table + " USING delta AS " + query)))
        .isZero();
    assertThat(queryRows("TABLE " + table)).isEqualTo(queryRows(query));
  }
}
