package dev.sluice.delta.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.servers.PostgresServer;
import dev.sluice.testing.Database;
import dev.sluice.testing.OnDefaultDatabases;
import dev.sluice.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A sync finds every changed row, and fetches few others. */
class SyncRowsTest extends SyncTestBase {
  @ParameterizedTest
  @OnDefaultDatabases
  void commitsInsertsUpdatesDeletesAndChangedKeysOnce(Database type) {
    createSource(
        type,
        """
        CREATE TABLE t (id bigint PRIMARY KEY, v varchar(20));
        INSERT INTO t SELECT seq, concat('v', seq) FROM %s;
        INSERT INTO t VALUES (-5, 'negative')\
        """
            .formatted(type.getSequenceSql(1, 5000)));
    useDeletionVectors();
    syncTable("t").assertSummary("created 5001 0 0");
    assertThat(syncTable("t").assertSummary("unchanged 0 0 0").getFetchedRowCount()).isZero();

    database.execute(
        """
        INSERT INTO t VALUES (9000, 'new'); UPDATE t SET v = 'x' WHERE id IN (-5, 100, 101);
        DELETE FROM t WHERE id = 2000; UPDATE t SET id = 7000 WHERE id = 3000\
        """);
    Outcome outcome = syncTable("t").assertSummary("updated 2 3 2");

    assertThat(outcome.getVersion()).isEqualTo(1);
    assertThat(outcome.getFetchedRowCount()).isLessThan(10);
    assertCopied("t");
    assertThat(readChanges("t", 1, "id,v"))
        .containsExactly(
            "delete|2000|v2000",
            "delete|3000|v3000",
            "insert|7000|v3000",
            "insert|9000|new",
            "update_postimage|-5|x",
            "update_postimage|100|x",
            "update_postimage|101|x",
            "update_preimage|-5|negative",
            "update_preimage|100|v100",
            "update_preimage|101|v101");

    // The first file has a deletion vector already, and the second loses all its rows.
    database.execute("DELETE FROM t WHERE id IN (-5, 7, 100, 101, 7000, 9000)");
    assertThat(syncTable("t").assertSummary("updated 0 0 6").getVersion()).isEqualTo(2);
    assertCopied("t");
    assertThat(spark.table("lake.copy.t").inputFiles()).hasSize(1);
  }

  /** A bucket of this table has four rows. */
  @Test
  void fetchesOnlyTheTwoChangedRowsOfAPostgresBucket() {
    createSource(
        Database.POSTGRESQL,
        "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT generate_series(0, 3999), 0");
    syncTable("t");
    // After this, the next sync first compares one checksum of the whole table.
    syncTable("t").assertSummary("unchanged 0 0 0");
    database.execute("UPDATE t SET v = 1 WHERE id % 40 IN (0, 3)");

    assertThat(syncTable("t").assertSummary("updated 0 200 0").getFetchedRowCount()).isEqualTo(200);

    assertCopied("t");
  }

  @Test
  void findsChangesByKeysOfEveryPostgresType() {
    createSource(
        Database.POSTGRESQL,
        """
        CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE texts (a text COLLATE ci, b char(5), c uuid, d bytea, v int, PRIMARY KEY (a, b, c, d));
        INSERT INTO texts SELECT repeat('é', seq % 30) || seq, seq % 100, md5(seq::text)::uuid, int4send(-seq), seq FROM generate_series(1, 400) seq;
        CREATE TABLE times (a date, b timestamp, c timestamptz, d numeric(30), v int, PRIMARY KEY (a, b, c, d));
        INSERT INTO times SELECT date '1969-06-01' + seq, timestamp '1969-12-31 23:57:00.999999' + seq * interval '1s',
          to_timestamp(seq * 1e7 - 2e9 - 0.5), (seq - 200) * 1e25 + 7, seq FROM generate_series(1, 399) seq;
        CREATE TABLE numbers (id numeric PRIMARY KEY, v int);
        INSERT INTO numbers SELECT (seq - 200) * 1.7, seq FROM generate_series(1, 400) seq;
        INSERT INTO times VALUES ('infinity', 'infinity', '-infinity', 0, 400)\
        """);
    assertFindsScatteredChanges("texts", "times", "numbers");
  }

