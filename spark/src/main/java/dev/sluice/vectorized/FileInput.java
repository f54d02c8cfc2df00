package dev.sluice.vectorized;

import dev.sluice.ir.ScalarType;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * A table scan that the engine reads from data files. Its name is bound to exactly the rows and
 * values that Spark's scan returns. Instances are immutable, and have value equality.
 */
public interface FileInput extends NativeInput {
  /**
   * A column of the table, or a field of a struct column.
   *
   * @param name the column's name in the engine
   * @param path the name of the table's column, followed by the names of the nested fields
   */
  record Column(String name, List<String> path, ScalarType type, boolean nullable)
      implements Serializable {}

  /** Returns the table's name for EXPLAIN. */
  String getDisplayName();

  /** Returns the columns that the engine can read. Those of other types are omitted. */
  List<Column> getColumns();

  /** Compares the names in {@code path} with those of the table's schema, case-sensitively. */
  default Optional<Column> findColumn(List<String> path) {
    return getColumns().stream().filter(column -> column.path().equals(path)).findFirst();
  }

  /** Returns the size of each file in bytes, in the order that {@link #withFiles} indexes. */
  List<Long> getFileSizes();

  /** Returns the total size of the files, with all their columns. */
  default long getSizeInBytes() {
    return getFileSizes().stream().mapToLong(Long::longValue).sum();
  }

  /** Returns the number of rows, which is an estimate for files without statistics. */
  long getRowCount();

  /**
   * Returns the number of files in the table, before any pruning. Is available only on the driver.
   */
  long getTableFileCount();

  /** Is available only on the driver. */
  FileStatistics getStatistics();

  FileInput withName(String name);

  /** Returns this input with only the columns in {@code columnNames}, which can be empty. */
  FileInput withColumns(Collection<String> columnNames);

  /** Returns this input with only the files at {@code fileIndexes}, which can be empty. */
  FileInput withFiles(List<Integer> fileIndexes);
}
