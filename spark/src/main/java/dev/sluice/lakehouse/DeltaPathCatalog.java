package dev.sluice.lakehouse;

import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.catalog.DeltaCatalog;
import org.apache.spark.sql.delta.commands.TableCreationModes;
import org.apache.spark.sql.execution.datasources.v2.V2SessionCatalog;
import scala.Option;

/** Delta's catalog for tables that are named by path. It never queries a metastore. */
@SuppressWarnings("overrides") // Scala declares the varargs of alterTable as an array.
final class DeltaPathCatalog extends DeltaCatalog {
  private static final String NAMESPACE = "delta";

  private DeltaPathCatalog() {}

  /**
   * Returns a new instance, because Delta's catalog captures the active session in its constructor.
   */
  static StagingTableCatalog forActiveSession() {
    DeltaPathCatalog catalog = new DeltaPathCatalog();
    catalog.setDelegateCatalog(new V2SessionCatalog(catalog.spark().sessionState().catalog()));
    return catalog;
  }

  static Identifier toIdentifier(Path directory) {
    return Identifier.of(new String[] {NAMESPACE}, directory.toString());
  }

  /** Returns whether {@code name} is {@code delta.`/path`} and the session allows SQL on files. */
  static boolean isPath(Identifier name) {
    try {
      return name.namespace().length == 1
          && name.namespace()[0].equalsIgnoreCase(NAMESPACE)
          && SparkSession.active().sessionState().conf().runSQLonFile()
          && new Path(name.name()).isAbsolute();
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  /** Invalidates Delta's cached log of {@code directory}, whose table was dropped or replaced. */
  static void invalidateLogCache(Path directory) {
    DeltaLog.invalidateCache(SparkSession.active(), directory);
  }

  @Override
  public boolean isPathIdentifier(Identifier name) {
    return true;
  }

  /** Without a query, Delta's CREATE OR REPLACE replaces only a table that has a descriptor. */
  @Override
  public Option<CatalogTable> getExistingTableIfExists(
      TableIdentifier table, Option<Identifier> name, TableCreationModes.CreationMode operation) {
    Path directory = new Path(table.table());
    return operation instanceof TableCreationModes.CreateOrReplace$ && hasCommit(directory)
        ? Option.apply(LakehouseDeltaTable.createDescriptor(table, directory, Map.of()))
        : Option.empty();
  }

  private boolean hasCommit(Path directory) {
    DeltaLog log = DeltaLog.forTable(spark(), directory);
    return log.update(false, Option.empty(), Option.empty()).version() >= 0;
  }

  @Override
  public Table loadTable(Identifier name) {
    return loadPathTable(name);
  }
}
