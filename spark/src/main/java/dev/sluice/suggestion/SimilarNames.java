package dev.sluice.suggestion;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.shim.CatalogManagerShim;
import dev.sluice.shim.CatalogManagerShim.CatalogAndIdentifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.TableCatalog;

/**
 * Finds the existing names that differ from a missing one by a few characters. It lists only
 * Sluice's catalogs, and only the one that the name resolves to.
 */
record SimilarNames(SparkSession session) {
  private static final String CATALOG_PREFIX = "spark.sql.catalog.";
  private static final int MAX_NAMES = 3;
  private static final int MAX_DISTANCE = 3;

  /** Returns alternatives to the table name {@code parts}, qualified as far as it is. */
  List<List<String>> findTables(List<String> parts) {
    CatalogAndIdentifier name = CatalogManagerShim.of(session).resolveAnalyzedTable(parts);
    List<String> namespace = name.parts().subList(0, name.parts().size() - 1);
    List<List<String>> tables = new ArrayList<>();
    if (isSluiceCatalog(name.catalog()) && name.catalog() instanceof TableCatalog catalog) {
      boolean hasSchema = parts.size() > 1 && !namespace.isEmpty();
      List<String> requestedSchema =
          namespace.isEmpty() ? List.of(catalog.defaultNamespace()) : namespace;
      for (String schema : findExistingSchemas(catalog, requestedSchema, hasSchema)) {
        List<String> qualifiers = new ArrayList<>(parts.subList(0, parts.size() - 1));
        if (hasSchema) {
          qualifiers.set(qualifiers.size() - 1, schema);
        }
        Stream<String> tableNames =
            Stream.of(SneakyThrows.call(() -> catalog.listTables(new String[] {schema})))
                .map(Identifier::name);
        selectClosest(parts.get(parts.size() - 1), tableNames)
            .forEach(
                table -> tables.add(Stream.concat(qualifiers.stream(), Stream.of(table)).toList()));
      }
    }
    return tables.isEmpty() && parts.size() > 1 ? findCatalogs(parts) : tables;
  }

  /** Returns alternatives to the schema name {@code parts}, which starts with its catalog. */
  List<List<String>> findSchemas(List<String> parts) {
    CatalogManagerShim catalogs = CatalogManagerShim.of(session);
    CatalogAndIdentifier name = catalogs.resolveNamespace(parts);
    List<String> schemas =
        isSluiceCatalog(name.catalog())
            ? findExistingSchemas(name.catalog(), name.parts(), true)
            : List.of();
    // Spark resolves a name that starts with no catalog's name in the current catalog.
    if (schemas.isEmpty()
        && !name.parts().isEmpty()
        && name.catalog().equals(catalogs.getCurrentCatalog())) {
      return findCatalogs(name.parts());
    }
    return schemas.stream().map(schema -> List.of(name.catalog().name(), schema)).toList();
  }

  /** Returns {@code parts} with its first part replaced by each similar catalog name. */
  List<List<String>> findCatalogs(List<String> parts) {
    if (CatalogManagerShim.of(session).findCatalog(parts.get(0)).isPresent()) {
      return List.of();
    }
    Stream<String> catalogNames =
        ScalaConverters.toJavaMap(session.sessionState().conf().getAllConfs()).keySet().stream()
            .filter(key ->
                key.startsWith(CATALOG_PREFIX) && key.indexOf('.', CATALOG_PREFIX.length()) < 0)
            .map(key -> key.substring(CATALOG_PREFIX.length()));
    return selectClosest(parts.get(0), catalogNames).stream()
        .map(catalog -> Stream.concat(Stream.of(catalog), parts.stream().skip(1)).toList())
        .toList();
  }

  /** Returns the schema {@code namespace} if it exists, or else, if allowed, the similar ones. */
  private static List<String> findExistingSchemas(
      CatalogPlugin catalog, List<String> namespace, boolean allowSimilar) {
    if (namespace.size() != 1 || !(catalog instanceof SupportsNamespaces schemas)) {
      return List.of();
    }
    if (schemas.namespaceExists(namespace.toArray(String[]::new))) {
      return namespace;
    }
    return allowSimilar
        ? selectClosest(
            namespace.get(0),
            Stream.of(SneakyThrows.call(schemas::listNamespaces)).map(schema -> schema[0]))
        : List.of();
  }

  static boolean isSluiceCatalog(CatalogPlugin catalog) {
    return catalog.getClass().getPackageName().equals("dev.sluice");
  }

  /** Allows one edit for every three characters of {@code name}, and ignores letter case. */
  private static List<String> selectClosest(String name, Stream<String> candidates) {
    var metric =
        new LevenshteinDistance(
            Math.min(
                MAX_DISTANCE, Math.min((name.length() + 2) / 3, Math.max(0, name.length() - 1))));
    TreeMap<Integer, List<String>> candidatesByDistance =
        candidates
            .sorted()
            .collect(
                Collectors.groupingBy(
                    candidate ->
                        metric.apply(
                            name.toLowerCase(Locale.ROOT), candidate.toLowerCase(Locale.ROOT)),
                    TreeMap::new,
                    Collectors.toList()));
    // The distance is -1 if it exceeds the threshold.
    return candidatesByDistance.tailMap(0).values().stream()
        .limit(1)
        .flatMap(List::stream)
        .limit(MAX_NAMES)
        .toList();
  }
}
