package dev.sluice.delta.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import org.junit.jupiter.api.Test;

/**
 * Runs the parts of sync that use Delta's internals. The module compat repeats it on each Spark.
 */
class SyncSmokeTest extends SyncTestBase {
  @Test
  void copiesRowsAndAppliesChangesOfRowsAndColumns() {
    createSource(
        Database.POSTGRESQL,
        "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT generate_series(1, 2000), 0");
    useDeletionVectors();
    syncTable("t").assertSummary("created 2000 0 0");
    database.execute("UPDATE t SET v = 1 WHERE id = 7; DELETE FROM t WHERE id = 900");

    assertThat(syncTable("t").assertSummary("updated 0 1 1").getFetchedRowCount()).isEqualTo(1);

    assertThat(readChanges("t", 1, "id,v"))
        .containsExactly("delete|900|0", "update_postimage|7|1", "update_preimage|7|0");
    database.execute(
        "ALTER TABLE t ALTER v TYPE bigint, ADD created_at timestamp; UPDATE t SET v = 1e10 WHERE id = 8");
    syncTable("t").assertSummary("updated 0 1 0");
    syncTable("t").assertSummary("unchanged 0 0 0");
    assertThat(
            formatRows(
                spark
                    .sql("CALL sys.diff('db.public.t', 'lake.copy.t')")
                    .select("status", "rows_equal")))
        .containsExactly("equal|1999");
  }
}
