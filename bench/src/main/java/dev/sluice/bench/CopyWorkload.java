package dev.sluice.bench;

import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.data.DeltaTable;
import dev.sluice.bench.data.Schema;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.QueryRequest;
import java.util.List;

/** Copies lineitem to a new Delta table. A checksum of the copy verifies the result. */
record CopyWorkload(DatabaseType databaseType) implements Workload {
  private static final String TARGET_TABLE = DeltaTable.SCHEMA + ".copied";

  @Override
  public String name() {
    return "copy-" + databaseType.getLabel();
  }

  @Override
  public Schema schema() {
    return Schema.SYNC;
  }

  @Override
  public List<Query> queries() {
    return List.of(
        new Query(
            "lineitem",
            List.of(QueryRequest.collect("DROP TABLE IF EXISTS " + TARGET_TABLE)),
            QueryRequest.collect("CREATE TABLE " + TARGET_TABLE + " USING delta AS TABLE lineitem"),
            QueryRequest.collect("SELECT count(*), sum(hash(*)) FROM " + TARGET_TABLE)));
  }

  @Override
  public List<EngineKind> engines() {
    return List.of(EngineKind.SLUICE, EngineKind.TUNED);
  }

  @Override
  public List<PerformanceGoal> goals() {
    return List.of(new PerformanceGoal.MinSpeedup(EngineKind.TUNED, 2));
  }
}
