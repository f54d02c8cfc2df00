package dev.sluice.connector.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.connector.ConnectorOptions;
import dev.sluice.connector.PlannerHint;
import dev.sluice.connector.ReadTransaction;
import dev.sluice.connector.ScanStatement;
import dev.sluice.connector.SnapshotVerifier;
import dev.sluice.connector.SnapshotVerifier.CommitPosition;
import dev.sluice.connector.SnapshotVerifier.UnverifiedSnapshotException;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.testing.BackgroundWriter;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestDatabase;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The proof that two connections have equal snapshots, for a user that has only SELECT. */
class SnapshotVerifierTest {
  private static final List<RemoteTableHandle> TABLES = List.of(createHandle("t"));

  /** Only prevents a hang. Purge moves MySQL's counter for a while after a write. */
  private static final int MAX_ATTEMPTS = 2000;

  private final List<Connection> connections = new ArrayList<>();
  private TestDatabase database;
  private Connection reader;
  private SnapshotVerifier verifier;

  private static RemoteTableHandle createHandle(String name) {
    return new RemoteTableHandle(name, name, List.of());
  }

  private void createDatabase(Database type) throws SQLException {
    database =
        type.createDatabase(
            """
            CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0);
            CREATE TABLE other (n int); CREATE TABLE plain (n int) ENGINE = MyISAM;
            CREATE VIEW v AS SELECT * FROM t\
            """);
    database.execute(
        "CREATE USER %1$s IDENTIFIED BY '%2$s'; GRANT SELECT ON %1$s.* TO %1$s"
            .formatted(database.name(), database.server().getPassword()));
    if (type == Database.MYSQL) {
      database.execute("SET GLOBAL event_scheduler = OFF");
    }
    reconnectReader();
  }

  private void reconnectReader() throws SQLException {
    reader = connectReader();
    verifier =
        new MySqlConnectorFactory()
            .createClient(reader, new ConnectorOptions(Map.of()))
            .getSnapshotVerifier()
            .orElseThrow();
  }

  private Connection connectReader() throws SQLException {
    connections.add(
        DriverManager.getConnection(
            database.getUrl()
                + "?sslMode="
                + (database.type() == Database.MYSQL ? "trust" : "disable"),
            database.name(),
            database.server().getPassword()));
    return connections.getLast();
  }

  private Connection connectWriter(String statements) throws SQLException {
    connections.add(database.server().connect(database.name()));
    JdbcQueryRunner.execute(connections.getLast(), statements);
    return connections.getLast();
  }

  @AfterEach
  void closeConnections() throws SQLException {
    for (Connection connection : connections) {
      connection.close();
    }
    if (database != null && database.type() == Database.MYSQL) {
      database.execute("SET GLOBAL event_scheduler = ON");
    }
  }

  /** Returns a position at which a transaction of {@link #reader} has begun. */
  private CommitPosition awaitStablePosition() throws SQLException {
    return awaitStablePosition(TABLES);
  }

