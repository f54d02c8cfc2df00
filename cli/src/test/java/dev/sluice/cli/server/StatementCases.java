package dev.sluice.cli.server;

import static dev.sluice.cli.server.ServerFixture.assertFails;
import static dev.sluice.cli.server.ServerFixture.execute;
import static dev.sluice.cli.server.ServerFixture.getErrorText;
import static dev.sluice.cli.server.ServerFixture.query;
import static dev.sluice.cli.server.ServerFixture.readRows;
import static dev.sluice.cli.server.ServerFixture.update;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Queries, updates and errors. */
abstract class StatementCases extends SluiceServerTest.Cases {
  @Test
  void joinsForeignTableToDeltaTable() throws SQLException {
    assertThat(
            query(
                connection,
                """
                SELECT name, count(*), sum(total) FROM pg.public.orders JOIN customers c ON customer = c.id
                WHERE c.id IN (1, 2) GROUP BY name ORDER BY name; -- A tool may send the terminator.
                """))
        .containsExactly("customer 1|100|62000.00", "customer 2|100|62125.00");
  }

  @Test
  void returnsUpdateCountsAndRunsEachStatementOnce() throws SQLException {
    assertThat(
            update(
                connection,
                "CREATE TABLE totals AS SELECT id, total FROM pg.public.orders WHERE id <= 5"))
        .isEqualTo(5);
    try (PreparedStatement merge =
        connection.prepareStatement(
            """
            MERGE INTO totals t USING (SELECT * FROM pg.public.orders WHERE id BETWEEN ? AND ?) s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET total = t.total + ? WHEN NOT MATCHED THEN INSERT (id, total) VALUES (s.id, s.total)
            """)) {
      merge.setInt(1, 4);
      merge.setInt(2, 7);
      merge.setBigDecimal(3, new BigDecimal("0.1"));
      assertThat(merge.executeUpdate()).isEqualTo(4);
    }
    try (Statement statement = connection.createStatement()) {
      assertThat(statement.execute("WITH s AS (SELECT 8, 1) INSERT INTO totals TABLE s")).isFalse();
      assertThat(statement.getUpdateCount()).isOne();
    }
    assertThat(update(connection, "DELETE FROM totals WHERE id < 4")).isEqualTo(3);
    assertThat(query(connection, "SELECT * FROM totals ORDER BY id"))
        .containsExactly("4|5.10", "5|6.35", "6|7.50", "7|8.75", "8|1.00");
    assertThat(query(connection, "DESCRIBE HISTORY totals")).hasSize(4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SET VAR runs = runs + 1",
        "EXECUTE IMMEDIATE 'SET VAR runs = runs + 1'",
        "BEGIN SET runs = runs + 1; SELECT runs; END"
      })
  void preparingDoesNotRunStatement(String sql) throws SQLException {
    execute(connection, "DECLARE VARIABLE runs INT DEFAULT 0");
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.getMetaData();
      assertThat(query(connection, "SELECT runs")).containsExactly("0");
      statement.execute();
    }
    assertThat(query(connection, "SELECT runs")).containsExactly("1");
  }

  @Test
  void runsProcedureOnlyOnExecutionAndReturnsItsRows() throws SQLException {
    try (PreparedStatement call =
        connection.prepareStatement(
            "CALL sys.sync(source => ?, target => 'main.default.copy', dry_run => ?)")) {
      call.setString(1, "pg.public.orders");
      call.setBoolean(2, true);
      assertThat(readRows(call.executeQuery(), "status", "rows_inserted"))
          .containsExactly("planned|1000");
    }
    connection.prepareStatement("CALL sys.sync('pg.public.orders', 'main.default.copy')").close();
    assertThat(query(connection, "SHOW TABLES LIKE 'copy'")).isEmpty();
  }

  @Test
  void countsRowsWrittenToJdbcTable() throws SQLException {
    execute(
        connection,
        "CREATE TEMP VIEW target USING jdbc OPTIONS (connection 'shop', dbtable '\"orderXitems\"')");

    assertThat(update(connection, "INSERT INTO target SELECT id FROM range(7)")).isEqualTo(7);
    assertThat(query(connection, "SELECT count(*) FROM target")).containsExactly("7");
  }

  @Test
  void keepsLineEndingsInLiteralsAndQuestionMarksInSettings() throws SQLException {
    assertThat(update(connection, "SET my.link = https://example.invalid/?a=b")).isZero();

    assertThat(query(connection, "SET my.link"))
        .containsExactly("my.link|https://example.invalid/?a=b");
    assertThat(query(connection, "SELECT 'a\r\nb?'")).containsExactly("a\r\nb?");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "SELEC 1 | PARSE_SYNTAX_ERROR | 42601",
        "SELECT 1; SELECT 2 | PARSE_SYNTAX_ERROR | 42601",
        "-- nothing | PARSE_SYNTAX_ERROR | 42601",
        "SELECT * FROM missing | TABLE_OR_VIEW_NOT_FOUND | 42P01",
        "SELECT * FROM missing WHERE id = ? | TABLE_OR_VIEW_NOT_FOUND | 42P01",
        "SELECT ? | SLUICE_INVALID_ARGUMENT | 22023",
        "SELECT 1 / (id - 200000) FROM range(0, 300000, 1, 1) | DIVIDE_BY_ZERO | 22012",
        "SELECT raise_error(repeat('数', 100000)) | USER_RAISED_EXCEPTION | P0001",
        "SHOW CREATE TABLE customers | DELTA_OPERATION_NOT_ALLOWED | 0AKDC",
        "DROP TABLE pg.public.orders | SLUICE_READ_ONLY_CATALOG | 25006"
      })
  void reportsConditionAndKeepsSessionUsable(String sql, String condition, String sqlState)
      throws SQLException {
    execute(connection, "CREATE TEMP VIEW state AS SELECT 7");

    assertFails(() -> query(connection, sql), condition, sqlState);
    assertThat(query(connection, "TABLE state")).containsExactly("7");
  }

  @Test
  void keepsCredentialsOutOfErrors() {
    assertThat(
            getErrorText(() ->
                execute(
                    connection,
                    "CREATE CONNECTION c TYPE postgresql OPTIONS (host 'h', password canary canary)")))
        .contains("PARSE_SYNTAX_ERROR")
        .doesNotContain("canary");
    assertThat(
            getErrorText(() -> {
              execute(connection, "SET spark.sql.catalog.other.password = canary");
              query(connection, "SELECT raise_error('can' || 'ary')");
            }))
        .contains("USER_RAISED_EXCEPTION")
        .doesNotContain("canary");
  }
}
