package dev.sluice.cli.server;

import dev.sluice.cli.script.ScriptStatement;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import io.grpc.Context;
import io.grpc.StatusRuntimeException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The work of one call, as a Spark job group. It is canceled if the client cancels the call or
 * disconnects, or if the session ends.
 */
final class Operation implements AutoCloseable {
  static final String CANCELED_BY_CLIENT = "The client canceled the statement.";
  private static final String POOL_PROPERTY = "spark.scheduler.pool";

  private final ClientSession session;
  private final String id;
  private final CompletableFuture<SluiceException> cancellation = new CompletableFuture<>();
  private final Context call = Context.current();
  private final Context.CancellationListener callListener = _ -> cancel(CANCELED_BY_CLIENT);
  private volatile @Nullable ScriptStatement statement;

  Operation(ClientSession session, String id) {
    this.session = session;
    this.id = id;
    call.addListener(callListener, Runnable::run);
  }

  SparkSession getSpark() {
    return session.getSpark();
  }

  String getJobGroup() {
    return id;
  }

  /** Sets the statement whose credentials and positions apply to this operation's errors. */
  void setStatement(ScriptStatement statement) {
    this.statement = statement;
  }

  /**
   * Runs {@code action} in the session and the job group, and throws errors in the client's form.
   */
  <T> T run(Supplier<T> action) {
    SparkContext context = getSpark().sparkContext();
    SparkSession.setActiveSession(getSpark());
    context.setJobGroup(id, null, true);
    context.setLocalProperty(POOL_PROPERTY, session.getSchedulerPool());
    try {
      throwIfCanceled();
      return action.get();
    } catch (Throwable e) { // Undeclared checked exceptions from Scala, and StackOverflowError.
      throw translateError(e);
    } finally {
      context.clearJobGroup();
      SparkSession.clearActiveSession();
    }
  }

  StatusRuntimeException translateError(Throwable failure) {
    return session
        .getErrors()
        .translateError(cancellation.isDone() ? cancellation.resultNow() : failure, statement);
  }

  /** Keeps the credentials in {@code sql} out of the session's later errors. */
  void registerCredentials(String sql) {
    session.getErrors().registerCredentials(sql);
  }

  void throwIfCanceled() {
    if (cancellation.isDone()) {
      throw cancellation.resultNow();
    }
  }

  void addCancellationListener(Consumer<SluiceException> listener) {
    var _ = cancellation.thenAccept(listener);
  }

  /**
   * Interrupts tasks, but not the calling thread, which may load state that other sessions share.
   */
  void cancel(String reason) {
    if (cancellation.complete(new SluiceException(ErrorCondition.OPERATION_CANCELED, reason))) {
      getSpark().sparkContext().cancelJobGroupAndFutureJobs(id);
    }
  }

  @Override
  public void close() {
    call.removeListener(callListener);
    session.removeOperation(id);
  }
}
