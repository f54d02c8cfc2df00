package dev.sluice.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.differential.QueryComparison.Outcome;
import dev.sluice.testing.Database;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

/**
 * Generated queries return the same result through Sluice as in Spark on a local copy. Each seed
 * has its own tables and queries. These system properties configure a long run: {@code
 * sluice.queries} for the total query count, {@code sluice.seed} for the first seed, {@code
 * sluice.seeds}, {@code sluice.threads} and {@linkplain SessionTimeZones sluice.zones}.
 */
class DifferentialTest {
  private static final long FIRST_SEED = Long.getLong("sluice.seed", 1);
  private static final int THREAD_COUNT = Integer.getInteger("sluice.threads", 2);
  private static final int MAX_QUERIES_PER_SEED = 250;
  private static final int MAX_QUERIES_PER_DELTA_SEED = 600;

  @Test
  void postgresqlResultsMatchSpark() {
    compareAllSeeds(Database.POSTGRESQL, 300);
  }

  @Test
  void mariaDbResultsMatchSpark() {
    try (var _ = new ServerTimeZone(Database.MARIADB)) {
      compareAllSeeds(Database.MARIADB, 300);
    }
  }

  /** MySQL may run under CPU emulation, which is many times slower, so it gets fewer queries. */
  @Test
  void mySqlResultsMatchSpark() {
    try (var _ = new ServerTimeZone(Database.MYSQL)) {
      compareAllSeeds(Database.MYSQL, 60);
    }
  }

  /** Creating a seed's Delta tables takes as long as 100 queries, so a seed gets more queries. */
  @Test
  void nativeResultsMatchSpark() {
    int queryCount = Integer.getInteger("sluice.queries", 60);
    int seedCount =
        Integer.getInteger("sluice.seeds", Math.ceilDiv(queryCount, MAX_QUERIES_PER_DELTA_SEED));
    ComparisonReport report =
        compareSeeds("DELTA", queryCount, seedCount, ComparedDeltaTables::new);
    assertThat(report.getCount(Outcome.FULLY_PUSHED)).isGreaterThanOrEqualTo(queryCount / 3);
    assertThat(report.getCount(Outcome.FELL_BACK)).isLessThanOrEqualTo(queryCount / 5);
  }

  private static void compareAllSeeds(Database database, int defaultQueryCount) {
    int queryCount = Integer.getInteger("sluice.queries", defaultQueryCount);
    int seedCount =
        Integer.getInteger(
            "sluice.seeds",
            Math.max(Math.ceilDiv(queryCount, MAX_QUERIES_PER_SEED), queryCount < 100 ? 2 : 4));
    // Starts the server on the test's thread, where an unavailable one skips the test.
    database.getServer();
    ComparisonReport report =
        compareSeeds(
            database.toString(),
            queryCount,
            seedCount,
            (seed, random) -> new ComparedDatabase(database, seed, random));
    // A single seed may have a legacy encoding, in which little is pushed down.
    assertThat(report.getCount(Outcome.FULLY_PUSHED))
        .isGreaterThanOrEqualTo(seedCount == 1 ? 0 : queryCount / 3);
  }

  private static ComparisonReport compareSeeds(
      String title,
      int queryCount,
      int seedCount,
      BiFunction<Long, Random, ComparedSource> sourceFactory) {
    ComparisonReport report = new ComparisonReport(title);
    try (ExecutorService executor = Executors.newFixedThreadPool(THREAD_COUNT)) {
      for (int index = 0; index < seedCount; index++) {
        long seed = FIRST_SEED + index;
        int seedQueryCount = (queryCount + index) / seedCount;
        executor.execute(() -> {
          // The first values of Random are similar for consecutive seeds.
          Random random = new Random(new SplittableRandom(seed).nextLong());
          try (ComparedSource source = sourceFactory.apply(seed, random)) {
            compareQueries(source, seed, random, seedQueryCount, report);
          } catch (Exception | VirtualMachineError e) {
            e.printStackTrace(System.out);
            report.addDifference("seed " + seed + " failed: " + e);
          }
        });
      }
    }
    report.assertNoDifferences();
    assertThat(report.getComparedCount()).isEqualTo(queryCount);
    return report;
  }

  private static void compareQueries(
      ComparedSource source, long seed, Random random, int queryCount, ComparisonReport report) {
    boolean hasPrintedTables = false;
    for (int queryNumber = 1; queryNumber <= queryCount; ) {
      String timeZone = SessionTimeZones.chooseZone(random);
      QueryComparison comparison = source.compareNextQuery(timeZone);
      if (comparison.outcome() == Outcome.DIFFERENT && !hasPrintedTables) {
        System.out.println("Tables of seed " + seed + ", " + source.describeTables());
        hasPrintedTables = true;
      }
      report.addComparison(
          "-Dsluice.seed=%d -Dsluice.seeds=1 -Dsluice.queries=%d -Dsluice.zones=%s"
              .formatted(seed, queryNumber, SessionTimeZones.SELECTION),
          comparison);
      report.countTimeZone(timeZone, comparison.outcome());
      queryNumber += comparison.outcome() == Outcome.SKIPPED ? 0 : 1;
    }
  }
}
