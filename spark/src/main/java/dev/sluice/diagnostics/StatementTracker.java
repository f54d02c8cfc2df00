package dev.sluice.diagnostics;

import dev.sluice.conf.SluiceConf;
import dev.sluice.env.SluiceEnv;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.ListenerBusShim;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.plans.logical.CompoundBody;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SingleStatement;
import org.apache.spark.sql.execution.ui.SparkListenerDriverAccumUpdates;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart;
import scala.runtime.BoxedUnit;

/**
 * Follows each statement of the application through parsing, analysis and execution. It receives
 * Spark's events on the thread that posts them, so a record is complete when its statement returns.
 */
public final class StatementTracker {
  private record ParsedStatement(StatementRecord statement, StatementTag tag) {}

  private final SparkContext context;
  private final QueryHistory history;
  private final ActiveAnalyses analyses;
  private final ActiveExecutions executions;

  /** From the parser to the analyzer, whose first rules can replace the tagged root of a plan. */
  @SuppressWarnings("ThreadLocalUsage") // There is one tracker for each application.
  private final ThreadLocal<ParsedStatement> parsedStatement = new ThreadLocal<>();

  private StatementTracker(SparkContext context) {
    this.context = context;
    this.history =
        new QueryHistory(
            SluiceConf.HISTORY_MAX_STATEMENTS.get(context.conf()),
            SluiceConf.HISTORY_MAX_SIZE.get(context.conf()));
    this.analyses = new ActiveAnalyses(context, history);
    this.executions = new ActiveExecutions(context, history);
  }

  /** Returns the tracker of the running application, or empty if it has stopped. */
  public static Optional<StatementTracker> find() {
    return ScalaConverters.toOptional(SparkContext$.MODULE$.getActive())
        .filter(context -> !context.isStopped())
        .map(context ->
            SluiceEnv.get()
                .getApplicationService(StatementTracker.class, () -> startTracker(context)));
  }

  private static StatementTracker startTracker(SparkContext context) {
    StatementTracker tracker = new StatementTracker(context);
    ListenerBusShim.addSynchronousListener(context, "sluice-statements", tracker::handleEvent);
    return tracker;
  }

  /** Returns the statement for which the calling thread of the Spark driver is working. */
  public static Optional<StatementRecord> findCurrentStatement() {
    return find().flatMap(StatementTracker::findThreadStatement);
  }

  /** Returns the statement of a root execution, whose ID is empty for a job outside any. */
  public static Optional<StatementRecord> findStatement(String rootExecutionId) {
    return find()
        .filter(unused -> !rootExecutionId.isEmpty())
        .flatMap(tracker -> tracker.executions.findStatement(Long.parseLong(rootExecutionId)));
  }

  /**
   * Returns the plan that {@code parser} creates for {@code sql}, linked to a new record.
   *
   * @param malformedSqlRedactor removes the credentials from {@code sql} if it cannot be parsed
   */
  public static LogicalPlan trackParsing(
      SparkSession session,
      String sql,
      Supplier<LogicalPlan> parser,
      UnaryOperator<String> malformedSqlRedactor) {
    return find()
        .filter(tracker -> tracker.findThreadStatement().isEmpty())
        .map(tracker -> tracker.parseStatement(session, sql, parser, malformedSqlRedactor))
        .orElseGet(parser);
  }

  /** An analyzer rule that observes the start of analysis, and returns {@code plan} unchanged. */
  public static LogicalPlan trackAnalysis(LogicalPlan plan) {
    find().ifPresent(StatementTracker::startAnalysis);
    return plan;
  }

  /** Runs a procedure. Spark calls it during analysis, and does not report its exception. */
  public static <T> T trackProcedure(Supplier<T> procedure) {
    try {
      return procedure.get();
    } catch (Throwable e) {
      find().ifPresent(tracker -> tracker.analyses.failCurrentAnalysis(e));
      throw e;
    }
  }

  /** Returns the statements that the session {@code sessionId} may see, oldest first. */
  List<StatementRecord.Snapshot> listStatements(String sessionId) {
    analyses.finishAbandonedAnalyses();
    boolean isShared = SluiceConf.HISTORY_SHARED.get(context.conf());
    return history.listStatements().stream()
        .filter(statement -> isShared || statement.sessionId().equals(sessionId))
        .toList();
  }

  static String getSessionId(SparkSession session) {
    return ((org.apache.spark.sql.classic.SparkSession) session).sessionUUID();
  }

  private Optional<StatementRecord> findThreadStatement() {
    return analyses.findCurrentStatement().or(executions::findCurrentStatement);
  }

  private LogicalPlan parseStatement(
      SparkSession session,
      String sql,
      Supplier<LogicalPlan> parser,
      UnaryOperator<String> malformedSqlRedactor) {
    parsedStatement.remove();
    String text = StatementRecord.redactText(sql);
    StatementRecord statement = new StatementRecord(history, getSessionId(session), text);
    LogicalPlan plan;
    try {
      plan = parser.get();
    } catch (Throwable e) {
      String prefix = StringUtils.left(sql, 2 * StatementRecord.MAX_TEXT_LENGTH);
      statement.setText(StatementRecord.redactText(malformedSqlRedactor.apply(prefix)));
      statement.finishAnalysis(StatementFailure.of(e, statement.getText()));
      history.addRecord(statement);
      throw e;
    }
    StatementTag tag = new StatementTag(text, statement);
    tag.attachTo(plan);
    if (plan instanceof CompoundBody) {
      tagScriptStatements(plan);
    } else {
      parsedStatement.set(new ParsedStatement(statement, tag));
    }
    return plan;
  }

  /** Spark reports neither the start nor the end of a script, so each statement has a record. */
  private static void tagScriptStatements(LogicalPlan script) {
    script.foreach(node -> {
      if (node instanceof SingleStatement statement) {
        new StatementTag(StatementRecord.redactText(statement.getText()), null)
            .attachTo(statement.parsedPlan());
      }
      return BoxedUnit.UNIT;
    });
  }

  private void startAnalysis() {
    ParsedStatement parsed = parsedStatement.get();
    if (parsed == null) {
      return;
    }
    // Only SparkSession.sql records a parsing phase, and it analyzes the plan at once.
    ScalaConverters.toOptional(QueryPlanningTracker.get())
        .filter(tracker ->
            tracker.phases().contains(QueryPlanningTracker.PARSING())
                && !tracker.phases().contains(QueryPlanningTracker.ANALYSIS()))
        .ifPresent(tracker -> {
          parsedStatement.remove();
          if (findThreadStatement().isEmpty()) {
            analyses.startAnalysis(tracker, parsed.statement(), parsed.tag());
          }
        });
  }

  private void handleEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionStart start) {
      if (findThreadStatement().isPresent()) {
        executions.describeAction(start);
      }
    } else if (event instanceof SparkListenerSQLExecutionEnd end) {
      findThreadStatement()
          .flatMap(StatementRecord::findProfile)
          .filter(unused -> end.executionFailure().isEmpty())
          .ifPresent(profile -> profile.recordExecution(end.qe()));
      executions.finishStatement(end);
    } else if (event instanceof SparkListenerDriverAccumUpdates updates) {
      findThreadStatement()
          .flatMap(StatementRecord::findProfile)
          .ifPresent(profile -> profile.recordDriverMetrics(updates));
    }
  }
}
