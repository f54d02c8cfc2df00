package dev.sluice.delta.vectorized;

import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.FileStatistics;
import dev.sluice.vectorized.NativeSession;
import java.io.Serializable;
import java.net.URI;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.delta.Snapshot;
import org.jspecify.annotations.Nullable;

/** Some columns of some files of one Delta snapshot. */
final class DeltaFileInput implements FileInput {
  private static final long serialVersionUID = 1;

  /** The properties that do not depend on the selected files and columns. */
  record Table(String displayName, URI path, ReadSettings settings, double rowsPerByte)
      implements Serializable {}

  private final String name;
  private final Table table;

  @SuppressWarnings("serial") // An unmodifiable list is serializable.
  private final List<ScanColumn> columns;

  @SuppressWarnings("serial")
  private final List<DataFile> files;

  /** Null in a task. */
  private final transient @Nullable Snapshot snapshot;

  DeltaFileInput(
      String name,
      Table table,
      List<ScanColumn> columns,
      List<DataFile> files,
      @Nullable Snapshot snapshot) {
    this.name = name;
    this.table = table;
    this.columns = columns;
    this.files = files;
    this.snapshot = snapshot;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void bind(NativeSession session) {
    session.defineQuery(name, new ScanQueryWriter(session, name, table, columns).writeQuery(files));
  }

  @Override
  public String getDisplayName() {
    return table.displayName();
  }

  @Override
  public List<Column> getColumns() {
    return columns.stream().map(ScanColumn::column).toList();
  }

  @Override
  public List<Long> getFileSizes() {
    return files.stream().map(file -> file.location().size()).toList();
  }

  @Override
  public long getRowCount() {
    return Math.round(table.rowsPerByte() * (double) getSizeInBytes());
  }

  @Override
  public long getTableFileCount() {
    return Objects.requireNonNull(snapshot).numOfFiles();
  }

  @Override
  public FileStatistics getStatistics() {
    return new DeltaFileStatistics(Objects.requireNonNull(snapshot), getColumns(), files);
  }

  @Override
  public FileInput withName(String newName) {
    return new DeltaFileInput(newName, table, columns, files, snapshot);
  }

  @Override
  public FileInput withColumns(Collection<String> columnNames) {
    return new DeltaFileInput(
        name,
        table,
        columns.stream().filter(column -> columnNames.contains(column.column().name())).toList(),
        files,
        snapshot);
  }

  @Override
  public FileInput withFiles(List<Integer> fileIndexes) {
    return new DeltaFileInput(
        name, table, columns, fileIndexes.stream().map(files::get).toList(), snapshot);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DeltaFileInput input
        && name.equals(input.name)
        && table.equals(input.table)
        && columns.equals(input.columns)
        && files.equals(input.files);
  }

  @Override
  public int hashCode() {
    long fileHash = 0;
    for (DataFile file : files) {
      fileHash += file.id() + Objects.hashCode(file.deletionVector());
    }
    return Objects.hash(name, table.path(), fileHash);
  }

  @Override
  public String toString() {
    return table.displayName();
  }
}
