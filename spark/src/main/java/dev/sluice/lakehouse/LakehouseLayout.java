package dev.sluice.lakehouse;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.lakehouse.storage.ChecksumFileWriter;
import dev.sluice.lakehouse.storage.ObjectStores;
import dev.sluice.lakehouse.storage.StorageLocation;
import dev.sluice.lakehouse.storage.StorageRoutes;
import dev.sluice.lakehouse.storage.StoreClients;
import dev.sluice.suggestion.NotFoundErrors;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * The layout of a lakehouse: {@code root/schema/name} is a table if it has a Delta commit, and a
 * view or a JDBC table if it has the corresponding definition file. The directories are the only
 * metadata, so no separate catalog can become inconsistent.
 */
public record LakehouseLayout(String name, Path root, LakehouseFileIO fileIo) {
  static final String DEFAULT_SCHEMA = "default";

  private static final int MAX_NAME_BYTES = 255;

  /**
   * A valid name cannot escape its directory, be a hidden file, or be parsed by Delta as a version
   * or a partition.
   */
  private static final Pattern VALID_NAME =
      Pattern.compile("(?i)(?!_delta_log$)[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_$ -]*+(?<! )");

  enum Kind {
    DELTA,
    JDBC,
    VIEW
  }

  /** A table or a view. */
  public record Entry(Path directory, Kind kind) {
    public boolean isView() {
      return kind == Kind.VIEW;
    }

    public Identifier toIdentifier() {
      return Identifier.of(new String[] {directory.getParent().getName()}, directory.getName());
    }
  }

  /** A schema's directory, with the markers that it contained when it was found. */
  private record Schema(Path directory, OperationMarkers markers) {}

  /** Makes the location's credentials available to the session, and opens it. */
  static LakehouseLayout open(SparkSession session, String name, StorageLocation location) {
    if (ObjectStores.findByPath(location.root()).isPresent()) {
      StoreClients.verifyLocationOnce(location, () -> session.sessionState().newHadoopConf());
      StorageRoutes.addRoute(session, location);
      ChecksumFileWriter.install(session);
    }
    return open(session, name, location.root());
  }

  /** Opens a directory with the credentials that the session has for it. */
  static LakehouseLayout open(SparkSession session, String name, Path root) {
    LakehouseFileIO fileIo = new LakehouseFileIO(root, session.sessionState().newHadoopConf());
    return new LakehouseLayout(name, fileIo.qualify(root), fileIo);
  }

  DropOperations getDropOperations() {
    return new DropOperations(fileIo);
  }

  private EntryDetector getEntryDetector() {
    return new EntryDetector(fileIo);
  }

  List<String> listSchemas() {
    List<String> schemaNames = listSchemaDirectories().stream().map(Path::getName).toList();
    return schemaNames.stream().anyMatch(DEFAULT_SCHEMA::equalsIgnoreCase)
        ? schemaNames
        : Stream.concat(Stream.of(DEFAULT_SCHEMA), schemaNames.stream()).sorted().toList();
  }

  private List<Path> listSchemaDirectories() {
    return fileIo.mapInParallel(fileIo.listPaths(root), this::readSchema).stream()
        .flatMap(Optional::stream)
        .map(Schema::directory)
        .toList();
  }

  /** The directory of the default schema need not exist yet. */
  Optional<Path> findSchemaDirectory(String[] namespace) {
    return findSchema(namespace).map(Schema::directory);
  }

  private Optional<Schema> findSchema(String[] namespace) {
    if (namespace.length != 1) {
      return Optional.empty();
    }
    return findChild(root, namespace[0], this::readSchema)
        .or(() ->
            Optional.of(
                    new Schema(
                        new Path(root, DEFAULT_SCHEMA), OperationMarkers.of(fileIo, List.of())))
                .filter(schema -> DEFAULT_SCHEMA.equalsIgnoreCase(namespace[0])));
  }

  public Path requireSchema(String[] namespace) {
    return loadSchema(namespace).directory();
  }

  /** Returns whether {@code namespace} is information_schema, and no directory has that name. */
  public boolean isInformationSchema(String[] namespace) {
    return namespace.length == 1
        && namespace[0].equalsIgnoreCase(InformationSchemaTable.SCHEMA)
        && findSchema(namespace).isEmpty();
  }

