package dev.sluice.federation.write;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.MySqlServer;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestDatabase;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An overwrite neither modifies nor orphans the rows of a table that the user cannot see. */
class MySqlForeignKeysTest extends JdbcWriteFixture {
  private static final String OVERWRITE = "INSERT OVERWRITE item VALUES (1, 'new')";

  private void createChild(String name, String deleteAction) {
    remote.execute(
        "CREATE TABLE %1$s (id int, FOREIGN KEY (id) REFERENCES item (id) ON DELETE %2$s); INSERT INTO %1$s VALUES (1), (2)"
            .formatted(name, deleteAction));
  }

  private void assertHiddenKeysAreDetected() {
    createItems("item");
    createView("item", getWriterOptions());
    for (String deleteAction : List.of("CASCADE", "SET NULL", "RESTRICT")) {
      createChild("hidden", deleteAction);
      assertFails(OVERWRITE).hasMessageContaining("foreign key");
      assertThat(List.of(summarizeRows("item"), summarizeRows("hidden")))
          .containsExactly(ORIGINAL_ROWS, "2|3");
      remote.execute("DROP TABLE hidden");
    }
    executeSql(OVERWRITE);
    assertThat(summarizeRows("item")).isEqualTo("1|1");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  void detectsHiddenKeys(Database database) {
    useDatabase(database);
    assertHiddenKeysAreDetected();
  }

  /** Before MySQL 9.6, InnoDB itself enforced foreign keys. */
  @Test
  @EnabledIfSystemProperty(named = "sluice.mysql", matches = "true")
  void detectsHiddenKeysThatInnoDbEnforces() {
    try (DatabaseServer server = MySqlServer.start(Map.of("innodb-native-foreign-keys", "ON"))) {
      server.createDatabase("native_keys");
      remote = new TestDatabase(Database.MYSQL, server, "native_keys");
      remote.execute("CREATE USER %s IDENTIFIED BY '%s'".formatted(WRITER, WRITER_PASSWORD));
      assertHiddenKeysAreDetected();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  void referencedTableNeedsPrivilegeToListAllKeys(Database database) {
    useDatabase(database);
    createItems("item");
    createChild("listed", "RESTRICT");
    createChild("hidden", "CASCADE");
    remote.execute("DELETE FROM listed WHERE id = 2; GRANT SELECT ON listed TO " + WRITER);
    createView("item", getWriterOptions());
    assertFails(OVERWRITE)
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContaining("REFERENCES ON *.*");

    remote.execute("GRANT REFERENCES ON *.* TO " + WRITER);
    try {
      assertFails(OVERWRITE)
          .satisfies(hasCondition(ErrorCondition.WRITE_FAILED))
          .hasMessageContaining("hidden");
      remote.execute("GRANT SELECT ON hidden TO " + WRITER);
      assertFails(OVERWRITE).hasMessageContainingAll("hidden", "SQLSTATE 23");
      assertThat(summarizeRows("item")).isEqualTo(ORIGINAL_ROWS);
      executeSql(OVERWRITE + ", (2, 'new')");
    } finally {
      remote.execute(
          "REVOKE REFERENCES ON *.* FROM %1$s; REVOKE SELECT ON hidden FROM %1$s"
              .formatted(WRITER));
    }
    assertThat(List.of(summarizeRows("item"), summarizeRows("hidden"))).containsOnly("2|3");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  void triggerAndSelfReferenceNeedNoFurtherPrivilege(Database database) {
    useDatabase(database);
    createItems("item");
    remote.execute(
        """
        CREATE TABLE audit (id int);
        CREATE TRIGGER deleted AFTER DELETE ON item FOR EACH ROW INSERT INTO audit VALUES (OLD.id);
        CREATE TABLE tree (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES tree (id));
        INSERT INTO tree VALUES (1, NULL), (2, 1); GRANT SELECT, INSERT, DELETE ON tree TO %s\
        """
            .formatted(WRITER));
    createView("item", getWriterOptions());
    createView("tree", getWriterOptions());

    executeSql(OVERWRITE, "INSERT OVERWRITE tree VALUES (3, NULL), (4, 3)");

    assertThat(List.of(summarizeRows("audit"), summarizeRows("tree")))
        .containsExactly(ORIGINAL_ROWS, "2|7");
  }
}
