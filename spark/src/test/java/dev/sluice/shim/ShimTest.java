package dev.sluice.shim;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.shim.delta.DelegatingTransactionObserver;
import dev.sluice.shim.hadoop.AbfsClientShim;
import dev.sluice.shim.hadoop.GoogleStorageShim;
import dev.sluice.testing.CommitBarrier;
import dev.sluice.testing.SparkSessionTestBase;
import io.delta.tables.DeltaTable;
import java.io.IOException;
import java.lang.reflect.Parameter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.ResolvedPersistentView;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.delta.NoOpTransactionExecutionObserver$;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ENSURE_REQUIREMENTS$;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Resolves every member of Spark, Delta and Hadoop that Sluice reaches by name. The module {@code
 * compat} runs this test on each older Spark.
 */
class ShimTest extends SparkSessionTestBase {
  /** The fields that callers of {@code with}, {@code getField} and {@code create} name. */
  @ParameterizedTest
  @CsvSource({
    "catalyst.analysis.UnresolvedRelation, multipartIdentifier options",
    "catalyst.catalog.CatalogTable, identifier tableType storage schema provider createTime properties viewText viewOriginalText comment collation",
    "catalyst.expressions.aggregate.AggregateExpression, aggregateFunction",
    "catalyst.plans.logical.Aggregate, groupingExpressions aggregateExpressions child",
    "catalyst.plans.logical.CloneTableStatement, target isCreateCommand",
    "catalyst.plans.logical.CreateTableAsSelect, tableSpec",
    "catalyst.plans.logical.InsertIntoDir, provider",
    "catalyst.plans.logical.InsertIntoStatement, table query userSpecifiedCols",
    "catalyst.plans.logical.Project, projectList child",
    "catalyst.plans.logical.ReplaceTableAsSelect, tableSpec writeOptions",
    "catalyst.plans.logical.ShowTables, namespace pattern",
    "catalyst.plans.logical.ShowViews, namespace pattern",
    "catalyst.plans.logical.View, desc child",
    "catalyst.plans.logical.WithCTE, plan",
    "delta.CurrentTransactionInfo, readFiles",
    "delta.DeltaParquetFileFormat, protocol",
    "delta.actions.AddFile, dataChange stats deletionVector clusteringProvider",
    "delta.commands.ConvertToDeltaCommand, tableIdentifier",
    "delta.commands.DeleteCommand, condition",
    "delta.commands.MergeIntoCommand, source condition",
    "delta.commands.UpdateCommand, condition",
    "delta.stats.DeltaScan, version files total partition scanned scannedSnapshot partitionFilters dataFilters partitionLikeDataFilters rewrittenPartitionLikeDataFilters unusedFilters scanDurationMs dataSkippingType",
    "execution.FileSourceScanExec, relation dataFilters",
    "execution.command.DescribeRelationJsonCommand, child",
    "execution.datasources.CreateTempViewUsing, provider",
    "execution.datasources.LogicalRelation, relation output",
    "execution.datasources.v2.BatchScanExec, scan",
    "execution.datasources.v2.DataSourceV2Relation, options",
    "types.StructField, metadata"
  })
  void resolvesCaseClassFields(String className, String fieldNames) throws ClassNotFoundException {
    assertThat(
            Stream.of(Class.forName("org.apache.spark.sql." + className).getConstructors())
                .flatMap(constructor -> Stream.of(constructor.getParameters()))
                .map(Parameter::getName))
        .contains(fieldNames.split(" "));
  }

  @Test
  void callsCatalogManager() {
    createLakehouse();
    CatalogManagerShim catalogs = CatalogManagerShim.of(spark);
    catalogs.setCurrentCatalog("lake");
    assertThat(catalogs.getCurrentCatalog().name()).isEqualTo("lake");
    assertThat(catalogs.getCurrentNamespace()).containsExactly("default");
    assertThat(catalogs.findCatalog("missing")).isEmpty();
    catalogs.addCatalogAlias("other_name", "lake");
    assertThat(catalogs.findCatalog("other_name")).containsSame(catalogs.getCurrentCatalog());
    catalogs.invalidateCatalog("other_name");
    assertThat(catalogs.findCatalog("other_name")).isEmpty();
  }

  @Test
  void replacesErrorMessage() {
    AnalysisException error = new NoSuchNamespaceException(new String[] {"s"});
    CatalystShim.replaceMessage(error, "other");
    assertThat(error).hasMessage("other");
  }

  @Test
  void createsResolvedView() {
    CatalogTable view =
        CatalogTableShim.of(
            Map.of(
                "identifier", new TableIdentifier("v"),
                "tableType", CatalogTableType.VIEW(),
                "storage", CatalogStorageFormat.empty(),
                "schema", new StructType().add("id", "INT")));
    Identifier identifier = Identifier.of(new String[] {"default"}, "v");
    LogicalPlan plan =
        ResolvedViews.create(CatalogManagerShim.of(spark).getCurrentCatalog(), identifier, view);
    assertThat(view.provider().isEmpty()).isTrue();
    assertThat(((ResolvedPersistentView) plan).identifier()).isEqualTo(identifier);
  }

  @Test
  void createsVersionSpecificPlanNodes() {
    Dataset<Long> query = spark.range(3);
    assertThat(CatalystShim.toRddRelation(query))
        .isInstanceOf(LogicalRDD.class)
        .matches(relation -> !relation.isStreaming());
    SparkPlan child = query.queryExecution().sparkPlan();
    var exchange =
        (ShuffleExchangeExec) CatalystShim.createShuffleExchange(child, SinglePartition$.MODULE$);
    assertThat(exchange.child()).isSameAs(child);
    assertThat(exchange.shuffleOrigin()).isSameAs(ENSURE_REQUIREMENTS$.MODULE$);
    Sample sample = (Sample) query.sample(0.5).queryExecution().analyzed();
    assertThatNoException().isThrownBy(() -> CatalystShim.getRandomSeed(sample));
  }

