package dev.sluice.connector.mysql;

import dev.sluice.connector.write.CommitCheck;
import dev.sluice.connector.write.CommitCheck.Outcome;
import dev.sluice.connector.write.TableWrite;
import dev.sluice.connector.write.TableWriter;
import dev.sluice.connector.write.TargetTable;
import dev.sluice.connector.write.WriteSettings;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes chunks that are each the UTF-8 text of a VALUES list. */
public final class MySqlTableWriter implements TableWriter {
  /** The invalid value of a TIMESTAMP expression that the session's time zone cannot represent. */
  public static final String UNREPRESENTABLE_INSTANT = "instant out of range";

  /** These would change the meaning of a string literal. */
  private static final Set<String> REMOVED_SQL_MODES =
      Set.of("", "NO_BACKSLASH_ESCAPES", "EMPTY_STRING_IS_NULL", "ORACLE");

  private final Connection connection;
  private final WriteSettings settings;
  private final ReferencingKeys referencingKeys;
  private final Set<String> overwrittenTables = new HashSet<>();
  private final List<AppendedRow> appendedRows = new ArrayList<>();
  private final List<StagedInsert> stagedInserts = new ArrayList<>();
  private volatile boolean cancellable = true;
  private String sqlMode = "";
  private boolean transactional = true;
  private boolean idempotent = true;

  public MySqlTableWriter(Connection connection, WriteSettings settings) {
    this.connection = connection;
    this.settings = settings;
    this.referencingKeys = new ReferencingKeys(connection);
  }

  /**
   * Connector/J's metadata describes MariaDB as MySQL 5.5, so this queries the server's version.
   */
  public static boolean isSupported(Connection connection) throws SQLException {
    return Set.of("MySQL", "MariaDB").contains(connection.getMetaData().getDatabaseProductName())
        && !JdbcQueryRunner.queryStrings(connection, "SELECT VERSION()")
            .get(0)
            .matches("5\\.[0-6]\\.(?!.*MariaDB).*");
  }

  @Override
  public void begin() throws SQLException {
    if (!settings.initSql().isEmpty()) {
      JdbcQueryRunner.execute(connection, settings.initSql());
    }
    // Without strict mode, a value that does not fit its column is truncated with only a warning.
    sqlMode =
        Stream.concat(
                Stream.of(
                        JdbcQueryRunner.queryStrings(connection, "SELECT @@sql_mode")
                            .get(0)
                            .split(",", -1))
                    .filter(mode -> !REMOVED_SQL_MODES.contains(mode)),
                Stream.of("STRICT_ALL_TABLES"))
            .collect(Collectors.joining(","));
    JdbcQueryRunner.execute(
        connection,
        String.format(
            Locale.ROOT,
            "SET SESSION wait_timeout = %d, lock_wait_timeout = %d, innodb_lock_wait_timeout = %<d,"
                + " sql_safe_updates = 0",
            WriteSettings.IDLE_TIMEOUT_SECONDS,
            settings.lockTimeoutSeconds()));
    // The gap locks of this level keep two overwrites from leaving the rows of both.
    connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    connection.setAutoCommit(false);
  }

  @Override
  public TargetTable describeTable(String table, TableWrite.Mode mode) throws SQLException {
    return MySqlTarget.describeTable(connection, table).toTargetTable();
  }

