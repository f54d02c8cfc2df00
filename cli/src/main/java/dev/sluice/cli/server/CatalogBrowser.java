package dev.sluice.cli.server;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Lists a session's catalogs, schemas, tables and keys. A catalog that fails is an error only if
 * the request names it, so that one unreachable source does not hide the others.
 */
record CatalogBrowser(Operation operation) {
  private static final String TABLE = "TABLE";
  private static final String VIEW = "VIEW";
  private static final String TEMPORARY_VIEW = "LOCAL TEMPORARY";
  static final List<String> TABLE_TYPES = List.of(TEMPORARY_VIEW, TABLE, VIEW);

  private static final Pattern LIKE_ELEMENT = Pattern.compile("(?s)\\\\[\\\\%_]|%+|.");
  private static final Pattern PRIMARY_KEY = Pattern.compile("(?s)PRIMARY KEY \\((.*)\\).*");
  private static final Pattern COLUMN_NAME = Pattern.compile("`(?:[^`]|``)*+`|[^`, ]++");

  /** A temporary view has neither a catalog nor a schema. */
  record TableEntry(@Nullable String catalog, @Nullable String schema, String name, String type) {}

  static String quoteName(String... parts) {
    return Stream.of(parts).map(QuotingUtils::quoteIdentifier).collect(Collectors.joining("."));
  }

  List<String> listCatalogs() {
    return operation.getSpark().sql("SHOW CATALOGS").collectAsList().stream()
        .map(row -> row.getString(0))
        .sorted()
        .toList();
  }

  /** Returns rows of a catalog and a schema. */
  List<List<String>> listSchemas(@Nullable String catalogName, String schemaPattern) {
    Predicate<String> filter = compileLikePattern(schemaPattern);
    return collectFromCatalogs(
        catalogName,
        catalog -> listSchemaNames(catalog).filter(filter).map(schema -> List.of(catalog, schema)));
  }

  List<TableEntry> listTables(
      @Nullable String catalogName, String schemaPattern, String tablePattern) {
    Predicate<String> schemaFilter = compileLikePattern(schemaPattern);
    Predicate<String> tableFilter = compileLikePattern(tablePattern);
    List<TableEntry> tables = new ArrayList<>();
    if (StringUtils.isEmpty(catalogName) && schemaFilter.test("")) {
      CollectionConverters.asJava(operation.getSpark().sessionState().catalog().getTempViewNames())
          .stream()
          .filter(tableFilter)
          .sorted()
          .forEach(name -> tables.add(new TableEntry(null, null, name, TEMPORARY_VIEW)));
    }
    tables.addAll(
        collectFromCatalogs(
            catalogName,
            catalog -> {
              List<String> schemas = listSchemaNames(catalog).filter(schemaFilter).toList();
              return schemas.stream()
                  .flatMap(schema ->
                      runLookup(
                              schemas.size() == 1,
                              () -> listSchemaTables(catalog, schema, tableFilter))
                          .stream()
                          .flatMap(List::stream));
            }));
    return tables;
  }

  private List<TableEntry> listSchemaTables(String catalog, String schema, Predicate<String> filter)
      throws Exception {
    // The session catalog also lists temporary views, which have no schema.
    List<String> names =
        Stream.of(((TableCatalog) loadCatalog(catalog)).listTables(new String[] {schema}))
            .filter(table -> table.namespace().length > 0)
            .map(Identifier::name)
            .filter(filter)
            .toList();
    // Spark rejects SHOW VIEWS in a catalog that has no views.
    Set<String> views =
        runLookup(false, () -> runStatement("SHOW VIEWS IN", catalog, schema)).stream()
            .flatMap(List::stream)
            .filter(row -> !row.<Boolean>getAs("isTemporary"))
            .map(row -> row.<String>getAs("viewName"))
            .filter(filter)
            .collect(Collectors.toSet());
    return Stream.concat(names.stream(), views.stream())
        .distinct()
        .sorted()
        .map(name -> new TableEntry(catalog, schema, name, views.contains(name) ? VIEW : TABLE))
        .toList();
  }

