package dev.sluice.parser;

import dev.sluice.diagnostics.explain.ExplainAnalyze;
import dev.sluice.interop.SluiceCommand;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.plans.logical.Call;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.CompoundBody;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ParsedStatement;

/** Parses EXPLAIN ANALYZE, which runs a query or a write and reports its metrics. */
final class ExplainAnalyzeStatement {
  /** Spark's EXPLAIN of an ANALYZE TABLE statement begins with the same two keywords. */
  private static final Pattern ANALYZE_TABLE =
      Pattern.compile("(?is)TABLES?\\s.*\\bCOMPUTE\\s++STATISTICS\\b");

  /** The parsed statements that write rows, by name: some exist only in some Spark versions. */
  private static final Set<String> WRITE_NODES =
      Set.of(
          "InsertIntoStatement",
          "UnresolvedInsert",
          "InsertIntoDir",
          "OverwriteByExpression",
          "MergeIntoTable",
          "UpdateTable",
          "DeleteFromTable",
          "CreateTableAsSelect",
          "ReplaceTableAsSelect");

  private ExplainAnalyzeStatement() {}

  /** Returns the query text if the statement is EXPLAIN ANALYZE. */
  static Optional<String> findQueryText(StatementClassifier classifier) {
    if (classifier.getTokenType(0) != SluiceSqlLexer.EXPLAIN
        || classifier.getTokenType(1) != SluiceSqlLexer.ANALYZE) {
      return Optional.empty();
    }
    return ANALYZE_TABLE.matcher(classifier.getTextFrom(2)).lookingAt()
        ? Optional.empty()
        : Optional.of(classifier.replacePrefixWithSpaces(2));
  }

  static LogicalPlan createCommand(LogicalPlan statement) {
    boolean isWrite = statement.exists(node -> WRITE_NODES.contains(node.nodeName()));
    if (statement instanceof CompoundBody
        || (!isWrite && statement.exists(ExplainAnalyzeStatement::hasSideEffects))) {
      throw ExplainAnalyze.createUnsupportedStatementError();
    }
    return SluiceCommand.withResult(
        "EXPLAIN ANALYZE",
        List.of("plan"),
        session ->
            List.of(
                RowFactory.create(
                    isWrite
                        ? ExplainAnalyze.runCommand(session, statement)
                        : ExplainAnalyze.runQuery(session, statement))));
  }

  private static boolean hasSideEffects(LogicalPlan node) {
    return node instanceof Command || node instanceof Call || node instanceof ParsedStatement;
  }
}
