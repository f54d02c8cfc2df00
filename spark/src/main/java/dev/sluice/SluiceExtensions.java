package dev.sluice;

import dev.sluice.catalog.CatalogSynchronizer;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.conf.EventLogRedactionListener;
import dev.sluice.conf.SparkConfOverrides;
import dev.sluice.decimal.RewriteDecimalAggregatesRule;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.delta.dml.DmlExtensions;
import dev.sluice.delta.skipping.DynamicFilePruning;
import dev.sluice.delta.skipping.PrepareDeltaScanOnDriver;
import dev.sluice.delta.skipping.TopNFilePruningRule;
import dev.sluice.delta.vectorized.DeltaFileInputs;
import dev.sluice.diagnostics.QueryHistoryTable;
import dev.sluice.diagnostics.StatementTracker;
import dev.sluice.dynamicfilter.ApplyDynamicFiltersRule;
import dev.sluice.dynamicfilter.FilterableScanExtractor;
import dev.sluice.dynamicfilter.InjectDynamicFiltersRule;
import dev.sluice.dynamicfilter.InsertCreationSideExchangeRule;
import dev.sluice.federation.catalog.ReadOptionsRule;
import dev.sluice.federation.catalog.RemoteQueryFunction;
import dev.sluice.federation.jdbctable.JdbcDialectProvider;
import dev.sluice.federation.jdbctable.ReplaceJdbcRelationRule;
import dev.sluice.federation.validate.CheckCatalogFunction;
import dev.sluice.federation.write.InsertColumns;
import dev.sluice.federation.write.JdbcWrites;
import dev.sluice.federation.write.UnsupportedStatements;
import dev.sluice.files.FileFormatRule;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.lakehouse.DeltaConfDefaults;
import dev.sluice.lakehouse.InterruptedDropRule;
import dev.sluice.lakehouse.ResolveJdbcTableRule;
import dev.sluice.lakehouse.TableProviderValidator;
import dev.sluice.lakehouse.command.LakehouseStatements;
import dev.sluice.lakehouse.storage.TransactionTracker;
import dev.sluice.lakehouse.view.QualifyViewAliasesRule;
import dev.sluice.lakehouse.view.ViewEvolutionRule;
import dev.sluice.parser.SluiceParser;
import dev.sluice.pushdown.PushdownRule;
import dev.sluice.pushdown.RemoteDynamicFiltering;
import dev.sluice.scan.vector.RowConversionRule;
import dev.sluice.shim.DefaultFormat;
import dev.sluice.shim.SessionExtensionsShim;
import dev.sluice.suggestion.SuggestionRules;
import dev.sluice.vectorized.exec.NativeStrategy;
import dev.sluice.vectorized.plan.NativePlanningRule;
import dev.sluice.vectorized.plan.NotPushedExec;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.Function1;
import scala.Tuple3;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** The entry point, named in {@code spark.sql.extensions}. No other class injects a rule. */
public final class SluiceExtensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    checkVersion(org.apache.spark.package$.MODULE$.SPARK_VERSION());
    configureApplication();
    // Spark runs the rules of one phase in the order of their injection.
    injectParser(extensions);
    extensions.injectHintResolutionRule(
        session -> CatalystUtils.createRule("TrackAnalysis", StatementTracker::trackAnalysis));
    extensions.injectHintResolutionRule(QueryHistoryTable::createResolutionRule);
    injectLakehouseRules(extensions);
    injectSuggestionRules(extensions);
    extensions.injectHintResolutionRule(FileFormatRule::create);
    injectJdbcWriteRules(extensions);
    injectFederationRules(extensions);
    extensions.injectResolutionRule(DmlExtensions::createSubqueryRule);
    extensions.injectPlannerStrategy(DmlExtensions::createStrategy);
    extensions.injectPreCBORule(
        session -> NativePlanningRule.create(session, DeltaFileInputs::extract));
    // After pushdown, which translates only Spark's own aggregate functions.
    extensions.injectPreCBORule(session ->
        RewriteDecimalAggregatesRule.createRule(
            leaf -> PushdownRule.isRemoteTable(leaf) || DeltaSupport.isDeltaTable(leaf)));
    extensions.injectQueryStageOptimizerRule(
        session -> CatalystUtils.createRule("RemoveNotPushed", NotPushedExec::removeNodes));
    injectPruningRules(extensions);
    extensions.injectQueryStagePrepRule(
        session -> CatalystUtils.createRule("ReportNotPushed", NotPushedExec::insertNodes));
    extensions.injectColumnar(session -> NotPushedExec.createColumnarRule());
    extensions.injectColumnar(session -> new RowConversionRule());
    extensions.injectPlannerStrategy(session -> new NativeStrategy());
    return BoxedUnit.UNIT;
  }

  private static void configureApplication() {
    SparkConfOverrides.applyToActiveContext();
    EventLogRedactionListener.install();
    JdbcDialectProvider.registerAllDialects();
    DeltaConfDefaults.applyToActiveContext();

    DefaultFormat.install();
  }

  private static void injectParser(SparkSessionExtensions extensions) {
    extensions.injectParser((session, delegate) -> {
      // Repeated for an extension that was installed in code before the context had started.
      DeltaConfDefaults.applyToActiveContext();
      return new SluiceParser(session, delegate);
    });
  }

  private static void injectLakehouseRules(SparkSessionExtensions extensions) {
    // Only hint rules precede the rules of Spark that would reject these statements.
    extensions.injectHintResolutionRule(LakehouseStatements::createInterceptionRule);
    extensions.injectResolutionRule(session -> new QualifyViewAliasesRule());
    extensions.injectResolutionRule(session -> new ResolveJdbcTableRule());
    extensions.injectPostHocResolutionRule(session -> new ViewEvolutionRule());
    extensions.injectPostHocResolutionRule(
        session -> LakehouseStatements.createSchemaUnwrappingRule());
    extensions.injectPostHocResolutionRule(session -> new InterruptedDropRule());
    extensions.injectPlannerStrategy(LakehouseStatements::createStrategy);
    extensions.injectCheckRule(session -> {
      // Spark builds a session's rules before it loads any catalog.
      CatalogSynchronizer.registerStoredCatalogs(session);
      return plan -> {
        if (DeltaSupport.isPresent()) {
          // A thread analyzes a command before it runs the command's transaction.
          TransactionTracker.trackCurrentThread();
        }
        TableProviderValidator.checkStatement(plan);
        return BoxedUnit.UNIT;
      };
    });
  }

  private static void injectSuggestionRules(SparkSessionExtensions extensions) {
    extensions.injectHintResolutionRule(SuggestionRules::createCatalogRule);
    extensions.injectPostHocResolutionRule(SuggestionRules::createTableRule);
    extensions.injectPlannerStrategy(SuggestionRules::createStrategy);
  }

  private static void injectJdbcWriteRules(SparkSessionExtensions extensions) {
    extensions.injectHintResolutionRule(
        session -> CatalystUtils.createRule("MarkDefaultValues", InsertColumns::markDefaultValues));
    extensions.injectResolutionRule(session ->
        CatalystUtils.createRule(
            "RestrictJdbcInsertColumns", InsertColumns::restrictTargetColumns));
    extensions.injectResolutionRule(session ->
        CatalystUtils.createRule(
            "RejectJdbcRowChanges", new UnsupportedStatements(session)::checkStatement));
    // In this phase the plan is analyzed and checked, and a multi-insert is still one node.
    extensions.injectPlanNormalizationRule(
        session -> CatalystUtils.createRule("InterceptJdbcWrites", JdbcWrites::interceptWrites));
  }

  private static void injectFederationRules(SparkSessionExtensions extensions) {
    extensions.injectHintResolutionRule(
        session -> CatalystUtils.createRule("MarkReadOptions", ReadOptionsRule::markRelation));
    extensions.injectResolutionRule(
        session -> CatalystUtils.createRule("ApplyReadOptions", ReadOptionsRule::resolveOptions));
    extensions.injectOptimizerRule(session ->
        CatalystUtils.createRule("ReplaceJdbcRelation", ReplaceJdbcRelationRule::replaceRelations));
    // In this phase CTEs are inlined and filters are pushed down, and Spark has not yet rewritten
    // decimal aggregates or DISTINCT.
    extensions.injectPreCBORule(
        session -> CatalystUtils.createRule("PushToSources", PushdownRule::apply));
    injectTableFunction(
        extensions,
        RemoteQueryFunction.NAME,
        RemoteQueryFunction.class,
        RemoteQueryFunction::createPlan);
    injectTableFunction(
        extensions,
        CheckCatalogFunction.NAME,
        CheckCatalogFunction.class,
        CheckCatalogFunction::createPlan);
  }

  private static void injectTableFunction(
      SparkSessionExtensions extensions,
      String name,
      Class<?> implementation,
      Function1<Seq<Expression>, LogicalPlan> planBuilder) {
    extensions.injectTableFunction(
        new Tuple3<>(
            new FunctionIdentifier(name),
            new ExpressionInfo(implementation.getName(), name),
            planBuilder));
  }

  private static void injectPruningRules(SparkSessionExtensions extensions) {
    FilterableScanExtractor remoteScans = RemoteDynamicFiltering::from;
    FilterableScanExtractor scans =
        DeltaSupport.isPresent() ? remoteScans.or(DynamicFilePruning::tryCreate) : remoteScans;
    extensions.injectQueryPostPlannerStrategyRule(session ->
        CatalystUtils.createRule(
            "InsertCreationSideExchange",
            plan -> InsertCreationSideExchangeRule.insertExchanges(plan, scans)));
    extensions.injectQueryStagePrepRule(session ->
        CatalystUtils.createRule(
            "InjectDynamicFilters", plan -> InjectDynamicFiltersRule.injectForJoins(plan, scans)));
    extensions.injectQueryStageOptimizerRule(session -> ApplyDynamicFiltersRule.create(scans));
    if (DeltaSupport.isPresent()) {
      extensions.injectColumnar(session -> TopNFilePruningRule.create());
      // Before Delta's own rule, which then finds every scan already prepared.
      SessionExtensionsShim.injectFirstPreCboRule(extensions, PrepareDeltaScanOnDriver::create);
    }
  }

  /** Sluice links to Spark's internals, so on another version a query could fail at any point. */
  static void checkVersion(String version) {
    if (!version.matches("4\\.[123]\\..*")) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_ENVIRONMENT,
          "Sluice runs on Spark 4.1, 4.2 and 4.3, and this is Spark "
              + version
              + ". Use a supported version, or remove dev.sluice.SluiceExtensions from spark.sql.extensions.");
    }
  }
}
