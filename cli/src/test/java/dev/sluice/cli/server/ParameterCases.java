package dev.sluice.cli.server;

import static dev.sluice.cli.server.ServerFixture.assertFails;
import static dev.sluice.cli.server.ServerFixture.execute;
import static dev.sluice.cli.server.ServerFixture.query;
import static dev.sluice.cli.server.ServerFixture.readRows;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.sql.Date;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Prepared statements with parameters and batches. */
abstract class ParameterCases extends SluiceServerTest.Cases {
  private List<String> queryWith(String sql, Object... values) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setObject(i + 1, values[i]);
      }
      return readRows(statement.executeQuery());
    }
  }

  @Test
  void infersTypesFromContext() throws SQLException {
    execute(connection, "SET spark.sql.timeType.enabled = true");
    assertThat(
            queryWith(
                "SELECT id FROM pg.public.orders WHERE id IN (?, ?) OR total = ? ORDER BY id LIMIT ?",
                3,
                4L,
                new BigDecimal("2.5"),
                2))
        .containsExactly("2", "3");
    assertThat(
            queryWith(
                "SELECT date_add(?, ?), substr(?, ?), CAST(? AS BIGINT), CAST(? AS TIME) = TIME '01:02:03', NOT ?",
                Date.valueOf("2024-02-28"),
                2,
                "abc",
                2,
                Long.MAX_VALUE,
                Time.valueOf("01:02:03"),
                true))
        .containsExactly("2024-03-01|bc|" + Long.MAX_VALUE + "|true|false");
    assertThat(queryWith("SELECT count(*) FROM IDENTIFIER(?)", "customers")).containsExactly("10");
  }

  @Test
  void doesNotTruncateFractionComparedWithInteger() throws SQLException {
    assertThat(queryWith("SELECT min(id) FROM pg.public.orders WHERE id >= ?", 1.5))
        .containsExactly("2");
  }

  @Test
  void bindsTextAsText() throws SQLException {
    String text = "'; \\' ${spark.master} ? :name \uD83D\uDE00 --";

    assertThat(queryWith("SELECT '\uD83D\uDE00?' /* ? */, ?, ?", text, null))
        .containsExactly("\uD83D\uDE00?|" + text + "|null");
  }

  @Test
  void runsStatementAgainWithNewValuesAfterItsEviction() throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement("SELECT total FROM pg.public.orders WHERE id = ?")) {
      assertThat(statement.getMetaData().getColumnType(1)).isEqualTo(Types.DECIMAL);
      statement.setInt(1, 2);
      assertThat(readRows(statement.executeQuery())).containsExactly("2.50");
      for (int i = 0; i < 260; i++) {
        connection.prepareStatement("USE main");
      }
      statement.setInt(1, 4);
      assertThat(readRows(statement.executeQuery())).containsExactly("5.00");
    }
  }

  @Test
  void insertsBatchInOneCommit() throws SQLException {
    execute(
        connection,
        "CREATE TABLE events (id BIGINT, price DECIMAL(9,2), created TIMESTAMP, payload BINARY, note STRING)");
    try (PreparedStatement insert =
        connection.prepareStatement("INSERT INTO events VALUES (?, ?, ?, ?, upper(?));")) {
      for (int i = 0; i < 100; i++) {
        insert.setLong(1, i);
        insert.setBigDecimal(2, i == 0 ? null : BigDecimal.valueOf(i, 1));
        insert.setTimestamp(3, Timestamp.valueOf("2024-01-02 03:04:05.678"));
        insert.setBytes(4, new byte[] {(byte) i});
        insert.setString(5, i == 0 ? "'\\${spark.master}" : "n?" + i);
        insert.addBatch();
      }
      assertThat(IntStream.of(insert.executeBatch()).sum()).isEqualTo(100);
    }

    assertThat(
            query(
                connection,
                "SELECT id, price, string(created), hex(payload), note FROM events WHERE id IN (0, 99) ORDER BY id"))
        .containsExactly(
            "0|null|2024-01-02 03:04:05.678|00|'\\${SPARK.MASTER}",
            "99|9.90|2024-01-02 03:04:05.678|63|N?99");
    assertThat(query(connection, "DESCRIBE HISTORY events")).hasSize(2);
  }

  @Test
  void runsOtherBatchesRowByRow() throws SQLException {
    execute(connection, "DECLARE VARIABLE digits BIGINT DEFAULT 0");
    try (PreparedStatement statement =
        connection.prepareStatement("SET VAR digits = digits * 10 + ?")) {
      for (int digit = 1; digit <= 3; digit++) {
        statement.setInt(1, digit);
        statement.addBatch();
      }
      statement.executeBatch();
    }

    assertThat(query(connection, "SELECT digits")).containsExactly("123");
  }

  @Test
  void doesNotApplyPreviousRowsAgainForEmptyBatch() throws SQLException {
    execute(connection, "DECLARE VARIABLE total BIGINT DEFAULT 0");
    try (PreparedStatement statement =
        connection.prepareStatement("SET VAR total = total + ? + length(CAST(? AS BINARY))")) {
      for (int value : List.of(10, 20)) {
        statement.setInt(1, value);
        statement.setBytes(2, new byte[] {1});
        statement.addBatch();
      }
      statement.executeBatch();
      assertFails(statement::executeBatch, "SLUICE_INVALID_ARGUMENT", "22023");

      statement.setInt(1, 100);
      statement.setBytes(2, new byte[] {1});
      statement.executeUpdate();
      statement.executeUpdate();
    }

    assertThat(query(connection, "SELECT total")).containsExactly("234");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT OVERWRITE t VALUES (?)",
        "INSERT INTO t VALUES (?), (?)",
        "INSERT INTO t SELECT max(col1) FROM VALUES (?)",
        "INSERT INTO t PARTITION (p = ?) VALUES (?)",
        "INSERT INTO t VALUES (?) LIMIT 1"
      })
  void doesNotMergeBatchWhoseResultWouldChange(String sql) {
    assertThat(new ParameterMarkers(sql).repeatInsertedRow(2)).isEmpty();
  }
}
