package dev.sluice.delta.dml;

import dev.sluice.interop.CatalystUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.commands.MergeIntoCommand;
import scala.collection.immutable.Seq;

/** Runs Delta's MERGE once, in a transaction that prunes the target by the source's join keys. */
final class PrunedMergeExecutor {
  private final MergeIntoCommand merge;
  private final DmlAttempt attempt;

  PrunedMergeExecutor(MergeIntoCommand originalMerge, DmlAttempt attempt) {
    // A copy has its own metrics and source state, which no earlier attempt has used.
    this.merge = CatalystUtils.withField(originalMerge, "source", originalMerge.source());
    this.attempt = attempt;
  }

  Seq<Row> execute() {
    return execute(createReadSet());
  }

  ReadSet createReadSet() {
    return new MergeReadSet(attempt.getSession(), attempt.createPredicateBuilder(), merge);
  }

  Seq<Row> execute(ReadSet readSet) {
    attempt.getTransaction().setReadSet(readSet);
    PositionalMerge positionalMerge = new PositionalMerge(merge, attempt);
    if (positionalMerge.isSupported()) {
      return positionalMerge.execute();
    }
    if (!merge.isInsertOnly()) {
      return attempt.runCommand(merge);
    }
    // Delta reads an insert-only source once and does not materialize it, but collecting its join
    // keys is a second read.
    return merge.runWithMaterializedSourceLostRetries(
        attempt.getSession(),
        attempt.getTarget().log(),
        merge.metrics(),
        spark ->
            attempt.runCommand(
                CatalystUtils.withField(
                    merge, "source", attempt.runInTransaction(this::materializeSource))));
  }

  private LogicalPlan materializeSource() {
    merge.prepareMergeSource(
        attempt.getSession(),
        merge.source(),
        merge.condition(),
        merge.matchedClauses(),
        merge.notMatchedClauses(),
        false);
    return MergeReadSet.getPreparedSource(merge);
  }
}
