package dev.sluice.delta.sync;

import dev.sluice.delta.stats.FileStats;
import dev.sluice.delta.stats.SnapshotFileCache;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.lakehouse.storage.TransactionTracker;
import dev.sluice.shim.CaseClassCopier;
import dev.sluice.sync.SyncState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.TableFeature;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.actions.Protocol;
import org.apache.spark.sql.delta.actions.Protocol$;
import org.apache.spark.sql.delta.commands.cdc.CDCReader;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/** Writes the rows, the columns and the state of one sync, and commits them together. */
final class TargetTransaction {
  private static final String CHANGE_TYPE = "_change_type";
  private static final String FENCE_PROPERTY = "sluice.sync.fenceVersion";

  private final SparkSession session;
  private final SyncTarget target;
  private final CopyDefinition copy;
  private final OptimisticTransaction transaction;
  private final List<Action> actions = new ArrayList<>();

  /** Begins a transaction that conflicts with any change of rows after {@code snapshot}. */
  TargetTransaction(
      SparkSession session,
      SyncTarget target,
      CopyDefinition copy,
      TargetSchema schema,
      Snapshot snapshot) {
    this.session = session;
    this.target = target;
    this.copy = copy;
    boolean isNewTable = snapshot.version() < 0;
    // Delta turns column mapping on only in a commit that changes no column.
    this.transaction =
        startTransaction(
            !isNewTable && schema.requiresColumnMapping(snapshot.metadata())
                ? enableColumnMapping(snapshot)
                : snapshot);
    transaction.readWholeTable();
    Metadata metadata = schema.updateMetadata(transaction.metadata(), isNewTable);
    if (isNewTable
        || !schema.describeChanges().isEmpty()
        || !metadata.configuration().equals(transaction.metadata().configuration())) {
      transaction.updateMetadata(isNewTable ? metadata : requestFeatures(metadata), false);
    }
  }

  /**
   * Delta adds the table feature of a type such as TIMESTAMP_NTZ to an existing table only if a
   * property requests it. It does not store that property.
   */
  private Metadata requestFeatures(Metadata metadata) {
    Map<String, String> properties = TargetSchema.getProperties(metadata);
    Protocol protocol = transaction.protocol();
    for (TableFeature feature :
        ScalaConverters.<TableFeature>toJavaList(
            Protocol$.MODULE$
                .extractAutomaticallyEnabledFeatures(session, metadata, protocol)
                .toSeq())) {
      if (!feature.isLegacyFeature() && !protocol.isFeatureSupported(feature)) {
        properties.put("delta.feature." + feature.name(), "supported");
      }
    }
    return CaseClassCopier.with(metadata, "configuration", ScalaConverters.toScalaMap(properties));
  }

  private Snapshot enableColumnMapping(Snapshot snapshot) {
    Map<String, String> properties = TargetSchema.getProperties(snapshot.metadata());
    properties.put(TargetSchema.COLUMN_MAPPING_PROPERTY, "name");
    commitProperties(snapshot, properties);
    Snapshot next = snapshot.deltaLog().unsafeVolatileSnapshot();
    if (next.version() != snapshot.version() + 1) {
      throw target.createConflictError();
    }
    return next;
  }

  /**
   * Commits a change of the table's properties, with which any pending commit conflicts, and
   * returns its version.
   */
  static long commitFence(SyncTarget target) {
    Snapshot snapshot = target.loadSnapshot();
    Map<String, String> properties = TargetSchema.getProperties(snapshot.metadata());
    properties.put(FENCE_PROPERTY, Long.toString(snapshot.version() + 1));
    long version = commitProperties(snapshot, properties);
    if (version != snapshot.version() + 1) {
      throw target.createConflictError();
    }
    return version;
  }

  private static long commitProperties(Snapshot snapshot, Map<String, String> properties) {
    OptimisticTransaction propertyTransaction = startTransaction(snapshot);
    propertyTransaction.updateMetadata(
        CaseClassCopier.with(
            snapshot.metadata(), "configuration", ScalaConverters.toScalaMap(properties)),
        false);
    Map<String, String> changedProperties = new HashMap<>(properties);
    changedProperties
        .entrySet()
        .removeAll(TargetSchema.getProperties(snapshot.metadata()).entrySet());
    return propertyTransaction.commit(
        ScalaConverters.toScalaSeq(List.of()),
        new DeltaOperations.SetTableProperties(ScalaConverters.toScalaMap(changedProperties)));
  }

