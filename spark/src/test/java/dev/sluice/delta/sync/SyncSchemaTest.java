package dev.sluice.delta.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Database;
import dev.sluice.testing.OnDefaultDatabases;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** A target follows its source's columns, and no value is rounded or dropped to fit. */
class SyncSchemaTest extends SyncTestBase {
  @ParameterizedTest
  @OnDefaultDatabases
  void widensAndAddsColumnsWithoutRewritingFiles(Database type) {
    createSource(
        type,
        """
        CREATE TABLE t (id int PRIMARY KEY, price numeric(10, 2));
        INSERT INTO t SELECT seq, 1.25 FROM %s\
        """
            .formatted(type.getSequenceSql(1, 1001)));
    useDeletionVectors();
    syncTable("t");
    List<String> originalFiles = List.of(spark.table("lake.copy.t").inputFiles());
    database.execute(
        (type == Database.POSTGRESQL
                ? "ALTER TABLE t ALTER price TYPE"
                : "ALTER TABLE t MODIFY price")
            + " numeric(12, 4); UPDATE t SET price = 12.3456 WHERE id = 1");

    assertThat(syncTable("t").assertSummary("updated 0 1 0").getSchemaChanges())
        .isEqualTo("changed column price from DECIMAL(10,2) to DECIMAL(12,4)");
    assertThat(spark.table("lake.copy.t").inputFiles()).containsAll(originalFiles);
    assertThat(readChanges("t", 1, "price"))
        .containsExactly("update_postimage|12.3456", "update_preimage|1.2500");
    assertCopied("t");

    database.execute("ALTER TABLE t ADD COLUMN studio varchar(9) NOT NULL DEFAULT 'indie'");
    assertThat(syncTable("t").assertSummary("updated 0 1001 0").getSchemaChanges())
        .isEqualTo("added column studio STRING");
    assertCopied("t");
  }

  @Test
  void addsTheTableFeatureThatTheTypeOfANewColumnNeeds() {
    executeSql("CREATE TEMPORARY VIEW v AS SELECT 1 id");
    callSync("v", "lake.copy.t");
    executeSql(
        "CREATE OR REPLACE TEMPORARY VIEW v AS SELECT 1 id, TIMESTAMP_NTZ '2024-03-10 02:30:00' at, parse_json('[7]') payload");

    Outcome outcome = callSync("v", "lake.copy.t").get("t").assertSummary("updated 1 0 1");

    assertThat(outcome.getVersion()).isEqualTo(1);
    assertThat(formatRows(spark.table("lake.copy.t"))).containsExactly("1|2024-03-10T02:30|[7]");
  }

  @Test
  void dropsRenamesNarrowsAndRetypesColumnsInOneCommit() {
    createSource(
        Database.POSTGRESQL,
        """
        CREATE TABLE t (id int PRIMARY KEY, gone int, old text, price numeric(8, 3), n int);
        INSERT INTO t VALUES (1, 1, 'a', 1.235, 5), (2, 2, 'b', 2, 6)\
        """);
    syncTable("t");
    database.execute(
        """
        ALTER TABLE t DROP gone, ALTER price TYPE numeric(4, 1), ALTER n TYPE text USING n || 'x'; ALTER TABLE t RENAME old TO new\
        """);

    Outcome outcome = syncTable("t").assertSummary("updated 0 2 0");

    assertThat(outcome.getSchemaChanges().split("; "))
        .containsExactly(
            "dropped column gone",
            "renamed column old to new",
            "changed column price from DECIMAL(8,3) to DECIMAL(4,1)",
            "changed column n from INT to STRING");
    assertThat(outcome.getVersion()).isEqualTo(1);
    assertCopied("t");
    assertThat(queryRows("SELECT gone, price FROM lake.copy.t VERSION AS OF 0 WHERE id = 1"))
        .containsExactly("1|1.235");
  }

  @Test
  void mapsColumnsWhoseNamesParquetRejects() {
    createSource(
        Database.POSTGRESQL,
        """
        CREATE TABLE early ("my id" int PRIMARY KEY, "a.b`c" int, _metadata int, c0 int); INSERT INTO early VALUES (1, 1, 1, 1), (2, 2, 2, 2);
        CREATE TABLE late (id int PRIMARY KEY); INSERT INTO late VALUES (1)\
        """);
    useDeletionVectors();
    syncSchema();
    database.execute(
        """
        UPDATE early SET _metadata = 5 WHERE c0 = 1; ALTER TABLE late ADD "unit price" int DEFAULT 7\
        """);
    assertThat(syncSchema().values()).allSatisfy(outcome -> outcome.assertSummary("updated 0 1 0"));
    assertCopied("early", "late");

    database.execute("ALTER TABLE late RENAME \"unit price\" TO \"net price\"");
    syncTable("late").assertSummary("updated 0 0 0");
    database.execute("INSERT INTO late VALUES (2, 8)");
    Outcome outcome = syncTable("late").assertSummary("updated 1 0 0");

    assertThat(outcome.getFetchedRowCount()).isEqualTo(1);
    assertThat(readChanges("late", outcome.getVersion(), "`net price`"))
        .containsExactly("insert|8");
    assertCopied("late");
  }

  @Test
  void copiesCommentsAndKeepsTheCopyOfARenamedTable() {
    createSource(
        Database.POSTGRESQL,
        """
        CREATE TABLE t (id int); INSERT INTO t VALUES (1); COMMENT ON TABLE t IS 'first'; COMMENT ON COLUMN t.id IS 'key'\
        """);
    syncSchema();
    assertThat(spark.table("lake.copy.t").schema().apply("id").getComment().get()).isEqualTo("key");
    database.execute("COMMENT ON TABLE t IS 'second'; COMMENT ON COLUMN t.id IS NULL");

    assertThat(syncSchema().get("t").assertSummary("updated 0 0 0").getFetchedRowCount()).isZero();
    assertThat(spark.table("lake.copy.t").schema().apply("id").getComment().isEmpty()).isTrue();
    assertThat(queryRows("DESCRIBE EXTENDED lake.copy.t")).contains("Comment|second|");

    database.execute("ALTER TABLE t RENAME TO u");
    Map<String, Outcome> outcomes = syncSchema();

    outcomes.get("u").assertSummary("created 1 0 0");
    assertThat(outcomes.get("t").assertSummary("unchanged 0 0 0").getSchemaChanges())
        .contains("no longer exists");
    assertThat(queryRows("SELECT * FROM lake.copy.t")).containsExactly("1");
  }
}
