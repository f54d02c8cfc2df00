package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.data.Schema;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.QueryRequest;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;

/** Model-written analyst queries that use the functions which are hardest to push down exactly. */
record AnalystWorkload() implements Workload {
  @Override
  public String name() {
    return schema().getLabel();
  }

  @Override
  public Schema schema() {
    return Schema.ANALYST;
  }

  @Override
  public DatabaseType databaseType() {
    return DatabaseType.POSTGRESQL;
  }

  @Override
  public List<Query> queries() throws IOException {
    try (InputStream input = ClassLoader.getSystemResourceAsStream(name() + "/queries.sql")) {
      return NamedQueries.parseScript(
          new String(Objects.requireNonNull(input).readAllBytes(), UTF_8));
    }
  }

  /** Stock Spark sends the implicit cast with the type name LONG, which PostgreSQL rejects. */
  @Override
  public Query adaptForBaseline(Query query) {
    String sql =
        query.timedRequest().sql().replace("WHERE code = 42", "WHERE CAST(code AS INT) = 42");
    return new Query(query.name(), QueryRequest.collect(sql));
  }

  @Override
  public List<EngineKind> engines() {
    return List.of(EngineKind.SLUICE, EngineKind.TUNED, EngineKind.LOCAL);
  }

  @Override
  public List<PerformanceGoal> goals() {
    return List.of(
        new PushdownGoal(80, 10_000), new PerformanceGoal.MinSpeedup(EngineKind.TUNED, 3));
  }

  /**
   * The JVM's zone is the default of Spark's session, and of the sessions in which stock Spark
   * pushes down date functions. Stock Spark needs an option to read a timestamp without a zone, and
   * fails if it pushes down a join of two partitioned tables.
   */
  @Override
  public List<String> getJvmOptions(EngineKind engine) {
    String timeZone = "-Duser.timezone=America/New_York";
    return engine == EngineKind.SLUICE
        ? List.of(timeZone)
        : List.of(
            timeZone,
            "-Dspark.sql.catalog.db.preferTimestampNTZ=true",
            "-Dspark.sql.catalog.db.pushDownJoin=false");
  }
}
