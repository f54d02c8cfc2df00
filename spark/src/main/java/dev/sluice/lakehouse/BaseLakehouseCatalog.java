package dev.sluice.lakehouse;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.io.SluiceHome;
import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.env.SluiceEnv;
import dev.sluice.lakehouse.storage.StorageLocation;
import dev.sluice.registry.CatalogDefinition;
import dev.sluice.suggestion.NotFoundErrors;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NamespaceAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.NoSuchFunctionException;
import org.apache.spark.sql.catalyst.analysis.NonEmptyNamespaceException;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The location and namespace operations of a lakehouse catalog. It caches nothing, so every process
 * sees the changes of others immediately.
 */
public abstract class BaseLakehouseCatalog implements SupportsNamespaces, FunctionCatalog {
  private String name = "";
  private Map<String, String> settings = Map.of();

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    this.name = name;
    settings = Map.copyOf(options.asCaseSensitiveMap());
    LakehouseLocations.findConfigured(name, settings, SluiceConf.getHome());
  }

  @Override
  public String name() {
    return name;
  }

  public LakehouseLayout openLakehouse() {
    DeltaSupport.requireDelta();
    SluiceHome home = SluiceConf.getHome();
    return LakehouseLayout.open(
        SparkSession.active(),
        name,
        LakehouseLocations.findConfigured(name, getCurrentSettings(), home)
            .orElseGet(() -> getStoredLocation(home)));
  }

  /** Spark initializes a catalog once, and a user may SET a renewed token later. */
  private Map<String, String> getCurrentSettings() {
    SQLConf conf = SparkSession.active().sessionState().conf();
    Map<String, String> currentSettings = new HashMap<>();
    settings.forEach((key, initialValue) ->
        currentSettings.put(
            key, conf.getConfString("spark.sql.catalog." + name + "." + key, initialValue)));
    return currentSettings;
  }

  private StorageLocation getStoredLocation(SluiceHome home) {
    Optional<CatalogDefinition> storedCatalog =
        SluiceEnv.get().getCatalogRegistry(home).findCatalog(name);
    if (storedCatalog.isPresent()
        && storedCatalog.get() instanceof CatalogDefinition.Lakehouse lakehouse) {
      return LakehouseLocations.parse(lakehouse, home);
    }
    throw new SluiceException(
        ErrorCondition.CATALOG_NOT_FOUND,
        "The lakehouse '%s' does not exist. Run CREATE CATALOG, or set spark.sql.catalog.%s.%s."
            .formatted(name, name, LakehouseLocations.LOCATION));
  }

  @Override
  public String[] defaultNamespace() {
    return new String[] {LakehouseLayout.DEFAULT_SCHEMA};
  }

  @Override
  public String[][] listNamespaces() {
    return openLakehouse().listSchemas().stream()
        .map(schema -> new String[] {schema})
        .toArray(String[][]::new);
  }

  @Override
  public String[][] listNamespaces(String[] parent) {
    if (parent.length == 0) {
      return listNamespaces();
    }
    if (!namespaceExists(parent)) {
      throw NotFoundErrors.rejectMissingSchema(name, parent);
    }
    return new String[0][];
  }

  @Override
  public boolean namespaceExists(String[] namespace) {
    LakehouseLayout lakehouse = openLakehouse();
    return lakehouse.findSchemaDirectory(namespace).isPresent()
        || lakehouse.isInformationSchema(namespace);
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(String[] namespace) {
    LakehouseLayout lakehouse = openLakehouse();
    return lakehouse.isInformationSchema(namespace)
        ? Map.of()
        : new NamespaceOperations(lakehouse).describeSchema(namespace);
  }

  @Override
  public void createNamespace(String[] namespace, Map<String, String> metadata)
      throws NamespaceAlreadyExistsException {
    new NamespaceOperations(openLakehouse()).createSchema(namespace, metadata);
  }

  @Override
  public void alterNamespace(String[] namespace, NamespaceChange... changes) {
    new NamespaceOperations(openLakehouse()).alterSchema(namespace, List.of(changes));
  }

  @Override
  public boolean dropNamespace(String[] namespace, boolean cascade)
      throws NonEmptyNamespaceException {
    new NamespaceOperations(openLakehouse()).dropSchema(namespace, cascade);
    return true;
  }

  /**
   * A lakehouse has no functions. Without this interface, Spark reports an unknown function as a
   * missing catalog ability.
   */
  @Override
  public Identifier[] listFunctions(String[] namespace) {
    return new Identifier[0];
  }

  @Override
  public UnboundFunction loadFunction(Identifier function) throws NoSuchFunctionException {
    throw new NoSuchFunctionException(function);
  }
}
