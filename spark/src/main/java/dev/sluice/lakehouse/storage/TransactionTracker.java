package dev.sluice.lakehouse.storage;

import dev.sluice.delta.write.ColumnarWriteTransaction;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.delta.DelegatingTransactionObserver;
import java.lang.ref.WeakReference;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.delta.NoOpTransactionExecutionObserver$;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.TransactionExecutionObserver;
import org.apache.spark.sql.delta.TransactionExecutionObserver$;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Function0;

/**
 * Finds the transaction that a commit belongs to. Delta passes none to a log store, and marks as
 * active only some: not those of ALTER TABLE, OPTIMIZE or a streaming sink. A thread has only one
 * observer, so this one also installs {@link ColumnarWriteTransaction}.
 */
public final class TransactionTracker {
  private static final ThreadLocal<WeakReference<OptimisticTransaction>> LAST_STARTED =
      ThreadLocal.withInitial(() -> new WeakReference<>(null));

  private static final Logger LOG = LoggerFactory.getLogger(TransactionTracker.class);

  private static final TransactionExecutionObserver OBSERVER = createObserver();

  private TransactionTracker() {}

  private static TransactionExecutionObserver createObserver() {
    Optional<String> incompatibility = DelegatingTransactionObserver.findIncompatibility();
    if (incompatibility.isPresent()) {
      LOG.warn(
          "With this version of Delta, Sluice cannot check that ALTER TABLE, OPTIMIZE and streams commit to the table that they read: {}.",
          incompatibility.get());
      return NoOpTransactionExecutionObserver$.MODULE$;
    }
    return new DelegatingTransactionObserver(NoOpTransactionExecutionObserver$.MODULE$) {
      @Override
      public OptimisticTransaction startingTransaction(Function0<OptimisticTransaction> start) {
        OptimisticTransaction transaction =
            ColumnarWriteTransaction.replaceTransaction(super.startingTransaction(start));
        LAST_STARTED.set(new WeakReference<>(transaction));
        return transaction;
      }
    };
  }

  /** Tracks the transactions that this thread starts, unless it has an observer already. */
  public static void trackCurrentThread() {
    if (TransactionExecutionObserver$.MODULE$.getObserver()
        instanceof NoOpTransactionExecutionObserver$) {
      TransactionExecutionObserver$.MODULE$.setObserver(OBSERVER);
    }
  }

  /**
   * Returns the transaction whose ID is in {@code firstAction}, the commit's {@code commitInfo}.
   */
  static Optional<OptimisticTransaction> findTransaction(String firstAction) {
    return Stream.concat(
            ScalaConverters.toOptional(OptimisticTransaction.getActive()).stream(),
            Stream.ofNullable(LAST_STARTED.get().get()))
        .filter(transaction -> firstAction.contains(transaction.txnId()))
        .findFirst();
  }
}