  void rejectInformationSchema(String[] namespace) {
    if (isInformationSchema(namespace)) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_OPERATION,
          "%s.%s is built in, and supports only queries, SHOW and DESCRIBE."
              .formatted(name, InformationSchemaTable.SCHEMA));
    }
  }

  private Schema loadSchema(String[] namespace) {
    rejectInformationSchema(namespace);
    return findSchema(namespace)
        .orElseThrow(() -> NotFoundErrors.rejectMissingSchema(name, namespace));
  }

  public List<Entry> listEntries(Path schema) {
    return listEntries(schema, entryName -> true);
  }

  /** Inspects only the directories whose names satisfy {@code nameFilter}. */
  List<Entry> listEntries(Path schema, Predicate<String> nameFilter) {
    return getEntryDetector().listEntries(schema, nameFilter);
  }

  /** Returns the Delta tables under {@code root}, which may be a table, a schema or a lakehouse. */
  List<Path> listDeltaTables() {
    if (isTable(root)) {
      return List.of(root);
    }
    List<Entry> childEntries = listEntries(root);
    Set<Path> childDirectories =
        childEntries.stream().map(Entry::directory).collect(Collectors.toSet());
    Stream<Entry> nestedEntries =
        fileIo.listPaths(root).stream()
            .filter(directory ->
                !childDirectories.contains(directory) && readSchema(directory).isPresent())
            .flatMap(schema -> listEntries(schema).stream());
    return Stream.concat(childEntries.stream(), nestedEntries)
        .filter(entry -> entry.kind() == Kind.DELTA)
        .map(Entry::directory)
        .toList();
  }

  public Optional<Entry> findEntry(Identifier identifier) {
    return findSchema(identifier.namespace())
        .flatMap(schema ->
            findChild(
                schema.directory(),
                identifier.name(),
                directory ->
                    getEntryDetector()
                        .detectEntry(directory)
                        .filter(entry -> !schema.markers().isDropped(directory))));
  }

  List<FileStatus> findInterruptedDrops(Identifier identifier) {
    return findSchema(identifier.namespace())
        .map(schema -> findInterruptedDrops(schema, identifier.name()))
        .orElse(List.of());
  }

  private List<FileStatus> findInterruptedDrops(Schema schema, String entryName) {
    // On an object store, findSchema has already listed the markers.
    OperationMarkers markers =
        fileIo.renamesAtomically()
            ? OperationMarkers.read(fileIo, schema.directory())
            : schema.markers();
    return markers.findInterruptedDrops(entryName);
  }

  /** Completes the interrupted drops of {@code identifier}, and returns whether it had any. */
  public boolean resumeInterruptedDrops(Identifier identifier) {
    return resumeDrops(findInterruptedDrops(identifier));
  }

  /** Completes the drops of {@code markers}, and returns whether there were any. */
  boolean resumeDrops(List<FileStatus> markers) {
    markers.forEach(getDropOperations()::resumeDrop);
    return !markers.isEmpty();
  }

  /**
   * Returns the directory for a new table or view. It contains no file of the user's, since DROP
   * will delete all that it contains.
   */
  Path prepareNewDirectory(Identifier identifier) {
    Schema schema = loadSchema(identifier.namespace());
    Path directory = resolveChild(schema.directory(), identifier.name());
    resumeDrops(findInterruptedDrops(schema, identifier.name()));
    // List the files first: another process may publish a table between the two checks.
    boolean isOccupied =
        fileIo.listFilesRecursively(directory).findAny().isPresent() && !isAbandoned(directory);
    if (findEntry(identifier).isPresent()) {
      throw rejectExisting(identifier);
    }
    if (isOccupied) {
      throw new SluiceException(
          ErrorCondition.LOCATION_ALREADY_EXISTS,
          "Cannot create %s.%s: %s contains files that are not a Delta table. Move them, or use CONVERT TO DELTA."
              .formatted(name, identifier, directory));
    }
    return directory;
  }

  /**
   * Returns whether {@code directory} contains only the output of a CREATE that has not committed.
   */
  boolean isAbandoned(Path directory) {
    return !fileIo.renamesAtomically()
        && OperationMarkers.read(fileIo, directory.getParent())
            .refersTo(directory, OperationMarkers.Type.CLAIM)
        && fileIo.listFilesRecursively(directory).allMatch(StagingDirectory::isUncommittedFile);
  }

  /** Renames a table or a view. The new name may be in another schema, and may name the catalog. */
  public void renameEntry(Entry entry, List<String> newName) {
    List<String> parts =
        newName.size() == 3 && newName.get(0).equalsIgnoreCase(name)
            ? newName.subList(1, 3)
            : newName;
    if (parts.size() > 2) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_OPERATION,
          "Cannot rename to %s: the new name must be in the catalog '%s'."
              .formatted(String.join(".", newName), name));
    }
    fileIo.requireAtomicRename(entry.directory());
    String schema = parts.size() == 2 ? parts.get(0) : entry.directory().getParent().getName();
    Identifier target = Identifier.of(new String[] {schema}, parts.get(parts.size() - 1));
    boolean isCaseChangeOnly =
        !target.name().equals(entry.directory().getName())
            && findEntry(target).filter(entry::equals).isPresent();
    Path directory =
        isCaseChangeOnly
            ? resolveChild(entry.directory().getParent(), target.name())
            : prepareNewDirectory(target);
    fileIo.createDirectory(directory.getParent());
    if (!fileIo.moveOverEmptyDirectories(entry.directory(), directory)) {
      throw rejectExisting(target);
    }
  }

  /** Throws if deleting the entry's directory would delete another Delta table too. */
  void requireNoNestedTable(Entry entry) {
    getDropOperations()
        .findNestedTable(entry.directory())
        .ifPresent(nestedTable -> {
          throw new SluiceException(
              ErrorCondition.UNSUPPORTED_OPERATION,
              "Nothing was dropped: the directory of %s.%s contains another Delta table, %s. Move or delete it first."
                  .formatted(name, entry.toIdentifier(), nestedTable));
        });
  }

  /** Deletes a table or a view, and its stored credentials. */
  public void dropEntry(Entry entry) {
    dropEntries(List.of(entry), () -> getDropOperations().dropEntry(entry));
  }

  /** Runs {@code deletion}, which deletes the entries, and deletes their stored credentials. */
  void dropEntries(List<Entry> entries, Runnable deletion) {
    List<JdbcTableDefinition> definitions =
        entries.stream().flatMap(entry -> readJdbcDefinition(entry).stream()).toList();
    deletion.run();
    definitions.forEach(definition -> definition.openCredentialStore().delete());
  }

  private Optional<JdbcTableDefinition> readJdbcDefinition(Entry entry) {
    try {
      return entry.kind() == Kind.JDBC
          ? Optional.of(JdbcTableDefinition.read(this, entry.directory()))
          : Optional.empty();
    } catch (SluiceException e) {
      // Dropping is the way to remove a corrupt table.
      return Optional.empty();
    }
  }

  public RuntimeException rejectExisting(Identifier identifier) {
    return SneakyThrows.rethrow(
        new TableAlreadyExistsException(ScalaConverters.toScalaSeq(getFullName(identifier))));
  }

  public List<String> getFullName(Identifier identifier) {
    return Stream.of(List.of(name), List.of(identifier.namespace()), List.of(identifier.name()))
        .flatMap(List::stream)
        .toList();
  }

  /**
   * Returns the directory for {@code name} in {@code parent}, and throws if the name is invalid.
   */
  static Path resolveChild(Path parent, String name) {
    if (!isValidName(name)) {
      throw new SluiceException(
          ErrorCondition.INVALID_SCHEMA_OR_RELATION_NAME,
          ("'%s' is not a valid name for a lakehouse's schema, table or view. Use letters, digits, '_', and"
                  + " after the first character also '$', '-' and inner spaces; up to %s bytes.")
              .formatted(name, MAX_NAME_BYTES));
    }
    return new Path(parent, name);
  }

  static boolean isValidName(String name) {
    return name.getBytes(StandardCharsets.UTF_8).length <= MAX_NAME_BYTES
        && VALID_NAME.matcher(name).matches();
  }

  /**
   * An invalid {@code childName} is only compared with a listing, so it cannot escape {@code
   * parent}.
   */
  private <T> Optional<T> findChild(
      Path parent, String childName, Function<Path, Optional<T>> reader) {
    Optional<T> exactMatch =
        isValidName(childName) ? reader.apply(new Path(parent, childName)) : Optional.empty();
    if (exactMatch.isPresent()) {
      return exactMatch;
    }
    Map<Path, T> matches = new TreeMap<>();
    fileIo.listPaths(parent).stream()
        .filter(directory -> directory.getName().equalsIgnoreCase(childName))
        .forEach(
            directory -> reader.apply(directory).ifPresent(match -> matches.put(directory, match)));
    if (matches.size() > 1) {
      throw new SluiceException(
          ErrorCondition.AMBIGUOUS_REFERENCE,
          "'%s' is ambiguous: %s differ only in letter case. Use the exact letter case."
              .formatted(childName, matches.keySet()));
    }
    return matches.values().stream().findFirst();
  }

  private Optional<Schema> readSchema(Path directory) {
    if (EntryDetector.isHidden(directory)) {
      return Optional.empty();
    }
    if (fileIo.renamesAtomically()) {
      // There are no tombstones here, and two status calls are cheaper than a listing.
      return fileIo.isDirectory(directory)
              && !fileIo.exists(new Path(directory, EntryDetector.LOG_DIRECTORY))
          ? Optional.of(new Schema(directory, OperationMarkers.of(fileIo, List.of())))
          : Optional.empty();
    }
    return fileIo
        .listFirstEntries(directory)
        .filter(listing ->
            listing.stream()
                .noneMatch(child -> child.getPath().getName().equals(EntryDetector.LOG_DIRECTORY)))
        .filter(listing ->
            !listing.isEmpty()
                || !OperationMarkers.read(fileIo, root)
                    .refersTo(directory, OperationMarkers.Type.VACATED))
        .map(listing -> new Schema(directory, OperationMarkers.of(fileIo, listing)))
        .filter(schema -> !schema.markers().isSchemaDropped());
  }

  boolean isTable(Path directory) {
    return getEntryDetector().isTable(directory);
  }
}