  private CommitPosition awaitStablePosition(List<RemoteTableHandle> tables) throws SQLException {
    for (int attempt = 1; ; attempt++) {
      try {
        CommitPosition position = verifier.findStablePosition(reader, tables);
        verifier.beginTransactionAt(reader, position, tables).close();
        return position;
      } catch (UnverifiedSnapshotException e) {
        if (!e.isRetryable() || attempt == MAX_ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  /** Retries until purge has finished, so that the counter is not the reason. */
  private void assertCommitMayBeInProgress(boolean hasProcessPrivilege) {
    String reason = "";
    for (int attempt = 0; attempt < MAX_ATTEMPTS && !reason.contains("session"); attempt++) {
      reason = assertThatUnverified(() -> verifier.findStablePosition(reader, TABLES));
    }
    assertThat(reason)
        .isEqualTo(
            "another session may be committing"
                + (hasProcessPrivilege ? "" : ", and the user lacks the privilege PROCESS"));
  }

  private static String assertThatUnverified(ThrowingCallable action) {
    UnverifiedSnapshotException error =
        catchThrowableOfType(UnverifiedSnapshotException.class, action);
    assertThat((Throwable) error).as("the expected UnverifiedSnapshotException").isNotNull();
    return error.getMessage();
  }

  @OnMySqlAndMariaDb
  void detectsEveryKindOfCommit(Database type) throws SQLException {
    createDatabase(type);
    Map<String, String> commitsByPreparation =
        Map.of(
            "BEGIN; UPDATE t SET n = n + 1", "COMMIT",
            "BEGIN; INSERT INTO t VALUES (2, 0)", "COMMIT",
            "SET sql_log_bin = 0; BEGIN; UPDATE t SET n = n + 2", "COMMIT",
            "XA START 'x'; UPDATE t SET n = n + 5; XA END 'x'; XA PREPARE 'x'", "XA COMMIT 'x'",
            "DO 1", "TRUNCATE other",
            "DO 2", "RENAME TABLE other TO renamed, renamed TO other");
    for (Map.Entry<String, String> entry : commitsByPreparation.entrySet()) {
      Connection writer = connectWriter(entry.getKey());
      CommitPosition position = awaitStablePosition();
      JdbcQueryRunner.execute(writer, entry.getValue());
      assertThat(assertThatUnverified(() -> verifier.beginTransactionAt(reader, position, TABLES)))
          .as("%s", entry)
          .isEqualTo("the server is being written to");
      JdbcQueryRunner.execute(reader, "ROLLBACK");
    }
  }

  @OnMySqlAndMariaDb
  void requiresProcessPrivilegeToIgnoreRunningSessions(Database type) throws SQLException {
    createDatabase(type);
    String lockName = "'" + database.name() + "'";
    Connection lockOwner = connectWriter("DO GET_LOCK(" + lockName + ", 0)");
    CompletableFuture<Void> runningSession =
        CompletableFuture.runAsync(() -> database.execute("DO GET_LOCK(" + lockName + ", 300)"));
    database.waitUntil(
        "SELECT count(*) FROM information_schema.processlist WHERE state = 'User lock'", 1);
    assertCommitMayBeInProgress(false);

    database.execute("GRANT PROCESS ON *.* TO " + database.name());
    reconnectReader();
    awaitStablePosition();
    // A list of transactions that another client has just cached does not have this one.
    JdbcQueryRunner.execute(
        lockOwner,
        "DO SLEEP(0.12); SELECT * FROM information_schema.innodb_trx; BEGIN; UPDATE t SET n = 1");
    reconnectReader();
    assertCommitMayBeInProgress(true);
    JdbcQueryRunner.execute(lockOwner, "DO SLEEP(0.12)");
    assertCommitMayBeInProgress(true);

    lockOwner.close();
    runningSession.join();
  }

  /** A session that sets gtid_next has the state of a replication thread in a transaction. */
  @Test
  void detectsTransactionsOfReplicationThreads() throws SQLException {
    createDatabase(Database.MYSQL);
    boolean usesGtids = database.queryLong("SELECT @@gtid_mode = 'ON'") == 1;
    String gtid = usesGtids ? UUID.randomUUID() + ":1" : "ANONYMOUS";
    Connection applier = connectWriter("SET gtid_next = '" + gtid + "'; BEGIN; UPDATE t SET n = 1");
    assertCommitMayBeInProgress(false);
    JdbcQueryRunner.execute(applier, "COMMIT");
    awaitStablePosition();
  }

  @OnMySqlAndMariaDb
  void acceptsOnlyInnoDbTables(Database type) throws SQLException {
    createDatabase(type);
    database.execute("GRANT CREATE TEMPORARY TABLES ON %1$s.* TO %1$s".formatted(database.name()));
    reconnectReader();
    JdbcQueryRunner.execute(
        reader, "CREATE TEMPORARY TABLE temporary_table (n int) ENGINE = InnoDB");
    awaitStablePosition();
    for (String name : List.of("plain", "v", "temporary_table", "(SELECT * FROM t)")) {
      assertThat(assertThatUnverified(() -> awaitStablePosition(List.of(createHandle(name)))))
          .startsWith(name);
    }
    database.execute("ALTER TABLE t ENGINE = MyISAM");
    assertThat(assertThatUnverified(this::awaitStablePosition)).startsWith("t is not");
  }

  /**
   * The scheduler's thread ends at its first failed update of an event, and the variable remains
   * ON.
   */
  @Test
  void detectsRunningSessionAfterEventSchedulerHasEnded() throws SQLException {
    createDatabase(Database.MYSQL);
    String countSql = "SELECT count(*) FROM information_schema.processlist WHERE ";
    String lockName = "'" + database.name() + "'";
    Connection lockOwner = connectWriter("DO GET_LOCK(" + lockName + ", 0)");
    CompletableFuture<Void> runningSession =
        CompletableFuture.runAsync(() -> database.execute("DO GET_LOCK(" + lockName + ", 300)"));
    database.execute("CREATE EVENT tick ON SCHEDULE EVERY 1 SECOND DO DO 1");
    try {
      database.execute("SET GLOBAL super_read_only = ON; SET GLOBAL event_scheduler = ON");
      database.waitUntil(countSql + "user = 'event_scheduler'", 0);
      database.waitUntil(countSql + "state = 'User lock'", 1);
      assertThat(database.queryLong("SELECT @@event_scheduler = 'ON'")).isEqualTo(1);
      assertCommitMayBeInProgress(false);
    } finally {
      database.execute("SET GLOBAL read_only = OFF; DROP EVENT tick");
      lockOwner.close();
      runningSession.join();
    }
  }

  @OnMySqlAndMariaDb
  void failsAbortOfReadWhoseTransactionHasEnded(Database type) throws SQLException {
    createDatabase(type);
    ScanStatement scan = new ScanStatement("", 1, List.of(), PlannerHint.NONE, false);
    ReadTransaction read = null;
    while (read == null) {
      try {
        read =
            verifier.beginTransactionAt(reader, awaitStablePosition(), TABLES).planNestedRead(scan);
      } catch (UnverifiedSnapshotException e) {
        assertThat(e.isRetryable()).isTrue();
      }
    }
    ReadTransaction guardedRead = read;
    database.execute("UPDATE t SET n = 1");
    guardedRead.abort(reader);
    assertThat(JdbcQueryRunner.queryStrings(reader, "SELECT n FROM t")).containsExactly("0");
    JdbcQueryRunner.execute(reader, "ROLLBACK");
    assertThatThrownBy(() -> guardedRead.abort(reader)).isInstanceOf(SQLException.class);
  }

  /** {@code -Dsluice.snapshots} sets the number of attempts. */
  @OnMySqlAndMariaDb
  void verifiedSnapshotsAreEqualUnderConcurrentCommits(Database type) throws SQLException {
    createDatabase(type);
    Connection secondReader = connectReader();
    int attemptCount = Integer.getInteger("sluice.snapshots", type == Database.MYSQL ? 10 : 100);
    int verifiedCount = 0;
    Duration delay = Duration.ofMillis(type == Database.MYSQL ? 500 : 10);
    try (BackgroundWriter _ = new BackgroundWriter(database, delay, "UPDATE t SET n = n + 1")) {
      for (int attempt = 0; attempt < attemptCount || verifiedCount == 0; attempt++) {
        assertThat(attempt).as("attempts").isLessThan(attemptCount + MAX_ATTEMPTS);
        try {
          CommitPosition position = verifier.findStablePosition(reader, TABLES);
          verifier.beginTransactionAt(reader, position, TABLES);
          verifier.beginTransactionAt(secondReader, position, TABLES);
          assertThat(JdbcQueryRunner.queryStrings(secondReader, "SELECT n FROM t"))
              .isEqualTo(JdbcQueryRunner.queryStrings(reader, "SELECT n FROM t"));
          verifiedCount++;
        } catch (UnverifiedSnapshotException e) {
          assertThat(e.isRetryable()).isTrue();
        }
      }
    }
  }
}