  @Test
  void transformsPlansInCtesAndSubqueries() throws ParseException {
    LogicalPlan plan =
        spark
            .sessionState()
            .sqlParser()
            .parsePlan(
                "WITH c AS (SELECT * FROM old_table) SELECT (SELECT 1 FROM old_table) FROM c");
    LogicalPlan rewritten =
        CatalystShim.transformAllPlans(
            plan,
            node ->
                node instanceof UnresolvedRelation
                    ? CatalystUtils.withField(
                        node,
                        "multipartIdentifier",
                        ScalaConverters.toScalaSeq(List.of("new_table")))
                    : node);
    assertThat(rewritten.treeString()).contains("new_table").doesNotContain("old_table");
  }

  /** PySpark lists the methods of a parser, which loads the types in their signatures. */
  @Test
  void parserMethodsCanBeListed() {
    assertThat(spark.sessionState().sqlParser().getClass().getMethods())
        .anyMatch(method -> method.getName().equals("parsePlan"));
  }

  @Test
  void injectsPreCboRuleFirst() {
    Rule<LogicalPlan> first = CatalystUtils.createRule("first", plan -> plan);
    Rule<LogicalPlan> second = CatalystUtils.createRule("second", plan -> plan);
    SparkSessionExtensions extensions = new SparkSessionExtensions();
    extensions.injectPreCBORule(session -> second);
    SessionExtensionsShim.injectFirstPreCboRule(extensions, session -> first);
    assertThat(ScalaConverters.toJavaList(extensions.buildPreCBORules(spark)))
        .containsExactly(first, second);
  }

  @Test
  void distinguishesDefaultFormatFromExplicitFormat() {
    assertThat(DefaultFormat.isImplicit(spark.sessionState().conf().defaultDataSourceName()))
        .isTrue();
    assertThat(DefaultFormat.isImplicit("parquet")).isFalse();
  }

  @Test
  void resolvesListenerQueuesAndHadoopConnectorMembers() {
    assertThatNoException()
        .isThrownBy(() -> ListenerBusShim.addListenerBeforeEventLog(new SparkListener() {}));
    assertThatNoException().isThrownBy(AbfsClientShim::new);
    assertThatNoException().isThrownBy(GoogleStorageShim::new);
  }

  @Test
  void receivesEventsAndAnalysisOutcomeBeforeStatementReturns() {
    executeSql("EXPLAIN ANALYZE SELECT 1");
    assertFails("CALL sys.missing()");

    assertThat(queryRows("SELECT statement, status FROM sys.query_history"))
        .containsExactly("EXPLAIN ANALYZE SELECT 1|succeeded", "CALL sys.missing()|failed");
  }

  @Test
  void identifiesCallingApiByCallStack() {
    createLakehouse();
    executeSql("USE lake", "CREATE TABLE t (id BIGINT)", "CREATE VIEW v AS SELECT 1L AS id");
    assertThat(DeltaTable.forName(spark, "t").toDF().columns()).containsExactly("id");
    assertThatThrownBy(() -> spark.range(1).write().mode("append").saveAsTable("v"))
        .hasMessageContaining("Saving data into a view is not allowed");
  }

  @Test
  void observerForwardsEveryEventAndDoesNotWrapCheckedExceptions() {
    assertThat(DelegatingTransactionObserver.findIncompatibility()).isEmpty();
    var observer = new DelegatingTransactionObserver(NoOpTransactionExecutionObserver$.MODULE$) {};
    IOException failure = new IOException();
    assertThatThrownBy(() -> observer.preparingCommit(() -> SneakyThrows.rethrow(failure)))
        .isSameAs(failure);
  }

  /**
   * The appended file's statistics span the updated row, so Delta alone would report a conflict.
   */
  @Test
  void commitsWithoutRetryAfterConcurrentAppendOfOtherRows() {
    String table = "delta.`" + home.resolveSibling("table") + "`";
    executeSql("CREATE TABLE " + table + " USING delta AS SELECT 5 AS id, 0 AS quantity");
    String update =
        "UPDATE " + table + " t SET quantity = 1 WHERE EXISTS (SELECT 1 WHERE t.id = 5)";
    try (CommitBarrier barrier = CommitBarrier.of(() -> spark.sql(update))) {
      executeSql("INSERT INTO " + table + " SELECT explode(array(1, 9)), 0");
      assertThat(barrier.release()).isEmpty();
      assertThat(barrier.getAttemptCount()).isOne();
    }
    assertThat(queryRows("SELECT * FROM " + table)).containsExactlyInAnyOrder("1|0", "5|1", "9|0");
  }

  @Test
  void reportsMissingMemberAsUnsupportedEnvironment() {
    assertFailsWith(
            ErrorCondition.UNSUPPORTED_ENVIRONMENT,
            () -> ReflectiveAccess.getField(Sample.class, "renamed"))
        .hasMessageContainingAll("Sample", "renamed");
  }

  @Test
  void reportsUnimplementedMethod() {
    abstract class IncompleteTask implements Runnable {}
    assertThat(Overrides.findUnimplementedMethod(IncompleteTask.class))
        .contains("Runnable has the unknown method run");
  }

  private void createLakehouse() {
    executeSql("CREATE CATALOG lake MANAGED LOCATION '" + home.resolveSibling("lake") + "'");
  }
}
