package dev.sluice.lakehouse;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.analysis.NamespaceAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.NonEmptyNamespaceException;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.errors.QueryCompilationErrors;

/** Creates, describes and drops the schemas of a lakehouse. */
record NamespaceOperations(LakehouseLayout lakehouse) {
  private static final String FILE_NAME = "_schema.json";

  /** The stored comment and properties of a schema. */
  record NamespaceMetadata(Map<String, String> properties) {}

  Map<String, String> describeSchema(String[] namespace) {
    Path directory = lakehouse.requireSchema(namespace);
    Map<String, String> properties = readProperties(directory);
    properties.putIfAbsent(SupportsNamespaces.PROP_COMMENT, "");
    properties.put(SupportsNamespaces.PROP_LOCATION, directory.toString());
    return properties;
  }

  void createSchema(String[] namespace, Map<String, String> metadata)
      throws NamespaceAlreadyExistsException {
    if (namespace.length != 1) {
      throw new SluiceException(
          ErrorCondition.INVALID_SCHEMA_OR_RELATION_NAME,
          "Cannot create the schema %s in '%s': schemas do not nest, and no catalog is named '%s'."
              .formatted(
                  String.join(".", namespace),
                  lakehouse.name(),
                  namespace.length == 0 ? "" : namespace[0]));
    }
    if (lakehouse.findSchemaDirectory(namespace).isPresent()
        || lakehouse.isInformationSchema(namespace)) {
      throw new NamespaceAlreadyExistsException(namespace);
    }
    Path directory = LakehouseLayout.resolveChild(lakehouse.root(), namespace[0]);
    if (lakehouse.isTable(directory)) {
      throw new SluiceException(
          ErrorCondition.LOCATION_ALREADY_EXISTS,
          "Cannot create a schema at " + directory + ": it is a Delta table.");
    }
    Map<String, String> properties = new TreeMap<>(metadata);
    // Spark adds an owner to every schema, but the file system controls access to a directory.
    properties.remove(SupportsNamespaces.PROP_OWNER);
    rejectLocation(properties);
    lakehouse.resumeDrops(findInterruptedDrops(namespace[0]));
    if (properties.isEmpty()) {
      lakehouse.fileIo().createDirectory(directory);
    } else if (!publishSchema(directory, new NamespaceMetadata(properties))) {
      throw new NamespaceAlreadyExistsException(namespace);
    }
  }

  /**
   * Creates the directory and its file atomically. Returns false if another process created them
   * first.
   */
  private boolean publishSchema(Path directory, NamespaceMetadata metadata) {
    LakehouseFileIO fileIo = lakehouse.fileIo();
    if (!fileIo.renamesAtomically()) {
      return getJsonFile(directory).create(metadata);
    }
    Path staging =
        OperationMarkers.createPath(
            lakehouse.root(), directory.getName(), OperationMarkers.Type.STAGING);
    try {
      getJsonFile(staging).write(metadata);
      return fileIo.moveDirectory(staging, directory);
    } finally {
      fileIo.delete(staging);
    }
  }

  List<FileStatus> findInterruptedDrops(String schema) {
    LakehouseFileIO fileIo = lakehouse.fileIo();
    Stream<FileStatus> tombstones =
        fileIo.renamesAtomically()
            ? Stream.empty()
            : fileIo.listPaths(lakehouse.root()).stream()
                .filter(directory -> directory.getName().equalsIgnoreCase(schema))
                .flatMap(directory ->
                    OperationMarkers.read(fileIo, directory)
                        .findInterruptedDrops(OperationMarkers.SELF)
                        .stream());
    return Stream.concat(
            tombstones,
            OperationMarkers.read(fileIo, lakehouse.root()).findInterruptedDrops(schema).stream())
        .toList();
  }