  static Stream<Database> getMySqlDatabases() {
    return Database.getDefaults().stream().filter(type -> type != Database.POSTGRESQL);
  }

  @ParameterizedTest
  @MethodSource("getMySqlDatabases")
  void findsChangesByKeysOfEveryMySqlType(Database type) {
    createSource(
        type,
        """
        CREATE TABLE texts (a varchar(50) CHARACTER SET latin1, b char(5), c binary(4), d bigint unsigned, v int, PRIMARY KEY (a, b, c, d));
        INSERT INTO texts SELECT concat(repeat('é', seq %% 30), seq, ' '), seq %% 100, unhex(hex(seq * 977)), 18446744073709551615 - seq, seq FROM %1$s;
        CREATE TABLE times (a date, b datetime(6), c timestamp(6), d int, v int, PRIMARY KEY (a, b, c, d));
        INSERT INTO times SELECT date '1969-06-01' + INTERVAL seq DAY, timestamp '1969-12-31 23:57:00.999999' + INTERVAL seq SECOND,
          from_unixtime(seq * 1000000 + 0.9), CAST(seq AS SIGNED) - 200, seq FROM %1$s;
        CREATE TABLE unsigned_ids (id bigint unsigned PRIMARY KEY, v int);
        INSERT INTO unsigned_ids SELECT 9223372036854775607 + CAST(seq AS UNSIGNED), seq FROM %2$s\
        """
            .formatted(type.getSequenceSql(1, 400), type.getSequenceSql(1, 2000)));
    assertFindsScatteredChanges("texts", "times", "unsigned_ids");
  }

