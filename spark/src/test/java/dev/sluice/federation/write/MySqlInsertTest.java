package dev.sluice.federation.write;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.testing.Database;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Appends to tables without transactions, and MariaDB's bulk protocol. */
class MySqlInsertTest extends JdbcWriteFixture {
  @ParameterizedTest
  @CsvSource({"MARIADB, MyISAM", "MARIADB, Aria", "MARIADB, MEMORY", "MYSQL, MyISAM"})
  void failedAppendLeavesNoRowsWithoutTransactions(Database database, String engine) {
    useDatabase(database);
    remote.execute(
        """
        CREATE TABLE item (id int AUTO_INCREMENT PRIMARY KEY, name varchar(9) NOT NULL, n int DEFAULT 7,
          UNIQUE (name(3)), CONSTRAINT positive CHECK (n > 0)) ENGINE = %s;
        INSERT INTO item VALUES (1, 'abcd', 1), (2, 'b', 1)\
        """
            .formatted(engine));
    createViews("item");

    for (String rows :
        List.of(
            "(8, 'x', 1), (1, 'y', 1)",
            "(NULL, 'x', 1), (2, 'y', 1)",
            "(8, 'x', 1), (8, 'y', 1)",
            "(8, 'x', 1), (9, 'ABCE', 1)",
            "(8, 'x', 1), (9, NULL, 1)",
            "(8, 'x', 1), (9, 'y', 0)")) {
      assertFails("INSERT INTO item VALUES " + rows)
          .satisfies(hasCondition(ErrorCondition.WRITE_FAILED));
      assertThat(summarizeRows("item")).as(rows).isEqualTo("2|3");
    }
    executeSql(
        "INSERT INTO item (name) VALUES ('c'), ('d')",
        "INSERT INTO item VALUES (NULL, 'e', 1), (0, 'f', NULL), (20, 'g', 1)",
        "INSERT INTO item VALUES (30, 'h', 1)");

    assertThat(queryRemote("SELECT * FROM item WHERE id > 2 ORDER BY id"))
        .containsExactly("3|c|7", "4|d|7", "5|e|1", "6|f|null", "20|g|1", "30|h|1");
  }

  @Test
  void failedMultiInsertLeavesNoRowsWithoutTransactions() {
    useDatabase(Database.MARIADB);
    createItems("item");
    remote.execute("CREATE TABLE plain (id int) ENGINE = MyISAM");
    createViews("item", "plain");

    assertFails("FROM range(3) INSERT INTO plain SELECT id INSERT INTO item SELECT id, 'a'")
        .hasMessageContaining("SQLSTATE 23");

    assertThat(queryRemote("SELECT * FROM plain")).isEmpty();
  }

  @Test
  void appendsDirectlyIfTemporaryTableIsUnavailable() {
    useDatabase(Database.MARIADB);
    createItems("item");
    remote.execute(
        "ALTER TABLE item ENGINE MyISAM; CREATE TABLE part (id int) ENGINE MyISAM PARTITION BY HASH (id)");
    createView("item", getWriterOptions());
    createViews("part");

    executeSql("INSERT INTO item VALUES (101, 'a')", "INSERT INTO part VALUES (1), (2)");
    assertFails("INSERT INTO item VALUES (1, 'a')")
        .hasMessageContaining("may contain some of the rows");

    assertThat(summarizeRows("item")).isEqualTo("101|5151");
    assertThat(summarizeRows("part")).isEqualTo("2|3");
  }

  /**
   * Each partition is a chunk. Connector/J sends all as text, and MariaDB's driver only the first.
   */
  @Test
  void bulkProtocolStoresTheSameValuesAsText() {
    useDatabase(Database.MARIADB);
    remote.execute(
        """
        CREATE TABLE bulk (id int PRIMARY KEY, `a?` bigint, wide decimal(30,0), price decimal(30,4), ratio double,
          small float, flag bit(1), day date, created datetime(6), `{name}` text, latin varchar(20) CHARSET latin1);
        CREATE TABLE plain LIKE bulk; CREATE TABLE audit (id int);
        CREATE TRIGGER inserted AFTER INSERT ON bulk FOR EACH ROW INSERT INTO audit VALUES (NEW.id)\
        """);
    createViews("plain");
    createView("bulk", getLoginOptions(remote.getUrl()));
    String insert =
        """
        INSERT INTO %s SELECT id, nullif(xxhash64(id) >> (id %% 64), -1), decimal(id) * -1000000000000000000000BD,
          if(id %% 7 = 0, NULL, hash(id) / 10000BD), hash(id) * pow(10, id %% 500 - 250), hash(id) / 7, id %% 2 = 0,
          date_add(DATE '2020-01-01', int(id)), timestamp_micros(id * 123456789),
          element_at(array('', NULL, "'", "''", '\\\\', '\\\\0', '\\u00000', "\\\\'),(", 'é😀'), int(id %% 9) + 1), 'é'
        FROM range(1, 2001, 1, %d)\
        """;
    String countSql =
        "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'COM_STMT_EXECUTE'";
    executeSql(insert.formatted("plain", 4));
    long countBefore = remote.queryLong(countSql);

    executeSql(insert.formatted("bulk", 4));

    assertThat(remote.queryLong(countSql) - countBefore).isBetween(3L, 100L);
    assertThat(queryRemote("SELECT * FROM bulk ORDER BY id"))
        .hasSize(2000)
        .isEqualTo(queryRemote("SELECT * FROM plain ORDER BY id"));
    assertThat(summarizeRows("audit")).isEqualTo(summarizeRows("plain"));
  }

  @ParameterizedTest
  @CsvSource({"''", "?useBulkStmts=false&useBulkStmtsForInserts=false"})
  void bulkWriteIsAtomic(String urlOptions) {
    useDatabase(Database.MARIADB);
    createItems("item");
    createView("item", getLoginOptions(remote.getUrl() + urlOptions));
    String insert = "INSERT INTO item SELECT 101 + id %% %d, 'a' FROM range(0, 500, 1, 5)";

    assertFails(insert.formatted(499))
        .satisfies(hasCondition(ErrorCondition.WRITE_FAILED))
        .hasMessageContainingAll("SQLSTATE 23", "rolled back");
    assertThat(summarizeRows("item")).isEqualTo(ORIGINAL_ROWS);
    executeSql(insert.formatted(500));

    assertThat(summarizeRows("item")).isEqualTo("600|180300");
  }
}
