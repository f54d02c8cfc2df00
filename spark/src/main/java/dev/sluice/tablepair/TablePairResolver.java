package dev.sluice.tablepair;

import dev.sluice.catalog.CatalogSynchronizer;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.health.MultipartIdentifierParser;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.lakehouse.LakehouseResolver;
import dev.sluice.shim.CatalogManagerShim;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Decides whether {@code source} names a table or a schema, and finds each table's target. */
final class TablePairResolver {
  /** A table's name, and whether the table exists. */
  private record TableLookup(TableName name, boolean exists) {}

  private final SparkSession session;
  private final CatalogManagerShim catalogs;

  TablePairResolver(SparkSession session) {
    this.session = session;
    this.catalogs = CatalogManagerShim.of(session);
  }

  TablePairs resolve(@Nullable String source, @Nullable String target, @Nullable String tables) {
    List<String> sourceParts = parseName(source, "source");
    List<String> targetParts = parseName(target, "target");
    List<TablePattern> patterns = TablePattern.parseList(tables == null ? "*" : tables);
    // The second part of catalog.name is a schema, if there is one, and otherwise a table.
    Optional<SchemaListing> sourceSchema =
        isCatalogAndName(sourceParts) ? findSchema(sourceParts) : Optional.empty();
    if (sourceSchema.isEmpty()) {
      TableLookup sourceTable = lookUpTable(sourceParts);
      if (sourceTable.exists()) {
        if (tables != null) {
          throw new SluiceException(
              ErrorCondition.INVALID_ARGUMENT,
              "tables requires a schema as the source, but %s is a table."
                  .formatted(sourceTable.name()));
        }
        return new TablePairs(List.of(pairTable(sourceTable.name(), targetParts)), true);
      }
    }
    SchemaListing sourceListing =
        sourceSchema
            .or(() -> findSchema(sourceParts))
            .orElseThrow(() -> createNotFoundError(sourceParts));
    List<TablePair> pairs = pairSchemas(sourceListing, readTargetSchema(targetParts), patterns);
    if (pairs.isEmpty() && tables != null) {
      throw new SluiceException(
          ErrorCondition.TABLE_OR_VIEW_NOT_FOUND,
          "No table of %s matches '%s'.".formatted(sourceListing, tables));
    }
    return new TablePairs(pairs, false);
  }

