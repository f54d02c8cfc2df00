package dev.sluice.lakehouse;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.lakehouse.storage.ObjectStores;
import dev.sluice.lakehouse.storage.StorageLocation;
import dev.sluice.lakehouse.storage.StoreClients;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;

/** Operations on a lakehouse's directory that need no catalog. */
public final class LakehouseResolver {
  private LakehouseResolver() {}

  /** Creates the directory if it is missing, and returns the fully qualified location. */
  public static String prepareLocation(
      SparkSession session, StorageLocation location, List<StorageLocation> otherLocations) {
    boolean isObjectStore = ObjectStores.findByPath(location.root()).isPresent();
    if (isObjectStore) {
      StoreClients.verifyLocation(location, session.sessionState().newHadoopConf());
      otherLocations.forEach(location::checkCompatibleWith);
    }
    LakehouseLayout lakehouse = LakehouseLayout.open(session, "", location);
    Path root = lakehouse.root();
    LakehouseFileIO fileIo = lakehouse.fileIo();
    if (fileIo.exists(root) && !fileIo.isDirectory(root)) {
      throw new SluiceException(
          ErrorCondition.INVALID_LOCATION, "The location " + root + " is a file, not a directory.");
    }
    if (lakehouse.isTable(root)) {
      throw new SluiceException(
          ErrorCondition.INVALID_LOCATION,
          "The location %s is a Delta table. A lakehouse is the directory two levels above its tables: LOCATION/schema/table."
              .formatted(root));
    }
    // A prefix needs no creation, and the credentials may permit only reading.
    if (!isObjectStore) {
      fileIo.createDirectory(root);
    }
    return root.toString();
  }

  /**
   * Returns the table at {@code location}, or else the tables in that directory and in its schemas.
   */
  public static List<Path> findDeltaTables(SparkSession session, String location) {
    LakehouseLayout lakehouse =
        LakehouseLayout.open(session, "", StorageLocation.parseRoot(location));
    if (!lakehouse.fileIo().exists(lakehouse.root())) {
      throw new SluiceException(
          ErrorCondition.PATH_NOT_FOUND, "The path " + lakehouse.root() + " does not exist.");
    }
    return lakehouse.listDeltaTables();
  }

  /** Returns the directory of each Delta table in a schema, with no look-up beyond the listing. */
  public static Map<Identifier, Path> listDeltaTables(
      DeltaLakehouseCatalog catalog, String[] namespace) {
    LakehouseLayout lakehouse = catalog.openLakehouse();
    return lakehouse.listEntries(lakehouse.requireSchema(namespace)).stream()
        .filter(entry -> entry.kind() == LakehouseLayout.Kind.DELTA)
        .collect(
            Collectors.toMap(
                LakehouseLayout.Entry::toIdentifier, LakehouseLayout.Entry::directory));
  }

  public static boolean isDeltaTable(SparkSession session, String location) {
    LakehouseLayout lakehouse =
        LakehouseLayout.open(session, "", StorageLocation.parseRoot(location));
    return lakehouse.isTable(lakehouse.root());
  }

  public static Path qualifyLocation(SparkSession session, String location) {
    return LakehouseLayout.open(session, "", StorageLocation.parseRoot(location)).root();
  }
}
