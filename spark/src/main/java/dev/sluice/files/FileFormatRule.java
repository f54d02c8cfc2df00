package dev.sluice.files;

import dev.sluice.conf.SluiceConf;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CatalogManagerShim;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoDir;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedTableSpec;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.execution.datasources.CreateTempViewUsing;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/** Replaces the providers {@code csv} and {@code json} in a statement, before Spark resolves it. */
public final class FileFormatRule {
  private static final Map<String, String> FORMAT_CLASSES =
      Map.of("csv", CsvFormat.class.getName(), "json", JsonFormat.class.getName());

  private final SparkSession session;

  private FileFormatRule(SparkSession session) {
    this.session = session;
  }

  public static Rule<LogicalPlan> create(SparkSession session) {
    FileFormatRule rule = new FileFormatRule(session);
    return CatalystUtils.createRule(
        "SelectFileFormats",
        plan ->
            rule.isEnabled()
                ? plan.resolveOperatorsDown(
                    ScalaConverters.toPartialFunction(rule::replaceProvider))
                : plan);
  }

  /** A lakehouse's view has its own value. A temporary view has none, and follows the session. */
  private boolean isEnabled() {
    SQLConf conf = SQLConf.get();
    return SluiceConf.FILE_READERS_ENABLED.get(
        conf.contains(SluiceConf.FILE_READERS_ENABLED.key())
            ? conf
            : session.sessionState().conf());
  }

  private LogicalPlan replaceProvider(LogicalPlan node) {
    if (node instanceof UnresolvedRelation relation && relation.multipartIdentifier().size() == 2) {
      List<String> parts = ScalaConverters.toJavaList(relation.multipartIdentifier());
      return findFormatClass(Option.apply(parts.get(0)))
          .filter(format -> !tableExists(parts))
          .map(format ->
              CatalystUtils.withField(
                  node,
                  "multipartIdentifier",
                  ScalaConverters.toScalaSeq(List.of(format, parts.get(1)))))
          .orElse(node);
    } else if (node instanceof CreateTempViewUsing view) {
      return findFormatClass(Option.apply(view.provider()))
          .map(format -> CatalystUtils.withField(node, "provider", format))
          .orElse(node);
    } else if (node instanceof InsertIntoDir insert) {
      return findFormatClass(insert.provider())
          .map(format -> CatalystUtils.withField(node, "provider", Option.apply(format)))
          .orElse(node);
    } else if (node instanceof CreateTable create) {
      return replaceTableProvider(node, create.name(), create.tableSpec());
    } else if (node instanceof CreateTableAsSelect create) {
      return replaceTableProvider(node, create.name(), create.tableSpec());
    }
    return node;
  }

  /** Only spark_catalog passes the provider of a table to Spark's file sources. */
  private LogicalPlan replaceTableProvider(LogicalPlan create, LogicalPlan name, Object tableSpec) {
    if (!(tableSpec instanceof UnresolvedTableSpec spec)
        || !(name instanceof UnresolvedIdentifier identifier)) {
      return create;
    }
    return findFormatClass(spec.provider())
        .filter(format ->
            CatalogV2Util.isSessionCatalog(
                CatalogManagerShim.of(session)
                    .resolveTable(ScalaConverters.toJavaList(identifier.nameParts()))
                    .catalog()))
        .map(format ->
            CatalystUtils.withField(
                create,
                "tableSpec",
                CatalystUtils.<Expression>withField(spec, "provider", Option.apply(format))))
        .orElse(create);
  }

  /** As in Spark, a table in a schema or a catalog named csv takes precedence over a path. */
  private boolean tableExists(List<String> parts) {
    CatalogManagerShim.CatalogAndIdentifier name =
        CatalogManagerShim.of(session).resolveAnalyzedTable(parts);
    String[] namespace = name.parts().subList(0, name.parts().size() - 1).toArray(String[]::new);
    return name.catalog() instanceof TableCatalog tables
        && (namespace.length == 0
            || !(tables instanceof SupportsNamespaces schemas)
            || schemas.namespaceExists(namespace))
        && tables.tableExists(Identifier.of(namespace, parts.get(1)));
  }

  private static Optional<String> findFormatClass(Option<String> provider) {
    return ScalaConverters.toOptional(provider)
        .map(name -> FORMAT_CLASSES.get(name.toLowerCase(Locale.ROOT)));
  }
}