  /** If Spark computed another position than the source, the sync would fetch every row. */
  private void assertFindsScatteredChanges(String... tables) {
    useDeletionVectors();
    syncSchema();
    for (String table : tables) {
      database.execute(
          "UPDATE %1$s SET v = -v WHERE v <= 400 AND v %% 40 = 0; DELETE FROM %1$s WHERE v IN (3, 333)"
              .formatted(table));
    }
    assertThat(syncSchema().values())
        .hasSize(tables.length)
        .allSatisfy(outcome ->
            assertThat(outcome.assertSummary("updated 0 10 2").getFetchedRowCount())
                .isLessThan(50));
    assertCopied(tables);
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void distinguishesValuesThatTheSourceEquatesOrPrintsAlike(Database type) {
    createSource(
        type,
        """
        CREATE TABLE t (id varchar(5) PRIMARY KEY, a varchar(5), b varchar(5), f float4);
        INSERT INTO t VALUES ('key', '', '', 0), ('pad', '', '', 0), ('null', NULL, '', 0), ('comma', 'x,', 'y', 0),
          ('case', 'x', '', 0), ('float', '', '', 1.0000001), ('same', '', '', 0)\
        """);
    syncTable("t");
    database.execute(
        """
        UPDATE t SET id = 'KEY' WHERE id = 'key'; UPDATE t SET id = 'pad ' WHERE id = 'pad';
        UPDATE t SET a = '', b = NULL WHERE id = 'null'; UPDATE t SET a = 'x', b = ',y' WHERE id = 'comma';
        UPDATE t SET a = 'X' WHERE id = 'case'; UPDATE t SET f = 1.0000002 WHERE id = 'float'\
        """);

    syncTable("t").assertSummary("updated 2 4 2");

    assertCopied("t");
    assertThat(readChanges("t", 1, "id")).hasSize(12).noneMatch(change -> change.endsWith("same"));
  }

  @ParameterizedTest
  @MethodSource("getMySqlDatabases")
  void hashesValuesOfEveryMySqlType(Database type) {
    List<String> updates =
        List.of(
            "a = X'FF', b = ''",
            "a = NULL, b = X'FF'",
            "bits = b'10'",
            "flag = NULL",
            "e = 'b'",
            "j = '[2]'",
            "d = 0.30000000000000004",
            "ts = ts + INTERVAL 1 MICROSECOND",
            "tm = '-01:00:00'",
            "g = Point(1, 3)",
            "wide = 'é'",
            "body = 'X'",
            "y = 2001");
    createSource(
        type,
        """
        CREATE TABLE t (id int PRIMARY KEY, a blob, b blob, bits bit(9), flag bit(1), e enum('a', 'b'), j json, d double, ts timestamp(6) NULL,
          tm time, g point, wide varchar(3) CHARACTER SET utf16, body text CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci, y year);
        INSERT INTO t SELECT seq, '', X'FF', b'1', b'0', 'a', '[1]', 0.3, '2020-01-01', '01:00:00', Point(1, 2), 'e', 'x', 2000 FROM %s\
        """
            .formatted(type.getSequenceSql(0, updates.size())));
    syncTable("t");
    IntStream.range(0, updates.size())
        .forEach(
            id -> database.execute("UPDATE t SET %s WHERE id = %s".formatted(updates.get(id), id)));

    syncTable("t").assertSummary("updated 0 %s 0".formatted(updates.size()));

    assertThat(syncTable("t").getFetchedRowCount()).isZero();
    assertCopied("t");
  }

  @Test
  void keepsDuplicatesOfATableWithoutAKey() {
    createSource(
        Database.POSTGRESQL,
        """
        CREATE TABLE t (n int, f float8, a float8[]);
        INSERT INTO t VALUES (1, 0, NULL), (1, 0, NULL), (1, 0, NULL), (NULL, 'infinity'::float8 * 0, ARRAY['infinity'::float8 * 0]), (2, 0, '{}')\
        """);
    useDeletionVectors();
    syncTable("t").assertSummary("created 5 0 0");
    syncTable("t", "full => true").assertSummary("unchanged 0 0 0");
    database.execute(
        """
        DELETE FROM t WHERE ctid = '(0,1)'; UPDATE t SET f = '-0' WHERE n = 2; INSERT INTO t VALUES (NULL, NULL, NULL), (NULL, NULL, NULL)\
        """);

    syncTable("t").assertSummary("updated 3 0 2");

    assertCopied("t");
  }

  /** A cursor on updated_at misses each of these changes. */
  @Test
  void findsChangesRegardlessOfTimestampsAndCommitOrder() throws SQLException {
    createSource(
        Database.POSTGRESQL,
        """
        CREATE TABLE t (id int PRIMARY KEY, v int, updated_at timestamptz);
        INSERT INTO t VALUES (1, 0, now() + interval '1 year'), (2, 0, NULL), (3, 0, now()), (4, 0, now())\
        """);
    try (Connection longTransaction = database.server().connect(database.name())) {
      JdbcQueryRunner.execute(
          longTransaction,
          "BEGIN; SAVEPOINT s; UPDATE t SET v = 1, updated_at = now() - interval '2 hours' WHERE id = 4; RELEASE s");
      syncTable("t");
      database.execute(
          "UPDATE t SET v = 1 WHERE id = 2; UPDATE t SET v = 1, updated_at = now() WHERE id = 3");
      syncTable("t").assertSummary("updated 0 2 0");
      JdbcQueryRunner.execute(longTransaction, "COMMIT");
    }
    database.execute("VACUUM FREEZE t");

    syncTable("t").assertSummary("updated 0 1 0");

    assertCopied("t");
  }

  @Test
  void makesNoCommitForRowsThatWereRewrittenWithEqualValues() {
    createSource(
        Database.POSTGRESQL, "CREATE TABLE t AS SELECT seq id FROM generate_series(1, 50) seq");
    syncTable("t");
    database.execute("TRUNCATE t; INSERT INTO t SELECT generate_series(50, 1, -1)");

    assertThat(syncTable("t").assertSummary("unchanged 0 0 0").getFetchedRowCount()).isEqualTo(50);

    Outcome next = syncTable("t");
    assertThat(next.getFetchedRowCount()).isZero();
    assertThat(next.getVersion()).isZero();
  }

  @Test
  void findsPostgresChangesThatWriteNoRow() {
    createSource(
        Database.POSTGRESQL,
        """
        CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN moods AS mood[];
        CREATE TABLE labels (id int PRIMARY KEY, m moods); INSERT INTO labels VALUES (1, '{sad}'), (2, '{glad}');
        CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE SCHEMA other;
        CREATE TABLE other.p1 (id int PRIMARY KEY); CREATE TABLE other.p2 (id int PRIMARY KEY);
        INSERT INTO other.p1 VALUES (1); INSERT INTO other.p2 VALUES (2);
        ALTER TABLE parts ATTACH PARTITION other.p1 FOR VALUES IN (1);
        CREATE TABLE swapped AS SELECT 1 id, 'old' v; CREATE TABLE other.swapped AS SELECT 1 id, 'new' v;
        CREATE TABLE readded (id int PRIMARY KEY, v int); INSERT INTO readded VALUES (1, 1)\
        """);
    syncSchema();
    database.execute(
        """
        ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
        ALTER TABLE parts DETACH PARTITION other.p1; ALTER TABLE parts ATTACH PARTITION other.p2 FOR VALUES IN (2);
        DROP TABLE swapped; ALTER TABLE other.swapped SET SCHEMA public;
        ALTER TABLE readded DROP v, ADD v int DEFAULT 2\
        """);

    Map<String, Outcome> outcomes = syncSchema();

    outcomes.get("labels").assertSummary("updated 0 1 0");
    outcomes.get("parts").assertSummary("updated 1 0 1");
    outcomes.get("swapped").assertSummary("updated 1 0 1");
    outcomes.get("readded").assertSummary("updated 0 1 0");
    assertCopied("labels", "parts", "swapped", "readded");
  }

  /** A restored server reuses transaction IDs, and only its start time shows the restore. */
  @Test
  void comparesAllRowsAfterARestartOfPostgres() {
    try (PostgresServer server = Database.startOrSkip(PostgresServer::start)) {
      database = new TestDatabase(Database.POSTGRESQL, server, "postgres");
      database.execute("CREATE TABLE t AS SELECT generate_series(1, 3) id");
      database.registerCatalog(spark, "db");
      syncTable("t");
      server.restart();

      assertThat(syncTable("t").assertSummary("unchanged 0 0 0").getFetchedRowCount()).isEqualTo(3);
      assertThat(syncTable("t").getFetchedRowCount()).isZero();
    }
  }

  @Test
  void marksDeletedRowsAndRestoresThem() {
    createSource(
        Database.POSTGRESQL,
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, '1'), (2, '007'), (3, '3')");
    useDeletionVectors();
    syncTable("t");
    database.execute("DELETE FROM t WHERE id < 3");
    syncTable("t", "deletes => 'mark'").assertSummary("updated 0 0 2");
    database.execute("INSERT INTO t VALUES (1, '10')");

    syncTable("t", "deletes => 'mark'").assertSummary("updated 1 0 0");

    String query = "SELECT id, v, _deleted_at IS NOT NULL FROM lake.copy.t";
    assertThat(queryRows(query)).containsExactlyInAnyOrder("1|10|false", "2|007|true", "3|3|false");
    syncTable("t").assertFailedWith(ErrorCondition.INVALID_SYNC_TARGET);
    database.execute("ALTER TABLE t ALTER v TYPE int USING v::int");
    syncTable("t", "deletes => 'mark'").assertFailedWith(ErrorCondition.UNSUPPORTED_VALUE);
    database.execute("ALTER TABLE t ALTER v TYPE text; ALTER TABLE t RENAME v TO w");
    syncTable("t", "deletes => 'mark'").assertSummary("updated 0 0 0");
    assertThat(queryRows(query.replace(" v,", " w,")))
        .containsExactlyInAnyOrder("1|10|false", "2|007|true", "3|3|false");
  }
}