  private static OptimisticTransaction startTransaction(Snapshot snapshot) {
    TransactionTracker.trackCurrentThread();
    return snapshot.deltaLog().startTransaction(Option.empty(), Option.apply(snapshot));
  }

  void addActions(List<Action> fileActions) {
    actions.addAll(fileActions);
  }

  /** Writes {@code rows}, which have the target's columns by position, and returns their number. */
  long writeRows(Dataset<Row> rows) {
    List<String> names = new ArrayList<>(List.of(copy.getTargetSchema().fieldNames()));
    if (rows.schema().size() > names.size()) {
      names.add(CHANGE_TYPE);
    }
    List<FileAction> files =
        ScalaConverters.toJavaList(transaction.writeFiles(rows.toDF(names.toArray(String[]::new))));
    actions.addAll(files);
    return files.stream()
        .filter(AddFile.class::isInstance)
        .mapToLong(file -> FileStats.parseRowCount((AddFile) file))
        .sum();
  }

  /**
   * Writes the new rows among {@code changes}, the output of {@link RowMatcher}, and returns their
   * number.
   *
   * @param hasChangeRows if false, the change data feed is derived from the added and removed files
   * @param estimatedBytes the size of the new rows
   */
  long writeChanges(Dataset<Row> changes, boolean hasChangeRows, double estimatedBytes) {
    List<Column> columns = new ArrayList<>(RowComparison.getColumns(copy.getTargetSchema().size()));
    Column kind = functions.col(RowMatcher.KIND);
    Dataset<Row> rows;
    if (hasChangeRows && CDCReader.isCDCEnabledOnTable(transaction.metadata(), session)) {
      Column[] typesByKind =
          Stream.of(RowKind.values())
              .map(TargetTransaction::listChangeTypes)
              .toArray(Column[]::new);
      columns.add(
          functions.explode(functions.get(functions.array(typesByKind), kind)).as(CHANGE_TYPE));
      rows = changes.select(columns.toArray(Column[]::new));
    } else {
      Object[] writtenKinds =
          Stream.of(RowKind.values()).filter(RowKind::isWritten).map(RowKind::getCode).toArray();
      rows = changes.filter(kind.isin(writtenKinds)).select(columns.toArray(Column[]::new));
    }
    return writeRows(
        SortedRows.sortByKey(
            rows, copy.getKeyIndexes(), SortedRows.computePartitionCount(session, estimatedBytes)));
  }

  /**
   * Delta writes a row whose change type is NULL to a data file, and any other to a change file.
   */
  private static Column listChangeTypes(RowKind kind) {
    List<Column> types = new ArrayList<>();
    if (kind.isWritten()) {
      types.add(RowComparison.createNull(DataTypes.StringType));
    }
    kind.getChangeType().ifPresent(type -> types.add(functions.lit(type)));
    return functions
        .array(types.toArray(Column[]::new))
        .cast(DataTypes.createArrayType(DataTypes.StringType));
  }

  /** Returns the version of the commit. */
  long commit(SyncResult.RowCounts rowCounts, Optional<SyncState> state) throws IOException {
    DeltaLog log = transaction.deltaLog();
    SyncStateStore store = target.openStore(log.dataPath());
    SyncStateStore.Commit commit =
        SyncStateStore.Commit.of(transaction.readVersion() + 1, transaction.txnId());
    store.writeState(commit, state);
    SyncStateStore.Listing listing = store.listFiles();
    long version;
    try {
      target.checkNoNewMarker(listing);
      version =
          transaction.commit(
              ScalaConverters.toScalaSeq(actions), new SyncOperation(copy.sourceName(), rowCounts));
    } catch (RuntimeException e) {
      // After any other failure, the commit may still arrive.
      if (SyncResult.isConflict(e)) {
        store.deleteState(commit);
      }
      throw e;
    }
    store.deleteOlderStates(commit, listing);
    listing.markers().forEach(store::deleteFile);
    if (version != commit.version()) {
      store.deleteState(commit);
    }
    Snapshot snapshot = log.unsafeVolatileSnapshot();
    Map<String, String> properties = TargetSchema.getProperties(snapshot.metadata());
    if (TargetSchema.resumeChangeFeed(properties)) {
      commitProperties(snapshot, properties);
    }
    // The maintenance then replays no log. A checkpoint replaces the commit's snapshot.
    if (version > 0) {
      SnapshotFileCache.getInstance()
          .loadFromChecksum(log.update(false, Option.empty(), Option.empty()));
    }
    return version;
  }
}
