package dev.sluice.lakehouse.view;

import dev.sluice.conf.SluiceConf;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.lakehouse.CatalogErrors;
import dev.sluice.lakehouse.LakehouseJsonFile;
import dev.sluice.lakehouse.ViewDefinition;
import dev.sluice.shim.CatalogManagerShim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.PersistedView$;
import org.apache.spark.sql.catalyst.analysis.SchemaUnsupported$;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableValuedFunction;
import org.apache.spark.sql.catalyst.expressions.VariableReference;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.execution.command.CreateViewCommand;
import org.apache.spark.sql.execution.command.ViewHelper;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.SchemaUtils;
import scala.Option;
import scala.Tuple2;

/**
 * Validates a query as the definition of {@code view}, and captures the context that it depends on.
 */
record ViewQueryAnalyzer(
    SparkSession session, TableIdentifier view, String sql, LogicalPlan analyzedQuery) {
  /** Settings that describe the process and not the query. Other processes will read the view. */
  private static final Pattern PROCESS_SETTING_PREFIX =
      Pattern.compile("spark\\.(sql\\.catalog\\.|sql\\.defaultCatalog|databricks\\.delta\\.)");

  /** Analyzes the query inside Spark's own command, which applies the default collation. */
  static ViewQueryAnalyzer analyze(
      SparkSession session,
      TableIdentifier view,
      String sql,
      LogicalPlan parsedQuery,
      Option<String> collation) {
    visitTree(parsedQuery, node -> rejectTemporaryFunction(session, view, node));
    LogicalPlan command =
        new CreateViewCommand(
            view,
            ScalaConverters.toScalaSeq(List.of()),
            Option.empty(),
            collation,
            ScalaConverters.toScalaMap(Map.of()),
            Option.apply(sql),
            parsedQuery,
            false,
            false,
            PersistedView$.MODULE$,
            SchemaUnsupported$.MODULE$,
            false,
            ScalaConverters.toScalaSeq(List.of()));
    LogicalPlan analyzedQuery =
        ((CreateViewCommand) CatalystUtils.analyze(session, command)).plan();
    return new ViewQueryAnalyzer(session, view, sql, analyzedQuery);
  }

  /**
   * Each of {@code columns} is a name and an optional comment. If there are none, the query's
   * columns are used.
   */
  ViewDefinition.Query captureQuery(List<Tuple2<String, Option<String>>> columns) {
    SQLConf conf = session.sessionState().conf();
    StructType output = CharVarcharUtils.getRawSchema(analyzedQuery.schema());
    StructType schema = columns.isEmpty() ? output : renameColumns(output, columns);
    visitTree(analyzedQuery, this::rejectTemporaryObject);
    SchemaUtils.checkIndeterminateCollationInSchema(output);

    Map<String, String> settings =
        new TreeMap<>(ScalaConverters.toJavaMap(ViewHelper.sqlConfigsToProps(conf, "")));
    settings.keySet().removeIf(key -> PROCESS_SETTING_PREFIX.matcher(key).lookingAt());
    // Spark captures only its own settings.
    if (SluiceConf.FILE_READERS_ENABLED.get(conf)) {
      settings.put(SluiceConf.FILE_READERS_ENABLED.key(), "true");
    }
    CatalogManagerShim catalogs = CatalogManagerShim.of(session);
    String currentCatalog = catalogs.getCurrentCatalog().name();
    return new ViewDefinition.Query(
        sql,
        view.catalog().contains(currentCatalog) ? "" : currentCatalog,
        catalogs.getCurrentNamespace(),
        settings,
        LakehouseJsonFile.parseTree(schema.json()),
        List.of(output.fieldNames()));
  }

  private StructType renameColumns(
      StructType output, List<Tuple2<String, Option<String>>> columns) {
    if (columns.size() != output.size()) {
      throw CatalogErrors.rejectColumnCount(
          view, columns.stream().map(Tuple2::_1).toList(), List.of(output.fieldNames()));
    }
    StructType schema = new StructType();
    for (int i = 0; i < columns.size(); i++) {
      StructField queryField = output.fields()[i];
      StructField field =
          new StructField(
              columns.get(i)._1(),
              queryField.dataType(),
              queryField.nullable(),
              queryField.metadata());
      schema =
          schema.add(
              ScalaConverters.toOptional(columns.get(i)._2())
                  .map(field::withComment)
                  .orElse(field));
    }
    return schema;
  }

  private static void rejectTemporaryFunction(
      SparkSession session, TableIdentifier view, TreeNode<?> node) {
    List<String> name = List.of();
    if (node instanceof UnresolvedFunction function) {
      name = ScalaConverters.toJavaList(function.nameParts());
    } else if (node instanceof UnresolvedTableValuedFunction function) {
      name = ScalaConverters.toJavaList(function.name());
    }
    if (name.size() == 1
        && session
            .sessionState()
            .catalog()
            .isTemporaryFunction(new FunctionIdentifier(name.get(0)))) {
      throw CatalogErrors.rejectTemporaryObject(view, "FUNCTION", name.get(0));
    }
  }

  private void rejectTemporaryObject(TreeNode<?> node) {
    if (node instanceof VariableReference variable) {
      throw CatalogErrors.rejectTemporaryObject(view, "VARIABLE", variable.identifier().name());
    }
    if (node instanceof View referencedView && referencedView.isTempView()) {
      throw CatalogErrors.rejectTemporaryObject(
          view, "VIEW", referencedView.desc().identifier().table());
    }
  }

  /** Throws if the query reads {@code replacedView}, directly or through other views. */
  void requireNoCycle(TableIdentifier replacedView) {
    requireNoCycle(analyzedQuery, List.of(replacedView));
  }

  private static void requireNoCycle(TreeNode<?> node, List<TableIdentifier> path) {
    List<TableIdentifier> extendedPath = new ArrayList<>(path);
    if (node instanceof View referencedView) {
      extendedPath.add(referencedView.desc().identifier());
      if (referencedView.desc().identifier().equals(path.get(0))) {
        throw CatalogErrors.rejectCycle(extendedPath);
      }
    }
    listChildren(node).forEach(child -> requireNoCycle(child, extendedPath));
  }

  /** Visits every operator and expression, those of subqueries and of WITH clauses too. */
  static void visitTree(TreeNode<?> node, Consumer<TreeNode<?>> visitor) {
    visitor.accept(node);
    listChildren(node).forEach(child -> visitTree(child, visitor));
  }

  private static List<TreeNode<?>> listChildren(TreeNode<?> node) {
    List<TreeNode<?>> children = new ArrayList<>(ScalaConverters.toJavaList(node.children()));
    if (node instanceof LogicalPlan plan) {
      children.addAll(ScalaConverters.toJavaList(plan.expressions()));
      children.addAll(ScalaConverters.toJavaList(plan.innerChildren()));
    }
    return children;
  }
}
