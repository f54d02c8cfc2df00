package dev.sluice.differential;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;

/** Compares queries on a database with Spark on a local copy. */
final class ComparedDatabase implements ComparedSource {
  private final GeneratedDatabase database;
  private final Random random;
  private final SparkSession remoteSession;
  private final SparkSession localSession = ComparisonSessions.createReferenceSession();
  private final List<TableGenerator.Table> tables = new ArrayList<>();
  private final QueryGenerator queryGenerator;

  ComparedDatabase(Database databaseKind, long seed, Random random) {
    this.random = random;
    database = GeneratedDatabase.createDatabase(databaseKind, seed);
    remoteSession = ComparisonSessions.configureSession(database.createSession());
    TableGenerator tableGenerator =
        new TableGenerator(database, random, remoteSession, localSession);
    for (String tableName : List.of("ta", "tb", "tc")) {
      tables.add(tableGenerator.createTable(tableName, 3 * seed + tables.size()));
    }
    queryGenerator =
        new QueryGenerator(
            random, ColumnSpec.getColumns(databaseKind), tables, ExtraTemplates.NONE);
  }

  @Override
  public QueryComparison compareNextQuery(String sessionTimeZone) {
    boolean ansiEnabled = random.nextBoolean();
    for (SparkSession session : List.of(remoteSession, localSession)) {
      session.conf().set("spark.sql.ansi.enabled", ansiEnabled);
      session.conf().set("spark.sql.session.timeZone", sessionTimeZone);
    }
    // The cost model rejects partitions and rewrites for tiny tables.
    boolean isPlanningForced = random.nextInt(3) == 0;
    remoteSession.conf().set(SluiceConf.REMOTE_PLANNING_FORCED.key(), isPlanningForced);
    QueryGenerator.Query query =
        random.nextInt(6) == 0
            ? SingleColumnQueryGenerator.createQuery(random, tables)
            : queryGenerator.generateQuery(ansiEnabled);
    return QueryComparison.compareQuery(query, localSession, remoteSession)
        .withContext(
            "ANSI %s, %s, forced planning %s%n  %s"
                .formatted(ansiEnabled, sessionTimeZone, isPlanningForced, query.sql()));
  }

  @Override
  public String describeTables() {
    return "in %s, with %s:%n%s"
        .formatted(
            database.timeZone(),
            database.charset().map(LegacyCharset::name).orElse("UTF8"),
            tables.stream()
                .map(TableGenerator.Table::definition)
                .collect(Collectors.joining("\n")));
  }

  @Override
  public void close() {
    database.close();
  }
}
