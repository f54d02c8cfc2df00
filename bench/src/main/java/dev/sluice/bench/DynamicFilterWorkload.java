package dev.sluice.bench;

import static dev.sluice.bench.engine.EngineKind.SLUICE;
import static dev.sluice.bench.engine.EngineKind.TRINO;
import static dev.sluice.bench.engine.EngineKind.TUNED;
import static dev.sluice.bench.engine.EngineKind.UNSPLIT;

import dev.sluice.bench.Workload.Query;
import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.data.DeltaTable;
import dev.sluice.bench.data.Schema;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.QueryRequest;
import java.util.List;

/** Joins of a small Delta table of keys to a large table, which only a dynamic filter can prune. */
record DynamicFilterWorkload(
    String name,
    DatabaseType databaseType,
    List<DeltaTable> deltaTables,
    List<Query> queries,
    List<EngineKind> engines,
    List<PerformanceGoal> goals)
    implements Workload {
  private static final String PAYLOAD_COLUMNS =
      "CAST(id % 1000 AS INT) AS shop, CAST(hash(id) % 100000 / 100 AS DECIMAL(9,2)) AS amount";

  static final DeltaTable SORTED_TABLE = createSortedTable("sorted", 60_000_000, 1020);
  static final DeltaTable UNSORTED_TABLE =
      new DeltaTable(
          "unsorted",
          "SELECT id * 7368787 % 20000000 * 3 AS id, "
              + PAYLOAD_COLUMNS
              + " FROM range(0, 20000000, 1, 340)");
  static final DeltaTable TWO_KEY_RANGES =
      createKeyTable("two_runs", 2000, "IF(id < 1000, 7000000 + id, 51000000 + id)");
  static final DeltaTable RANDOM_KEYS =
      createKeyTable("random_keys", 20_000, "id * 3000 + pmod(hash(id), 3000)");

  static DeltaTable createSortedTable(String name, int rowCount, int fileCount) {
    return new DeltaTable(
        name,
        "SELECT id, " + PAYLOAD_COLUMNS + " FROM range(0, " + rowCount + ", 1, " + fileCount + ")");
  }

  private static DeltaTable createKeyTable(String name, int keyCount, String keyExpression) {
    return new DeltaTable(
        name, "SELECT " + keyExpression + " AS k FROM range(0, " + keyCount + ", 1, 1)");
  }

  /** Joins 2,000 keys to lineitem. TPC-H uses the first 8 of every 32 integers as order keys. */
  static Workload createRemoteJoin(DatabaseType database) {
    DeltaTable keyTable =
        createKeyTable("order_keys", 2000, "(id * 93 + pmod(hash(id), 93)) * 32 + 1");
    return new DynamicFilterWorkload(
        "keys-" + database.getLabel(),
        database,
        List.of(keyTable),
        List.of(createLineitemJoin("scattered", keyTable)),
        List.of(SLUICE, TUNED, UNSPLIT, TRINO),
        List.of(
            new PerformanceGoal.MinSpeedup(TUNED, 5),
            new PerformanceGoal.MinSpeedup(UNSPLIT, 5),
            new PerformanceGoal.MinSpeedup(TRINO, database == DatabaseType.POSTGRESQL ? 10 : 5)));
  }

  static Workload createManyKeysRemoteJoin(DatabaseType database) {
    DeltaTable tenthOfKeys =
        createKeyTable("many_order_keys", 150_000, "id * 32 + 1 + pmod(hash(id), 7)");
    DeltaTable allKeys = createKeyTable("all_order_keys", 1_500_000, "id DIV 8 * 32 + id % 8");
    return new DynamicFilterWorkload(
        "many-keys-" + database.getLabel(),
        database,
        List.of(tenthOfKeys, allKeys),
        List.of(createLineitemJoin("tenth", tenthOfKeys), createLineitemJoin("all", allKeys)),
        List.of(SLUICE, TUNED, TRINO),
        List.of(new PerformanceGoal.NoRegression(TUNED)));
  }

  static Workload createPrunedJoin() {
    return new DynamicFilterWorkload(
        "pruned-join",
        DatabaseType.POSTGRESQL,
        List.of(SORTED_TABLE, TWO_KEY_RANGES),
        List.of(createDeltaJoin("two-runs", SORTED_TABLE, TWO_KEY_RANGES)),
        List.of(SLUICE, TUNED, TRINO),
        List.of(
            new PerformanceGoal.MinSpeedup(TUNED, 10), new PerformanceGoal.MinSpeedup(TRINO, 5)));
  }

  static Workload createUnprunedJoin() {
    return new DynamicFilterWorkload(
        "unpruned-join",
        DatabaseType.POSTGRESQL,
        List.of(SORTED_TABLE, UNSORTED_TABLE, TWO_KEY_RANGES, RANDOM_KEYS),
        List.of(
            createDeltaJoin("random-keys", SORTED_TABLE, RANDOM_KEYS),
            createDeltaJoin("unsorted", UNSORTED_TABLE, TWO_KEY_RANGES),
            createQuery(
                "no-table",
                "SELECT count(*) FROM range(100000000) a JOIN range(1000) b ON a.id % 5000 = b.id")),
        List.of(SLUICE, TUNED),
        List.of(new PerformanceGoal.MinSpeedup(TUNED, 0.95)));
  }

  private static Query createLineitemJoin(String name, DeltaTable keyTable) {
    return createQuery(
        name,
        "SELECT count(*), sum(l_extendedprice) FROM lineitem JOIN %s ON l_orderkey = k"
            .formatted(keyTable.getQualifiedName()));
  }

  private static Query createDeltaJoin(String name, DeltaTable factTable, DeltaTable keyTable) {
    return createQuery(
        name,
        "SELECT count(*), sum(amount) FROM %s JOIN %s ON id = k"
            .formatted(factTable.getQualifiedName(), keyTable.getQualifiedName()));
  }

  private static Query createQuery(String name, String sql) {
    return new Query(name, QueryRequest.collect(sql));
  }

  @Override
  public Schema schema() {
    return Schema.TPCH;
  }
}
