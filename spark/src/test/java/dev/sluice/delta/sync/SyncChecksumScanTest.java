package dev.sluice.delta.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.TestSpark;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The statements with which a source computes a table's checksums. */
class SyncChecksumScanTest extends SyncTestBase {
  @AfterEach
  void stopLogging() {
    if (database.type() == Database.MARIADB) {
      database.execute("SET GLOBAL general_log = OFF, GLOBAL log_output = DEFAULT");
    }
  }

  private long countChecksumConnections() {
    return database.queryLong(
        "SELECT count(DISTINCT thread_id) FROM mysql.general_log WHERE argument LIKE 'SELECT CAST%SHA2%'");
  }

  /** A session reads a catalog's options once. */
  private void usePartitions(String partitionCount) {
    spark = TestSpark.newSession(home);
    database.registerCatalog(spark, "db", "numPartitions", partitionCount);
  }

  private void restartLogging() {
    database.execute(
        "SET GLOBAL general_log = OFF; TRUNCATE mysql.general_log; SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON");
  }

  /** A background commit of the server, or a range that ends at once, leaves one connection. */
  private void repeatUntilDivided(IntConsumer sync) {
    int attempt = 0;
    do {
      assertThat(attempt).as("syncs on one connection").isLessThan(20);
      restartLogging();
      sync.accept(attempt++);
    } while (countChecksumConnections() < 2);
  }

  private long countGroupedScans() {
    return database.queryLong(
        "SELECT count(*) FROM regexp_matches(pg_read_file('../server.log'), 'WHERE false\\) r\\s+GROUP BY bucket', 'g')");
  }

  /** A session reports its writes to the statistics when it ends. */
  private void updateRow(int id, long expectedUpdateCount) {
    database.execute("UPDATE t SET n = 1 WHERE id = " + id);
    database.waitUntil(
        "SELECT n_tup_upd FROM pg_stat_user_tables WHERE relname = 't'", expectedUpdateCount);
  }

  @Test
  void comparesOnlyTotalsIfStatisticsShowNoWrite() {
    createSource(
        Database.POSTGRESQL,
        "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT generate_series(1, 100), 0",
        "sessionInitStatement",
        "SET log_statement = 'all'");
    updateRow(1, 1);
    syncTable("t").assertSummary("created 100 0 0");
    long scanCount = countGroupedScans();
    updateRow(2, 2);
    syncTable("t").assertSummary("updated 0 1 0");
    assertThat(countGroupedScans()).isEqualTo(scanCount + 1);
    syncTable("t").assertSummary("unchanged 0 0 0");
    assertThat(countGroupedScans()).isEqualTo(scanCount + 1);
  }

  /** The stored checksums do not depend on whether, or where, a scan was divided. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bigint          | CAST(seq AS SIGNED) - 1500
          bigint unsigned | 9223372036854774000 + seq
          varchar(20)     | CONCAT('k', seq)
          """)
  void dividedAndUndividedScansHaveEqualChecksums(String keyType, String keySql) {
    createSource(
        Database.MARIADB,
        "CREATE TABLE t (id %s PRIMARY KEY, n int); INSERT INTO t SELECT %s, seq FROM seq_1_to_4000"
            .formatted(keyType, keySql),
        "numPartitions",
        "3");
    repeatUntilDivided(_ -> {
      spark.sql("DROP TABLE IF EXISTS lake.copy.t");
      syncTable("t").assertSummary("created 4000 0 0");
    });

    usePartitions("1");
    restartLogging();

    assertThat(syncTable("t").assertSummary("unchanged 0 0 0").getFetchedRowCount()).isZero();
    assertThat(countChecksumConnections()).isEqualTo(1);

    usePartitions("3");
    repeatUntilDivided(attempt -> {
      database.execute(
          "UPDATE t SET n = -n WHERE abs(n) % 1000 = 1; DELETE FROM t WHERE n = "
              + (2000 + 2 * attempt));
      assertThat(syncTable("t").assertSummary("updated 0 4 1").getFetchedRowCount()).isLessThan(50);
    });
    assertCopied("t");
  }
}
