package dev.sluice.lakehouse;

import dev.sluice.common.error.SluiceException;
import dev.sluice.lakehouse.LakehouseLayout.Entry;
import dev.sluice.lakehouse.LakehouseLayout.Kind;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Determines from its files whether a directory is a Delta table, a JDBC table or a view. */
record EntryDetector(LakehouseFileIO fileIo) {
  static final String LOG_DIRECTORY = "_delta_log";
  static final String FIRST_COMMIT = LOG_DIRECTORY + "/00000000000000000000.json";

  private static final String LAST_CHECKPOINT = "_last_checkpoint";
  private static final Pattern COMMIT_FILE_NAME =
      Pattern.compile("\\d{20}\\.(json|checkpoint\\..*)");

  /** A page of a flat listing has 1,000 objects, so it then saves 20 probes or more. */
  private static final int MAX_OBJECTS_PER_DIRECTORY = 50;

  /** Below this count, parallel probes finish sooner than a listing. */
  private static final int MIN_DIRECTORIES_FOR_LISTING = 8;

  static boolean isHidden(Path directory) {
    return directory.getName().startsWith(".") || directory.getName().equals(LOG_DIRECTORY);
  }

  /** Returns the file whose creation makes the directory an entry of the kind. */
  static String getDefiningFile(Kind kind) {
    return switch (kind) {
      case DELTA -> FIRST_COMMIT;
      case JDBC -> JdbcTableDefinition.FILE_NAME;
      case VIEW -> ViewDefinition.FILE_NAME;
    };
  }

  /** Returns whether {@code file} makes the directory two levels above it a Delta table. */
  static boolean isCommit(Path file) {
    return (COMMIT_FILE_NAME.matcher(file.getName()).matches()
            || file.getName().equals(LAST_CHECKPOINT))
        && file.getParent().getName().equals(LOG_DIRECTORY);
  }

  boolean isTable(Path directory) {
    Path log = new Path(directory, LOG_DIRECTORY);
    // Nearly every table has one of these two files, which avoids listing a long log.
    return fileIo.exists(new Path(directory, FIRST_COMMIT))
        || fileIo.exists(new Path(log, LAST_CHECKPOINT))
        || fileIo.listPaths(log).stream().anyMatch(EntryDetector::isCommit);
  }

  Optional<Entry> detectEntry(Path directory) {
    if (isHidden(directory)) {
      return Optional.empty();
    }
    if (isTable(directory)) {
      return Optional.of(new Entry(directory, Kind.DELTA));
    }
    return Stream.of(Kind.JDBC, Kind.VIEW)
        .filter(kind -> fileIo.exists(new Path(directory, getDefiningFile(kind))))
        .findFirst()
        .map(kind -> new Entry(directory, kind));
  }

  /** Returns the entries of a schema whose names satisfy {@code nameFilter}, sorted by name. */
  List<Entry> listEntries(Path schema, Predicate<String> nameFilter) {
    List<FileStatus> listing = fileIo.listStatuses(schema);
    OperationMarkers markers = OperationMarkers.of(fileIo, listing);
    List<Path> directories =
        listing.stream()
            .filter(FileStatus::isDirectory)
            .map(FileStatus::getPath)
            .filter(directory -> !isHidden(directory) && !markers.isDropped(directory))
            .filter(directory -> nameFilter.test(directory.getName()))
            .toList();
    Map<Path, Entry> scannedEntries =
        fileIo.hasFlatListing() && directories.size() >= MIN_DIRECTORIES_FOR_LISTING
            ? scanSchema(schema)
            : Map.of();
    return fileIo
        .mapInParallel(
            directories,
            directory ->
                Optional.ofNullable(scannedEntries.get(directory))
                    .or(() -> probeDirectory(directory)))
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  /** Reads a flat listing of the schema for as long as that takes fewer requests than probes. */
  private Map<Path, Entry> scanSchema(Path schema) {
    Map<Path, Entry> entries = new HashMap<>();
    Iterator<FileStatus> files = fileIo.listFilesRecursively(schema).iterator();
    for (long count = 0;
        count < LakehouseFileIO.PAGE_SIZE - 1 + (long) MAX_OBJECTS_PER_DIRECTORY * entries.size()
            && files.hasNext();
        count++) {
      Path file = files.next().getPath();
      int depth = file.depth() - schema.depth();
      if (depth == 3 && isCommit(file)) {
        entries.put(
            file.getParent().getParent(), new Entry(file.getParent().getParent(), Kind.DELTA));
      } else if (depth == 2) {
        // The sort order of these files is the precedence of their kinds.
        Stream.of(Kind.JDBC, Kind.VIEW)
            .filter(kind -> getDefiningFile(kind).equals(file.getName()))
            .forEach(
                kind -> entries.putIfAbsent(file.getParent(), new Entry(file.getParent(), kind)));
      }
    }
    return entries;
  }

  /**
   * Reports an unreadable directory as a table, so that it is neither omitted nor fails the
   * listing.
   */
  private Optional<Entry> probeDirectory(Path directory) {
    try {
      Optional<Entry> entry = detectEntry(directory);
      if (entry.isEmpty()) {
        // Hadoop reports a file without permission as missing, but fails to list its directory.
        fileIo.listFirstEntries(directory);
      }
      return entry;
    } catch (SluiceException e) {
      if (ExceptionUtils.indexOfType(e, java.nio.file.AccessDeniedException.class) < 0
          && !fileIo.renamesAtomically()) {
        throw e;
      }
      return Optional.of(new Entry(directory, Kind.DELTA));
    }
  }
}
