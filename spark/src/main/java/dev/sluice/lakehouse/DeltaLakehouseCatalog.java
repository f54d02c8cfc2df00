package dev.sluice.lakehouse;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.lakehouse.LakehouseLayout.Entry;
import dev.sluice.lakehouse.LakehouseLayout.Kind;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalogCapability;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableWritePrivilege;
import org.apache.spark.sql.connector.catalog.V1Table;
import org.apache.spark.sql.connector.expressions.Transform;

/** A lakehouse's catalog. It resolves {@code schema.table} to a path, and delegates to Delta. */
@SuppressWarnings("deprecation") // Delta implements and calls the deprecated overloads.
public class DeltaLakehouseCatalog extends BaseLakehouseCatalog implements StagingTableCatalog {
  /** Spark 4.2's configuration property, true by default. Spark 4.1 behaves as if it were false. */
  private static final String DROP_TABLE_ON_VIEW = "spark.sql.dropTableOnView.enabled";

  protected DeltaLakehouseCatalog() {}

  /** Returns whether {@code name} is {@code delta.`/path`}, which is in no lakehouse. */
  public static boolean isPath(Identifier name) {
    DeltaSupport.requireDelta();
    return DeltaPathCatalog.isPath(name);
  }

  /** Implements CONVERT TO DELTA by name: a no-op for a Delta table, and an error otherwise. */
  public void requireConverted(Identifier name) {
    SneakyThrows.call(() -> resolvePath(name, CatalogErrors::rejectConversion));
  }

  @Override
  public Set<TableCatalogCapability> capabilities() {
    return getDeltaCatalog().capabilities();
  }

  @Override
  public Identifier[] listTables(String[] namespace) {
    LakehouseLayout lakehouse = openLakehouse();
    if (lakehouse.isInformationSchema(namespace)) {
      return InformationSchemaTable.listNames();
    }
    return lakehouse.listEntries(lakehouse.requireSchema(namespace)).stream()
        .map(Entry::toIdentifier)
        .toArray(Identifier[]::new);
  }

  @Override
  public boolean tableExists(Identifier name) {
    if (isPath(name)) {
      return getDeltaCatalog().tableExists(name);
    }
    LakehouseLayout lakehouse = openLakehouse();
    return lakehouse.findEntry(name).isPresent()
        || InformationSchemaTable.findTable(lakehouse, name).isPresent();
  }

  @Override
  public Table loadTable(Identifier name) throws NoSuchTableException {
    if (isPath(name)) {
      return getDeltaCatalog().loadTable(name);
    }
    LakehouseLayout lakehouse = openLakehouse();
    if (lakehouse.isInformationSchema(name.namespace())) {
      return InformationSchemaTable.findTable(lakehouse, name)
          .orElseThrow(() -> createMissingError(lakehouse, name));
    }
    return loadEntry(lakehouse, requireEntry(lakehouse, name));
  }

  static Table loadEntry(LakehouseLayout lakehouse, Entry entry) throws NoSuchTableException {
    if (entry.isView()) {
      return new V1Table(ViewDefinition.read(lakehouse, entry).toCatalogTable(lakehouse, entry));
    }
    if (entry.kind() == Kind.JDBC) {
      return new JdbcTable(lakehouse, entry);
    }
    Table table = getDeltaCatalog().loadTable(DeltaPathCatalog.toIdentifier(entry.directory()));
    return LakehouseDeltaTable.of(table, lakehouse.getFullName(entry.toIdentifier()));
  }

  @Override
  public Table loadTable(Identifier name, Set<TableWritePrivilege> privileges)
      throws NoSuchTableException {
    Table table = loadTable(name);
    if (table instanceof InformationSchemaTable) {
      openLakehouse().rejectInformationSchema(name.namespace());
    }
    return table instanceof V1Table view ? ViewWriteTarget.forCaller(view) : table;
  }

  @Override
  public Table loadTable(Identifier name, String version) throws NoSuchTableException {
    return getDeltaCatalog().loadTable(resolvePath(name, CatalogErrors::rejectTimeTravel), version);
  }

  @Override
  public Table loadTable(Identifier name, long timestamp) throws NoSuchTableException {
    return getDeltaCatalog()
        .loadTable(resolvePath(name, CatalogErrors::rejectTimeTravel), timestamp);
  }

  @Override
  public void invalidateTable(Identifier name) {
    LakehouseLayout lakehouse = openLakehouse();
    lakehouse
        .findEntry(name)
        .filter(entry -> entry.kind() == Kind.JDBC)
        .ifPresent(entry -> new JdbcTable(lakehouse, entry).invalidateRelation());
  }

  @Override
  public Table createTable(
      Identifier name, Column[] columns, Transform[] partitions, Map<String, String> properties) {
    // Unlike stageCreate, Delta's createTable stores OPTIONS as table properties.
    Map<String, String> deltaProperties =
        TableProviderValidator.removeSecretOptions(toDeltaProperties(name, properties));
    if (isPath(name)) {
      return SneakyThrows.call(
          () -> getDeltaCatalog().createTable(name, columns, partitions, deltaProperties));
    }
    StagingDirectory staging = StagingDirectory.prepare(openLakehouse(), name);
    Identifier path = DeltaPathCatalog.toIdentifier(staging.path());
    StagedCommand.runAndPublish(
        staging,
        () ->
            SneakyThrows.call(
                () -> getDeltaCatalog().createTable(path, columns, partitions, deltaProperties)));
    return SneakyThrows.call(() -> loadTable(name));
  }

