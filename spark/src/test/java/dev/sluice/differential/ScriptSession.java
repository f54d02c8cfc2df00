package dev.sluice.differential;

import dev.sluice.conf.SluiceConf;
import dev.sluice.differential.QueryComparison.Outcome;
import dev.sluice.interop.ScalaConverters;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.DeltaParquetFileFormat;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/**
 * Runs the statements of one of Spark's test scripts. Before a query, a Delta copy replaces each
 * table or view that the query names, which is faster than a commit for each INSERT.
 */
final class ScriptSession {
  private static final Pattern QUERY =
      Pattern.compile("(?is)(\\(|select\\b|with\\b|from\\b|table\\b).*");
  private static final Pattern SESSION_STATEMENT =
      Pattern.compile(
          "(?is)((re)?set\\s+(spark\\.sql\\.|time\\s+zone|var)|declare\\b"
              + "|(create(\\s+or\\s+replace)?|drop)(\\s+temp\\w*)?\\s+(function|variable)).*");
  private static final Pattern DEFINITION =
      Pattern.compile(
          "(?is)(create(\\s+or\\s+replace)?(\\s+temp\\w*)?|drop|truncate|insert)\\s+"
              + "(view|table|(into|overwrite)(\\s+table)?)\\s+(if\\s+(not\\s+)?exists\\s+)?(?<name>\\w+)[^.\\w]?.*");

  /** Such a statement names a path or a program, or its result differs from run to run. */
  private static final Pattern EXCLUDED_STATEMENT =
      Pattern.compile(
          "(?is)\\b(location|directory|path)\\s*=?\\s*['\"]|\\btransform\\b.*\\busing\\b|\\bcurrent_(date|time)|\\blocaltime"
              + "|\\b(now|rand\\w*|uuid|shuffle|unix_timestamp|reflect|java_method)\\s*\\(|\\btablesample\\b");

  private final SparkSession session = ComparisonSessions.createNativeSession();
  private final DeltaCopies copies;

  /** The tables and views that have changed since they were last copied. */
  private final Set<String> uncopiedNames = new HashSet<>();

  private final Set<String> tableNames = new HashSet<>();

  /** Every table and view that the script has defined or tried to define. */
  private final Set<String> definedNames = new HashSet<>();

  ScriptSession(String scriptName, DeltaCopies copies) {
    this.copies = copies;
    session.conf().set("spark.sql.session.timeZone", "America/Los_Angeles");
    setNativeEnabled(false);
    session.conf().set("spark.sql.ansi.enabled", !scriptName.startsWith("nonansi/"));
    if (scriptName.startsWith("timestampNTZ/")) {
      session.conf().set("spark.sql.timestampType", "TIMESTAMP_NTZ");
    }
    String schema = "script_" + scriptName.replaceAll("\\W", "_");
    session.sql("CREATE SCHEMA " + schema);
    session.sql("USE " + schema);
  }

  /** Defines the tables and functions that {@code script} expects to exist. */
  void createFixtures(String script, ScriptFixtures fixtures) {
    definedNames.addAll(fixtures.createTables(session, splitWords(script)));
    ScriptFixtures.registerFunctions(session);
  }

  /** Runs {@code sql}, and returns the comparison if it is a query. */
  Optional<QueryComparison> runStatement(String sql) {
    boolean isExcluded = EXCLUDED_STATEMENT.matcher(sql).find();
    if (QUERY.matcher(sql).matches()) {
      return Optional.of(
          isExcluded
              ? skipQuery("it is nondeterministic, or names a path or a program")
              : compareQuery(sql));
    }
    if (isExcluded) {
      return Optional.empty();
    }
    Matcher definition = DEFINITION.matcher(sql);
    if (definition.matches()) {
      runDefinition(sql, definition.group("name").toLowerCase(Locale.ROOT));
    } else if (SESSION_STATEMENT.matcher(sql).matches()) {
      tryRun(() -> session.sql(sql));
    }
    return Optional.empty();
  }

  private void runDefinition(String sql, String name) {
    if (tableNames.remove(name)) {
      // The copy shadows the table.
      session.catalog().dropTempView(name);
    }
    tryRun(() -> session.sql(sql));
    definedNames.add(name);
    uncopiedNames.remove(name);
    tryRun(() -> {
      boolean isTemporary = session.sessionState().catalog().getRawTempView(name).isDefined();
      if (!isTemporary) {
        tableNames.add(name);
      }
      if (!isTemporary || !readsDeltaTable(session.table(name).queryExecution().analyzed())) {
        uncopiedNames.add(name);
      }
    });
  }

  private QueryComparison compareQuery(String sql) {
    Set<String> names = splitWords(sql);
    names.retainAll(definedNames);
    if (names.isEmpty()) {
      return skipQuery("it names no table");
    }
    names.stream()
        .filter(uncopiedNames::remove)
        .forEach(name -> tryRun(() -> copies.replaceWithCopy(session, name)));
    LogicalPlan plan;
    try {
      // A statement that starts with WITH or FROM can be an INSERT, which parseQuery rejects.
      plan =
          ComparisonSessions.createDataset(
                  session, session.sessionState().sqlParser().parseQuery(sql))
              .queryExecution()
              .analyzed();
    } catch (Exception e) {
      String condition = new ExecutionResult(null, e).getErrorCondition();
      return skipQuery(
          condition.matches("TABLE_OR_VIEW_NOT_FOUND|UNRESOLVED_ROUTINE")
              ? "it names an undefined table or function"
              : "Spark's parser or analyzer rejects it");
    }
    if (!readsDeltaTable(plan)) {
      return skipQuery("it reads no table that Delta can store");
    }
    ExecutionResult expected =
        ExecutionResult.of(session, sql, () -> ComparisonSessions.createDataset(session, plan));
    setNativeEnabled(true);
    ExecutionResult actual =
        ExecutionResult.of(session, sql, () -> ComparisonSessions.createDataset(session, plan));
    setNativeEnabled(false);
    return ScriptComparison.compareResults(sql, expected, actual);
  }

  private static QueryComparison skipQuery(String reason) {
    return new QueryComparison(Outcome.SKIPPED, "", List.of("Skipped: " + reason));
  }

  private static Set<String> splitWords(String text) {
    return new HashSet<>(List.of(text.toLowerCase(Locale.ROOT).split("\\W+")));
  }

  private static boolean readsDeltaTable(LogicalPlan plan) {
    return Stream.concat(Stream.of(plan), ScalaConverters.toJavaList(plan.subqueriesAll()).stream())
        .anyMatch(root -> root.exists(ScriptSession::isDeltaRelation));
  }

  private static boolean isDeltaRelation(LogicalPlan leaf) {
    return leaf instanceof LogicalRelation relation
        && relation.relation() instanceof HadoopFsRelation files
        && files.fileFormat() instanceof DeltaParquetFileFormat;
  }

  private void setNativeEnabled(boolean isEnabled) {
    session.conf().set(SluiceConf.NATIVE_ENABLED.key(), isEnabled);
  }

  /** The scripts also test invalid statements, and types that Delta cannot store. */
  private static void tryRun(Runnable action) {
    try {
      action.run();
    } catch (Exception e) {
      // A query that depends on the statement then reads no Delta table, and is not compared.
    }
  }
}
