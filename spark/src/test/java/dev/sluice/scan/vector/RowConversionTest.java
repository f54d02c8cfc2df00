package dev.sluice.scan.vector;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestDatabase;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowConversionTest {
  private record Column(String type, String value) {}

  private static final List<Column> COLUMNS =
      List.of(
          new Column("boolean", "seq % 2 = 0"),
          new Column("smallint", "-seq"),
          new Column("int", "-seq"),
          new Column("bigint", "seq * 10000000000"),
          new Column("real", "seq / 7.0"),
          new Column("float8", "seq / -7.0"),
          new Column("numeric(9,3)", "seq / -7.0"),
          new Column("numeric(38,2)", "seq::numeric ^ (seq % 10) * (1 - seq % 3)"),
          new Column("text", "repeat('é', seq % 20)"),
          new Column("bytea", "repeat('a', seq % 11)"),
          new Column("date", "date '1969-01-01' + seq"),
          new Column("timestamp", "timestamp '1969-12-31' + seq * interval '1 hour'"),
          new Column("timestamptz", "timestamp '1969-12-31' + seq * interval '1 hour'"));

  /** Has more columns than one word of null bits has bits, and more rows than a batch. */
  private static final TestDatabase DB =
      Database.POSTGRESQL.createDatabase(
          """
          CREATE TABLE arrays AS SELECT ARRAY['a', 'b'] AS a;
          CREATE TABLE t AS SELECT %s FROM generate_series(1, 1200) seq\
          """
              .formatted(
                  IntStream.range(0, 70)
                      .mapToObj(RowConversionTest::formatColumn)
                      .collect(Collectors.joining(", "))));

  private final SparkSession spark = DB.createSession();

  /** The first column of each type has no nulls. */
  private static String formatColumn(int index) {
    Column column = COLUMNS.get(index % COLUMNS.size());
    return "CAST(CASE WHEN seq %% %d <> 1 THEN %s END AS %s) AS c%d"
        .formatted(index < COLUMNS.size() ? 1 : index, column.value(), column.type(), index);
  }

  @Test
  void writesSameBytesAsGeneratedCode() {
    ExecutedQuery query = ExecutedQuery.of(spark, "TABLE t");
    assertThat(query.collectNodes(RemoteColumnarToRowExec.class)).hasSize(1);
    SparkPlan scan = query.execution().executedPlan().children().head();

    assertThat(ExecutedQuery.collectRows(query.execution()))
        .hasSize(1200)
        .containsExactly(new ColumnarToRowExec(scan).executeCollect());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT c8 AS a, c2, c8 AS b FROM t WHERE c2 = -3           ; 1; ééé|-3|ééé
          SELECT /*+ REPARTITION(2) */ c8, c2 FROM t WHERE c2 = -3   ; 1; ééé|-3
          SELECT kurtosis(c2) OVER () FROM t WHERE c2 > -3 LIMIT 1   ; 1; -2.0
          SELECT crc32(c9) FROM t WHERE c2 = -1                      ; 0; 3904355907
          SELECT a FROM arrays                                       ; 0; [a, b]
          """)
  void convertsOnlyColumnsThatNoGeneratedCodeReads(String sql, int nodeCount, String expectedRow) {
    ExecutedQuery query = ExecutedQuery.of(spark, sql);

    assertThat(query.formatRows()).containsExactly(expectedRow);
    assertThat(query.collectNodes(RemoteColumnarToRowExec.class))
        .as(query.explain())
        .hasSize(nodeCount);
  }
}
