package dev.sluice.lakehouse.command;

import dev.sluice.federation.catalog.DescribeForeignTable;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.DelegatingCommand;
import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.collection.immutable.Seq;

/**
 * Implements for a lakehouse the statements that Spark and Delta support only in spark_catalog, and
 * two of them for a foreign catalog.
 */
public final class LakehouseStatements {
  private LakehouseStatements() {}

  public static Rule<LogicalPlan> createInterceptionRule(SparkSession session) {
    return CatalystUtils.createRule(
        "InterceptLakehouseStatements",
        plan ->
            plan.resolveOperatorsDown(
                ScalaConverters.toPartialFunction(node -> intercept(session, node))));
  }

  public static Rule<LogicalPlan> createSchemaUnwrappingRule() {
    return CatalystUtils.createRule("UnwrapListedSchema", SchemaListings::unwrapSchema);
  }

  public static SparkStrategy createStrategy(SparkSession session) {
    return new SparkStrategy() {
      @Override
      public Seq<SparkPlan> apply(LogicalPlan plan) {
        return ScalaConverters.toScalaSeq(planCommand(session, plan).stream().toList());
      }
    };
  }

  private static LogicalPlan intercept(SparkSession session, LogicalPlan node) {
    LakehouseNames names = new LakehouseNames(session);
    return new ViewStatements(names)
        .intercept(node)
        .or(() -> new TableStatements(names).intercept(node))
        .or(() -> SchemaListings.resolveSchema(names, node))
        .orElse(node);
  }

  /** These commands keep their analyzed plan, because {@code spark.catalog} inspects it. */
  private static Optional<SparkPlan> planCommand(SparkSession session, LogicalPlan plan) {
    if (!(plan instanceof Command)) {
      return Optional.empty();
    }
    Optional<Supplier<List<Row>>> implementation =
        SchemaListings.findImplementation(session, plan)
            .or(() -> DescribeStatements.findImplementation(session, plan))
            .or(() -> DescribeForeignTable.findImplementation(plan))
            .or(() -> AnalyzeStatements.findImplementation(session, plan));
    return implementation.map(rows -> DelegatingCommand.createPlan(plan, rows));
  }
}
