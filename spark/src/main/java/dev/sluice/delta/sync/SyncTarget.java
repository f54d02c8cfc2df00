package dev.sluice.delta.sync;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.lakehouse.DeltaLakehouseCatalog;
import dev.sluice.lakehouse.LakehouseLayout;
import dev.sluice.lakehouse.StagingDirectory;
import dev.sluice.sync.SyncState;
import dev.sluice.tablepair.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.analysis.NamespaceAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.catalog.DeltaTableV2;
import org.slf4j.LoggerFactory;

/**
 * A target as it was before the source's snapshot was taken. A sync commits only on top of that
 * version, whose rows are from an earlier snapshot, so it never replaces newer rows with older
 * ones.
 *
 * <p>A sync that finds no difference makes no commit, but must also exclude a slower sync that read
 * an older snapshot. Each of the two writes a file and then looks for the other's, so at least one
 * finds it: see {@link #confirmUnchanged} and {@link #checkNoNewMarker}.
 */
final class SyncTarget {
  /** The lakehouse that contains the targets of a run. */
  record Lakehouse(
      DeltaLakehouseCatalog catalog, LakehouseLayout layout, Configuration hadoopConf) {}

  private record Existing(
      SyncStateStore store,
      SyncStateStore.Commit commit,
      Optional<Path> stateFile,
      Set<Path> markers) {}

  private final Lakehouse lakehouse;
  private final TableName name;
  private final Identifier identifier;
  private final Optional<Existing> existing;

  SyncTarget(Lakehouse lakehouse, TableName name) {
    this.lakehouse = lakehouse;
    this.name = name;
    this.identifier = toIdentifier(name);
    this.existing =
        findDirectory(lakehouse, name)
            .map(directory -> SneakyThrows.call(() -> readExisting(directory)));
  }

  static Optional<Path> findDirectory(Lakehouse lakehouse, TableName name) {
    return lakehouse.layout().findEntry(toIdentifier(name)).map(LakehouseLayout.Entry::directory);
  }

  private static Identifier toIdentifier(TableName name) {
    return Identifier.of(new String[] {name.parts().get(1)}, name.getTable());
  }

  private Existing readExisting(Path directory) throws IOException {
    SyncStateStore store = openStore(directory);
    SyncStateStore.Listing listing = store.listFiles();
    Optional<SyncStateStore.CurrentState> state = store.findCurrentState(listing);
    return new Existing(
        store,
        state.isPresent()
            ? state.get().latestCommit()
            : identifyCommit(store, loadTable().update()),
        state.map(SyncStateStore.CurrentState::file),
        listing.markers());
  }

  /** The file of a commit that has a checkpoint may have expired. */
  private static SyncStateStore.Commit identifyCommit(SyncStateStore store, Snapshot snapshot)
      throws IOException {
    return store
        .readCommit(snapshot.version())
        .orElseGet(() -> SyncStateStore.Commit.of(snapshot.version(), snapshot.metadata().id()));
  }

  TableName getName() {
    return name;
  }

  /** Returns empty if the table did not exist. */
  OptionalLong getVersion() {
    return existing.stream().mapToLong(table -> table.commit().version()).findFirst();
  }

  /** Returns whether the previous sync found no difference. */
  boolean wasUnchanged() {
    return existing.filter(table -> !table.markers().isEmpty()).isPresent();
  }

  Optional<SyncState> readState() {
    return existing.flatMap(table -> table.stateFile().flatMap(table.store()::readState));
  }

  /**
   * Records that the table's rows equal the source's snapshot, so that no sync commits an older
   * one, and returns the table's version. Throws if that has changed.
   *
   * @param newState present if the stored state is out of date
   */
  long confirmUnchanged(Optional<SyncState> newState) throws IOException {
    Existing table = existing.orElseThrow();
    SyncStateStore store = table.store();
    long version = table.commit().version();
    Path marker = store.writeMarker();
    SyncStateStore.Listing listing;
    try {
      listing = store.listFiles();
      if (store.readCommit(version + 1).isPresent()
          || !store.readCommit(version).equals(Optional.of(table.commit()))) {
        loadSnapshot();
      }
    } catch (IOException | RuntimeException e) {
      // If the table was dropped, the marker would occupy its directory.
      store.deleteFile(marker);
      throw e;
    }
    List<SyncStateStore.Commit> pendingCommits = findPendingCommits(table, listing);
    if (!pendingCommits.isEmpty()) {
      version = TargetTransaction.commitFence(this);
      pendingCommits.forEach(store::deleteState);
    }
    table.markers().forEach(store::deleteFile);
    if (newState.isPresent()) {
      store.writeState(table.commit(), newState);
      store.deleteOlderStates(table.commit(), listing);
    }
    return version;
  }

  /**
   * Returns the commits that have a state file and are not in the log. Each may be about to arrive,
   * even if its version is taken, because Delta retries a commit that has no conflict.
   */
  private static List<SyncStateStore.Commit> findPendingCommits(
      Existing table, SyncStateStore.Listing listing) throws IOException {
    List<SyncStateStore.Commit> pendingCommits = new ArrayList<>();
    for (SyncStateStore.Commit commit : listing.states()) {
      if (commit.version() > table.commit().version()
          || (!commit.equals(table.commit())
              && !table.store().readCommit(commit.version()).orElse(commit).equals(commit))) {
        pendingCommits.add(commit);
      }
    }
    return pendingCommits;
  }

  /**
   * Throws if another sync has since found the table unchanged, possibly in a later snapshot. The
   * caller must have written its commit's state file before {@code listing}.
   */
  void checkNoNewMarker(SyncStateStore.Listing listing) {
    if (existing.isPresent() && !existing.get().markers().containsAll(listing.markers())) {
      throw createConflictError();
    }
  }

  SyncStateStore openStore(Path directory) {
    return new SyncStateStore(directory, lakehouse.hadoopConf());
  }

  DeltaTableV2 loadTable() {
    if (SneakyThrows.call(() -> lakehouse.catalog().loadTable(identifier))
        instanceof DeltaTableV2 table) {
      return table;
    }
    throw new SluiceException(
        ErrorCondition.INVALID_SYNC_TARGET,
        "%s exists, and is not a Delta table. Choose another target, or drop it.".formatted(name));
  }

  /** Returns the snapshot of {@link #getVersion}, and throws if that is no longer the latest. */
  Snapshot loadSnapshot() {
    Existing table = existing.orElseThrow();
    Snapshot snapshot = loadTable().update();
    if (!SneakyThrows.call(() -> identifyCommit(table.store(), snapshot)).equals(table.commit())) {
      throw createConflictError();
    }
    return snapshot;
  }

  /**
   * Calls {@code writeTable} with the directory for the table's first commit, and then publishes
   * the table.
   */
  void createTable(Consumer<Path> writeTable) {
    try {
      if (!lakehouse.catalog().namespaceExists(identifier.namespace())) {
        lakehouse.catalog().createNamespace(identifier.namespace(), Map.of());
      }
    } catch (NamespaceAlreadyExistsException e) {
      LoggerFactory.getLogger(SyncTarget.class)
          .debug("Another thread has created the schema of {}.", name);
    }
    StagingDirectory.prepare(lakehouse.layout(), identifier).buildDeltaTable(writeTable);
  }

  SluiceException createConflictError() {
    return new SluiceException(
        ErrorCondition.CONCURRENT_MODIFICATION,
        "Another statement changed or synced %s during the sync. Run the sync again."
            .formatted(name));
  }
}
