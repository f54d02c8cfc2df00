package dev.sluice.bench;

import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.data.DeltaTable;
import dev.sluice.bench.data.Schema;
import dev.sluice.bench.engine.Engine;
import dev.sluice.bench.engine.EngineKind;
import dev.sluice.bench.engine.QueryRequest;
import dev.sluice.bench.engine.ResultRows;
import dev.sluice.servers.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Brings an existing Delta copy up to date: Sluice syncs it, and stock Spark reloads it. */
final class SyncWorkload implements Workload {
  private static final String ROWS_FETCHED = "rows fetched";
  private static final String BYTES_WRITTEN = "bytes written";
  private static final String COPY_CATALOG = "copies";
  private static final int MAX_VERIFIED_TABLES = 10;

  /** Changes one row in 997, evenly scattered. Two executions restore the original values. */
  private static final String UPDATE_SQL =
      "UPDATE lineitem SET l_quantity = 51 - l_quantity WHERE (l_orderkey + 131 * l_linenumber) % 997 = 0";

  private final String name;
  private final Schema schema;
  private final DatabaseType databaseType;
  private final boolean changesRows;
  private final List<PerformanceGoal> goals;
  private long firstCopyRowCount;
  private long firstCopyBytes;

  private SyncWorkload(
      String variant,
      Schema schema,
      DatabaseType databaseType,
      boolean changesRows,
      PerformanceGoal... goals) {
    this.name = (changesRows ? "sync-changed-" : "sync-unchanged-") + variant;
    this.schema = schema;
    this.databaseType = databaseType;
    this.changesRows = changesRows;
    this.goals = List.of(goals);
  }

  static List<Workload> createAll() {
    DatabaseType postgres = DatabaseType.POSTGRESQL;
    DatabaseType mariaDb = DatabaseType.MARIADB;
    PerformanceGoal fewRows = new PerformanceGoal.MaxPercentage(ROWS_FETCHED, 1);
    PerformanceGoal fewBytes = new PerformanceGoal.MaxPercentage(BYTES_WRITTEN, 2);
    return List.of(
        new SyncWorkload("postgresql", Schema.SYNC, postgres, false, createSpeedupGoal(12)),
        new SyncWorkload(
            "postgresql", Schema.SYNC, postgres, true, createSpeedupGoal(5), fewRows, fewBytes),
        new SyncWorkload("mariadb", Schema.SYNC, mariaDb, false, createSpeedupGoal(2), fewRows),
        new SyncWorkload("mariadb", Schema.SYNC, mariaDb, true, createSpeedupGoal(2), fewRows),
        new SyncWorkload("uuid", Schema.SYNC_UUID, postgres, false),
        new SyncWorkload("uuid", Schema.SYNC_UUID, postgres, true),
        new SyncWorkload("tables", Schema.SYNC_TABLES, postgres, false, createSpeedupGoal(10)));
  }

