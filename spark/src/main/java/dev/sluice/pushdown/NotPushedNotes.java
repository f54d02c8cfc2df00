package dev.sluice.pushdown;

import dev.sluice.diagnostics.StatementProfile;
import dev.sluice.diagnostics.StatementRecord;
import dev.sluice.diagnostics.StatementTracker;
import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.trees.TreeNode;

/** Formats the lines that EXPLAIN lists under NotPushed. */
public final class NotPushedNotes {
  public static final String INPUT_NOT_PUSHED = "the input is not pushed down";

  private static final int MAX_NOTES = 12;
  private static final int MAX_SUBJECT_LENGTH = 300;
  private static final List<Class<? extends LogicalPlan>> REPORTED_OPERATORS =
      List.of(
          Filter.class,
          Aggregate.class,
          Join.class,
          Window.class,
          Sort.class,
          GlobalLimit.class,
          Offset.class,
          Union.class,
          Sample.class,
          Expand.class);

  private NotPushedNotes() {}

  /**
   * Returns the notes for the inputs of {@code plan}, which stays in Spark.
   *
   * @param reason empty if {@code plan} stays in Spark because its input does
   */
  public static List<String> prependNote(
      LogicalPlan plan, String reason, List<String> ancestorNotes) {
    boolean computesExpressions =
        plan instanceof Project project
            && !reason.isEmpty()
            && ScalaConverters.<NamedExpression>toJavaList(project.projectList()).stream()
                .anyMatch(column -> !(column instanceof Attribute));
    if (!computesExpressions
        && REPORTED_OPERATORS.stream().noneMatch(type -> type.isInstance(plan))) {
      return ancestorNotes;
    }
    return prependOperatorNote(plan, reason.isEmpty() ? INPUT_NOT_PUSHED : reason, ancestorNotes);
  }

  /** Returns the notes with one for {@code plan}, whatever its type. */
  public static List<String> prependOperatorNote(
      LogicalPlan plan, String reason, List<String> ancestorNotes) {
    List<String> notes = prependNote(getOperatorName(plan), reason, ancestorNotes);
    recordSubject(notes.get(0), plan, reason);
    return notes;
  }

  public static List<String> prependNote(
      String subject, String reason, List<String> ancestorNotes) {
    return Stream.concat(Stream.of(formatNote(subject, reason)), ancestorNotes.stream())
        .limit(MAX_NOTES)
        .toList();
  }

  public static String getOperatorName(LogicalPlan plan) {
    if (plan.children().isEmpty()) {
      return "Scan";
    }
    return plan instanceof GlobalLimit || plan instanceof LocalLimit ? "Limit" : plan.nodeName();
  }

  static String formatPredicateNote(Expression condition, String reason) {
    String note =
        formatNote(
            condition.toString().replaceAll("#\\d+L?", "").replaceAll("\\s*\\R[\\s\\S]*", "..."),
            reason);
    recordSubject(note, condition, reason);
    return note;
  }

  /** EXPLAIN ANALYZE names the subject of a note in more detail than the note does. */
  private static void recordSubject(String note, TreeNode<?> subject, String reason) {
    StatementTracker.findCurrentStatement()
        .flatMap(StatementRecord::findProfile)
        .ifPresent(profile ->
            profile.recordNotPushed(new StatementProfile.NotPushed(note, subject, reason)));
  }

  private static String formatNote(String subject, String reason) {
    return (subject.length() > MAX_SUBJECT_LENGTH
            ? subject.substring(0, MAX_SUBJECT_LENGTH) + "..."
            : subject)
        + ": "
        + reason;
  }
}
