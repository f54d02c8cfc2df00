package dev.sluice.diff;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.testing.Database;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

class DiffTest extends SparkSessionTestBase {
  private static final String EQUAL_VALUES =
      """
      double('NaN')                            | -double('NaN')
      float('Infinity')                        | double('Infinity')
      0.5F                                     | 0.5D
      0.5D                                     | 0.500BD
      1Y                                       | 1L
      100                                      | 100.00BD
      0BD                                      | 0.000BD
      123456789012345678901234.50BD            | 123456789012345678901234.5BD
      'a' COLLATE UTF8_LCASE                   | 'a'
      'ab'                                     | X'6162'
      12                                       | '12'
      NULL                                     | int(NULL)
      true                                     | true
      DATE'1500-01-02'                         | TIMESTAMP_NTZ'1500-01-02 00:00:00'
      TIMESTAMP'2024-06-01 12:00:00.000001'    | TIMESTAMP_NTZ'2024-06-01 12:00:00.000001'
      INTERVAL 1 YEAR                          | INTERVAL 1 YEAR
      make_interval(0, 1, 0, 2)                | make_interval(0, 1, 0, 2)
      map('a', 1, 'b', NULL)                   | map('b', NULL, 'a', 1L)
      array(1.50BD, NULL)                      | array(1.5D, NULL)
      named_struct('a', 1, 'b', array(map(1, 2))) | named_struct('B', array(map(1, 2)), 'a', 1)
      parse_json('{"a": 1, "b": [null]}')      | parse_json('{"b":[null],"a":1}')
      """;

  private static final String DIFFERENT_VALUES =
      """
      0.0D                                     | -0.0D
      0.0F                                     | -0.0F
      double('NaN')                            | double(NULL)
      double('NaN')                            | 0BD
      0.1F                                     | 0.1D
      0.1D                                     | 0.1BD
      9007199254740993L                        | 9007199254740992D
      16777217                                 | 16777216F
      12.3456BD                                | 12.35BD
      1.10BD                                   | 1.11BD
      10BD                                     | 1.0BD
      12345678901234567890123456789012345678BD | 0.12345678901234567890123456789012345678BD
      ''                                       | string(NULL)
      0                                        | int(NULL)
      false                                    | boolean(NULL)
      true                                     | false
      'a' COLLATE UTF8_LCASE                   | 'A' COLLATE UTF8_LCASE
      'a'                                      | 'a '
      string(X'FF')                            | string(X'FE')
      X''                                      | X'00'
      X''                                      | binary(NULL)
      1                                        | '01'
      DATE'2024-06-01'                         | TIMESTAMP_NTZ'2024-06-01 00:00:00.000001'
      TIMESTAMP'2024-11-03 01:30:00-04:00'     | TIMESTAMP'2024-11-03 01:30:00-05:00'
      TIMESTAMP'2024-06-01 12:00:00Z'          | TIMESTAMP_NTZ'2024-06-01 12:00:00'
      INTERVAL 1 SECOND                        | INTERVAL 2 SECOND
      make_interval(0, 1)                      | make_interval(0, 0, 0, 30)
      array('a', 'bc')                         | array('ab', 'c')
      array(1, NULL)                           | array(NULL, 1)
      array(array(1), array())                 | array(array(), array(1))
      array(0.0D)                              | array(-0.0D)
      array()                                  | array(NULL)
      map('a', 1, 'b', 2)                      | map('a', 2, 'b', 1)
      map('a', NULL)                           | map()
      named_struct('a', int(NULL))             | CAST(NULL AS STRUCT<a: INT>)
      named_struct('a', 1, 'b', 2)             | named_struct('b', 1, 'a', 2)
      named_struct('a', 1)                     | named_struct('a', 1, 'b', 2)
      parse_json('1')                          | parse_json('"1"')
      parse_json('null')                       | CAST(NULL AS VARIANT)
      """;

  /** One statement compares every pair: the row with key i has only the value of the i-th pair. */
  @Test
  void comparesValuesOfEveryTypeWithoutRounding() {
    spark.conf().set("spark.sql.session.timeZone", "America/New_York");
    createValueViews(EQUAL_VALUES);
    assertThat(callDiff("'a', 'b', key_columns => 'id'"))
        .singleElement(InstanceOfAssertFactories.STRING)
        .matches(
            "b\\|0\\|0\\|0\\|.*\\|null\\|" + EQUAL_VALUES.lines().count() + "\\|different\\|null");
    createValueViews(DIFFERENT_VALUES);
    assertThat(callDiff("'a', 'b', key_columns => 'id'"))
        .singleElement(InstanceOfAssertFactories.STRING)
        .startsWith("b|0|0|" + DIFFERENT_VALUES.lines().count() + "|");
  }

  @Test
  void countsDuplicatesWithoutKey() {
    createView("a", "VALUES (1, 'x'), (1, 'x'), (1, 'x'), (2, NULL), (NULL, NULL) t(n, s)");
    createView("b", "VALUES ('x', 1), (NULL, 2), (NULL, 2), (NULL, NULL) t(S, n)");
    assertThat(callDiff("'a', 'b'"))
        .containsExactly("b|2|1|0|null|missing: n=1, s=x; extra: n=2, S=NULL|3|different|null");
    assertThat(callDiff("'a', 'a'")).containsExactly("a|0|0|0|null|null|5|equal|null");
  }

