package dev.sluice.bench;

import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.data.DeltaTable;
import dev.sluice.bench.data.Schema;
import dev.sluice.bench.engine.Engine;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.QueryRequest;
import dev.sluice.bench.engine.ResultRows;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A benchmark's queries, data and performance goals. Most implementations are records, so the
 * properties have the names of record accessors.
 */
interface Workload {
  static List<Workload> getAll() {
    return Stream.concat(getQueryWorkloads().stream(), SyncWorkload.createAll().stream()).toList();
  }

  private static List<Workload> getQueryWorkloads() {
    return List.of(
        new FullScanWorkload(DatabaseType.POSTGRESQL, 1.5, 4),
        new FullScanWorkload(DatabaseType.MARIADB, 1.2, 4),
        new CopyWorkload(DatabaseType.POSTGRESQL),
        new CopyWorkload(DatabaseType.MARIADB),
        new BulkWriteWorkload(
            DatabaseType.POSTGRESQL, List.of(new PerformanceGoal.MinSpeedup(EngineKind.TUNED, 2))),
        new BulkWriteWorkload(DatabaseType.MARIADB, List.of()),
        new QuerySuite(
            Schema.TPCH,
            DatabaseType.POSTGRESQL,
            List.of(
                new PerformanceGoal.MinSpeedup(EngineKind.TRINO, 4),
                new PerformanceGoal.MinSpeedup(EngineKind.TUNED, 3),
                new PerformanceGoal.NoRegression(EngineKind.TUNED))),
        new QuerySuite(
            Schema.TPCH,
            DatabaseType.MARIADB,
            List.of(
                new PerformanceGoal.MinSpeedup(EngineKind.TRINO, 2.5),
                new PerformanceGoal.NoRegression(EngineKind.TUNED))),
        new QuerySuite(
            Schema.TPCDS,
            DatabaseType.POSTGRESQL,
            List.of(new PerformanceGoal.NoRegression(EngineKind.TUNED))),
        DynamicFilterWorkload.createRemoteJoin(DatabaseType.POSTGRESQL),
        DynamicFilterWorkload.createRemoteJoin(DatabaseType.MARIADB),
        DynamicFilterWorkload.createManyKeysRemoteJoin(DatabaseType.POSTGRESQL),
        DynamicFilterWorkload.createManyKeysRemoteJoin(DatabaseType.MARIADB),
        DynamicFilterWorkload.createPrunedJoin(),
        DynamicFilterWorkload.createUnprunedJoin(),
        DmlWorkload.createPrunedMerge(),
        DmlWorkload.createSubqueryDml(),
        DmlWorkload.createUnprunedMerge(),
        DmlWorkload.createWidePrunedMerge(),
        DmlWorkload.createScatteredChanges(true),
        DmlWorkload.createScatteredChanges(false),
        new DeltaTpchWorkload(),
        new DeltaTpcdsWorkload(true),
        new DeltaTpcdsWorkload(false),
        new FederatedTpchWorkload(),
        new AnalystWorkload(),
        new SchemaVariantsWorkload());
  }

  /**
   * One row of the report. Its result comes from {@code verificationRequest}, which is not timed.
   *
   * @param remoteSetupStatements statements that run in the database, before {@code setupRequests}
   * @param setupRequests restore the data before each run, if {@code timedRequest} modifies it
   */
  record Query(
      String name,
      List<String> remoteSetupStatements,
      List<QueryRequest> setupRequests,
      QueryRequest timedRequest,
      QueryRequest verificationRequest) {
    /** A placeholder, in a setup request, for the connection options of a JDBC table. */
    static final String LOGIN_OPTIONS = "{login}";

    Query(
        String name,
        List<QueryRequest> setupRequests,
        QueryRequest timedRequest,
        QueryRequest verificationRequest) {
      this(name, List.of(), setupRequests, timedRequest, verificationRequest);
    }

    Query(String name, QueryRequest request) {
      this(name, request, request);
    }

    Query(String name, QueryRequest timedRequest, QueryRequest verificationRequest) {
      this(name, List.of(), timedRequest, verificationRequest);
    }
  }

  String name();

  Schema schema();

  DatabaseType databaseType();

  /**
   * Returns the workload's Delta tables. If there are any, Spark engines load Delta's extension.
   */
  default List<DeltaTable> deltaTables() {
    return List.of();
  }

  /** Returns the tables that are read from an additional MariaDB server. */
  default List<String> getMariaDbTables() {
    return List.of();
  }

  List<Query> queries() throws IOException;

  /** Returns {@code query} in a form that the baseline engines accept. */
  default Query adaptForBaseline(Query query) {
    return query;
  }

  /** Runs once after the engine sluice has started, and is not timed. */
  default void prepareSluice(Engine engine, BenchmarkDatabase source)
      throws IOException, SQLException {}

  /** Returns the metrics to report beside the time of a run that began at {@code startTime}. */
  default Optional<String> describeSluiceRun(
      ResultRows result, BenchmarkDatabase source, Instant startTime) throws IOException {
    return Optional.empty();
  }

  /** Returns the engines that run unless {@code --engines} is set. */
  List<EngineKind> engines();

  List<PerformanceGoal> goals();

  default List<String> getJvmOptions(EngineKind engine) {
    return List.of();
  }
}
