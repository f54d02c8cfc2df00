package dev.sluice.federation.write;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.DelegatingCommand;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SluiceCommand;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;
import org.apache.spark.sql.execution.datasources.InsertIntoDataSourceCommand;

/** Replaces Spark's commands for writing to JDBC tables. */
public final class JdbcWrites {
  private JdbcWrites() {}

  public static LogicalPlan interceptWrites(LogicalPlan plan) {
    LogicalPlan statement = plan instanceof WithCTE withCte ? withCte.plan() : plan;
    UnaryOperator<LogicalPlan> addCtes =
        query -> plan instanceof WithCTE ? CatalystUtils.withField(plan, "plan", query) : query;
    if (SparkWriteCommand.matches(statement)) {
      return new DelegatingCommand(
          new DelegatingCommand.Invocation(
              statement,
              ScalaConverters.toScalaMap(Map.of()),
              session -> new SparkWriteCommand(session, statement, addCtes).executeCommand()));
    }
    List<LogicalPlan> branches =
        statement instanceof Union union
            ? ScalaConverters.toJavaList(union.children())
            : List.of(statement);
    if (branches.stream().noneMatch(JdbcWrites::isJdbcInsert)) {
      return plan;
    }
    Consumer<SparkSession> work = session -> executeBranches(session, branches, addCtes);
    if (statement instanceof Union) {
      return SluiceCommand.of("multi-insert into JDBC tables", work);
    }
    return new DelegatingCommand(
        new DelegatingCommand.Invocation(
            statement,
            ScalaConverters.toScalaMap(Map.of()),
            session -> {
              work.accept(session);
              return ScalaConverters.toScalaSeq(List.of());
            }));
  }

  private static boolean isJdbcInsert(LogicalPlan command) {
    return command instanceof InsertIntoDataSourceCommand insert
        && JdbcTarget.isJdbcTable(insert.logicalRelation());
  }

  /** Every branch reads its input before any JDBC table changes. */
  private static void executeBranches(
      SparkSession session, List<LogicalPlan> branches, UnaryOperator<LogicalPlan> addCtes) {
    try (WriteStatement statement = new WriteStatement(session)) {
      for (LogicalPlan branch : branches) {
        if (isJdbcInsert(branch) && branch instanceof InsertIntoDataSourceCommand insert) {
          statement.addInsert(
              JdbcTarget.of(insert.logicalRelation().relation(), insert.overwrite()),
              ScalaConverters.toJavaList(insert.logicalRelation().output()).stream()
                  .map(Attribute::name)
                  .toList(),
              addCtes.apply(insert.query()));
        }
      }
      statement.spoolRows();
      branches.stream()
          .filter(branch -> !isJdbcInsert(branch))
          .forEach(branch -> CatalystUtils.toDataset(session, addCtes.apply(branch)));
      statement.commitRows();
    }
  }
}
