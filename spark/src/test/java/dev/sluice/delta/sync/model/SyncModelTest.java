package dev.sluice.delta.sync.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.interop.ParallelTasks;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestSpark;
import dev.sluice.testing.TestStorage;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.config.Property;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Applies random changes to a source, syncs it at random moments, and compares every commit and its
 * change data feed with the states that plain JDBC has read.
 */
class SyncModelTest {
  private static final int HISTORY_COUNT = Integer.getInteger("sluice.histories", 4);
  private static final long FIRST_SEED = Long.getLong("sluice.seed", 1);
  private static final int THREAD_COUNT = Integer.getInteger("sluice.threads", 2);
  private static final int MAX_FAILURE_COUNT = 30;
  private static final int PROGRESS_INTERVAL = 50;
  private static final String WARNING_LOGGER = "dev.sluice.delta.sync.TableSync";

  @TempDir private Path directory;

  private final AtomicInteger nextHistoryIndex = new AtomicInteger();
  private final AtomicInteger environmentCount = new AtomicInteger();

  /** An element for each finished history. */
  private final List<Map<String, Integer>> eventCounts = new CopyOnWriteArrayList<>();

  private final List<String> failures = new CopyOnWriteArrayList<>();

  /** Sync repairs a fault of its checksums with a full comparison, and only logs a warning. */
  private final AbstractAppender warningRecorder =
      new AbstractAppender("sync-warnings", null, null, true, Property.EMPTY_ARRAY) {
        @Override
        public void append(LogEvent event) {
          failures.add("Warning: " + event.getMessage().getFormattedMessage());
        }
      };

  @BeforeEach
  void recordWarnings() {
    LoggerConfig logger = new LoggerConfig(WARNING_LOGGER, Level.WARN, false);
    warningRecorder.start();
    logger.addAppender(warningRecorder, Level.WARN, null);
    LoggerContext context = LoggerContext.getContext(false);
    context.getConfiguration().addLogger(WARNING_LOGGER, logger);
    context.updateLoggers();
  }

  @AfterEach
  void stopRecordingWarnings() {
    LoggerContext context = LoggerContext.getContext(false);
    context.getConfiguration().removeLogger(WARNING_LOGGER);
    context.updateLoggers();
  }

  @Test
  void postgresqlCopyMatchesModel() {
    runHistories(Database.POSTGRESQL);
  }

  @Test
  void mariaDbCopyMatchesModel() {
    runHistories(Database.MARIADB);
  }

  @Test
  @EnabledIfSystemProperty(named = "sluice.mysql", matches = "true")
  void mySqlCopyMatchesModel() {
    runHistories(Database.MYSQL);
  }

  private void runHistories(Database type) {
    type.getServer();
    TestSpark.newSession(directory.resolve("home"))
        .sql(TestStorage.formatCreateCatalog("lake", directory.resolve("lake")));
    SyncSteps.runWithObserver(() ->
        ParallelTasks.map(
            IntStream.range(0, THREAD_COUNT).boxed().toList(),
            THREAD_COUNT,
            _ -> SneakyThrows.call(() -> runNextHistories(type))));
    printStatistics(type);
    assertThat(failures).isEmpty();
    assertThat(eventCounts).hasSize(HISTORY_COUNT);
  }

  private Void runNextHistories(Database type) throws SQLException {
    try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:")) {
      HistoryEnvironment environment = createEnvironment(type, duckDb);
      for (int index = nextHistoryIndex.getAndIncrement();
          index < HISTORY_COUNT && failures.size() < MAX_FAILURE_COUNT;
          index = nextHistoryIndex.getAndIncrement()) {
        if (!runHistory(environment, FIRST_SEED + index)) {
          // The failed history has left its source tables.
          environment = createEnvironment(type, duckDb);
        }
      }
    }
    return null;
  }

  /** Returns whether the history passed. */
  private boolean runHistory(HistoryEnvironment environment, long seed) {
    Database type = environment.database().type();
    HistoryLog log = new HistoryLog();
    try (SourceSession source = new SourceSession(environment.database(), log)) {
      new SyncHistory(environment, source, seed).run();
      return true;
    } catch (Exception | AssertionError e) {
      failures.add("-Dsluice.seed=" + seed + ": " + ExceptionUtils.getRootCauseMessage(e));
      System.out.printf(
          "%s failed with -Dsluice.seed=%d -Dsluice.histories=1 after:%n%s%n%s%n",
          type, seed, log, ExceptionUtils.getStackTrace(e));
      return false;
    } finally {
      recordEvents(type, log);
    }
  }

  private synchronized void recordEvents(Database type, HistoryLog log) {
    eventCounts.add(log.getEventCounts());
    if (eventCounts.size() % PROGRESS_INTERVAL == 0 && eventCounts.size() < HISTORY_COUNT) {
      printStatistics(type);
    }
  }

  private void printStatistics(Database type) {
    System.out.printf("%s: %d histories, %d failures%n", type, eventCounts.size(), failures.size());
    eventCounts.stream()
        .flatMap(counts -> counts.entrySet().stream())
        .collect(
            Collectors.groupingBy(
                Map.Entry::getKey, TreeMap::new, Collectors.summarizingInt(Map.Entry::getValue)))
        .forEach((event, counts) ->
            System.out.printf(
                "  %s: %d in %d histories%n", event, counts.getSum(), counts.getCount()));
  }

  private HistoryEnvironment createEnvironment(Database type, Connection duckDb) {
    TestDatabase database = type.createDatabase("");
    SparkSession syncSession = TestSpark.newSession(directory.resolve("home"));
    // Every other environment divides its scans of MySQL, which tables this small would not.
    boolean dividesScans =
        type != Database.POSTGRESQL && environmentCount.getAndIncrement() % 2 == 0;
    database.registerCatalog(
        syncSession, "db", dividesScans ? new String[] {"numPartitions", "3"} : new String[0]);
    SparkSession checkSession = TestSpark.newSession(directory.resolve("home"));
    checkSession.conf().set("spark.databricks.delta.commitInfo.userMetadata", TargetTable.EDIT_TAG);
    checkSession.conf().set("spark.sql.datetime.java8API.enabled", true);
    checkSession.conf().set("spark.sluice.native.enabled", false);
    SyncHistory.INTERPRETED_SETTINGS.forEach(checkSession.conf()::set);
    return new HistoryEnvironment(
        syncSession, checkSession, duckDb, database, directory.resolve("lake"));
  }
}
