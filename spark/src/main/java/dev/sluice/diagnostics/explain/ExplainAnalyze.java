package dev.sluice.diagnostics.explain;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.diagnostics.StatementProfile;
import dev.sluice.diagnostics.StatementRecord;
import dev.sluice.diagnostics.StatementTracker;
import dev.sluice.interop.ScalaConverters;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.plans.logical.CommandResult;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.Utils;
import scala.Option;

/** Runs a statement once, and returns a summary of its metrics, followed by its final plans. */
public final class ExplainAnalyze {
  private static final int MAX_PLANS = 10;

  private final SparkSession session;
  private final StatementRecord statement = StatementTracker.findCurrentStatement().orElseThrow();
  private final StatementProfile profile = new StatementProfile();
  private final long startNanos = System.nanoTime();

  private ExplainAnalyze(SparkSession session) {
    this.session = session;
  }

  public static SluiceException createUnsupportedStatementError() {
    return new SluiceException(
        ErrorCondition.UNSUPPORTED_OPERATION,
        "EXPLAIN ANALYZE runs its statement, and accepts only a query, INSERT, MERGE, UPDATE, DELETE"
            + " or CREATE TABLE AS. Use EXPLAIN for other statements.");
  }

  /** Runs {@code query}, and discards its rows. */
  public static String runQuery(SparkSession session, LogicalPlan query) {
    return new ExplainAnalyze(session).explainQuery(query);
  }

  /** Runs {@code command}, which writes to a table. */
  public static String runCommand(SparkSession session, LogicalPlan command) {
    return new ExplainAnalyze(session).explainCommand(command);
  }

  private String explainQuery(LogicalPlan query) {
    QueryExecution execution =
        session.sessionState().executePlan(query, CommandExecutionMode.SKIP());
    if (execution.analyzed().containsPattern(TreePattern.COMMAND())) {
      throw createUnsupportedStatementError();
    }
    long rowCount =
        statement.runWithProfile(
            profile,
            () ->
                SQLExecution.withNewExecutionId(
                    execution, Option.apply("EXPLAIN ANALYZE"), () -> execution.toRdd().count()));
    long elapsedMillis = getElapsedMillis();
    return formatSummary(execution, elapsedMillis, List.of(SummaryFormatter.formatResult(rowCount)))
        + formatPlan(execution)
        + "\n\nReturned "
        + rowCount
        + (rowCount == 1 ? " row" : " rows")
        + " in "
        + elapsedMillis
        + " ms.\n";
  }

  private String explainCommand(LogicalPlan command) {
    QueryExecution execution =
        session.sessionState().executePlan(command, CommandExecutionMode.ALL());
    LogicalPlan result = statement.runWithProfile(profile, execution::commandExecuted);
    long elapsedMillis = getElapsedMillis();
    List<String> outcome = new ArrayList<>(formatAffectedRows(result));
    outcome.add(
        SummaryFormatter.formatWrites(profile.getWrittenFiles(), statement.getRemoteStatements()));
    return formatSummary(execution, elapsedMillis, outcome) + formatQueryPlans();
  }

  private long getElapsedMillis() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
  }

  /** Delta's commands return one row with columns such as {@code num_updated_rows}. */
  private static List<String> formatAffectedRows(LogicalPlan plan) {
    if (!(plan instanceof CommandResult result) || result.rows().size() != 1) {
      return List.of();
    }
    String counts =
        IntStream.range(0, result.output().size())
            .filter(i ->
                result.output().apply(i).name().matches("num_\\w+_rows")
                    && result.output().apply(i).dataType().equals(DataTypes.LongType)
                    // Delta returns -1 if it deletes whole files that have no statistics.
                    && result.rows().head().getLong(i) >= 0)
            .mapToObj(i ->
                SummaryFormatter.formatNumber(result.rows().head().getLong(i))
                    + " "
                    + result.output().apply(i).name().replaceAll("^num_|_rows$", ""))
            .collect(Collectors.joining(", "));
    return counts.isEmpty() ? List.of() : List.of("Rows: " + counts);
  }

  private String formatSummary(QueryExecution execution, long elapsedMillis, List<String> outcome) {
    List<QueryExecution> executions = profile.getExecutions();
    String summary =
        SummaryFormatter.formatSummary(
            elapsedMillis,
            Math.min(
                elapsedMillis,
                computePlanningMillis(Stream.concat(Stream.of(execution), executions.stream()))),
            outcome,
            statement.getRemoteStatements(),
            new PlanMetrics(executions),
            new NotPushedFormatter(profile));
    return Utils.redact(session.sessionState().conf().stringRedactionPattern(), summary) + "\n\n";
  }

  /** The phases overlap where one query is planned during the optimization of another. */
  private static long computePlanningMillis(Stream<QueryExecution> executions) {
    List<QueryPlanningTracker.PhaseSummary> phases =
        executions
            .flatMap(execution ->
                ScalaConverters.toJavaMap(execution.tracker().phases()).values().stream())
            .sorted(Comparator.comparingLong(QueryPlanningTracker.PhaseSummary::startTimeMs))
            .toList();
    long totalMillis = 0;
    long countedUntil = 0;
    for (QueryPlanningTracker.PhaseSummary phase : phases) {
      totalMillis += Math.max(0, phase.endTimeMs() - Math.max(countedUntil, phase.startTimeMs()));
      countedUntil = Math.max(countedUntil, phase.endTimeMs());
    }
    return totalMillis;
  }

  /** Returns the plans of a command's queries that read a table, or else the command's plan. */
  private String formatQueryPlans() {
    List<QueryExecution> executions = profile.getExecutions();
    List<QueryExecution> queries =
        executions.stream()
            .filter(execution -> new PlanMetrics(List.of(execution)).readsTable())
            .toList();
    if (queries.isEmpty()) {
      return formatPlan(executions.get(executions.size() - 1)) + "\n";
    }
    return IntStream.range(0, Math.min(MAX_PLANS, queries.size()))
        .mapToObj(i ->
            "== Query " + (i + 1) + " of " + queries.size() + " ==\n" + formatPlan(queries.get(i)))
        .collect(Collectors.joining("\n\n", "", "\n"));
  }

  private static String formatPlan(QueryExecution execution) {
    return execution.explainString(ExplainMode.fromString("formatted")).strip();
  }
}
