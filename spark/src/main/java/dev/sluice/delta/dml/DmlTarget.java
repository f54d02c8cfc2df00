package dev.sluice.delta.dml;

import dev.sluice.delta.rows.FileListIndex;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.delta.DeltaColumnMapping;
import org.apache.spark.sql.delta.DeltaErrors;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaTableUtils;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.commands.MergeIntoCommand;
import org.apache.spark.sql.delta.commands.cdc.CDCReader;
import org.apache.spark.sql.delta.files.TahoeFileIndex;
import org.apache.spark.sql.delta.files.TahoeLogFileIndex;
import org.apache.spark.sql.delta.schema.SchemaMergingUtils;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * The table that a statement modifies.
 *
 * @param isAlsoRead whether a source or a subquery also reads the table, in which case the
 *     statement depends on every row
 */
record DmlTarget(
    DeltaLog log, Option<CatalogTable> catalogTable, LogicalPlan plan, boolean isAlsoRead) {
  static DmlTarget of(MergeIntoCommand merge) {
    List<LogicalPlan> inputs = new ArrayList<>(ScalaConverters.toJavaList(merge.subqueries()));
    inputs.add(merge.source());
    return of(merge.targetFileIndex().deltaLog(), merge.catalogTable(), merge.target(), inputs);
  }

  static DmlTarget of(
      DeltaLog log, Option<CatalogTable> catalogTable, LogicalPlan plan, List<LogicalPlan> inputs) {
    return new DmlTarget(
        log, catalogTable, plan, inputs.stream().anyMatch(input -> readsTable(input, log)));
  }

  private static boolean readsTable(LogicalPlan input, DeltaLog log) {
    return input.exists(node ->
        (node instanceof LogicalRelation relation && isTable(relation.relation(), log))
            || node.subqueries().exists(subquery -> readsTable(subquery, log)));
  }

  static boolean isTable(BaseRelation relation, DeltaLog log) {
    if (relation instanceof CDCReader.DeltaCDFRelation changeFeed) {
      return changeFeed.snapshotWithSchemaMode().snapshot().deltaLog().isSameLogAs(log);
    }
    return relation instanceof HadoopFsRelation hadoopRelation
        && hadoopRelation.location() instanceof TahoeFileIndex index
        && index.deltaLog().isSameLogAs(log);
  }

  /**
   * Returns the index of the analyzed plan, which a DeltaTable object keeps when the table changes.
   */
  static Optional<TahoeFileIndex> findFileIndex(LogicalPlan plan) {
    return plan.collectLeaves().head() instanceof LogicalRelation scan
            && scan.relation() instanceof HadoopFsRelation relation
            && relation.location() instanceof TahoeFileIndex index
        ? Optional.of(index)
        : Optional.empty();
  }

  /**
   * Fails if the plan lacks a column or a nested field of {@code snapshot}. Delta would write NULL
   * for it in each row that it copies.
   */
  void requireAllColumns(Snapshot snapshot) {
    StructType currentSchema = snapshot.schema();
    StructType analyzedSchema =
        findFileIndex(plan).map(index -> index.metadata().schema()).orElse(currentSchema);
    if (!getPhysicalNames(analyzedSchema).containsAll(getPhysicalNames(currentSchema))) {
      throw SneakyThrows.rethrow(
          DeltaErrors.schemaChangedSinceAnalysis(analyzedSchema, currentSchema, false));
    }
  }

  private static Set<String> getPhysicalNames(StructType schema) {
    return Set.copyOf(
        ScalaConverters.toJavaList(
            SchemaMergingUtils.explodeNestedFieldNames(DeltaColumnMapping.renameColumns(schema))));
  }

  /** Returns a plan that reads only {@code files}. */
  LogicalPlan createScan(SparkSession spark, Snapshot snapshot, List<AddFile> files) {
    return DeltaTableUtils.replaceFileIndex(plan, new FileListIndex(spark, snapshot, files));
  }

  void refreshCachedPlans(SparkSession spark) {
    spark
        .sharedState()
        .cacheManager()
        .recacheByPlan((org.apache.spark.sql.classic.SparkSession) spark, plan);
  }

  /**
   * Returns a time travel index, which reads exactly {@code snapshot} and bypasses Spark's cache.
   */
  TahoeFileIndex createSnapshotIndex(SparkSession spark, Snapshot snapshot) {
    return new TahoeLogFileIndex(
        spark,
        log,
        log.dataPath(),
        snapshot,
        catalogTable,
        ScalaConverters.toScalaSeq(List.of()),
        true);
  }

  /**
   * Rewrites {@code condition} in terms of stored columns. Delta matches a column with file
   * statistics and partition values by name, but a CHAR column is padded only as it is read.
   */
  Expression inlineProjections(Expression condition) {
    Expression result = condition;
    for (LogicalPlan node = plan; node.children().size() == 1; node = node.children().head()) {
      Map<ExprId, Expression> aliasedExpressions = new HashMap<>();
      if (node instanceof Project project) {
        for (NamedExpression column : ScalaConverters.toJavaList(project.projectList())) {
          if (column instanceof Alias alias) {
            aliasedExpressions.put(alias.exprId(), alias.child());
          }
        }
      }
      result =
          result.transformUp(
              ScalaConverters.toPartialFunction(expression ->
                  expression instanceof Attribute column
                      ? aliasedExpressions.getOrDefault(column.exprId(), expression)
                      : expression));
    }
    return result;
  }

  /** Returns the output columns that come unchanged from the scan, and not from a view's alias. */
  AttributeSet getStoredColumns() {
    return plan.outputSet()
        .filter(column -> plan.collectLeaves().exists(leaf -> leaf.outputSet().contains(column)));
  }
}
