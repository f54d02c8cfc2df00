package dev.sluice.bench;

import dev.sluice.bench.Workload.Query;
import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.data.DeltaTable;
import dev.sluice.bench.data.Schema;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.QueryRequest;
import java.util.List;
import java.util.stream.Stream;

/** Writes a million rows of a Delta table to a JDBC table. */
record BulkWriteWorkload(DatabaseType databaseType, List<PerformanceGoal> goals)
    implements Workload {
  static final DeltaTable SOURCE_TABLE =
      new DeltaTable(
          "rows_to_write",
          """
          SELECT id, pmod(hash(id), 100000) AS customer, pmod(hash(id, 1), 50) AS quantity,
            CAST(pmod(hash(id, 2), 10000000) / 100 AS DECIMAL(12,2)) AS price,
            pmod(hash(id, 3), 1000) / 7 AS weight, date_add(DATE '2020-01-01', pmod(hash(id, 4), 2000)) AS shipped,
            timestamp_seconds(1600000000 + id * 7) AS created, concat('status ', id % 5) AS status, md5(string(id)) AS note
          FROM range(0, 1000000, 1, 2)\
          """);

  private static final String INSERT_SQL =
      "INSERT INTO written TABLE " + SOURCE_TABLE.getQualifiedName();

  @Override
  public String name() {
    return "write-" + databaseType.getLabel();
  }

  @Override
  public Schema schema() {
    return Schema.TPCH;
  }

  @Override
  public List<DeltaTable> deltaTables() {
    return List.of(SOURCE_TABLE);
  }

  @Override
  public List<Query> queries() {
    return Stream.of("append", "append-keyed", "overwrite-keyed")
        .map(name -> createQuery(name, ""))
        .toList();
  }

  @Override
  public Query adaptForBaseline(Query query) {
    return createQuery(
        query.name(),
        databaseType == DatabaseType.POSTGRESQL
            ? ", batchsize 10000, reWriteBatchedInserts true"
            : ", batchsize 10000, useBulkStmts true");
  }

  private Query createQuery(String name, String options) {
    String createTable =
        """
        CREATE TABLE written (id bigint %s, customer int, quantity int, price decimal(12,2), weight double precision,
          shipped date, created %s, status varchar(20), note text)\
        """
            .formatted(
                name.endsWith("keyed") ? "PRIMARY KEY" : "",
                databaseType == DatabaseType.POSTGRESQL ? "timestamp" : "datetime");
    String createView =
        "CREATE OR REPLACE TEMP VIEW written USING jdbc OPTIONS (%s, dbtable 'written', truncate true%s)"
            .formatted(Query.LOGIN_OPTIONS, options);
    boolean isOverwrite = name.startsWith("overwrite");
    return new Query(
        name,
        List.of("DROP TABLE IF EXISTS written", createTable),
        (isOverwrite ? Stream.of(createView, INSERT_SQL) : Stream.of(createView))
            .map(QueryRequest::collect)
            .toList(),
        QueryRequest.collect(isOverwrite ? INSERT_SQL.replace("INTO", "OVERWRITE") : INSERT_SQL),
        QueryRequest.collect("SELECT count(*), sum(hash(*)) FROM written"));
  }

  @Override
  public List<EngineKind> engines() {
    return List.of(EngineKind.SLUICE, EngineKind.TUNED);
  }
}
