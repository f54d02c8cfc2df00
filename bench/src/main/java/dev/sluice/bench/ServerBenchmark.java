package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.engine.Engine;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.EngineOptions;
import dev.sluice.bench.engine.QueryRequest;
import dev.sluice.bench.engine.ServerEngine;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.zip.CRC32;

/** Times a look-up and a large result through the launcher's server, with JDBC. */
record ServerBenchmark(BenchmarkDatabase source, int runCount) {
  private static final double MAX_OVERHEAD_MILLIS = 10;
  private static final double MIN_FETCH_SPEEDUP = 3;
  private static final int WARMUP_LOOKUP_COUNT = 600;
  private static final int TIMED_LOOKUP_COUNT = 200;
  private static final int FETCH_SIZE = 10_000;
  private static final String LOOKUP_SQL =
      "SELECT c_name FROM db.public.customer WHERE c_custkey = ";
  private static final String FETCH_SQL =
      "SELECT * FROM " + BulkWriteWorkload.SOURCE_TABLE.getQualifiedName();

  private interface Lookup {
    Object findName(int key) throws IOException, SQLException;
  }

  private record FetchTiming(double seconds, long rowCount, long checksum) {}

  static Workload createWorkload() {
    return new DynamicFilterWorkload(
        "server",
        DatabaseType.POSTGRESQL,
        List.of(BulkWriteWorkload.SOURCE_TABLE),
        List.of(),
        List.of(),
        List.of());
  }

  /** Returns false if the two servers' results differ. */
  boolean runAndReport() throws IOException, SQLException {
    FetchTiming sluice;
    try (ServerEngine server = ServerEngine.startLauncher(source)) {
      reportLookups(server.getConnection());
      sluice = measureFetch(server.getConnection());
    }
    FetchTiming thrift;
    try (ServerEngine server = ServerEngine.startThriftServer(source)) {
      thrift = measureFetch(server.getConnection());
    }
    boolean isEqual =
        sluice.rowCount() == thrift.rowCount() && sluice.checksum() == thrift.checksum();
    double speedup = thrift.seconds() / sluice.seconds();
    System.out.printf(
        "%nEvery value of %,d rows of 9 columns in Delta: seconds, warm, median of %d.%n",
        sluice.rowCount(), runCount);
    System.out.printf("%-28s %6.2f%n", "Thrift server", thrift.seconds());
    System.out.printf(
        "%-28s %6.2f %6.2fx  goal: at least %.0fx, %s%s%n",
        "sluice serve",
        sluice.seconds(),
        speedup,
        MIN_FETCH_SPEEDUP,
        formatOutcome(speedup >= MIN_FETCH_SPEEDUP),
        isEqual ? "" : "  results differ");
    return isEqual;
  }

  private void reportLookups(Connection connection) throws IOException, SQLException {
    SequencedMap<String, List<Double>> millisByName;
    try (Engine spark = EngineKind.SLUICE.startEngine(source, EngineOptions.DEFAULT);
        PreparedStatement prepared = connection.prepareStatement(LOOKUP_SQL + "?")) {
      Map<String, Lookup> lookups = new LinkedHashMap<>();
      lookups.put(
          "In process",
          key ->
              spark.execute(QueryRequest.collect(LOOKUP_SQL + key)).rows().getFirst().getFirst());
      lookups.put(
          "Server, Statement",
          key -> {
            try (Statement statement = connection.createStatement()) {
              return readOnlyValue(statement.executeQuery(LOOKUP_SQL + key));
            }
          });
      lookups.put(
          "Server, PreparedStatement",
          key -> {
            prepared.setLong(1, key);
            return readOnlyValue(prepared.executeQuery());
          });
      millisByName = measureLookups(lookups);
    }
    System.out.printf(
        "A row of PostgreSQL by its key: milliseconds, warm, median of %d.%n", TIMED_LOOKUP_COUNT);
    double baselineMillis = computeMedian(millisByName.pollFirstEntry().getValue());
    System.out.printf("%-28s %6.1f%n", "In process", baselineMillis);
    millisByName.forEach((name, millis) -> {
      double overheadMillis = computeMedian(millis) - baselineMillis;
      System.out.printf(
          "%-28s %6.1f %+6.1f   goal: at most +%.0f, %s%n",
          name,
          computeMedian(millis),
          overheadMillis,
          MAX_OVERHEAD_MILLIS,
          formatOutcome(overheadMillis <= MAX_OVERHEAD_MILLIS));
    });
  }

  /**
   * Alternates between the look-ups, so that a change in the machine's speed affects each alike.
   */
  private static SequencedMap<String, List<Double>> measureLookups(Map<String, Lookup> lookups)
      throws IOException, SQLException {
    SequencedMap<String, List<Double>> millisByName = new LinkedHashMap<>();
    for (int key = 1; key <= WARMUP_LOOKUP_COUNT + TIMED_LOOKUP_COUNT; key++) {
      for (Map.Entry<String, Lookup> lookup : lookups.entrySet()) {
        long startNanos = System.nanoTime();
        Object name = lookup.getValue().findName(key);
        double millis = (System.nanoTime() - startNanos) / 1e6;
        if (!name.equals("Customer#%09d".formatted(key))) {
          throw new SQLException(
              "%s returned %s for the key %s.".formatted(lookup.getKey(), name, key));
        }
        if (key > WARMUP_LOOKUP_COUNT) {
          millisByName.computeIfAbsent(lookup.getKey(), _ -> new ArrayList<>()).add(millis);
        }
      }
    }
    return millisByName;
  }

  private static Object readOnlyValue(ResultSet rows) throws SQLException {
    try (rows) {
      List<Object> values = new ArrayList<>();
      readValues(rows, values::add);
      return values.getFirst();
    }
  }

  /** The checksum is computed in the warm-up run, which is not timed. */
  private FetchTiming measureFetch(Connection connection) throws SQLException {
    CRC32 checksum = new CRC32();
    long rowCount =
        fetchRows(
            connection,
            value ->
                checksum.update(
                    String.valueOf(
                            value instanceof BigDecimal decimal
                                ? decimal.stripTrailingZeros()
                                : value)
                        .getBytes(UTF_8)));
    List<Double> seconds = new ArrayList<>();
    for (int runIndex = 0; runIndex < runCount; runIndex++) {
      long startNanos = System.nanoTime();
      fetchRows(connection, Objects::requireNonNull);
      seconds.add((System.nanoTime() - startNanos) / 1e9);
    }
    return new FetchTiming(computeMedian(seconds), rowCount, checksum.getValue());
  }

  private static long fetchRows(Connection connection, Consumer<Object> valueConsumer)
      throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(FETCH_SIZE);
      try (ResultSet rows = statement.executeQuery(FETCH_SQL)) {
        return readValues(rows, valueConsumer);
      }
    }
  }

  private static long readValues(ResultSet rows, Consumer<Object> valueConsumer)
      throws SQLException {
    int columnCount = rows.getMetaData().getColumnCount();
    long rowCount = 0;
    for (; rows.next(); rowCount++) {
      for (int column = 1; column <= columnCount; column++) {
        valueConsumer.accept(rows.getObject(column));
      }
    }
    return rowCount;
  }

  private static double computeMedian(List<Double> values) {
    return QueryMeasurement.computeMedian(values).orElseThrow();
  }

  private static String formatOutcome(boolean isMet) {
    return isMet ? "met" : "missed";
  }
}
