package dev.sluice.diagnostics;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.interop.ScalaConverters;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart;

/**
 * The statements of Spark's SQL executions. A root execution is a statement, unless a statement in
 * analysis runs it. Each method must be called on the thread of the execution.
 */
final class ActiveExecutions {
  private static final String UNNAMED_ACTION = "DataFrame action";

  private final SparkContext context;
  private final QueryHistory history;

  /**
   * An entry outlives its execution, which other threads see as running until just after its end
   * event. They would otherwise create a second record that never finishes.
   */
  private final Cache<Long, StatementRecord> statementsByRootId =
      Caffeine.newBuilder().weakValues().executor(Runnable::run).build();

  ActiveExecutions(SparkContext context, QueryHistory history) {
    this.context = context;
    this.history = history;
  }

  /** Creates the record if necessary: a query's planning precedes its start event. */
  Optional<StatementRecord> findCurrentStatement() {
    // A pool's thread may have inherited the ID of a root execution that has ended.
    return Stream.of(SQLExecution.EXECUTION_ROOT_ID_KEY(), SQLExecution.EXECUTION_ID_KEY())
        .flatMap(key -> Stream.ofNullable(context.getLocalProperty(key)))
        .map(Long::valueOf)
        .flatMap(id ->
            Stream.ofNullable(SQLExecution.getQueryExecution(id))
                .map(execution -> statementsByRootId.get(id, unused -> startStatement(execution))))
        .findFirst();
  }

  /** Any thread may call this method. */
  Optional<StatementRecord> findStatement(long rootExecutionId) {
    return Optional.ofNullable(statementsByRootId.getIfPresent(rootExecutionId));
  }

  /** Names a DataFrame action, whose call site only the event contains. */
  void describeAction(SparkListenerSQLExecutionStart event) {
    findStatement(event.executionId())
        .filter(statement -> statement.getText().startsWith(UNNAMED_ACTION))
        .ifPresent(statement ->
            statement.setText(
                StatementRecord.redactText(
                    event.description() + statement.getText().substring(UNNAMED_ACTION.length()))));
  }

  void finishStatement(SparkListenerSQLExecutionEnd event) {
    findStatement(event.executionId())
        .ifPresent(statement ->
            statement.finishExecution(
                event.duration(),
                ScalaConverters.toOptional(event.executionFailure())
                    .map(error -> StatementFailure.of(error, statement.getText()))
                    .orElse(null)));
  }

  private StatementRecord startStatement(QueryExecution execution) {
    Optional<StatementTag.Match> match = StatementTag.findInPlan(execution.logical());
    Optional<StatementTag> ownTag =
        match.filter(StatementTag.Match::isSameStatement).map(StatementTag.Match::tag);
    Optional<StatementRecord> analyzedStatement = ownTag.flatMap(StatementTag::claimRecord);
    String text =
        ownTag
            .map(StatementTag::getText)
            .orElseGet(() ->
                UNNAMED_ACTION + match.map(source -> " on: " + source.tag().getText()).orElse(""));
    StatementRecord statement =
        analyzedStatement.orElseGet(
            () -> new StatementRecord(history, execution.sparkSession().sessionUUID(), text));
    statement.startExecution();
    if (analyzedStatement.isPresent() || ownTag.filter(StatementTag::isCommand).isEmpty()) {
      history.addRecord(statement);
    }
    return statement;
  }
}