  @Test
  void classifiesRowsByKeyThatIsNullOrNotUnique() {
    String columns = " t(`a.b`, `c ``d`, v)";
    createView("a", "VALUES (1, 1, 1), (1, 1, 2), (1, 1, 3), (NULL, 2, 1)" + columns);
    createView("b", "VALUES (1, 1, 1), (1, 1, 4), (NULL, 2, 1), (2, NULL, 1)" + columns);
    assertThat(callDiff("'a', 'b', key_columns => '`a.b`, `c ``d`'"))
        .containsExactly(
            "b|1|1|1|null|missing: `a.b`=1, `c ``d`=1; extra: `a.b`=2, `c ``d`=NULL;"
                + " different: `a.b`=1, `c ``d`=1|2|different|null");
    assertFailsWith(
        ErrorCondition.COLUMN_NOT_FOUND, () -> callDiff("'a', 'b', key_columns => 'x'"));
  }

  @Test
  void countsEveryRowAndLimitsSamplesAcrossPartitions() {
    spark.conf().set("spark.sql.adaptive.coalescePartitions.enabled", false);
    createView("a", "(SELECT id, id AS v FROM range(0, 10000))");
    createView("b", "(SELECT id, if(id % 10 = 0, -1, id) AS v FROM range(100, 10200))");
    assertThat(callDiff("'a', 'b', key_columns => 'ID'"))
        .singleElement(InstanceOfAssertFactories.STRING)
        .matches(
            "b\\|100\\|200\\|990\\|null\\|(missing: id=\\d\\d?; ){3}(extra: id=10\\d{3}; ){3}"
                + "(different: id=\\d+0(; )?){3}\\|8910\\|different\\|null");
  }

  @Test
  void comparesCommonColumnsAndIgnoresRowsThatAreMarkedAsDeleted() {
    createView("a", "VALUES (1, 1.5BD, 'x') t(id, price, added)");
    createView(
        "b",
        "VALUES (1, 1.50BD, 0, NULL), (2, 1.50BD, 0, TIMESTAMP'2024-01-01') t(id, price, dropped, _deleted_at)");
    assertThat(callDiff("'a', 'b'"))
        .containsExactly(
            "b|0|0|0|column price is DECIMAL(2,1) in the source and DECIMAL(3,2) in the target;"
                + " column added is missing from the target; column dropped is only in the target"
                + "|null|1|different|null");
    assertThat(callDiff("'b', 'b'")).containsExactly("b|0|0|0|null|null|2|equal|null");
    createView("c", "VALUES (1), (2) t(unrelated)");
    assertThat(callDiff("'a', 'c'").getFirst()).startsWith("c|0|1|0|column id is missing");
  }

  @OnDefaultDatabases
  @ParameterizedTest
  void comparesSchemasByPrimaryKeyAndIsolatesFailures(Database type) throws IOException {
    TestDatabase database =
        type.createDatabase(
            """
            CREATE TABLE orders (region varchar(9), id int, total decimal(9,2), PRIMARY KEY (region, id));
            INSERT INTO orders VALUES ('eu', 1, 1), ('eu', 2, 2), ('us', 1, 3);
            CREATE TABLE added (id int);
            INSERT INTO added VALUES (1), (1)\
            """);
    database.registerCatalog(spark, "db");
    String schema = "db." + database.getSchemaName();
    Path lakehouse = tempDirectory.resolve("lake");
    executeSql(
        TestStorage.formatCreateCatalog("lake", lakehouse),
        "CREATE TABLE lake.default.orders AS TABLE " + schema + ".orders");
    Files.writeString(
        Files.createDirectories(lakehouse.resolve("default/corrupt/_delta_log"))
            .resolve("0".repeat(20) + ".json"),
        "{");
    assertThat(
            callDiff(
                "'%s.orders', 'delta.`%s`'"
                    .formatted(
                        schema, TestStorage.getLocation(lakehouse.resolve("default/orders")))))
        .singleElement(InstanceOfAssertFactories.STRING)
        .endsWith("|0|0|0|null|null|3|equal|null");
    database.execute(
        "UPDATE orders SET total = 9 WHERE id = 2; UPDATE orders SET id = 5 WHERE region = 'us'");
    assertThat(callDiff("source => '%s', target => 'lake.default'".formatted(schema)))
        .satisfiesExactly(
            row ->
                assertThat(row)
                    .isEqualTo(
                        "lake.default.added|2|0|0|the table is missing from the target|null|0|different|null"),
            row -> assertThat(row).matches("lake.default.corrupt(\\|null){6}\\|failed\\|.{9,}"),
            row ->
                assertThat(row)
                    .isEqualTo(
                        "lake.default.orders|1|1|1|null|missing: region=us, id=5; extra: region=us, id=1;"
                            + " different: region=eu, id=2|1|different|null"));
  }

  private void createValueViews(String valuePairs) {
    List<String> lines = valuePairs.lines().toList();
    for (int side = 0; side < 2; side++) {
      StringBuilder columns = new StringBuilder("id");
      for (int i = 0; i < lines.size(); i++) {
        columns.append(
            ", if(id = %1$d, %2$s, NULL) AS c%1$d"
                .formatted(i, lines.get(i).split("\\|", -1)[side]));
      }
      createView(
          side == 0 ? "a" : "b", "(SELECT %s FROM range(%d))".formatted(columns, lines.size()));
    }
  }

  private void createView(String name, String fromItem) {
    executeSql("CREATE OR REPLACE TEMPORARY VIEW %s AS SELECT * FROM %s".formatted(name, fromItem));
  }

  private List<String> callDiff(String arguments) {
    return queryRows("CALL sys.diff(" + arguments + ")");
  }
}
