package dev.sluice.diagnostics;

import dev.sluice.interop.ScalaConverters;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.catalyst.analysis.ParameterizedQuery;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Tail;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.jspecify.annotations.Nullable;

/** Links a plan to its SQL text. A query can run long after it is parsed, or often, or never. */
final class StatementTag {
  private static final TreeNodeTag<StatementTag> KEY = new TreeNodeTag<>("sluice.statement");

  /**
   * The tag of a plan, or of the plan from which a DataFrame is derived.
   *
   * @param isSameStatement whether the plan only limits or formats the statement's rows, as {@code
   *     show} does
   */
  record Match(StatementTag tag, boolean isSameStatement) {}

  private final String text;
  private final AtomicReference<@Nullable StatementRecord> unclaimedRecord;
  private volatile boolean isCommand;

  /** {@code statement} contains the metrics of parsing and analysis, for the first execution. */
  StatementTag(String redactedText, @Nullable StatementRecord statement) {
    this.text = redactedText;
    this.unclaimedRecord = new AtomicReference<>(statement);
  }

  static Optional<Match> findInPlan(LogicalPlan plan) {
    boolean isSameStatement = true;
    for (LogicalPlan node = plan; ; node = node.children().head()) {
      Optional<StatementTag> tag = ScalaConverters.toOptional(node.getTagValue(KEY));
      if (tag.isPresent()) {
        return Optional.of(new Match(tag.get(), isSameStatement));
      }
      if (node.children().size() != 1) {
        return Optional.empty();
      }
      isSameStatement &=
          node instanceof GlobalLimit
              || node instanceof LocalLimit
              || node instanceof Tail
              || node instanceof Project
              || node instanceof ParameterizedQuery;
    }
  }

  void attachTo(LogicalPlan plan) {
    plan.setTagValue(KEY, this);
  }

  String getText() {
    return text;
  }

  /** Returns the record to the first caller, and then empty. */
  Optional<StatementRecord> claimRecord() {
    return Optional.ofNullable(unclaimedRecord.getAndSet(null));
  }

  /** A command runs once. Later executions of its plan only return its stored result. */
  boolean isCommand() {
    return isCommand;
  }

  void markCommand() {
    isCommand = true;
  }
}
