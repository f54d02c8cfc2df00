package dev.sluice.cli.server;

import static dev.sluice.cli.server.ServerFixture.assertFails;
import static dev.sluice.cli.server.ServerFixture.execute;
import static dev.sluice.cli.server.ServerFixture.query;
import static dev.sluice.cli.server.ServerFixture.readRows;
import static dev.sluice.cli.server.ServerFixture.update;
import static dev.sluice.cli.server.ServerFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.spark.sql.util.ArrowUtils;

/**
 * Runs mixed statements on 16 clients, some of which are killed, and samples the server's
 * resources.
 */
final class SoakRun {
  private static final int CLIENT_COUNT = 16;
  private static final int SAMPLE_COUNT = 10;
  private static final int MIN_STATEMENTS_PER_SAMPLE = 5;
  private static final long MAX_HEAP_GROWTH_BYTES = 32 << 20;
  private static final long MAX_LONG_ARRAY_BYTES = CLIENT_COUNT * (64L << 20);

  /** Spark's pooled threads, and its cleaner, retain some closed sessions for a while. */
  private static final int MAX_LIVE_SESSION_COUNT = 5 * CLIENT_COUNT;

  /** Caches and the JIT compiler's data are still growing in a shorter run. */
  private static final Duration MIN_DURATION_FOR_HEAP_CHECK = Duration.ofMinutes(5);

  private record Sample(long statementCount, int sessionCount, int connectionCount) {}

  /**
   * The live objects. A broadcast relation has a 64 MB {@code long[]} until Spark's cleaner
   * releases it.
   */
  private record HeapSample(long longArrayBytes, long otherBytes, long sparkSessionCount) {}

  private final ServerFixture fixture;
  private final Duration duration;
  private final int meanPauseMillis;
  private final LongAdder statementCount = new LongAdder();
  private final LongAdder killCount = new LongAdder();
  private final LongAdder insertedRowCount = new LongAdder();
  private volatile boolean isRunning = true;

  SoakRun(ServerFixture fixture, Duration duration, int meanPauseMillis) {
    this.fixture = fixture;
    this.duration = duration;
    this.meanPauseMillis = meanPauseMillis;
  }

  void runAndVerify() throws Exception {
    fixture.spark.sql("CREATE TABLE soak_writes (client INT)");
    long initialArrowBytes = ArrowUtils.rootAllocator().getAllocatedMemory();
    List<HeapSample> heapSamples = new ArrayList<>();
    List<Sample> samples = new ArrayList<>();
    try (ExecutorService clients = Executors.newCachedThreadPool()) {
      List<Future<Boolean>> results =
          IntStream.range(0, CLIENT_COUNT)
              .mapToObj(index -> clients.submit(() -> runClient(index)))
              .toList();
      try {
        while (samples.size() < SAMPLE_COUNT) {
          Thread.sleep(duration.dividedBy(SAMPLE_COUNT));
          waitUntil(() ->
              statementCount.sum() > MIN_STATEMENTS_PER_SAMPLE * (samples.size() + 1L)
                  || results.stream().anyMatch(Future::isDone));
          samples.add(
              new Sample(
                  statementCount.sum(),
                  fixture.server.getSessionCount(),
                  fixture.countSourceConnections("true")));
          if (duration.compareTo(MIN_DURATION_FOR_HEAP_CHECK) >= 0) {
            heapSamples.add(measureHeap());
            System.err.println(
                samples.getLast()
                    + ", "
                    + heapSamples.getLast()
                    + ", killed clients: "
                    + killCount);
          }
        }
      } finally {
        isRunning = false;
      }
      for (Future<Boolean> result : results) {
        assertThat(result.get()).isTrue();
      }
    }

    assertThat(killCount.sum()).isPositive();
    assertThat(fixture.spark.table("soak_writes").count()).isEqualTo(insertedRowCount.sum());
    // A killed client's session may overlap its successor's.
    assertThat(samples)
        .allMatch(sample ->
            sample.sessionCount() <= 2 * CLIENT_COUNT && sample.connectionCount() <= CLIENT_COUNT);
    if (!heapSamples.isEmpty()) {
      HeapSample first = heapSamples.getFirst();
      assertThat(first.sparkSessionCount()).isPositive();
      assertThat(heapSamples)
          .allMatch(sample ->
              sample.otherBytes() - first.otherBytes() < MAX_HEAP_GROWTH_BYTES
                  && sample.longArrayBytes() < MAX_LONG_ARRAY_BYTES
                  && sample.sparkSessionCount() <= MAX_LIVE_SESSION_COUNT);
    }
    waitUntil(() ->
        fixture.server.getSessionCount() == 0
            && fixture.countActiveJobs() == 0
            && fixture.countSourceConnections("state <> 'idle'") == 0);
    waitUntil(() -> ArrowUtils.rootAllocator().getAllocatedMemory() <= initialArrowBytes);
  }