  /** Unless {@code isRequired}, returns no columns for a table that cannot be loaded. */
  Schema loadColumns(TableEntry table, boolean isRequired) {
    SparkSession spark = operation.getSpark();
    StructType columns =
        runLookup(
                isRequired,
                () ->
                    table.catalog() == null
                        ? spark.table(quoteName(table.name())).schema()
                        : CatalogV2Util.v2ColumnsToStructType(
                            ((TableCatalog) loadCatalog(table.catalog()))
                                .loadTable(
                                    Identifier.of(new String[] {table.schema()}, table.name()))
                                .columns()))
            .orElseGet(StructType::new);
    return ArrowSchemas.createTableSchema(columns, ArrowSchemas.getTimeZone(spark));
  }

  /**
   * Returns rows of a catalog, a schema, a table, a column, its position in the key, and the key's
   * name.
   */
  List<List<Object>> listPrimaryKeyColumns(
      @Nullable String catalogName, @Nullable String schemaName, String tableName) {
    List<List<Object>> rows = new ArrayList<>();
    for (TableEntry table :
        listTables(
            catalogName,
            schemaName == null ? "%" : escapeLikePattern(schemaName),
            escapeLikePattern(tableName))) {
      if (table.catalog() == null || table.schema() == null || !table.type().equals(TABLE)) {
        continue;
      }
      for (Row constraint : listConstraints(table.catalog(), table.schema(), table.name())) {
        Matcher key = PRIMARY_KEY.matcher(constraint.getString(1));
        List<MatchResult> columns =
            key.matches() ? COLUMN_NAME.matcher(key.group(1)).results().toList() : List.of();
        for (int i = 0; i < columns.size(); i++) {
          rows.add(
              List.of(
                  table.catalog(),
                  table.schema(),
                  table.name(),
                  UnresolvedAttribute.parseAttributeName(columns.get(i).group()).head(),
                  i + 1,
                  constraint.getString(0)));
        }
      }
    }
    return rows;
  }

  private List<Row> listConstraints(String catalog, String schema, String table) {
    return runStatement("DESCRIBE TABLE EXTENDED", catalog, schema, table).stream()
        .dropWhile(row -> !"# Constraints".equals(row.getString(0)))
        .skip(1)
        .takeWhile(row -> StringUtils.isNotEmpty(row.getString(1)))
        .toList();
  }

  private <T> List<T> collectFromCatalogs(
      @Nullable String catalogName, Function<String, Stream<T>> lookup) {
    return listCatalogs().stream()
        .filter(catalog -> catalogName == null || catalog.equalsIgnoreCase(catalogName))
        .flatMap(catalog ->
            runLookup(catalogName != null, () -> lookup.apply(catalog).toList()).stream()
                .flatMap(List::stream))
        .toList();
  }

  private Stream<String> listSchemaNames(String catalog) {
    String[][] namespaces =
        runLookup(
                true,
                () ->
                    loadCatalog(catalog) instanceof SupportsNamespaces schemas
                        ? schemas.listNamespaces()
                        : null)
            .orElse(new String[0][]);
    return Stream.of(namespaces).map(namespace -> namespace[0]).sorted();
  }

  private CatalogPlugin loadCatalog(String name) {
    return operation.getSpark().sessionState().catalogManager().catalog(name);
  }

  /** Binds the name, in which Spark would otherwise substitute variables. */
  private List<Row> runStatement(String keywords, String... nameParts) {
    return operation
        .getSpark()
        .sql(keywords + " IDENTIFIER(?)", new Object[] {quoteName(nameParts)})
        .collectAsList();
  }

  /** Returns empty if {@code lookup} fails, unless {@code isRequired}. */
  private <T> Optional<T> runLookup(boolean isRequired, Callable<T> lookup) {
    operation.throwIfCanceled();
    try {
      return Optional.ofNullable(lookup.call());
    } catch (Exception e) {
      if (isRequired) {
        throw ExceptionUtils.asRuntimeException(e);
      }
      return Optional.empty();
    }
  }

  private static Predicate<String> compileLikePattern(String pattern) {
    return Pattern.compile(
            LIKE_ELEMENT
                .matcher(pattern)
                .results()
                .map(MatchResult::group)
                .map(element ->
                    switch (element.charAt(0)) {
                      case '%' -> ".*";
                      case '_' -> ".";
                      case '\\' -> Pattern.quote(element.substring(element.length() - 1));
                      default -> Pattern.quote(element);
                    })
                .collect(Collectors.joining()),
            Pattern.DOTALL)
        .asMatchPredicate();
  }

  private static String escapeLikePattern(String name) {
    return name.replaceAll("[\\\\%_]", "\\\\$0");
  }
}
