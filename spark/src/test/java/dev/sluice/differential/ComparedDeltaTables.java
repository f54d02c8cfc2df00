package dev.sluice.differential;

import dev.sluice.conf.SluiceConf;
import dev.sluice.differential.QueryComparison.Outcome;
import dev.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Compares queries on Delta tables with the native engine on and off. The expected result first
 * comes from an in-memory copy of the rows that Spark reads, which is several times as fast to
 * query. After a mismatch, Spark's result on the Delta tables themselves decides.
 */
final class ComparedDeltaTables implements ComparedSource {
  private static final List<String> TABLE_NAMES = List.of("ta", "tb", "tc");

  /** {@link QueryGenerator} marks some table references with this comment. */
  private static final String MARKED_REFERENCE = " /*split*/";

  private final Random random;
  private final Path directory = TestSpark.createTempDirectory();
  private final SparkSession copySession = ComparisonSessions.createReferenceSession();
  private final SparkSession nativeSession = ComparisonSessions.createNativeSession();
  private final List<TableGenerator.Table> tables = new ArrayList<>();
  private final QueryGenerator queryGenerator;

  /** One table has a file with enough rows for the engine's SIMD loops, or for several vectors. */
  private final int largeTableIndex;

  private final int largeFileRowCount;

  ComparedDeltaTables(long seed, Random random) {
    this.random = random;
    largeTableIndex = Math.floorMod(seed, TABLE_NAMES.size());
    largeFileRowCount = seed % 10 == 0 ? random.nextInt(2100, 2500) : random.nextInt(40, 301);
    for (String name : TABLE_NAMES) {
      // DML is slow without code generation, and the writer changes its session's settings.
      SparkSession writerSession = TestSpark.newSession(directory.resolve("home"));
      DeltaTableGenerator.DeltaTable table =
          new DeltaTableGenerator(
                  writerSession,
                  random,
                  directory.resolve(name),
                  3 * seed + tables.size(),
                  tables.size() == largeTableIndex ? largeFileRowCount : 0)
              .createTable(name);
      tables.add(table.description());
      createViews(name, table.reference());
    }
    queryGenerator = new QueryGenerator(random, DeltaColumns.ALL, tables, ExtraTemplates.NATIVE);
  }

  private void createViews(String name, String tableReference) {
    String sql = "SELECT * FROM " + tableReference;
    SparkSession.setActiveSession(copySession);
    Dataset<Row> copy = copySession.sql(sql).coalesce(1).localCheckpoint().coalesce(1);
    copy.createOrReplaceTempView(name);
    SparkSession.setActiveSession(nativeSession);
    Dataset<Row> table = nativeSession.sql(sql);
    table.createOrReplaceTempView(name);
    createNativeView(name + "_copy", copy.queryExecution().analyzed());
    nativeSession.conf().set(SluiceConf.NATIVE_ENABLED.key(), false);
    createNativeView(
        name + "_all_files",
        UnfilteredFileIndex.replaceIndex(table.queryExecution().optimizedPlan()));
    nativeSession.conf().set(SluiceConf.NATIVE_ENABLED.key(), true);
  }

  private void createNativeView(String name, LogicalPlan plan) {
    ComparisonSessions.createDataset(nativeSession, plan).createOrReplaceTempView(name);
  }

  @Override
  public QueryComparison compareNextQuery(String timeZone) {
    boolean ansiEnabled = random.nextBoolean();
    boolean isDistributed = random.nextInt(4) == 0;
    boolean isAdaptive = random.nextInt(8) == 0;
    for (SparkSession session : List.of(nativeSession, copySession)) {
      session.conf().set("spark.sql.ansi.enabled", ansiEnabled);
      session.conf().set("spark.sql.session.timeZone", timeZone);
    }
    nativeSession.conf().set(SluiceConf.NATIVE_DISTRIBUTED.key(), isDistributed);
    nativeSession.conf().set("spark.sql.adaptive.enabled", isAdaptive);
    QueryGenerator.Query query =
        random.nextInt(8) == 0
            ? SingleColumnQueryGenerator.createQuery(random, tables)
            : queryGenerator.generateQuery(ansiEnabled && random.nextInt(4) > 0);
    if (query.isOrdered() && random.nextInt(3) == 0) {
      // A full sort is another operator than a top N.
      query =
          new QueryGenerator.Query(
              query.sql().replaceFirst(" LIMIT \\d+( OFFSET 2)?$", ""), true, false);
    }
    query = limitLargeTableReferences(query);
    // In a query of several tables, a marked one is an input that Spark computes.
    String nativeSql =
        query.sql().contains(" q1") ? query.sql().replace(MARKED_REFERENCE, "_copy") : query.sql();
    if (random.nextInt(4) > 0) {
      // Delta's data skipping runs a job for each scan, which takes longer than the query.
      nativeSql = nativeSql.replaceAll("\\bt[abc]\\b", "$0_all_files");
    }
    return compareQuery(query, nativeSql)
        .withContext(
            "ANSI %s, %s, distributed %s, adaptive %s%n  %s"
                .formatted(ansiEnabled, timeZone, isDistributed, isAdaptive, nativeSql));
  }

  /** Replaces further references to the large table, whose self-joins would have too many rows. */
  private QueryGenerator.Query limitLargeTableReferences(QueryGenerator.Query query) {
    String largeTable = TABLE_NAMES.get(largeTableIndex);
    String smallTable = TABLE_NAMES.get((largeTableIndex + 1) % TABLE_NAMES.size());
    String[] parts =
        query.sql().split("\\b" + largeTable + "\\b", largeFileRowCount <= 100 ? 3 : 2);
    parts[parts.length - 1] =
        parts[parts.length - 1].replaceAll("\\b" + largeTable + "\\b", smallTable);
    return new QueryGenerator.Query(
        String.join(largeTable, parts), query.isOrdered(), query.evaluatesAllRows());
  }

  private QueryComparison compareQuery(QueryGenerator.Query query, String nativeSql) {
    ExecutionResult expected = ExecutionResult.executeInline(copySession, query.sql());
    if (expected.hasFailed() && !expected.isDataError()) {
      return QueryComparison.of(Outcome.SKIPPED);
    }
    ExecutionResult actual = ExecutionResult.of(nativeSession, nativeSql);
    QueryComparison comparison = NativeComparison.compareResults(query, expected, actual);
    if (!EnumSet.of(Outcome.DIFFERENT, Outcome.ERROR_AVOIDED, Outcome.ORDER_DEPENDENT)
        .contains(comparison.outcome())) {
      return comparison;
    }
    nativeSession.conf().set(SluiceConf.NATIVE_ENABLED.key(), false);
    ExecutionResult expectedOnDelta = ExecutionResult.of(nativeSession, nativeSql);
    nativeSession.conf().set(SluiceConf.NATIVE_ENABLED.key(), true);
    return NativeComparison.compareResults(query, expectedOnDelta, actual);
  }

  @Override
  public String describeTables() {
    return tables.stream()
        .map(TableGenerator.Table::definition)
        .collect(Collectors.joining("\n", "in Delta:\n", ""));
  }

  /** Keeps the files, in which a difference can be examined. */
  @Override
  public void close() {}
}