  private static HeapSample measureHeap() throws JMException {
    String histogram =
        (String)
            ManagementFactory.getPlatformMBeanServer()
                .invoke(
                    new ObjectName("com.sun.management:type=DiagnosticCommand"),
                    "gcClassHistogram",
                    new Object[] {new String[0]},
                    new String[] {String[].class.getName()});
    long longArrayBytes = sumMatches(histogram, "(\\d+) +\\[J\\s");
    // The collector leaves some dead objects in place, as fillers.
    long fillerBytes = sumMatches(histogram, "(\\d+) +\\S*jdk.internal.vm.Filler");
    return new HeapSample(
        longArrayBytes,
        sumMatches(histogram, "Total +\\d+ +(\\d+)") - longArrayBytes - fillerBytes,
        sumMatches(histogram, "(\\d+) +\\d+ +org.apache.spark.sql.classic.SparkSession\\s"));
  }

  private static long sumMatches(String text, String regex) {
    return Pattern.compile(regex)
        .matcher(text)
        .results()
        .mapToLong(match -> Long.parseLong(match.group(1)))
        .sum();
  }

  /** Each client is killed after a few statements, and connects again. */
  private boolean runClient(int clientIndex) throws Exception {
    Random random = new Random(clientIndex);
    while (isRunning) {
      try (KillableClient client = new KillableClient(fixture.getPort())) {
        long marker = random.nextLong();
        execute(client.connection, "SET soak.marker = " + marker);
        for (int remainingCount = random.nextInt(20);
            remainingCount > 0 && isRunning;
            remainingCount--) {
          Thread.sleep(random.nextInt(2 * meanPauseMillis + 1));
          runStatement(client.connection, random, marker);
          statementCount.increment();
        }
        if (random.nextBoolean()) {
          assertThat(
                  client
                      .connection
                      .createStatement()
                      .executeQuery("SELECT n, padding FROM pg.public.stalling")
                      .next())
              .isTrue();
          client.kill();
          killCount.increment();
        } else {
          client.connection.close();
        }
      }
    }
    return true;
  }

  private void runStatement(Connection connection, Random random, long marker) throws SQLException {
    int id = 1 + random.nextInt(ServerFixture.ORDER_COUNT);
    int choice = random.nextInt(100);
    if (choice < 40) {
      try (PreparedStatement lookup =
          connection.prepareStatement("SELECT total FROM pg.public.orders WHERE id = ?")) {
        lookup.setInt(1, id);
        assertThat(readRows(lookup.executeQuery()))
            .containsExactly(BigDecimal.valueOf(125L * id, 2).toString());
      }
    } else if (choice < 55) {
      assertThat(
              query(
                  connection,
                  "SELECT name FROM pg.public.orders o JOIN customers c ON customer = c.id WHERE o.id = "
                      + id))
          .containsExactly("customer " + id % 10);
    } else if (choice < 70) {
      assertThat(query(connection, "SELECT id FROM range(0, 20000, 1, 3)"))
          .isEqualTo(IntStream.range(0, 20_000).mapToObj(String::valueOf).toList());
    } else if (choice < 80) {
      assertThat(query(connection, "SET soak.marker")).containsExactly("soak.marker|" + marker);
    } else if (choice < 90) {
      assertFails(
          () ->
              query(
                  connection,
                  "SELECT 1 / (id - %1$s) FROM pg.public.orders WHERE id = %1$s".formatted(id)),
          "DIVIDE_BY_ZERO",
          "22012");
    } else if (choice < 98) {
      assertThat(readRows(connection.getMetaData().getColumns("pg", "public", "orders", null)))
          .hasSize(3);
    } else {
      assertThat(update(connection, "INSERT INTO soak_writes VALUES (1), (2)")).isEqualTo(2);
      insertedRowCount.add(2);
    }
  }
}
