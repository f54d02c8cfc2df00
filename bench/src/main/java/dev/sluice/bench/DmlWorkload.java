package dev.sluice.bench;

import static dev.sluice.bench.DynamicFilterWorkload.RANDOM_KEYS;
import static dev.sluice.bench.DynamicFilterWorkload.SORTED_TABLE;
import static dev.sluice.bench.DynamicFilterWorkload.TWO_KEY_RANGES;
import static dev.sluice.bench.engine.EngineKind.SLUICE;
import static dev.sluice.bench.engine.EngineKind.TUNED;

import dev.sluice.bench.Workload.Query;
import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.data.DeltaTable;
import dev.sluice.bench.data.Schema;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.QueryRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** MERGE, UPDATE and DELETE by the keys of another table, each on a new clone of the target. */
record DmlWorkload(
    String name, List<DeltaTable> deltaTables, List<Query> queries, List<PerformanceGoal> goals)
    implements Workload {
  private static final String CLONE_TABLE = DeltaTable.SCHEMA + ".changed";
  private static final DeltaTable LINEITEM = DeltaTable.ofTpch("lineitem");
  private static final String UPDATE_ACTION = "UPDATE SET amount = amount + 1";

  static Workload createPrunedMerge() {
    return new DmlWorkload(
        "pruned-merge",
        List.of(SORTED_TABLE, TWO_KEY_RANGES),
        List.of(createQuery("upsert", SORTED_TABLE, formatUpsert(TWO_KEY_RANGES))),
        List.of(new PerformanceGoal.MinSpeedup(TUNED, 2.4)));
  }

  static Workload createSubqueryDml() {
    String whereClause = " WHERE id IN (TABLE " + TWO_KEY_RANGES.getQualifiedName() + ")";
    return new DmlWorkload(
        "pruned-changes",
        List.of(SORTED_TABLE, TWO_KEY_RANGES),
        List.of(
            createQuery(
                "update",
                SORTED_TABLE,
                "UPDATE " + CLONE_TABLE + " SET amount = amount + 1" + whereClause),
            createQuery("delete", SORTED_TABLE, "DELETE FROM " + CLONE_TABLE + whereClause)),
        List.of(new PerformanceGoal.NoRegression(TUNED)));
  }

  /** Uses a smaller target than the other workloads, because the MERGE rewrites every file. */
  static Workload createUnprunedMerge() {
    DeltaTable target = DynamicFilterWorkload.createSortedTable("short", 6_000_000, 102);
    return new DmlWorkload(
        "unpruned-merge",
        List.of(target, RANDOM_KEYS),
        List.of(createQuery("random-keys", target, formatUpsert(RANDOM_KEYS))),
        List.of(new PerformanceGoal.MinSpeedup(TUNED, 0.95)));
  }

  /** Changes one in a thousand rows of lineitem, and so every file. */
  static Workload createScatteredChanges(boolean usesDeletionVectors) {
    String properties =
        " TBLPROPERTIES ('delta.enableDeletionVectors' = '" + usesDeletionVectors + "')";
    String target = LINEITEM.getQualifiedName() + properties;
    DeltaTable source =
        createLineitemSource(
            "scattered_rows", "pmod(xxhash64(l_orderkey, l_linenumber), 1000) = 0");
    String condition = " WHERE l_partkey % 1000 = 7";
    List<Query> queries = new ArrayList<>(createLineitemMerges(target, source));
    queries.add(
        createLineitemQuery(
            "update-where",
            target,
            "UPDATE " + CLONE_TABLE + " SET l_quantity = l_quantity + 1" + condition));
    queries.add(
        createLineitemQuery("delete-where", target, "DELETE FROM " + CLONE_TABLE + condition));
    return new DmlWorkload(
        usesDeletionVectors ? "scattered-vectors" : "scattered-rewrite",
        List.of(LINEITEM, source),
        queries,
        List.of(new PerformanceGoal.MinSpeedup(TUNED, usesDeletionVectors ? 2.5 : 1.5)));
  }

  /** Merges about 2,000 rows with keys in two ranges into 1,020 sorted files of lineitem. */
  static Workload createWidePrunedMerge() {
    DeltaTable target =
        DeltaTable.derivedFromTpch(
            "sorted_lineitem",
            "SELECT /*+ REPARTITION_BY_RANGE(1020, l_orderkey) */ * FROM %s SORT BY l_orderkey"
                .formatted(LINEITEM.getQualifiedName()));
    DeltaTable source =
        createLineitemSource(
            "clustered_rows",
            "l_orderkey BETWEEN 700000 AND 701000 OR l_orderkey BETWEEN 5100000 AND 5101000");
    return new DmlWorkload(
        "pruned-lineitem",
        List.of(LINEITEM, target, source),
        createLineitemMerges(target.getQualifiedName(), source),
        List.of(new PerformanceGoal.MinSpeedup(TUNED, 4)));
  }

  /** Returns changed copies of the rows that satisfy {@code condition}. A tenth have new keys. */
  private static DeltaTable createLineitemSource(String name, String condition) {
    return DeltaTable.derivedFromTpch(
        name,
        """
        SELECT /*+ REPARTITION(1) */ * EXCEPT (l_linenumber, l_comment),
          l_linenumber + IF(l_partkey %% 10 = 0, 10, 0) AS l_linenumber, reverse(l_comment) AS l_comment
        FROM %s WHERE %s\
        """
            .formatted(LINEITEM.getQualifiedName(), condition));
  }

  /** The first MERGE needs only the target's key, and the second also its other columns. */
  private static List<Query> createLineitemMerges(String target, DeltaTable source) {
    String template =
        """
        MERGE INTO %s t USING %s s ON t.l_orderkey = s.l_orderkey AND t.l_linenumber = s.l_linenumber
        WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT *\
        """;
    return List.of(
        createLineitemQuery(
            "upsert", target, template.formatted(CLONE_TABLE, source.getQualifiedName(), "*")),
        createLineitemQuery(
            "one-column",
            target,
            template.formatted(CLONE_TABLE, source.getQualifiedName(), "l_comment = s.l_comment")));
  }

  private static String formatUpsert(DeltaTable keyTable) {
    return formatMerge(keyTable, UPDATE_ACTION)
        + " WHEN NOT MATCHED THEN INSERT (id, shop, amount) VALUES (k, 0, 0)";
  }

  private static String formatMerge(DeltaTable keyTable, String action) {
    return "MERGE INTO %s USING %s ON id = k WHEN MATCHED THEN %s"
        .formatted(CLONE_TABLE, keyTable.getQualifiedName(), action);
  }

  private static Query createQuery(String name, DeltaTable target, String dmlSql) {
    return createQuery(name, target.getQualifiedName(), "id", dmlSql);
  }

  private static Query createLineitemQuery(String name, String cloneSource, String dmlSql) {
    return createQuery(name, cloneSource, "l_orderkey", dmlSql);
  }

  /** {@code cloneSource} is a table's name, optionally followed by the clone's properties. */
  private static Query createQuery(
      String name, String cloneSource, String keyColumn, String dmlSql) {
    List<QueryRequest> setupRequests =
        Stream.of(
                "DROP TABLE IF EXISTS " + CLONE_TABLE,
                "CREATE TABLE " + CLONE_TABLE + " SHALLOW CLONE " + cloneSource,
                "SELECT * FROM " + CLONE_TABLE + " WHERE " + keyColumn + " = 0")
            .map(QueryRequest::collect)
            .toList();
    return new Query(
        name,
        setupRequests,
        QueryRequest.collect(dmlSql),
        QueryRequest.collect("SELECT count(*), sum(hash(*)) FROM " + CLONE_TABLE));
  }

  /** Returns the equivalent MERGE, because stock Delta rejects subqueries in UPDATE and DELETE. */
  @Override
  public Query adaptForBaseline(Query query) {
    return switch (query.name()) {
      case "update" ->
          createQuery("update", SORTED_TABLE, formatMerge(TWO_KEY_RANGES, UPDATE_ACTION));
      case "delete" -> createQuery("delete", SORTED_TABLE, formatMerge(TWO_KEY_RANGES, "DELETE"));
      default -> query;
    };
  }

  @Override
  public Schema schema() {
    return Schema.TPCH;
  }

  @Override
  public DatabaseType databaseType() {
    return DatabaseType.POSTGRESQL;
  }

  @Override
  public List<EngineKind> engines() {
    return List.of(SLUICE, TUNED);
  }
}
