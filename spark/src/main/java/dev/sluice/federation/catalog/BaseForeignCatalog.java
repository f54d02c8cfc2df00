package dev.sluice.federation.catalog;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.CachingRemoteMetadata;
import dev.sluice.connector.RemoteDataSource;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.suggestion.NotFoundErrors;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableInfo;
import org.apache.spark.sql.connector.catalog.TableWritePrivilege;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The catalog of a remote database. It caches nothing, so a changed connection or secret takes
 * effect immediately.
 */
public class BaseForeignCatalog implements TableCatalog, SupportsNamespaces {
  private String name = "";
  private Map<String, String> settings = Map.of();

  @Override
  public void initialize(String catalogName, CaseInsensitiveStringMap options) {
    name = catalogName;
    settings = Map.copyOf(options.asCaseSensitiveMap());
  }

  @Override
  public String name() {
    return name;
  }

  public RemoteDataSource getSource() {
    return settings.isEmpty()
        ? DataSourceResolver.ofStoredCatalog(name)
        : DataSourceResolver.ofSettings("catalog '" + name + "'", settings);
  }

  /**
   * Invalidates the cached metadata of the catalog, or of the schema or table that {@code
   * nameParts} identifies.
   */
  public void refreshMetadata(List<String> nameParts) {
    CachingRemoteMetadata metadata = getSource().getMetadata();
    String path = name + "." + String.join(".", nameParts);
    boolean exists =
        switch (nameParts.size()) {
          case 0 -> true;
          case 1 -> metadata.findSchema(nameParts.get(0)).isPresent();
          default -> metadata.findTable(name, nameParts.get(0), nameParts.get(1)).isPresent();
        };
    if (!exists) {
      throw new SluiceException(
          nameParts.size() == 1
              ? ErrorCondition.SCHEMA_NOT_FOUND
              : ErrorCondition.TABLE_OR_VIEW_NOT_FOUND,
          "Cannot refresh "
              + path
              + ": the source has no such "
              + (nameParts.size() == 1 ? "schema." : "table."));
    }
    metadata.invalidateByPrefix(path);
  }

  @Override
  public void invalidateTable(Identifier table) {
    getSource()
        .getMetadata()
        .invalidateByPrefix(name + "." + String.join(".", table.namespace()) + "." + table.name());
  }

  @Override
  public String[] defaultNamespace() {
    return getSource().getClient().getDefaultSchema().stream().toArray(String[]::new);
  }

  @Override
  public String[][] listNamespaces() {
    return getSource().getMetadata().listSchemas().stream()
        .map(schema -> new String[] {schema})
        .toArray(String[][]::new);
  }

  @Override
  public String[][] listNamespaces(String[] parent) {
    if (parent.length == 0) {
      return listNamespaces();
    }
    resolveSchema(parent);
    return new String[0][];
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(String[] namespace) {
    resolveSchema(namespace);
    return Map.of();
  }

  @Override
  public boolean namespaceExists(String[] namespace) {
    return findSchema(namespace).isPresent();
  }

  private Optional<String> findSchema(String[] namespace) {
    return namespace.length == 1
        ? getSource().getMetadata().findSchema(namespace[0])
        : Optional.empty();
  }

  private String resolveSchema(String[] namespace) {
    return findSchema(namespace)
        .orElseThrow(() -> NotFoundErrors.rejectMissingSchema(name, namespace));
  }

  private String resolveSchemaOrDefault(String[] namespace) {
    return resolveSchema(namespace.length == 0 ? defaultNamespace() : namespace);
  }

  /** Returns the name of an existing table with its schema, in the source's letter case. */
  Identifier resolveIdentifier(Identifier table) {
    String[] namespace = table.namespace().length == 0 ? defaultNamespace() : table.namespace();
    // A source may omit from its listings a table that can be read.
    String schema = findSchema(namespace).orElse(namespace[0]);
    return Identifier.of(
        new String[] {schema},
        CachingRemoteMetadata.resolveName(
                table.name(), getSource().getMetadata().listTables(schema))
            .orElse(table.name()));
  }

  @Override
  public Identifier[] listTables(String[] namespace) {
    String schema = resolveSchemaOrDefault(namespace);
    return toIdentifiers(schema, getSource().getMetadata().listTables(schema))
        .toArray(Identifier[]::new);
  }

  public List<Identifier> listViewNames(String[] namespace) {
    String schema = resolveSchemaOrDefault(namespace);
    return toIdentifiers(schema, getSource().listViews(schema));
  }

  private static List<Identifier> toIdentifiers(String schema, List<String> tables) {
    return tables.stream().map(table -> Identifier.of(new String[] {schema}, table)).toList();
  }

  @Override
  public Table loadTable(Identifier table) throws NoSuchTableException {
    RemoteDataSource source = getSource();
    String[] namespace = table.namespace().length == 0 ? defaultNamespace() : table.namespace();
    Optional<RemoteTableHandle> tableHandle =
        namespace.length == 1
            ? source.getMetadata().findTable(name, namespace[0], table.name())
            : Optional.empty();
    return new ForeignTable(
        source,
        tableHandle.orElseThrow(() -> new NoSuchTableException(table)),
        DataSourceResolver.createConfScope(source, List.of(name), namespace[0], table.name()));
  }

  @Override
  public Table loadTable(Identifier table, Set<TableWritePrivilege> privileges) {
    throw createReadOnlyError(name);
  }

  @Override
  public Table createTable(Identifier table, TableInfo info) {
    throw createReadOnlyError(name);
  }

  @Override
  public Table alterTable(Identifier table, TableChange... changes) {
    throw createReadOnlyError(name);
  }

  @Override
  public boolean dropTable(Identifier table) {
    throw createReadOnlyError(name);
  }

  @Override
  public boolean purgeTable(Identifier table) {
    throw createReadOnlyError(name);
  }

  @Override
  public void renameTable(Identifier table, Identifier newIdentifier) {
    throw createReadOnlyError(name);
  }

  @Override
  public void createNamespace(String[] namespace, Map<String, String> metadata) {
    throw createReadOnlyError(name);
  }

  @Override
  public void alterNamespace(String[] namespace, NamespaceChange... changes) {
    throw createReadOnlyError(name);
  }

  @Override
  public boolean dropNamespace(String[] namespace, boolean cascade) {
    throw createReadOnlyError(name);
  }

  static SluiceException createReadOnlyError(String catalogName) {
    return new SluiceException(
        ErrorCondition.READ_ONLY_CATALOG,
        "The foreign catalog '"
            + catalogName
            + "' is read-only. Make the change in the database itself, or write to a lakehouse table.");
  }
}
