package dev.sluice.system;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Reads MariaDB from separate executors, which cannot use the snapshot's connections directly. */
class ParallelReadIT {
  @Test
  void partitionsAggregateButNotPlainScan() {
    ShopSchema.MARIADB.executeAsOwner(
        "CREATE TABLE ranges (id int PRIMARY KEY) AS SELECT seq AS id FROM seq_1_to_6000");
    ShopSchema.MARIADB.executeAsOwner("GRANT SELECT ON ranges TO reader@'127.0.0.1'");
    String aggregate = "SELECT sum(id) FROM my.shop.ranges";
    try (SqlSession spark = SharedServer.connect()) {
      spark.executeAll("SET spark.sluice.internal.remotePlanning.force = true");

      assertThat(spark.queryRows(aggregate)).containsExactly("18003000");
      assertThat(String.join("\n", spark.queryRows("EXPLAIN FORMATTED " + aggregate)))
          .contains("3, by ranges of id");
      assertThat(String.join("\n", spark.queryRows("EXPLAIN FORMATTED TABLE my.shop.ranges")))
          .contains("1, because parallel partitions would pass through the Spark driver");
    }
  }
}
