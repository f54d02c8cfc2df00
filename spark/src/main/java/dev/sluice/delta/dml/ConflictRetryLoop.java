package dev.sluice.delta.dml;

import dev.sluice.conf.SluiceConf;
import dev.sluice.interop.ScalaConverters;
import io.delta.exceptions.ConcurrentAppendException;
import io.delta.exceptions.ConcurrentDeleteDeleteException;
import io.delta.exceptions.ConcurrentDeleteReadException;
import io.delta.exceptions.DeltaConcurrentModificationException;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.Snapshot;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.immutable.Seq;

/**
 * Retries a statement after a conflict on rows or files. Each attempt starts from the beginning and
 * reads its sources again. A failed attempt commits nothing.
 */
final class ConflictRetryLoop {
  private static final Logger LOG = LoggerFactory.getLogger(ConflictRetryLoop.class);
  private static final String TXN_VERSION_KEY = "spark.databricks.delta.write.txnVersion";

  private ConflictRetryLoop() {}

  static Seq<Row> runWithRetries(
      SparkSession spark,
      DmlTarget target,
      StatementMetrics metrics,
      Function<DmlAttempt, Seq<Row>> statement) {
    long maxAttempts = SluiceConf.DML_MAX_ATTEMPTS.get();
    Optional<String> txnVersion =
        ScalaConverters.toOptional(spark.conf().getOption(TXN_VERSION_KEY));
    TableRetryLock.awaitRetries(target.log());
    DmlAttempt firstAttempt = new DmlAttempt(spark, target, metrics, 1);
    DmlAttempt attempt = firstAttempt;
    try (TableRetryLock retryLock = new TableRetryLock(target.log())) {
      while (true) {
        try {
          return statement.apply(attempt);
        } catch (DeltaConcurrentModificationException conflict) {
          if (!isDataConflict(conflict)
              || attempt.hasCommitted()
              || attempt.getAttemptNumber() >= maxAttempts) {
            throw conflict;
          }
          LOG.info(
              "A statement on {} conflicted with a concurrent commit in attempt {}: {}",
              target.log().dataPath(),
              attempt.getAttemptNumber(),
              conflict.getClass().getSimpleName());
          retryLock.lockAndBackOff(attempt.getAttemptNumber());
          attempt = new DmlAttempt(spark, target, metrics, attempt.getAttemptNumber() + 1);
          // The statement was analyzed against the first attempt's schema, constraints and
          // features.
          if (!hasSameMetadataAndProtocol(firstAttempt.getSnapshot(), attempt.getSnapshot())) {
            throw conflict;
          }
        }
        // Delta may reset txnVersion during a commit. Without it, the retry would not be
        // idempotent.
        txnVersion.ifPresent(version -> spark.conf().set(TXN_VERSION_KEY, version));
        if (target.isAlsoRead()) {
          target.refreshCachedPlans(spark);
        }
      }
    } finally {
      metrics.postUpdates();
    }
  }

  private static boolean isDataConflict(DeltaConcurrentModificationException conflict) {
    return conflict instanceof ConcurrentAppendException
        || conflict instanceof ConcurrentDeleteReadException
        || conflict instanceof ConcurrentDeleteDeleteException;
  }

  private static boolean hasSameMetadataAndProtocol(Snapshot original, Snapshot latest) {
    return original.metadata().equals(latest.metadata())
        && original.protocol().equals(latest.protocol());
  }
}