  @Override
  public void write(TableWrite write) throws SQLException {
    // The metadata lock of this query keeps the engine from being changed after it is checked.
    JdbcQueryRunner.execute(connection, "SELECT 1 FROM " + write.table() + " WHERE FALSE");
    MySqlTarget target = MySqlTarget.describeTable(connection, write.table());
    // An overwrite stores a 0 in an AUTO_INCREMENT column as it is, so that a copy keeps its keys.
    JdbcQueryRunner.execute(
        connection,
        "SET sql_mode = '" + sqlMode + (write.isOverwrite() ? ",NO_AUTO_VALUE_ON_ZERO'" : "'"));
    if (write.isOverwrite()) {
      target.toTargetTable().checkOverwriteSupported(write.table());
      overwrittenTables.add(target.getQualifiedName());
      referencingKeys.deleteAllRows(target);
    }
    Iterator<byte[]> chunks = write.chunks().iterator();
    if (!chunks.hasNext()) {
      return;
    }
    idempotent &= write.isOverwrite();
    Optional<StagedInsert> stagedInsert =
        StagedInsert.tryCreate(connection, target, write, stagedInserts.size());
    transactional &= target.transactional() || stagedInsert.isPresent();
    String prefix =
        "INSERT INTO %s (%s) VALUES "
            .formatted(
                stagedInsert.map(StagedInsert::getRowsTable).orElse(target.getQualifiedName()),
                write.joinColumns(MySqlDialect::quoteName));
    BulkInserter.TextInserter textInserter =
        chunk -> insertRows(prefix + new String(chunk, StandardCharsets.UTF_8), target);
    byte[] firstChunk = chunks.next();
    textInserter.insertChunk(firstChunk);
    if (!write.isOverwrite() && target.transactional()) {
      AppendedRow.findInsertedRow(
              connection, target, write.columns(), new String(firstChunk, StandardCharsets.UTF_8))
          .ifPresent(appendedRows::add);
    }
    if (chunks.hasNext() && BulkInserter.isSupported(connection)) {
      new BulkInserter(connection, prefix, write.columns().size(), textInserter)
          .insertChunks(chunks);
    }
    while (chunks.hasNext()) {
      textInserter.insertChunk(chunks.next());
    }
    if (stagedInsert.isPresent()) {
      stagedInsert.get().validateRows();
      stagedInserts.add(stagedInsert.get());
    }
  }

  /**
   * The session keeps its time zone, which defaults and triggers depend on. Only an INSERT with an
   * instant whose local time is ambiguous there runs in UTC.
   */
  private void insertRows(String insert, MySqlTarget target) throws SQLException {
    try {
      JdbcQueryRunner.execute(connection, insert);
    } catch (SQLException e) {
      if (!target.transactional()
          || !"22".regionMatches(0, String.valueOf(e.getSQLState()), 0, 2)
          || !String.valueOf(e.getMessage()).contains(UNREPRESENTABLE_INSTANT)) {
        throw e;
      }
      JdbcQueryRunner.execute(
          connection, "SET @sluice_time_zone = @@time_zone, time_zone = '+00:00'");
      JdbcQueryRunner.execute(connection, insert);
      JdbcQueryRunner.execute(connection, "SET time_zone = @sluice_time_zone");
    }
  }

  @Override
  public CommitCheck prepareCommit() throws SQLException {
    referencingKeys.verifyKeys();
    if (!stagedInserts.isEmpty() && !Thread.currentThread().isInterrupted()) {
      cancellable = false;
      transactional = false;
      for (StagedInsert insert : stagedInserts) {
        insert.publishRows();
      }
    }
    Outcome outcomeWithoutKey = idempotent ? Outcome.IDEMPOTENT : Outcome.UNKNOWN;
    // The key of a row in an overwritten table may have existed before the transaction.
    AppendedRow row =
        appendedRows.stream()
            .filter(candidate -> transactional && !overwrittenTables.contains(candidate.table()))
            .findFirst()
            .orElse(null);
    return newConnection -> {
      if (row == null) {
        return outcomeWithoutKey;
      }
      // The row's literals need the same time zone and escapes.
      new MySqlTableWriter(newConnection, settings).begin();
      JdbcQueryRunner.execute(newConnection, "SET sql_mode = '" + sqlMode + "'");
      return row.getOutcome(newConnection);
    };
  }

  @Override
  public boolean isTransactional() {
    return transactional;
  }

  @Override
  public boolean isCancellable() {
    return cancellable;
  }
}