  void alterSchema(String[] namespace, List<NamespaceChange> changes) {
    Path directory = lakehouse.requireSchema(namespace);
    Map<String, String> properties = readProperties(directory);
    for (NamespaceChange change : changes) {
      if (change instanceof NamespaceChange.SetProperty set) {
        properties.put(set.property(), set.value());
      } else if (change instanceof NamespaceChange.RemoveProperty remove) {
        properties.remove(remove.property());
      }
    }
    rejectLocation(properties);
    getJsonFile(directory).write(new NamespaceMetadata(properties));
  }

  void dropSchema(String[] namespace, boolean cascade) throws NonEmptyNamespaceException {
    Path directory = lakehouse.requireSchema(namespace);
    if (directory.getName().equalsIgnoreCase(LakehouseLayout.DEFAULT_SCHEMA)) {
      throw SneakyThrows.rethrow(
          QueryCompilationErrors.cannotDropDefaultDatabaseError(
              ScalaConverters.toScalaSeq(
                  List.of(lakehouse.name(), LakehouseLayout.DEFAULT_SCHEMA))));
    }
    List<LakehouseLayout.Entry> entries = lakehouse.listEntries(directory);
    if (!cascade && !entries.isEmpty()) {
      throw new NonEmptyNamespaceException(namespace);
    }
    LakehouseFileIO fileIo = lakehouse.fileIo();
    if (fileIo.isSymbolicLink(directory)) {
      // The tables behind the link are outside the lakehouse.
      fileIo.delete(directory);
      return;
    }
    fileIo.mapInParallel(
        entries,
        entry -> {
          lakehouse.requireNoNestedTable(entry);
          return entry;
        });
    requireNoOtherFiles(directory, entries);
    Consumer<Path> requireStillEmpty =
        hiddenDirectory -> {
          if (!cascade && !lakehouse.listEntries(hiddenDirectory).isEmpty()) {
            throw SneakyThrows.rethrow(new NonEmptyNamespaceException(namespace));
          }
        };
    lakehouse.dropEntries(
        entries, () -> lakehouse.getDropOperations().dropSchema(directory, requireStillEmpty));
    entries.stream()
        .filter(entry -> entry.kind() == LakehouseLayout.Kind.DELTA)
        .forEach(entry -> DeltaPathCatalog.invalidateLogCache(entry.directory()));
  }

  private void requireNoOtherFiles(Path schema, List<LakehouseLayout.Entry> entries) {
    LakehouseFileIO fileIo = lakehouse.fileIo();
    Set<Path> entryDirectories =
        entries.stream().map(LakehouseLayout.Entry::directory).collect(Collectors.toSet());
    OperationMarkers markers = OperationMarkers.read(fileIo, schema);
    for (Path path : fileIo.listPaths(schema)) {
      if (!entryDirectories.contains(path)
          && !OperationMarkers.isMarker(path)
          && !path.getName().equals(FILE_NAME)
          && !markers.isDropped(path)
          && fileIo.listFilesRecursively(path).findAny().isPresent()
          && !lakehouse.isAbandoned(path)) {
        throw new SluiceException(
            ErrorCondition.SCHEMA_NOT_EMPTY,
            "Nothing was dropped: the schema's directory contains %s, which is not a table or a view. Move or delete it first."
                .formatted(path));
      }
    }
  }

  private Map<String, String> readProperties(Path directory) {
    return new TreeMap<>(
        getJsonFile(directory).read().map(NamespaceMetadata::properties).orElse(Map.of()));
  }

  private LakehouseJsonFile<NamespaceMetadata> getJsonFile(Path directory) {
    return new LakehouseJsonFile<>(
        lakehouse.fileIo(), new Path(directory, FILE_NAME), NamespaceMetadata.class);
  }

  private void rejectLocation(Map<String, String> properties) {
    if (properties.containsKey(SupportsNamespaces.PROP_LOCATION)) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_OPERATION,
          "LOCATION is not supported for a lakehouse's schema, which is always a subdirectory of "
              + lakehouse.root()
              + ".");
    }
  }
}