  private static PerformanceGoal createSpeedupGoal(double factor) {
    return new PerformanceGoal.MinSpeedup(EngineKind.TUNED, factor);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Schema schema() {
    return schema;
  }

  @Override
  public DatabaseType databaseType() {
    return databaseType;
  }

  @Override
  public List<PerformanceGoal> goals() {
    return goals;
  }

  @Override
  public List<EngineKind> engines() {
    return List.of(EngineKind.SLUICE, EngineKind.TUNED);
  }

  @Override
  public List<String> getJvmOptions(EngineKind engine) {
    return engine == EngineKind.SLUICE ? List.of("-Xmx2g") : List.of();
  }

  @Override
  public List<Query> queries() {
    return List.of(createQuery(formatSync(), COPY_CATALOG + ".default"));
  }

  @Override
  public Query adaptForBaseline(Query query) {
    return createQuery(
        schema.getTables().stream()
            .map(table ->
                "CREATE OR REPLACE TABLE %s.%s USING delta AS TABLE %2$s;"
                    .formatted(DeltaTable.SCHEMA, table.name()))
            .collect(Collectors.joining("\n", "BEGIN\n", "\nEND")),
        DeltaTable.SCHEMA);
  }

  private String formatSync() {
    return "CALL sys.sync('db.%s', '%s.default')"
        .formatted(
            databaseType == DatabaseType.POSTGRESQL ? "public" : schema.getLabel(), COPY_CATALOG);
  }

  /** Each engine sees other source values, so the result is its copy's checksum minus theirs. */
  private Query createQuery(String timedSql, String copySchema) {
    String verificationSql =
        schema.getTables().stream()
            .limit(MAX_VERIFIED_TABLES)
            .map(table ->
                "SELECT bigint(hash(*)) AS h FROM %s.%s UNION ALL SELECT -bigint(hash(*)) FROM %2$s"
                    .formatted(copySchema, table.name()))
            .collect(Collectors.joining(" UNION ALL ", "SELECT count(*), sum(h) FROM (", ")"));
    return new Query(
        "sync",
        changesRows ? List.of(UPDATE_SQL) : List.of(),
        List.of(),
        QueryRequest.collect(timedSql),
        QueryRequest.collect(verificationSql));
  }

  /** Makes the first copy, which is not timed. */
  @Override
  public void prepareSluice(Engine engine, BenchmarkDatabase source)
      throws IOException, SQLException {
    Path directory = getCopyDirectory(source);
    Directories.deleteRecursively(directory);
    engine.execute(
        QueryRequest.collect(
            "CREATE CATALOG %s MANAGED LOCATION '%s'"
                .formatted(COPY_CATALOG, directory.toString().replaceAll("['\\\\]", "\\\\$0"))));
    ResultRows result = engine.execute(QueryRequest.collect(formatSync()));
    requireStatus(result, "created");
    firstCopyRowCount = sumColumn(result, "rows_inserted");
    firstCopyBytes = sumFileSizes(directory, Instant.EPOCH);
  }

  /** Counts every file: data, deletion vectors, the change data feed, the log and the state. */
  @Override
  public Optional<String> describeSluiceRun(
      ResultRows result, BenchmarkDatabase source, Instant startTime) throws IOException {
    requireStatus(result, changesRows ? "updated" : "unchanged");
    long fetchedRowCount = sumColumn(result, "rows_fetched");
    long writtenBytes = sumFileSizes(getCopyDirectory(source), startTime);
    return Optional.of(
        "%d %s (%.2f%%), %d %s (%.2f%%)"
            .formatted(
                fetchedRowCount,
                ROWS_FETCHED,
                100.0 * fetchedRowCount / firstCopyRowCount,
                writtenBytes,
                BYTES_WRITTEN,
                100.0 * writtenBytes / firstCopyBytes));
  }

  /** A table's failure is a row of the result, and would otherwise count as a fast run. */
  private static void requireStatus(ResultRows result, String expectedStatus) {
    for (List<Object> row : result.rows()) {
      if (!expectedStatus.equals(row.get(result.columns().indexOf("status")))) {
        throw new IllegalStateException("Expected the status " + expectedStatus + ", got " + row);
      }
    }
  }

  private static long sumColumn(ResultRows result, String column) {
    int index = result.columns().indexOf(column);
    return result.rows().stream().mapToLong(row -> ((Number) row.get(index)).longValue()).sum();
  }

  private static Path getCopyDirectory(BenchmarkDatabase source) {
    return source.directory().resolve("copy-" + source.databaseType().getLabel());
  }

  private static long sumFileSizes(Path directory, Instant minModificationTime) throws IOException {
    try (Stream<Path> files =
        Files.find(
            directory,
            Integer.MAX_VALUE,
            (file, attributes) ->
                attributes.isRegularFile()
                    && attributes.lastModifiedTime().toInstant().isAfter(minModificationTime))) {
      return files.mapToLong(file -> file.toFile().length()).sum();
    }
  }
}
