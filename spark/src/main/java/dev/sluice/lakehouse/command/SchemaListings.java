package dev.sluice.lakehouse.command;

import dev.sluice.federation.catalog.BaseForeignCatalog;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.ShowPatterns;
import dev.sluice.lakehouse.DeltaLakehouseCatalog;
import dev.sluice.lakehouse.view.ViewOperations;
import dev.sluice.shim.CaseClassCopier;
import dev.sluice.shim.CatalogManagerShim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.AliasIdentifier;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedNamespace;
import org.apache.spark.sql.catalyst.analysis.UnresolvedNamespace;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ShowTables;
import org.apache.spark.sql.catalyst.plans.logical.ShowTablesExtended;
import org.apache.spark.sql.catalyst.plans.logical.ShowViews;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * SHOW TABLES, SHOW TABLE EXTENDED and SHOW VIEWS in a lakehouse, and SHOW VIEWS in a foreign
 * catalog. Each lists temporary views too.
 */
final class SchemaListings {
  private static final String SESSION_CATALOG = "spark_catalog";

  private SchemaListings() {}

  /** Resolves the schema of a listing before Spark does. */
  static Optional<LogicalPlan> resolveSchema(LakehouseNames names, LogicalPlan plan) {
    if (!isListing(plan)) {
      return Optional.empty();
    }
    CatalogManagerShim catalogs = CatalogManagerShim.of(names.session());
    Optional<CatalogManagerShim.CatalogAndIdentifier> schema =
        names
            .getParts(plan.children().head())
            .map(parts -> catalogs.resolveNamespace(removeImplicitCatalog(catalogs, parts)));
    if (schema.isEmpty() || !supportsListing(plan, schema.get().catalog())) {
      return Optional.empty();
    }
    List<String> parts = schema.get().parts();
    if (names.isGlobalTemporary(parts)) {
      List<String> qualifiedName = List.of(SESSION_CATALOG, parts.get(0));
      return Optional.of(
          CatalystUtils.withField(
              plan,
              "namespace",
              new UnresolvedNamespace(ScalaConverters.toScalaSeq(qualifiedName), false)));
    }
    LogicalPlan resolvedNamespace =
        new ResolvedNamespace(
            schema.get().catalog(),
            ScalaConverters.toScalaSeq(parts),
            ScalaConverters.toScalaMap(Map.of()));
    // Spark's resolution rules reject SHOW VIEWS if its child is a schema of another catalog.
    return Optional.of(
        CatalystUtils.withField(
            plan,
            "namespace",
            new SubqueryAlias(new AliasIdentifier("schema"), resolvedNamespace)));
  }

  /** Removes the alias that {@link #resolveSchema} added. */
  static LogicalPlan unwrapSchema(LogicalPlan plan) {
    return plan.resolveOperatorsDown(
        ScalaConverters.toPartialFunction(node ->
            isListing(node) && node.children().head() instanceof SubqueryAlias alias
                ? CatalystUtils.withField(node, "namespace", alias.child())
                : node));
  }

  static Optional<Supplier<List<Row>>> findImplementation(SparkSession session, LogicalPlan plan) {
    return isListing(plan)
            && plan.children().head() instanceof ResolvedNamespace schema
            && supportsListing(plan, schema.catalog())
        ? Optional.of(() ->
            listObjects(
                session, plan, schema.catalog(), ScalaConverters.toJavaList(schema.namespace())))
        : Optional.empty();
  }

  private static boolean supportsListing(LogicalPlan plan, CatalogPlugin catalog) {
    return catalog instanceof DeltaLakehouseCatalog
        || (catalog instanceof BaseForeignCatalog && plan instanceof ShowViews);
  }

  private static boolean isListing(LogicalPlan plan) {
    return plan instanceof ShowTables
        || plan instanceof ShowTablesExtended
        || plan instanceof ShowViews;
  }

  /**
   * {@code spark.catalog.listTables()} prepends spark_catalog to any schema name that exists there,
   * such as {@code default}, whatever the current catalog is. It prepends the interned constant,
   * and a parsed name is never interned.
   */
  @SuppressWarnings({"ReferenceEquality", "StringEquality"})
  private static List<String> removeImplicitCatalog(
      CatalogManagerShim catalogs, List<String> parts) {
    return parts.size() == 2
            && parts.get(0) == SESSION_CATALOG
            && catalogs.getCurrentCatalog() instanceof DeltaLakehouseCatalog lakehouse
            && lakehouse.namespaceExists(new String[] {parts.get(1)})
        ? List.of(lakehouse.name(), parts.get(1))
        : parts;
  }

  private static List<Row> listObjects(
      SparkSession session, LogicalPlan plan, CatalogPlugin catalog, List<String> parts) {
    String[] schema = parts.isEmpty() ? catalog.defaultNamespace() : parts.toArray(String[]::new);
    boolean isExtended = plan instanceof ShowTablesExtended;
    Optional<String> pattern =
        isExtended
            ? Optional.of(((ShowTablesExtended) plan).pattern())
            : ScalaConverters.toOptional(CaseClassCopier.getField(plan, "pattern"));
    List<Row> rows = new ArrayList<>();
    for (Identifier name : listNames(session, plan, catalog, schema)) {
      if (ShowPatterns.matches(pattern, name.name())) {
        String schemaName = QuotingUtils.quoted(name.namespace());
        rows.add(
            isExtended
                ? RowFactory.create(
                    schemaName,
                    name.name(),
                    false,
                    formatInformation(session, (DeltaLakehouseCatalog) catalog, name))
                : RowFactory.create(schemaName, name.name(), false));
      }
    }
    SessionCatalog sessionCatalog = session.sessionState().catalog();
    for (TableIdentifier view :
        ScalaConverters.toJavaList(sessionCatalog.listLocalTempViews("*"))) {
      if (ShowPatterns.matches(pattern, view.table())) {
        rows.add(
            isExtended
                ? RowFactory.create(
                    "",
                    view.table(),
                    true,
                    sessionCatalog.getTempViewOrPermanentTableMetadata(view).simpleString() + "\n")
                : RowFactory.create("", view.table(), true));
      }
    }
    return rows;
  }

  private static List<Identifier> listNames(
      SparkSession session, LogicalPlan plan, CatalogPlugin catalog, String[] schema) {
    if (catalog instanceof BaseForeignCatalog foreignCatalog) {
      return foreignCatalog.listViewNames(schema);
    }
    DeltaLakehouseCatalog lakehouse = (DeltaLakehouseCatalog) catalog;
    return plan instanceof ShowViews
        ? new ViewOperations(session, lakehouse).listViews(List.of(schema))
        : List.of(lakehouse.listTables(schema));
  }

  private static String formatInformation(
      SparkSession session, DeltaLakehouseCatalog lakehouse, Identifier name) {
    StringBuilder information = new StringBuilder();
    ObjectDetails.describeObject(session, lakehouse, name)
        .forEach((key, value) -> information.append(key).append(": ").append(value).append('\n'));
    return information.toString();
  }
}
