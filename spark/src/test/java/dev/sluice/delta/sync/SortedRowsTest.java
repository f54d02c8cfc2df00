package dev.sluice.delta.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.SparkSessionTestBase;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class SortedRowsTest extends SparkSessionTestBase {
  @Test
  void givesEachPartitionItsOwnSortedRangeOfKeys() {
    Dataset<Row> rows = spark.sql("SELECT id AS c0, md5(string(id)) AS c1 FROM range(1000)");

    List<List<Row>> partitions =
        SortedRows.sortBySampledKey(rows, List.of(1, 0), 3, rows.filter("c0 % 10 = 0").select("c1"))
            .javaRDD()
            .glom()
            .collect();

    assertThat(partitions)
        .hasSize(3)
        .allSatisfy(partition -> assertThat(partition).hasSizeBetween(200, 500));
    assertThat(partitions.stream().flatMap(List::stream).map(row -> row.getString(1)).toList())
        .hasSize(1000)
        .isSorted();
  }
}
