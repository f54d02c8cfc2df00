package dev.sluice.delta.sync;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.sync.SyncState;
import java.io.BufferedReader;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.CommitInfo;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.util.FileNames;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state files of one target. A file is named after the commit whose rows it describes, and is
 * written before that commit, so it takes effect exactly if the commit does. VACUUM ignores the
 * directory, because its name starts with an underscore. It also has the markers that {@link
 * SyncTarget} uses to order concurrent syncs.
 */
final class SyncStateStore {
  private static final Logger LOG = LoggerFactory.getLogger(SyncStateStore.class);
  private static final Pattern FILE_NAME =
      Pattern.compile("sync-(\\d{1,18})-([0-9a-f-]{36})\\.state");
  private static final String MARKER_PREFIX = "unchanged-";
  private static final Set<String> PROPERTY_OPERATIONS =
      Set.of("SET TBLPROPERTIES", "UNSET TBLPROPERTIES");

  /**
   * A commit of the target.
   *
   * @param id differs from that of the same version of a table that was dropped and created again
   */
  record Commit(long version, String id) {
    static Commit of(long version, String transactionId) {
      return new Commit(
          version,
          UUID.nameUUIDFromBytes(transactionId.getBytes(StandardCharsets.UTF_8)).toString());
    }
  }

  /** The latest commit, and a state file that describes its rows. */
  record CurrentState(Commit latestCommit, Path file) {}

  /**
   * The files in the directory.
   *
   * @param states the commits that have a state file, the latest first
   */
  record Listing(List<Commit> states, Set<Path> markers) {}

  private final FileSystem fileSystem;
  private final Path logDirectory;
  private final Path stateDirectory;

  SyncStateStore(Path tableDirectory, Configuration hadoopConf) {
    this.fileSystem = SneakyThrows.call(() -> tableDirectory.getFileSystem(hadoopConf));
    this.logDirectory = new Path(tableDirectory, "_delta_log");
    this.stateDirectory = new Path(tableDirectory, "_sluice_sync");
  }

  /**
   * Returns empty if rows or columns have changed since the latest state. It reads only the commits
   * from that state on, and neither lists nor replays the log.
   */
  Optional<CurrentState> findCurrentState(Listing listing) throws IOException {
    for (Commit commit : listing.states()) {
      if (readCommit(commit.version()).equals(Optional.of(commit))) {
        Commit latestCommit = commit;
        for (Optional<Commit> next = readCommit(commit.version() + 1);
            next.isPresent();
            next = readCommit(latestCommit.version() + 1)) {
          latestCommit = next.get();
          if (changesRowsOrColumns(latestCommit.version())) {
            return Optional.empty();
          }
        }
        return Optional.of(new CurrentState(latestCommit, getFile(commit)));
      }
    }
    return Optional.empty();
  }

  /** Returns empty if the file is missing or corrupt. */
  Optional<SyncState> readState(Path file) {
    try (InputStream input = fileSystem.open(file)) {
      return SyncState.decode(file.toString(), input.readAllBytes());
    } catch (IOException e) {
      LOG.info("Cannot read {}, so all rows are compared: {}", file, e.toString());
      return Optional.empty();
    }
  }

  /**
   * Writes the state of {@code commit}. A partial or interleaved write leaves a corrupt file, which
   * is ignored. So is the empty file that stands for an absent {@code state}.
   */
  void writeState(Commit commit, Optional<SyncState> state) throws IOException {
    writeFile(getFile(commit), state.isPresent() ? state.get().encode() : new byte[0]);
  }

  /** Writes an empty file with a new name, and returns it. */
  Path writeMarker() throws IOException {
    Path marker = new Path(stateDirectory, MARKER_PREFIX + UUID.randomUUID());
    writeFile(marker, new byte[0]);
    return marker;
  }

  /**
   * A concurrent sync may delete {@code file} as obsolete during the write, which then fails on a
   * local disk or HDFS. After the second write, the caller detects that sync as a conflict.
   */
  private void writeFile(Path file, byte[] bytes) throws IOException {
    try {
      overwriteFile(file, bytes);
    } catch (IOException e) {
      LOG.info("Cannot write {}, so it is written again: {}", file, e.toString());
      overwriteFile(file, bytes);
    }
  }

  private void overwriteFile(Path file, byte[] bytes) throws IOException {
    try (OutputStream output = fileSystem.create(file, true)) {
      output.write(bytes);
    }
  }

  /**
   * Deletes the states of earlier commits, and of failed attempts to write {@code commit}'s
   * version.
   */
  void deleteOlderStates(Commit commit, Listing listing) {
    listing.states().stream()
        .filter(other -> other.version() <= commit.version() && !other.equals(commit))
        .forEach(this::deleteState);
  }

  void deleteState(Commit commit) {
    deleteFile(getFile(commit));
  }

  /** A file that remains does no harm, so a failure is only logged. */
  void deleteFile(Path file) {
    try {
      fileSystem.delete(file, false);
    } catch (IOException e) {
      LOG.warn("Cannot delete {}: {}", file, e.toString());
    }
  }

  /** Returns empty if the log has no file for {@code version}. */
  Optional<Commit> readCommit(long version) throws IOException {
    try (BufferedReader reader = openCommit(version)) {
      String firstLine = Objects.requireNonNullElse(reader.readLine(), "");
      Optional<String> transactionId =
          Action.fromJson(firstLine) instanceof CommitInfo info
              ? ScalaConverters.toOptional(info.txnId())
              : Optional.empty();
      return Optional.of(Commit.of(version, transactionId.orElse(firstLine)));
    } catch (FileNotFoundException e) {
      return Optional.empty();
    }
  }

  private boolean changesRowsOrColumns(long version) throws IOException {
    try (BufferedReader reader = openCommit(version)) {
      boolean setsProperties = false;
      for (String line = reader.readLine(); line != null; line = reader.readLine()) {
        Action action = Action.fromJson(line);
        setsProperties |=
            action instanceof CommitInfo info
                && PROPERTY_OPERATIONS.contains(String.valueOf(info.operation()));
        if ((action instanceof FileAction file && file.dataChange())
            || (action instanceof Metadata && !setsProperties)) {
          return true;
        }
      }
      return false;
    }
  }

  private BufferedReader openCommit(long version) throws IOException {
    return new BufferedReader(
        new InputStreamReader(
            fileSystem.open(FileNames.unsafeDeltaFile(logDirectory, version)),
            StandardCharsets.UTF_8));
  }

  Listing listFiles() throws IOException {
    List<Path> files;
    try {
      files = Stream.of(fileSystem.listStatus(stateDirectory)).map(FileStatus::getPath).toList();
    } catch (FileNotFoundException e) {
      files = List.of();
    }
    return new Listing(
        files.stream()
            .map(file -> FILE_NAME.matcher(file.getName()))
            .filter(Matcher::matches)
            .map(name -> new Commit(Long.parseLong(name.group(1)), name.group(2)))
            .sorted(Comparator.comparingLong(Commit::version).reversed())
            .toList(),
        files.stream()
            .filter(file -> file.getName().startsWith(MARKER_PREFIX))
            .collect(Collectors.toSet()));
  }

  private Path getFile(Commit commit) {
    return new Path(stateDirectory, "sync-" + commit.version() + "-" + commit.id() + ".state");
  }
}
