package dev.sluice.suggestion;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.DelegatingCommand;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CatalogManagerShim;
import java.util.List;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedNamespace;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.DropNamespace;
import org.apache.spark.sql.catalyst.plans.logical.DropTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SetCatalogAndNamespace;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.command.SetCatalogCommand;
import org.apache.spark.sql.execution.command.SetNamespaceCommand;
import scala.collection.immutable.Seq;

/**
 * Intercepts the errors that Spark raises for a missing name. No catalog is queried for a statement
 * that succeeds.
 */
public final class SuggestionRules {
  private static final String SESSION_CATALOG = "spark_catalog";

  /** Marks the command for which {@link #createStrategy} is requesting Spark's own plan. */
  private static final TreeNodeTag<Boolean> IS_BEING_PLANNED =
      new TreeNodeTag<>("sluice.suggestion");

  private SuggestionRules() {}

  /**
   * Returns a rule for the phase before resolution. If spark_catalog is current, resolution itself
   * fails for a three-part name whose first part is no catalog.
   */
  public static Rule<LogicalPlan> createCatalogRule(SparkSession session) {
    return CatalystUtils.createRule(
        "SuggestCatalogs",
        plan ->
            plan.resolveOperatorsDown(
                ScalaConverters.toPartialFunction(node -> {
                  CatalystUtils.getUnresolvedTableName(node)
                      .filter(parts -> parts.size() == 3)
                      .ifPresent(parts -> checkCatalog(session, parts));
                  return node;
                })));
  }

  /** Returns a rule for the phase after resolution. Spark's check precedes those of extensions. */
  public static Rule<LogicalPlan> createTableRule(SparkSession session) {
    return CatalystUtils.createRule(
        "SuggestTables",
        plan -> {
          if (!plan.resolved() && plan.exists(SuggestionRules::hasUnresolvedName)) {
            checkTables(session, plan);
          }
          return plan;
        });
  }

  /** Returns a strategy for the commands that look up a name when they run. None returns rows. */
  public static SparkStrategy createStrategy(SparkSession session) {
    return new SparkStrategy() {
      @Override
      public Seq<SparkPlan> apply(LogicalPlan plan) {
        return ScalaConverters.toScalaSeq(
            looksUpNameWhenRun(plan) && plan.getTagValue(IS_BEING_PLANNED).isEmpty()
                ? List.of(planCommand(session, plan))
                : List.of());
      }
    };
  }

  private static void checkCatalog(SparkSession session, List<String> parts) {
    CatalogManagerShim.CatalogAndIdentifier name =
        CatalogManagerShim.of(session).resolveAnalyzedTable(parts);
    if (name.parts().size() != parts.size() || !name.catalog().name().equals(SESSION_CATALOG)) {
      return;
    }
    List<List<String>> suggestions = new SimilarNames(session).findCatalogs(parts);
    if (!suggestions.isEmpty()) {
      try {
        ((TableCatalog) name.catalog())
            .loadTable(Identifier.of(parts.subList(0, 2).toArray(String[]::new), parts.get(2)));
      } catch (Exception e) {
        // Resolution raises any other error again, if it is final.
        if (e instanceof AnalysisException error
            && "REQUIRES_SINGLE_PART_NAMESPACE".equals(error.getCondition())) {
          throw NotFoundErrors.rethrowWithSuggestions(error, suggestions);
        }
      }
    }
  }

  private static void checkTables(SparkSession session, LogicalPlan plan) {
    try {
      session.sessionState().analyzer().checkAnalysis(plan);
    } catch (Exception e) {
      // Without a suggestion the error is left to Spark: the plan may be a subquery that resolves
      // later.
      List<List<String>> suggestions = NotFoundErrors.findSuggestions(session, e);
      if (!suggestions.isEmpty()) {
        throw NotFoundErrors.rethrowWithSuggestions(e, suggestions);
      }
    }
  }

  /** The target of a write is not among its children. */
  private static boolean hasUnresolvedName(LogicalPlan node) {
    return CatalystUtils.getUnresolvedTableName(node).isPresent()
        || node.productIterator().exists(field -> field instanceof UnresolvedRelation);
  }

  private static boolean looksUpNameWhenRun(LogicalPlan plan) {
    if (plan instanceof DropTable drop) {
      return drop.child() instanceof ResolvedIdentifier name
          && SimilarNames.isSluiceCatalog(name.catalog());
    }
    if (plan instanceof DropNamespace drop) {
      return drop.namespace() instanceof ResolvedNamespace name
          && SimilarNames.isSluiceCatalog(name.catalog());
    }
    return plan instanceof SetCatalogAndNamespace
        || plan instanceof SetCatalogCommand
        || plan instanceof SetNamespaceCommand;
  }

  private static SparkPlan planCommand(SparkSession session, LogicalPlan plan) {
    SparkPlan command;
    plan.setTagValue(IS_BEING_PLANNED, true);
    try {
      command = session.sessionState().planner().plan(plan).next();
    } finally {
      plan.unsetTagValue(IS_BEING_PLANNED);
    }
    return DelegatingCommand.createPlan(
        plan,
        () -> {
          try {
            command.executeCollect();
            return List.of();
          } catch (Exception e) {
            throw NotFoundErrors.rethrowWithSuggestions(session, e);
          }
        });
  }
}
