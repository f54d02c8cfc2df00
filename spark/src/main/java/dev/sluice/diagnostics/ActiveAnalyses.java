package dev.sluice.diagnostics;

import dev.sluice.common.error.SluiceException;
import dev.sluice.shim.PlanningTrackerShim;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.QueryPlanningTrackerCallback;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.CommandResult;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * The statements that are in analysis. Spark runs procedures there, and Delta reads its log,
 * outside any SQL execution. A local property identifies the statement, so the threads that it
 * starts inherit it.
 */
final class ActiveAnalyses {
  private static final String STATEMENT_ID_KEY = "sluice.statement.id";

  private final SparkContext context;
  private final QueryHistory history;
  private final Map<String, Analysis> analysesById = new ConcurrentHashMap<>();

  ActiveAnalyses(SparkContext context, QueryHistory history) {
    this.context = context;
    this.history = history;
  }

  /** Makes {@code statement} the calling thread's, until {@code tracker} reports the outcome. */
  void startAnalysis(QueryPlanningTracker tracker, StatementRecord statement, StatementTag tag) {
    finishAbandonedAnalyses();
    Analysis analysis = new Analysis(statement, tag, PlanningTrackerShim.findCallback(tracker));
    PlanningTrackerShim.setCallback(tracker, analysis);
    analysesById.put(analysis.id, analysis);
    context.setLocalProperty(STATEMENT_ID_KEY, analysis.id);
    history.addRecord(statement);
    SluiceException.takeLatestInThread();
  }

  Optional<StatementRecord> findCurrentStatement() {
    return findCurrentAnalysis().map(analysis -> analysis.statement);
  }

  void failCurrentAnalysis(Throwable error) {
    findCurrentAnalysis().ifPresent(analysis -> analysis.fail(Optional.of(error)));
  }

  /** Spark reports no outcome after an interrupt or a stack overflow. */
  void finishAbandonedAnalyses() {
    analysesById.values().stream()
        .filter(Analysis::isAbandoned)
        .forEach(analysis -> analysis.fail(Optional.empty()));
  }

  private Optional<Analysis> findCurrentAnalysis() {
    Optional<Analysis> current =
        Optional.ofNullable(context.getLocalProperty(STATEMENT_ID_KEY)).map(analysesById::get);
    if (current.isPresent() && current.get().isAbandoned()) {
      current.get().fail(Optional.empty());
      return Optional.empty();
    }
    return current;
  }

  private final class Analysis extends QueryPlanningTrackerCallback {
    private final StatementRecord statement;
    private final StatementTag tag;
    private final Optional<QueryPlanningTrackerCallback> delegate;
    private final String id;
    private final Thread thread = Thread.currentThread();

    Analysis(
        StatementRecord statement,
        StatementTag tag,
        Optional<QueryPlanningTrackerCallback> delegate) {
      this.statement = statement;
      this.tag = tag;
      this.delegate = delegate;
      this.id = Long.toString(statement.getId());
    }

    boolean isAbandoned() {
      return thread.equals(Thread.currentThread())
          ? QueryPlanningTracker.get().isEmpty()
          : !thread.isAlive();
    }

    @Override
    public void analyzed(QueryPlanningTracker tracker, LogicalPlan plan) {
      endScope();
      tag.attachTo(plan);
      if (plan instanceof CommandResult) {
        // A procedure or EXECUTE IMMEDIATE has already run.
        tag.markCommand();
        tag.claimRecord();
      } else {
        history.removeRecord(statement);
        if (plan.exists(Command.class::isInstance)) {
          tag.markCommand();
        }
      }
      statement.finishAnalysis(null);
      delegate.ifPresent(callback -> callback.analyzed(tracker, plan));
    }

    /** Spark passes no exception here. An AnalysisException follows in an execution's event. */
    @Override
    public void analysisFailed(QueryPlanningTracker tracker, LogicalPlan plan) {
      fail(SluiceException.takeLatestInThread());
      delegate.ifPresent(callback -> callback.analysisFailed(tracker, plan));
    }

    @Override
    public void readyForExecution(QueryPlanningTracker tracker) {
      delegate.ifPresent(callback -> callback.readyForExecution(tracker));
    }

    void fail(Optional<? extends Throwable> error) {
      if (endScope()) {
        statement.finishAnalysis(
            error
                .map(cause -> StatementFailure.of(cause, statement.getText()))
                .orElse(StatementFailure.UNKNOWN));
      }
    }

    /** Returns false if the scope had already ended. */
    private boolean endScope() {
      if (id.equals(context.getLocalProperty(STATEMENT_ID_KEY))) {
        context.setLocalProperty(STATEMENT_ID_KEY, null);
      }
      return analysesById.remove(id) != null;
    }
  }
}
