package dev.sluice.tablepair;

import dev.sluice.connector.CachingRemoteMetadata;
import dev.sluice.federation.catalog.BaseForeignCatalog;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.lakehouse.BaseLakehouseCatalog;
import dev.sluice.lakehouse.LakehouseLayout;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.V1Table;

/**
 * The contents of a schema. Both lists are empty if the schema does not exist.
 *
 * @param nameParts the catalog and the schema
 * @param relations the names of all tables, views and partitions
 * @param baseTables the {@code relations} that are neither views nor partitions of a table
 */
record SchemaListing(
    List<String> nameParts, boolean exists, List<String> relations, List<String> baseTables) {

  static SchemaListing read(CatalogPlugin catalog, List<String> namespace) {
    if (catalog instanceof BaseForeignCatalog foreignCatalog) {
      return readForeignSchema(foreignCatalog, namespace);
    }
    String[] namespaceArray = namespace.toArray(String[]::new);
    if (namespace.isEmpty()
        || !(catalog instanceof TableCatalog tableCatalog)
        || !(catalog instanceof SupportsNamespaces namespaces)
        // spark_catalog throws unless the namespace has exactly one level.
        || (CatalogV2Util.isSessionCatalog(catalog) && namespace.size() != 1)
        || !namespaces.namespaceExists(namespaceArray)) {
      return createMissing(catalog, namespace);
    }
    if (catalog instanceof BaseLakehouseCatalog lakehouseCatalog) {
      LakehouseLayout lakehouse = lakehouseCatalog.openLakehouse();
      var directory = lakehouse.requireSchema(namespaceArray);
      List<LakehouseLayout.Entry> entries = lakehouse.listEntries(directory);
      return new SchemaListing(
          List.of(catalog.name(), directory.getName()),
          true,
          entries.stream().map(entry -> entry.directory().getName()).toList(),
          entries.stream()
              .filter(entry -> !entry.isView())
              .map(entry -> entry.directory().getName())
              .toList());
    }
    // spark_catalog also lists temporary views, with an empty namespace.
    List<Identifier> identifiers =
        Stream.of(SneakyThrows.call(() -> tableCatalog.listTables(namespaceArray)))
            .filter(identifier -> identifier.namespace().length > 0)
            .toList();
    return new SchemaListing(
        prependCatalog(catalog, namespace),
        true,
        identifiers.stream().map(Identifier::name).toList(),
        identifiers.stream()
            .filter(identifier -> !isView(tableCatalog, identifier))
            .map(Identifier::name)
            .toList());
  }

  private static SchemaListing readForeignSchema(
      BaseForeignCatalog catalog, List<String> namespace) {
    CachingRemoteMetadata metadata = catalog.getSource().getMetadata();
    Optional<String> schema =
        namespace.size() == 1 ? metadata.findSchema(namespace.get(0)) : Optional.empty();
    if (schema.isEmpty()) {
      return createMissing(catalog, namespace);
    }
    List<String> baseTables = metadata.listBaseTables(schema.get());
    // A table may be dropped between the two queries.
    List<String> relations =
        Stream.concat(baseTables.stream(), metadata.listTables(schema.get()).stream())
            .distinct()
            .toList();
    return new SchemaListing(List.of(catalog.name(), schema.get()), true, relations, baseTables);
  }

  private static SchemaListing createMissing(CatalogPlugin catalog, List<String> namespace) {
    return new SchemaListing(prependCatalog(catalog, namespace), false, List.of(), List.of());
  }

  private static List<String> prependCatalog(CatalogPlugin catalog, List<String> namespace) {
    return Stream.concat(Stream.of(catalog.name()), namespace.stream()).toList();
  }

  /** An unreadable table counts as a table, so that its error is reported when it is read. */
  private static boolean isView(TableCatalog catalog, Identifier identifier) {
    try {
      return catalog.loadTable(identifier) instanceof V1Table table
          && table.v1Table().tableType().equals(CatalogTableType.VIEW());
    } catch (Exception e) {
      return false;
    }
  }

  /** Returns the relation with exactly {@code name}, or else its only case-insensitive match. */
  Optional<String> findRelation(String name) {
    return CachingRemoteMetadata.resolveName(name, relations);
  }

  TableName qualifyTable(String table) {
    return new TableName(Stream.concat(nameParts.stream(), Stream.of(table)).toList());
  }

  @Override
  public String toString() {
    return QuotingUtils.quoted(nameParts.toArray(String[]::new));
  }
}