  @Override
  public StagedTable stageCreate(
      Identifier name, Column[] columns, Transform[] partitions, Map<String, String> properties) {
    Map<String, String> deltaProperties = toDeltaProperties(name, properties);
    return stageNewTable(
        name,
        path ->
            SneakyThrows.call(
                () -> getDeltaCatalog().stageCreate(path, columns, partitions, deltaProperties)));
  }

  private StagedTable stageNewTable(
      Identifier name, Function<Identifier, StagedTable> stageAtPath) {
    return isPath(name)
        ? stageAtPath.apply(name)
        : new StagedLakehouseTable(
            StagingDirectory.prepare(openLakehouse(), name),
            stageAtPath.compose(DeltaPathCatalog::toIdentifier));
  }

  @Override
  public StagedTable stageReplace(
      Identifier name, Column[] columns, Transform[] partitions, Map<String, String> properties)
      throws NoSuchTableException {
    Identifier path = resolvePath(name, CatalogErrors::rejectTableReplacement);
    return SneakyThrows.call(() ->
        getDeltaCatalog()
            .stageReplace(path, columns, partitions, toDeltaProperties(name, properties)));
  }

  @Override
  public StagedTable stageCreateOrReplace(
      Identifier name, Column[] columns, Transform[] partitions, Map<String, String> properties) {
    Map<String, String> deltaProperties = toDeltaProperties(name, properties);
    Function<Identifier, StagedTable> stageAtPath =
        path ->
            SneakyThrows.call(() ->
                getDeltaCatalog().stageCreateOrReplace(path, columns, partitions, deltaProperties));
    return tableExists(name)
        ? stageAtPath.apply(
            SneakyThrows.call(() -> resolvePath(name, CatalogErrors::rejectTableReplacement)))
        : stageNewTable(name, stageAtPath);
  }

  @Override
  public Table alterTable(Identifier name, TableChange... changes) throws NoSuchTableException {
    getDeltaCatalog().alterTable(resolvePath(name, CatalogErrors::rejectAlterTable), changes);
    return loadTable(name);
  }

  @Override
  public boolean dropTable(Identifier name) {
    if (isPath(name)) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_OPERATION,
          "DROP TABLE deletes only a lakehouse's own tables. Delete the directory "
              + name.name()
              + " instead.");
    }
    LakehouseLayout lakehouse = openLakehouse();
    lakehouse.rejectInformationSchema(name.namespace());
    Optional<Entry> entry = lakehouse.findEntry(name);
    if (entry.isEmpty()) {
      return false;
    }
    if (entry.get().isView()
        && !SparkSession.active().conf().getOption(DROP_TABLE_ON_VIEW).exists(Boolean::valueOf)) {
      throw CatalogErrors.rejectDrop(lakehouse.getFullName(name), "TABLE", "VIEW");
    }
    lakehouse.requireNoNestedTable(entry.get());
    lakehouse.dropEntry(entry.get());
    DeltaPathCatalog.invalidateLogCache(entry.get().directory());
    return true;
  }

  @Override
  public boolean purgeTable(Identifier name) {
    return dropTable(name);
  }

  @Override
  public void renameTable(Identifier name, Identifier newName) throws NoSuchTableException {
    LakehouseLayout lakehouse = openLakehouse();
    Entry entry = requireEntry(lakehouse, name);
    if (entry.isView()) {
      throw CatalogErrors.rejectAlterTable(ViewDefinition.toTableIdentifier(lakehouse, entry));
    }
    lakehouse.renameEntry(
        entry, Stream.concat(Stream.of(newName.namespace()), Stream.of(newName.name())).toList());
    DeltaPathCatalog.invalidateLogCache(entry.directory());
  }

  private Identifier resolvePath(
      Identifier name, Function<TableIdentifier, RuntimeException> viewError)
      throws NoSuchTableException {
    if (isPath(name)) {
      return name;
    }
    LakehouseLayout lakehouse = openLakehouse();
    Entry entry = requireEntry(lakehouse, name);
    if (entry.isView()) {
      throw viewError.apply(ViewDefinition.toTableIdentifier(lakehouse, entry));
    }
    if (entry.kind() == Kind.JDBC) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_OPERATION,
          "%s.%s is a JDBC table: it has no history, and cannot be altered or replaced. Drop it and create it again."
              .formatted(name(), name));
    }
    return DeltaPathCatalog.toIdentifier(entry.directory());
  }

  private static Entry requireEntry(LakehouseLayout lakehouse, Identifier name)
      throws NoSuchTableException {
    lakehouse.rejectInformationSchema(name.namespace());
    return lakehouse.findEntry(name).orElseThrow(() -> createMissingError(lakehouse, name));
  }

  private static NoSuchTableException createMissingError(
      LakehouseLayout lakehouse, Identifier name) {
    return new NoSuchTableException(ScalaConverters.toScalaSeq(lakehouse.getFullName(name)));
  }

  private static Map<String, String> toDeltaProperties(
      Identifier name, Map<String, String> properties) {
    if (!isPath(name)) {
      TableProviderValidator.rejectLocation(properties);
    }
    return TableProviderValidator.withDeltaProvider(properties);
  }

  private static StagingTableCatalog getDeltaCatalog() {
    DeltaSupport.requireDelta();
    return DeltaPathCatalog.forActiveSession();
  }
}