  private List<String> parseName(@Nullable String text, String argumentName) {
    List<List<String>> names =
        text == null || text.isBlank()
            ? List.of()
            : MultipartIdentifierParser.parse(text, argumentName);
    if (text == null || names.size() != 1) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          "%s must name one table or one schema, but has %s names."
              .formatted(argumentName, names.size()));
    }
    CatalogSynchronizer.registerCaseAliases(session, text);
    return names.get(0);
  }

  private boolean isCatalogAndName(List<String> parts) {
    return parts.size() == 2 && catalogs.findCatalog(parts.get(0)).isPresent();
  }

  private Optional<SchemaListing> findSchema(List<String> parts) {
    return Optional.of(readSchema(parts)).filter(SchemaListing::exists);
  }

  private SchemaListing readSchema(List<String> parts) {
    CatalogManagerShim.CatalogAndIdentifier name = catalogs.resolveNamespace(parts);
    return SchemaListing.read(name.catalog(), name.parts());
  }

  private SchemaListing readTargetSchema(List<String> parts) {
    SchemaListing schema = readSchema(parts);
    if (!schema.exists() && schema.nameParts().size() != 2) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          "The source is a schema, so the target must be a schema of an existing catalog, but is %s."
              .formatted(new TableName(parts)));
    }
    return schema;
  }

  private TableLookup lookUpTable(List<String> parts) {
    if (session.sessionState().catalog().isTempView(ScalaConverters.toScalaSeq(parts))) {
      return new TableLookup(new TableName(parts), true);
    }
    if (parts.size() == 2 && parts.get(0).equalsIgnoreCase("delta") && parts.get(1).contains("/")) {
      return new TableLookup(new TableName(parts), isDeltaPath(parts.get(1)));
    }
    CatalogManagerShim.CatalogAndIdentifier schemaName =
        catalogs.resolveNamespace(parts.subList(0, parts.size() - 1));
    SchemaListing schema =
        SchemaListing.read(
            schemaName.catalog(),
            schemaName.parts().isEmpty()
                ? List.of(schemaName.catalog().defaultNamespace())
                : schemaName.parts());
    return lookUpTable(schema, parts.get(parts.size() - 1));
  }

  private boolean isDeltaPath(String location) {
    DeltaSupport.requireDelta("A table that is named by its path");
    return LakehouseResolver.isDeltaTable(session, location);
  }

  private static TableLookup lookUpTable(SchemaListing schema, String name) {
    Optional<String> storedName = schema.findRelation(name);
    return new TableLookup(schema.qualifyTable(storedName.orElse(name)), storedName.isPresent());
  }

  private TablePair pairTable(TableName source, List<String> targetParts) {
    TableLookup target =
        isCatalogAndName(targetParts)
            ? lookUpTable(readSchema(targetParts), source.getTable())
            : lookUpTable(targetParts);
    return new TablePair(source, target.name(), true, target.exists(), Optional.empty());
  }

  private static List<TablePair> pairSchemas(
      SchemaListing source, SchemaListing target, List<TablePattern> patterns) {
    Set<String> sourceNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    sourceNames.addAll(source.relations());
    Set<String> selectedNames = new TreeSet<>();
    Stream.concat(
            source.baseTables().stream(),
            target.baseTables().stream().filter(name -> !sourceNames.contains(name)))
        .filter(name -> patterns.stream().anyMatch(pattern -> pattern.matchesWildcard(name)))
        .forEach(selectedNames::add);
    patterns.stream()
        .flatMap(pattern -> pattern.getName().stream())
        .map(name -> source.findRelation(name).or(() -> target.findRelation(name)).orElse(name))
        .forEach(selectedNames::add);
    return rejectSharedTargets(
        selectedNames.stream().map(name -> pairByName(source, target, name)).toList());
  }

  private static TablePair pairByName(SchemaListing source, SchemaListing target, String name) {
    TableLookup targetTable = lookUpTable(target, name);
    TablePair pair =
        new TablePair(
            source.qualifyTable(name),
            targetTable.name(),
            source.relations().contains(name),
            targetTable.exists(),
            Optional.empty());
    return pair.sourceExists() || pair.targetExists()
        ? pair
        : pair.withError(
            ErrorCondition.TABLE_OR_VIEW_NOT_FOUND,
            "There is no table or view named %s.".formatted(pair.source()));
  }

  /** A lakehouse ignores case, so two source tables that differ only in case have one target. */
  private static List<TablePair> rejectSharedTargets(List<TablePair> pairs) {
    Map<String, List<TablePair>> pairsByTarget =
        pairs.stream().collect(Collectors.groupingBy(TablePairResolver::getTargetKey));
    return pairs.stream()
        .map(pair -> {
          List<TablePair> sharingPairs = pairsByTarget.getOrDefault(getTargetKey(pair), List.of());
          return sharingPairs.size() == 1
              ? pair
              : pair.withError(
                  ErrorCondition.AMBIGUOUS_REFERENCE,
                  "The source tables %s have the same target, %s. Name each as the source, with a target of its own."
                      .formatted(
                          sharingPairs.stream()
                              .map(other -> other.source().toString())
                              .collect(Collectors.joining(" and ")),
                          pair.target()));
        })
        .toList();
  }

  private static String getTargetKey(TablePair pair) {
    String table = pair.target().getTable();
    return pair.targetExists() ? table : table.toLowerCase(Locale.ROOT);
  }

  private SluiceException createNotFoundError(List<String> parts) {
    return parts.size() == 1 && catalogs.findCatalog(parts.get(0)).isPresent()
        ? new SluiceException(
            ErrorCondition.INVALID_ARGUMENT,
            "The source %s is a catalog. Name one of its schemas or tables."
                .formatted(new TableName(parts)))
        : new SluiceException(
            ErrorCondition.TABLE_OR_VIEW_NOT_FOUND,
            "There is no table or schema named %s.".formatted(new TableName(parts)));
  }
}
