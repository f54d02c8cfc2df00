package dev.sluice.federation.write;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.testing.Database;
import dev.sluice.testing.OnDefaultDatabases;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A write applies the remote table's defaults, triggers and keys, or is rejected. */
class TableDefinitionTest extends JdbcWriteFixture {
  @ParameterizedTest
  @OnDefaultDatabases
  void sourceComputesDefaultIdentityAndGeneratedColumns(Database database) {
    useDatabase(database);
    remote.execute(
        """
        CREATE TABLE line (id int %s PRIMARY KEY, quantity int NOT NULL DEFAULT 7, note varchar(9) DEFAULT 'none',
          doubled int GENERATED ALWAYS AS (quantity * 2) STORED)\
        """
            .formatted(chooseSql("GENERATED ALWAYS AS IDENTITY", "AUTO_INCREMENT")));
    createViews("line");

    executeSql("INSERT INTO line (note) VALUES (NULL)");
    executeSql("INSERT INTO line BY NAME SELECT 3 AS QUANTITY");
    executeSql(
        "INSERT INTO line VALUES (DEFAULT, 4, DEFAULT, DEFAULT), (DEFAULT, 5, DEFAULT, DEFAULT)");
    executeSql("INSERT INTO line (note, quantity) SELECT default, 6");
    executeSql(
        "INSERT INTO line (note, quantity) SELECT default, 8 FROM VALUES ('column') t(default)");
    assertFails("INSERT INTO line (note) VALUES ('a'), (DEFAULT)")
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContaining("in every row or in none");
    assertFails("INSERT INTO line (doubled) VALUES (1)")
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContaining("at least one column");
    assertFails("INSERT INTO line (missing) VALUES (1)").hasMessageContaining("missing");
    assertFails("INSERT INTO line VALUES (1)").hasMessageContaining("NOT_ENOUGH_DATA_COLUMNS");
    assertThat(queryRemote("SELECT quantity, note, doubled FROM line ORDER BY id"))
        .containsExactly(
            "7|null|14", "3|none|6", "4|none|8", "5|none|10", "6|none|12", "8|column|16");

    executeSql(
        "INSERT OVERWRITE line SELECT id - 1, quantity + 1, note, doubled FROM line WHERE id < 3");
    assertThat(queryRemote("SELECT * FROM line ORDER BY id"))
        .containsExactly("0|8|null|16", "1|4|none|8");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void triggersFireOnceForEachRow(Database database) {
    useDatabase(database);
    createItems("item");
    createViews("item");
    remote.execute(
        "CREATE TABLE audit (operation varchar(9));"
            + chooseSql(
                """
                CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (TG_OP); RETURN NULL; END';
                CREATE TRIGGER audit AFTER INSERT OR DELETE ON item FOR EACH ROW EXECUTE FUNCTION audit()\
                """,
                """
                CREATE TRIGGER inserted AFTER INSERT ON item FOR EACH ROW INSERT INTO audit VALUES ('INSERT');
                CREATE TRIGGER deleted AFTER DELETE ON item FOR EACH ROW INSERT INTO audit VALUES ('DELETE')\
                """));

    executeSql("INSERT OVERWRITE item SELECT id, 'a' FROM range(3)");

    assertThat(queryRemote("SELECT operation, count(*) FROM audit GROUP BY 1 ORDER BY 1"))
        .containsExactly("DELETE|100", "INSERT|3");
  }

  private void createChild(String deleteAction) {
    createItems("item");
    remote.execute(
        """
        CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES item (id) ON DELETE %s);
        INSERT INTO child VALUES (1), (2), (NULL)\
        """
            .formatted(deleteAction));
  }

  @ParameterizedTest
  @CsvSource({"POSTGRESQL, NO ACTION", "MARIADB, RESTRICT", "MARIADB, CASCADE", "MYSQL, CASCADE"})
  void overwriteMustKeepReferencedKeys(Database database, String deleteAction) {
    useDatabase(database);
    createChild(deleteAction);
    createView("item", getLoginOptions(getUrl()) + ", truncate true");

    assertFails("INSERT OVERWRITE item VALUES (1, 'new')")
        .satisfies(hasCondition(ErrorCondition.WRITE_FAILED))
        .hasMessageContainingAll("foreign key", "child");
    assertThat(summarizeRows("item")).isEqualTo(ORIGINAL_ROWS);
    executeSql("INSERT OVERWRITE item VALUES (1, 'new'), (2, 'new')");

    assertThat(queryRemote("SELECT name FROM item")).containsExactly("new", "new");
    assertThat(summarizeRows("child")).isEqualTo("3|3");
  }

  @Test
  void overwriteNeverCascadesToATableThatTheRoleCannotAccess() {
    useDatabase(Database.POSTGRESQL);
    createChild("CASCADE");
    createView("item", getWriterOptions());

    assertFails("INSERT OVERWRITE item VALUES (1, 'new'), (2, 'new')")
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContainingAll("child_id_fkey", "ON DELETE", "unchanged");
    assertThat(summarizeRows("child")).isEqualTo("3|3");
  }

  @Test
  void cascadeTruncateEmptiesReferencingTables() {
    useDatabase(Database.POSTGRESQL);
    createChild("CASCADE");
    createView("item", getLoginOptions(getUrl()) + ", truncate true, cascadeTruncate true");

    executeSql("INSERT OVERWRITE item VALUES (5, 'new')");

    assertThat(List.of(summarizeRows("item"), summarizeRows("child")))
        .containsExactly("1|5", "0|null");
  }

  @Test
  void postgresRowPoliciesRulesViewsAndPartitionsApply() {
    useDatabase(Database.POSTGRESQL);
    createItems("item");
    remote.execute(
        """
        ALTER TABLE item ENABLE ROW LEVEL SECURITY; CREATE POLICY low ON item USING (id <= 10);
        CREATE TABLE part (id int) PARTITION BY LIST (id); CREATE TABLE other PARTITION OF part DEFAULT;
        CREATE VIEW part_view AS TABLE part; INSERT INTO part VALUES (50);
        CREATE TABLE ruled (id int); INSERT INTO ruled VALUES (1);
        CREATE RULE redirect AS ON INSERT TO ruled DO INSTEAD INSERT INTO part VALUES (NEW.id);
        CREATE RULE keep AS ON DELETE TO ruled DO INSTEAD NOTHING\
        """);
    createView("item", getWriterOptions());
    createViews("part", "part_view", "ruled");

    executeSql("INSERT OVERWRITE item VALUES (1, 'a\\tb\\\\N\\n\\r'), (2, NULL), (3, '\\\\N')");
    assertFails("INSERT INTO item VALUES (500, 'a')")
        .satisfies(hasCondition(ErrorCondition.WRITE_FAILED))
        .hasMessageContaining("row-level security");
    executeSql(
        "INSERT OVERWRITE part VALUES (1)",
        "INSERT INTO part_view VALUES (2)",
        "INSERT INTO ruled VALUES (4)");
    assertFails("INSERT OVERWRITE part_view VALUES (9)")
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContaining("it is a view");
    assertFails("INSERT OVERWRITE ruled VALUES (9)")
        .satisfies(hasCondition(ErrorCondition.WRITE_FAILED))
        .hasMessageContaining("keeps 1 rows from being deleted");

    assertThat(queryRows("SELECT name FROM item ORDER BY id"))
        .containsExactly("a\tb\\N\n\r", "null", "\\N");
    assertThat(summarizeRows("item")).isEqualTo("93|5001");
    assertThat(summarizeRows("part")).isEqualTo("3|7");
  }

  @ParameterizedTest
  @ValueSource(strings = {"MyISAM", "Aria", "MEMORY"})
  void engineWithoutTransactionsAcceptsOnlyAppends(String engine) {
    useDatabase(Database.MARIADB);
    createItems("item");
    remote.execute("ALTER TABLE item ENGINE " + engine);
    createViews("item");

    assertFails("INSERT OVERWRITE item VALUES (1, 'a')")
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContainingAll(engine, "no transactions");
    executeSql("INSERT INTO item VALUES (101, 'a')");
    assertFails("INSERT INTO item VALUES (1, 'a')")
        .satisfies(hasCondition(ErrorCondition.WRITE_FAILED))
        .hasMessageContainingAll("SQLSTATE 23", "rolled back");

    assertThat(summarizeRows("item")).isEqualTo("101|5151");
  }

  @ParameterizedTest
  @OnDefaultDatabases
  void identifiersAreQuoted(Database database) {
    useDatabase(database);
    String quote = chooseSql("\"", "`");
    remote.execute(
        "CREATE TABLE ^Odd name?^ (^a,b?^ int, ^select^ varchar(9))".replace("^", quote));
    executeSql(
        "CREATE TEMP VIEW odd USING jdbc OPTIONS (%s, dbtable '%s.^Odd name?^')"
            .formatted(getLoginOptions(getUrl()), remote.getSchemaName())
            .replace("^", quote));
    executeSql(
        "CREATE TEMP VIEW subquery USING jdbc OPTIONS (%s, query 'SELECT 1 AS n')"
            .formatted(getLoginOptions(getUrl())));

    executeSql("INSERT OVERWRITE odd VALUES (1, '{fn ?}')");

    assertThat(queryRows("FROM odd")).containsExactly("1|{fn ?}");
    assertFails("INSERT INTO subquery VALUES (1)")
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContaining("defined by a query");
  }
}
